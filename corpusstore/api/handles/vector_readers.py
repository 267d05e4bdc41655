"""From a view of factors and a grouping of documents to the readers that questions use."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING, Any, Self

from corpusstore.api.handles.parts import Parts
from corpusstore.api.handles.results import (
    Labelled,
    Splits,
    chosen_splits,
)
from corpusstore.matrix.labels import Labels
from corpusstore.queries.words import note_unseen
from corpusstore.selection.spaces import can_place_uses, regrouping
from corpusstore.selection.suggestions import without_one_space
from corpusstore.settings import SHARED, CountSettings, ViewSettings, given
from corpusstore.storage.kinds import FactorsResult, MatrixResult
from corpusstore.svd.factors import SplitFactors, split_factors
from corpusstore.vectors.view import SplitVectors

if TYPE_CHECKING:
    from corpusstore.queries.shared_splits import SharedSplits
    from corpusstore.vectors.shared import SharedSpace
    from corpusstore.vectors.space import Space
    from corpusstore.vectors.unseen import Unseen
    from corpusstore.vectors.uses import Uses


@dataclass(frozen=True, repr=False, eq=False)
class VectorReaders(Labelled):
    """What `Vectors` holds, and the readers of its splits, whether or not they share a space."""

    view: ViewSettings
    # It is a field, so that other views of these vectors need not read its model again.
    space: SharedSpace | None = field(default=None, kw_only=True)
    # The words of one question that get their vectors from their letters.
    unseen: Unseen | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        if self.space is None and self.result.settings.get("space") == SHARED:
            object.__setattr__(self, "space", self._space({}))

    @property
    def shared(self) -> SharedSpace | None:
        """The space in which the splits are placed, unless they are an SVD's own vectors."""
        return self.space if self.space and self.space.is_grouped else None

    @property
    def settings(self) -> dict[str, Any]:
        view = {name: value for name, value in asdict(self.view).items() if value is not None}
        return (self.space.settings if self.space else super().settings) | view

    @cached_property
    def labels(self) -> Labels:
        return Labels(self.result.as_kind(MatrixResult), self.unseen.words if self.unseen else ())

    @property
    def splits(self) -> list[str]:
        """Their labels; "all" is the one split of an unsplit result."""
        return self.space.labels if self.space else super().splits

    def grouped(self, split_by: str | None = None, where: str | None = None) -> Self:
        """These vectors for other splits, or for only some documents, in the same space.

        Nothing is counted or factorised. "none" for `split_by` gives the whole corpus.

        >>> vectors.grouped(split_by="year:20").similarity("security", "social")
        """
        if not (asked := given({"split_by": split_by, "where": where}, CountSettings)):
            return self
        earlier = self.space.changes if self.space else {}
        return replace(self, space=self._space(regrouping(self.result, earlier | asked)))

    def with_unseen(self, words: Iterable[str], cluster: str | None = None) -> Self:
        """These vectors, in which `words` that are no targets get one from their letters if the
        model has --letters. Questions about uses cannot, since such a word has none."""
        if "letters" not in self.result.settings or self.shared or cluster is not None:
            return self
        spelled = self.labels.as_targets({it: None for it in words if isinstance(it, str)})
        unknown = dict.fromkeys(compress(spelled, self.labels.numbers_of(spelled) < 0))
        if not unknown:
            return self
        from corpusstore.vectors.unseen import Unseen

        unseen = Unseen.of(self.labels, unknown)
        return replace(self, unseen=unseen) if unseen.words else self

    @property
    def _present_space(self) -> SharedSpace:
        """The shared space, grouped by the stored splits unless others were asked for."""
        return self.space or self._space({})

    def uses(self, cluster: str | None = None) -> Uses:
        """The reader of words' single uses, whose unit of chance is `cluster` or the document."""
        return self._present_space.uses(self.view, cluster)

    @property
    def pooled(self) -> SplitVectors:
        """The block reader of the one SVD in which uses are placed."""
        return SplitVectors(self._present_space.pooled, self.view)

    def parts(self, split: Splits = None) -> Sequence[SplitVectors]:
        """The block readers of some splits, or of all."""
        return Parts(self._factors(split), lambda part: SplitVectors(replace(part), self.view))

    def _space(self, changes: dict[str, str]) -> SharedSpace:
        """Under these changes to the factors' own grouping."""
        from corpusstore.vectors.shared import SharedSpace

        if not can_place_uses(self.result):
            raise without_one_space(self.name, self.result)
        return SharedSpace(self.result.as_kind(FactorsResult), changes)

    def _factors(self, split: Splits) -> Sequence[SplitFactors]:
        if self.shared:
            return chosen_splits(self.shared.placed(), split)
        stored = chosen_splits(split_factors(self.result.as_kind(FactorsResult)), split)
        if self.unseen is None:
            return stored
        from corpusstore.vectors.unseen import WithUnseen

        return [WithUnseen(each.result, each.number, self.unseen) for each in stored]

    def _shared_splits(self, split: Splits, cluster: str | None = None) -> SharedSplits | None:
        """A whole corpus that is given a `cluster` is one split, so that it gets intervals too."""
        if self.shared is None and cluster is None:
            return None
        from corpusstore.queries.shared_splits import SharedSplits

        space = self._present_space
        uses = space.split_uses(self.view, cluster)
        return SharedSplits(chosen_splits(space.placed(), split), uses, self.pooled)

    def _compared(self, split: Splits, shared: SharedSplits | None) -> Sequence[Space]:
        """The readers whose cosines answer a question about similarity."""
        return Parts(shared.splits, shared.compared) if shared else self.parts(split)

    def _source_by(self, shared: SharedSplits | None, has_intervals: bool = True) -> str:
        if self.unseen:
            return f"{self.source}; {note_unseen(self.unseen.words)}"
        return f"{self.source}; {shared.method(has_intervals)}" if shared else self.source

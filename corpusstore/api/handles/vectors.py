"""The handles of weights, factors and vectors, each of which leads to the others.

What only some questions need is imported when they are asked, so that the others start sooner.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

from corpusstore.api.handles.matrices import Matrix
from corpusstore.api.handles.parts import Parts
from corpusstore.api.handles.results import (
    Labelled,
    SplitLabel,
    Splits,
    Words,
    chosen_splits,
    flatten,
    is_several,
    labels_of,
)
from corpusstore.errors import SelectionError, SettingError
from corpusstore.matrix.lists import with_lists
from corpusstore.matrix.weights import WeightSettings
from corpusstore.queries import similarities
from corpusstore.queries.answers import Answer, Question, data_frame
from corpusstore.queries.neighbours import (
    check_several,
    look_up_for_neighbours,
    nearest_words,
    neighbour_stability,
)
from corpusstore.queries.plotting import Plot, check_plot
from corpusstore.queries.records import Record
from corpusstore.queries.words import require_vectors
from corpusstore.selection import descriptions
from corpusstore.selection.matching import matches
from corpusstore.selection.spaces import can_place_uses, regrouping
from corpusstore.selection.splits import choose_split, places_of_splits
from corpusstore.selection.subjects import result_with_key
from corpusstore.selection.suggestions import AmbiguityError, uncounted, without_one_space
from corpusstore.settings import NONE, SHARED, CountSettings, ViewSettings, WordList, given, takes
from corpusstore.storage import names
from corpusstore.storage.kinds import CountsResult, FactorsResult
from corpusstore.storage.manifests import find
from corpusstore.svd.factors import SplitFactors, split_factors
from corpusstore.vectors.alignment import TurnedVectors, shared_targets
from corpusstore.vectors.view import SplitVectors
from corpusstore.vectors.weighted import WeightedRows

if TYPE_CHECKING:
    import pandas as pd

    from corpusstore.queries.poles import Listed
    from corpusstore.queries.shared_splits import SharedSplits
    from corpusstore.queries.stimuli import ColumnChoice
    from corpusstore.vectors.shared import SharedSpace
    from corpusstore.vectors.space import Space
    from corpusstore.vectors.uses import Uses


class Weights(Matrix):
    """Counts under an association measure, which is applied as blocks are read."""

    @property
    def settings(self) -> dict[str, Any]:
        return self.result.settings | self.weighting.record()

    def vectors(self, dims: int | None = None) -> WeightedVectors:
        """The rows themselves as vectors, over the `dims` commonest contexts or all.

        >>> weights.vectors(dims=10_000).neighbours("king")
        """
        view = ViewSettings.among({"dims": dims})
        vectors = WeightedVectors(self.name, self.result, view, self.weighting)
        vectors.parts()  # Refuses more contexts than are stored.
        return vectors


class Factors(Labelled):
    """A truncated SVD of each split, or the one that all splits share."""

    result: FactorsResult

    @Question
    def singular_values(
        self, split: Splits = None, *, plot: Plot = None, replace: bool = False
    ) -> Answer:
        """Each component's singular value, and its residual as recomputed from the matrix."""
        check_plot(plot, replace)
        if not self.result.inputs:
            raise SelectionError(f"{self.name} was imported as vectors, with no singular values.")
        if self.result.shared_split is not None:
            places_of_splits([*self.splits, "all"], labels_of(split))
            split = None
        records = [
            {"split": part.label, "component": i, "singular_value": value, "residual": residual}
            for part in chosen_splits(split_factors(self.result), split)
            for i, (value, residual) in enumerate(
                zip(part.values.tolist(), part.residuals.tolist(), strict=True)
            )
        ]
        if plot is not None:
            from corpusstore.queries import figures

            figures.spectrum(records, self.name, self.source, plot, replace)
        return Answer(records, self.source)

    @takes(ViewSettings)
    def vectors(self, **settings: Any) -> Vectors:
        """The view U[:, drop : drop + dims] · S^power."""
        return Vectors(self.name, self.result, ViewSettings.among(settings)).checked()


@dataclass(frozen=True, repr=False, eq=False)
class Vectors(Labelled):
    """Word vectors. Without `split`, every split answers.

    >>> vectors.neighbours("king", n=5)
    >>> vectors.similarity("king", "queen")
    """

    view: ViewSettings
    # It is a field, so that other views of these vectors need not read its model again.
    space: SharedSpace | None = field(default=None, kw_only=True)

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

    @property
    def splits(self) -> list[str]:
        """Their labels; "all" is the one split of an unsplit result."""
        return self.space.labels if self.space else super().splits

    def checked(self) -> Self:
        """Refuses a view of components that are not stored."""
        for part in split_factors(self.factors.result):
            SplitVectors(part, self.view)
        return self

    def grouped(self, split_by: str | None = None, where: str | None = None) -> Vectors:
        """These vectors for other splits, or for only some documents, in the same space.

        Nothing is counted or factorised. "none" for `split_by` gives the whole corpus.

        >>> vectors.grouped(split_by="year:20").similarity("security", "social")
        """
        if not (asked := given({"split_by": split_by, "where": where}, CountSettings)):
            return self
        earlier = self.space.changes if self.space else {}
        return replace(self, space=self._space(regrouping(self.result, earlier | asked)))

    def uses(self, cluster: str | None = None) -> Uses:
        """The reader of words' single uses, whose unit of chance is `cluster` or the document."""
        return (self.space or self._space({})).uses(self.view, cluster)

    @property
    def pooled(self) -> SplitVectors:
        """The block reader of the one SVD in which uses are placed."""
        return SplitVectors((self.space or self._space({})).pooled, self.view)

    @property
    def factors(self) -> Factors:
        """The SVD of which these vectors are a view."""
        return Factors(self.name, self.result.as_kind(FactorsResult))

    @property
    def weights(self) -> Weights:
        """What these vectors were made from, which knows contexts, frequencies and passages."""
        result = self.result
        if not result.inputs:
            raise SelectionError(f"{self.name} was imported as vectors, so it has no counts.")
        if self.space and self.space.changes:
            if (counts := self.space.counts) is None:
                raise uncounted(self.name, self.space.counting, result.location)
        else:
            counts = find(result.location, "counts", result.inputs[0])
        if counts is None:
            raise SelectionError(
                f"The counts behind {self.name}'s vectors are not in {result.location.address}; "
                "use the store that holds them."
            )
        weighting = WeightSettings.among(with_lists(result))
        if weighting.stop_contexts != NONE and not isinstance(weighting.stop_contexts, WordList):
            raise SelectionError(
                f"{result.location.address} lacks the --stop-contexts list of {self.name}'s "
                "vectors; use the store in which they were made."
            )
        return Weights(self.name, counts, weighting)

    def parts(self, split: Splits = None) -> Sequence[SplitVectors]:
        """The block readers of some splits, or of all."""
        return Parts(self._factors(split), lambda part: SplitVectors(replace(part), self.view))

    @Question
    def neighbours(
        self,
        *words: Words,
        n: int = 10,
        split: Splits = None,
        plus: Words = (),
        minus: Words = (),
        strict: bool = True,
        cluster: str | None = None,
        plot: Plot = None,
        replace: bool = False,
    ) -> Answer:
        """The `n` nearest words by cosine, for each word and split.

        Unless `strict`, a word without a vector gets an empty row instead of an error. In a shared
        space there are intervals, whose unit of chance is the field `cluster` or the document.

        >>> vectors.neighbours("king", minus="man", plus="woman")
        """
        check_plot(plot, replace)
        shared, asked = self._shared_splits(split, cluster), flatten(words)
        options = n, flatten([plus]), flatten([minus]), strict
        records: Iterable[Record] = (
            shared.nearest_words(self.labels, asked, *options)
            if shared
            else nearest_words(self.labels, self.parts(split), asked, *options)
        )
        source = self._source_by(shared)
        if plot is not None:
            from corpusstore.queries import figures

            def space_of(label: str) -> Space:
                return shared.pooled if shared else self.parts(label)[0]

            records, drawn = list(records), self._source_by(shared, has_intervals=False)
            figures.neighbourhoods(records, self.labels, space_of, drawn, plot, replace)
        return Answer(records, source)

    @Question
    def stability(
        self, *words: Words, n: int = 10, split: Splits = None, strict: bool = True
    ) -> Answer:
        """How far the splits agree on each word's `n` neighbours, and which most of them find."""
        shared = self._shared_splits(split)
        check_several(len(parts := self._compared(split, shared)))
        targets, names = look_up_for_neighbours(self.labels, parts, flatten(words), n, strict)
        found = (
            shared.neighbours(targets, n) if shared else (it.neighbours(targets, n) for it in parts)
        )
        records = neighbour_stability(self.labels, names, found, n)
        return Answer(records, self._source_by(shared, has_intervals=False))

    @Question
    def similarity(
        self,
        pairs: str | Iterable[Sequence[str]],
        other: str | None = None,
        split: Splits = None,
        *,
        cluster: str | None = None,
        plot: Plot = None,
        replace: bool = False,
    ) -> Answer:
        """The cosine of two words, or of each of many pairs. Among many, unknown words give NaN.

        In a shared space it is the mean cosine of their single uses, with an interval whose unit of
        chance is the field `cluster` or the document, and with the whole corpus's value.
        """
        check_plot(plot, replace)
        shared = self._shared_splits(split, cluster)
        parts, source = self._compared(split, shared), self._source_by(shared)
        rows = pairs.to_numpy() if hasattr(pairs, "to_numpy") else pairs
        listed: list[Any] = list(rows) if other is None else [(pairs, other)]
        if not listed or not all(map(_is_pair, listed)):
            raise SettingError("Give two words, or a list of pairs of words.")
        if other is not None:
            require_vectors(self.labels, [shared.pooled] if shared else parts, listed[0])
        records = similarities.similarity(self.labels, parts, listed, shared)
        if plot is not None:
            from corpusstore.queries import figures

            figures.across_splits(records, self.settings, source, plot, replace)
        return Answer(records, source)

    @Question
    def similarity_of_pairs(
        self,
        pairs: Any,
        *,
        columns: ColumnChoice = None,
        split: Splits = None,
        by_split: bool = False,
        cluster: str | None = None,
        encoding: str | None = None,
        plot: Plot = None,
        replace: bool = False,
    ) -> Answer:
        """Your file, DataFrame or list of pairs, with each row's similarity and frequencies.

        Several splits give the mean and its spread, unless `by_split` is set.

        >>> vectors.similarity_of_pairs("stimuli.csv", columns=["prime", "target"])
        """
        from corpusstore.queries.stimuli import read_stimuli

        stimuli = read_stimuli(pairs, 2, columns, encoding)
        if plot is not None:
            listed = zip(*stimuli.words, strict=True)
            self.similarity.stream(listed, None, split, cluster=cluster, plot=plot, replace=replace)
        shared = self._shared_splits(split, cluster)
        parts = self._compared(split, shared)
        records = similarities.of_pairs(self.labels, parts, stimuli, by_split, shared)
        source = self._source_by(shared, by_split or len(parts) == 1)
        return Answer(records, source, stimuli.index)

    @Question
    def similarity_of_words(
        self,
        words: Any,
        *,
        columns: ColumnChoice = None,
        split: Splits = None,
        by_split: bool = False,
        matrix: bool = False,
        cluster: str | None = None,
        encoding: str | None = None,
    ) -> Answer:
        """Like `similarity_of_pairs`, for all pairs among a list of words.

        With `matrix`, your rows come back with a column for each word.
        """
        from corpusstore.queries.stimuli import read_stimuli

        stimuli = read_stimuli(words, 1, columns, encoding)
        shared = self._shared_splits(split, cluster)
        parts = self._compared(split, shared)
        records = similarities.of_words(self.labels, parts, stimuli, by_split, matrix, shared)
        source = self._source_by(shared, not matrix and (by_split or len(parts) == 1))
        return Answer(records, source, stimuli.index if matrix else None)

    @Question
    def similarity_of_texts(
        self,
        texts: Any,
        *,
        columns: ColumnChoice = None,
        split: Splits = None,
        encoding: str | None = None,
    ) -> Answer:
        """Like `similarity_of_pairs`, for sentences, each with the share of it that has vectors.

        Splits that share a space answer as one, with the vectors of their whole corpus.

        >>> vectors.similarity_of_texts([("The war ended.", "Peace has come.")])
        """
        from corpusstore.queries.sentences import of_texts
        from corpusstore.queries.stimuli import read_stimuli

        if self.shared and (split is not None or self.shared.changes):
            raise SettingError(
                "Sentences are compared by the whole corpus's vectors; leave out --split, "
                "--split-by and --where."
            )
        whole = self.grouped(NONE) if self.shared else self
        stimuli = read_stimuli(texts, 2, columns, encoding, sentences=True)
        records = of_texts(
            self.labels, [self.pooled] if self.shared else self.parts(split), stimuli
        )
        return Answer(records, whole.source, stimuli.index)

    @Question
    def axis(
        self,
        *words: Words,
        plus: Listed,
        minus: Listed,
        split: Splits = None,
        strict: bool = True,
        cluster: str | None = None,
        plot: Plot = None,
        replace: bool = False,
    ) -> Answer:
        """Each word's cosine with the mean of the unit vectors of `plus` less that of `minus`.

        Those are lists, files, or words with commas between them. In a shared space it is the mean
        cosine of the word's single uses, with an interval, as for `similarity`.

        >>> vectors.axis("nurse", "engineer", plus="she,her", minus="he,him")
        """
        from corpusstore.queries.axes import positions
        from corpusstore.queries.poles import Contrast

        check_plot(plot, replace)
        shared = self._shared_splits(split, cluster)
        spaces = [shared.pooled] if shared else self.parts(split)
        poles = Contrast.of(self.labels, spaces, {"--plus": plus, "--minus": minus})
        records: Iterable[Record]
        records = positions(self.labels, spaces, shared, flatten(words), poles, strict)
        source = f"{self._source_by(shared)}; axis of {poles.text}"
        if plot is not None:
            from corpusstore.queries.figures import values_across_splits as draw

            records = list(records)
            draw(records, "position", "Position on the axis", self.settings, source, plot, replace)
        return Answer(records, source)

    @Question
    def weat(
        self,
        x: Listed,
        y: Listed,
        a: Listed,
        b: Listed,
        *,
        split: Splits = None,
        cluster: str | None = None,
        plot: Plot = None,
        replace: bool = False,
    ) -> Answer:
        """Whether the words `x` lie nearer to `a`, and `y` to `b`: an effect size, and its p.

        Each list is given as for `axis`. In a shared space, each split also gets an interval.

        >>> vectors.weat("math,algebra", "art,poetry", "he,him", "she,her")
        """
        from corpusstore.queries.poles import Contrast
        from corpusstore.queries.weat import in_own_spaces, in_shared_splits

        check_plot(plot, replace)
        shared = self._shared_splits(split, cluster)
        spaces = [shared.pooled] if shared else self.parts(split)
        targets = Contrast.of(self.labels, spaces, {"X": x, "Y": y})
        attributes = Contrast.of(self.labels, spaces, {"A": a, "B": b})
        records = (
            in_shared_splits(shared, targets, attributes)
            if shared
            else in_own_spaces(spaces, targets, attributes)
        )
        source = f"{self._source_by(shared)}; {targets.text}, on {attributes.text}"
        if plot is not None:
            from corpusstore.queries.figures import values_across_splits as draw

            draw(records, "effect_size", "WEAT effect size", self.settings, source, plot, replace)
        return Answer(records, source)

    @Question
    def regress(
        self,
        *words: Words,
        on: str | Sequence[str],
        cluster: str | None = None,
        strict: bool = True,
    ) -> Answer:
        """How far each of the fields `on` moves a word's uses, with the others held constant.

        Errors are clustered by the field `cluster`, or by document. All splits are taken together.
        Unless `strict`, a word that cannot be fitted gets an empty row instead of an error.

        >>> vectors.regress("immigration", on="party,year", cluster="name")
        """
        from corpusstore.queries.regressions import read_fields, regressions

        if self.shared and self.shared.changes.get("split_by", NONE) != NONE:
            raise SettingError("A regression has no splits; give --on in place of --split-by.")
        fields, whole = read_fields(on), self.grouped(NONE) if self.shared else self
        uses = whole.uses(cluster)
        method = f"regression of uses on {fields}, with 95% intervals by {uses.groups.unit}"
        records = regressions(uses, flatten(words), fields, strict)
        return Answer(records, f"{whole.source}; {method}")

    @Question
    def explain(self, word1: str, word2: str, n: int = 10, split: Splits = None) -> Answer:
        """The `n` shared contexts that add most to the cosine of the two words' weighted rows."""
        rows = self.rows
        records = similarities.explanation(rows.labels, rows.parts(split), [word1, word2], n)
        return Answer(records, rows.source)

    @property
    def rows(self) -> WeightedVectors:
        """The weighted rows behind these vectors."""
        return self.weights.vectors()

    def aligned(self, to: Side | str | int) -> Vectors:
        """These vectors, with each split turned onto the axes of `to`. Cosines stay as they are.

        `to` is one of these splits, "CORPUS" or "CORPUS:SPLIT" in this store, other vectors, or
        a pair (vectors, split). Splits that share a space are on one set of axes already.

        >>> export(vectors.aligned("0"), "split-1.txt", split="1")
        """
        _require_svd(self)
        model, split = self._side(str(to)) if isinstance(to, str | int) else side(to)
        if model.shared:
            places_of_splits([*model.splits, "all"], labels_of(split))
        axes = model.pooled if model.shared else one_split(model, split)[1]
        if self.shared and (model.key, model.view) == (self.key, self.view):
            return self
        return AlignedVectors(self.name, self.result, self.view, model, axes, space=self.space)

    def to_pandas(
        self, split: SplitLabel = None, align_to: Side | str | None = None
    ) -> pd.DataFrame:
        """One split in memory, with a row for each word that has a vector."""
        from corpusstore.api import converting

        vectors = self if align_to is None else self.aligned(align_to)
        part = choose_split(vectors.parts(split), None)
        return data_frame(
            converting.vectors_frame(self.labels, part, self.view.drop), vectors.source
        )

    def to_gensim(self, split: SplitLabel = None, align_to: Side | str | None = None) -> Any:
        """One split as gensim's `KeyedVectors`."""
        from corpusstore.api import converting

        vectors = self if align_to is None else self.aligned(align_to)
        return converting.keyed_vectors(self.labels, choose_split(vectors.parts(split), None))

    def _space(self, changes: dict[str, str]) -> SharedSpace:
        """Under these changes to the factors' own grouping."""
        from corpusstore.vectors.shared import SharedSpace

        if not can_place_uses(self.result):
            raise without_one_space(self.name, self.result)
        return SharedSpace(self.result.as_kind(FactorsResult), changes)

    def _factors(self, split: Splits) -> Sequence[SplitFactors]:
        if self.shared:
            return chosen_splits(self.shared.placed(), split)
        return chosen_splits(split_factors(self.factors.result), split)

    def _shared_splits(self, split: Splits, cluster: str | None = None) -> SharedSplits | None:
        """A whole corpus that is given a `cluster` is one split, so that it gets intervals too."""
        if self.shared is None and cluster is None:
            return None
        from corpusstore.queries.shared_splits import SharedSplits

        space = self.space or self._space({})
        uses = space.split_uses(self.view, cluster)
        return SharedSplits(chosen_splits(space.placed(), split), uses, self.pooled)

    def _compared(self, split: Splits, shared: SharedSplits | None) -> Sequence[Space]:
        """The readers whose cosines answer a question about similarity."""
        return Parts(shared.splits, shared.compared) if shared else self.parts(split)

    def _source_by(self, shared: SharedSplits | None, has_intervals: bool = True) -> str:
        return f"{self.source}; {shared.method(has_intervals)}" if shared else self.source

    def _side(self, address: str) -> tuple[Vectors, SplitLabel]:
        name, _, split = address.partition(":")
        location = self.result.location
        if address in self.splits or not (
            name in names.current(location) or result_with_key(location, name)
        ):
            return self, address
        if name == self.name:
            return self, split or None
        try:
            (found,) = matches(location, "factors", name, {}, labels_of(split or None))
        except AmbiguityError:
            raise SelectionError(
                f"{name} has several stored factors; in place of its name, give the key of one "
                f"from: corpusstore ls{location.option}"
            ) from None
        return Vectors(found.subject.name, found.result, self.view), split or None


@dataclass(frozen=True, repr=False, eq=False)
class AlignedVectors(Vectors):
    """Vectors on the axes of one split of `reference`."""

    reference: Vectors
    axes: SplitVectors

    @property
    def source(self) -> str:
        return f"{super().source}, aligned to split {self.axes.label} of {self.reference.source}"

    def parts(self, split: Splits = None) -> Sequence[SplitVectors]:
        shared = shared_targets(self.labels, self.reference.labels)
        return Parts(
            self._factors(split),
            lambda part: TurnedVectors(replace(part), self.view, self.axes, shared),
        )


@dataclass(frozen=True, repr=False, eq=False)
class WeightedVectors(Vectors):
    """Weighted rows as word vectors, without an SVD."""

    weighting: WeightSettings

    @property
    def settings(self) -> dict[str, Any]:
        return self.weights.settings | ({"dims": self.view.dims} if self.view.dims else {})

    @property
    def source(self) -> str:
        return descriptions.source(self.name, self.result, self.settings | {"rows": True})

    @property
    def weights(self) -> Weights:
        return Weights(self.name, self.result.as_kind(CountsResult), self.weighting)

    @property
    def rows(self) -> WeightedVectors:
        return self

    @property
    def factors(self) -> Factors:
        raise SettingError("Weighted rows have no factors; make some with svd(weights).")

    def parts(self, split: Splits = None) -> Sequence[WeightedRows]:  # type: ignore[override]
        return Parts(self.weights.parts(split), lambda part: WeightedRows(part, self.view.dims))


Side = Vectors | tuple[Vectors, SplitLabel]


def side(given: Any) -> tuple[Vectors, SplitLabel]:
    """Vectors and a split, from vectors alone or from such a pair."""
    vectors, split = given if isinstance(given, tuple) and len(given) == 2 else (given, None)
    if not isinstance(vectors, Vectors):
        raise SettingError(f"Expected vectors or (vectors, split), not {type(vectors).__name__}.")
    return vectors, split


def one_split(vectors: Vectors, split: SplitLabel) -> tuple[Vectors, SplitVectors]:
    """The split of an SVD that is one side of an alignment."""
    _require_svd(vectors)
    if split is None and len(vectors.splits) > 1:
        raise SelectionError(
            f"{vectors.name} has several splits; name one, as in {vectors.name}:{vectors.splits[0]}"
            f" or, in Python, (vectors, {vectors.splits[0]!r})."
        )
    return vectors, choose_split(vectors.parts(split), None)


def _require_svd(vectors: Vectors) -> None:
    if isinstance(vectors, WeightedVectors):
        raise SettingError("Only the vectors of an SVD are aligned; make some with svd(weights).")


def _is_pair(pair: Any) -> bool:
    return is_several(pair) and [isinstance(word, str) for word in pair] == [True, True]

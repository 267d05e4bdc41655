"""Splits that share the space of one SVD. Their vectors are means of uses, made when asked for."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpusstore.errors import SelectionError
from corpusstore.matrix.count.metadata import LEFT_OUT
from corpusstore.matrix.origins import as_counted
from corpusstore.settings import NONE, SHARED, CountSettings, ViewSettings
from corpusstore.storage.indexing import in_groups
from corpusstore.storage.kinds import CorpusResult, CountsResult, FactorsResult
from corpusstore.storage.manifests import find, find_all
from corpusstore.svd.factors import POWER, SplitFactors
from corpusstore.svd.use_model import UseModel, fitting_bytes
from corpusstore.vectors.groups import Groups, group
from corpusstore.vectors.space import Dense, Numbers
from corpusstore.vectors.split_uses import CountedUses, SplitUses, TextUses
from corpusstore.vectors.uses import Uses
from corpusstore.vectors.windows import CountedText

# The rows that are made together have about this many cells of counts, or of vectors.
_CELLS_AT_ONCE = 1 << 22
# Bytes for each of them, with the block of text from which they are summed.
_PER_CELL = 40


@dataclass(frozen=True, eq=False)
class SharedSpace:
    """Factors that have one space, under their own grouping or with some `changes` to it.

    A `split_by` among those replaces the factors' own, and a `where` narrows theirs.
    """

    result: FactorsResult
    changes: dict[str, str]
    # Their corpora, if the factors were computed into another store.
    texts: tuple[CorpusResult, ...] = ()

    @cached_property
    def settings(self) -> dict[str, Any]:
        """Those of the factors, as if they had been made for this grouping."""
        settings: dict[str, Any] = self.result.settings | self.changes
        if "where" in self.changes and "where" in self.result.settings:
            settings["where"] = f"{self.result.settings['where']};{self.changes['where']}"
        if "split_by" in self.changes:
            settings["splits"] = 1
        settings = {name: value for name, value in settings.items() if value != NONE}
        is_grouped = "split_by" in settings or settings["splits"] > 1 or "where" in self.changes
        settings.pop("space", None)
        return settings | ({"space": SHARED} if is_grouped else {})

    @property
    def is_grouped(self) -> bool:
        """Whether any split is less than all of the text that was factorised."""
        return "space" in self.settings

    @property
    def counting(self) -> dict[str, Any]:
        """The settings of counts that would have these splits."""
        names = (each.name for each in fields(CountSettings))
        return {name: self.settings[name] for name in names if name in self.settings}

    @cached_property
    def labels(self) -> list[str]:
        if not self.is_grouped:
            return ["all"]
        if not self.changes:
            return self.result.split_labels
        return self._groups.labels if self.has_text else self._counts_for_text.split_labels

    def placed(self) -> list["PlacedFactors"]:
        return [PlacedFactors(self.result, 0, self, split) for split in range(len(self.labels))]

    @cached_property
    def pooled(self) -> SplitFactors:
        return SplitFactors(self.result, 0)

    @cached_property
    def model(self) -> UseModel:
        return UseModel.of(self.result)

    @cached_property
    def has_text(self) -> bool:
        """Whether the running text can be read as it was counted, and split as these are."""
        try:
            corpora, _ = as_counted(self.result, self.texts)
        except SelectionError:
            return False
        # A text may be published without the metadata by which its counts were split.
        lacks_metadata = any(each.result.document_metadata is None for each in corpora)
        if lacks_metadata and "split_by" in self.counting and self.counts is not None:
            return False
        return not any(corpus.is_ngrams for corpus in corpora)

    @cached_property
    def counts(self) -> CountsResult | None:
        """The stored counts that have these splits and are otherwise like those of the factors."""
        location = self.result.location
        stored = (
            find_all(location, "counts")
            if self.changes
            else [find(location, "counts", self.result.inputs[0])]
        )
        fitting = (
            each
            for each in stored
            if each and (each.origin, each.settings) == (self.result.origin, self.counting)
        )
        return next(fitting, None)

    def uses(self, view: ViewSettings | None = None, cluster: str | None = None) -> Uses:
        """They need the text. Without a `view`, they lie in the one for which they were fitted."""
        groups = self._groups if cluster is None else self._grouped(cluster)
        return Uses(self._model_under(view), self._text, groups)

    def split_uses(self, view: ViewSettings | None = None, cluster: str | None = None) -> SplitUses:
        """From the text, or where that is absent from the splits' counts."""
        if not self.has_text and cluster is None:
            return CountedUses(self._model_under(view), self._counts_for_text)
        uses = self.uses(view, cluster)
        # The counts that were factorised hold the same sums as the text.
        if not self.changes and self.counts is not None:
            counted = CountedUses(uses.model, self.counts)
            if counted.has_all_contexts:
                return TextUses(uses, counted)
        return TextUses(uses)

    def bytes(self) -> tuple[int, int]:
        """What its model takes, and what each task takes that makes a split's vectors."""
        words, tokens = self.result.targets, int(self.pooled.frequencies.sum())
        cells = min(
            2 * self.result.settings["window"] * tokens + words * self.pooled.rank, _CELLS_AT_ONCE
        )
        return fitting_bytes(words, words, self.pooled.rank), _PER_CELL * cells

    def tokens(self) -> list[int]:
        """Of each split, from the text."""
        groups = self._groups
        return self._text.sizes(
            groups.splits != LEFT_OUT, groups.splits_at, len(self.labels)
        ).tolist()

    def _model_under(self, view: ViewSettings | None) -> UseModel:
        return self.model if view is None else self.model.under(view, self.pooled.values)

    @cached_property
    def _text(self) -> CountedText:
        return CountedText.of(self.result, self.texts)

    @cached_property
    def _groups(self) -> Groups:
        return self._grouped(None)

    def _grouped(self, cluster: str | None) -> Groups:
        split_by, where = (self.settings.get(name, NONE) for name in ("split_by", "where"))
        return group(self._text.corpora, split_by, where, cluster, self.settings["splits"])

    @property
    def _counts_for_text(self) -> CountsResult:
        # Counts of fewer documents rank their words anew, so their rows would be other words'.
        is_narrowed = "where" in self.changes
        if self.counts is not None and not is_narrowed:
            return self.counts
        corpus = find(self.result.location, "corpus", self.result.origin)
        if corpus is not None and corpus.ngrams is None:
            as_counted(self.result, self.texts)  # It says why this text cannot be read.
        if corpus is None or corpus.ngrams is None:
            raise SelectionError(
                f"{self.result.location.address} has neither running text nor counts from which "
                "to place these splits; ask about the whole corpus, with --split-by none and "
                "no --where."
            )
        if is_narrowed:
            raise SelectionError(
                "A part of n-grams needs an SVD of its own; run svd with this --where, "
                "and add --space separate here."
            )
        raise SelectionError(
            "N-grams answer only for splits that were counted; run count with this --split-by "
            "and the model's other counting options."
        )


@dataclass(frozen=True)
class PlacedFactors(SplitFactors):
    """The pooled singular values, with rows of U that make each vector the word's mean use in one
    `split` of `space`. Any view of the pooled factors is therefore a view of these too."""

    space: SharedSpace
    split: int

    @property
    def label(self) -> str:
        return self.space.labels[self.split]

    @property
    def pooled(self) -> SplitFactors:
        return self.space.pooled

    @cached_property
    def frequencies(self) -> NDArray[np.int64]:
        return self.space.split_uses().frequencies(np.array([self.split]))[0]

    @cached_property
    def norms(self) -> NDArray[np.float64]:
        """A mean use is no part of a weighted row, so no share of one is asked of it."""
        return np.where((self.frequencies > 0) & ~np.isnan(self.pooled.norms), 0.0, np.nan)

    def blocks(self, targets: Numbers | None = None) -> Iterator[tuple[Numbers, Dense]]:
        targets, uses = self.rows if targets is None else targets, self.space.split_uses()
        neighbours = 2 * self.result.settings["window"] * self.frequencies[targets]
        cells = np.minimum(neighbours, len(uses.model.weights)) + self.rank
        for own in in_groups(targets, cells, _CELLS_AT_ONCE):
            if len(own):
                means = uses.model.means(uses.context_counts(self.split, own))
                yield own, means / (self.values**POWER).astype(np.float32)

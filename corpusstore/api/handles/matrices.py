"""The handle of counts, and what it shares with that of weights."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from corpusstore.api.handles.parts import Parts
from corpusstore.api.handles.results import (
    Labelled,
    SplitLabel,
    Splits,
    Words,
    chosen_splits,
    flatten,
    labels_of,
)
from corpusstore.matrix.counts import SplitMatrix, StoredMatrix, widened
from corpusstore.matrix.weights import WeightSettings
from corpusstore.queries import associations, counted_frequencies
from corpusstore.queries.answers import Answer, Question, data_frame
from corpusstore.selection.descriptions import regrouped
from corpusstore.selection.splits import choose_split
from corpusstore.settings import CountSettings, Resources, given, takes
from corpusstore.storage.kinds import CountsResult

if TYPE_CHECKING:
    import pandas as pd
    import scipy.sparse
    import xarray as xr

    from corpusstore.api.destinations import StoreLike
    from corpusstore.queries.passages import Passages

_AS_COUNTED = WeightSettings(measure="count")


@dataclass(frozen=True, repr=False, eq=False)
class Matrix(Labelled):
    """What counts and weights have in common."""

    result: CountsResult
    weighting: WeightSettings = _AS_COUNTED

    @property
    def context_labels(self) -> list[str]:
        """The columns, commonest word first."""
        return self.labels.contexts.tolist()

    def parts(self, split: Splits = None) -> Sequence[SplitMatrix]:
        """The block readers of some splits, or of all."""
        every = list(StoredMatrix(self.result, self.weighting).splits)
        return Parts(chosen_splits(every, split), replace)

    @Question
    def contexts(
        self,
        *words: Words,
        n: int = 10,
        split: Splits = None,
        every_measure: bool = False,
        min_pairs: int | None = None,
        split_by: str | None = None,
        where: str | None = None,
    ) -> Answer:
        """The `n` contexts with the highest values, for each word and split.

        Only contexts that it stood beside `min_pairs` times are shown, by default 5. A phrase or a
        pattern without a row is counted in the text. `every_measure` adds a column for each
        association measure. `split_by` and `where` divide each word's uses in the text, whose
        contexts are then weighed against those of all the counts.
        """
        asked = flatten(words)
        if grouping := given({"split_by": split_by, "where": where}, CountSettings):
            rows = associations.regrouped_rows(
                self.labels, self.parts(), asked, labels_of(split), grouping
            )
        else:
            rows = associations.stored_rows(self.labels, self.parts(split), asked)
        found = associations.contexts(
            self.labels, rows, self.weighting, n, every_measure, min_pairs
        )
        return Answer(found, regrouped(self.source, grouping))

    @Question
    def frequency(self, *words: Words, split: Splits = None, strict: bool = True) -> Answer:
        """How often each word occurs in each split, in all and per million tokens.

        Unless `strict`, what is not one token gets an empty row instead of an error.
        """
        found = counted_frequencies.in_splits(
            self.name, self.labels, self.parts(split), flatten(words), strict
        )
        return Answer(found, self.source)

    @Question
    def concordance(
        self,
        word: str,
        near: str | None = None,
        split: Splits = None,
        n: int | None = None,
        width: int = 8,
        *,
        match_case: bool = False,
        sort: str | Sequence[str] | None = None,
        random: bool = False,
        seed: int = 0,
        passage: int | None = None,
        at: int | Sequence[int] | None = None,
    ) -> Passages:
        """The passages behind a word's row, or behind its cell with `near`: `n` of them, or all.

        The other options are those of `cs.concordance`.
        """
        from corpusstore.queries.concordance import Concordance, Listing
        from corpusstore.queries.passages import Passages

        listing = Listing.of(n, width, sort, seed if random else None, passage, at)
        hits = Concordance.of_counts(self.labels, word, near, labels_of(split), match_case)
        return Passages({self.name: hits}, listing, self.source)

    def to_pandas(self, split: SplitLabel = None) -> pd.DataFrame:
        """The stored cells in memory, as the columns split, target, context and value."""
        from corpusstore.api import converting

        return data_frame(converting.cells_frame(self.labels, self.parts(split)), self.source)

    def to_scipy(self, split: SplitLabel = None) -> scipy.sparse.csr_array:
        """One split, in memory. Its rows are `targets`, and its columns `context_labels`."""
        from scipy.sparse import vstack

        part = choose_split(self.parts(), split)
        blocks = [part.weighted(block).to_scipy(part.shape[1]) for block in part.blocks]
        # Blocks are stored narrow, where sums and products of counts would overflow.
        return vstack(blocks, "csr", np.result_type(blocks[0].dtype, np.int64))


class Counts(Matrix):
    """Co-occurrence counts."""

    @takes(Resources)
    def pool(self, splits: int = 1, store: StoreLike | None = None, **settings: Any) -> Counts:
        """Add splits together: all into one, or adjacent ones into a divisor of their number.

        >>> count(wiki, splits=24).pool(12)
        """
        from corpusstore.api.pooling import pool

        return Counts(
            self.name, pool(self.name, self.result, splits, store, Resources.among(settings))
        )

    @property
    def margins(self) -> xr.Dataset:
        """Row and column sums of each split's untruncated matrix, and the targets' frequencies."""
        import xarray as xr

        variables = {
            "target_margin": (("split", "target"), widened(self.result.target_margin[:])),
            "context_margin": (("split", "context"), widened(self.result.context_margin[:])),
            "frequency": (("split", "target"), widened(self.result.frequency[:])),
        }
        labels = {
            "split": self.splits,
            "target": self.labels.targets,
            "context": self.labels.contexts,
        }
        return xr.Dataset(variables, labels, {"source": self.source})

"""The handles of counts and weights."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from corpusstore.api.answers import associations, frequencies
from corpusstore.api.answers.concordance import Concordance
from corpusstore.api.handles.parts import Parts
from corpusstore.api.handles.results import (
    Labelled,
    SplitLabel,
    Splits,
    Words,
    chosen,
    flat,
    frame,
    labels_of,
)
from corpusstore.api.selection import choose_split
from corpusstore.matrix.counts import SplitMatrix, StoredMatrix
from corpusstore.matrix.weights import WeightSettings
from corpusstore.settings import ViewSettings

if TYPE_CHECKING:
    import pandas as pd
    import scipy.sparse
    import xarray as xr

    from corpusstore.api.handles.vectors import WeightedVectors
    from corpusstore.api.store import StoreLike

_AS_COUNTED = WeightSettings(measure="count")


@dataclass(frozen=True, repr=False, eq=False)
class Matrix(Labelled):
    """What counts and weights have in common."""

    weighting: WeightSettings = _AS_COUNTED

    @property
    def context_labels(self) -> list[str]:
        """The columns, commonest word first."""
        return self.labels.contexts.tolist()

    def parts(self, split: Splits = None) -> Sequence[SplitMatrix]:
        """The block readers of some splits, or of all."""
        every = list(StoredMatrix(self.result, self.weighting).splits)
        return Parts(chosen(every, split), replace)

    def contexts(
        self, *words: Words, n: int = 10, split: Splits = None, every_measure: bool = False
    ) -> pd.DataFrame:
        """The `n` contexts with the highest values, for each word and split.

        `every_measure` adds a column for each association measure.
        """
        found = associations.contexts(self.labels, self.parts(split), flat(words), n, every_measure)
        return frame(found, self.source)

    def frequency(self, *words: Words, split: Splits = None, strict: bool = True) -> pd.DataFrame:
        """How often each word occurs in each split, in all and per million tokens.

        Unless `strict`, what is not one token gets an empty row instead of an error.
        """
        found = frequencies.in_splits(
            self.name, self.labels, self.parts(split), flat(words), strict
        )
        return frame(found, self.source)

    def concordance(
        self,
        word: str,
        near: str | None = None,
        split: Splits = None,
        n: int | None = None,
        width: int = 8,
    ) -> pd.DataFrame:
        """The passages behind a word's row, or behind its cell with `near`: `n` of them, or all."""
        hits = Concordance.of_counts(self.labels, word, near, labels_of(split))
        return frame(hits.table(n, width), self.source)

    def to_pandas(self, split: SplitLabel = None) -> pd.DataFrame:
        """The stored cells in memory, as the columns split, target, context and value."""
        from corpusstore.api.exchange import converting

        return frame(converting.cells_frame(self, split), self.source)

    def to_scipy(self, split: SplitLabel = None) -> scipy.sparse.csr_array:
        """One split, in memory. Its rows are `targets`, and its columns `context_labels`."""
        from scipy.sparse import vstack

        part = choose_split(self.parts(), split)
        blocks = [part.weighted(block).to_scipy(part.shape[1]) for block in part.blocks]
        # Blocks are stored narrow, where sums and products of counts would overflow.
        return vstack(blocks, "csr", np.result_type(blocks[0].dtype, np.int64))


class Counts(Matrix):
    """Co-occurrence counts."""

    def pool(self, splits: int = 1, store: StoreLike | None = None, **resources: Any) -> Counts:
        """Add splits together: all into one, or adjacent ones into a divisor of their number."""
        from corpusstore.api import stages

        return stages.pool(self, splits, store=store, **resources)

    @property
    def margins(self) -> xr.Dataset:
        """Row and column sums of each split's untruncated matrix, and the targets' frequencies."""
        import xarray as xr

        def stacked(name: str, dimension: str, length: int | None = None) -> Any:
            return ("split", dimension), [part.vector(name)[:length] for part in self.parts()]

        variables = {
            "target_margin": stacked("target", "target"),
            "context_margin": stacked("context", "context"),
            "frequency": stacked("frequency", "target", len(self.labels.targets)),
        }
        labels = {
            "split": self.splits,
            "target": self.labels.targets,
            "context": self.labels.contexts,
        }
        return xr.Dataset(variables, labels, {"source": self.source})


class Weights(Matrix):
    """Counts under an association measure, which is applied as blocks are read."""

    @property
    def settings(self) -> dict[str, Any]:
        return self.result.settings | self.weighting.record()

    def vectors(self, dims: int | None = None) -> WeightedVectors:
        """The rows themselves as vectors, over the `dims` commonest contexts or all.

        >>> weights.vectors(dims=10_000).neighbours("king")
        """
        from corpusstore.api.handles.vectors import WeightedVectors  # It builds on this module.

        view = ViewSettings.among({"dims": dims})
        vectors = WeightedVectors(self.name, self.result, view, self.weighting)
        vectors.parts()  # Refuses more contexts than are stored.
        return vectors

"""How the contexts of one use of a word become a vector in the space of an SVD.

These are à la carte embeddings (Khodak et al. 2018). A use is the weighted mean of its contexts'
vectors, times a matrix that is fitted so that each word's mean use predicts its own vector.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from corpusstore.errors import SelectionError
from corpusstore.matrix.count.running_text import Map
from corpusstore.matrix.counts import BLOCK_CELLS, SplitMatrix
from corpusstore.matrix.labels import Labels
from corpusstore.matrix.lists import with_lists
from corpusstore.matrix.rows import SparseRows
from corpusstore.matrix.weights import WeightSettings
from corpusstore.settings import ViewSettings
from corpusstore.storage.kinds import FactorsResult, MatrixResult
from corpusstore.storage.manifests import find
from corpusstore.svd.factors import POWER, SplitFactors

Dense = NDArray[Any]
Numbers = NDArray[np.intp]

# The stored transforms were fitted under these, so a change needs a new variable in the factors.
# A context of relative frequency f weighs DAMPING / (DAMPING + f), as in Arora et al. (2017).
DAMPING = 1e-4
# These two bound the memory that the contexts' vectors take, at 100 MB.
MAX_CONTEXTS, MAX_COMPONENTS = 50_000, 500
# The fit takes so many words for each component, evenly from those of at least that frequency.
WORDS_PER_COMPONENT, LEAST_FREQUENCY = 10, 20
RIDGE = 1e-3
# Neighbouring blocks of counts share chunks, so a task takes several.
_BLOCKS_IN_TASK = 8


class LeftVectors(Protocol):
    """An SVD, stored or not, as `SplitFactors` offers it."""

    @property
    def rows(self) -> Numbers: ...

    @property
    def values(self) -> Dense: ...

    def blocks(self, targets: Numbers) -> Iterator[tuple[Numbers, Dense]]: ...


@dataclass(frozen=True, eq=False)
class UseModel:
    """The commonest targets are the contexts. Each has a centred unit vector, and a weight."""

    contexts: Dense
    weights: Dense
    transform: Dense

    @classmethod
    def of(cls, result: FactorsResult, view: ViewSettings | None = None) -> Self:
        """The model of factors that have one space, whose uses lie in `view` of that space."""
        factors, weighting = SplitFactors(result, 0), WeightSettings.among(with_lists(result))
        model = cls._untransformed(factors, result, factors.frequencies, weighting)
        if result.use_transform is not None:
            model = replace(model, transform=result.use_transform[:])
        elif counts := find(result.location, "counts", result.inputs[0]):
            model = model._fitted(factors, SplitMatrix(counts, 0, weighting), map)
        else:
            raise SelectionError(
                f"The counts behind these vectors are not in {result.location.address}; "
                "use the store that holds them."
            )
        return model if view is None else model.under(view, factors.values)

    @classmethod
    def fit(cls, factors: LeftVectors, matrix: SplitMatrix, each: Map) -> Self:
        """From an SVD and the matrix of which it was made. `each` runs the tasks that read that."""
        model = cls._untransformed(factors, matrix.result, matrix.frequencies, matrix.weighting)
        return model._fitted(factors, matrix, each)

    def under(self, view: ViewSettings, values: Dense) -> Self:
        """This model as it was fitted, for another view of the SVD with these singular `values`."""
        components = slice(view.drop, view.dims and view.drop + view.dims)
        scales = values[components] ** (view.power - POWER)
        scales = (scales / scales.max()).astype(np.float32)
        return replace(self, transform=self.transform[:, components] * scales)

    def sums(self, counts: Any) -> tuple[Dense, Dense]:
        """For each row of sparse counts over the contexts, its summed use and its summed weight.

        The mean use is the one divided by the other. A weight of 0 says that there is no context.
        """
        weighted = self._weighted(counts)
        return weighted @ self.contexts @ self.transform, weighted.sum(axis=1)

    def means(self, counts: Any) -> Dense:
        """The mean use of each row of sparse counts, which is 0 where there is no context."""
        sums, weights = self.sums(counts)
        return sums / np.where(weights > 0, weights, 1)[:, None]

    def counts_in(self, rows: SparseRows, matrix: SplitMatrix, targets: Numbers) -> Any:
        """The stored rows of `targets`, which lie among `rows`, as counts over the contexts."""
        from scipy.sparse import csr_array

        width = len(self.weights)
        chosen = rows.to_scipy(matrix.shape[1])[targets - rows.start][:, : width * matrix.sides]
        cells = chosen.data, chosen.indices // matrix.sides, chosen.indptr
        return csr_array(cells, (len(targets), width))

    def _weighted(self, counts: Any) -> Any:
        # Only a matrix that is stored by row has the columns in `indices`.
        weighted = counts.tocsr().astype(np.float32)
        weighted.data *= self.weights[weighted.indices]
        return weighted

    @classmethod
    def _untransformed(
        cls,
        factors: LeftVectors,
        result: MatrixResult,
        frequencies: Dense,
        weighting: WeightSettings,
    ) -> Self:
        labels = Labels(result)
        size, width = _context_count(labels), min(len(factors.values), MAX_COMPONENTS)
        contexts = _unit_vectors(factors, np.arange(size), width)
        weights = DAMPING / (DAMPING + frequencies[:size] / frequencies.sum())
        weights[~contexts.any(axis=1)] = 0
        weights[: weighting.drop_contexts] = 0
        stopped = labels.find(weighting.words("stop_contexts") or ())
        weights[stopped[(stopped >= 0) & (stopped < size)]] = 0
        shares = weights * frequencies[:size]
        contexts -= (shares / (shares.sum() or 1)).astype(np.float32) @ contexts
        return cls(contexts, weights.astype(np.float32), np.eye(width, dtype=np.float32))

    def _mean_contexts(self, matrix: SplitMatrix, words: Numbers) -> Dense:
        """Of rising `words`. Their counts go by column, so each context's vector is read once."""
        from scipy.sparse import vstack

        groups = matrix.counts_of(words)
        counts = vstack([self.counts_in(rows, matrix, words[places]) for places, rows in groups])
        weighted = self._weighted(counts)
        weights = weighted.sum(axis=1)
        return weighted.tocsc() @ self.contexts / np.where(weights > 0, weights, 1)[:, None]

    def _fitted(self, factors: LeftVectors, matrix: SplitMatrix, each: Map) -> Self:
        """Ridge regression of words' unit vectors on their mean contexts."""
        width = self.contexts.shape[1]
        words = _training_words(factors.rows, matrix.frequencies, WORDS_PER_COMPONENT * width)
        starts = [block.start for block in matrix.blocks[::_BLOCKS_IN_TASK]]
        # A task holds all its words' counts, so those are limited to about a block.
        full = np.flatnonzero(np.diff(np.cumsum(matrix.row_cells(words)) // BLOCK_CELLS)) + 1
        edges = np.union1d(np.searchsorted(words, starts), full)
        groups = [own for own in np.split(words, edges) if len(own)]
        means = np.vstack(list(each(partial(self._mean_contexts, matrix), groups)))
        # The mean of a commoner word is more precise, so it counts for more.
        trusted = means.T * np.log1p(matrix.frequencies[words]).astype(np.float32)
        gram = (trusted @ means).astype(np.float64)
        gram += (RIDGE * np.trace(gram) / width or 1) * np.eye(width)
        products = trusted @ _unit_vectors(factors, words, len(factors.values))
        return replace(self, transform=np.linalg.solve(gram, products).astype(np.float32))


def fitting_bytes(targets: int, contexts: int, rank: int) -> int:
    """The arrays that `UseModel.fit` holds, beside its tasks' blocks of counts."""
    width = min(rank, MAX_COMPONENTS)
    words = min(targets, WORDS_PER_COMPONENT * width)
    dense = width * min(targets, contexts, MAX_CONTEXTS) + words * (2 * width + rank)
    return 4 * dense + 24 * width * (width + rank)


def _context_count(labels: Labels) -> int:
    """Targets and contexts are prefixes of one ranking, after which --include may add targets."""
    size, included = len(labels.result.target), set(labels.included.tolist())
    while size > 1 and size - 1 in included:
        size -= 1
    limit = labels.result.settings["contexts"]
    return min(size, MAX_CONTEXTS, limit if isinstance(limit, int) else size)


def _training_words(rows: Numbers, frequencies: Dense, count: int) -> Numbers:
    """So many of `rows`. Where too few are frequent enough, the commonest make up the number."""
    trusted = rows[frequencies[rows] >= LEAST_FREQUENCY]
    if len(trusted) <= count:
        return rows[:count]
    return trusted[np.arange(count) * len(trusted) // count]


def _unit_vectors(factors: LeftVectors, targets: Numbers, width: int) -> Dense:
    """In the first `width` components, for rising `targets`. One without a row of U gets 0."""
    vectors = np.zeros((len(targets), width), np.float32)
    scales = ((factors.values[:width] / factors.values[0]) ** POWER).astype(np.float32)
    for words, u in factors.blocks(factors.rows[np.isin(factors.rows, targets)]):
        block = u[:, :width] * scales
        lengths = np.sqrt(np.vecdot(block, block))
        block /= np.where(lengths > 0, lengths, 1)[:, None]
        vectors[np.searchsorted(targets, words)] = block
    return vectors

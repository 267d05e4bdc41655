"""Rates of words, with what their spread over documents says: dispersion and uncertainty."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from corpusstore.matrix.count.splits import Positions
from corpusstore.queries.documents import Cells
from corpusstore.tasks.intervals import student_quantile, wilson_interval
from corpusstore.tasks.task import Values

# The row of a table to which each cell adds, or -1 for none.
Rows = Callable[[Cells], Positions]
# So many cells are kept for the second pass that dispersion needs. More are found again.
_CELLS_KEPT = 1 << 21


@dataclass(frozen=True)
class Tally:
    """Sums over the documents of a split, for each of some words. Those of splits add up.

    With a word's count x in a document of n tokens, the first four are of x, x > 0, x² and xn, and
    the others of n, 1 and n². Those three may have one value for all words.
    """

    frequency: Values
    documents: Values
    squares: Values
    products: Values
    tokens: Values
    total_documents: Values
    size_squares: Values

    @classmethod
    def of(cls, cells: Iterable[Cells], rows: Rows, shape: tuple[int, ...], sizes: Values) -> Self:
        """`sizes` holds the last three sums, which must broadcast to `shape`."""
        sums = np.zeros((4, int(np.prod(shape))))
        for own, counts, tokens in _in_rows(cells, rows):
            terms: tuple[Any, ...] = counts, 1.0, counts**2, counts * tokens
            for total, term in zip(sums, terms, strict=True):
                np.add.at(total, own, term)
        return cls(*sums.reshape(4, *shape), *sizes)

    def _sums(self) -> list[Values]:
        return [getattr(self, each.name) for each in fields(self)]

    def __getitem__(self, which: Any) -> Self:
        return type(self)(*(each[which] for each in np.broadcast_arrays(*self._sums())))

    def __sub__(self, other: Self) -> Self:
        return type(self)(*map(np.subtract, self._sums(), other._sums()))

    @property
    def rate(self) -> Values:
        return _ratio(self.frequency, self.tokens)

    @property
    def per_million(self) -> Values:
        return _ratio(self.frequency * 1e6, self.tokens)

    @property
    def design_effect(self) -> Values:
        """The variance of the frequency, as the documents show it, over that of independent tokens.

        It is never taken to be below 1, and is 1 where a single document can show nothing.
        """
        rate = self.rate
        residuals = self.squares - 2 * rate * self.products + rate**2 * self.size_squares
        # Residuals are too small by this factor, since the rate was fitted to them.
        shrinkage = (1 - _ratio(self.size_squares, self.tokens**2)) * (self.total_documents > 1)
        return np.fmax(_ratio(residuals, shrinkage * self.frequency * (1 - rate)), 1)

    def interval(self) -> tuple[Values, Values]:
        """Wilson's 95% interval of the rate, for as many independent tokens as would give the
        same error. It is NaN for a single document."""
        # Documents of unequal size are worth fewer than their number.
        freedom = np.fmax(_ratio(self.tokens**2, self.size_squares) - 1, 1)
        distinct, places = np.unique(freedom, return_inverse=True)
        size = np.where(self.total_documents > 1, self.tokens / self.design_effect, np.nan)
        low, high = wilson_interval(self.rate, size, student_quantile(distinct)[places])
        return np.clip(low, 0, self.rate), np.clip(high, self.rate, 1)


class Rates(NamedTuple):
    """Rows of an answer: the number of each one's split, its word, and what was found."""

    splits: Positions
    words: Sequence[str]
    tally: Tally
    dispersion: Values


def tally_with_dispersion(
    find_cells: Callable[[], Iterable[Cells]], rows: Rows, sizes: Values
) -> tuple[Tally, Values]:
    """A tally with a row for each column of `sizes`, and Gries's DP of each row.

    DP is half the sum of the differences between each document's share of the hits and of the
    tokens. Both shares add up to 1, so that is the sum of the excesses alone, and documents
    without a hit need no visit. A word without hits has none, nor has a single document.
    """
    kept: list[Cells] | None = []

    def keeping() -> Iterator[Cells]:
        nonlocal kept
        count = 0
        for cells in find_cells():
            count += len(cells.counts)
            if kept is not None and count <= _CELLS_KEPT:
                kept.append(cells)
            else:
                kept = None
            yield cells

    tally = Tally.of(keeping(), rows, sizes.shape[1:], sizes)
    dispersion = np.where((tally.frequency > 0) & (tally.total_documents > 1), 0, np.nan)
    for own, counts, tokens in _in_rows(find_cells() if kept is None else kept, rows):
        excess = counts / tally.frequency[own] - tokens / tally.tokens[own]
        np.add.at(dispersion, own, np.maximum(excess, 0))
    return tally, dispersion


def _in_rows(cells: Iterable[Cells], rows: Rows) -> Iterator[tuple[Positions, Values, Positions]]:
    """The rows, counts and document sizes of the cells that have a row."""
    for each in cells:
        own = rows(each)
        kept: Any = own >= 0 if own.min(initial=0) < 0 else slice(None)
        yield own[kept], each.counts[kept].astype(float), each.sizes[kept]


def _ratio(above: Values, below: Values) -> NDArray[np.float64]:
    """NaN where the divisor is 0."""
    return above / np.where(below > 0, below, np.nan)

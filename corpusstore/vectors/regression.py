"""Embedding regression: how far each covariate moves the uses of a word.

Each dimension of the uses is fitted by weighted least squares. A term's effect is the squared
length of its coefficients less their squared standard errors, which are clustered by unit. The
units are read in batches, so memory does not grow with the number of uses.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import fdtrc, stdtrit

from corpusstore.vectors.space import Dense, Numbers, batches

# The arrays of a batch of units, or of rows, have about this many values.
_VALUES_AT_ONCE = 1 << 21
# A share of a sum of squares below this is rounding.
_ROUNDING = 1e-9
# With fewer degrees of freedom, the error rests on about one unit.
_LEAST_FREEDOM = 1.5
# A few topics make up much of the noise, which gives chance effects a long tail. So p comes from
# an F distribution with no more dimensions than this, scaled to the variance that was estimated.
_TAIL_DIMENSIONS = 4


class Effects(NamedTuple):
    """A value for each term. All but `squared_norm` are NaN if the term rests on one unit.

    `effect_cr1` takes the errors that conText and Stata use, which are too small if units are few.
    """

    effect: Dense
    low: Dense
    high: Dense
    p: Dense
    squared_norm: Dense
    effect_cr1: Dense


@dataclass(frozen=True, eq=False)
class Regression:
    """Each row of the sparse `design`, whose first column is 1, stands for some uses.

    It has their number in `uses`, their summed weight in `weights`, and their unit in `units`,
    which counts from 0 without gaps. For rising rows, `read` yields the sums of their weighted uses
    in `dims` dimensions, as pairs of row numbers and sums. A row may come in several pieces.
    """

    design: Any
    uses: Numbers
    weights: Dense
    units: Numbers
    dims: int
    read: Callable[[Numbers], Iterator[tuple[Numbers, Dense]]]

    def first_dependent_column(self) -> int | None:
        """The first column of the design that follows from those before it."""
        gram = self._gram
        for i in range(1, len(gram)):
            explained = gram[i, :i] @ np.linalg.solve(gram[:i, :i], gram[:i, i])
            if gram[i, i] - explained <= _ROUNDING * gram[i, i]:
                return i
        return None

    def effects(self) -> Effects:
        """Of every column but the first. No column may depend on the others."""
        # Columns are made orthonormal, and a term's coefficients are then its contrast of theirs.
        whitening = np.linalg.inv(np.linalg.cholesky(self._gram))
        contrasts, size = whitening.T[1:], len(whitening)
        count = int(self.units.max()) + 1
        groups = list(batches(count, _VALUES_AT_ONCE // (size * max(size, self.dims)) + 1))
        kept = [self._sums(groups[0], whitening)] if len(groups) == 1 else []

        def every_batch() -> Iterator[tuple[Dense, Dense]]:
            return iter(kept) if kept else (self._sums(some, whitening) for some in groups)

        fit = np.zeros((size, self.dims))
        for _, products in every_batch():
            fit += products.sum(axis=0)
        errors = _Errors(contrasts, self.dims)
        for leverages, products in every_batch():
            errors.add(leverages, products - leverages @ fit)
        uses = int(self.uses.sum())
        return errors.effects(contrasts @ fit, count / (count - 1) * (uses - 1) / (uses - size))

    @cached_property
    def _gram(self) -> Dense:
        return (self.design.T @ self.design.multiply(self.weights[:, None])).toarray()

    def _sums(self, some: slice, whitening: Dense) -> tuple[Dense, Dense]:
        """For each of these units, X'WX and X'WY of its own rows, with X orthonormal overall."""
        rows = np.flatnonzero((self.units >= some.start) & (self.units < some.stop))
        count, size = int(self.units[rows].max()) + 1 - some.start, len(whitening)

        def by_unit(own: Numbers) -> Any:
            """The transposed design of these rows, with a block of its own for each unit."""
            cells = self.design[own].tocoo()
            places = (self.units[own][cells.row] - some.start) * size + cells.col
            return csr_array((cells.data, (places, cells.row)), (count * size, len(own)))

        grams, products = np.zeros((count * size, size)), np.zeros((count * size, self.dims))
        for part in batches(len(rows), _VALUES_AT_ONCE // size):
            own = rows[part]
            grams += by_unit(own) @ (self.design[own].toarray() * self.weights[own, None])
        for own, sums in self.read(rows):
            products += by_unit(own) @ sums
        leverages = whitening @ grams.reshape(count, size, size) @ whitening.T
        return leverages, whitening @ products.reshape(count, size, self.dims)


class _Errors:
    """Sums over units, from which each term's clustered covariance follows.

    A fit leans towards a heavy unit, so its residuals are scaled up as in Bell and McCaffrey's CR2.
    """

    def __init__(self, contrasts: Dense, dims: int) -> None:
        terms, size = contrasts.shape
        self._contrasts = contrasts
        self._covariances = np.zeros((terms, dims, dims), np.float32)
        self._plain, self._fourth_powers = np.zeros(terms), np.zeros(terms)
        self._leanings = np.zeros((terms, dims))
        self._rests_on_one = np.zeros(terms, bool)
        # These give the matrix of the units' expected products if all uses were independent.
        self._overlaps = np.zeros((terms, size, size))
        self._trace, self._diagonal, self._own_overlaps = np.zeros((3, terms))

    def add(self, leverages: Dense, residuals: Dense) -> None:
        """Each unit's X'WX and X'W(Y − XB)."""
        shares, axes = np.linalg.eigh(leverages)
        turned, is_alone = self._contrasts @ axes, shares[:, None] > 1 - _ROUNDING
        alone = np.square(turned * is_alone).sum(axis=(0, 2))
        self._rests_on_one |= alone > _ROUNDING * np.square(self._contrasts).sum(axis=1)
        rest = np.where(is_alone, np.inf, 1 - shares[:, None])
        adjusted = turned / np.sqrt(rest) @ axes.mT
        # How far the coefficients move without each unit, times its share in them.
        own_shares = np.vecdot(turned**2, shares[:, None]) / np.square(self._contrasts).sum(axis=1)
        moves = turned / rest @ axes.mT @ residuals
        self._leanings += np.einsum("ut,utd->td", own_shares, moves)
        scores = (adjusted @ residuals).swapaxes(0, 1)
        for covariance, own in zip(self._covariances, scores, strict=True):
            covariance += own.T @ own
        self._fourth_powers += np.square(np.vecdot(scores, scores)).sum(axis=1)
        self._plain += np.square(self._contrasts @ residuals).sum(axis=(0, 2))

        pulls = adjusted @ leverages
        overlaps = np.vecdot(pulls, pulls)
        expected = np.vecdot(pulls, adjusted) - overlaps
        self._overlaps += np.einsum("uti,utj->tij", pulls, pulls)
        self._trace += expected.sum(axis=0)
        self._diagonal += np.square(expected).sum(axis=0)
        self._own_overlaps += np.square(overlaps).sum(axis=0)

    @np.errstate(divide="ignore", invalid="ignore")  # A term without an error ends as NaN.
    def effects(self, coefficients: Dense, cr1_factor: float) -> Effects:
        covariances, norms = self._covariances, np.vecdot(coefficients, coefficients)
        noise = np.trace(covariances, axis1=1, axis2=2, dtype=float)
        noise[self._rests_on_one] = np.nan
        diagonal = self._diagonal / self._trace**2
        across = (np.square(self._overlaps).sum(axis=(1, 2)) - self._own_overlaps) / self._trace**2
        freedom = 1 / (diagonal + across)
        freedom[freedom < _LEAST_FREEDOM] = np.nan
        # The noise fills fewer dimensions than there are. How many shows in the products of
        # different units, once the part is taken off that comes from their sharing one fit.
        squares = np.array([np.square(each, dtype=float).sum() for each in covariances])
        products = (squares - self._fourth_powers) / noise**2
        spread = (products - across) / (1 - diagonal + across)
        dimensions = 1 / spread.clip(1 / coefficients.shape[1], 1)
        # Heavy units that pull the coefficients their way are charged for it, as in leaving out.
        effects = norms - noise - np.vecdot(coefficients, self._leanings)
        tail = np.minimum(dimensions, _TAIL_DIMENSIONS)
        ratios = 1 + effects / noise * np.sqrt(dimensions / tail)
        p = fdtrc(tail, tail * freedom, ratios.clip(0))

        chance = noise**2 / dimensions
        along = np.einsum("ti,tij,tj->t", coefficients, covariances, coefficients)
        variances = 4 * np.maximum(along - chance, 0) + 2 * chance * (1 + 1 / freedom)
        margins = stdtrit(freedom, 0.975) * np.sqrt(variances)
        cr1 = np.where(self._rests_on_one, np.nan, norms - cr1_factor * self._plain)
        # An estimate may fall below 0, but no true effect does.
        return Effects(effects, effects - margins, np.maximum(effects + margins, 0), p, norms, cr1)

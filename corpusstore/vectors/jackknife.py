"""Sums of means over documents, with standard errors from leaving out one unit at a time."""

from typing import NamedTuple

import numpy as np

from corpusstore.vectors.space import Dense, Numbers
from corpusstore.vectors.uses import distinct

# With two units, an interval would be 25 standard errors wide.
LEAST_UNITS = 3


class Observations(NamedTuple):
    """For a term of a row, its value in one document, which lies in a unit and has so many uses.

    A value of NaN counts only towards the uses.
    """

    rows: Numbers
    terms: Numbers
    units: Numbers
    values: Dense
    uses: Dense


class Estimates(NamedTuple):
    """Each row's value and standard error, and over (row, term) what they rest on, or -1."""

    values: Dense
    errors: Dense
    uses: Numbers
    documents: Numbers
    units: Numbers

    @property
    def freedom(self) -> Numbers:
        """The degrees of freedom of each error, which are those of its rarest term."""
        return self.units.min(axis=1) - 1


def jackknife(seen: Observations, coefficients: Dense, rows: int) -> Estimates:
    """For each of so many rows, the sum of its terms' means, each times its coefficient.

    A unit is left out of all terms at once, so the error allows for their covariance.
    """
    shape = rows, len(coefficients)

    def total(cells: Numbers, values: Dense | None = None) -> Dense:
        return np.bincount(cells, values, shape[0] * shape[1]).reshape(shape)

    cells, known = seen.rows * shape[1] + seen.terms, ~np.isnan(seen.values)
    uses, documents = total(cells, seen.uses).astype(np.intp), total(cells[known])
    means = total(cells[known], seen.values[known]) / np.where(documents > 0, documents, np.nan)

    (row, unit, term), places = distinct(seen.rows[known], seen.units[known], seen.terms[known])
    sizes, sums = np.bincount(places), np.bincount(places, seen.values[known])
    units = total(row * shape[1] + term)
    # How far each term's mean moves without the unit, and then how far the row's value does.
    moves = (sizes * means[row, term] - sums) / np.maximum(documents[row, term] - sizes, 1)
    (row, _), places = distinct(row, unit)
    moves = np.bincount(places, coefficients[term] * moves)
    count = np.maximum(np.bincount(row, minlength=rows), 1)
    squares = np.bincount(row, (moves - (np.bincount(row, moves, rows) / count)[row]) ** 2, rows)
    errors = np.where(units.min(axis=1) >= LEAST_UNITS, np.sqrt(squares * (1 - 1 / count)), np.nan)
    return Estimates(means @ coefficients, errors, uses, documents, units)

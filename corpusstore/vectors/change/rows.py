"""What a comparison is asked, and what it finds."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from corpusstore.vectors.space import Dense, Numbers


@dataclass(frozen=True, eq=False)
class Request:
    """These `targets`, or if there are none the first `count` of all words, or all for None.

    Each gets so many `neighbours` and `passages` on either side.
    """

    targets: Numbers | None
    count: int | None
    neighbours: int
    passages: int


@dataclass(frozen=True, eq=False)
class Changes:
    """A row for each word, greatest change first. What is not known is NaN or -1.

    `tests` has the columns low, high, p and q. `ends` are the two sides that are described: all
    that follows has an entry for each. `neighbours` are target numbers. A `typical` use is its
    position times the number of corpora, plus the number of its corpus.
    """

    targets: Numbers
    distances: Dense
    tests: Dense
    ends: Numbers
    frequencies: Numbers
    units: Numbers
    neighbours: Numbers
    typical: Numbers

    @classmethod
    def empty(cls, targets: Numbers) -> Self:
        """Rows in which nothing is known."""
        rows = len(targets)
        figures = np.full(rows, np.nan), np.full((rows, 4), np.nan)
        pairs, lists = np.full((rows, 2), -1), np.empty((rows, 2, 0), np.intp)
        return cls(targets, *figures, pairs, pairs, pairs, lists, lists)

    def take(self, rows: slice) -> Self:
        return type(self)(**{name: values[rows] for name, values in vars(self).items()})

"""The uses of words as vectors in the space of their corpus."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from corpusstore.svd.use_model import UseModel
from corpusstore.vectors.groups import Groups
from corpusstore.vectors.space import Dense, Numbers, batches
from corpusstore.vectors.windows import CountedText, Mask, Windows

# The vectors of a batch of single uses have about this many values.
_VALUES_AT_ONCE = 1 << 20


@dataclass(frozen=True, eq=False)
class Uses:
    """The uses of a text, with the model that places them and the groups of their documents."""

    model: UseModel
    text: CountedText
    groups: Groups

    def in_batches(self, targets: Numbers, documents: Mask) -> Iterator[Windows]:
        """Those in the marked `documents`, in the order of the text."""
        size = _VALUES_AT_ONCE // max(self.model.transform.shape)
        for windows in self.text.windows(targets, documents):
            yield from map(windows.take, batches(len(windows), size))

    def sums(self, windows: Windows) -> Dense:
        """The sum of each of these uses, as `UseModel.sums` gives it."""
        return self.model.sums(windows.counts(len(self.model.weights)))[0]


def distinct(*columns: Dense) -> tuple[Numbers, Numbers]:
    """The distinct rows of some columns of numbers, sorted, as columns; and each row's place."""
    order = np.lexsort(columns[::-1])
    table = np.array([column[order] for column in columns], np.intp)
    is_first = np.ones(len(order), bool)
    is_first[1:] = (table[:, 1:] != table[:, :-1]).any(axis=0)
    places = np.empty(len(order), np.intp)
    places[order] = np.cumsum(is_first) - 1
    return table[:, is_first], places


def adding(rows: Numbers, factors: Dense | None = None) -> Any:
    """The sparse matrix that adds each row of another, times its factor, to its row in `rows`."""
    from scipy.sparse import csc_array

    shape = int(rows.max(initial=-1)) + 1, len(rows)
    values = np.ones(len(rows), np.float32) if factors is None else factors
    return csc_array((values, rows, np.arange(len(rows) + 1)), shape)

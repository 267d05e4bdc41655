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
_VALUES_AT_ONCE = 1 << 21


@dataclass(frozen=True, eq=False)
class Uses:
    """The uses of a text, with the model that places them and the groups of their documents."""

    model: UseModel
    text: CountedText
    groups: Groups

    def singly(self, targets: Numbers, documents: Mask) -> Iterator[tuple[Windows, Dense, Dense]]:
        """In the order of the text, each use's sum and weight, as `UseModel.sums` gives them.

        They are those in the marked `documents`.
        """
        for windows in self.text.windows(targets, documents):
            for some in batches(len(windows), _VALUES_AT_ONCE // max(self.model.transform.shape)):
                own = windows.take(some)
                yield own, *self.model.sums(own.counts(len(self.model.weights)))


def distinct(*columns: Dense) -> tuple[Numbers, Numbers]:
    """The distinct rows of some columns of numbers, sorted, as columns; and each row's place."""
    order = np.lexsort(columns[::-1])
    table = np.array([column[order] for column in columns], np.intp)
    is_first = np.ones(len(order), bool)
    is_first[1:] = (table[:, 1:] != table[:, :-1]).any(axis=0)
    places = np.empty(len(order), np.intp)
    places[order] = np.cumsum(is_first) - 1
    return table[:, is_first], places


def adding(rows: Numbers) -> Any:
    """The sparse matrix that adds each row of another to the row that `rows` has for it."""
    from scipy.sparse import csr_array

    shape = int(rows.max(initial=-1)) + 1, len(rows)
    return csr_array((np.ones(len(rows), np.float32), (rows, np.arange(len(rows)))), shape)

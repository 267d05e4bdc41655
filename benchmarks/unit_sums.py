"""The uses of words summed by unit, which the checks of calibration deal out many times over."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from corpusstore.matrix.count.metadata import LEFT_OUT
from corpusstore.vectors.space import Dense, Numbers
from corpusstore.vectors.uses import Uses, adding, distinct


class UnitSums(NamedTuple):
    """A row for each target, split and unit that has a use, in that order.

    The mean use is `sums` over `weights`. A row rests on so many `uses` and `documents`.
    """

    targets: Numbers
    splits: Numbers
    units: Numbers
    sums: Dense
    weights: Dense
    uses: Numbers
    documents: Numbers


def sum_by_unit(reader: Uses, targets: Numbers) -> UnitSums:
    """One pass over the text. The memory that it takes grows with the uses of `targets`."""
    contexts = len(reader.model.weights)
    keys, uses = [np.empty((3, 0), np.intp)], [np.empty(0, np.intp)]
    counts = [csr_array((0, contexts), dtype=np.float32)]
    for windows in reader.text.windows(targets, reader.groups.splits != LEFT_OUT):
        splits = reader.groups.splits_at(windows.documents, windows.parts)
        own, rows = distinct(windows.targets, splits, windows.documents)
        keys.append(own)
        uses.append(np.bincount(rows))
        counts.append(windows.counts(contexts, rows, own.shape[1]))
    # A document may span several batches of windows.
    (words, splits, documents), pieces = distinct(*np.hstack(keys))
    found, rows = distinct(words, splits, reader.groups.units[documents])
    sums, weights = reader.model.sums(adding(rows[pieces]) @ vstack(counts, "csr"))
    totals = np.bincount(rows[pieces], np.concatenate(uses)).astype(np.intp)
    return UnitSums(found[0], found[1], found[2], sums, weights, totals, np.bincount(rows))

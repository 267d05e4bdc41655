"""Cells on their way to or from a file."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray

from corpusstore.matrix.counts import SplitMatrix
from corpusstore.matrix.rows import SparseRows

CELLS_IN_BATCH = 1 << 19


@dataclass(frozen=True)
class LabelNumbers:
    """The number of each label. A reader adds labels as it meets them."""

    splits: dict[str, int] = field(default_factory=dict)
    targets: dict[str, int] = field(default_factory=dict)
    contexts: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class CellBatch:
    """Some cells in any order, by the numbers that `LabelNumbers` gives their labels."""

    splits: NDArray[Any]
    targets: NDArray[Any]
    contexts: NDArray[Any]
    values: NDArray[Any]


def slices(split: SplitMatrix) -> Iterator[SparseRows]:
    """A few weighted rows at a time: as text, a whole block would take hundreds of megabytes."""
    for block in split.blocks:
        yield from split.weighted_pieces(block)

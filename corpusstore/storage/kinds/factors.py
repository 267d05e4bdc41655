"""Factors: U and the singular values of each split's SVD, or imported vectors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from corpusstore.storage.arrays import Array, InMemory, Joined, Spread, Stacked
from corpusstore.storage.chunk_cache import MAX_KEPT_BYTES
from corpusstore.storage.kinds.matrices import MANY_SPLITS, MatrixResult
from corpusstore.storage.results import ALWAYS, LISTS, fact, result_class, variable

VALUES_IN_CHUNK = 1 << 20
# Floats hardly compress, and a query for neighbours reads them all. Only long runs of NaN pay.
_FULL_ENOUGH = 0.8
# Many splits that fill less of U than this get the largest chunks that a reader keeps whole.
_NEARLY_EMPTY = 0.1


@result_class
class FactorsResult(MatrixResult):
    """NaN stands for a component beyond a split's rank, and for a target without a row in U."""

    published_settings: ClassVar[Mapping[str, str]] = {
        **MatrixResult.published_settings,
        **dict.fromkeys(("measure", "smoothing", "shift", "margins"), ALWAYS),
        **dict.fromkeys(("drop_contexts", "cutoff", "rank", "tolerance", "space"), ALWAYS),
        **dict.fromkeys(("positions", "letters"), ALWAYS),
        **dict.fromkeys(("stop_contexts", "keep"), LISTS),
    }
    kind: str = "factors"

    component: Array = variable("component", "its number, by falling singular value", ALWAYS)
    u: Array = variable("split target component", "the left singular vectors", ALWAYS)
    s: Array = variable("split component", "the singular values", ALWAYS)
    component_residual: Array = variable("split component", "the relative residual", ALWAYS)
    norm: Array = variable("split target", "the length of the weighted row", ALWAYS)
    split_rank: Array = variable("split", "the number of components", ALWAYS)
    shared_split: Array | None = variable(
        "shared_split", "a part of the corpus that shares this one SVD", ALWAYS, optional=True
    )
    use_transform: Array | None = variable(
        "context_component component",
        "the map from the mean of a use's context vectors to the use",
        ALWAYS,
        optional=True,
    )

    forms: str | None = fact(ALWAYS, optional=True)
    targets: int = fact(ALWAYS)
    components: int = fact(ALWAYS)
    residual: float | None = fact(ALWAYS, optional=True)
    # Whether `--rank auto` gives these ranks.
    default_rank: bool | None = fact(ALWAYS, optional=True, shown=False)
    # True if a part or the splits by a field got their own SVD when they could have shared one.
    chosen_apart: bool | None = fact(ALWAYS, optional=True, shown=False)

    @cached_property
    def split_labels(self) -> list[str]:
        """Of the splits that answer, which in a shared space are not those of the arrays."""
        return (self.split if self.shared_split is None else self.shared_split)[:].tolist()


@dataclass(frozen=True)
class Decomposition:
    """One split's SVD. `u` and `norms` have an entry for each of the target numbers in `rows`."""

    rows: Array
    u: Array
    norms: Array
    values: Array
    residuals: Array
    transform: Array | None = None


def factor_variables(splits: Sequence[Decomposition], targets: int) -> dict[str, Any]:
    """The variables of `FactorsResult` that the SVDs of its splits give. Nothing is read yet."""
    ranks = np.array([len(split.values) for split in splits], np.int64)
    shape = len(splits), targets, int(ranks.max())
    filled = sum(split.u.size for split in splits) / np.prod(shape, dtype=float)
    u = Joined(
        [Spread(shape[1:], split.u, split.rows) for split in splits],
        shape,
        chunk_size=VALUES_IN_CHUNK,
        is_compressed=bool(filled < _FULL_ENOUGH),
    )
    if len(splits) > MANY_SPLITS and filled < _NEARLY_EMPTY:
        u.chunk_size = MAX_KEPT_BYTES // u.dtype.itemsize
    return {
        "component": InMemory(np.arange(shape[2])),
        "u": u,
        "s": _padded([split.values for split in splits], shape[2]),
        "component_residual": _padded([split.residuals for split in splits], shape[2]),
        "norm": _padded([split.norms for split in splits], targets, [it.rows for it in splits]),
        "split_rank": InMemory(ranks),
        **({} if splits[0].transform is None else {"use_transform": splits[0].transform}),
    }


@dataclass(frozen=True)
class _PaddedRows:
    values: Sequence[Array]
    length: int
    places: Sequence[Array] | None

    def __call__(self, split: int) -> Any:
        row, values = np.full(self.length, np.nan), self.values[split][:]
        row[self.places[split][:] if self.places else slice(len(values))] = values
        return row


def _padded(values: Sequence[Array], length: int, places: Sequence[Array] | None = None) -> Array:
    """A row of NaN for each split, which holds its values at its `places`, or else at the start."""
    return Stacked((len(values), length), np.float64, _PaddedRows(values, length, places))

"""Counts from elsewhere: cells in any order, sorted into rows through scratch space."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from corpusstore.compute.run import Run
from corpusstore.compute.scratch import ScratchArray
from corpusstore.errors import InputError
from corpusstore.matrix import merged
from corpusstore.matrix.files.cells import CELLS_IN_BATCH, CellBatch, LabelNumbers
from corpusstore.matrix.labels import with_sides
from corpusstore.matrix.merged import MergedRows, PackedCells, Totals, row_spans
from corpusstore.matrix.rows import SparseRows, narrowed
from corpusstore.matrix.vector_sums import VectorSum
from corpusstore.matrix.writing import Axes, ScratchSplit, counts_contents, write_task_bytes
from corpusstore.storage.indexing import by_value

_NARROW = np.uint8, np.uint16, np.int32
# Bytes for each cell of a batch that is read, and of a span of rows that is sorted.
_PER_CELL_READ, _PER_CELL_SORTED = 250, 60
# Bytes for each row and column: for its label, and for its margins in a task.
_PER_LABEL, _PER_MARGIN = 250, 50
_log = logging.getLogger("corpusstore")


@dataclass(frozen=True)
class _Piece:
    """Cells of one split, each array in the fewest bytes that hold it."""

    rows: ScratchArray
    columns: ScratchArray
    values: ScratchArray

    @classmethod
    def of(cls, run: Run, *arrays: NDArray[Any]) -> Self:
        return cls(*(run.scratch.put(narrowed(each, *_NARROW)) for each in arrays))

    def free(self) -> None:
        for each in self.rows, self.columns, self.values:
            each.free()


def store_cells(
    batches: Iterable[CellBatch], axes: LabelNumbers, run: Run, label: str
) -> dict[str, Any]:
    """Sort the cells, and return the variables and facts of a `CountsResult` by keyword.

    Other stages take the first words for the commonest, so labels are ordered by falling sum.
    """
    run.plan("Importing", _PER_CELL_READ * CELLS_IN_BATCH)
    pieces: dict[int, list[_Piece]] = defaultdict(list)
    sums = [np.zeros(0), np.zeros(0)]
    for cells in batches:
        weights = cells.values.astype(np.float64)
        values = _checked(cells.values, weights, label)
        for split, own in _by_split(cells.splits, values):
            pieces[split].append(
                _Piece.of(run, cells.targets[own], cells.contexts[own], values[own])
            )
        sums[0] = _added(sums[0], cells.targets, weights, len(axes.targets))
        sums[1] = _added(sums[1], cells.contexts, weights, len(axes.contexts))
    if not pieces:
        raise InputError(f"{label} holds no counts; check the file.")
    if not sums[0].sum() < 2**62:
        raise InputError(f"The counts of {label} add up to more than 2^62; check the file.")
    held = [piece.values for own in pieces.values() for piece in own]
    dtype, given = np.result_type(np.int64, *{each.dtype for each in held}), sum(map(len, held))
    targets, target_ranks = _ranked(axes.targets, sums[0])
    rank_contexts = _ranked_by_word if has_sides(axes.contexts) else _ranked
    contexts, context_ranks = rank_contexts(axes.contexts, sums[1])
    shape = len(targets), len(contexts)
    task = _PER_CELL_SORTED * min(given, merged.MAX_SPAN_CELLS) + _PER_MARGIN * sum(shape)
    task = max(task, write_task_bytes(len(axes.splits), sum(shape), given))
    run.plan("Importing", task, _PER_LABEL * sum(shape))
    run.begin("Sorting counts", 2 * given)

    def merge(name: str) -> ScratchSplit:
        own = pieces[axes.splits[name]]
        ordered = [_sorted(piece, target_ranks, context_ranks, run) for piece in own]
        return _merged_split(name, ordered, shape, dtype, run)

    splits = run.map(merge, axes.splits, name="merge")
    contents = counts_contents(splits, Axes(targets, contexts, dtype))
    if (stored := contents["cells"]) < given:
        _log.warning("Rows that repeat a cell were added up: %s of them.", f"{given - stored:,}")
    return contents


def _checked(values: NDArray[Any], real: NDArray[np.float64], label: str) -> NDArray[Any]:
    """As int64 where they are all whole, else as float64."""
    if not (real.min(initial=0) >= 0 and real.max(initial=0) < 2**62):
        odd = values[~((real >= 0) & (real < 2**62))][0]
        raise InputError(
            f"{label} holds the value {odd}, which is no count; import counts and weight them "
            "afterwards, or for a table of vectors give --format vector-table."
        )
    is_whole = values.dtype.kind != "f" or (real == np.floor(real)).all()
    return values.astype(np.int64, copy=False) if is_whole else real


def _by_split(splits: NDArray[Any], values: NDArray[Any]) -> Iterator[tuple[int, Any]]:
    """Each split, with the index of its cells that are not zero."""
    if len(values) and values.all() and (splits == splits[0]).all():
        yield int(splits[0]), slice(None)
    elif len(filled := np.flatnonzero(values)):
        for split, own in by_value(narrowed(splits[filled], *_NARROW)):
            yield split, filled[own]


def _added(
    sums: NDArray[np.float64], numbers: NDArray[Any], weights: NDArray[np.float64], size: int
) -> NDArray[np.float64]:
    more = np.bincount(numbers.astype(np.intp, copy=False), weights, size).astype(np.float64)
    more[: len(sums)] += sums
    return more


def _ranked(known: dict[str, int], sums: NDArray[Any]) -> tuple[list[str], NDArray[Any]]:
    """The labels by falling sum, ties by code point, and the new number of each old one."""
    words, falling = list(known), (-sums).tolist()
    order = sorted(range(len(words)), key=lambda i: (falling[i], words[i]))
    return [words[i] for i in order], narrowed(np.argsort(order), *_NARROW)


def has_sides(contexts: Iterable[str]) -> bool:
    """Whether these are the columns of --side separate, such as `the:left`."""
    return all(label.endswith((":left", ":right")) for label in contexts)


def _ranked_by_word(known: dict[str, int], sums: NDArray[Any]) -> tuple[list[str], NDArray[Any]]:
    """Like `_ranked`, with each word's two sides together. A table omits a side that is empty."""
    words: dict[str, int] = {}
    numbers = [words.setdefault(label.rpartition(":")[0], len(words)) for label in known]
    ordered, ranks = _ranked(words, np.bincount(numbers, sums))
    columns = 2 * ranks.astype(np.int64)[numbers] + [label.endswith(":right") for label in known]
    return with_sides(ordered), narrowed(columns, *_NARROW)


def _sorted(
    piece: _Piece, target_ranks: NDArray[Any], context_ranks: NDArray[Any], run: Run
) -> _Piece:
    """The cells under their final numbers, in order of their rows."""
    rows, columns, values = piece.rows.read(), piece.columns.read(), piece.values.read()
    piece.free()
    order = np.argsort(rows := target_ranks.take(rows), kind="stable")
    run.advance(len(order))
    return _Piece.of(run, rows[order], context_ranks.take(columns[order]), values[order])


def _merged_split(
    label: str, pieces: Sequence[_Piece], shape: tuple[int, int], dtype: np.dtype[Any], run: Run
) -> ScratchSplit:
    lengths = np.zeros(shape[0], np.int64)
    for piece in pieces:
        lengths += np.bincount(piece.rows.read(), minlength=shape[0])
    spans = row_spans(lengths)
    edges = [np.searchsorted(piece.rows.read(), [*dict(spans), shape[0]]) for piece in pieces]
    cells, totals = [], Totals.zeros(*shape, dtype)
    nothing = [np.empty(0, each) for each in (np.int32, np.int32, dtype)]
    for i, (start, stop) in enumerate(spans):
        parts = [
            [each.read(*own[i : i + 2]) for each in (piece.rows, piece.columns, piece.values)]
            for piece, own in zip(pieces, edges, strict=True)
        ]
        rows, columns, values = map(np.concatenate, zip(nothing, *parts, strict=True))
        matrix = csr_array((values, (rows - start, columns)), (stop - start, shape[1]), dtype)
        matrix.sum_duplicates()
        totals.row_cells[start:stop] = np.diff(matrix.indptr)
        totals.target[start:stop] = totals.matrix_target[start:stop] = matrix.sum(axis=1)
        totals.matrix_context[:] += matrix.sum(axis=0)
        summed = SparseRows(start, matrix.indptr, matrix.indices, matrix.data)
        cells.append(PackedCells.put(summed, shape[1], run.scratch))
        run.advance(len(values))
    for piece in pieces:
        piece.free()
    context_margins = VectorSum.put(totals.matrix_context, run.scratch)
    return ScratchSplit(label, [MergedRows.put(cells, totals, run.scratch)], context_margins)

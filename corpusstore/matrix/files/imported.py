"""Counts from elsewhere: cells in any order, sorted into row blocks through scratch space."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from corpusstore.compute.run import Run
from corpusstore.compute.scratch import Held
from corpusstore.errors import InputError
from corpusstore.matrix.counts import cells_in
from corpusstore.matrix.files.cells import CELLS_IN_BATCH, CellBatch, LabelNumbers
from corpusstore.matrix.rows import Rows
from corpusstore.matrix.writing import BLOCK_CELLS, row_spans, write_margins, write_rows
from corpusstore.storage.drafts import Draft

_log = logging.getLogger("corpusstore")


@dataclass(frozen=True)
class _Piece:
    """Cells of one split, in order of their rows."""

    rows: Held
    columns: Held
    values: Held


def store_cells(
    batches: Iterable[CellBatch], axes: LabelNumbers, draft: Draft, run: Run, label: str
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Write the blocks, and return the result's facts and layout.

    Other stages take the first words for the commonest, so labels are ordered by falling sum.
    """
    run.plan("Importing", 250 * CELLS_IN_BATCH)
    held, sums = [], [np.zeros(0), np.zeros(0)]
    for cells in batches:
        values = _checked(cells.values, label)
        arrays = [each.astype(np.int32) for each in (cells.splits, cells.targets, cells.contexts)]
        if values.any():
            held.append([run.scratch.put(each[values > 0]) for each in (*arrays, values)])
        for i, known in enumerate((axes.targets, axes.contexts)):
            earlier, sums[i] = sums[i], np.bincount(arrays[i + 1], values, len(known)).astype(float)
            sums[i][: len(earlier)] += earlier
    if not held:
        raise InputError(f"{label} holds no counts; check the file.")
    if not sums[0].sum() < 2**62:
        raise InputError(f"The counts of {label} add up to more than 2^62; check the file.")
    dtype, given = np.result_type(*(each[3].dtype for each in held)), sum(len(e[3]) for e in held)
    targets, target_ranks = _ranked(axes.targets, sums[0])
    contexts, context_ranks = _ranked(axes.contexts, sums[1])
    run.plan("Importing", 60 * min(given, BLOCK_CELLS), 250 * (len(targets) + len(contexts)))
    run.begin("Storing counts", 2 * given)
    pieces: list[list[_Piece]] = [[] for _ in axes.splits]
    for by_split in run.map(partial(_sorted, target_ranks, context_ranks, run), held):
        for split, piece in by_split.items():
            pieces[split].append(piece)
    shape = len(targets), len(contexts)
    splits = run.map(lambda own: _store_split(own, shape, dtype, draft, run), pieces)
    layouts = [{"label": name, **split} for name, split in zip(axes.splits, splits, strict=True)]
    stored = sum(cells_in(block) for split in layouts for block in split["rows"])
    if stored < given:
        _log.warning("Rows that repeat a cell were added up: %s of them.", f"{given - stored:,}")
    labels = draft.write("labels", 0, len(targets), {"target": targets, "context": contexts})
    facts = {"targets": len(targets), "contexts": len(contexts), "cells": stored}
    return facts, {"labels": labels, "splits": layouts}


def _checked(values: NDArray[Any], label: str) -> NDArray[Any]:
    """As int64 where they are all whole, else as float64."""
    real = values.astype(np.float64)
    if len(odd := values[~((real >= 0) & (real < 2**62))]):
        raise InputError(
            f"{label} holds the value {odd[0]}, which is no count; import counts, and weight them "
            "afterwards."
        )
    return values.astype(np.int64) if (real == np.floor(real)).all() else real


def _ranked(known: dict[str, int], sums: NDArray[Any]) -> tuple[list[str], NDArray[np.int32]]:
    """The labels by falling sum, ties by code point, and the new number of each old one."""
    words, falling = list(known), (-sums).tolist()
    order = sorted(range(len(words)), key=lambda i: (falling[i], words[i]))
    return [words[i] for i in order], np.argsort(order).astype(np.int32)


def _sorted(
    target_ranks: NDArray[np.int32], context_ranks: NDArray[np.int32], run: Run, batch: list[Held]
) -> dict[int, _Piece]:
    """A batch's cells under their final numbers, for each split that has some."""
    splits, rows, columns, values = (each.read() for each in batch)
    rows, columns = target_ranks[rows], context_ranks[columns]
    order = np.argsort(splits.astype(np.int64) << 32 | rows, kind="stable")
    starts = np.flatnonzero(np.diff(splits[order], prepend=-1)).tolist()
    pieces = {}
    for first, last in pairwise([*starts, len(order)]):
        parts = (each[order[first:last]] for each in (rows, columns, values))
        pieces[int(splits[order[first]])] = _Piece(*map(run.scratch.put, parts))
    for each in batch:
        each.free()
    run.advance(len(order))
    return pieces


def _store_split(
    pieces: Sequence[_Piece], shape: tuple[int, int], dtype: np.dtype[Any], draft: Draft, run: Run
) -> dict[str, Any]:
    lengths = np.zeros(shape[0], np.int64)
    for piece in pieces:
        lengths += np.bincount(piece.rows.read(), minlength=shape[0])
    spans = row_spans(lengths)
    edges = [np.searchsorted(piece.rows.read(), [*dict(spans), shape[0]]) for piece in pieces]
    blocks, target, context = [], np.zeros(shape[0], dtype), np.zeros(shape[1], dtype)
    for i, (start, stop) in enumerate(spans):
        parts = [
            [each.read(*own[i : i + 2]) for each in (piece.rows, piece.columns, piece.values)]
            for piece, own in zip(pieces, edges, strict=True)
        ]
        rows, columns, values = map(
            np.concatenate, zip([np.empty(0, np.int32)] * 3, *parts, strict=True)
        )
        matrix = csr_array((values, (rows - start, columns)), (stop - start, shape[1]), dtype)
        matrix.sum_duplicates()
        target[start:stop] = matrix.sum(axis=1)
        context += matrix.sum(axis=0)
        blocks.append(
            write_rows(draft, Rows(start, matrix.indptr, matrix.indices, matrix.data), shape[1])
        )
        run.advance(len(values))
    margins = {
        "frequency": np.full(shape[0], -1),
        "context_frequency": np.full(shape[1], -1),
        "target": target,
        "context": context,
        "matrix_target": target,
        "matrix_context": context,
    }
    return {"margins": write_margins(draft, margins), "rows": blocks}

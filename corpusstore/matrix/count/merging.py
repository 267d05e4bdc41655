"""Combining partial counts: into fewer partial counts, or into stored row blocks."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpusstore.compute.kernels import kernel
from corpusstore.compute.run import Run
from corpusstore.compute.scratch import ScratchArray
from corpusstore.matrix.count.partials import Partial, Piece, VectorSum, add_pieces
from corpusstore.matrix.count.window import Window
from corpusstore.matrix.rows import Rows
from corpusstore.matrix.writing import (
    BLOCK_CELLS,
    Span,
    block_spans,
    row_spans,
    write_margins,
    write_rarer,
    write_rows,
)
from corpusstore.storage.blocks import Block
from corpusstore.storage.drafts import Draft

# The most row blocks that one task merges, so that a checkpoint never waits long for it.
_SPANS_IN_TASK = 32
_TASKS_FOR_WORKER = 16
# Beyond so many pieces over each row, or in all, reading slivers costs more than merging first.
_LAYERS = 16
_MANY_PIECES = 3000


@dataclass(frozen=True)
class _Share:
    """One task's spans of a split, with the pieces that reach into them."""

    split: int
    spans: Sequence[Span]
    pieces: list[Piece]

    def inputs(self) -> list[ScratchArray]:
        return [array for piece in self.pieces for array in piece.arrays]


@dataclass(frozen=True)
class Stored:
    """Some row blocks of a split, and what they add to its margins."""

    split: int
    blocks: list[Block]
    margins: dict[str, VectorSum]


@dataclass
class Counted:
    """How far a count has come: the blocks done of each source, and their sums for each split.

    `merged` is the size of `partials` after the last merge.
    """

    reached: list[int]
    partials: list[Partial]
    merged: int = 0
    stored: list[Stored] = field(default_factory=list)

    @property
    def size(self) -> int:
        return sum(each.size for each in self.partials)


@dataclass(frozen=True)
class Merger:
    """Merges the partial counts of one matrix's splits."""

    window: Window
    run: Run

    def compact(self, old: Partial) -> Partial:
        """Within a task: its own pieces added up, if they are many and overlap, as n-grams' do.

        Every row block would otherwise read a sliver of each.
        """
        if sum(len(piece.indptr) for piece in old.pieces) < _LAYERS * self.window.targets:
            return old
        new, spans = self._begin(old)
        new.pieces = self._pieces(_Share(0, spans, old.pieces))
        old.free()
        return new

    def consolidate(self, counted: Counted) -> None:
        """Hold each cell once."""
        old = counted.partials
        new, spans = zip(*self.run.map(self._begin, old), strict=True)
        shares = self._shares(old, spans)
        added = self.run.map(self._pieces, shares, consumes=_Share.inputs)
        for share, pieces in zip(shares, added, strict=True):
            new[share.split].pieces += pieces
        counted.partials = list(new)
        counted.merged = counted.size
        for each in old:
            each.free()
        if self.run.scratch.kept:  # Or the last checkpoint would keep the old pieces on the disk.
            self.run.checkpoint.save(counted)

    def _begin(self, old: Partial) -> tuple[Partial, list[Span]]:
        """Its sums without pieces, and spans of rows that hold about equally many of its cells."""
        cells = np.zeros(self.window.targets, np.int64)
        for piece in old.pieces:
            cells[piece.start : piece.stop] += np.diff(piece.indptr.read())
        frequencies, margins = (
            VectorSum.put(sums, self.run.scratch) for sums in self._vectors(old)
        )
        return Partial(old.tokens, frequencies, margins), row_spans(cells)

    def _pieces(self, share: _Share) -> list[Piece]:
        added = (self._add(share, span) for span in share.spans)
        return [p for rows in added for p in Piece.put(rows, self.window.width, self.run.scratch)]

    def store(self, counted: Counted, draft: Draft) -> list[dict[str, Any]]:
        """Write each split's row blocks and margins, and return their layouts."""

        def note(share: _Share, stored: Stored) -> None:
            own = counted.partials[share.split]
            own.pieces = [piece for piece in own.pieces if not piece.indptr.is_freed]
            counted.stored.append(stored)
            self.run.checkpoint.offer(counted)

        done = {(each.split, block["start"]) for each in counted.stored for block in each.blocks}
        every = enumerate(self.run.map(self._row_spans, counted.partials))
        left = [[span for span in spans if (i, span[0]) not in done] for i, spans in every]
        # Each block reads a sliver of every layer, so where blocks are small, merge those first.
        if max(len(each.pieces) for each in counted.partials) > _MANY_PIECES and (
            counted.size < sum(map(len, left)) * BLOCK_CELLS // 3
        ):
            self.consolidate(counted)
        shares = self._shares(counted.partials, left)
        rows = sum(stop - start for spans in left for start, stop in spans)
        self.run.begin("Storing counts", rows)
        self.run.map(partial(self._store, draft), shares, note, _Share.inputs)
        del shares
        return self._finish_all(counted, draft)

    def _finish_all(self, counted: Counted, draft: Draft) -> list[dict[str, Any]]:
        """Write the margins, and empty `counted` as their splits' layouts take its place."""
        by_split: list[list[Stored]] = [[] for _ in counted.partials]
        for part in counted.stored:
            by_split[part.split].append(part)
        counted.stored = []

        def finish(split: int) -> dict[str, Any]:
            return self._finish(draft, counted.partials[split], by_split[split], len(by_split) > 1)

        def release(split: int, _: object) -> None:
            counted.partials[split].free()
            for tally in (tally for part in by_split[split] for tally in part.margins.values()):
                tally.free()
            counted.partials[split], by_split[split] = Partial(), []

        return self.run.map(finish, range(len(by_split)), release)

    def _shares(self, partials: Sequence[Partial], by_split: Sequence[list[Span]]) -> list[_Share]:
        """Each split's spans as tasks, in the order of rows, so that pieces are soon used up."""
        size = sum(map(len, by_split)) // (_TASKS_FOR_WORKER * self.run.workers)
        size = min(max(size, 1), _SPANS_IN_TASK)
        shares = []
        for split, spans in enumerate(by_split):
            pieces = partials[split].pieces
            starts, stops = np.array([(each.start, each.stop) for each in pieces]).reshape(-1, 2).T
            for own in (spans[i : i + size] for i in range(0, len(spans), size)):
                reaching = np.flatnonzero((starts < own[-1][1]) & (own[0][0] < stops))
                shares.append(_Share(split, own, [pieces[i] for i in reaching]))
        return shares

    def _row_spans(self, counted: Partial) -> list[Span]:
        frequencies = counted.frequencies.total(self.window.words, np.int64)[self.window.rows]
        return block_spans(frequencies, sum(self.window.reach), self.window.width)

    def _add(self, share: _Share, span: Span) -> Rows:
        self.run.advance(0)
        return add_pieces(share.pieces, *span, self.window.width, self.window.dtype)

    def _vectors(self, counted: Partial) -> tuple[NDArray[Any], NDArray[Any]]:
        return (
            counted.frequencies.total(self.window.words, np.int64),
            counted.context_margins.total(
                self.window.vocabulary * self.window.stride, self.window.dtype
            ),
        )

    def _store(self, draft: Draft, share: _Share) -> Stored:
        margins = {name: np.zeros(size, self.window.dtype) for name, size in self._margins.items()}
        blocks = []
        for start, stop in share.spans:
            rows = self._add(share, (start, stop))
            _set_aside_rarer(start, rows.indptr, rows.columns, rows.values, *margins.values())
            blocks.append(write_rows(draft, rows.between(start, stop), self.window.columns))
            self.run.advance(stop - start)
        held = {name: VectorSum.put(sums, self.run.scratch) for name, sums in margins.items()}
        return Stored(share.split, blocks, held)

    @property
    def _margins(self) -> dict[str, int]:
        targets, columns = self.window.targets, self.window.columns
        return {"target": targets, "matrix_target": targets, "matrix_context": columns}

    def _finish(
        self, draft: Draft, counted: Partial, parts: list[Stored], is_one_of_several: bool
    ) -> dict[str, Any]:
        window = self.window
        frequencies, contexts = self._vectors(counted)
        # In a fixed order, since fractional weights are added.
        parts.sort(key=lambda part: part.blocks[0]["start"])
        arrays = {"frequency": frequencies, "context": contexts[: window.columns]}
        for name, size in self._margins.items():
            terms = [term for part in parts for term in part.margins[name].terms]
            arrays[name] = VectorSum(terms).total(size, window.dtype)
        if window.rows[-1] >= window.targets:
            arrays["frequency"] = frequencies[window.rows]
            arrays["context_frequency"] = np.repeat(frequencies[: window.contexts], window.stride)
        rarer = contexts[window.columns :]
        return {
            "tokens": counted.tokens,
            "margins": write_margins(draft, arrays, rarer),
            "rows": sorted(chain(*(part.blocks for part in parts)), key=lambda each: each["start"]),
        } | ({"rarer": write_rarer(draft, rarer)} if is_one_of_several else {})


@kernel
def _set_aside_rarer(
    start: int,
    indptr: NDArray[np.int64],
    columns: NDArray[np.uint32],
    values: NDArray[Any],
    target: NDArray[Any],
    matrix_target: NDArray[Any],
    matrix_context: NDArray[Any],
) -> None:
    """Add the rows to the margins, and drop in place the columns that stand for rarer words."""
    filled, first = np.uint64(0), np.uint64(0)
    for row in range(len(indptr) - 1):
        last = np.uint64(indptr[row + 1])
        kept = rarer = values.dtype.type(0)
        for cell in range(first, last):
            column, value = columns[cell], values[cell]
            if column < len(matrix_context):
                columns[filled], values[filled] = column, value
                filled += np.uint64(1)
                matrix_context[column] += value
                kept += value
            else:
                rarer += value
        matrix_target[start + row], target[start + row] = kept, kept + rarer
        indptr[row + 1], first = filled, last

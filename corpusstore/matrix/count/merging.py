"""Combining partial counts: into fewer partial counts, or into stored row blocks."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpusstore.compute.kernels import kernel
from corpusstore.compute.run import Run
from corpusstore.compute.scratch import ScratchArray
from corpusstore.matrix.count.partials import Partial, Piece, VectorSum, add_pieces
from corpusstore.matrix.count.window import Window
from corpusstore.matrix.rows import SparseRows
from corpusstore.matrix.writing import (
    Span,
    block_spans,
    row_spans,
    write_margins,
    write_rarer,
    write_rows,
)
from corpusstore.storage.blocks import Block
from corpusstore.storage.drafts import Draft

# A task adds up its own pieces if each row lies in this many of them on average.
_LAYERS = 16


@dataclass(frozen=True)
class Share:
    """Some consecutive spans of a split's rows, with the pieces that reach into them."""

    split: int
    spans: Sequence[Span]
    pieces: list[Piece]

    def arrays(self) -> list[ScratchArray]:
        return [array for piece in self.pieces for array in piece.arrays]


@dataclass(frozen=True)
class Merged:
    """The whole counts of some splits, and the shares of them that each write task stores."""

    partials: dict[int, Partial]
    shares: list[list[Share]]


@dataclass(frozen=True)
class Written:
    """Some row blocks of a split, and what they add to its margins."""

    split: int
    blocks: list[Block]
    margins: dict[str, VectorSum]


def cut_into_shares(
    split: int, pieces: Sequence[Piece], spans: Sequence[Span], size: int
) -> Iterator[Share]:
    """Shares of `size` spans, in the order of the rows."""
    starts, stops = np.array([(each.start, each.stop) for each in pieces]).reshape(-1, 2).T
    for own in (spans[i : i + size] for i in range(0, len(spans), size)):
        reaching = np.flatnonzero((starts < own[-1][1]) & (own[0][0] < stops))
        yield Share(split, own, [pieces[i] for i in reaching.tolist()])


@dataclass(frozen=True)
class Merger:
    """The tasks that combine the partial counts of one matrix's splits."""

    window: Window
    run: Run

    def join_and_share(
        self,
        earlier: dict[int, Partial],
        done: Collection[tuple[int, int]],
        writers: int,
        *chunks: dict[int, Partial],
    ) -> Merged:
        """Join the counts of `chunks` to the `earlier` ones of some splits, and share out their
        row blocks evenly. `done` has the split and first row of those that are written already.

        The cells are added up only as they are written, so that the sums never wait in memory.
        """
        partials = {
            split: Partial.total([counts, *(chunk[split] for chunk in chunks if split in chunk)])
            for split, counts in earlier.items()
        }
        left = {
            split: [span for span in self._row_spans(counts) if (split, span[0]) not in done]
            for split, counts in partials.items()
        }
        total, given = sum(map(len, left.values())), 0
        shares: list[list[Share]] = [[] for _ in range(writers)]
        size = max(total // writers, 1)
        for split, spans in left.items():
            for share in cut_into_shares(split, partials[split].pieces, spans, size):
                shares[given * writers // total].append(share)
                given += len(share.spans)
        return Merged(partials, shares)

    def write(self, draft: Draft, writer: int, merged: Merged) -> list[Written]:
        """Add up and store the row blocks that were shared out to the write task of that number."""
        return [self._write_share(draft, share) for share in merged.shares[writer]]

    def compact(self, old: Partial) -> Partial:
        """Add up one task's own pieces if they are many and overlap, as those of n-grams do.

        Every row block would otherwise read a sliver of each.
        """
        if sum(len(piece.indptr) for piece in old.pieces) < _LAYERS * self.window.targets:
            return old
        new, spans = self.without_pieces(old)
        new.pieces = self.sum_pieces(Share(0, spans, old.pieces))
        old.free()
        return new

    def without_pieces(self, old: Partial) -> tuple[Partial, list[Span]]:
        """Its vectors added up, and spans of rows that hold about equally many of its cells."""
        cells = np.zeros(self.window.targets, np.int64)
        for piece in old.pieces:
            cells[piece.start : piece.stop] += np.diff(piece.indptr.read())
        frequencies, margins = (
            VectorSum.put(sums, self.run.scratch) for sums in self._vectors(old)
        )
        return Partial(old.tokens, frequencies, margins), row_spans(cells)

    def sum_pieces(self, share: Share) -> list[Piece]:
        added = (self._add(share, span) for span in share.spans)
        return [p for rows in added for p in Piece.put(rows, self.window.width, self.run.scratch)]

    def _row_spans(self, counts: Partial) -> list[Span]:
        frequencies = counts.frequencies.total(self.window.words, np.int64)[self.window.rows]
        return block_spans(frequencies, sum(self.window.reach), self.window.width)

    def _add(self, share: Share, span: Span) -> SparseRows:
        self.run.advance(0)
        return add_pieces(share.pieces, *span, self.window.width, self.window.dtype)

    def _vectors(self, counts: Partial) -> tuple[NDArray[Any], NDArray[Any]]:
        return (
            counts.frequencies.total(self.window.words, np.int64),
            counts.context_margins.total(
                self.window.vocabulary * self.window.stride, self.window.dtype
            ),
        )

    def _write_share(self, draft: Draft, share: Share) -> Written:
        margins = {name: np.zeros(size, self.window.dtype) for name, size in self._margins.items()}
        blocks = []
        for start, stop in share.spans:
            rows = self._add(share, (start, stop))
            _set_aside_rarer(start, rows.indptr, rows.columns, rows.values, *margins.values())
            blocks.append(write_rows(draft, rows.between(start, stop), self.window.columns))
            self.run.advance(stop - start)
        kept = {name: VectorSum.put(sums, self.run.scratch) for name, sums in margins.items()}
        return Written(share.split, blocks, kept)

    @property
    def _margins(self) -> dict[str, int]:
        targets, columns = self.window.targets, self.window.columns
        return {"target": targets, "matrix_target": targets, "matrix_context": columns}

    def write_margins(
        self, draft: Draft, counts: Partial, parts: list[Written], is_one_of_several: bool
    ) -> dict[str, Any]:
        """Store a split's margins, and return its layout."""
        window = self.window
        frequencies, contexts = self._vectors(counts)
        # The order is fixed, since the sum of fractional weights depends on it.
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
            "tokens": counts.tokens,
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

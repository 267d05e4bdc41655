"""Combining partial counts: into fewer partial counts, or into finished rows."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from corpusstore.compute.kernels import kernel
from corpusstore.compute.run import Run
from corpusstore.compute.scratch import ScratchArray
from corpusstore.matrix.count.partials import Partial, Piece, add_pieces
from corpusstore.matrix.count.window import Window
from corpusstore.matrix.merged import MergedRows, PackedCells, Totals, row_spans
from corpusstore.matrix.rows import SparseRows
from corpusstore.matrix.vector_sums import VectorSum
from corpusstore.storage.grids import Span

# A task adds up its own pieces if each row lies in this many of them on average.
_LAYERS = 16


@dataclass(frozen=True, slots=True)
class Share:
    """Some consecutive spans of a split's rows, with the pieces that reach into them.

    If it `is_narrow`, every sum is a whole number that fits 32 bits, in which adding is faster.
    """

    split: int
    spans: Sequence[Span]
    pieces: list[Piece]
    is_narrow: bool = False

    def arrays(self) -> list[ScratchArray]:
        return [array for piece in self.pieces for array in piece.arrays]


@dataclass(frozen=True)
class Division:
    """The whole counts of some splits, and the shares of them that each merge task adds up."""

    partials: dict[int, Partial]
    shares: list[list[Share]]


def spans_by_frequency(frequencies: NDArray[Any], window: Window) -> list[Span]:
    """No chunking changes the targets' frequencies, so a resumed count finds the same spans."""
    return row_spans(np.minimum(frequencies * sum(window.reach), window.width))


def cut_into_shares(
    split: int, pieces: Sequence[Piece], spans: Sequence[Span], size: int, is_narrow: bool = False
) -> Iterator[Share]:
    """Shares of `size` spans, in the order of the rows."""
    starts, stops = np.array([(each.start, each.stop) for each in pieces]).reshape(-1, 2).T
    for own in (spans[i : i + size] for i in range(0, len(spans), size)):
        reaching = np.flatnonzero((starts < own[-1][1]) & (own[0][0] < stops))
        yield Share(split, own, [pieces[i] for i in reaching.tolist()], is_narrow)


@dataclass(frozen=True)
class Merger:
    """The tasks that combine the partial counts of one matrix's splits."""

    window: Window
    run: Run

    def divide(
        self,
        earlier: dict[int, Partial],
        done: Collection[tuple[int, int]],
        mergers: int,
        *chunks: dict[int, Partial],
    ) -> Division:
        """Join the counts of `chunks` to the `earlier` ones of some splits, and share out their
        spans evenly. `done` has the split and first row of those that are merged already."""
        partials = {
            split: self._with_summed_vectors(
                Partial.total([counts, *(chunk[split] for chunk in chunks if split in chunk)])
            )
            for split, counts in earlier.items()
        }
        left = {
            split: [span for span in self._row_spans(counts) if (split, span[0]) not in done]
            for split, counts in partials.items()
        }
        total, given = sum(map(len, left.values())), 0
        shares: list[list[Share]] = [[] for _ in range(mergers)]
        size = max(total // mergers, 1)
        for split, spans in left.items():
            _, margins = partials[split].context_margins.entries(0)
            is_narrow = margins.dtype.kind != "f" and margins.sum() < 1 << 32
            for share in cut_into_shares(split, partials[split].pieces, spans, size, is_narrow):
                shares[given * mergers // total].append(share)
                given += len(share.spans)
        return Division(partials, shares)

    def merge(self, number: int, division: Division) -> list[tuple[int, MergedRows]]:
        """The rows that were shared out to the merge task of that number, with their splits."""
        return [(share.split, self._merge_share(share)) for share in division.shares[number]]

    def compact(self, old: Partial) -> Partial:
        """Add up one task's own pieces if they are many and overlap, as those of n-grams do.

        Every span would otherwise read a sliver of each.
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
        vectors = self._with_summed_vectors(old, always=True)
        return replace(vectors, pieces=[]), row_spans(cells)

    def sum_pieces(self, share: Share) -> list[Piece]:
        added = (self._add(share, span) for span in share.spans)
        return [p for rows in added for p in Piece.put(rows, self.window.width, self.run.scratch)]

    def _row_spans(self, counts: Partial) -> list[Span]:
        frequencies = counts.frequencies.total(self.window.words, np.int64)[self.window.rows]
        return spans_by_frequency(frequencies, self.window)

    def _add(self, share: Share, span: Span) -> SparseRows:
        self.run.advance(0)
        dtype = np.dtype(np.uint32) if share.is_narrow else self.window.dtype
        return add_pieces(share.pieces, *span, self.window.width, dtype)

    def _with_summed_vectors(self, old: Partial, always: bool = False) -> Partial:
        """Each of its vectors as one term. Unless `always`, one that is so already is kept."""
        window = self.window

        def summed(vector: VectorSum, length: int, dtype: DTypeLike) -> VectorSum:
            if len(vector.terms) == 1 and not always:
                return vector
            return VectorSum.put(vector.total(length, dtype), self.run.scratch)

        frequencies = summed(old.frequencies, window.words, np.int64)
        margins = summed(old.context_margins, window.vocabulary * window.stride, window.dtype)
        return Partial(old.tokens, frequencies, margins, old.pieces)

    def _merge_share(self, share: Share) -> MergedRows:
        window, scratch, cells = self.window, self.run.scratch, []
        totals = Totals.zeros(window.targets, window.columns, window.dtype)
        for start, stop in share.spans:
            rows = self._add(share, (start, stop))
            margins = totals.target, totals.matrix_target, totals.matrix_context
            _set_aside_rarer(start, rows.indptr, rows.columns, rows.values, *margins)
            totals.row_cells[start:stop] = np.diff(rows.indptr)
            cells.append(PackedCells.put(rows.between(start, stop), window.columns, scratch))
            self.run.advance(stop - start)
        return MergedRows.put(cells, totals, scratch)


@kernel
def _set_aside_rarer(
    start: int,
    indptr: NDArray[np.int64],
    columns: NDArray[Any],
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

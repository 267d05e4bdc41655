"""Combining partial counts: into fewer partial counts, or into stored row blocks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpusstore.compute.kernels import kernel
from corpusstore.compute.run import Run
from corpusstore.matrix.partials import Partial, Piece, Tally, add_pieces, narrowed
from corpusstore.matrix.rows import Rows
from corpusstore.matrix.windows import Window
from corpusstore.storage.blocks import Block
from corpusstore.storage.results import Draft

# A row block ends once its rows could hold this many cells; most hold a quarter of that.
BLOCK_CELLS = 1 << 21
Span = tuple[int, int]


@dataclass(frozen=True)
class _Stored:
    """Some row blocks of a split, and what they add to its margins."""

    blocks: list[Block]
    target: NDArray[Any]
    matrix_target: NDArray[Any]
    matrix_context: NDArray[Any]


@dataclass(frozen=True)
class Merger:
    """Merges the partial counts of a corpus with `words` distinct words."""

    window: Window
    words: int
    run: Run

    @property
    def _dtype(self) -> np.dtype[Any]:
        return self.window.weights.dtype

    def consolidate(self, partials: Sequence[Partial]) -> list[Partial]:
        """The same counts, with each cell held once."""
        scratch = self.run.scratch

        def add(old: Partial, spans: Sequence[Span]) -> list[Piece]:
            return [Piece.hold(self._add(old, span), scratch) for span in spans]

        def finish(old: Partial, pieces: list[list[Piece]]) -> Partial:
            tallies = (Tally.hold(each, scratch) for each in self._vectors(old))
            new = Partial(old.tokens, next(tallies), next(tallies), list(chain(*pieces)))
            old.free()
            return new

        return self._by_split(partials, add, finish)

    def store(self, partials: Sequence[Partial], draft: Draft) -> list[dict[str, Any]]:
        """Write each split's row blocks and margins, and return their layouts."""
        self.run.begin("Storing counts", len(partials) * self.window.targets)
        return self._by_split(partials, partial(self._store, draft), partial(self._finish, draft))

    def _by_split(
        self,
        partials: Sequence[Partial],
        merge: Callable[[Partial, Sequence[Span]], Any],
        finish: Callable[[Partial, list[Any]], Any],
    ) -> list[Any]:
        groups = []
        for each, spans in zip(partials, self.run.map(self._row_spans, partials), strict=True):
            count = min(len(spans), 4 * self.run.workers)
            tasks = [partial(merge, each, spans[i::count]) for i in range(count)]
            groups.append((tasks, partial(finish, each)))
        return self.run.combine(groups)

    def _row_spans(self, counted: Partial) -> list[Span]:
        """Bounds of row blocks. They come from word frequencies, which no chunking changes."""
        frequencies = counted.frequencies.total(self.window.words, np.int64)[: self.window.targets]
        most = np.minimum(frequencies * sum(self.window.reach), self.window.width) + 4
        blocks = (np.cumsum(most) - most) // BLOCK_CELLS
        starts = np.flatnonzero(np.diff(blocks, prepend=-1)).tolist()
        return list(pairwise([*starts, self.window.targets]))

    def _add(self, counted: Partial, span: Span) -> Rows:
        self.run.advance(0)
        return add_pieces(counted.pieces, *span, self.window.width, self._dtype)

    def _vectors(self, counted: Partial) -> tuple[NDArray[Any], NDArray[Any]]:
        return (
            counted.frequencies.total(self.window.words, np.int64),
            counted.context_margins.total(self.words * self.window.stride, self._dtype),
        )

    def _store(self, draft: Draft, counted: Partial, spans: Sequence[Span]) -> _Stored:
        lengths = self.window.targets, self.window.targets, self.window.columns
        margins = [np.zeros(length, self._dtype) for length in lengths]
        blocks = []
        for start, stop in spans:
            rows = self._add(counted, (start, stop))
            _set_aside_rarer(start, rows.indptr, rows.columns, rows.values, *margins)
            rows = rows.between(start, stop)
            arrays = {
                "indptr": rows.indptr,
                "indices": rows.columns.view(np.int32),
                "data": narrowed(rows.values, np.int32),
            }
            # anndata's convention, so that other tools can read a block.
            attributes = {
                "encoding-type": "csr_matrix",
                "encoding-version": "0.1.0",
                "shape": [stop - start, self.window.columns],
            }
            blocks.append(draft.write("rows", start, stop, arrays, attributes))
            self.run.advance(stop - start)
        return _Stored(blocks, *margins)

    def _finish(self, draft: Draft, counted: Partial, parts: list[_Stored]) -> dict[str, Any]:
        frequencies, contexts = self._vectors(counted)
        counted.free()
        # Smoothing sums a power of every word's margin; of rarer words, a histogram is enough.
        rarer, rarer_words = np.unique(contexts[self.window.columns :], return_counts=True)
        arrays = {
            "frequency": frequencies,
            "target": np.sum([part.target for part in parts], axis=0),
            "context": contexts[: self.window.columns],
            "rarer_context": rarer,
            "rarer_context_words": rarer_words,
            "matrix_target": np.sum([part.matrix_target for part in parts], axis=0),
            "matrix_context": np.sum([part.matrix_context for part in parts], axis=0),
        }
        return {
            "tokens": counted.tokens,
            "margins": draft.write("margins", 0, self.window.targets, arrays),
            "rows": sorted(chain(*(part.blocks for part in parts)), key=lambda each: each["start"]),
        }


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

"""How a split's matrix is laid out in the store."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpusstore.matrix.rows import SparseRows, narrowed
from corpusstore.storage.blocks import Arrays, Block
from corpusstore.storage.drafts import Draft

# A row block ends once its rows could hold this many cells; most hold a quarter of that.
BLOCK_CELLS = 1 << 21
Span = tuple[int, int]


def row_spans(most_cells: NDArray[Any]) -> list[Span]:
    """Bounds of row blocks, from the most cells that each row can have."""
    costs = most_cells + 4
    blocks = (np.cumsum(costs) - costs) // BLOCK_CELLS
    starts = np.flatnonzero(np.diff(blocks, prepend=-1)).tolist()
    return list(pairwise([*starts, len(costs)]))


def block_spans(frequencies: NDArray[Any], reach: int, width: int) -> list[Span]:
    """Bounds of counted row blocks. They come from word frequencies, which no chunking changes."""
    return row_spans(np.minimum(frequencies * reach, width))


def write_rows(draft: Draft, rows: SparseRows, columns: int) -> Block:
    """`rows` must have sorted columns, none of them twice."""
    arrays: Arrays = {
        "indptr": rows.indptr.astype(np.int64, copy=False),
        "indices": rows.columns.astype(np.uint32, copy=False).view(np.int32),
        "data": narrowed(rows.values, np.int32),
    }
    # anndata's convention, so that other tools can read a block.
    attributes = {
        "encoding-type": "csr_matrix",
        "encoding-version": "0.1.0",
        "shape": [rows.stop - rows.start, columns],
    }
    return draft.write("rows", rows.start, rows.stop, arrays, attributes)


def write_margins(
    draft: Draft, arrays: Mapping[str, NDArray[Any]], rarer: NDArray[Any] | None = None
) -> Block:
    """`arrays` are `frequency`, `target`, `context`, `matrix_target` and `matrix_context`, and
    `context_frequency` unless the first serves for contexts too. `rarer` are the margins of the
    contexts outside the matrix."""
    # Smoothing sums a power of every word's margin; of rarer words, a histogram is enough.
    rarer = arrays["context"][:0] if rarer is None else rarer
    margins, words = np.unique(rarer, return_counts=True)
    histogram = {"rarer_context": margins, "rarer_context_words": words}
    return draft.write("margins", 0, len(arrays["target"]), {**arrays, **histogram})


def write_rarer(draft: Draft, rarer: NDArray[Any]) -> Block:
    """The same margins word by word, since histograms cannot be added when splits are pooled."""
    columns = np.flatnonzero(rarer)
    arrays = {"column": columns.astype(np.uint32), "margin": rarer[columns]}
    return draft.write("rarer", 0, len(rarer), arrays)

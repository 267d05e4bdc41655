"""Adding stored splits together. The result is the one that counting afresh would store."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, pairwise
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from corpusstore.compute.run import Run
from corpusstore.errors import SettingError
from corpusstore.matrix import merged
from corpusstore.matrix.count.counting import stored_key
from corpusstore.matrix.count.partials import CELLS_AT_ONCE, add_pieces
from corpusstore.matrix.count.plan import PER_CELL_MERGED
from corpusstore.matrix.count.splits import split_labels
from corpusstore.matrix.counts import SplitMatrix, StoredMatrix
from corpusstore.matrix.lists import with_lists
from corpusstore.matrix.merged import MergedRows, PackedCells, Totals, row_spans
from corpusstore.matrix.outdated import mended, why_outdated
from corpusstore.matrix.rows import SparseRows
from corpusstore.matrix.vector_sums import VectorSum
from corpusstore.matrix.weights import WeightSettings
from corpusstore.matrix.writing import Axes, ScratchSplit, counts_contents, write_task_bytes
from corpusstore.settings import NONE, CountSettings, Resources
from corpusstore.storage import hierarchy, names
from corpusstore.storage.arrays import Array, InMemory
from corpusstore.storage.drafts import Draft
from corpusstore.storage.grids import Span
from corpusstore.storage.kinds.counts import CELLS_IN_CHUNK, CountsResult
from corpusstore.storage.location import Location
from corpusstore.storage.manifests import find

# Bytes for the margins: of each row and column, and of each word that is no context.
_PER_LABEL, _PER_LABEL_IN_TASK, _PER_RARER_WORD = 100, 16, 24
# If more splits than this share a chunk of cells, one task pools them.
_MAX_SPLITS_IN_CHUNK = 4


@dataclass(frozen=True, slots=True)
class _StoredPiece:
    """A whole split, as one of the terms of a sum."""

    split: SplitMatrix
    start: int
    stop: int

    def read(self, start: int, stop: int) -> SparseRows:
        rows = self.split.counts_between(start, stop)
        return replace(rows, columns=rows.columns.view(np.uint32))


def pooled_settings(counts: CountsResult, splits: int) -> CountSettings:
    """The settings under which counting gives what pooling into `splits` does."""
    if "window" not in counts.settings or counts.is_control:
        raise SettingError("Only counts that were made from a corpus can be pooled.")
    old = CountSettings.among(with_lists(counts))
    wanted = CountSettings.among({"splits": splits}).splits
    if old.splits % wanted:
        divisors = ", ".join(str(n) for n in range(1, old.splits + 1) if old.splits % n == 0)
        raise SettingError(f"These splits pool into {divisors}, not {wanted}; count again.")
    return old.with_changes(splits=wanted, split_by=NONE, shuffle=old.shuffle and wanted > 1)


def can_pool(counts: CountsResult) -> bool:
    """Whether the splits can be added up. Otherwise the text must be counted again.

    A single split, like those of the first release, keeps too little of the rarer words' margins.
    """
    return counts.pooling_indptr is not None and not why_outdated(counts)


def pool(
    counts: CountsResult, settings: CountSettings, location: Location, resources: Resources
) -> CountsResult:
    key, record = stored_key(location, counts.corpora, settings), settings.record()
    if stored := find(location, "counts", key):
        return stored
    hierarchy.prepare(location)
    with (
        Draft(location, "counts", names.name_of(counts), record) as draft,
        Run(resources, draft, stage="pool") as run,
    ):
        pooled = pool_in_scratch(counts, settings.splits, run)
        result = replace(pooled, location=location, key=key, settings=record, **mended(record))
        return draft.commit(draft.write(result, run))


def pool_in_scratch(counts: CountsResult, splits: int, run: Run) -> CountsResult:
    """The sums in so many splits, which can be read while `run` lasts. They are not stored, and
    still have the key and the settings of `counts`."""
    matrix, axes = StoredMatrix(counts, WeightSettings(measure="count")), _axes(counts)
    size = len(counts.split) // splits
    _plan(counts, splits, axes, run)
    run.begin("Pooling", splits * counts.targets)
    pooled = [
        _pool(label, [matrix.split(i * size + j) for j in range(size)], axes, run)
        for i, label in enumerate(split_labels(splits))
    ]
    unsplit = replace(counts, pooling_indptr=None, pooling_column=None, pooling_margin=None)
    if counts.kept_tokens is not None:
        kept = counts.kept_tokens[:].reshape(-1, size).sum(axis=1)
        unsplit = replace(unsplit, kept_tokens=InMemory(kept))
    # All that is not replaced here carries over, so a variable over splits must be added up.
    contents = unsplit.variables | unsplit.facts | counts_contents(pooled, axes)
    return CountsResult.of(
        {name: it for name, it in contents.items() if isinstance(it, Array)},
        {name: it for name, it in contents.items() if not isinstance(it, Array)},
        location=counts.location,
        key=counts.key,
        origin=counts.origin,
        inputs=[counts.key],
        settings=counts.settings,
    )


def _axes(counts: CountsResult) -> Axes:
    """A pooled split's frequencies are those of its targets, and then those of its contexts."""
    dtype = np.promote_types(counts.target_margin.dtype, np.int64)
    rarer = int(counts.rarer_words[: counts.rarer_indptr[1]].sum())
    numbers = np.arange(counts.targets), counts.targets + np.arange(counts.contexts)
    return Axes(counts.target[:], counts.context[:], dtype, rarer, numbers)


def _plan(counts: CountsResult, splits: int, axes: Axes, run: Run) -> None:
    loaded = min(CELLS_AT_ONCE + 2 * merged.MAX_SPAN_CELLS, counts.cells)
    labels = counts.targets + counts.contexts
    to_merge = PER_CELL_MERGED * loaded + _PER_LABEL_IN_TASK * labels
    task = max(to_merge, write_task_bytes(splits, labels, counts.cells))
    run.plan("Pooling", task, _PER_RARER_WORD * axes.rarer + _PER_LABEL * labels)


def _pool(label: str, parts: Sequence[SplitMatrix], axes: Axes, run: Run) -> ScratchSplit:
    counts, (targets, width), scratch = parts[0].result, parts[0].shape, run.scratch
    first, last = parts[0].number, parts[-1].number + 1

    def summed(variable: Array, dtype: DTypeLike = axes.dtype) -> NDArray[Any]:
        return sum((variable[i] for i in range(first, last)), np.zeros(variable.shape[1], dtype))

    max_cells = np.diff(summed(counts.indptr, np.int64))
    spans = row_spans(np.minimum(max_cells, width))
    # Small splits share their chunks, which tasks side by side would drive out of the cache.
    are_small = max_cells.sum() < len(parts) * CELLS_IN_CHUNK // _MAX_SPLITS_IN_CHUNK
    pieces = [_StoredPiece(part, 0, targets) for part in parts]
    tasks = [spans] if are_small else [[span] for span in spans]
    found = run.map(partial(_merge, pieces, axes.dtype, run), tasks, name="merge")
    cells, row_cells = zip(*chain.from_iterable(found), strict=True)
    margins = counts.target_margin, counts.matrix_target_margin, counts.matrix_context_margin
    totals = Totals(np.concatenate(row_cells), *map(summed, margins))
    contexts = np.append(summed(counts.context_margin), _rarer_margins(counts, first, last, axes))
    frequencies = [summed(each, np.int64) for each in (counts.frequency, counts.context_frequency)]
    assert counts.split_tokens is not None
    return ScratchSplit(
        label,
        [MergedRows.put(cells, totals, scratch)],
        VectorSum.put(contexts, scratch),
        int(counts.split_tokens[first:last].sum()),
        VectorSum.put(np.concatenate(frequencies), scratch),
    )


def _rarer_margins(counts: CountsResult, first: int, last: int, axes: Axes) -> NDArray[Any]:
    """Those of the words that are no contexts, summed over splits `first` to `last`."""
    indptr, columns, margins = counts.pooling_indptr, counts.pooling_column, counts.pooling_margin
    assert indptr is not None and columns is not None and margins is not None
    total = np.zeros(axes.rarer, axes.dtype)
    for start, stop in pairwise(indptr[first : last + 1].tolist()):
        total[columns[start:stop]] += margins[start:stop]
    return total


def _merge(
    pieces: Sequence[_StoredPiece], dtype: np.dtype[Any], run: Run, spans: Sequence[Span]
) -> list[tuple[PackedCells, NDArray[np.int64]]]:
    """For each span, the cells of its sum and their number in each row."""
    width, found = pieces[0].split.shape[1], []
    for start, stop in spans:
        rows = add_pieces(pieces, start, stop, width, dtype)
        found.append((PackedCells.put(rows, width, run.scratch), np.diff(rows.indptr)))
        run.advance(stop - start)
    return found

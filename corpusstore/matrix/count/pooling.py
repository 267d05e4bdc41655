"""Adding stored splits together. The result is the one that counting afresh would store."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from corpusstore.compute.run import Run
from corpusstore.errors import SettingError
from corpusstore.matrix import writing
from corpusstore.matrix.count.counting import stored_key
from corpusstore.matrix.count.partials import CELLS_AT_ONCE, add_pieces
from corpusstore.matrix.count.plan import PER_CELL_MERGED
from corpusstore.matrix.count.splits import split_labels
from corpusstore.matrix.count.window import reach_of
from corpusstore.matrix.counts import SplitMatrix, StoredMatrix, cells_in
from corpusstore.matrix.lists import with_lists
from corpusstore.matrix.outdated import mended, why_outdated
from corpusstore.matrix.rows import SparseRows
from corpusstore.matrix.weights import WeightSettings
from corpusstore.settings import NONE, CountSettings, Resources
from corpusstore.storage import hierarchy
from corpusstore.storage.blocks import Block
from corpusstore.storage.drafts import Draft
from corpusstore.storage.location import Location
from corpusstore.storage.manifests import find
from corpusstore.storage.results import Result

# Bytes for the margins: of each row and column, and of each word that is no context.
_PER_LABEL, _PER_LABEL_IN_TASK, _PER_RARER_WORD = 100, 16, 24
_HISTOGRAM = "rarer_context", "rarer_context_words"


@dataclass(frozen=True)
class _StoredPiece:
    split: SplitMatrix
    block: Block
    start: int
    stop: int

    def read(self, start: int, stop: int) -> SparseRows:
        rows = self.split.counts(self.block).between(max(start, self.start), min(stop, self.stop))
        return replace(rows, columns=rows.columns.view(np.uint32))


def pooled_settings(counts: Result, splits: int) -> CountSettings:
    """The settings under which counting gives what pooling into `splits` does."""
    if "window" not in counts.settings or "control" in counts.facts:
        raise SettingError("Only counts that were made from a corpus can be pooled.")
    old = CountSettings.among(with_lists(counts))
    wanted = CountSettings.among({"splits": splits}).splits
    if old.splits % wanted:
        divisors = ", ".join(str(n) for n in range(1, old.splits + 1) if old.splits % n == 0)
        raise SettingError(f"These splits pool into {divisors}, not {wanted}; count again.")
    shuffle = old.shuffle and wanted > 1
    seed = old.seed if shuffle or old.sample != NONE or old.subsample != NONE else 0
    return replace(old, splits=wanted, split_by=NONE, shuffle=shuffle, seed=seed)


def can_pool(counts: Result) -> bool:
    """Whether the splits can be added up. Otherwise the text must be counted again.

    A single split, like those of the first release, keeps too little of the rarer words' margins.
    """
    return all("rarer" in split for split in counts.layout["splits"]) and not why_outdated(counts)


def pool(
    counts: Result, settings: CountSettings, location: Location, resources: Resources
) -> Result:
    key = stored_key(location, counts.facts.get("sources", [counts.origin]), settings)
    if stored := find(location, "counts", key):
        return stored
    parts = list(StoredMatrix(counts, WeightSettings(measure="count")).splits)
    size = len(parts) // settings.splits
    hierarchy.prepare(location)
    with Draft(location, "counts") as draft, Run(resources, draft, stage="pool") as run:
        _plan(parts[0], counts.facts["cells"], run)
        run.begin("Pooling", settings.splits * parts[0].shape[0])
        splits = [
            {"label": label, **_pool(parts[i * size : (i + 1) * size], settings, draft, run)}
            for i, label in enumerate(split_labels(settings.splits))
        ]
        layout: dict[str, Any] = {"splits": splits}
        for name in counts.layout.keys() - layout.keys():
            block = counts.layout[name]
            arrays = {array: counts.read(block, array) for array in block["arrays"]}
            layout[name] = draft.write(name, block["start"], block["stop"], arrays)
        cells = sum(cells_in(block) for split in splits for block in split["rows"])
        facts = counts.facts | {"cells": cells} | mended(settings.record())
        return draft.commit(key, [counts], settings.record(), facts, layout)


def _plan(split: SplitMatrix, cells: int, run: Run) -> None:
    loaded, labels = min(CELLS_AT_ONCE + 2 * writing.BLOCK_CELLS, cells), sum(split.shape)
    task = PER_CELL_MERGED * loaded + _PER_LABEL_IN_TASK * labels
    run.plan("Pooling", task, _PER_RARER_WORD * split.layout["rarer"]["stop"] + _PER_LABEL * labels)


def _pool(
    parts: Sequence[SplitMatrix], settings: CountSettings, draft: Draft, run: Run
) -> dict[str, Any]:
    names = [name for name in parts[0].layout["margins"]["arrays"] if name not in _HISTOGRAM]
    margins: dict[str, Any] = {name: sum(part.vector(name) for part in parts) for name in names}
    rarer = np.zeros(parts[0].layout["rarer"]["stop"], margins["target"].dtype)
    for part in parts:
        columns, values = (part.result.read(part.layout["rarer"], n) for n in ("column", "margin"))
        rarer[columns] += values
    pieces = [_StoredPiece(part, b, b["start"], b["stop"]) for part in parts for b in part.blocks]
    targets, width = parts[0].shape
    frequencies, reach = margins["frequency"][:targets], sum(reach_of(settings))
    write = partial(_write, pieces, width, rarer.dtype, draft, run)
    layout = {
        "tokens": sum(part.layout["tokens"] for part in parts),
        "margins": writing.write_margins(draft, margins, rarer),
        "rows": run.map(
            write, writing.block_spans(frequencies, reach, width + parts[0].sides), name="write"
        ),
    }
    if "kept" in parts[0].layout:
        layout["kept"] = sum(part.layout["kept"] for part in parts)
    return layout | ({"rarer": writing.write_rarer(draft, rarer)} if settings.splits > 1 else {})


def _write(
    pieces: Sequence[_StoredPiece],
    width: int,
    dtype: Any,
    draft: Draft,
    run: Run,
    span: writing.Span,
) -> Block:
    block = writing.write_rows(draft, add_pieces(pieces, *span, width, dtype), width)
    run.advance(span[1] - span[0])
    return block

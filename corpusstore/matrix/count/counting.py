"""The count stage: choose the tokens and words, count chunks in waves, merge, commit."""

import logging
from bisect import bisect
from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import partial
from itertools import pairwise
from typing import Any

from corpusstore.compute.budget import MB
from corpusstore.compute.run import Run
from corpusstore.errors import StoreError
from corpusstore.matrix import writing
from corpusstore.matrix.count import merging
from corpusstore.matrix.count.chunks import count_chunk
from corpusstore.matrix.count.control import ControlSide, shuffled_sources
from corpusstore.matrix.count.pairs import PIECE_CELLS
from corpusstore.matrix.count.partials import CELLS_AT_ONCE, Partial, Piece, VectorSum
from corpusstore.matrix.count.running_text import Map, TextSource
from corpusstore.matrix.count.sources import CountSource, Scope, select
from corpusstore.matrix.count.tallies import kept_tokens
from corpusstore.matrix.count.words import target_forms
from corpusstore.matrix.counts import cells_in
from corpusstore.matrix.labels import form_arrays
from corpusstore.matrix.lists import write_lists
from corpusstore.matrix.outdated import mended, usable_key
from corpusstore.settings import NONE, CountSettings, Resources, identity
from corpusstore.storage import hierarchy
from corpusstore.storage.drafts import Draft
from corpusstore.storage.location import Location
from corpusstore.storage.results import Result, digest, find
from corpusstore.text.corpus import StoredCorpus
from corpusstore.text.forms import mapper_of

VERSION = 1
CHUNK_TOKENS = 1 << 25
# Partial counts are merged when they hold this many entries, and `_GROWTH` times as many as
# the last merge left. So scratch space follows the matrix, and merging takes linear time.
MERGE_FLOOR = 1 << 28
_GROWTH = 4
_ROUNDS = 8
_NGRAM_BLOCKS = 16
# Splits below this many tokens, or this many times apart in size, are pointed out.
SMALL_SPLIT = 100_000
UNEQUAL_SPLITS = 5
_log = logging.getLogger("corpusstore")

# The number of a source, and a range of its blocks.
BlockRange = tuple[int, int, int]


def origin_of(corpora: Sequence[str]) -> str:
    """What counts descend from: a corpus's key, or one that stands for a hybrid of several."""
    return corpora[0] if len(corpora) == 1 else digest("hybrid", sorted(corpora))


def counts_key(corpora: Sequence[str], settings: CountSettings) -> str:
    return digest("counts", VERSION, origin_of(corpora), identity(settings.record()))


def stored_key(location: Location, corpora: Sequence[str], settings: CountSettings) -> str:
    """Where `location` keeps these counts: under `counts_key`, unless wrong ones may have that."""
    return usable_key(location, "counts", counts_key(corpora, settings), settings.record())


def count(
    corpora: Sequence[StoredCorpus],
    settings: CountSettings,
    location: Location,
    resources: Resources,
) -> Result:
    """The stored counts of one corpus or a hybrid, computed first if `location` lacks them."""
    corpora = sorted(corpora, key=lambda corpus: corpus.result.key)
    keys = [corpus.result.key for corpus in corpora]
    facts = {"sources": keys} if len(keys) > 1 else {}
    choose = partial(select, corpora, settings)
    key = stored_key(location, keys, settings)
    result = _found(key, origin_of(keys), corpora, choose, settings, facts, location, resources)
    _point_out_sizes(result)
    return result


def count_control(
    sides: Sequence[ControlSide], seed: int, location: Location, resources: Resources
) -> Result:
    """Counts of two splits of shuffled documents. No name leads to them, so no query finds them."""
    parts = [(counts_key([side.corpus.result.key], side.settings), side.split) for side in sides]
    settings = sides[0].settings
    key = usable_key(location, "counts", digest("control", VERSION, parts, seed), settings.record())
    facts = {"control": " and ".join(side.name for side in sides)}
    corpora = list({side.corpus.result.key: side.corpus for side in sides}.values())

    def choose(each: Map) -> tuple[list[CountSource], list[str]]:
        return shuffled_sources(sides, seed, each), ["0", "1"]

    return _found(key, key, corpora, choose, settings, facts, location, resources)


def _found(
    key: str,
    origin: str,
    corpora: Sequence[StoredCorpus],
    choose: Callable[[Map], tuple[list[CountSource], list[str]]],
    settings: CountSettings,
    facts: dict[str, Any],
    location: Location,
    resources: Resources,
) -> Result:
    if stored := find(location, "counts", key):
        return stored
    hierarchy.prepare(location)
    with Draft(location, "counts", key) as draft, Run(resources, draft) as run:
        counted = run.checkpoint.load(merging.Counted, merging.Stored, Partial, Piece, VectorSum)
        scope = run.alone(partial(_scope, corpora, choose, settings, run))
        words, window = scope.words, scope.words.window
        merger = merging.Merger(window, run)
        if counted is None:
            counted = merging.Counted([0] * len(scope.sources), [Partial() for _ in scope.splits])
        _count(scope, counted, merger)
        splits = merger.store(counted, draft)
        if settings.subsample != NONE:
            kept = kept_tokens(scope, run.map)
            splits = [split | {"kept": size} for split, size in zip(splits, kept, strict=True)]
        labels: dict[str, Any] = {"target": words.targets, "context": words.contexts}
        if len(words.included):
            labels["included"] = words.included
        if mapper := mapper_of(settings.record()):
            facts = facts | {"forms": mapper}
            labels |= form_arrays(target_forms([each.corpus for each in scope.sources], words))
        layout: dict[str, Any] = {
            "labels": draft.write("labels", 0, window.targets, labels),
            "splits": [
                {"label": label, **split} for label, split in zip(scope.splits, splits, strict=True)
            ],
        }
        layout |= write_lists(draft, settings)
        measured = {
            "normaliser": asdict(corpora[0].normaliser),
            "tokens": scope.size,
            "targets": window.targets,
            "contexts": window.columns,
            "cells": sum(cells_in(block) for split in splits for block in split["rows"]),
            "target_coverage": min(float(words.shares[window.rows].sum()), 1.0),
            "context_coverage": min(float(words.shares[: window.contexts].sum()), 1.0),
        }
        facts = facts | mended(settings.record())
        inputs = [corpus.result for corpus in corpora]
        return draft.commit(key, inputs, settings.record(), measured | facts, layout, origin)


def _point_out_sizes(counts: Result) -> None:
    sizes = sorted((split["tokens"], split["label"]) for split in counts.layout["splits"])
    (least, smallest), (most, largest) = sizes[0], sizes[-1]
    if len(sizes) > 1 and (small := sum(size < SMALL_SPLIT for size, _ in sizes)):
        _log.warning(
            f"{small} of {len(sizes)} splits hold under {SMALL_SPLIT:,} tokens, so all but their "
            "commonest words will be noisy."
        )
    if most > UNEQUAL_SPLITS * least:
        _log.warning(
            f"Splits range from {least:,} tokens ({smallest}) to {most:,} ({largest}). "
            "Weights and cosines change with size alone, so compare them with care."
        )


def _scope(
    corpora: Sequence[StoredCorpus],
    choose: Callable[[Map], tuple[list[CountSource], list[str]]],
    settings: CountSettings,
    run: Run,
) -> Scope:
    """Choose the tokens and words. A whole corpus under its own words needs next to nothing."""
    recorded = settings.record().keys() - CountSettings().record().keys()
    if recorded or len(corpora) > 1 or corpora[0].is_ngrams:
        words = sum(corpus.vocabulary_size for corpus in corpora)
        merges = len(corpora) > 1 or settings.stem != NONE or settings.lemmatise != NONE
        documents = 60 * sum(corpus.document_count for corpus in corpora)
        task = 24 * min(max(corpus.size for corpus in corpora), 1 << 21) + 8 * words
        run.plan(
            "Choosing the words",
            task,
            (130 if merges or corpora[0].is_ngrams else 70) * words + documents,
        )
        run.begin("Choosing the words")
    return Scope.of(*choose(run.map), settings, run.map)


def _plan(scope: Scope, reached: Sequence[int], run: Run) -> list[BlockRange]:
    """Share out the budget, and cut what is left of each source into equal chunks that fit it."""
    window, sources = scope.words.window, scope.sources
    block_bytes = max(source.block_bytes for source in sources)
    margins = 32 * window.stride * window.vocabulary
    vectors = 64 * (window.targets + window.width)
    # Small corpora need small buffers: pages that are never touched cost nothing.
    cells = scope.size * sum(window.reach)
    translated = [each for each in scope.words.translations if each.numbers is not None]
    counting = vectors + block_bytes * (4 if translated else 1) + 12 * min(PIECE_CELLS, cells)
    merging_bytes = margins + vectors + 28 * min(CELLS_AT_ONCE + writing.BLOCK_CELLS, cells)
    fixed = 150 * (window.targets + window.columns) + 8 * len(translated) * window.vocabulary + MB
    # The margins of a worker's share of the row blocks wait until their split is whole.
    merging_bytes += 4 * 8 * (2 * window.targets + window.columns)

    # A third of the budget is left for partial counts, unless they will mostly be on the disk
    # anyway. Then it does better as longer chunks, whose sums have fewer cells between them.
    share, tokens = (
        (1, 4 * CHUNK_TOKENS) if cells > 4 * run.budget.usable else (2 / 3, CHUNK_TOKENS)
    )
    room = int((run.budget.usable - fixed) * share) // run.budget.workers
    longest = max(source.blocks[0]["stop"] for source in sources)

    def task(blocks: int) -> int:
        """A chunk holds its margins and its tokens' positions in turn."""
        return counting + blocks * block_bytes + max(margins - 4 * longest * blocks, 0)

    # N-gram blocks are read one at a time, however long their chunk.
    held = max(len(each.blocks) if isinstance(each, TextSource) else 0 for each in sources)
    fitting = bisect(range(1, tokens // longest + 1), room, key=task)
    most = max(fitting, 1) if held else _NGRAM_BLOCKS
    run.plan("Counting", max(task(min(most, held)), merging_bytes), fixed)
    chunks: list[BlockRange] = []
    for number, (source, start) in enumerate(zip(sources, reached, strict=True)):
        if left := len(source.blocks) - start:
            count = min(-(-left // (most * run.workers)) * run.workers, left)
            edges = [start + left * i // count for i in range(count + 1)]
            chunks += [(number, first, last) for first, last in pairwise(edges)]
    return chunks


def _count(scope: Scope, counted: merging.Counted, merger: merging.Merger) -> None:
    run, window, sources = merger.run, merger.window, scope.sources

    def count_range(chunk: BlockRange) -> dict[int, Partial]:
        source = sources[chunk[0]]
        by_split = count_chunk(source, window, run, source.blocks[chunk[1] : chunk[2]])
        return {split: merger.compact(counts) for split, counts in by_split.items()}

    def note(chunk: BlockRange, by_split: dict[int, Partial]) -> None:
        """In the order of the chunks, so that what has been counted has no gaps."""
        ended[chunk] = by_split
        while left and left[0] in ended:
            source, first, last = left[0]
            if first == counted.reached[source]:
                counted.reached[source] = last
            for split, counts in ended.pop(left.pop(0)).items():
                counted.partials[split].absorb(counts)
            run.checkpoint.offer(counted)

    left = _plan(scope, counted.reached, run)
    ended: dict[BlockRange, dict[int, Partial]] = {}
    run.begin("Counting", scope.size - sum(each.tokens for each in counted.partials))
    added = 0  # By each round of chunks, one for every worker.
    while left:
        coming = added * len(left) // run.workers
        if _room(counted, coming) < 0:
            merger.consolidate(counted)
        before = counted.size
        # Workers wait for each other at the end of a wave, so it lasts until the next merge.
        rounds = min(max(_room(counted, coming), 0) // added + 1, _ROUNDS) if added else 2
        wave = left[: rounds * run.workers]
        run.scratch.require("Counting", 4 * added * len(wave) // run.workers)
        run.map(count_range, wave, note)
        added = (counted.size - before) // rounds
    tokens = sum(each.tokens for each in counted.partials)
    if tokens != scope.size or not all(map(_tile, sources, counted.reached)):
        raise StoreError("The counted ranges do not tile the corpus; ingest it into a new store.")


def _room(counted: merging.Counted, coming: int) -> int:
    """The entries that may be added before a merge. Near the end, the last one will do."""
    most = max(MERGE_FLOOR, _GROWTH * counted.merged)
    return coming if counted.size + coming <= 1.5 * most else most - counted.size


def _tile(source: CountSource, reached: int) -> bool:
    """Whether the blocks that were counted follow one another from its start to its end."""
    blocks = source.blocks[:reached]
    ends = [0] + [block["stop"] for block in blocks]
    return [block["start"] for block in blocks] + [source.blocks[-1]["stop"]] == ends

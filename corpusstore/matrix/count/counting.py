"""The count stage: find the stored counts, or plan them, run their graphs and commit them."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import partial
from typing import Any

from corpusstore.compute.run import Run
from corpusstore.matrix.count.control import ControlSide, shuffled_sources
from corpusstore.matrix.count.graphs import SAVED_TYPES, CountGraphs, CountState
from corpusstore.matrix.count.partials import Partial
from corpusstore.matrix.count.plan import plan_choice_of_words, plan_chunks
from corpusstore.matrix.count.running_text import Map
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
from corpusstore.storage.manifests import find
from corpusstore.storage.results import Result, digest
from corpusstore.text.corpus import StoredCorpus
from corpusstore.text.forms import mapper_of

VERSION = 1
# Splits below this many tokens, or this many times apart in size, are pointed out.
SMALL_SPLIT = 100_000
UNEQUAL_SPLITS = 5
_log = logging.getLogger("corpusstore")

# Gives the sources of a count and the labels of its splits.
Choose = Callable[[Map], tuple[list[CountSource], list[str]]]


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
    result = _find_or_count(
        key, origin_of(keys), corpora, choose, settings, facts, location, resources
    )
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

    return _find_or_count(key, key, corpora, choose, settings, facts, location, resources)


def _find_or_count(
    key: str,
    origin: str,
    corpora: Sequence[StoredCorpus],
    choose: Choose,
    settings: CountSettings,
    facts: dict[str, Any],
    location: Location,
    resources: Resources,
) -> Result:
    if stored := find(location, "counts", key):
        return stored
    hierarchy.prepare(location)
    with Draft(location, "counts", key) as draft, Run(resources, draft, stage="count") as run:
        state = run.checkpoint.load(*SAVED_TYPES)
        scope = run.alone(partial(_choose_scope, corpora, choose, settings, run), "vocabulary")
        state = state or CountState([0] * len(scope.sources), [Partial() for _ in scope.splits])
        chunks = plan_chunks(scope, state.reached, run)
        splits = CountGraphs(scope, chunks, state, draft, run).compute()
        if settings.subsample != NONE:
            kept = kept_tokens(scope, partial(run.map, name="tally"))
            splits = [split | {"kept": size} for split, size in zip(splits, kept, strict=True)]
        layout = _write_layout(scope, splits, settings, draft)
        facts = _measured_facts(scope, splits) | facts | _facts_of_settings(settings)
        inputs = [corpus.result for corpus in corpora]
        return draft.commit(key, inputs, settings.record(), facts, layout, origin)


def _choose_scope(
    corpora: Sequence[StoredCorpus], choose: Choose, settings: CountSettings, run: Run
) -> Scope:
    plan_choice_of_words(corpora, settings, run)
    each = partial(run.map, name="tally")
    return Scope.of(*choose(each), settings, each)


def _write_layout(
    scope: Scope, splits: list[dict[str, Any]], settings: CountSettings, draft: Draft
) -> dict[str, Any]:
    """Store the labels and the word lists, and return the layout of the whole result."""
    words = scope.words
    labels: dict[str, Any] = {"target": words.targets, "context": words.contexts}
    if len(words.included):
        labels["included"] = words.included
    if mapper_of(settings.record()):
        labels |= form_arrays(target_forms([each.corpus for each in scope.sources], words))
    labelled = zip(scope.splits, splits, strict=True)
    return {
        "labels": draft.write("labels", 0, words.window.targets, labels),
        "splits": [{"label": label, **split} for label, split in labelled],
        **write_lists(draft, settings),
    }


def _measured_facts(scope: Scope, splits: list[dict[str, Any]]) -> dict[str, Any]:
    window, shares = scope.words.window, scope.words.shares
    return {
        "normaliser": asdict(scope.sources[0].corpus.normaliser),
        "tokens": scope.size,
        "targets": window.targets,
        "contexts": window.columns,
        "cells": sum(cells_in(block) for split in splits for block in split["rows"]),
        "target_coverage": min(float(shares[window.rows].sum()), 1.0),
        "context_coverage": min(float(shares[: window.contexts].sum()), 1.0),
    }


def _facts_of_settings(settings: CountSettings) -> dict[str, Any]:
    mapper = mapper_of(settings.record())
    return ({"forms": mapper} if mapper else {}) | mended(settings.record())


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

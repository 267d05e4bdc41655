"""The count stage: find the stored counts, or plan them, run their graphs and commit them."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from corpusstore.compute.run import Run
from corpusstore.matrix.count.collocations import find_phrases
from corpusstore.matrix.count.graphs import SAVED_TYPES, CountGraphs, CountState
from corpusstore.matrix.count.partials import Partial
from corpusstore.matrix.count.plan import plan_choice_of_words, plan_chunks
from corpusstore.matrix.count.sources import Scope, select
from corpusstore.matrix.count.tallies import kept_tokens
from corpusstore.matrix.count.words import target_forms
from corpusstore.matrix.labels import form_variables
from corpusstore.matrix.lists import list_variables
from corpusstore.matrix.outdated import mended, usable_key
from corpusstore.matrix.writing import Axes, ScratchSplit, counts_contents
from corpusstore.settings import (
    AUTO,
    NONE,
    CountSettings,
    FoundPhrases,
    PhraseSettings,
    Resources,
    identity,
)
from corpusstore.storage import hierarchy, names
from corpusstore.storage.arrays import InMemory
from corpusstore.storage.drafts import Draft
from corpusstore.storage.kinds import CountsResult
from corpusstore.storage.location import Location
from corpusstore.storage.manifests import find
from corpusstore.storage.results import digest
from corpusstore.text.corpus import StoredCorpus
from corpusstore.text.forms import mapper_of

VERSION = 1
# Splits below this many tokens, or this many times apart in size, are pointed out.
SMALL_SPLIT = 100_000
UNEQUAL_SPLITS = 5
_log = logging.getLogger("corpusstore")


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
) -> CountsResult:
    """The stored counts of one corpus or a hybrid, computed first if `location` lacks them."""
    corpora = sorted(corpora, key=lambda corpus: corpus.result.key)
    keys = [corpus.result.key for corpus in corpora]
    key = stored_key(location, keys, settings)
    result = find(location, "counts", key) or _count(key, corpora, settings, location, resources)
    _point_out_sizes(result)
    return result


def _count(
    key: str,
    corpora: Sequence[StoredCorpus],
    settings: CountSettings,
    location: Location,
    resources: Resources,
) -> CountsResult:
    keys = [corpus.result.key for corpus in corpora]
    facts = {"sources": keys} if len(keys) > 1 else {}
    hierarchy.prepare(location)
    inputs = [corpus.result for corpus in corpora]
    with (
        Draft(location, "counts", names.name_of(*inputs), settings.record(), key) as draft,
        Run(resources, draft, stage="count") as run,
    ):
        state = run.checkpoint.load(*SAVED_TYPES)
        scope = run.alone(partial(_choose_scope, corpora, settings, run), "vocabulary")
        state = state or CountState([0] * len(scope.sources), [Partial() for _ in scope.splits])
        chunks = plan_chunks(scope, state.reached, run)
        others = facts | _about_words(scope, settings) | mended(settings.record())
        others |= {"location": location, "key": key, "origin": origin_of(keys)}
        others |= {"inputs": keys, "settings": settings.record()}
        graphs = CountGraphs(scope, chunks, state, draft, run)
        result = graphs.compute(partial(_make_result, _axes(scope), others))
        return draft.commit(_with_late_variables(result, scope, settings, run))


def _choose_scope(corpora: Sequence[StoredCorpus], settings: CountSettings, run: Run) -> Scope:
    plan_choice_of_words(corpora, settings, run)
    each = partial(run.map, name="tally")
    sources, splits = select(corpora, settings, each)
    if settings.phrases == AUTO:
        found = [each.phrase for each in find_phrases(sources, settings, PhraseSettings(), run)]
        settings = replace(settings, phrases=FoundPhrases.of(AUTO, found))
        plan_choice_of_words(corpora, settings, run)
    return Scope.of(sources, splits, settings, each)


def _axes(scope: Scope) -> Axes:
    words, window = scope.words, scope.words.window
    rarer = window.vocabulary * window.stride - window.columns
    numbers = window.rows, np.repeat(np.arange(window.contexts), window.stride)
    return Axes(words.targets, words.contexts, window.dtype, rarer, numbers)


def _make_result(axes: Axes, others: dict[str, Any], splits: list[ScratchSplit]) -> CountsResult:
    return CountsResult(**counts_contents(splits, axes), **others)


def _about_words(scope: Scope, settings: CountSettings) -> dict[str, Any]:
    """The facts and variables that say how the words were chosen, by keyword."""
    words, window, phrases = scope.words, scope.words.window, scope.phrases
    return {
        "normaliser": scope.sources[0].corpus.normaliser.record(),
        "forms": mapper_of(settings.record()) or None,
        "target_coverage": min(float(words.shares[window.rows].sum()), 1.0),
        "context_coverage": min(float(words.shares[: window.contexts].sum()), 1.0),
        "included_target": InMemory(words.included) if len(words.included) else None,
        "found_phrase": InMemory(phrases) if settings.phrases == AUTO else None,
        "phrase_targets": None if settings.phrases == NONE else len({*phrases} & {*words.targets}),
        **list_variables(settings),
    }


def _with_late_variables(
    result: CountsResult, scope: Scope, settings: CountSettings, run: Run
) -> CountsResult:
    """These take another pass over the text or its vocabulary, for which there is memory now."""
    if settings.subsample != NONE:
        kept = kept_tokens(scope, partial(run.map, name="tally"))
        result = replace(result, kept_tokens=InMemory(kept))
    if result.forms:
        forms = target_forms([each.corpus for each in scope.sources], scope.words)
        hashes, targets = form_variables(forms)
        result = replace(result, form_hash=hashes, form_target=targets)
    return result


def _point_out_sizes(counts: CountsResult) -> None:
    assert counts.split_tokens is not None
    sizes = sorted(zip(counts.split_tokens[:].tolist(), counts.split_labels, strict=True))
    (least, smallest), (most, largest) = sizes[0], sizes[-1]
    if len(sizes) > 1 and (small := sum(size < SMALL_SPLIT for size, _ in sizes)):
        _log.warning(
            f"{small} of {len(sizes)} splits hold under {SMALL_SPLIT:,} tokens, so all but their "
            "commonest words will be noisy."
        )
    if most > UNEQUAL_SPLITS * least:
        _log.warning(
            f"Splits range from {least:,} tokens ({smallest}) to {most:,} ({largest}). "
            "Weights and separate SVDs change with size alone, so compare them with care."
        )

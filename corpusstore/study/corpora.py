"""Analyses of counts: what corpora hold."""

from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from corpusstore.api.handles import Corpus, Counts
from corpusstore.api.keywords import keywords as keywords_in
from corpusstore.api.phrases import phrases as phrases_in
from corpusstore.api.store import Store
from corpusstore.errors import SettingError
from corpusstore.matrix.lists import with_lists
from corpusstore.matrix.origins import as_counted
from corpusstore.selection.text_settings import OF_TEXT
from corpusstore.settings import Resources, takes
from corpusstore.storage.kinds import CorpusResult
from corpusstore.tasks.task import Task


@takes(Resources)
def corpus_facts(counts: Sequence[Counts], **_: Any) -> pd.DataFrame:
    """Each corpus's size, also against the smallest, and its vocabulary with what that covers.

    >>> corpus_facts([count(wiki, coverage=0.99), count(books, coverage=0.99)])
    """
    tokens = pd.Series([each.result.tokens for each in counts])
    columns = {
        "corpus": [each.name for each in counts],
        "tokens": tokens,
        "relative_size": tokens / tokens.min(),
        "vocabulary": [each.result.targets for each in counts],
        "coverage": [each.result.target_coverage for each in counts],
        "cells": [each.result.cells for each in counts],
    }
    return pd.DataFrame(columns).set_index("corpus")


@takes(Resources)
def word_frequency(counts: Sequence[Counts], tasks: Sequence[Task], **_: Any) -> pd.DataFrame:
    """How often a task's words occur in a million tokens, from counts that `include` them.

    >>> word_frequency([count(wiki, include="rg65")], [load_task("rg65")])
    """
    records = []
    for each in counts:
        frequencies = np.append(np.sum([part.frequencies for part in each.parts()], axis=0), 0)
        tokens = sum(part.tokens or 0 for part in each.parts())
        listed = getattr(with_lists(each.result).get("include"), "words", ())
        included = set(each.labels.as_targets(listed))
        for task in tasks:
            words = task.merged(each.labels.as_targets).words
            targets, forms = each.labels.find(words), each.labels.as_targets(words)
            if not included.issuperset(compress(forms, targets < 0)):
                raise SettingError(f"These counts lack rare words of {task.name}; include them.")
            rates = frequencies[targets] * 1e6 / tokens
            records.append(
                (each.name, task.name, rates.mean(), np.median(rates), (rates > 0).mean())
            )
    columns = ["corpus", "task", "per_million", "median", "coverage"]
    return pd.DataFrame(records, columns=columns).set_index(columns[:2])


def frequency(counts: Sequence[Counts], words: Sequence[str] = (), **options: Any) -> pd.DataFrame:
    """The frequencies of some patterns, or the word list, in each text as its counts read it.

    >>> frequency([count(speeches, split_by="year:20")], ["civil war", "free*"])
    """
    tables = []
    for each in counts:
        text, reading = _text_of(each)
        tables.append(Corpus(each.name, text).frequency(*words, **options, **reading))
    return pd.concat(tables).set_index(["corpus", "word", "split"]).astype(float)


def keywords(counts: Sequence[Counts], **options: Any) -> pd.DataFrame:
    """The keywords of each split, in each text as its counts read it.

    >>> keywords([count(books, split_by="author")], n=10)
    """
    tables = []
    for each in counts:
        text, reading = _text_of(each)
        least = each.settings["min_count"]
        table = keywords_in(
            Store(text.location), corpus=text.key, min_count=least, **options, **reading
        )
        if len(table):
            tables.append(
                table.assign(corpus=each.name, place=table.groupby("split").cumcount() + 1)
            )
    if not tables:
        raise SettingError("No word is frequent enough to be a keyword.")
    return pd.concat(tables).set_index(["corpus", "split", "place"])


def phrases(counts: Sequence[Counts], **options: Any) -> pd.DataFrame:
    """The phrases of each text, or of the documents that its counts chose, best first.

    >>> phrases([count(speeches)], n=50)
    """
    tables = []
    for each in counts:
        text, reading = _text_of(each)
        table = phrases_in(Store(text.location), corpus=text.key, where=reading["where"], **options)
        if len(table):
            tables.append(table.assign(corpus=each.name, place=table.index + 1))
    if not tables:
        raise SettingError("No words go together often enough to be a phrase.")
    return pd.concat(tables).set_index(["corpus", "place"])


def _text_of(counts: Counts) -> tuple[CorpusResult, dict[str, Any]]:
    """Their corpus, and the settings that decide its tokens and splits."""
    (corpus, *others), settings = as_counted(counts.result)
    if others:
        raise SettingError(f"{counts.name} is a hybrid, which has no text of its own to search.")
    return corpus.result, {name: getattr(settings, name) for name in OF_TEXT}

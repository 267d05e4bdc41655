"""Analyses of counts: what corpora hold."""

from collections.abc import Sequence
from itertools import compress

import numpy as np
import pandas as pd

from corpusstore.api.handles import Counts
from corpusstore.errors import SettingError
from corpusstore.matrix.lists import with_lists
from corpusstore.tasks.task import Task


def corpus_facts(counts: Sequence[Counts]) -> pd.DataFrame:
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


def word_frequency(counts: Sequence[Counts], tasks: Sequence[Task]) -> pd.DataFrame:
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

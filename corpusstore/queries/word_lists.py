"""The commonest words or n-grams of each split of a text."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import batched

import numpy as np

from corpusstore.matrix.count.splits import Positions
from corpusstore.queries import rankings
from corpusstore.queries.documents import Documents
from corpusstore.queries.rates import Rates
from corpusstore.settings import Resources


def commonest_words(
    text: Documents,
    splits: Sequence[int],
    resources: Resources,
    n: int | None,
    least: int,
    among: Positions | None = None,
) -> Iterator[Rates]:
    """`among` limits the list to these words of the vocabulary. Ties keep its order."""
    words = rankings.Words([text])
    totals = words.frequencies(text)
    candidates = np.flatnonzero(totals >= least)
    if among is not None:
        candidates = np.intersect1d(candidates, words.numbers(text)[among])
    width = len(candidates)
    at_once = rankings.splits_at_once("Listing words", [text], resources, 8 * width, 24 * width)
    for some in batched(splits, at_once):
        if text.is_whole:
            table = totals[candidates]
        else:
            table = np.zeros(len(some) * width, np.int64)
            find, rows = words.finder(text, candidates), [[split] for split in some]
            found, places = rankings.scan_into_rows(text, find, width, rows)
            for cells in found:
                np.add.at(table, places(cells), cells.counts)
        ranked = [
            (split, candidates[rankings.highest(row, np.flatnonzero(row >= least), n)])
            for split, row in zip(some, table.reshape(len(some), width), strict=True)
        ]
        del table
        for own, numbers in rankings.in_passes(ranked):
            described = rankings.describe(text, own, numbers, partial(words.finder, text))
            yield Rates(own, words.labels(numbers), *described)


def commonest_ngrams(
    text: Documents,
    splits: Sequence[int],
    resources: Resources,
    n: int | None,
    least: int,
    order: int,
) -> Iterator[Rates]:
    """They are counted on Dask, and then sought again for their documents."""
    from corpusstore.matrix.count import frequent

    labels = [text.splits[split] for split in splits]
    found = frequent.commonest_ngrams(
        text.corpus, text.settings, resources, order, n, least, labels
    )
    if width := len(found.splits):
        own = found.splits.astype(np.int64)
        described = rankings.describe_rows(text, own, found.occurrences, width, lambda it: it.items)
        yield Rates(own, found.texts(), *described)

"""How often some words occur in each split of a text, as a count would read it."""

from dataclasses import replace

import numpy as np

from corpusstore.matrix.count.chunks import TextSource
from corpusstore.matrix.count.metadata import LEFT_OUT
from corpusstore.matrix.count.sources import Scope, select
from corpusstore.matrix.count.splits import Positions, Steps
from corpusstore.settings import NONE, CountSettings
from corpusstore.text.corpus import StoredCorpus


def tally(
    corpus: StoredCorpus, settings: CountSettings, columns: Positions, width: int
) -> tuple[list[str], Positions, Positions]:
    """The labels of the splits, their tokens, and a row of `width` frequencies for each.

    `columns` gives each word of the vocabulary its place in a row, or -1.
    """
    (source,), splits = select([corpus], settings, map)
    assert isinstance(source, TextSource)
    if settings.delete != NONE or settings.subsample != NONE:
        unranked = replace(settings, targets=1, contexts=1, min_count=1)
        (thinning,) = Scope.of([source], splits, unranked, map).words.translations
        source = replace(source, translation=replace(thinning, numbers=None))
    is_wanted = np.append(columns >= 0, False)  # The last stands for positions without a word.
    tokens, frequencies = np.zeros(len(splits), np.int64), np.zeros((len(splits), width), np.int64)
    for stretches in source.dealer.by_block():
        kept, edges = stretches.splits != LEFT_OUT, stretches.edges
        for start, _, words, positions in source.read(edges[0], edges[-1]) if kept.any() else ():
            places = edges - start if positions is None else np.searchsorted(positions, edges)
            # Deleting some words thins no other, so rates stay those of the whole text.
            sizes = stretches.sizes if settings.subsample == NONE else np.diff(places)
            np.add.at(tokens, stretches.splits[kept], sizes[kept])
            hits = np.flatnonzero(is_wanted.take(words, mode="clip"))
            own = Steps(places[:-1], stretches.splits).at(hits)
            hits, own = hits[own != LEFT_OUT], own[own != LEFT_OUT]
            np.add.at(frequencies, (own, columns[words[hits]]), 1)
    return splits, tokens, frequencies

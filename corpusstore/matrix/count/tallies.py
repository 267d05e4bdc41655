"""How often some words occur in each split of a text, as a count would read it."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import batched, chain

import numpy as np

from corpusstore.matrix.count.metadata import LEFT_OUT
from corpusstore.matrix.count.running_text import Map, TextSource
from corpusstore.matrix.count.sources import Scope, select
from corpusstore.matrix.count.splits import Positions, SplitRanges, Steps
from corpusstore.matrix.count.window import Ids
from corpusstore.settings import NONE, CountSettings
from corpusstore.text.corpus import Block, StoredCorpus

# Comparing the tokens with each of so many words is faster than looking every token up.
_FEW_WORDS = 8
# Both are small, since a query must fit in the least memory.
_THREADS, _BLOCKS_AT_ONCE = 2, 8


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
    wanted = np.flatnonzero(is_wanted).tolist()

    def find(words: Ids) -> Positions:
        if not 0 < len(wanted) <= _FEW_WORDS:
            return np.flatnonzero(is_wanted.take(words, mode="clip"))
        return np.concatenate([np.flatnonzero(words == number) for number in wanted])

    def scan(block: Block) -> list[tuple[Positions, Positions, Positions]]:
        """The tokens of each split, and the split and the column of each hit."""
        found = []
        for words, original, remaining in _read_with_splits(source, block):
            # Deleting some words thins no other, so rates stay those of the whole text.
            sizes = (original if settings.subsample == NONE else remaining).totals(len(splits))
            hits = find(words)
            own = Steps(remaining.edges[:-1], remaining.splits).at(hits)
            found.append((sizes, own[own != LEFT_OUT], columns[words[hits[own != LEFT_OUT]]]))
        return found

    tokens, frequencies = np.zeros(len(splits), np.int64), np.zeros((len(splits), width), np.int64)
    # A graph would cost a query the import of Dask, which takes longer than the whole scan.
    with ThreadPoolExecutor(_THREADS) as pool:
        for some in batched(source.blocks, _BLOCKS_AT_ONCE):
            for sizes, rows, places in chain.from_iterable(pool.map(scan, some)):
                tokens += sizes
                np.add.at(frequencies, (rows, places), 1)
    return splits, tokens, frequencies


def kept_tokens(scope: Scope, each: Map) -> Positions:
    """How many tokens of each split remain once words are deleted and subsampled."""

    def of_block(source: TextSource, block: Block) -> Positions | int:
        found = _read_with_splits(source, block)
        return sum(remaining.totals(len(scope.splits)) for *_, remaining in found)

    kept = np.zeros(len(scope.splits), np.int64)
    for source in scope.sources:
        assert isinstance(source, TextSource)
        kept += sum(each(partial(of_block, source), source.blocks))
    return kept


def _read_with_splits(
    source: TextSource, block: Block
) -> Iterator[tuple[Ids, SplitRanges, SplitRanges]]:
    """The words that remain of a block, and its splits: first by position in the corpus, and
    then by place among those words. A block that is in no split yields nothing."""
    original = source.splitter.assign_splits(block.start, block.stop)
    if original.sizes.any():
        edges = original.edges
        for start, _, words, positions in source.read(block.start, block.stop):
            places = edges - start if positions is None else np.searchsorted(positions, edges)
            yield words, original, SplitRanges(places, original.splits)

"""What word lists and keywords share: all words of a text, the best of them, and their spread."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpusstore.compute.budget import MB, Budget, default_memory
from corpusstore.matrix.count.splits import Positions
from corpusstore.matrix.count.words import MergedWords
from corpusstore.queries.documents import Cells, Documents, Finder
from corpusstore.queries.rates import Rows, Tally, tally_with_dispersion
from corpusstore.settings import Resources
from corpusstore.tasks.task import Values
from corpusstore.text.forms import forms

# So many rows of an answer are described by one pass over the text.
ROWS_AT_ONCE = 1 << 18
# Bytes for each token of the blocks that a scan holds, where nearly every token is a cell.
_SCAN_BYTES_PER_TOKEN = 40
_BYTES_PER_DOCUMENT = 40
# A word's numbers, its frequency in the corpus, and its cell in a long document.
_BYTES_PER_WORD = 40
# Larger tables of splits by words would save passes, but lose more by missing the caches.
_LARGEST_TABLE = 256 * MB


class Words:
    """The distinct words of some texts, or their stems or lemmas, under one numbering."""

    def __init__(self, texts: Sequence[Documents]) -> None:
        self._texts = list(texts)
        corpora = [each.corpus for each in texts]
        self._merged = MergedWords(
            corpora, forms(texts[0].settings.record(), corpora[0].normaliser)
        )
        self.size = self._merged.size

    def numbers(self, text: Documents) -> NDArray[np.uint32]:
        """The number of each word of a text's own vocabulary."""
        return self._merged.numbers[self._texts.index(text)]

    def frequencies(self, text: Documents) -> Positions:
        """In the whole corpus of a text, whatever is chosen of it."""
        total, start = np.zeros(self.size, np.int64), 0
        for some in text.corpus.vocabulary("frequency"):
            np.add.at(total, self.numbers(text)[start : start + len(some)], some.astype(np.int64))
            start += len(some)
        return total

    def finder(self, text: Documents, chosen: Positions) -> Finder:
        """Its items are places among the chosen words."""
        places = np.full(self.size, -1, np.int32)
        places[chosen] = np.arange(len(chosen))
        columns = places[self.numbers(text)]
        used = int(np.flatnonzero(columns >= 0).max(initial=-1)) + 1
        return text.word_finder(np.append(columns[:used], np.int32(-1)))

    def labels(self, numbers: Positions) -> list[str]:
        rising, places = np.unique(numbers, return_inverse=True)
        words = self._merged.words(rising)
        return [words[place] for place in places.tolist()]


def splits_at_once(
    work: str, texts: Sequence[Documents], resources: Resources, per_split: int, fixed: int = 0
) -> int:
    """For how many splits a table of `per_split` bytes fits in the budget, beside a scan."""
    corpora = [each.corpus for each in texts]
    longest = max(block.stop - block.start for each in corpora for block in each.blocks)
    fixed += _SCAN_BYTES_PER_TOKEN * longest + sum(
        _BYTES_PER_DOCUMENT * each.document_count + _BYTES_PER_WORD * each.vocabulary_size
        for each in corpora
    )
    budget = Budget(
        resources.memory or default_memory(), max(_LARGEST_TABLE // (per_split or 1), 1)
    )
    return budget.share(work, per_split, fixed)[0]


def scan_into_rows(
    text: Documents, find: Finder, width: int, rows: Sequence[Sequence[int]]
) -> tuple[Iterator[Cells], Callable[[Cells], Positions]]:
    """The cells of some splits, and their places in a flat table with `width` items to a row.

    `rows` lists the splits that add up to each row.
    """
    starts = np.full(len(text.splits), -1)
    for row, splits in enumerate(rows):
        starts[list(splits)] = row * width
    return text.scan(find, width, starts >= 0), lambda cells: starts[cells.splits] + cells.items


def highest(values: NDArray[Any], candidates: Positions, n: int | None) -> Positions:
    """The `n` candidates with the highest values, or all, in falling order. Ties keep theirs."""
    if n is not None and n < len(candidates):
        own = values[candidates]
        candidates = candidates[own >= np.partition(own, -n)[-n]]
    return candidates[np.argsort(-values[candidates], kind="stable")[:n]]


def describe(
    text: Documents, splits: Positions, items: Positions, finder: Callable[[Positions], Finder]
) -> tuple[Tally, Values]:
    """The tally and the dispersion of each item in its split. `finder` takes the distinct items."""
    distinct, places = np.unique(items, return_inverse=True)
    keys = splits * len(distinct) + places
    order = np.argsort(keys)
    rising = keys[order]

    def rows(cells: Cells) -> Positions:
        own = cells.splits * len(distinct) + cells.items
        nearest = np.minimum(np.searchsorted(rising, own), len(rising) - 1)
        return np.where(rising[nearest] == own, order[nearest], -1)

    return describe_rows(text, splits, finder(distinct), len(distinct), rows)


def describe_rows(
    text: Documents, splits: Positions, find: Finder, width: int, rows: Rows
) -> tuple[Tally, Values]:
    """The tally and the dispersion of rows that lie in these `splits`, from `width` items."""
    is_wanted = np.bincount(splits, minlength=len(text.splits)) > 0
    scan = partial(text.scan, find, width, is_wanted)
    return tally_with_dispersion(scan, rows, text.sizes[:, splits])


def in_passes(ranked: Sequence[tuple[int, Positions]]) -> Iterator[tuple[Positions, Positions]]:
    """Some splits' ranked items as rows, as many at a time as one pass describes."""
    splits = np.repeat([split for split, _ in ranked], [len(items) for _, items in ranked])
    items = np.concatenate([items for _, items in ranked])
    for start in range(0, len(items), ROWS_AT_ONCE):
        yield splits[start : start + ROWS_AT_ONCE], items[start : start + ROWS_AT_ONCE]

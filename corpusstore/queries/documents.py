"""The documents of a text's splits, and how often words or phrases occur in each."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpusstore.matrix.count.metadata import LEFT_OUT
from corpusstore.matrix.count.splits import Positions
from corpusstore.search.selected import SelectedText
from corpusstore.search.surroundings import documents_at
from corpusstore.settings import NONE, CountSettings, Resources
from corpusstore.storage.indexing import read_ahead
from corpusstore.text.corpus import Block, StoredCorpus

# Gives the rising positions at which items occur in a block, and the number of each one's item.
Finder = Callable[[Block], tuple[Positions, NDArray[Any]]]
# Rising keys, and a count for each.
_Counted = tuple[Positions, NDArray[np.signedinteger]]
# Short documents are counted in groups of about so many hits, which keeps the arrays small.
_HITS_AT_ONCE = 1 << 17
_DOCUMENTS_AT_ONCE = 1 << 18


class Cells(NamedTuple):
    """Each item that occurs in a document: its count there, and that document's split and size."""

    items: Positions
    counts: NDArray[np.signedinteger]
    splits: Positions
    sizes: Positions


class Documents:
    """A document that lies in several splits, as under --splits, counts in each with its part.

    A part's key is its document's number times the number of splits, plus its split's.
    """

    def __init__(
        self, corpus: StoredCorpus, settings: CountSettings, resources: Resources | None = None
    ) -> None:
        self.corpus, self.settings = corpus, settings
        self.text = SelectedText.of(corpus, settings, resources)
        self.splits = self.text.splits

    @property
    def is_whole(self) -> bool:
        """Whether its one split has the frequencies of the corpus's vocabulary."""
        return self.settings.delete == NONE and self.sizes[0].tolist() == [self.corpus.size]

    @cached_property
    def _parts(self) -> _Counted:
        """The keys of the parts that hold tokens, and their sizes."""
        found, spans = [], [(block.start, block.stop) for block in self.corpus.blocks]
        is_thinned = self.settings.subsample != NONE
        is_plain = self.text.source.splitter.has_few_ranges and not is_thinned
        if is_plain and self.corpus.document_count <= _DOCUMENTS_AT_ONCE:
            # Going through the blocks of a large text would take as long as a search of its index.
            spans = [(0, self.corpus.size)]
        for start, stop in spans:
            edges, keys = self._ranges(start, stop)
            # Deleting some words thins no other, so rates stay those of the whole text.
            if is_thinned:
                for *_, positions in self.text.source.read(start, stop):
                    edges = edges if positions is None else np.searchsorted(positions, edges)
            sizes = np.diff(edges) * (keys != LEFT_OUT)
            found.append(_summed((keys[sizes > 0], sizes[sizes > 0])))
        return _summed(*found)

    @cached_property
    def sizes(self) -> NDArray[np.float64]:
        """A column for each split: its tokens, its documents, and their sizes squared."""
        keys, sizes = self._parts
        splits, count = keys % len(self.splits), len(self.splits)
        return np.array([np.bincount(splits, sizes**power, count) for power in (1.0, 0.0, 2.0)])

    def of_hits(
        self, hits: Iterable[tuple[int, Positions, Positions, Any]], width: int
    ) -> Iterator[Cells]:
        """From batches of positions, with their splits and their items below `width`.

        Each batch starts with the number of its search, within which positions rise.
        """

        def counted(positions: Positions, splits: Positions, items: Any) -> _Counted:
            documents = documents_at(self.corpus, positions)
            return _count((documents * len(self.splits) + splits) * width + items)

        return self._completed(((search, counted(*each)) for search, *each in hits), width)

    def scan(self, find: Finder, width: int, splits: NDArray[np.bool_]) -> Iterator[Cells]:
        """Of the items that `find` gives, in the splits that are marked."""
        is_wanted = np.append(splits, False)

        def counted(block: Block) -> list[_Counted]:
            edges, keys = self._ranges(block.start, block.stop)
            is_kept = is_wanted[np.where(keys == LEFT_OUT, LEFT_OUT, keys % len(splits))]
            if not is_kept.any():
                return []
            positions, items = find(block)
            bounds = np.searchsorted(positions, edges)
            hits, batches = np.diff(bounds), []
            firsts = _starts_of_runs(bounds[:-1] // _HITS_AT_ONCE).tolist()
            for low, high in pairwise([*firsts, len(keys)]):
                own, kept = items[bounds[low] : bounds[high]], is_kept[low:high]
                own = own if kept.all() else own[np.repeat(kept, hits[low:high])]
                starts = np.repeat(keys[low:high][kept] * width, hits[low:high][kept])
                batches.append(_count(starts + own))
            return batches

        batches = chain.from_iterable(read_ahead(counted, self.corpus.blocks))
        return self._completed(((0, each) for each in batches), width)

    def word_finder(self, columns: NDArray[np.int32]) -> Finder:
        """`columns` holds each word's item or -1, and lastly -1 for all further words."""
        source = self.text.source
        source = replace(source, translation=replace(source.translation, numbers=None))

        def find(block: Block) -> tuple[Positions, NDArray[Any]]:
            ((start, _, words, kept),) = source.read(block.start, block.stop)
            items = columns.take(words, mode="clip")
            places = np.flatnonzero(items >= 0)
            items = items[places]
            return np.add(places, start, out=places) if kept is None else kept[places], items

        return find

    def _ranges(self, start: int, stop: int) -> tuple[Positions, Positions]:
        """The edges of the ranges here that lie in one part, and their keys or `LEFT_OUT`."""
        edges, documents, splits = self.text.source.runs(start, stop)
        keys = documents * len(self.splits) + splits
        return edges, np.where(splits == LEFT_OUT, LEFT_OUT, keys)

    def _completed(self, batches: Iterable[tuple[int, _Counted]], width: int) -> Iterator[Cells]:
        """A batch's last document may go on in that search's next, so its cells wait for that."""
        nothing: _Counted = np.empty(0, np.int64), np.empty(0, np.int64)
        by_search: dict[int, _Counted] = {}
        per_document = width * len(self.splits)
        for search, (keys, counts) in batches:
            if not len(keys):
                continue
            first, last = keys[[0, -1]] // per_document
            end, start = np.searchsorted(keys, np.array([first + 1, last]) * per_document)
            waiting = _summed(by_search.get(search, nothing), (keys[:end], counts[:end]))
            if first < last:
                yield self._cells(*waiting, width)
                yield self._cells(keys[end:start], counts[end:start], width)
                waiting = keys[start:], counts[start:]
            elif (ended := np.searchsorted(waiting[0], first * per_document)) > 0:
                yield self._cells(waiting[0][:ended], waiting[1][:ended], width)
                waiting = waiting[0][ended:], waiting[1][ended:]
            by_search[search] = waiting
        yield from (self._cells(*waiting, width) for waiting in by_search.values())

    def _cells(self, keys: Positions, counts: NDArray[np.signedinteger], width: int) -> Cells:
        parts = keys // width
        starts = _starts_of_runs(parts)
        own, lengths = parts[starts], np.diff(starts, append=len(parts))
        sizes = self._parts[1][np.searchsorted(self._parts[0], own)]
        splits = np.repeat(own % len(self.splits), lengths)
        return Cells(keys - parts * width, counts, splits, np.repeat(sizes, lengths))


def _count(keys: Positions) -> _Counted:
    if not len(keys):
        return keys, keys
    # Narrower numbers are sorted faster.
    least = keys.min()
    narrow = (keys - least).astype(np.uint32 if keys.max() - least < 2**32 else np.int64)
    narrow.sort()
    starts = _starts_of_runs(narrow)
    return narrow[starts].astype(np.int64) + least, np.diff(starts, append=len(keys)).astype(
        np.int32
    )


def _summed(*counted: _Counted) -> _Counted:
    """Each key once and in order, with the sum of its counts."""
    keys, counts = map(np.concatenate, zip(*counted, strict=True))
    order = np.argsort(keys, kind="stable")
    starts = _starts_of_runs(keys := keys[order])
    return keys[starts], np.add.reduceat(counts[order], starts)


def _starts_of_runs(values: NDArray[Any]) -> NDArray[np.intp]:
    is_new = np.ones(len(values), bool)
    is_new[1:] = values[1:] != values[:-1]
    return np.flatnonzero(is_new)

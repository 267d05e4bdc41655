"""Choosing and sorting hits, of which only a bounded number is held at once."""

import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpusstore.errors import SettingError
from corpusstore.matrix.count.metadata import rank_documents
from corpusstore.matrix.count.splits import DRAWING, position_hash
from corpusstore.search.selected import Hits
from corpusstore.search.surroundings import documents_at, tokens_around
from corpusstore.text.corpus import NO_WORD, StoredCorpus

MAX_SORTED = 2_000_000
# A context is sorted by so many of its words.
SORTED_WORDS = 8
_HITS_AT_ONCE = 250_000
# The columns by which some hits are sorted, the weightiest first. Each is computed only for the
# rows that it is given.
_Column = Callable[[Any], NDArray[Any]]


def first[Found: Hits](batches: Iterable[Found], n: int) -> Iterator[Found]:
    """In few batches. The later hits are read even so, since their source counts them."""
    held: list[Found] = []
    for hits in batches:
        if n:
            held.append(hits[np.arange(min(n, len(hits)))])
            n -= len(held[-1])
        if sum(map(len, held)) >= _HITS_AT_ONCE:
            yield hits.joined(held)
            held = []
    if held:
        yield held[0].joined(held)


def drawn[Found: Hits](batches: Iterable[Found], n: int, seed: int) -> Iterator[Found]:
    """`n` at random, in the order of the text. A smaller sample lies within a larger one."""

    def draw(hits: Found) -> Found:
        hashes = position_hash(hits.positions, seed, DRAWING)
        if len(hits) <= n:
            return hits
        # The pairs of one hit share a hash, and the first of them win.
        own = np.flatnonzero(hashes <= np.partition(hashes, n - 1)[n - 1])
        return hits[np.sort(own[np.argsort(hashes[own], kind="stable")[:n]])]

    return _best(batches, n, draw)


def sorted_by[Found: Hits](
    corpus: StoredCorpus, batches: Iterable[Found], keys: Sequence[str], n: int | None
) -> Iterator[Found]:
    """The first `n` or all, by `left`, `word`, `right`, `split` or fields of the metadata.

    Ties keep the order of the text.
    """
    sorters = [_SORTERS.get(key) or partial(_by_field, rank_documents(corpus, key)) for key in keys]

    def sort(hits: Found) -> Found:
        rows = np.arange(len(hits))
        ranks: list[NDArray[Any]] = []
        for column in (column for sorter in sorters for column in sorter(corpus, hits)):
            own = column(rows)
            if not ranks and n is not None and len(rows) > n:
                # The first column alone rules most hits out, and spares spelling their contexts.
                rows = np.flatnonzero(own <= np.partition(own, n - 1)[n - 1])
                own = own[rows]
            ranks.append(own)
        return hits[rows[np.lexsort(ranks[::-1])[:n]]]

    return _best(batches, n, sort)


def _best[Found: Hits](
    batches: Iterable[Found], n: int | None, choose: Callable[[Found], Found]
) -> Iterator[Found]:
    """What `choose` makes of all hits. It keeps `n`, so it may be given some at a time."""
    held: list[Found] = []
    size = 0
    for hits in batches:
        held.append(hits)
        size += len(hits)
        if min(size, n or size) > MAX_SORTED:
            raise SettingError(
                f"At most {MAX_SORTED:,} hits can be sorted or drawn; give a smaller -n."
            )
        if n is not None and size >= max(2 * n, _HITS_AT_ONCE):
            held, size = [choose(hits.joined(held))], n
    if held:
        yield choose(held[0].joined(held))


def _by_left(corpus: StoredCorpus, hits: Hits) -> list[_Column]:
    return _by_words(corpus, _around(corpus, hits.positions, SORTED_WORDS, 0)[:, -2::-1])


def _by_right(corpus: StoredCorpus, hits: Hits) -> list[_Column]:
    lasts = hits.positions + hits.lengths - 1
    return _by_words(corpus, _around(corpus, lasts, 0, SORTED_WORDS)[:, 1:])


def _by_word(corpus: StoredCorpus, hits: Hits) -> list[_Column]:
    tokens = _around(corpus, hits.positions, 0, int(hits.lengths.max()) - 1)
    tokens[np.arange(tokens.shape[1]) >= hits.lengths[:, None]] = NO_WORD
    return _by_words(corpus, tokens)


def _by_split(_: StoredCorpus, hits: Hits) -> list[_Column]:
    return [hits.splits.take]


def _by_field(ranks: NDArray[Any], corpus: StoredCorpus, hits: Hits) -> list[_Column]:
    return [ranks[documents_at(corpus, hits.positions)].take]


def _around(corpus: StoredCorpus, positions: NDArray[Any], left: int, right: int) -> NDArray[Any]:
    parts = np.array_split(positions, -(-len(positions) // _HITS_AT_ONCE))
    return np.concatenate([tokens_around(corpus, part, left, right) for part in parts])


def _by_words(corpus: StoredCorpus, tokens: NDArray[np.uint32]) -> list[_Column]:
    def ranks(column: int, rows: NDArray[np.intp]) -> NDArray[np.int32]:
        numbers, places = np.unique(tokens[rows, column], return_inverse=True)
        keys = list(map(_alphabetical, corpus.quoter.words(numbers[numbers != NO_WORD])))
        rank_of = {key: rank for rank, key in enumerate(sorted(keys))}
        # The end of a segment, which has the highest number, comes before any word.
        return np.array([*map(rank_of.get, keys), -1], np.int32)[places]

    return [partial(ranks, column) for column in range(tokens.shape[1])]


def _alphabetical(word: str) -> tuple[str, str]:
    """Capitals and accents only break ties, as in a dictionary."""
    plain = word.casefold()
    if not plain.isascii():
        plain = "".join(it for it in unicodedata.normalize("NFD", plain) if not _is_accent(it))
    return plain, word


def _is_accent(character: str) -> bool:
    return "\u0300" <= character <= "\u036f"


_SORTERS = {"left": _by_left, "word": _by_word, "right": _by_right, "split": _by_split}

"""Many passages of a corpus at once, as they were written, or as tokens if it has no spellings."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpusstore.storage.arrays import Array
from corpusstore.storage.indexing import concatenated_ranges, union_of_ranges
from corpusstore.text import spellings
from corpusstore.text.spellings import SPACED, Bytes, Restored

# What stands for a position that holds no word.
NO_WORD_SIGN = "…"
# Restoring takes about a hundred bytes for each token of a page.
_PAGES_AT_ONCE = 256
Positions = NDArray[np.int64]


class _Words:
    """A vocabulary in UTF-8, of which each chunk is read when it is first needed.

    As strings, the words of web text would take hundreds of megabytes.
    """

    def __init__(self, words: Array) -> None:
        self._words, self._text = words, bytearray(NO_WORD_SIGN.encode())
        # The last entries stand for no word. The others take no memory until they are written.
        self._starts = np.zeros(len(words) + 1, np.int64)
        self._lengths = np.zeros(len(words) + 1, np.int32)
        self._lengths[-1] = len(self._text)

    def spell(
        self, tokens: NDArray[np.uint32], case: Callable[[str], str] | None
    ) -> tuple[Bytes, NDArray[Any]]:
        """The words of these tokens, end to end, and the number of bytes of each."""
        numbers = np.minimum(tokens, len(self._words)).astype(np.intp)
        self._read(numbers)
        if case is None:
            text, starts, lengths = self._text, self._starts[numbers], self._lengths[numbers]
        else:
            own, places = np.unique(numbers, return_inverse=True)
            text, starts, lengths = _measured("\n".join(map(case, self.strings(own))).encode())
            starts, lengths = starts[places], lengths[places]
        return np.frombuffer(text, np.uint8)[concatenated_ranges(starts, lengths)], lengths

    def strings(self, numbers: NDArray[Any]) -> list[str]:
        self._read(numbers)
        bounds = zip(self._starts[numbers].tolist(), self._lengths[numbers].tolist(), strict=True)
        return [self._text[start : start + length].decode() for start, length in bounds]

    def _read(self, numbers: NDArray[np.intp]) -> None:
        grid = self._words.grid
        unread = numbers[self._lengths[numbers] == 0] // grid.chunk_size
        for chunk in np.flatnonzero(np.bincount(unread)).tolist():
            own = slice(*grid.span(chunk))
            text, starts, self._lengths[own] = _measured(self._words.lines(chunk))
            self._starts[own] = starts + len(self._text)
            self._text += text


def _measured(lines: bytes) -> tuple[bytearray, Positions, NDArray[Any]]:
    """Words, one to a line, with the start and the length of each. No word holds a newline."""
    text = bytearray(lines + b"\n")
    stops = np.flatnonzero(np.frombuffer(text, np.uint8) == ord("\n"))
    lengths = np.diff(stops, prepend=-1) - 1
    return text, stops - lengths, lengths


class Quoter:
    """Passages run from a start to a stop, which are positions, and may come in any order.

    Each has the punctuation that goes with its first and its last token.
    """

    def __init__(self, tokens: Array, words: Array, pages: Array | None) -> None:
        self._tokens, self._words, self._pages = tokens, _Words(words), pages

    def words(self, numbers: NDArray[np.uint32]) -> list[str]:
        """For a caller that asks again and again, since the vocabulary is read only once."""
        return self._words.strings(numbers)

    def passages(self, starts: Positions, stops: Positions) -> list[str]:
        """A newline stands where a segment ends."""

        def cut(restored: Restored, first: Positions, stop: Positions) -> list[list[str]]:
            return restored.cut(restored.openings(first), restored.closings(stop - 1))

        return self._quoted(cut, 1, starts, stops)[0]

    def around(
        self, starts: Positions, hits: Positions, ends: Positions, stops: Positions
    ) -> tuple[list[str], list[str], list[str]]:
        """Each passage in three parts, of which the second has the tokens `hits` to `ends`."""

        def cut(restored: Restored, *marks: Positions) -> list[list[str]]:
            first, hit, end, stop = marks
            middle = restored.starts[hit], restored.stops[end - 1]
            return restored.cut(restored.openings(first), *middle, restored.closings(stop - 1))

        lefts, words, rights = self._quoted(cut, 3, starts, hits, ends, stops)
        return lefts, words, rights

    def _quoted(
        self, cut: Callable[..., list[list[str]]], parts: int, *bounds: Positions
    ) -> list[list[str]]:
        """`cut` is given some restored text, and the numbers that `bounds` have among its marks."""
        order = np.argsort(bounds[0], kind="stable")
        found = [cut(*each) for each in self._restored(np.array(bounds)[:, order])]
        columns = [list(chain.from_iterable(each[part] for each in found)) for part in range(parts)]
        if (np.diff(order) > 0).all():
            return columns
        places = np.argsort(order).tolist()
        return [[column[place] for place in places] for column in columns]

    def _restored(self, bounds: Positions) -> Iterator[tuple[Any, ...]]:
        """The first row of `bounds` has the rising starts, and the last the stops."""
        page_size, size = spellings.TOKENS_IN_PAGE, len(self._tokens)
        new_pages = np.flatnonzero(np.diff(bounds[0] // page_size, prepend=-1))
        for some in np.split(bounds, new_pages[::_PAGES_AT_ONCE], axis=1)[1:]:
            starts, stops = some[0], some[-1]
            # The punctuation before the first token, and the space after the last, may be a page
            # away.
            pages = union_of_ranges(
                np.maximum(starts - 1, 0) // page_size, np.minimum(stops, size - 1) // page_size + 1
            )
            own = starts // page_size
            marks = some - (own - np.searchsorted(pages, own)) * page_size
            tokens = self._tokens.take(union_of_ranges(starts, stops))
            if self._pages is None:
                marked = SPACED * (len(pages) * page_size)
            else:
                marked = "".join(self._pages.take(pages).tolist())
            shown = union_of_ranges(marks[0], marks[-1])
            yield Restored.of(marked, shown, partial(self._spell, tokens)), *marks

    def _spell(
        self,
        tokens: NDArray[np.uint32],
        which: NDArray[np.bool_],
        case: Callable[[str], str] | None,
    ) -> tuple[Bytes, NDArray[Any]]:
        return self._words.spell(tokens[which], case)

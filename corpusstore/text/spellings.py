"""How a corpus keeps its text as it was written, and how that text is restored.

The tokens already say which words the text has. So the *spellings* are the text with a mark in
place of each token, which says how that token's word was written. This takes a fraction of the
room of the text, and needs no table that would grow with the corpus.

The spellings are stored in pages of `TOKENS_IN_PAGE` marks. Each page but the first starts with
a mark. Every run of white space is one space, or one newline if a segment ends there.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

TOKENS_IN_PAGE = 1024
# The token is its word, that word capitalised, or that word in capitals.
AS_WORD, CAPITALISED, CAPITALS = "\1\2\3"
# This is short for a space and `AS_WORD`, which make up most of any text.
SPACED = "\4"
# Any other token is written out between these two.
OPEN, CLOSE = "\5\6"
MARKS = AS_WORD + CAPITALISED + CAPITALS + SPACED + OPEN + CLOSE

_CASES = {AS_WORD: None, CAPITALISED: str.capitalize, CAPITALS: str.upper}
_NEWLINE, _SPACE = b"\n "
Bytes = NDArray[np.uint8]
Offsets = NDArray[np.intp]
# Given which of some tokens are meant, and what to do to their case, this returns their words in
# UTF-8, end to end, and the length of each.
Spell = Callable[[NDArray[np.bool_], Callable[[str], str] | None], tuple[Bytes, NDArray[Any]]]


@dataclass(frozen=True)
class Restored:
    """The `text` of some pages in UTF-8, in which each mark's token `starts` and `stops`."""

    text: Bytes
    starts: Offsets
    stops: Offsets

    @classmethod
    def of(cls, pages: str, shown: Offsets, spell: Spell) -> Self:
        """Only the marks with the rising numbers `shown` get their words."""
        # Either end of the corpus is also that of a segment.
        marked = np.frombuffer(f"\n{pages}\n".encode(), np.uint8).copy()
        marks, closes = np.flatnonzero(marked <= ord(OPEN)), np.flatnonzero(marked == ord(CLOSE))
        is_spaced = marked[marks] == ord(SPACED)
        spaced, own = marks[is_spaced], marks[shown]
        marked[spaced] = ord(AS_WORD)

        # Each mark is repeated until it is as long as its word, which then takes its place.
        widths = np.ones(len(marked), np.intp)
        widths[marks] = widths[closes] = 0
        kinds, words = marked[own], {}
        for mark, case in _CASES.items():
            which = kinds == ord(mark)
            words[mark], widths[own[which]] = spell(which, case)
        lengths = widths[marks]
        widths[spaced] += 1
        text, ends = np.repeat(marked, widths), np.cumsum(widths)
        stops = ends[marks]
        starts = stops - lengths
        stops[marked[marks] == ord(OPEN)] = ends[closes]
        text[starts[is_spaced] - 1] = _SPACE
        # All places are found first, since a word may itself hold any byte.
        for mark, places in [(mark, text == ord(mark)) for mark in _CASES]:
            text[places] = words[mark]
        return cls(text, starts, stops)

    def openings(self, marks: Offsets) -> Offsets:
        """Where the punctuation starts that goes with each of these tokens. That is after the last
        newline since the token before, or else after the last space."""
        low, high = np.where(marks > 0, self.stops[marks - 1], 0), self.starts[marks]
        newline, space = _last_before(self._newlines, high), _last_before(self._spaces, high)
        return np.where(newline >= low, newline + 1, np.where(space >= low, space + 1, high))

    def closings(self, marks: Offsets) -> Offsets:
        """Where the punctuation ends that goes with each of these tokens. That is at the first
        newline before the next token, or else at the last space."""
        low, is_last = self.stops[marks], marks == len(self.starts) - 1
        high = np.where(is_last, len(self.text), self.starts.take(marks + 1, mode="clip"))
        newline = self._newlines[np.searchsorted(self._newlines, low)]
        space = _last_before(self._spaces, high)
        return np.where(newline < high, newline, np.where(space >= low, space, high))

    def cut(self, *offsets: Offsets) -> list[list[str]]:
        """The strings between each two successive arrays of offsets, without outer spaces."""
        text = str(self.text.data, "utf-8")
        # A character's first byte is the only one that does not start with the bits 10.
        further = np.flatnonzero(self.text >> 6 == 0b10)
        columns = []
        for starts, stops in pairwise(offsets):
            # Spaces never follow each other. An empty string may end before it starts.
            bounds = (
                starts + (self.text[starts] == _SPACE),
                stops - (self.text[stops - 1] == _SPACE),
            )
            low, high = ((each - np.searchsorted(further, each)).tolist() for each in bounds)
            columns.append([text[start:stop] for start, stop in zip(low, high, strict=True)])
        return columns

    @cached_property
    def _newlines(self) -> Offsets:
        return np.flatnonzero(self.text == _NEWLINE)

    @cached_property
    def _spaces(self) -> Offsets:
        return np.append(-1, np.flatnonzero(self.text == _SPACE))


def _last_before(rising: Offsets, offsets: Offsets) -> Offsets:
    return rising[np.searchsorted(rising, offsets) - 1]

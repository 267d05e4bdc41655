"""Words that print has broken at the end of a line."""

import re
import string
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import regex

from corpusstore.text.languages import dictionary
from corpusstore.text.lines import PRINTED_HYPHENS, with_newlines
from corpusstore.text.segments import WIDEST
from corpusstore.text.suspects import possible_line_end_hyphens

JOINED = "words joined at line ends"
_SOFT = "\N{SOFT HYPHEN}".encode()
HYPHENS = tuple(map(str.encode, PRINTED_HYPHENS))
# The most bytes that are looked at on either side of a line end.
_REACH = 120
# The last word of a line. One that stands alone, as in a list of prefixes, is not broken.
_LAST_WORD = re.compile(rb"(?:\A|(?<!\s)[ \t]++)(\S+?)(%b)\Z" % b"|".join(HYPHENS))
# Scans have stray blank lines, and pages end in the middle of words.
_LINE_END = re.compile(rb"()(?:[ \t\f]*+\n){1,4}+[ \t\f]*+(?=(\S{1,%d}))" % _REACH)
# What stands between two pages: a few short lines that start unlike the rest of a word.
_PAGE_END = re.compile(
    rb"((?:[ \t\f]*+\n)++(?:[ \t\f]*+(?:[^\sa-z\x80-\xff]|[ivx]++\b)[^\n]{0,80}+"
    rb"(?:[ \t\f]*+\n)++){1,3})[ \t\f]*+(?=([a-z]\S{0,%d}))" % _REACH
)
_PAGE_NUMBER = re.compile(rb"[\d\f]|\n\s*[ivx]+\b")
# A break, with any page's end and the word after it, has at most so many bytes.
LONGEST_BREAK = 400
_LETTERS = r"\p{L}[\p{L}\p{M}]*"
_FIRST_HALF, _SECOND_HALF = regex.compile(rf"(?r){_LETTERS}"), regex.compile(_LETTERS)
# In German, these follow a hyphen that stands for a word's end, as in "Ein- und Ausgang".
_CONJUNCTIONS = {"und", "oder", "bzw", "sowie"}
_ENGLISH = b"the", b"and", b"of"
# So many more breaks of one kind than of the other show how a text is broken.
_PLAIN_HABIT = 3
# In typed text, fewer than one in so many lines end at the hyphen of a compound.
_TYPED_LINES = 20
_PUNCTUATION = string.punctuation.replace("-", "").encode()
_TO_SPACES = bytes.maketrans(_PUNCTUATION, b" " * len(_PUNCTUATION))


class _Break(NamedTuple):
    """A line's last word, from the space before it to the first word of the next line.

    `kept` is that last word without its hyphen. `halves` are the letters on either side of the
    break, in lower case. `page_end` holds any running head that stands between them.
    """

    start: int
    stop: int
    kept: bytes
    hyphen: bytes
    halves: tuple[bytes, bytes]
    page_end: bytes


def with_words_joined(
    pieces: Iterable[bytes], head: bytes, is_print: bool, cleaned: Counter[str]
) -> Iterator[bytes]:
    """The text with each broken word whole, on the second of its lines.

    Pieces end before white space. `head` is the start of the document, which shows how it spells,
    and whether its lines are printed ones, unless `is_print` says that they are.
    """
    usage, held = _Usage(head), b""
    for piece in chain(pieces, [None]):
        parts: list[bytes] = []
        text, done = held + (piece or b""), 0
        stop = len(text) if piece is None else _start_of_unfinished(text)
        for found in _breaks(text):
            if found.start < done:  # It lies in a running head.
                continue
            if found.stop > stop:
                stop = min(stop, found.start)
                break
            is_soft = found.hyphen == _SOFT
            if not (is_soft or is_print or usage.may_be_broken(*found.halves)):
                continue
            # The lines between could as well be text, so only a known word is joined across them.
            if found.page_end and not usage.is_known(*found.halves):
                continue
            is_one_word = is_soft or usage.is_one_word(*found.halves)
            parts += text[done : found.start], found.page_end or b"\n"
            parts += found.kept, b"" if is_one_word else b"-"
            done = found.stop
            cleaned[JOINED] += is_one_word
        held = text[stop:]
        if joined := b"".join([*parts, text[done:stop]]):
            yield joined


def _start_of_unfinished(text: bytes) -> int:
    """Where the first broken word starts whose second half may lie beyond `text`, or its end."""
    tail = max(len(text) - LONGEST_BREAK, 0)
    words = (_broken_word(text, tail + at) for at in possible_line_end_hyphens(text[tail:] + b"\n"))
    return next((word.start() for word in words if word), len(text))


def _broken_word(text: bytes, at: int) -> re.Match[bytes] | None:
    """The last word of a line, if a hyphen ends it at `at`."""
    if not text.endswith(HYPHENS, 0, at + 1):
        return None
    return _LAST_WORD.search(text, max(at + 1 - _REACH, 0), at + 1)


def _breaks(text: bytes) -> Iterator[_Break]:
    for at in possible_line_end_hyphens(text):
        if not (last := _broken_word(text, at)):
            continue
        gap = _PAGE_END.match(text, at + 1, at + LONGEST_BREAK)
        if not (gap and _PAGE_NUMBER.search(gap[1])):
            gap = _LINE_END.match(text, at + 1, at + LONGEST_BREAK)
        if not gap:
            continue
        before = _FIRST_HALF.match(last[1].decode(errors="replace"))
        after = _SECOND_HALF.match(gap[2].decode(errors="replace"))
        if before and after and _may_be_one_word(before[0], after[0]):
            halves = before[0].encode().lower(), after[0].encode().lower()
            yield _Break(last.start(), gap.end(), last[1], last[2], halves, gap[1])


def _may_be_one_word(first: str, second: str) -> bool:
    if second[0].isupper():
        return first.isupper() and second[1:].isupper()
    return second not in _CONJUNCTIONS


class _Usage:
    """Tells "atten-tion" from "well-known", by how the start of a document spells its words.

    Only the start counts, since every worker that reads a part of the document sees that.
    """

    def __init__(self, head: bytes) -> None:
        self._head = head

    def may_be_broken(self, first: bytes, second: bytes) -> bool:
        """Where lines are whole paragraphs, a hyphen that ends one is more often a dash."""
        return self._has_short_lines or first + second in self._words

    def is_known(self, first: bytes, second: bytes) -> bool:
        return first + second in self._words or self._is_in_dictionary(first + second)

    def is_one_word(self, first: bytes, second: bytes) -> bool:
        is_solid, is_compound = self._spellings(first, second)
        if is_solid != is_compound:
            return is_solid
        # Most print breaks words freely, but typed text is broken only at hyphens of its own.
        if self._habit >= _PLAIN_HABIT:
            return True
        if self._habit <= -_PLAIN_HABIT and len(self._broken) < len(self._lines) / _TYPED_LINES:
            return False
        # A short text may show neither. The dictionary has the common misspelling "wellknown".
        if self._is_in_dictionary(first + second) and first != b"well":
            return True
        return not all(
            half in self._words or self._is_in_dictionary(half) for half in (first, second)
        )

    def _is_in_dictionary(self, word: bytes) -> bool:
        """Only English is looked up. Other dictionaries would take much of a reader's memory."""
        lemma_of = None if self._words.isdisjoint(_ENGLISH) else dictionary("en")
        return bool(lemma_of and lemma_of(word.decode(), "en"))

    def _spellings(self, first: bytes, second: bytes) -> tuple[bool, bool]:
        """Whether the halves occur as one word, and whether they occur with a hyphen."""
        return first + second in self._words, b"%b-%b" % (first, second) in self._words

    @cached_property
    def _habit(self) -> int:
        """By how many the breaks that are plainly within words outnumber those in compounds."""
        habit = 0
        for first, second in (each.halves for each in self._broken):
            is_solid, is_compound = self._spellings(first, second)
            habit += is_solid - (is_compound or (not is_solid and {first, second} <= self._words))
        return habit

    @cached_property
    def _has_short_lines(self) -> bool:
        return sum(len(line) > WIDEST for line in self._lines) <= len(self._lines) // 10

    @cached_property
    def _lines(self) -> list[str]:
        return [line for line in self._text.decode(errors="replace").split("\n") if line]

    @cached_property
    def _text(self) -> bytes:
        return with_newlines(self._head)

    @cached_property
    def _broken(self) -> list[_Break]:
        return list(_breaks(self._text))

    @cached_property
    def _words(self) -> set[bytes]:
        """The words and compounds that stand unbroken."""
        starts = [0, *(each.stop + len(each.halves[1]) for each in self._broken)]
        stops = [*(each.start for each in self._broken), len(self._text)]
        unbroken = b" ".join(map(self._text.__getitem__, map(slice, starts, stops)))
        return set(unbroken.lower().replace(b"--", b" ").translate(_TO_SPACES).split())

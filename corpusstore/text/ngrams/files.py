"""The n-grams in the lines of Web1T and Google Books files."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpusstore.compute.kernels import eight_bytes, kernel
from corpusstore.text.documents import OpenFile
from corpusstore.text.formats.scanning import (
    NEWLINE,
    SPACE,
    TAB,
    kernel_helper,
    read_number,
    report_broken_lines,
    valid_lines,
)
from corpusstore.text.lexicon import Bytes, StringIds, padded

HIGHEST_ORDER = 10
YEARS = 10_000
_LAYOUTS = {
    "web1t": "a tab and a count",
    "google-books": "a tab, and either year, matches and volumes between tabs or a list of "
    "year,matches,volumes",
}
_TAGS = np.array(b"NOUN VERB ADJ ADV PRON DET ADP NUM CONJ PRT X . ROOT".split(), "S8").view(
    np.uint64
)
_COMMA, _UNDERSCORE = b",_"


class Ngrams(NamedTuple):
    """N-gram i has the next `orders[i]` of `strings`, and the next `entries[i]` of `years` and
    `counts`. Where a format has no years, they are 0."""

    strings: StringIds
    orders: Bytes
    entries: StringIds
    years: NDArray[np.uint16]
    counts: NDArray[np.int64]


def read_ngrams(
    file: OpenFile, number: Callable[[Bytes, StringIds], StringIds]
) -> Iterator[Ngrams]:
    """The untagged n-grams of each run of lines. `number` numbers the strings of a text."""
    expected = f"an n-gram of up to {HIGHEST_ORDER} tokens, {_LAYOUTS[file.settings.format]}"
    for first, run in valid_lines(file):
        text = padded(run)
        parsed = _parse(text, len(run), file.settings.format != "web1t")
        spans, orders, entries, years, counts, broken, tagged = parsed
        report_broken_lines(file, first, run, broken, expected, "check --format, mend the line")
        file.skip("lines of tagged n-grams", tagged)
        yield Ngrams(number(text, spans), orders, entries, years, counts)


@kernel
def _parse(
    text: Bytes, length: int, has_years: bool
) -> tuple[StringIds, Bytes, StringIds, NDArray[np.uint16], NDArray[np.int64], StringIds, int]:
    """The spans and arrays of the n-grams, the number and offset of each broken line, and how
    many lines had tags. Neighbouring lines with the same n-gram become one."""
    most = length // 2 + 1
    spans, broken = np.empty((most, 2), np.uint32), np.empty((most, 2), np.uint32)
    orders, entries = np.empty(most, np.uint8), np.empty(most, np.uint32)
    years, counts = np.zeros(most, np.uint16), np.empty(most, np.int64)
    tokens = ngrams = filled = faults = tagged = 0
    line, at, previous = -1, 0, -1
    while at < length:
        line, start = line + 1, at
        order, has_tag = 0, False
        if has_years and previous >= 0:
            while text[at] == text[previous + at - start] and text[at] != TAB:
                at += 1
        repeats = at > start and text[at] == TAB and text[previous + at - start] == TAB
        if not repeats:
            at = start
            while not _ends_ngram(text[at]):
                if text[at] == SPACE:
                    at += 1
                    continue
                token = at
                while text[at] > SPACE or not (text[at] == SPACE or _ends_ngram(text[at])):
                    at += 1
                spans[tokens + order, 0], spans[tokens + order, 1] = token, at
                order += 1
                has_tag |= has_years and _has_tag(text, token, at)
        stop = -1
        if text[at] == TAB and (repeats or 0 < order <= HIGHEST_ORDER):
            at, stop = _read_counts(text, at, has_years, years, counts, filled)
        while text[at] == SPACE or text[at] == TAB:
            at += 1
        if text[at] != NEWLINE or (stop < 0 and (repeats or order)):
            broken[faults, 0], broken[faults, 1] = line, start
            faults += 1
            while text[at] != NEWLINE:
                at += 1
        elif has_tag:
            tagged += 1
        elif stop > filled:
            if not repeats:
                orders[ngrams], entries[ngrams] = order, 0
                tokens, ngrams, previous = tokens + order, ngrams + 1, start
            entries[ngrams - 1] += stop - filled
            filled = stop
        at += 1
    return (
        spans[:tokens],
        orders[:ngrams],
        entries[:ngrams],
        years[:filled],
        counts[:filled],
        broken[:faults],
        tagged,
    )


@kernel_helper
def _ends_ngram(byte: int) -> bool:
    return byte in (TAB, NEWLINE, 0)


@kernel_helper
def _has_tag(text: Bytes, start: int, stop: int) -> bool:
    """Whether a token is like `word_NOUN` or `_NOUN_`."""
    if text[start] == _UNDERSCORE and text[stop - 1] == _UNDERSCORE:
        stop -= 1
    for at in range(max(start, stop - 5), stop - 1):
        if text[at] == _UNDERSCORE:
            mask = (np.uint64(1) << np.uint64(8 * (stop - at - 1))) - np.uint64(1)
            suffix = eight_bytes(text, at + 1) & mask
            for tag in _TAGS:
                if suffix == tag:
                    return True
    return False


@kernel_helper
def _read_counts(
    text: Bytes,
    at: int,
    has_years: bool,
    years: NDArray[np.uint16],
    counts: NDArray[np.int64],
    filled: int,
) -> tuple[int, int]:
    """Append the counts after the tab at `at`. Returns where they end in the text, and in
    `counts`; the latter is -1 if they are broken."""
    while True:
        at, count = read_number(text, at + 1)
        between = TAB
        if has_years:
            year, between = count, text[at]
            if not (0 <= year < YEARS and between in (TAB, _COMMA)):
                return at, -1
            at, count = read_number(text, at + 1)
            if text[at] != between:
                return at, -1
            at, volumes = read_number(text, at + 1)
            if volumes < 0:
                return at, -1
            years[filled] = year
        if count < 0:
            return at, -1
        counts[filled] = count
        filled += count > 0
        if between == TAB or text[at] != TAB or text[at + 1] <= SPACE:
            return at, filled

"""Makes the spellings that `spellings.py` describes: marks the tokens, and cuts the pages.

Until the pages are cut, the text between tokens is as it came, and may hold any control character.
So the marks are at first bytes that UTF-8 never uses.
"""

import re
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpusstore.compute.kernels import kernel
from corpusstore.text.junk import LONGEST_WORD
from corpusstore.text.lexicon import Bytes
from corpusstore.text.spellings import (
    AS_WORD,
    CAPITALISED,
    CAPITALS,
    CLOSE,
    MARKS,
    OPEN,
    TOKENS_IN_PAGE,
)
from corpusstore.text.tokenisers import AS_WRITTEN, Normaliser

_MARK_BYTES = bytes(range(0xF8, 0xF8 + len(MARKS)))
AS_WORD_BYTE, _CAPITALISED_BYTE, _CAPITALS_BYTE, SPACED_BYTE, _OPEN_BYTE, _ = _MARK_BYTES
# These turn into those bytes when they are encoded with "surrogateescape".
_AS_WORD, _CAPITALISED, _CAPITALS, _OPEN, _CLOSE = (
    _MARK_BYTES.decode(errors="surrogateescape")[MARKS.index(mark)]
    for mark in (AS_WORD, CAPITALISED, CAPITALS, OPEN, CLOSE)
)
_TO_STORED_MARK = AS_WORD_BYTE - ord(AS_WORD)
_OVERLONG = re.compile(rb"[^\t]{%d,}" % (LONGEST_WORD + 1))
_NEWLINE, _SPACE, _CAPITAL_A, _CAPITAL_Z = b"\n AZ"
_BYTES_AT_ONCE = 64


@kernel
def mark_plain(
    lines: Bytes, offsets: NDArray[np.int64], is_plain: NDArray[np.bool_], keep_case: bool
) -> Bytes:
    """The mark of each line of plain ASCII bytes, and 0 for any line that needs `mark_text`."""
    marks = np.zeros(len(offsets) - 1, np.uint8)
    for i in range(len(marks)):
        start, stop = offsets[i], offsets[i + 1] - 1
        others = capitals = small = 0
        for at in range(start, stop):
            others += not is_plain[lines[at]]
            capitals += _CAPITAL_A <= lines[at] <= _CAPITAL_Z
            small += lines[at] > _CAPITAL_Z
        if others or stop - start > LONGEST_WORD:
            continue
        if keep_case or not capitals:
            marks[i] = AS_WORD_BYTE
        elif capitals == 1 and _CAPITAL_A <= lines[start] <= _CAPITAL_Z:
            marks[i] = _CAPITALISED_BYTE
        elif not small:
            marks[i] = _CAPITALS_BYTE
    return marks


def mark_text(lines: str, normaliser: Normaliser) -> tuple[bytes, bytes]:
    """The words of `lines` with tabs between them, and the lines with a mark for each word."""
    pieces = normaliser.split(lines)
    tokens = pieces[1::2]
    words = normaliser.words(tokens).encode()
    if max(map(len, words.split(b"\t"))) > LONGEST_WORD:
        # All junk shares one word, or it would swell the vocabulary before it is dropped.
        words = _OVERLONG.sub(b"#" * (LONGEST_WORD + 1), words)
    if AS_WRITTEN in lines:
        tokens = [token.rpartition(AS_WRITTEN)[2] for token in tokens]
    pieces[1::2] = map(_mark, tokens, words.decode().split("\t"))
    return words, "".join(pieces).encode(errors="surrogateescape")


def _mark(token: str, word: str) -> str:
    if len(token) > LONGEST_WORD:
        return f"{_OPEN}…{_CLOSE}"
    if token == word:
        return _AS_WORD
    if token == word.capitalize():
        return _CAPITALISED
    return _CAPITALS if token == word.upper() else f"{_OPEN}{token}{_CLOSE}"


@kernel
def is_token(marked: Any) -> Any:
    """Which bytes are the mark of a token, or open one that is written out."""
    return (marked >= AS_WORD_BYTE) & (marked <= _OPEN_BYTE)


def cut_pages(marked: Bytes, position: int, start: int, stop: int) -> list[bytes]:
    """The pages `start` to `stop` in UTF-8, from text whose first mark is that of `position`.

    The text must reach the first mark of page `stop`, or else the end of the corpus.
    """
    first = -(-position // TOKENS_IN_PAGE)
    tidied = np.empty(len(marked), np.uint8)
    edges = np.empty(stop - first + 1, np.int64)
    _tidy(marked, first * TOKENS_IN_PAGE - position, TOKENS_IN_PAGE, tidied, edges)
    if start == 0:
        edges[0] = 0
    own = edges[start - first :].tolist()
    text = tidied[: own[-1]].tobytes()
    return [text[low:high] for low, high in pairwise(own)]


@kernel
def _tidy(marked: Bytes, left: int, page: int, tidied: Bytes, edges: NDArray[np.int64]) -> None:
    """Copy the text with its stored marks and its white space reduced. A page starts after `left`
    marks and then after every `page`. It stops once it has found all `edges` of pages, of which the
    end of the text may be the last."""
    filled, count, previous = 0, 0, np.uint8(AS_WORD_BYTE)
    for start in range(0, len(marked), _BYTES_AT_ONCE):
        stop = min(start + _BYTES_AT_ONCE, len(marked))
        if start and stop - start == _BYTES_AT_ONCE:
            marks = _copy_if_tidy(marked, np.uint64(start), tidied, np.uint64(filled))
            if 0 <= marks <= left:
                filled, left, previous = filled + _BYTES_AT_ONCE, left - marks, marked[stop - 1]
                continue
        for at in range(start, stop):
            byte, joins = marked[at], _joins_space(previous, marked[at])
            previous = byte
            if joins and byte <= _SPACE:
                # A newline outranks a space.
                tidied[filled - 1] = min(tidied[filled - 1], _stored(byte))
                continue
            if joins:
                is_spaced = tidied[filled - 1] == _SPACE
                byte, filled = (
                    np.uint8(SPACED_BYTE if is_spaced else AS_WORD_BYTE),
                    filled - is_spaced,
                )
            left -= is_token(byte)
            if left < 0:
                edges[count], count, left = filled, count + 1, page - 1
                if count == len(edges):
                    return
            tidied[filled] = _stored(byte)
            filled += 1
    edges[count] = filled - (previous <= _SPACE)


@kernel
def _copy_if_tidy(marked: Bytes, start: np.uint64, tidied: Bytes, filled: np.uint64) -> int:
    """Copy `_BYTES_AT_ONCE` and count their marks, or return -1 if white space must be reduced.

    That is seldom so, and a loop without branches runs on vector registers, five times as fast.
    """
    marks, is_untidy = np.uint8(0), False
    for i in range(np.uint64(_BYTES_AT_ONCE)):
        byte = marked[start + i]
        is_untidy |= _joins_space(marked[start + i - np.uint64(1)], byte)
        marks = np.uint8(marks + is_token(byte))
        tidied[filled + i] = _stored(byte)
    return -1 if is_untidy else int(marks)


@kernel
def _joins_space(previous: np.uint8, byte: np.uint8) -> bool:
    is_plain_word = ((byte == AS_WORD_BYTE) & (previous != _NEWLINE)) | (byte == SPACED_BYTE)
    return (previous <= _SPACE) & ((byte <= _SPACE) | is_plain_word)


@kernel
def _stored(byte: np.uint8) -> np.uint8:
    """Control characters become spaces, which frees their codes for the marks."""
    if byte >= AS_WORD_BYTE:
        return np.uint8(byte - _TO_STORED_MARK)
    return byte if byte == _NEWLINE else max(byte, np.uint8(_SPACE))

"""Finds the few places where text may need cleaning, so that clean text costs next to nothing."""

import numpy as np
from numpy.typing import NDArray

from corpusstore.compute.kernels import kernel
from corpusstore.text.lexicon import Bytes
from corpusstore.text.lines import PRINTED_HYPHENS
from corpusstore.text.unspaced import LEADING_BYTES

_LESS, _AMPERSAND, _UNDERSCORE, _HYPHEN, _SPACE, _TAB, _NEWLINE, _RETURN = b"<&_- \t\n\r"
_ZERO, _NINE, _CAPITAL_A, _SLASH, _EXCLAMATION, _QUESTION, _HASH = b"09A/!?#"
# The other hyphens of print, by the last of their bytes.
_SOFT, _UNICODE, _NOT, _DOUBLE = (each.encode()[-1] for each in PRINTED_HYPHENS[1:])
_BYTES_AT_ONCE = 64


def possible_markup(text: bytes) -> list[int]:
    """Where a tag or an entity may start, and where a placeholder may have its underscore."""
    return _find(np.frombuffer(text, np.uint8), True).tolist()


def possible_line_end_hyphens(text: bytes) -> list[int]:
    """Where the last byte of a line may be that of a hyphen that follows a word."""
    return _find(np.frombuffer(text, np.uint8), False).tolist()


def possible_divided_words(text: bytes) -> list[int]:
    """Where a letter of Chinese or Japanese may stand before a space."""
    if not any(lead in text for lead in LEADING_BYTES):
        return []
    every = np.frombuffer(text, np.uint8)
    leads = np.flatnonzero((every[:-3] >= LEADING_BYTES[0]) & (every[:-3] <= LEADING_BYTES[-1]))
    return leads[every[leads + 3] == _SPACE].tolist()


@kernel
def _find(text: Bytes, seeks_markup: bool) -> NDArray[np.uint32]:
    found, count = np.empty(len(text), np.uint32), 0
    for start in range(0, len(text) - 1, _BYTES_AT_ONCE):
        stop = min(start + _BYTES_AT_ONCE, len(text) - 1)
        if stop - start == _BYTES_AT_ONCE and not _has_any(text, np.uint64(start), seeks_markup):
            continue
        for at in range(start, stop):
            if seeks_markup:
                is_found = _may_be_markup(text[at], text[at + 1])
            else:
                is_found = _may_be_hyphen(text[at], text[at + 1]) and _ends_line(text, at)
            if is_found:
                found[count] = at
                count += 1
    return found[:count]


@kernel
def _has_any(text: Bytes, start: np.uint64, seeks_markup: bool) -> bool:
    """Loops without branches run on vector registers, so most text is passed over in blocks."""
    found, one = False, np.uint64(1)
    if seeks_markup:
        for i in range(np.uint64(_BYTES_AT_ONCE)):
            found |= _may_be_markup(text[start + i], text[start + i + one])
    else:
        for i in range(np.uint64(_BYTES_AT_ONCE)):
            found |= _may_be_hyphen(text[start + i], text[start + i + one])
    return found


@kernel
def _may_be_markup(byte: np.uint8, following: np.uint8) -> bool:
    is_name = following >= _CAPITAL_A
    is_sign = (following == _SLASH) | (following == _EXCLAMATION) | (following == _QUESTION)
    opens = (byte == _LESS) & (is_name | is_sign)
    opens |= (byte == _AMPERSAND) & (is_name | (following == _HASH))
    return opens | ((byte == _UNDERSCORE) & (following >= _ZERO) & (following <= _NINE))


@kernel
def _may_be_hyphen(byte: np.uint8, following: np.uint8) -> bool:
    is_rare = (byte == _SOFT) | (byte == _NOT) | (byte == _UNICODE) | (byte == _DOUBLE)
    return ((byte == _HYPHEN) | is_rare) & (following <= _SPACE)


@kernel
def _ends_line(text: Bytes, at: int) -> bool:
    if at == 0 or text[at - 1] <= _NINE:
        return False
    at += 1
    while at < len(text) - 1 and (text[at] == _SPACE or text[at] == _TAB):
        at += 1
    return text[at] == _NEWLINE or text[at] == _RETURN

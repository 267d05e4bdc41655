"""Parses the commonest kind of JSON Lines straight into columns.

Every line must have the same fields in the same order, and each must be a string, a whole number,
true, false or null. Anything else is left to a full parser.
"""

import numpy as np

from corpusstore.compute.kernels import eight_bytes, kernel
from corpusstore.text.columns import Column, Offsets
from corpusstore.text.documents import find_utf8_error
from corpusstore.text.formats.scanning import NEWLINE, SPACE, ZERO, kernel_helper, read_number
from corpusstore.text.lexicon import Bytes, padded

_QUOTE, _BACKSLASH, _OPEN, _CLOSE, _COLON, _COMMA = b'"\\{}:,'
_MINUS, _U = b"-u"
_NULL, _TRUE, _FALSE = (int.from_bytes(word, "little") for word in (b"null", b"true", b"false"))
_UNESCAPED, _HEX = np.zeros(256, np.uint8), np.full(256, -(1 << 16))
_UNESCAPED[list(b'"\\/bfnrt')] = list(b'"\\/\b\f\n\r\t')
_HEX[list(b"0123456789abcdefABCDEF")] = [*range(16), *range(10, 16)]


def parse_flat_json(run: bytes) -> dict[str, Column] | None:
    """Each field's values as text, or None if the lines are not of this simple kind."""
    strings, edges, width = _scan(padded(run), len(run))
    if not width or find_utf8_error(run):
        return None
    cells = Column(strings, edges[:-1], edges[1:])
    names = cells[: 2 * width : 2].decoded()
    columns = {name: cells[2 * at + 1 :: 2 * width] for at, name in enumerate(names)}
    return columns if len(columns) == width else None


@kernel
def _scan(text: Bytes, length: int) -> tuple[Bytes, Offsets, int]:
    """Names and values in turn, where each starts, and the fields of a line; 0 to give up."""
    out, edges = np.empty(length + 8, np.uint8), np.empty(length // 2 + 2, np.int64)
    at = count = cells = edges[0] = 0
    while at < length:
        first, at = count, _after_spaces(text, at)
        mark = _OPEN
        while text[at] == mark:
            at, is_name = _after_spaces(text, at + 1), mark != _COLON
            if text[at] == _QUOTE:
                at, edges[count + 1] = _copy_string(text, at + 1, out, edges[count])
            elif is_name:
                at = -1
            else:
                at, edges[count + 1] = _copy_literal(text, at, out, edges[count])
            if at < 0 or (is_name and cells and not _is_same(out, edges, count, count - cells)):
                return out, edges, 0
            at, count, mark = _after_spaces(text, at), count + 1, _COLON if is_name else _COMMA
        cells = cells or count
        if mark != _COMMA or text[at] != _CLOSE or count - first != cells:
            return out, edges, 0
        at = _after_spaces(text, at + 1) + 1
        if text[at - 1] != NEWLINE:
            return out, edges, 0
    return out, edges[: count + 1], cells // 2


@kernel_helper
def _after_spaces(text: Bytes, at: int) -> int:
    while text[at] == SPACE:
        at += 1
    return at


@kernel_helper
def _is_same(out: Bytes, edges: Offsets, one: int, other: int) -> bool:
    size = edges[one + 1] - edges[one]
    if size != edges[other + 1] - edges[other]:
        return False
    while size and out[edges[one] + size - 1] == out[edges[other] + size - 1]:
        size -= 1
    return size == 0


@kernel_helper
def _copy_literal(text: Bytes, at: int, out: Bytes, filled: int) -> tuple[int, int]:
    """Copy a number, true, false or null. Return its end in `text` (or -1) and in `out`."""
    word, stop = np.int64(eight_bytes(text, at)), at
    if word & 0xFFFFFFFF == _NULL:
        return at + 4, filled
    if word & 0xFFFFFFFF == _TRUE:
        stop += 4
    elif word & 0xFFFFFFFFFF == _FALSE:
        stop += 5
    else:
        digits = at + (text[at] == _MINUS)
        stop = read_number(text, digits)[0]
        if not 0 < stop - digits < 100 or (text[digits] == ZERO and stop > at + 1):
            return -1, filled
    for i in range(stop - at):
        out[filled + i] = text[at + i]
    return stop, filled + stop - at


@kernel_helper
def _copy_string(text: Bytes, start: int, out: Bytes, filled: int) -> tuple[int, int]:
    """Copy a string from after its first quote. Return its end in `text` (or -1) and in `out`."""
    one = np.uint64(1)  # Unsigned indices spare the test for negative ones.
    at, to = np.uint64(start), np.uint64(filled)
    while text[at] != _QUOTE:
        if text[at] < SPACE:
            return -1, filled
        if text[at] != _BACKSLASH:
            out[to] = text[at]
            at, to = at + one, to + one
        elif _UNESCAPED[text[at + one]]:
            out[to] = _UNESCAPED[text[at + one]]
            at, to = at + one + one, to + one
        else:
            escape = int(np.int64(at))
            code, low, used = _code_unit(text, escape), _code_unit(text, escape + 6), 6
            if 0xD800 <= code < 0xDC00 <= low < 0xE000:
                code, used = 0x10000 + ((code & 0x3FF) << 10) + (low & 0x3FF), 12
            if code < 0 or 0xD800 <= code < 0xE000:
                return -1, filled
            at, to = at + np.uint64(used), np.uint64(_write_utf8(code, out, int(np.int64(to))))
    return int(np.int64(at)) + 1, int(np.int64(to))


@kernel_helper
def _code_unit(text: Bytes, at: int) -> int:
    """The value of an escape such as \\u00e9, or a negative number."""
    code = 0 if text[at] == _BACKSLASH and text[at + 1] == _U else -(1 << 16)
    for i in range(2, 6):
        code = 16 * code + _HEX[text[at + i]]
    return code


@kernel_helper
def _write_utf8(code: int, out: Bytes, to: int) -> int:
    more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000)
    out[to] = (0xFF80 >> more if more else 0) & 0xFF | code >> 6 * more
    for i in range(1, more + 1):
        out[to + i] = 0x80 | (code >> 6 * (more - i)) & 0x3F
    return to + more + 1

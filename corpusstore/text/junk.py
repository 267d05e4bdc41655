"""Runs of junk, such as base64. Each keeps one position, but is no word."""

import re
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from corpusstore.compute.kernels import bytes_between, count_bits, kernel

LONGEST_WORD = 255
_KEPT = LONGEST_WORD + 1
_RUN = re.compile(rb"(?<![\w+/-])[\w+/-]{%d,}" % _KEPT)
_ALPHANUMERIC = re.compile(rb"(?<![^\W_])([^\W_]{%d})[^\W_]+" % _KEPT)
_LOWER = bytes(range(ord("a"), ord("z") + 1))
_JOINED = bytes.maketrans(b"+/-_", b"aaAA")
_NEWLINE, _RETURN, _PLUS, _SMALL_Z = b"\n\r+z"
# Mail wraps base64 at 76 columns or fewer, and PEM at 64. Four such lines make a block, if the
# first is not all of one case or all letters, as a checksum or a gene is, nor words, as a path is.
_LINE = rb"[A-Za-z0-9+/]{60,76}+(?!\S)"
_WORDS = rb"(?:[A-Z]?[a-z]{2,}+|[A-Z]++(?![a-z])|[0-9+/])++(?!\S)"
_MIXED = rb"(?=%b)(?=\S*[a-z])(?=\S*[A-Z])(?=\S*[0-9+/])(?!%b)" % (_LINE, _WORDS)
# A block may end with a full line, so that the next could as well start with a word.
_SHORT_LINE = rb"\n(?!%b)(?:[A-Za-z0-9+/]{2}[A-Za-z0-9+/=]{2}){1,19}+(?!\S)" % _WORDS
_BLOCK = re.compile(rb"(?m)^(%b%b(?:\n%b){3})(?:\n%b)*+(%b)?" % (_MIXED, *[_LINE] * 3, _SHORT_LINE))
_LAST_LINES = re.compile(rb"(?m)^%b(?:\n%b){0,3}\Z" % (_LINE, _LINE))


def with_base64_joined(text: bytes) -> bytes:
    """`text`, as long as before, with letters for the signs that would cut base64 into words."""
    if not _may_hold_run(np.frombuffer(text, np.uint8), 0):
        return text
    return _RUN.sub(lambda run: run[0].translate(_JOINED) if _is_random(run[0]) else run[0], text)


def may_hold_block(text: bytes) -> bool:
    """True wherever `text` has base64 in lines, and seldom elsewhere."""
    return _may_hold_run(np.frombuffer(text, np.uint8), 6)


def with_blocks_joined(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """The text with one overlong word for each block of base64. Pieces end before whitespace."""
    held = b""
    for piece in pieces:
        text = held + piece
        if has_blocks := may_hold_block(text):
            text = _BLOCK.sub(rb"\1\2", text)
        # These may begin a block, or stand for one, that goes on in the next piece.
        last = _LAST_LINES.search(text, max(len(text) - 4 * 77, 0))
        cut = len(text[: last.start()].rstrip()) if last else len(text)
        text, held = text[:cut], text[cut:]
        yield _BLOCK.sub(b"A" * _KEPT, text) if has_blocks else text
    if held:
        yield _BLOCK.sub(b"A" * _KEPT, held)


@kernel
def _may_hold_run(text: NDArray[np.uint8], line_ends: int) -> bool:
    """A quick test that is true for any text with a long run of base64.

    Every such run covers an aligned window of 120 bytes, which holds at most `line_ends` bytes of
    line ends. Prose fails in the first half of each window.
    """
    for window in range(0, len(text) - 119, 120):
        ends = np.int64(0)
        for start, overlap in (window, 0), (window + 56, 8):
            is_end = bytes_between(text, start, _NEWLINE, _NEWLINE)
            is_end |= bytes_between(text, start, _RETURN, _RETURN)
            ends += np.int64(count_bits(is_end >> np.uint64(overlap)))
            if ~(is_end | bytes_between(text, start, _PLUS, _SMALL_Z)) or ends > line_ends:
                break
        else:
            return True
    return False


def _is_random(run: bytes) -> bool:
    """Words that are joined, as in a URL, are mostly stretches of one case."""
    longest = max(map(len, re.split(rb"[+/_-]", run)))
    cases = (len(run) - len(run.translate(None, case)) for case in (_LOWER, _LOWER.upper()))
    # Such stretches make about a sixth of base64.
    in_words = sum(map(len, re.findall(rb"[A-Z]?[a-z]{3,}", run)))
    return longest >= 32 and min(cases) >= len(run) // 20 and in_words < 0.4 * len(run)


def shortened(text: bytes) -> bytes:
    """`text` with each run of junk cut to the least that is still too long for a word."""
    return _ALPHANUMERIC.sub(rb"\1", with_base64_joined(text))

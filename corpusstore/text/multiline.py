"""Finds the few records that need segmenting, so that the others can be passed on as they are."""

import numpy as np
from numpy.typing import NDArray

from corpusstore.compute.kernels import kernel
from corpusstore.text.documents import HEAD
from corpusstore.text.lexicon import Bytes
from corpusstore.text.lines import count_lines
from corpusstore.text.segments import FEWEST_FLOWING, NARROWEST, WIDEST

_NEWLINE, _RETURN, _SPACE, _STOP, _EXCLAMATION, _QUESTION = b"\n\r .!?"


def records_to_segment(joined: bytes, edges: NDArray[np.int64], boundary: str) -> list[int]:
    """The indices of the records whose lines may not be their segments.

    Each record lies between two `edges` of `joined`, after a newline.
    """
    has_returns = b"\r" in joined
    if not has_returns and (boundary == "line" or count_lines(joined) < len(edges)):
        return []
    text = np.frombuffer(joined, np.uint8)
    if has_returns or boundary != "auto":
        is_end = (text == _NEWLINE) | (text == _RETURN)
        return np.flatnonzero(np.diff(np.searchsorted(np.flatnonzero(is_end), edges)) > 1).tolist()
    ends = np.append(np.flatnonzero(text == _NEWLINE), len(text))
    return np.flatnonzero(_may_be_wrapped(text, ends, np.searchsorted(ends, edges))).tolist()


@kernel
def _may_be_wrapped(
    text: Bytes, ends: NDArray[np.intp], firsts: NDArray[np.intp]
) -> NDArray[np.bool_]:
    """True wherever `is_hard_wrapped` is: the margin is in range and most lines run on, or
    enough do so in a text of several paragraphs."""
    found = np.zeros(len(firsts) - 1, np.bool_)
    for record in range(len(found)):
        lines, narrow, wide, continued, run_on = 0, 0, 0, 0, 0
        paragraphs = 0
        last = 0  # The last byte of the line before, unless that is blank.
        for line in range(firsts[record], firsts[record + 1]):
            start, stop = ends[line] + 1, ends[line + 1]
            while stop > start and (text[stop - 1] == _SPACE or 9 <= text[stop - 1] <= 13):
                stop -= 1
            if stop > start:
                # No character has more than four bytes, and all but its first start with bits 10.
                width = 0
                for byte in text[start : min(stop, start + 4 * WIDEST + 4)]:
                    width += (byte & 0xC0) != 0x80
                lines, narrow, wide = (
                    lines + 1,
                    narrow + (width < NARROWEST),
                    wide + (width > WIDEST),
                )
                continued, paragraphs = continued + (last != 0), paragraphs + (last == 0)
                run_on += last != 0 and last != _STOP and last != _EXCLAMATION and last != _QUESTION
            last = text[stop - 1] if stop > start else 0
        is_in_range = narrow <= lines * 9 // 10 < lines - wide
        is_long = ends[firsts[record + 1]] - ends[firsts[record]] > HEAD
        has_prose = paragraphs > 1 and run_on >= FEWEST_FLOWING and lines * 9 // 10 < lines - wide
        found[record] = is_long or has_prose or (is_in_range and run_on >= max(2, 0.6 * continued))
    return found

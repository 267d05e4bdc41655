"""Where punctuation stands between two tokens, as a corpus's spellings record it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpusstore.storage.kinds import CorpusResult
from corpusstore.text.spellings import CLOSE, OPEN, SPACED, TOKENS_IN_PAGE

# What may stand between two words of a phrase: one space or one hyphen.
_JOINS = [
    each.encode()
    for each in " -\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{HYPHEN}\N{NON-BREAKING HYPHEN}"
]
_MARGIN = max(map(len, _JOINS)) + 1


def has_pause(text: str) -> bool:
    """Whether this text between two tokens is more than a space or a hyphen."""
    return bool(text.strip()) and text.encode(errors="replace") not in _JOINS


def pauses(corpus: CorpusResult, start: int, stop: int) -> NDArray[np.bool_]:
    """Whether punctuation stands before each of these positions. The first has no token before
    it here, and so counts as a pause. A corpus without spellings shows no others."""
    found = np.zeros(stop - start, bool)
    if corpus.spelling is not None:
        first = start // TOKENS_IN_PAGE
        pages = corpus.spelling[first : (stop - 1) // TOKENS_IN_PAGE + 1]
        every = _pauses("".join([" " * _MARGIN, *pages]).encode())
        found = every[start - first * TOKENS_IN_PAGE :][: stop - start]
    found[0] = True
    return found


def _pauses(spellings: bytes) -> NDArray[np.bool_]:
    """For each mark in the spellings, which start with `_MARGIN` spaces."""

    def before(values: NDArray[Any], distance: int) -> NDArray[Any]:
        return values[_MARGIN - distance : len(values) - distance]

    text = np.frombuffer(spellings, np.uint8)
    ends_token = (text <= ord(SPACED)) | (text == ord(CLOSE))
    is_joined = np.zeros(len(text) - _MARGIN, bool)
    for join in (each for each in _JOINS if each[-1] in spellings):
        fits = before(ends_token, len(join) + 1)
        for i, byte in enumerate(join):
            fits = fits & (before(text, len(join) - i) == byte)
        is_joined |= fits
    own = before(text, 0)
    # This mark brings a space of its own, so a hyphen before it is a dash.
    is_joined &= own != ord(SPACED)
    is_joined |= before(ends_token, 1)
    return ~is_joined[own <= ord(OPEN)]

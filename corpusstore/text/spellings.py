"""How a corpus keeps its text as it was written, and how that text is restored.

The tokens already say which words the text has. So the *spellings* are the text with a mark in
place of each token, which says how that token's word was written. This takes a fraction of the
room of the text, and needs no table that would grow with the corpus.

The spellings are stored in pages of `TOKENS_IN_PAGE` marks. Each page but the first starts with
a mark. Every run of white space is one space, or one newline if a segment ends there.
"""

import re
from collections.abc import Callable, Iterable

TOKENS_IN_PAGE = 1024
# The token is its word, that word capitalised, or that word in capitals.
AS_WORD, CAPITALISED, CAPITALS = "\1\2\3"
# This is short for a space and `AS_WORD`, which make up most of any text.
SPACED = "\4"
# Any other token is written out between these two.
OPEN, CLOSE = "\5\6"
MARKS = AS_WORD + CAPITALISED + CAPITALS + SPACED + OPEN + CLOSE

_CASES: dict[str, Callable[[str], str]] = {
    AS_WORD: str,
    CAPITALISED: str.capitalize,
    CAPITALS: str.upper,
}
_TOKEN = re.compile(f"([{AS_WORD}-{CAPITALS}]|{OPEN}[^{CLOSE}]*{CLOSE})")


def restore(spellings: str, first: int, words: Iterable[str]) -> str:
    """The text of the tokens from mark number `first` on, given their words.

    It includes the punctuation that goes with the first and the last of them, so `spellings` must
    reach from the token before them to the one after, where there are such.
    """
    # The end of the corpus is also that of a segment.
    pieces = _TOKEN.split(spellings.replace(SPACED, f" {AS_WORD}") + "\n")
    gaps, marks = pieces[::2], pieces[1::2]
    text = [_divide(gaps[first])[1]]
    for at, word in enumerate(words, first):
        mark = marks[at]
        text += _CASES[mark](word) if mark in _CASES else mark[1:-1], gaps[at + 1]
    text[-1] = _divide(text[-1])[0]
    return "".join(text).strip(" \n")


def _divide(gap: str) -> tuple[str, str]:
    """The parts of the text between two tokens that go with the first and with the second."""
    if "\n" in gap:
        return gap.partition("\n")[0], gap.rpartition("\n")[2]
    before, space, after = gap.rpartition(" ")
    return (before, after) if space else (gap, "")

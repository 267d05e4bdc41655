"""Where plain text can be divided among workers, without changing what cleaning makes of it."""

import re
from itertools import pairwise
from typing import BinaryIO

from corpusstore.text.hyphens import LONGEST_BREAK
from corpusstore.text.markup import LONGEST_MARKUP
from corpusstore.text.suspects import possible_line_end_hyphens, possible_markup
from corpusstore.text.unspaced import WRAP

# Never what could be a line of base64, since its block must stay whole.
_WORD_END = re.compile(rb"(\s\S{1,59}|[^\s\w+/])(?=\s)")
_WRAP = re.compile(WRAP)
_SEARCHED = 1 << 20


def safe_cut(file: BinaryIO, earliest: int) -> int | None:
    """The start of some white space soon after `earliest` that lies in no markup or broken word.

    Only a place beyond the reach of all that looks like markup is sure to lie in none.
    """
    offset = file.seek(max(earliest - LONGEST_MARKUP, 0))
    text = file.read(_SEARCHED)
    for opening, following in pairwise([-LONGEST_MARKUP, *possible_markup(text), len(text)]):
        start = max(opening + LONGEST_MARKUP, earliest - offset)
        for word in _WORD_END.finditer(text, start, following):
            before = text[max(word.end() - LONGEST_BREAK, 0) : word.end()]
            if not (possible_line_end_hyphens(before + b"\n") or _WRAP.match(text, word.end())):
                return offset + word.end()
    return None

"""Where plain text can be divided among workers, without changing what cleaning makes of it."""

import re
from itertools import pairwise

from corpusstore.text.hyphens import HYPHENS
from corpusstore.text.markup import LONGEST_MARKUP
from corpusstore.text.suspects import possible_markup
from corpusstore.text.unspaced import WRAP

# Never what could be a line of base64, since its block must stay whole.
_WORD_END = re.compile(rb"(\s\S{1,59}|[^\s\w+/])(?=\s)")
_WRAP = re.compile(WRAP)


def safe_cut(text: bytes) -> int | None:
    """The start of some white space that lies in no markup and follows no broken word.

    `text` may start anywhere, so only a place beyond the reach of all markup is sure to be free.
    """
    for opening, following in pairwise([0, *possible_markup(text), len(text)]):
        for word in _WORD_END.finditer(text, opening + LONGEST_MARKUP, following):
            if not (text.endswith(HYPHENS, 0, word.end()) or _WRAP.match(text, word.end())):
                return word.end()
    return None

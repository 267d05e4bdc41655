"""Scripts that are written without spaces, whose words ICU finds with its dictionaries."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

# Chinese and Japanese share some letters, such as ー and 々, which belong to no script alone.
_SCRIPTS = r"\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[[{_SCRIPTS}]&&[\p{{L}}\p{{Nl}}]]"
_RUN = rf"(?V1)({_LETTER}[{_LETTER}\p{{M}}]*)"
# Those scripts lie within these ranges, which are sought many times as fast.
_RANGES = "\u0e00-\u109f\u1780-\u17ff\u3005-\uabff\uf900-\U0003ffff"
# This noncharacter follows letters that the text itself has made one word, until it is tokenised.
_WHOLE = "\ufdd0"
_CANDIDATE = rf"([{_RANGES}][{_RANGES}\u0300-\u036f\U000e0100-\U000e01ef]*)"
# A line end between two kana or ideographs, in UTF-8, and its bytes together with theirs.
_WIDE = rb"(?:\xe3[\x81-\x83]|[\xe4-\xe9][\x80-\xbf])[\x80-\xbf]"
WRAP, _LONGEST_WRAP = rb"(?<=%b) ?\r?\n(?=%b)" % (_WIDE, _WIDE), 9
LEADING_BYTES = range(0xE3, 0xEA)
_SPACE_BETWEEN, _WIDE_RUN = rb" (?<=%b ) *+%b" % (_WIDE, _WIDE), rb"(?:%b)++" % _WIDE
# Chinese and Japanese words have under two letters on average, and clauses or verses over four.
_MEAN_WORD_LETTERS, _FEWEST_SPACES = 3, 2


def with_words_parted(text: str, separator: str) -> str:
    """`text` with `separator` around each word of such a script."""
    if text.isascii() or len(parts := re.split(_CANDIDATE, text)) == 1:
        return text
    undivided = [at for at in range(1, len(parts), 2) if _WHOLE not in parts[at]]
    parted = _parted("\n".join(parts[at] for at in undivided), separator).split("\n")
    for at, words in zip(undivided, parted, strict=False):
        parts[at] = words
    return "".join(parts).replace(_WHOLE, "")


def _parted(text: str, separator: str) -> str:
    """ICU sees each run of letters alone, so its words do not depend on what stands around it."""
    import regex

    if len(parts := regex.split(_RUN, text)) == 1:
        return text
    from icu4py.breakers import WordBreaker

    words = separator.join(WordBreaker("\n".join(parts[1::2]), "und"))
    parts[1::2] = words.split(f"{separator}\n{separator}")
    return separator.join(parts)


def is_divided(head: bytes) -> bool:
    """Whether a document of Chinese or Japanese already has spaces between its words."""
    # Three bytes make a letter. A few names in another language show nothing of how a text goes on.
    letters = sum(head.count(lead) for lead in LEADING_BYTES if lead in head)
    letters -= letters and head.count(b"\xe3\x80")  # Those are punctuation.
    if 3 * letters <= len(head) / 3:
        return False
    spaces, words = (len(re.findall(each, head)) for each in (_SPACE_BETWEEN, _WIDE_RUN))
    return spaces >= max(_FEWEST_SPACES, words / 3) and letters <= _MEAN_WORD_LETTERS * words


def with_words_kept(piece: bytes) -> bytes:
    """Divided text, marked so that `with_words_parted` leaves its words as they are."""
    return re.sub(_WIDE_RUN, rb"\g<0>%b" % _WHOLE.encode(), piece)


def has_wrapped_lines(text: bytes) -> bool:
    """Whether a line ends between two letters of Chinese or Japanese."""
    # Other text seldom has a line that starts with such a letter, which is far quicker to seek.
    return bool(re.search(rb"\n[\xe3-\xe9]", text) and re.search(WRAP, text))


def with_lines_joined(pieces: Iterable[bytes], cleaned: Counter[str]) -> Iterator[bytes]:
    """Wrapped Chinese or Japanese, whose lines may end anywhere, without those line ends.

    Pieces may be cut anywhere.
    """
    held = b""
    for piece in pieces:
        text, count = re.subn(WRAP, b"", held + piece)
        cleaned["lines of Chinese or Japanese joined"] += count
        yield text[:-_LONGEST_WRAP]
        held = text[-_LONGEST_WRAP:]
    yield held

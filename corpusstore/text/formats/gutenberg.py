"""Project Gutenberg's header and licence, which would be counted once for every book."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain

REASON = "Project Gutenberg headers and footers"
# No header or footer is this long, so a stray marker cannot cost more text than this.
_REACH = 40_000
_NAME = rb"(?:(?:THE|THIS) +)?(?:COPYRIGHTED +)?PROJECT GUTENBERG(?s:.{0,300}?)\*\*\*"
_START = re.compile(rb"\*\*\* ?(?i:START OF %s)|\*END[* ]THE SMALL PRINT![^\r\n]*" % _NAME)
_END = re.compile(
    rb"\*\*\* ?(?i:END OF %s)" % _NAME
    + rb"|(?<![^\r\n])End [Oo]f (?:[Tt]h(?:e|is) )?Project Gutenberg[^\r\n]*"
)
_TITLE = re.compile(rb"(?<![^\r\n])[^\r\n]{0,60}Project Gutenberg", re.I)
_LAST_WORDS = re.compile(rb"newsletter\s+to\s+hear\s+about\s+new\s+eBooks\.")


def is_book(text: bytes) -> bool:
    """Whether a header ends in `text`."""
    return b"*" in text and _START.search(text) is not None


def without_licence(pieces: Iterable[bytes], note: Callable[[str], None]) -> Iterator[bytes]:
    """The text of one book, or of several that were joined into one file."""
    held = b""
    for piece in chain(pieces, [None]):
        held += piece or b""
        # What lies near the end may belong to a header or footer that is not yet in sight.
        margin = 0 if piece is None else 2 * _REACH
        while (span := _licence(held)) and span[0] < len(held) - margin:
            yield held[: span[0]]
            held = held[span[1] :]
            note(REASON)
        cut = max(len(held) - margin, 0)
        yield held[:cut]
        held = held[cut:]


def _licence(text: bytes) -> tuple[int, int] | None:
    """Where the first header or footer starts and stops."""
    if b"PROJECT GUTENBERG" not in text and b"Project Gutenberg" not in text:
        return None
    start, end = _START.search(text), _END.search(text)
    if end and not (start and start.start() < end.start()):
        reach = min(end.end() + _REACH, start.start() if start else len(text))
        if last := _LAST_WORDS.search(text, end.end(), reach):
            return end.start(), last.end()
        return end.start(), reach if reach < end.end() + _REACH else end.end()
    if start is None:
        return None
    title = _TITLE.search(text, max(start.start() - _REACH, 0), start.end())
    return min(title.start(), start.start()) if title else start.start(), start.end()

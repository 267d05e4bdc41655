"""Where a document's segments end."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from corpusstore.errors import InputError
from corpusstore.text.documents import HEAD
from corpusstore.text.junk import shortened, with_blocks_joined
from corpusstore.text.lines import with_newlines

# The margins at which people wrap text, in characters.
NARROWEST, WIDEST = 35, 135
LONGEST_RUN = 1 << 22
_BLANK_LINE = re.compile(rb"\n[ \t\f\v]*\n")
_SPACES = b" \n\t\r\f\v"
_CLOSERS = "\"')]}»”’_*"
_SENTENCE_ENDS = ".!?…।؟"
_INNER_SENTENCE_END = re.compile(rf"[{_SENTENCE_ENDS}][{re.escape(_CLOSERS)}]*\s+\w")


def segmented(pieces: Iterable[bytes], boundary: str, label: str) -> Iterator[bytes]:
    """The same text, in pieces that end between words, with newlines only where segments end."""
    for piece in with_blocks_joined(map(with_newlines, between_words(pieces, label))):
        if boundary == "paragraph":
            yield b"\n".join(each.replace(b"\n", b" ") for each in _BLANK_LINE.split(piece))
        else:
            yield piece if boundary == "line" else piece.replace(b"\n", b" ")


def between_words(pieces: Iterable[bytes], label: str) -> Iterator[bytes]:
    """Cut just before runs of whitespace, so that no word, CRLF or blank line is cut in two."""
    pending = b""
    for piece in pieces:
        # What follows the last whole word may go on in the next piece.
        gap = 0
        for space in _SPACES:  # Each search covers only what follows the last find.
            gap = max(gap, pending.rfind(space, gap))
        if whole := pending[:gap].rstrip():
            yield whole
        pending = pending[len(whole) :]
        if len(pending) > LONGEST_RUN and len(pending := shortened(pending)) > LONGEST_RUN // 2:
            raise InputError(
                f"{label} runs for over {LONGEST_RUN:,} bytes without a break between words; "
                "check that it is text, with spaces or line ends."
            )
        pending += piece
    yield pending


def is_hard_wrapped(head: bytes) -> bool:
    """Whether lines end because they reached a margin, and not because the text paused."""
    if head.count(b"\n") + head.count(b"\r") < 2:
        return False
    lines = [
        line.rstrip().decode(errors="replace") for line in with_newlines(head[:HEAD]).splitlines()
    ]
    widths = sorted(len(line) for line in lines if line)
    margin = widths[len(widths) * 9 // 10] if widths else 0
    if not NARROWEST <= margin <= WIDEST:
        return False
    continued = [(line, after.lstrip()) for line, after in pairwise(lines) if line and after]
    # Each line that stops in mid-sentence: how long it would be with the next word, and that word.
    run_on = [
        (len(line) + 1 + len(word := after.partition(" ")[0]), word)
        for line, after in continued
        if not line.rstrip(_CLOSERS).endswith(tuple(_SENTENCE_ENDS))
    ]
    if sum(length >= 0.85 * margin for length, _ in run_on) < max(2, 0.6 * len(continued)):
        return False
    # Lines of even length could also be tweets or a concordance. Wrapped prose shows itself by
    # paragraphs that end in short lines, too many to be strays.
    short_ends = sum(0 < len(line) < 0.7 * margin and not after for line, after in pairwise(lines))
    if short_ends >= max(4, 0.02 * len(widths)):
        return True
    # Failing that, the margin must be exact, and sentences must flow across the line ends.
    exact = widths[len(widths) * 98 // 100]
    return (
        sum(length > exact for length, _ in run_on) >= 0.9 * len(run_on)
        and sum(not word[0].isupper() for _, word in run_on) >= 0.5 * len(run_on)
        and sum(bool(_INNER_SENTENCE_END.search(line)) for line in lines) >= 0.1 * len(widths)
    )

"""Where a document's segments end."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise

from corpusstore.errors import InputError
from corpusstore.text.documents import HEAD
from corpusstore.text.junk import shortened
from corpusstore.text.lines import with_newlines

# The margins at which people wrap text, in characters.
NARROWEST, WIDEST = 35, 135
LONGEST_RUN = 1 << 22
_BLANK_LINE = re.compile(rb"\n[ \t\f\v]*\n")
_SPACES = b" \n\t\r\f\v"
_CLOSERS = "\"')]}»”’_*」』"
_SENTENCE_ENDS = ".!?…।؟。！？"
# Wrapped prose among verse must have at least so many line ends within its sentences.
FEWEST_FLOWING = 6
_INNER_SENTENCE_END = re.compile(rf"[{_SENTENCE_ENDS}][{re.escape(_CLOSERS)}]*\s+\w")


def segmented(pieces: Iterable[bytes], boundary: str) -> Iterator[bytes]:
    """The same text, with newlines only where segments end. Pieces end before white space."""
    for piece in pieces:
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


def is_hard_wrapped(head: bytes, among_verse: bool = True) -> bool:
    """Whether lines end because they reached a margin, and not because the text paused.

    With `among_verse`, it is enough that the paragraphs of prose between other lines do.
    """
    *whole, rest = with_newlines(head[:HEAD]).split(b"\n")
    if len(whole) < 2:
        return False
    lines = [line.rstrip().decode(errors="replace") for line in [*whole, *filter(None, [rest])]]
    widths = sorted(len(line) for line in lines if line)
    margin = widths[len(widths) * 9 // 10] if widths else 0
    if margin > WIDEST:
        return False
    if margin >= NARROWEST and _are_most_wrapped(lines, widths, margin):
        return True
    paragraphs = [list(own) for is_filled, own in groupby(lines, bool) if is_filled]
    if not among_verse or len(paragraphs) < 2:
        return False
    flowing = [count for count in map(_flowing_line_ends, paragraphs) if count]
    return len(flowing) > 1 and sum(flowing) >= max(FEWEST_FLOWING, 0.1 * len(widths))


def _flowing_line_ends(lines: list[str]) -> int:
    """How many lines of a paragraph end within a sentence, or 0 unless it is wrapped prose.

    Each line of that is full, and unlike verse the next seldom starts with a capital. Unlike a
    list of items of even length, it ends as a sentence does, or with the colon before a quotation.
    """
    if len(lines) < 3 or not NARROWEST <= (margin := max(map(len, lines))) <= WIDEST:
        return 0
    if not (_ends_sentence(lines[-1]) or lines[-1].rstrip("-—").endswith((":", ","))):
        return 0
    ends = [(line, after.lstrip().partition(" ")[0]) for line, after in pairwise(lines)]
    if any(len(line) + 1 + len(word) < 0.95 * margin for line, word in ends):
        return 0
    count = sum(not (_ends_sentence(line) or word[:1].isupper()) for line, word in ends)
    return count if 2 * count >= len(ends) else 0


def _ends_sentence(line: str) -> bool:
    return line.rstrip(_CLOSERS).endswith(tuple(_SENTENCE_ENDS))


def _are_most_wrapped(lines: list[str], widths: list[int], margin: int) -> bool:
    """`widths` are those of the lines that are not blank, in rising order."""
    continued = [(line, after.lstrip()) for line, after in pairwise(lines) if line and after]
    # Each line that stops in mid-sentence: how long it would be with the next word, and that word.
    run_on = [
        (len(line) + 1 + len(word := after.partition(" ")[0]), word)
        for line, after in continued
        if not _ends_sentence(line)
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

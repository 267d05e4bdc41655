"""Finds the paragraphs, running heads and footnotes of printed pages, from where lines stand."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from corpusstore.text.documents import NOTES, RUNNING_HEADS

_NUMBER = re.compile(r"\d+|^[ivxlc]+$")
_ENDS_SENTENCE = re.compile(r"""[.!?:…。！？]["'”’»«“)\]]*$""")
# A running head stands in the same place on at least this many pages, or on all of fewer.
_REPEATS = 3


class Line(NamedTuple):
    """Lengths are in points, from the page's lower left. `marks` are spans of raised numbers."""

    text: str
    left: float
    right: float
    bottom: float
    height: float
    marks: tuple[tuple[int, int], ...] = ()


def running_text(pages: list[list[Line]], skip: Callable[[str, int], None]) -> str:
    """The lines of all pages, with a blank one after each paragraph."""
    pitch = _commonest(
        round((line.bottom - after.bottom) / line.height, 1)
        for page in pages
        for line, after in pairwise(page)
        if line.height > 0
        and line.bottom - after.bottom > line.height / 2
        and _runs_on(line, after)
    )
    pitch = pitch or 1.2
    bodies = [_without_notes(page, skip) for page in _without_running_heads(pages, pitch, skip)]
    lines = [each for page in bodies for each in zip(page, _margins(page), strict=True)]
    text = []
    for (line, margin), (after, next_margin) in pairwise([*lines, *lines[-1:]]):
        is_end = _ends_paragraph(line, after, pitch, margin, next_margin)
        text += [line.text, "\n\n" if is_end else "\n"]
    return "".join(text)


def _commonest(values: Iterable[float]) -> float:
    return next((value for value, _ in Counter(values).most_common(1)), 0)


def _runs_on(line: Line, after: Line) -> bool:
    """Whether the words alone suggest that a sentence goes on in the next line."""
    return not _ENDS_SENTENCE.search(line.text[-4:]) and not after.text[0].isupper()


def _without_running_heads(
    pages: list[list[Line]], pitch: float, skip: Callable[[str, int], None]
) -> Iterator[list[Line]]:
    """They stand apart at the top or the foot, and recur there but for their numbers."""

    def key(line: Line) -> tuple[str, int]:
        return _NUMBER.sub("0", line.text), round(line.bottom / 4)

    edges = [_edge_lines(page, pitch) for page in pages]
    repeats = Counter(each for lines in edges for each in set(map(key, lines)))
    least = max(min(_REPEATS, sum(map(bool, pages))), 2)
    for page, lines in zip(pages, edges, strict=True):
        heads = {each for each in lines if repeats[key(each)] >= least or each.text.isdecimal()}
        skip(RUNNING_HEADS, len(heads))
        yield [line for line in page if line not in heads] if heads else page


def _edge_lines(page: list[Line], pitch: float) -> list[Line]:
    """Up to two lines at the top and at the foot, if more than the usual space sets them off."""
    ordered, found = sorted(page, key=lambda line: line.bottom), []
    for lines in (ordered[:3], ordered[:-4:-1]):
        gaps = [abs(line.bottom - inner.bottom) / inner.height for line, inner in pairwise(lines)]
        found += lines[: next((i for i, gap in enumerate(gaps, 1) if gap > 1.3 * pitch), 0)]
    return found if len(page) > 1 else page


def _without_notes(page: list[Line], skip: Callable[[str, int], None]) -> list[Line]:
    """Footnotes are the last lines, in smaller type, from the one that repeats a raised number."""
    marked = [line for line in page if line.marks]
    if not marked:
        return page
    numbers = "|".join(line.text[start:stop] for line in marked for start, stop in line.marks)
    small = len(page)
    while small and page[small - 1].height < 0.95 * marked[0].height:
        small -= 1
    notes = [i for i in range(small, len(page)) if re.match(rf"({numbers})(?!\d)", page[i].text)]
    if not notes:
        return page
    skip(NOTES, len(notes))
    return [_without_marks(line) for line in page[: notes[0]]]


def _without_marks(line: Line) -> Line:
    text = line.text
    for start, stop in reversed(line.marks):
        text = text[:start] + text[stop:]
    return line._replace(text=text)


def _margins(page: list[Line]) -> Iterator[tuple[float, float]]:
    """The left and right edge of each line's column, which ends where the text jumps upwards."""
    tops = [i for i, (a, b) in enumerate(pairwise(page), 1) if b.bottom > a.bottom + a.height]
    for start, stop in pairwise([0, *tops, len(page)]):
        if column := page[start:stop]:
            edges = min(line.left for line in column), max(line.right for line in column)
            yield from [edges] * len(column)


def _ends_paragraph(
    line: Line,
    after: Line,
    pitch: float,
    margin: tuple[float, float],
    next_margin: tuple[float, float],
) -> bool:
    if line.text.endswith(("-", "¬", "‐", "\xad")) and after.text[0].islower():
        return False
    if abs(line.height - after.height) > 0.15 * line.height and not _runs_on(line, after):
        return True
    if line.bottom - after.bottom > 1.2 * pitch * line.height:
        return True
    # A line is short if the next word would have fitted on it, with a little to spare.
    letter = (after.right - after.left) / len(after.text)
    word = len(after.text.partition(" ")[0]) if " " in after.text or after.text.isascii() else 1
    room = margin[1] - line.right
    if not _runs_on(line, after):
        is_indented = after.left - next_margin[0] > line.left - margin[0] + line.height / 2
        if is_indented and _ENDS_SENTENCE.search(line.text[-4:]):
            return True
    spare = 1.3 if _ENDS_SENTENCE.search(line.text[-4:]) else 1.6
    return room > spare * (word + 1) * letter

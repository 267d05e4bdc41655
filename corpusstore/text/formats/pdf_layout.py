"""Finds the paragraphs, running heads and footnotes of printed pages, from where lines stand."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from corpusstore.text.documents import NOTES, RUNNING_HEADS

_NUMBER = re.compile(r"\d+|^[ivxlc]+$")
_CLOSERS, _SENTENCE_ENDS = "\"'”’»«“)]", tuple(".!?:…。！？")
_HYPHENS = tuple("-¬‐\xad")
# A line may wrap after these without a space.
_DASHES = (*_HYPHENS, *"–—/")
# A running head stands in the same place on at least this many pages, or on all of fewer.
_REPEATS = 3
# The distance between baselines in sizes of the type, where no paragraph shows it.
_USUAL_PITCH = 1.2

Skip = Callable[[str, int], None]


class Line(NamedTuple):
    """Lengths are in points, and baselines rise up the page. `has_space` says that a space follows
    the text, and `marks` are the spans of its raised numbers."""

    text: str
    left: float
    right: float
    baseline: float
    size: float
    has_space: bool
    marks: Sequence[tuple[int, int]]
    page_width: float


class _Column(NamedTuple):
    left: float
    right: float


def running_text(pages: list[list[Line]], skip: Skip) -> str:
    """The lines of all pages, with a blank one after each paragraph."""
    wrapped = [pair for page in pages for pair in pairwise(page) if _runs_on(*pair)]
    pitches = (round(_gap(*pair), 1) for pair in wrapped)
    pitch = _commonest(each for each in pitches if 0.8 < each < 3) or _USUAL_PITCH
    # Some programs keep the space at which a line wrapped, so that a line without one did not.
    spaces = [line.has_space for line, _ in wrapped if not line.text.endswith(_DASHES)]
    keeps_spaces = sum(spaces) > 0.8 * len(spaces)
    # A word processor that hardly ever ends a line in a hyphen does so only in compounds.
    hyphens = sum(line.text.endswith("-") for line, _ in wrapped)
    after_hyphen = "" if keeps_spaces and hyphens < 0.02 * len(wrapped) else "\n"
    bodies = (_without_notes(page, skip) for page in _without_running_heads(pages, pitch, skip))
    lines = [each for page in bodies for each in _with_columns(page)]
    text = []
    for (line, column), (after, next_column) in pairwise(lines):
        if line.text.endswith(_HYPHENS) and after.text[0].islower():
            text += [line.text, after_hyphen]
            continue
        if keeps_spaces and _lacks_space(line, column) and not _runs_on(line, after):
            is_end = True
        else:
            indent = (after.left - next_column.left) - (line.left - column.left)
            is_end = (
                _gap(line, after) > 1.2 * pitch
                or _is_short(line, after, column, 1.3 if _ends_sentence(line) else 2.5)
                or (indent > line.size / 2 and _ends_sentence(line))
                or (abs(line.size - after.size) > 0.15 * line.size and not _runs_on(line, after))
            )
        text += [line.text, "\n\n" if is_end else "\n"]
    return "".join(text + [f"{line.text}\n\n" for line, _ in lines[-1:]])


def _commonest(values: Iterable[float]) -> float:
    return next((value for value, _ in Counter(values).most_common(1)), 0)


def _gap(line: Line, after: Line) -> float:
    return (line.baseline - after.baseline) / max(line.size, after.size)


def _ends_sentence(line: Line) -> bool:
    return line.text.rstrip(_CLOSERS).endswith(_SENTENCE_ENDS)


def _runs_on(line: Line, after: Line) -> bool:
    """Whether the words alone suggest that a sentence goes on in the next line."""
    first = after.text[0]
    return first.isalpha() and not (first.isupper() or _ends_sentence(line))


def _lacks_space(line: Line, column: _Column) -> bool:
    """Whether no space follows the line, although one would have fitted."""
    room = (column.right - line.right) / line.size
    is_open = line.has_space or line.text.endswith(_DASHES)
    return not is_open and room > (0.55 if _ends_sentence(line) else 1)


def _is_short(line: Line, after: Line, column: _Column, spare: float) -> bool:
    """Whether the next word would have fitted on the line, `spare` times."""
    letter = (after.right - after.left) / len(after.text)
    word = after.text.partition(" ")[0]
    # Chinese and Japanese, whose characters are square, wrap anywhere.
    needed = letter * (2 if letter > 0.8 * after.size else len(word) + 1)
    return column.right - line.right > spare * needed


def _with_columns(page: list[Line]) -> Iterator[tuple[Line, _Column]]:
    """A column ends where the text jumps upwards."""
    tops = [i for i, pair in enumerate(pairwise(page), 1) if _gap(*pair) < -1]
    for start, stop in pairwise([0, *tops, len(page)] if page else []):
        lines = page[start:stop]
        left, right = min(line.left for line in lines), max(line.right for line in lines)
        if not tops and 0 < right < 0.65 * lines[0].page_width:  # No line reaches the margin.
            right = max(right, lines[0].page_width - left)
        column = _Column(left, right)
        yield from ((line, column) for line in lines)


def _without_running_heads(
    pages: list[list[Line]], pitch: float, skip: Skip
) -> Iterator[list[Line]]:
    """They stand apart at the top or the foot, and recur there but for their numbers."""

    def key(line: Line) -> tuple[str, int]:
        return _NUMBER.sub("0", line.text), round(line.baseline / 4)

    # The headings of chapters recur too, but in larger type.
    largest = 1.1 * _commonest(line.size for page in pages for line in page)
    ordered = [sorted(page, key=lambda line: -line.baseline) for page in pages]
    apart = (
        {key(line) for line in _set_apart(page, pitch) if line.size < largest} for page in ordered
    )
    repeats = Counter(each for keys in apart for each in keys)
    least = max(min(_REPEATS, sum(map(bool, pages))), 2)
    for page, lines in zip(pages, ordered, strict=True):
        heads = [line for line in lines[:2] + lines[2:][-2:] if repeats[key(line)] >= least]
        is_apart = len(lines) == 1 or (lines and _gap(*lines[-2:]) > 1.3 * pitch)
        if is_apart and lines[-1].text.isdecimal() and lines[-1] not in heads:
            heads.append(lines[-1])
        skip(RUNNING_HEADS, len(heads))
        yield [line for line in page if line not in heads] if heads else page


def _set_apart(lines: list[Line], pitch: float) -> Iterator[Line]:
    """Up to two lines at the top and at the foot, if more than the usual space sets them off."""
    if gaps := [_gap(*pair) for pair in pairwise(lines)]:
        wide = 1.3 * max(pitch, sorted(gaps)[len(gaps) // 4])
        for outer, spaces in ((lines, gaps[:2]), (lines[::-1], gaps[::-1][:2])):
            yield from outer[: next((i for i, gap in enumerate(spaces, 1) if gap > wide), 0)]


def _without_notes(page: list[Line], skip: Skip) -> list[Line]:
    """Footnotes are the last lines, in smaller type, from the one that repeats a raised number."""
    marked = [line for line in page if line.marks]
    numbers = "|".join(line.text[start:stop] for line in marked for start, stop in line.marks)
    small = len(page)
    while marked and small and page[small - 1].size < 0.95 * marked[0].size:
        small -= 1
    notes = [i for i in range(small, len(page)) if re.match(rf"({numbers})(?!\d)", page[i].text)]
    skip(NOTES, len(notes))
    return list(map(_without_marks, page[: notes[0]])) if notes else page


def _without_marks(line: Line) -> Line:
    text = line.text
    for start, stop in reversed(line.marks):
        text = text[:start] + text[stop:]
    return line._replace(text=text)

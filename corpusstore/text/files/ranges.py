"""Cuts one large file into ranges that workers can read independently.

A plain file can be entered anywhere, and a compressed one where a stream starts. From there, one
rule finds the next place at which the format lets the text be cut.
"""

import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import BinaryIO

from corpusstore.text import compression
from corpusstore.text.documents import HEAD, OPENING, PIECE, encoding_of
from corpusstore.text.files.opening import compression_of, look_into, text_of_streams
from corpusstore.text.files.sources import Cut, Range, SourceFile
from corpusstore.text.files.streams import STREAM_STARTS
from corpusstore.text.formats import gutenberg
from corpusstore.text.formats.jsonfiles import MULTILINE_JSON
from corpusstore.text.known_formats import FORMATS
from corpusstore.text.lines import count_lines
from corpusstore.text.settings import IngestSettings

# A cut is sought in so many bytes of the text that follows a stream's start, the fewest first.
_SEARCHED = 1 << 19, 1 << 22, 1 << 24


@dataclass(frozen=True)
class _BetweenWords:
    """Cuts plain text where white space starts, and cleaning is not affected."""

    @property
    def context(self) -> int:
        """How many bytes before a cut must be in sight."""
        # This loads Numba, for which an export or an import should not wait.
        from corpusstore.text.markup import LONGEST_MARKUP

        return LONGEST_MARKUP

    def find(self, file: BinaryIO, earliest: int, latest: int) -> int | None:
        from corpusstore.text.cuts import safe_cut

        cut = safe_cut(file, earliest)
        return cut if cut and cut < latest else None


@dataclass(frozen=True)
class _BeforeLines:
    """Cuts before a line that begins with `heading`."""

    heading: bytes = b""
    context = 0

    def find(self, file: BinaryIO, earliest: int, latest: int) -> int | None:
        for offset in range(earliest, latest, PIECE):
            file.seek(offset)
            found = file.read(PIECE + len(self.heading)).find(b"\n" + self.heading)
            if 0 <= found < latest - offset - 1:
                return offset + found + 1
        return None


_Rule = _BetweenWords | _BeforeLines


def cut_into_ranges(
    source: SourceFile, count: int, settings: IngestSettings, may_be_tentative: bool = True
) -> list[SourceFile]:
    """A file as up to `count` ranges of about equal size, if its format allows that."""
    # With --skip-bad, the text that is lost to a fault must not depend on the number of workers.
    if count < 2 or settings.skip_bad or settings.encoding != "utf-8":
        return [source]
    chosen, rule = _choose_rule(source, settings)
    if rule is None:
        return [source]
    size = source.size or 0
    targets = sorted({size * i // count for i in range(1, count)} - {0})
    with Path(source.real_path).open("rb") as file:
        packing = compression_of(source.name, file.read(OPENING))
        # Only parsing tells whether a line of XML that looks like a heading is one.
        is_tentative = packing is not None or chosen == "mediawiki"
        if is_tentative and not may_be_tentative:
            return [source]
        if packing is None:
            found = (rule.find(file, *between) for between in pairwise([*targets, size]))
            cuts = [Cut(offset) for offset in found if offset]
        elif packing in STREAM_STARTS:
            with closing(STREAM_STARTS[packing](source.real_path)) as starts:
                entries = _nearest(starts, targets, size)
            cuts = list(_cuts_in_streams(file, packing, [*entries, size], rule))
        else:
            return [source]
        if isinstance(rule, _BeforeLines) and not is_tentative:
            cuts = list(_with_line_numbers(file, cuts))
    if not cuts:
        return [source]
    return [
        replace(
            source,
            size=(stop.offset if stop else size) - start.offset,
            range=Range(start, stop, packing, is_tentative),
        )
        for start, stop in zip([Cut(0, line=1), *cuts], [*cuts, None], strict=True)
    ]


def _choose_rule(source: SourceFile, settings: IngestSettings) -> tuple[str, _Rule | None]:
    """The file's format, and where that can be cut, if anywhere."""
    for chosen, file in look_into(source, settings):
        if file.name != source.name:  # A member of an archive.
            break
        try:
            head = file.stream.read(HEAD)
        except (OSError, *compression.ERRORS):
            break  # Whoever reads the file names the fault.
        if encoding_of(head, settings) != "utf-8":
            break
        if chosen == "text" and not gutenberg.is_book(head):
            return chosen, _BetweenWords()
        if FORMATS[chosen].by_line and not MULTILINE_JSON.match(file.opening):
            return chosen, _BeforeLines()
        # The first heading is the outermost, whose metadata all that it encloses shares. A dump
        # may list too many namespaces for its first page to be in the opening.
        searched = head if chosen == "mediawiki" else file.opening
        if (heading := FORMATS[chosen].heading) and (first := re.search(heading, searched)):
            return chosen, _BeforeLines(first[1])
        break
    return "", None


def _nearest(starts: Iterator[int], targets: Sequence[int], size: int) -> list[int]:
    """The starts that lie nearest to the targets, apart from the two ends of the file."""
    nearest, before, after = set(), 0, 0
    for target in targets:
        while after < target:
            before, after = after, next(starts, size)
        nearest.add(before if target - before < after - target else after)
    return sorted(nearest - {0, size})


def _cuts_in_streams(
    file: BinaryIO, packing: str, entries: Sequence[int], rule: _Rule
) -> Iterator[Cut]:
    """A cut in the text between each entry and the next, unless that has none or is damaged."""
    for start, stop in pairwise(entries):
        with suppress(OSError, *compression.ERRORS):
            streams, text = text_of_streams(file, packing, start, stop), b""
            for size in _SEARCHED:
                text += b"".join(compression.pieces_of(streams, size - len(text)))
                if offset := rule.find(io.BytesIO(text), rule.context, len(text)):
                    yield Cut(start, offset)
                    break


def _with_line_numbers(file: BinaryIO, cuts: Iterable[Cut]) -> Iterator[Cut]:
    """This reads a plain file up to its last cut, so that errors can name the right line."""
    file.seek(0)
    line = 1
    for cut in cuts:
        while piece := file.read(min(cut.offset - file.tell(), PIECE)):
            line += count_lines(piece)
        yield replace(cut, line=line)

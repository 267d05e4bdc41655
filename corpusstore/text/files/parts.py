"""Deals sources into parts, one for each task, and reads a part."""

import logging
import re
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cache
from itertools import chain

from corpusstore.errors import InputError
from corpusstore.text.documents import HEAD, Findings, Reading, encoding_of
from corpusstore.text.files.ahead import ahead
from corpusstore.text.files.readers import readings
from corpusstore.text.files.sources import Source, cut, cut_at_lines, pack
from corpusstore.text.formats import gutenberg
from corpusstore.text.formats.choosing import choose_format, resembled_format
from corpusstore.text.formats.jsonfiles import SPREAD
from corpusstore.text.formats.table import FORMATS
from corpusstore.text.ngrams.names import ngram_format
from corpusstore.text.passages import Passage, passages
from corpusstore.text.settings import IngestSettings

SMALLEST_PART = 8_000_000
LARGEST_PART = 600_000_000
# Their readers yield large batches, and spend much of their time outside the interpreter.
_TABLES = "csv", "tsv", "parquet"
_log = logging.getLogger("corpusstore")


def first_format(sources: Sequence[Source], settings: IngestSettings) -> str:
    """The format of the first file, which decides the tokeniser. A stream goes by its name."""
    if named := ngram_format([source.path for source in sources], settings.format):
        return named
    for source in () if settings.skip_bad else sources:
        choose_format(source.path, b"", settings)  # Refuses now what would be refused later.
    for source in sources:
        if source.size is None or settings.format != "auto":
            return choose_format(source.path, b"", settings)
        for chosen, reading in readings(source, settings, Findings(), lambda _: None):
            if chosen == "text" and (other := resembled_format(reading.opening)):
                _log.warning(
                    "Reading %s as plain text; if it is not, add --format %s.", reading.label, other
                )
            if reading.opening.strip():
                return chosen
    return "text" if settings.skip_bad else choose_format(sources[0].path, b"", settings)


def plan(sources: Sequence[Source], settings: IngestSettings, workers: int) -> list[list[Source]]:
    # A stream may block, and a user's tokeniser may not be fit for threads.
    if callable(settings.tokens) or any(source.size is None for source in sources):
        return [list(sources)]
    total = sum(source.size or 0 for source in sources)
    # Equal parts, as few as keep every worker busy: each part learns the vocabulary anew.
    count = workers * -(-total // (workers * LARGEST_PART))
    size = max(SMALLEST_PART, -(-total // max(count, 1)))
    ranges = (_ranges(source, size, settings) for source in sources)
    parts = pack(list(chain.from_iterable(ranges)), size)
    if 2 * len(parts) > workers or settings.skip_bad:
        return parts
    return [
        [replace(each, works_ahead=(each.size or 0) > SMALLEST_PART // 8) for each in part]
        for part in parts
    ]


def _ranges(source: Source, size: int, settings: IngestSettings) -> list[Source]:
    """A large file as ranges, if they can be read apart from each other."""
    # What a fault takes with it must not depend on the number of workers.
    if (source.size or 0) <= size or settings.skip_bad or settings.encoding != "utf-8":
        return [source]
    for chosen, reading in readings(source, settings, Findings(), lambda _: None):
        if reading.stream.seekable():
            head = reading.stream.read(HEAD)
            if encoding_of(head, settings) != "utf-8":
                break
            if chosen == "text" and not gutenberg.is_book(head):
                return cut(source, size)
            if FORMATS[chosen].by_line and not SPREAD.match(reading.opening):
                return cut_at_lines(source, size)
            # The first heading is the outermost, whose metadata all that it encloses shares.
            if (heading := FORMATS[chosen].heading) and (
                first := re.search(heading, reading.opening)
            ):
                return cut_at_lines(source, size, first[0])
        break
    return [source]


def files(
    part: Sequence[Source],
    settings: IngestSettings,
    findings: Findings,
    advance: Callable[[int], None],
    longest: int,
) -> Generator[Reading, None, None]:
    """Each file of a part, with its own format in its settings."""
    by_format = cache(lambda chosen: replace(settings, format=chosen))
    for source in part:
        for chosen, reading in readings(source, settings, findings, advance):
            yield replace(reading, settings=by_format(chosen), longest=longest)


def read(opened: Iterable[Reading], holds: str) -> Iterator[Passage]:
    """The text of files, which must all hold the same kind of it."""
    for reading in opened:
        chosen = FORMATS[reading.settings.format]
        with reading.findings.guarding(reading.label, reading.settings):
            if chosen.holds != holds and reading.opening.strip():
                raise InputError(
                    f"{reading.label} holds {chosen.holds}, but the input was taken for {holds}; "
                    f"leave out the other files, or add --format {reading.settings.format}."
                )
            documents = chosen.read(reading)
            if reading.works_ahead and reading.settings.format in _TABLES:
                with closing(ahead(documents)) as batches:
                    yield from passages(batches, reading)
            else:
                yield from passages(documents, reading)

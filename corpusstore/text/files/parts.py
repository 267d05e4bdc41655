"""Divides the input files into parts, one for each task, and reads a part."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cache, partial
from itertools import chain

from corpusstore.errors import InputError
from corpusstore.text.applicable import check_options
from corpusstore.text.documents import Document, DocumentBatch, OpenFile, ReadReport
from corpusstore.text.files.helper import Helper, check_library
from corpusstore.text.files.opening import look_into, open_files
from corpusstore.text.files.ranges import cut_into_ranges
from corpusstore.text.files.sources import BYTES_TO_OPEN, SourceFile, group_into_parts
from corpusstore.text.formats.choosing import choose_format, format_by_suffix
from corpusstore.text.formats.ngram_names import ngram_format
from corpusstore.text.known_formats import FORMATS, Format, load
from corpusstore.text.passages import Passage, passages
from corpusstore.text.prefetch import prefetched
from corpusstore.text.settings import IngestSettings

SMALLEST_PART = 8_000_000
LARGEST_PART = 600_000_000
# Their readers yield large batches, and spend much of their time outside the interpreter.
_TABLES = "csv", "tsv", "parquet"


def first_format(sources: Sequence[SourceFile], settings: IngestSettings) -> str:
    """The format of the first file, which decides the tokeniser. A stream goes by its name."""
    if named := ngram_format([source.path for source in sources], settings.format):
        return named
    checked: set[str | None] = set()
    for source in sources:  # Refuse now what would be refused later.
        check_library(expected_format(source, settings), source.path, checked)
        if not settings.skip_bad:
            choose_format(source.path, b"", settings)
    for source in sources:
        if source.size is None or settings.format != "auto":
            return choose_format(source.path, b"", settings)
        for chosen, file in look_into(source, settings):
            if file.opening.strip():
                return chosen
    return "text" if settings.skip_bad else choose_format(sources[0].path, b"", settings)


def check_options_apply(sources: Sequence[SourceFile], settings: IngestSettings) -> None:
    """Refuse an option that no file would use. `open_part` does so for what can be read once."""
    if all(source.size is not None for source in sources):
        opened = (look_into(each, settings) for each in sources)
        if named := ngram_format([source.path for source in sources], settings.format):
            check_options(settings, [named])
        else:
            check_options(settings, (chosen for chosen, _ in chain.from_iterable(opened)))


def plan_parts(
    sources: Sequence[SourceFile],
    settings: IngestSettings,
    workers: int,
    may_be_tentative: bool = True,
) -> list[list[SourceFile]]:
    # A stream may block, and a user's tokeniser may not be fit for threads.
    if callable(settings.tokens) or any(source.size is None for source in sources):
        return [list(sources)]
    weigh = partial(_weight, settings)
    total = sum(map(weigh, sources))
    # Equal parts, as few as keep every worker busy: each part learns the vocabulary anew.
    count = workers * -(-total // (workers * LARGEST_PART))
    size = max(SMALLEST_PART, -(-total // max(count, 1)))
    ranges = (
        cut_into_ranges(source, -(-weigh(source) // size), settings, may_be_tentative)
        for source in sources
    )
    parts = group_into_parts(list(chain.from_iterable(ranges)), size, weigh)
    if 2 * len(parts) > workers or settings.skip_bad:
        return parts
    return [
        [replace(each, prefetch=(each.size or 0) > SMALLEST_PART // 8) for each in part]
        for part in parts
    ]


def expected_format(source: SourceFile, settings: IngestSettings) -> Format:
    """What a file probably is, for plans, which must not open every file."""
    is_named = settings.format != "auto"
    return FORMATS[settings.format if is_named else format_by_suffix(source.path) or "text"]


def _weight(settings: IngestSettings, source: SourceFile) -> int:
    """The bytes of plain text that take about as long to read as this source."""
    effort = expected_format(source, settings).effort
    return effort * (source.size or 0) + (effort - 1) * BYTES_TO_OPEN // 4


def open_part(
    part: Sequence[SourceFile],
    settings: IngestSettings,
    findings: ReadReport,
    advance: Callable[[int], None],
    longest: int,
) -> Generator[OpenFile, None, None]:
    """Open each file of a part, with its detected format in its settings."""
    by_format = cache(lambda chosen: replace(settings, format=chosen))
    seen: dict[str, None] = {}
    for source in part:
        for chosen, file in open_files(source, settings, findings, advance):
            seen[chosen] = None
            yield replace(file, settings=by_format(chosen), longest=longest)
    if any(source.size is None for source in part):  # Such input is all in one part.
        check_options(settings, seen)


def read_passages(
    opened: Iterable[OpenFile], holds: str, is_beside_others: bool = False
) -> Generator[Passage, None, None]:
    """The text of the files. Each must hold the kind of text that `holds` names."""
    with closing(Helper(is_beside_others)) as helper:
        for file in opened:
            chosen = FORMATS[file.settings.format]
            with file.findings.catching_file_errors(file.label, file.settings):
                if chosen.holds != holds and file.opening.strip():
                    raise InputError(
                        f"{file.label} holds {chosen.holds}, but the input was taken for {holds}; "
                        f"leave out the other files, or add --format {file.settings.format}."
                    )
                documents = _read_documents(chosen, file, helper)
                if file.prefetch and file.settings.format in _TABLES:
                    with closing(prefetched(documents)) as batches:
                        yield from passages(batches, file)
                else:
                    yield from passages(documents, file)


def _read_documents(
    chosen: Format, file: OpenFile, helper: Helper
) -> Iterator[Document | DocumentBatch]:
    """Import the format's reader, and call it on the file."""
    if chosen.reader is None:
        return iter(())
    if chosen.extractor:
        return load(chosen.reader)(file, helper.extract(chosen, file))
    return load(chosen.reader)(file)

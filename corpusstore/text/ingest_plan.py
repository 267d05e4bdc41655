"""The plan of an ingest: how much memory the tasks that read the input may use."""

from collections.abc import Sequence
from dataclasses import dataclass

from corpusstore.compute.budget import MB, Budget
from corpusstore.compute.run import Run
from corpusstore.settings import Resources
from corpusstore.text.documents import LONGEST_RECORD
from corpusstore.text.files.helper import HELPER_BYTES
from corpusstore.text.files.parts import expected_format
from corpusstore.text.files.sources import SourceFile
from corpusstore.text.files.streams import USUAL_WINDOW, window_bytes
from corpusstore.text.known_formats import FORMATS
from corpusstore.text.settings import IngestSettings

# A reader holds a decompressor's window of up to the usual size, and one chunk's arrays.
_READER_BYTES = 100 * MB
# Records may take this part of those bytes. Longer ones may have some more, at the cost of workers.
_RECORD_BYTES, _MORE_FOR_RECORDS = _READER_BYTES // 2, 100 * MB
# A record is held as a line, as parsed text of up to four bytes a letter, and as UTF-8.
_RECORD_COPIES = 10
# A task's hash tables get a part of its share of the budget, or of what its reader leaves of that.
_PARTS_OF_SHARE, _PARTS_OF_REST = 8, 4
_SMALLEST_TABLES, _LARGEST_TABLES = 8 * MB, 150 * MB
# Tables are checked against their limit between chunks, and may just have doubled by then.
_TABLE_GROWTH = 2
# The packed tokens and the marked text of plain text take about this part of its size.
SCRATCH_PER_BYTE = 0.6
# Over so many files of under this mean size, threads lose more time in handing each other the
# interpreter's lock, at every file that they open, than they gain.
_MANY_FILES, _TINY_FILE_BYTES = 1000, 10_000


@dataclass(frozen=True)
class Input:
    """What is known before reading: the first file's format, the size of all files, a
    `fingerprint` unless they may differ next time, the bytes that their reader holds, and the
    number of `files`."""

    format: str
    size: int | None = None
    fingerprint: str | None = None
    reader: int = _READER_BYTES
    files: int = 0

    @property
    def suits_one_thread(self) -> bool:
        """A reader that holds more than usual has a helper or a decompressor at work beside it."""
        are_tiny = self.size is not None and self.size < _TINY_FILE_BYTES * self.files
        return are_tiny and self.files >= _MANY_FILES and self.reader == _READER_BYTES


@dataclass(frozen=True)
class ReadLimits:
    """The bytes that a task's hash tables may take, and those of the longest record it accepts.

    `is_beside_others` says that other tasks read at the same time.
    """

    tables: int
    record: int
    is_beside_others: bool


def reader_bytes(sources: Sequence[SourceFile], first_format: str, settings: IngestSettings) -> int:
    """Some files are compressed with a larger window than usual, which their reader must hold.
    Documents may need a helper process."""
    # Dumps and the BNC have the suffix of TEI. A dump has a helper only where `plan_reading` finds
    # room for one.
    has_helper = first_format not in ("mediawiki", "bnc") and (
        FORMATS[first_format].extractor
        or any(expected_format(source, settings).extractor for source in sources)
    )
    windows = (window_bytes(source.real_path) for source in sources if source.size)
    wider = max(max(windows, default=0) - USUAL_WINDOW, 0)
    return _READER_BYTES + wider + (HELPER_BYTES if has_helper else 0)


def check_budget(given: Input, resources: Resources) -> None:
    """Refuse a budget in which not even one task can read, before any store is made."""
    Budget.of(resources).share("Reading text", given.reader + _TABLE_GROWTH * _SMALLEST_TABLES, 0)


def plan_reading(given: Input, parts: int, run: Run) -> ReadLimits:
    """Share out the budget among the tasks that read so many parts of the input."""
    usable, workers = run.budget.usable, run.budget.workers
    share = usable // workers
    wanted = max(share // _PARTS_OF_SHARE, (share - given.reader) // _PARTS_OF_REST)
    tables = min(max(wanted, _SMALLEST_TABLES), _LARGEST_TABLES)
    task = given.reader + _TABLE_GROWTH * tables
    side_by_side, more = min(workers, parts), _MORE_FOR_RECORDS
    if given.format == "mediawiki" and side_by_side > 1 and task + HELPER_BYTES <= usable:
        # Pages are short, so their helper can have memory that long records would have had.
        task, more = task + HELPER_BYTES, more - HELPER_BYTES
    # It is better to run fewer tasks than to refuse the record of a long book.
    spare = max(usable // side_by_side - task, min(usable - task, more), 0)
    record = min((_RECORD_BYTES + spare) // _RECORD_COPIES, LONGEST_RECORD)
    # Plain text has no records, and does better to keep its tokens in that memory.
    if given.format != "text" or given.reader > _READER_BYTES:
        task += max(_RECORD_COPIES * record - _RECORD_BYTES, 0)
    run.plan("Reading text", task, threads=1 if given.suits_one_thread else None)
    return ReadLimits(tables, record, min(side_by_side, usable // task) > 1)

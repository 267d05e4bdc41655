"""What a reader is given, and what it yields."""

import codecs
import re
import shutil
import tarfile
import tempfile
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain
from typing import TYPE_CHECKING, BinaryIO

from corpusstore.errors import BudgetError, InputError
from corpusstore.text import compression
from corpusstore.text.lines import count_lines, with_newlines
from corpusstore.text.settings import IngestSettings

if TYPE_CHECKING:
    from corpusstore.text.columns import Column

PIECE = 1 << 20
# A file's format is chosen by this many bytes from its start.
OPENING = 1 << 12
# A document is judged by this many bytes from its start.
HEAD = 1 << 17
# A record is parsed whole, so this bounds memory. The longest books have a tenth of it.
LONGEST_RECORD = 64_000_000
_EXAMPLES = 5
# A byte-order mark outranks --encoding, which may be meant for other files of the corpus.
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}

# The reasons for leaving text out that several formats share.
NOTES, RUNNING_HEADS = "notes", "running heads and page numbers"

# What an extractor yields: the metadata of a new document, or None for more of the last, and UTF-8.
Extract = tuple[dict[str, str] | None, bytes]


@dataclass(frozen=True)
class Document:
    """One document's UTF-8 text, in pieces.

    If `metadata` is None, it continues the previous document. `--boundary auto` looks at `head`,
    the start of the text, to choose between lines and paragraphs; without one it takes lines.
    """

    label: str
    metadata: dict[str, str] | None
    pieces: Iterable[bytes]
    head: bytes | None = None


@dataclass(frozen=True)
class DocumentBatch:
    """Whole documents, many at once, since short ones would cost more than their words do.

    `metadata` has a JSON line for each.
    """

    label: str
    texts: "Column"
    metadata: bytes


@dataclass
class ReadReport:
    """What a reading task counted for the summary, what it left out or cleaned, and its faults."""

    skipped: Counter[str] = field(default_factory=Counter)
    cleaned: Counter[str] = field(default_factory=Counter)
    faults: list[str] = field(default_factory=list)
    hard_wrapped_documents: int = 0
    sentences: int = 0
    tokens_without_lemma: int = 0
    # Noted only with --metadata, whose table outranks what these files say of themselves.
    files_with_header: list[str] = field(default_factory=list)

    def add(self, other: "ReadReport") -> None:
        self.hard_wrapped_documents += other.hard_wrapped_documents
        self.sentences += other.sentences
        self.tokens_without_lemma += other.tokens_without_lemma
        self.files_with_header += other.files_with_header
        self.skipped.update(other.skipped)
        self.cleaned.update(other.cleaned)
        self.faults = list(dict.fromkeys(self.faults + other.faults))[:_EXAMPLES]

    def record_fault(self, reason: str, fault: str, count: int = 1) -> None:
        self.add(ReadReport(skipped=Counter({reason: count}), faults=[fault]))

    @contextmanager
    def catching_file_errors(self, label: str, settings: IngestSettings) -> Iterator[None]:
        """Turn a failure to read a file into an InputError or, with --skip-bad, record it."""
        try:
            with file_errors(label):
                yield
        except InputError as error:
            if not settings.skip_bad:
                raise
            self.record_fault("broken files, from the fault on", str(error))


@dataclass(frozen=True)
class OpenFile:
    """One decompressed file, as a reader is given it.

    `label` names it in messages, and `name` in metadata. `opening` is its first 4 KiB as UTF-8.
    `longest` is the most bytes that a record may have.

    If only a range of the file is read, `line` is the number of its first line. `continues` is
    true for all ranges but the first, and `is_continued` for all but the last. `prefetch` lets a
    second thread read ahead. `is_skippable` is false for a file that --skip-bad does not apply to.
    """

    stream: BinaryIO
    label: str
    name: str
    settings: IngestSettings
    findings: ReadReport = field(default_factory=ReadReport)
    opening: bytes = b""
    longest: int = LONGEST_RECORD
    line: int = 1
    continues: bool = False
    is_continued: bool = False
    prefetch: bool = False
    is_skippable: bool = True

    def pieces(self, size: int = PIECE) -> Iterator[bytes]:
        """The text as UTF-8, cut anywhere. Text that claims to be UTF-8 is checked later."""
        pieces = _raw_pieces(self.stream, self.label, min(size, PIECE))
        first = next(pieces, b"")
        if (encoding := encoding_of(first, self.settings)) == "utf-8":
            yield first.removeprefix(codecs.BOM_UTF8)
            yield from pieces
            return
        try:
            for text in codecs.iterdecode(chain([first], pieces), encoding):
                yield text.encode()
        except UnicodeError as error:
            raise encoding_error(self.label, encoding, error) from None

    def decoded(self, size: int, declared: str | None = None) -> Iterator[str]:
        """The text in pieces. An encoding that the file has `declared` outranks --encoding."""
        pieces = _raw_pieces(self.stream, self.label, size)
        first = next(pieces, b"")
        encoding = encoding_of(first, self.settings)
        # A declaration that can be read as ASCII is wrong if it names a wider encoding.
        if declared and b"\0" not in first[:4] and not first.startswith(codecs.BOM_UTF8):
            encoding = re.sub(r"(?i)^utf-?(16|32).*", "utf-8", declared)
        try:
            "a".encode(encoding)  # This refuses codecs that are not for text, such as zlib.
            texts = codecs.iterdecode(chain([first], pieces), encoding)
            for text in chain([next(texts, "").removeprefix("\ufeff")], texts):
                if "\0" in text:
                    raise binary_file_error(self.label)
                yield text
        except UnicodeError as error:
            raise encoding_error(self.label, encoding, error) from None
        except LookupError:
            raise InputError(
                f"{self.label} declares the unknown encoding {encoding!r:.40}; mend that name."
            ) from None

    def decoded_lines(self) -> Iterator[str]:
        for _, run in self.lines():
            check_text(self.label, run)
            yield from run.decode().split("\n")[:-1]

    def lines(self, piece_size: int = PIECE) -> Iterator[tuple[int, bytes]]:
        """Runs of whole lines, each with the number of its first. Every line ends in one LF."""
        held: list[bytes] = []
        number, size = self.line, 0
        for piece in self.pieces(piece_size):
            # A CR at the end may be half of a CRLF.
            whole = piece.rstrip(b"\r")
            cut = whole.rfind(b"\n") + 1 or whole.rfind(b"\r") + 1
            if cut:
                end = piece.find(b"\n") + 1 or piece.find(b"\r") + 1
                if size + end > self.longest:
                    self._report_long_line(number)
                    held, piece, cut = [b"\n"], piece[end:], cut - end
                run = with_newlines(b"".join([*held, memoryview(piece)[:cut]]))
                held, size = [], 0
                yield number, run
                number += count_lines(run)
            held.append(piece[cut:])
            if (size := size + len(piece) - cut) > self.longest:
                self._report_long_line(number, is_over=False)
                held = []
        if size > self.longest:
            self._report_long_line(number)
        elif size:
            yield number, with_newlines(b"".join([*held, b"\n"]))

    def _report_long_line(self, line: int, is_over: bool = True) -> None:
        """Raise for a line that is too long or, with --skip-bad, count it once it has ended."""
        error = self.too_long_error(f"line {line}")
        if not self.settings.skip_bad or isinstance(error, BudgetError):
            raise error
        if is_over:
            self.findings.record_fault("broken records", str(error))

    def skip(self, reason: str, count: int = 1) -> None:
        """Count what is left out by design. `reason` is a plural, such as "empty records"."""
        self.findings.skipped[reason] += count

    def report_broken(self, place: str, problem: str, cure: str = "mend it") -> None:
        """Raise for a broken record at `place`, such as "line 7"; under --skip-bad, count it."""
        fault = f"{self.label}, {place}: {problem}"
        if not self.settings.skip_bad:
            raise InputError(
                f"{fault}; {cure}{', or add --skip-bad' if self.is_skippable else ''}."
            )
        self.findings.record_fault("broken records", fault)

    def too_long_error(self, place: str) -> BudgetError | InputError:
        """The error for a record that is too long.

        If more memory would read it, this is a BudgetError, which --skip-bad does not skip: what a
        corpus holds must not depend on the budget.
        """
        is_lowered = self.longest < LONGEST_RECORD
        cure = "raise --memory" if is_lowered else "check --format"
        return (BudgetError if is_lowered else InputError)(
            f"{self.label}, {place}: a record is longer than the limit of {self.longest:,} "
            f"bytes; {cure}, or save so long a text as a plain text file."
        )


@contextmanager
def seekable(stream: BinaryIO) -> Iterator[BinaryIO]:
    """`stream`, or a temporary copy for the formats that keep their index at the end."""
    if stream.seekable():
        yield stream
        return
    with tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(stream, copy)
        yield copy


def encoding_of(start: bytes, settings: IngestSettings) -> str:
    """The encoding of a file that begins with `start`."""
    if settings.encoding.startswith("utf-32"):  # Its mark starts like that of UTF-16.
        return settings.encoding
    return next(
        (name for mark, name in _BYTE_ORDER_MARKS.items() if start.startswith(mark)),
        settings.encoding,
    )


def _raw_pieces(stream: BinaryIO, label: str, size: int) -> Iterator[bytes]:
    done = 0
    while True:
        with file_errors(label, f", after {done:,} bytes of text" * (done > 0)):
            piece = stream.read(size)
        if not piece:
            return
        done += len(piece)
        yield piece


def find_utf8_error(text: bytes) -> UnicodeDecodeError | None:
    try:
        if not text.isascii():
            text.decode()
    except UnicodeDecodeError as error:
        return error
    return None


def check_utf8(label: str, text: bytes) -> None:
    if error := find_utf8_error(text):
        raise encoding_error(label, "utf-8", error) from None


def check_text(label: str, text: bytes) -> None:
    """Refuse bytes that are binary, or in another encoding than UTF-8."""
    if b"\0" in text:
        raise binary_file_error(label)
    check_utf8(label, text)


def binary_file_error(label: str) -> InputError:
    return InputError(
        f"{label} holds NUL bytes, so it is not plain text; leave it out, unpack it if "
        "it is compressed, or add --encoding utf-16-le if it is UTF-16."
    )


def encoding_error(label: str, encoding: str, error: UnicodeError) -> InputError:
    place = ""
    if isinstance(error, UnicodeDecodeError):
        place = f" near {bytes(error.object[max(error.start - 20, 0) : error.end + 20])!r}"
    return InputError(
        f"{label} is not valid {encoding}{place}. A byte-order mark, a format's own declaration "
        "or else --encoding decides how a file is read; save it as UTF-8, or name its encoding "
        "(such as cp1252)."
    )


@contextmanager
def file_errors(label: str, place: str = "") -> Iterator[None]:
    """Turns the errors of files, archives and decompressors into one that names `label`."""
    try:
        yield
    except (OSError, zipfile.BadZipFile, tarfile.TarError, *compression.ERRORS) as error:
        if cause := getattr(error, "strerror", None):
            raise InputError(f"Cannot read {label}: {cause}.") from None
        raise InputError(
            f"{label} is cut short, damaged, or not what its suffix says ({error}{place}); "
            "get it again."
        ) from None

"""Opens sources, through their compression and archives, as files that a reader can take."""

import io
import stat
import sys
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath
from typing import Any, BinaryIO, Self

from corpusstore.errors import InputError
from corpusstore.text.compression import (
    DECOMPRESSORS,
    SIGNATURES,
    Decompressed,
    TextBetweenCuts,
    pieces_of,
)
from corpusstore.text.documents import HEAD, OPENING, OpenFile, ReadReport, encoding_of, seekable
from corpusstore.text.files.sources import STDIN, Range, SourceFile, is_hidden, stored_name
from corpusstore.text.formats.choosing import choose_format, resembled_format
from corpusstore.text.settings import IngestSettings

_DEEPEST = 4
_SHORT_SUFFIXES = {".tgz": ".gz", ".tbz": ".bz2", ".tbz2": ".bz2", ".txz": ".xz", ".tzst": ".zst"}
_UTF8_FLAG = 0x800

OpenFiles = Iterator[tuple[str, OpenFile]]


def open_files(
    source: SourceFile,
    settings: IngestSettings,
    findings: ReadReport,
    advance: Callable[[int], None],
) -> OpenFiles:
    """Each file in a source, with its format. Use each one up before asking for the next."""
    label = "standard input" if source.path == STDIN else source.path
    with findings.catching_file_errors(label, settings), ExitStack() as stack:
        if source.path == STDIN:
            if sys.stdin is None:
                raise InputError("Standard input is closed; name a file instead of -.")
            raw = sys.stdin.buffer
        else:
            # A cluster's workers have other working folders; a pipe has no real path.
            path = source.path if source.size is None else source.real_path
            raw = stack.enter_context(open(path, "rb"))
        stream: Any = _ProgressStream(raw, advance)
        file = OpenFile(stream, label, source.name, settings, findings, prefetch=source.prefetch)
        if source.range is None:
            yield from _unpack(file, source.size is not None, 0)
            return
        start, stop = source.range.start, source.range.stop
        head = _as_utf8(_head(raw, source.range.compression), settings)
        stream = stack.enter_context(_open_range(raw, source.range, advance, source.prefetch))
        file = replace(file, stream=stream, opening=head, line=start.line)
        file = replace(file, continues=start.offset > 0, is_continued=stop is not None)
        yield choose_format(label, head[:OPENING], settings), file


def look_into(source: SourceFile, settings: IngestSettings) -> OpenFiles:
    """Like `open_files`, for a reading that is neither reported nor shown as progress."""
    return open_files(source, settings, ReadReport(), lambda _: None)


def _head(raw: BinaryIO, compression: str | None) -> bytes:
    if compression is None:
        return raw.read(HEAD)
    return b"".join(pieces_of(DECOMPRESSORS[compression](raw), HEAD))


def _open_range(
    raw: BinaryIO, own: Range, advance: Callable[[int], None], prefetch: bool
) -> io.BufferedIOBase:
    start, stop = own.start.offset, own.stop.offset if own.stop else None
    if own.compression is None:
        return _bytes_between(raw, start, stop, advance)
    # A decompressor fails unless a stream ends with its bytes, which proves the next range's start.
    streams = text_of_streams(raw, own.compression, start, stop, advance)
    following, added = DECOMPRESSORS[own.compression](raw), own.stop.into if own.stop else 0
    return Decompressed(TextBetweenCuts(streams, own.start.into, following, added), prefetch)


def text_of_streams(
    raw: BinaryIO,
    compression: str,
    start: int,
    stop: int | None,
    advance: Callable[[int], None] = lambda _: None,
) -> io.BufferedIOBase:
    """Decompresses the streams between two offsets of a file."""
    return DECOMPRESSORS[compression](_bytes_between(raw, start, stop, advance))


def _bytes_between(
    raw: BinaryIO, start: int, stop: int | None, advance: Callable[[int], None]
) -> Any:
    raw.seek(start)
    return _ProgressStream(raw, advance, None if stop is None else stop - start)


def compression_of(name: str, start: bytes) -> str | None:
    """The usual suffix of a file's compression, known by its name or else by its first bytes."""
    signed = (each for each, signature in SIGNATURES.items() if signature.match(start))
    return _named_compression(PurePosixPath(name.lower()).suffix) or next(signed, None)


def _named_compression(suffix: str) -> str | None:
    return suffix if suffix in DECOMPRESSORS else _SHORT_SUFFIXES.get(suffix)


def _unpack(file: OpenFile, can_seek: bool, depth: int) -> OpenFiles:
    lower = PurePosixPath(file.name.lower())
    stem, suffix = lower.stem, lower.suffix
    with ExitStack() as stack:
        start = file.stream.read(OPENING)
        stream: Any = _PeekedStream(start, file.stream, can_seek)
        if compression := compression_of(file.name, start):
            raw = stack.enter_context(DECOMPRESSORS[compression](stream))
            stream = stack.enter_context(Decompressed(raw, file.prefetch))
            if _named_compression(suffix):
                suffix = ".tar" if suffix in _SHORT_SUFFIXES else PurePosixPath(stem).suffix
            start = stream.read(OPENING)
            stream = _PeekedStream(start, stream, False)
        is_tar = suffix == ".tar" or (start[257:263] in (b"ustar\0", b"ustar ") and b"\0" in start)
        # Workbooks and other documents are zip files too, with suffixes and openings of their own.
        is_zip = suffix == ".zip" or (
            start.startswith(b"PK\3\4") and not (suffix[1:2].isalpha() or resembled_format(start))
        )
        if not (is_tar or is_zip):
            opening = _as_utf8(start, file.settings)
            chosen = choose_format(file.label, opening, file.settings)
            yield chosen, replace(file, stream=stream, opening=opening)
            return
        if depth == _DEEPEST:
            raise InputError(f"{file.label} lies in {depth} other archives; unpack them first.")
        for path, raw in (_tar_members if is_tar else _zip_members)(stream, file):
            parts = PurePosixPath(stored_name(path).replace("\\", "/")).parts
            if not any(is_hidden(part) for part in parts if part != ".."):
                inner = "/" + "/".join(parts).lstrip("/")
                label, name = file.label + inner, file.name + inner
                with file.findings.catching_file_errors(label, file.settings):
                    member = replace(file, stream=raw, label=label, name=name, prefetch=False)
                    yield from _unpack(member, False, depth + 1)


def _as_utf8(start: bytes, settings: IngestSettings) -> bytes:
    if (encoding := encoding_of(start, settings)) != "utf-8":
        start = start.decode(encoding, errors="replace").encode(errors="replace")
    return start.removeprefix("\ufeff".encode())


def _zip_members(stream: BinaryIO, file: OpenFile) -> Iterator[tuple[str, Any]]:
    try:
        with seekable(stream) as raw, zipfile.ZipFile(raw) as archive:
            for member in sorted(archive.infolist(), key=_zip_name):
                if stat.S_ISLNK(member.external_attr >> 16):
                    file.skip("links in archives")
                elif not member.is_dir():
                    with archive.open(member) as opened:
                        yield _zip_name(member), opened
    except (RuntimeError, ValueError):
        raise InputError(
            f"{file.label} is encrypted, damaged or compressed in a rare way; unpack it first."
        ) from None


def _zip_name(member: zipfile.ZipInfo) -> str:
    """A member's name. macOS writes UTF-8 without the flag, which `zipfile` then misreads."""
    name = member.filename
    if not member.flag_bits & _UTF8_FLAG:
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return stored_name(name)


class _StrictMember(tarfile.TarInfo):
    """Raises for a missing or damaged header, which `tarfile` would take for the archive's end."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
        try:
            return super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            if str(error) == "end of file header":
                raise
            raise tarfile.ReadError(f"{error} at byte {archive.offset:,}") from None


def _tar_members(stream: BinaryIO, file: OpenFile) -> Iterator[tuple[str, Any]]:
    """Each member's name and stream, in the archive's own order, since it is read only once."""
    with tarfile.open(fileobj=stream, mode="r|", tarinfo=_StrictMember) as archive:
        while member := archive.next():
            archive.members.clear()  # type: ignore[attr-defined]
            if member.isfile():
                yield member.name, archive.extractfile(member)
            elif not member.isdir():
                file.skip("links in archives")
        # This also brings a decompressor to its checksum.
        while rest := archive.fileobj.read(1 << 16):
            if rest.strip(b"\0"):
                raise tarfile.ReadError("more follows the end of the archive")


class _ProgressStream(io.BufferedIOBase):
    """Reports the bytes read from a file, before decompression. Closing it leaves the file open."""

    def __init__(
        self, raw: BinaryIO, advance: Callable[[int], None], limit: int | None = None
    ) -> None:
        self._file, self._advance, self._left = raw, advance, limit

    def read(self, size: int | None = -1) -> bytes:
        size = -1 if size is None else size
        if self._left is not None:
            size = self._left if size < 0 else min(size, self._left)
            self._left -= size
        data = self._file.read(size)
        self._advance(len(data))
        return data

    def seek(self, offset: int, whence: int = 0) -> int:
        return self._file.seek(offset, whence)

    def seekable(self) -> bool:
        return self._file.seekable()

    def readable(self) -> bool:
        return True


class _PeekedStream(io.BufferedIOBase):
    """A stream whose first bytes, `start`, have been read already and are served again."""

    def __init__(self, start: bytes, rest: BinaryIO, can_seek: bool) -> None:
        self._start, self._rest, self._can_seek = start, rest, can_seek
        self._is_short = len(start) < OPENING

    def read(self, size: int | None = -1) -> bytes:
        if size is None or size < 0:
            return b"".join(iter(partial(self.read, 1 << 20), b""))
        start, self._start = self._start[:size], self._start[size:]
        # A short start is all that there is before the end of the file, or before a fault.
        return start if start and self._is_short else start + self._rest.read(size - len(start))

    def seek(self, offset: int, whence: int = 0) -> int:
        behind, self._start = len(self._start) * (whence == io.SEEK_CUR), b""
        return self._rest.seek(offset - behind, whence)

    def seekable(self) -> bool:
        return self._can_seek

    def readable(self) -> bool:
        return True

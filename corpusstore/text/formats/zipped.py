"""Documents that are zip files, as those of Word, OpenDocument and EPUB are."""

import os
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import BinaryIO, cast

from corpusstore.errors import InputError
from corpusstore.text.documents import OPENING, OpenFile, seekable
from corpusstore.text.formats.flattening import bomb_error

# Prose shrinks to a third, and a word processor's XML to a thirtieth at best.
_HIGHEST_RATIO, _HARMLESS_BYTES = 100, 20_000_000
# Microsoft Office puts a document that has a password into its older kind of file.
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"


class ZippedDocument:
    def __init__(self, archive: zipfile.ZipFile, file: OpenFile, size: int) -> None:
        self._archive, self._file, self._size = archive, file, size
        self._settings = file.settings
        if file.settings.encoding != "utf-8":
            self._settings = replace(file.settings, encoding="utf-8")
        self.names = set(archive.namelist())

    def refuse_bomb(self, names: Iterable[str]) -> None:
        """`zipfile` unpacks no more than a member declares, so the declared sizes are enough."""
        members = list(map(self._member, names))
        size = sum(member.file_size for member in members)
        packed = min(sum(member.compress_size for member in members), self._size)
        if size > max(_HIGHEST_RATIO * packed, _HARMLESS_BYTES):
            raise bomb_error(self._file, f"unpacks to over {_HIGHEST_RATIO} times its size")

    @contextmanager
    def open(self, name: str) -> Iterator[OpenFile]:
        """A member, whose encoding is its own affair, whatever that of the other inputs is."""
        self.refuse_bomb([name])
        try:
            stream = cast(zipfile.ZipExtFile, self._archive.open(name))
        except (RuntimeError, ValueError):
            raise locked_error(self._file) from None
        with stream:
            yield replace(
                self._file,
                stream=cast(BinaryIO, stream),
                label=f"{self._file.label}/{name}",
                settings=self._settings,
                opening=stream.peek(OPENING),
            )

    def _member(self, name: str) -> zipfile.ZipInfo:
        try:
            return self._archive.getinfo(name)
        except KeyError:
            raise InputError(
                f"{self._file.label} lacks its part {name!r:.80}, so it is damaged or not what "
                "its suffix says; save it again."
            ) from None


@contextmanager
def unzipped(file: OpenFile) -> Iterator[ZippedDocument]:
    with seekable(file.stream) as stream:
        size = stream.seek(0, os.SEEK_END)
        stream.seek(0)
        if stream.read(len(_OLD_OFFICE)) == _OLD_OFFICE:
            raise locked_error(file)
        try:
            archive = zipfile.ZipFile(stream)
        except (RuntimeError, ValueError) as error:
            raise zipfile.BadZipFile(error) from None
        with archive:
            yield ZippedDocument(archive, file, size)


def locked_error(file: OpenFile) -> InputError:
    return InputError(
        f"{file.label} is locked by a password or copy protection, or is not what its suffix "
        "says; save a copy that is not locked."
    )

"""Files that are written for the user, and never over one that corpusstore did not write.

The checksum of each is noted in the cache, as the name of an empty file. A file is thus known
wherever it is moved, and no longer once it is edited.
"""

import hashlib
import os
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import BinaryIO

import xxhash

from corpusstore.errors import StoreError
from corpusstore.storage.staging import remove_abandoned, whole_file

Writers = Mapping[Path, Callable[[BinaryIO], object]]
_MOST_NOTES = 10_000


def check_free(path: Path, replace: bool) -> None:
    """Refuse what is clear before the content is made. Ask before any long work."""
    if not os.path.lexists(path):
        return
    if not path.is_file():
        raise StoreError(f"{path} is a folder, a device or a broken link; give the name of a file.")
    if not replace:
        raise StoreError(f"{path} exists; choose another file, or add --replace.")


def write_files(writers: Writers, replace: bool) -> None:
    """Write all of the files, or none. `replace` lets them take the place of earlier ones."""
    for path in writers:
        check_free(path, replace)
    checksums = {}
    with ExitStack() as stack:
        for path, write in writers.items():
            target = path.resolve() if path.is_symlink() else path  # A link stays one.
            remove_abandoned(target.parent, target=target.name)
            write(file := stack.enter_context(whole_file(target)))
            file.flush()
            checksums[path] = _checksum(Path(file.name))
        for path, checksum in checksums.items():
            check_free(path, replace)
            _check_ours(path, checksum)
        with suppress(OSError):  # Without the note, only a later --replace is refused.
            _note(*checksums.values())


def _check_ours(path: Path, new: str) -> None:
    """Nor is anything lost with an empty file, or one that is written again as it is."""
    if path.exists() and path.stat().st_size:
        old = _checksum(path)
        if old != new and not os.path.exists(_notes() / old):
            raise StoreError(
                f"{path} is not as corpusstore wrote it, or its record has left the cache, so "
                "it is kept; delete it yourself, or choose another file."
            )


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()


def _notes() -> Path:
    from corpusstore.catalog import cache

    return cache.folder() / ".written"


def _note(*checksums: str) -> None:
    (folder := _notes()).mkdir(parents=True, exist_ok=True)
    if len(notes := list(folder.glob("[0-9a-f]" * 32))) >= _MOST_NOTES:
        for note in sorted(notes, key=lambda each: each.stat().st_mtime)[: len(notes) // 2]:
            note.unlink(missing_ok=True)
    for checksum in checksums:
        (folder / checksum).touch()

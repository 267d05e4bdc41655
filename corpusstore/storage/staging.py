"""Files that appear only once they are whole, and safely on the disk."""

import errno
import glob
import os
import shutil
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from corpusstore.errors import StoreError

# Bytes of a name that leave room for the rest, on file systems that allow 255.
_LONGEST = 200
# Seconds between the attempts to reach a file that another program holds.
_PAUSES = 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 1, 2


def retry_while_held[Outcome](action: Callable[[], Outcome]) -> Outcome:
    """Windows refuses to move or delete what a virus scanner, an indexer or a reader has open."""
    for pause in _PAUSES:
        with suppress(PermissionError):
            return action()
        time.sleep(pause)
    return action()


@contextmanager
def staged(path: Path, sync: bool = True) -> Iterator[Path]:
    """A hidden, empty file that takes the place of `path`, unless the block ends in an error.

    With `sync`, it would survive a power cut.
    """
    hidden = path.with_name(f".{_short(path.name)}.{uuid.uuid4().hex}.partial")
    if _is_write_protected(path):  # Renaming would not mind that.
        raise PermissionError(errno.EACCES, "it is write-protected")
    try:
        hidden.touch(exist_ok=False)
        with suppress(OSError):  # What was private stays so.
            shutil.copymode(path, hidden)
        yield hidden
        if sync:
            sync_file(hidden)
        retry_while_held(lambda: hidden.replace(path))
        if sync:
            sync_folder(path.parent)
    finally:
        retry_while_held(lambda: hidden.unlink(missing_ok=True))


@contextmanager
def whole_file(path: Path) -> Iterator[BinaryIO]:
    """A `staged` file, open for writing."""
    try:
        with staged(path) as hidden, hidden.open("wb") as file:
            yield file
    except OSError as error:
        raise StoreError(f"Cannot write {path}: {error.strerror}.") from None


def abandoned(folder: Path, seconds: float, target: str | None = None) -> Iterator[Path]:
    """What was staged for the name `target`, or for any, and has lain unwritten for so long."""
    start = f".{glob.escape(_short(target))}" if target else "*"
    for each in folder.glob(f"{start}.{'[0-9a-f]' * 32}.partial"):
        with suppress(OSError):
            if time.time() - each.stat().st_mtime > seconds:
                yield each


def remove_abandoned(folder: Path, seconds: float = 3600, target: str | None = None) -> None:
    """Delete what killed runs left. An hour is far longer than a live one pauses."""
    for each in abandoned(folder, seconds, target):
        with suppress(OSError):
            each.unlink()


def sync_file(path: Path) -> None:
    with retry_while_held(lambda: path.open("r+b", buffering=0)) as file:
        os.fsync(file.fileno())


def sync_folder(path: Path) -> None:
    """Make the names in a folder outlast a power cut, where the system can."""
    with suppress(OSError):
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _is_write_protected(path: Path) -> bool:
    """Access is also denied to a file that another writer has just deleted, or is making anew."""
    with suppress(OSError):
        changed = path.stat().st_ctime_ns
        return not os.access(path, os.W_OK) and path.stat().st_ctime_ns == changed
    return False


def _short(name: str) -> str:
    return os.fsencode(name)[:_LONGEST].decode(errors="ignore")

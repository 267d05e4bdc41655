"""Where scratch arrays lie when they are not in memory: in a folder, or in a store on S3."""

import os
import shutil
import threading
import uuid
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol

import locket
import numpy as np
from numpy.typing import NDArray

from corpusstore.errors import BudgetError

_PREFIX = ".corpusstore-scratch-"
# No mode of `open` makes a missing file, yet writes anywhere in one that is there.
_WRITING = os.O_WRONLY | os.O_CREAT | getattr(os, "O_BINARY", 0)


class Files(Protocol):
    """What this package needs of a store's `Location`."""

    folder: Path | None
    file: Path | None

    def read(self, path: str, start: int = 0, stop: int | None = None) -> bytes | None: ...
    def write(self, files: Mapping[str, bytes | memoryview]) -> None: ...
    def delete(self, paths: Collection[str]) -> None: ...
    def children(self, group: str = "") -> list[str]: ...


class LocalFolder:
    """Files in a folder, which is made when first needed.

    They are read with explicit reads. Mapping them would count against resident memory.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def read(self, name: str, offset: int, into: NDArray[Any]) -> int:
        """Fill `into` as far as the file goes, and return how many bytes that was."""
        with suppress(FileNotFoundError), (self.folder / name).open("rb") as file:
            file.seek(offset)
            return file.readinto(into.data)
        return 0

    def write(self, name: str, offset: int, array: NDArray[Any]) -> None:
        try:
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
            with os.fdopen(os.open(self.folder / name, _WRITING, 0o666), "wb") as file:
                file.seek(offset)
                file.write(array.data)
        except OSError as error:
            raise BudgetError(
                f"Cannot write scratch files in {self.folder}: {error.strerror}; "
                "make room there, and run the command again."
            ) from error

    def names(self) -> list[str]:
        return [path.name for path in self.folder.glob("*")]

    def delete(self, names: Collection[str]) -> None:
        for name in names:
            (self.folder / name).unlink(missing_ok=True)


class TemporaryFolder(LocalFolder):
    """A folder of one run's own in `parent`, outside any draft.

    A lock beside it tells later runs whether its run still lives, so they remove what a kill left.
    """

    def __init__(self, parent: Path) -> None:
        for folder in abandoned(parent):
            remove(folder)
        super().__init__(parent / f"{_PREFIX}{uuid.uuid4().hex}")
        self._first = threading.Lock()
        self._lock: Any = None

    def write(self, name: str, offset: int, array: NDArray[Any]) -> None:
        # Some network disks have no locks. There, no run can take one to remove the folder.
        with self._first, suppress(OSError):
            if self._lock is None:
                lock = locket.lock_file(f"{self.folder}.lock")
                lock.acquire()
                self._lock = lock
        super().write(name, offset, array)

    def close(self) -> None:
        if self._lock:  # Windows cannot delete its file while that is open.
            self._lock.release()
        remove(self.folder)


def abandoned(parent: Path) -> Iterator[Path]:
    """The temporary folders in `parent` whose runs have ended."""
    for file in parent.glob(f"{_PREFIX}{'[0-9a-f]' * 32}.lock"):
        with suppress(OSError, locket.LockError):
            if not file.is_symlink() and file.with_suffix("").is_dir():
                with locket.lock_file(file, timeout=0):
                    pass
                yield file.with_suffix("")


def remove(folder: Path) -> bool:
    """Delete a temporary folder and its lock, and say whether that worked."""
    shutil.rmtree(folder, ignore_errors=True)
    with suppress(OSError):
        Path(f"{folder}.lock").unlink()
    return not folder.exists()


class BucketFolder:
    """The same for files under `path` in a store, each of which is written once and whole."""

    def __init__(self, location: Files, path: str) -> None:
        self._location, self._path = location, path

    def read(self, name: str, offset: int, into: NDArray[Any]) -> int:
        content = self._location.read(f"{self._path}/{name}", offset, offset + into.nbytes) or b""
        into.reshape(-1).view(np.uint8)[: len(content)] = np.frombuffer(content, np.uint8)
        return len(content)

    def write(self, name: str, offset: int, array: NDArray[Any]) -> None:
        assert not offset
        self._location.write({f"{self._path}/{name}": array.data})

    def names(self) -> list[str]:
        return self._location.children(self._path)

    def delete(self, names: Collection[str]) -> None:
        self._location.delete([f"{self._path}/{name}" for name in names])


ScratchFolder = LocalFolder | BucketFolder

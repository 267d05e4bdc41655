"""A store's files on a disk."""

import os
import shutil
import uuid
from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from corpusstore.storage.staging import retry_while_held, staged, sync_file, sync_folder


class FileState(NamedTuple):
    """A file's size in bytes, and when it last changed."""

    size: int
    modified: float


class Folder:
    """The methods are those of `Location`, which explains them."""

    def __init__(self, root: Path) -> None:
        self._root = root

    def writable(self) -> bool:
        nearest = next(each for each in (self._root, *self._root.parents) if os.path.exists(each))
        return os.access(nearest, os.W_OK)

    def read(self, path: str, start: int, stop: int | None) -> bytes | None:
        with (
            suppress(FileNotFoundError, NotADirectoryError),
            retry_while_held(lambda: (self._root / path).open("rb")) as file,
        ):
            file.seek(start)
            return file.read(-1 if stop is None else stop - start)
        return None

    def children(self, group: str) -> list[str]:
        with suppress(FileNotFoundError, NotADirectoryError):
            if not (folder := self._root / group).is_file():  # Windows has another error for that.
                return [each.name for each in folder.iterdir()]
        return []

    def files(self, group: str) -> dict[str, FileState]:
        found = {}
        for parent, _, names in os.walk(self._root / group):
            within = Path(parent).relative_to(self._root).as_posix()
            for name in names:
                with suppress(FileNotFoundError):
                    status = os.lstat(f"{parent}/{name}")
                    found[f"{within}/{name}"] = FileState(status.st_size, status.st_mtime)
        return found

    def write(self, files: Mapping[str, bytes | memoryview]) -> None:
        for path, content in files.items():
            file = self._root / path
            file.parent.mkdir(parents=True, exist_ok=True)
            # A task that runs a second time must not cut short what it wrote the first time.
            with staged(file, sync=False) as hidden:
                hidden.write_bytes(content)

    def replace(self, path: str, content: bytes) -> None:
        (self._root / path).parent.mkdir(parents=True, exist_ok=True)
        with staged(self._root / path) as hidden:
            hidden.write_bytes(content)

    def create(self, path: str, content: bytes) -> None:
        file = self._root / path
        hidden = file.parent.with_name(f".{uuid.uuid4().hex}") / file.name
        try:
            hidden.parent.mkdir(parents=True)
            hidden.write_bytes(content)
            sync_file(hidden)
            retry_while_held(partial(_move_unless_taken, hidden, file))
            sync_folder(file.parent.parent)
        finally:
            shutil.rmtree(hidden.parent, ignore_errors=True)

    def sync(self, paths: Collection[str]) -> None:
        from concurrent.futures import ThreadPoolExecutor

        # Requests that wait side by side share one write of the file system's journal.
        with ThreadPoolExecutor(16) as pool:
            list(pool.map(sync_file, (self._root / path for path in paths)))

    def delete(self, paths: Collection[str]) -> None:
        for path in paths:
            retry_while_held(partial((self._root / path).unlink, missing_ok=True))
        parents = {parent for path in paths for parent in Path(path).parents[:-1]}
        for parent in sorted(parents, reverse=True):
            with suppress(OSError):  # It still holds something.
                (self._root / parent).rmdir()


def _move_unless_taken(hidden: Path, file: Path) -> None:
    """The file comes with its folder, since renaming a folder fails if the target holds anything.

    Where the target holds only a stray file, such as .DS_Store, the file must come alone.
    """
    try:
        hidden.parent.rename(file.parent)
    except OSError:
        if not file.parent.exists():
            raise
        with suppress(OSError):
            file.hardlink_to(hidden)  # Unlike a rename, this never replaces a rival's file.
        if not file.exists():  # Memory sticks and synced drives have no hard links.
            with suppress(FileExistsError):
                hidden.rename(file)

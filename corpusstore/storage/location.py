"""A store's address, and the same few operations on its files wherever they lie."""

from __future__ import annotations

import json
import os
import shutil
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, cast

from corpusstore.display import shell_quote
from corpusstore.errors import CorpusstoreError, DamagedError, StoreError
from corpusstore.storage.addresses import file_name, public
from corpusstore.storage.bucket import Bucket
from corpusstore.storage.folder import FileState, Folder
from corpusstore.storage.staging import remove_abandoned, staged, sync_file

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from corpusstore.storage.grids import Grid
    from corpusstore.storage.hdf5 import Hdf5
    from corpusstore.storage.web import Site

GROUP_FILE = "zarr.json"
DEFAULT_ADDRESS = "corpusstore.zarr"
STORE_VARIABLE = "CORPUSSTORE"
HDF5_SUFFIXES = ".h5", ".hdf5"


class AccessError(StoreError):
    """The disk or the network failed, so that trying again may succeed."""


def default_address() -> str:
    return os.environ.get(STORE_VARIABLE) or DEFAULT_ADDRESS


def group_file(attributes: Mapping[str, Any]) -> bytes:
    """The metadata of a Zarr group."""
    return json.dumps({"zarr_format": 3, "node_type": "group", "attributes": attributes}).encode()


class Location:
    """A store's address. Paths given to its methods are relative to it. It can be pickled."""

    def __init__(
        self, address: str | os.PathLike[str], storage_options: Mapping[str, Any] | None = None
    ) -> None:
        given = os.fspath(address)
        protocol, separator, rest = given.partition("://")
        # The address is for messages, and so holds no credential.
        self.address = public(given) if separator else given
        self.folder: Path | None = None
        self.file: Path | None = None
        self._files: Folder | Bucket | Site | Hdf5
        is_hdf5 = self.address.partition("?")[0].lower().endswith(HDF5_SUFFIXES)
        if not separator:
            path = Path(os.path.expanduser(given)).absolute()
            if os.path.isfile(path) or (is_hdf5 and not os.path.exists(path)):  # noqa: PTH113
                self.file = path
                self._files = self._hdf5(partial(_open_if_there, path))
            else:
                self.folder, self._files = path, Folder(path)
        elif protocol.lower() in ("http", "https"):
            from corpusstore.storage.web import Site, open_url, serves_hdf5

            self._files = Site(given)
            if not (is_hdf5 or file_name(given).lower().endswith(".zarr")):
                with self._explaining("read"):
                    is_hdf5 = serves_hdf5(given)
            if is_hdf5:
                self._files = self._hdf5(partial(open_url, given))
        elif protocol != "s3":
            raise StoreError(
                "A store is a folder, an HDF5 file, s3://BUCKET/PATH or an http(s) address; "
                "give --store one of those."
            )
        elif self.address != given or ":" in rest.partition("/")[0]:
            raise StoreError(
                "An S3 address is s3://BUCKET/PATH and no more; "
                "give credentials in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
            )
        else:
            bucket = Bucket(rest, storage_options or {})
            self._files = self._hdf5(bucket.open) if is_hdf5 else bucket

    def _hdf5(self, opener: Callable[[], IO[bytes] | None], mode: str = "r") -> Hdf5:
        from corpusstore.storage.hdf5 import Hdf5

        return Hdf5(opener, mode)

    @property
    def is_hdf5(self) -> bool:
        return hasattr(self._files, "chunk")

    @property
    def archive(self) -> Hdf5:
        """Its HDF5 file, if it `is_hdf5`."""
        return cast("Hdf5", self._files)

    @property
    def is_listed(self) -> bool:
        """Whether it is a folder or on S3, where files can be listed, written and deleted."""
        return isinstance(self._files, Folder | Bucket)

    @property
    def is_published(self) -> bool:
        return "published" in (self.attributes("") or {}).get("corpusstore", {})

    @property
    def option(self) -> str:
        """What a suggested command must add to reach this store."""
        return "" if self.address == default_address() else f" --store {shell_quote(self.address)}"

    @cached_property
    def writable(self) -> bool:
        """Whether results can be stored here. Nothing private may slip into a published store."""
        with self._explaining("write to"):
            return self.is_listed and not self.is_published and self._changing.writable()

    def cure(self, what: str, then: str) -> str:
        """How a message about damage ends."""
        if not self.is_listed or self.is_published:
            return "get a sound copy of the store."
        command = f"corpusstore rm {shell_quote(what)}{self.option}"
        return f"restore it, or delete it with `{command}` and {then}."

    def read(self, path: str, start: int = 0, stop: int | None = None) -> bytes | None:
        """A file's bytes, or a range of them, or None if there is no such file."""
        with self._explaining("read"):
            return self._files.read(path, start, stop)

    def attributes(self, group: str) -> dict[str, Any] | None:
        """A group's attributes, or None if there is no such group."""
        path = f"{group}/{GROUP_FILE}".lstrip("/")
        content = self.read(path)
        try:
            return None if content is None else dict(json.loads(content).get("attributes", {}))
        except (ValueError, TypeError, AttributeError, RecursionError):
            raise DamagedError(f"{self.address}/{path} is damaged; restore it.") from None

    def children(self, group: str = "") -> list[str]:
        """The names in a group, apart from hidden ones and its own metadata."""
        with self._explaining("list"):
            names = self._files.children(group)
        return sorted(name for name in names if name != GROUP_FILE and not name.startswith("."))

    def files(self, group: str) -> dict[str, FileState]:
        """Every file below a group."""
        with self._explaining("list"):
            return self._changing.files(group)

    def write(self, files: Mapping[str, bytes | memoryview]) -> None:
        """Write files, each of which appears whole. Only `sync` makes them safe."""
        with self._explaining("write to"):
            self._changing.write(files)

    def sync(self, paths: Collection[str]) -> None:
        """Wait until these files would survive a power cut."""
        with self._explaining("write to"):
            self._changing.sync(paths)

    def replace(self, path: str, content: bytes) -> None:
        """Write a file so that a reader finds the old one or the new one, whole."""
        with self._explaining("write to"):
            self._changing.replace(path, content)

    def create(self, path: str, content: bytes) -> None:
        """Make a file appear whole in a new folder, unless it exists. Read it to learn who won."""
        with self._explaining("write to"):
            self._changing.create(path, content)

    def delete(self, paths: Collection[str]) -> None:
        """Delete exactly these files, and the folders that this leaves empty."""
        with self._explaining("write to"):
            self._changing.delete(paths)

    def discard(self, paths: Collection[str]) -> None:
        """Like `delete`, for files that do no harm if they stay. Some buckets allow adding only."""
        with suppress(AccessError):
            self.delete(paths)

    def chunk_of_dataset(self, path: str, grid: Grid, number: int) -> NDArray[Any] | None:
        """The flat values of a chunk in an HDF5 file, or None if it is missing or unreadable."""
        with self._explaining("read"):
            return self.archive.chunk(path, grid, number)

    @contextmanager
    def rewriting(self, afresh: bool) -> Iterator[Location]:
        """A hidden, writable copy of this HDF5 file, which takes its place if all goes well."""
        assert self.file is not None
        target = self.file.resolve()
        before, copy = _version(target), Location(self.address)
        mode = "r+" if before and not afresh else "w"
        with self._explaining("write to"):
            target.parent.mkdir(parents=True, exist_ok=True)
            with staged(target) as hidden:
                copy._files = archive = self._hdf5(lambda: hidden.open("r+b", 0), mode)
                try:
                    if mode == "r+":
                        shutil.copyfile(target, hidden)
                    archive.children("")  # Opening takes room, so it must not fail as a read.
                    yield copy
                    archive.close()
                finally:
                    with suppress(Exception):  # On a full disk, closing fails again.
                        archive.close()
                # Synced first, so that next to no time passes between the check and the move.
                with suppress(FileNotFoundError):  # Another run has finished first.
                    sync_file(hidden)
                if _version(target) != before:
                    raise StoreError(f"{self.address} changed meanwhile; run the command again.")
                self.archive.close()
                self._files = self._hdf5(partial(_open_if_there, self.file))
            # The runs of any other hidden copies were killed, or are now overtaken.
            remove_abandoned(target.parent, 0, target.name)

    @property
    def _changing(self) -> Folder | Bucket:
        """An HDF5 file that is being rewritten can `create`, `replace` and `delete` as well."""
        if not self.is_listed and not getattr(self._files, "is_open_to_write", False):
            raise read_only(self)
        return cast(Folder | Bucket, self._files)

    @contextmanager
    def _explaining(self, action: str) -> Iterator[None]:
        try:
            yield
        except CorpusstoreError:
            raise
        except Exception as error:  # S3 clients raise many types that are not OSError.
            if self.is_hdf5 and action != "write to" and self.archive.is_damage(error):
                raise DamagedError(
                    f"{self.address} is cut short or damaged; get a sound copy of it."
                ) from error
            cause = getattr(error, "strerror", None) or error
            raise AccessError(f"Cannot {action} the store {self.address}: {cause}.") from error


def read_only(location: Location) -> StoreError:
    return StoreError(
        f"{location.address} is read-only; work in a copy, made with: corpusstore copy "
        f"{shell_quote(location.address)} FOLDER. Or give count, svd, compare or evaluate "
        "--into FOLDER (in Python, store=)."
    )


def _open_if_there(path: Path) -> IO[bytes] | None:
    return path.open("rb", 0) if path.exists() else None


def _version(path: Path) -> tuple[int, int] | None:
    return (path.stat().st_ino, path.stat().st_mtime_ns) if path.exists() else None

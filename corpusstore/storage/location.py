"""The files of a store, in a folder or on S3, and the one atomic step that both offer."""

import json
import os
import shlex
import shutil
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import fsspec

from corpusstore.errors import CorpusstoreError, DamagedError, StoreError

GROUP_FILE = "zarr.json"
DEFAULT_ADDRESS = "corpusstore.zarr"
STORE_VARIABLE = "CORPUSSTORE"


def default_address() -> str:
    return os.environ.get(STORE_VARIABLE) or DEFAULT_ADDRESS


def group_file(attributes: Mapping[str, Any]) -> bytes:
    """The metadata of a Zarr group."""
    return json.dumps({"zarr_format": 3, "node_type": "group", "attributes": attributes}).encode()


class Location:
    """A store's address. Paths given to its methods are relative to it."""

    def __init__(
        self, address: str | os.PathLike[str], storage_options: Mapping[str, Any] | None = None
    ) -> None:
        self.address = os.fspath(address)
        protocol, separator, rest = self.address.partition("://")
        self.folder: Path | None = None
        if not separator:
            self.folder = Path(os.path.expanduser(self.address)).absolute()
            self._files = fsspec.filesystem("file", auto_mkdir=True)
            self._root = self.folder.as_posix()
        elif protocol != "s3" or "@" in rest.partition("/")[0]:
            raise StoreError("A store is a folder or s3://BUCKET/PATH; give --store one of those.")
        else:
            try:
                # Cached listings would hide what other processes commit.
                options = {**(storage_options or {}), "use_listings_cache": False}
                self._files = fsspec.filesystem("s3", **options)
            except ImportError:
                raise StoreError("Stores on S3 need s3fs; run: pip install s3fs") from None
            self._root = rest.rstrip("/")

    @property
    def option(self) -> str:
        """What a suggested command must add to reach this store."""
        return "" if self.address == default_address() else f" --store {shlex.quote(self.address)}"

    def read(self, path: str) -> bytes | None:
        """A file's bytes, or None if there is no such file."""
        with self._explaining("read"), suppress(FileNotFoundError, NotADirectoryError):
            return self._files.cat_file(f"{self._root}/{path}")
        return None

    def attributes(self, group: str) -> dict[str, Any] | None:
        """A group's attributes, or None if there is no such group."""
        path = f"{group}/{GROUP_FILE}".lstrip("/")
        content = self.read(path)
        try:
            return None if content is None else dict(json.loads(content).get("attributes", {}))
        except (ValueError, TypeError, AttributeError):
            raise DamagedError(f"{self.address}/{path} is damaged; restore it.") from None

    def children(self, group: str = "") -> list[str]:
        """The names in a group, apart from hidden ones and its own metadata."""
        paths = []
        with self._explaining("list"), suppress(FileNotFoundError):
            paths = self._files.ls(f"{self._root}/{group}".rstrip("/"), detail=False)
        names = (path.rstrip("/").rpartition("/")[2] for path in paths)
        return sorted(name for name in names if name != GROUP_FILE and not name.startswith("."))

    def write(self, files: Mapping[str, bytes | memoryview]) -> None:
        """Write files that nobody reads before they are whole."""
        content = files if self.folder else {path: bytes(data) for path, data in files.items()}
        with self._explaining("write to"):
            self._files.pipe({f"{self._root}/{path}": data for path, data in content.items()})

    def create_root(self, attributes: Mapping[str, Any]) -> None:
        """Write the root's metadata whole. Racing writers write the same bytes."""
        if self.folder is None:
            return self.write({GROUP_FILE: group_file(attributes)})
        staged = f".{uuid.uuid4().hex}"
        self.write({staged: group_file(attributes)})
        (self.folder / staged).replace(self.folder / GROUP_FILE)

    def create(self, group: str, attributes: Mapping[str, Any]) -> None:
        """Make a group appear whole, unless it exists. Read it back to learn who won."""
        content = group_file(attributes)
        with self._explaining("write to"):
            if self.folder is None:
                with suppress(FileExistsError):
                    path = f"{self._root}/{group}/{GROUP_FILE}"
                    self._files.pipe_file(path, content, mode="create")
                return
            # Renaming a folder fails if the target holds anything, on every file system;
            # hard links would do as well, but memory sticks and synced drives lack them.
            staged = self.folder / f".{uuid.uuid4().hex}"
            try:
                staged.mkdir()
                with (staged / GROUP_FILE).open("wb") as file:
                    file.write(content)
                    file.flush()
                    os.fsync(file.fileno())
                staged.rename(self.folder / group)
            except OSError:
                if not (self.folder / group / GROUP_FILE).exists():
                    raise
            finally:
                shutil.rmtree(staged, ignore_errors=True)

    def remove(self, group: str) -> None:
        with self._explaining("write to"), suppress(FileNotFoundError):
            self._files.rm(f"{self._root}/{group}", recursive=True)

    @contextmanager
    def _explaining(self, action: str) -> Iterator[None]:
        try:
            yield
        except CorpusstoreError:
            raise
        except Exception as error:  # S3 clients raise many types that are not OSError.
            cause = getattr(error, "strerror", None) or error
            raise StoreError(f"Cannot {action} the store {self.address}: {cause}.") from error

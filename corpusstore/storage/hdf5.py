"""A store in one HDF5 file, which offers the same few operations as a folder.

A small file, such as `zarr.json`, is an attribute of the group or dataset that stands for its
folder.
"""

import atexit
import io
import os
import sys
import threading
import traceback
import weakref
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from pathlib import PurePosixPath
from typing import IO, Any, cast

import h5py
import numpy as np
from numpy.typing import NDArray

from corpusstore.storage import datasets
from corpusstore.storage.grids import Grid

# NetCDF allows no slash in the name of an attribute.
_SEPARATOR = ":"
# The attributes by which HDF5 ties variables to their dimensions.
_OF_SCALES = "CLASS", "NAME", "REFERENCE_LIST", "DIMENSION_LIST"
# The first version to give its own structures checksums. Every HDF5 since 2016 reads it.
_VERSIONS = "v110", "v110"
# Bounds on HDF5's own bytes: for each group or dataset, and for all that it holds back.
_OVERHEAD = 1 << 13
_MARGIN = 1 << 20
_NONSENSE = KeyError, RuntimeError, ValueError, AttributeError, TypeError
_dropped: list[tuple[h5py.File, IO[bytes]]] = []


class Hdf5:
    """Opened on first use, in each process.

    h5py is given a Python file, so that it takes no lock and follows no link to another file.
    """

    def __init__(self, opener: Callable[[], IO[bytes] | None], mode: str = "r") -> None:
        self._opener, self._mode = opener, mode
        self.is_open_to_write = mode != "r"
        self._file: h5py.File | None = None
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return Hdf5, (self._opener,)

    def close(self) -> None:
        if self._file is not None and self._finalizer.detach():
            _close(self._file, self._source)

    def read(self, path: str, start: int = 0, stop: int | None = None) -> bytes | None:
        node, name = self._attribute(path)
        if node is None or name not in node.attrs:
            return None
        return node.attrs[name].encode(errors="surrogateescape")

    def children(self, group: str) -> list[str]:
        node, prefix = self._attribute(f"{group}/")
        if not isinstance(node, h5py.Dataset):
            return list(node or [])
        below = (name.removeprefix(prefix) for name in node.attrs if name.startswith(prefix))
        return list({name.partition(_SEPARATOR)[0] for name in below})

    def contents(self) -> set[str]:
        """The path of each group, dataset, link and attribute."""
        root, paths = self._node(""), [""]
        root.visit_links(paths.append)
        attributes = {
            f"{path}/{name.replace(_SEPARATOR, '/')}".lstrip("/")
            for path in paths
            for name in getattr(root.get(path or "/"), "attrs", ())
            if name not in _OF_SCALES
        }
        return attributes | set(paths[1:])

    def create(self, path: str, content: bytes) -> None:
        if self.read(path) is None:
            self.replace(path, content)

    def replace(self, path: str, content: bytes) -> None:
        node, name = self._attribute(path)
        self.reserve(len(content))
        node.attrs[name] = content.decode()

    def delete(self, paths: Collection[str]) -> None:
        """Delete attributes, and then each group or dataset here that holds nothing more."""
        self.reserve(0, nodes=len(paths))
        for node, name in map(self._attribute, paths):
            if node is not None and name in node.attrs:
                del node.attrs[name]
        parents = {str(parent) for path in paths for parent in PurePosixPath(path).parents[:-1]}
        for path in sorted({*paths, *parents}, reverse=True):
            node = self._node(path)
            is_bare = len(node or ()) == 0 if isinstance(node, h5py.Group) else path in paths
            if node is not None and is_bare and not node.attrs:
                del self._node("")[path]

    def new_group(self, path: str) -> Any:
        """An h5py group. NetCDF lists what it holds in the order in which that was made."""
        group = self._node("")
        for name in path.split("/"):
            group = group[name] if name in group else group.create_group(name, track_order=True)
        return group

    def require_scalar(self, name: str, value: int, attributes: Mapping[str, str]) -> None:
        if self._node(name) is None:
            self.reserve(0)
            self._node("").create_dataset(name, data=np.int8(value)).attrs.update(attributes)

    def chunk(self, path: str, grid: Grid, number: int) -> NDArray[Any] | None:
        """A chunk's flat values, or None if there is no readable dataset of this shape."""
        try:
            dataset = self._node(path)
            return datasets.read(dataset, grid, number) if dataset.shape == grid.shape else None
        except Exception as error:
            if self.is_damage(error):
                return None
            raise

    @staticmethod
    def is_damage(error: Exception) -> bool:
        """Whether HDF5 made no sense of a file, as opposed to the disk or the network failing."""
        if type(error) is OSError:
            return error.errno is None
        return isinstance(error, (*_NONSENSE, datasets.DecompressionError))

    def reserve(self, size: int, nodes: int = 1) -> None:
        """Take the room for `size` more bytes now, as HDF5 crashes when one of its writes fails.

        What it does not use, it cuts off as it closes the file.
        """
        self._needed += size + nodes * _OVERHEAD
        # Opened anew, as other threads may be reading from HDF5's own position in the file.
        with cast(IO[bytes], self._opener()) as file:
            if sys.platform == "linux":
                with suppress(OSError):  # Not every file system can, and then zeros are written.
                    os.posix_fallocate(file.fileno(), 0, self._needed + _MARGIN)
            while file.seek(0, io.SEEK_END) < self._needed + _MARGIN:
                file.write(bytes(_MARGIN))

    def _attribute(self, path: str) -> tuple[Any, str]:
        """The node that would hold a file, and the name of the attribute."""
        top, _, rest = path.partition("/")
        if rest and isinstance(node := self._node(top), h5py.Dataset):
            return node, rest.replace("/", _SEPARATOR)
        folder, _, name = path.rpartition("/")
        return self._node(folder), name

    def _node(self, path: str) -> Any:
        with self._lock:
            if self._file is None and (source := self._opener()):
                self._open(source)
        if self._file is None:
            return None
        try:
            return self._file[path or "/"]
        except KeyError:
            if path in self._file:  # It is there, and damaged.
                raise
            return None

    def _open(self, source: IO[bytes]) -> None:
        _close_dropped()
        try:
            self._source, self._needed = source, source.seek(0, io.SEEK_END)
            if self.is_open_to_write:  # Opening writes too.
                self.reserve(0)
                source.truncate(self._needed - _OVERHEAD)
            options = {"libver": _VERSIONS, "track_order": True} if self.is_open_to_write else {}
            self._file = h5py.File(source, self._mode, **options)
        except BaseException as error:
            # h5py's frames hold an object that HDF5 would crash on if it outlasted Python.
            traceback.clear_frames(error.__traceback__)
            source.close()
            if isinstance(error, OSError) and "signature not found" in str(error):
                return
            raise
        # HDF5 calls the Python file as it closes, so that must happen before Python ends.
        self._finalizer = weakref.finalize(self, _drop, self._file, source)


def _drop(file: h5py.File, source: IO[bytes]) -> None:
    """The collector may call this in s3fs's thread, which must never wait for h5py's lock: whoever
    holds that may be waiting for s3fs. So other threads leave the file to be closed later."""
    _dropped.append((file, source))
    if threading.current_thread() is threading.main_thread():
        _close_dropped()


@atexit.register
def _close_dropped() -> None:
    with suppress(IndexError):
        while True:
            _close(*_dropped.pop())


def _close(file: h5py.File, source: IO[bytes]) -> None:
    with source:
        file.close()

"""A store in one HDF5 file: the same groups, with datasets in place of Zarr's arrays."""

import atexit
import io
import json
import threading
import traceback
import weakref
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import IO, Any

import h5py
import numpy as np
from numpy.typing import NDArray

from corpusstore.storage.grids import Grid

try:
    from isal import isal_zlib as zlib
except ImportError:  # It has no wheel for Windows on ARM.
    import zlib  # type: ignore[no-redef]

# The attribute that holds the text of a group's zarr.json.
METADATA = "zarr.json"
_ATTRIBUTES = METADATA, "json", "encoding-type", "encoding-version", "shape"
# The first version to give its own structures checksums. Every HDF5 since 2016 reads it.
_VERSIONS = "v110", "v110"
# Bounds on HDF5's own bytes: for each group or dataset, and for all that it holds back.
_OVERHEAD = 1 << 13
_MARGIN = 1 << 20
_FILTERS = [h5py.h5z.FILTER_SHUFFLE, h5py.h5z.FILTER_DEFLATE]
_NONSENSE: Any = KeyError, RuntimeError, ValueError, AttributeError, TypeError, zlib.error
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
        group = self._node(path.rpartition("/")[0])
        if not (group and METADATA in group.attrs):
            return None
        return group.attrs[METADATA].encode(errors="surrogateescape")

    def children(self, group: str) -> list[str]:
        return list(self._node(group) or [])

    def contents(self) -> set[str]:
        """The path of each group, dataset and link, and as PATH@NAME each foreign attribute."""
        root, paths = self._node(""), [""]
        root.visit_links(paths.append)
        nodes = {path: root.get(path or "/") for path in paths}
        return set(paths) | {
            f"{path}@{name}"
            for path, node in nodes.items()
            for name in getattr(node, "attrs", ())
            if name not in _ATTRIBUTES
        }

    def create(self, path: str, content: bytes) -> None:
        if self.read(path) is None:
            self.replace(path, content)

    def replace(self, path: str, content: bytes) -> None:
        root = self._node("")
        self._reserve(len(content))
        group = root.require_group(path.rpartition("/")[0] or "/")
        group.attrs[METADATA] = content.decode()

    def chunk(self, path: str, grid: Grid, number: int) -> NDArray[Any] | None:
        """A chunk's flat values, or None if there is no readable dataset of this shape."""
        try:
            dataset = self._node(path)
            if dataset.shape != grid.shape:
                return None
            if dataset.dtype != object:
                return _numbers(dataset, grid, number)
            decode = json.loads if "json" in dataset.attrs else bytes.decode
            return np.array(list(map(decode, dataset[grid.selection(number)].tolist())), object)
        except Exception as error:
            if self.is_damage(error):
                return None
            raise

    @staticmethod
    def is_damage(error: Exception) -> bool:
        """Whether HDF5 made no sense of a file, as opposed to the disk or the network failing."""
        if type(error) is OSError:
            return error.errno is None
        return isinstance(error, _NONSENSE)

    def write_block(
        self,
        path: str,
        arrays: Mapping[str, NDArray[Any]],
        attributes: Mapping[str, Any],
        chunks: Mapping[str, bytes],
    ) -> dict[str, int]:
        """Fill a group with datasets, and return the bytes that each takes.

        Those that are to be compressed come as `chunks` too, made by `packed` in any thread.
        """
        group = self._node(path)
        if "encoding-type" in attributes:
            group.attrs.update(attributes)
        sizes = {}
        for name, values in arrays.items():
            if values.dtype == object:
                # HDF5 ends a string at NUL.
                escaped = "\0" in "".join(values)
                texts = list(map(json.dumps, values)) if escaped else values
                self._reserve(48 * len(values) + 2 * len("".join(texts).encode()))
                dataset = group.create_dataset(name, values.shape, h5py.string_dtype(), texts)
                dataset.attrs.update({"json": True} if escaped else {})
            elif name in chunks:
                self._reserve(len(chunks[name]))
                filters = {"chunks": values.shape, "shuffle": True, "compression": 1}
                dataset = group.create_dataset(name, values.shape, values.dtype, **filters)
                dataset.id.write_direct_chunk((0,) * values.ndim, chunks[name])
            else:
                self._reserve(values.nbytes)
                dataset = group.create_dataset(name, data=values)
            sizes[name] = dataset.id.get_storage_size()
        return sizes

    def _reserve(self, size: int) -> None:
        """Take the room for `size` more bytes now, as HDF5 crashes when one of its writes fails.

        What it does not use, it cuts off as it closes the file.
        """
        self._needed += size + _OVERHEAD
        while self._source.seek(0, io.SEEK_END) < self._needed + _MARGIN:
            self._source.write(bytes(_MARGIN))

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
                self._reserve(0)
                source.truncate(self._needed - _OVERHEAD)
            versions = _VERSIONS if self.is_open_to_write else None
            self._file = h5py.File(source, self._mode, libver=versions)
        except BaseException as error:
            # h5py's frames hold an object that HDF5 would crash on if it outlasted Python.
            traceback.clear_frames(error.__traceback__)
            source.close()
            if isinstance(error, OSError) and "signature not found" in str(error):
                return
            raise
        # HDF5 calls the Python file as it closes, so that must happen before Python ends.
        self._finalizer = weakref.finalize(self, _drop, self._file, source)


def packed(values: NDArray[Any]) -> bytes:
    """Numbers as HDF5's filters shuffle and gzip leave them, which every reader has.

    ISA-L is five times as fast as the zlib within HDF5, and needs no turn at h5py's one lock.
    """
    planes = values.reshape(-1).view(np.uint8).reshape(-1, values.itemsize).T
    return zlib.compress(np.ascontiguousarray(planes).data, 1)


def _numbers(dataset: Any, grid: Grid, number: int) -> NDArray[Any]:
    """The reverse of `packed`. What is plain, or was repacked by another tool, is left to HDF5."""
    pipeline = dataset.id.get_create_plist()
    filters = [pipeline.get_filter(i)[0] for i in range(pipeline.get_nfilters())]
    selection = grid.selection(number)
    if dataset.chunks == grid.chunk_shape and filters == _FILTERS:
        skipped, chunk = dataset.id.read_direct_chunk([each.start for each in selection])
        if not skipped:
            values = np.empty(grid.chunk_size, dataset.dtype)
            planes = zlib.decompressobj().decompress(chunk, values.nbytes)
            places = values.reshape(-1).view(np.uint8).reshape(-1, values.itemsize).T
            for i, plane in enumerate(np.frombuffer(planes, np.uint8).reshape(places.shape)):
                places[i] = plane  # One copy of all would run along the short axis.
            start, stop = grid.span(number)
            return values[: stop - start]
    return dataset[selection].reshape(-1)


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

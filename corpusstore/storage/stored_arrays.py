"""Arrays in a store. Every chunk that is read is checked against the manifest."""

import json
import re
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, NotRequired, TypedDict

import numpy as np
from numpy.typing import NDArray

from corpusstore.errors import BudgetError, CorpusstoreError, DamagedError
from corpusstore.storage import chunk_cache, chunks
from corpusstore.storage.arrays import BLOSC, CHUNK_BYTES, ZSTANDARD, Advance, Array
from corpusstore.storage.grids import Grid
from corpusstore.storage.location import GROUP_FILE, Location

_TYPES = re.compile(r"str|bool|(u?int|float)(16|32|64)|u?int8")
# Strings whose chunk has at most so many bytes for each are most likely words.
_SHORT_STRING_BYTES = 32
# Turns the finding that a file is damaged into the error that the user is shown.
Explain = Callable[[DamagedError], CorpusstoreError]


class ArrayRecord(TypedDict):
    """What a manifest records of an array. Each chunk has an entry in `bytes` and `checksums`."""

    dimensions: list[str]
    shape: list[int]
    chunk_shape: list[int]
    dtype: str
    compressed: bool
    # Where this is absent, it is Blosc.
    compressor: NotRequired[str]
    bytes: list[int]
    checksums: list[str]


def dtype_name(dtype: np.dtype[Any]) -> str:
    return "str" if dtype.hasobject else dtype.name


def named_dtype(name: str) -> np.dtype[Any]:
    """Raises `ValueError` for any other type, since a manifest may come from a stranger."""
    if not _TYPES.fullmatch(name):
        raise ValueError(name)
    return np.dtype(object if name == "str" else name)


@contextmanager
def _reading_checked(location: Location, path: str) -> Iterator[None]:
    """Within this, a `ValueError` says that the file at `path` is not what was stored."""
    try:
        yield
    except CorpusstoreError:
        raise
    except MemoryError:  # This is not damage, for which a sound result might be removed.
        raise BudgetError(f"{location.address}/{path} does not fit in the free memory.") from None
    except ValueError:
        raise DamagedError(f"{location.address}/{path} is missing or damaged") from None


@dataclass(frozen=True)
class ChunkReader:
    """Reads the chunks of the array at `path`. The formats differ in their `checksum` of values."""

    location: Location
    path: str
    grid: Grid
    dtype: np.dtype[Any]
    compressor: str | None
    checksum: Callable[[NDArray[Any]], str]

    def read(self, number: int, size: int, checksum: str) -> tuple[NDArray[Any], bytes | None]:
        """A chunk's flat values, exactly as they were written, and its file; or else an error."""
        location, grid, content = self.location, self.grid, None
        path = self.path if location.is_hdf5 else f"{self.path}/{chunks.chunk_name(grid, number)}"
        with _reading_checked(location, path):
            if location.is_hdf5:
                values = location.chunk_of_dataset(path, grid, number)
            elif (content := location.read(path)) and len(content) == size:
                start, stop = grid.span(number)
                if (words := self.words(content, checksum)) and words.count(0) == stop - start - 1:
                    return np.array(words.decode().split("\0"), object), content
                padded = chunks.decode(content, grid.chunk_size, self.dtype, self.compressor)
                values = padded[: stop - start]
            else:
                values = None
            if values is None or values.dtype != self.dtype or self.checksum(values) != checksum:
                raise ValueError
            return values, content

    def words(self, content: bytes, checksum: str) -> bytes | None:
        """A chunk's checked strings with NUL between them, if they are short and sound."""
        size = self.grid.chunk_size
        is_short = self.dtype == object and len(content) <= _SHORT_STRING_BYTES * (size + 1)
        # The usual way of decoding says what is wrong with a damaged chunk.
        with suppress(ValueError, MemoryError):
            if is_short and self.checksum is chunks.checksum:
                return chunks.decode_words(content, size, self.compressor, checksum)
        return None


class StoredArray(Array):
    """The manifest holds the array's metadata, so reading a chunk takes one request."""

    def __init__(
        self, location: Location, path: str, record: ArrayRecord, explain: Explain | None = None
    ) -> None:
        super().__init__(record["shape"], named_dtype(record["dtype"]))
        self.location, self.path, self.record = location, path, record
        self.grid = Grid(self.shape, tuple(record["chunk_shape"]))
        if not len(self.grid) == len(record["bytes"]) == len(record["checksums"]):
            raise ValueError(path)
        self.is_compressed, self.stored_bytes = record["compressed"], sum(record["bytes"])
        self.compressor = ZSTANDARD if record.get("compressor") == ZSTANDARD else BLOSC
        self._explain, self._name_in_cache = explain, uuid.uuid4().hex

    @property
    def files(self) -> list[str]:
        names = [GROUP_FILE, *(chunks.chunk_name(self.grid, i) for i in range(len(self.grid)))]
        return [f"{self.path}/{name}" for name in names]

    def flat(self, start: int, stop: int) -> NDArray[Any]:
        with self._explaining():
            parts = [self._part(number, start, stop) for number in self.grid.holding(start, stop)]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def lines(self, chunk: int) -> bytes:
        if not self.location.is_hdf5:
            content = self.location.read(f"{self.path}/{chunks.chunk_name(self.grid, chunk)}")
            size, checksum = self.record["bytes"][chunk], self.record["checksums"][chunk]
            if (
                content
                and len(content) == size
                and (words := self._reader.words(content, checksum))
            ):
                return words.replace(b"\0", b"\n")
        return super().lines(chunk)

    def chunk_file(self, number: int) -> bytes | None:
        """The checked content of a chunk's file. An HDF5 file has none."""
        with self._explaining():
            return None if self.location.is_hdf5 else self._chunk(number)[1]

    def verify(self, advance: Advance) -> None:
        for number, size in enumerate(self.record["bytes"]):
            self._chunk(number)
            advance(size)
        # Only other programs read this file.
        path = f"{self.path}/{GROUP_FILE}"
        with _reading_checked(self.location, path):
            if not (self.location.is_hdf5 or self._is_described_by(self.location.read(path))):
                raise ValueError

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except DamagedError as error:
            raise (self._explain(error) if self._explain else error) from None

    def _is_described_by(self, metadata: bytes | None) -> bool:
        with suppress(KeyError, TypeError):
            return json.loads(metadata or b"")["shape"] == self.record["shape"]
        return False

    def _part(self, number: int, start: int, stop: int) -> NDArray[Any]:
        first, last = self.grid.span(number)
        name, load = self._name_in_cache, partial(self._values, number)
        if start <= first and last <= stop:
            return chunk_cache.whole_chunk(name, number, load)
        start, stop = max(start, first) - first, min(stop, last) - first
        if self.grid.chunk_size * self.dtype.itemsize <= chunk_cache.MAX_KEPT_BYTES:
            return chunk_cache.part_of_chunk(name, number, load, start, stop)
        pieces = Grid.of(self.grid.chunk_shape, CHUNK_BYTES // self.dtype.itemsize)
        return chunk_cache.part_of_large_chunk(name, number, load, pieces, start, stop)

    def _values(self, number: int) -> NDArray[Any]:
        return self._chunk(number)[0]

    def _chunk(self, number: int) -> tuple[NDArray[Any], bytes | None]:
        size, checksum = self.record["bytes"][number], self.record["checksums"][number]
        return self._reader.read(number, size, checksum)

    @property
    def _reader(self) -> ChunkReader:
        compressor = self.compressor if self.is_compressed else None
        return ChunkReader(
            self.location, self.path, self.grid, self.dtype, compressor, chunks.checksum
        )

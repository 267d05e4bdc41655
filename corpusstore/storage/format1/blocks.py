"""Blocks: the small groups of one-chunk arrays in which format 1 kept a result's values."""

import re
import uuid
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypedDict

import xxhash
from numpy.typing import NDArray

from corpusstore.errors import DamagedError
from corpusstore.storage.arrays import BLOSC, Advance, Array, Joined
from corpusstore.storage.chunk_cache import part_of_chunk, whole_chunk
from corpusstore.storage.grids import Grid
from corpusstore.storage.location import Location
from corpusstore.storage.stored_arrays import ChunkReader, named_dtype

_ARRAY_PATH = re.compile(r"data(/\w[^/\\:]*){3}")


class Block(TypedDict):
    """It holds items `start` to `stop` of a series, such as a corpus's tokens."""

    path: str
    start: int
    stop: int
    arrays: dict[str, dict[str, Any]]


class BlockArray(Array):
    def __init__(self, location: Location, block: Block, name: str, name_in_cache: str) -> None:
        self._location, self._path = location, f"{block['path']}/{name}"
        self._record, self._name_in_cache = block["arrays"][name], name_in_cache
        super().__init__(self._record["shape"], named_dtype(self._record["dtype"]))
        self.stored_bytes = self._record["bytes"]
        if not _ARRAY_PATH.fullmatch(self._path):  # The manifest may come from a stranger.
            raise ValueError(self._path)

    def flat(self, start: int, stop: int) -> NDArray[Any]:
        if stop - start == self.size:
            return whole_chunk(self._name_in_cache, self._path, self._read)
        return part_of_chunk(self._name_in_cache, self._path, self._read, start, stop)

    def verify(self, advance: Advance) -> None:
        self[:]
        advance(self.stored_bytes)

    def _read(self) -> NDArray[Any]:
        record, grid = self._record, Grid(self.shape, self.shape)
        compressor = BLOSC if record["compressed"] else None
        reader = ChunkReader(self._location, self._path, grid, self.dtype, compressor, _checksum)
        return reader.read(0, record["bytes"], record["checksum"])[0]


def _checksum(values: NDArray[Any]) -> str:
    from numcodecs import VLenUTF8

    return xxhash.xxh3_64_hexdigest(VLenUTF8().encode(values) if values.dtype == object else values)


class Blocks:
    """Hands out the arrays of one result's blocks, and remembers them all."""

    def __init__(self, location: Location) -> None:
        self._location, self._name_in_cache = location, uuid.uuid4().hex
        self.arrays: list[BlockArray] = []

    def array(self, block: Block, name: str) -> BlockArray:
        self.arrays.append(BlockArray(self._location, block, name, self._name_in_cache + name))
        return self.arrays[-1]

    def each(self, blocks: Sequence[Block], name: str) -> list[BlockArray]:
        return [self.array(block, name) for block in blocks]

    def joined(self, blocks: Sequence[Block], name: str, **options: Any) -> Array:
        return Joined(self.each(blocks, name), **options)

    def renamed(self, block: Block | None, names: Mapping[str, str]) -> dict[str, Any]:
        """Those of the `names` that the block has, each under its name in format 2."""
        held = block["arrays"] if block else {}
        return {new: self.array(block, old) for old, new in names.items() if block and old in held}


class Shifted(Array):
    """The first `length` values of an array, each plus `offset`."""

    def __init__(self, array: Array, length: int, offset: int = 0) -> None:
        super().__init__((length,), array.dtype)
        self._array, self._offset = array, offset

    def flat(self, start: int, stop: int) -> NDArray[Any]:
        return self._array.flat(start, stop) + self._offset


class Migratable(Array):
    """A variable that a program can go on reading after its result has been migrated.

    When its blocks fail, `successor` gives the variable in format 2, or raises the error to show.
    """

    def __init__(
        self, array: Array, successor: Callable[[DamagedError], Array], stored: Sequence[Array]
    ) -> None:
        super().__init__(array.shape, array.dtype)
        self.grid, self.is_compressed = array.grid, array.is_compressed
        self._array, self._successor, self._stored = array, successor, stored
        self.stored_bytes = sum(each.stored_bytes for each in stored)

    def flat(self, start: int, stop: int) -> NDArray[Any]:
        try:
            return self._array.flat(start, stop)
        except DamagedError as error:
            self._array = self._successor(error)
        return self._array.flat(start, stop)

    def verify(self, advance: Advance) -> None:
        try:
            for array in self._stored:
                array.verify(advance)
        except DamagedError as error:
            # Blocks that a migration has deleted meanwhile were checked as it copied them.
            try:
                self._successor(error)
            except DamagedError:
                raise error from None

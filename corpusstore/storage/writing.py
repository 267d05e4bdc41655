"""Storing a result's variables, of which each chunk has exactly one writer."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol, TypedDict

import xxhash

from corpusstore.storage import chunks
from corpusstore.storage.arrays import CHUNK_BYTES, Array
from corpusstore.storage.location import Location
from corpusstore.storage.results import Result
from corpusstore.storage.stored_arrays import ArrayRecord, StoredArray, dtype_name

if TYPE_CHECKING:
    from corpusstore.compute.scratch import ScratchArray

# A task holds a chunk's values, what they were put together from, a padded copy, and the file.
WRITE_TASK_BYTES = 4 * CHUNK_BYTES


class WrittenChunk(TypedDict):
    """`checksum` is of its values, for the manifest. That of its file is for a resumed run."""

    path: str
    bytes: int
    checksum: str
    file_checksum: str


class Destination(Protocol):
    """What a task needs of a `Draft`."""

    location: Location
    path: str

    def check_held(self) -> None: ...


@dataclass(frozen=True)
class ChunkWrite:
    """The only task that writes this chunk. If it runs twice, it writes the same bytes twice."""

    draft: Destination
    name: str
    array: Array
    number: int

    @property
    def path(self) -> str:
        return f"{self.draft.path}/{self.name}/{chunks.chunk_name(self.array.grid, self.number)}"

    def inputs(self) -> list["ScratchArray"]:
        return self.array.inputs(*self.array.grid.span(self.number))

    def run(self) -> WrittenChunk:
        content, checksum = self._encoded()
        self.draft.check_held()
        self.draft.location.write({self.path: content})
        return WrittenChunk(
            path=self.path,
            bytes=len(content),
            checksum=checksum,
            file_checksum=xxhash.xxh3_64_hexdigest(content),
        )

    def _encoded(self) -> tuple[bytes | memoryview, str]:
        """The chunk's file, and the checksum of its values. A copy need not compress them again."""
        array, number = self.array, self.number
        if isinstance(array, StoredArray) and (content := array.chunk_file(number)):
            return content, array.record["checksums"][number]
        if array.dtype == object:
            return chunks.encode_strings(array, array.utf8(*array.grid.span(number)))
        values = array.flat(*array.grid.span(number))
        return chunks.encode(array, values), chunks.checksum(values)


def chunk_writes(draft: Destination, result: Result) -> list[ChunkWrite]:
    """The tasks for the variables that are not in `draft` yet.

    All variables advance together, so that a scratch array which several read is freed early.
    """
    writes = [
        ChunkWrite(draft, name, array, number)
        for name, array in _unwritten(draft, result).items()
        for number in range(len(array.grid))
    ]
    return sorted(writes, key=lambda write: write.number / len(write.array.grid))


def as_written[R: Result](draft: Destination, result: R, written: Mapping[str, WrittenChunk]) -> R:
    """The result with stored variables, once all their chunks are `written`, by path."""
    variables = result.variables
    for name, array in _unwritten(draft, result).items():
        own = [written[ChunkWrite(draft, name, array, i).path] for i in range(len(array.grid))]
        sizes, checksums = [it["bytes"] for it in own], [it["checksum"] for it in own]
        record = array_record(result, name, sizes, checksums)
        variables[name] = StoredArray(draft.location, f"{draft.path}/{name}", record)
    return result.with_contents(variables, result.facts)


def array_record(result: Result, name: str, sizes: list[int], checksums: list[str]) -> ArrayRecord:
    array = result.variables[name]
    return ArrayRecord(
        dimensions=list(result.declaration(name).dimensions),
        shape=list(array.shape),
        chunk_shape=list(array.grid.chunk_shape),
        dtype=dtype_name(array.dtype),
        compressed=array.is_compressed,
        compressor=array.compressor,
        bytes=sizes,
        checksums=checksums,
    )


def is_sound(location: Location, chunk: WrittenChunk) -> bool:
    return xxhash.xxh3_64_hexdigest(location.read(chunk["path"]) or b"") == chunk["file_checksum"]


def _unwritten(draft: Destination, result: Result) -> dict[str, Array]:
    return {
        name: array
        for name, array in result.variables.items()
        if not (isinstance(array, StoredArray) and array.path == f"{draft.path}/{name}")
    }

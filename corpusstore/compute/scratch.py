"""Intermediate arrays: in memory while the budget allows, in files after that."""

import math
import shutil
import threading
import uuid
from collections import Counter, deque
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np
import xxhash
from numpy.typing import DTypeLike, NDArray

from corpusstore.compute.scratch_folders import LocalFolder, ScratchFolder
from corpusstore.display import format_bytes
from corpusstore.errors import BudgetError, DamagedError

# Once memory is full, arrays below this size stay out of it. Thousands of them would each take a
# corner of a freed block, which then could not be reused, and the heap would outgrow the budget.
_SMALL_BYTES = 1 << 14


class ScratchArray:
    """One intermediate array, read and written by ranges of its first axis."""

    # A count holds a dozen of these for each of its splits.
    __slots__ = (
        "_array",
        "_row_bytes",
        "_scratch",
        "checksum",
        "dtype",
        "folders",
        "is_freed",
        "name",
        "nbytes",
        "shape",
    )

    def __init__(self, scratch: "Scratch", shape: tuple[int, ...], dtype: DTypeLike) -> None:
        self.shape, self.dtype = shape, np.dtype(dtype)
        self._row_bytes = math.prod(shape[1:]) * self.dtype.itemsize
        self.nbytes = shape[0] * self._row_bytes
        self.name = uuid.uuid4().hex
        self.folders: list[ScratchFolder] = []
        self.checksum: str | None = None
        self.is_freed = False
        self._scratch = scratch
        self._array: NDArray[Any] | None = None

    def __len__(self) -> int:
        return self.shape[0]

    def read(self, start: int = 0, stop: int | None = None) -> NDArray[Any]:
        """Those rows. They may be a view of the array in memory, so do not change them."""
        if self._array is not None:
            return self._array[start:stop]
        rows = np.empty(
            ((len(self) if stop is None else stop) - start, *self.shape[1:]), self.dtype
        )
        offset = start * self._row_bytes
        if rows.size and self.folders[0].read(self.name, offset, rows) != rows.nbytes:
            raise DamagedError(
                f"The scratch file {self.name} is missing or cut short; run the command again."
            )
        return rows

    def write(self, start: int, rows: NDArray[Any]) -> None:
        """Change some rows. Arrays that a checkpoint or a cluster shares must never change."""
        if self._array is not None:
            self._array[start : start + len(rows)] = rows
        elif rows.size:
            self.folders = self.folders or [self._scratch.spill]
            rows = np.ascontiguousarray(rows, self.dtype)
            self.folders[0].write(self.name, start * self._row_bytes, rows)

    def copy_to(self, folder: ScratchFolder, array: NDArray[Any] | None = None) -> None:
        """Write a whole copy to `folder`, unless one is there. A new array gives its content."""
        if folder not in self.folders and self.nbytes:
            array = np.ascontiguousarray(self.read() if array is None else array)
            folder.write(self.name, 0, array)
            self.checksum = xxhash.xxh3_64_hexdigest(array.data)
            self.folders.insert(0 if folder is self._scratch.spill else 1, folder)

    def is_sound(self) -> bool:
        try:
            return not self.nbytes or xxhash.xxh3_64_hexdigest(self.read().data) == self.checksum
        except DamagedError:
            return False

    def spill(self) -> None:
        self.copy_to(self._scratch.spill)
        self._array = None
        self._scratch.release(self)

    def free(self) -> None:
        if not self.is_freed:
            self._array, self.is_freed = None, True
            self._scratch.release(self)
            self._scratch.trash += [(folder, self.name) for folder in self.folders]


class Readers:
    """Counts the tasks that have yet to read each array, and frees an array after its last."""

    def __init__(self) -> None:
        self._counts: Counter[ScratchArray] = Counter()

    def add(self, arrays: Iterable[ScratchArray]) -> tuple[ScratchArray, ...]:
        """Note one task's arrays. Pass what this returns to `remove` when the task has ended."""
        distinct = tuple(set(arrays))
        self._counts.update(distinct)
        return distinct

    def remove(self, arrays: Iterable[ScratchArray]) -> None:
        for array in arrays:
            self._counts[array] -= 1
            if not self._counts[array]:
                del self._counts[array]
                array.free()


class Scratch:
    """Hands out scratch arrays, in memory up to an allowance and in the folder `spill` beyond it.

    If other processes share that folder, all arrays go there. The files that a checkpoint lists
    are `kept` in `checkpoint_folder`, and outlast the run.
    """

    def __init__(
        self,
        spill: ScratchFolder,
        checkpoint_folder: ScratchFolder | None = None,
        is_shared: bool = False,
    ) -> None:
        self.spill, self.checkpoint_folder = spill, checkpoint_folder or spill
        self._is_shared = is_shared
        # The sizes of the files that the last checkpoint lists, by name.
        self.kept: dict[str, int] = {}
        # A task leaves files here for the driver, since one that runs again needs its inputs again.
        self.trash: list[tuple[ScratchFolder, str]] = []
        # The bytes of the freed files that only the last checkpoint needs.
        self.stale = 0
        self._stale: list[str] = []
        self._allowance = self._used = 0
        self._has_overflowed = False
        # How many arrays were handed out and are not yet freed.
        self.arrays = 0
        self._resident: dict[ScratchArray, None] = {}
        self._lock = threading.Lock()
        # A disk can take seconds to delete a gigabyte, for which no task should wait.
        self._deleter = ThreadPoolExecutor(1)
        self._deletions: deque[Future[None]] = deque()

    def allow(self, allowance: int) -> None:
        """Set the allowance, spilling what exceeds it. Call this only while no task runs."""
        self._allowance, self._has_overflowed = 0 if self._is_shared else allowance, False
        for stored in reversed(list(self._resident)):
            if self._used > allowance:
                stored.spill()

    def require(self, work: str, size: int, saved: int = 0) -> None:
        """Refuse `work` unless `size` more bytes fit in the allowance and on the disk, beside
        those `saved` by checkpoints, some of which a resumed run has there already."""
        if isinstance(self.spill, LocalFolder):
            folder = next(each for each in self.spill.folder.parents if each.exists())
            spilled = max(size - self._allowance + self._used, 0)
            to_save = (
                max(saved - sum(self.kept.values()), 0)
                if self.spill is self.checkpoint_folder
                else 0
            )
            on_disk = spilled + to_save
            if on_disk <= shutil.disk_usage(folder).free:
                return
            self.finish_deleting()  # Freed files may still take the room.
            if on_disk > (free := shutil.disk_usage(folder).free):
                raise BudgetError(
                    f"{work} needs {format_bytes(on_disk)} of scratch space in {folder}, "
                    f"which has {format_bytes(free)} free; make room there"
                    + (", or raise --memory." if to_save <= free else ".")
                )

    def allocate(self, shape: tuple[int, ...], dtype: DTypeLike) -> ScratchArray:
        """Room for an array. Only rows that have been written may be read."""
        stored = ScratchArray(self, shape, dtype)
        with self._lock:
            self.arrays += 1
            if stored.nbytes > self._allowance - self._used:
                self._has_overflowed = True
            elif stored.nbytes >= (_SMALL_BYTES if self._has_overflowed else 1):
                stored._array = np.empty(shape, dtype)
                self._resident[stored] = None
                self._used += stored.nbytes
        return stored

    def put(self, array: NDArray[Any]) -> ScratchArray:
        """A copy of `array`."""
        stored = self.allocate(array.shape, array.dtype)
        if stored._array is None:
            stored.copy_to(self.spill, array)
        else:
            stored.write(0, array)
        return stored

    def adopt(self, arrays: Iterable[ScratchArray]) -> None:
        """Take over arrays that lie in a job's checkpoint, so that they can outlive its run."""
        for stored in arrays:
            stored._scratch = self

    def release(self, stored: ScratchArray) -> None:
        with self._lock:
            self.arrays -= stored.is_freed
            if stored in self._resident:
                del self._resident[stored]
                self._used -= stored.nbytes

    def delete_freed(self) -> None:
        """Start to delete the files of freed arrays, unless the last checkpoint needs them."""
        unneeded: dict[ScratchFolder, list[str]] = {}
        for folder, name in self.take_trash():
            if folder is self.checkpoint_folder and name in self.kept:
                self._stale.append(name)
                self.stale += self.kept[name]
            else:
                unneeded.setdefault(folder, []).append(name)
        for folder, names in unneeded.items():
            self._deletions.append(self._deleter.submit(folder.delete, names))
        while self._deletions and self._deletions[0].done():
            self._deletions.popleft().result()

    def finish_deleting(self) -> None:
        """Wait until the files that `delete_freed` began to delete are gone."""
        while self._deletions:
            self._deletions.popleft().result()

    def take_trash(self) -> set[tuple[ScratchFolder, str]]:
        """Tasks may add to it meanwhile."""
        return {self.trash.pop() for _ in range(len(self.trash))}

    def keep(self, arrays: Iterable[ScratchArray]) -> None:
        """Only these need outlast the run from now on."""
        self.kept = {stored.name: stored.nbytes for stored in arrays}
        self.trash += [(self.checkpoint_folder, name) for name in self._stale]
        self.stale, self._stale = 0, []

    def delete_unkept(self) -> None:
        """Delete all that is not `kept`, such as what a killed run left."""
        self.finish_deleting()
        self.checkpoint_folder.delete(set(self.checkpoint_folder.names()) - self.kept.keys())

    def close(self) -> None:
        self._deleter.shutdown()
        for stored in list(self._resident):
            stored.free()

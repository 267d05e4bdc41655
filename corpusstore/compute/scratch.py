"""Intermediate arrays: in memory while the budget allows, in files after that."""

import math
import shutil
import threading
import uuid
from collections.abc import Iterable
from typing import Any

import numpy as np
import xxhash
from numpy.typing import DTypeLike, NDArray

from corpusstore.compute.budget import spell_bytes
from corpusstore.compute.shelves import Disk, Shelf
from corpusstore.errors import BudgetError, DamagedError


class Held:
    """One intermediate array, read and written by ranges of its first axis."""

    # A count holds a dozen of these for each of its splits.
    __slots__ = (
        "_array",
        "_row_bytes",
        "_scratch",
        "checksum",
        "dtype",
        "is_freed",
        "name",
        "nbytes",
        "shape",
        "shelves",
    )

    def __init__(self, scratch: "Scratch", shape: tuple[int, ...], dtype: DTypeLike) -> None:
        self.shape, self.dtype = shape, np.dtype(dtype)
        self._row_bytes = math.prod(shape[1:]) * self.dtype.itemsize
        self.nbytes = shape[0] * self._row_bytes
        self.name = uuid.uuid4().hex
        self.shelves: list[Shelf] = []
        self.checksum: str | None = None
        self.is_freed = False
        self._scratch = scratch
        self._array: NDArray[Any] | None = None

    def __len__(self) -> int:
        return self.shape[0]

    def read(self, start: int = 0, stop: int | None = None) -> NDArray[Any]:
        """Those rows. They may be the held array itself, so do not change them."""
        if self._array is not None:
            return self._array[start:stop]
        rows = np.empty(
            ((len(self) if stop is None else stop) - start, *self.shape[1:]), self.dtype
        )
        offset = start * self._row_bytes
        if rows.size and self.shelves[0].read(self.name, offset, rows) != rows.nbytes:
            raise DamagedError(
                f"The scratch file {self.name} is missing or cut short; run the command again."
            )
        return rows

    def write(self, start: int, rows: NDArray[Any]) -> None:
        """Change some rows. Arrays that a checkpoint or a cluster shares must never change."""
        if self._array is not None:
            self._array[start : start + len(rows)] = rows
        elif rows.size:
            self.shelves = self.shelves or [self._scratch.spill]
            rows = np.ascontiguousarray(rows, self.dtype)
            self.shelves[0].write(self.name, start * self._row_bytes, rows)

    def shelve(self, shelf: Shelf, array: NDArray[Any] | None = None) -> None:
        """See that `shelf` has a whole copy, given the content if this holds none yet."""
        if shelf not in self.shelves and self.nbytes:
            array = np.ascontiguousarray(self.read() if array is None else array)
            shelf.write(self.name, 0, array)
            self.checksum = xxhash.xxh3_64_hexdigest(array.data)
            self.shelves.insert(0 if shelf is self._scratch.spill else 1, shelf)

    def is_sound(self) -> bool:
        try:
            return not self.nbytes or xxhash.xxh3_64_hexdigest(self.read().data) == self.checksum
        except DamagedError:
            return False

    def spill(self) -> None:
        self.shelve(self._scratch.spill)
        self._array = None
        self._scratch.release(self)

    def free(self) -> None:
        if not self.is_freed:
            self._array, self.is_freed = None, True
            self._scratch.release(self)
            self._scratch.trash += [(shelf, self.name) for shelf in self.shelves]


class Scratch:
    """Hands out `Held` arrays. Those beyond an allowance go to `spill`, and if that is shared with
    other processes, all do. Files on `shelf` that are `kept` outlast the run."""

    def __init__(self, spill: Shelf, shelf: Shelf | None = None, is_shared: bool = False) -> None:
        self.spill, self.shelf, self._is_shared = spill, shelf or spill, is_shared
        # Their sizes, by name.
        self.kept: dict[str, int] = {}
        # A task leaves files here for the driver, since one that runs again needs its inputs again.
        self.trash: list[tuple[Shelf, str]] = []
        # The bytes of the freed files that only the last checkpoint needs.
        self.stale = 0
        self._stale: list[str] = []
        self._allowance = self._used = 0
        # How many arrays were handed out and are not yet freed.
        self.arrays = 0
        self._resident: dict[Held, None] = {}
        self._lock = threading.Lock()

    def allow(self, allowance: int) -> None:
        """Set the allowance, spilling what exceeds it. Call this only while no task runs."""
        self._allowance = 0 if self._is_shared else allowance
        for held in reversed(list(self._resident)):
            if self._used > allowance:
                held.spill()

    def require(self, work: str, size: int, saved: int = 0) -> None:
        """Refuse `work` unless `size` more bytes fit in the allowance and on the disk, beside
        those `saved` by checkpoints, some of which a resumed run has there already."""
        if isinstance(self.spill, Disk):
            folder = next(each for each in self.spill.folder.parents if each.exists())
            spilled = max(size - self._allowance + self._used, 0)
            to_save = max(saved - sum(self.kept.values()), 0) if self.spill is self.shelf else 0
            on_disk = spilled + to_save
            if on_disk > (free := shutil.disk_usage(folder).free):
                raise BudgetError(
                    f"{work} needs {spell_bytes(on_disk)} of scratch space in {folder}, "
                    f"which has {spell_bytes(free)} free; make room there"
                    + (", or raise --memory." if to_save <= free else ".")
                )

    def allocate(self, shape: tuple[int, ...], dtype: DTypeLike) -> Held:
        """Room for an array. Only rows that have been written may be read."""
        held = Held(self, shape, dtype)
        with self._lock:
            self.arrays += 1
            if 0 < held.nbytes <= self._allowance - self._used:
                held._array = np.empty(shape, dtype)
                self._resident[held] = None
                self._used += held.nbytes
        return held

    def put(self, array: NDArray[Any]) -> Held:
        """A copy of `array`."""
        held = self.allocate(array.shape, array.dtype)
        if held._array is None:
            held.shelve(self.spill, array)
        else:
            held.write(0, array)
        return held

    def release(self, held: Held) -> None:
        with self._lock:
            self.arrays -= held.is_freed
            if held in self._resident:
                del self._resident[held]
                self._used -= held.nbytes

    def tidy(self) -> None:
        """Delete the files of freed arrays, apart from those that the last checkpoint needs."""
        unneeded: dict[Shelf, list[str]] = {}
        for shelf, name in self.take_trash():
            if shelf is self.shelf and name in self.kept:
                self._stale.append(name)
                self.stale += self.kept[name]
            else:
                unneeded.setdefault(shelf, []).append(name)
        for shelf, names in unneeded.items():
            shelf.delete(names)

    def take_trash(self) -> set[tuple[Shelf, str]]:
        """Tasks may add to it meanwhile."""
        return {self.trash.pop() for _ in range(len(self.trash))}

    def keep(self, arrays: Iterable[Held]) -> None:
        """Only these need outlast the run from now on."""
        self.kept = {held.name: held.nbytes for held in arrays}
        self.trash += [(self.shelf, name) for name in self._stale]
        self.stale, self._stale = 0, []

    def clear_shelf(self) -> None:
        """Delete all that is not `kept`, such as what a killed run left."""
        self.shelf.delete(set(self.shelf.names()) - self.kept.keys())

    def close(self) -> None:
        for held in list(self._resident):
            held.free()

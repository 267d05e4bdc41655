"""Intermediate arrays: in memory while the budget allows, in files after that.

Files are read with explicit reads. Mapping them would count against resident memory.
"""

import math
import shutil
import tempfile
import threading
import uuid
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from corpusstore.compute.budget import spell_bytes
from corpusstore.errors import BudgetError


class Held:
    """One intermediate array, read and written by ranges of its first axis."""

    def __init__(self, scratch: "Scratch", shape: tuple[int, ...], dtype: DTypeLike) -> None:
        self.shape, self.dtype = shape, np.dtype(dtype)
        self._row_bytes = math.prod(shape[1:]) * self.dtype.itemsize
        self.nbytes = shape[0] * self._row_bytes
        self._scratch = scratch
        self._array: NDArray[Any] | None = None
        self._path = scratch.folder / uuid.uuid4().hex

    def __len__(self) -> int:
        return self.shape[0]

    def read(self, start: int = 0, stop: int | None = None) -> NDArray[Any]:
        """Those rows. They may be the held array itself, so do not change them."""
        if self._array is not None:
            return self._array[start:stop]
        rows = np.empty(
            ((len(self) if stop is None else stop) - start, *self.shape[1:]), self.dtype
        )
        if rows.size:
            with self._path.open("rb") as file:
                file.seek(start * self._row_bytes)
                if file.readinto(rows.data) != rows.nbytes:
                    raise OSError(f"the scratch file {self._path} was cut short")
        return rows

    def write(self, start: int, rows: NDArray[Any]) -> None:
        if self._array is not None:
            self._array[start : start + len(rows)] = rows
        elif rows.size:
            self._path.touch()
            with self._path.open("r+b") as file:
                file.seek(start * self._row_bytes)
                file.write(np.ascontiguousarray(rows, self.dtype).data)

    def spill(self) -> None:
        array, self._array = self._array, None
        if array is not None:
            self._scratch.release(self)
            self.write(0, array)

    def free(self) -> None:
        if self._array is None:
            self._path.unlink(missing_ok=True)
        self._array = None
        self._scratch.release(self)


class Scratch:
    """Hands out `Held` arrays, and keeps those in memory within an allowance."""

    def __init__(self, parent: Path | None) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix=".scratch-", dir=parent))
        self._allowance = self._used = 0
        self._resident: dict[Held, None] = {}
        self._lock = threading.Lock()

    def allow(self, allowance: int) -> None:
        """Set the allowance, spilling what exceeds it. Call this only while no task runs."""
        self._allowance = allowance
        for held in reversed(list(self._resident)):
            if self._used > allowance:
                held.spill()

    def require(self, work: str, size: int) -> None:
        """Refuse `work` unless `size` more bytes fit in the allowance and on the disk."""
        on_disk = size - (self._allowance - self._used)
        if on_disk > (free := shutil.disk_usage(self.folder).free):
            raise BudgetError(
                f"{work} needs {spell_bytes(on_disk)} of scratch space in {self.folder.parent}, "
                f"which has {spell_bytes(free)} free; make room there, or raise --memory."
            )

    def allocate(self, shape: tuple[int, ...], dtype: DTypeLike) -> Held:
        """Room for an array. Only rows that have been written may be read."""
        held = Held(self, shape, dtype)
        with self._lock:
            if self._used + held.nbytes <= self._allowance:
                held._array = np.empty(shape, dtype)
                self._resident[held] = None
                self._used += held.nbytes
        return held

    def put(self, array: NDArray[Any]) -> Held:
        """A copy of `array`."""
        held = self.allocate(array.shape, array.dtype)
        held.write(0, array)
        return held

    def release(self, held: Held) -> None:
        with self._lock:
            if held in self._resident:
                del self._resident[held]
                self._used -= held.nbytes

    def close(self) -> None:
        for held in list(self._resident):
            held.free()
        shutil.rmtree(self.folder, ignore_errors=True)

"""Cubes as lazy xarray arrays: selections stay selections, and everything else is Dask."""

import math
import uuid
from dataclasses import dataclass
from typing import Any

import dask.array as da
import numpy as np
import xarray as xr

from corpusstore.api.views.cubes import Cube
from corpusstore.compute.budget import available_memory
from corpusstore.display import format_bytes
from corpusstore.errors import BudgetError, SelectionError
from corpusstore.vectors.space import Dense

CHUNK_CELLS = 1 << 22


@dataclass(frozen=True, eq=False)
class Selection:
    """Some cells of a cube: for each dimension, an array of positions or a single one."""

    cube: Cube
    positions: tuple[Any, ...]
    dtype = np.dtype(np.float64)

    @classmethod
    def whole(cls, cube: Cube) -> "Selection":
        return cls(cube, tuple(np.arange(len(labels)) for labels in cube.coordinates.values()))

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(each) for each in self.positions if np.ndim(each))

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def chunks(self) -> tuple[int, ...]:
        """Whole rows of one layer."""
        columns = max(np.size(self.positions[-1]), 1)
        # Vectors are read in all their components, however few are selected.
        read = len(self.cube.coordinates.get("component", ()))
        sizes = 1, 1, max(CHUNK_CELLS // max(columns, read), 1), columns
        return tuple(
            size for size, each in zip(sizes, self.positions, strict=True) if np.ndim(each)
        )

    def narrowed(self, key: tuple[Any, ...]) -> "Selection":
        """Index each remaining dimension on its own."""
        keys = iter(key)
        positions = (
            each[next(keys, slice(None))] if np.ndim(each) else each for each in self.positions
        )
        return Selection(self.cube, tuple(positions))

    def check_size(self) -> None:
        size = math.prod(self.shape) * self.dtype.itemsize
        if size > available_memory() // 2:
            raise BudgetError(
                f"Loading these {self.cube.name} densely takes {format_bytes(size)}; select fewer "
                "cells, reduce them first, or use to_scipy() on their handle."
            )

    def check_comparable(self) -> None:
        corpora, splits = map(np.unique, self.positions[:2])
        if not self.cube.comparable and len(self.cube.layers_at(corpora, splits)) > 1:
            raise SelectionError(
                "Each corpus and split has axes of its own; select one of them before any "
                "other operation, or use store.vectors(align_to='CORPUS:SPLIT')."
            )

    def load(self) -> Dense:
        self.check_size()
        self.check_comparable()
        return self.cube.read(*map(np.atleast_1d, self.positions)).reshape(self.shape)

    def __getitem__(self, key: tuple[Any, ...]) -> Dense:
        """A chunk, for Dask. It is part of a computation over this whole selection."""
        self.check_comparable()
        return self.narrowed(key).load()


class SelectableArray(da.Array):
    """A Dask array that is chunked anew after each selection.

    A plain one would make a dense chunk around every row that is selected from it.
    """

    selection: Selection
    selection_name: str

    @staticmethod
    def of(selection: Selection) -> "SelectableArray":
        name = f"{selection.cube.name}-{uuid.uuid4().hex}"
        meta = np.empty((0,) * selection.ndim)
        plain = da.from_array(selection, selection.chunks, name, fancy=False, meta=meta)
        array = SelectableArray(plain.dask, plain.name, plain.chunks, meta=meta)
        array.selection, array.selection_name = selection, plain.name
        return array

    def __getitem__(self, key: Any) -> da.Array:
        keys = key if isinstance(key, tuple) else (key,)
        keys = keys[:-1] if keys and keys[-1] is Ellipsis else keys
        # NumPy would pair several arrays up. Dask refuses them, and xarray then gives one by one.
        is_outer = all(map(_is_simple, keys)) and sum(np.ndim(each) for each in keys) <= 1
        if self._is_unchanged and len(keys) <= self.ndim and is_outer:
            return self.of(self.selection.narrowed(keys))
        return super().__getitem__(key)

    @property
    def _is_unchanged(self) -> bool:
        """Assignment changes a Dask array in place, and its name with it."""
        return self.name == self.selection_name

    def _vindex(self, key: Any) -> Any:
        """Points, such as word pairs, are picked from the rows and columns that hold them."""
        keys = key if isinstance(key, tuple) else (key,)
        if not self._is_unchanged or not all(isinstance(k, np.ndarray | slice) for k in keys):
            return super()._vindex(key)
        outer, inner = list(keys), [slice(None)] * len(keys)
        for axis, positions in enumerate(keys):
            if isinstance(positions, np.ndarray):
                outer[axis], places = np.unique(positions, return_inverse=True)
                inner[axis] = places.reshape(positions.shape)  # type: ignore[call-overload]
        return da.Array._vindex(self.of(self.selection.narrowed(tuple(outer))), tuple(inner))

    def copy(self) -> da.Array:
        return self[...] if self._is_unchanged else super().copy()

    def __dask_postcompute__(self) -> Any:
        self.selection.check_size()
        return super().__dask_postcompute__()

    def __dask_postpersist__(self) -> Any:
        self.selection.check_size()
        return super().__dask_postpersist__()

    def item(self) -> float:
        return self.compute().item()


def _is_simple(key: Any) -> bool:
    return isinstance(key, int | np.integer | slice) or (
        isinstance(key, np.ndarray) and key.ndim <= 1
    )


def data_array(cube: Cube) -> xr.DataArray:
    array = SelectableArray.of(Selection.whole(cube))
    return xr.DataArray(
        array, cube.xarray_coordinates, list(cube.coordinates), cube.name, cube.attributes
    )

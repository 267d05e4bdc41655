"""A selection from a cube, which is narrowed without reading anything and loaded at the end."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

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

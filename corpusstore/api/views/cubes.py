"""Stored results of several corpora as one four-dimensional array, read a selection at a time."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from corpusstore.api.handles import Labelled, Matrix, Vectors
from corpusstore.api.views.splits import split_coordinates
from corpusstore.errors import SelectionError
from corpusstore.vectors.space import Dense, Numbers
from corpusstore.vectors.view import SplitVectors

# Characters. One long token in a large vocabulary must not cost gigabytes.
_MAX_PADDED = 1 << 24


@dataclass(frozen=True)
class Layer:
    """One split of one corpus. `rows` and `columns` give its own numbers for the cube's, or -1."""

    read: Callable[[Numbers, Numbers], Dense]
    rows: Numbers
    columns: Numbers


@dataclass(frozen=True, eq=False)
class Cube:
    """The stored results of these `keys`, with the union of their coordinates.

    Unless they are `comparable`, layers are read alone.
    """

    name: str
    keys: list[str]
    coordinates: dict[str, NDArray[Any]]
    layers: dict[tuple[str, str], Layer]
    attributes: dict[str, Any]
    split_coordinates: dict[str, Any]
    comparable: bool = True

    @property
    def xarray_coordinates(self) -> dict[str, Any]:
        plottable = {name: _as_strings(labels) for name, labels in self.coordinates.items()}
        return plottable | self.split_coordinates

    def layers_at(self, corpora: Numbers, splits: Numbers) -> dict[tuple[int, int], Layer]:
        """The layers that exist, by their places in a selection."""
        return {
            (i, j): self.layers[corpus, split]
            for i, corpus in enumerate(self.coordinates["corpus"][corpora])
            for j, split in enumerate(self.coordinates["split"][splits])
            if (corpus, split) in self.layers
        }

    def read(self, corpora: Numbers, splits: Numbers, rows: Numbers, columns: Numbers) -> Dense:
        cells = np.full((len(corpora), len(splits), len(rows), len(columns)), np.nan)
        for place, layer in self.layers_at(corpora, splits).items():
            own_rows, own_columns = layer.rows[rows], layer.columns[columns]
            has_row, has_column = own_rows >= 0, own_columns >= 0
            if has_row.any() and has_column.any():
                found = layer.read(own_rows[has_row], own_columns[has_column])
                cells[place][np.outer(has_row, has_column)] = found.ravel()
        return cells


def of_matrices(name: str, matrices: Sequence[Matrix]) -> Cube:
    coordinates = _coordinates(matrices) | {
        "context": _union(each.labels.contexts for each in matrices)
    }
    layers: dict[tuple[str, str], Layer] = {}
    for each in matrices:
        rows = _numbers(each.labels.targets, coordinates["target"])
        columns = _numbers(each.labels.contexts, coordinates["context"])
        layers |= {
            (each.name, part.label): Layer(part.dense, rows, columns) for part in each.parts()
        }
    of_splits = split_coordinates(matrices, coordinates["split"].tolist())
    keys = [each.key for each in matrices]
    return Cube(name, keys, coordinates, layers, _shared_settings(matrices), of_splits)


def of_vectors(models: Sequence[Vectors], align_to: str | None, split: str | None = None) -> Cube:
    if align_to is not None:
        reference = _reference(models, str(align_to))
        models = [each.aligned(reference) for each in models]
    parts = {each.name: list(each.parts(split)) for each in models}
    components = np.arange(max(part.dims for part in chain(*parts.values())))
    coordinates = _coordinates(models)
    coordinates["split"] = _union([part.label for part in own] for own in parts.values())
    coordinates["component"] = models[0].view.drop + components
    layers: dict[tuple[str, str], Layer] = {}
    for each in models:
        rows = _numbers(each.labels.targets, coordinates["target"])
        for part in parts[each.name]:
            columns = np.where(components < part.dims, components, -1)
            layers[each.name, part.label] = Layer(partial(_components, part), rows, columns)
    of_splits = split_coordinates(models, coordinates["split"].tolist())
    keys, attributes = [each.key for each in models], _shared_settings(models)
    comparable = align_to is not None or (len(models) == 1 and models[0].shared is not None)
    return Cube("vectors", keys, coordinates, layers, attributes, of_splits, comparable)


def _components(part: SplitVectors, rows: Numbers, columns: Numbers) -> Dense:
    return part.vectors(rows)[:, columns]


def _reference(models: Sequence[Vectors], align_to: str) -> tuple[Vectors, str | None]:
    by_name = {each.name: each for each in models}
    name, _, split = align_to.partition(":")
    if name not in by_name and len(models) == 1:
        name, split = models[0].name, align_to
    if name not in by_name:
        raise SelectionError(f"align_to names no corpus of this view; use one of {list(by_name)}.")
    if not split and not by_name[name].shared and len(by_name[name].splits) > 1:
        raise SelectionError(f"{name} has several splits; use align_to='{name}:SPLIT'.")
    return by_name[name], split or None


def _coordinates(handles: Sequence[Labelled]) -> dict[str, NDArray[Any]]:
    return {
        "corpus": _union([each.name] for each in handles),
        "split": _union(each.splits for each in handles),
        "target": _union(each.labels.targets for each in handles),
    }


def _as_strings(labels: NDArray[Any]) -> NDArray[Any]:
    """xarray plots labels only as NumPy strings, which are all padded to the longest."""
    if labels.dtype != object or len(labels) * max(map(len, labels)) > _MAX_PADDED:
        return labels
    return labels.astype(str)


def _union(labels: Iterable[Iterable[str]]) -> NDArray[np.object_]:
    return np.array(list(dict.fromkeys(chain.from_iterable(labels))), object)


def _numbers(own: NDArray[np.object_], wanted: NDArray[np.object_]) -> Numbers:
    return pd.Index(own, object).get_indexer(pd.Index(wanted, object))


def _shared_settings(handles: Sequence[Labelled]) -> dict[str, Any]:
    # The setting `splits` is 1 under --split-by, however many splits that makes.
    first, *others = (each.settings | {"splits": len(each.splits)} for each in handles)
    shared = [name for name in first if all(other.get(name) == first[name] for other in others)]
    # NetCDF has no truth values.
    return {
        name: int(first[name]) if isinstance(first[name], bool) else first[name] for name in shared
    }

"""The xarray backend: `xr.open_datatree("work.zarr", engine="corpusstore")`."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import PurePosixPath
from typing import Any, cast

import xarray as xr
from xarray.backends import BackendArray, BackendEntrypoint
from xarray.core import indexing

from corpusstore.api.handles import Counts, Vectors, Weights
from corpusstore.api.store import open_store
from corpusstore.api.views import cubes
from corpusstore.api.views.reopening import Groups, ensure_new_names
from corpusstore.api.views.selections import Selection
from corpusstore.errors import SelectionError
from corpusstore.matrix.weights import WeightSettings
from corpusstore.selection.matching import distinct, select
from corpusstore.selection.subjects import keys_of
from corpusstore.selection.suggestions import telling_options
from corpusstore.settings import ViewSettings
from corpusstore.storage.kinds import CountsResult
from corpusstore.storage.manifests import find_all

Dropped = str | Iterable[str] | None


class _Array(BackendArray):
    def __init__(self, cube: cubes.Cube) -> None:
        self.selection = Selection.whole(cube)
        self.shape, self.dtype = self.selection.shape, self.selection.dtype

    def __getitem__(self, key: indexing.ExplicitIndexer) -> Any:
        return indexing.explicit_indexing_adapter(
            key,
            self.shape,
            indexing.IndexingSupport.OUTER,
            lambda positions: self.selection.narrowed(positions).load(),
        )


class Backend(BackendEntrypoint):
    """A group for each corpus, and below it one for each stored count and SVD."""

    description = "Open a corpusstore store: lazy counts, PPMI weights and word vectors"
    supports_groups = True

    def open_groups_as_dict(
        self, filename_or_obj: Any, *, drop_variables: Dropped = None, group: str | None = None
    ) -> dict[str, xr.Dataset]:
        top = PurePosixPath("/", group or "")
        groups = _groups(filename_or_obj)
        below = {path: make for path, make in groups.items() if path.is_relative_to(top)}
        if group and not below:
            raise SelectionError(f"There is no group {group!r}; use {list(map(str, groups))}.")
        datasets = _datasets(
            filename_or_obj, {str(path): make() for path, make in below.items()}, drop_variables
        )
        return {"/": xr.Dataset()} | {
            str("/" / path.relative_to(top)): datasets[str(path)] for path in below
        }

    def open_datatree(
        self, filename_or_obj: Any, *, drop_variables: Dropped = None, group: str | None = None
    ) -> xr.DataTree:
        groups = self.open_groups_as_dict(
            filename_or_obj, drop_variables=drop_variables, group=group
        )
        return xr.DataTree.from_dict(groups)

    def open_dataset(
        self, filename_or_obj: Any, *, drop_variables: Dropped = None, group: str | None = None
    ) -> xr.Dataset:
        """One group; without `group`, the counts and weights of all corpora together."""
        if group is not None:
            return self.open_groups_as_dict(
                filename_or_obj, drop_variables=drop_variables, group=group
            )["/"]
        found = select(open_store(filename_or_obj).location, "counts", None, {})
        counts = [Counts(name, cast(CountsResult, result)) for name, result in found.items()]
        return _datasets(filename_or_obj, {"/": _matrices(counts)}, drop_variables)["/"]


def _groups(address: Any) -> dict[PurePosixPath, Callable[[], list[cubes.Cube]]]:
    """Such as /wiki/counts, or /wiki/counts_window_2 where a corpus has several."""
    location = open_store(address).location
    keys, results = keys_of(location, None), find_all(location)
    groups: dict[PurePosixPath, Callable[[], list[cubes.Cube]]] = {}
    for name, key in keys.items():
        for kind, title in (("counts", "counts"), ("factors", "vectors")):
            own = distinct(each for each in results if (each.origin, each.kind) == (key, kind))
            for result, options in zip(own, telling_options(own) if own else [], strict=True):
                leaf = "_".join([title, *(each[2:].replace(" ", "_") for each in options)])
                path = PurePosixPath("/", name.replace("/", ":"), _node(leaf))
                if kind == "counts":
                    groups[path] = partial(_matrices, [Counts(name, result.as_kind(CountsResult))])
                    continue
                vectors = Vectors(name, result, ViewSettings())
                if vectors.shared:
                    groups[path] = partial(_vectors, vectors, None)
                    continue
                # Each split has axes of its own, and so a group of its own.
                for split in vectors.splits:
                    group = path if vectors.splits == ["all"] else path / _node(split)
                    groups[group] = partial(_vectors, vectors, split)
    return groups


def _node(label: str) -> str:
    """Any text as one part of a path, with URL escapes for what a path cannot hold."""
    escaped = label.replace("%", "%25").replace("/", "%2F")
    return escaped if escaped.strip(".") else escaped.replace(".", "%2E") or "%"


def _vectors(vectors: Vectors, split: str | None) -> list[cubes.Cube]:
    return [cubes.of_vectors([vectors], None, split)]


def _matrices(counts: list[Counts]) -> list[cubes.Cube]:
    weights = [Weights(each.name, each.result, WeightSettings()) for each in counts]
    return [cubes.of_matrices("counts", counts), cubes.of_matrices("weights", weights)]


def _datasets(address: Any, groups: Groups, dropped: Dropped) -> dict[str, xr.Dataset]:
    ensure_new_names(address, groups)
    return {
        path: _variables(alike).drop_vars(dropped or [], errors="ignore")
        for path, alike in groups.items()
    }


def _variables(alike: Sequence[cubes.Cube]) -> xr.Dataset:
    variables = {}
    for cube in alike:
        array, dimensions = _Array(cube), list(cube.coordinates)
        encoding = {"preferred_chunks": dict(zip(dimensions, array.selection.chunks, strict=True))}
        lazy = indexing.LazilyIndexedArray(array)
        variables[cube.name] = xr.Variable(dimensions, lazy, cube.attributes, encoding)
    return xr.Dataset(variables, alike[0].xarray_coordinates)

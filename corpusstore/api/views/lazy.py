"""Cubes as lazy xarray arrays: selections stay selections, and everything else is Dask."""

import uuid
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import dask.array as da
import numpy as np
import xarray as xr
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import DTypeLike, NDArray

from corpusstore.api.views.cubes import Cube
from corpusstore.api.views.selections import Selection


def data_array(cube: Cube) -> xr.DataArray:
    data = LazyArray(Selection.whole(cube))
    return xr.DataArray(
        data, cube.xarray_coordinates, list(cube.coordinates), cube.name, cube.attributes
    )


class LazyArray(NDArrayOperatorsMixin):
    """Wraps the Dask array of a selection. Indexing narrows the selection and chunks that anew.

    A plain Dask array would make a dense chunk around every row that is selected from it. xarray
    accepts this one because it follows NumPy's protocols for arrays and Dask's for collections.
    Any operation but indexing is passed to the Dask array, and so returns a plain one.
    """

    def __init__(self, selection: Selection) -> None:
        self._selection = selection
        self._name = f"{selection.cube.name}-{uuid.uuid4().hex}"
        meta = np.empty((0,) * selection.ndim)
        self._array = da.from_array(selection, selection.chunks, self._name, fancy=False, meta=meta)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """Like any transparent proxy, it passes `isinstance`, which Dask asks before it writes."""
        return da.Array

    def __reduce__(self) -> Any:
        if self._is_unchanged:
            return LazyArray, (self._selection,)
        return self._array.__reduce__()

    # xarray looks for these three on the class, where `__getattr__` would not supply them.

    @property
    def shape(self) -> tuple[int, ...]:
        return self._array.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._array.dtype

    @property
    def chunks(self) -> tuple[tuple[int, ...], ...]:
        return self._array.chunks

    @property
    def _is_unchanged(self) -> bool:
        """Assignment changes a Dask array in place, and its name with it."""
        return self._array.name == self._name

    def __getitem__(self, key: Any) -> "LazyArray | da.Array":
        keys = key if isinstance(key, tuple) else (key,)
        keys = keys[:-1] if keys and keys[-1] is Ellipsis else keys
        # NumPy would pair several arrays up. Dask refuses them, and xarray then gives one by one.
        is_outer = all(map(_is_simple, keys)) and sum(np.ndim(each) for each in keys) <= 1
        if self._is_unchanged and len(keys) <= self.ndim and is_outer:
            return LazyArray(self._selection.narrowed(keys))
        return self._array[_unwrap(key)]

    def __setitem__(self, key: Any, value: Any) -> None:
        self._array[_unwrap(key)] = _unwrap(value)

    @property
    def vindex(self) -> Any:
        return _Points(self._selection) if self._is_unchanged else self._array.vindex

    def copy(self) -> "LazyArray | da.Array":
        return self[...] if self._is_unchanged else self._array.copy()

    def __deepcopy__(self, memo: dict[int, Any]) -> "LazyArray | da.Array":
        return self.copy()

    def item(self) -> float:
        return np.asarray(self).item()

    def to_dask_array(self) -> da.Array:
        return self._array

    def __getattr__(self, name: str) -> Any:
        """The Dask array's other attributes, such as `ndim`, `rechunk` and `transpose`."""
        return getattr(self._array, name)

    def __len__(self) -> int:
        return len(self._array)

    def __bool__(self) -> bool:
        return bool(self._array)

    def __int__(self) -> int:
        return int(self._array)

    def __float__(self) -> float:
        return float(self._array)

    def __repr__(self) -> str:
        return repr(self._array)

    # NumPy's protocols.

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        self._selection.check_size()
        return np.asarray(self._array, dtype)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *args: Any, **kwargs: Any) -> Any:
        return getattr(ufunc, method)(*_unwrap(args), **_unwrap(kwargs))

    def __array_function__(
        self, function: Callable[..., Any], types: Any, args: Any, kwargs: Any
    ) -> Any:
        return function(*_unwrap(args), **_unwrap(kwargs))

    # Dask's protocol. It asks for the two "post" methods only when all the cells are to be loaded.

    __dask_optimize__ = staticmethod(da.Array.__dask_optimize__)
    __dask_scheduler__ = staticmethod(da.Array.__dask_scheduler__)

    def __dask_graph__(self) -> Any:
        return self._array.__dask_graph__()

    def __dask_layers__(self) -> Any:
        return self._array.__dask_layers__()

    def __dask_keys__(self) -> Any:
        return self._array.__dask_keys__()

    def __dask_tokenize__(self) -> Any:
        return self._array.__dask_tokenize__()

    def __dask_postcompute__(self) -> Any:
        self._selection.check_size()
        return self._array.__dask_postcompute__()

    def __dask_postpersist__(self) -> Any:
        self._selection.check_size()
        return self._array.__dask_postpersist__()


@dataclass(frozen=True)
class _Points:
    """Picks points, such as word pairs, from only the rows and columns that hold them."""

    selection: Selection

    def __getitem__(self, key: Any) -> da.Array:
        outer: list[Any] = []
        inner: list[Any] = []
        for positions in key if isinstance(key, tuple) else (key,):
            if isinstance(positions, slice):
                outer.append(positions)
                inner.append(slice(None))
            else:
                distinct, places = np.unique(positions, return_inverse=True)
                outer.append(distinct)
                inner.append(places.reshape(np.shape(positions)))
        narrowed = LazyArray(self.selection.narrowed(tuple(outer)))
        return narrowed.to_dask_array().vindex[tuple(inner)]


def _is_simple(key: Any) -> bool:
    return isinstance(key, int | np.integer | slice) or (
        isinstance(key, np.ndarray) and key.ndim <= 1
    )


def _unwrap(value: Any) -> Any:
    """`value`, with each `LazyArray` in it replaced by its Dask array."""
    if type(value) is LazyArray:
        return value.to_dask_array()
    if isinstance(value, dict):
        return {name: _unwrap(each) for name, each in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(_unwrap, value))
    return value

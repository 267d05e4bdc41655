"""Keeps apart the arrays that xarray opens from one store before and after a recount.

With `chunks=`, xarray names a Dask array after the address, the group and the time at which that
path was last modified. A backend has no say in the name, and Dask takes arrays of one name for the
same array, so `after - before` would silently be 0.
"""

import gc
import os
from collections.abc import Mapping, Sequence
from weakref import WeakKeyDictionary

from corpusstore.api.views.cubes import Cube
from corpusstore.errors import SelectionError
from corpusstore.storage.addresses import public

Groups = Mapping[str, Sequence[Cube]]

# The address and group of each cube that some array still reads.
_in_use: WeakKeyDictionary[Cube, tuple[str, str]] = WeakKeyDictionary()


def ensure_new_names(address: str | os.PathLike[str], groups: Groups) -> None:
    """Make sure that xarray will not name these cubes like earlier ones of other results."""
    path = os.path.expanduser(address)
    if _has_changed(path, groups):
        try:
            os.utime(path)
        except OSError:  # The store is on a server, or is read-only.
            gc.collect()  # A tree's nodes refer to each other, and so outlive their last use.
            if _has_changed(path, groups):
                raise SelectionError(
                    f"{public(path)} has changed since xarray opened it, and Dask could mix up the "
                    "old and new arrays; delete the old ones first, or use a view such as "
                    "store.counts()."
                ) from None
    _in_use.update({cube: (_absolute(path), group) for group in groups for cube in groups[group]})


def _has_changed(path: str, groups: Groups) -> bool:
    return any(
        address == _absolute(path) and any(new.keys != old.keys for new in groups.get(group, ()))
        for old, (address, group) in list(_in_use.items())
    )


def _absolute(path: str) -> str:
    """One spelling for the relative and absolute paths of a store."""
    return os.path.realpath(path) if os.path.exists(path) else path

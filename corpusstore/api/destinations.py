"""The store that a user names, and the one to which a new result goes."""

import os
from collections.abc import Mapping
from typing import Any, Protocol, runtime_checkable

from corpusstore.catalog.lookup import store_address
from corpusstore.errors import StoreError
from corpusstore.storage import hierarchy, names
from corpusstore.storage.location import Location, default_address
from corpusstore.storage.results import Result


@runtime_checkable
class OpenStore(Protocol):
    """What `open_store` returns."""

    location: Location


StoreLike = OpenStore | str | os.PathLike[str]


def locate(store: StoreLike | None, storage_options: Mapping[str, Any] | None = None) -> Location:
    """An open store's location, or that of an address, a catalog name or the default store."""
    if isinstance(store, OpenStore):
        return store.location
    address = store or default_address()
    location = Location(store_address(address) or address, storage_options)
    hierarchy.exists(location)  # Refuses a folder that holds something else.
    return location


def destination(name: str, source: Result, store: StoreLike | None) -> Location:
    """Where what is made from `source` goes: to `store`, if `name` is free there, or beside it."""
    if store is None:
        return source.location
    location = locate(store)
    if names.current(location).get(name, source.origin) != source.origin:
        raise StoreError(
            f"The name {name!r} already stands for other content in {location.address}; "
            "choose another store."
        )
    return location


def carry_name(name: str, source: Result, made: Result) -> None:
    """A result in another store takes its corpus's name along, so that queries find it."""
    if made.location is not source.location:
        names.bind(made.location, names.Binding(name, made.origin))

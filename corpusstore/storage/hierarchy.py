"""The top of a store: telling one from any other folder, and making it ready for new results."""

from collections.abc import Mapping
from typing import Any

from corpusstore.errors import DamagedError, StoreError
from corpusstore.storage import format1, groups, manifests, names, records
from corpusstore.storage.location import GROUP_FILE, HDF5_SUFFIXES, Location, group_file, read_only
from corpusstore.storage.results import FORMAT, Result


class NotAStoreError(StoreError):
    """Something else is where a store was expected."""


def exists(location: Location) -> bool:
    """True for a store, False where one may be made, and an error for anything else."""
    # Listed first: a store that another process is starting has its root before its groups.
    occupied = location.children()
    root = location.attributes("")
    if root is not None and "corpusstore" in root:
        about = root["corpusstore"]
        if not (isinstance(about, dict) and isinstance(about.get("format"), int)):
            raise DamagedError(f"{location.address}/{GROUP_FILE} is damaged; restore it.")
        manifests.check_format(location, about["format"])
        return True
    if occupied or root is not None or (location.file and location.file.exists()):
        within = [name for name in occupied if name.endswith((".zarr", *HDF5_SUFFIXES))]
        such = f" such as {location.address.rstrip('/')}/{within[0]}" if within else ""
        raise NotAStoreError(
            f"{location.address} exists and is not a corpusstore store; "
            f"give --store a store{such}, an empty folder or a new path."
        )
    return False


def prepare(location: Location) -> None:
    """Make `location` a store that results can be added to, unless it is one."""
    is_new = not exists(location)
    if is_new and location.file:
        raise StoreError(
            f"An HDF5 file such as {location.address} is written only by `corpusstore copy`; "
            "give --store a folder, and copy that afterwards."
        )
    # Where there is no store yet, the attempt to make one tells more.
    if not (location.is_listed if is_new else location.writable):
        raise read_only(location)
    start(location, {} if is_new else None)
    format1.migrate(location, manifests.read, _rewrite)
    groups.show_pending(location)


def start(location: Location, root: Mapping[str, Any] | None) -> None:
    """Write the root, if these further facts about it are given, and the folder of records."""
    if root is not None:  # Racing writers write the same bytes.
        ours = {"corpusstore": {"format": FORMAT, **root}}
        location.replace(GROUP_FILE, group_file((location.attributes("") or {}) | ours))
    records.start(location)


def _rewrite(result: Result) -> None:
    """Commit a result of an earlier format in the present one."""
    from corpusstore.storage.drafts import Draft  # A query imports nothing that writes.

    name = names.name_of(result)
    with Draft(result.location, result.kind, name, result.settings, result.key) as draft:
        draft.commit(result)

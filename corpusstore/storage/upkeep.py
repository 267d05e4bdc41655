"""Checking results, deleting them, and finding what dead runs left behind."""

import re
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from glob import glob

from corpusstore.compute import scratch_folders
from corpusstore.errors import DamagedError, StoreError
from corpusstore.storage import format1, groups, manifests, name_records, names, records
from corpusstore.storage.arrays import Advance, Array
from corpusstore.storage.claims import RUN, is_silent
from corpusstore.storage.leftovers import (
    SILENCE,
    Remains,
    is_claimed,
    leftovers,
    remains_of_draft,
    remove_committed,
    remove_draft,
)
from corpusstore.storage.location import GROUP_FILE, Location
from corpusstore.storage.manifests import find, find_all, listed
from corpusstore.storage.paths import result_folders
from corpusstore.storage.results import Result, is_key
from corpusstore.storage.staging import abandoned

_HIDDEN = re.compile(r"\.(scratch-\w{8}|[0-9a-f]{32})")
_HIDDEN_FILE = re.compile(r".*/([0-9a-f]{32}|file|zarr\.json|record\.json)")


def survey(location: Location) -> tuple[list[Result], dict[str, str]]:
    """The results, oldest first, and by key, the kind of each whose manifest is damaged."""
    results: list[Result] = []
    damaged = {}
    for kind, key in listed(location):
        try:
            results += filter(None, [find(location, kind, key)])
        except DamagedError:
            damaged[key] = kind
    return sorted(results, key=lambda result: result.created), damaged


def problems(result: Result, advance: Advance) -> list[str]:
    """What is wrong with a result's variables. Reads all of them."""

    def check(array: Array) -> str | None:
        try:
            array.verify(advance)
        except DamagedError as error:
            return str(error)
        return None

    with ThreadPoolExecutor(4) as pool:
        return list(filter(None, pool.map(check, result.variables.values())))


def delete(location: Location, kind: str, key: str) -> None:
    """Delete a result with its group. Arrays that a damaged manifest listed become `orphans`."""
    result = None
    with suppress(DamagedError):
        result = manifests.read(location, kind, key)
    if result is None:
        return manifests.delete(location, kind, key)
    path = result.path

    def withdraw() -> None:
        # Other programs must not see the group while its chunks go.
        with suppress(StoreError):  # A full disk refuses the mark.
            groups.mark_pending(location, kind, key)
        location.delete([f"{path}/{GROUP_FILE}"])
        manifests.delete(location, kind, key)
        groups.clear_pending(location, kind, key)

    remove_committed(location, path, groups.files_of(result), withdraw)
    groups.remove_if_empty(location, path)


def orphans(location: Location, results: Sequence[Result]) -> list[str]:
    """The paths of results whose manifest has been lost: they were shown and tidied at a commit."""
    owned = {result.path for result in results}
    found = [
        path
        for path in result_folders(location)
        if path not in owned
        and _is_shown_as_a_result(location, path)
        and not is_claimed(location, path)
    ]
    # Looked at again, as a run may have committed meanwhile.
    owned = {result.path for result in survey(location)[0]} if found else owned
    return [draft for draft in found if draft not in owned] + format1.orphans(location)


def _is_shown_as_a_result(location: Location, path: str) -> bool:
    """A user's own group may have a name like a result's, but has no key."""
    with suppress(DamagedError):
        return is_key(str((location.attributes(path) or {}).get("key")))
    return False


def remove_orphans(location: Location) -> None:
    results, unreadable = survey(location)
    # The arrays that a damaged manifest lists would look like orphans.
    for draft in [] if unreadable else orphans(location, results):
        remove_draft(location, draft)
        groups.remove_if_empty(location, draft)


def empty(location: Location, old: list[str]) -> None:
    """Delete every manifest and name of a published store, and the arrays at the `old` paths."""
    for kind, key in listed(location):
        manifests.delete(location, kind, key)
    for path in old:
        remove_draft(location, path)
        groups.remove_if_empty(location, path)
    name_records.delete_all(location)
    for number in names.numbers(location):  # A stray file keeps an entry's folder in the log.
        names.blank(location, number)


def remains(location: Location) -> Iterator[Remains]:
    """Drafts that were never committed, and whatever else a kill can leave."""
    found = result_folders(location)
    # A damaged manifest is an error here, as the arrays that it lists would look abandoned.
    owned = {result.path for result in find_all(location)}
    for path in found:
        files = location.files(path)
        if path not in owned:
            if _is_unfinished(path, files):
                yield remains_of_draft(location, path, files, partial(_is_owned, location, path))
        elif temporary := leftovers(path, files, is_committed=True):
            size = sum(files[each].size for each in temporary)
            yield Remains(path, size, partial(_tidy, location, path))
    yield from format1.remains(location)
    for spill in scratch_folders.abandoned(location.folder) if location.folder else ():
        size = sum(file.size for file in location.files(spill.name).values())
        yield Remains(spill.name, size, partial(scratch_folders.remove, spill))
    for folder in _hidden(location):
        files = {k: v for k, v in location.files(folder).items() if _HIDDEN_FILE.fullmatch(k)}
        if files and is_silent(location, folder, SILENCE):
            size = sum(file.size for file in files.values())
            yield Remains(folder, size, partial(_remove_files, location, list(files)))
    for root in abandoned(location.folder, SILENCE, GROUP_FILE) if location.folder else ():
        yield Remains(root.name, root.stat().st_size, partial(_remove_files, location, [root.name]))


def _is_unfinished(path: str, files: Collection[str]) -> bool:
    """Arrays that have their metadata and no claim are orphans, or else someone's own."""
    has_run = any(file.startswith(f"{path}/{RUN}/") for file in files)
    has_metadata = any(file.endswith(GROUP_FILE) for file in files)
    return bool(leftovers(path, files)) and (has_run or not has_metadata)


def _is_owned(location: Location, path: str) -> bool:
    return any(result.path == path for result in find_all(location))


def _hidden(location: Location) -> Iterator[str]:
    """Folders for scratch files outside a draft, and for files on their way into place."""
    if location.folder:
        # Unlike pathlib's, this glob passes over a folder that a writer has just renamed.
        patterns = ".*", "*/.*", f"{records.FOLDER}/*/.*"
        found = [path for pattern in patterns for path in glob(pattern, root_dir=location.folder)]
        for path in map(location.folder.joinpath, found):
            if _HIDDEN.fullmatch(path.name) and not path.is_symlink():
                yield path.relative_to(location.folder).as_posix()


def _remove_files(location: Location, paths: list[str]) -> bool:
    location.delete(paths)
    return True


def _tidy(location: Location, path: str) -> bool:
    remove_draft(location, path, is_committed=True)
    return True

"""Checking results, deleting them, and finding what dead runs left behind."""

import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial
from glob import glob

from corpusstore.compute import scratch_folders
from corpusstore.errors import DamagedError, StoreError
from corpusstore.storage import format1, groups, manifests, name_records, names, records
from corpusstore.storage.arrays import Advance, Array
from corpusstore.storage.claims import RUN, Claim, is_silent
from corpusstore.storage.leftovers import (
    SILENCE,
    Remains,
    added_files,
    leftovers,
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

    remove_committed(location, path, result.variables.__contains__, withdraw)
    groups.remove_if_empty(location, path)


def orphans(location: Location, results: Sequence[Result]) -> list[str]:
    """The paths of results whose manifest has been lost: they were shown and tidied at a commit."""
    owned = {result.path for result in results}
    found = [
        path
        for path in result_folders(location)
        if path not in owned
        and _is_shown_as_a_result(location, path)
        and not location.children(f"{path}/{RUN}/claims")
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
    owners = {result.path: result for result in find_all(location)}
    for draft in found:
        if draft not in owners and not _is_unfinished(location, draft):
            continue
        kept = _lasting_files(owners[draft]) if draft in owners else []
        if files := leftovers(location, draft, kept):
            is_dead = draft in owners or Claim(location, draft).is_free(SILENCE)
            remove = partial(_remove_dead, location, draft, kept) if is_dead else None
            yield Remains(draft, sum(file.size for file in files.values()), remove)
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


def _is_unfinished(location: Location, path: str) -> bool:
    """Arrays that have their metadata and no claim are orphans, or else someone's own."""
    files = location.files(path)
    is_claimed = any(file.startswith(f"{path}/{RUN}/") for file in files)
    return is_claimed or not any(file.endswith(GROUP_FILE) for file in files)


def _lasting_files(result: Result) -> list[str]:
    added = added_files(result.location, result.path, result.variables.__contains__)
    return [*groups.files_of(result), *added]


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


def _remove_dead(location: Location, draft: str, kept: list[str]) -> bool:
    """False if a run has adopted the draft since it was listed."""
    if kept:
        remove_draft(location, draft, kept)
        return True
    with closing(Claim(location, draft)) as claim:
        if not claim.take(SILENCE):
            return False
        claim.stop()
        owners = [result for result in find_all(location) if result.path == draft]
        remove_draft(location, draft, _lasting_files(owners[0]) if owners else [])
        return not owners

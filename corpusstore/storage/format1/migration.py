"""Turning a store of format 1 into format 2, in steps after each of which it opens whole.

The names are copied first, and then the root is marked, so that 0.3.0 no longer opens the store.
Each result is then copied and committed under its old key, and only after that are its blocks
deleted. So a migration needs room for one result at a time, and the next write finishes it.
"""

import logging
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

from corpusstore.errors import DamagedError
from corpusstore.storage import records
from corpusstore.storage.format1 import reading
from corpusstore.storage.format1.reading import DATA, DRAFT, MANIFESTS, MIGRATING, NAMES
from corpusstore.storage.leftovers import (
    Remains,
    is_claimed,
    leftovers,
    remains_of_draft,
    remove_committed,
    remove_draft,
)
from corpusstore.storage.location import GROUP_FILE, Location, group_file
from corpusstore.storage.results import FORMAT, Result

# A file of a draft's own group, or of one of its blocks.
_RESULT_FILE = re.compile(rf"{DRAFT.pattern}/([^/]+|\w+-\d+-[0-9a-f]{{8}}/.+)")
_NAME_RECORD = re.compile(r"\d+|build-[0-9a-f]{24}-\d+")
_log = logging.getLogger("corpusstore")


def begin_migration(location: Location) -> None:
    """Move the names, after which the store can be changed. Its results stay as they are."""
    if not reading.holds_names(location):
        return
    records.start(location)
    for entry in _name_records(location):
        content = None
        with suppress(DamagedError):
            content = reading.name_record(location, entry)
        if content is not None:  # What is missing or damaged leaves a gap, which `verify` reports.
            records.create(location, f"{records.NAMES}/{entry}", content)
        elif entry.isdecimal():
            records.create(location, f"{records.NAMES}/{entry}", {})
    if reading.holds_names(location):  # Another process may have come further meanwhile.
        _mark_root(location, is_migrating=True)


def migrate(
    location: Location,
    find_migrated: Callable[[Location, str, str], Result | None],
    rewrite: Callable[[Result], None],
) -> None:
    """`rewrite` commits a result in format 2, or else raises an error. Another process may be
    migrating the same store, and whichever is slower then reads what the other has written."""
    if not reading.is_present(location):
        return
    _log.warning("Migrating %s to format %d.", location.address, FORMAT)
    begin_migration(location)
    is_complete = True
    for kind, key in reading.listed(location):
        try:
            migrated = partial(find_migrated, location, kind, key)
            if result := reading.find(location, kind, key, migrated):
                if copy := migrated():  # An earlier run wrote it, perhaps long ago.
                    for array in copy.variables.values():
                        array.verify(lambda _: None)
                else:
                    rewrite(result)
                delete(location, kind, key)
        except DamagedError as error:
            # It stays as it is, so that other work goes on and nothing is lost.
            is_complete = False
            _log.warning("%s", error)
    for unfinished in remains(location):
        if unfinished.remove:
            unfinished.remove()
    if is_complete:
        _finish(location)


def delete(location: Location, kind: str, key: str) -> None:
    """Delete a result of format 1 with its blocks, if the store has it."""
    if reading.is_present(location):
        delete_manifest = partial(location.delete, [reading.manifest_file(kind, key)])
        with suppress(DamagedError):
            result = reading.find(location, kind, key)
            if result and location.is_hdf5:
                location.delete(set(reading.hdf5_paths(location, kind, key)))
            elif result:
                files = filter(_RESULT_FILE.fullmatch, location.files(result.path))
                own = leftovers(result.path, files)
                remove_committed(location, result.path, own, delete_manifest)
        delete_manifest()


def discard(location: Location) -> None:
    """Delete all results and names of format 1 in a folder, so that it can be published anew."""
    if reading.is_present(location):
        begin_migration(location)
        for kind, key in reading.listed(location):
            location.delete([reading.manifest_file(kind, key)])
        for draft in _drafts(location):
            remove_draft(location, draft)
        _finish(location)


def remains(location: Location) -> Iterator[Remains]:
    """The drafts that a run or a removal left unfinished. No later release can resume them."""
    claimed = [draft for draft in _drafts(location) if is_claimed(location, draft)]
    for draft in _without_manifest(location, claimed):
        is_committed = partial(_has_manifest, location, draft)
        yield remains_of_draft(location, draft, location.files(draft), is_committed)


def orphans(location: Location) -> list[str]:
    """The drafts that were committed, and whose manifest has been lost."""
    tidied = [draft for draft in _drafts(location) if not is_claimed(location, draft)]
    drafts = _without_manifest(location, tidied)
    return [draft for draft in drafts if location.read(f"{draft}/{GROUP_FILE}")]


def _without_manifest(location: Location, drafts: list[str]) -> list[str]:
    try:
        results = (reading.find(location, *each) for each in reading.listed(location) if drafts)
        return sorted(set(drafts) - {result.path for result in results if result})
    except DamagedError:  # The blocks that a damaged manifest lists would look abandoned.
        return []


def _has_manifest(location: Location, draft: str) -> bool:
    return not _without_manifest(location, [draft])


def _drafts(location: Location) -> Iterator[str]:
    return filter(DRAFT.fullmatch, (f"{DATA}/{name}" for name in location.children(DATA)))


def _name_records(location: Location) -> Iterator[str]:
    return filter(_NAME_RECORD.fullmatch, location.children(NAMES))


def _finish(location: Location) -> None:
    location.delete([f"{NAMES}/{entry}/{GROUP_FILE}" for entry in _name_records(location)])
    emptied = [group for group in (NAMES, MANIFESTS, DATA) if not location.children(group)]
    location.delete([f"{group}/{GROUP_FILE}" for group in emptied])
    _mark_root(location, is_migrating=False)


def _mark_root(location: Location, is_migrating: bool) -> None:
    root = location.attributes("") or {}
    about = root["corpusstore"] | {"format": FORMAT, MIGRATING: True}
    if not is_migrating:
        del about[MIGRATING]
    location.replace(GROUP_FILE, group_file(root | {"corpusstore": about}))

"""Checking results, deleting them, and finding what dead runs left behind."""

import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from glob import glob

from corpusstore.compute import scratch_folders
from corpusstore.errors import DamagedError, StoreError
from corpusstore.storage import names
from corpusstore.storage.blocks import Block, blocks_in, check_metadata, read_array
from corpusstore.storage.claims import RUN, Claim, is_silent
from corpusstore.storage.drafts import leftovers, remove_draft
from corpusstore.storage.location import GROUP_FILE, Location
from corpusstore.storage.results import DRAFT, Result, find, find_all, group_of, listed
from corpusstore.storage.staging import abandoned

# Told of each number of bytes that has been dealt with.
Advance = Callable[[float], None]
# A run whose lock cannot be asked may be on a laptop that sleeps.
SILENCE = 24 * 3600
_HIDDEN = re.compile(r"\.(scratch-\w{8}|[0-9a-f]{32})")
_HIDDEN_FILE = re.compile(r".*/([0-9a-f]{32}|file|zarr\.json)")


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


def damaged_names(location: Location) -> Iterator[int]:
    for number in names.numbers(location):
        try:
            names.entry(location, number)
        except DamagedError:
            yield number


def problems(result: Result, advance: Advance) -> list[str]:
    """What is wrong with a result's blocks. Reads all of them."""

    def check(block: Block) -> str | None:
        try:
            for name, entry in block["arrays"].items():
                read_array(result.location, block, name)
                advance(entry["bytes"])
            if not result.location.is_hdf5:
                check_metadata(result.location, block)
        except DamagedError as error:
            return str(error)
        return None

    with ThreadPoolExecutor(4) as pool:
        return list(filter(None, pool.map(check, blocks_in(result.layout))))


def delete(location: Location, kind: str, key: str, draft: str | None) -> None:
    """The manifest goes first, so that no reader finds a result that is half there."""
    manifest = [f"{group_of(kind, key)}/{GROUP_FILE}"]
    if draft is None:
        return location.delete(manifest)
    # The claim lets `remains` find the blocks if this is cut short. A full disk may refuse it.
    with closing(Claim(location, draft)) as claim:
        with suppress(StoreError):
            claim.take()
        claim.stop()
        location.delete(manifest)
        remove_draft(location, draft)


def drafts(location: Location) -> list[str]:
    return list(filter(DRAFT.fullmatch, (f"data/{name}" for name in location.children("data"))))


def orphans(location: Location, results: Sequence[Result]) -> list[str]:
    """Drafts whose manifest has been lost: they hold blocks, and were tidied at a commit.

    Earlier releases made no claims, so theirs count only once they have long been silent.
    """
    owned = {result.draft for result in results}
    found = [
        draft
        for draft in drafts(location)
        if draft not in owned
        and location.read(f"{draft}/{GROUP_FILE}")  # Written only once a draft is claimed.
        and not location.children(f"{draft}/{RUN}/claims")
        and (draft.count("-") > 1 or is_silent(location, draft, SILENCE))
    ]
    # Looked at again, as a run may have committed meanwhile.
    owned = {result.draft for result in survey(location)[0]} if found else owned
    return [draft for draft in found if draft not in owned]


def remove_orphans(location: Location) -> None:
    results, unreadable = survey(location)
    # The blocks that a damaged manifest lists would look like orphans.
    for draft in [] if unreadable else orphans(location, results):
        remove_draft(location, draft)


def empty(location: Location, old: list[str]) -> None:
    """Delete every manifest and name of a published store, and its `old` drafts."""
    results, damaged = survey(location)
    for key, kind in ({each.key: each.kind for each in results} | damaged).items():
        delete(location, kind, key, None)
    for draft in old:
        remove_draft(location, draft)
    location.delete([f"names/{number}/{GROUP_FILE}" for number in names.numbers(location)][::-1])
    for number in names.numbers(location):  # A stray file keeps an entry's folder in the log.
        names.blank(location, number)


@dataclass(frozen=True)
class Remains:
    """Files that belong to no result. `remove` is None while their run may be alive."""

    path: str
    size: int
    remove: Callable[[], bool] | None


def remains(location: Location) -> Iterator[Remains]:
    """Drafts that were never committed, and whatever else a kill can leave."""
    found = drafts(location)
    # A damaged manifest is an error here, as the blocks that it lists would look abandoned.
    owners = {result.draft: result for result in find_all(location)}
    for draft in found:
        kept = owners[draft].files if draft in owners else []
        if files := leftovers(location, draft, kept):
            is_dead = draft in owners or Claim(location, draft).is_free(SILENCE)
            remove = partial(_remove_dead, location, draft, kept) if is_dead else None
            yield Remains(draft, sum(file.size for file in files.values()), remove)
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


def _hidden(location: Location) -> Iterator[str]:
    """Folders for scratch files outside a draft, and for files on their way into place."""
    if location.folder:
        # Unlike pathlib's, this glob passes over a folder that a writer has just renamed.
        found = [*glob(".*", root_dir=location.folder), *glob("*/.*", root_dir=location.folder)]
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
        owners = [result for result in find_all(location) if result.draft == draft]
        remove_draft(location, draft, owners[0].files if owners else [])
        return not owners

"""Deleting a draft's files, and never a file that someone else has put among them."""

import os
import re
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from corpusstore.errors import StoreError
from corpusstore.storage.claims import RUN, Claim
from corpusstore.storage.folder import FileState
from corpusstore.storage.location import GROUP_FILE, Location

# A run whose lock cannot be asked may be on a laptop that sleeps.
SILENCE = 24 * 3600
# The files of groups and arrays, also on their way into place; and those of a run, whose names
# are fixed or hold a hash.
_OWN_FILE = re.compile(
    r"([^/]+/){0,2}(zarr\.json|c(\.\d+)+|\..+\.[0-9a-f]{32}\.partial)"
    r"|\.run/(beat|.*/zarr\.json|.*[0-9a-f]{24}(\.lock|\.partial|/file)?)"
)


@dataclass(frozen=True)
class Remains:
    """Files that belong to no result. `remove` is None while their run may be alive."""

    path: str
    size: int
    remove: Callable[[], bool] | None


def leftovers(location: Location, draft: str, kept: Iterable[str] = ()) -> dict[str, FileState]:
    """The files that corpusstore wrote in a draft, apart from those `kept`."""
    spared, files = set(kept), location.files(draft)
    if f"{draft}/{GROUP_FILE}" in spared:  # Another process may be putting that file in place.
        spared.update(path for path in files if path.startswith(f"{draft}/.{GROUP_FILE}."))
    return {
        path: file
        for path, file in files.items()
        if path not in spared and _OWN_FILE.fullmatch(path.removeprefix(f"{draft}/"))
    }


def added_files(location: Location, path: str, is_own: Callable[[str], object]) -> list[str]:
    """Those of the arrays that a user has added to a result. `is_own` knows its own by name."""
    added = [name for name in location.children(path) if not is_own(name)]
    return [file for name in added for file in location.files(f"{path}/{name}")]


def remove_draft(location: Location, draft: str, kept: Iterable[str] = ()) -> None:
    """Delete a draft's `leftovers`. Its claims go last, and guard it until then."""
    paths = leftovers(location, draft, kept)
    running = {path for path in paths if path.startswith(f"{draft}/{RUN}/")}
    location.delete(paths.keys() - running)
    locks = {path for path in running if path.endswith(".lock")}
    location.delete(running - locks)
    if location.folder:
        for path in locks:
            with suppress(OSError):  # On Windows, one that is held waits for `Claim.close`.
                (location.folder / path).unlink()
        # Empty folders, which no listing of files shows.
        for folder, _, _ in os.walk(location.folder / draft, topdown=False):
            with suppress(OSError):
                Path(folder).rmdir()


def remove_committed(
    location: Location,
    draft: str,
    is_own: Callable[[str], object],
    delete_manifest: Callable[[], None],
) -> None:
    """Delete a result, apart from its `added_files`."""
    kept = added_files(location, draft, is_own)
    # The claim lets `clean` find the arrays if this is cut short. A full disk may refuse it.
    with closing(Claim(location, draft)) as claim:
        with suppress(StoreError):
            claim.take()
        claim.stop()
        # The manifest goes first, so that no reader finds a result that is half there.
        delete_manifest()
        remove_draft(location, draft, kept)

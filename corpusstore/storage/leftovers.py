"""Deleting a draft's files, and never a file that someone else has put among them."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from corpusstore.errors import StoreError
from corpusstore.storage.claims import RUN, Claim
from corpusstore.storage.folder import FileState
from corpusstore.storage.location import Location

# A run whose lock cannot be asked may be on a laptop that sleeps.
SILENCE = 24 * 3600
_PARTIAL = r"\..+\.[0-9a-f]{32}\.partial"
# What no result keeps: its arrays' files on their way into place, and the files of its run, whose
# names are fixed or hold a hash.
_TEMPORARY = re.compile(
    r"([^/]+/){1,2}"
    + _PARTIAL
    + r"|\.run/(beat|.*/zarr\.json|.*[0-9a-f]{24}(\.lock|\.partial|/file)?)"
)
# Without a manifest to list them, the files of groups and arrays are known only by their names.
_OF_DRAFT = re.compile(r"([^/]+/){0,2}(zarr\.json|c(\.\d+)+|" + f"{_PARTIAL})|{_TEMPORARY.pattern}")


@dataclass(frozen=True)
class Remains:
    """Files that belong to no result. `remove` is None while their run may be alive."""

    path: str
    size: int
    remove: Callable[[], bool] | None


def is_claimed(location: Location, draft: str) -> bool:
    """Whether a run has begun to write or to remove it, and has not tidied up."""
    return bool(location.children(f"{draft}/{RUN}/claims"))


def leftovers(draft: str, files: Iterable[str], is_committed: bool = False) -> list[str]:
    """Those of a draft's `files` that corpusstore wrote, and that belong to no result."""
    pattern = _TEMPORARY if is_committed else _OF_DRAFT
    return [path for path in files if pattern.fullmatch(path.removeprefix(f"{draft}/"))]


def remains_of_draft(
    location: Location, draft: str, files: Mapping[str, FileState], is_committed: Callable[[], bool]
) -> Remains:
    """Of a draft that has these `files` and, when it was listed, no manifest."""
    size = sum(files[path].size for path in leftovers(draft, files))
    is_dead = Claim(location, draft).is_free(SILENCE)
    remove = partial(_remove_dead, location, draft, is_committed)
    return Remains(draft, size, remove if is_dead else None)


def remove_draft(location: Location, draft: str, is_committed: bool = False) -> None:
    """Delete a draft's `leftovers`. Its claims go last, and guard it until then."""
    paths = set(leftovers(draft, location.files(draft), is_committed))
    running = {path for path in paths if path.startswith(f"{draft}/{RUN}/")}
    location.delete(paths - running)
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


def remove_unlisted(location: Location, draft: str, listed: Collection[str]) -> None:
    """Delete chunks that an earlier run wrote, and that the coming manifest will not list.

    After the commit, they could not be told from an array that a user has added.
    """
    others = leftovers(draft, location.files(draft).keys() - listed)
    if stale := set(others) - set(leftovers(draft, others, is_committed=True)):
        location.delete(stale)


def remove_committed(
    location: Location, draft: str, files: Collection[str], delete_manifest: Callable[[], None]
) -> None:
    """Delete a result that has these `files`. Arrays that a user has added to it stay."""
    # The claim lets `clean` find the arrays if this is cut short. A full disk may refuse it.
    with closing(Claim(location, draft)) as claim:
        with suppress(StoreError):
            claim.take()
        claim.stop()
        # The manifest goes first, so that no reader finds a result that is half there.
        delete_manifest()
        location.delete(files)
        remove_draft(location, draft, is_committed=True)


def _remove_dead(location: Location, draft: str, is_committed: Callable[[], bool]) -> bool:
    """False if a run has adopted or committed the draft since it was listed."""
    with closing(Claim(location, draft)) as claim:
        if not claim.take(SILENCE):
            return False
        claim.stop()
        is_result = is_committed()
        remove_draft(location, draft, is_result)
        return not is_result

"""The output folder, in which nothing is overwritten that a run did not write."""

import hashlib
import json
import os
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from corpusstore.catalog.cache import checksum
from corpusstore.errors import StoreError
from corpusstore.storage.staging import whole_file

# For each file, the checksums of what runs have put there.
LEDGER = ".corpusstore-run.json"


def check(folder: Path, names: Iterable[str]) -> None:
    """Refuse unless each file is absent, or as a run left it. This writes nothing."""
    written = _ledger(folder)
    for name in names:
        path = folder / name
        nearest = next(each for each in path.absolute().parents if os.path.lexists(each))
        if not nearest.is_dir() or not os.access(nearest, os.W_OK):
            raise StoreError(
                f"{nearest} is not a folder that can be written; choose another --out."
            )
        if os.path.lexists(path) and _checksum_of(path) not in written.get(name, []):
            raise StoreError(
                f"{path} exists and is not as corpusstore wrote it; "
                "move it away, or choose another --out."
            )


def write(folder: Path, names: Collection[str], files: Mapping[str, bytes]) -> None:
    """Write `files`, and remove an earlier run's for the rest of `names`, which would mislead.

    The ledger vouches for old and new until all are in place, so a run may stop anywhere.
    """
    check(folder, names)
    written = _ledger(folder)
    new = {name: [hashlib.sha256(content).hexdigest()] for name, content in files.items()}
    both = {name: written.get(name, []) + new[name] for name in new}
    _put(folder / LEDGER, json.dumps({"files": written | both}).encode())
    for name in names:
        if name in files:
            _put(folder / name, files[name])
        else:
            (folder / name).unlink(missing_ok=True)
    _put(folder / LEDGER, json.dumps({"files": written | new}).encode())


def _put(path: Path, content: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise StoreError(f"Cannot make {path.parent}: {error.strerror}.") from None
    with whole_file(path) as file:
        file.write(content)


def _ledger(folder: Path) -> dict[str, list[str]]:
    path = folder / LEDGER
    if not os.path.lexists(path):
        return {}
    try:
        return {name: list(each) for name, each in json.loads(path.read_bytes())["files"].items()}
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        raise StoreError(f"{path} is damaged; choose another --out.") from None


def _checksum_of(path: Path) -> str | None:
    return checksum(path) if path.is_file() and not path.is_symlink() else None

"""Which factors the last `build` of each name made. Their settings are the defaults of queries.

Each name has a numbered series of records beside the log of names, and its last record holds.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass

from corpusstore.errors import DamagedError
from corpusstore.storage import name_records
from corpusstore.storage.location import Location
from corpusstore.storage.results import digest, is_key

_ENTRY = re.compile(r"build-([0-9a-f]{24})-([0-9]+)")


@dataclass(frozen=True)
class Build:
    """A corpus's name, the key of the factors that were built under it, and when that was."""

    name: str
    factors: str
    created: str


def latest(location: Location, name: str) -> Build | None:
    number = _last_number(location, name)
    return None if number < 0 else _read(location, name, number)


def history(location: Location, name: str) -> Iterator[Build]:
    """The sound records of a name, oldest first."""
    for number in range(_last_number(location, name) + 1):
        with suppress(DamagedError):
            yield _read(location, name, number)


def record(location: Location, build: Build) -> None:
    """Make `build` the last record of its name. Of two that race, either may hold."""
    number = _last_number(location, build.name)
    with suppress(DamagedError):  # A new record is the cure for a damaged one.
        if number >= 0 and _read(location, build.name, number).factors == build.factors:
            return
    name_records.create(location, _entry(build.name, number + 1), asdict(build))


def _entry(name: str, number: int) -> str:
    return f"build-{digest(name)}-{number}"


def _last_number(location: Location, name: str) -> int:
    entries, own = map(_ENTRY.fullmatch, name_records.entries(location)), digest(name)
    return max((int(each[2]) for each in entries if each and each[1] == own), default=-1)


def _read(location: Location, name: str, number: int) -> Build:
    entry = _entry(name, number)
    with suppress(TypeError, DamagedError):
        build = Build(**name_records.read(location, entry) or {})
        if build.name == name and is_key(build.factors):
            return build
    path = name_records.path_of(location, entry)
    cure = "restore it, or build that corpus again"
    raise DamagedError(
        f"{location.address}/{path}, which records how {name!r} was built, is damaged; "
        f"{cure if location.writable else 'get a sound copy of the store'}."
    )

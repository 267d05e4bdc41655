"""The records behind names and builds, each of which is known by its `entry`."""

import json
from collections.abc import Mapping
from typing import Any

from corpusstore.storage import format1, records
from corpusstore.storage.location import Location


def entries(location: Location) -> list[str]:
    return location.children(_folder(location))


def path_of(location: Location, entry: str) -> str:
    return f"{_folder(location)}/{entry}"


def read(location: Location, entry: str) -> dict[str, Any] | None:
    if format1.holds_names(location):
        return format1.name_record(location, entry)
    return records.read(location, f"{records.NAMES}/{entry}")


def create(location: Location, entry: str, content: Mapping[str, Any]) -> None:
    format1.begin_migration(location)
    records.create(location, f"{records.NAMES}/{entry}", content)


def overwrite(location: Location, entry: str, content: Mapping[str, Any]) -> None:
    """Only for a record that is damaged, since no sound one is ever changed."""
    format1.begin_migration(location)
    location.replace(records.file_of(f"{records.NAMES}/{entry}"), json.dumps(content).encode())


def delete_all(location: Location) -> None:
    """The latest go first, so that the log has no gaps if this is cut short."""
    format1.begin_migration(location)
    latest_first = sorted(entries(location), key=lambda entry: (len(entry), entry), reverse=True)
    location.delete([records.file_of(f"{records.NAMES}/{entry}") for entry in latest_first])


def _folder(location: Location) -> str:
    return format1.NAMES if format1.holds_names(location) else records.NAMES

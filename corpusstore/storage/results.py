"""Results: what a manifest says, and how one is found."""

import hashlib
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields
from typing import Any

from numpy.typing import NDArray

from corpusstore.errors import DamagedError, StoreError
from corpusstore.storage.blocks import (
    Block,
    blocks_in,
    bytes_of,
    files_of,
    read_array,
)
from corpusstore.storage.location import GROUP_FILE, Location

FORMAT = 1
DRAFT = re.compile(r"data/\w+(-[0-9a-f]{12})?-[0-9a-f]{16}")
_KEY = re.compile("[0-9a-f]{24}")
_RESULT = re.compile(r"(\w+)-(\w+)")


def digest(*parts: Any) -> str:
    """A key for anything that JSON can hold."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:24]


def check_format(location: Location, version: int) -> None:
    if version > FORMAT:
        raise StoreError(
            f"{location.address} holds format {version}, and this corpusstore reads format "
            f"{FORMAT}; upgrade corpusstore."
        )


@dataclass(frozen=True)
class Result:
    """A committed result. `origin` is the key of the corpus that it descends from."""

    location: Location = field(compare=False)
    kind: str
    key: str
    origin: str
    inputs: list[str]
    settings: dict[str, Any]
    facts: dict[str, Any]
    layout: dict[str, Any]
    draft: str
    created: str
    software: dict[str, str]
    format: int

    def read(self, block: Block, name: str) -> NDArray[Any]:
        try:
            return read_array(self.location, block, name)
        except DamagedError as error:
            if self.location.attributes(group_of(self.kind, self.key)) is None:
                raise StoreError(
                    f"{self.kind}-{self.key} has been removed from {self.location.address}; "
                    "run the command that made it again."
                ) from None
            raise DamagedError(f"{error}; {_cure(self.location, self.key)}") from None

    def attributes(self, block: Block) -> dict[str, Any]:
        """What a block says of itself to other programs."""
        return self.location.attributes(block["path"]) or {}

    @property
    def manifest(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self) if each.compare}

    @property
    def files(self) -> list[str]:
        """The paths of all that it keeps in its draft."""
        of_blocks = (path for block in blocks_in(self.layout) for path in files_of(block))
        return [f"{self.draft}/{GROUP_FILE}", *of_blocks]

    @property
    def stored_bytes(self) -> int:
        return sum(map(bytes_of, blocks_in(self.layout)))


def group_of(kind: str, key: str) -> str:
    return f"results/{kind}-{key}"


def sealed(manifest: Mapping[str, Any], draft: str) -> dict[str, Any]:
    """A manifest as it is stored. The checksum is of what JSON gives back: keys become text."""
    # The layout has only text as keys already, and may be too large to copy.
    whole = json.loads(json.dumps({**manifest, "layout": None, "draft": draft}))
    whole["layout"] = manifest["layout"]
    return whole | {"checksum": digest(whole)}


def find(location: Location, kind: str, key: str) -> Result | None:
    """The result with this key, if it has been committed."""
    group = group_of(kind, key)
    with suppress(DamagedError, TypeError, KeyError):
        manifest = location.attributes(group)
        if manifest is None:
            return None
        check_format(location, manifest.get("format", FORMAT))
        is_whole = manifest.pop("checksum", None) == digest(manifest)
        # Paths are made from these, and the manifest may come from a stranger.
        is_safe = _RESULT.fullmatch(f"{kind}-{key}") and DRAFT.fullmatch(manifest["draft"])
        if is_whole and is_safe and (manifest["kind"], manifest["key"]) == (kind, key):
            return Result(location, **manifest)
    if not _KEY.fullmatch(key):  # Someone's own group, such as "my-notes".
        return None
    raise DamagedError(
        f"{location.address}/{group}/{GROUP_FILE} is damaged; {_cure(location, key)}"
    )


def _cure(location: Location, key: str) -> str:
    return location.cure(key, "run the command that made the result again")


def listed(location: Location) -> list[tuple[str, str]]:
    """The kind and key of every result, without reading its manifest.

    What goes by another name, such as a file manager's "counts-KEY copy", is not ours.
    """
    found = (_RESULT.fullmatch(name) for name in location.children("results"))
    return [(each[1], each[2]) for each in found if each]


def find_all(location: Location, kind: str | None = None) -> list[Result]:
    """Every committed result, or those of one kind, oldest first."""
    found = (find(location, *each) for each in listed(location) if kind in (None, each[0]))
    return sorted(filter(None, found), key=lambda result: result.created)

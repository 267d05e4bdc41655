"""Results: what a manifest says, and how a draft becomes one."""

import hashlib
import json
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Self

from numpy.typing import NDArray

from corpusstore.errors import DamagedError, StoreError
from corpusstore.storage.blocks import Arrays, Block, read_array, write_arrays
from corpusstore.storage.location import GROUP_FILE, Location, group_file

FORMAT = 1
_SOFTWARE = ("corpusstore", "numpy", "scipy", "numba", "dask", "zarr", "regex")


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
            raise DamagedError(
                f"{error}; restore it, or delete the store's results/{self.kind}-{self.key} "
                "and run the command that made it again."
            ) from None

    @property
    def stored_bytes(self) -> int:
        return _stored_bytes(self.layout)


def _stored_bytes(node: Any) -> int:
    if isinstance(node, dict) and "checksum" in node:
        return node["bytes"]
    children = node.values() if isinstance(node, dict) else node if isinstance(node, list) else ()
    return sum(map(_stored_bytes, children))


def find(location: Location, kind: str, key: str) -> Result | None:
    """The result with this key, if it has been committed."""
    group = f"results/{kind}-{key}"
    manifest = location.attributes(group)
    if manifest is None:
        return None
    check_format(location, manifest.get("format", FORMAT))
    if manifest.pop("checksum", None) != digest(manifest):
        raise DamagedError(f"{location.address}/{group}/{GROUP_FILE} is damaged; restore it.")
    return Result(location, **manifest)


def find_all(location: Location, kind: str | None = None) -> list[Result]:
    """Every committed result, or those of one kind, oldest first."""
    names = (name.partition("-") for name in location.children("results"))
    found = (
        find(location, its_kind, key) for its_kind, _, key in names if kind in (None, its_kind)
    )
    return sorted(filter(None, found), key=lambda result: result.created)


class Draft:
    """Blocks that no reader can see until `commit`. Leaving without one removes them."""

    def __init__(self, location: Location, kind: str) -> None:
        self.location, self.kind = location, kind
        self._path = f"data/{kind}-{uuid.uuid4().hex[:16]}"
        self._keep = False

    def __enter__(self) -> Self:
        self.location.write({f"{self._path}/{GROUP_FILE}": group_file({})})
        return self

    def __exit__(self, *_: object) -> None:
        if not self._keep:
            self.location.remove(self._path)

    def write(
        self,
        series: str,
        start: int,
        stop: int,
        arrays: Arrays,
        attributes: Mapping[str, Any] | None = None,
        compress: bool = True,
    ) -> Block:
        """Write a block under a name that no other attempt uses, so a task may run twice."""
        path = f"{self._path}/{series}-{start}-{uuid.uuid4().hex[:8]}"
        entries = write_arrays(self.location, path, arrays, attributes or {}, compress)
        return Block(path=path, start=int(start), stop=int(stop), arrays=entries)

    def commit(
        self,
        key: str,
        inputs: Sequence[Result],
        settings: Mapping[str, Any],
        facts: Mapping[str, Any],
        layout: Mapping[str, Any],
    ) -> Result:
        """Create the manifest if it is absent. If another writer was first, adopt its result."""
        from importlib.metadata import version

        manifest = {
            "format": FORMAT,
            "kind": self.kind,
            "key": key,
            "origin": inputs[0].origin if inputs else key,
            "inputs": [each.key for each in inputs],
            "settings": settings,
            "facts": facts,
            "layout": layout,
            "draft": self._path,
            "created": datetime.now(UTC).isoformat(timespec="microseconds"),
            "software": {name: version(name) for name in _SOFTWARE},
        }
        # A commit that seems to fail may still have landed, so only a known loss drops blocks.
        self._keep = True
        self.location.create(
            f"results/{self.kind}-{key}", manifest | {"checksum": digest(manifest)}
        )
        result = find(self.location, self.kind, key)
        if result is None:
            raise StoreError(f"{self.location.address} did not keep a commit; check the store.")
        self._keep = result.draft == self._path
        return result

"""The catalog: names for corpora and tasks, each with its address, checksum and credit."""

import hashlib
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Literal

import yaml
from pydantic import BaseModel, Field, TypeAdapter

from corpusstore.errors import InputError

Kind = Literal["corpus", "similarity"]


class Entry(BaseModel, extra="forbid", frozen=True):
    """A file inside an installed Python package, at `package:NAME/PATH`."""

    kind: Kind
    description: str
    address: Annotated[str, Field(pattern=r"^package:\w+/")]
    sha256: Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]
    size: int
    licence: str
    citation: str


@cache
def entries() -> dict[str, Entry]:
    package = Path(__file__).parents[1]
    shipped = package / "shipped" / "catalog.yaml"
    # A wheel holds a copy; a checkout has it at its top.
    path = shipped if shipped.exists() else package.parent / "catalog.yaml"
    return TypeAdapter(dict[str, Entry]).validate_python(yaml.safe_load(path.read_bytes()))


def locate(name: str, kind: Kind) -> Path | None:
    """The checked file that a catalog name stands for, or None if it is no such name."""
    entry = entries().get(name)
    if entry is None:
        return None
    if entry.kind != kind:
        raise InputError(f"{name} is a {entry.kind} entry of the catalog; give a {kind} file here.")
    package, _, inner = entry.address.removeprefix("package:").partition("/")
    spec = find_spec(package)
    if spec is None or spec.origin is None:
        raise InputError(f"{name} comes with the {package} package; run: pip install {package}")
    path = Path(spec.origin).parent / inner
    if not path.is_file() or hashlib.sha256(path.read_bytes()).hexdigest() != entry.sha256:
        raise InputError(f"{path} is missing or differs from the catalog's; reinstall {package}.")
    return path

"""Writes an entry into a catalog, and leaves the rest of the file as its author wrote it."""

import os
from pathlib import Path
from typing import Any

import yaml

from corpusstore.catalog import entries
from corpusstore.catalog.records import Catalog, Entry
from corpusstore.catalog.yamlfiles import load_yaml
from corpusstore.errors import InputError, StoreError
from corpusstore.storage.staging import whole_file

_ORDER = "kind", "description", "address", "sha256", "size", "licence", "citation", "reader"


def check_name_is_free(path: Path, name: str, replace: bool) -> None:
    if path.exists() and name in entries.read(str(path)) and not replace:
        raise StoreError(f"{path} already has {name}; choose another name, or add --replace.")


def relative_address(target: Path, catalog: Path) -> str:
    """A relative path for a file in the catalog's folder, and an absolute one for any other."""
    target, folder = (Path(os.path.normpath(each.absolute())) for each in (target, catalog.parent))
    if not target.is_relative_to(folder):
        return str(target)
    inner = target.relative_to(folder).as_posix()
    return f"./{inner}" if ":" in inner or inner.startswith("~") else inner


def write_entry(path: Path, name: str, entry: Entry) -> None:
    """Add `entry` at the end, in place of any other of that name."""
    old = path.read_bytes() if path.exists() else b""
    existing = load_yaml(old, str(path), Catalog)
    try:
        text = old.decode("utf-8-sig")
        text = _remove_entry(text, name, existing[name]) if name in existing else text
        text = f"{text.rstrip()}\n\n{_as_yaml(name, entry)}".lstrip("\n")
        intact = load_yaml(text, str(path), Catalog) == existing | {name: entry}
    except (InputError, UnicodeError):
        intact = False
    if not intact:
        raise StoreError(
            f"Cannot add to {path} as it is laid out; write this in it: {_fields(entry)}"
        )
    with whole_file(path.resolve()) as file:
        file.write(text.encode())


def _fields(entry: Entry) -> dict[str, Any]:
    return {key: value for key in _ORDER if (value := getattr(entry, key)) not in (None, "", {})}


def _as_yaml(name: str, entry: Entry) -> str:
    return yaml.safe_dump({name: _fields(entry)}, sort_keys=False, allow_unicode=True, width=100)


def _remove_entry(text: str, name: str, entry: Entry) -> str:
    """The text without the entry. An entry that a person has edited is kept as a comment."""
    root, lines = yaml.compose(text, yaml.CBaseLoader), text.splitlines(keepends=True)
    for key, _ in root.value if root else ():
        if key.value == name:
            first = key.start_mark.line
            later = (i for i in range(first + 1, len(lines)) if not lines[i][0].isspace())
            own = slice(first, next(later, len(lines)))
            is_ours = "".join(lines[own]).strip() == _as_yaml(name, entry).strip()
            lines[own] = [] if is_ours else [f"# {it}" if it.strip() else it for it in lines[own]]
    return "".join(lines)

"""What a user gave as a corpus or a task: paths, catalog names, or the text itself."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from corpusstore.errors import InputError

PathLike = str | os.PathLike[str]


def resolve(given: PathLike, kind: Literal["corpus", "similarity"]) -> str:
    """The path itself, or the file of a catalog name. A file of that name comes first."""
    text = os.fspath(given)
    if re.fullmatch(r"\w[\w-]*", text) and not Path(text).exists():
        from corpusstore.catalog.entries import locate

        return str(locate(text, kind) or text)
    return text


def as_paths(inputs: Sequence[Any]) -> list[str] | None:
    """The paths among `inputs`, or None if it is one iterable of documents."""
    if len(inputs) == 1 and not isinstance(inputs[0], str | os.PathLike):
        (items,) = inputs
        if (
            not isinstance(items, Iterable)
            or isinstance(items, Mapping | bytes)
            or hasattr(items, "columns")
        ):
            raise InputError(
                f"Cannot ingest a {type(items).__name__}; give paths, or an iterable of strings "
                "such as a table's text column."
            )
        if not (isinstance(items, list | tuple) and items and all(map(_is_path, items))):
            return None
        if any(isinstance(item, str) for item in items):
            raise InputError(
                "A list of strings is read as documents, but these all name files; "
                "pass them as separate arguments (*paths), or as Path objects."
            )
        inputs = items
    if not inputs or not all(isinstance(each, str | os.PathLike) for each in inputs):
        raise InputError("Give one or more paths, or else one iterable of documents.")
    return [os.fspath(each) for each in inputs]


def _is_path(item: Any) -> bool:
    # Unlike Path.exists, this takes text of any length.
    return isinstance(item, os.PathLike) or (isinstance(item, str) and os.path.isfile(item))  # noqa: PTH113


def default_name(paths: Sequence[str] | None) -> str:
    """A file's or folder's name without suffixes; for several files, their folder's."""
    if not paths or paths[0] == "-":
        return "corpus"
    path = Path(os.path.commonpath([Path(each).expanduser().resolve() for each in paths]))
    while re.search(r"[*?[]", path.name) and not path.exists():
        path = path.parent
    return path.name.partition(".")[0].replace(":", "-") or "corpus"

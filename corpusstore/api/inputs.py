"""What a user gave as a corpus or a task: paths, catalog names, or the text itself."""

import glob
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any, Literal

from corpusstore.errors import InputError

PathLike = str | os.PathLike[str]
UNNAMED = "corpus"


def resolve(given: PathLike, kind: Literal["corpus", "similarity"]) -> str:
    """The path itself, or the file of a catalog name. A file of that name comes first."""
    text = os.path.expanduser(given)
    if re.fullmatch(r"\w[\w-]*", text) and not os.path.exists(text):
        from corpusstore.catalog.entries import locate

        return str(locate(text, kind) or text)
    return text


def paths_or_documents(inputs: Sequence[Any]) -> list[str] | Iterator[Any]:
    """A list of the paths that `inputs` are, or an iterator over the documents of its one item."""
    if len(inputs) == 1 and not isinstance(inputs[0], str | os.PathLike):
        (given,) = inputs
        is_table = isinstance(given, Mapping) or hasattr(given, "columns")
        if is_table or isinstance(given, bytes) or not isinstance(given, Iterable):
            raise InputError(
                f"Cannot ingest a {type(given).__name__}; give paths, or an iterable of strings "
                "such as a table's text column."
            )
        items = iter(given)
        first = list(islice(items, 3))
        if not any(isinstance(item, os.PathLike) for item in first):
            if named := next(filter(_names_files, first), None):
                raise InputError(
                    f"Strings in a list are read as text, but {named!r} names a file; "
                    "pass paths as separate arguments (*paths), or as Path objects."
                )
            return chain(first, items)
        inputs = [*first, *items]
    if not inputs or not all(isinstance(each, str | os.PathLike) for each in inputs):
        raise InputError("Give one or more paths, or else one iterable of documents.")
    return [os.fspath(each) for each in inputs]


def _names_files(item: Any) -> bool:
    if not (isinstance(item, str) and re.fullmatch(r"[^\n\0]{0,250}\.\w{1,4}", item)):
        return False
    return any(glob.iglob(os.path.expanduser(item)))


def default_name(paths: Sequence[str]) -> str:
    """A file's or folder's name without suffixes; for several files, their folder's."""
    if paths[0] == "-":
        return UNNAMED
    path = Path(os.path.commonpath([os.path.realpath(os.path.expanduser(each)) for each in paths]))
    while re.search(r"[*?[]", path.name) and not os.path.exists(path):
        path = path.parent
    return path.name.partition(".")[0].replace(":", "-") or UNNAMED

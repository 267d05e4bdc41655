"""What a user gave as a corpus: paths, catalog names, or the text itself."""

import glob
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

from corpusstore.catalog.names import bare_name, could_be_name
from corpusstore.errors import InputError
from corpusstore.storage.addresses import file_name, is_url

DEFAULT_NAME = "corpus"


def paths_or_documents(inputs: Sequence[Any]) -> Any:
    """A list of the paths that `inputs` are; or its one item, as a table or an iterator."""
    from corpusstore.text.items import is_table

    if len(inputs) == 1 and not isinstance(inputs[0], str | os.PathLike):
        (given,) = inputs
        if is_table(given):
            return given
        is_one = isinstance(given, Mapping | bytes) or hasattr(given, "columns")
        if is_one or not isinstance(given, Iterable):
            raise InputError(
                f"Cannot ingest a {type(given).__name__}; give paths, a DataFrame, or an iterable "
                "of strings, token lists or mappings."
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
        return DEFAULT_NAME
    if is_url(paths[0]) or (len(paths) == 1 and could_be_name(paths[0])):
        name = bare_name(paths[0]) if could_be_name(paths[0]) else file_name(paths[0])
        return name.partition(".")[0] if len(paths) == 1 else DEFAULT_NAME
    local = [os.path.realpath(os.path.expanduser(each)) for each in paths if not is_url(each)]
    try:
        path = Path(os.path.commonpath(local))
    except ValueError:  # They lie on several of Windows's drives.
        return DEFAULT_NAME
    while re.search(r"[*?[]", path.name) and not os.path.exists(path):
        path = path.parent
    return path.name.partition(".")[0].replace(":", "-") or DEFAULT_NAME

"""Files that are written for the user. Each appears whole, or not at all."""

import os
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

from corpusstore.errors import StoreError
from corpusstore.storage.staging import remove_abandoned, whole_file

Writers = Mapping[Path, Callable[[BinaryIO], object]]


def check_free(path: Path, replace: bool) -> None:
    """Refuse what is clear before the content is made. Ask before any long work."""
    if not os.path.lexists(path):
        return
    if not path.is_file():
        raise StoreError(f"{path} is a folder, a device or a broken link; give the name of a file.")
    if not replace:
        raise StoreError(f"{path} exists; choose another file, or add --replace.")


def write_files(writers: Writers, replace: bool) -> None:
    """Write all of the files, or none. `replace` lets them take the place of earlier ones."""
    for path in writers:
        check_free(path, replace)
    with ExitStack() as stack:
        for path, write in writers.items():
            target = path.resolve() if path.is_symlink() else path  # A link stays one.
            remove_abandoned(target.parent, target=target.name)
            write(stack.enter_context(whole_file(target)))
        for path in writers:  # One may have appeared meanwhile.
            check_free(path, replace)

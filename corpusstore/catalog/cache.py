"""The folder of fetched files. A file enters it whole and checked, or not at all."""

import hashlib
import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import platformdirs

from corpusstore.display import format_bytes
from corpusstore.errors import InputError, StoreError
from corpusstore.storage.addresses import public
from corpusstore.storage.staging import remove_abandoned, whole_file

CACHE_VARIABLE = "CORPUSSTORE_CACHE"


def folder() -> Path:
    if chosen := os.environ.get(CACHE_VARIABLE):
        return Path(os.path.expanduser(chosen)).absolute()
    return platformdirs.user_cache_path("corpusstore")


def content_folder(address: str, sha256: str | None = None) -> Path:
    """The cache's folder for a checksum or, if none is known, for an address."""
    return folder() / (sha256 or hashlib.sha256(address.encode()).hexdigest())[:20]


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def has_file(path: Path, sha256: str | None) -> bool:
    """Whether `path` is a file, with this checksum if there is one."""
    return path.is_file() and (sha256 is None or checksum(path) == sha256)


def store_file(
    path: Path, content: Iterable[bytes], source: str, sha256: str | None, size: int | None
) -> None:
    """Write `content` to `path`, or raise if it lacks the expected checksum or size."""
    for each in folder().glob("*/"):
        remove_abandoned(each)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise StoreError(
            f"Cannot write {path.parent}: {error.strerror}; set {CACHE_VARIABLE} to another folder."
        ) from None
    try:
        if size and size > shutil.disk_usage(path.parent).free:
            raise StoreError(
                f"{public(source)} needs {format_bytes(size)} in {folder()}; "
                f"make room, or set {CACHE_VARIABLE} to another folder."
            )
        with whole_file(path) as file:
            received = hashlib.sha256()
            for piece in content:
                if size is not None and file.tell() + len(piece) > size:
                    raise mismatch_error(source, "size")
                received.update(piece)
                file.write(piece)
            if sha256 not in (None, received.hexdigest()):
                raise mismatch_error(source, "checksum")
            if size not in (None, file.tell()):
                raise mismatch_error(source, "size")
    finally:
        with suppress(OSError):
            path.parent.rmdir()


def mismatch_error(source: str, what: str) -> InputError:
    return InputError(
        f"{public(source)} differs from the catalog's checksum or size (wrong {what}), so it is "
        "not used; get the original file, or correct the entry."
    )

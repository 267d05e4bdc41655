"""Finds the files that the user named, and divides them into parts for tasks."""

import glob
import os
import stat
import unicodedata
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PurePath

import xxhash

from corpusstore.errors import InputError

STDIN = "-"
# Opening a file costs about as much as reading this many bytes.
BYTES_TO_OPEN = 20_000
_BYTES_AT_ONCE = 1 << 18
_HERE = os.curdir + os.sep
_SYSTEM_NAMES = "__MACOSX", "Thumbs.db", "desktop.ini", "_SUCCESS", "_metadata", "_common_metadata"


@dataclass(frozen=True)
class Cut:
    """A place in a file's text: `offset` in the file and then, if a compressed stream starts
    there, `into` bytes of text. Unless lines were counted, `line` only differs from the first."""

    offset: int
    into: int = 0
    line: int = 2


@dataclass(frozen=True)
class Range:
    """The text from one cut to the next, or to the end. `compression` is a suffix such as ".bz2".

    If it `is_tentative`, only reading shows that its cuts are real, and its lines have no numbers.
    """

    start: Cut
    stop: Cut | None
    compression: str | None
    is_tentative: bool


@dataclass(frozen=True)
class SourceFile:
    """An input file, or a `range` of it, whose bytes `size` then counts.

    `size` is None for a stream. `name` is the path below the folder that holds all inputs, so that
    a corpus's identity does not depend on where its files are kept. `prefetch` lets a second thread
    read ahead.
    """

    path: str
    real_path: str
    name: str
    size: int | None
    modified: int = 0
    range: Range | None = None
    prefetch: bool = False


def is_hidden(name: str) -> bool:
    """Whether a file or folder is bookkeeping, by a system, Office, Parquet or a store."""
    return name.startswith((".", "~$", "~WRL")) or name.endswith(".zarr") or name in _SYSTEM_NAMES


def stored_name(path: str) -> str:
    """A path as every system spells it in metadata: with slashes, and with accents composed."""
    return unicodedata.normalize("NFC", path.replace(os.sep, "/"))


def checksum(source: SourceFile) -> str | None:
    """The hash of a whole file, or None if it cannot be read; its reader will then say why."""
    # For a small file, `hashlib.file_digest` would take twice as long, by clearing a large buffer.
    hasher = xxhash.xxh3_128()
    try:
        with open(source.real_path, "rb", 0) as file:
            while piece := file.read(_BYTES_AT_ONCE):
                hasher.update(piece)
    except OSError:
        return None
    return hasher.hexdigest()


def find_sources(inputs: Sequence[str], fetched: Collection[str] = ()) -> list[SourceFile]:
    """The files that `inputs` name: in the order given, folders and globs sorted by path.

    A file that several inputs match comes once. Those that were `fetched` are named without the
    folders of the cache.
    """
    paths = [(path, each) for each in inputs for path in _expand(each)]
    own = {os.path.split(path)[0] for path, each in paths if each != STDIN and each not in fetched}
    tops = common_folders([Path(folder).absolute() for folder in own])

    @cache  # For each of many small files, this would cost more than reading it.
    def located(folder: str, above: PurePath | None) -> tuple[str, str]:
        whole = Path(folder).absolute()
        below = whole.relative_to(above or tops[whole.anchor.lower()]).parts
        return os.path.realpath(folder).rstrip(os.sep), "".join(f"{part}/" for part in below)

    sources: dict[str, SourceFile] = {}
    for path, given in paths:
        if path == STDIN:
            sources[STDIN] = SourceFile(STDIN, STDIN, STDIN, None)
            continue
        try:
            is_link = stat.S_ISLNK((status := os.lstat(path)).st_mode)
            status = Path(path).stat() if is_link else status
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from None
        size = status.st_size if stat.S_ISREG(status.st_mode) else None
        folder, name = os.path.split(path)
        above = Path(given).absolute().parent if given in fetched else None
        real_folder, prefix = located(folder, above)
        # Two links to one file count as two files, since data tools link equal files to one copy.
        place = real_folder + os.sep + name
        real_path = os.path.realpath(path) if is_link else place
        source = SourceFile(path, real_path, stored_name(prefix + name), size, status.st_mtime_ns)
        sources.setdefault(os.path.normcase(place), source)
    return list(sources.values())


def common_folders(folders: Collection[PurePath]) -> dict[str, PurePath]:
    """For each drive, the deepest folder that holds all of `folders` on it."""
    tops: dict[str, PurePath] = {}
    for folder in folders:
        top = tops.get(drive := folder.anchor.lower(), folder)
        tops[drive] = next(each for each in (top, *top.parents) if folder.is_relative_to(each))
    return tops


def _expand(given: str) -> list[str]:
    if given == STDIN:
        return [STDIN]
    if not given:
        raise InputError("An input is empty; give a file, folder or glob.")
    path = Path(os.path.expanduser(given))
    pattern = glob.escape(str(path)) if os.path.exists(path) else str(path)
    matches = sorted(glob.glob(pattern, recursive=True), key=stored_name)
    matches = [
        each for each in matches if not any(map(is_hidden, {*Path(each).parts} - {*path.parts}))
    ]
    # `folder/**` matches folders and also what they hold.
    files = list(dict.fromkeys(file for match in matches for file in _walk(str(Path(match)), ())))
    if not files:
        problem = "holds no files" if matches else "matches no file, folder or catalog name"
        raise InputError(f"{given!r:.200} {problem}; check the path.")
    return files


def _walk(path: str, above: tuple[str, ...]) -> Iterator[str]:
    if not Path(path).is_dir():
        yield path
    elif (real := os.path.realpath(path)) not in above:
        for child in sorted(os.scandir(path), key=lambda child: stored_name(child.name)):
            if is_hidden(child.name) or _belongs_to_page(child.path):
                continue
            # A plain file is known from the listing, without asking the system again.
            if child.is_file():
                yield child.path.removeprefix(_HERE)
            elif not (Path(child).is_fifo() or Path(child).is_socket()):
                yield from _walk(child.path.removeprefix(_HERE), (*above, real))


def _belongs_to_page(path: str) -> bool:
    """A browser saves a page's pictures, styles and scripts in a folder beside it."""
    page = path.removesuffix("_files")
    return page != path and any(Path(page + suffix).is_file() for suffix in (".html", ".htm"))


def group_into_parts(
    sources: Sequence[SourceFile], size: int, weigh: Callable[[SourceFile], int]
) -> list[list[SourceFile]]:
    """Consecutive sources in parts that each weigh about `size`."""
    parts: list[list[SourceFile]] = []
    room = 0
    for source in sources:
        cost = weigh(source) + BYTES_TO_OPEN
        if not parts or cost > 2 * room:
            parts.append([])
            # A part makes up for the one before, or the last would be left with too little.
            room = size + max(room, -size // 2)
        parts[-1].append(source)
        room -= cost
    return parts

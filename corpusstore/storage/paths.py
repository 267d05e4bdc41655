"""The readable path of a result, `corpus/kind-settings-ATTEMPT`, which is fixed for its life."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import Any

from corpusstore.settings import CountSettings
from corpusstore.storage.kinds import KINDS, FactorsResult
from corpusstore.storage.location import GROUP_FILE, Location
from corpusstore.storage.results import ALWAYS, digest

ATTEMPT_DIGITS = 12
_FOLDER = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")
RESULT_PATH = re.compile(rf"{_FOLDER.pattern}/{_FOLDER.pattern}-[0-9a-f]{{{ATTEMPT_DIGITS}}}")
# Paths are short, because Windows allows 260 characters in all.
_MAX_FOLDER, _MAX_LABEL = 24, 48
# The store's own folders, now and in format 1, and the names of Windows's devices.
_RESERVED = re.compile(r"corpusstore|names|results|data|con|prn|aux|nul|(com|lpt)\d")
_ALWAYS_NAMED = "window", "measure", "rank"


def path_without_attempt(
    location: Location, corpus: str, kind: str, settings: Mapping[str, Any]
) -> str:
    """Such as `wiki/factors-window4-ppmi-rank500-splits3`."""
    folder = _slug(corpus)[:_MAX_FOLDER].rstrip("-") or "corpus"
    if any(letter.isalnum() and not _slug(letter) for letter in corpus):
        folder += f"-{digest(corpus)[:6]}"  # Names in other scripts would all come out alike.
    elif _RESERVED.fullmatch(folder) or _is_someones_own(location, folder):
        folder += "-corpus"
    label = _slug(kind) or "result"
    for word in map(_slug, _described(settings)):
        if word and len(label) + len(word) < _MAX_LABEL:
            label += f"-{word}"
    return f"{folder}/{label}"


def corpus_folder(path: str) -> str | None:
    """The first part of a result's path. Paths of format 1 do not tell the corpus."""
    folder = path.partition("/")[0]
    return None if _RESERVED.fullmatch(folder) else folder


def result_folders(location: Location) -> list[str]:
    """The paths that results and drafts have taken."""
    folders = [name for name in location.children() if _FOLDER.fullmatch(name)]
    paths = (
        f"{folder}/{name}"
        for folder in folders
        if not _RESERVED.fullmatch(folder)
        for name in location.children(folder)
        if name.partition("-")[0] in KINDS
    )
    return list(filter(RESULT_PATH.fullmatch, paths))


def _is_someones_own(location: Location, name: str) -> bool:
    """Whether a file or an array has this name, so that no group can."""
    if location.folder and (location.folder / name).is_file():
        return True
    metadata = None if location.is_hdf5 else location.read(f"{name}/{GROUP_FILE}")
    return bool(re.search(rb'"node_type":\s*"array"', metadata or b""))


def _described(settings: Mapping[str, Any]) -> Iterator[str]:
    """The main settings, and those of counting that are not the default and are never private."""
    defaults = asdict(CountSettings())
    changed = [name for name, value in defaults.items() if settings.get(name, value) != value]
    for name in dict.fromkeys([*_ALWAYS_NAMED, *changed, "imported"]):
        if name in settings and FactorsResult.published_settings.get(name) == ALWAYS:
            value = settings[name]
            if name == "measure" or value is True:
                yield name if value is True else value
            else:
                yield f"{name}{value}" if isinstance(value, int) else f"{name}-{value}"


def _slug(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text.casefold()).encode("ascii", "ignore").decode()
    return "-".join(re.findall("[a-z0-9]+", letters))

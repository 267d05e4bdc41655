"""Which of the files of Web1T and Google Books hold n-grams, going by their names."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath

from corpusstore.text.compression import ANY_COMPRESSION

_NAMES = {
    "web1t": r"(^|/)(\dgms?-\d+|1gms/vocab(_cs)?)" + ANY_COMPRESSION,
    "google-books": r"(^|/)(googlebooks-[^/]*-\dgram-[^/]*|\d-\d{5}-of-\d{5})" + ANY_COMPRESSION,
}
# Google's 0-grams are dependency arcs.
_BOOKKEEPING = re.compile(
    r"^total(\.\w+)?$|totalcounts|-0gram-|^(readme|licen[cs]e)|\.(idx|html?|md5|pdf)(\.\w+)?$"
)


def ngram_format(paths: Iterable[str], asked: str) -> str | None:
    """The n-gram format that was asked for, or that the name of any of the files calls for."""
    if asked != "auto":
        return asked if asked in _NAMES else None
    named = (name for path in paths for name in _NAMES if re.search(_NAMES[name], _plain(path)))
    return next(named, None)


def is_bookkeeping(path: str) -> bool:
    """Whether a file is an index, a total or a note that comes with the n-grams."""
    return bool(_BOOKKEEPING.search(PurePosixPath(_plain(path)).name))


def repeated_unigrams(paths: Iterable[str]) -> set[str]:
    """Each `vocab_cs` with a `vocab` beside it, which holds the same unigrams in another order."""
    stems = {path: re.sub(r"\.\w+$", "", _plain(path)) for path in paths}
    twins = {f"{stem}_cs" for stem in stems.values() if stem.endswith("vocab")}
    return {path for path, stem in stems.items() if stem in twins}


def _plain(path: str) -> str:
    """In lower case, and with slashes also where Windows has backslashes."""
    return path.lower().replace("\\", "/")

"""The shape of an answer."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from corpusstore.errors import SettingError
from corpusstore.settings import Size

Record = dict[str, Any]
Records = list[Record]


class Numeral(str):
    """A user's own cell that is a plain number. It is no formula, even with a sign in front."""


def check_count(n: int, option: str = "-n", least: int = 1) -> None:
    if not isinstance(n, int | np.integer) or n < least:
        raise SettingError(f"{option} must be a whole number of at least {least}, not {n!r}.")


def list_limit(n: Size | None) -> int | None:
    """The most rows of a list, which are 20 unless `n` is given, and None for "all"."""
    if n == "all":
        return None
    check_count(n := 20 if n is None else n)
    return n


def optional_frequencies(frequencies: Any) -> list[int | None]:
    """Frequencies for an answer. Imported results have none, and store -1."""
    return [None if each < 0 else int(each) for each in np.asarray(frequencies).tolist()]


def frequencies_at(frequencies: Any, targets: Any) -> Any:
    """The frequencies of `targets`; -1 for an unknown word."""
    return np.where(targets < 0, -1, frequencies[targets])


def unique_names(names: Iterable[str], taken: Iterable[str], other: str) -> list[str]:
    """`names`, each put into the pattern `other` until it overwrites no column before it."""
    used, found = set(taken), []
    for name in names:
        while name in used:
            name = other.format(name)
        used.add(name)
        found.append(name)
    return found


def stream_columns(columns: dict[str, Any]) -> Iterator[Record]:
    return (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))


def ranked_records(
    about: dict[str, Any], columns: Sequence[str], *values: Iterable[Any]
) -> Records:
    """A record for each answer about one word. Where there is none, one empty record says so."""
    nothing = (None, math.nan, *[None] * (len(columns) - 2))
    rows = list(zip(*values, strict=True)) or [nothing]
    return [about | dict(zip(columns, row, strict=True)) for row in rows]

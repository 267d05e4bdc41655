"""The values that settings take. Each parser takes a Python value or the text that a user typed."""

import codecs
import math
import os
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Literal

from corpusstore.settings.lists import ListLabel, WordList

Size = int | Literal["all"]
NONE = "none"


@dataclass(frozen=True)
class Kind:
    """The values that a setting takes. `parse` returns None for any other.

    A shell completes `names`. A kind that `is_list` takes word lists.
    """

    placeholder: str
    expected: str
    parse: Callable[[Any], Any]
    names: tuple[str, ...] = ()
    is_list: bool = False

    def read(self, value: Any) -> Any:
        """The canonical form of `value`, or None, also where `parse` cannot convert it."""
        with suppress(ValueError, TypeError, LookupError, OverflowError):
            return self.parse(value)
        return None


def whole(low: int, high: int = 10**15) -> Kind:
    def parse(value: Any) -> int | None:
        number = float(value)
        fits = number.is_integer() and low <= number <= high and not isinstance(value, bool)
        return int(number) if fits else None

    limits = f"of at least {low}" if high == 10**15 else f"from {low} to {high:,}"
    return Kind("N", f"a whole number {limits}", parse)


def real(low: float, high: float = math.inf) -> Kind:
    def parse(value: Any) -> float | None:
        return float(value) if math.isfinite(float(value)) and low <= float(value) <= high else None

    limits = f"of at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
    return Kind("X", f"a number {limits}", parse)


def choice(*names: str) -> Kind:
    def parse(value: Any) -> str | None:
        return str(value).lower() if str(value).lower() in names else None

    return Kind("|".join(names), "one of " + ", ".join(names), parse, names)


def _size(value: Any) -> Size | None:
    return "all" if str(value).lower() == "all" else whole(1).parse(value)


def _bytes(value: Any) -> int | None:
    match = re.fullmatch(r"([\d.]+) ?(?:([kmgt])(i?))?b?", str(value).strip().lower())
    if not match:
        return None
    power = " kmgt".index(match[2] or " ")
    return int(float(match[1]) * (1024 if match[3] else 1000) ** power)


def _tokens(value: Any) -> int | None:
    match = re.fullmatch(r"([\d.]+) ?([kmb])", str(value).strip().lower())
    return whole(1).parse(
        round(float(match[1]) * 1000 ** " kmb".index(match[2])) if match else value
    )


def _encoding(value: Any) -> str:
    "".encode(value)  # Refuses codecs such as base64, which are not text encodings.
    return codecs.lookup(value).name


def _words(value: Any) -> Any:
    """Files and catalog names stay as they are, until `selection.wordlists` reads them."""
    if isinstance(value, ListLabel):
        return value
    if isinstance(value, str | os.PathLike):
        return os.fspath(value) or None
    items = tuple(value)
    if items and all(isinstance(item, os.PathLike) for item in items):
        return ",".join(map(os.fspath, items))
    return WordList.of("list", items) if all(isinstance(item, str) for item in items) else None


def or_none(kind: Kind) -> Kind:
    """`kind`, or the word "none", with which a query asks for results made without the setting."""

    def parse(value: Any) -> Any:
        return NONE if isinstance(value, str) and value.lower() == NONE else kind.parse(value)

    return Kind(kind.placeholder, f"{kind.expected}, or none", parse, is_list=kind.is_list)


_TRUTHS = dict.fromkeys(("true", "yes", "1"), True) | dict.fromkeys(("false", "no", "0"), False)
FLAG = Kind("", "True or False", lambda value: _TRUTHS.get(str(value).lower()))
SIZE = Kind("N|all", "a whole number of at least 1, or all", _size, ("all",))
TOKENS = Kind("N", "a number such as 500000, 10M or 2B", _tokens)
BYTES = Kind("SIZE", "a size such as 2GB or 800MB", _bytes)
ENCODING = Kind("NAME", "a text encoding such as utf-8, utf-16 or cp1252", _encoding)
TEXT = Kind("TEXT", "some text", lambda value: value if isinstance(value, str) and value else None)
FILE = Kind("FILE", "a file", lambda value: os.fsdecode(value) or None)
WORDS = or_none(
    Kind("LIST", "word lists or tasks, as files or catalog names", _words, is_list=True)
)
PHRASES = replace(WORDS, placeholder="auto|FILE", expected="auto, a list of phrases, or none")

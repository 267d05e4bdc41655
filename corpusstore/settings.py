"""Every setting, declared once.

Python keywords, command-line options, stored records and the reference page are all made from
these declarations. Each parser takes a Python value or the text that a user typed.
"""

import codecs
import difflib
import inspect
import math
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import Field, dataclass, field, fields
from functools import update_wrapper
from typing import Any, ClassVar, Literal, Self, TypeVar

from corpusstore.errors import SettingError

Size = int | Literal["all"]
Function = TypeVar("Function", bound=Callable[..., Any])

DEFAULT_TARGETS = 100_000
DEFAULT_CONTEXTS = 50_000
DEFAULT_RANK = 500


@dataclass(frozen=True)
class Kind:
    """The values that a setting takes. `parse` returns None for any other."""

    placeholder: str
    expected: str
    parse: Callable[[Any], Any]


def _whole(low: int, high: int = 10**15) -> Kind:
    def parse(value: Any) -> int | None:
        number = float(value)
        fits = number.is_integer() and low <= number <= high and not isinstance(value, bool)
        return int(number) if fits else None

    limits = f"of at least {low}" if high == 10**15 else f"from {low} to {high:,}"
    return Kind("N", f"a whole number {limits}", parse)


def _real(low: float, high: float = math.inf) -> Kind:
    def parse(value: Any) -> float | None:
        return float(value) if math.isfinite(float(value)) and low <= float(value) <= high else None

    limits = f"of at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
    return Kind("X", f"a number {limits}", parse)


def _choice(*names: str) -> Kind:
    def parse(value: Any) -> str | None:
        return str(value).lower() if str(value).lower() in names else None

    return Kind("|".join(names), "one of " + ", ".join(names), parse)


def _size(value: Any) -> Size | None:
    return "all" if str(value).lower() == "all" else _whole(1).parse(value)


def _bytes(value: Any) -> int | None:
    match = re.fullmatch(r"([\d.]+) ?(?:([kmgt])(i?))?b?", str(value).strip().lower())
    if not match:
        return None
    power = " kmgt".index(match[2] or " ")
    return int(float(match[1]) * (1024 if match[3] else 1000) ** power)


def _encoding(value: Any) -> str:
    "".encode(value)  # Refuses codecs such as base64, which are not text encodings.
    return codecs.lookup(value).name


FLAG = Kind("", "True or False", lambda value: bool(value) if value in (True, False) else None)
SIZE = Kind("N|all", "a whole number of at least 1, or all", _size)
BYTES = Kind("SIZE", "a size such as 2GB or 800MB", _bytes)
ENCODING = Kind("NAME", "a text encoding such as utf-8, utf-16 or cp1252", _encoding)


def _setting(default: Any, kind: Kind, help: str) -> Any:
    return field(default=default, metadata={"kind": kind, "help": help})


def option(name: str) -> str:
    """The command-line spelling of a setting's name."""
    return "--" + name.replace("_", "-")


def spell(name: str, value: Any) -> str:
    """A setting with its value, as it is typed on the command line."""
    if isinstance(value, bool):
        return option(name if value else f"no_{name}")
    return f"{option(name)} {value}"


def describe(setting: Field[Any]) -> str:
    """A setting's help text, which ends in its default."""
    is_plain = setting.default is not None and setting.metadata["kind"] is not FLAG
    return setting.metadata["help"] + f" Default: {setting.default}." * is_plain


def parse(setting: Field[Any], value: Any) -> Any:
    """The checked, canonical form of `value`."""
    kind = setting.metadata["kind"]
    with suppress(ValueError, TypeError, LookupError, OverflowError):
        if (parsed := kind.parse(value)) is not None:
            return parsed
    raise SettingError(f"{option(setting.name)} must be {kind.expected}, not {value!r}.")


@dataclass(frozen=True)
class Settings:
    """A group of settings, checked on creation."""

    title: ClassVar[str]

    def __post_init__(self) -> None:
        for setting in fields(self):
            if (value := getattr(self, setting.name)) is not None:
                object.__setattr__(self, setting.name, parse(setting, value))

    @classmethod
    def among(cls, options: Mapping[str, Any]) -> Self:
        """This group, from a mapping that may hold others too. None stands for the default."""
        return cls(**given(options, cls))


def given(options: Mapping[str, Any], *groups: type[Settings]) -> dict[str, Any]:
    """The parsed settings of `groups` to which `options` gives a value."""
    return {
        setting.name: parse(setting, options[setting.name])
        for group in groups
        for setting in fields(group)
        if options.get(setting.name) is not None
    }


def takes(*groups: type[Settings]) -> Callable[[Function], Function]:
    """Give a function's `**settings` the keywords, help text and checks of `groups`."""
    declared = [setting for group in groups for setting in fields(group)]

    def decorate(function: Function) -> Function:
        *own, _ = inspect.signature(function).parameters.values()
        keywords = [
            inspect.Parameter(each.name, inspect.Parameter.KEYWORD_ONLY, default=each.default)
            for each in declared
            if each.name not in (parameter.name for parameter in own)
        ]
        known = [parameter.name for parameter in own + keywords]

        def checked(*args: Any, **options: Any) -> Any:
            if name := min(options.keys() - known, default=None):
                close = difflib.get_close_matches(name, known, 1)
                cure = f"did you mean {close[0]}?" if close else f"it takes {', '.join(known)}."
                raise SettingError(f"{function.__name__}() has no setting {name}; {cure}")
            given(options, *groups)
            return function(*args, **options)

        wrapper: Any = update_wrapper(checked, function)
        wrapper.__signature__ = inspect.signature(function).replace(parameters=own + keywords)
        lines = [f"    {each.name}: {describe(each)}" for each in declared]
        wrapper.__doc__ = "\n".join([inspect.getdoc(function) or "", "", "Settings:", *lines])
        return wrapper

    return decorate


@dataclass(frozen=True)
class Resources(Settings):
    """What a run may use. None of these is part of a result's identity."""

    title = "Any command"

    memory: int | None = _setting(
        None, BYTES, "Bound on peak resident memory. Default: half of what is available."
    )
    workers: int | None = _setting(
        None, _whole(1, 1024), "Most tasks that run at once. Default: one for each core."
    )
    quiet: bool = _setting(False, FLAG, "Show no progress.")


@dataclass(frozen=True)
class IngestSettings(Settings):
    """How files become tokens."""

    title = "Reading"

    format: str = _setting(
        "auto", _choice("auto", "text", "mediawiki"), "The reader; auto goes by the file's suffix."
    )
    tokens: str = _setting(
        "words",
        _choice("words", "whitespace"),
        "The tokeniser; whitespace is for text that is already tokenised.",
    )
    boundary: str = _setting(
        "auto",
        _choice("auto", "line", "paragraph", "document"),
        "What no window crosses; auto is line, or paragraph in hard-wrapped documents.",
    )
    keep_case: bool = _setting(False, FLAG, "Do not lower-case.")
    encoding: str = _setting("utf-8", ENCODING, "The encoding of text files.")


@dataclass(frozen=True)
class CountSettings(Settings):
    """Which pairs are counted, among which words, in which splits."""

    title = "Counting"

    window: int = _setting(4, _whole(1, 1000), "How many tokens away a context may be.")
    side: str = _setting(
        "both",
        _choice("both", "left", "right", "separate"),
        "Where contexts are sought; separate keeps a column for each side.",
    )
    distance: str = _setting(
        "flat",
        _choice("flat", "linear", "harmonic"),
        "The weight of a pair at distance d: 1, window+1-d, or 1/d.",
    )
    min_count: int = _setting(5, _whole(1), "Leave out words rarer than this.")
    targets: Size | None = _setting(
        None, SIZE, f"Most rows, by frequency. Default: {DEFAULT_TARGETS:,}."
    )
    contexts: Size | None = _setting(
        None, SIZE, f"Most context words, by frequency. Default: {DEFAULT_CONTEXTS:,}."
    )
    coverage: float | None = _setting(
        None,
        _real(0.001, 1),
        "Keep the fewest words that hold this share of tokens. Lifts the two default limits.",
    )
    splits: int = _setting(1, _whole(1, 10_000), "Count in this many parts of equal size.")
    shuffle: bool = _setting(False, FLAG, "Deal segments out to the splits instead of cutting.")
    seed: int = _setting(0, _whole(0), "The seed of the shuffle.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.shuffle and self.splits == 1:
            raise SettingError("--shuffle deals segments out to splits, so it needs --splits N.")
        if self.seed and not self.shuffle:
            raise SettingError("--seed is the seed of --shuffle; add that, or leave it out.")
        # Settled here, so that two spellings of one count are one stored result.
        settled = {
            "targets": self.targets or ("all" if self.coverage else DEFAULT_TARGETS),
            "contexts": self.contexts or ("all" if self.coverage else DEFAULT_CONTEXTS),
            "coverage": self.coverage or 1.0,
        }
        for name, value in settled.items():
            object.__setattr__(self, name, value)


_SMOOTHED_MEASURES = ("ppmi", "pmi", "ratio", "local-mi", "t-score")


@dataclass(frozen=True)
class WeightSettings(Settings):
    """How counts become association weights."""

    title = "Weighting"

    measure: str = _setting(
        "ppmi",
        _choice(*_SMOOTHED_MEASURES, "count", "probability", "log-likelihood", "log-dice"),
        "The association measure.",
    )
    smoothing: float = _setting(1.0, _real(0, 1), "The power to which context margins are raised.")
    shift: float = _setting(1.0, _real(0.001), "PPMI subtracts the logarithm of this.")
    margins: str = _setting(
        "corpus",
        _choice("corpus", "matrix"),
        "Sum margins over every word of the corpus, or over the stored matrix only.",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.shift != 1 and self.measure != "ppmi":
            raise SettingError(f"--shift applies to ppmi, not {self.measure}; leave it out.")
        if self.smoothing != 1 and self.measure not in _SMOOTHED_MEASURES:
            raise SettingError(f"--smoothing does not apply to {self.measure}; leave it out.")


@dataclass(frozen=True)
class SvdSettings(Settings):
    """How many components are found, and how precisely."""

    title = "SVD"

    rank: int | None = _setting(
        None,
        _whole(1, 50_000),
        f"Components to keep. Default: {DEFAULT_RANK}, or half the shorter side if that is less.",
    )
    tolerance: float = _setting(
        1e-3, _real(1e-12, 0.1), "Bound on each component's relative residual."
    )


@dataclass(frozen=True)
class ViewSettings(Settings):
    """How factors are read as vectors. These cost nothing to change."""

    title = "Vectors"

    power: float = _setting(0.25, _real(-4, 4), "Weight components by this power of s.")
    drop: int = _setting(0, _whole(0), "Skip this many leading components.")
    dims: int | None = _setting(None, _whole(1), "Components to use. Default: all that remain.")

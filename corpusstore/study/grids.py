"""A grid of settings, as a pipeline writes it, and the points that it stands for."""

import difflib
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, fields
from itertools import product
from typing import Any

from corpusstore.errors import CorpusstoreError, SettingError
from corpusstore.selection.groups import VECTOR_GROUPS
from corpusstore.settings import FLAG, PresetSettings
from corpusstore.settings.declarations import Settings, declare, parse
from corpusstore.settings.kinds import TOKENS, Kind, real
from corpusstore.settings.scoring import ScoreSettings, steps
from corpusstore.tasks.sweeps import AXES

MAX_POINTS = 1_000
MAX_VALUES = 1_000
MAX_CROSSED = 200_000
# What the tables of scores and analyses call their own columns.
_RESERVED = re.compile(
    "corpus|split|task|score|low|high|error|coverage|items|covered|tokens|held_out|tuned_on_test|"
    "choice|first|second|against|difference|t|p|holm|pairs|mean|mean_rank|median|view|ratio|sweep|"
    "value|component|place|loading|word|group|other|overlap|vocabulary|by_metadata"
)


def _parse_sample(value: Any) -> Any:
    if isinstance(value, str) and value.endswith("%"):
        return value if real(1e-6).parse(value[:-1]) else None
    return "all" if str(value).lower() in ("all", "none") else TOKENS.parse(value)


@dataclass(frozen=True)
class StudySettings(Settings):
    """What a pipeline adds to the settings of the stages."""

    title = "Pipelines"

    svd: bool = declare(True, FLAG, "Factorise. Without it, the weighted rows are the vectors.")
    sample: Any = declare(
        None,
        Kind(
            "N",
            "a number of tokens, a share of the smallest corpus such as 50%, or all",
            _parse_sample,
        ),
        "The size of a random sample.",
    )


_GROUPS = *VECTOR_GROUPS, PresetSettings, ScoreSettings, StudySettings
SETTINGS = {each.name: each for group in _GROUPS for each in fields(group)}
WORD_LISTS = tuple(name for name, each in SETTINGS.items() if each.metadata["kind"].is_list)


@dataclass(frozen=True)
class Cases:
    """An axis whose values are named bundles of settings."""

    bundles: dict[str, dict[str, Any]]


# A setting has one value, or a list of them, which makes it an axis.
Grid = dict[str, Any]


@dataclass(frozen=True)
class Point:
    """One model of each corpus, its place on the grid, and the views that are taken of it."""

    labels: dict[str, Any]
    settings: dict[str, Any]
    views: dict[str, list[Any]] = field(default_factory=dict)


@contextmanager
def at_key(key: str) -> Iterator[None]:
    """Begin an error with the key that caused it."""
    try:
        yield
    except CorpusstoreError as error:
        raise type(error)(f"{key}: {error}") from None


def unknown_name_error(kind: str, name: Any, known: Iterable[str]) -> SettingError:
    choices = list(known)
    close = difflib.get_close_matches(str(name), choices, 1)
    cure = f"did you mean {close[0]}?" if close else f"use one of: {', '.join(choices) or 'none'}."
    return SettingError(f"there is no {kind} {name!r:.60}; {cure}")


def is_name(text: str) -> bool:
    """Whether `text` can name a file or a dimension on any system."""
    return bool(re.fullmatch(r"[a-z0-9][a-z0-9_]{0,59}", text))


def read_grid(written: Mapping[str, Any], key: str, in_case: bool = False) -> Grid:
    """The checked values of each setting or axis of cases. `key` is its place in the file."""
    grid: Grid = {}
    for typed, value in written.items():
        name, own = typed.replace("-", "_"), f"{key}.{typed}"
        if isinstance(value, dict) and name not in SETTINGS and not in_case:
            grid[name] = _read_cases(name, value, own)
            continue
        with at_key(own):
            if name not in SETTINGS:
                raise unknown_name_error("setting", typed, SETTINGS)
            grid[name] = read_values(name, value)
            if in_case and isinstance(grid[name], list) and name not in AXES:
                raise SettingError("a case sweeps only dims, power and drop; give one value.")
    return grid


def read_values(name: str, value: Any) -> Any:
    """One checked value of a setting, or a list where several are written."""
    setting = SETTINGS[name]
    if value is None or value == [] or isinstance(value, dict):
        raise SettingError(f"give {setting.metadata['kind'].expected}, or a list of such values.")
    is_range = isinstance(value, str) and re.fullmatch(r"[-+\d.e]+:[-+\d.e]+:[^:]+", value)
    if name not in (*WORD_LISTS, "split_by", "where") and isinstance(value, str) and "," in value:
        raise SettingError(f"write a number without commas, and a list as [{value:.60}].")
    if name in WORD_LISTS or not (is_range or isinstance(value, list | tuple | range)):
        return parse(setting, value)
    values: dict[Any, None] = {}
    for item in [value] if is_range else value:
        expanded = [item] if name in ("split_by", "where") else _expand_range(item)
        values |= dict.fromkeys(parse(setting, each) for each in expanded[: MAX_VALUES + 1])
        if len(values) > MAX_VALUES:
            raise SettingError(f"an axis holds at most {MAX_VALUES:,} values; take larger steps.")
    return sorted(values) if name in AXES else list(values)


def _expand_range(item: Any) -> list[Any]:
    if not isinstance(item, str) or ":" not in item:
        return [item]
    try:
        return [str(each) for each in steps(item)]
    except (ValueError, ArithmeticError):
        raise SettingError(
            f"{item:.60} is no range of up to {MAX_VALUES:,} values; "
            "write FIRST:LAST:STEP or FIRST:LAST:log, rising."
        ) from None


def _read_cases(name: str, written: Mapping[str, Any], key: str) -> Cases:
    if _RESERVED.fullmatch(name):
        raise SettingError(f"{key}: {name} is a column of the results; try `case` or `method`.")
    if not is_name(name) or not written:
        raise SettingError(f"{key}: an axis needs a short lower-case name, and at least one case.")
    for label, bundle in written.items():
        if not isinstance(bundle, dict | None):
            with at_key(key):
                raise unknown_name_error("setting", name, SETTINGS)
        if not label.strip():
            raise SettingError(f"{key}: a case needs a name.")
    return Cases(
        {label: read_grid(each or {}, f"{key}.{label}", True) for label, each in written.items()}
    )


def cases_of(grid: Grid) -> list[Grid]:
    return [case for v in grid.values() if isinstance(v, Cases) for case in v.bundles.values()]


def axes(grid: Grid) -> dict[str, list[Any]]:
    """The values along each axis, those of views last."""
    found = {
        name: list(value.bundles) if isinstance(value, Cases) else value
        for name, value in grid.items()
        if isinstance(value, Cases | list) and name not in AXES
    }
    bundles = [grid, *cases_of(grid)]
    for name in AXES:
        if swept := [each[name] for each in bundles if isinstance(each.get(name), list)]:
            found[name] = sorted(set().union(*swept))
    return found


def points(grid: Grid) -> list[Point]:
    """Every combination of the axes. A case's settings override those around it."""
    every = axes(grid)
    crossed = {name: values for name, values in every.items() if name not in AXES}
    _check_size(math.prod(map(len, crossed.values())), MAX_POINTS, "models")
    shared = {name: value for name, value in grid.items() if not isinstance(value, Cases)}
    found = []
    for values in product(*crossed.values()):
        labels = dict(zip(crossed, values, strict=True))
        own = {name: value for name, value in labels.items() if name in SETTINGS}
        for name in [name for name in labels if name not in SETTINGS]:
            bundle = grid[name].bundles[labels[name]]
            if twice := min(own.keys() & bundle.keys(), default=None):
                raise SettingError(f"two axes both set {twice}; take it out of one.")
            own |= bundle
        settings = PresetSettings.expanded(shared | own)
        views = {name: settings.pop(name) for name in AXES if name in settings}
        listed = {name: each if isinstance(each, list) else [each] for name, each in views.items()}
        labels = {name: label_of(value, crossed[name]) for name, value in labels.items()}
        found.append(Point(labels, settings, listed))
    varied = every.keys() & {"power", "drop", "rank"}
    if varied and not any(point.settings.get("svd", True) for point in found):
        raise SettingError(f"without an SVD there is no {min(varied)} to vary; take it out.")
    splits = max(point.settings.get("splits", 1) for point in found)
    _check_size(splits * math.prod(map(len, every.values())), MAX_CROSSED, "views and splits")
    return found


def label_of(value: Any, axis: list[Any]) -> Any:
    """An axis is labelled with numbers, unless some of its values are not, as in [1000, all]."""
    return value if all(type(each) in (int, float) for each in axis) else format_value(value)


def format_value(value: Any) -> str:
    """A value as a pipeline writes it."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    return ", ".join(map(format_value, value)) if isinstance(value, list) else str(value)


def _check_size(size: int, limit: int, kind: str) -> None:
    if size > limit:
        raise SettingError(
            f"its axes cross to {size:,} {kind}, and the limit is {limit:,}; "
            "use fewer values, or several sections."
        )

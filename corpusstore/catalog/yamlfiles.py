"""YAML as data only, for catalogs and pipelines."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml
from pydantic import TypeAdapter, ValidationError

from corpusstore.errors import InputError

MAX_BYTES = 1 << 20
MAX_DEPTH = 20
MAX_VALUES = 200_000


def read_yaml_bytes(path: Path, label: str) -> bytes:
    """No more of a file than `load_yaml` needs in order to refuse one that is too large."""
    try:
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {label}: {error.strerror}.") from None


def load_yaml[Shape](content: bytes | str, label: str, shape: type[Shape]) -> Shape:
    """One document, validated by pydantic as `shape`. `label` names the file in errors.

    Every scalar reaches `shape` as text, so null, no and 007 stay words unless a field is typed
    otherwise. A key without a value has None, and an empty file is an empty mapping.
    """
    if len(content) > MAX_BYTES:
        raise InputError(f"{label} is over the limit of 1 MiB for a YAML file; divide it.")
    try:
        data = _Builder(yaml.parse(content, yaml.CBaseLoader)).document()
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        problem = (error.problem or "").replace("found character", "found a tab or other character")
        raise InputError(f"{label}{line}: {problem}; correct the YAML.") from None
    except (yaml.YAMLError, UnicodeError):
        raise InputError(f"{label} is not YAML text; save it as UTF-8.") from None
    return validate({} if data is None else data, label, shape)


def validate[Shape](data: Any, label: str, shape: type[Shape]) -> Shape:
    """`data` as `shape`, or an error that names the key of its first mistake."""
    try:
        return TypeAdapter(shape).validate_python(data)
    except ValidationError as error:
        # A misspelt key also leaves the right one missing, and is the more telling of the two.
        first = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
        problem = _PROBLEMS.get(first["type"]) or first["msg"].removeprefix("Value error, ")
        key = ".".join(str(part) for part in first["loc"] if part != "[key]")
        where = f"{label}: {key:.200}" if key else label
        raise InputError(f"{where}: {problem.rstrip('.')}.") from None


_PROBLEMS = {
    "extra_forbidden": "there is no such key; correct or remove it",
    "missing": "this key is needed; add it",
    "dict_type": "expected lines of `key: value`",
    "model_type": "expected lines of `key: value`",
}


class _Builder:
    """Builds values from the parser's events, so that it can stop as soon as a limit is passed."""

    def __init__(self, events: Iterator[Any]) -> None:
        self._events = events
        self._anchors: dict[str, tuple[Any, int, int, int]] = {}
        self._values = self._characters = self._deepest = 0

    def document(self) -> Any:
        found = []
        for event in self._events:
            if isinstance(event, yaml.NodeEvent):
                found.append(self._node(event, 1))
                if len(found) > 1:
                    raise _yaml_error(event, "a second document starts")
        return found[0] if found else None

    def _node(self, event: Any, level: int) -> Any:
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise _yaml_error(
                    event, f"*{event.anchor:.50} refers to no earlier, complete value"
                )
            value, values, characters, levels = self._anchors[event.anchor]
            self._count_towards_limits(event, values, characters, level + levels)
            return value
        if event.tag is not None:
            raise _yaml_error(
                event, f"the tag {event.tag:.50} is refused, as this file is data only"
            )
        values, characters, deepest = self._values, self._characters, self._deepest
        self._deepest = 0
        self._count_towards_limits(event, 1, len(getattr(event, "value", "")), level)
        if isinstance(event, yaml.ScalarEvent):
            value = event.value if event.value or event.style else None
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._node(item, level + 1) for item in self._items()]
        else:
            value = self._mapping(level + 1)
        if event.anchor:
            cost = self._values - values, self._characters - characters, self._deepest - level
            self._anchors[event.anchor] = value, *cost
        self._deepest = max(self._deepest, deepest)
        return value

    def _items(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _mapping(self, level: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for event in self._items():
            key, value = self._node(event, level), self._node(next(self._events), level)
            if not isinstance(key, str):
                raise _yaml_error(event, "a key must be text")
            if key in own:
                raise _yaml_error(event, f"the key {key:.50} is given twice")
            if key != "<<":
                own[key] = value
                continue
            for other in value if isinstance(value, list) else [value]:
                if not isinstance(other, dict):
                    raise _yaml_error(event, "<< takes mappings")
                merged = other | merged
        return merged | own

    def _count_towards_limits(self, event: Any, values: int, characters: int, level: int) -> None:
        self._values += values
        self._characters += characters
        self._deepest = max(self._deepest, level)
        if level > MAX_DEPTH:
            raise _yaml_error(event, f"nesting passes the limit of {MAX_DEPTH} levels")
        if self._values > MAX_VALUES or self._characters > 10 * MAX_BYTES:
            limit = f"{MAX_VALUES:,} values or 10 MiB"
            raise _yaml_error(event, f"with aliases expanded, it passes the limit of {limit}")


def _yaml_error(event: Any, problem: str) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=event.start_mark)

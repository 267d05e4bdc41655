"""Documents' metadata as it is stored: a JSON line for each, whose values are all text."""

import json
import unicodedata
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import orjson

from corpusstore.tables.values import as_text
from corpusstore.text.columns import Column, json_lines

_MAX_DEPTH = 8
# Programs store accents in two ways, which would otherwise turn one author into two.
_nfc = partial(unicodedata.normalize, "NFC")

# The values of each field: any that Python has, or else text.
Columns = dict[str, Any]


def fold_name(name: str) -> str:
    """A name without differences of case, surrounding spaces or Unicode form."""
    return _nfc(name.strip()).casefold()


def flatten_record(record: Mapping[Any, Any], prefix: str = "", depth: int = 0) -> dict[str, str]:
    """The fields that have a value, as text. Those of nested records get names such as `a.b`."""
    fields = {}
    for name, value in record.items():
        kind = type(value)
        if kind is dict and depth < _MAX_DEPTH:
            fields.update(flatten_record(value, f"{prefix}{name}.", depth + 1))
        elif text := value if kind is str else str(value) if kind is int else as_text(value):
            fields[_nfc(f"{prefix}{name}")] = _nfc(text)
    return fields


def columns_of(records: list[Any]) -> Columns | None:
    """The values of each field, if all records have the same fields in the same order."""
    if set(map(type, records)) != {dict}:
        return None
    names = list(records[0])
    # No record has a name twice, so none can be short here without another being too long.
    if list(chain.from_iterable(records)) != names * len(records):
        return None
    values = list(chain.from_iterable(map(dict.values, records)))
    return {name: values[at :: len(names)] for at, name in enumerate(names)}


def flatten_columns(columns: Columns, prefix: str = "", depth: int = 0) -> Columns | None:
    """The columns under the names that `flatten_record` gives, or None if rows nest unalike."""
    found: Columns = {}
    for name, column in columns.items():
        more: Columns | None = {f"{prefix}{name}": column}
        if depth < _MAX_DEPTH and type(column) is list and dict in set(map(type, column)):
            inner = columns_of(column)
            more = inner and flatten_columns(inner, f"{prefix}{name}.", depth + 1)
        if more is None or found.keys() & more:
            return None
        found |= more
    return found


def rows_of(columns: Columns) -> list[dict[str, Any]]:
    rows = zip(*map(_as_list, columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in rows]


def _as_list(values: list[Any] | Column) -> list[Any]:
    return values.decoded() if isinstance(values, Column) else values


def rows_as_json_lines(rows: Iterable[dict[str, str]], path: str) -> bytes:
    """A line for each row, with `path` unless that is empty or the row names its own."""
    return b"".join(
        [_json(row if "path" in row or not path else row | {"path": path}) + b"\n" for row in rows]
    )


def columns_as_json_lines(columns: Columns, count: int, path: str) -> bytes:
    """What `rows_as_json_lines` gives for `count` rows, but many times as fast."""
    with suppress(UnicodeEncodeError, orjson.JSONEncodeError):
        cells = {_nfc(name): _text_column(column) for name, column in columns.items()}
        if path and "path" not in cells:
            cells["path"] = Column.of([path.encode()])[np.zeros(count, np.intp)]
        if not path or cells["path"].sizes.all():
            return json_lines(cells, count)
    rows = rows_of({name: list(map(as_text, _as_list(each))) for name, each in columns.items()})
    return rows_as_json_lines(map(flatten_record, rows or [{}] * count), path)


def _text_column(values: list[Any] | Column) -> Column:
    if isinstance(values, Column):
        text = values.joined()[0]
        if text.isascii() or unicodedata.is_normalized("NFC", text.decode()):
            return values
        values = values.decoded()
    if (kinds := set(map(type, values))) == {int}:
        with suppress(orjson.JSONEncodeError):
            return Column.of_integers(values)
    if kinds != {str}:
        values = [each if type(each) is str else as_text(each) for each in values]
    if not "".join(values).encode().isascii():
        values = list(map(_nfc, values))
    return Column.of_text(values)


def _json(value: Any) -> bytes:
    try:
        return orjson.dumps(value)
    except orjson.JSONEncodeError:  # A lone surrogate, as in a file's name that is not UTF-8.
        return json.dumps(value).encode()

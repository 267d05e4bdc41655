"""The values of cells: how they are written as text, and what such text looks like."""

import json
import re
from datetime import date, datetime, time
from typing import Any

_NUMERIC = re.compile(r"[-+−]?[.,]*+\d[\d.,]*+([eE][-+]?\d+)?[%)]?")
_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "?", "."}


def looks_numeric(cell: str) -> bool:
    """Whether a cell is a number as people write them, such as "1,200", "5%" or "3)"."""
    return _NUMERIC.fullmatch(cell) is not None


def looks_missing(cell: str) -> bool:
    """Whether a cell is one of the usual ways to write that a number is missing."""
    return cell.casefold() in _MISSING


def as_text(value: Any) -> str:
    """A value as a CSV file would hold it. What is missing is empty."""
    if hasattr(value, "tolist"):  # NumPy would abbreviate a long array.
        value = value.tolist()
    if is_missing(value):
        return ""
    match value:
        case bool():
            return str(value).lower()
        case float() if value.is_integer() and abs(value) <= 2**53:
            # One missing year turns a whole column of them into floats.
            return str(int(value))
        case datetime() if value.tzinfo is None and value.time() == time():
            return value.date().isoformat()
        case date():
            return value.isoformat()
        case list() | tuple() | dict():
            return json.dumps(value, ensure_ascii=False, default=str) if value else ""
        case bytes():
            try:
                return value.decode()
            except UnicodeDecodeError:
                return ""  # An image or a sound.
    return str(value)


def is_missing(value: Any) -> bool:
    # NaN and NaT differ from themselves. The name of pandas.NA's type spares us its import.
    if isinstance(value, float | datetime):
        return value != value
    return value is None or type(value).__name__ == "NAType"

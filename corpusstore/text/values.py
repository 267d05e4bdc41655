"""Values of any type, as text."""

import json
from datetime import date, datetime, time
from typing import Any


def spelled(value: Any) -> str:
    """A value as a CSV file would hold it. What is missing is empty."""
    if hasattr(value, "tolist"):  # From NumPy, whose own spelling leaves out items.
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

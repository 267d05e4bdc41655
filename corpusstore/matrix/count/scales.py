"""Metadata values as numbers or dates, which can be compared and put in bins."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime
from decimal import Decimal

from corpusstore.errors import SettingError

# A number, or as much of (year, month, day) as is known.
ScaleValue = tuple[Decimal | int, ...]

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)(?:[-/.](\d\d?))?")
_YEAR_LAST = re.compile(r"(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4})")
_MONTH_YEAR = re.compile(r"(\d\d?)[-/](\d{4})")
_TIME = re.compile(r"(?i)[T ]\d\d?:\d\d(:\d\d([.,]\d+)?)? ?([ap]m)? ?(Z|UTC|GMT)?([-+]\d\d:?\d\d)?")
_COMPACT = re.compile(r"(\d{4})(\d\d)(\d\d)(?:\d{6})?(?:\.0)?")
# Seconds or milliseconds since 1970. Other lengths could as well be a date with its hour.
_UNIX_TIME = re.compile(r"(1?\d{9})(?:(?<=\d{10})\d{3})?(?:\.\d+)?")
_REMEMBERED = 1 << 15
_PARTS = {"month": 2, "day": 3}
_YEARS = {"year": 1, "decade": 10, "century": 100}


class Scale:
    """Reads the values of one field. Any of them may show whether 01/02/2024 has its day first."""

    def __init__(self, field: str, values: Iterable[str]) -> None:
        self._field = field
        found = {match.group(1, 2) for match in map(_YEAR_LAST.match, values) if match}
        day_first, month_first = (any(int(each[i]) > 12 for each in found) for i in (0, 1))
        self._day_first = day_first if day_first != month_first else None
        self._has_packed_dates = all(map(_unpacked, filter(_NUMBER.fullmatch, values)))
        self._points: dict[str, ScaleValue] = {}

    def find(self, value: str) -> ScaleValue | None:
        """Dates count as written, without their time of day or zone."""
        if (text := _TIME.sub("", value).strip()) not in self._points:
            if len(self._points) >= _REMEMBERED:
                self._points.clear()
            with suppress(ValueError, OverflowError):
                self._points[text] = self._read(text)
        return self._points.get(text)

    def check_bound(self, bound: str) -> None:
        if not (point := self.find(bound)):
            raise SettingError(
                f"--where compares {self._field} with {bound!r:.60}, which is not a number or a "
                "date; to join conditions, put ; between them."
            )
        if _YEAR_LAST.match(bound) and len(point) == 1:
            raise self._vague(bound, "compare")

    def is_at(self, value: str, bound: str) -> bool:
        """Whether `value` is the number `bound`, or a date within it."""
        with suppress(SettingError):
            return self.compare(value, bound) == 0
        return False

    def compare(self, value: str, bound: str) -> int:
        """The sign of `value` − `bound`, as precise as the bound: 1899-05-03 is at 1899."""
        own, other = self._point(value), self._point(bound)
        is_year = self._has_packed_dates and len(bound) == 4 and bound.isdecimal()
        if is_year or isinstance(own[0], int) or isinstance(other[0], int):
            own, other = self._date(value), self._date(bound)
        length = min(len(own), len(other))
        if len(own) < len(other) and own == other[:length]:
            raise self._vague(value, f"compare with {bound}")
        return (own[:length] > other[:length]) - (own[:length] < other[:length])

    def bin(self, value: str, bins: str) -> tuple[ScaleValue, str]:
        """The start and the label of a value's bin. On dates, a width is in years."""
        point = self._date(value) if bins in _PARTS | _YEARS else self._point(value)
        if length := _PARTS.get(bins):
            if len(point) < length:
                raise self._vague(value, f"tell its {bins}")
            return point[:length], "-".join(f"{part:02}" for part in point[:length])
        width = Decimal(_YEARS.get(bins, bins))
        low = (point[0] / width).to_integral_value("ROUND_FLOOR") * width
        # Whole bins are named by the first and last whole number in them.
        high = low + width - (width == width.to_integral_value())
        ends = (f"{end.normalize() + 0:f}" for end in dict.fromkeys([low, high]))
        return (low,), (" to " if low < 0 else "-").join(ends)

    def number(self, value: str) -> float:
        """The value itself, or for a date its year with the fraction that has passed."""
        point = self._date(value) if self._has_packed_dates else self._point(value)
        year, month, day = map(float, (*point, 1, 1)[:3])
        return year + (month - 1) / 12 + (day - 1) / 366

    def _point(self, value: str) -> ScaleValue:
        if not (point := self.find(value)):
            raise self._error(value, "is not a number or a date")
        return point

    def _date(self, value: str) -> ScaleValue:
        """Where a date is called for, a number is a year, or a whole date in digits alone."""
        if -9999 <= (point := self._point(value))[0] <= 9999:
            return point
        if unpacked := _unpacked(value):
            return unpacked
        raise self._error(value, "is not a date")

    def _read(self, text: str) -> ScaleValue:
        if _NUMBER.fullmatch(text):
            return (Decimal(text),)
        if match := _YEAR_FIRST.fullmatch(text):
            return _checked(*(int(part) for part in match.groups() if part))
        if match := _MONTH_YEAR.fullmatch(text):
            return _checked(int(match[2]), int(match[1]))
        if match := _YEAR_LAST.fullmatch(text):
            first, second, year = map(int, match.groups())
            is_plain = max(first, second) > 12 or first == second
            if (day_first := first > second if is_plain else self._day_first) is None:
                return (year,)
            return _checked(year, *((second, first) if day_first else (first, second)))
        if not (re.search(r"[A-Za-z]{3}", text) and re.search(r"\b\d{4}\b", text)):
            raise ValueError
        from dateutil.parser import parse

        # What is not written comes from the default, and so differs between these two.
        one, other = (
            parse(text, default=datetime(2000 + i, i, i), ignoretz=True).timetuple()[:3]
            for i in (1, 3)
        )
        if not (known := next((i for i in range(3) if one[i] != other[i]), 3)):
            raise ValueError
        return one[:known]

    def _vague(self, value: str, purpose: str) -> SettingError:
        if _YEAR_LAST.match(value):
            return SettingError(
                f"The {self._field} {value!r} may have its day or its month first; "
                "write dates as 2024-02-01, or go by whole years."
            )
        return self._error(value, f"is too vague to {purpose}")

    def _error(self, value: str, problem: str) -> SettingError:
        return SettingError(
            f"The {self._field} {value!r:.60} {problem}; mend it, or leave its documents out "
            f"with --where '{self._field}!=VALUE'."
        )


def _unpacked(number: str) -> ScaleValue | None:
    """The date that a number such as 20200325 or 1585130400 stands for, if any."""
    if match := _UNIX_TIME.fullmatch(number):
        return datetime.fromtimestamp(int(match[1]), UTC).timetuple()[:3]
    if match := _COMPACT.fullmatch(number):
        with suppress(ValueError):
            return _checked(*map(int, match.groups()))
    return None


def _checked(*parts: int) -> ScaleValue:
    date(*(*parts, 1)[:3])
    return parts

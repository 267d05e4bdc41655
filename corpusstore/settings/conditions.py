r"""The little languages of --where and --split-by. A backslash makes `;`, `|` or `,` plain."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from corpusstore.settings.kinds import NONE, Kind, or_none

DATE_UNITS = "day", "month", "year", "decade", "century"
_RANGE = re.compile(r"(-?\d[\d./-]*?)?\s*\.\.\s*(-?\d[\d./-]*)?")


@dataclass(frozen=True)
class Condition:
    """A field's value against `values`, of which `=` needs one to fit and `!=` none."""

    field: str
    operator: str
    values: list[str]


@dataclass(frozen=True)
class Grouping:
    """A field, and the width or date unit of its bins if it has any."""

    field: str
    bins: str | None

    def __str__(self) -> str:
        """As --split-by spells it."""
        return ":".join(filter(None, [self.field.replace(",", r"\,"), self.bins]))


def conditions(where: str) -> list[Condition]:
    found = []
    for text in _parts(where, ";") if where != NONE else ():
        match = re.fullmatch(r"([^!=<>]+?)\s*(!=|<=|>=|==?|<|>)\s*(.+)", text, re.DOTALL)
        if not match:
            raise ValueError(text)
        values = list(map(_plain, _parts(match[3], "|")))
        if not values or (len(values) > 1 and match[2][0] in "<>"):
            raise ValueError(text)
        found.append(Condition(_plain(match[1]), match[2].replace("==", "="), values))
    return found


def bounds(value: str) -> tuple[str | None, str | None] | None:
    """The ends of a range such as `1850..1899` or `2020-03..`, or None for a plain value."""
    match = _RANGE.fullmatch(value)
    return (match[1], match[2]) if match and any(match.groups()) else None


def groupings(split_by: str) -> list[Grouping]:
    found = []
    for text in _parts(split_by, ",") if split_by != NONE else ():
        # Fields may hold colons themselves, as dc:date does.
        match = re.fullmatch(rf"(.+):\s*({'|'.join(DATE_UNITS)}|-?[\d.]+)", text, re.IGNORECASE)
        field, bins = (match[1].strip(), match[2].lower()) if match else (text, None)
        if bins and bins not in DATE_UNITS and not 0 < float(bins) < math.inf:
            raise ValueError(text)
        found.append(Grouping(_plain(field), bins))
    return found


def _parts(text: str, separator: str) -> list[str]:
    parts = re.split(rf"(?<!\\){re.escape(separator)}", text)
    return [part.strip() for part in parts if part.strip()]


def _plain(text: str) -> str:
    return re.sub(r"\\([;|,])", r"\1", text)


def _escaped(value: Any) -> str:
    return re.sub(r"[;|]", r"\\\g<0>", str(value))


def _alternatives(wanted: Any) -> str:
    if isinstance(wanted, range) and wanted.step == 1:
        return f"{wanted.start}..{wanted.stop - 1}"
    if isinstance(wanted, tuple) and len(wanted) == 2 and not isinstance(wanted[0], str):
        raise ValueError(wanted)  # (1850, 1899) may be two years or fifty.
    is_several = isinstance(wanted, Iterable) and not isinstance(wanted, str)
    return "|".join(map(_escaped, wanted if is_several else [wanted]))


def _where(given: Any) -> str | None:
    """From text, a list of conditions, or a mapping from fields to one value or several."""
    if isinstance(given, Mapping):
        given = [f"{field}={_alternatives(wanted)}" for field, wanted in given.items()]
    parsed = conditions(given if isinstance(given, str) else ";".join(given))
    spelled = {
        _escaped(each.field) + each.operator + "|".join(sorted(map(_escaped, each.values)))
        for each in parsed
    }
    return ";".join(sorted(spelled)) or None


def _split_by(given: Any) -> str | None:
    parsed = groupings(given if isinstance(given, str) else ",".join(given))
    return ",".join(map(str, parsed)) or None


WHERE = or_none(
    Kind("CONDITION", "conditions such as genre=poetry, genre!=drama or year=1850..1899", _where)
)
FIELDS = or_none(Kind("FIELD", "metadata fields such as author, or author,year:10", _split_by))

"""The settings of scoring vectors on tasks."""

from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from corpusstore.settings.declarations import Settings, declare
from corpusstore.settings.factorising import ViewSettings
from corpusstore.settings.kinds import FLAG, Kind, choice, whole

MOST_VIEWS = 100_000


@dataclass(frozen=True)
class ModelSettings(Settings):
    """Which kind of vectors a command scores, or a query of scores means."""

    title = "Scoring"

    rows: bool = declare(False, FLAG, "Weighted rows as vectors, without an SVD.")


@dataclass(frozen=True)
class ScoreSettings(Settings):
    """How tasks are scored."""

    title = "Scoring"

    unknown: str = declare(
        "skip", choice("skip", "penalise"), "Leave out items with unknown words, or fail them."
    )
    unseen: bool = declare(
        False, FLAG, "Give unknown words a vector from their spelling, if the model has --letters."
    )
    controls: int | None = declare(
        None, whole(1), "Random control words for each pair of a distance task. Default: all."
    )
    analogy: str = declare("3cosadd", choice("3cosadd", "3cosmul"), "How analogies are solved.")
    task_seed: int = declare(0, whole(0), "The seed of random controls and clustering trials.")


def steps(text: str) -> Iterable[Any]:
    """The values of FIRST:LAST:STEP, in decimal so that 0:1:0.1 holds 0.3 and ends at 1.

    The step `log` gives round whole numbers, about evenly spaced on a logarithmic axis.
    """
    if ":" not in text:
        return [text]
    if text.endswith(":log"):
        low, high = map(int, text.removesuffix(":log").split(":"))
        if not 0 < low <= high < 10**15:
            raise ValueError
        marks = (mark * 10**n // 10 for n in range(15) for mark in (10, 15, 20, 30, 40, 50, 70))
        return sorted({low, high, *(mark for mark in marks if low < mark < high)})
    first, last, step = (Decimal(str(float(part))) for part in text.split(":"))
    if not (first + last + step).is_finite() or not 0 <= last - first < step * MOST_VIEWS:
        raise ValueError
    return [first + i * step for i in range(int((last - first) / step) + 1)]


def _one_or_many(name: str, default: str) -> Any:
    """A setting of the view, which may also take a sorted tuple of values."""
    setting = ViewSettings.declaration(name)
    kind = setting.metadata["kind"]

    def parse(value: Any) -> Any:
        if isinstance(value, str) and ("," in value or ":" in value):
            value = [each for part in value.split(",") for each in steps(part)]
        if isinstance(value, str) or not isinstance(value, Iterable):
            return kind.parse(value)
        values = set(map(kind.parse, value))
        return tuple(sorted(values)) if values and None not in values else None

    many = Kind(
        f"{kind.placeholder},…",
        f"{kind.expected}, or up to {MOST_VIEWS:,} of them: A,B or FIRST:LAST:STEP",
        parse,
    )
    text = setting.metadata["help"].partition(" Default: ")[0]
    return declare(None, many, f"{text} One value or several. Default: {default}.")


@dataclass(frozen=True)
class SweepSettings(Settings):
    """The views to score. Several values of a setting make it a dimension of the scores."""

    title = "Sweeps"

    power: float | tuple[float, ...] | None = _one_or_many("power", str(ViewSettings.power))
    drop: int | tuple[int, ...] | None = _one_or_many("drop", str(ViewSettings.drop))
    dims: int | tuple[int, ...] | None = _one_or_many("dims", "all that remain")

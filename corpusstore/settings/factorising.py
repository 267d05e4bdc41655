"""The settings of an SVD, and of the vectors that are a view of it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from corpusstore.errors import SettingError
from corpusstore.settings.declarations import Settings, declare
from corpusstore.settings.kinds import NONE, WORDS, Kind, choice, real, whole
from corpusstore.settings.lists import ListLabel

DEFAULT_RANK = 500
AUTO = "auto"
SHARED, SEPARATE = "shared", "separate"
_NUMBER = whole(1, 50_000)
_RANK = Kind(
    "N|auto",
    f"{_NUMBER.expected}, or auto",
    lambda value: AUTO if str(value).lower() == AUTO else _NUMBER.parse(value),
    (AUTO,),
)


@dataclass(frozen=True)
class SvdSettings(Settings):
    """How many components are found, and how precisely."""

    title = "SVD"

    rank: int | None = declare(
        None,
        _RANK,
        f"Components to keep. Default: auto, which is 100 to {DEFAULT_RANK} by the size of the "
        "text, and at most half the matrix's shorter side.",
        always=True,
    )
    tolerance: float = declare(
        1e-3, real(1e-12, 0.1), "Bound on each component's relative residual.", always=True
    )
    keep: ListLabel | str = declare(NONE, WORDS, "Store the vectors of these words only.")
    space: str | None = declare(
        None,
        choice(SHARED, SEPARATE),
        "Place all splits in one SVD of the whole corpus, or give each an SVD of its own. "
        "Default: shared for --split-by, and separate for --splits or --keep.",
    )

    positions: int = declare(
        0,
        whole(0, 5),
        "Add contexts that tell which word stands at each position, up to this many tokens away.",
    )
    letters: float = declare(
        0.0,
        real(0, 10),
        "Add to each word's vector this much of its letter n-grams'. Unseen words then get vectors "
        "too, and spelling affects every similarity.",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.letters and self.keep != NONE:
            raise SettingError("--letters needs every word's vector; leave out --keep.")
        if str(self.rank) == AUTO:
            object.__setattr__(self, "rank", None)
        if self.space == SHARED and self.keep != NONE:
            raise SettingError("A shared space needs every word's vector; leave out --keep.")

    def shares_space(self, counted: Mapping[str, Any]) -> bool:
        """Whether counts with these recorded settings have splits that go into one SVD."""
        by_field = counted.get("split_by", NONE) != NONE
        if self.space is None:
            return by_field and self.keep == NONE
        return self.space == SHARED and (by_field or counted.get("splits", 1) > 1)

    def record_for(self, counted: Mapping[str, Any]) -> dict[str, Any]:
        """Only a shared space is recorded, so that separate SVDs keep the keys that they had."""
        record = {name: value for name, value in self.record().items() if name != "space"}
        return record | ({"space": SHARED} if self.shares_space(counted) else {})


@dataclass(frozen=True)
class ViewSettings(Settings):
    """How factors are read as vectors. These cost nothing to change."""

    title = "Vectors"

    power: float = declare(0.25, real(-4, 4), "Weight components by this power of s.")
    drop: int = declare(0, whole(0), "Skip this many leading components.")
    dims: int | None = declare(None, whole(1), "Components to use. Default: all that remain.")

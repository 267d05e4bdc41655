"""The settings of an SVD, and of the vectors that are a view of it."""

from dataclasses import dataclass

from corpusstore.settings.declarations import Settings, declare
from corpusstore.settings.kinds import NONE, WORDS, real, whole
from corpusstore.settings.lists import ListLabel

DEFAULT_RANK = 500


@dataclass(frozen=True)
class SvdSettings(Settings):
    """How many components are found, and how precisely."""

    title = "SVD"

    rank: int | None = declare(
        None,
        whole(1, 50_000),
        f"Components to keep. Default: {DEFAULT_RANK}, or half the shorter side if that is less.",
        always=True,
    )
    tolerance: float = declare(
        1e-3, real(1e-12, 0.1), "Bound on each component's relative residual.", always=True
    )
    keep: ListLabel | str = declare(NONE, WORDS, "Store the vectors of these words only.")


@dataclass(frozen=True)
class ViewSettings(Settings):
    """How factors are read as vectors. These cost nothing to change."""

    title = "Vectors"

    power: float = declare(0.25, real(-4, 4), "Weight components by this power of s.")
    drop: int = declare(0, whole(0), "Skip this many leading components.")
    dims: int | None = declare(None, whole(1), "Components to use. Default: all that remain.")

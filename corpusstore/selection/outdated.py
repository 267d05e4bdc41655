"""How results of release 0.3.0 are read today: which may be wrong, and which rank they had."""

from typing import Any

import numpy as np

from corpusstore.matrix.outdated import why_outdated
from corpusstore.settings import AUTO, SEPARATE, identity
from corpusstore.storage.kinds import FactorsResult
from corpusstore.storage.manifests import find
from corpusstore.storage.results import Result, digest

__all__ = ["has_default_rank", "settings_of", "why_outdated"]


def settings_of(result: Result) -> dict[str, Any]:
    """Its settings as they would be recorded now.

    Where the default rank differed between splits, 0.3.0 recorded the highest instead of `auto`.
    No result records a separate space, which is no longer the default for splits by a field.
    """
    settings = result.settings
    if "rank" in settings and "split_by" in settings:
        settings = {**settings, "space": settings.get("space", SEPARATE)}
    if result.kind == "scores" and "rank" in settings:
        factors = find(result.location, "factors", result.inputs[0])
        return settings | ({"rank": settings_of(factors)["rank"]} if factors else {})
    is_auto = isinstance(result, FactorsResult) and _has_rank_by_split(result)
    return settings | ({"rank": AUTO} if is_auto else {})


def has_default_rank(result: Result) -> bool:
    """Whether `--rank auto` gives this result. One of equal ranks records their number."""
    is_default = isinstance(result, FactorsResult) and result.default_rank
    return is_default or settings_of(result).get("rank") == AUTO


def _has_rank_by_split(factors: FactorsResult) -> bool:
    rank = factors.settings.get("rank")
    if factors.default_rank is not None or not isinstance(rank, int):
        return False
    ranks = factors.split_rank[:].tolist()
    if not (lower := [split for split, own in enumerate(ranks) if own < rank]):
        return False
    if "where" in (factors.withheld or ()):
        # The key cannot be checked, but only the default stops at half of a split's rows.
        return len(lower) < len(ranks) and any(
            2 * ranks[split] <= np.isfinite(factors.norm[split]).sum() for split in lower
        )
    as_given = "factors", 1, factors.inputs[0], identity(factors.settings), [rank] * len(ranks)
    return factors.key != digest(*as_given)

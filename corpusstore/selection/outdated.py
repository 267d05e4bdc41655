"""How results of release 0.3.0 are read today: which may be wrong, and which rank they had."""

from typing import Any

from corpusstore.matrix.outdated import why_outdated
from corpusstore.settings import AUTO, identity
from corpusstore.storage.manifests import find
from corpusstore.storage.results import Result, digest

__all__ = ["has_default_rank", "settings_of", "why_outdated"]


def settings_of(result: Result) -> dict[str, Any]:
    """Its settings as they would be recorded now.

    Where the default rank differed between splits, 0.3.0 recorded the highest instead of `auto`.
    """
    if result.kind == "scores" and "rank" in result.settings:
        factors = find(result.location, "factors", result.inputs[0])
        return result.settings | ({"rank": settings_of(factors)["rank"]} if factors else {})
    is_auto = result.kind == "factors" and _has_rank_by_split(result)
    return result.settings | ({"rank": AUTO} if is_auto else {})


def has_default_rank(result: Result) -> bool:
    """Whether `--rank auto` gives this result. One of equal ranks records their number."""
    return result.facts.get("default_rank") or settings_of(result).get("rank") == AUTO


def _has_rank_by_split(factors: Result) -> bool:
    rank, splits = factors.settings.get("rank"), factors.layout["splits"]
    if "default_rank" in factors.facts or not isinstance(rank, int):
        return False
    if not (lower := [split for split in splits if split["rank"] < rank]):
        return False
    if "where" in factors.facts.get("withheld", []):
        # The key cannot be checked, but only the default stops at half of a split's rows.
        return len(lower) < len(splits) and any(
            2 * split["rank"] <= split["summary"]["arrays"]["row"]["shape"][0] for split in lower
        )
    spelt_out = "factors", 1, factors.inputs[0], identity(factors.settings), [rank] * len(splits)
    return factors.key != digest(*spelt_out)

"""Which space factors give their splits, and which other groupings they answer without an SVD."""

from collections.abc import Mapping
from typing import Any

from corpusstore.settings import NONE, SEPARATE, SHARED
from corpusstore.storage.kinds import FactorsResult
from corpusstore.storage.results import Result

GROUPING = "split_by", "where"


def is_grouped(settings: Mapping[str, Any]) -> bool:
    """Whether metadata split the corpus, or choose a part of it."""
    return any(settings.get(name, NONE) != NONE for name in GROUPING)


def space_of(settings: Mapping[str, Any]) -> str | None:
    """Under the recorded settings of factors or their scores. A whole corpus has no splits to
    share a space, so either value of --space fits it."""
    if settings.get("space") == SHARED:
        return SHARED
    return SEPARATE if is_grouped(settings) or settings.get("splits", 1) > 1 else None


def can_place_uses(result: Result) -> bool:
    """Whether these are the factors of one SVD, of all the words that a corpus's counts have."""
    return (
        isinstance(result, FactorsResult)
        and len(result.split) == 1
        and not result.settings.keys() & {"imported", "keep"}
    )


def regrouping(result: Result, asked: Mapping[str, Any]) -> dict[str, str]:
    """The --split-by and --where of a question that `result` lacks, and can answer all the same.

    Its space has none of the documents that it left out, so a `where` can only narrow it.
    """
    if asked.get("space") == SEPARATE or not can_place_uses(result):
        return {}
    return {
        name: asked[name]
        for name in GROUPING
        if asked.get(name) not in (None, result.settings.get(name, NONE))
        if (name, asked[name]) != ("where", NONE)
    }


def precedes_shared_space(result: Result) -> bool:
    """Whether a group's own SVD was stored when there was no other way to answer about it.

    It goes on answering a question that does not mention --space.
    """
    is_own = is_grouped(result.settings) and space_of(result.settings) == SEPARATE
    return is_own and isinstance(result, FactorsResult) and not result.chosen_apart

"""The groups of settings behind each kind of result: its own, and those of the stages before it."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from corpusstore.matrix.weights import WeightSettings
from corpusstore.selection.outdated import settings_of
from corpusstore.selection.spaces import is_grouped, regrouping, space_of
from corpusstore.settings import (
    AUTO,
    NONE,
    SEPARATE,
    SHARED,
    CountSettings,
    Settings,
    SvdSettings,
    ViewSettings,
)
from corpusstore.settings.scoring import ModelSettings, ScoreSettings
from corpusstore.storage.results import Result
from corpusstore.text.settings import IngestSettings

WEIGHT_GROUPS = CountSettings, WeightSettings
FACTOR_GROUPS = *WEIGHT_GROUPS, SvdSettings
VECTOR_GROUPS = *FACTOR_GROUPS, ViewSettings
SCORE_GROUPS = *FACTOR_GROUPS, ModelSettings, ScoreSettings

_GROUPS_OF_KIND: dict[str, tuple[type[Settings], ...]] = {
    "corpus": (IngestSettings,),
    "counts": (CountSettings,),
    "factors": FACTOR_GROUPS,
    "scores": SCORE_GROUPS,
}
_DEFAULTS = {
    name: value
    for group in (IngestSettings, *SCORE_GROUPS, ViewSettings)
    for name, value in asdict(group()).items()
}


def complete_settings(result: Result) -> dict[str, Any]:
    """Its settings, with those that it did not record because they were at their defaults."""
    found = settings_of(result)
    for group in _GROUPS_OF_KIND.get(result.kind, ()):
        found = group.completed(found)
    return found | ({"space": space_of(found)} if "space" in found else {})


def offered_settings(result: Result, asked: Mapping[str, Any]) -> dict[str, Any]:
    """Its complete settings, under the grouping that is `asked` if it can answer for that."""
    found = complete_settings(result)
    if not (changes := regrouping(result, asked)):
        return found
    found |= changes | ({"splits": 1} if "split_by" in changes else {})
    return found | {"space": SHARED if is_grouped(found) else None}


def not_default(settings: Mapping[str, Any]) -> dict[str, Any]:
    is_by_field = settings.get("split_by", NONE) != NONE and settings.get("keep", NONE) == NONE
    defaults = _DEFAULTS | {"space": SHARED if is_by_field else SEPARATE}
    return {
        name: value
        for name, value in settings.items()
        if value not in (None, defaults.get(name)) and (name, value) != ("rank", AUTO)
    }

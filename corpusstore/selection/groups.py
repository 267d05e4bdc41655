"""The groups of settings behind each kind of result: its own, and those of the stages before it."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from corpusstore.matrix.weights import WeightSettings
from corpusstore.selection.outdated import settings_of
from corpusstore.settings import AUTO, CountSettings, Settings, SvdSettings, ViewSettings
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
    return found


def not_default(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: value
        for name, value in settings.items()
        if value != _DEFAULTS.get(name) and (name, value) != ("rank", AUTO)
    }

"""The settings with which phrases are found."""

from dataclasses import dataclass
from typing import Any

from corpusstore.settings.counting import CountSettings
from corpusstore.settings.declarations import Settings, declare
from corpusstore.settings.kinds import real, whole


def _as_in_counting(name: str, help: str) -> Any:
    setting = CountSettings.declaration(name)
    return declare(setting.default, setting.metadata["kind"], help)


@dataclass(frozen=True)
class PhraseSettings(Settings):
    """Which sequences of words are phrases, and in which part and form of the text."""

    title = "Finding phrases"

    min_frequency: int | None = declare(
        None,
        whole(2),
        "Leave out phrases rarer than this. Default: once in a million tokens, and at least 10.",
    )
    threshold: float = declare(0.5, real(-1, 1), "The least NPMI of a phrase.")
    where: str = _as_in_counting("where", "Read only these documents.")
    stem: str = _as_in_counting("stem", "Find phrases of stems.")
    lemmatise: str = _as_in_counting("lemmatise", "Find phrases of dictionary lemmas.")

"""Presets: names for sets of ordinary settings. Nothing that is stored knows of them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from corpusstore.settings.declarations import Settings, declare, format_option
from corpusstore.settings.kinds import NONE, choice

PRESETS: dict[str, dict[str, Any]] = {
    "rich": {
        "window": 6,
        "distance": "linear",
        "subsample": 1e-4,
        "positions": 2,
        "letters": 0.5,
        "tolerance": 0.05,
    },
}
_SPELLED_OUT = " ".join(
    f"{name} is {' '.join(map(format_option, each, each.values()))}."
    for name, each in PRESETS.items()
)


@dataclass(frozen=True)
class PresetSettings(Settings):
    """A short way to type several settings."""

    title = "Presets"

    preset: str = declare(
        NONE,
        choice(*PRESETS, NONE),
        f"A named set of options, which those that you type override. {_SPELLED_OUT}",
    )

    @classmethod
    def expanded(cls, options: Mapping[str, Any]) -> dict[str, Any]:
        named = PRESETS.get(cls.among(options).preset, {})
        typed = {name: value for name, value in options.items() if name != "preset"}
        return typed | {name: value for name, value in named.items() if typed.get(name) is None}

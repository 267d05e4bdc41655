"""Every setting, declared once.

Python keywords, command-line options, stored records and the reference page are all made from
these declarations. A group that offers the entries of a table is declared beside that table:
`IngestSettings`, `WeightSettings` and `TaskSettings`.
"""

from corpusstore.settings.counting import CountSettings
from corpusstore.settings.declarations import (
    Settings,
    describe,
    format_option,
    given,
    identity,
    option,
    takes,
)
from corpusstore.settings.factorising import (
    AUTO,
    DEFAULT_RANK,
    SEPARATE,
    SHARED,
    SvdSettings,
    ViewSettings,
)
from corpusstore.settings.kinds import FLAG, NONE, Size
from corpusstore.settings.lists import FoundPhrases, ListLabel, WordList
from corpusstore.settings.phrases import PhraseSettings
from corpusstore.settings.presets import PresetSettings
from corpusstore.settings.resources import Resources

__all__ = [
    "AUTO",
    "DEFAULT_RANK",
    "FLAG",
    "NONE",
    "SEPARATE",
    "SHARED",
    "CountSettings",
    "FoundPhrases",
    "ListLabel",
    "PhraseSettings",
    "PresetSettings",
    "Resources",
    "Settings",
    "Size",
    "SvdSettings",
    "ViewSettings",
    "WordList",
    "describe",
    "format_option",
    "given",
    "identity",
    "option",
    "takes",
]

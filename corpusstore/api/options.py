"""What the functions take, for programs that offer it as options or as the fields of a form."""

from collections.abc import Callable, Mapping
from dataclasses import Field, fields
from functools import partial
from importlib import import_module
from typing import Any, NamedTuple

from corpusstore.errors import SettingError
from corpusstore.settings import FLAG, PresetSettings, describe, option
from corpusstore.settings.conditions import FIELDS, WHERE
from corpusstore.settings.declarations import parse
from corpusstore.settings.kinds import FILE

# These are imported when they are asked for, since a query needs only a few of them.
_GROUPS = {
    "ingest": "text.settings:IngestSettings",
    "preset": "settings:PresetSettings",
    "count": "settings:CountSettings",
    "phrases": "settings:PhraseSettings",
    "weight": "matrix.weights:WeightSettings",
    "svd": "settings:SvdSettings",
    "view": "settings:ViewSettings",
    "sweep": "settings.scoring:SweepSettings",
    "model": "settings.scoring:ModelSettings",
    "score": "settings.scoring:ScoreSettings",
    "task": "tasks.kinds:TaskSettings",
    "resources": "settings:Resources",
}
_CHOICES = {
    "export": "api.exchange.exporting:FORMATS",
    "import_file": "api.exchange.importing:FORMATS",
    "publish": "api.maintenance.privacy:EXTRAS",
}
_SEPARATORS = {WHERE: ";", FIELDS: ","}


class Setting(NamedTuple):
    """A keyword, its option on the command line, and the values that it takes.

    `title` heads its group. `parse` checks a value, which may be the text that a user typed.
    `expected` describes the values in words, `placeholder` stands for one in a usage line, and
    `choices` are those that have names. A setting with a `separator` takes several values that
    are joined by it. One that `is_flag` is a switch, and one that `is_path` may name a file.
    """

    name: str
    option: str
    title: str
    help: str
    default: Any
    parse: Callable[[Any], Any]
    expected: str
    placeholder: str
    choices: tuple[str, ...]
    separator: str | None
    is_flag: bool
    is_path: bool


def list_settings(*groups: str) -> list[Setting]:
    """The settings of some groups, such as "count" and "weight", or of all."""
    declared = [_imported(_GROUPS, name) for name in groups or _GROUPS]
    return [_setting(each, group.title) for group in declared for each in fields(group)]


def expand_preset(settings: Mapping[str, Any]) -> dict[str, Any]:
    """`settings` with the ordinary ones in place of their `preset`. Those that are given prevail.

    >>> expand_preset({"preset": "rich", "letters": 0})
    """
    return PresetSettings.expanded(settings)


def list_choices(function: str) -> list[str]:
    """The formats of "export" or "import_file", or what "publish" can include."""
    return list(_imported(_CHOICES, function))


def _imported(table: dict[str, str], name: str) -> Any:
    if name not in table:
        raise SettingError(f"Expected one of {', '.join(table)}, not {name!r}.")
    module, attribute = table[name].split(":")
    return getattr(import_module(f"corpusstore.{module}"), attribute)


def _setting(field: Field[Any], title: str) -> Setting:
    kind = field.metadata["kind"]
    return Setting(
        name=field.name,
        option=option(field.name),
        title=title,
        help=describe(field),
        default=field.default,
        parse=partial(parse, field),
        expected=kind.expected,
        placeholder=kind.placeholder,
        choices=kind.names,
        separator="," if kind.is_list else _SEPARATORS.get(kind),
        is_flag=kind is FLAG,
        is_path=kind is FILE or kind.is_list,
    )

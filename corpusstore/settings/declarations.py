"""How a setting is declared, and what is made from that: checks, keywords, options and help."""

import difflib
import inspect
from collections.abc import Callable, Mapping
from dataclasses import Field, dataclass, field, fields
from functools import update_wrapper
from typing import Any, ClassVar, Self

from corpusstore.display import shell_quote
from corpusstore.errors import SettingError
from corpusstore.settings.kinds import FLAG, NONE, Kind
from corpusstore.settings.lists import ListLabel, WordList, parse_label

# The names of the settings that are declared as word lists. Each group adds its own.
LIST_SETTINGS: set[str] = set()


def declare(default: Any, kind: Kind, help: str, always: bool = False) -> Any:
    """A setting. Results record it only where it is not the default, unless `always` is set,
    so that a new setting leaves the keys of stored results as they are."""
    return field(default=default, metadata={"kind": kind, "help": help, "always": always})


def option(name: str) -> str:
    """The command-line spelling of a setting's name."""
    return "--" + name.replace("_", "-")


def format_option(name: str, value: Any) -> str:
    """A setting with its value, as it is typed on the command line."""
    if isinstance(value, bool):
        return option(name if value else f"no_{name}")
    return f"{option(name)} {shell_quote(str(value))}"


def describe(setting: Field[Any]) -> str:
    """A setting's help text, which ends in its default."""
    is_plain = setting.default not in (None, NONE) and setting.metadata["kind"] is not FLAG
    return setting.metadata["help"] + f" Default: {setting.default}." * is_plain


def parse(setting: Field[Any], value: Any) -> Any:
    """The checked, canonical form of `value`."""
    kind = setting.metadata["kind"]
    if (parsed := kind.read(value)) is not None:
        return parsed
    raise SettingError(f"{option(setting.name)} must be {kind.expected}, not {value!r}.")


@dataclass(frozen=True)
class Settings:
    """A group of settings, checked on creation."""

    title: ClassVar[str]

    def __init_subclass__(cls) -> None:
        for name, setting in vars(cls).items():
            if isinstance(setting, Field) and setting.metadata["kind"].is_list:
                LIST_SETTINGS.add(name)

    def __post_init__(self) -> None:
        for setting in fields(self):
            if (value := getattr(self, setting.name)) is not None:
                object.__setattr__(self, setting.name, parse(setting, value))

    @classmethod
    def among(cls, options: Mapping[str, Any]) -> Self:
        """This group, from a mapping that may hold others too. None stands for the default."""
        return cls(**given(options, cls))

    @classmethod
    def declaration(cls, name: str) -> Field[Any]:
        return next(each for each in fields(cls) if each.name == name)

    @classmethod
    def expanded(cls, options: Mapping[str, Any]) -> dict[str, Any]:
        """`options`, once each setting of this group that stands for others is replaced."""
        return dict(options)

    def words(self, name: str) -> tuple[str, ...] | None:
        """The words of the list setting `name`, or None if it is not set.

        Stages read lists only through this, so that none can pass over a list that it lacks.
        """
        value = getattr(self, name)
        if value == NONE:
            return None
        if not isinstance(value, WordList):
            raise SettingError(
                f"The words of {format_option(name, value)} are not at hand; "
                f"give {option(name)} the list itself."
            )
        return value.words

    def record(self) -> dict[str, Any]:
        """What a stored result keeps of this group. Of a word list, that is its label as text."""
        return {
            name: str(value) if name in LIST_SETTINGS else value
            for name, value in self.keywords().items()
        }

    def keywords(self) -> dict[str, Any]:
        """The recorded settings as a function takes them, with the words of their lists."""
        return {
            each.name: getattr(self, each.name)
            for each in fields(self)
            if each.metadata["always"] or getattr(self, each.name) != each.default
        }

    @classmethod
    def completed(cls, recorded: Mapping[str, Any]) -> dict[str, Any]:
        """`recorded`, with the defaults that `record` left out."""
        left_out = (each for each in fields(cls) if not each.metadata["always"])
        return dict(recorded) | {e.name: e.default for e in left_out if e.name not in recorded}


def identity(recorded: Mapping[str, Any]) -> dict[str, Any]:
    """Settings as keys and queries compare them: a word list by its content alone."""
    return dict(recorded) | {name: f"@{it.hash}" for name, it in list_labels(recorded).items()}


def list_labels(recorded: Mapping[str, Any]) -> dict[str, ListLabel]:
    """The labels of the word lists that are set in `recorded`."""
    found = {name: parse_label(str(recorded[name])) for name in recorded if name in LIST_SETTINGS}
    return {name: label for name, label in found.items() if label}


def given(options: Mapping[str, Any], *groups: type[Settings]) -> dict[str, Any]:
    """The parsed settings of `groups` to which `options` gives a value."""
    return {
        setting.name: parse(setting, options[setting.name])
        for group in groups
        for setting in fields(group)
        if options.get(setting.name) is not None
    }


def takes[Function: Callable[..., Any]](*groups: type[Settings]) -> Callable[[Function], Function]:
    """Give a function's `**settings` the keywords, help text and checks of `groups`."""
    declared = [setting for group in groups for setting in fields(group)]

    def decorate(function: Function) -> Function:
        *own, _ = inspect.signature(function).parameters.values()
        keywords = [
            inspect.Parameter(each.name, inspect.Parameter.KEYWORD_ONLY, default=each.default)
            for each in declared
            if each.name not in (parameter.name for parameter in own)
        ]
        known = [parameter.name for parameter in own + keywords if parameter.name != "self"]

        def checked(*args: Any, **options: Any) -> Any:
            if name := min(options.keys() - known, default=None):
                close = difflib.get_close_matches(name, known, 1)
                cure = f"did you mean {close[0]}?" if close else f"it takes {', '.join(known)}."
                raise SettingError(f"{function.__name__}() has no setting {name}; {cure}")
            given(options, *groups)
            for group in groups:
                options = group.expanded(options)
            return function(*args, **options)

        wrapper: Any = update_wrapper(checked, function)
        wrapper.__signature__ = inspect.signature(function).replace(parameters=own + keywords)
        lines = [f"    {each.name}: {describe(each)}" for each in declared]
        wrapper.__doc__ = "\n".join([inspect.getdoc(function) or "", "", "Settings:", *lines])
        return wrapper

    return decorate

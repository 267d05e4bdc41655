"""The errors of a question that no stored result fits, or several do, and the cures they offer."""

from collections.abc import Mapping, Sequence
from typing import Any

from corpusstore.display import shell_quote
from corpusstore.errors import SelectionError, SettingError
from corpusstore.matrix.weights import WeightSettings
from corpusstore.selection.groups import complete_settings, not_default, offered_settings
from corpusstore.selection.outdated import has_default_rank, settings_of, why_outdated
from corpusstore.selection.subjects import Subject
from corpusstore.settings import NONE, CountSettings, format_option
from corpusstore.settings.declarations import list_labels
from corpusstore.storage.location import Location
from corpusstore.storage.manifests import find_all
from corpusstore.storage.results import Result

COMMANDS = {"counts": "count", "factors": "svd", "scores": "evaluate --corpus"}
_MOST_CHOICES = 6
# A key is offered in place of options that take more characters than this.
_LONGEST_CHOICE = 80


class AmbiguityError(SelectionError):
    """Several stored results fit a question."""


def no_corpus(location: Location) -> SelectionError:
    return SelectionError(
        f"{location.address} holds no corpus; "
        f"add one with: corpusstore build FILE...{location.option}"
    )


def several_corpora(what: str, subjects: Sequence[Subject]) -> AmbiguityError:
    choices = [f"--corpus {shell_quote(each.name)}" for each in subjects]
    return AmbiguityError(f"Several corpora {what}; add {alternatives(choices, subjects[0])}")


def several_results(
    subject: Subject, results: Sequence[Result], asked: Mapping[str, Any]
) -> AmbiguityError:
    choices = [" ".join(options) for options in telling_options(results, asked)]
    start = f"{subject.name} has several stored {results[0].kind} that match; "
    if len(set(choices)) == len(choices) and max(map(len, choices)) <= _LONGEST_CHOICE:
        return AmbiguityError(f"{start}add {alternatives(choices, subject)}")
    keys = [f"--corpus {each.key}" for each in results]
    return AmbiguityError(f"{start}choose by a key from ls, with {alternatives(keys, subject)}")


def alternatives(choices: Sequence[str], subject: Subject) -> str:
    """The end of a message that offers `choices`, or the first few of them."""
    shown = " or ".join(f"[{choice}]" for choice in choices[:_MOST_CHOICES])
    if len(choices) <= _MOST_CHOICES:
        return f"{shown}."
    more = len(choices) - _MOST_CHOICES
    return f"{shown}. For {more:,} more, see: corpusstore ls{subject.location.option}"


def telling_options(
    results: Sequence[Result], asked: Mapping[str, Any] | None = None
) -> list[list[str]]:
    """For each result, the options in which the results differ, as answers to what is `asked`."""
    every = [offered_settings(each, asked or {}) for each in results]
    named = dict.fromkeys(name for each in every for name in each if name != "space")
    telling = [name for name in named if len({each.get(name) for each in every}) > 1]
    # The space mostly follows from the splits, so it is named only where nothing else would do.
    if len({tuple(map(each.get, telling)) for each in every}) < len(every):
        telling.append("space")
    return [
        [format_option(name, each[name]) for name in telling if each.get(name) is not None]
        for each in every
    ]


def outdated(subject: Subject, result: Result) -> SelectionError:
    """The error for a result that may be wrong, with the command that makes the right one."""
    start = (
        f"The {result.kind} of {subject.name} that match are outdated, as {why_outdated(result)}; "
    )
    if not (subject.location.writable and _can_be_made(result.kind, subject, {})):
        return SelectionError(f"{start}they must be made again where their text is.")
    command = _command(result.kind, subject.name, _as_typed(settings_of(result)), subject.location)
    return SelectionError(f"{start}make them again with: {command}")


def no_match(kind: str, subjects: Sequence[Subject], wanted: Mapping[str, Any]) -> SelectionError:
    """The error that gives the command with which a match would be made."""
    subject, location = subjects[0], subjects[0].location
    if len(subjects) == 1 and (chosen := subject.chosen) and subject.own(kind):
        return SelectionError(
            f"The {chosen.kind} with the key {chosen.key} were made with other settings; "
            f"leave those out, or give --corpus {shell_quote(subject.name)}."
        )
    name, usual = ("NAME", {}) if subjects[1:] else (subject.address, _usual(subject, kind))
    try:
        options = _checked({**wanted, **{key: usual[key] for key in usual if key not in wanted}})
    except SettingError:
        try:
            options = _checked(wanted)
        except SettingError as error:
            return SelectionError(f"No stored {kind} match. To make them: {error}")
    command = _command(kind, name, options, location)
    if not subjects[1:] and not _can_be_made(kind, subject, options):
        return SelectionError(
            f"No stored {kind} match, and {location.address} lacks the text from which to make "
            f"them; see what it holds with: corpusstore ls{location.option}"
        )
    if not location.writable:
        return SelectionError(
            f"No stored {kind} match, and this store is read-only; make them in a store of your "
            f"own, and ask that: {command} --into STORE"
        )
    return SelectionError(f"No stored {kind} match; make them with: {command}")


def uncounted(name: str, counting: Mapping[str, Any], location: Location) -> SelectionError:
    """The error for vectors that were grouped by a question, and so have no counts of their own."""
    command = _command("counts", name, _as_typed(counting), location)
    return SelectionError(f"These splits have not been counted; run: {command}")


def without_one_space(name: str, result: Result) -> SelectionError:
    """The error for vectors among which no use of a word can be placed."""
    start = "Uses are placed in one SVD of all of a corpus's words, and"
    if "imported" in result.settings:
        return SelectionError(f"{start} {name} was imported; build vectors from its text.")
    if result.kind == "counts":
        return SelectionError(f"{start} weighted rows have none; leave out --rows.")
    cure = "--keep none" if "keep" in result.settings else "--space shared"
    return SelectionError(
        f"{start} these vectors are not that; run svd with {cure}, and add that here too."
    )


def _as_typed(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Only the label of a list is recorded, and a command needs the list itself."""
    return not_default(settings) | dict.fromkeys(list_labels(settings), "FILE")


def _command(kind: str, name: str, options: Mapping[str, Any], location: Location) -> str:
    words = (
        "corpusstore",
        COMMANDS[kind],
        shell_quote(name),
        *map(format_option, options, options.values()),
    )
    return " ".join(it for it in words if not it.startswith("--no-")) + location.option


def _checked(options: Mapping[str, Any]) -> Mapping[str, Any]:
    CountSettings.among(options), WeightSettings.among(options)
    return options


def _can_be_made(kind: str, subject: Subject, options: Mapping[str, Any]) -> bool:
    """Whether the store has the text, a hybrid's texts, or counts that need only an SVD."""
    if subject.text or kind == "scores":
        return True
    stored = find_all(subject.location)
    keys = {each.key for each in stored}
    return any(
        set(each.corpora) <= keys or (kind == "factors" and _has_counting(each, options))
        for each in stored
        if (each.kind, each.origin) == ("counts", subject.origin)
    )


def _has_counting(counts: Result, options: Mapping[str, Any]) -> bool:
    own, counting = complete_settings(counts), vars(CountSettings())
    return all(own.get(name) == value for name, value in options.items() if name in counting)


def _usual(subject: Subject, kind: str) -> dict[str, Any]:
    """The options of the built model, or of a corpus's only result of `kind` or only counts.

    What is made with them too can be compared with that result, or builds on it.
    """
    for its_kind in dict.fromkeys([kind, "counts"]) if kind != "scores" else ():
        built = subject.own(its_kind)
        own = [built] if built else find_all(subject.location, its_kind)
        own = [it for it in own if it.origin == subject.origin]
        if len(own := [it for it in own if it.settings.get("keep", NONE) == NONE]) == 1:
            if "imported" in own[0].settings or own[0].withheld:
                return {}
            # Only the label of a list is recorded, and a command cannot take that.
            left_out = [*list_labels(own[0].settings), *["rank"] * bool(has_default_rank(own[0]))]
            changed = not_default(own[0].settings)
            return {name: value for name, value in changed.items() if name not in left_out}
    return {}

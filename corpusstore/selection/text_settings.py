"""The settings under which a question reads a corpus's text: its own options, and the splits."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

from corpusstore.errors import SelectionError
from corpusstore.selection import descriptions, suggestions
from corpusstore.selection.groups import not_default
from corpusstore.selection.splits import no_such_split
from corpusstore.selection.subjects import Subject
from corpusstore.selection.wordlists import with_word_lists
from corpusstore.settings import CountSettings, given, option
from corpusstore.storage.manifests import find_all
from corpusstore.storage.results import Result

# The counting settings that decide which tokens there are, and in which split each lies.
OF_TEXT = {
    *("splits", "shuffle", "seed", "split_by", "where"),
    *("sample", "subsample", "stem", "lemmatise", "delete"),
}
_log = logging.getLogger("corpusstore")


def text_settings(options: Mapping[str, Any], language: str) -> CountSettings:
    """Those of `options` that change the text. A notice names those that only shape a matrix."""
    typed = with_word_lists(given(options, CountSettings), language=language)
    if idle := [option(name) for name in typed if name not in OF_TEXT]:
        _log.warning("The text is read as it is, so %s changes nothing here.", " or ".join(idle))
    return CountSettings.among({name: typed[name] for name in typed if name in OF_TEXT})


def seed_of_draw(options: Mapping[str, Any], is_random: bool) -> tuple[int | None, dict[str, Any]]:
    """The seed by which hits are drawn, if they are, and the options that say how to read the text.

    Those keep the seed only if one of them needs it.
    """
    if not is_random:
        return None, dict(options)
    is_shared = options.get("shuffle") or not_default(dict(options)).keys() & {
        "sample",
        "subsample",
    }
    kept = {name: value for name, value in options.items() if is_shared or name != "seed"}
    return options.get("seed", 0), kept


def says_how_to_split(options: Mapping[str, Any], splits: Sequence[str]) -> bool:
    """Whether a question settles its splits by itself. The split `all` is the undivided text."""
    return bool(options.keys() & {"splits", "split_by"}) or list(splits) == ["all"]


def with_splits(
    subject: Subject, options: Mapping[str, Any], splits: Sequence[str]
) -> dict[str, Any]:
    """`options`, and the settings that make the splits if they have none.

    Those are the built model's. If it lacks `splits`, they are the only ones with which a stored
    result has them.
    """
    if says_how_to_split(options, splits):
        return dict(options)
    if subject.model and subject.has_splits(splits):
        return _splitting(subject.model, options) | dict(options)
    if not splits:
        return dict(options)
    stored = [
        each
        for kind in ("counts", "factors")
        for each in find_all(subject.location, kind)
        if each.origin == subject.origin
    ]
    having = [_splitting(it, options) for it in stored if set(splits) <= set(it.split_labels)]
    ways = {descriptions.options(each): each for each in having}
    if len(ways) > 1:
        raise suggestions.AmbiguityError(
            f"{subject.name} has been split in several ways that give {splits[0]!r}; "
            f"add {suggestions.alternatives(list(ways), subject)}"
        )
    if not ways:
        every = list(dict.fromkeys(label for each in stored for label in each.split_labels))
        if (absent := [label for label in splits if label not in every]) and every[1:]:
            raise no_such_split(absent[0], every)
        raise SelectionError(
            f"Say how the splits of {subject.name} are made, with --split-by FIELD or --splits N."
        )
    return having[0] | dict(options)


def _splitting(result: Result, options: Mapping[str, Any]) -> dict[str, Any]:
    names = ["splits", "split_by"]
    if result.settings.get("shuffle") and options.get("shuffle", True):
        names += ["shuffle", "seed"]
    return not_default({name: result.settings[name] for name in names if name in result.settings})

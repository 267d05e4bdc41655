"""Choosing splits by their labels."""

import difflib
from collections.abc import Sequence
from typing import Protocol

from corpusstore.errors import SelectionError
from corpusstore.selection.subjects import (
    MOST_LISTED,
    abbreviated_list,
)


class HasLabel(Protocol):
    @property
    def label(self) -> str: ...


def no_such_split(label: str, every: Sequence[str]) -> SelectionError:
    close = [each for each in every if label.casefold() in each.casefold()]
    close = close or difflib.get_close_matches(label, every)
    labels = abbreviated_list(close if len(every) > MOST_LISTED and close else every)
    return SelectionError(f"There is no split {label!r}; give --split one of: {labels}.")


def places_of_splits(every: Sequence[str], wanted: Sequence[str]) -> list[int]:
    """The places in `every` of the labels that are wanted, once each, or else of all labels."""
    places = {label: place for place, label in enumerate(every)}
    if absent := [label for label in wanted if label not in places]:
        raise no_such_split(absent[0], every)
    return [places[label] for label in dict.fromkeys(wanted or every)]


def choose_splits[Split: HasLabel](splits: Sequence[Split], label: str | int | None) -> list[Split]:
    """The split with this label, or all."""
    wanted = [] if label is None else [str(label)]
    return [splits[place] for place in places_of_splits([it.label for it in splits], wanted)]


def choose_split[Split: HasLabel](splits: Sequence[Split], label: str | int | None) -> Split:
    first, *others = choose_splits(splits, label)
    if others:
        labels = abbreviated_list(split.label for split in splits)
        raise SelectionError(f"This takes one split at a time; give --split one of: {labels}.")
    return first

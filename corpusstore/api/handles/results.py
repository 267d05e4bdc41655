"""What all handles have, and the forms in which they take words and splits."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from corpusstore.errors import SettingError
from corpusstore.matrix.labels import Labels
from corpusstore.selection import descriptions
from corpusstore.selection.outdated import settings_of
from corpusstore.selection.splits import HasLabel, places_of_splits
from corpusstore.storage.kinds import MatrixResult
from corpusstore.storage.results import Result

SplitLabel = str | int | None
# One split, several, or None for all.
Splits = SplitLabel | Sequence[str | int]
Words = str | Iterable[str]


def sources_of(handles: Iterable[Handle]) -> str:
    return "; ".join(dict.fromkeys(each.source for each in handles))


@dataclass(frozen=True, repr=False, eq=False)
class Handle:
    """A stored result, and the name of its corpus."""

    name: str
    result: Result

    @property
    def key(self) -> str:
        """The hash of its inputs and settings, under which it is stored."""
        return self.result.key

    @property
    def settings(self) -> dict[str, Any]:
        return settings_of(self.result)

    @property
    def source(self) -> str:
        """The corpus, each setting that is not the default, and the key, as answers name them."""
        return descriptions.source(self.name, self.result, self.settings)

    @property
    def contents(self) -> str:
        """What it holds, in a few words."""
        return descriptions.contents(self.result)

    def summary(self) -> dict[str, Any]:
        """Its corpus, its kind, and what its stage measured."""
        splits = len(self.result.split_labels)
        about = {"corpus": self.name, "kind": self.result.kind} | self.result.shown_facts
        return about | ({"splits": splits} if splits > 1 else {})

    def info(self) -> dict[str, Any]:
        """Sizes, settings and provenance."""
        return descriptions.details(self.name, self.result) | {"settings": self.settings}

    def __repr__(self) -> str:
        options = descriptions.options(self.settings)
        about = self.contents + (f" [{options}]" if options else "")
        return f"<{type(self).__name__} {self.name!r}: {about}>"


class Labelled(Handle):
    """A result with a row for each target, in each split."""

    result: MatrixResult

    @cached_property
    def labels(self) -> Labels:
        return Labels(self.result)

    @property
    def targets(self) -> list[str]:
        """Commonest first."""
        return self.labels.targets.tolist()

    @property
    def splits(self) -> list[str]:
        """Their labels; "all" is the one split of an unsplit result."""
        return self.result.split_labels


def is_several(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str)


def chosen_splits[Split: HasLabel](every: Sequence[Split], splits: Splits) -> list[Split]:
    """Those that are named, once each and in that order, or all for None."""
    labels = [split.label for split in every]
    return [every[place] for place in places_of_splits(labels, labels_of(splits))]


def labels_of(splits: Splits) -> list[str]:
    """The labels that are asked for, of which there are none where every split is to answer."""
    if splits is None:
        return []
    if not (labels := list(map(str, flatten([splits])))):
        raise SettingError("The list of splits is empty; name some, or give None for all.")
    return labels


def flatten(words: Sequence[Any]) -> list[str]:
    return [word for each in words for word in (each if is_several(each) else [each])]

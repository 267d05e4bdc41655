"""What all handles have, and the forms in which they take words and return tables."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from corpusstore.api import listing
from corpusstore.api.selection import Split, choose_splits
from corpusstore.errors import SettingError
from corpusstore.matrix.labels import Labels
from corpusstore.storage.results import Result

if TYPE_CHECKING:
    import pandas as pd

SplitLabel = str | int | None
# One split, several, or None for all.
Splits = SplitLabel | Sequence[str | int]
Words = str | Iterable[str]


def frame(data: Any) -> pd.DataFrame:
    import pandas as pd

    return pd.DataFrame(data)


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
        return dict(self.result.settings)

    def info(self) -> dict[str, Any]:
        """Sizes, settings and provenance."""
        return listing.details(self.name, self.result) | {"settings": self.settings}

    def __repr__(self) -> str:
        options = listing.options(self.settings)
        about = listing.contents(self.result) + (f" [{options}]" if options else "")
        return f"<{type(self).__name__} {self.name!r}: {about}>"


class Labelled(Handle):
    """A result with a row for each target, in each split."""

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
        return [split["label"] for split in self.result.layout["splits"]]


def is_several(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str)


def chosen(every: Sequence[Split], splits: Splits) -> list[Split]:
    """Those that are named, once each and in that order, or all for None."""
    if splits is None:
        return choose_splits(every, None)
    if not (named := dict.fromkeys(map(str, flat([splits])))):
        raise SettingError("The list of splits is empty; name some, or give None for all.")
    return [choose_splits(every, label)[0] for label in named]


def flat(words: Sequence[Any]) -> list[str]:
    return [word for each in words for word in (each if is_several(each) else [each])]

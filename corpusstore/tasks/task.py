"""A task, whatever file it came from."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from corpusstore.storage.results import digest

Values = NDArray[np.float64]


@dataclass(frozen=True, eq=False, repr=False)
class Task:
    """A test of word meaning, made of items.

    `items` has a row of indices into `words` for each item, padded with -1. A row is a target, its
    answer and the distractors; a pair; one word; or a, b, c and the d of "a is to b as c is to d".
    `truth` holds each item's rating, category or section.
    """

    name: str
    kind: str
    words: tuple[str, ...]
    items: NDArray[np.intp]
    truth: NDArray[Any] = field(default_factory=lambda: np.empty(0))
    clustering: str | None = None
    # Each participant's file, and its checksum.
    recordings: tuple[tuple[Path, str], ...] = ()

    @classmethod
    def of(
        cls, name: str, kind: str, items: Sequence[Sequence[str]], truth: Any = (), **rest: Any
    ) -> Self:
        places: dict[str, int] = {}
        width = max(map(len, items))
        rows = [
            [places.setdefault(word, len(places)) for word in item] + [-1] * (width - len(item))
            for item in items
        ]
        return cls(name, kind, tuple(places), np.array(rows, np.intp), np.array(truth), **rest)

    def __repr__(self) -> str:
        return f"<Task {self.name!r}: {self.kind}, {len(self.words):,} words>"

    @cached_property
    def key(self) -> str:
        """A hash of the content, whatever the file's name and layout."""
        checksums = [checksum for _, checksum in self.recordings]
        content = self.words, self.items.tolist(), self.truth.tolist()
        return digest(self.kind, *content, self.clustering, checksums)

    @cached_property
    def categories(self) -> tuple[NDArray[Any], NDArray[np.intp]]:
        """The distinct values of `truth`, and each item's number among them."""
        return np.unique(self.truth, return_inverse=True)

    def merged(self, normalise: Callable[[Sequence[str]], Iterable[str]]) -> Self:
        """The task with words merged that have one form in the corpus, such as one stem."""
        forms = list(normalise(self.words))
        written = dict(zip(forms[::-1], self.words[::-1], strict=True))
        # Sorted, so that random trials do not depend on the order of the file.
        places = {form: place for place, form in enumerate(sorted(written))}
        moved = np.array([*map(places.__getitem__, forms), -1])
        return replace(self, words=tuple(map(written.__getitem__, places)), items=moved[self.items])

    def item_names(self) -> list[str]:
        if self.recordings:
            return [path.stem for path, _ in self.recordings]
        return [" ".join(self.words[i] for i in row if i >= 0) for row in self.items.tolist()]


def lengths_from(squares: Values) -> Values:
    """The lengths of vectors, or NaN for those that point nowhere."""
    return np.sqrt(np.where(squares > 0, squares, np.nan))

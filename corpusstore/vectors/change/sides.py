"""Which tokens lie on each side of a comparison, and in which unit of chance."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from corpusstore.matrix.count.metadata import LEFT_OUT
from corpusstore.svd.use_model import UseModel
from corpusstore.text.corpus import StoredCorpus
from corpusstore.vectors.groups import Groups
from corpusstore.vectors.jackknife import LEAST_UNITS
from corpusstore.vectors.space import Dense, Numbers
from corpusstore.vectors.windows import CountedText, Mask

# Where units are too few, runs of so many tokens stand in for them.
RUN_TOKENS = 1000


@dataclass(frozen=True, eq=False)
class ComparedText:
    """A text, and for each split of its `groups` the side that it is on, or `LEFT_OUT`."""

    text: CountedText
    groups: Groups
    sides: Numbers

    @cached_property
    def documents(self) -> Mask:
        return self.groups.documents_of(np.flatnonzero(self.sides != LEFT_OUT))

    def sides_at(self, documents: Numbers, parts: Numbers) -> Numbers:
        """The side of tokens in these documents and parts of the count, or `LEFT_OUT`."""
        return np.append(self.sides, LEFT_OUT)[self.groups.splits_at(documents, parts)]

    def units(self, sides: int) -> Numbers:
        """How many units each of so many sides has here."""
        found = [np.empty(0, np.int64)]
        for documents, parts in self.text.runs(self.documents):
            own = self.sides_at(documents, parts)
            pairs = self.groups.units[documents].astype(np.int64) * sides + own
            found.append(np.unique(pairs[own != LEFT_OUT]))
        return np.bincount(np.unique(np.concatenate(found)) % sides, minlength=sides)


@dataclass(frozen=True, eq=False)
class Sides:
    """The sides with these `labels`, each of which lies in one of `texts`.

    A unit that has tokens on several sides counts as one unit on each.
    """

    model: UseModel
    texts: Sequence[ComparedText]
    labels: list[str]

    @classmethod
    def between(
        cls,
        model: UseModel,
        texts: Sequence[CountedText],
        groups: Sequence[Groups],
        splits: Sequence[str],
    ) -> Self:
        """Two sides, each a split of the groups of a text. A text that has both is read once."""
        compared: dict[Groups, ComparedText] = {}
        for side, (text, own, split) in enumerate(zip(texts, groups, splits, strict=True)):
            nowhere = np.full(len(own.labels), LEFT_OUT)
            sides = compared.setdefault(own, ComparedText(text, own, nowhere)).sides
            sides[own.labels.index(split)] = side
        return cls(model, list(compared.values()), list(splits))

    @property
    def corpora(self) -> list[StoredCorpus]:
        """Those of each text in turn."""
        return [corpus for each in self.texts for corpus in each.text.corpora]

    @cached_property
    def context_weights(self) -> Dense:
        """Those of the model, and lastly 0 for a place in a window that holds no context."""
        return np.append(self.model.weights, np.float32(0))

    @cached_property
    def place_weights(self) -> Dense:
        return self.texts[0].text.slots()[1]

    @cached_property
    def units(self) -> Numbers:
        return np.sum([each.units(len(self.labels)) for each in self.texts], axis=0)

    @property
    def has_enough_units(self) -> bool:
        """Whether two sides have enough for an interval. Otherwise runs of tokens are used."""
        return bool(np.count_nonzero(self.units >= LEAST_UNITS) > 1)

    def frequencies(self) -> NDArray[np.int64]:
        """Of each target on each side."""
        first, *others = (
            each.text.frequencies(each.documents, each.sides_at, len(self.labels))
            for each in self.texts
        )
        return sum(others, first)

"""A control for a comparison: the two sides' documents, divided again at random."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from corpusstore.errors import SelectionError
from corpusstore.matrix.count.running_text import Map, TextSource
from corpusstore.matrix.count.sources import CountSource, select
from corpusstore.matrix.count.splits import Positions, Splitter, Steps
from corpusstore.settings import CountSettings
from corpusstore.text.corpus import StoredCorpus

_SHUFFLES = 20
# By how much a control's part may be larger or smaller than the side that it stands for.
_MAX_UNEVEN = 1.5


@dataclass(frozen=True)
class ControlSide:
    """One split of the counts of one corpus."""

    name: str
    corpus: StoredCorpus
    settings: CountSettings
    split: str


def shuffled_sources(sides: Sequence[ControlSide], seed: int, each: Map) -> list[CountSource]:
    """Sources of two splits as large as the sides, each with its share of either side."""
    splitters = []
    for side in sides:
        (source,), labels = select([side.corpus], side.settings, each)
        if not isinstance(source, TextSource):
            raise SelectionError(f"{side.name} holds n-grams, which have no documents to shuffle.")
        splitters.append((source.splitter, labels.index(side.split)))
    sizes = [_document_sizes(*splitter) for splitter in splitters]
    wanted = np.array([each.sum() for each in sizes])
    random = np.random.default_rng(seed)
    sources: list[CountSource] = []
    assigned = np.zeros(2)
    for side, (splitter, split), own in zip(sides, splitters, sizes, strict=True):
        if np.count_nonzero(own) < 2:
            raise SelectionError(f"{side.name} is a single document, so none can be shuffled.")
        # The second side makes up for what the first could not divide evenly.
        share = (wanted[0] - assigned[0]) / own.sum() if sources else wanted[0] / wanted.sum()
        groups = _divide(own, share, random)
        assigned += np.bincount(groups, own, 2)
        regrouped = split, Steps.of(side.corpus.document_starts, groups)
        sources.append(TextSource(replace(splitter, regrouped=regrouped)))
    if np.abs(np.log(assigned / wanted)).max() > np.log(_MAX_UNEVEN):
        raise SelectionError("The documents are too few to shuffle into parts of the same sizes.")
    return sources


def _document_sizes(splitter: Splitter, split: int) -> Positions:
    """The tokens that each document has in a split."""
    starts = splitter.corpus.document_starts
    numbered = replace(splitter, regrouped=(split, Steps.of(starts, np.arange(len(starts)))))
    sizes = np.zeros(len(starts), np.int64)
    for ranges in numbered.by_block():
        np.add.at(sizes, ranges.splits, ranges.sizes)
    return sizes


def _divide(sizes: Positions, share: float, random: np.random.Generator) -> Positions:
    """0 or 1 for each document. Of a few shuffles, the one that gives 0 closest to `share`."""
    filled = np.flatnonzero(sizes)
    best, first = np.inf, filled[:1]
    for _ in range(_SHUFFLES):
        order = random.permutation(filled)
        errors = np.abs(np.cumsum(sizes[order])[:-1] / sizes.sum() - share)
        if errors.min() < best:
            best, first = errors.min(), order[: errors.argmin() + 1]
    groups = np.ones(len(sizes), np.int64)
    groups[first] = 0
    return groups

"""How often patterns occur in each split of a text, and in how many of its documents."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from corpusstore.queries.documents import Cells, Documents
from corpusstore.queries.rates import Rates, tally_with_dispersion
from corpusstore.search.patterns import Pattern

_MOST_IN_PASS = 64


def pattern_rates(
    text: Documents, splits: Sequence[int], words: Sequence[str], patterns: Sequence[Pattern | None]
) -> Rates:
    """A row for each split and each of `words`. One that has no pattern gets NaN."""
    width = len(patterns)
    starts = np.full(len(text.splits), -1)
    starts[splits] = np.arange(len(splits)) * width
    own = np.repeat(splits, width)
    tally, dispersion = tally_with_dispersion(
        lambda: _cells(text, splits, patterns),
        lambda cells: starts[cells.splits] + cells.items,
        text.sizes[:, own],
    )
    is_unanswered = np.tile([each is None for each in patterns], len(splits))
    tally.frequency[is_unanswered] = tally.documents[is_unanswered] = np.nan
    return Rates(own, list(words) * len(splits), tally, dispersion)


def _cells(
    text: Documents, splits: Sequence[int], patterns: Sequence[Pattern | None]
) -> Iterator[Cells]:
    """Patterns of one token share a search, as far as they have no word in common."""
    tops = [each.words.max(initial=0) for each in patterns if each and each.words is not None]
    owners = np.full(max(tops, default=0) + 1, -1, np.int32)
    others: dict[int, Pattern] = {}
    for item, pattern in enumerate(patterns):
        if pattern is None:
            continue
        if pattern.words is not None and np.all(owners[pattern.words] < 0):
            owners[pattern.words] = item
        else:
            others[item] = pattern
    for items in _passes(others):
        each = text.text.hits_of_each([others[item] for item in items], splits)
        batches = ((number, it.positions, it.splits, items[number]) for number, it in each)
        yield from text.of_hits(batches, len(patterns))
    if len(shared := np.flatnonzero(owners >= 0)):
        uses = text.text.uses(shared, splits)
        found = ((0, hits.positions, hits.splits, owners[words]) for hits, words in uses)
        yield from text.of_hits(found, len(patterns))


def _passes(patterns: Mapping[int, Pattern]) -> Iterator[list[int]]:
    """Which are sought together. A pass holds all their hits in a block, so common ones are few."""
    items: list[int] = []
    total = 0.0
    for item, pattern in patterns.items():
        if items and (total + pattern.commonness > 1 or len(items) == _MOST_IN_PASS):
            yield items
            items, total = [], 0.0
        items.append(item)
        total += pattern.commonness
    if items:
        yield items

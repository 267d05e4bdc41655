"""The keywords of splits: the words that each uses more than a reference text does, or less."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import batched

import numpy as np

from corpusstore.display import first_few
from corpusstore.errors import SettingError
from corpusstore.matrix.count.splits import Positions
from corpusstore.queries import rankings
from corpusstore.queries.documents import Documents, Finder
from corpusstore.queries.keyness import MEASURES
from corpusstore.queries.rates import Tally
from corpusstore.queries.records import Record, stream_columns
from corpusstore.settings import Resources
from corpusstore.tasks.task import Values

# A tally's four sums for a word, and the arrays that ranking one split takes beside those.
_TALLY_BYTES, _RANKING_BYTES = 32, 40
# Measures are computed for so many words at a time, which keeps their intermediate arrays small.
_WORDS_AT_ONCE = 1 << 16
_log = logging.getLogger("corpusstore")


@dataclass(frozen=True)
class Ranking:
    """The first `n` words by the measure `sort`, among those that occur `min_count` times.

    `negative` seeks the words that are used less than in the reference.
    """

    n: int | None
    sort: str
    min_count: int
    negative: bool

    def __post_init__(self) -> None:
        if self.sort not in MEASURES:
            raise SettingError(f"Give --sort one of: {', '.join(MEASURES).replace('_', '-')}.")

    def best(self, focus: Tally, reference: Tally) -> Positions:
        scores, sign = np.full(len(focus.frequency), np.nan), -1 if self.negative else 1
        frequent = np.flatnonzero(
            (reference if self.negative else focus).frequency >= self.min_count
        )
        for start in range(0, len(frequent), _WORDS_AT_ONCE):
            some = frequent[start : start + _WORDS_AT_ONCE]
            some = some[sign * (focus[some].rate - reference[some].rate) > 0]
            scores[some] = sign * MEASURES[self.sort](focus[some], reference[some])
        return rankings.highest(scores, np.flatnonzero(np.isfinite(scores)), self.n)


@dataclass(frozen=True)
class Contrast:
    """Each of `splits` of the text `focus`, against the `reference_splits` of `reference` together.

    If the reference `includes_focus`, the split that is asked about is first taken out of it.
    """

    focus: Documents
    splits: Sequence[int]
    reference: Documents
    reference_splits: Sequence[int]
    includes_focus: bool

    def sizes(self, split: int) -> tuple[Values, Values]:
        """The last three sums of each side's `Tally`: tokens, documents and squared sizes."""
        own = self.focus.sizes[:, split]
        return own, self._reference_sizes - own * self.includes_focus

    @cached_property
    def _reference_sizes(self) -> Values:
        return self.reference.sizes[:, self.reference_splits].sum(axis=1)

    def describe(self, reference: str) -> str:
        """For the source of an answer. A single split is named, with the sizes of both sides."""
        if len(self.splits) > 1:
            return f"each split against {reference}"
        own, other = (
            f"({tokens:,.0f} tokens in {documents:,.0f} document{'s' * (int(documents) != 1)})"
            for tokens, documents, _ in self.sizes(self.splits[0])
        )
        name = self.focus.splits[self.splits[0]] if self.focus.splits != ["all"] else "this text"
        return f"{name} {own} against {reference} {other}"


def keywords(contrast: Contrast, ranking: Ranking, resources: Resources) -> Iterator[Record]:
    """One pass tallies the reference. Two more, of their own text, serve each batch of splits."""
    focus, reference = contrast.focus, contrast.reference
    _note_single_documents(contrast)
    texts = list(dict.fromkeys([focus, reference]))
    words = rankings.Words(texts)
    frequent = words.frequencies(reference if ranking.negative else focus) >= ranking.min_count
    candidates = np.flatnonzero(frequent)
    if not (width := len(candidates)):
        return
    fixed = (2 * _TALLY_BYTES + _RANKING_BYTES) * width
    at_once = rankings.splits_at_once(
        "Finding keywords", texts, resources, _TALLY_BYTES * width, fixed
    )
    finders = {text: words.finder(text, candidates) for text in texts}
    whole = _tally(reference, finders[reference], width, [contrast.reference_splits])[0]
    for splits in batched(contrast.splits, at_once):
        table = _tally(focus, finders[focus], width, [[split] for split in splits])
        ranked = []
        for row, split in enumerate(splits):
            other = whole - table[row] if contrast.includes_focus else whole
            ranked.append((split, ranking.best(table[row], other)))
        del table
        for own_splits, places in rankings.in_passes(ranked):
            numbers = candidates[places]
            own, dispersion = rankings.describe(
                focus, own_splits, numbers, partial(words.finder, focus)
            )
            other = whole[places] - own if contrast.includes_focus else whole[places]
            columns = {
                "split": [focus.splits[split] for split in own_splits.tolist()],
                "word": words.labels(numbers),
                **{name: measure(own, other).tolist() for name, measure in MEASURES.items()},
                **_figures(own, ""),
                "dispersion": dispersion.tolist(),
                **_figures(other, "reference_"),
            }
            yield from stream_columns(columns)


def _tally(text: Documents, find: Finder, width: int, rows: Sequence[Sequence[int]]) -> Tally:
    by_split = text.sizes
    sizes = np.stack([by_split[:, splits].sum(axis=1, keepdims=True) for splits in rows], axis=1)
    return Tally.of(*rankings.scan_into_rows(text, find, width, rows), (len(rows), width), sizes)


def _figures(side: Tally, prefix: str) -> dict[str, list[float]]:
    return {
        f"{prefix}frequency": side.frequency.astype(np.int64).tolist(),
        f"{prefix}per_million": side.per_million.tolist(),
        f"{prefix}documents": side.documents.astype(np.int64).tolist(),
    }


def _note_single_documents(contrast: Contrast) -> None:
    single: dict[str, None] = {}
    for split in contrast.splits:
        (_, documents, _), (_, other_documents, _) = contrast.sizes(split)
        if documents == 1:
            single[repr(contrast.focus.splits[split])] = None
        if other_documents == 1:
            single["the reference"] = None
    if single:
        _log.warning(
            "There is only one document in %s, so its topics cannot be told from its habits.",
            first_few(list(single), 5),
        )

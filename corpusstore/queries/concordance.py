"""The hits of a pattern in a text, or behind a cell of the counts, chosen and put in order."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Self, cast

import numpy as np
from numpy.typing import NDArray

from corpusstore.errors import SettingError, UnknownWordError
from corpusstore.matrix.count.occurrences import Finder
from corpusstore.matrix.count.sources import Scope
from corpusstore.matrix.count.splits import Positions
from corpusstore.matrix.labels import SIDES, Labels
from corpusstore.matrix.origins import as_counted
from corpusstore.queries.records import check_count
from corpusstore.queries.tokens import why_not_zero
from corpusstore.queries.words import check_words
from corpusstore.search import ordering
from corpusstore.search.hits import check_running_text
from corpusstore.search.patterns import Pattern, parse_patterns
from corpusstore.search.regrouping import Regrouping
from corpusstore.search.selected import Hits, SelectedText
from corpusstore.search.syntax import has_operator
from corpusstore.selection.splits import places_of_splits
from corpusstore.settings import NONE, CountSettings, Resources
from corpusstore.text.corpus import StoredCorpus
from corpusstore.text.forms import Forms, forms

MAX_WIDTH = 1000


@dataclass(frozen=True)
class Listing:
    """Which hits are shown, and how: `n` or all, drawn by a `seed` or else the first."""

    n: int | None = None
    width: int = 8
    sort: Sequence[str] = ()
    seed: int | None = None
    passage: int | None = None
    at: Sequence[int] = ()

    @classmethod
    def of(
        cls,
        n: int | None,
        width: int,
        sort: str | Sequence[str] | None,
        seed: int | None,
        passage: int | None,
        at: int | Sequence[int] | None,
    ) -> Self:
        """From a user's arguments, which are checked."""
        check_count(1 if n is None else n)
        for option, value in {"--width": width, "--passage": passage}.items():
            check_count(1 if value is None else value, option)
            if value and value > MAX_WIDTH:
                raise SettingError(f"Give a {option} of at most {MAX_WIDTH:,}.")
        keys = ",".join([sort] if isinstance(sort, str) else sort or ()).split(",")
        positions = np.ravel([] if at is None else at)
        if len(positions) and positions.dtype.kind not in "iu":
            raise SettingError(f"Positions are whole numbers, not {at!r:.40}.")
        keys = [key.strip() for key in keys if key.strip()]
        return cls(n, width, keys, seed, passage, positions.tolist())


@dataclass(frozen=True)
class Pairs(Hits):
    """Each hit once for each time that the other word is near, with its position and weight."""

    others: Positions
    weights: NDArray[Any]


@dataclass
class _Text:
    """One of the corpora that are searched. `near` has the count's numbers of the other word."""

    selected: SelectedText
    pattern: Pattern
    near: NDArray[Any] = field(default_factory=lambda: np.empty(0, np.uint32))


class Concordance:
    """The hits of a pattern in some corpora, read under `settings`.

    With `near`, a hit is a pair, and the weights of all hits add up to that cell of the counts. It
    may be the label of a column, such as `the:left`, which keeps to that side. `grouping`
    may hold a `split_by` and a `where`, which divide the hits once they have been found.
    """

    def __init__(
        self,
        corpora: Sequence[StoredCorpus],
        settings: CountSettings,
        word: str,
        near: str | None = None,
        splits: Sequence[str] = (),
        match_case: bool = False,
        resources: Resources | None = None,
        form: Forms | None = None,
        **grouping: str,
    ) -> None:
        check_words([word, near or word])
        resources = resources or Resources()
        for corpus in corpora:
            check_running_text(corpus)
        if near is None and len(corpora) == 1 and settings.phrases == NONE:
            selected = [SelectedText.of(corpora[0], settings, resources)]
        else:
            self._finder = finder = Finder(Scope.unranked(corpora, settings, form), settings, form)
            selected = [SelectedText(it, finder.splits, resources) for it in finder.sources]
        self._regrouping = Regrouping(corpora, selected[0].splits, **grouping) if grouping else None
        self.splits, self.has_pairs = (self._regrouping or selected[0]).splits, near is not None
        self._chosen = places_of_splits(self.splits, splits)
        self._form = form or forms(settings.record(), corpora[0].normaliser)
        self._texts = list(map(_Text, selected, _patterns(corpora, word, self._form, match_case)))
        if near is not None or settings.phrases != NONE:
            self._word = self._number(word)
        if near is not None:
            other, _, side = near.rpartition(":")
            self._side = side if other and side in SIDES else None
            self._find_near(other if self._side else near)
        # How many hits there are, once `listed` has ended.
        self.total = 0

    @classmethod
    def of_counts(
        cls,
        labels: Labels,
        word: str,
        near: str | None,
        splits: Sequence[str],
        match_case: bool = False,
        resources: Resources | None = None,
        **grouping: str,
    ) -> Self:
        """The hits in the text as the counts with these labels read it."""
        corpora, settings = as_counted(labels.result)
        form = labels.form
        return cls(corpora, settings, word, near, splits, match_case, resources, form, **grouping)

    @property
    def corpora(self) -> list[StoredCorpus]:
        return [text.selected.corpus for text in self._texts]

    def _number(self, word: str) -> int | None:
        return None if has_operator(word) else self._finder.number(word)

    def _find_near(self, near: str) -> None:
        if (number := self._number(near)) is not None:
            for text in self._texts:
                text.near = np.array([number])
            return
        patterns = _patterns(self.corpora, near, self._form, False)
        for text, pattern in zip(self._texts, patterns, strict=True):
            if pattern.words is None:
                raise SettingError(f"--near takes one word, with any wildcards, not {near!r}.")
            text.near = text.selected.source.translation(pattern.words.astype(np.uint32))

    def listed(self, listing: Listing) -> Iterator[tuple[StoredCorpus, Hits]]:
        """A batch at a time. Each corpus of a hybrid is listed by itself."""
        self.total = 0
        for text in self._texts:
            corpus, hits = text.selected.corpus, self._counted(self._hits(text, listing.at))
            if listing.seed is not None and listing.n is not None:
                hits = ordering.drawn(hits, listing.n, listing.seed)
            if listing.sort:
                hits = ordering.sorted_by(corpus, hits, listing.sort, listing.n)
            elif listing.n is not None:
                hits = ordering.first(hits, listing.n)
            yield from ((corpus, each) for each in hits)

    def _hits(self, text: _Text, at: Sequence[int]) -> Iterator[Hits]:
        for found in self._in_chosen_splits(text):
            hits = found[np.isin(found.positions, at)] if at else found
            source = text.selected.source
            if source.joiner:
                hits = hits[self._finder.is_read_as(source, hits.positions, self._word)]
            if not self.has_pairs:
                yield hits
                continue
            stops = hits.positions + hits.lengths
            for rows, others, weights in self._finder.pairs(
                source, hits.positions, stops, self._word, text.near, self._side
            ):
                own = hits[rows]
                yield Pairs(own.positions, own.lengths, own.splits, others, weights)

    def _in_chosen_splits(self, text: _Text) -> Iterator[Hits]:
        if self._regrouping is None:
            yield from text.selected.hits(text.pattern, self._chosen)
            return
        for found in text.selected.hits(text.pattern):
            hits = self._regrouping.apply(text.selected.corpus, found)
            if len(hits := hits[np.isin(hits.splits, self._chosen)]):
                yield hits

    def _counted(self, batches: Iterable[Hits]) -> Iterator[Hits]:
        for hits in filter(len, batches):
            self.total += len(hits)
            yield hits


def _patterns(
    corpora: Sequence[StoredCorpus], text: str, form: Forms | None, match_case: bool
) -> list[Pattern]:
    """One for each corpus. A plain word that they all lack is taken for a mistake."""
    patterns = [cast(Pattern, parse_patterns(it, [text], form, match_case)[0]) for it in corpora]
    if all(pattern.absent for pattern in patterns):
        word = cast(str, patterns[0].absent)
        doubt = why_not_zero(word, corpora[0].result.settings)
        raise UnknownWordError(doubt or f"{word!r} is not in the corpus; check its spelling.")
    return patterns

"""The stored passages behind a word or a cell, so that a number can be traced to its evidence."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import repeat
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np
from numpy.typing import NDArray

from corpusstore.errors import SettingError, UnknownWordError
from corpusstore.matrix.labels import Labels
from corpusstore.matrix.origins import as_counted
from corpusstore.queries.answers import Answer, data_frame
from corpusstore.queries.records import Record, check_count, unique_names
from corpusstore.queries.tokens import as_tokens, why_not_zero
from corpusstore.queries.words import check_words
from corpusstore.selection.splits import places_of_splits
from corpusstore.settings import CountSettings
from corpusstore.storage import names
from corpusstore.text.corpus import NO_WORD, StoredCorpus
from corpusstore.text.forms import Forms
from corpusstore.vectors.space import batches, each_once

if TYPE_CHECKING:
    import pandas as pd

    from corpusstore.matrix.count.occurrences import Hits

NO_WORD_SIGN = "…"
MAX_WIDTH = 1000
_DOCUMENTS_AT_ONCE = 10_000
_COLUMNS = ["split", "left", "word", "right", "position"]
_PAIR_COLUMNS = ["offset", "weight"]


class Concordance:
    """The hits of a word in some corpora, read under `settings`.

    With `near`, a hit is a pair, and the weights of all hits add up to that cell of the counts.
    """

    def __init__(
        self,
        corpora: Sequence[StoredCorpus],
        settings: CountSettings,
        word: str,
        near: str | None = None,
        splits: Sequence[str] = (),
        form: Forms | None = None,
    ) -> None:
        from corpusstore.matrix.count.occurrences import Finder

        check_words([word, near or word])
        self._corpora, self._finder = corpora, Finder(corpora, settings, form)
        self._splits = places_of_splits(self._finder.splits, splits)
        self._word, self._near = self._token(word), near and self._near_token(near)
        # How many hits there are, and how many were shown, once `passages` has ended.
        self.total = self.shown = 0

    @classmethod
    def of_counts(cls, labels: Labels, word: str, near: str | None, splits: Sequence[str]) -> Self:
        """The hits in the text as the counts with these labels read it."""
        return cls(*as_counted(labels.result), word, near, splits, labels.form)

    def _token(self, word: str) -> str:
        return cast(str, as_tokens(self._corpora[0].normaliser, [word])[0])

    def _near_token(self, near: str) -> str:
        """It may be the label of a column, such as `the:left`."""
        word, colon, side = near.rpartition(":")
        if colon and side in ("left", "right"):
            return f"{self._token(word)}:{side}"
        return self._token(near)

    def passages(self, n: int | None = None, width: int = 8) -> Iterator[Record]:
        """The first `n` hits, or all. Only one block of the text is held at a time."""
        from corpusstore.matrix.count.occurrences import not_in_corpus

        check_count(1 if n is None else n)
        check_count(width, "--width")
        if width > MAX_WIDTH:
            raise SettingError(f"Give a --width of at most {MAX_WIDTH:,}.")
        is_hybrid = len(self._corpora) > 1
        stored = names.current(self._corpora[0].result.location) if is_hybrid else {}
        name_of = {key: name for name, key in stored.items()}
        self.total = self.shown = 0
        for hits in self._finder.find(self._word, self._near, self._splits):
            shown = hits.first(None if n is None else n - self.shown)
            self.total += len(hits.positions)
            self.shown += len(shown.positions)
            about = {"corpus": name_of.get(hits.corpus.result.key)} if is_hybrid else {}
            yield from (about | each for each in _passages(shown, self._finder.splits, width))
        if not self.total and not self._finder.knows(self._word):
            # The usual error already has a cure for a phrase.
            doubt = why_not_zero(self._word, self._corpora[0].result.settings)
            raise (
                UnknownWordError(doubt)
                if doubt and " " not in self._word
                else not_in_corpus(self._word)
            )

    @property
    def columns(self) -> list[str]:
        """Those that every hit has, whatever its metadata."""
        return _COLUMNS if self._near is None else _COLUMNS + _PAIR_COLUMNS


class Passages(Answer):
    """The first `n` hits of each concordance. Several get a column `corpus`, with their labels."""

    def __init__(
        self, found: Mapping[str, Concordance], n: int | None, width: int, source: str
    ) -> None:
        self._found = list(found.values())
        records = (
            ({"corpus": label} if len(found) > 1 else {}) | passage
            for label, hits in found.items()
            for passage in hits.passages(n, width)
        )
        super().__init__(records, source)

    @property
    def shown(self) -> int:
        """How many rows there were, once all have been read."""
        return sum(hits.shown for hits in self._found)

    @property
    def total(self) -> int:
        """How many hits there are, once all rows have been read."""
        return sum(hits.total for hits in self._found)

    def to_pandas(self) -> "pd.DataFrame":
        """It has its columns even without hits, so that an empty cell's weights add up to 0."""
        empty = dict.fromkeys(self._found[0].columns, np.array([], object))
        return data_frame(list(self) or empty, self.source)


def _passages(hits: "Hits", splits: list[str], width: int) -> Iterator[dict[str, Any]]:
    """Each hit with the tokens around it in its segment, as ingested, and its metadata."""
    if not len(hits.positions):
        return
    corpus, positions = hits.corpus, hits.positions
    others = positions if hits.others is None else hits.others
    low = max(int(np.minimum(positions - width, others).min()), 0)
    high = min(int(np.maximum(positions + width, others).max()) + 1, corpus.size)
    tokens = np.concatenate([each for *_, each in corpus.tokens(low, high)])
    segments = np.append(corpus.segments(low, high), high)
    following = np.searchsorted(segments, positions, "right")
    starts = np.maximum(np.minimum(positions - width, others), segments[following - 1]) - low
    stops = np.minimum(np.maximum(positions + width, others) + 1, segments[following]) - low
    openings, endings = (np.bincount(each, minlength=len(tokens) + 1) for each in (starts, stops))
    is_shown = np.cumsum(openings - endings)[:-1] > 0
    spelling = _spellings(corpus, each_once(tokens[is_shown]))
    documents = np.searchsorted(corpus.document_starts, positions, "right") - 1
    for i, metadata in enumerate(_metadata(corpus, documents)):
        words = [spelling[token] for token in tokens[starts[i] : stops[i]].tolist()]
        place = positions[i] - low - starts[i]
        record: dict[str, Any] = {
            "split": splits[hits.splits[i]],
            "left": " ".join(words[:place]),
            "word": words[place],
            "right": " ".join(words[place + 1 :]),
            "position": int(positions[i]),
        }
        if hits.others is not None:
            record |= {"offset": int(others[i] - positions[i]), "weight": hits.weights[i].item()}
        fields = unique_names(metadata, [*record, "corpus"], "document_{}")
        yield record | dict(zip(fields, metadata.values(), strict=True))


def _metadata(corpus: StoredCorpus, documents: NDArray[np.intp]) -> Iterator[dict[str, str]]:
    """Of each hit's document, given in rising order. Few documents' are held at a time."""
    distinct, hits = np.unique(documents, return_counts=True)
    for some in batches(len(distinct), _DOCUMENTS_AT_ONCE):
        for metadata, count in zip(corpus.metadata(distinct[some]), hits[some], strict=True):
            yield from repeat(metadata, count)


def _spellings(corpus: StoredCorpus, tokens: NDArray[Any]) -> dict[int, str]:
    known = tokens[tokens != NO_WORD].astype(np.intp)
    return {NO_WORD: NO_WORD_SIGN} | dict(zip(known.tolist(), corpus.words(known), strict=True))

"""A concordance as a table: each hit as it was written, with its context and its metadata."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, repeat
from typing import TYPE_CHECKING, Any

import numpy as np

from corpusstore.queries.answers import Answer, data_frame
from corpusstore.queries.concordance import Concordance, Listing, Pairs
from corpusstore.queries.records import Record, unique_names
from corpusstore.search.selected import Hits
from corpusstore.search.surroundings import documents_at, quote, wider_passages
from corpusstore.storage import names
from corpusstore.tables.quoting import csv_field
from corpusstore.text.corpus import StoredCorpus

if TYPE_CHECKING:
    import pandas as pd

# A batch of rows shows so many tokens. Sorted rows come in larger batches, since each of those may
# have to read every chunk of the text.
_TOKENS_AT_ONCE, _SORTED_TOKENS_AT_ONCE = 1 << 15, 1 << 20
# So many hits are kept between the two passes that CSV takes.
_MOST_HELD = 1 << 20


@dataclass(frozen=True)
class _Batch:
    """Some hits in one corpus, which is called `label` if there are several."""

    label: str | None
    splits: list[str]
    corpus: StoredCorpus
    hits: Hits

    def metadata(self, taken: Iterable[str]) -> tuple[list[dict[str, str]], list[int]]:
        """Of each distinct document, under names that are not `taken`; and each hit's place among
        those."""
        documents, places = np.unique(
            documents_at(self.corpus, self.hits.positions), return_inverse=True
        )
        every, renamed = self.corpus.metadata(documents), {}
        for fields in set(map(tuple, every)):
            renamed[fields] = unique_names(fields, [*taken, "corpus"], "document_{}")
        found = [dict(zip(renamed[tuple(it)], it.values(), strict=True)) for it in every]
        return found, places.tolist()

    def columns(self, listing: Listing) -> dict[str, list[Any]]:
        corpus, hits, width = self.corpus, self.hits, np.array(listing.width)
        if isinstance(hits, Pairs):
            offsets = hits.others - hits.positions
            offsets = np.where(offsets > 0, offsets - hits.lengths + 1, offsets)
            # The other word is always shown.
            width = np.maximum(width, [-offsets, offsets])
        left, word, right = quote(corpus, hits.positions, hits.lengths, width)
        columns = {
            "corpus": [self.label] * len(hits),
            "split": np.array(self.splits, object)[hits.splits].tolist(),
            "left": left,
            "word": word,
            "right": right,
            "position": hits.positions.tolist(),
        }
        if isinstance(hits, Pairs):
            columns |= {"offset": offsets.tolist(), "weight": hits.weights.tolist()}
        if listing.passage:
            passages = wider_passages(corpus, hits.positions, hits.lengths, listing.passage)
            columns["passage"] = [passage.replace("\n", " ") for passage in passages]
        return columns


class Passages(Answer):
    """The listed hits of each concordance. Several get a column `corpus`, with their labels."""

    def __init__(self, found: Mapping[str, Concordance], listing: Listing, source: str) -> None:
        self._found, self._listing = found, listing
        first = next(iter(found.values()))
        self._columns = [
            *["corpus"] * (len(found) > 1 or len(first.corpora) > 1),
            *["split", "left", "word", "right", "position"],
            *["offset", "weight"] * first.has_pairs,
            *["passage"] * bool(listing.passage),
        ]
        if listing.seed is not None:
            source += f", drawn at random by seed {listing.seed}"
        # How many rows there were, once all have been read.
        self.shown = 0
        super().__init__(chain.from_iterable(map(self._records_of, self._batches())), source)

    @property
    def total(self) -> int:
        """How many hits there are, once all rows have been read."""
        return sum(hits.total for hits in self._found.values())

    def to_pandas(self) -> "pd.DataFrame":
        """It has its columns even without hits, so that an empty cell's weights add up to 0."""
        empty = dict.fromkeys(self._columns, np.array([], object))
        return data_frame(list(self) or empty, self.source)

    def lines(self, format: str) -> Iterator[str]:
        """The lines of "csv" or "json". CSV is made a batch at a time, and never set aside."""
        if format != "csv":
            return super().lines(format)
        iter(self)  # It counts as read.
        return chain.from_iterable(self._csv())

    def _batches(self) -> Iterator[_Batch]:
        listing, self.shown = self._listing, 0
        at_once = _SORTED_TOKENS_AT_ONCE if listing.sort else _TOKENS_AT_ONCE
        shown_tokens = 2 * (listing.width + (listing.passage or 0))
        for label, concordance in self._found.items():
            name_of = {}
            if len(concordance.corpora) > 1:
                stored = names.current(concordance.corpora[0].result.location)
                name_of = {key: name for name, key in stored.items()}
            for corpus, hits in concordance.listed(listing):
                self.shown += len(hits)
                step = at_once // (shown_tokens + int(hits.lengths.max()))
                for start in range(0, len(hits), step):
                    own = name_of.get(corpus.result.key, label)
                    yield _Batch(own, concordance.splits, corpus, hits[start : start + step])

    def _records_of(self, batch: _Batch) -> Iterator[Record]:
        columns, (metadata, places) = batch.columns(self._listing), batch.metadata(self._columns)
        rows = zip(*map(columns.__getitem__, self._columns), strict=True)
        for row, place in zip(rows, places, strict=True):
            yield dict(zip(self._columns, row, strict=True)) | metadata[place]

    def _csv(self) -> Iterator[Iterable[str]]:
        """Only the hits' documents tell the columns, so the hits are gone through twice."""
        listing = self._listing
        is_bounded = listing.sort or (listing.n is not None and listing.n <= _MOST_HELD)
        held = list(self._batches()) if is_bounded else None
        fields: dict[str, str] = {}
        for batch in self._batches() if held is None else held:
            metadata, places = batch.metadata(self._columns)
            for place in dict.fromkeys(places):
                fields |= metadata[place]
        yield [",".join(map(csv_field, [*self._columns, *fields]))]
        for batch in self._batches() if held is None else held:
            columns = batch.columns(listing)
            cells = [_csv_cells(name, columns[name]) for name in self._columns]
            if fields:
                metadata, places = batch.metadata(self._columns)
                ends = [
                    ",".join(map(csv_field, map(it.get, fields, repeat("")))) for it in metadata
                ]
                cells.append(map(ends.__getitem__, places))
            yield map(",".join, zip(*cells, strict=True))


def _csv_cells(name: str, values: list[Any]) -> Iterable[str]:
    if not isinstance(values[0], str):
        return map(str, values)
    if name in ("corpus", "split", "word"):  # These repeat themselves.
        return map({value: csv_field(value) for value in set(values)}.__getitem__, values)
    return map(csv_field, values)

"""The windows around a word's uses, in the text as a count read it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from corpusstore.errors import SelectionError
from corpusstore.matrix.count.metadata import LEFT_OUT
from corpusstore.matrix.count.running_text import TextSource, end_to_end
from corpusstore.matrix.count.sources import Scope, select
from corpusstore.matrix.count.splits import THINNING, Positions, position_draws
from corpusstore.matrix.count.window import Ids
from corpusstore.matrix.labels import Labels
from corpusstore.matrix.origins import as_counted
from corpusstore.settings import CountSettings
from corpusstore.storage.kinds import CorpusResult, MatrixResult
from corpusstore.text.corpus import Block, StoredCorpus
from corpusstore.text.word_sets import WordSet
from corpusstore.vectors.space import Dense, Numbers, batches

Mask = NDArray[np.bool_]
# A batch of uses has at most this many neighbours in all.
_MAX_NEIGHBOURS = 1 << 21


@dataclass(frozen=True, eq=False)
class Windows:
    """Some uses in one corpus, in the order of the text, with a row of `neighbours` for each.

    Words are target numbers, and a neighbour is -1 if it is no target or lies in another segment.
    `parts` are the splits in which the count had the uses.
    """

    corpus: int
    targets: Numbers
    positions: Positions
    documents: Numbers
    parts: Numbers
    neighbours: NDArray[np.int32]
    distance_weights: Dense

    def __len__(self) -> int:
        return len(self.targets)

    def take(self, which: Any) -> Self:
        names = "targets", "positions", "documents", "parts", "neighbours"
        return replace(self, **{name: getattr(self, name)[which] for name in names})

    def counts(self, contexts: int, rows: Numbers | None = None, height: int = 0) -> Any:
        """Sparse counts of the commonest `contexts` words, with a row for each use.

        Such a row serves for products: it may repeat a column, and hold zeros. With `rows`, each
        use is added to that row of a matrix of this `height` instead.
        """
        from scipy.sparse import csr_array

        is_context = (self.neighbours >= 0) & (self.neighbours < contexts)
        if rows is not None:
            uses, slots = np.nonzero(is_context)
            cells = rows[uses], self.neighbours[uses, slots]
            return csr_array((self.distance_weights[slots], cells), (height, contexts))
        # Every slot of a window gets a cell, so that no cells have to be sorted.
        values, columns = self.distance_weights * is_context, self.neighbours * is_context
        starts = np.arange(0, values.size + 1, values.shape[1], dtype=np.int32)
        return csr_array((values.ravel(), columns.ravel(), starts), (len(self), contexts))


class _Scanned(NamedTuple):
    """The uses in a block, at these `positions` in their corpus and `places` among some `words`.

    The words reach as far as the uses' windows do, and segments start and stop at their `edges`.
    """

    positions: Positions
    places: Numbers
    words: Ids
    edges: Numbers


@dataclass(frozen=True, eq=False)
class CountedText:
    """`corpora` under the `settings` of a count, with words numbered as `labels` have them."""

    labels: Labels
    corpora: Sequence[StoredCorpus]
    settings: CountSettings

    @classmethod
    def of(cls, result: MatrixResult, texts: Sequence[CorpusResult] = ()) -> Self:
        """The text behind counts or factors."""
        corpora, settings = as_counted(result, texts)
        if any(corpus.is_ngrams for corpus in corpora):
            raise SelectionError("N-grams hold no single uses of a word; use running text.")
        return cls(Labels(result), corpora, settings)

    def windows(
        self,
        targets: Numbers,
        documents: Mask,
        blocks: Iterable[tuple[int, Block]] | None = None,
        rates: Dense | None = None,
    ) -> Iterator[Windows]:
        """All uses of `targets` in the marked `documents`, in one pass.

        A task may read only some of what `self.blocks` gives. With `rates`, each target's uses are
        sampled at its own.
        """
        offsets, weights = self.slots()
        wanted = WordSet.of(np.flatnonzero(np.isin(self._targets, targets[targets >= 0])))
        for number, block in self.blocks(documents) if blocks is None else blocks:
            if not (found := self._scan(number, block, wanted, rates)):
                continue
            runs, owners, parts = self._runs(number, block)
            is_kept = (parts != LEFT_OUT) & documents[owners]
            for some in batches(len(found.places), _MAX_NEIGHBOURS // len(offsets)):
                run = np.searchsorted(runs[1:-1], found.positions[some], "right")
                if not (kept := is_kept[run]).any():
                    continue
                places, at, run = found.places[some][kept], found.positions[some][kept], run[kept]
                own = self._targets[found.words[places]].astype(np.intp)
                neighbours = self._neighbours(found, places, offsets)
                yield Windows(number, own, at, owners[run], parts[run], neighbours, weights)

    def _scan(
        self, corpus: int, block: Block, wanted: WordSet, rates: Dense | None
    ) -> _Scanned | None:
        """The uses in one block, if it has any."""
        source, reach = self._source(corpus), max(self._scope.words.window.reach)
        (piece,) = source.read(block.start, block.stop)
        low, high, words, positions = piece
        places = np.flatnonzero(wanted.contains(words))
        at = low + places if positions is None else positions[places]
        if rates is not None:
            # Positions in the corpus, unlike those among the words, do not depend on the block.
            kept = position_draws(at, 0, THINNING) < rates[self._targets[words[places]]]
            places, at = places[kept], at[kept]
        if not len(places):
            return None
        # The blocks on either side are decoded only if a window may reach into them.
        if places[0] < reach or places[-1] >= len(words) - reach:
            low, high = source.reach(low, high, reach)
            before, after = list(source.read(low, block.start)), source.read(block.stop, high)
            words, positions = end_to_end([*before, piece, *after])
            places += sum(len(own) for _, _, own, _ in before)
        segments = np.append(source.corpus.segments(low, high), high)
        edges = segments - low if positions is None else np.searchsorted(positions, segments)
        return _Scanned(at, places, words, edges)

    def _neighbours(self, found: _Scanned, places: Numbers, offsets: Numbers) -> NDArray[np.int32]:
        after = np.searchsorted(found.edges, places, "right")[:, None]
        near = places[:, None] + offsets
        neighbours = self._targets.take(found.words.take(near, mode="clip"), mode="clip")
        neighbours[(near < found.edges[after - 1]) | (near >= found.edges[after])] = -1
        return neighbours

    def slots(self) -> tuple[Numbers, Dense]:
        """The offset and the weight of each slot in the count's window."""
        window = self._scope.words.window
        left, right = window.reach
        offsets = np.array([each for each in range(-left, right + 1) if each], np.intp)
        return offsets, window.weights[np.abs(offsets)].astype(np.float32)

    def frequencies(
        self, documents: Mask, row_at: Callable[[Numbers, Numbers], Numbers], height: int
    ) -> NDArray[np.int64]:
        """Of every target in the marked `documents`, summed into so many rows.

        `row_at` gives the row of tokens from their documents and parts, or `LEFT_OUT`.
        """
        # A last row and a last column collect what is left out, and the words that are no targets.
        totals = np.zeros((height + 1, len(self.labels.result.target) + 1), np.int64)
        columns = self._targets % totals.shape[1]
        for number, block in self.blocks(documents):
            words, positions = self._source(number).read_whole(block.start, block.stop)
            edges, owners, parts = self._runs(number, block)
            rows = np.where(parts == LEFT_OUT, LEFT_OUT, row_at(owners, parts)) % len(totals)
            edges = edges - block.start if positions is None else np.searchsorted(positions, edges)
            cells = np.repeat(rows * totals.shape[1], np.diff(edges))
            cells += columns.take(words, mode="clip")
            np.add.at(totals.reshape(-1), cells, 1)
        return totals[:-1, :-1]

    def sizes(
        self, documents: Mask, row_at: Callable[[Numbers, Numbers], Numbers], height: int
    ) -> NDArray[np.int64]:
        """Like `frequencies`, the tokens of each row. This reads none of them."""
        totals = np.zeros(height + 1, np.int64)
        for number, block in self.blocks(documents):
            edges, owners, parts = self._runs(number, block)
            rows = np.where(parts == LEFT_OUT, LEFT_OUT, row_at(owners, parts))
            np.add.at(totals, rows, np.diff(edges))
        return totals[:-1]

    def runs(self, documents: Mask) -> Iterator[tuple[Numbers, Numbers]]:
        """A block at a time, the document and the part of each run of tokens that was counted."""
        for number, block in self.blocks(documents):
            edges, owners, parts = self._runs(number, block)
            is_counted = (parts != LEFT_OUT) & (np.diff(edges) > 0)
            yield owners[is_counted], parts[is_counted]

    def blocks(self, documents: Mask) -> Iterator[tuple[int, Block]]:
        """Those that hold any of the marked documents, each with its corpus's number.

        A block is cut down to the stretch from the first of those to the last.
        """
        for number, source in enumerate(self._scope.sources):
            own, starts = documents[self._first_document(number) :], source.corpus.document_starts
            for block in source.blocks:
                first, last = np.searchsorted(starts, [block.start, block.stop - 1], "right") - 1
                if len(held := first + np.flatnonzero(own[first : last + 1])):
                    start = max(block.start, int(starts[held[0]]))
                    stop = block.stop if held[-1] == last else int(starts[held[-1] + 1])
                    if start < stop:
                        yield number, block._replace(start=start, stop=stop)

    @cached_property
    def _scope(self) -> Scope:
        sources, splits = select(self.corpora, self.settings, map)
        return Scope.of(sources, splits, self.settings, map, self.labels.form)

    @cached_property
    def _targets(self) -> NDArray[np.int32]:
        """The target of each of the count's commonest words, and lastly -1 for any other."""
        return np.append(self.labels.numbers_of(self._scope.words.labels), -1).astype(np.int32)

    def _source(self, corpus: int) -> TextSource:
        source = self._scope.sources[corpus]
        assert isinstance(source, TextSource)
        return source

    def _first_document(self, corpus: int) -> int:
        """The documents of several corpora are numbered in turn."""
        return sum(each.document_count for each in self.corpora[:corpus])

    def _runs(self, corpus: int, block: Block) -> tuple[Positions, Numbers, Numbers]:
        edges, documents, parts = self._source(corpus).runs(block.start, block.stop)
        return edges, self._first_document(corpus) + documents, parts

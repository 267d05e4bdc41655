"""The windows around a word's uses, in the text as a count read it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from corpusstore.errors import SelectionError
from corpusstore.matrix.count.metadata import LEFT_OUT
from corpusstore.matrix.count.running_text import TextSource
from corpusstore.matrix.count.sources import Scope, select
from corpusstore.matrix.count.splits import THINNING, Positions, position_draws
from corpusstore.matrix.labels import Labels
from corpusstore.matrix.origins import as_counted
from corpusstore.settings import CountSettings
from corpusstore.storage.kinds import CorpusResult, MatrixResult
from corpusstore.text.corpus import Block, StoredCorpus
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

        With `rows`, each use is added to that row of a matrix of this `height` instead.
        """
        from scipy.sparse import csr_array

        uses, slots = np.nonzero((self.neighbours >= 0) & (self.neighbours < contexts))
        cells = uses if rows is None else rows[uses], self.neighbours[uses, slots]
        shape = len(self) if rows is None else height, contexts
        return csr_array((self.distance_weights[slots], cells), shape)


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

        A task may read only some `blocks`. With `rates`, each target's uses are sampled at its own.
        """
        offsets, weights = self.places()
        is_wanted = np.isin(self._targets, targets[targets >= 0])
        for number, block in self.blocks(documents) if blocks is None else blocks:
            source = self._source(number)
            low, high = source.reach(block.start, block.stop, int(np.abs(offsets).max()))
            words, positions = source.read_whole(low, high)
            segments = np.append(source.corpus.segments(low, high), high)
            edges = segments - low if positions is None else np.searchsorted(positions, segments)
            runs, owners, parts = self._runs(number, block)
            is_kept = (parts != LEFT_OUT) & documents[owners]
            found = np.flatnonzero(is_wanted.take(words, mode="clip"))
            if rates is not None:
                # Positions in the corpus, unlike those among the words, do not depend on the block.
                at = low + found if positions is None else positions[found]
                draws = position_draws(at, 0, THINNING)
                found = found[draws < rates[self._targets[words[found]]]]
            for some in batches(len(found), _MAX_NEIGHBOURS // len(offsets)):
                at = low + found[some] if positions is None else positions[found[some]]
                run = np.searchsorted(runs[1:-1], at, "right")
                kept = is_kept[run] & (block.start <= at) & (at < block.stop)
                if not kept.any():
                    continue
                places, at, run = found[some][kept], at[kept], run[kept]
                after = np.searchsorted(edges, places, "right")[:, None]
                near = places[:, None] + offsets
                neighbours = self._targets.take(words.take(near, mode="clip"), mode="clip")
                neighbours[(near < edges[after - 1]) | (near >= edges[after])] = -1
                own = self._targets[words[places]].astype(np.intp)
                yield Windows(number, own, at, owners[run], parts[run], neighbours, weights)

    def places(self) -> tuple[Numbers, Dense]:
        """The offset and the weight of each place in the count's window."""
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

"""The questions that vectors answer about neighbours and similarity.

What only some questions need is imported when they are asked, so that the others start sooner.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from corpusstore.api.handles.results import (
    Splits,
    Words,
    flatten,
    is_several,
)
from corpusstore.api.handles.vector_readers import VectorReaders
from corpusstore.errors import SettingError
from corpusstore.queries import similarities
from corpusstore.queries.answers import Answer, Question
from corpusstore.queries.neighbours import (
    check_several,
    look_up_for_neighbours,
    nearest_words,
    neighbour_stability,
)
from corpusstore.queries.plotting import Plot, check_plot
from corpusstore.queries.records import Record
from corpusstore.queries.words import require_vectors
from corpusstore.settings import NONE

if TYPE_CHECKING:
    from corpusstore.queries.stimuli import ColumnChoice
    from corpusstore.vectors.space import Space


class SimilarityQuestions(VectorReaders):
    """The methods of `Vectors` that compare words, or texts, with each other."""

    @Question
    def neighbours(
        self,
        *words: Words,
        n: int = 10,
        split: Splits = None,
        plus: Words = (),
        minus: Words = (),
        strict: bool = True,
        cluster: str | None = None,
        plot: Plot = None,
        replace: bool = False,
    ) -> Answer:
        """The `n` nearest words by cosine, for each word and split.

        Unless `strict`, a word without a vector gets an empty row instead of an error. In a shared
        space there are intervals, whose unit of chance is the field `cluster` or the document.

        >>> vectors.neighbours("king", minus="man", plus="woman")
        """
        check_plot(plot, replace)
        shared, asked = self._shared_splits(split, cluster), flatten(words)
        options = n, flatten([plus]), flatten([minus]), strict
        model = self.with_unseen(flatten([asked, plus, minus]), cluster)
        records: Iterable[Record] = (
            shared.nearest_words(self.labels, asked, *options)
            if shared
            else nearest_words(model.labels, model.parts(split), asked, *options)
        )
        source = model._source_by(shared)
        if plot is not None:
            from corpusstore.queries import figures

            def space_of(label: str) -> Space:
                return shared.pooled if shared else self.parts(label)[0]

            records, drawn = list(records), model._source_by(shared, has_intervals=False)
            figures.neighbourhoods(records, self.labels, space_of, drawn, plot, replace)
        return Answer(records, source)

    @Question
    def stability(
        self, *words: Words, n: int = 10, split: Splits = None, strict: bool = True
    ) -> Answer:
        """How far the splits agree on each word's `n` neighbours, and which most of them find."""
        shared = self._shared_splits(split)
        check_several(len(parts := self._compared(split, shared)))
        targets, names = look_up_for_neighbours(self.labels, parts, flatten(words), n, strict)
        found = (
            shared.neighbours(targets, n) if shared else (it.neighbours(targets, n) for it in parts)
        )
        records = neighbour_stability(self.labels, names, found, n)
        return Answer(records, self._source_by(shared, has_intervals=False))

    @Question
    def similarity(
        self,
        pairs: str | Iterable[Sequence[str]],
        other: str | None = None,
        split: Splits = None,
        *,
        cluster: str | None = None,
        plot: Plot = None,
        replace: bool = False,
    ) -> Answer:
        """The cosine of two words, or of each of many pairs. Among many, unknown words give NaN.

        In a shared space it is the mean cosine of their single uses, with an interval whose unit of
        chance is the field `cluster` or the document, and with the whole corpus's value.
        """
        check_plot(plot, replace)
        shared = self._shared_splits(split, cluster)
        rows = pairs.to_numpy() if hasattr(pairs, "to_numpy") else pairs
        listed: list[Any] = list(rows) if other is None else [(pairs, other)]
        if not listed or not all(map(_is_pair, listed)):
            raise SettingError("Give two words, or a list of pairs of words.")
        model = self.with_unseen(flatten(listed), cluster)
        parts, source = model._compared(split, shared), model._source_by(shared)
        if other is not None:
            require_vectors(model.labels, [shared.pooled] if shared else parts, listed[0])
        records = similarities.similarity(model.labels, parts, listed, shared)
        if plot is not None:
            from corpusstore.queries import figures

            figures.across_splits(records, self.settings, source, plot, replace)
        return Answer(records, source)

    @Question
    def similarity_of_pairs(
        self,
        pairs: Any,
        *,
        columns: ColumnChoice = None,
        split: Splits = None,
        by_split: bool = False,
        cluster: str | None = None,
        encoding: str | None = None,
        plot: Plot = None,
        replace: bool = False,
    ) -> Answer:
        """Your file, DataFrame or list of pairs, with each row's similarity and frequencies.

        Several splits give the mean and its spread, unless `by_split` is set.

        >>> vectors.similarity_of_pairs("stimuli.csv", columns=["prime", "target"])
        """
        from corpusstore.queries.stimuli import read_stimuli

        stimuli = read_stimuli(pairs, 2, columns, encoding)
        if plot is not None:
            listed = zip(*stimuli.words, strict=True)
            self.similarity.stream(listed, None, split, cluster=cluster, plot=plot, replace=replace)
        shared = self._shared_splits(split, cluster)
        model = self.with_unseen(flatten(stimuli.words), cluster)
        parts = model._compared(split, shared)
        records = similarities.of_pairs(model.labels, parts, stimuli, by_split, shared)
        source = model._source_by(shared, by_split or len(parts) == 1)
        return Answer(records, source, stimuli.index)

    @Question
    def similarity_of_words(
        self,
        words: Any,
        *,
        columns: ColumnChoice = None,
        split: Splits = None,
        by_split: bool = False,
        matrix: bool = False,
        cluster: str | None = None,
        encoding: str | None = None,
    ) -> Answer:
        """Like `similarity_of_pairs`, for all pairs among a list of words.

        With `matrix`, your rows come back with a column for each word.
        """
        from corpusstore.queries.stimuli import read_stimuli

        stimuli = read_stimuli(words, 1, columns, encoding)
        shared = self._shared_splits(split, cluster)
        model = self.with_unseen(flatten(stimuli.words), cluster)
        parts = model._compared(split, shared)
        records = similarities.of_words(model.labels, parts, stimuli, by_split, matrix, shared)
        source = model._source_by(shared, not matrix and (by_split or len(parts) == 1))
        return Answer(records, source, stimuli.index if matrix else None)

    @Question
    def similarity_of_texts(
        self,
        texts: Any,
        *,
        columns: ColumnChoice = None,
        split: Splits = None,
        encoding: str | None = None,
    ) -> Answer:
        """Like `similarity_of_pairs`, for sentences, each with the share of it that has vectors.

        Splits that share a space answer as one, with the vectors of their whole corpus.

        >>> vectors.similarity_of_texts([("The war ended.", "Peace has come.")])
        """
        from corpusstore.queries.sentences import of_texts
        from corpusstore.queries.stimuli import read_stimuli

        if self.shared and (split is not None or self.shared.changes):
            raise SettingError(
                "Sentences are compared by the whole corpus's vectors; leave out --split, "
                "--split-by and --where."
            )
        whole = self.grouped(NONE) if self.shared else self
        stimuli = read_stimuli(texts, 2, columns, encoding, sentences=True)
        records = of_texts(
            self.labels, [self.pooled] if self.shared else self.parts(split), stimuli
        )
        return Answer(records, whole.source, stimuli.index)


def _is_pair(pair: Any) -> bool:
    return is_several(pair) and [isinstance(word, str) for word in pair] == [True, True]

"""The handles of weights, factors and vectors, each of which leads to the others.

What only some questions need is imported when they are asked, so that the others start sooner.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any

from corpusstore.api.handles.matrices import Matrix
from corpusstore.api.handles.parts import Parts
from corpusstore.api.handles.results import (
    Labelled,
    SplitLabel,
    Splits,
    Words,
    chosen_splits,
    flatten,
    is_several,
    labels_of,
)
from corpusstore.errors import SelectionError, SettingError
from corpusstore.matrix.lists import with_lists
from corpusstore.matrix.weights import WeightSettings
from corpusstore.queries import similarities
from corpusstore.queries.answers import Answer, Question, data_frame
from corpusstore.queries.neighbours import nearest_words, neighbour_stability
from corpusstore.queries.plotting import Plot, check_plot
from corpusstore.queries.records import Record
from corpusstore.queries.words import require_vectors
from corpusstore.selection import descriptions
from corpusstore.selection.matching import matches
from corpusstore.selection.splits import choose_split
from corpusstore.selection.subjects import result_with_key
from corpusstore.selection.suggestions import AmbiguityError
from corpusstore.settings import NONE, ViewSettings, WordList, takes
from corpusstore.storage import names
from corpusstore.storage.kinds import CountsResult, FactorsResult
from corpusstore.storage.manifests import find
from corpusstore.svd.factors import split_factors
from corpusstore.vectors.alignment import TurnedVectors, shared_targets
from corpusstore.vectors.view import SplitVectors
from corpusstore.vectors.weighted import WeightedRows

if TYPE_CHECKING:
    import pandas as pd

    from corpusstore.queries.stimuli import ColumnChoice


class Weights(Matrix):
    """Counts under an association measure, which is applied as blocks are read."""

    @property
    def settings(self) -> dict[str, Any]:
        return self.result.settings | self.weighting.record()

    def vectors(self, dims: int | None = None) -> WeightedVectors:
        """The rows themselves as vectors, over the `dims` commonest contexts or all.

        >>> weights.vectors(dims=10_000).neighbours("king")
        """
        view = ViewSettings.among({"dims": dims})
        vectors = WeightedVectors(self.name, self.result, view, self.weighting)
        vectors.parts()  # Refuses more contexts than are stored.
        return vectors


class Factors(Labelled):
    """A truncated SVD of each split."""

    result: FactorsResult

    @Question
    def singular_values(
        self, split: Splits = None, *, plot: Plot = None, replace: bool = False
    ) -> Answer:
        """Each component's singular value, and its residual as recomputed from the matrix."""
        check_plot(plot, replace)
        if not self.result.inputs:
            raise SelectionError(f"{self.name} was imported as vectors, with no singular values.")
        records = [
            {"split": part.label, "component": i, "singular_value": value, "residual": residual}
            for part in chosen_splits(split_factors(self.result), split)
            for i, (value, residual) in enumerate(
                zip(part.values.tolist(), part.residuals.tolist(), strict=True)
            )
        ]
        if plot is not None:
            from corpusstore.queries import figures

            figures.spectrum(records, self.name, self.source, plot, replace)
        return Answer(records, self.source)

    @takes(ViewSettings)
    def vectors(self, **settings: Any) -> Vectors:
        """The view U[:, drop : drop + dims] · S^power."""
        vectors = Vectors(self.name, self.result, ViewSettings.among(settings))
        vectors.parts()  # Refuses a view of components that are not stored.
        return vectors


@dataclass(frozen=True, repr=False, eq=False)
class Vectors(Labelled):
    """Word vectors. Without `split`, every split answers.

    >>> vectors.neighbours("king", n=5)
    >>> vectors.similarity("king", "queen")
    """

    view: ViewSettings

    @property
    def settings(self) -> dict[str, Any]:
        view = {name: value for name, value in asdict(self.view).items() if value is not None}
        return super().settings | view

    @property
    def factors(self) -> Factors:
        """The SVD of which these vectors are a view."""
        return Factors(self.name, self.result.as_kind(FactorsResult))

    @property
    def weights(self) -> Weights:
        """What these vectors were made from, which knows contexts, frequencies and passages."""
        result = self.result
        if not result.inputs:
            raise SelectionError(f"{self.name} was imported as vectors, so it has no counts.")
        counts = find(result.location, "counts", result.inputs[0])
        if counts is None:
            raise SelectionError(
                f"The counts behind {self.name}'s vectors are not in {result.location.address}; "
                "use the store that holds them."
            )
        weighting = WeightSettings.among(with_lists(result))
        if weighting.stop_contexts != NONE and not isinstance(weighting.stop_contexts, WordList):
            raise SelectionError(
                f"{result.location.address} lacks the --stop-contexts list of {self.name}'s "
                "vectors; use the store in which they were made."
            )
        return Weights(self.name, counts, weighting)

    def parts(self, split: Splits = None) -> Sequence[SplitVectors]:
        """The block readers of some splits, or of all."""
        factors = chosen_splits(split_factors(self.factors.result), split)
        return Parts(factors, lambda part: SplitVectors(replace(part), self.view))

    @Question
    def neighbours(
        self,
        *words: Words,
        n: int = 10,
        split: Splits = None,
        plus: Words = (),
        minus: Words = (),
        strict: bool = True,
        plot: Plot = None,
        replace: bool = False,
    ) -> Answer:
        """The `n` nearest words by cosine, for each word and split.

        Unless `strict`, a word without a vector gets an empty row instead of an error.

        >>> vectors.neighbours("king", minus="man", plus="woman")
        """
        check_plot(plot, replace)
        added, subtracted = flatten([plus]), flatten([minus])
        records: Iterable[Record] = nearest_words(
            self.labels, self.parts(split), flatten(words), n, added, subtracted, strict
        )
        if plot is not None:
            from corpusstore.queries import figures

            records = list(records)
            figures.neighbourhoods(records, self, plot, replace)
        return Answer(records, self.source)

    @Question
    def stability(
        self, *words: Words, n: int = 10, split: Splits = None, strict: bool = True
    ) -> Answer:
        """How far the splits agree on each word's `n` neighbours, and which most of them find."""
        records = neighbour_stability(self.labels, self.parts(split), flatten(words), n, strict)
        return Answer(records, self.source)

    @Question
    def similarity(
        self,
        pairs: str | Iterable[Sequence[str]],
        other: str | None = None,
        split: Splits = None,
        *,
        plot: Plot = None,
        replace: bool = False,
    ) -> Answer:
        """The cosine of two words, or of each of many pairs. Among many, unknown words give NaN."""
        check_plot(plot, replace)
        parts = self.parts(split)
        rows = pairs.to_numpy() if hasattr(pairs, "to_numpy") else pairs
        listed: list[Any] = list(rows) if other is None else [(pairs, other)]
        if not listed or not all(map(_is_pair, listed)):
            raise SettingError("Give two words, or a list of pairs of words.")
        if other is not None:
            require_vectors(self.labels, parts, listed[0])
        records = similarities.similarity(self.labels, parts, listed)
        if plot is not None:
            from corpusstore.queries import figures

            figures.across_splits(records, self, plot, replace)
        return Answer(records, self.source)

    @Question
    def similarity_of_pairs(
        self,
        pairs: Any,
        *,
        columns: ColumnChoice = None,
        split: Splits = None,
        by_split: bool = False,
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
            self.similarity.stream(
                zip(*stimuli.words, strict=True), None, split, plot=plot, replace=replace
            )
        records = similarities.of_pairs(self.labels, self.parts(split), stimuli, by_split)
        return Answer(records, self.source, stimuli.index)

    @Question
    def similarity_of_words(
        self,
        words: Any,
        *,
        columns: ColumnChoice = None,
        split: Splits = None,
        by_split: bool = False,
        matrix: bool = False,
        encoding: str | None = None,
    ) -> Answer:
        """Like `similarity_of_pairs`, for all pairs among a list of words.

        With `matrix`, your rows come back with a column for each word.
        """
        from corpusstore.queries.stimuli import read_stimuli

        stimuli, parts = read_stimuli(words, 1, columns, encoding), self.parts(split)
        records = similarities.of_words(self.labels, parts, stimuli, by_split, matrix)
        return Answer(records, self.source, stimuli.index if matrix else None)

    @Question
    def explain(self, word1: str, word2: str, n: int = 10, split: Splits = None) -> Answer:
        """The `n` shared contexts that add most to the cosine of the two words' weighted rows."""
        rows = self.rows
        records = similarities.explanation(rows.labels, rows.parts(split), [word1, word2], n)
        return Answer(records, rows.source)

    @property
    def rows(self) -> WeightedVectors:
        """The weighted rows behind these vectors."""
        return self.weights.vectors()

    def aligned(self, to: Side | str | int) -> Vectors:
        """These vectors, with each split turned onto the axes of `to`. Cosines stay as they are.

        `to` is one of these splits, "CORPUS" or "CORPUS:SPLIT" in this store, other vectors, or
        a pair (vectors, split).

        >>> export(vectors.aligned("0"), "split-1.txt", split="1")
        """
        one_split(self, self.splits[0])  # Refuses weighted rows.
        model, part = one_split(*(self._side(str(to)) if isinstance(to, str | int) else side(to)))
        return AlignedVectors(self.name, self.result, self.view, model, part)

    def to_pandas(
        self, split: SplitLabel = None, align_to: Side | str | None = None
    ) -> pd.DataFrame:
        """One split in memory, with a row for each word that has a vector."""
        from corpusstore.api import converting

        vectors = self if align_to is None else self.aligned(align_to)
        part = choose_split(vectors.parts(split), None)
        return data_frame(
            converting.vectors_frame(self.labels, part, self.view.drop), vectors.source
        )

    def to_gensim(self, split: SplitLabel = None, align_to: Side | str | None = None) -> Any:
        """One split as gensim's `KeyedVectors`."""
        from corpusstore.api import converting

        vectors = self if align_to is None else self.aligned(align_to)
        return converting.keyed_vectors(self.labels, choose_split(vectors.parts(split), None))

    def _side(self, address: str) -> tuple[Vectors, SplitLabel]:
        name, _, split = address.partition(":")
        location = self.result.location
        if address in self.splits or not (
            name in names.current(location) or result_with_key(location, name)
        ):
            return self, address
        if name == self.name:
            return self, split or None
        try:
            (found,) = matches(location, "factors", name, {}, labels_of(split or None))
        except AmbiguityError:
            raise SelectionError(
                f"{name} has several stored factors; in place of its name, give the key of one "
                f"from: corpusstore ls{location.option}"
            ) from None
        return Vectors(found.subject.name, found.result, self.view), split or None


@dataclass(frozen=True, repr=False, eq=False)
class AlignedVectors(Vectors):
    """Vectors on the axes of one split of `reference`."""

    reference: Vectors
    axes: SplitVectors

    @property
    def source(self) -> str:
        return f"{super().source}, aligned to split {self.axes.label} of {self.reference.source}"

    def parts(self, split: Splits = None) -> Sequence[SplitVectors]:
        shared = shared_targets(self.labels, self.reference.labels)
        factors = chosen_splits(split_factors(self.factors.result), split)
        return Parts(
            factors, lambda part: TurnedVectors(replace(part), self.view, self.axes, shared)
        )


@dataclass(frozen=True, repr=False, eq=False)
class WeightedVectors(Vectors):
    """Weighted rows as word vectors, without an SVD."""

    weighting: WeightSettings

    @property
    def settings(self) -> dict[str, Any]:
        return self.weights.settings | ({"dims": self.view.dims} if self.view.dims else {})

    @property
    def source(self) -> str:
        return descriptions.source(self.name, self.result, self.settings | {"rows": True})

    @property
    def weights(self) -> Weights:
        return Weights(self.name, self.result.as_kind(CountsResult), self.weighting)

    @property
    def rows(self) -> WeightedVectors:
        return self

    @property
    def factors(self) -> Factors:
        raise SettingError("Weighted rows have no factors; make some with svd(weights).")

    def parts(self, split: Splits = None) -> Sequence[WeightedRows]:  # type: ignore[override]
        return Parts(self.weights.parts(split), lambda part: WeightedRows(part, self.view.dims))


Side = Vectors | tuple[Vectors, SplitLabel]


def side(given: Any) -> tuple[Vectors, SplitLabel]:
    """Vectors and a split, from vectors alone or from such a pair."""
    vectors, split = given if isinstance(given, tuple) and len(given) == 2 else (given, None)
    if not isinstance(vectors, Vectors):
        raise SettingError(f"Expected vectors or (vectors, split), not {type(vectors).__name__}.")
    return vectors, split


def one_split(vectors: Vectors, split: SplitLabel) -> tuple[Vectors, SplitVectors]:
    """The split of an SVD that is one side of an alignment."""
    if isinstance(vectors, WeightedVectors):
        raise SettingError("Only the vectors of an SVD are aligned; make some with svd(weights).")
    if split is None and len(vectors.splits) > 1:
        raise SelectionError(
            f"{vectors.name} has several splits; name one, as in {vectors.name}:{vectors.splits[0]}"
            f" or, in Python, (vectors, {vectors.splits[0]!r})."
        )
    return vectors, choose_split(vectors.parts(split), None)


def _is_pair(pair: Any) -> bool:
    return is_several(pair) and [isinstance(word, str) for word in pair] == [True, True]

"""The handles of weights, factors and vectors, each of which leads to the others.

What only some questions need is imported when they are asked, so that the others start sooner.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

from corpusstore.api.handles.axis_questions import AxisQuestions
from corpusstore.api.handles.matrices import Matrix
from corpusstore.api.handles.parts import Parts
from corpusstore.api.handles.results import (
    Labelled,
    SplitLabel,
    Splits,
    chosen_splits,
    labels_of,
)
from corpusstore.api.handles.similarity_questions import SimilarityQuestions
from corpusstore.errors import SelectionError, SettingError
from corpusstore.matrix.lists import with_lists
from corpusstore.matrix.weights import WeightSettings
from corpusstore.queries import similarities
from corpusstore.queries.answers import Answer, Question, data_frame
from corpusstore.queries.plotting import Plot, check_plot
from corpusstore.selection import descriptions
from corpusstore.selection.matching import matches
from corpusstore.selection.splits import choose_split, places_of_splits
from corpusstore.selection.subjects import result_with_key
from corpusstore.selection.suggestions import AmbiguityError, uncounted
from corpusstore.settings import NONE, ViewSettings, WordList, option, takes
from corpusstore.storage import names
from corpusstore.storage.kinds import CountsResult, FactorsResult
from corpusstore.storage.manifests import find
from corpusstore.svd.factors import split_factors
from corpusstore.vectors.alignment import TurnedVectors, shared_targets
from corpusstore.vectors.view import SplitVectors
from corpusstore.vectors.weighted import WeightedRows

if TYPE_CHECKING:
    import pandas as pd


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
    """A truncated SVD of each split, or the one that all splits share."""

    result: FactorsResult

    @Question
    def singular_values(
        self, split: Splits = None, *, plot: Plot = None, replace: bool = False
    ) -> Answer:
        """Each component's singular value, and its residual as recomputed from the matrix."""
        check_plot(plot, replace)
        if not self.result.inputs:
            raise SelectionError(f"{self.name} was imported as vectors, with no singular values.")
        if self.result.shared_split is not None:
            places_of_splits([*self.splits, "all"], labels_of(split))
            split = None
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
        return Vectors(self.name, self.result, ViewSettings.among(settings)).checked()


@dataclass(frozen=True, repr=False, eq=False)
class Vectors(SimilarityQuestions, AxisQuestions):
    """Word vectors. Without `split`, every split answers.

    >>> vectors.neighbours("king", n=5)
    >>> vectors.similarity("king", "queen")
    """

    def checked(self) -> Self:
        """Refuses a view of components that are not stored."""
        for part in split_factors(self.factors.result):
            SplitVectors(part, self.view)
        return self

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
        if self.space and self.space.changes:
            if (counts := self.space.counts) is None:
                raise uncounted(self.name, self.space.counting, result.location)
        else:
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

    @Question
    def explain(self, word1: str, word2: str, n: int = 10, split: Splits = None) -> Answer:
        """The `n` shared contexts that add most to the cosine of the two words' weighted rows."""
        rows = self.rows
        records = similarities.explanation(rows.labels, rows.parts(split), [word1, word2], n)
        beyond = [option(name) for name in ("positions", "letters") if name in self.settings]
        note = f"; the window's contexts only, without {' or '.join(beyond)}" if beyond else ""
        return Answer(records, rows.source + note)

    @property
    def rows(self) -> WeightedVectors:
        """The weighted rows behind these vectors."""
        return self.weights.vectors()

    def aligned(self, to: Side | str | int) -> Vectors:
        """These vectors, with each split turned onto the axes of `to`. Cosines stay as they are.

        `to` is one of these splits, "CORPUS" or "CORPUS:SPLIT" in this store, other vectors, or
        a pair (vectors, split). Splits that share a space are on one set of axes already.

        >>> export(vectors.aligned("0"), "split-1.txt", split="1")
        """
        _require_svd(self)
        model, split = self._side(str(to)) if isinstance(to, str | int) else side(to)
        if model.shared:
            places_of_splits([*model.splits, "all"], labels_of(split))
        axes = model.pooled if model.shared else one_split(model, split)[1]
        if self.shared and (model.key, model.view) == (self.key, self.view):
            return self
        return AlignedVectors(self.name, self.result, self.view, model, axes, space=self.space)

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
        return Parts(
            self._factors(split),
            lambda part: TurnedVectors(replace(part), self.view, self.axes, shared),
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
    _require_svd(vectors)
    if split is None and len(vectors.splits) > 1:
        raise SelectionError(
            f"{vectors.name} has several splits; name one, as in {vectors.name}:{vectors.splits[0]}"
            f" or, in Python, (vectors, {vectors.splits[0]!r})."
        )
    return vectors, choose_split(vectors.parts(split), None)


def _require_svd(vectors: Vectors) -> None:
    if isinstance(vectors, WeightedVectors):
        raise SettingError("Only the vectors of an SVD are aligned; make some with svd(weights).")

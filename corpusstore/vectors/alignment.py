"""Turning one set of vectors onto the axes of another."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from corpusstore.errors import SelectionError
from corpusstore.matrix.labels import Labels
from corpusstore.settings import ViewSettings
from corpusstore.svd.factors import SplitFactors
from corpusstore.vectors.space import Dense, Numbers, unit
from corpusstore.vectors.view import SplitVectors


class SharedAxes(NamedTuple):
    """Axes that two sets of vectors share. `left` turns the first onto them, `right` the second."""

    left: Dense
    right: Dense


def anchors(dims: int) -> int:
    """On how many of the commonest shared words an alignment of `dims` components rests."""
    return max(5000, 2 * dims)


def shared_targets(one: Labels, other: Labels) -> Numbers:
    """Each side's numbers of the words that both hold, in the order of `other`."""
    own = one.numbers_of(other.targets)
    return np.array([own[own >= 0], np.flatnonzero(own >= 0)])


def held_by_both(one: SplitVectors, other: SplitVectors, shared: Numbers) -> Numbers:
    """Those of the `shared` targets that both splits store and hold often enough."""
    return shared[:, one.usable[shared[0]] & other.usable[shared[1]]]


def axes_between(vectors: SplitVectors, reference: SplitVectors, shared: Numbers) -> SharedAxes:
    """Judged by their commonest `shared` targets."""
    # Twice as many as are needed, since some may turn out to be missing.
    own, theirs = held_by_both(vectors, reference, shared)[:, : 2 * anchors(reference.dims)]
    return procrustes(vectors.vectors(own), reference.vectors(theirs))


def procrustes(vectors: Dense, reference: Dense) -> SharedAxes:
    """The axes on which `vectors` come closest to `reference`, row for row.

    Rows are scaled to unit length first, and those that either side lacks (NaN) are left out.
    """
    if vectors.shape[1] != reference.shape[1]:
        raise SelectionError(
            f"Vectors of {vectors.shape[1]} and {reference.shape[1]} components cannot be aligned; "
            f"give --dims {min(vectors.shape[1], reference.shape[1])}."
        )
    lengths = np.linalg.norm(vectors, axis=1) * np.linalg.norm(reference, axis=1)
    shared = np.flatnonzero(lengths > 0)[: anchors(vectors.shape[1])]
    if len(shared) < vectors.shape[1]:
        raise SelectionError(
            f"{len(shared)} shared words are too few to align {vectors.shape[1]} components; "
            "give fewer --dims."
        )
    ones, others = unit(vectors[shared]), unit(reference[shared])
    left, _, right = np.linalg.svd(ones.T @ others)
    return SharedAxes(left, right.T)


class TurnedVectors(SplitVectors):
    """One split's vectors on the axes of `reference`, with which it has `shared` targets."""

    def __init__(
        self, factors: SplitFactors, view: ViewSettings, reference: SplitVectors, shared: Numbers
    ) -> None:
        super().__init__(factors, view)
        self._reference, self._shared = reference, shared

    def vectors(self, targets: Numbers) -> Dense:
        return super().vectors(targets) @ self._rotation

    def blocks(self) -> Iterator[tuple[Numbers, Dense]]:
        for targets, block in super().blocks():
            yield targets, block @ self._rotation.astype(block.dtype)

    @cached_property
    def _rotation(self) -> Dense:
        if not self.dims:
            return np.empty((0, 0))
        own = SplitVectors(self.factors.pooled, self.view)
        axes = axes_between(own, self._reference, self._shared)
        return axes.left @ axes.right.T

"""Turning one set of vectors onto the axes of another."""

import numpy as np

from corpusstore.errors import SelectionError
from corpusstore.vectors.view import Dense


def anchors(dims: int) -> int:
    """On how many of the commonest shared words an alignment of `dims` components rests."""
    return max(5000, 2 * dims)


def procrustes(vectors: Dense, reference: Dense) -> Dense:
    """The orthogonal R that brings `vectors @ R` closest to `reference`, row for row.

    Rows are scaled to unit length first, and those that either side lacks (NaN) are left out.
    """
    if vectors.shape[1] != reference.shape[1]:
        raise SelectionError(
            f"Vectors of {vectors.shape[1]} and {reference.shape[1]} components cannot be aligned; "
            f"pass dims={min(vectors.shape[1], reference.shape[1])}."
        )
    lengths = np.linalg.norm(vectors, axis=1) * np.linalg.norm(reference, axis=1)
    shared = np.flatnonzero(lengths > 0)[: anchors(vectors.shape[1])]
    if len(shared) < vectors.shape[1]:
        raise SelectionError(
            f"{len(shared)} shared words are too few to align {vectors.shape[1]} components; "
            "pass fewer dims."
        )
    left, _, right = np.linalg.svd((vectors[shared] / lengths[shared, None]).T @ reference[shared])
    return left @ right

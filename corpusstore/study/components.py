"""The contexts behind each component of an SVD."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from corpusstore.api.handles import Vectors, Weights
from corpusstore.compute.budget import Budget
from corpusstore.errors import SelectionError
from corpusstore.selection.matching import keeps_chosen_words
from corpusstore.selection.splits import choose_split
from corpusstore.settings import Resources, takes
from corpusstore.svd.factors import SplitFactors
from corpusstore.vectors.space import Dense


@takes(Resources)
def components(vectors: Sequence[Vectors], *, n: int = 8, **settings: Any) -> pd.DataFrame:
    """For each component of the view, the `n` contexts of largest loading, either way.

    Components count from 1. Where sides were counted apart, each side has its own list.

    >>> components([factors.vectors(dims=5)])
    """
    records = []
    for model in vectors:
        if keeps_chosen_words(model.result):
            raise SelectionError("Contexts follow from every word's vector; leave out --keep.")
        if "letters" in model.settings:
            raise SelectionError("Letter n-grams hide the contexts' loadings; use --letters 0.")
        weights = model.weights
        choose_split(weights.parts(), None)
        factors = SplitFactors(model.factors.result, 0)
        first = model.view.drop
        dims, size = model.parts()[0].dims, sum(weights.parts()[0].shape)
        Budget.of(Resources.among(settings)).share("Components", 0, 16 * dims * size)
        loadings = _right_vectors(weights, factors, slice(first, first + dims))
        labels = weights.labels.contexts
        sides = ["left", "right"] if weights.parts()[0].sides == 2 else ["all"]
        for component, column in enumerate(loadings.T, first + 1):
            for offset, side in enumerate(sides):
                own = np.arange(offset, len(labels), len(sides))
                top = own[np.argsort(-np.abs(column[own]), kind="stable")[:n]]
                for place, context in enumerate(top, 1):
                    word = (
                        labels[context].rpartition(":")[0] if len(sides) == 2 else labels[context]
                    )
                    records.append((model.name, component, side, place, word, column[context]))
    columns = ["corpus", "component", "contexts", "place", "word", "loading"]
    return pd.DataFrame(records, columns=columns).set_index(columns[:4])


def _right_vectors(weights: Weights, factors: SplitFactors, chosen: slice) -> Dense:
    """V = Mᵀ U S⁻¹, a block of rows at a time."""
    matrix, values = weights.parts()[0], factors.values[chosen]
    left = np.zeros((matrix.shape[0], len(values)), np.float32)
    for targets, u in factors.blocks():
        left[targets] = u[:, chosen]
    right = np.zeros((matrix.shape[1], len(values)))
    for rows in map(matrix.weighted, matrix.blocks):
        right += rows.to_scipy(len(right)).T @ left[rows.start : rows.stop]
    return right / values

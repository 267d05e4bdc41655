"""Dot products between sparse rows that are stored by column, added in place.

A sweep asks for a few more columns at each step. SciPy would spend far longer on making a matrix
of those, and one of their products, than on multiplying.
"""

import numpy as np
from numpy.typing import NDArray

from corpusstore.compute.kernels import kernel
from corpusstore.tasks.task import Values
from corpusstore.vectors.space import Numbers


@kernel
def add_all_products(
    indptr: NDArray[np.integer], words: NDArray[np.integer], values: Values, dots: Values
) -> None:
    """Add these columns' part of every word's product with every word."""
    for column in range(len(indptr) - 1):
        for i in range(indptr[column], indptr[column + 1]):
            word, value = words[i], values[i]
            for j in range(indptr[column], indptr[column + 1]):
                dots[word, words[j]] += value * values[j]


@kernel
def add_item_products(
    indptr: NDArray[np.integer],
    words: NDArray[np.integer],
    values: Values,
    items: Numbers,
    order: Numbers,
    starts: Numbers,
    dots: Values,
) -> None:
    """Add these columns' part of the products of each item's first word with its others.

    The items that begin with word w are `order[starts[w] : starts[w + 1]]`.
    """
    dense = np.zeros(len(starts) - 1)
    for column in range(len(indptr) - 1):
        for i in range(indptr[column], indptr[column + 1]):
            dense[words[i]] = values[i]
        for i in range(indptr[column], indptr[column + 1]):
            for place in range(starts[words[i]], starts[words[i] + 1]):
                item = order[place]
                for other in range(dots.shape[1]):
                    dots[item, other] += values[i] * dense[items[item, other + 1]]
        for i in range(indptr[column], indptr[column + 1]):
            dense[words[i]] = 0

"""Information overlap: how much of one model's variance another explains, by group of words."""

import os
import re
from collections.abc import Sequence
from functools import partial, reduce
from itertools import permutations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from corpusstore.api.handles import Vectors
from corpusstore.catalog.lookup import local_file
from corpusstore.compute.run import Run
from corpusstore.errors import InputError, SettingError
from corpusstore.selection.splits import choose_split
from corpusstore.settings import Resources, takes
from corpusstore.tables.headers import plain_name
from corpusstore.tables.reading import read_table
from corpusstore.tables.rows import line_error
from corpusstore.vectors.space import Dense

NORMS = "concreteness"
MIN_WORDS = 10
_COLUMNS = "word", "concm", "subtlex", "dompos"
_GROUPING = re.compile(r"[.,'\s](?=\d{3})")
# Ridge penalties, in units of the mean eigenvalue of the predictors' Gram matrix.
_PENALTIES = 1e-4, 1e-2, 0.1, 0.3, 1, 3, 10, 1000
# For each group, all its words, best first, and how many of them are taken.
Groups = dict[str, tuple[list[str], int]]


def read_norms(norms: str | os.PathLike[str]) -> Groups:
    """The groups of a table with Brysbaert's columns: Word, Conc.M, SUBTLEX and Dom_Pos."""
    path = Path(local_file(norms, "norms"))
    _, header, rows = read_table(
        path,
        len(_COLUMNS),
        is_header=lambda cells, _: set(_COLUMNS) <= set(map(plain_name, cells)),
    )
    if header is None:
        raise InputError(f"{path} needs a header with the columns Word, Conc.M, SUBTLEX, Dom_Pos.")
    columns = [list(map(plain_name, header.cells)).index(name) for name in _COLUMNS]
    classes: dict[str, list[tuple[str, float, float]]] = {"noun": [], "adjective": [], "verb": []}
    for row in rows:
        word, concreteness, frequency, kind = map(row.cell, columns)
        if (kind := kind.lower().rstrip(".")) in classes:
            try:
                numbers = float(concreteness.replace(",", ".")), int(_GROUPING.sub("", frequency))
            except ValueError:
                raise line_error(
                    path, row.line, "Conc.M is no number, or SUBTLEX no count", "correct it."
                ) from None
            classes[kind].append((word, *numbers))

    def ranked(kind: str, column: int, sign: int) -> list[str]:
        # Many ratings are equal, and among those the commoner word goes first.
        listed: list[Any] = classes[kind]
        return [e[0] for e in sorted(listed, key=lambda e: (sign * e[column], -e[2], e[0]))]

    return {
        "concrete nouns": (ranked("noun", 1, -1), 1000),
        "abstract nouns": (ranked("noun", 1, 1), 1000),
        "adjectives": (ranked("adjective", 2, -1), 1000),
        "verbs": (ranked("verb", 2, -1), 600),
    }


@takes(Resources)
def overlap(
    vectors: Sequence[Vectors], *, norms: str | os.PathLike[str] | Groups = NORMS, **settings: Any
) -> pd.DataFrame:
    """The share of each `other` model that a corpus's explains, and the corpora's Isomap.

    A group is left out where the models have fewer than ten of its words in common.

    >>> overlap([wiki_vectors, books_vectors, tweet_vectors])
    """
    if len(vectors) < 2:
        raise SettingError("Overlap is between models; give at least two.")
    groups = norms if isinstance(norms, dict) else read_norms(norms)
    parts = [choose_split(model.parts(), None) for model in vectors]
    labels = [pd.Index(model.labels.targets) for model in vectors]
    common = reduce(lambda one, other: one.intersection(other, sort=False), labels)
    records = []
    with Run(Resources.among(settings)) as run:
        dims = max(part.dims for part in parts)
        pairs, cells = list(permutations(range(len(parts)), 2)), len(common) * dims
        run.plan("Overlap", 28 * cells + 250 * dims**2, 4 * len(parts) * cells)
        run.begin("Overlap", (len(groups) + 1) * len(pairs))
        rows = [
            part.vectors(own.get_indexer(common)).astype(np.float32)
            for part, own in zip(parts, labels, strict=True)
        ]
        present = np.all([np.isfinite(each).all(axis=1) for each in rows], axis=0)
        places = {"all common words": np.flatnonzero(present)}
        for group, (words, size) in groups.items():
            found = pd.unique(common.get_indexer(vectors[0].labels.as_targets(words)))
            found = found[found >= 0]
            # So that a small vocabulary does not give the same nouns as concrete and abstract.
            found = found[present[found]]
            places[group] = found[: min(size, len(found) // 2) if "nouns" in group else size]

        def explain(own: Dense, pair: tuple[int, ...]) -> float:
            run.advance()
            return explained_variance(*(rows[each][own] for each in pair))

        for group, own in places.items():
            if len(own) < MIN_WORDS:
                continue
            shares = np.eye(len(rows))
            shares[~np.eye(len(rows), dtype=bool)] = run.map(partial(explain, own), pairs)
            for model, row, place in zip(vectors, shares, isomap(shares), strict=True):
                for other, share in zip(vectors, row, strict=True):
                    records.append((group, model.name, other.name, share, len(own), *place))
    if not records:
        raise SettingError(f"These models share under {MIN_WORDS} words; compare others.")
    columns = ["group", "corpus", "other", "overlap", "shared_words", "isomap_1", "isomap_2"]
    return pd.DataFrame(records, columns=columns).set_index(columns[:3])


def explained_variance(predictors: Dense, predicted: Dense) -> float:
    """By ridge regression, with each word left out in turn, at the best penalty.

    A word's error when left out is its residual over one less its leverage.
    """
    # With few words to a dimension, leverages come too near 1 for float32.
    dtype = np.float32 if len(predictors) > 4 * predictors.shape[1] else np.float64
    x, y = (
        np.subtract(a, a.mean(axis=0, dtype=float), dtype=dtype) for a in (predictors, predicted)
    )
    squares, axes = np.linalg.eigh((x.T @ x).astype(float))
    x = x @ axes.astype(dtype)
    products, errors = x.T @ y, []
    for penalty in np.multiply(_PENALTIES, squares.sum() / min(x.shape)):
        inverses = (1 / (squares.clip(0) + penalty)).astype(dtype)
        leverages = 1 / len(x) + np.square(x) @ inverses
        residuals = np.square(y - x @ (inverses[:, None] * products)).sum(axis=1, dtype=float)
        errors.append(np.sum(residuals / np.square(1 - leverages)))
    return float(1 - min(errors) / np.square(y).sum(dtype=float))


def isomap(shares: Dense) -> Dense:
    """Two coordinates for each row, under cosine distance."""
    from sklearn.manifold import Isomap

    embedding = Isomap(n_neighbors=min(5, len(shares) - 1), n_components=2, metric="cosine")
    places = embedding.fit_transform(shares)
    # Signs are arbitrary, so all maps get the same: the first model above, the second right.
    return places * np.where([places[1, 0] < 0, places[0, 1] < 0], -1, 1)

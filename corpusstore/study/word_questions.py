"""Analyses that put a question about words to each corpus's vectors, split by split."""

from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd

from corpusstore.api.handles import Vectors
from corpusstore.errors import SelectionError, SettingError, UnknownWordError
from corpusstore.queries.stimuli import read_stimuli
from corpusstore.settings import Resources, takes

Pairs = Sequence[Sequence[str]]
Words = Sequence[str]


def read_texts(path: str) -> list[tuple[str, ...]]:
    return list(zip(*read_stimuli(path, 2, sentences=True).words, strict=True))


@takes(Resources)
def similarity(
    vectors: Sequence[Vectors], pairs: Pairs, cluster: str | None = None, **_: Any
) -> pd.DataFrame:
    """The similarity of each pair of words in each split.

    >>> similarity([vectors.grouped("year:20")], [("security", "social")], cluster="name")
    """
    table = _of_each(vectors, lambda each: each.similarity(pairs, cluster=cluster))
    names = table.pop("word1") + " – " + table.pop("word2")
    return _indexed(table.assign(pair=names), "pair", "split")


@takes(Resources)
def neighbours(
    vectors: Sequence[Vectors], words: Words, n: int = 10, cluster: str | None = None, **_: Any
) -> pd.DataFrame:
    """The `n` nearest words in each split."""
    table = _of_each(vectors, lambda it: it.neighbours(words, n=n, cluster=cluster, strict=False))
    places = table.groupby(["corpus", "word", "split"]).cumcount() + 1
    table = table.assign(place=places, neighbour=table["neighbour"].fillna(""))
    return _indexed(table, "word", "split", "place")


@takes(Resources)
def axis(
    vectors: Sequence[Vectors],
    words: Words,
    plus: Words,
    minus: Words,
    cluster: str | None = None,
    **_: Any,
) -> pd.DataFrame:
    """Each word's position between two lists, in each split."""
    options: dict[str, Any] = {"plus": plus, "minus": minus, "cluster": cluster, "strict": False}
    return _indexed(_of_each(vectors, lambda each: each.axis(words, **options)), "word", "split")


@takes(Resources)
def weat(
    vectors: Sequence[Vectors],
    x: Words,
    y: Words,
    a: Words,
    b: Words,
    cluster: str | None = None,
    **_: Any,
) -> pd.DataFrame:
    """The Word Embedding Association Test, in each split."""
    return _indexed(_of_each(vectors, lambda each: each.weat(x, y, a, b, cluster=cluster)), "split")


@takes(Resources)
def regress(
    vectors: Sequence[Vectors], words: Words, fields: str, cluster: str | None = None, **_: Any
) -> pd.DataFrame:
    """The effect of each of `fields` on each word's uses."""
    table = _of_each(
        vectors, lambda it: it.regress(words, on=fields, cluster=cluster, strict=False)
    )
    return _indexed(table.fillna({"covariate": "", "term": ""}), "word", "covariate", "term")


@takes(Resources)
def text_similarity(vectors: Sequence[Vectors], texts: Pairs, **_: Any) -> pd.DataFrame:
    """The similarity of each pair of sentences, which are numbered from 1."""
    table = _of_each(vectors, lambda each: each.similarity_of_texts(texts, columns=[1, 2]))
    table["pair"] = table.groupby(["corpus", "split"]).cumcount() + 1
    return _indexed(table, "pair", "split")


def _of_each(vectors: Sequence[Vectors], ask: Callable[[Vectors], pd.DataFrame]) -> pd.DataFrame:
    """A model that cannot answer leaves the analysis out, and not the rest of the report."""
    try:
        return pd.concat([ask(it).assign(corpus=it.name) for it in vectors], ignore_index=True)
    except (SelectionError, UnknownWordError) as error:
        raise SettingError(str(error)) from None


def _indexed(table: pd.DataFrame, *keys: str) -> pd.DataFrame:
    """A stored column holds either text or numbers, among which a gap is NaN."""
    table = table.set_index(["corpus", *keys])
    numbers = table.columns.difference(["neighbour", "text1", "text2"])
    return table.astype(dict.fromkeys(numbers, float))

"""A word's contexts in several corpora and splits, side by side."""

from collections.abc import Iterable, Mapping

from corpusstore.api.handles import Matrix, Splits, Words
from corpusstore.api.handles.results import flatten, sources_of
from corpusstore.errors import SettingError
from corpusstore.queries import associations
from corpusstore.queries.answers import Answer, Question


@Question
def side_by_side(
    matrices: Matrix | Iterable[Matrix] | Mapping[str, Matrix],
    *words: Words,
    n: int = 10,
    split: Splits = None,
    min_pairs: int | None = None,
) -> Answer:
    """The words' `n` best contexts in any corpus and split, with a column for each of those.

    >>> side_by_side([wiki_weights, books_weights], "cell")
    """
    values = matrices.values() if isinstance(matrices, Mapping) else matrices
    every = list(values) if isinstance(values, Iterable) else [values]
    if not every or not all(isinstance(each, Matrix) for each in every):
        raise SettingError("side_by_side() takes counts or weights; use count() or weight().")
    named = matrices if isinstance(matrices, Mapping) else {each.name: each for each in every}
    if len(named) < len(every):
        raise SettingError("Columns are labelled by corpus; give one matrix of each.")
    sides = {name: (each.labels, each.parts(split)) for name, each in named.items()}
    found = associations.side_by_side(sides, flatten(words), n, min_pairs)
    return Answer(found, sources_of(every))

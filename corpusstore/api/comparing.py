"""Splits or corpora set against each other, to find the words whose use differs."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from corpusstore.api import comparison_sides
from corpusstore.api.destinations import StoreLike, locate
from corpusstore.api.handles import Vectors, Words
from corpusstore.api.handles.results import SplitLabel, flatten
from corpusstore.api.handles.vectors import Side, one_split, side
from corpusstore.api.joint_spaces import CorpusSide, joint_space, joint_space_serves
from corpusstore.api.store import open_store
from corpusstore.errors import SelectionError, SettingError
from corpusstore.queries.answers import Answer, Question
from corpusstore.queries.changes import Asked, aligned_records, unit_of_chance, use_records
from corpusstore.selection.groups import VECTOR_GROUPS
from corpusstore.settings import PresetSettings, Resources, SvdSettings, given, takes
from corpusstore.vectors.change.sides import ComparedText, Sides
from corpusstore.vectors.groups import without_overlap


@Question
@takes(Resources)
def compare(
    a: Side,
    b: Side | Words = (),
    *words: Words,
    n: int | None = 20,
    neighbours: int = 5,
    passages: int = 1,
    cluster: str | None = None,
    space: str | None = None,
    store: StoreLike | None = None,
    **settings: Any,
) -> Answer:
    """The `n` words whose use differs most between `a` and `b` (all for None), or just `words`.

    A side is vectors, or a pair (vectors, split). Without a second side, all splits of `a` are
    compared. The unit of chance is the document, or the metadata field `cluster`. Two corpora are
    factorised jointly into `store`, by default that of `a`, unless `space` is "separate".

    >>> compare((vectors, "1840-1859"), (vectors, "1980-1999"), cluster="name")
    >>> compare(vectors, "union", "state")
    """
    is_side = isinstance(b[0] if isinstance(b, tuple) and b else b, Vectors)
    asked = Asked(flatten(words if is_side else (b, *words)), n, neighbours, passages)
    comparison = _Comparison(asked, cluster, store, settings)
    if not is_side:
        return comparison.of_all_splits(a)
    return comparison.of_vectors(side(a), side(b), SvdSettings.among({"space": space}).space)


@Question
@takes(*VECTOR_GROUPS, Resources, PresetSettings)
def compare_by_name(
    store: StoreLike | None,
    *arguments: Words,
    corpus: str | None = None,
    n: int | None = 20,
    neighbours: int = 5,
    passages: int = 1,
    cluster: str | None = None,
    into: StoreLike | None = None,
    **settings: Any,
) -> Answer:
    """`compare` for two sides that are given as NAME, NAME:SPLIT or SPLIT, and then any words.

    Without sides, all splits of `corpus` are compared. Several words then need `split_by`, or
    must come as a list, so that they are not taken for sides.
    The built model serves where it fits `settings`. What has to be computed goes to `into`.

    >>> compare_by_name("work.zarr", "Jane Austen", "Mark Twain", split_by="author")
    >>> compare_by_name("work.zarr", "union", "state", split_by="year:20")
    """
    finder = comparison_sides.Finder(open_store(store), corpus, into, settings)
    located = finder.locate(arguments)
    asked = Asked(flatten(arguments[len(located) :]), n, neighbours, passages)
    comparison = _Comparison(asked, cluster, into, given(settings, Resources))
    if not located:
        return comparison.of_all_splits(finder.split_vectors())
    if corpora := finder.corpora(*located):
        return comparison.of_corpora(*corpora)
    first, second = finder.vectors(*located)
    return comparison.of_vectors(first, second, settings.get("space"))


class _Comparison:
    """One question, and the way to its answer for each kind of sides."""

    def __init__(
        self, asked: Asked, cluster: str | None, store: StoreLike | None, resources: dict[str, Any]
    ) -> None:
        self._asked, self._cluster, self._store, self._resources = asked, cluster, store, resources

    def of_all_splits(self, given: Side) -> Answer:
        vectors, split = side(given)
        if split is not None or len(vectors.splits) < 2:
            raise comparison_sides.one_side_only(vectors.name)
        uses = vectors.uses(self._cluster)
        labels = uses.groups.labels
        text = ComparedText(uses.text, uses.groups, np.arange(len(labels)))
        source = f"all {len(labels):,} splits of {vectors.source}"
        return self._of_uses(vectors, Sides(uses.model, [text], labels), source, names_splits=True)

    def of_vectors(
        self, a: tuple[Vectors, SplitLabel], b: tuple[Vectors, SplitLabel], space: str | None
    ) -> Answer:
        (first, one), (second, other) = one_split(*a), one_split(*b)
        labels = one.label, other.label
        if (first.source, one.label) == (second.source, other.label):
            raise SelectionError("Both sides are the same vectors; name two splits or corpora.")
        source = _source([first.source, second.source], labels)
        if (first.key, first.view) == (second.key, second.view) and _has_uses(first, second):
            uses = first.uses(self._cluster)
            others = uses if first.source == second.source else second.uses(self._cluster)
            groups = [uses.groups, others.groups]
            if others is not uses:
                groups, shared = without_overlap(groups, labels)
                if shared:
                    source += f"; documents in both, which one side at most keeps: {shared:,}"
            sides = Sides.between(uses.model, [uses.text, others.text], groups, labels)
            return self._of_uses(first, sides, source)
        if joint_space_serves(first.result, second.result, space):
            return self.of_corpora(
                CorpusSide.of(first, one.label), CorpusSide.of(second, other.label)
            )
        if self._cluster:
            raise SettingError("Vectors that were made apart are not tested; leave out --cluster.")
        records = aligned_records([first.labels, second.labels], [one, other], self._asked)
        return Answer(records, f"{source}; 1 - cosine after alignment, which has no test")

    def of_corpora(self, a: CorpusSide, b: CorpusSide) -> Answer:
        vectors, sides = joint_space(a, b, self._cluster, self._store, self._resources)
        source = _source([a.source, b.source], [a.split, b.split])
        return self._of_uses(vectors, sides, f"{source}; in the space of {vectors.source}")

    def _of_uses(
        self, vectors: Vectors, sides: Sides, source: str, names_splits: bool = False
    ) -> Answer:
        # Only this needs Numba and Dask.
        from corpusstore.vectors.change.comparison import compare_uses

        location = vectors.result.location if self._store is None else locate(self._store)
        request, resources = self._asked.request(vectors.labels), Resources.among(self._resources)
        found = compare_uses(sides, vectors.pooled, request, location, resources)
        records = use_records(vectors.labels, sides, found, self._asked, names_splits)
        return Answer(records, f"{source}; {unit_of_chance(sides)}")


def _has_uses(*models: Vectors) -> bool:
    """Whether these lie in one space, and their text is at hand."""
    spaces = [each.space for each in models if each.space]
    return bool(spaces) and spaces[0].has_text


def _source(sources: Sequence[str], splits: Sequence[str]) -> str:
    if sources[0] == sources[1]:
        return f"split {splits[0]} against {splits[1]} of {sources[0]}"
    return "; against ".join(
        source if split == "all" else f"split {split} of {source}"
        for source, split in zip(sources, splits, strict=True)
    )

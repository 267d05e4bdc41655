"""Two splits or corpora set against each other, to find the words whose use differs."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from corpusstore.api import stages
from corpusstore.api.comparison_sides import find_side
from corpusstore.api.destinations import StoreLike
from corpusstore.api.handles import Counts, Vectors, Weights, Words
from corpusstore.api.handles.results import flatten
from corpusstore.api.handles.vectors import Side, one_split, side
from corpusstore.api.store import open_store
from corpusstore.errors import SelectionError, SettingError, UnknownWordError
from corpusstore.matrix.origins import as_counted
from corpusstore.matrix.weights import WeightSettings
from corpusstore.queries.answers import Answer, Question
from corpusstore.queries.records import check_count, from_columns, optional_frequencies
from corpusstore.queries.words import note_kept, require_vectors
from corpusstore.selection.groups import VECTOR_GROUPS
from corpusstore.selection.matching import keeps_chosen_words
from corpusstore.settings import Resources, given, option, takes
from corpusstore.vectors.alignment import held_by_both, shared_targets
from corpusstore.vectors.change import Drift
from corpusstore.vectors.space import Numbers
from corpusstore.vectors.view import SplitVectors

# Neighbours of which the overlap is measured.
OVERLAP = 25
# With fewer shared words than this for each component, a rotation could fit any of them.
WORDS_PER_COMPONENT = 4
# Sides that differ in these differ by method, which shuffling their documents cannot imitate.
_ALIKE = (
    *(
        "window",
        "side",
        "distance",
        "stem",
        "lemmatise",
        "phrases",
        "delete",
        "subsample",
        "power",
        "drop",
    ),
    *(each.name for each in fields(WeightSettings)),
)
_log = logging.getLogger("corpusstore")


@Question
@takes(Resources)
def compare(
    a: Side,
    b: Side,
    *words: Words,
    n: int | None = 20,
    neighbours: int = 5,
    control: bool = True,
    seed: int = 0,
    store: StoreLike | None = None,
    **settings: Any,
) -> Answer:
    """The `n` words whose use differs most between `a` and `b` (all for None), or just `words`.

    A side is vectors, or a pair (vectors, split). The control deals both sides' documents out at
    random, and is counted and factorised into `store`, by default that of `a`.

    >>> compare((vectors, "Jane Austen"), (vectors, "Mark Twain"))
    """
    _check_counts(n, neighbours)
    pair = _paired(a, b)
    chosen = _asked(pair, asked) if (asked := flatten(words)) else None
    drift = pair.drift()
    shuffled, chance = None, None
    try:
        if control:
            shuffled = _control(pair, seed, store, settings)
            chance = shuffled.drift()
    except SelectionError as error:
        shuffled = None
        _log.warning("No control is possible, so no word is marked as changed: %s", error)
    scores = drift.scores(chance)
    if chosen is None:
        chosen = np.argsort(-scores, kind="stable")[: np.isfinite(scores).sum()][:n]
    nearest = pair.nearest(chosen, max(neighbours, OVERLAP))
    nothing = [math.nan] * len(chosen)
    columns: dict[str, Any] = {
        "word": pair.models[0].labels.targets[pair.shared[0, chosen]],
        "distance": drift.distances[chosen].tolist(),
        "control": chance.distances[chosen].tolist() if chance else nothing,
        "score": scores[chosen].tolist(),
        "changed": (scores[chosen] > chance.bar).tolist() if chance else [None] * len(chosen),
        "overlap": _overlaps(nearest),
        "control_overlap": _overlaps(shuffled.nearest(chosen, OVERLAP)) if shuffled else nothing,
    }
    for name, part, own in zip("ab", pair.parts, pair.shared, strict=True):
        columns[f"frequency_{name}"] = optional_frequencies(part.frequencies[own[chosen]])
    for name, found in zip("ab", nearest, strict=True):
        columns[f"neighbours_{name}"] = [each[:neighbours] for each in found]
    return Answer(from_columns(columns), _source(a, b))


@Question
@takes(*VECTOR_GROUPS, Resources)
def compare_by_name(
    store: StoreLike | None,
    a: str,
    b: str,
    *words: Words,
    n: int | None = 20,
    neighbours: int = 5,
    control: bool = True,
    into: StoreLike | None = None,
    **settings: Any,
) -> Answer:
    """`compare` for sides that are given as NAME, NAME:SPLIT or SPLIT.

    The built model serves where it fits `settings`. What has to be computed goes to `into`.

    >>> compare_by_name("work.zarr", "Jane Austen", "Mark Twain", split_by="author")
    """
    _check_counts(n, neighbours)  # Before any long work.
    first, second = (find_side(open_store(store), each, into, settings) for each in (a, b))
    resources = given(settings, Resources)
    return compare.stream(
        first, second, *words, n=n, neighbours=neighbours, control=control, store=into, **resources
    )


def _check_counts(n: int | None, neighbours: int) -> None:
    check_count(1 if n is None else n)
    check_count(neighbours, "--neighbours")


def _source(a: Side, b: Side) -> str:
    (first, one), (second, other) = (one_split(*side(each)) for each in (a, b))
    if first.source == second.source:
        return f"split {one.label} against {other.label} of {first.source}"
    return "; against ".join(
        model.source if part.label == "all" else f"split {part.label} of {model.source}"
        for model, part in ((first, one), (second, other))
    )


@dataclass(frozen=True)
class _Pair:
    """Two splits, and their target numbers of the words that are compared."""

    models: tuple[Vectors, Vectors]
    parts: tuple[SplitVectors, SplitVectors]
    shared: Numbers

    def drift(self) -> Drift:
        return Drift.between(*self.parts, self.shared)

    def nearest(self, chosen: Numbers, count: int) -> list[list[list[str]]]:
        """For each side, the neighbours of each chosen word."""
        return [
            [model.labels.targets[others].tolist() for others, _ in part.neighbours(own, count)]
            for model, part, own in zip(
                self.models, self.parts, self.shared[:, chosen], strict=True
            )
        ]


def _paired(a: Side, b: Side) -> _Pair:
    """The two sides, cut to the components that both have and their shared words can align."""
    (first, one), (second, other) = one_split(*side(a)), one_split(*side(b))
    if (first.key, one.label) == (second.key, other.label):
        raise SelectionError("Both sides are the same vectors; name two splits or corpora.")
    shared = held_by_both(one, other, shared_targets(first.labels, second.labels))
    # Commonest first within these two splits, where the rarer side counts.
    least = np.minimum(one.frequencies[shared[0]], other.frequencies[shared[1]])
    shared = shared[:, np.argsort(-least, kind="stable")]
    dims = min(one.dims, other.dims, shared.shape[1] // WORDS_PER_COMPONENT)
    if dims < 2:
        kept = keeps_chosen_words(first.result) or keeps_chosen_words(second.result)
        raise SelectionError(
            f"The two sides share {shared.shape[1]} words in {min(one.dims, other.dims)} "
            "components, too few to align; "
            + ("add --keep none." if kept else "use more text, --dims or --rank.")
        )
    if dims < max(one.dims, other.dims):
        _log.warning(
            "Comparing in %d components, as the sides have %d and %d and share %s words.",
            *(dims, one.dims, other.dims, f"{shared.shape[1]:,}"),
        )
    for model in {each.key: each for each in (first, second)}.values():
        note_kept(model.result)
    cut = [SplitVectors(part.factors, replace(part.view, dims=dims)) for part in (one, other)]
    return _Pair((first, second), (cut[0], cut[1]), shared)


def _asked(pair: _Pair, words: Sequence[str]) -> Numbers:
    """The places of `words` among the shared ones."""
    for model, part in zip(pair.models, pair.parts, strict=True):
        try:
            targets = require_vectors(model.labels, [part], words)
        except UnknownWordError as error:
            raise UnknownWordError(f"In {model.name}:{part.label}, {error}") from None
    places = {target: i for i, target in enumerate(pair.shared[1].tolist())}
    for word, target in zip(words, targets.tolist(), strict=True):
        if target not in places:
            raise UnknownWordError(f"The sides spell {word!r} differently; count both alike.")
    return np.array([places[target] for target in targets.tolist()])


def _control(pair: _Pair, seed: int, store: StoreLike | None, resources: dict[str, Any]) -> _Pair:
    """The same comparison, between random halves of the two sides' documents."""
    (first, second), (one, other) = (model.weights for model in pair.models), pair.parts
    for each in first, second:
        as_counted(each.result)  # Without the text, no cure below would help.
    ours, theirs = (model.settings for model in pair.models)
    if unlike := [option(name) for name in _ALIKE if ours.get(name) != theirs.get(name)]:
        raise SelectionError(f"The sides differ in {', '.join(unlike)}; make both alike.")
    if store is None and not first.result.location.writable:
        raise SelectionError("This store is read-only; name one of your own with --into.")
    a, b = (Counts(each.name, each.result) for each in (first, second))
    counts = stages.control(a, one.label, b, other.label, store=store, seed=seed, **resources)
    weights = Weights(counts.name, counts.result, first.weighting)
    factors = stages.svd(weights, rank=one.view.drop + one.dims, **resources)
    model = Vectors(factors.name, factors.result, one.view)
    try:
        left, right = model.parts()
    except SettingError:
        raise SelectionError("The shuffled sides have fewer components; lower --dims.") from None
    numbers = model.labels.numbers_of(first.labels.targets[pair.shared[0]])
    return _Pair((model, model), (left, right), np.array([numbers, numbers]))


def _overlaps(nearest: list[list[list[str]]]) -> list[float]:
    """The share of each word's neighbours that both sides find."""
    return [
        len(set(ones[:OVERLAP]) & set(others[:OVERLAP])) / size if size else math.nan
        for ones, others in zip(*nearest, strict=True)
        for size in [min(len(ones), len(others), OVERLAP)]
    ]

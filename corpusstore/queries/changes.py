"""The rows of a comparison: each word's figures, and each side's neighbours and passages."""

import logging
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from corpusstore.errors import SelectionError, SettingError
from corpusstore.matrix.labels import Labels
from corpusstore.queries.records import Record, check_count, optional_frequencies, stream_columns
from corpusstore.queries.words import check_words, note_absent, note_kept
from corpusstore.selection.matching import keeps_chosen_words
from corpusstore.text.corpus import StoredCorpus
from corpusstore.vectors.alignment import held_by_both, shared_targets
from corpusstore.vectors.change.aligned import cosine_distances
from corpusstore.vectors.change.rows import Changes, Request
from corpusstore.vectors.change.sides import RUN_TOKENS, Sides
from corpusstore.vectors.jackknife import LEAST_UNITS
from corpusstore.vectors.space import Numbers, batches
from corpusstore.vectors.view import SplitVectors

# Neighbours of which the overlap is measured.
OVERLAP = 25
# With fewer shared words than this for each component, a rotation could fit any of them.
WORDS_PER_COMPONENT = 4
MAX_NEIGHBOURS, MAX_PASSAGES = 100, 20
# The tokens on either side of a word in its passage.
_PASSAGE_WIDTH = 10
_PASSAGES_AT_ONCE = 20_000
_TESTS = "low", "high", "p", "q"
_log = logging.getLogger("corpusstore")


@dataclass(frozen=True)
class Asked:
    """These `words`, or if there are none the first `count` of all, or all for None."""

    words: list[str]
    count: int | None
    neighbours: int
    passages: int

    def __post_init__(self) -> None:
        check_count(1 if self.count is None else self.count)
        for name, most in ("neighbours", MAX_NEIGHBOURS), ("passages", MAX_PASSAGES):
            check_count(count := getattr(self, name), f"--{name}", least=0)
            if count > most:
                raise SettingError(
                    f"A comparison shows at most {most} {name} a side; ask for fewer."
                )
        if self.words:
            check_words(self.words)

    def request(self, labels: Labels) -> Request:
        targets = labels.find(self.words)
        known = targets[targets >= 0] if self.words else None
        return Request(known, self.count, max(self.neighbours, OVERLAP), self.passages)


def unit_of_chance(sides: Sides) -> str:
    """For the source of an answer."""
    unit = sides.texts[0].groups.unit
    if sides.has_enough_units:
        return f"unit of chance: {unit}"
    return f"too few units ({unit}) for a test, so distances rest on runs of {RUN_TOKENS:,} tokens"


def use_records(
    labels: Labels, sides: Sides, found: Changes, asked: Asked, names_splits: bool
) -> Iterator[Record]:
    """For uses in one space. With `names_splits`, each row says which two splits it describes."""
    if not sides.has_enough_units:
        _log.warning(f"Intervals and p need at least {LEAST_UNITS} units on each side.")
    elif np.isnan(found.tests[:, 2]).all() and not np.isnan(found.distances).all():
        _log.warning("These words occur in too few units for any p to be as low as 0.05.")
    if not (asked.words or len(found.targets)):
        raise SelectionError("No word recurs on two sides; compare larger ones.")
    return _records([labels, labels], found, asked, sides.corpora, sides.labels * names_splits)


def aligned_records(
    labels: Sequence[Labels], parts: Sequence[SplitVectors], asked: Asked
) -> Iterator[Record]:
    """For vectors that were made apart."""
    shared, parts = _alignable(labels, parts)
    distances = cosine_distances(parts[0], parts[1], shared)
    order = np.argsort(-distances, kind="stable")[: np.count_nonzero(~np.isnan(distances))]
    if asked.words:
        order = order[np.isin(shared[0, order], labels[0].find(asked.words))]
    chosen = shared[:, order[: None if asked.words else asked.count]]
    count = max(asked.neighbours, OVERLAP)
    neighbours = np.full((chosen.shape[1], 2, count), -1)
    for end, part in enumerate(parts):
        for row, (nearest, _) in enumerate(part.neighbours(chosen[end], count)):
            neighbours[row, end, : len(nearest)] = nearest
    found = replace(
        Changes.empty(chosen[0]),
        distances=distances[order[: len(neighbours)]],
        frequencies=np.transpose(
            [part.frequencies[own] for part, own in zip(parts, chosen, strict=True)]
        ),
        neighbours=neighbours,
    )
    return _records(labels, found, asked, [], [])


def _alignable(
    labels: Sequence[Labels], parts: Sequence[SplitVectors]
) -> tuple[Numbers, list[SplitVectors]]:
    """Each side's numbers of the shared words, and its vectors in as many components as both
    have and those words can align."""
    one, other = parts
    shared = held_by_both(one, other, shared_targets(*labels))
    # Commonest first within these two splits, where the rarer side counts.
    least = np.minimum(one.frequencies[shared[0]], other.frequencies[shared[1]])
    shared = shared[:, np.argsort(-least, kind="stable")]
    dims = min(one.dims, other.dims, shared.shape[1] // WORDS_PER_COMPONENT)
    if dims < 2:
        kept = any(keeps_chosen_words(each.result) for each in parts)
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
    for result in {each.result.key: each.result for each in parts}.values():
        note_kept(result)
    return shared, [SplitVectors(part.factors, replace(part.view, dims=dims)) for part in parts]


def _records(
    labels: Sequence[Labels],
    found: Changes,
    asked: Asked,
    corpora: Sequence[StoredCorpus],
    splits: list[str],
) -> Iterator[Record]:
    """The rows of `found`, and then an empty one for each asked word that it lacks."""
    words = labels[0].targets[found.targets].tolist()
    known = set(words)
    absent = [
        word for word in dict.fromkeys(labels[0].as_targets(asked.words)) if word not in known
    ]
    unmeasured = labels[0].targets[found.targets[np.isnan(found.distances)]].tolist()
    note_absent([*unmeasured, *absent], "distance, for lack of uses on two sides,")
    for own, rows in (words, found), (absent, Changes.empty(np.full(len(absent), -1))):
        for some in batches(len(own), _PASSAGES_AT_ONCE // (asked.passages or 1)):
            columns = _columns(labels, rows.take(some), asked.neighbours, corpora, splits)
            yield from stream_columns({"word": own[some]} | columns)


def _columns(
    labels: Sequence[Labels],
    found: Changes,
    neighbours: int,
    corpora: Sequence[StoredCorpus],
    splits: list[str],
) -> dict[str, Any]:
    nearest = [
        [own.targets[row[row >= 0]].tolist() for row in found.neighbours[:, end]]
        for end, own in enumerate(labels)
    ]
    columns = {"distance": found.distances.tolist()}
    columns |= dict(zip(_TESTS, found.tests.T.tolist(), strict=True))
    columns["overlap"] = list(map(_overlap, *nearest))
    named = [
        [splits[side] if side >= 0 else None for side in each] for each in found.ends.T if splits
    ]
    of_each_side = {
        "split": named,
        "frequency": map(optional_frequencies, found.frequencies.T),
        "units": map(optional_frequencies, found.units.T),
        "neighbours": ([words[:neighbours] for words in each] for each in nearest),
        "passages": _passages(corpora, found.typical).swapaxes(0, 1).tolist(),
    }
    for name, values in of_each_side.items():
        columns |= dict(zip((f"{name}_a", f"{name}_b"), values, strict=False))
    for name in "passages_a", "passages_b":
        columns[name] = [list(filter(None, each)) for each in columns[name]]
    return columns


def _overlap(ones: list[str], others: list[str]) -> float:
    """The share of a word's neighbours that both sides find."""
    size = min(len(ones), len(others), OVERLAP)
    return len(set(ones[:OVERLAP]) & set(others[:OVERLAP])) / size if size else math.nan


def _passages(corpora: Sequence[StoredCorpus], typical: Numbers) -> Any:
    """The text around each typical use, or None."""
    passages = np.full(typical.shape, None)
    for number, corpus in enumerate(corpora):
        if (own := (typical >= 0) & (typical % len(corpora) == number)).any():
            positions = typical[own] // len(corpora)
            starts, stops = corpus.segment_bounds(positions)
            passages[own] = corpus.quoter.passages(
                np.maximum(starts, positions - _PASSAGE_WIDTH),
                np.minimum(stops, positions + 1 + _PASSAGE_WIDTH),
            )
    return passages

"""A word's neighbours, and how far the splits agree on them."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np

from corpusstore.errors import SelectionError
from corpusstore.matrix.labels import Labels
from corpusstore.queries.records import (
    Record,
    Records,
    check_count,
    frequencies_at,
    optional_frequencies,
    ranked_records,
)
from corpusstore.queries.words import (
    look_up,
    note_absent,
    note_kept,
    require_vectors,
    spelling_column,
)
from corpusstore.vectors.space import Dense, Numbers, Space


class Arithmetic(NamedTuple):
    """The words that are added to a question's word and subtracted from it, and how that reads."""

    added: list[int]
    subtracted: list[int]
    text: str

    @classmethod
    def of(
        cls, labels: Labels, splits: Sequence[Space], plus: Sequence[str], minus: Sequence[str]
    ) -> Self:
        added: list[int] = require_vectors(labels, splits, plus).tolist() if plus else []
        subtracted: list[int] = require_vectors(labels, splits, minus).tolist() if minus else []
        terms = [f" - {word}" for word in labels.targets[subtracted]]
        terms += [f" + {word}" for word in labels.targets[added]]
        return cls(added, subtracted, "".join(terms))


def nearest_words(
    labels: Labels,
    splits: Sequence[Space],
    words: Sequence[str],
    n: int,
    plus: Sequence[str] = (),
    minus: Sequence[str] = (),
    strict: bool = True,
) -> Iterator[Record]:
    """Unless `strict`, a word without a vector gets an empty row instead of an error."""
    targets, names = look_up_for_neighbours(labels, splits, words, n, strict)
    added, subtracted, arithmetic = Arithmetic.of(labels, splits, plus, minus)
    answered = np.zeros(len(words), bool)
    moves = (np.full(len(targets), each) for each in (*added, *subtracted))
    marks = spelling_column(labels.result, targets, *moves)
    for split in splits:
        found = split.neighbours(targets, n, added, subtracted)
        answered |= [len(others) > 0 for others, _ in found]
        frequencies = optional_frequencies(frequencies_at(split.frequencies, targets))
        for i, (name, (others, cosines)) in enumerate(zip(names, found, strict=True)):
            about: Record = {"split": split.label, "word": name + arithmetic}
            about |= {column: bool(values[i]) for column, values in marks.items()}
            yield from ranked_records(
                about | {"word_frequency": frequencies[i]},
                ("neighbour", "similarity", "frequency"),
                labels.targets[others],
                cosines.tolist(),
                optional_frequencies(split.frequencies[others]),
            )
    if not strict:
        note_absent([words[i] for i in np.flatnonzero(~answered).tolist()], "neighbours")


def check_several(splits: int) -> None:
    if splits < 2:
        raise SelectionError(
            "Stability is agreement among splits, and there is only one; "
            "add --split-by FIELD, or run svd with --splits N and add that here too."
        )


def neighbour_stability(
    labels: Labels, names: Sequence[str], splits: Iterable[list[tuple[Numbers, Dense]]], n: int
) -> Records:
    """From the neighbours that each split gives each word: the share of `n` that two splits have
    in common, on average, and the `n` neighbours that most splits find."""
    votes: list[dict[int, list[float]]] = [defaultdict(list) for _ in names]
    sizes: list[list[int]] = [[] for _ in names]
    for split in splits:
        for i, (others, cosines) in enumerate(split):
            sizes[i] += [len(others)] if len(others) else []
            for other, cosine in zip(others.tolist(), cosines.tolist(), strict=True):
                votes[i][other].append(cosine)
    records = []
    for name, found, lengths in zip(names, votes, sizes, strict=True):
        # A neighbour that c splits find is common to c(c-1)/2 of their pairs.
        common = sum(math.comb(len(each), 2) for each in found.values())
        possible = sum(size * i for i, size in enumerate(sorted(lengths, reverse=True)))
        best = sorted(found.items(), key=lambda each: (-len(each[1]), -sum(each[1])))[:n]
        overlap = common / possible if possible else math.nan
        records += ranked_records(
            {"word": name, "splits": len(lengths), "overlap": overlap},
            ("neighbour", "similarity", "found_in"),
            [labels.targets[other] for other, _ in best],
            [sum(cosines) / len(cosines) for _, cosines in best],
            [len(cosines) for _, cosines in best],
        )
    return records


def look_up_for_neighbours(
    labels: Labels, splits: Sequence[Space], words: Sequence[str], n: int, strict: bool
) -> tuple[Numbers, list[str]]:
    """The words' target numbers, and the names under which they are answered."""
    check_count(n)
    targets = require_vectors(labels, splits, words) if strict else look_up(labels, words)
    note_kept(labels.result)
    return targets, labels.targets[targets].tolist() if strict else list(words)

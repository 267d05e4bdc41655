"""The places of words on an axis between two lists of words (An et al. 2018)."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from corpusstore.matrix.labels import Labels
from corpusstore.queries.poles import Contrast
from corpusstore.queries.records import Record, frequencies_at, optional_frequencies, stream_columns
from corpusstore.queries.similarities import check_rows, note_missing
from corpusstore.queries.words import look_up, require_vectors, spelling_column
from corpusstore.vectors.space import Dense, Numbers, Space, batches, unit

if TYPE_CHECKING:
    from corpusstore.queries.shared_splits import SharedSplits

# The vectors that are held together have about this many values.
_VALUES_AT_ONCE = 1 << 22


def positions(
    labels: Labels,
    spaces: Sequence[Space],
    shared: SharedSplits | None,
    words: Sequence[str],
    poles: Contrast,
    strict: bool,
) -> Iterator[Record]:
    """Each of `spaces` has an axis of its own. Splits that are `shared` have only one of them."""
    check_rows(len(words) * len(shared.splits if shared else spaces))
    targets = require_vectors(labels, spaces, words) if strict else look_up(labels, words)
    note_missing(spaces, words, targets)
    if not shared:
        return _in_own_spaces(spaces, words, targets, poles)
    found = shared.positions(targets, unit(poles.direction(shared.pooled)[None]))
    return (
        {"split": label} | record
        for label, columns in found
        for record in stream_columns({"word": words} | {k: v.tolist() for k, v in columns.items()})
    )


def projections(space: Space, targets: Numbers, direction: Dense) -> Dense:
    """The product of each target's unit vector with `direction`, or NaN if it has no vector."""
    found = np.full(len(targets), np.nan)
    for some in batches(len(targets), _VALUES_AT_ONCE // space.dims + 1) if space.dims else ():
        found[some] = unit(space.vectors(targets[some])) @ direction
    return found


def _in_own_spaces(
    spaces: Sequence[Space], words: Sequence[str], targets: Numbers, poles: Contrast
) -> Iterator[Record]:
    for space in spaces:
        (axis,) = unit(poles.direction(space)[None])
        columns = {
            "split": [space.label] * len(words),
            "word": words,
            "position": projections(space, targets, axis).clip(-1, 1).tolist(),
            "frequency": optional_frequencies(frequencies_at(space.frequencies, targets)),
        }
        columns |= {k: v.tolist() for k, v in spelling_column(space.result, targets).items()}
        if len(spaces) > 1:
            # A split may lack some of the poles' words, and its axis is then another.
            columns["pole_words"] = [int(space.present(poles.targets).sum())] * len(words)
        yield from stream_columns(columns)

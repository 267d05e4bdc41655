"""Which split holds each token. A pair belongs to the split of its target token."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from corpusstore.settings import CountSettings

Positions = NDArray[np.int64]

# Long segments are dealt out in pieces of this many tokens.
PIECE = 1000


@dataclass(frozen=True)
class Stretches:
    """Positions `edges[i]` to `edges[i + 1]` belong to split `splits[i]`."""

    edges: Positions
    splits: Positions


def split_labels(settings: CountSettings) -> list[str]:
    return ["all"] if settings.splits == 1 else [str(split) for split in range(settings.splits)]


def assign(
    start: int, stop: int, size: int, segments: Positions, settings: CountSettings
) -> Stretches:
    """Share out positions `start` to `stop` of a corpus of `size` tokens.

    `segments` are segment starts, from the one that holds `start`. Either way, adjacent splits
    add up to those of any divisor of their number.
    """
    if settings.shuffle:
        starts = _piece_starts(segments, start, stop)
        share = _hash(starts, settings.seed) >> np.uint64(32)
        splits = (share * np.uint64(settings.splits) >> np.uint64(32)).astype(np.int64)
    else:
        splits = np.arange(settings.splits)
        starts = splits * size // settings.splits
    edges = np.clip(np.append(starts, stop), start, stop)
    filled = np.diff(edges) > 0
    return Stretches(np.append(edges[:-1][filled], stop), splits[filled])


def _piece_starts(segments: Positions, start: int, stop: int) -> Positions:
    segments = segments[
        np.searchsorted(segments, start, "right") - 1 : np.searchsorted(segments, stop)
    ]
    first = segments + np.maximum(start - segments, 0) // PIECE * PIECE
    pieces = -((first - np.append(segments[1:], stop)) // PIECE)
    within = np.arange(pieces.sum()) - np.repeat(np.cumsum(pieces) - pieces, pieces)
    return np.repeat(first, pieces) + PIECE * within


def _hash(positions: Positions, seed: int) -> NDArray[np.uint64]:
    """SplitMix64 of the position, offset by the seed. Unlike a generator, it needs no history."""
    mixed = positions.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    mixed += np.uint64((seed + 1) * 0xD1342543DE82EF95 % 2**64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
    return mixed ^ (mixed >> np.uint64(31))

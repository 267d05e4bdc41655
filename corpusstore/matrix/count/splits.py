"""Which split holds each token, if any does. A pair belongs to the split of its target token."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from corpusstore.matrix.count.metadata import LEFT_OUT
from corpusstore.settings.counting import MAX_SPLITS
from corpusstore.storage.indexing import concatenated_ranges
from corpusstore.text.corpus import StoredCorpus

Positions = NDArray[np.int64]

# Long segments are shuffled and sampled in pieces of this many tokens.
PIECE = 1000
# What a hash is for. One seed serves them all, and they must not agree with each other.
SHUFFLING, SAMPLING, SUBSAMPLING, DRAWING, THINNING = range(5)
# So many changes of split take less memory than the pieces of one block.
_FEW_STEPS = 100_000


@dataclass(frozen=True)
class Steps:
    """A value for every position: `values[i]` holds from `starts[i]` on."""

    starts: Positions
    values: NDArray[Any]

    @classmethod
    def of(cls, starts: Positions, values: NDArray[Any]) -> Self:
        """Without the steps that change nothing. Of several at one position, the last holds."""
        last = np.append(np.diff(starts) > 0, True)
        starts, values = starts[last], values[last]
        changes = np.append(True, values[1:] != values[:-1])
        return cls(starts[changes], values[changes])

    def at(self, positions: NDArray[Any]) -> NDArray[Any]:
        return self.values[np.searchsorted(self.starts, positions, "right") - 1]

    def within(self, start: int, stop: int) -> Positions:
        return self.starts[slice(*np.searchsorted(self.starts, [start, stop]))]


EVERYTHING = Steps(np.zeros(1, np.int64), np.zeros(1, np.int64))


@dataclass(frozen=True)
class SplitRanges:
    """Positions `edges[i]` to `edges[i + 1]` belong to split `splits[i]`, or are `LEFT_OUT`."""

    edges: Positions
    splits: Positions

    @property
    def sizes(self) -> Positions:
        """The tokens of each range that count."""
        return np.diff(self.edges) * (self.splits != LEFT_OUT)

    def at(self, positions: Positions) -> Positions:
        """The split of each of these positions."""
        return Steps(self.edges[:-1], self.splits).at(positions)

    def totals(self, splits: int) -> Positions:
        """The tokens that each of so many splits has here."""
        totals = np.zeros(splits, np.int64)
        np.add.at(totals, self.splits, self.sizes)
        return totals


@dataclass(frozen=True)
class Splitter:
    """Shares out the positions of a text. Adjacent splits of a cut or a shuffle add up to those
    of any divisor of their number.

    `documents` gives a first split. `sample` keeps the pieces whose hash is below its first
    number, and the piece with that very hash up to the position that is its second. `cuts` or
    `shuffled` then divide what is kept.
    """

    corpus: StoredCorpus
    documents: Steps
    seed: int
    sample: tuple[int, int] | None = None
    cuts: Steps = EVERYTHING
    shuffled: int = 0

    def assign_splits(self, start: int, stop: int) -> SplitRanges:
        starts, splits, _ = self._assign(start, stop, bool(self.sample or self.shuffled))
        merged = Steps.of(starts, splits)
        return SplitRanges(np.append(merged.starts, stop), merged.values)

    def by_block(self) -> Iterator[SplitRanges]:
        return (self.assign_splits(each.start, each.stop) for each in self.corpus.blocks)

    @property
    def has_few_ranges(self) -> bool:
        """Whether the whole text can be assigned at once, in the memory that a block may take."""
        return not (self.sample or self.shuffled) and len(self.documents.starts) <= _FEW_STEPS

    @cached_property
    def split_sizes(self) -> Positions:
        """The tokens of each split, and 0 for each further one that there could be."""
        if self.has_few_ranges:
            return self.assign_splits(0, self.corpus.size).totals(MAX_SPLITS)
        totals = (each.totals(MAX_SPLITS) for each in self.by_block())
        return sum(totals, np.zeros(MAX_SPLITS, np.int64))

    @cached_property
    def size(self) -> int:
        """Tokens in all splits."""
        return int(self.split_sizes.sum())

    def sampled(self, size: int) -> Self:
        """Keeps exactly `size` tokens. A smaller sample lies within a larger one."""
        if size >= self.size:
            return self
        top = np.uint64(48)
        tokens = np.zeros(1 << 16, np.int64)
        for hashes, _, sizes in self._pieces():
            np.add.at(tokens, hashes >> top, sizes)
        # The sample ends among the hashes with these leading bits, so only they need sorting.
        last = int(np.searchsorted(np.cumsum(tokens), size))
        found = ([array[each[0] >> top == last] for array in each] for each in self._pieces())
        hashes, starts, sizes = map(np.concatenate, zip(*found, strict=True))
        order = np.argsort(hashes, kind="stable")
        excess = tokens[:last].sum() + np.cumsum(sizes[order]) - size
        at = int(np.searchsorted(excess, 0))
        end = starts[order[at]] + sizes[order[at]] - excess[at]
        return replace(self, sample=(int(hashes[order[at]]), int(end)))

    def cut(self, splits: int) -> Self:
        """Divides the kept tokens into contiguous parts of equal size."""
        wanted = np.arange(splits) * self.size // splits
        starts, before = [], 0
        for each in self.by_block():
            ends = before + np.cumsum(each.sizes)
            own = wanted[(before <= wanted) & (wanted < ends[-1])]
            holders = np.searchsorted(ends, own, "right")
            starts.append(each.edges[holders + 1] - (ends[holders] - own))
            before = int(ends[-1])
        return replace(
            self, cuts=Steps(np.append(0, np.concatenate(starts)[1:]), np.arange(splits))
        )

    def _pieces(self) -> Iterator[tuple[NDArray[np.uint64], Positions, Positions]]:
        for block in self.corpus.blocks:
            starts, splits, pieces = self._assign(block.start, block.stop, True)
            sizes = SplitRanges(np.append(starts, block.stop), splits).sizes
            yield position_hash(pieces, self.seed, SAMPLING), starts, sizes

    def _assign(self, start: int, stop: int, by_piece: bool) -> tuple[Positions, ...]:
        """Where ranges start, their splits, and where the pieces start that they lie in."""
        pieces = np.array([start])
        if by_piece:
            pieces = _piece_starts(self.corpus.segments(start, stop), start, stop)
        steps = self.documents, self.cuts
        end = np.array([self.sample[1] if self.sample else start])
        edges = [pieces, end, *(each.within(start, stop) for each in steps)]
        starts = np.sort(np.maximum(np.concatenate(edges), start), kind="stable")
        starts = starts[(np.diff(starts, prepend=-1) > 0) & (starts < stop)]
        pieces = Steps(pieces, pieces).at(starts)
        splits = self.documents.at(starts).astype(np.int64)
        kept = splits != LEFT_OUT
        splits += self.cuts.at(starts)
        if self.sample:
            hashes, last = position_hash(pieces, self.seed, SAMPLING), np.uint64(self.sample[0])
            kept &= (hashes < last) | ((hashes == last) & (starts < self.sample[1]))
        if self.shuffled:
            share = position_hash(pieces, self.seed, SHUFFLING) >> np.uint64(32)
            splits = (share * np.uint64(self.shuffled) >> np.uint64(32)).astype(np.int64)
        return starts, np.where(kept, splits, LEFT_OUT), pieces


def split_labels(splits: int) -> list[str]:
    """Of the parts that --splits makes."""
    return ["all"] if splits == 1 else [str(split) for split in range(splits)]


def _piece_starts(segments: Positions, start: int, stop: int) -> Positions:
    first = segments + np.maximum(start - segments, 0) // PIECE * PIECE
    pieces = -((first - np.append(segments[1:], stop)) // PIECE)
    within = concatenated_ranges(np.zeros_like(pieces), pieces)
    return np.repeat(first, pieces) + PIECE * within


def position_hash(positions: Positions, seed: int, purpose: int) -> NDArray[np.uint64]:
    """SplitMix64 of the position, offset by the seed. Unlike a generator, it needs no history."""
    mixed = positions.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    mixed += np.uint64((seed + 1 + (purpose << 56)) * 0xD1342543DE82EF95 % 2**64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
    return mixed ^ (mixed >> np.uint64(31))


def position_draws(positions: Positions, seed: int, purpose: int) -> NDArray[np.float64]:
    """For each position, a random number from 0 up to 1."""
    return (position_hash(positions, seed, purpose) >> np.uint64(11)) * 2.0**-53

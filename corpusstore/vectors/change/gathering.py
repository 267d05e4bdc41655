"""The windows around the uses of some words, gathered from the text and read back by word.

Each block of text leaves its windows in scratch space, sorted by word. Each range of words then
reads its share of them. So the text is read once, whatever its size.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from corpusstore.compute.graph import Graph, Key
from corpusstore.compute.run import Run
from corpusstore.compute.scratch import ScratchArray
from corpusstore.matrix.count.metadata import LEFT_OUT
from corpusstore.text.corpus import Block
from corpusstore.vectors.change import plan
from corpusstore.vectors.change.sides import RUN_TOKENS, Sides
from corpusstore.vectors.space import Dense, Numbers
from corpusstore.vectors.windows import Windows


class Batch(NamedTuple):
    """Some uses, and the row at which each range of words starts among them."""

    uses: ScratchArray
    starts: Numbers


@dataclass(frozen=True, eq=False)
class Gatherer:
    """For some rising `targets`, which are shared out among tasks in `ranges`.

    `rates` is each target's chance that a use of it is read, and `uses` how many that makes of
    those of each of `targets`.
    """

    sides: Sides
    targets: Numbers
    rates: Dense
    uses: Dense
    ranges: Numbers

    @classmethod
    def of(cls, sides: Sides, frequencies: Dense, targets: Numbers) -> "Gatherer":
        rates = np.zeros(frequencies.shape[1])
        rates[targets] = plan.sampling_rates(frequencies[:, targets])
        uses = (rates * frequencies.sum(axis=0))[targets]
        return cls(sides, targets, rates, uses, plan.word_ranges(uses))

    @property
    def dtype(self) -> np.dtype[Any]:
        """Of a use. Its `place` is a position and a corpus, as `Changes` gives them."""
        numbers = ("target", np.int32), ("side", np.uint16), ("unit", np.int32), ("place", np.int64)
        return np.dtype([*numbers, ("window", np.uint16, len(self.sides.place_weights))])

    def add_tasks(self, graph: Graph, run: Run, then: Callable[[list[Batch]], None]) -> Key:
        """A task for each block, and a last one whose result is the list of all their batches."""
        gathered = [
            graph.add("gather", partial(self._gather, number, block, run))
            for number, each in enumerate(self.sides.texts)
            for block in each.text.blocks(each.documents)
        ]
        return graph.add("collect", _collect, *gathered, then=then)

    def read(self, batches: Sequence[Batch], task: int, targets: Numbers) -> Dense:
        """The uses of some rising `targets` in one task's range, by word, side and unit."""
        pieces = (each.uses.read(*each.starts[task : task + 2].tolist()) for each in batches)
        uses = np.concatenate([np.empty(0, self.dtype), *pieces])
        kept = np.flatnonzero(np.isin(uses["target"], targets))
        words, sides, units = (uses[name][kept] for name in ("target", "side", "unit"))
        keys = np.ravel_multi_index(
            (words - targets[0], sides, units),
            (targets[-1] - targets[0] + 1, len(self.sides.labels), units.max(initial=0) + 1),
        )
        return uses.take(kept[np.argsort(keys, kind="stable")])

    def _gather(self, number: int, block: tuple[int, Block], run: Run) -> list[Batch]:
        compared, batches = self.sides.texts[number], []
        for windows in compared.text.windows(
            self.targets, compared.documents, blocks=[block], rates=self.rates
        ):
            uses = self._uses(number, windows)
            starts = np.searchsorted(uses["target"], self.targets[self.ranges[:-1]])
            batches.append(Batch(run.scratch.put(uses), np.append(starts, len(uses))))
        run.advance()
        return batches

    def _uses(self, number: int, windows: Windows) -> Dense:
        """Those that lie on a side and have a context, sorted by word."""
        compared, weights = self.sides.texts[number], self.sides.context_weights
        corpus = windows.corpus + sum(len(each.text.corpora) for each in self.sides.texts[:number])
        corpora = len(self.sides.corpora)
        uses = np.empty(len(windows), self.dtype)
        uses["target"], uses["place"] = windows.targets, windows.positions * corpora + corpus
        uses["side"] = sides = compared.sides_at(windows.documents, windows.parts)
        if self.sides.has_enough_units:
            uses["unit"] = compared.groups.units[windows.documents]
        else:
            uses["unit"] = windows.positions // RUN_TOKENS * corpora + corpus
        # As an unsigned number, the -1 of a missing neighbour lies beyond every context.
        uses["window"] = near = np.minimum(windows.neighbours.view(np.uint32), len(weights) - 1)
        has_context = weights.take(near) @ self.sides.place_weights > 0
        kept = np.flatnonzero(has_context & (sides != LEFT_OUT))
        # Sorting each word joined to its row is several times as fast as a stable sort of words.
        return uses.take(np.sort(windows.targets[kept] << 32 | kept) & 0xFFFFFFFF)


def _collect(*gathered: list[Batch]) -> list[Batch]:
    return [batch for batches in gathered for batch in batches]

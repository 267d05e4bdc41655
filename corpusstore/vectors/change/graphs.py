"""The graph of a comparison: *gather → collect → measure*.

Each block of text leaves the windows around the chosen words in scratch space, sorted by word.
Each range of words then reads its share of them. So the text is read once, whatever its size.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from corpusstore.compute.graph import Graph
from corpusstore.compute.run import Run
from corpusstore.compute.scratch import ScratchArray
from corpusstore.matrix.count.metadata import LEFT_OUT
from corpusstore.text.corpus import Block
from corpusstore.vectors.change import plan
from corpusstore.vectors.change.distances import LEAST_LENGTH
from corpusstore.vectors.change.sides import RUN_TOKENS, Sides
from corpusstore.vectors.change.words import Contexts, Figures, measure_words
from corpusstore.vectors.space import Dense, Numbers
from corpusstore.vectors.windows import Windows


class _Batch(NamedTuple):
    """Some uses, and the row at which each range of words starts among them."""

    uses: ScratchArray
    starts: Numbers


@dataclass(frozen=True, eq=False)
class Measured:
    """The `figures` of some rising `targets`.

    A typical use is given as `Changes` gives it. The mean uses stay in scratch space, with an array for each of the `ranges` of words.
    """

    targets: Numbers
    figures: Figures
    ranges: Numbers
    means: Sequence[ScratchArray]

    def means_of(self, places: Numbers) -> Dense:
        """Those of the words with these places."""
        tasks = np.searchsorted(self.ranges, places, "right") - 1
        rows = zip(tasks.tolist(), (places - self.ranges[tasks]).tolist(), strict=True)
        return np.concatenate([self.means[task].read(row, row + 1) for task, row in rows])


def measure(
    sides: Sides, frequencies: Dense, targets: Numbers, passages: int, run: Run
) -> Measured:
    """Measure the rising `targets`, with so many typical uses of each side."""
    rates = np.zeros(frequencies.shape[1])
    rates[targets] = plan.sampling_rates(frequencies[:, targets])
    uses = (rates * frequencies.sum(axis=0))[targets]
    ranges, contexts = plan.word_ranges(uses), contexts_of(sides, frequencies)
    job = _Job(sides, contexts, targets, rates, ranges, passages, run)
    plan.plan_measuring(run, sides, uses, job.dtype.itemsize)

    graph, batches = Graph(), list[_Batch]()
    gathered = [
        graph.add("gather", partial(job.gather, number, block), then=batches.extend)
        for number, each in enumerate(sides.texts)
        for block in each.text.blocks(each.documents)
    ]
    collected = graph.add("collect", _collect, *gathered)
    for task in range(len(ranges) - 1):
        graph.add("measure", partial(job.measure, task), collected)
    run.begin("Comparing", len(gathered) + len(ranges) - 1)
    figures, means = zip(*run.compute(graph).values(), strict=True)
    for batch in batches:
        batch.uses.free()
    joined = Figures(*map(np.concatenate, zip(*figures, strict=True)))
    return Measured(targets, joined, ranges, means)


def contexts_of(sides: Sides, frequencies: Dense) -> Contexts:
    """For sides on which the targets have these `frequencies`."""
    model, count = sides.model, len(sides.model.weights)
    vectors = model.contexts @ model.transform
    shares = frequencies[:, :count].astype(np.float32) * model.weights
    totals = shares.sum(axis=1, keepdims=True)
    centres = shares @ vectors / np.where(totals > 0, totals, 1)
    length = shares.sum(axis=0) @ np.vecdot(vectors, vectors) / (totals.sum() or 1)
    _, places = sides.texts[0].text.places()
    weights = np.append(model.weights, np.float32(0))
    return Contexts(vectors, weights, places, centres, LEAST_LENGTH * float(length))


def _collect(*gathered: list[_Batch]) -> list[_Batch]:
    return [batch for batches in gathered for batch in batches]


@dataclass(frozen=True, eq=False)
class _Job:
    """What the tasks share. `rates` is each target's chance of being read."""

    sides: Sides
    contexts: Contexts
    targets: Numbers
    rates: Dense
    ranges: Numbers
    passages: int
    run: Run

    @property
    def dtype(self) -> np.dtype[Any]:
        """Of a use. Its `place` is a position and a corpus, as `Changes` gives them."""
        window = np.uint16, len(self.contexts.place_weights)
        numbers = ("target", np.int32), ("side", np.uint16), ("unit", np.int32), ("place", np.int64)
        return np.dtype([*numbers, ("window", *window)])

    def gather(self, number: int, block: tuple[int, Block]) -> list[_Batch]:
        compared, batches = self.sides.texts[number], []
        found = compared.text.windows(
            self.targets, compared.documents, blocks=[block], rates=self.rates
        )
        for windows in found:
            uses = self._uses(number, windows)
            starts = np.searchsorted(uses["target"], self.targets[self.ranges[:-1]])
            batches.append(_Batch(self.run.scratch.put(uses), np.append(starts, len(uses))))
        self.run.advance()
        return batches

    def _uses(self, number: int, windows: Windows) -> Dense:
        """Those that lie on a side and have a context, sorted by word."""
        compared, none = self.sides.texts[number], len(self.contexts.weights) - 1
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
        uses["window"] = near = np.minimum(windows.neighbours.view(np.uint32), none)
        has_context = self.contexts.weights.take(near) @ self.contexts.place_weights > 0
        kept = np.flatnonzero(has_context & (sides != LEFT_OUT))
        return uses.take(kept[_stable_order(windows.targets[kept])])

    def measure(self, task: int, batches: Sequence[_Batch]) -> tuple[Figures, ScratchArray]:
        targets = self.targets[self.ranges[task] : self.ranges[task + 1]]
        pieces = (each.uses.read(*each.starts[task : task + 2].tolist()) for each in batches)
        uses = np.concatenate([np.empty(0, self.dtype), *pieces])
        words = np.searchsorted(targets, uses["target"])
        uses = uses.take(
            np.argsort(
                words << 46 | uses["side"].astype(np.int64) << 32 | uses["unit"], kind="stable"
            )
        )
        starts = np.append(np.searchsorted(uses["target"], targets), len(uses))
        figures = Figures.empty(len(targets), self.passages, self.contexts.vectors.shape[1])
        columns = (np.ascontiguousarray(uses[name]) for name in ("side", "unit", "window"))
        measure_words(starts, *columns, self.contexts, figures)
        self.run.advance()
        places = np.append(uses["place"], -1)[figures.typical]
        small = figures._replace(typical=places, means=np.empty((len(targets), 2, 0)))
        return small, self.run.scratch.put(figures.means)


def _stable_order(numbers: Numbers) -> Numbers:
    """A plain sort of each number joined to its place is several times as fast as a stable one."""
    return np.sort(numbers << 32 | np.arange(len(numbers))) & 0xFFFFFFFF

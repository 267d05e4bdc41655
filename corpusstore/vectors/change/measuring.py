"""The graph that gives words their figures: *gather → collect → measure*."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from corpusstore.compute.graph import Graph
from corpusstore.compute.run import Run
from corpusstore.vectors.change import plan
from corpusstore.vectors.change.distances import LEAST_LENGTH
from corpusstore.vectors.change.gathering import Batch, Gatherer
from corpusstore.vectors.change.sides import Sides
from corpusstore.vectors.change.words import Contexts, Figures, Scale, measure_words
from corpusstore.vectors.space import Dense
from corpusstore.vectors.view import SplitVectors

# The later components of an SVD follow single words, and so absorb the very change that is sought:
# both of a word's senses pull their contexts towards it. Distances therefore rest on the first
# components, at a higher power, and without the fitted transform.
POWER = 0.5
# A context of relative frequency f weighs DAMPING / (DAMPING + f). Rare contexts have the noisiest
# vectors, so common ones keep more weight here than in the model of uses.
DAMPING = 1e-2


def measure(
    gatherer: Gatherer, scale: Scale, passages: int, run: Run
) -> tuple[Figures, list[Batch]]:
    """The figures of the gatherer's words, and their uses, which stay in scratch space."""
    graph, batches = Graph(), list[Batch]()
    collected = gatherer.add_tasks(graph, run, batches.extend)
    for task in range(len(gatherer.ranges) - 1):
        graph.add("measure", partial(_measure, gatherer, scale, passages, task, run), collected)
    run.begin("Comparing", len(graph.steps) - 1)
    figures = run.compute(graph).values()
    return Figures(*map(np.concatenate, zip(*figures, strict=True))), batches


def scale_of(sides: Sides, pooled: SplitVectors, frequencies: Dense) -> Scale:
    """For sides on which targets have these frequencies."""
    rates = pooled.frequencies[: len(sides.model.weights)] / pooled.frequencies.sum()
    weights = (DAMPING / (DAMPING + rates) * (sides.model.weights > 0)).astype(np.float32)
    view = replace(pooled.view, power=POWER, dims=min(pooled.dims, plan.COMPONENTS))
    vectors = np.zeros((len(weights), view.dims or 0), np.float32)
    for targets, block in SplitVectors(pooled.factors, view).blocks():
        if not (own := targets < len(weights)).any():
            break
        vectors[targets[own]] = block[own] / np.linalg.norm(block[own], axis=1, keepdims=True)
    shares = frequencies[:, : len(weights)].astype(np.float32) * weights
    overall = shares.sum(axis=0) / (shares.sum() or 1)
    vectors -= overall @ vectors
    totals = shares.sum(axis=1, keepdims=True)
    centres = shares @ vectors / np.where(totals > 0, totals, 1)
    # Where all contexts are alike they have no length, and a distance must still have a divisor.
    least = LEAST_LENGTH * max(float(overall @ np.vecdot(vectors, vectors)), LEAST_LENGTH)
    contexts = Contexts(vectors, np.append(weights, np.float32(0)), sides.place_weights)
    return Scale(contexts, centres, least)


def _measure(
    gatherer: Gatherer,
    scale: Scale,
    passages: int,
    task: int,
    run: Run,
    batches: Sequence[Batch],
) -> Figures:
    targets = gatherer.targets[gatherer.ranges[task] : gatherer.ranges[task + 1]]
    uses, figures = gatherer.read(batches, task, targets), Figures.empty(len(targets), passages)
    starts = np.append(np.searchsorted(uses["target"], targets), len(uses))
    sides, units, windows = (uses[name].copy() for name in ("side", "unit", "window"))
    measure_words(starts, sides, units, windows, scale, figures)
    run.advance()
    return figures._replace(typical=np.append(uses["place"], -1)[figures.typical])

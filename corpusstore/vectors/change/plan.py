"""Which uses a comparison reads, how it shares out the words, and the memory that it takes."""

import numpy as np

from corpusstore.compute.run import Run
from corpusstore.vectors.change.sides import Sides
from corpusstore.vectors.space import Dense, Numbers

# A very common word is sampled, so that its second commonest side keeps so many uses, and all sides
# together at most so many. More would cost time, and add nothing beside the spread of documents.
USES_OF_A_SIDE, MAX_USES = 10_000, 100_000
# Neighbours are sought among so many of the commonest words, for so many means at once.
CANDIDATES, MEANS_AT_ONCE = 20_000, 256
# Distances rest on at most so many components.
COMPONENTS = 100
# A task measures at most so many words, and between these numbers of uses.
_WORDS_IN_TASK, _MIN_USES_IN_TASK, _MAX_USES_IN_TASK = 4096, 100_000, 1_000_000
# Tasks enough to keep every worker busy, where the number of uses leaves a choice.
_TASKS = 32
# The bytes that gathering takes for each token of a block, and for the windows of one batch.
_PER_TOKEN, _FOR_WINDOWS = 24, 80_000_000
# The bytes of each target's label and figures, and of each document's split and unit.
_PER_TARGET, _PER_DOCUMENT = 500, 40
# How many times over a word's units are held, which may be as many as its uses, and a task's uses.
_COPIES_OF_UNITS, _COPIES_OF_USES = 2, 5
# The bytes of each cosine with a candidate, and of the arrays that choose the highest.
_PER_COSINE = 16


def sampling_rates(frequencies: Dense) -> Dense:
    """For each word, the chance that a use of it is read, from its frequency on each side.

    It is the same on all sides, so that their units stay alike.
    """
    second = np.partition(frequencies, -2, axis=0)[-2].clip(1)
    return np.minimum(USES_OF_A_SIDE / second, MAX_USES / frequencies.sum(axis=0).clip(1)).clip(
        max=1
    )


def word_ranges(uses: Dense) -> Numbers:
    """The edges between the tasks, among words of which so many `uses` are read."""
    filled = np.cumsum(np.maximum(uses / _uses_in_task(uses), 1 / _WORDS_IN_TASK))
    return np.append(np.flatnonzero(np.diff(filled.astype(np.intp), prepend=-1)), len(uses))


def plan_tally(run: Run, sides: Sides) -> None:
    run.plan("Comparing", _PER_TOKEN * _block_tokens(sides), _held(sides))


def plan_measuring(run: Run, sides: Sides, uses: Dense, use_bytes: int) -> None:
    """For words of which so many `uses` are read, each of which is kept in `use_bytes`."""
    gathering = _PER_TOKEN * _block_tokens(sides) + _FOR_WINDOWS
    measuring = 4 * COMPONENTS * _COPIES_OF_UNITS * uses.max() + _read_bytes(uses, use_bytes)
    vectors = 4 * COMPONENTS * len(sides.model.weights)
    run.plan("Comparing", int(max(gathering, measuring)), _held(sides) + vectors)
    run.scratch.require("Comparing", int(use_bytes * uses.sum()))


def plan_neighbours(run: Run, sides: Sides, uses: Dense, use_bytes: int) -> None:
    candidates, (width, dims) = min(CANDIDATES, _targets(sides)), sides.model.transform.shape
    means = 2 * 4 * (width + dims) * min(len(uses), _WORDS_IN_TASK)
    task = _read_bytes(uses, use_bytes) + means + _PER_COSINE * MEANS_AT_ONCE * candidates
    run.plan("Comparing", task, _held(sides) + 4 * dims * candidates)


def _read_bytes(uses: Dense, use_bytes: int) -> int:
    """Of the uses that a task reads, as they are joined and sorted."""
    return int(min(uses.sum(), _uses_in_task(uses) + MAX_USES)) * _COPIES_OF_USES * use_bytes


def _uses_in_task(uses: Dense) -> float:
    return float(np.clip(uses.sum() / _TASKS, _MIN_USES_IN_TASK, _MAX_USES_IN_TASK))


def _held(sides: Sides) -> int:
    """The model of uses, the documents, and the frequencies twice over."""
    documents = sum(corpus.document_count for corpus in sides.corpora)
    per_target = _PER_TARGET + 2 * 8 * len(sides.labels)
    return sides.model.contexts.nbytes + per_target * _targets(sides) + _PER_DOCUMENT * documents


def _targets(sides: Sides) -> int:
    return len(sides.texts[0].text.labels.result.target)


def _block_tokens(sides: Sides) -> int:
    return max(block.stop - block.start for corpus in sides.corpora for block in corpus.blocks)

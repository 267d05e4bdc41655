"""Analogies by 3CosAdd and 3CosMul.

Both are made of the question words' cosines with each candidate. Questions share few words, so
those cosines are found once for each word, and each question then costs three numbers a candidate.
"""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from corpusstore.compute.graph import Graph, Key
from corpusstore.compute.kernels import kernel
from corpusstore.compute.run import Run
from corpusstore.tasks.item_scores import ItemScores
from corpusstore.vectors.space import Numbers, Space, batches

Singles = NDArray[np.float32]
# The credit and the chosen target for each question.
Answers = tuple[NDArray[np.float64], Numbers]

QUESTIONS_PER_TASK = 10_000
# Candidates whose cosines with all question words stay in the core's cache.
_TILE = 256
# Levy and Goldberg's guard against division by 0, at gensim's value.
_EPSILON = 1e-6
# A task holds a block of candidates, and each of its question words' cosines with them.
_BYTES_TO_SCAN, _BYTES_PER_WORD = 100_000_000, 150_000


def working_bytes(questions: Numbers) -> int:
    """What one of the tasks for these questions holds."""
    words = max(
        len(np.unique(questions[some])) for some in batches(len(questions), QUESTIONS_PER_TASK)
    )
    return _BYTES_TO_SCAN + _BYTES_PER_WORD * words


def add_analogies(
    graph: Graph, open_space: Callable[[], Space], questions: Numbers, method: str, run: Run
) -> list[Key]:
    """Add tasks that each answer some of `questions`, whose rows are the targets a, b, c and d."""
    solve = partial(_solve, open_space, method == "3cosmul", run)
    parts = batches(len(questions), QUESTIONS_PER_TASK)
    return [graph.add("analogy", partial(solve, questions[some])) for some in parts]


def item_scores(parts: Iterable[Answers]) -> ItemScores:
    """Join the results of those tasks. The answers are target numbers."""
    credit, answers = map(np.concatenate, zip(*parts, strict=True))
    return ItemScores(credit, answers)


def _solve(
    open_space: Callable[[], Space], multiply: bool, run: Run, questions: Numbers
) -> Answers:
    space = open_space()
    distinct, places = np.unique(questions, return_inverse=True)
    covered = space.present(distinct)[places.reshape(-1, 4)].all(axis=1)
    asked = questions[covered]
    words, places = np.unique(asked[:, :3], return_inverse=True)
    # For each question: the best score so far, and the right answer's once it has been met.
    best, right = np.full((2, len(asked)), -np.inf, np.float32)
    ties, chosen = np.zeros((2, len(asked)), np.intp)
    scan = space.scan(words[:, None], np.ones(1)) if len(asked) else ()
    for _, block in groupby(scan, lambda scores: scores[1][:1].tolist()):
        run.advance(0)
        _, candidates, cosines = zip(*block, strict=True)
        whole = cosines[0] if len(cosines) == 1 else np.concatenate(cosines)
        for tile in batches(whole.shape[1], _TILE):
            terms = np.array(whole[:, tile], np.float32, order="C")
            if multiply:
                terms += 1
                terms /= 2
            own = candidates[0][tile].astype(np.intp)
            _update_best(
                terms, own, places.reshape(-1, 3), asked, multiply, best, right, ties, chosen
            )
    credit, answers = np.full(len(questions), np.nan), np.zeros(len(questions), np.intp)
    credit[covered], answers[covered] = ((right == best) & (ties > 0)) / ties.clip(1), chosen
    return credit, answers


@kernel
def _update_best(
    terms: Singles,
    candidates: Numbers,
    places: Numbers,
    questions: Numbers,
    multiply: bool,
    best: Singles,
    right: Singles,
    ties: Numbers,
    chosen: Numbers,
) -> None:
    scores = np.empty(len(candidates), np.float32)
    for q in range(len(questions)):
        a, b, c, floor = places[q, 0], places[q, 1], places[q, 2], best[q]
        # These loops run in vector registers. Few tiles hold a contender, and need the next.
        contenders = False
        if multiply:
            for i in range(len(scores)):
                scores[i] = terms[b, i] * terms[c, i] / (terms[a, i] + np.float32(_EPSILON))
                contenders |= scores[i] >= floor
        else:
            for i in range(len(scores)):
                scores[i] = terms[b, i] + terms[c, i] - terms[a, i]
                contenders |= scores[i] >= floor
        for i in range(len(scores) if contenders else 0):
            if not scores[i] >= best[q]:
                continue
            word = candidates[i]
            if word == questions[q, 0] or word == questions[q, 1] or word == questions[q, 2]:
                continue
            if scores[i] > best[q]:
                best[q], ties[q], chosen[q] = scores[i], 0, word
            ties[q] += 1
            if word == questions[q, 3]:
                right[q] = scores[i]

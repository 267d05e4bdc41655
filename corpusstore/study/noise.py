"""Bullinaria & Levy's experiment: add noise to good vectors, and see if SVD can take it out."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import eigh

from corpusstore.api.handles import Vectors
from corpusstore.compute.run import Run
from corpusstore.errors import SettingError
from corpusstore.selection.splits import choose_split
from corpusstore.settings import Resources, given, takes
from corpusstore.settings.scoring import ScoreSettings
from corpusstore.tasks.sweeps import score_arrays
from corpusstore.tasks.task import Task
from corpusstore.vectors.space import Dense

MAX_COMPONENTS = 1000
POWERS = tuple(np.arange(-1, 1.51, 0.125).tolist())
DROPS = (*range(0, 200, 10), 200, 250, 300)


@takes(ScoreSettings, Resources)
def noise(
    vectors: Sequence[Vectors],
    tasks: Sequence[Task],
    *,
    ratios: Sequence[float] = (0, 0.25, 1, 2, 4, 8),
    directions: int = 100,
    words: int = 5000,
    seed: int = 0,
    **settings: Any,
) -> pd.DataFrame:
    """Scores against power and against drop, after noise is added and the SVD is taken again.

    The vectors are those of the tasks' words and the commonest others, `words` in all. The noise
    spans `directions` random dimensions, and `ratios` are of root-mean-square lengths.

    >>> noise([factors.vectors(power=0.25)], [load_task("mcq200")])
    """
    scoring = {"unknown": "penalise"} | given(settings, ScoreSettings, Resources)
    tables = {}
    for model in vectors:
        merged = [task.merged(model.labels.as_targets) for task in tasks]
        tested = list(dict.fromkeys(word for task in merged for word in task.words))
        part, numbers = choose_split(model.parts(), None), model.labels.find(tested)
        own = np.unique(numbers[numbers >= 0])
        others = np.setdiff1d(np.arange(min(words, len(model.labels.targets))), own)
        targets = np.union1d(own, others[: max(words - len(own), 0)])
        with Run(Resources.among(settings)) as run:
            cells = len(targets) * max(part.dims, len(targets))
            run.plan("Adding noise", 14 * cells, 12 * cells)
            signal = part.vectors(targets).astype(np.float32)
            present = np.isfinite(signal).all(axis=1)
            signal, targets = signal[present], targets[present]
            # At full rank and low power, all words would come out orthogonal.
            if (rank := min(MAX_COMPONENTS, len(signal) // 2, part.dims)) < 1:
                raise SettingError(f"{model.name} has too few words for noise; use more text.")
            known = np.isin(numbers, targets)
            added = uniform_noise(signal, directions, seed)
            run.begin("Adding noise", len(ratios))
            places = np.searchsorted(targets, numbers[known])
            factors = run.map(partial(_noisy_svd, signal, added, rank, places, run), ratios)
        listed = [word for word, is_known in zip(tested, known, strict=True) if is_known]
        for ratio, (u, s) in zip(map(float, ratios), factors, strict=True):
            drops = [drop for drop in sorted({*DROPS, directions}) if drop <= len(s) // 2]
            for sweep, views in (
                ("power", {"power": POWERS}),
                ("drop", {"power": 1, "drop": drops}),
            ):
                scores = score_arrays(merged, listed, u, s, **views, **scoring)
                scores = scores.rename({sweep: "value"})
                scores["value"] = scores.value.astype(float)
                table = scores[["score", "low", "high", "coverage"]].to_dataframe(["task", "value"])
                tables[model.name, ratio, sweep] = table
    return pd.concat(tables, names=["corpus", "ratio", "sweep"])


def uniform_noise(signal: Dense, directions: int, seed: int) -> Dense:
    """Uniform in a random subspace, and of the same root-mean-square length as `signal`."""
    random = np.random.default_rng(seed)
    count, dims = signal.shape
    rotation, _ = np.linalg.qr(random.standard_normal((dims, min(directions, dims))))
    drawn = random.uniform(-1, 1, (count, rotation.shape[1]))
    drawn *= np.sqrt(np.square(signal).sum(dtype=np.float64)) / np.linalg.norm(drawn)
    return drawn.astype(signal.dtype) @ rotation.T.astype(signal.dtype)


def _noisy_svd(
    signal: Dense, added: Dense, rank: int, rows: Dense, run: Run, ratio: float
) -> tuple[Dense, Dense]:
    """Those `rows` of U, and s, without the components that float32 cannot tell from 0."""
    matrix, size = signal + np.float32(ratio) * added, len(signal)
    squares, u = eigh(matrix @ matrix.T, subset_by_index=(size - rank, size - 1), overwrite_a=True)
    kept = np.flatnonzero(squares > 1e-6 * squares[-1])[::-1]
    run.advance()
    return u[rows][:, kept], np.sqrt(squares[kept])

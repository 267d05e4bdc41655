"""Decoding fMRI images from word vectors, with two words held out at a time.

Ridge regression is solved in its dual form. One eigendecomposition of the training words' dot
products then serves every penalty, voxel and participant.
"""

from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import helmert

from corpusstore.compute.kernels import kernel
from corpusstore.tasks.item_scores import ItemScorer, ItemScores
from corpusstore.tasks.recordings import MIN_WORDS, read_images
from corpusstore.tasks.task import Task, Values
from corpusstore.vectors.space import batches

VOXELS = 500
PENALTIES = np.geomspace(1e-4, 5000, 20)
# This many pairs are decoded together, so that their arrays fit the processor's cache.
_BATCH = 4
# The smallest penalty magnifies rounding, so this is wider than for plain cosines.
_TIE = 1e-9


class _Participant(NamedTuple):
    """Mean images by voxel and word, and each held-out pair's most stable voxels."""

    images: Values
    stable: NDArray[Any]


def decoder(task: Task) -> ItemScorer:
    def score_items(gram: Values, lengths: Values) -> ItemScores:
        known = np.flatnonzero(np.isfinite(lengths[task.items[:, 0]]))
        count, every = len(known), len(task.items) * (len(task.items) - 1) // 2
        if count < MIN_WORDS:
            return ItemScores(np.full(len(task.recordings), np.nan), pairs=(0, every))
        words, pairs = task.items[known, 0], np.column_stack(np.triu_indices(count, 1))
        people = [_load_participant(*each, tuple(known.tolist())) for each in task.recordings]
        own, right = gram[words][:, words], np.zeros(len(people))
        for some in batches(len(pairs), _BATCH):
            fits = _ridge_matrices(own, pairs[some])
            for i, (images, stable) in enumerate(people):
                right[i] += _match_predictions(images[stable[some]], pairs[some], *fits).sum()
        return ItemScores(right / len(pairs), pairs=(len(pairs), every))

    return score_items


def _ridge_matrices(gram: Values, pairs: NDArray[np.intp]) -> tuple[Values, Values, Values]:
    """For each pair, three matrices that need no images.

    `axes` takes a voxel's values to the training words' eigenvectors and, last, to their mean. From
    there `errors` takes its squares to the generalised cross-validation error under each penalty,
    and `predictors` takes it to the two predictions under each.
    """
    count, each = len(gram), np.arange(len(pairs))[:, None]
    is_training = (np.arange(count) != pairs[..., None]).all(axis=1)
    # Contrasts between the training words leave the intercept without a penalty.
    contrasts = np.zeros((len(pairs), count, count - 3))
    contrasts[is_training] = np.tile(helmert(count - 2).T, (len(pairs), 1))
    values, vectors = np.linalg.eigh(contrasts.mT @ gram @ contrasts)
    axes, mean = contrasts @ vectors, is_training / (count - 2)
    inverses = 1 / (values.clip(0)[..., None] + PENALTIES)
    errors = np.square(inverses / inverses.sum(axis=1, keepdims=True))
    held_out = (gram[pairs] - (mean @ gram)[each]) @ axes
    predictors = (inverses[..., None] * held_out.mT[:, :, None]).reshape(len(pairs), count - 3, -1)
    return np.concatenate([axes, mean[..., None]], axis=2), errors, predictors


def _match_predictions(
    images: Values, pairs: NDArray[np.intp], axes: Values, errors: Values, predictors: Values
) -> Values:
    """1 for each pair whose predictions are nearer their own images than each other's."""
    rotated = images @ axes
    parts, means = rotated[..., :-1], rotated[..., -1:]
    penalty = (np.square(parts) @ errors).argmin(axis=2)[..., None]
    predicted = means + np.take_along_axis(parts @ predictors, 2 * penalty + (0, 1), 2)
    observed = np.take_along_axis(images, pairs[:, None], 2)
    margins = (_difference(predicted) * _difference(observed)).sum(axis=1)
    return 0.5 + np.sign(margins) * (np.abs(margins) > _TIE) / 2


def _difference(images: Values) -> Values:
    """The difference between each pair's two images, after scaling both to length 1."""
    lengths = np.sqrt(np.einsum("pvi,pvi->pi", images, images)).clip(np.finfo(float).tiny)
    return images[..., 0] / lengths[:, :1] - images[..., 1] / lengths[:, 1:]


# The choice of voxels does not depend on the vectors, so all views and models share it.
@lru_cache(32)
def _load_participant(path: Path, _checksum: str, known: tuple[int, ...]) -> _Participant:
    trials = read_images(path)
    images = trials.mean(axis=1)
    images = (images - images.mean(axis=0))[list(known)]
    trials = trials[list(known)]
    trials -= trials.mean(axis=0)
    products = np.einsum("wav,wbv->abv", trials, trials)
    count, stable = min(VOXELS, trials.shape[2]), []
    for first in range(len(trials) - 1):
        sums = np.zeros((len(trials) - first - 1, trials.shape[2]))
        _correlation_sums(trials, products, first, sums)
        stable.append(np.argpartition(-sums, count - 1)[:, :count].copy())
    used, places = np.unique(np.concatenate(stable), return_inverse=True)
    return _Participant(images.T[used], places.reshape(-1, count).astype(np.int32))


@kernel
def _correlation_sums(trials: Values, products: Values, first: int, sums: Values) -> None:
    """Each voxel's correlations between presentations, summed, without `first` and each later word.

    `trials` are centred, and `products` are their sums of products over all words.
    """
    words, shown, voxels = trials.shape
    scales = np.empty((shown, 128))
    for start in range(0, voxels, 128):
        stop = min(start + 128, voxels)
        for second in range(first + 1, words):
            total = sums[second - first - 1, start:stop]
            for a in range(shown):
                x, y = trials[first, a, start:stop], trials[second, a, start:stop]
                for b in range(a, -1, -1):
                    u, v = trials[first, b, start:stop], trials[second, b, start:stop]
                    whole, own, other = products[a, b, start:stop], scales[a], scales[b]
                    for i in range(stop - start):
                        centring = (x[i] + y[i]) * (u[i] + v[i]) * (1 / (words - 2))
                        covariance = whole[i] - x[i] * u[i] - y[i] * v[i] - centring
                        if a == b:
                            own[i] = 1 / np.sqrt(covariance)
                        else:
                            total[i] += covariance * own[i] * other[i]

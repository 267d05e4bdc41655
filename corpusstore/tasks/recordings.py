"""fMRI recordings in the layout of Mitchell et al. (2008): a MATLAB file for each participant."""

import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.io import loadmat
from scipy.io.matlab import MatReadError

from corpusstore.errors import InputError

# With two held out, the regression needs a few to learn from.
MIN_WORDS = 5
# Each pair of words is a regression of its own.
MAX_WORDS = 200


def shown_words(paths: Sequence[Path]) -> list[str]:
    """The words that every participant saw, in alphabetical order."""
    words = [sorted({word for word, _ in _read_trials(path)}) for path in paths]
    for path, own in zip(paths, words, strict=True):
        if own != words[0]:
            raise InputError(f"{path} has other words than {paths[0]}; score them one at a time.")
    if not MIN_WORDS <= len(words[0]) <= MAX_WORDS:
        raise InputError(
            f"{paths[0]} has {len(words[0]):,} words; give from {MIN_WORDS} to {MAX_WORDS}."
        )
    return words[0]


def read_images(path: Path) -> NDArray[np.float64]:
    """The images, indexed by word (alphabetically), presentation and voxel.

    Voxels that lack a value in any image are left out.
    """
    trials = _read_trials(path)
    order = sorted(range(len(trials)), key=trials.__getitem__)
    with _matlab_errors(path):
        data = _read_variable(path, "data")
        if len(data) != len(trials):
            raise ValueError("data and info differ in length")
        images = np.array([data[trial] for trial in order], np.float64)
        images = images[:, np.isfinite(images).all(axis=0)]
        return images.reshape(len({word for word, _ in trials}), -1, images.shape[1])


def _read_trials(path: Path) -> list[tuple[str, int]]:
    """The word and the presentation of each image."""
    with _matlab_errors(path):
        trials = [(str(each["word"]), int(each["epoch"])) for each in _read_variable(path, "info")]
    shown = set(Counter(word for word, _ in trials).values())
    if len(shown) != 1 or min(shown) < 2:
        raise InputError(f"{path} must show every word equally often, and at least twice.")
    return trials


def _read_variable(path: Path, name: str) -> Any:
    with path.open("rb") as file:
        return loadmat(file, variable_names=[name], simplify_cells=True)[name]


@contextmanager
def _matlab_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except (
        OSError,
        LookupError,
        ValueError,
        TypeError,
        RuntimeError,
        MatReadError,
        zlib.error,
    ) as error:
        raise InputError(
            f"{path} cannot be read as fMRI recordings ({error}); give a MATLAB v7 file with "
            "`data` and `info` as in Mitchell et al. (2008), or a folder of them."
        ) from error

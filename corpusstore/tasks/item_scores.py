"""The type of a scorer, and what it returns for the items of a task."""

from collections.abc import Callable
from typing import Any, NamedTuple

from numpy.typing import NDArray

from corpusstore.tasks.task import Values

# Cosines closer than this differ only by rounding, which must not break a tie.
TIE = 1e-12


class ItemScores(NamedTuple):
    """Each item's credit from 0 to 1, or a rated pair's cosine; NaN where a word is missing."""

    values: Values
    answers: NDArray[Any] | None = None
    # How many word pairs a brain task covers, and has. Its values are those of participants.
    pairs: tuple[int, int] | None = None


# It is called for each view, with the dot products of the task's words and their vectors' lengths.
ItemScorer = Callable[[Values, Values], ItemScores]

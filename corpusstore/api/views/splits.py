"""Further coordinates of a cube's splits: their sizes, and the bins that they stand for."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpusstore.api.handles import Labelled, Vectors
from corpusstore.matrix.count.metadata import is_missing_label
from corpusstore.matrix.counts import StoredMatrix
from corpusstore.matrix.weights import WeightSettings
from corpusstore.settings import NONE
from corpusstore.settings.conditions import Grouping, groupings
from corpusstore.storage.kinds import CountsResult
from corpusstore.storage.manifests import find

_NUMBER = r"-?\d+(?:\.\d+)?"
_TAKEN = (
    "corpus",
    "split",
    "target",
    "context",
    "component",
    "tokens",
    "counts",
    "weights",
    "vectors",
)


def split_coordinates(handles: Sequence[Labelled], labels: Sequence[str]) -> dict[str, Any]:
    """`tokens`, and for each numeric field of --split-by the start of each split's bin."""
    sizes = [[own.get(label) for label in labels] for own in map(_tokens, handles)]
    found: dict[str, Any] = {"tokens": (("corpus", "split"), np.array(sizes, float))}
    split_by, *others = {each.settings.get("split_by", NONE) for each in handles}
    fields = [] if others else groupings(split_by)
    values = [label.split("/") if fields[1:] else [label] for label in labels]
    if all(len(each) == len(fields) for each in values):
        for grouping, own in zip(fields, zip(*values, strict=True), strict=True):
            if (starts := _starts(grouping, own)) is not None:
                name = grouping.field.replace("/", "_")
                found[f"{name}_start" if name in _TAKEN else name] = "split", starts
    return found


def _tokens(handle: Labelled) -> dict[str, int | None]:
    """Of each split. Vectors know them only through their counts or their text."""
    result = handle.result
    if isinstance(handle, Vectors) and (space := handle.space) and space.changes:
        if space.has_text:
            return dict(zip(space.labels, space.tokens(), strict=True))
        result = space.counts or result
    inputs = filter(None, (find(result.location, "counts", key) for key in result.inputs))
    counts = [result] if isinstance(result, CountsResult) else inputs
    matrices = (StoredMatrix(each, WeightSettings()) for each in counts)
    return {split.label: split.tokens for matrix in matrices for split in matrix.splits}


def _starts(grouping: Grouping, labels: Sequence[str]) -> NDArray[Any] | None:
    """Numbers or dates, with a gap for documents without the field. None for other labels."""
    known = [None if is_missing_label(label) else label for label in labels]
    if grouping.bins in ("day", "month"):
        return np.array(known, "datetime64[s]")
    match = re.compile(_NUMBER).match if grouping.bins else re.compile(_NUMBER).fullmatch
    if not any(known) or not all(map(match, filter(None, known))):
        return None
    return np.array([label and (start := match(label)) and start[0] for label in known], float)

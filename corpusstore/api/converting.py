"""Results as the objects of other libraries, in memory."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from corpusstore.errors import SettingError
from corpusstore.matrix.counts import SplitMatrix
from corpusstore.matrix.files.tables import arrow_tables
from corpusstore.matrix.labels import Labels
from corpusstore.vectors.space import Dense, Space

if TYPE_CHECKING:
    import pandas as pd


def cells_frame(labels: Labels, splits: Sequence[SplitMatrix]) -> pd.DataFrame:
    """A row for each stored cell: split, target and context, as categories, and value."""
    import pyarrow as pa

    return pa.concat_tables(arrow_tables(labels, splits)).to_pandas()


def vectors_frame(labels: Labels, part: Space, first_component: int) -> pd.DataFrame:
    """A row for each word that has a vector in one split, and a column for each component."""
    import pandas as pd

    words, values = _whole(labels, part, np.float64)
    components = pd.RangeIndex(values.shape[1], name="component") + first_component
    return pd.DataFrame(values, pd.Index(words, name="target"), components, copy=False)


def keyed_vectors(labels: Labels, part: Space) -> Any:
    """One split as gensim's `KeyedVectors`."""
    try:
        from gensim.models import KeyedVectors
    except ImportError:
        raise SettingError("to_gensim() needs gensim; run: pip install gensim") from None

    words, values = _whole(labels, part, np.float32)
    made = KeyedVectors(values.shape[1])
    made.add_vectors(words, values)
    return made


def _whole(labels: Labels, part: Space, dtype: type) -> tuple[list[str], Dense]:
    words: list[str] = []
    # Pages that stay untouched, for the words that are missing, cost nothing.
    values: Dense = np.empty((np.count_nonzero(part.frequent_enough), part.dims), dtype)
    for targets, block in part.blocks():
        values[len(words) : len(words) + len(targets)] = block
        words += labels.targets[targets].tolist()
    return words, values[: len(words)]

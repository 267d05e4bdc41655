"""A result is made like a frozen dataclass, and its chunks are not read more often than needed."""

from dataclasses import FrozenInstanceError, replace

import numpy as np
import pytest

from corpusstore.storage.chunk_cache import part_of_chunk, whole_chunk
from corpusstore.storage.kinds import TableResult

PROVENANCE = {"location": None, "key": "k", "origin": "o", "inputs": [], "settings": {}}
FACTS = {"analysis": "scores", "rows": 3, "index": []}


def test_a_result_takes_exactly_its_fields_and_never_changes():
    result, other = (TableResult(**PROVENANCE, **FACTS) for _ in range(2))
    assert (result.kind, result.withheld, result.software) == ("table", None, {})
    assert result.software is not other.software
    assert (replace(result, rows=4).rows, result.rows) == (4, 3)
    with pytest.raises(FrozenInstanceError):
        result.rows = 4
    with pytest.raises(TypeError, match="needs 'analysis'"):
        TableResult(**PROVENANCE)
    with pytest.raises(TypeError, match="no field 'row'"):
        TableResult(**PROVENANCE, **FACTS, row=3)


def test_a_chunk_that_was_read_in_part_is_not_loaded_again_for_the_whole():
    loads = []

    def load():
        loads.append(None)
        return np.arange(4) * len(loads)

    assert part_of_chunk("array", 0, load, 1, 3).tolist() == [1, 2]
    assert whole_chunk("array", 1, load).tolist() == [0, 2, 4, 6]
    assert whole_chunk("array", 0, load).tolist() == [0, 1, 2, 3]
    assert len(loads) == 2

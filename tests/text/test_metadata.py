import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import segments_of

import corpusstore as cs
from corpusstore.text import metadata

TEXTS = st.lists(
    st.sampled_from([*'a",:%\\\n{} é\u0303', "\ud83d", "path", '",\n  "']), max_size=3
).map("".join)
PLAIN = TEXTS | st.none() | st.sampled_from([0, -7, 2**70, 1.5, True, [], ["a"]])
KINDS = [TEXTS, PLAIN, st.integers(), st.builds(lambda b: {"b": b, "": 1}, PLAIN)]
ROWS = st.dictionaries(TEXTS, st.sampled_from(KINDS), max_size=4).flatmap(
    lambda kinds: st.lists(st.tuples(*kinds.values()), min_size=1, max_size=4).map(
        lambda rows: [dict(zip(kinds, row, strict=True)) for row in rows]
    )
)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(ROWS, TEXTS)
def test_columns_are_stored_as_their_rows_would_be(rows, path):
    columns = metadata.flatten_columns(metadata.columns_of(rows))
    lines = metadata.columns_as_json_lines(columns, len(rows), path)
    assert lines == metadata.rows_as_json_lines(map(metadata.flatten_record, rows), path)
    assert len(list(map(json.loads, lines.splitlines()))) == len(rows)


@pytest.mark.parametrize("null", [None, np.nan, pd.NA])
@pytest.mark.parametrize("item", ["a b", ["a", "b"], {"text": "a b", "year": pd.NA}])
def test_a_null_among_documents_is_skipped_and_counted(store, null, item):
    corpus = cs.ingest(store, pd.Series([null, item, null], dtype=object))
    assert segments_of(corpus) == [["a", "b"]]
    assert corpus.info()["skipped"] == {"records without text": 2}
    assert "year" not in corpus.documents()


def test_an_array_in_a_cell_is_kept_whole(store):
    corpus = cs.ingest(store, pd.DataFrame({"text": ["a"], "tags": [np.arange(2000)]}))
    assert json.loads(corpus.documents().tags[0]) == list(range(2000))

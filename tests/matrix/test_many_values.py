"""Fields in which every document has a value of its own."""

import tracemalloc
from datetime import datetime, timedelta

import numpy as np
import pytest

import corpusstore as cs
from corpusstore.errors import SettingError
from corpusstore.matrix.count import metadata, scales
from corpusstore.settings import CountSettings
from corpusstore.text import outline
from corpusstore.text.corpus import StoredCorpus

DOCUMENTS = 24 * (31 + 29 + 31) * 10


@pytest.fixture
def corpus(store, monkeypatch):
    """A document for every six minutes of a quarter, in many blocks and batches."""
    monkeypatch.setattr(outline, "METADATA_IN_CHUNK", 15_000)
    monkeypatch.setattr(metadata, "_BATCH", 300)
    monkeypatch.setattr(metadata, "MAX_SPLITS", 100)
    monkeypatch.setattr(scales, "_REMEMBERED", 300)
    times = (datetime(2020, 1, 1) + timedelta(minutes=6 * i) for i in range(DOCUMENTS))
    records = [{"text": "a", "ts": each.isoformat()} for each in times]
    return StoredCorpus(cs.ingest(store, records).result)


def test_timestamps_are_binned_or_refused_without_holding_them_all(corpus):
    settings = CountSettings(split_by="ts:month", where="ts!=2020-02-01")
    metadata.group_documents([corpus], settings)  # Loads what it needs.
    tracemalloc.start()
    try:
        labels, (groups,) = metadata.group_documents([corpus], settings)
        with pytest.raises(SettingError, match="gives over 100 splits"):
            metadata.group_documents([corpus], CountSettings(split_by="ts"))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert labels == ["2020-01", "2020-02", "2020-03"]
    assert list(groups) == list(np.repeat([0, metadata.LEFT_OUT, 1, 2], [7440, 240, 6720, 7440]))
    assert peak < 100 * DOCUMENTS  # A string and its place in a dictionary take more.

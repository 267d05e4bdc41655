"""Queries that read a text by its splits start without the libraries that counting needs."""

import subprocess
import sys

import pytest

import corpusstore as cs

QUERY = """
import sys
from corpusstore.cli.main import main
try:
    main(sys.argv[1:])
finally:
    watched = {"dask", "numba", "corpusstore.matrix.count.splits", "corpusstore.matrix.counts"}
    print(sorted(sys.modules.keys() & watched))
"""


@pytest.mark.parametrize(
    "query",
    [
        "frequency cat --split-by year",
        "frequency cat --where year=1990",
        "concordance cat --where year=1990",
    ],
)
def test_reading_a_text_by_splits_imports_neither_dask_nor_numba(store, query):
    cs.ingest(store, [{"text": "the cat sat", "year": year} for year in (1990, 2000)])
    command = sys.executable, "-c", QUERY, *query.split()
    ended = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "cat" in ended.stdout
    assert ended.stdout.splitlines()[-1] == "['corpusstore.matrix.count.splits']"

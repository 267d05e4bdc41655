"""Imports and scores that release 0.3.0 stored go on serving, before and after a migration.

The archive has a store with the files that went into it. Its model has splits of ranks 6 and 11.
"""

import tarfile
from pathlib import Path

import pandas as pd
import pytest

import corpusstore as cs
from corpusstore.api import evaluation
from corpusstore.errors import StoreError
from corpusstore.storage import names
from corpusstore.storage.manifests import find_all

ARCHIVE = Path(__file__).parent / "archive" / "release-0.3.0.tar.xz"
TASKS = ["two.tsv", "one.tsv"]
# The first split is too small for the view that drops 3 and then takes 5.
SWEEP = {"power": [0, 1], "drop": [0, 3], "dims": [2, 5]}


@pytest.fixture
def old():
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(filter="data")
    return cs.open_store("old.zarr")


@pytest.mark.parametrize("file", ["vectors.txt", "counts.csv"])
def test_a_file_that_is_imported_again_keeps_its_key_unless_it_has_changed(old, file):
    key, results = names.current(old.location)[Path(file).stem], len(find_all(old.location))
    assert cs.import_file(old, file).key == key
    assert len(find_all(old.location)) == results
    Path(file).write_text(Path(file).read_text().replace("3", "4"))
    with pytest.raises(StoreError, match="other content"):
        cs.import_file(old, file)


def test_stored_scores_equal_fresh_ones_where_the_splits_have_different_views(old):
    def scores(**store):
        vectors = old.find_vectors("text")
        was_stored = evaluation.is_stored(vectors, TASKS, **SWEEP, **store)
        return was_stored, pd.DataFrame(evaluation.scores(vectors, TASKS, **SWEEP, **store))

    found = {"format 1": scores(), "fresh": scores(store="new"), "format 2": scores(store="new")}
    cs.ingest(old, ["a b"], name="migrating")
    found["migrated"] = scores()
    assert [name for name, (was_stored, _) in found.items() if not was_stored] == ["fresh"]
    _, fresh = found["fresh"]
    assert fresh.split.value_counts().to_dict() == {"few": 12, "many": 16}
    assert found["format 2"][1].equals(fresh)
    assert found["migrated"][1].equals(found["format 1"][1])
    pd.testing.assert_frame_equal(found["format 1"][1], fresh)

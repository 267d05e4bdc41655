import json
from pathlib import Path

import numpy as np
import pytest
from reference import topical_text

import corpusstore as cs
from corpusstore.catalog.names import use_catalogs
from corpusstore.errors import InputError, SettingError, StoreError


@pytest.mark.parametrize("layout", ["", "--hdf5"], ids=["folder", "hdf5"])
def test_a_colleague_gets_the_same_numbers_from_the_catalogs_url(site, cache, store, ask, layout):
    texts = enumerate(topical_text())
    records = ({"author": ("Austen", "Brontë")[i % 2], "text": text} for i, text in texts)
    Path("books.jsonl").write_text("\n".join(map(json.dumps, records)))
    counts = cs.count(cs.ingest(store, "books.jsonl"), split_by="author")
    ask(f"catalog publish novels site {layout}")
    assert not cache.exists()
    with pytest.raises(StoreError, match=r"such as site/novels\.(zarr|h5)"):
        cs.open_store("site")

    url = f"{site.url}/catalog.yaml"
    (entry,) = ask(f"catalog list --kind store --catalog {url}")
    assert (entry["name"], entry["status"]) == ("novels", "remote")
    assert entry["bytes"] >= counts.result.stored_bytes
    theirs, chosen = f"--store novels --catalog {url}", "--corpus books --split Brontë"
    assert [each["key"] for each in ask(f"ls {theirs}")] == [counts.key]
    assert ask(f"contexts a0 {chosen} {theirs}") == ask(f"contexts a0 {chosen}")
    with use_catalogs(url):
        cubes = [each.counts() for each in (cs.open_store("novels"), store)]
    np.testing.assert_array_equal(*(each.sel(corpus="books", split="Austen") for each in cubes))

    ask(f"svd books --rank 6 {theirs} --into own.zarr")
    site.stop()
    expected = cs.svd(cs.weight(counts), rank=6).vectors().to_pandas("Brontë")
    found = cs.open_store("own.zarr").find_vectors().to_pandas("Brontë")
    np.testing.assert_allclose(found, expected, atol=1e-4)
    assert ask(f"neighbours a0 {chosen} --store own.zarr")[0]["neighbour"].startswith("a")


@pytest.mark.parametrize("hdf5", [False, True])
def test_no_text_is_left_in_a_folder_that_is_to_be_served(store, hdf5):
    cs.count(cs.ingest(store, ["a c"], name="a"), min_count=1)
    with pytest.raises(SettingError, match="holds the whole store"):
        cs.publish_to_catalog(store, "a", ".", hdf5=hdf5)
    cs.publish_to_catalog(store, "a", "new/site", hdf5=hdf5, include=["text"])
    with pytest.raises(StoreError, match="would still be served"):
        cs.publish_to_catalog(store, "a", "new/site", hdf5=not hdf5, replace=True)


def test_a_store_that_changed_after_its_entry_was_written_is_refused(site, store):
    for name in "ab":
        cs.count(cs.ingest(store, [f"{name} c"], name=name), min_count=1)
    with pytest.raises(SettingError, match="--corpus: a, b"):
        cs.publish_to_catalog(store, "both", site.folder)
    cs.publish_to_catalog(store, "a", site.folder)
    (site.folder / "old.yaml").write_bytes((site.folder / "catalog.yaml").read_bytes())
    assert list(cs.open_store(f"{site.url}/old.yaml#a").ls().corpus) == ["a"]
    cs.publish_to_catalog(store, "a", site.folder, "b", replace=True)
    with pytest.raises(InputError, match="differs from the catalog"):
        cs.open_store(f"{site.url}/old.yaml#a")

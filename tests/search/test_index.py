"""The position index as a stored result."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from reference import topical_text

import corpusstore as cs
from corpusstore.errors import DamagedError, SelectionError
from corpusstore.search import first_use, sorting
from corpusstore.search.index import find_index
from corpusstore.settings import Resources
from corpusstore.storage.folder import Folder
from corpusstore.storage.stored_arrays import StoredArray
from corpusstore.text import assembly
from corpusstore.text.corpus import StoredCorpus


@pytest.fixture(autouse=True)
def small_shards(monkeypatch):
    monkeypatch.setattr(first_use, "LEAST_TOKENS", 100)
    monkeypatch.setattr(first_use, "LEAST_TOKENS_IN_BUILD", 100)
    monkeypatch.setattr(assembly, "TOKENS_IN_BLOCK", 256)
    monkeypatch.setattr(sorting, "SHARD_TOKENS", 1024)
    monkeypatch.setattr(sorting, "VALUES_IN_CHUNK", 512)


@pytest.fixture
def corpus(store):
    return cs.ingest(store, [*topical_text(lines=300), "a1 rare bird"], name="topics")


def kinds(store):
    return sorted(each["kind"] for each in cs.open_store(store).ls.stream())


def index_of(corpus):
    return find_index(StoredCorpus(corpus.result))


def test_a_build_or_the_first_search_indexes_a_large_text_only(store, corpus):
    cs.ingest(store, ["a rare bird"], name="small").concordance("rare")
    assert kinds(store) == ["corpus", "corpus"]
    corpus.concordance("rare")
    assert kinds(store) == ["corpus", "corpus", "index"]
    cs.build("built.zarr", topical_text(lines=300), rank=2)
    assert kinds("built.zarr") == ["corpus", "counts", "factors", "index"]


def test_a_search_reads_only_the_tokens_around_its_hits(corpus):
    corpus.concordance("rare")
    *others, _ = sorted(Path(corpus.result.location.folder, corpus.result.token.path).glob("c.?"))
    for chunk in others[:-1]:
        chunk.unlink()
    assert corpus.concordance("a1 rare").right.tolist() == ["bird"]


def test_a_common_word_is_checked_only_in_the_chunk_that_may_hold_it(store, monkeypatch):
    monkeypatch.setattr(sorting, "VALUES_IN_CHUNK", 16)
    words = [f"w{number % 15}" if number % 16 else "the" for number in range(1024)]
    words[641] = "rare"
    corpus = cs.ingest(store, [" ".join(words)])
    expected = corpus.concordance("the rare")
    assert expected.position.tolist() == [640]
    index, read, sound = index_of(corpus), [], StoredArray.flat

    def noted(array, start, stop):
        if array.path == index.posting.path:
            read.append(start)
        return sound(array, start, stop)

    monkeypatch.setattr(StoredArray, "flat", noted)
    assert corpus.concordance("the rare").equals(expected)
    assert len(read) == 2  # One is that of "rare".


def test_a_read_only_store_or_a_small_budget_is_scanned(store, corpus, monkeypatch, caplog):
    with monkeypatch.context() as patch:
        patch.setattr(Folder, "writable", lambda _: False)
        scanned = cs.concordance(store.location.address, "a1 a*")
    assert not caplog.text
    assert cs.concordance(store, "a1 a*", memory="330MB").equals(scanned)
    assert "Searches will scan the text" in caplog.text
    assert kinds(store) == ["corpus"]
    assert cs.concordance(store, "a1 a*").equals(scanned)
    assert len(scanned) > 10


def test_a_search_does_not_migrate_an_old_store(monkeypatch):
    monkeypatch.setattr(first_use, "LEAST_TOKENS", 1)
    shutil.copytree(Path(__file__).parents[1] / "storage" / "archive" / "format1", "old.zarr")
    before = sorted(Path("old.zarr").rglob("*"))
    name = next(it["corpus"] for it in cs.open_store("old.zarr").ls.stream())
    assert len(cs.concordance("old.zarr", "* *", corpus=name))
    assert sorted(Path("old.zarr").rglob("*")) == before


def test_the_index_is_as_the_format_describes_it(store, corpus):
    sorting.store_index(StoredCorpus(corpus.result), Resources(workers=2))
    index = xr.open_datatree(store.location.folder, engine="zarr", consolidated=False)
    index, tokens = index[index_of(corpus).path], corpus.result.token[1024:2048]
    postings = index.posting.values[1024:2048]
    assert (postings & 0xFFFFFF).tolist() == np.argsort(tokens, kind="stable").tolist()
    assert (postings >> 24).tolist() == sorted(tokens)
    assert np.diff(index.group_start.values[:11, 1]).tolist() == np.bincount(tokens)[:10].tolist()


def test_an_interrupted_index_goes_on_from_its_sorted_shards(corpus, monkeypatch):
    stored, sort, started = StoredCorpus(corpus.result), sorting._sort_shard, []

    def interrupted(*arguments):
        started.append(arguments[-1])
        if len(started) == 3:
            raise KeyboardInterrupt
        return sort(*arguments)

    monkeypatch.setattr(sorting, "_sort_shard", interrupted)
    with pytest.raises(KeyboardInterrupt):
        sorting.store_index(stored, Resources(workers=1, checkpoint=0))
    sorting.store_index(stored, Resources(workers=1))
    assert started.count(0) == 1
    assert len(corpus.concordance("a1")) == stored.frequency("a1")


def test_it_travels_only_with_its_text(store, corpus):
    counts, expected = cs.count(corpus), corpus.concordance("a1 rare")
    cs.publish(store, "counts.zarr")
    cs.copy(store, "copied.zarr", counts)
    assert kinds("counts.zarr") == kinds("copied.zarr") == ["counts"]
    with pytest.raises(SelectionError, match=f"travels only with that; choose {corpus.key}"):
        cs.copy(store, "alone.zarr", index_of(corpus).key)
    cs.copy(store, "text.h5", corpus.key)
    cs.publish(store, "text.zarr", include=["text", "spellings", "metadata"])
    for copy in "text.h5", "text.zarr":
        assert {"corpus", "index"} <= set(kinds(copy))
        assert cs.concordance(copy, "a1 rare").equals(expected)


@pytest.mark.parametrize("derived", [None, False, True])
@pytest.mark.parametrize("by", ["name", "key"])
def test_it_goes_with_its_text(store, corpus, derived, by):
    corpus.concordance("rare")
    cs.remove(store, getattr(corpus, by), derived=derived)
    assert not list(store.location.folder.glob("*/index-*"))


def test_a_damaged_index_is_found_and_made_again(store, corpus, run):
    expected = corpus.concordance("rare")
    for chunk in (store.location.folder / index_of(corpus).posting.path).glob("c.*"):
        chunk.write_bytes(b"")
    with pytest.raises(DamagedError, match=f"corpusstore rm {index_of(corpus).key}"):
        corpus.concordance("rare")
    run("rm --damaged --yes")
    assert kinds(store) == ["corpus"]
    assert corpus.concordance("rare").equals(expected)
    run("verify")

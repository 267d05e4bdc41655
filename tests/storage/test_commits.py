"""These run on a folder and on S3."""

import os
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
import zarr
from reference import cells, naive_counts, snapshot, topical_text
from stages import table_of
from zarr.errors import ZarrUserWarning

import corpusstore as cs
from corpusstore.errors import DamagedError, SelectionError, StoreError
from corpusstore.matrix.count import counting
from corpusstore.storage import addresses, arrays, hierarchy, names, records
from corpusstore.storage.arrays import InMemory, Joined
from corpusstore.storage.drafts import Draft
from corpusstore.storage.location import Location, group_file
from corpusstore.storage.manifests import find_all
from corpusstore.storage.paths import path_without_attempt, result_folders
from corpusstore.storage.results import digest
from corpusstore.storage.staging import staged
from corpusstore.svd import factorise

KEY = "0123456789abcdef01234567"


@pytest.fixture
def location(address):
    location = Location(address)
    hierarchy.prepare(location)
    return location


def new_draft(location):
    return Draft(location, "table", "Some Name", {})


def commit(draft, values):
    return draft.commit(table_of(draft.location, KEY, values))


def visible(location):
    """The groups that plain Zarr finds, which warns of each folder that it passes over."""
    with warnings.catch_warnings(action="ignore", category=ZarrUserWarning):
        members = zarr.open_group(location.address, mode="r").members(max_depth=None)
    return sorted(path for path, node in members if isinstance(node, zarr.Group))


def test_nothing_is_visible_before_the_commit_or_after_a_failure(location):
    with pytest.raises(ZeroDivisionError), new_draft(location) as draft:
        draft.copy(table_of(location, KEY, np.arange(3)))
        assert (find_all(location), visible(location)) == ([], [])
        _ = 1 / 0
    assert (find_all(location), result_folders(location)) == ([], [])


def test_unfinished_work_is_not_visible_beside_a_result(location):
    with new_draft(location) as unfinished, new_draft(location) as draft:
        unfinished.copy(table_of(location, "other", np.arange(3)))
        result = commit(draft, np.arange(3))
        assert visible(location) == ["some-name", result.path]


def test_the_loser_of_a_commit_adopts_the_winner(location):
    with new_draft(location) as loser, new_draft(location) as winner:
        won, adopted = commit(winner, np.array([1])), commit(loser, np.array([2]))
    assert adopted == won
    assert list(adopted.variables["x"]) == [1]
    assert result_folders(location) == [won.path]


def test_a_later_writer_shows_a_result_whose_commit_was_cut_off(location, monkeypatch):
    def create_then_fail(path, content):
        Location.create(location, path, content)
        if path.startswith(records.MANIFESTS):
            raise StoreError("no answer")

    monkeypatch.setattr(location, "create", create_then_fail)
    with pytest.raises(StoreError), new_draft(location) as draft:
        commit(draft, np.array([1]))
    (result,) = find_all(location)
    assert (list(result.variables["x"]), visible(location)) == ([1], [])
    hierarchy.prepare(Location(location.address))
    assert visible(location) == ["some-name", result.path]


@pytest.mark.parametrize(
    ("name", "settings", "start"),
    [
        ("Märchen (1812)", {"window": 4, "splits": 3}, "marchen-1812/counts-window4-splits3"),
        ("a", {"window": 1, "split_by": "year:10"}, "a/counts-window1-split-by-year-10"),
        ("a", {"window": 1, "where": "by=Secret", "delete": "secret@12"}, "a/counts-window1"),
        ("红楼梦", {}, f"corpus-{digest('红楼梦')[:6]}/counts"),
        ("../..", {}, "corpus/counts"),
        ("NUL", {}, "nul-corpus/counts"),
        ("corpusstore", {}, "corpusstore-corpus/counts"),
    ],
)
def test_a_path_is_short_plain_and_holds_only_public_settings(name, settings, start):
    assert path_without_attempt(Location("store"), name, "counts", settings) == start


def test_a_writer_that_loses_the_race_for_a_name_entry_tries_again(location, monkeypatch):
    def let_another_in_first(path, content):
        monkeypatch.delattr(location, "create")
        names.bind(location, names.Binding("other", "2"))
        location.create(path, content)

    location.create = let_another_in_first
    names.bind(location, names.Binding("mine", "1"))
    assert names.current(location) == {"other": "2", "mine": "1"}


def test_a_file_that_a_rival_has_just_deleted_is_not_write_protected(tmp_path, monkeypatch):
    def access_once_deleted(path, mode):
        path.unlink()
        return access(path, mode)

    access, mark = os.access, tmp_path / "mark"
    mark.write_bytes(b"theirs")
    with monkeypatch.context() as patch:
        patch.setattr(os, "access", access_once_deleted)
        with staged(mark) as hidden:
            hidden.write_bytes(b"ours")
    assert mark.read_bytes() == b"ours"


def test_writers_that_start_one_folder_together_lose_nothing():
    def build(i):
        return cs.count(cs.ingest("store", ["a b a"], name=f"name{i}"), min_count=1).key

    with ThreadPoolExecutor(6) as pool:
        assert len(set(pool.map(build, range(6)))) == 1
    store = cs.open_store("store")
    assert len(result_folders(store.location)) == 2
    assert list(store.counts().sel(target="a", context="b").values.ravel()) == [2] * 6


@pytest.mark.parametrize(
    "values",
    [
        np.arange(999),
        np.arange(9, dtype="f4"),
        np.ones(3, bool),
        np.zeros(3),
        np.empty(0),
        ["naïveté", "", "007"],
    ],
)
def test_plain_zarr_reads_what_we_read(location, values, monkeypatch):
    monkeypatch.setattr(arrays, "CHUNK_BYTES", 3200)
    monkeypatch.setattr(arrays, "STRINGS_IN_CHUNK", 2)
    with new_draft(location) as draft:
        result = commit(draft, values)
    plain = zarr.open_group(location.address, mode="r")[f"{result.path}/x"][...]
    assert plain.tolist() == list(result.variables["x"]) == np.asarray(values).tolist()


@pytest.mark.parametrize("compress", [True, False])
@pytest.mark.parametrize("damage", ["deleted", "truncated", "flipped"])
def test_a_damaged_chunk_is_an_error_that_names_it(location, damage, compress):
    values = Joined([InMemory(np.random.default_rng(0).random(999))], is_compressed=compress)
    with new_draft(location) as draft:
        result = commit(draft, values)
    path = f"{result.path}/x/c.0"
    content = bytearray(location.read(path))
    content[500] ^= 4
    if damage == "deleted":
        location.delete([path])
    else:
        location.write({path: content[:400] if damage == "truncated" else content})
    with pytest.raises(DamagedError, match=path):
        result.variables["x"][:]


def test_an_edited_manifest_is_an_error(location):
    with new_draft(location) as draft:
        commit(draft, np.array([1]))
    path = f"corpusstore/results/table-{KEY}/record.json"
    location.write({path: location.read(path).replace(b'"rows": 1', b'"rows": 2')})
    with pytest.raises(DamagedError, match=path):
        find_all(location)


def test_a_newer_format_is_refused(location):
    location.write({"zarr.json": group_file({"corpusstore": {"format": 3}})})
    with pytest.raises(StoreError, match=r"format 3.*upgrade"):
        cs.open_store(location.address)


def test_a_folder_of_other_files_is_left_alone(address):
    Location(address).write({"thesis.txt": b"mine"})
    with pytest.raises(StoreError, match="not a corpusstore store"):
        cs.ingest(address, ["a b"])
    assert Location(address).children() == ["thesis.txt"]


def test_a_build_is_stored_with_its_provenance_and_found_again(address, monkeypatch):
    text = topical_text(lines=300)
    first = cs.build(address, text, name="topics", window=2, rank=4)
    store = cs.open_store(address)
    assert cells(store.find_counts()) == naive_counts([line.split() for line in text], 2)
    corpus, counts, factors = store.info()
    assert (counts["inputs"], factors["inputs"]) == ([corpus["key"]], [counts["key"]])
    assert factors["software"]["numpy"] == np.__version__
    assert (factors["settings"]["window"], factors["settings"]["measure"]) == (2, "ppmi")

    monkeypatch.setattr(counting, "Run", None)
    monkeypatch.setattr(factorise, "Run", None)
    again = cs.build(address, text, name="topics", window="2", targets=100_000, rank=4, workers=1)
    assert again.result == first.result
    assert again.neighbours("a0").equals(first.neighbours("a0"))
    assert len(result_folders(store.location)) == 3


def test_other_content_needs_replace_and_old_results_are_never_selected(address):
    store = cs.open_store(address)
    cs.count(cs.ingest(store, ["a b"], name="text"), min_count=1)
    with pytest.raises(StoreError, match="--replace"):
        cs.ingest(store, ["c d"], name="text")
    cs.ingest(store, ["c d"], name="text", replace=True)
    assert len(result_folders(store.location)) == 3  # The refused text was kept, and is reused.
    assert list(store.ls().status) == ["superseded", "superseded", "current"]
    with pytest.raises(SelectionError, match="corpusstore count text"):
        store.find_counts()


def test_results_can_go_to_another_store_and_stand_alone_there():
    counts = cs.count(cs.ingest("theirs", topical_text(), name="topics"))
    before = snapshot("theirs")
    expected = cs.svd(cs.weight(counts), rank=4, store="mine").vectors().neighbours("a0")
    assert snapshot("theirs") == before
    Path("theirs").rename("gone")
    assert cs.open_store("mine").find_vectors("topics").neighbours("a0").equals(expected)


def test_plain_xarray_shows_the_results_and_nothing_else(topics):
    tree = xr.open_datatree(topics.result.location.address, engine="zarr", consolidated=False)
    assert list(tree.children) == ["topics"]
    nodes = {node.attrs["kind"]: node for node in tree["topics"].children.values()}
    assert nodes["counts"]["data"].sum() == 1200 * 2 * (11 + 10 + 9 + 8)
    row = nodes["factors"].u.sel(split="all", target="a0")
    assert row.dims == ("component",)
    assert row.values.tolist() == topics.result.u[0, topics.targets.index("a0")].tolist()


@pytest.mark.parametrize("code", ["ConditionalRequestConflict", "PreconditionFailed"])
def test_a_race_on_s3_is_settled_however_the_server_words_it(s3_server, monkeypatch, code):
    from botocore.exceptions import ClientError
    from s3fs.errors import translate_boto_error

    def refuse_once(*_, **__):
        monkeypatch.setattr(system, "pipe_file", write)
        raise translate_boto_error(ClientError({"Error": {"Code": code}}, "PutObject"))

    location = Location(f"{s3_server}/{code}")
    write = (system := location._files.system).pipe_file
    monkeypatch.setattr(system, "pipe_file", refuse_once)
    location.create("group/file", b"mine")
    assert location.read("group/file") == (None if code == "PreconditionFailed" else b"mine")


def test_an_empty_range_is_empty(location):
    location.write({"file": b"0123"})
    assert location.read("file", 2, 2) == b""


@pytest.mark.parametrize("values", [np.arange(40, dtype="int32"), ["naïve", "", "word"] * 20])
def test_no_flipped_bit_of_a_chunk_changes_what_is_read(values):
    hierarchy.prepare(location := Location("store"))
    with new_draft(location) as draft:
        result = commit(draft, values)
    path = Path("store", result.path, "x/c.0")
    whole = path.read_bytes()
    for bit in range(8 * len(whole)):
        content = bytearray(whole)
        content[bit // 8] ^= 1 << bit % 8
        path.write_bytes(content)
        with suppress(DamagedError):
            assert list(result.variables["x"]) == list(values)


def test_a_folder_that_was_made_in_an_s3_console_is_empty(s3_server):
    location = Location(f"{s3_server}/console")
    for key in "console/", "console/corpusstore/":
        location._files.system.call_s3("put_object", Bucket="bucket", Key=key)
        hierarchy.prepare(location)
    assert location.children("corpusstore") == []
    assert list(location.files("corpusstore")) == ["corpusstore/zarr.json"]


def test_offline_bars_s3_unless_its_server_is_on_this_machine(s3_server, monkeypatch):
    # The same server, by another name, plays the other host.
    near = os.environ["AWS_ENDPOINT_URL"]
    far = near.replace("127.0.0.1", "localhost")
    monkeypatch.setattr(addresses, "is_loopback", lambda url: url == near)
    for options in {"endpoint_url": far}, {"client_kwargs": {"endpoint_url": far}}:
        with pytest.raises(StoreError, match="CORPUSSTORE_OFFLINE is set"):
            Location(s3_server, options)
    assert Location(s3_server).read("absent") is None
    monkeypatch.setenv("AWS_ENDPOINT_URL_S3", far)
    with pytest.raises(StoreError, match="CORPUSSTORE_OFFLINE is set"):
        Location(s3_server)


def test_what_a_user_adds_with_xarray_is_neither_damage_nor_a_leftover(store, count):
    address, own = store.location.address, xr.Dataset({"cluster": ("target", [1, 2])})
    counts = count("a b a")
    groups = counts.result.path, "analysis/scores-202701081307"
    for group in groups:
        own.to_zarr(address, group=group, mode="a", consolidated=False)
    assert cs.clean(store).empty and cs.remove(store, damaged=True).empty
    for group in groups:
        assert list(xr.open_zarr(address, group=group, consolidated=False).cluster) == [1, 2]
    cs.remove(store, counts)
    assert cs.clean(store).empty
    assert zarr.open_array(f"{address}/{groups[0]}/cluster", mode="r")[:].tolist() == [1, 2]


def test_a_corpus_takes_a_folder_of_its_own_name_that_nothing_else_has(store):
    Path("a.txt").write_text("a b")
    Path("b.txt").write_text("c d")
    cs.ingest(store, "a.txt", name="Чехов")
    with pytest.raises(StoreError, match="choose another --name"):
        cs.ingest(store, "b.txt", name="Чехов")
    (store.location.folder / "notes").write_text("mine")
    assert cs.ingest(store, "b.txt", name="notes").result.path.startswith("notes-corpus/")
    found = [store.location.attributes(path) for path in result_folders(store.location)]
    assert [attributes["corpus"] for attributes in found] == ["Чехов", "notes"]

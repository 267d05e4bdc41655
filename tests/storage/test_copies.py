"""Stores in HDF5 files, on servers, and on their way between places."""

import itertools
import json
import logging
import pickle
import shutil
import subprocess
import sys
import uuid
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
import pytest
import xarray as xr
from reference import cells, naive_counts, snapshot
from stages import table_of

import corpusstore as cs
from corpusstore import copy, publish, verify
from corpusstore.api.maintenance import privacy
from corpusstore.errors import DamagedError, SelectionError, StoreError
from corpusstore.storage import hierarchy, manifests, names, records
from corpusstore.storage.arrays import InMemory, Joined
from corpusstore.storage.drafts import Draft
from corpusstore.storage.fetching import FetchError
from corpusstore.storage.location import Location
from corpusstore.storage.manifests import find_all
from corpusstore.storage.results import digest
from corpusstore.storage.web import open_url

ARCHIVE = Path(__file__).parent / "archive"


def everything(store):
    """All that a store says, apart from where and in which format its variables lie."""
    location, found = cs.open_store(store).location, []
    for result in find_all(location):
        values = {
            # Unlike NaN itself, its text equals that of its copy.
            name: (array.dtype, array.shape, str(array[:].tolist()))
            for name, array in result.variables.items()
        }
        found.append((result.provenance | {"path": None, "format": None}, result.facts, values))
    return found, names.history(location)


def store_column(address, values, **changes):
    """A store whose one result has `values` as its variable `x`."""
    hierarchy.prepare(location := Location(address))
    with Draft(location, "table", "odd", {}) as draft:
        return draft.commit(replace(table_of(location, "key", values), **changes))


def assert_same_answers(store, original):
    for question in (
        lambda it: it.find_vectors().neighbours("a0", "b1"),
        lambda it: it.find_weights().contexts("a0"),
        lambda it: it.counts().sel(split="1", target="a0").compute(),
    ):
        assert question(cs.open_store(store)).equals(question(original))


def test_zarr_to_hdf5_to_s3_to_zarr_changes_nothing(halves, s3_server):
    places = [halves, "one.h5", f"{s3_server}/{uuid.uuid4().hex}", "back.zarr"]
    for source, destination in itertools.pairwise(places):
        assert set(copy(source, destination).status) == {"copied"}
    assert everything("back.zarr") == everything("one.h5") == everything(halves)
    assert_same_answers("one.h5", halves)


@pytest.mark.parametrize(
    "values",
    [["plain", '"', "", "a\0", "\uffff", '\uffff"a"'], [], np.empty(0), np.arange(5) > 1],
    ids=["nul", "no strings", "no numbers", "booleans"],
)
def test_odd_values_pass_through_hdf5(values):
    store_column("odd", Joined([InMemory(values)], chunk_size=2))
    copy("odd", "odd.h5")
    assert everything("odd.h5") == everything("odd")
    with xr.open_datatree("odd.h5", engine="h5netcdf") as tree:
        (shown,) = tree.leaves
        assert shown.sizes == {"row": len(values)}
        assert shown.x.values.tolist()[:3] == list(values[:3])
        assert (shown.x.dtype == bool) == (np.asarray(values).dtype == bool)


def test_settings_that_netcdf_cannot_hold_are_shown_as_json():
    odd = {"none": None, "nul": "a\0", "empty": [], "mixed": [1, "a"], "huge": 1 << 64}
    plain = {"yes": True, "words": ["a", "é"], "share": 0.5}
    store_column("odd", np.arange(2), settings=odd | plain)
    copy("odd", "odd.h5")
    with xr.open_datatree("odd.h5", engine="h5netcdf") as tree:
        (shown,) = tree.leaves
        assert {name: json.loads(shown.attrs[name]) for name in odd} == odd
        assert {name: shown.attrs[name] for name in plain} == plain


@pytest.mark.parametrize("destination", ["part.zarr", "part.h5"])
def test_chosen_results_answer_alone_and_more_can_be_added(halves, destination, caplog):
    copy(halves, destination, halves.find_vectors())
    assert "holds the text" not in caplog.text
    assert list(cs.open_store(destination).ls().kind) == ["factors"]
    assert len(cs.open_store(destination).find_vectors("topics").neighbours("a0")) == 20
    assert list(copy(halves, destination).status) == ["copied", "copied", "already there"]
    assert "holds the text" in caplog.text
    assert_same_answers(destination, halves)


def test_a_copy_moves_a_taken_name_only_when_told(halves):
    cs.ingest("mine", ["other text"], name="topics")
    before = snapshot("mine")
    with pytest.raises(StoreError, match="--replace"):
        copy(halves, "mine")
    assert snapshot("mine") == before
    copy(halves, "mine", replace=True)
    assert sorted(cs.open_store("mine").ls().status) == ["current"] * 3 + ["superseded"]


@pytest.mark.parametrize("write", [copy, publish])
@pytest.mark.parametrize("destination", ["folder", "text.h5", "theirs.h5", "empty.h5", "folder/x"])
def test_what_others_wrote_is_never_replaced(halves, write, destination):
    Path("folder").mkdir()
    for path, text in ("folder/x", "mine"), ("text.h5", "mine"), ("empty.h5", ""):
        Path(path).write_text(text)
    with h5py.File("theirs.h5", "w") as file:
        file["x"] = 1
    before = snapshot(".")
    with pytest.raises(StoreError, match="not a corpusstore store"):
        write(halves, destination, replace=True)
    assert snapshot(".") == before


def test_a_chunk_that_is_copied_as_it_is_has_been_checked(halves):
    copy(halves, "source")
    file = next(Path("source").glob("topics/factors*/u/c.0.0.0"))
    file.write_bytes(file.read_bytes()[::-1])
    with pytest.raises(DamagedError, match=r"u/c\.0\.0\.0 is missing or damaged; restore"):
        copy("source", "copy")
    assert [result.kind for result in find_all(Location("copy"))] == ["corpus", "counts"]


def test_a_damaged_source_leaves_no_file(halves):
    copy(halves, "source")
    next(Path("source").glob("topics/factors*/u/c.0.0.0")).unlink()
    with pytest.raises(DamagedError):
        copy("source", "out/copy.h5")
    assert list(Path("out").iterdir()) == []


def test_a_flipped_bit_in_hdf5_is_an_error_that_names_the_variable(halves):
    copy(halves, "one.h5")
    path = cs.open_store("one.h5").find_counts().result.data.path
    with h5py.File("one.h5") as file:
        at = file[path].id.get_chunk_info(0).byte_offset + 20
    content = bytearray(Path("one.h5").read_bytes())
    content[at] ^= 1
    Path("one.h5").write_bytes(content)
    with pytest.raises(DamagedError, match=path):
        cs.open_store("one.h5").find_counts().to_scipy("0")
    assert list(verify("one.h5").status) == ["ok", "damaged", "ok"]
    Path("cut.h5").write_bytes(content[:9999])
    with pytest.raises(DamagedError, match="cut short"):
        cs.open_store("cut.h5")


@pytest.mark.parametrize(("name", "ranges"), [("p.zarr", False), ("p.h5", True), ("p.h5", False)])
def test_a_plain_server_answers_queries_and_feeds_ones_own_store(halves, server, name, ranges):
    publish(halves, name)
    server.ranges, address = ranges, f"{server.url}/{name}"
    assert_same_answers(address, halves)
    counts = pickle.loads(pickle.dumps(cs.open_store(address).find_counts()))
    with pytest.raises(StoreError, match=r"read-only.*store="):
        cs.svd(cs.weight(counts), rank=3)
    mine = cs.svd(cs.weight(counts), rank=4, store="mine")
    assert mine.singular_values().equals(halves.find_vectors().factors.singular_values())
    with pytest.raises(SelectionError, match="text"):
        cs.open_store(address).corpus("topics")


def test_a_remote_query_reads_only_the_chunks_that_it_needs(halves, server):
    publish(halves, "p")
    counts = cs.open_store(f"{server.url}/p").find_counts()
    counts.contexts("a0", split="1")
    read = [path for path, _ in server.requests if path.startswith("/p/topics/")]
    assert f"/p/{counts.result.path}/data/c.0" in read
    assert all(path.startswith(f"/p/{counts.result.path}/") for path in read)
    assert not [path for path in read if "/pooling_" in path or path.endswith("zarr.json")]


def test_a_remote_hdf5_file_is_read_in_parts(server, s3_server):
    values = np.random.default_rng(0).random(600_000)
    store_column("big", Joined([InMemory(values)], chunk_size=30_000, is_compressed=False))
    copy("big", "big.h5")
    server.ranges, folder = True, f"{s3_server}/{uuid.uuid4().hex}"
    Location(folder).write({"big.h5": Path("big.h5").read_bytes()})
    for place in server.url, folder:
        (result,) = find_all(cs.open_store(f"{place}/big.h5").location)
        assert np.array_equal(result.variables["x"][210_000:240_000], values[210_000:240_000])
    assert server.sent < values.nbytes / 5


# s3fs reads in a thread of its own, where the collector may run, while h5py holds its lock.
COLLECTED_WHILE_READING = """
import gc, sys, s3fs, corpusstore as cs

async def collecting(*arguments, read=s3fs.S3FileSystem._cat_file, **options):
    gc.collect()
    return await read(*arguments, **options)

s3fs.S3FileSystem._cat_file = collecting
gc.disable()
for _ in range(2):
    cycle = [cs.open_store(sys.argv[1])]
    cycle.append(cycle)
    print(len(cycle[0].ls()))
    del cycle
"""


def test_collecting_one_hdf5_store_does_not_block_the_reading_of_another(halves, s3_server):
    folder = f"{s3_server}/{uuid.uuid4().hex}"
    copy(halves, "one.h5")
    Location(folder).write({"one.h5": Path("one.h5").read_bytes()})
    command = sys.executable, "-c", COLLECTED_WHILE_READING, f"{folder}/one.h5"
    ended = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (ended.returncode, ended.stdout.split(), ended.stderr) == (0, ["3", "3"], "")


def test_a_server_that_fails_gives_a_cause(halves, server):
    copy(halves, "private")
    with pytest.raises(StoreError, match="not a published store"):
        cs.open_store(f"{server.url}/private")
    for absent in "absent", "absent.h5":
        with pytest.raises(SelectionError, match="no store"):
            cs.open_store(f"{server.url}/{absent}").ls()
    publish(halves, "p")
    next(Path("p").glob("corpusstore/results/counts*/record.json")).write_text("{}")
    with pytest.raises(DamagedError, match="results/counts"):
        cs.open_store(f"{server.url}/p").find_counts()
    publish(halves, "p.h5")
    server.most = 100
    for name in "p", "p.h5":
        with pytest.raises(StoreError, match="broke off"):
            cs.open_store(f"{server.url}/{name}")


@pytest.mark.parametrize("name", ["p", "p.h5"])
def test_credentials_reach_the_server_and_nothing_else(halves, server, name, caplog, run):
    publish(halves, name)
    caplog.set_level(logging.DEBUG)
    address = f"{server.url.replace('//', '//me:SECRET@')}/{name}?token=SECRET"
    copy(address, "mine")
    assert all(path.endswith("?token=SECRET") for path, _ in server.requests)
    assert {authorisation for _, authorisation in server.requests} == {"Basic bWU6U0VDUkVU"}
    said = [repr(cs.open_store(address)), run(f"neighbours a0 --rank 9 --store {address}", 2).err]
    server.most = 10
    said.append(run(f"ls --store {address}", 2).err)
    assert "SECRET" not in f"{said}{caplog.text}{snapshot('mine')}"


@pytest.mark.parametrize("address", ["s3://key:hush@bucket/x", "s3://key:hush/hush@bucket/x"])
def test_credentials_in_an_s3_address_are_refused_unquoted(address):
    with pytest.raises(StoreError, match="AWS_ACCESS_KEY_ID") as error:
        Location(address)
    assert "hush" not in str(error.value)


def test_a_manifest_cannot_point_outside_its_store(halves):
    copy(halves, "store", halves.find_counts())
    (result,) = find_all(Location("store"))
    Path("store", result.path).rename("outside")
    file = Path("store", records.file_of(manifests.record_of(result.kind, result.key)))
    sound = json.loads(file.read_text())
    del sound["checksum"]
    outside = {"x/../../../../outside/data": sound["variables"]["data"]}
    for change in {"path": "../outside"}, {"variables": sound["variables"] | outside}:
        file.write_text(json.dumps(sound | change | {"checksum": digest(sound | change)}))
        with pytest.raises(DamagedError, match=r"record\.json is damaged"):
            copy("store", "other")


@pytest.mark.parametrize("name", ["format1", "format1.h5", "format2", "format2.h5"])
def test_archived_stores_open_whole(name):
    store = cs.open_store(ARCHIVE / name)
    text = ["the cat sat on the mat", "the dog sat on the naïve cat"]
    assert list(verify(store).status) == ["ok"] * 3
    assert store.corpus("pets").vocabulary(1).values.tolist() == [["the", 4]]
    assert cells(store.find_counts()) == naive_counts([line.split() for line in text], 1)
    values = np.linalg.svd(store.find_weights().to_scipy().toarray(), compute_uv=False)
    assert np.allclose(store.find_vectors().factors.singular_values().singular_value, values[:2])
    assert len(store.find_vectors().neighbours("cat", n=3)) == 3
    again = cs.count(store.corpus("pets"), window=1, min_count=1, store="new")
    assert again.key == store.find_counts().key


def test_an_archived_store_with_every_kind_of_result_opens_and_travels_whole():
    store = cs.open_store(ARCHIVE / "format1-every-kind.h5")
    assert list(verify(store).status) == ["ok"] * 16
    assert cells(store.find_counts("c")) == {("a", "x"): 2, ("b", "y"): 3}
    assert list(store.find_vectors("v").neighbours("a").neighbour) == ["b", "c"]
    assert cells(store.find_counts("g"))["a0", "a1"] == 50
    assert list(store.scores("n").task) == ["pairs"]
    copy(store, "folder")
    assert everything("folder") == everything(store)
    publish(store, "public", include=list(privacy.EXTRAS))
    published = find_all(Location("public"))
    assert len(published) == 12  # All but the scores, the table and a control's two results.
    assert not any(result.withheld for result in published)


def copy_of_archive(name, place):
    """Put a store of format 1 at `place`, as it is."""
    source = ARCHIVE / name
    if source.is_file():
        return shutil.copy(source, place)
    files = filter(Path.is_file, source.rglob("*"))
    Location(place).write({it.relative_to(source).as_posix(): it.read_bytes() for it in files})
    return place


def test_a_copy_into_a_store_of_format_1_migrates_it(halves, address):
    copy(halves, copy_of_archive("format1", address))
    assert Location(address).children() == ["corpusstore", "pets", "topics"]
    assert everything(address)[0] == everything(ARCHIVE / "format1")[0] + everything(halves)[0]


def test_a_copy_into_an_hdf5_file_of_format_1_migrates_it_and_keeps_what_others_added(halves):
    before = everything(copy_of_archive("format1-every-kind.h5", "old.h5"))
    with h5py.File("old.h5", "r+") as file:
        file["notes"], file["data/notes"], file.attrs["doi"] = 1, 2, "mine"
    copy(halves, "old.h5")
    assert everything("old.h5")[0] == before[0] + everything(halves)[0]
    assert everything("old.h5")[1] == before[1] + everything(halves)[1]
    with xr.open_datatree("old.h5", engine="h5netcdf") as tree:
        assert (tree["notes"], tree["data/notes"], tree.attrs["doi"]) == (1, 2, "mine")
        assert len(tree.leaves) == 16 + 3 + 1
        assert json.loads(tree.attrs["zarr.json"])["attributes"] == {"corpusstore": {"format": 2}}


def test_a_damaged_result_in_an_hdf5_file_of_format_1_holds_up_no_copy(halves):
    path = cs.open_store(copy_of_archive("format1.h5", "old.h5")).find_counts().result.path
    with h5py.File("old.h5", "r+") as file:
        del next(block for block in file[path].values() if "indices" in block)["indices"]
    for chosen in halves.find_counts(), "topics":
        copy(halves, "old.h5", chosen)
    assert list(verify("old.h5").status) == ["ok", "damaged", *["ok"] * 4]
    with h5py.File("old.h5") as file:
        assert [name.partition("-")[0] for name in file["pets"]] == ["corpus", "factors"]


@pytest.mark.parametrize("name", ["format1", "format1.h5"])
@pytest.mark.parametrize("write", [copy, publish])
def test_a_store_of_format_1_is_not_changed_by_being_copied(name, write):
    Path("old").mkdir()
    source, before = copy_of_archive(name, f"old/{name}"), snapshot("old")
    write(source, "new.h5")
    assert snapshot("old") == before
    assert cells(cs.open_store("new.h5").find_counts()) == cells(
        cs.open_store(source).find_counts()
    )


@pytest.mark.parametrize("name", ["format1-published", "format1-published.h5"])
def test_a_published_store_of_format_1_opens_on_a_server_and_can_be_replaced(halves, server, name):
    server.ranges, address = True, f"{server.url}/{copy_of_archive(name, name)}"
    assert list(verify(address).status) == ["ok"] * 3
    expected = cells(cs.open_store(ARCHIVE / "format1").find_counts())
    assert cells(cs.open_store(address).find_counts()) == expected
    # Some servers refuse a request for a file that they lack, instead of saying so.
    assert not [path for path, _ in server.requests if "/corpusstore/" in path]
    with pytest.raises(StoreError, match="--replace"):
        publish(halves, name)
    publish(halves, name, replace=True)
    assert Location(name).children() == ["corpusstore", "topics"]
    assert names.current(Location(name)).keys() == {"topics"}
    assert_same_answers(address, halves)


def test_an_hdf5_file_of_format_1_opens_on_s3(s3_server):
    folder = f"{s3_server}/{uuid.uuid4().hex}"
    Location(folder).write({"old.h5": (ARCHIVE / "format1.h5").read_bytes()})
    assert everything(f"{folder}/old.h5") == everything(ARCHIVE / "format1.h5")


def test_any_split_label_can_name_a_group_of_the_tree():
    labels = ["a/b", "a%2Fb", "..", "all", "two words"]
    rows = [{"text": "a b c a b d", "by": label} for label in labels]
    Path("in.jsonl").write_text("\n".join(map(json.dumps, rows)))
    cs.build("store", "in.jsonl", name="c", split_by="by", min_count=1, rank=1, space="separate")
    tree = xr.open_datatree("store", engine="corpusstore")
    groups = tree["c/vectors"].children.values()
    assert sorted(group["split"].item() for group in groups) == sorted(labels)


@pytest.mark.parametrize(
    ("destination", "limit"), [("full.h5", 2000), ("full.h5", 1_100_000), ("full.zarr", 2000)]
)
def test_a_full_disk_gives_one_line_and_leaves_nothing_partial(halves, destination, limit):
    resource = pytest.importorskip("resource")
    ended = subprocess.run(
        [
            sys.executable,
            "-B",  # The limit would leave Python's own cached modules cut short.
            "-m",
            "corpusstore",
            "copy",
            halves.location.address,
            destination,
            "--quiet",
        ],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
        capture_output=True,
        text=True,
    )
    assert (ended.returncode, ended.stderr.count("\n")) == (2, 1)
    assert f"Cannot write to the store {destination}: File too large" in ended.stderr
    assert not list(Path().glob("*.partial")) + list(Path().glob("*.h5"))
    assert len(list(Path().glob("*/topics/*-*"))) == len(list(Path().glob("*/*/results/*-*")))


@pytest.mark.parametrize("name", ["p", "p.h5"])
def test_every_query_gives_the_same_answer_from_a_server(halves, server, run, name):
    publish(halves, name, include=["text", "metadata"])
    copy(halves, "local")
    server.ranges = True
    Path("pairs.csv").write_text("word1,word2,score\na0,a1,9\na0,b1,1\nb0,b1,8\nc0,d1,2\n")
    for query in (
        "neighbours a0",
        "similarity a0 a1 --explain",
        "contexts a0 --measure pmi",
        "frequency a0",
        "concordance a0 --near a1",
        "stability a0",
        "spectrum",
        "evaluate pairs.csv",
    ):
        assert run(f"{query} --store {server.url}/{name}").out == run(f"{query} --store local").out


def test_the_next_copy_clears_away_the_hidden_file_of_a_killed_one(halves):
    others = [f".other.h5.{'0' * 32}.partial", ".one.h5.mine.partial"]
    for name in [*others, f".one.h5.{'0' * 32}.partial"]:
        Path(name).touch()
    copy(halves, "one.h5")
    assert {each.name for each in Path().iterdir()} == {*others, "one.h5"}


def test_of_two_writers_of_one_file_the_slower_is_told_to_try_again(halves):
    with pytest.raises(StoreError, match="changed meanwhile"):  # noqa: SIM117
        with Location("one.h5").rewriting(afresh=False) as slower:
            hierarchy.start(slower, {})
            copy(halves, "one.h5")
    assert everything("one.h5") == everything(halves)


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int32", "float64"])
def test_hdf5s_own_filters_agree_with_ours_in_both_directions(dtype):
    values = np.random.default_rng(0).integers(0, 1 << 20, 350).astype(dtype)
    store_column("store", Joined([InMemory(values)], chunk_size=100))
    copy("store", "one.h5")
    (result,) = find_all(Location("one.h5"))
    same = {"chunks": (100,), "compression": 9}
    for number, filters in enumerate([same | {"shuffle": True}, same, {"chunks": (9,)}]):
        with h5py.File(shutil.copy("one.h5", f"{number}.h5"), "r+") as file:
            assert np.array_equal(file[result.path].pop("x"), values)
            file[result.path].create_dataset("x", data=values, **filters)
        assert everything(f"{number}.h5") == everything("store")


@pytest.mark.parametrize("habit", ["short ranges", "no size"])
def test_a_server_may_send_shorter_ranges_or_not_know_the_size(halves, server, habit):
    publish(halves, "p.h5")
    server.ranges = habit
    assert_same_answers(f"{server.url}/p.h5", halves)


def test_a_file_that_changes_on_the_server_is_not_taken_for_damaged(server):
    Path("p.h5").write_bytes(bytes(200_000))
    server.ranges = True
    with open_url(f"{server.url}/p.h5") as file:
        Path("p.h5").write_bytes(bytes(300_000))
        with pytest.raises(FetchError, match="changed on the server"):
            file.read(10)


def test_dask_tells_a_store_from_what_it_held_before():
    opened = []
    for text in "a b a b", "a a b b":
        cs.count(cs.ingest("store", [text], name="c", replace=True), window=1, min_count=1)
        counts = xr.open_dataset("store", engine="corpusstore", chunks={}).counts
        opened.append(counts.sel(target="a", context="b"))
    assert (opened[0] - opened[1]).values.ravel().tolist() == [3 - 1]

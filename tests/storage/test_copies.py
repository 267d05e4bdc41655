"""Stores in HDF5 files, on servers, and on their way between places."""

import itertools
import json
import logging
import pickle
import re
import shutil
import subprocess
import sys
import uuid
from pathlib import Path

import h5py
import numpy as np
import pytest
import xarray as xr
from corpusstore.storage.blocks import blocks_in, read_array, with_blocks
from reference import cells, naive_counts, snapshot

import corpusstore as cs
from corpusstore import copy, publish, verify
from corpusstore.api.maintenance import privacy
from corpusstore.errors import DamagedError, SelectionError, StoreError
from corpusstore.storage import hierarchy, names
from corpusstore.storage.drafts import Draft
from corpusstore.storage.fetching import FetchError
from corpusstore.storage.location import Location, group_file
from corpusstore.storage.manifests import find_all
from corpusstore.storage.results import sealed
from corpusstore.storage.web import open_url

ARCHIVE = Path(__file__).parent / "archive"
FORMAT_PAGE = Path(__file__).parents[2] / "docs" / "format.md"


def everything(store):
    """All that a store says, apart from where its blocks lie."""
    location, found = cs.open_store(store).location, []
    for result in find_all(location):
        values = {
            block["path"]: (
                block["start"],
                block["stop"],
                result.attributes(block),
                *tuple(
                    (n, result.read(block, n).dtype, result.read(block, n).tolist())
                    for n in block["arrays"]
                ),
            )
            for block in blocks_in(result.layout)
        }
        found.append(
            result.manifest | {"draft": None, "layout": with_blocks(result.layout, values)}
        )
    return found, names.history(location)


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


def test_odd_values_pass_through_hdf5():
    location = Location("odd")
    hierarchy.prepare(location)
    arrays = {
        "text": ["a\0", "", '"'],
        "none": [],
        "empty": np.empty((0, 3)),
        "yes": np.ones(2, bool),
    }
    with Draft(location, "test") as draft:
        draft.commit("key", [], {}, {}, {"block": draft.write("test", 0, 1, arrays)})
    copy("odd", "odd.h5")
    assert everything("odd.h5") == everything("odd")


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


def test_a_damaged_source_leaves_no_file(halves):
    copy(halves, "source")
    next(Path("source").glob("data/factors*/u-*/u/c.0.0")).unlink()
    with pytest.raises(DamagedError):
        copy("source", "out/copy.h5")
    assert list(Path("out").iterdir()) == []


def test_a_flipped_bit_in_hdf5_is_an_error_that_names_the_block(halves):
    copy(halves, "one.h5")
    block = cs.open_store("one.h5").find_counts().parts()[0].blocks[0]
    with h5py.File("one.h5") as file:
        at = file[f"{block['path']}/data"].id.get_chunk_info(0).byte_offset + 20
    content = bytearray(Path("one.h5").read_bytes())
    content[at] ^= 1
    Path("one.h5").write_bytes(content)
    with pytest.raises(DamagedError, match=block["path"]):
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


def test_a_remote_query_reads_only_the_blocks_that_it_needs(halves, server):
    publish(halves, "p")
    counts = cs.open_store(f"{server.url}/p").find_counts()
    counts.contexts("a0", split="1")
    read = {path.split("/")[4] for path, _ in server.requests if "/data/" in path}
    needed = blocks_in([counts.result.layout["labels"], counts.result.layout["splits"][1]])
    assert {"labels", "rows"} <= {name.partition("-")[0] for name in read}
    assert read <= {block["path"].split("/")[2] for block in needed}


def test_a_remote_hdf5_file_is_read_in_parts(server, s3_server):
    location = Location("big")
    hierarchy.prepare(location)
    values = np.random.default_rng(0).random((20, 30_000))
    with Draft(location, "test") as draft:
        blocks = [draft.write("x", i, i + 1, {"x": values[i]}, compress=False) for i in range(20)]
        draft.commit("key", [], {}, {}, {"x": blocks})
    copy("big", "big.h5")
    server.ranges, folder = True, f"{s3_server}/{uuid.uuid4().hex}"
    Location(folder).write({"big.h5": Path("big.h5").read_bytes()})
    for place in server.url, folder:
        (result,) = find_all(cs.open_store(f"{place}/big.h5").location)
        assert np.array_equal(result.read(result.layout["x"][7], "x"), values[7])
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
    next(Path("p").glob("results/counts*/zarr.json")).write_text("{}")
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
    Path("store", result.layout["labels"]["path"]).rename("outside")
    result.layout["labels"]["path"] = "../outside"
    file = next(Path("store").glob("results/*/zarr.json"))
    for draft in result.draft, "data/../..":
        file.write_bytes(group_file(sealed(result.manifest, draft)))
        with pytest.raises(DamagedError):
            copy("store", "other")


@pytest.mark.parametrize("name", ["format1", "format1.h5"])
def test_archived_stores_of_format_1_open_whole(name):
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
    assert not any("withheld" in result.facts for result in published)


def test_the_specification_names_all_that_results_hold():
    results = find_all(Location(ARCHIVE / "format1-every-kind.h5"))
    paths = {path for result in results for path in privacy.contents(result)["layout"]}
    # Lists and columns go by the names of settings and of an analysis's columns.
    held = {
        name for path in paths for name in re.sub(r"(lists|columns)\..*", r"\1", path).split(".")
    }
    quoted = " ".join(re.findall(r"`([^`\n]+)`", FORMAT_PAGE.read_text()))
    assert held | set(results[0].manifest) <= set(re.findall(r"\w+", quoted))


@pytest.mark.filterwarnings("ignore:.*future.infer_string")  # anndata sets this pandas option.
@pytest.mark.parametrize(
    ("library", "chosen"), [("zarr", [0]), ("h5py", [1]), ("anndata", [0, 2]), ("anndata", [1, 2])]
)
def test_the_documented_recipes_read_our_counts(halves, library, chosen):
    pytest.importorskip(library)
    copy(halves, "work.zarr")
    copy(halves, "work.h5")
    recipes = re.findall(r"```python\n(.*?)```", FORMAT_PAGE.read_text(), re.DOTALL)
    found = {}
    for number in chosen:
        exec(recipes[number], found)
    counts = halves.find_counts()
    matrix = found["table"].X if library == "anndata" else found["matrix"]
    assert (matrix != counts.to_scipy("0")).nnz == 0
    assert (list(found["targets"]), list(found["contexts"])) == (
        counts.targets,
        counts.context_labels,
    )
    if 1 in chosen:
        found["root"].close()


def test_any_split_label_can_name_a_group_of_the_tree():
    labels = ["a/b", "a%2Fb", "..", "all", "two words"]
    rows = [{"text": "a b c a b d", "by": label} for label in labels]
    Path("in.jsonl").write_text("\n".join(map(json.dumps, rows)))
    cs.build("store", "in.jsonl", name="c", split_by="by", min_count=1, rank=1)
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
    assert len(list(Path().glob("*/data/*-*"))) == len(list(Path().glob("*/results/*-*")))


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
    hierarchy.prepare(location := Location("store"))
    values = np.random.default_rng(0).integers(0, 1 << 20, (50, 7)).astype(dtype)
    with Draft(location, "test") as draft:
        draft.commit("key", [], {}, {}, {"block": draft.write("test", 0, 1, {"x": values})})
    copy("store", "one.h5")
    (result,) = find_all(Location("one.h5"))
    block, whole = result.layout["block"], {"chunks": values.shape, "compression": 9}
    for number, filters in enumerate([whole | {"shuffle": True}, whole, {"chunks": (9, 2)}]):
        with h5py.File(shutil.copy("one.h5", f"{number}.h5"), "r+") as file:
            assert np.array_equal(file[block["path"]].pop("x"), values)
            file[block["path"]].create_dataset("x", data=values, **filters)
        assert np.array_equal(read_array(Location(f"{number}.h5"), block, "x"), values)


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

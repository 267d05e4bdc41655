"""Every planted secret starts with "zq", and says where it was planted."""

import json
import re
from dataclasses import fields
from pathlib import Path

import h5py
import numpy as np
import pytest
import zarr
from corpusstore.storage.blocks import blocks_in
from reference import snapshot, topical_text

import corpusstore as cs
from corpusstore import copy, import_file, publish
from corpusstore.api.maintenance import privacy
from corpusstore.errors import StoreError
from corpusstore.selection.groups import WEIGHT_GROUPS
from corpusstore.storage import names
from corpusstore.storage.drafts import Draft
from corpusstore.storage.manifests import find_all
from corpusstore.text.settings import IngestSettings


@pytest.fixture(scope="module")
def private(tmp_path_factory):
    folder = tmp_path_factory.mktemp("zqfolder")
    rows = [
        {"text": line, "author": "AB"[i % 2], "ward": "zqwhere", "patient": "zqmetadata"}
        for i, line in enumerate([*topical_text(lines=100), "a0 zqrare a1"])
    ]
    (folder / "zqfile.jsonl").write_text("\n".join(map(json.dumps, rows)))
    (folder / "zqlabel.txt").write_text("the\nzqlisted\n")
    store = cs.open_store(folder / "store")
    settings = {"split_by": "author", "where": "ward=zqwhere", "delete": folder / "zqlabel.txt"}
    cs.build(store, folder / "zqfile.jsonl", name="notes", rank=2, **settings)
    cs.count(cs.ingest(store, ["zqother " * 9], name="zqname"))
    cs.ingest(store, folder / "zqfile.jsonl", name="zqalias")
    return store


def secrets(address):
    """Those in the files' names and bytes, and in the arrays once they are decompressed."""
    location = cs.open_store(address).location
    found = str(snapshot(address) or Path(address).read_bytes()) + str(names.history(location))
    for result in find_all(location):
        for block in blocks_in(result.layout):
            found += str([result.read(block, name).tolist() for name in block["arrays"]])
    planted = "folder file where metadata rare label listed other name alias future"
    return set(re.findall(f"zq({planted.replace(' ', '|')})", found))


def test_the_search_for_secrets_finds_them_in_a_backup(private):
    copy(private, "backup")
    assert secrets("backup") >= {"file", "where", "metadata", "rare", "label", "listed", "alias"}


@pytest.mark.parametrize("address", ["public", "public.h5"])
@pytest.mark.parametrize(
    ("include", "expected"),
    [
        ([], set()),
        (["text"], {"rare"}),
        (["lists"], {"label", "listed"}),
        (["metadata"], {"where"}),
        (["text", "metadata"], {"rare", "where", "metadata", "file"}),
    ],
)
def test_only_what_is_asked_for_travels(private, address, include, expected):
    publish(private, address, "notes", include=include)
    assert secrets(address) == expected
    store = cs.open_store(address)
    assert [binding.fingerprint for binding in names.history(store.location)] == [None]
    expected = private.find_vectors("notes").neighbours("a0", split="B")
    assert store.find_vectors().neighbours("a0", split="B").equals(expected)


def test_what_a_later_release_adds_stays_private(halves):
    copy(halves, "store", halves.find_counts())
    location = cs.open_store("store").location
    (old,) = find_all(location)
    with Draft(location, "counts") as draft:
        arrays = {"target": ["a"], "new": ["zqfuture"]}
        labels = draft.write("labels", 0, 1, arrays, {"note": "zqfuture"})
        splits = [{"label": "all", "new": "zqfuture", "tokens": {"new": "zqfuture"}}]
        layout = {"labels": labels, "new": labels, "splits": splits}
        draft.commit("new", [old], {"new": "zqfuture"}, {"new": "zqfuture"}, layout)
    with Draft(location, "new") as draft:
        draft.commit("kind", [old], {}, {}, {"x": draft.write("x", 0, 1, {"x": np.arange(3)})})
    publish("store", "public", include=["text", "metadata", "lists"])
    assert secrets("public") == set()
    assert [result.kind for result in find_all(cs.open_store("public").location)] == ["counts"] * 2


def test_the_allow_list_is_printed(private, caplog):
    publication = publish(private, "public", "notes")
    assert caplog.messages == publication.allowed
    for line in (
        "names: notes",
        r"counts \(1\): the matrix",
        r"factors \(1\)",
        "window",
        "Left out.*text",
    ):
        assert re.search(line, caplog.text)
    assert "documents" not in "".join(publication.allowed[:-1])


def test_results_that_differ_only_in_a_withheld_setting_can_be_told_apart(private):
    corpus = private.corpus("notes")
    for author in "AB":
        cs.count(corpus, where=f"author={author}", store="store")
    publish("store", "public")
    with pytest.raises(cs.errors.SelectionError) as error:
        cs.open_store("public").find_counts()
    chosen = re.findall(r"--where '?(withheld=\w+)", str(error.value))
    assert len({cs.open_store("public").find_counts(where=each).key for each in chosen}) == 2


def test_a_published_store_takes_nothing_more_until_it_is_replaced(private, address):
    publish(private, address, "notes", include=["text"])
    for attempt, message in (
        (lambda: cs.ingest(address, ["more"]), "read-only"),
        (lambda: copy(private, address), "is published"),
        (lambda: publish(private, address, "notes"), "--replace"),
    ):
        with pytest.raises(StoreError, match=message):
            attempt()
    publish(private, address, "notes", replace=True)
    location = cs.open_store(address).location
    assert [name.partition("-")[0] for name in location.children("data")] == ["counts", "factors"]


def test_a_working_store_is_never_published_over(private):
    cs.ingest("work", ["mine"])
    with pytest.raises(StoreError, match="not published"):
        publish(private, "work", replace=True)


def test_a_backup_does_not_take_a_published_part_for_the_whole(private):
    publish(private, "public", "notes")
    copy("public", "backup")
    with pytest.raises(StoreError, match="only the published part"):
        copy(private, "backup")


def test_imported_results_are_published_whole():
    Path("zqfile.txt").write_text("3 2\na 1 0\nb 1 1\nc 0 1\n")
    Path("zqfile.csv").write_text("target,context,value\na,x,2\nb,y,3\n")
    import_file("store", "zqfile.txt", name="vectors")
    import_file("store", "zqfile.csv", name="counts")
    publish("store", "public")
    store = cs.open_store("public")
    assert secrets("public") == set()
    assert not any("withheld" in result.facts for result in find_all(store.location))
    assert list(store.find_vectors().neighbours("a").neighbour) == ["b", "c"]
    assert store.find_counts().to_scipy().toarray().sum() == 5


def test_stray_files_do_not_spoil_a_store_that_is_published_anew(private, server):
    publish(private, "public", "notes", "zqname", include=["text"])
    for folder in [*Path("public").glob("names/[0-9]"), *Path("public").glob("results/*-*")]:
        (folder / ".DS_Store").touch()
    publish(private, "public", "notes", replace=True)
    assert secrets("public") == set()
    assert list(cs.verify(f"{server.url}/public").status) == ["ok"] * 2


def test_split_labels_and_text_beyond_where_are_pointed_out(private):
    printed = repr(publish(private, "public", "notes", include=["text"]))
    assert "split labels: 'A', 'B'\n" in printed
    assert "also of those that --where left out" in printed


def test_nothing_travels_of_the_documents_that_where_leaves_out():
    rows = [{"text": "a b c " * 9, "by": "A"}, {"text": "a zqrare " * 9, "by": "zqwhere"}]
    counts = cs.count(cs.ingest("store", rows), where="by!=zqwhere", split_by="by")
    publish("store", "public", counts)
    assert secrets("public") == set()


@pytest.mark.parametrize(
    ("kind", "groups"),
    [
        ("corpus", [IngestSettings]),
        ("counts", [cs.settings.CountSettings]),
        ("factors", [*WEIGHT_GROUPS, cs.settings.SvdSettings]),
    ],
)
def test_every_setting_has_its_place_in_the_allow_list(kind, groups):
    declared = {each.name for group in groups for each in fields(group)}
    assert declared <= set(privacy.allowed(kind, privacy.EXTRAS)["settings"])


@pytest.mark.parametrize("place", ["", "data", "names/0"])
@pytest.mark.parametrize("kind", ["dataset", "attribute", "link"])
def test_a_file_that_others_have_added_to_is_not_published_over(private, place, kind):
    for replace in False, True:
        publish(private, "p.h5", "notes", replace=replace)
    with h5py.File("p.h5", "r+") as file:
        group = file[f"/{place}"].attrs if kind == "attribute" else file[f"/{place}"]
        group[".mine"] = h5py.SoftLink("/nowhere") if kind == "link" else 1
    before = Path("p.h5").read_bytes()
    with pytest.raises(StoreError, match=r"\.mine', which corpusstore did not write"):
        publish(private, "p.h5", "notes", replace=True)
    assert Path("p.h5").read_bytes() == before


def test_what_others_noted_in_a_published_folder_outlasts_a_new_edition(private):
    publish(private, "public", "notes")
    root = zarr.open_group("public")
    for group in root, root["results"].create_group("my-notes"):
        group.attrs["doi"] = "mine"
    publish(private, "public", "notes", replace=True)
    root = zarr.open_group("public")
    assert root.attrs["doi"] == root["results/my-notes"].attrs["doi"] == "mine"

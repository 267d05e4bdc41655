"""Every planted secret starts with "zq", and says where it was planted. Capitals are spellings."""

import json
import re
from dataclasses import fields, replace
from itertools import product
from pathlib import Path

import h5py
import pytest
import xarray as xr
import zarr
from reference import snapshot, topical_text

import corpusstore as cs
from corpusstore import copy, import_file, publish
from corpusstore.api.maintenance import privacy
from corpusstore.errors import StoreError
from corpusstore.selection.groups import WEIGHT_GROUPS
from corpusstore.storage import names
from corpusstore.storage.arrays import InMemory
from corpusstore.storage.drafts import Draft
from corpusstore.storage.kinds import KINDS
from corpusstore.storage.manifests import find_all
from corpusstore.storage.results import ALWAYS, Variable
from corpusstore.text.settings import IngestSettings


@pytest.fixture(scope="module")
def private(tmp_path_factory):
    folder = tmp_path_factory.mktemp("zqfolder")
    rows = [
        {"text": line, "author": "AB"[i % 2], "ward": "zqwhere", "patient": "zqmetadata"}
        for i, line in enumerate([*topical_text(lines=100), "a0 zqRARE a1"])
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
    found = str(snapshot(address) or Path(address).read_bytes())
    options = (
        {"engine": "h5netcdf"} if ".h5" in address else {"engine": "zarr", "consolidated": False}
    )
    with xr.open_datatree(address, **options) as tree:
        for group in tree.subtree:
            for values in (variable.values for variable in group.variables.values()):
                found += str(values.tolist() if values.dtype.kind in "OUT" else values.tobytes())
    planted = "folder file where metadata rare RARE label listed other name alias future"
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
        (["text", "spellings"], {"rare", "RARE"}),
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
    # Only the text gives single uses, so what must agree everywhere is each split's vectors.
    own = private.find_vectors("notes").to_pandas(split="B")
    published = store.find_vectors().to_pandas(split="B")
    assert len(own) and published.index.equals(own.index)
    assert published.to_numpy() == pytest.approx(own.to_numpy(), abs=1e-5)


def test_what_a_later_release_adds_stays_private(halves):
    copy(halves, "store", halves.find_counts())
    location = cs.open_store("store").location
    (old,) = find_all(location)
    added = {"other_variables": {"new": InMemory(["zqfuture"])}, "other_facts": {"new": "zqfuture"}}
    with pytest.MonkeyPatch.context() as patch:
        declared = old.declared_variables() | {"new": Variable(("new",), "zqfuture", ALWAYS)}
        patch.setattr(type(old), "declaration", lambda _, name: declared[name])
        for kind in "counts", "new":
            with Draft(location, kind, "topics", {}) as draft:
                draft.commit(
                    replace(old, kind=kind, key="new", settings={"new": "zqfuture"}, **added)
                )
    assert secrets("store") == {"future"}
    publish("store", "public", include=list(privacy.EXTRAS))
    assert secrets("public") == set()
    assert [result.kind for result in find_all(cs.open_store("public").location)] == ["counts"] * 2


def test_spellings_travel_only_with_the_text(private):
    with pytest.raises(cs.errors.SettingError, match="add --include text"):
        publish(private, "public", include=["spellings"])
    assert not Path("public").exists()


@pytest.mark.parametrize("address", ["public", "public.h5"])
def test_a_path_tells_only_the_name_that_is_published(address):
    for name in "zqname", "open":
        corpus = cs.ingest("store", ["a b c " * 9], name=name)
    assert cs.count(corpus).result.path.startswith("zqname/")
    publish("store", address, "open", include=["text"])
    assert secrets(address) == set()
    assert cs.open_store(address).location.children() == ["corpusstore", "open"]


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
    assert [name.partition("-")[0] for name in location.children("notes")] == ["counts", "factors"]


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
    assert not any(result.withheld for result in find_all(store.location))
    assert list(store.find_vectors().neighbours("a").neighbour) == ["b", "c"]
    assert store.find_counts().to_scipy().toarray().sum() == 5


def test_stray_files_do_not_spoil_a_store_that_is_published_anew(private, server):
    publish(private, "public", "notes", "zqname", include=["text"])
    for folder in Path("public").glob("corpusstore/*/*"):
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
    assert declared <= set(KINDS[kind].published_settings)


@pytest.mark.parametrize(
    ("place", "kind"),
    [
        *product(["", "notes", "{counts}"], ["dataset", "attribute", "link"]),
        *product(["corpusstore", "{counts}/data"], ["attribute"]),
    ],
)
def test_a_file_that_others_have_added_to_is_not_published_over(private, place, kind):
    for again in False, True:
        publish(private, "p.h5", "notes", replace=again)
    place = place.format(counts=cs.open_store("p.h5").find_counts().result.path)
    with h5py.File("p.h5", "r+") as file:
        group = file[f"/{place}"].attrs if kind == "attribute" else file[f"/{place}"]
        group[".mine"] = h5py.SoftLink("/nowhere") if kind == "link" else 1
    before = Path("p.h5").read_bytes()
    with pytest.raises(StoreError, match=r"\.mine', which corpusstore did not write"):
        publish(private, "p.h5", "notes", replace=True)
    assert Path("p.h5").read_bytes() == before


def test_what_others_noted_in_a_published_folder_outlasts_a_new_edition(private):
    publish(private, "public", "notes")
    root = zarr.open_group("public", use_consolidated=False)
    for group in root, root["notes"].create_group("my-notes"):
        group.attrs["doi"] = "mine"
    publish(private, "public", "notes", replace=True)
    root = zarr.open_group("public", use_consolidated=False)
    assert root.attrs["doi"] == root["notes/my-notes"].attrs["doi"] == "mine"

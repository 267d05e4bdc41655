"""Which files are read, under which names, and when they count as the same as before."""

import io
import os
import sys
import tarfile
import zipfile
from pathlib import Path, PureWindowsPath

import pytest
from reference import segments_of

import corpusstore as cs
from corpusstore.errors import StoreError
from corpusstore.storage import names
from corpusstore.text import ingest, ingest_graphs
from corpusstore.text.files.sources import common_folders

COMPOSED, DECOMPOSED = "Bront\u00eb", "Bronte\u0308"


def write(path, text):
    """Always with the same time, as `tar --mtime` and container images give."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(text.encode())
    os.utime(path, (10**9, 10**9))
    return path


@pytest.mark.parametrize("again", [{"replace": True}, {"name": "other"}])
def test_a_new_file_with_an_old_ones_path_size_and_time_gives_the_new_text(store, again):
    cs.ingest(store, write("a.txt", "old"))
    assert segments_of(cs.ingest(store, write("a.txt", "new"), **again)) == [["new"]]


def test_a_new_table_with_an_old_ones_path_size_and_time_gives_the_new_metadata(store):
    for year in "1900", "2000":
        table = write("t.csv", f"file,year\na,{year}\n")
        corpus = cs.ingest(store, write("a.txt", "a"), metadata=table, replace=True)
        assert list(corpus.documents().year) == [year]


def test_an_unfinished_ingest_is_not_resumed_for_new_text(store, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    cs.ingest(store, ["first"])
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(ingest, "write_chunks", interrupt)
        cs.ingest(store, write("a.txt", "old"), checkpoint=0)
    assert list(store.location.folder.glob("*/*/.run/saved/*"))
    assert segments_of(cs.ingest(store, write("a.txt", "new"))) == [["new"]]


def test_originals_restore_the_metadata_that_a_publication_withheld(store):
    write("t.csv", "file,year\na,1900\n")
    cs.count(cs.ingest(store, write("a.txt", "a b"), metadata="t.csv"), min_count=1)
    cs.publish(store, "public", include=["text"])
    cs.copy("public", "mine")
    cs.ingest("mine", "a.txt", metadata="t.csv")
    corpus = cs.open_store("mine").corpus("a")
    assert list(corpus.documents().year) == ["1900"]
    assert cs.count(corpus, where="year=1900", min_count=1).info()["tokens"] == 2
    assert set(cs.verify("mine").status) == {"ok"}
    assert cs.clean("mine").empty


@pytest.mark.parametrize(
    ("path", "settings"),
    [("b.txt", {}), ("a.txt", {"keep_case": True}), ("a.txt", {"name": "imported"})],
)
def test_a_name_that_is_surely_taken_is_refused_before_reading(store, monkeypatch, path, settings):
    cs.ingest(store, write("a.txt", "a"), name="text")
    cs.import_file(store, write("imported.vec", "1 2\na 1 0\n"))
    monkeypatch.setattr(ingest_graphs, "encode", None)
    with pytest.raises(StoreError, match="already stands for other content"):
        cs.ingest(store, write(path, "b"), **{"name": "text"} | settings)


@pytest.mark.parametrize("cure", [{"replace": True}, {"name": "other"}])
def test_work_outlasts_the_late_refusal_of_a_name(store, monkeypatch, cure):
    old = cs.ingest(store, write("a.txt", "old"))
    with pytest.raises(StoreError, match="already stands for other content"):
        cs.ingest(store, write("a.txt", "new"))
    assert list(store.ls().key) == [old.key]
    monkeypatch.setattr(ingest_graphs, "encode", None)
    assert segments_of(cs.ingest(store, "a.txt", **cure)) == [["new"]]
    assert cs.clean(store).empty


@pytest.mark.parametrize(
    "files",
    [
        {"a.txt": "a\nb"},
        {"a.txt": "", "b.txt": "b\n"},
        {"a.jsonl": '{"id": 1, "text": ""}\n{"id": 2, "text": "."}\n{"id": 3, "text": "b"}\n'},
    ],
)
def test_other_bytes_that_give_the_same_corpus_may_have_its_name(store, files):
    for name, text in files.items():
        write(f"texts/{name}", text)
        write(f"moved/texts/{name}", text.replace("\n", "\r\n"))
    assert cs.ingest(store, "texts").key == cs.ingest(store, "moved/texts").key


def test_a_stream_whose_name_is_taken_is_stored_under_a_spare_one(store, monkeypatch):
    cs.ingest(store, ["old"])
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"new")))
    with pytest.raises(StoreError, match="stored as 'corpus-") as refusal:
        cs.ingest(store, "-")
    spare = str(refusal.value).split("'")[3]
    assert [segments_of(store.corpus(each)) for each in ("corpus", spare)] == [[["old"]], [["new"]]]
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"new")))
    cs.ingest(store, "-", replace=True)
    assert list(names.current(store.location)) == ["corpus"]


@pytest.mark.parametrize(
    "name", [COMPOSED.encode(), DECOMPOSED.encode(), COMPOSED.encode("cp437")], ids=repr
)
def test_a_zip_may_spell_names_in_utf8_without_saying_so(store, name):
    blank = "?" * len(name)
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr(f"{blank}.txt", "a")
    Path("all.zip").write_bytes(buffer.getvalue().replace(blank.encode(), name))
    corpus = cs.ingest(store, "all.zip", metadata=write("t.csv", f"file,year\n{COMPOSED},1847\n"))
    assert corpus.documents()[["path", "year"]].values.tolist() == [
        [f"all.zip/{COMPOSED}.txt", "1847"]
    ]


@pytest.mark.parametrize("given", ["texts", "texts/**/*.txt"])
@pytest.mark.parametrize("name", [COMPOSED, DECOMPOSED], ids=["NFC", "NFD"])
def test_a_folder_gives_the_same_names_in_the_same_order_on_every_system(store, given, name):
    expected = ["Bronty.txt", f"{COMPOSED}.txt", "a/b/c.txt", "a0/d.txt"]
    for path in expected:
        write(f"texts/{path.replace(COMPOSED, name)}", "a")
    assert list(cs.ingest(store, given).documents().path) == expected


def test_a_tar_from_a_mac_has_composed_names_too(store):
    with tarfile.open("all.tar", "w") as archive:
        archive.add(write("a.txt", "a"), f"{DECOMPOSED}.txt")
    assert list(cs.ingest(store, "all.tar").documents().path) == [f"all.tar/{COMPOSED}.txt"]


def test_a_file_that_several_inputs_match_is_read_once(store):
    write("g/a/x.txt", "x")
    write("g/y.txt", "y")
    corpus = cs.ingest(store, "g/y.txt", "g", "g/**", Path("g/a").absolute())
    assert segments_of(corpus) == [["y"], ["x"]]


def test_each_drive_has_its_own_common_folder():
    folders = map(PureWindowsPath, [r"C:\t\a", r"D:\u\v", r"c:\T\b\c", r"\\server\share\w"])
    tops = [r"C:\t", r"D:\u\v", r"\\server\share\w"]
    assert list(map(str, common_folders(list(folders)).values())) == tops

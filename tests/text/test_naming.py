"""Programs that ingest their text on every run go on working with what release 0.3.0 stored."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from reference import written_text

import corpusstore as cs
from corpusstore.errors import StoreError
from corpusstore.storage import names
from corpusstore.storage.drafts import Draft
from corpusstore.storage.manifests import find_all
from corpusstore.storage.results import digest
from corpusstore.text.files import parts

ARCHIVE = Path(__file__).parents[1] / "storage" / "archive" / "format1"
OLD_KEY = "7c7c68b6c0693f13539f97c4"
PETS = ["The cat sat on the mat.", "The dog sat on the naïve cat!"]


@pytest.fixture
def old():
    return cs.open_store(shutil.copytree(ARCHIVE, "old"))


def test_the_same_text_gives_the_migrated_corpus_and_stores_nothing(old):
    assert cs.ingest(old, PETS, name="pets").key == OLD_KEY
    assert [each.key for each in find_all(old.location, "corpus")] == [OLD_KEY]
    assert len(old.location.children("pets")) == len(find_all(old.location))


def test_replacing_a_migrated_corpus_gains_its_spellings(old):
    corpus = cs.ingest(old, PETS, name="pets", replace=True)
    assert written_text(corpus, 0, 13) == "\n".join(PETS)
    assert names.current(old.location) == {"pets": corpus.key}


@pytest.mark.parametrize(
    "other",
    [PETS[::-1], [" ".join(PETS)], [{"text": each, "kind": "pet"} for each in PETS]],
    ids=["tokens", "documents", "metadata"],
)
def test_other_text_cannot_take_a_migrated_corpus_for_its_own(old, other):
    with pytest.raises(StoreError, match="already stands for other content"):
        cs.ingest(old, other, name="pets")


def test_a_publication_without_spellings_is_not_taken_for_a_migrated_corpus(store):
    cs.ingest(store, PETS, name="pets")
    cs.publish(store, "public.zarr", include=["text", "metadata"])
    cs.copy("public.zarr", "copy.zarr")
    with pytest.raises(StoreError, match="already stands for other content"):
        cs.ingest("copy.zarr", [each.upper() for each in PETS], name="pets")
    restored = cs.ingest("copy.zarr", PETS, name="pets")
    assert written_text(restored, 0, 13) == "\n".join(PETS)


def test_unchanged_files_are_read_again_only_to_gain_spellings(old, monkeypatch):
    Path("pets.txt").write_text("\n".join(PETS), "utf-8")
    new = cs.ingest("new", "pets.txt").result
    (binding,) = names.history(new.location)
    cs.ingest(old, ["a"], name="other")
    with Draft(old.location, "corpus", "files", {}) as draft:
        draft.commit(replace(new, spelling=None, key="0" * 24, origin="0" * 24))
    names.bind(old.location, names.Binding("files", "0" * 24, binding.fingerprint))

    with monkeypatch.context() as patch:
        patch.setattr(parts, "read_passages", None)
        assert cs.ingest(old, "pets.txt", name="files").key == "0" * 24
    assert cs.ingest(old, "pets.txt", name="files", replace=True).key == new.key


def test_files_that_0_3_read_keep_their_corpus_though_cleaning_would_change_it(old, caplog):
    path = Path("pets.txt")
    path.write_text("The <b>cat</b> sat.", "utf-8")
    files = [(str(path.resolve()), "pets.txt", path.stat().st_size, path.stat().st_mtime_ns)]
    settings = {"format": "auto", "tokens": "words", "boundary": "auto", "keep_case": False}
    fingerprint = digest(3, settings | {"encoding": "utf-8"}, files)
    cs.ingest(old, ["a"], name="other")
    names.bind(old.location, names.Binding("pets", OLD_KEY, fingerprint))

    assert cs.ingest(old, path, name="pets").key == OLD_KEY
    assert "Add --replace" in caplog.text
    with pytest.raises(StoreError, match="already stands for other content"):
        cs.ingest(old, path, name="pets", boundary="document")
    assert cs.ingest(old, path, name="pets", replace=True).info()["tokens"] == 3

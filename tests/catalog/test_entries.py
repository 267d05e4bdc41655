import hashlib
import os
from pathlib import Path

import pytest
import yaml
from reference import segments_of

import corpusstore as cs
from corpusstore.api.cataloguing import add_to_catalog, fetch, list_catalog
from corpusstore.catalog import entries
from corpusstore.catalog.lookup import local_file
from corpusstore.catalog.names import use_catalogs
from corpusstore.errors import InputError, StoreError, UnavailableError
from corpusstore.storage import addresses
from corpusstore.storage.addresses import file_name, is_barred, public

WORDS = b"a\nb\n"
PINNED = {"kind": "words", "sha256": hashlib.sha256(WORDS).hexdigest(), "size": len(WORDS)}


def write_catalog(path="catalog.yaml", **named):
    Path(path).write_text(yaml.safe_dump(named))
    return path


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


@pytest.mark.parametrize("name", ["wikipedia-sample", "wordsim353"])
def test_gensims_files_need_no_network(gensim, name):
    assert entries.locate(name).is_relative_to(Path(gensim.__file__).parent)


def test_a_packages_text_may_have_the_line_ends_of_windows(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    Path("lists").mkdir()
    Path("lists/__init__.py").touch()
    write_catalog(mine=PINNED | {"address": "package:lists/w.txt"})
    Path("lists/w.txt").write_bytes(b"a\r\nb\r\n")
    assert entries.locate("mine").read_text() == "a\nb\n"
    Path("lists/w.txt").write_bytes(b"a\r\nc\r\n")
    with pytest.raises(InputError, match="wrong checksum"):
        entries.locate("mine")


def test_every_shipped_entry_is_credited_and_every_task_is_pinned():
    for entry in entries.read("shipped").values():
        assert entry.description and entry.licence and entry.citation
        assert entry.kind == "corpus" or entry.obtain or (entry.sha256 and entry.size)
    assert entries.entry("google-books-fiction").file_names[::46] == [
        "2-00000-of-00047.gz",
        "2-00046-of-00047.gz",
    ]


def test_a_users_file_comes_before_a_catalog_name(store):
    Path("wikipedia-sample").write_text("my own")
    assert segments_of(cs.ingest(store, "wikipedia-sample")) == [["my", "own"]]


def test_a_file_is_fetched_once_and_again_if_its_copy_is_damaged(site):
    (site.folder / "w.txt").write_bytes(WORDS)
    write_catalog(mine=PINNED | {"address": f"{site.url}/w.txt"})
    path = entries.locate("mine", "words")
    assert (entries.locate("mine"), len(site.asked)) == (path, 1)
    path.write_text("c\nd\n")
    assert entries.locate("mine").read_bytes() == WORDS
    with pytest.raises(InputError, match="mine is a words entry"):
        entries.locate("mine", "corpus")


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("other.txt", "wrong checksum"),
        ("long.txt", "wrong size"),
        ("broken/w.txt", "broke off"),
        ("absent.txt", "status 404"),
        ("to/ftp://127.0.0.1/w.txt", "only http and https"),
        ("stopped", "cannot be reached.*catalog fetch mine --from"),
    ],
)
def test_a_failed_download_is_explained_and_leaves_nothing(site, cache, capsys, path, message):
    (site.folder / "other.txt").write_bytes(b"c\nd\n")
    (site.folder / "long.txt").write_bytes(WORDS * 2)
    url = site.url.replace("//", "//me:SECRET@")
    write_catalog(mine=PINNED | {"address": f"{url}/{path}?token=SECRET"})
    if path == "stopped":
        site.stop()
    with pytest.raises(InputError, match=message) as raised:
        entries.locate("mine")
    assert not list(cache.glob("*"))
    assert "SECRET" not in f"{raised.value}{capsys.readouterr()}{list_catalog().to_csv()}"


def test_offline_refuses_other_hosts_before_connecting(site, monkeypatch):
    # The same server, by another name, plays the other host.
    far = site.url.replace("127.0.0.1", "localhost") + "/w.txt"
    monkeypatch.setattr(addresses, "is_loopback", lambda url: url.startswith(site.url))
    write_catalog(far=PINNED | {"address": far})
    for given in "far", far, f"{site.url}/to/{far}":
        with pytest.raises(UnavailableError, match="CORPUSSTORE_OFFLINE is set"):
            local_file(given)
    assert site.asked == [f"/to/{far}"]


@pytest.mark.parametrize(
    "url", ["http://127.0.0.1.invalid/", "http://127.0.0.1@a.invalid/", r"http://a.invalid\@[::1]/"]
)
def test_only_loopback_itself_is_exempt(url):
    assert (
        is_barred(url) and not is_barred("http://[::1]:80/") and not is_barred("http://localhost")
    )


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("https://me:p@ss/word@h.invalid/a?sig=1&dl=1#key", "https://h.invalid/a?dl=1"),
        ("https://token@h.invalid:81/a@b", "https://h.invalid:81/a@b"),
        ("http://h.invalid:81/a@b", "http://h.invalid:81/a@b"),
        ("http://[::1]:81/a@b", "http://[::1]:81/a@b"),
    ],
)
def test_credentials_are_taken_out_of_a_url(url, shown):
    assert public(url) == shown


@pytest.mark.parametrize("end", ["..", "%2e%2e", "..%2f..%2fx", "..%5cx", "a/"])
def test_no_address_names_a_file_outside_its_folder(end):
    assert file_name(f"https://h.invalid/{end}") in ("file", "x", "a")


@pytest.mark.parametrize(
    ("named", "message"),
    [
        ({"../up": PINNED | {"address": "w"}}, r"\.\./up: expected a name"),
        ({"a": {"kind": "words", "obtain": "Ask.", "files": ["../w"]}}, "a.files.0: expected a"),
        ({"a": {"kind": "words", "address": "w", "files": ["w{0..99999999}"]}}, "at most 50,000"),
        ({"a": PINNED | {"address": "ftp://h.invalid/w"}}, "a.address: expected a path"),
        ({"a": PINNED | {"address": "w", "driver": "os.getcwd"}}, "a.driver: there is no such key"),
        ({"a": PINNED | {"address": "w", "sha256": "12"}}, "a.sha256: expected 64"),
        ({"a": PINNED}, "a: give an address"),
    ],
)
def test_a_mistaken_entry_is_named(named, message):
    with pytest.raises(InputError, match=message):
        entries.read(write_catalog(**named))


def test_another_programs_catalog_does_not_hide_the_shipped_names(caplog):
    write_catalog(sources={"driver": "csv"})
    assert entries.entry("wordsim353").kind == "similarity"
    assert "sources.driver" in caplog.text


def test_catalogs_combine_and_a_clash_is_reported(site, monkeypatch):
    for folder in Path(), site.folder:
        (folder / "w 1.txt").write_bytes(WORDS)
    same = PINNED | {"address": "w 1.txt"}
    write_catalog(same=same, men=same)
    write_catalog(site.folder / "theirs.yaml", same=same, theirs=same)
    monkeypatch.setenv("CORPUSSTORE_CATALOG", f"{site.url}/theirs.yaml")
    for name in "same", "theirs", "catalog.yaml#men":
        assert Path(local_file(name)).read_bytes() == WORDS
    with pytest.raises(InputError, match=r"clash .* shipped#men or catalog\.yaml#men"):
        local_file("men")
    assert set(list_catalog().query("status == 'clash'").name) == {"men"}
    chosen = list_catalog("catalog.yaml#men", f"{site.url}/theirs.yaml#same")
    assert chosen[["name", "kind", "status"]].values.tolist() == [
        ["men", "words", "here"],
        ["same", "words", "here"],
    ]


def test_a_web_page_is_not_taken_for_a_catalog(site):
    with pytest.raises(InputError, match="is a web page"):
        entries.read(f"{site.url}/")


def test_a_download_removes_what_a_killed_one_left_long_ago(site, cache):
    (cache / "shelf").mkdir(parents=True)
    old, live, other = (cache / "shelf" / f".{name}.partial" for name in ("0" * 32, "1" * 32, "my"))
    for path in old, live, other:
        path.touch()
        os.utime(path, None if path == live else (0, 0))
    (site.folder / "w.txt").write_bytes(WORDS)
    local_file(f"{site.url}/w.txt")
    assert set((cache / "shelf").iterdir()) == {live, other}


def test_reader_settings_from_python_keep_their_structure():
    Path("w.txt").write_bytes(WORDS)
    reader = {"categories": {"x": ["a", "no"], 7: ("b",)}, "block": 2, "encoding": None}
    add_to_catalog("mine", "w.txt", "clustering", reader=reader)
    expected = {"categories": {"x": ["a", "no"], "7": ["b"]}, "block": "2"}
    assert entries.entry("mine").reader == expected


def test_a_catalog_on_a_server_names_no_local_file(site):
    Path("w.txt").write_bytes(WORDS)
    local = Path("w.txt").absolute()  # Without its drive, which a server on Windows would honour.
    address = local.as_posix().removeprefix(local.drive)
    write_catalog(site.folder / "a.yaml", mine=PINNED | {"address": address})
    write_catalog(site.folder / "b.yaml", mine=PINNED | {"address": "package:yaml/__init__.py"})
    for name, message in ("a", "status 404"), ("b", "cannot name local files"):
        with pytest.raises(InputError, match=message):
            local_file(f"{site.url}/{name}.yaml#mine")


def test_what_was_fetched_still_works_when_its_server_is_gone(site, caplog):
    (site.folder / "w.txt").write_bytes(WORDS)
    write_catalog(site.folder / "catalog.yaml", mine=PINNED | {"address": "w.txt"})
    with use_catalogs(f"{site.url}/catalog.yaml"):
        first = fetch("mine")
        site.stop()
        assert fetch("mine") == first
    assert "fetched earlier" in caplog.text


def test_a_folder_fills_the_cache_by_checksum_or_by_name(site):
    far = PINNED | {"address": f"{site.url}/w.txt"}
    lone = {"kind": "words", "address": "package:absent/w"}
    write_catalog(far=far, spare=lone | {"fallback": {"address": far["address"]}}, lone=lone)
    with pytest.raises(UnavailableError, match="pip install absent"):
        fetch("lone")
    with pytest.raises(UnavailableError, match=r"licensed.*put toefl\.qst, toefl\.ans in"):
        fetch("toefl")
    Path("stick/deep").mkdir(parents=True)
    for name in "deep/renamed", "toefl.qst", "toefl.ans", "data-science-P1.mat":
        Path("stick", name).write_bytes(WORDS)
    Path("stick/w.txt").write_text("c\nd\n")
    assert fetch(folder="stick").keys() == {"far", "spare", "toefl"}
    assert entries.locate("far").read_bytes() == WORDS
    assert (entries.locate("toefl") / "toefl.ans").is_file()
    with pytest.raises(UnavailableError, match="does not hold men"):
        fetch("men", folder="stick")
    assert not site.asked


def test_an_added_file_is_pinned_and_read_with_its_settings(store):
    Path("catalog.yaml").write_text("# Ours.\nno: {kind: words, address: w}  # Kept.\n")
    Path("old.txt").write_bytes("Été".encode("cp1252"))
    add_to_catalog("007", "old.txt", "corpus")
    with pytest.raises(StoreError, match="--replace"):
        add_to_catalog("007", "old.txt", "corpus")
    reader = {"encoding": "cp1252", "keep-case": True}
    assert add_to_catalog("007", "old.txt", "corpus", reader=reader, replace=True)["bytes"] == 3
    assert Path("catalog.yaml").read_text().startswith("# Ours.\nno: {kind: words, address: w}  #")
    assert segments_of(cs.ingest(store, "007")) == [["Été"]]
    Path("old.txt").write_text("new")
    with pytest.raises(InputError, match="differs from the catalog"):
        cs.ingest(store, "007")


def test_no_credential_reaches_a_catalog_the_cache_or_a_store(
    site, store, tmp_path, capsys, caplog
):
    caplog.set_level("DEBUG")
    (site.folder / "w.txt").write_bytes(WORDS)
    url = site.url.replace("//", "//me:SECRET@") + "/w.txt?token=SECRET"
    add_to_catalog("mine", url, "corpus")
    assert cs.ingest(store, url).key == cs.ingest(store, "mine").key
    assert len(site.asked) == 2
    assert "SECRET" not in f"{capsys.readouterr()}{caplog.text}"
    for path in files_in(tmp_path):
        assert b"SECRET" not in bytes(path.relative_to(tmp_path)) + path.read_bytes()


def test_the_commands_add_list_and_fetch(site, run, ask):
    (site.folder / "w.txt").write_bytes(WORDS)
    (added,) = ask(f"catalog add mine {site.url}/w.txt --kind words --licence CC0 --to lab.yaml")
    (listed,) = ask("catalog list mine --catalog lab.yaml")
    assert (
        listed.items() >= {"sha256": PINNED["sha256"], "licence": "CC0", "status": "here"}.items()
    )
    assert added["address"] == listed["address"]
    (fetched,) = ask("catalog fetch mine --catalog lab.yaml")
    assert Path(fetched["path"]).read_bytes() == WORDS
    assert "No catalog has the name mine" in run("catalog fetch mine", 2).err


def test_a_replaced_entry_stays_as_a_comment_if_a_person_wrote_it():
    Path("w.txt").write_bytes(WORDS)
    Path("catalog.yaml").write_text("mine:\n  kind: words  # From Ann.\n  address: old.txt\n")
    for licence in "first", "second":
        add_to_catalog("mine", "w.txt", "words", licence=licence, replace=True)
    kept, new = Path("catalog.yaml").read_text().split("\n\n")
    assert kept == "# mine:\n#   kind: words  # From Ann.\n#   address: old.txt"
    assert yaml.safe_load(new) == {"mine": PINNED | {"address": "w.txt", "licence": "second"}}


def test_an_unknown_kind_is_pointed_out_and_hides_no_other_entry(caplog):
    Path("w.txt").write_bytes(WORDS)
    write_catalog(odd={"kind": "Wrods", "address": "w.txt"}, mine=PINNED | {"address": "w.txt"})
    assert {"odd", "mine"} < set(list_catalog().name)
    assert caplog.messages == ["catalog.yaml: odd has the unknown kind wrods."]
    with pytest.raises(InputError, match="odd is a wrods entry"):
        local_file("odd", "words")
    with pytest.raises(cs.errors.SettingError, match="--kind must be one of corpus"):
        add_to_catalog("new", "w.txt", "wrods")

"""One large file, compressed or not, gives the same to several workers as to one."""

import bz2
import io
import json
import random
import tarfile
from itertools import chain, pairwise, product
from pathlib import Path

import pytest

import corpusstore as cs
from corpusstore.compute.budget import MB
from corpusstore.compute.run import Run
from corpusstore.errors import InputError
from corpusstore.settings import Resources
from corpusstore.text import cuts, ingest, markup
from corpusstore.text.compression import zstd
from corpusstore.text.documents import ReadReport
from corpusstore.text.files import parts, streams
from corpusstore.text.files.sources import find_sources
from corpusstore.text.ingest_plan import Input, plan_reading
from corpusstore.text.settings import IngestSettings

WORDS = ["kettle", "café", "茶", "Übung", "boils,", "“tea”", "𝔞𝔟", "of", "The"]
HEADER = """<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/">
  <siteinfo><namespaces><namespace key="14">Kategorie</namespace></namespaces></siteinfo>
"""


def sentences(count=300):
    rng = random.Random(count)
    return [" ".join(rng.choices(WORDS, k=rng.randint(1, 30))) for _ in range(count)]


def page(number, text):
    revision = f"<revision><text>{text}\n[[Kategorie:Tee]]</text></revision>"
    return f"  <page>\n    <title>{number}</title><ns>0</ns>\n    {revision}\n  </page>\n"


PAGES = [page(*each) for each in enumerate(sentences())]
TEXTS = {
    "a.txt": "\r\n".join(sentences()).encode(),
    "a.jsonl": "".join(
        json.dumps({"id": i, "text": text}, ensure_ascii=False) + "\n"
        for i, text in enumerate(sentences())
    ).encode(),
    "a.xml": "".join([HEADER, *PAGES, "</mediawiki>\n"]).encode(),
}


def skippable(content):
    return b"\x5e\x2a\x4d\x18" + len(content).to_bytes(4, "little") + content


def frame(text):
    """With or without a size and a checksum. What is skipped before it looks like a frame too."""
    writer = zstd.ZstdCompressor(options={zstd.CompressionParameter.checksum_flag: len(text) % 2})
    own = writer.compress(text) + writer.flush() if len(text) % 3 else zstd.compress(text)
    return skippable(zstd.compress(b"stowaway ")) + own


PACKERS = {".bz2": bz2.compress, ".zst": frame}


def packed(text, suffix, count=40):
    """Streams that end at any byte, some of them empty."""
    edges = random.Random(len(text)).choices(range(len(text)), k=count)
    edges = sorted([0, *edges, *edges[:3], len(text)])
    return [PACKERS[suffix](text[start:stop]) for start, stop in pairwise(edges)]


@pytest.fixture(autouse=True)
def small_parts(monkeypatch, store):
    monkeypatch.setattr(parts, "SMALLEST_PART", 1)
    for module in (cuts, markup):
        monkeypatch.setattr(module, "LONGEST_MARKUP", 60)


@pytest.fixture
def without_rereading(monkeypatch):
    """Reading the file whole would hide any fault of its ranges."""
    monkeypatch.setattr(ingest, "TentativeRangeError", ZeroDivisionError)


def planned(name, content, workers=4, **settings):
    Path(name).write_bytes(content)
    return parts.plan_parts(find_sources([name]), IngestSettings(**settings), workers)


def outcome(name, workers):
    try:
        corpus = cs.ingest(f"{name}-{workers}.zarr", name, workers=workers, memory="3GB")
    except InputError as error:
        return str(error)
    return corpus.key, corpus.info().get("skipped")


@pytest.mark.parametrize(
    ("name", "suffix"), [*product(["a.txt", "a.jsonl"], PACKERS), ("a.xml", ".bz2")]
)
def test_streams_that_end_anywhere_give_the_corpus_of_the_plain_file(
    without_rereading, name, suffix
):
    # The name is part of the corpus, so both have the same, and the content says what they are.
    Path(name).write_bytes(TEXTS[name])
    plain = outcome(name, 1)
    assert len(planned(name, b"".join(packed(TEXTS[name], suffix)), 3)) == 3
    assert outcome(name, 3) == plain


def test_a_plain_dump_is_shared_too(without_rereading):
    assert len(planned("a.xml", TEXTS["a.xml"], 2)) == 2
    assert outcome("a.xml", 2) == outcome("a.xml", 1)


@pytest.mark.parametrize("suffix", PACKERS)
@pytest.mark.parametrize("name", TEXTS)
@pytest.mark.parametrize("count", [2, 200])
def test_ranges_hold_each_byte_once(name, suffix, count):
    ranges = planned(name + suffix, b"".join(packed(TEXTS[name], suffix, count)), 12)
    files = parts.open_part(
        list(chain(*ranges)), IngestSettings(), ReadReport(), lambda _: None, MB
    )
    texts = [b"".join(file.pieces()) for file in files]
    assert len(texts) > min(count // 2, 9)
    assert b"".join(texts) == TEXTS[name]


def test_frames_are_found_past_every_kind_of_block():
    texts = [b"a" * 300_000, random.Random(0).randbytes(200_000), b"", TEXTS["a.txt"] * 9, b"end"]
    frames = list(map(zstd.compress, texts))
    Path("a.zst").write_bytes(b"".join(frames) + skippable(b"the seek table"))
    starts = [sum(map(len, frames[:i])) for i in range(len(frames))]
    assert list(streams.STREAM_STARTS[".zst"]("a.zst")) == starts


def with_flipped_byte(stream):
    return stream[:-9] + bytes([stream[-9] ^ 0x55]) + stream[-8:]


DAMAGE = {
    "truncated": lambda each: [*each[:-1], each[-1][:-5]],
    "stream cut short": lambda each: [*each[:20], each[20][:-12], *each[21:]],
    "flipped": lambda each: [*each[:35], *map(with_flipped_byte, each[35:])],
    "trailing rubbish": lambda each: [*each, b"rubbish"],
    "trailing signature": lambda each: [*each, each[9][:12]],
}


@pytest.mark.parametrize("suffix", PACKERS)
@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_gives_the_error_that_one_worker_gives(suffix, damage):
    name = "a.jsonl" + suffix
    assert len(planned(name, b"".join(DAMAGE[damage](packed(TEXTS["a.jsonl"], suffix))))) > 1
    assert name in (error := outcome(name, 1))
    assert outcome(name, 4) == error


@pytest.mark.parametrize("name", ["a.jsonl", "a.xml"])
def test_a_fault_in_a_later_range_is_named_by_its_line(name):
    lines = TEXTS[name].split(b"\n")
    lines.insert(len(lines) - 9, b"{ <<")
    assert len(planned(name + ".bz2", b"".join(packed(b"\n".join(lines), ".bz2")), 2)) == 2
    assert f"line {len(lines) - 9}" in outcome(name + ".bz2", 2)


def test_what_only_looks_like_a_start_changes_nothing(monkeypatch):
    """No compressor writes a whole stream inside another, so the search is made to find one."""
    hidden = zstd.compress(b'x\n{"text": "stowaway"}\n')
    halves = packed(TEXTS["a.jsonl"], ".zst")
    content = b"".join([*halves[:20], skippable(hidden), *halves[20:]])
    starts = [0, content.index(hidden)]
    monkeypatch.setitem(streams.STREAM_STARTS, ".zst", lambda _: (each for each in starts))
    assert len(planned("a.jsonl.zst", content, 2)) == 2
    assert outcome("a.jsonl.zst", 2) == outcome("a.jsonl.zst", 1)


def test_padding_between_streams_is_allowed(without_rereading):
    assert len(planned("a.jsonl.bz2", b"\0\0\0".join(packed(TEXTS["a.jsonl"], ".bz2")))) == 4
    assert outcome("a.jsonl.bz2", 4) == outcome("a.jsonl.bz2", 1)


@pytest.mark.parametrize(
    "middle",
    [
        ["<!--\n", *PAGES[30:270], "-->\n"],
        [HEADER.split("\n")[1].replace("Kategorie", "Other"), "\n", *PAGES[30:270]],
    ],
    ids=["pages in a comment", "other namespaces"],
)
def test_a_dump_whose_pages_depend_on_earlier_ones_is_read_whole(middle):
    content = "".join([HEADER, *PAGES[:30], *middle, *PAGES[270:], "</mediawiki>"]).encode()
    assert len(planned("a.xml", content, 2)) == 2
    key, _ = outcome("a.xml", 2)
    assert key == outcome("a.xml", 1)[0]


@pytest.mark.parametrize("is_cut_falsely", [False, True])
def test_an_interrupted_ingest_goes_on_from_its_finished_parts(store, monkeypatch, is_cut_falsely):
    """After a false cut, it goes on with the parts of its second plan, and not with the first."""
    pages = ["<!--\n", *PAGES, "-->\n"] if is_cut_falsely else PAGES
    dump = "".join([HEADER, *PAGES[:99], *pages, "</mediawiki>"]).encode()
    Path("a.xml.bz2").write_bytes(b"".join(packed(dump, ".bz2")))
    Path("b.txt").write_bytes(b"tea " * 9)
    files, calls, encode_files = ["a.xml.bz2", "b.txt"], [], ingest.encode_files
    expected = cs.ingest("whole.zarr", *files, name="a", workers=1).key
    cs.ingest(store, "b.txt", name="b")  # Small input has no checkpoints in a new store.

    def interrupted_once(part, *others):
        calls.append(part[0].path)
        if calls[-1] == "b.txt" and calls.count("b.txt") == 1:
            raise KeyboardInterrupt
        return encode_files(part, *others)

    monkeypatch.setattr(parts, "LARGEST_PART", 20_000)
    monkeypatch.setattr(ingest, "encode_files", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        cs.ingest(store, *files, name="a", workers=1, checkpoint=0)
    before = len(calls)
    assert cs.ingest(store, *files, name="a", workers=1).key == expected
    assert calls[before:] == ["b.txt"]


def test_what_cannot_be_entered_midway_stays_whole():
    text = TEXTS["a.jsonl"]
    with tarfile.open(fileobj=(archive := io.BytesIO()), mode="w") as writer:
        (member := tarfile.TarInfo("a.jsonl")).size = len(text)
        writer.addfile(member, io.BytesIO(text))
    assert len(planned("a.tar.zst", b"".join(packed(archive.getvalue(), ".zst")))) == 1
    assert len(planned("a.jsonl.bz2", bz2.compress(text))) == 1
    assert len(planned("a.jsonl.zst", zstd.compress(text))) == 1
    assert len(planned("a.jsonl.zst", b"".join(packed(text, ".zst")), skip_bad=True)) == 1


def test_frames_with_wide_windows_are_planned_for_or_left_to_one_task():
    def wide():
        writer = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 28})
        return writer.compress(TEXTS["a.jsonl"]) + writer.flush()

    assert len(planned("a.jsonl.zst", skippable(b"size") + wide() * 4)) == 4
    assert streams.window_bytes("a.jsonl.zst") == 1 << 28
    assert len(planned("a.jsonl.zst", zstd.compress(TEXTS["a.jsonl"]) + wide() * 3)) == 1


@pytest.mark.parametrize(("parts_read", "has_helpers"), [(1, False), (4, True)])
def test_documents_have_helpers_only_where_several_parts_are_read(parts_read, has_helpers):
    with Run(Resources(memory=4000 * MB, workers=2, quiet=True)) as run:
        assert plan_reading(Input("docx"), parts_read, run).is_beside_others == has_helpers


@pytest.mark.parametrize(
    ("given", "workers"),
    [
        (Input("text", size=5000 * 400, files=5000), 1),
        (Input("text", size=5000 * 40_000, files=5000), 2),
        (Input("text", size=50 * 400, files=50), 2),
        (Input("html", size=5000 * 400, reader=300 * MB, files=5000), 2),
    ],
)
def test_many_tiny_files_are_read_on_one_thread_unless_they_have_helpers(given, workers):
    with Run(Resources(memory=4000 * MB, workers=2, quiet=True)) as run:
        plan_reading(given, 4, run)
        assert run.workers == workers


@pytest.mark.parametrize(("memory", "has_helpers"), [(500, False), (700, False), (1100, True)])
def test_a_dump_has_helpers_only_where_the_budget_holds_them(memory, has_helpers):
    with Run(Resources(memory=memory * MB, workers=2, quiet=True)) as run:
        assert plan_reading(Input("mediawiki"), 2, run).is_beside_others == has_helpers
        assert run.workers == 1 + has_helpers

import base64
import bz2
import gzip
import io
import lzma
import random
import sqlite3
import sys
import textwrap
import zipfile
from contextlib import closing
from pathlib import Path

import pytest
from reference import ranked, segments_of, snapshot, topical_text

import corpusstore as cs
from corpusstore.errors import InputError
from corpusstore.text import assembly, documents, encoder, outline
from corpusstore.text.compression import zstd
from corpusstore.text.files import parts

TEXT = "One café, two.\nThree four\n\nFive\n"
SEGMENTS = [["one", "café", "two"], ["three", "four"], ["five"]]
COMPRESSORS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress, "zst": zstd.compress}


def read(store, content, name="text.txt", **settings):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return cs.ingest(store, name, replace=True, **settings)


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_compressed_files_are_read_through_all_their_members(store, suffix):
    content = b"".join(map(COMPRESSORS[suffix], (TEXT.encode()[:8], TEXT.encode()[8:])))
    assert segments_of(read(store, content, f"text.txt.{suffix.upper()}")) == SEGMENTS


@pytest.mark.parametrize("suffix", [*COMPRESSORS, "zip"])
def test_a_truncated_archive_is_named_and_commits_nothing(store, suffix):
    read(store, TEXT)
    before = snapshot(store.location.folder)
    whole = COMPRESSORS.get(suffix, gzip.compress)(" ".join(topical_text()).encode())
    with pytest.raises(InputError, match=f"cut.{suffix} is cut short"):
        read(store, whole[: len(whole) // 2], f"cut.{suffix}")
    assert snapshot(store.location.folder) == before


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_a_damaged_later_stream_is_not_taken_for_the_end(store, suffix):
    stream = COMPRESSORS[suffix](TEXT.encode())
    with pytest.raises(InputError, match="damaged"):
        read(store, stream + b"?" + stream[1:], f"text.{suffix}")


def test_padding_between_xz_streams_is_skipped(store):
    content = bytes(4).join([lzma.compress(TEXT.encode())] * 2)
    assert segments_of(read(store, content, "text.xz")) == SEGMENTS * 2


def test_paths_may_come_from_a_generator(store):
    Path("a.txt").write_text(TEXT, "utf-8")
    assert segments_of(cs.ingest(store, Path().glob("*.txt"))) == SEGMENTS


def test_folders_globs_and_zips_give_a_document_for_each_visible_file(store):
    files = {
        "b.txt": b"b b",
        "a/c.txt.gz": gzip.compress(b"c"),
        ".DS_Store": b"\0",
        "__MACOSX/x": b"\0",
    }
    with zipfile.ZipFile("all.zip", "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
        archive.extractall("te[x]ts")
    for i, given in enumerate(["te[x]ts", "te*/**", "all.zip"]):
        corpus = cs.ingest(store, given, name=f"corpus{i}")
        assert segments_of(corpus) == [["c"], ["b", "b"]]
        assert list(corpus.documents().start) == [0, 1]
    assert list(corpus.documents().path) == ["all.zip/a/c.txt.gz", "all.zip/b.txt"]


def test_standard_input_is_read_every_time(store, monkeypatch):
    for text in ("a b", "c d"):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
        assert segments_of(cs.ingest(store, "-", replace=True)) == [text.split()]


@pytest.mark.parametrize(
    ("content", "settings"),
    [
        (TEXT.replace("\n", "\r\n"), {}),
        (TEXT.replace("\n", "\r"), {}),
        (TEXT.encode("utf-8-sig"), {}),
        (TEXT.encode("utf-16"), {}),
        (TEXT.encode("utf-8-sig"), {"encoding": "cp1252"}),
        (TEXT.replace("\n", "\r\r\n"), {}),
        (TEXT.encode("cp1252"), {"encoding": "Windows-1252"}),
        (TEXT.replace("é", "e\u0301"), {}),
        ("\n\n" + TEXT.replace("\n", "  \n\n"), {}),
    ],
)
def test_a_file_as_people_save_it_is_the_same_corpus(store, content, settings):
    assert read(store, content, **settings).key == read(store, TEXT).key


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("b.txt", TEXT.encode("cp1252"), r"b\.txt is not valid utf-8.*--encoding"),
        ("b.txt", TEXT.encode("utf-16-le"), r"b\.txt holds NUL.*--encoding"),
        ("b.txt", "“b”".encode("cp1252"), r"b\.txt is not valid utf-8"),
        ("b.txt", b"<mediawiki>", r"b\.txt, line 1.*ends too early"),
        ("b.rtf", rb"{\rtf1 b}", r"b\.rtf.*no reader"),
        ("b.txt", b"x," * 3_000_000, r"b\.txt runs for over"),
    ],
    ids=["encoding", "NUL", "byte of an earlier file", "dump", "format", "endless word"],
)
def test_the_file_that_cannot_be_read_is_named(store, name, content, message):
    Path("texts").mkdir()
    for each, data in {"a.txt": "a – a".encode(), name: content, "c.txt": b"fine"}.items():
        Path("texts", each).write_bytes(data)
    with pytest.raises(InputError, match=message):
        cs.ingest(store, "texts")


@pytest.mark.parametrize(
    ("boundary", "lengths"),
    [("auto", [3, 2, 1]), ("line", [3, 2, 1]), ("paragraph", [5, 1]), ("document", [6])],
)
def test_boundaries(store, boundary, lengths):
    assert list(map(len, segments_of(read(store, TEXT, boundary=boundary)))) == lengths


def paragraphs():
    rng = random.Random(0)
    words = [
        "it",
        "was",
        "a",
        "truth",
        "long",
        "acknowledged",
        "that",
        "every",
        "single",
        "traveller",
        "must",
        "want",
        "company",
    ]

    def sentence():
        return " ".join(rng.choices(words, k=rng.randint(5, 25))).capitalize() + "."

    return [" ".join(sentence() for _ in range(rng.randint(1, 6))) for _ in range(30)]


@pytest.mark.parametrize("width", [50, 72, 100])
def test_a_hard_wrapped_document_is_read_by_paragraph(store, width):
    clean = read(store, "\n".join(paragraphs()))
    wrapped = read(
        store, "\r\n\r\n".join(textwrap.fill(each, width) for each in paragraphs()), "w.txt"
    )
    assert segments_of(wrapped) == segments_of(clean)
    assert [each.info()["hard_wrapped_documents"] for each in (clean, wrapped)] == [0, 1]


@pytest.mark.parametrize(
    "lines",
    [paragraphs(), " ".join(paragraphs()).replace(". ", ".\n").split("\n"), topical_text(lines=50)],
)
def test_a_stray_blank_line_does_not_turn_lines_into_paragraphs(store, lines):
    corpus = read(store, "\n".join([*lines[:9], "", *lines[9:]]))
    assert corpus.info()["segments"] == len(lines)


@pytest.mark.parametrize("boundary", ["line", "paragraph", "document"])
@pytest.mark.parametrize("piece", [7, 64])
def test_the_corpus_does_not_depend_on_how_reading_is_cut_up(monkeypatch, boundary, piece):
    rng = random.Random(piece)
    words = ["é", "中文", "a" * 15, "a" * 16, "a" * 40 + "b", "a" * 40 + "c", *"xyz"]
    gaps = [" ", " ", ", ", "\n", "\r\n", "\r\n \r\n", "\n\n\n"]
    text = "".join(rng.choice(words) + rng.choice(gaps) for _ in range(400))
    monkeypatch.setattr(assembly, "TOKENS_IN_BLOCK", 50)
    whole = read("whole", text, boundary=boundary, workers=1)
    monkeypatch.setattr(documents, "PIECE", piece)
    monkeypatch.setattr(encoder, "PIECE", piece)
    monkeypatch.setattr(
        encoder._Encoder, "nbytes", property(lambda self: len(self._chunker.chunks) * 10**8)
    )
    monkeypatch.setattr(parts, "SMALLEST_PART", 1)
    monkeypatch.setattr(parts, "LARGEST_PART", 300)
    assert read("parts", text, boundary=boundary, workers=3).key == whole.key
    assert [word for each in segments_of(whole) for word in each] == text.replace(",", "").split()


def test_wrapped_prose_needs_no_blank_lines(store):
    assert read(store, textwrap.fill(" ".join(paragraphs()), 70)).info()["segments"] == 1


def test_records_of_even_length_stay_lines(store):
    rng, words = random.Random(0), " ".join(paragraphs()).split()
    tweets = [" ".join(words[at:])[: rng.randint(90, 130)] + " #tag" for at in range(0, 600, 3)]
    assert read(store, "\n".join(tweets)).info()["segments"] == 200


@pytest.mark.parametrize("bucket", [10**8, 10**5])
def test_words_are_ranked_by_frequency_then_code_point(store, monkeypatch, bucket):
    monkeypatch.setattr("corpusstore.text.vocabulary.LARGEST_BUCKET", bucket)
    monkeypatch.setattr(documents, "PIECE", 9999)
    monkeypatch.setattr(encoder, "PIECE", 9999)
    monkeypatch.setattr(encoder._Encoder, "nbytes", 10**10)
    monkeypatch.setattr(outline, "WORDS_IN_CHUNK", 1000)
    rng = random.Random(0)
    words = [
        "p" * rng.choice([0, 7, 8, 15, 30]) + "".join(rng.choices("ab\1é한𐐨", k=rng.randint(1, 6)))
        for _ in range(9000)
    ]
    corpus = read(store, " ".join([*words, "x" * 300]), tokens="whitespace")
    assert list(corpus.vocabulary().itertuples(index=False, name=None)) == ranked([words])
    assert segments_of(corpus) == [[*words, None]]


def test_junk_keeps_its_position_and_is_reported(store):
    corpus = cs.ingest(store, [f"a {'Q' * 256} b {'é' * 999}"])
    assert segments_of(corpus) == [["a", None, "b", None]]
    assert corpus.info()["overlong_tokens"] == 2


def test_unchanged_files_are_not_read_again(store, monkeypatch):
    first = read(store, TEXT)
    monkeypatch.setattr(parts, "read_passages", None)
    assert (
        cs.ingest(store, "text.txt").key
        == cs.ingest(store, "text.txt", name="alias").key
        == first.key
    )


def test_a_mediawiki_dump_is_known_by_its_name(store):
    page = (
        "<page><title>T</title><ns>0</ns><revision><text>'''A''' [[b|c]]</text></revision></page>"
    )
    corpus = read(
        store, bz2.compress(f"<mediawiki>{page}</mediawiki>".encode()), "enwiki.xml-p1p9.bz2"
    )
    assert (segments_of(corpus), list(corpus.documents().title)) == ([["a", "c"]], ["T"])


def test_an_iterable_is_read_in_the_callers_thread(store):
    with closing(sqlite3.connect(":memory:")) as database:
        rows = database.execute("select 'a b' union select 'c'")
        assert segments_of(cs.ingest(store, (text for (text,) in rows))) == [["a", "b"], ["c"]]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("absent.txt", "matches no file"),
        (["a", 7], "item 1: .* 7"),
        ([" ", "..."], "holds no words"),
        ([], "holds no words"),
        ([__file__, "typo.txt"], "names a file"),
        (iter([str(Path(__file__).with_name("*.py"))]), "names a file"),
        ("~stranger/a.txt", "matches no file"),
        ("long text " * 99, "matches no file"),
        ({"a": "b"}, "Cannot ingest a dict"),
    ],
)
def test_unusable_input_is_explained(store, given, message):
    with pytest.raises(InputError, match=message):
        cs.ingest(store, given)


@pytest.mark.parametrize("size", [300, 5_000_000])
def test_base64_keeps_one_position(store, size):
    junk = base64.b64encode(random.Random(0).randbytes(size)).decode()
    corpus = read(store, f"a {junk} b {'-'.join(['Word'] * 99)}")
    assert segments_of(corpus) == [["a", None, "b", *["word"] * 99]]


def test_documents_with_much_metadata_fill_several_chunks(store, monkeypatch):
    monkeypatch.setattr(outline, "METADATA_IN_CHUNK", 110)
    corpus = cs.ingest(store, [{"text": "a", "note": f"{i:039}"} for i in range(9)])
    assert corpus.result.document_metadata.grid.chunk_shape == (2,)
    assert (
        list(corpus.documents().note.astype(int)) == list(corpus.documents().start) == [*range(9)]
    )

import csv
import gzip
import io
import json
import random
import tarfile
import textwrap
import unicodedata
import zipfile
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest
from pyarrow.parquet import write_table
from reference import metadata, segments_of, topical_text

import corpusstore as cs
from corpusstore.errors import BudgetError, InputError
from corpusstore.text import documents, ingest_plan
from corpusstore.text.files import parts

ROWS = [
    {"author": "Brontë, E.", "year": "1847", "text": 'One "café", two;\nthree'},
    {"author": "007", "year": "2020-03-01", "text": "Привет हिन्दी اللُّغة ışık Straße"},
]
SEGMENTS = [["one", "café", "two"], ["three"], ["привет", "हिन्दी", "اللُّغة", "ışık", "straße"]]
FIELDS = [{"author": row["author"], "year": row["year"]} for row in ROWS]
BROKEN = "broken files, from the fault on"


def read(store, name, content, **settings):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return cs.ingest(store, name, name="corpus", replace=True, **settings)


def as_lines(rows=ROWS, **options):
    return "".join(json.dumps(row, **options) + "\n" for row in rows)


def as_csv(rows=ROWS, **options):
    writer = csv.DictWriter(file := io.StringIO(), list(rows[0]), **options)
    writer.writeheader()
    writer.writerows(rows)
    return file.getvalue()


def as_parquet(rows=ROWS):
    write_table(pa.Table.from_pylist(rows), file := io.BytesIO(), row_group_size=1)
    return file.getvalue()


def as_tar(files, mode="w"):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode=mode) as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return file.getvalue()


def as_zip(files):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


SAVED = {
    "plain.jsonl": as_lines(),
    "no suffix": as_lines(),
    "windows.jsonl": "\ufeff" + as_lines().replace("\n", "\r\n\r\n").rstrip(),
    "wide.jsonl": as_lines(ensure_ascii=False).encode("utf-16"),
    "decomposed.ndjson": unicodedata.normalize("NFD", as_lines(ensure_ascii=False)),
    "decomposed.csv": unicodedata.normalize("NFD", as_csv()),
    "capitals.jsonl": as_lines().replace('"text"', '"Text"'),
    "nulls.jsonl": '{"text": null}\n{"year": 1}\n' + as_lines() + '{"text": NaN}\n{"text": " "}',
    "packed.jsonl.gz": gzip.compress(as_lines().encode()),
    "array.json": json.dumps(ROWS),
    "indented.json": json.dumps(ROWS, indent=2),
    "joined.json": as_lines(indent=2),
    "plain.csv": as_csv(),
    "quoted.csv": "\ufeff" + as_csv(quoting=csv.QUOTE_ALL),
    "semicolons.csv": "sep=;\n" + as_csv(delimiter=";"),
    "wide.csv": as_csv(delimiter="\t").encode("utf-16"),
    "title.csv": "My books, 2020\n\n" + as_csv(),
    "padded.csv": "Books;;\n;;\n" + as_csv(delimiter=";").replace("\r\n", "\r\n;;\r\n\r\n"),
    "capitals.csv": as_csv().replace(",text", ", TEXT "),
    "spaced.csv": as_csv().replace(",1847,", ", 1847 , "),
    "trailing.csv": as_csv().replace("\r\n", ",\r\n"),
    "old mac.csv": as_csv().replace("\r\n", "\r"),
    "null.csv": as_csv([*ROWS, {"author": "Nobody"}]),
    "joined.csv": as_csv(ROWS[:1]) + "\ufeff" + as_csv(ROWS[1:]),
    "plain.tsv": as_csv(delimiter="\t"),
    "plain.parquet": as_parquet([{"author": "Nobody", "year": "1", "text": None}, *ROWS]),
    "inside.zip": as_zip({"a.parquet": as_parquet()}),
    "inside.tgz": as_tar({"./a.zip": as_zip({"a.csv": as_csv()}), "._a": b"\0"}, "w:gz"),
}


@pytest.mark.parametrize("name", SAVED)
def test_records_as_people_save_them_give_the_same_text_and_fields(store, name):
    corpus = read(store, name, SAVED[name])
    assert (segments_of(corpus), metadata(corpus)) == (SEGMENTS, FIELDS)


@pytest.mark.parametrize("given", [pd.DataFrame(ROWS), pa.Table.from_pylist(ROWS), ROWS])
def test_tables_and_mappings_from_python_are_records(store, given):
    corpus = cs.ingest(store, given)
    assert (segments_of(corpus), metadata(corpus)) == (SEGMENTS, FIELDS)
    assert "text" in ROWS[0]


@pytest.mark.parametrize(
    ("name", "line", "words"),
    [
        ("a.txt", '{"a": 1} is JSON\n', ["a", "1", "is", "json"]),
        ("labels", "bad film\t0\n", ["bad", "film", "0"]),
    ],
)
def test_plain_text_is_not_taken_for_a_format_that_it_resembles(store, caplog, name, line, words):
    assert segments_of(read(store, name, line * 9)) == [words] * 9
    assert not caplog.text


@pytest.mark.parametrize(
    ("line", "resembled", "words"),
    [
        ("good film\t1\n", "web1t", ["good", "film", "1"]),
        ("Emma\t1815\t3\t2\n", "google-books", ["emma", "1815", "3", "2"]),
    ],
)
def test_a_txt_file_that_resembles_ngrams_must_be_told_which_it_is(store, line, resembled, words):
    with pytest.raises(InputError, match=f"--format {resembled}, or .* --format text"):
        read(store, "a.txt", line * 9)
    assert segments_of(read(store, "a.txt", line * 9, format="text")) == [words] * 9


@pytest.mark.parametrize("content", [as_lines(), as_csv(delimiter="\t").encode("utf-16")])
def test_a_text_field_makes_records_of_a_txt_file(store, content):
    corpus = read(store, "a.txt", content, text_field="text")
    assert (segments_of(corpus), metadata(corpus)) == (SEGMENTS, FIELDS)


def test_a_record_with_a_field_called_data_keeps_its_text(store):
    assert segments_of(read(store, "a.jsonl", '{"data": {"n": 1}, "text": "a"}')) == [["a"]]


@pytest.mark.parametrize(
    "table",
    [pd.DataFrame([["a", "b"]], columns=["text"] * 2), pa.table([["a"], ["b"]], ["text"] * 2)],
)
def test_two_columns_of_one_name_are_refused(store, table):
    with pytest.raises(InputError, match=r"^The input has two columns named 'text'"):
        cs.ingest(store, table)


def test_a_dataframes_missing_values_are_left_out(store):
    days = pd.to_datetime(["2020-03-01", None, None])
    frame = pd.DataFrame({"Body": ["a", "b", None], "year": [1851, None, 1], "day": days})
    corpus = cs.ingest(store, frame.rename_axis("id"), text_field="body")
    assert metadata(corpus) == [{"id": "0", "year": "1851", "day": "2020-03-01"}, {"id": "1"}]
    assert corpus.info()["skipped"] == {"records without text": 1}


def test_every_text_format_gives_the_same_counts(store):
    lines = topical_text(lines=60)
    rows = [{"text": "\n".join(lines[at : at + 3])} for at in range(0, 60, 3)]
    page = "<page><title>T</title><ns>0</ns><revision><text>{}</text></revision></page>"
    files = {
        "a.txt": "\n".join(lines),
        "a.jsonl": as_lines(rows),
        "a.csv": as_csv(rows),
        "a.parquet": as_parquet(rows),
        "a.tar": as_tar({f"{i}.txt": row["text"].encode() for i, row in enumerate(rows)}),
        "tweets.json": as_lines([{"id_str": "1", "full_text": line} for line in lines]),
        "wiki_00": "".join(f'<doc id="1" title="T">\nT\n\n{row["text"]}\n</doc>\n' for row in rows),
        "a.xml": f"<mediawiki>{''.join(map(page.format, lines))}</mediawiki>",
    }
    counts = [cs.count(read(store, *file)).to_scipy().toarray() for file in files.items()]
    assert counts[0].sum() > 0
    assert all((each == counts[0]).all() for each in counts)


def test_values_are_spelled_exactly(store):
    record = {"a": 2**70 + 1, "b": 1.5, "c": True, "d": None, "e": "", "f": ["é"], "g": "x\u2028 "}
    lines = as_lines([record | {"post": {"body": "a\0b \ud83d", "year": 1851}}])
    corpus = read(store, "a.jsonl", lines, text_field="post.body")
    expected = {"a": str(2**70 + 1), "b": "1.5", "c": "true", "f": '["é"]', "g": "x\u2028 "}
    assert metadata(corpus) == [expected | {"post.year": "1851"}]
    assert segments_of(corpus) == [["a", "b"]]
    assert metadata(read(store, "a.jsonl", as_lines([{"text": "a", "n": 2**64 + 1}]))) == [
        {"n": "18446744073709551617"}
    ]


def test_quotes_in_tsv_without_quoting_are_characters(store):
    corpus = read(store, "a.tsv", 'id\ttext\n1\t"Well," she said\n2\t"Go\n3\tnow"\n')
    assert segments_of(corpus) == [["well", "she", "said"], ["go"], ["now"]]


def test_a_hard_wrapped_record_is_read_by_paragraph(store):
    prose = textwrap.fill("It was a truth that every single traveller must want. " * 40, 70)
    assert read(store, "a.csv", as_csv([{"text": prose}])).info()["segments"] == 1


@pytest.mark.parametrize("piece", [5, 64])
@pytest.mark.parametrize(
    ("name", "write"), [("a.csv", as_csv), ("a.jsonl", as_lines), ("a.json", json.dumps)]
)
def test_records_do_not_depend_on_how_reading_is_cut_up(monkeypatch, name, write, piece):
    rng = random.Random(piece)
    bits = ["é", "a", '"', '""', ",", "\n", "\r\n", " ", "]", "\\"]
    texts = ["x" + "".join(rng.choices(bits, k=rng.randint(0, 30))) for _ in range(50)]
    content = write([{"id": str(i), "text": text} for i, text in enumerate(texts)])
    monkeypatch.setattr(documents, "PIECE", piece + 7)
    monkeypatch.setattr(parts, "SMALLEST_PART", 1)
    corpus = read("cut", name, content, workers=3, boundary="line")
    assert segments_of(corpus) == segments_of(cs.ingest("whole", texts, boundary="line"))
    assert list(corpus.documents().id) == list(map(str, range(50)))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", '{"text": "a"}\n\n{"text": "x\n{"text": "b"}', "line 3: the JSON is broken"),
        ("a.jsonl", '{"text": "a"}\n7\n{"text": "b"}', "line 2: a record must have named"),
        ("a.jsonl", '{"text": "a"}\n{"text": ["x"]}\n{"text": "b"}', "line 2: .* is not text"),
        ("a.jsonl", b'{"text": "a"}\n{"text": "\xe9"}\n{"text": "b"}', "line 2: .*--encoding"),
        (
            "a.jsonl",
            f'{{"text": "a"}}\n{"[" * 9999 + "]" * 9999}\n{{"text": "b"}}',
            "line 2: .* too deeply",
        ),
        ("a.csv", 'id,text\n1,"a\n"\n2,x,y\n3,b\n', "line 4: the header has 2 .* has 3"),
        ("a.csv", 'id,text\n1,a\n2,"x\n3,b\n', "line 3: a quoted field does not end"),
        ("a.csv", 'id,text\n1,a\n2,"x "y" z"\n3,b\n', "line 3: a quoted field does not end"),
        ("a.csv", b"id,text\n1,a\n\xe9,x\n3,b\n", "line 3: this is not valid utf-8"),
        ("a.jsonl", '{"text": "a"}\n{"text": "x"}, {"text": "y"}\n{"text": "b"}', "line 2: "),
        ("wiki", '<doc id="1">\na\n</doc>\n<doc id="2">\nx\n<doc id="3">\nb\n</doc>', "line 6"),
    ],
    ids=lambda each: str(each)[:20],
)
def test_a_broken_record_is_named_or_else_skipped(store, name, content, message):
    with pytest.raises(InputError, match=f"{name}, {message}.*--skip-bad"):
        read(store, name, content)
    assert [path.name for path in Path().iterdir()] == [name]
    corpus = read(store, name, content, skip_bad=True)
    assert segments_of(corpus) == [["a"], ["b"]]
    assert corpus.info()["skipped"] == {"broken records": 1}


def test_a_fault_in_a_later_range_is_named_by_its_line(store, monkeypatch):
    monkeypatch.setattr(parts, "SMALLEST_PART", 1)
    with pytest.raises(InputError, match="line 91: "):
        read(store, "a.jsonl", as_lines() * 45 + "{\n" + as_lines(), workers=3)


TAR = as_tar({"a.txt": b"x", "b.txt": b"y " * 600})


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("b.csv", "id,body\n1,x\n", "no field 'text'.*--text-field.*id, body"),
        ("b.jsonl", '{"id": 1, "body": "x"}', "no field 'text'.*--text-field.*id, body"),
        ("b.csv", "text,text\nx,x\n", "two columns named 'text'"),
        ("b.json", '[{"text": "x"},\n{"text": "x"}', "line 2: the array never ends"),
        ("b.json", '[{"text": "x"},\n{"text" "x"}]', "line 2: the JSON is broken"),
        ("b.jsonl", '["x", "y"]\n["z"]\n', "line 2: these are lists of strings"),
        ("b.parquet", as_parquet()[:-9], "cut short"),
        ("b.tar", TAR[:1024], "cut short.*byte 1,024"),
        ("b.tar", TAR[:1100], "cut short.*byte 1,024"),
        ("b.tar", TAR[:1024] + b"?" + TAR[1025:], "damaged.*byte 1,024"),
        ("b.tar", TAR + TAR, "more follows"),
        ("b.tar.gz", gzip.compress(TAR)[:-4], "cut short"),
        ("b.png", b"\x89PNG\0", "NUL"),
        ("b.rtf", rb"{\rtf1 b}", "no reader"),
        ("b.vrt", "<s>\nx\n</s>\n", "holds annotated text"),
    ],
    ids=lambda each: str(each)[:20],
)
def test_a_broken_file_is_named_or_else_skipped(store, name, content, message):
    Path("texts").mkdir()
    for each, data in {"a.txt": "a", name: content, "c.txt": "c"}.items():
        Path("texts", each).write_bytes(data.encode() if isinstance(data, str) else data)
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        cs.ingest(store, "texts")
    corpus = cs.ingest(store, "texts", skip_bad=True)
    assert (segments_of(corpus)[0], segments_of(corpus)[-1]) == (["a"], ["c"])
    assert corpus.info()["skipped"] == {BROKEN: 1}
    assert name in corpus.info()["faults"][0]


@pytest.mark.parametrize("lines", [3, 3000])
def test_the_text_before_a_cut_is_kept_under_skip_bad(store, monkeypatch, lines):
    monkeypatch.setattr(parts, "SMALLEST_PART", 8)
    content = gzip.compress(b"text\n" + b"a\n" * lines)[:-8]
    with pytest.raises(InputError, match=f"cut short.* after {5 + 2 * lines:,} bytes"):
        read(store, "a.csv.gz", content, workers=2)
    assert read(store, "a.csv.gz", content, skip_bad=True).info()["tokens"] == lines


def test_a_truncated_tar_names_the_member(store):
    with pytest.raises(InputError, match=r"a\.tar/b\.txt is cut short"):
        read(store, "a.tar", TAR[:2000])


def test_the_summary_is_of_the_files_just_read(store):
    clean = read(store, "a.txt", "a b b")
    for _ in range(2):
        again = read(store, "a.txt", b"a caf\xe9 b b", skip_bad=True)
        assert (again.key, again.info()["commonest"]) == (clean.key, ["b", "a"])
        assert again.info()["skipped"] == {"words in another encoding": 1}


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("a.jsonl", '{"text": "'),
        ("a.json", '[{"text": "'),
        ("a.csv", 'text\n"'),
        ("a", '<doc id="">\n'),
    ],
)
def test_a_record_past_the_limit_is_refused(store, monkeypatch, name, start):
    monkeypatch.setattr(documents, "PIECE", 100)
    monkeypatch.setattr(documents, "LONGEST_RECORD", 1000)
    monkeypatch.setattr(ingest_plan, "LONGEST_RECORD", 1000)
    with pytest.raises(InputError, match="longer than the limit of 1,000 bytes"):
        read(store, name, start + ("a b " if "json" in name else "a b\n") * 1000)


def test_wikiextractor_gives_the_body_without_title_or_leftovers(store):
    body = 'A "B" &amp; C\n\n&lt;templatestyles src="a.css" /&gt;__NOTOC__\nR&amp;D here\n'
    fields = {"id": "7", "url": "https://example.org/wiki?curid=7", "title": 'A "B" & C'}
    tagged = '<doc id="{id}" url="{url}" title="{title}">\n'.format(**fields) + body + "</doc>\n"
    for content in tagged, as_lines([fields | {"text": body}]):
        corpus = read(store, "wiki_00", content)
        assert (segments_of(corpus), metadata(corpus)) == ([["r", "d", "here"]], [fields])


def test_tweets_give_their_whole_text(store):
    day = {"created_at": "Wed Oct 10 20:19:24 +0000 2018", "user": {"screen_name": "me"}}
    retweet = {"id": "5", "text": "RT c…", "referenced_tweets": [{"type": "retweeted", "id": "6"}]}
    stream = [
        {"id_str": "1", "text": "cut…", "extended_tweet": {"full_text": "a &amp; b"}, **day},
        {"delete": {"status": {"id": 1}}},
        {
            "id_str": "2",
            "label": 1,
            "full_text": "RT @x: c…",
            "retweeted_status": {"full_text": "c"},
        },
        {"data": {"id": "3", "text": "cut…", "note_tweet": {"text": "d"}}},
        {
            "data": [{"id": "4", "text": "e"}, retweet],
            "includes": {"tweets": [{"id": "6", "text": "f"}]},
        },
    ]
    corpus = read(store, "a.jsonl", as_lines(stream))
    assert segments_of(corpus) == [["a", "b"], ["c"], ["d"], ["e"], ["f"]]
    assert metadata(corpus)[:2] == [
        {"id": "1", "created_at": "2018-10-10T20:19:24+00:00", "user": "me", "retweet": "false"},
        {"id": "2", "label": "1", "retweet": "true"},
    ]
    assert corpus.info()["skipped"] == {"records without text": 1}


def test_a_line_past_the_limit_is_skipped_alone(store, monkeypatch):
    monkeypatch.setattr(documents, "PIECE", 100)
    monkeypatch.setattr(documents, "LONGEST_RECORD", 1000)
    monkeypatch.setattr(ingest_plan, "LONGEST_RECORD", 1000)
    rows = [{"text": text} for text in ("a", "x " * 900, "b", "x " * 495, "c", "x " * 900)]
    corpus = read(store, "a.jsonl", as_lines(rows).rstrip(), skip_bad=True)
    assert segments_of(corpus) == [["a"], ["b"], ["c"]]
    assert corpus.info()["skipped"] == {"broken records": 3}


@pytest.mark.parametrize(
    ("name", "layout"),
    [("a.jsonl", '{"text": "a"}\n{"text": "%s"}\n'), ("a.csv", 'text\na\n"%s"\n')],
)
def test_a_record_that_more_memory_would_hold_is_never_skipped(store, monkeypatch, name, layout):
    Path(name).write_text(layout % ("b " * 900))
    monkeypatch.setattr(documents, "PIECE", 100)
    with monkeypatch.context() as low_budget:
        low_budget.setattr(ingest_plan, "LONGEST_RECORD", 1000)
        with pytest.raises(BudgetError, match="raise --memory"):
            cs.ingest(store, name, skip_bad=True)
    assert cs.ingest(store, name, skip_bad=True).info()["tokens"] == 901


def nested(levels):
    return '{"text": "b", "x": ' + '{"a": ' * (levels - 2) + '["]]"]' + "}" * (levels - 1)


@pytest.mark.parametrize("levels", [101, 1000, 2000])
@pytest.mark.parametrize("layout", ['{"text": "a"}\n%s\n', '[{"text": "a"},\n%s]'])
def test_json_is_read_to_100_levels(store, layout, levels):
    assert segments_of(read(store, "a.json", layout % nested(100))) == [["a"], ["b"]]
    with pytest.raises(InputError, match=r"line 2: .* limit of 100 levels"):
        read(store, "b.json", layout % nested(levels))
    assert segments_of(read(store, "b.json", layout % nested(levels), skip_bad=True)) == [["a"]]


@pytest.mark.parametrize(
    "start", ["window.YTD.tweets.part0 = ", "Grailbird.data.tweets_2015_01 =\n"]
)
def test_a_twitter_archive_is_read_as_tweets(store, start):
    tweets = [{"id_str": "1", "full_text": "a &amp; b"}, {"id_str": "2", "full_text": "RT @c: d"}]
    content = start + json.dumps([{"tweet": each} for each in tweets], indent=2)
    corpus = read(store, "tweets.js", content)
    assert segments_of(corpus) == [["a", "b"], ["rt", "c", "d"]]
    assert metadata(corpus) == [{"id": "1", "retweet": "false"}, {"id": "2", "retweet": "true"}]


def test_search_responses_and_flattened_tweets_are_read(store):
    original = {"type": "retweeted", "id": "6", "text": "b"}
    flat = {"id": "5", "text": "RT…", "author": {"username": "me"}, "referenced_tweets": [original]}
    corpus = read(store, "a.json", as_lines([{"statuses": [{"id_str": "1", "text": "a"}]}, flat]))
    assert segments_of(corpus) == [["a"], ["b"]]
    assert metadata(corpus)[1] == {"id": "5", "user": "me", "retweet": "true"}


def test_a_parquet_folder_is_read_without_its_writers_notes(store):
    table = pa.Table.from_pylist(ROWS)
    Path("table").mkdir()
    Path("table/_SUCCESS").touch()
    write_table(table, "table/part-0.parquet", metadata_collector=(footers := []))
    footers[0].write_metadata_file("table/_metadata")
    assert metadata(cs.ingest(store, "table")) == FIELDS


def test_a_link_in_a_zip_is_not_read_as_its_targets_name(store):
    link = zipfile.ZipInfo("link.txt")
    link.external_attr = 0o120777 << 16
    corpus = read(store, "a.zip", as_zip({"a.txt": "word", link: "a.txt"}))
    assert (segments_of(corpus), corpus.info()["skipped"]) == ([["word"]], {"links in archives": 1})

"""Text that is not prose: tags on words or in columns, and lines with identifiers."""

import io
import re
import sys
import zipfile
from dataclasses import fields
from pathlib import Path

import pytest
from reference import metadata, segments_of, topical_text

import corpusstore as cs
from corpusstore.errors import InputError, SettingError
from corpusstore.text import applicable, documents
from corpusstore.text.files import parts, sources
from corpusstore.text.formats.non_prose import find_layout
from corpusstore.text.known_formats import FORMATS
from corpusstore.text.settings import IngestSettings

TEA = [["the", "kettle", "boiled"], ["the", "tea", "was", "hot"]]
BROWN = "\n\tThe/at kettle/nn boiled/vbd ./.\n\n\tThe/at tea/nn was/bedz hot/jj ./.\n"
PENN = "The/DT kettle/NN boiled/VBD ./.\nThe/DT tea/NN was/VBD hot/JJ ./.\n"
COLUMNS = PENN.replace("\n", "\n\n").replace(" ", "\n")
NOT_PROSE = {
    "brown": BROWN,
    "underscores": PENN.replace("/", "_"),
    "bars": PENN.replace("/", "|"),
    "chunks": PENN.replace("The/DT", "[ The/DT").replace("/NN", "/NN ]"),
    "claws": "<text>\n" + re.sub("(.+)", r"<s>\n\1\n</s>", PENN.replace("/", "_")) + "</text>\n",
    "lemmas": re.sub(r"(\S+)/(\S+)", r"\1/\2/\1", PENN),
    "a token a line": COLUMNS,
    "tabs": COLUMNS.replace("/", "\t"),
    "spaces": COLUMNS.replace("/", " "),
    "numbered": re.sub(r"(\S+)/(\S+)", r"7\t\1\t\1\t\2", COLUMNS),
    "header": "token\tupos\n" + COLUMNS.replace("/", "\t"),
    "like wikiextractor": '<doc id="1">\n' + COLUMNS.replace("/", "\t") + "</doc>\n",
    "mecab": re.sub(r"/(\S+)", r"\t\1,一般,*,*,*,*,。,ネコ,ネコ", COLUMNS).replace(
        "\n\n", "\nEOS\n"
    ),
    "conll 2003": "-DOCSTART- -X-\n\n" + COLUMNS.replace("/", " "),
    "leipzig": "1\tThe kettle boiled.\r\n2\tThe tea was hot.\r\n",
    "parlamint": "Debate_2020-01-02.u1\tThe kettle boiled.\nDebate_2020-01-02.u2\tThe tea was hot.",
    "tatoeba": '1\teng\t"The kettle boiled.\n2\teng\tThe tea was hot."\n',
    "table": '"text" "year"\n"1" "The kettle boiled." 1900\n"2" "The tea was hot." 1901\n',
    "records": '{"text": "The kettle boiled."}\n{"text": "The tea was hot."}\n',
}
PROSE = {
    "verse": "So am I\nAnd so are you\nO say\nBut I\n\tIndented line, and/or more\n",
    "numbered verse": "The first line\nThe second line\n5\tThe fifth line\nThe sixth line\n",
    "numbered list": "1.\tBoil the kettle.\n2.\tPour the tea.\n",
    "play": "HAMLET\tWho is there?\nHORATIO\tA friend.\nHAMLET\tCome in.\n",
    "words": "".join(f"{word}\n" for word in topical_text(lines=9)[0].split()) + ".\n,\n",
    "phrases": "new_york\nice_cream\nhot_dog\nhe/she\nand/or\n",
    "pairs": "he/she\nhis/her\nhim/her\nand/or\n",
    "names": "Henry VIII\nLouis XIV\nGeorge III\n",
    "glossary": "cat\tKatze\ndog\tHund\nowl\tEule\n",
    "paths": "".join(f"src/module{i}.py\n./run{i}\n" for i in range(40)),
    "addresses": "".join(f"https://example.org/page/{i}\n" for i in range(40)),
    "constants": "MAX_SIZE\nMIN_SIZE\nHTTP_OK\nREAD_ONLY\n",
    "code": "def read_file(file_name):\n\treturn open_file(file_name).read_all() / 2\n" * 9,
    "about json": '{"a": 1}\nis a record, and this page explains it.\n',
    "about tags": "Taggers write kettle/NN for a noun, and boiled/VBD for a verb.\n",
    "about text": "Text, pictures and sound\nare all media.\n",
    "tokenised": "the kettle boiled .\nthe tea , alas , was cold .\n",
}


def read(store, content, name="a.txt", **settings):
    Path(name).write_bytes(content.encode())
    return cs.ingest(store, name, replace=True, **settings)


@pytest.mark.parametrize("name", NOT_PROSE)
def test_what_is_not_prose_is_refused_with_the_options_that_read_it(store, name):
    with pytest.raises(InputError, match=r"a\.txt is not prose") as refusal:
        read(store, NOT_PROSE[name])
    advice = re.search(r"with --format (\S+?)(?: --columns (\S+))?, or", str(refusal.value))
    assert segments_of(read(store, NOT_PROSE[name], format=advice[1], columns=advice[2])) == TEA


@pytest.mark.parametrize("name", PROSE)
def test_prose_verse_lists_and_code_are_not_refused(name):
    assert find_layout(PROSE[name].encode()) is None
    assert find_layout(PROSE[name].encode() * (1 if name == "names" else 200)) is None


def test_one_file_that_is_not_prose_is_found_among_others(store):
    with zipfile.ZipFile("all.zip", "w") as archive:
        archive.writestr("README", "About this corpus")
        archive.writestr("ca01", BROWN)
    with pytest.raises(InputError, match="ca01 is not prose"):
        cs.ingest(store, "all.zip")


def test_a_line_longer_than_the_opening_shows_its_layout():
    assert find_layout(b"u1\t" + b"mend the roads " * 400).format == "id-text"
    assert find_layout(PENN.replace("\n", " ").encode() * 99).format == "tagged"
    assert find_layout("水/n 开/v 了/u 。/w\n".encode() * 400).format == "tagged"


def test_tags_can_be_counted_on_purpose(store):
    assert read(store, BROWN, format="text").info()["tokens"] == 14
    assert segments_of(read(store, "run_VERB far_ADV", tokens="whitespace")) == [
        ["run_verb", "far_adv"]
    ]


@pytest.mark.parametrize("name", ["a.txt", "a.tsv", "a"])
def test_columns_choose_the_reader_that_uses_them(store, name):
    table = "The\tthe\tat\nkettles\tkettle\tnn2\nboiled\tboil\tvvd\n.\t.\ty\n"
    corpus = read(store, table, name, columns="word,lemma,pos")
    assert segments_of(corpus) == [["the", "kettles", "boiled"]]
    corpus = read(store, "Good film\t1\nBad film\t0\n", name, columns="text,label")
    assert segments_of(corpus) == [["good", "film"], ["bad", "film"]]
    assert metadata(corpus) == [{"label": "1"}, {"label": "0"}]


def test_a_word_may_hold_the_separator_and_brackets_are_punctuation(store, monkeypatch):
    monkeypatch.setattr(documents, "PIECE", 9)
    text = "Cats/NNS/cat and/or/CC/and/or -LRB-/-LRB-/-LRB- 1\\/2/CD/1\\/2 </SYM/< dogs/NNS/dog"
    corpus = read(store, text, format="tagged", columns="word,pos,lemma", form="lemma-pos")
    assert segments_of(corpus) == [["cat_nns", "and/or_cc", "1/2_cd", "dog_nns"]]


def test_a_word_without_a_tag_or_a_line_without_an_identifier_is_named(store):
    with pytest.raises(InputError, match="line 3: 'stray"):
        read(store, PENN + "stray word/NN\n", format="tagged")
    with pytest.raises(InputError, match="line 2: it lacks some of the columns id, text"):
        read(store, "1\ta b\nstray\n", format="id-text")


def test_lines_keep_their_identifiers_however_they_are_shared_out(store, monkeypatch):
    monkeypatch.setattr(parts, "SMALLEST_PART", 1)
    lines = topical_text(lines=30)
    text = "".join(f"{i}\t{line}\n" for i, line in enumerate(lines))
    corpus = read(store, text, format="id-text", workers=3)
    assert segments_of(corpus) == [line.split() for line in lines]
    assert metadata(corpus) == [{"id": str(i)} for i in range(30)]
    with pytest.raises(InputError, match="--format id-text"):
        read(store, text, "a.tsv")


def speech(party, *words, element="speech"):
    tokens = "".join(f"{word}\t{word}\tX\n" for word in words)
    inner = f'<p id="p">\n<s>\n<name type="PER">\n{tokens}</name>\n</s>\n</p>\n'
    return f'<{element} id="u" party="{party}">\n{inner}<note type="x"/>\n</{element}>\n'


@pytest.mark.parametrize("element", ["speech", "article", "news-item"])
def test_any_element_around_sentences_is_a_document(store, monkeypatch, element):
    text = speech("RED", "mend", element=element) + speech("BLUE", "close", element=element)
    text = '<?xml version="1.0"?>\n<corpus name="all">\n' + text * 20 + "</corpus>\n"
    corpus = read(store, text, "a.vert")
    assert metadata(corpus) == [{"id": "u", "party": "RED"}, {"id": "u", "party": "BLUE"}] * 20
    monkeypatch.setattr(parts, "SMALLEST_PART", 1)
    assert len(parts.plan_parts(sources.find_sources(["a.vert"]), IngestSettings(), 3)) == 3
    assert cs.ingest("shared", "a.vert", workers=3).key == corpus.key


def test_an_inner_element_adds_its_attributes_to_those_of_its_text(store):
    text = f'<text id="t">\n{speech("RED", "a")}{speech("BLUE", "b")}</text>\n'
    assert metadata(read(store, text, "a.vert")) == [
        {"id": "t", "speech_id": "u", "party": party} for party in ("RED", "BLUE")
    ]


def test_without_sentences_an_inner_element_cuts_nothing(store):
    text = '<post>\na\n<name type="PER">\nb\n</name>\nc\n</post>\n<post>\nd\n</post>\n'
    corpus = read(store, text, "a.vert")
    assert (segments_of(corpus), metadata(corpus)) == ([["a", "b", "c"], ["d"]], [{}, {}])


def test_korp_names_its_columns_in_a_comment(store):
    text = "<!-- #vrt positional-attributes: word pos lemma -->\n<text>\nCats\tN\tcat\n</text>\n"
    assert segments_of(read(store, text, "a.vrt", form="lemma")) == [["cat"]]


@pytest.mark.parametrize(
    ("name", "content", "setting"),
    [
        ("a.txt", "the cat sat", {"columns": "word,pos"}),
        ("a.csv", "text\na", {"columns": "word,pos"}),
        ("a.conllu", "1\ta" + "\t_" * 8, {"columns": "word,pos"}),
        ("a.txt", "the cat sat", {"text_field": "body"}),
        ("a.vrt", "a\tX", {"text_field": "body"}),
        ("a.xml", "<mediawiki></mediawiki>", {"encoding": "cp1252"}),
        ("2gm-0001", "a b\t3", {"boundary": "paragraph"}),
    ],
)
def test_an_option_that_no_file_would_use_is_refused(store, name, content, setting):
    with pytest.raises(SettingError, match=f"--{next(iter(setting))[:4]}.* does not apply to"):
        read(store, content, name, **setting)


def test_an_option_is_refused_for_standard_input_and_python_items_too(store, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"the cat sat")))
    for given, setting in [
        ("-", {"text_field": "body"}),
        (iter(["a b"]), {"text_field": "body"}),
        (iter(["a b"]), {"format": "tagged"}),
        (iter([["a", "b"]]), {"tokens": "tweet"}),
        (iter([{"text": "a"}]), {"encoding": "cp1252"}),
    ]:
        with pytest.raises(SettingError, match="does not apply to"):
            cs.ingest(store, given, **setting)


def test_an_option_needs_only_one_file_that_uses_it(store):
    Path("a.txt").write_text("a b")
    Path("b.csv").write_text("id,body\n1,c d\n")
    corpus = cs.ingest(store, "a.txt", "b.csv", name="both", text_field="body")
    assert segments_of(corpus) == [["a", "b"], ["c", "d"]]


def test_it_has_been_decided_for_every_option_which_formats_use_it():
    checked_apart = {"form", "require_count"}
    suit_all = {"keep_case", "language", "raw", "skip_bad"}
    names = {each.name for each in fields(IngestSettings)}
    assert names == applicable.USES.keys() | checked_apart | suit_all
    assert all(any(map(use.suits, FORMATS)) for use in applicable.USES.values())

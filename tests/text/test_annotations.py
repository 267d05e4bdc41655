"""Vertical text, CoNLL-U and BNC XML."""

import random
import unicodedata
from pathlib import Path
from xml.sax.saxutils import escape

import pytest
from reference import cells, naive_counts, segments_of, topical_text

import corpusstore as cs
from corpusstore.errors import InputError, SettingError
from corpusstore.text import documents
from corpusstore.text.corpus import StoredCorpus
from corpusstore.text.files import parts, sources
from corpusstore.text.settings import IngestSettings

SENTENCES = [
    [("The", "the", "DET"), ("Cafés", "café", "NOUN"), (",", ",", "PUN"), ("shut", "shut", "VERB")],
    [("—", "dash", "PUN"), ("<", "<unknown>", "SYM")],
    [("R&D", "<unknown>", "NOUN"), ("’s", "be", "VERB"), ("हिन्दी", "_", "X"), ("&", "and", "CC")],
]
FORMS = {
    "word": [["the", "cafés", "shut"], ["r&d", "'s", "हिन्दी"]],
    "lemma": [["the", "café", "shut"], ["r&d", "be", "हिन्दी"]],
    "lemma-pos": [["the_det", "café_noun", "shut_verb"], ["r&d_noun", "be_verb", "हिन्दी_x"]],
}


def vertical(sentences):
    tokens = ("".join(f"{w}\t{pos}\t{lemma}\n" for w, lemma, pos in each) for each in sentences)
    return '<text id="a">\n' + "".join(f"<s>\n{each}</s>\n" for each in tokens) + "</text>\n"


def row(number, word, lemma="_", pos="X"):
    return "\t".join([str(number), word, lemma, pos, *"______"]) + "\n"


def conllu(sentences):
    rows = ("".join(row(i, *token) for i, token in enumerate(each, 1)) for each in sentences)
    return "# newdoc id = a\n" + "".join(f"# text = ignored\n{each}\n" for each in rows)


def bnc(sentences):
    words = (
        "".join(f'<w hw="{escape(lemma)}" pos="{pos}">{escape(w)} </w>' for w, lemma, pos in each)
        for each in sentences
    )
    body = "".join(f"<s>{each}</s>\n" for each in words)
    return f'<bncDoc xml:id="a"><teiHeader>Header</teiHeader>\n<wtext>{body}</wtext></bncDoc>\n'


WRITERS = {"a.vrt": vertical, "a.conllu": conllu, "a.xml": bnc}


def read(store, content, name="a.vrt", **settings):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    columns = {"columns": "word, POS, lemma"} if name == "a.vrt" else {}
    return cs.ingest(store, name, replace=True, **columns | settings)


def metadata_of(corpus):
    return [fields for _, fields in StoredCorpus(corpus.result).documents()]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("name", WRITERS)
def test_every_form_has_the_same_positions_and_no_punctuation(store, name, form):
    corpus = read(store, WRITERS[name](SENTENCES), name, form=form)
    assert segments_of(corpus) == FORMS[form]
    facts = corpus.result.facts
    assert (facts["documents"], facts["sentences"], facts["tokens"]) == (1, 3, 6)
    assert facts["skipped"] == {"punctuation tokens": 4}
    assert facts.get("tokens_without_lemma") == (None if form == "word" else 2)


@pytest.mark.parametrize("name", WRITERS)
def test_counts_are_those_of_the_plain_text_wherever_pieces_end(store, name, monkeypatch):
    monkeypatch.setattr(documents, "PIECE", 97)
    lines = [line.split() for line in topical_text(lines=40)]
    sentences = [[(word, word, "X") for word in [*line[:3], ",", *line[3:]]] for line in lines]
    counts = cs.count(read(store, WRITERS[name](sentences), name), window=3, min_count=1)
    assert cells(counts) == naive_counts(lines, window=3)


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: unicodedata.normalize("NFD", text).rstrip().encode(),
        lambda text: text.replace("\n", " \n\n").encode(),
    ],
)
@pytest.mark.parametrize("name", WRITERS)
def test_files_as_people_save_them(store, name, save):
    corpus = read(store, save(WRITERS[name](SENTENCES)), name, form="lemma")
    assert segments_of(corpus) == FORMS["lemma"]


@pytest.mark.parametrize(
    ("boundary", "expected"),
    [
        ("auto", [["a"], ["b"], ["c"], ["d"]]),
        ("paragraph", [["a", "b"], ["c"], ["d"]]),
        ("document", [["a", "b", "c"], ["d"]]),
    ],
)
def test_boundaries(store, boundary, expected):
    text = "<text> <p> <s> a </s> <s> ! </s> <s> b </s> </p> <p> <s> c </s> </p> <text> d"
    one_column = text.replace(" ", "\n")
    assert segments_of(read(store, one_column, columns="word", boundary=boundary)) == expected
    rows = row(1, "a"), row(1, "b"), "# newpar\n", row(1, "c"), "# newdoc\n", row(1, "d")
    assert segments_of(read(store, "".join(rows), "a.conllu", boundary=boundary)) == expected


def test_attributes_of_texts_are_metadata(store):
    text = (
        "<corpus>\n<text id=\"x?a=1&copy=2\" title='R &amp; D' year=1999>\n<s>\na\n</text>\n</s>\n"
        'stray\n<text id="empty">\n</text>\n'
        '<DOC genre="news">\n<text n="1">\nb\n</text>\n<text n="2">\nc\n</text>\n</DOC>\n'
    )
    fields = metadata_of(read(store, text, columns="word"))
    assert {each.pop("path") for each in fields} == {"a.vrt"}
    assert fields == [
        {"id": "x?a=1&copy=2", "title": "R & D", "year": "1999"},
        {},
        {"id": "empty"},
        {"genre": "news", "n": "1"},
        {"genre": "news", "n": "2"},
    ]


def test_vertical_tokens_stay_whole_and_blank_lines_end_sentences_without_tags(store):
    text = "New York\tNP\n<g/>\nwell-known\tJJ\n&amp;\tCC\n\n<br>\tNN\t<unknown>\nA&amp;B\tNP\n"
    expected = [["new_york", "well-known"], ["<br>", "a&b"]]
    assert segments_of(read(store, text, columns="word")) == expected


def test_lemmas_need_named_columns(store):
    with pytest.raises(SettingError, match=r"column named lemma.*--columns word,pos,lemma"):
        read(store, vertical(SENTENCES), columns="word", form="lemma")


def test_conllu_ranges_and_empty_nodes_add_no_tokens(store):
    rows = row("1-2", "don't"), row(1, "do"), row(2, "n't"), row("2.1", "go"), row(3, "#1")
    corpus = read(store, "# newdoc id = d\n# meta::author = A = B\n" + "".join(rows), "a.conllu")
    assert segments_of(corpus) == [["do", "n't", "#1"]]
    assert metadata_of(corpus) == [{"path": "a.conllu", "id": "d", "author": "A = B"}]


def test_bnc_header_is_metadata_and_multiwords_are_searched(store):
    text = """<bncDoc xml:id="K1"><teiHeader><titleStmt><title> "A" &amp; B </title></titleStmt>
        <creation date="1991-02"/><classCode>S conv</classCode></teiHeader><stext type="CONVRSN">
        <u><s><unclear/></s><s><mw><w>up </w><w>to</w></mw><c>.</c><w>it</w></s></u></stext>
        </bncDoc>"""
    corpus = read(store, text, "a.xml")
    assert segments_of(corpus) == [["up", "to", "it"]]
    assert corpus.result.sentences == 2
    described = {"year": "1991", "mode": "spoken", "type": "CONVRSN", "genre": "S conv"}
    assert metadata_of(corpus) == [{"path": "a.xml", "id": "K1", "title": '"A" & B', **described}]


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("a.vrt", "cut\tNN"),
        ("a.vrt", "spaces NN space"),
        ("a.vrt", '<text id="cu'),
        ("a.conllu", "2\tcut\tcut"),
        ("a.conllu", row("x", "y").strip()),
    ],
)
def test_a_broken_line_is_named_or_skipped(store, name, line):
    lines = WRITERS[name](SENTENCES).split("\n")
    text = "\n".join([*lines[:3], line, *lines[3:]])
    with pytest.raises(InputError, match=f"{name}, line 4: .*--skip-bad"):
        read(store, text, name)
    corpus = read(store, text, name, skip_bad=True)
    assert segments_of(corpus) == FORMS["word"]
    assert corpus.result.skipped["broken records"] == 1


def test_cut_xml_is_named(store):
    with pytest.raises(InputError, match=r"a\.xml, line 3, .*ends too early"):
        read(store, bnc(SENTENCES).partition("dash")[0], "a.xml")


def test_another_encoding_is_noticed_even_in_punctuation(store):
    content = "<s>\n„\t$(\t„\nja\tADV\tja\n".encode("cp1252")
    with pytest.raises(InputError, match=r"a\.vrt, line 2, is not valid utf-8.*--encoding"):
        read(store, content)
    assert segments_of(read(store, content, encoding="cp1252")) == [["ja"]]


@pytest.mark.parametrize("name", WRITERS)
def test_any_damage_gives_words_or_an_error_that_says_why(store, name):
    rng, whole = random.Random(0), WRITERS[name](SENTENCES).encode()
    scraps = [b"", b"\t", b"\n", b"\0", b"\xff", b" ", b"<", b">", b"#", b"<text ", b"# newdoc"]
    for _ in range(25):
        content = bytearray(whole)
        for at in rng.sample(range(len(whole)), 3):
            content[at : at + rng.randrange(4)] = rng.choice(scraps)
        try:
            corpus = read(store, bytes(content), name, skip_bad=rng.random() < 0.5)
        except InputError as error:
            outcome = name in str(error) or "no words" in str(error)
        else:
            outcome = all(word == word.strip() for each in segments_of(corpus) for word in each)
        assert outcome, content


@pytest.mark.parametrize("name", ["a.vrt", "a.conllu"])
def test_a_file_is_shared_among_workers_by_whole_documents(store, name, monkeypatch):
    texts = [WRITERS[name](SENTENCES * (i % 3)).replace('id="a"', f'id="{i}"') for i in range(60)]
    if name == "a.vrt":
        texts = [f'<doc n="{i}">\n{texts[i]}{texts[i + 1]}</doc>\n' for i in range(0, 60, 2)]
    whole = read(store, "".join(texts), name, workers=1)
    monkeypatch.setattr(parts, "SMALLEST_PART", 1)
    monkeypatch.setattr(parts, "LARGEST_PART", 1000)
    assert len(parts.plan_parts(sources.find_sources([name]), IngestSettings(), 2)) > 5
    shared = read(cs.open_store("other.zarr"), "".join(texts), name, workers=2)
    assert (shared.key, shared.result.facts) == (whole.key, whole.result.facts)
    line = "".join(texts).count("\n") + 1
    with pytest.raises(InputError, match=f"line {line}:"):
        read(store, "".join(texts) + "broken\n", name)


def test_an_element_that_only_encloses_texts_is_no_document(store):
    corpus = read(store, f'<doc id="outer">\n{vertical(SENTENCES)}</doc>\n')
    assert metadata_of(corpus) == [{"path": "a.vrt", "id": "a"}]


def test_a_paragraph_may_start_inside_a_conllu_sentence(store):
    marked = "\t_\n", "\tSpaceAfter=No|NewPar=Yes\n"
    rows = row(1, "a"), row(2, "b").replace(*marked), row("3-4", "cd").replace(*marked)
    text = "".join([*rows, row(3, "c"), row(4, "d"), "\n", row(1, "e")])
    corpus = read(store, text, "a.conllu", boundary="paragraph")
    assert segments_of(corpus) == [["a"], ["b"], ["c", "d", "e"]]
    assert corpus.result.sentences == 2
    assert segments_of(read(store, text, "a.conllu")) == [["a", "b", "c", "d"], ["e"]]


def test_conllu_plus_names_its_own_columns(store):
    text = "# global.columns = ID UPOS FORM LEMMA\n1\tNOUN\tCats\tcat\n2\tVERB\tran\trun\n"
    corpus = read(store, text, "plus", form="lemma-pos")
    assert segments_of(corpus) == [["cat_noun", "run_verb"]]
    with pytest.raises(SettingError, match="column named lemma"):
        read(store, text.replace("LEMMA", "MISC"), "plus", form="lemma")


def test_the_workbenchs_undefined_value_is_no_lemma(store):
    assert segments_of(read(store, "Cats\tNN\t__UNDEF__\n", form="lemma")) == [["cats"]]

"""Markup and print, as `ingest` meets them: in files, in records, and cut into pieces."""

import base64
import json
import random
import textwrap
from collections import Counter
from itertools import batched
from pathlib import Path

import pytest
from reference import segments_of, written_text

import corpusstore as cs
from corpusstore.text import documents, markup
from corpusstore.text.files import parts
from corpusstore.text.files.sources import find_sources
from corpusstore.text.settings import IngestSettings

SCANNED = """\
The keeper of the light wrote each night that he had given his atten-
tion to the lamp, and that the oil and the wicks were put away to-
gether in the shed, where the damp of the winter could not get at
them, however long the wind blew from the sea.

"""
PROSE = textwrap.fill(
    "The ferry left the quay at six and came back when the light had gone, and all that time "
    "the boy sat on the wall and counted the carts that went by on their way to the mill, "
    "until his mother came down with a lantern and took him home by the lane behind the church.",
    60,
)
VERSE = (
    "  The tide comes in,\n  The nets are thin,\n  The gulls are loud,\n  Below the cloud.\n" * 3
)
BALLAD = f"{PROSE}\n\n{VERSE}\n" * 5


def read(store, text, name="text.txt", **settings):
    Path(name).write_bytes(text.encode())
    return cs.ingest(store, name, replace=True, **settings)


def words_of(corpus):
    return " ".join(word for segment in segments_of(corpus) for word in segment)


def stripped(text):
    return b"".join(markup.without_markup([text.encode()], Counter())).decode()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("tea &amp cake&nbspnow &lt3 ?a=1&lt=2", "tea & cake\xa0now &lt3 ?a=1&lt=2"),
        ("<CHAPTER ID=1>Europarl<SPEAKER ID=2 LANGUAGE=EN>", " Europarl "),
        (r"a <a href=\"http://x.org\" rel=\"no follow\">link</a>", "a link"),
        ("salt &amp; cake &gt; bread", "salt & cake > bread"),
        ("caf&eacute; &#8220;it&#x27;s&#8221;", "café “it's”"),
        ("twice &amp;amp; &amp;#39;over", "twice & 'over"),
        ("R&amp;DE; &#1;", "R&DE;  "),
        ("<B>T</B>he H<sub>2</sub>O", "The H2O"),
        ('a <a href="x?p=1&amp;q>2" download\n  class=far>link</a>', "a link"),
        ("one<br>two<br />\nthree<p>four</p>", "one\ntwo\nthree\n\nfour\n\n"),
        ("<td width=3>a</td><td>b</td>", " a  b "),
        ("&lt;a href=&quot;x y&quot;&gt;news&lt;/a&gt;", "news"),
        ("a<!-- not <b>this</b> -->b<style>p {top: 0}</style>c", "a b c"),
        ('<!DOCTYPE html><script src="s.js">if (a<b) go()</script>a', "  a"),
        ('<term>a</term><pb n="3"><gap/>', " a   "),
        ("sumformula_12 of codice_3.", "sum  of  ."),
    ],
)
def test_markup_goes_and_entities_are_decoded(text, expected):
    assert stripped(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "a < b and/or c > d",
        "if a<b and c>d, or x<i and y=2 or z>3",
        "the <unk> of List<String>, <ann@example.org> <3 <<Oui>>",
        "AT&T; &notes; &c. x?a=1&copy=2",
        "Formula_1, the formula_ and snake_2",
        "an <!-- unclosed comment",
    ],
)
def test_what_only_resembles_markup_stays(text):
    assert stripped(text) == text


def test_an_opening_cannot_take_more_than_the_limit_with_it():
    text = f"<!-- {'word ' * markup.LONGEST_MARKUP} -->"
    assert stripped(text) == text


@pytest.mark.parametrize(
    ("name", "text", "expected", "cleaned"),
    [
        (
            "reviews.csv",
            'text,stars\n"Fine film.<br /><br />Plot &amp; cast &gt; score.",4\nDull.,1\n',
            "Fine film.\nPlot & cast > score.\nDull.",
            {"entities": 2, "tags": 2},
        ),
        ("tweets.csv", "id,text\n1,fish &amp; chips\n", "fish & chips", {"entities": 1}),
        (
            "wiki_00",
            '<doc id="1" url="u" title="Pi">\nPi\n\nIts value formula_1 is codice_2 too'
            "&lt;ref&gt; &amp; more.\n</doc>\n",
            "Its value is too & more.",
            {"entities": 1, "placeholders": 2, "tags": 1},
        ),
        (
            "print.txt",
            "The ﬁrſt oﬃce, the ﬁrſt.",
            "The first office, the first.",
            {"ligatures and long s": 5},
        ),
    ],
)
def test_the_summary_counts_what_was_cleaned(store, name, text, expected, cleaned):
    corpus = read(store, text, name)
    assert (written_text(corpus), corpus.info()["cleaned"]) == (expected, cleaned)


def test_a_query_has_its_ligatures_expanded_too(store):
    cs.ingest(store, ["the first house"])
    assert list(cs.frequency(store, "ﬁrſt").frequency) == [1]


def test_markup_does_not_reach_from_one_record_into_the_next(store):
    texts = ["a <b", 'x="y">c', "the atten-", "tion"]
    assert words_of(cs.ingest(store, texts)) == "a b x y c the atten tion"


def test_token_lists_and_annotated_text_have_no_markup(store):
    assert segments_of(cs.ingest(store, [["<b>", "&amp;"]])) == [["<b>", "&amp;"]]
    row = "1\t<b>\t_\t_\t_\t_\t0\troot\t_\t_\n\n"
    assert words_of(read(store, row, "a.conllu")) == "<b>"


@pytest.mark.parametrize("line_end", ["\n", " \r\n"])
@pytest.mark.parametrize("name", ["scan.txt", "scan.jsonl"])
def test_words_broken_at_line_ends_are_joined(store, name, line_end):
    text = (SCANNED * 5).replace("\n", line_end)
    corpus = read(store, text if name == "scan.txt" else json.dumps({"text": text}), name)
    assert written_text(corpus) == "\n".join([" ".join(SCANNED.replace("-\n", "").split())] * 5)
    assert corpus.info()["cleaned"] == {"words joined at line ends": 10}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("the well-\nknown fact", "the\nwell-known fact"),
        ("the end, to-\ngether", "the end,\ntogether"),
        ("in the drawing-\nroom", "in the\ndrawing-room"),
        (
            "to-day and to-\nday, a blue-\nbell or bluebell",
            "to-day and\nto-day, a\nbluebell or bluebell",
        ),
        ("the atten-\n\n12 A CALL\n\ntion paid", "the\n12 A CALL\nattention paid"),
        ("the atten-\n\nviii\n\fPREFACE\ntion", "the\nviii\nPREFACE\nattention"),
        ("the North-\nAmerica of 1850\nwas", "the North-\nAmerica of 1850\nwas"),
        ("an Anglo-\nSaxon", "an Anglo-\nSaxon"),
        ("THE UNCON-\nVERTED", "THE\nUNCONVERTED"),
        ("der Ein-\nund Ausgang", "der Ein-\nund Ausgang"),
        ("die Ueber¬\nſetzung, Ver⸗\n\nlag", "die\nUebersetzung,\nVerlag"),
        ("a rain\xad\nbow", "a\nrainbow"),
        ("prefixes\npre-\npost-\nanti", "prefixes\npre-\npost-\nanti"),
        ("pages 10-\n12 and so--\nthen", "pages 10-\n12 and so--\nthen"),
        ("long " * 40 + "reign-\na pause", "long " * 40 + "reign-\na pause"),
    ],
)
def test_a_hyphen_of_the_text_itself_stays(store, text, expected):
    assert written_text(cs.ingest(store, [text], boundary="line")) == expected


def test_text_that_is_wrapped_only_at_its_own_hyphens_keeps_them(store):
    text = "the zorp-blat\n" * 90 + "the zorp-\nblat\n" * 3 + "the quix-\nflum"
    assert words_of(cs.ingest(store, [text])) == "the zorp blat " * 93 + "the quix flum"


@pytest.mark.parametrize("name", ["ballad.txt", "ballad.jsonl"])
def test_prose_between_verses_is_read_by_paragraph(store, name):
    corpus = read(store, BALLAD if name == "ballad.txt" else json.dumps({"text": BALLAD}), name)
    assert (corpus.info()["segments"], corpus.info()["hard_wrapped_documents"]) == (10, 1)


def test_verse_alone_is_read_by_line(store):
    assert read(store, f"{VERSE}\n" * 5).info()["segments"] == 60


def test_raw_turns_all_cleaning_off(store):
    noise = base64.b64encode(random.Random(0).randbytes(570)).decode()
    marker = "*** START OF THE PROJECT GUTENBERG EBOOK A ***"
    text = f"Project Gutenberg\n{marker}\n<b>ﬁne</b> &amp; formula_1 atten-\ntion\n{noise}\n"
    text += textwrap.fill(noise, 76)
    assert segments_of(read(store, text)) == [["fine"], ["attention"], [None], [None]]
    corpus = read(store, text, raw=True)
    assert written_text(corpus) == text
    assert not corpus.info().keys() & {"cleaned", "skipped"}
    assert read(store, BALLAD, raw=True).info()["segments"] == 85


@pytest.mark.parametrize("piece", [5, 23])
def test_cleaning_does_not_depend_on_where_text_is_cut(monkeypatch, piece):
    rng = random.Random(piece)
    bits = [
        *[
            '<a href="x y"\ntitle="z">',
            "</a>",
            "<br>\n",
            "<p>",
            "<!-- a b -->",
            "&amp;",
            "&lt;i&gt;",
        ],
        *["formula_12", "atten-\ntion", "zorp-\r\n\r\nblat", "zorp-blat", "con¬ \nver-\nsion", "<"],
        *["ﬁ", "中文\n中文", "\n\n", "of", "-", "plain words " * 12],
        "atten-\n\n12 A CALL-\n\ntion",
    ]
    mixed = (rng.choice(bits) + rng.choice(["", " ", " "]) for _ in range(900))
    text = SCANNED * 30 + "".join("".join(some) + f"\n\n{PROSE}" * 3 for some in batched(mixed, 20))
    for module in ("markup", "cuts"):
        monkeypatch.setattr(f"corpusstore.text.{module}.LONGEST_MARKUP", 60)
    monkeypatch.setattr(markup, "_CLOSED_WITHIN", 60)
    whole = read("whole", text, workers=1)
    monkeypatch.setattr(documents, "PIECE", piece)
    monkeypatch.setattr(parts, "SMALLEST_PART", 1)
    monkeypatch.setattr(parts, "LARGEST_PART", 500)
    assert len(parts.plan_parts(find_sources(["text.txt"]), IngestSettings(), 2)) > 30
    cut = read("cut", text, workers=2)
    assert (cut.key, cut.info()["cleaned"]) == (whole.key, whole.info()["cleaned"])
    assert len(whole.info()["cleaned"]) == 6

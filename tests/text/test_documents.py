"""TEI, HTML, Word, OpenDocument, EPUB, PDF, spreadsheets, subtitles and CHAT."""

import datetime
import gzip
import io
import random
import sys
from contextlib import closing
from pathlib import Path

import psutil
import pytest
from document_files import (
    W,
    blank_stream,
    docx,
    epub,
    in_every_format,
    opendocument,
    pdf,
    tei,
    typed,
    xlsx,
    zipped,
)
from reference import metadata, segments_of

import corpusstore as cs
from corpusstore.errors import BudgetError, InputError, SettingError
from corpusstore.text.documents import LONGEST_RECORD, OpenFile, ReadReport
from corpusstore.text.files import helper, parts
from corpusstore.text.files.sources import find_sources
from corpusstore.text.formats import flattening, webpages
from corpusstore.text.formats import pdf as pdf_reader
from corpusstore.text.known_formats import FORMATS
from corpusstore.text.settings import IngestSettings

PARAGRAPHS = [
    "The kettle boiled & sang in the café, and nobody came to take it off the fire until noon.",
    "Pour the tea.",
]
WORDS = [
    "the kettle boiled sang in the café and nobody came to take it off the fire until noon",
    "pour the tea",
]
FILES = in_every_format(PARAGRAPHS)


@pytest.fixture
def no_helper(monkeypatch):
    """Starting a process for each small file would take most of these tests' time."""
    monkeypatch.setattr(helper.Helper, "_extract_apart", staticmethod(helper._extract_here))


@pytest.fixture
def read(store, no_helper):
    def read(name, content, **settings):
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
        return cs.ingest(store, name, name="corpus", replace=True, **settings)

    return read


def lines(corpus):
    return [" ".join(segment) for segment in segments_of(corpus)]


def write_folder(files):
    Path("texts").mkdir()
    for name, content in files.items():
        Path("texts", name).parent.mkdir(exist_ok=True)
        Path("texts", name).write_bytes(content)


@pytest.mark.parametrize("workers", [1, 2])
def test_a_folder_may_mix_all_formats_which_give_the_same_text(store, monkeypatch, workers):
    monkeypatch.setattr(parts, "SMALLEST_PART", 1)
    files = {f"a.{suffix}": content for suffix, content in FILES.items()}
    files["a.txt"] = "\n".join(PARAGRAPHS).encode()
    write_folder(files | {"~$a.docx": b"\5Owner\0", "a_files/style.css": b"p {color: red}"})
    corpus = cs.ingest(store, "texts", workers=workers, memory="2GB")
    assert lines(corpus) == WORDS * len(files)
    assert {path for (path,) in metadata(corpus, "path")} == set(files)
    assert not [each for each in psutil.Process().children() if "serve()" in str(each.cmdline())]


def test_formats_are_known_by_their_opening_also_when_packed_or_compressed(read):
    members = {f"{i}": content for i, content in enumerate(FILES.values()) if i != 6}
    members |= {"a.xlsx": FILES["xlsx"], "b.docx.gz": gzip.compress(FILES["docx"])}
    assert lines(read("all.zip", zipped(members))) == WORDS * len(members)


def test_a_few_megabytes_of_documents_are_shared_among_the_workers():
    write_folder({f"{i}.docx": bytes(100_000) for i in range(20)})
    planned = parts.plan_parts(find_sources(["texts"]), IngestSettings(), 4)
    assert list(map(len, planned)) == [5] * 4


def test_text_does_not_depend_on_where_the_file_is_cut(read, monkeypatch):
    body = """<sp who="#a"><p>One ket<lb break="no"/>
        tle <note>no <p>note</p></note><choice><sic>bolied</sic><corr>boiled</corr></choice></p>
        <stage>exit</stage></sp><p>café <lb/> <lb/>noir</p>"""
    page = "<p>One <script>no</script>ket<b>tle</b> boiled<pre>exit\ncafé noir</pre>"
    for size in (3, 7, 1000):
        monkeypatch.setattr(flattening, "CHUNK_BYTES", size)
        monkeypatch.setattr(webpages, "CHUNK_BYTES", size)
        for name, content in (("a.xml", tei(body)), ("a.html", page)):
            corpus = read(f"{size}{name}", content)
            assert lines(corpus) == ["one kettle boiled", "exit", "café noir"]


def test_a_long_page_is_parsed_in_parts(monkeypatch):
    monkeypatch.setattr(webpages, "CHUNK_BYTES", 37)
    monkeypatch.setattr(webpages, "_BYTES_AT_ONCE", 100)
    block = (
        "<div><p>café</p>tea<!-- </p> no --><nav><p>no</p>no</nav><script>'</p>no'</script></div>"
    )
    found = extracted("html", (block * 200).encode(), longest=2000)
    assert b"".join(text for _, text in found).decode().split() == ["café", "tea"] * 200


def test_a_long_document_keeps_its_text_and_its_place_among_short_ones(read):
    long = "".join(f"<l>verse {i}</l>" for i in range(100_000))
    body = f'<u who="a">first</u><u who="b">{long}</u><u who="c">last</u>'
    corpus = read("a.xml", tei(body))
    assert metadata(corpus, "speaker", "path") == [(each, "a.xml") for each in "abc"]
    assert corpus.info()["tokens"] == 200_002
    assert corpus.info()["segments"] == 100_002


# TEI


def test_a_tei_novel_gives_its_text_and_title(read):
    header = "<fileDesc><titleStmt><title>Tea</title></titleStmt></fileDesc>"
    corpus = read("novel.xml", tei("<p>The <hi>kettle</hi> boiled.</p>", header))
    assert (lines(corpus), metadata(corpus)) == (["the kettle boiled"], [{"title": "Tea"}])


def test_tei_gives_the_reading_text(read):
    body = """<head>One</head><p><hi>T</hi>he ket<lb break="no"/>
        tle<note>An <hi>editor's</hi> note</note> was<lb/>very <choice>
          <sic>hto</sic>
          <corr>hot</corr>
        </choice>, said <choice><expan>Doctor</expan><abbr>Dr</abbr></choice> Lee with atten-<lb/>
        <fw type="catch">tion</fw><pb/><fw>Page 2</fw><lb/>tion, &amp;lt;b&gt; <app><rdg>in</rdg>
        <rdgGrp><lem>at</lem></rdgGrp></app> n<subst> <del>i</del> <add>oo</add> </subst>n
        &mdash; &eacute;t&eacute;
        <choice><unclear>tea</unclear><unclear>sea</unclear></choice></p>
        <figure><figDesc>A pot</figDesc></figure><lg><l>A verse</l><l>and more</l></lg>
        <p><s><w>We</w><w join="right">ca</w> <w>n't</w><pc>.</pc></s></p>"""
    corpus = read("a.xml", tei(body))
    prose = "the kettle was very hot said doctor lee with attention lt b at noon été tea"
    assert lines(corpus) == ["one", prose, "a verse", "and more", "we can't"]
    assert corpus.info()["skipped"] == {"notes": 1, "running heads and page numbers": 2}


def test_each_speech_of_a_play_is_a_document_of_its_speaker(read):
    header = """<fileDesc><titleStmt><title>Tea</title><author><persName><forename>Ann</forename
        ><surname>Lee</surname></persName><idno>Q1</idno></author></titleStmt>
        <sourceDesc><bibl><date>1971</date></bibl></sourceDesc></fileDesc>
        <person xml:id="c" sex="FEMALE"><persName>The Cook</persName></person>"""
    body = """<head>Act</head><sp who="#c"><speaker>COOK.</speaker><p>It <stage>She
        sighs.</stage>boils.</p></sp> <sp><speaker>Boy.</speaker><l>Yes.</l></sp>"""
    events = '<standOff><event type="print" when="1772"><desc>no</desc></event></standOff><text>'
    corpus = read("a.xml", tei(body, header).replace("<text>", events))
    assert lines(corpus) == ["act", "it boils", "she sighs", "yes"]
    nobody = None, None
    speakers = [nobody, ("The Cook", "FEMALE"), nobody, ("Boy", None)]
    assert metadata(corpus, "speaker", "speaker_sex") == speakers
    assert set(metadata(corpus, "author", "year")) == {("Ann Lee", "1772")}


def test_each_text_of_a_tei_corpus_has_its_own_date(store):
    def sitting(date):
        header = f"""<fileDesc><publicationStmt><date>2024</date></publicationStmt><sourceDesc>
            <bibl/></sourceDesc></fileDesc><settingDesc><setting>{date}</setting></settingDesc>"""
        body = """<note type="speaker">CHAIR</note><u who="#Lee" ana="#chair"><seg>Order.</seg>
            <kinesic><desc>Laughter</desc></kinesic><seg>Sit <seg>down</seg>.</seg></u>"""
        return tei(body, header)

    both = sitting('<date when="2019-03-04">4 March</date>') + sitting("")
    persons = '<listPerson xmlns="http://www.tei-c.org/ns/1.0"><person>Lee</person></listPerson>'
    root = f'<teiCorpus><teiHeader/>{both}<xi:include href="persons.xml"/></teiCorpus>'
    write_folder({"all.xml": root.encode(), "persons.xml": persons.encode()})
    corpus = cs.ingest(store, "texts")
    assert lines(corpus) == ["order", "sit down"] * 2
    assert metadata(corpus, "speaker", "speaker_role", "date", "year") == [
        ("Lee", "chair", "2019-03-04", "2019"),
        ("Lee", "chair", None, None),
    ]


def test_other_xml_gives_the_text_of_all_its_elements(read):
    content = "<a><b>One</b><b>The ket<i>tle</i> <i>has</i> <i>now</i> boiled</b> <b>Two</b></a>"
    assert lines(read("a.xml", content, format="xml")) == [
        "one",
        "the kettle has now boiled",
        "two",
    ]


# HTML, EPUB and word processors


def test_html_gives_what_a_page_shows(read):
    page = """<html lang=en><title>Tea &amp; cake</title><style>p {color: red}</style>
        <nav><a href=/>Home</a></nav><script>if (a < b) write("<p>no</p>")</script><!-- no -->
        <h1>One</h1><p>The ket<b>tle</b><sup class=reference>[1]</sup>
        boil&shy;ed<span hidden>no</span><br>caf&eacute;&nbsp;&lt;em&gt;<p style="display: none">no
        <ul><li>tea<li><del>no</del><ins>cake</ins></ul><table><tr><td>left<td>right</table>
        <section role=doc-endnotes>no</section><footer>no</footer></body></html>last"""
    corpus = read("a.html", page)
    assert lines(corpus) == [
        "one",
        "the kettle boiled",
        "café em",
        *["tea", "cake", "left", "right", "last"],
    ]
    assert metadata(corpus) == [{"title": "Tea & cake", "language": "en"}]
    assert corpus.info()["skipped"] == {"menus and footers": 2, "notes": 1}


@pytest.mark.parametrize(
    ("name", "text", "encoding", "option"),
    [
        ("a.html", "<meta charset=ISO-8859-1><p>cœur", "cp1252", "utf-8"),
        ("a.html", "<meta charset=utf-8><p>cœur", "utf-8", "cp1252"),
        ("a.html", "<meta charset=cp1252><p>cœur", "utf-8-sig", "utf-8"),
        ("a.html", "<p>cœur", "cp1252", "cp1252"),
        ("a.html", "<p>cœur", "utf-16", "utf-8"),
        ("a.xml", tei("cœur", prolog='<?xml version="1.0" encoding="cp1252"?>'), "cp1252", "utf-8"),
        ("a.xml", tei("cœur", prolog='<?xml version="1.0" encoding="UTF-16"?>'), "utf-16", "utf-8"),
        ("a.srt", "1\r\n0:00:01,0 --> 0:00:02,0\r\ncœur\r\n", "cp1252", "cp1252"),
    ],
    ids=range(8),
)
def test_a_mark_a_declaration_or_the_option_gives_the_encoding(read, name, text, encoding, option):
    assert lines(read(name, text.encode(encoding), encoding=option)) == ["cœur"]


def test_the_encoding_of_other_files_does_not_touch_a_zipped_document(read):
    members = {"a.docx": FILES["docx"], "b.txt": "café".encode("cp1252")}
    assert lines(read("a.zip", zipped(members), encoding="cp1252")) == [*WORDS, "café"]


def test_a_table_of_metadata_outranks_a_header(read):
    Path("table.csv").write_text("file,title\na.html,Cake\n", encoding="utf-8")
    assert metadata(read("a.html", FILES["html"], metadata="table.csv"), "title") == [("Cake",)]


def test_what_outranks_a_table_depends_on_the_format_and_not_on_the_suffix(read):
    Path("table.csv").write_text("file,title\na.xml,Cake\nb.txt,Cake\n", encoding="utf-8")
    page = "<page><title>Tea</title><ns>0</ns><revision><text>tea time</text></revision></page>"
    dump = read("a.xml", f"<mediawiki>{page}</mediawiki>", metadata="table.csv")
    assert metadata(dump, "title") == [("Tea",)]
    html = read("b.txt", "<title>Tea</title><p>tea", format="html", metadata="table.csv")
    assert metadata(html, "title") == [("Cake",)]


def test_an_epub_is_read_in_the_order_of_its_spine(read):
    note = '<a epub:type="noteref">1</a></p><aside epub:type="footnote">no</aside>'
    note += '<section epub:type="titlepage"><h1>no</h1></section>'
    pages = {"a z": "last", "nav": "no", "b": f"<p>first{note}", "cover": "no", "spare": "no"}
    spine = ['idref="cover" linear="no"', 'idref="nav"', 'idref="b"', 'idref="a z"']
    fields = "<dc:title>Tea</dc:title><dc:creator>Lee</dc:creator><dc:date>1851-03</dc:date>"
    corpus = read("a.epub", epub(pages, spine, fields))
    assert lines(corpus) == ["first", "last"]
    assert metadata(corpus, "title", "author", "year") == [("Tea", "Lee", "1851")]


def test_a_book_from_project_gutenberg_loses_its_licence(read):
    marker = "<div>*** {} OF THE PROJECT GUTENBERG EBOOK TEA ***</div>"
    pages = {
        "a": "<p>The Project Gutenberg eBook</p>" + marker.format("START"),
        "b": "Tea",
        "c": marker.format("END"),
    }
    assert lines(read("a.epub", epub(pages | {"d": "Donate"}))) == ["tea"]


def test_word_gives_the_body_with_its_changes_accepted(read):
    def run(text, properties=""):
        return f"\n<w:r>\n<w:rPr>{properties}</w:rPr>\n<w:t>{text}</w:t>\n</w:r>\n"

    box = f"<w:txbxContent><w:p>{run('box')}</w:p></w:txbxContent>"
    body = f"""<w:sdt><w:sdtPr><w:docPartObj><w:docPartGallery w:val="Table of Contents"/>
        </w:docPartObj></w:sdtPr><w:sdtContent><w:p>{run("no")}</w:p></w:sdtContent></w:sdt>
        <w:p><w:pPr><w:pStyle w:val="TOC1"/></w:pPr>{run("no")}</w:p>
        <w:p><w:pPr><w:rPr><w:del/></w:rPr></w:pPr>{run("The ket")}{run("tle ", "<w:b/>")}</w:p>
        <w:p><w:del><w:r><w:delText>no</w:delText></w:r></w:del><w:ins>{run("boiled")}</w:ins>
        <w:moveFrom>{run("no")}</w:moveFrom>{run("no", "<w:vanish/>")}
        <w:r><w:footnoteReference w:id="1"/><w:instrText>PAGE</w:instrText><w:tab/></w:r>
        {run("dry", '<w:vanish w:val="0"/>')}<w:r><w:br/></w:r>{run("again")}</w:p>
        <w:tbl><w:tr><w:tc><w:p>{run("left")}</w:p></w:tc><w:tc><w:p>{run("right")}</w:p></w:tc>
        </w:tr></w:tbl><w:p><mc:Choice><wp:posOffset>9</wp:posOffset>{box}</mc:Choice>
        <mc:Fallback>{box}</mc:Fallback></w:p>"""
    header = f"<w:hdr {W}><w:p>{run('no')}</w:p></w:hdr>"
    corpus = read("a.docx", docx(body, **{"word/header1.xml": header}))
    assert lines(corpus) == ["the kettle boiled dry", "again", "left", "right", "box"]
    assert corpus.info()["skipped"] == {"notes": 1, "tables of contents": 1}


def test_the_body_of_a_word_document_may_have_another_name(read):
    link = '<R><Relationship Type="x/officeDocument" Target="/word/document2.xml"/></R>'
    members = {"_rels/.rels": link, "word/document2.xml": "<d><w:t>tea</w:t></d>"}
    assert lines(read("a.docx", zipped(members))) == ["tea"]


def test_opendocument_gives_the_body_with_its_changes_accepted(read):
    body = """<text:tracked-changes><text:deletion><text:p>no</text:p></text:deletion>
        </text:tracked-changes><text:h><text:number>1</text:number>One</text:h>
        <text:p>The<text:s/>ket<text:span>tle</text:span><text:note><text:note-citation>1
        </text:note-citation><text:p>no</text:p></text:note><text:tab/>boi<text:soft-page-break
        />led<office:annotation><dc:creator>no</dc:creator></office:annotation><text:line-break
        />again<draw:frame><svg:title>no</svg:title></draw:frame></text:p>"""
    assert lines(read("a.odt", opendocument(body))) == ["one", "the kettle boiled", "again"]


# PDF


def test_a_pdf_gives_paragraphs_without_running_heads_and_footnotes(read, monkeypatch):
    monkeypatch.setattr(pdf_reader, "_BYTES_AT_ONCE", 1)

    def page(number, *texts, more=""):
        body = "".join(typed(text, 50, 700 - 12 * i) for i, text in enumerate(texts))
        return typed("A History of Tea", 50, 770) + body + more + typed(f"{number}", 200, 30)

    note = typed("1", 134, 680, 6) + typed("1 See no source at all.", 50, 60, 8)
    pages = [
        page(
            1,
            "The kettle boiled for an hour without any atten-",
            "tion from the cook, who was out in the garden and",
            "heard nothing.",
            "When she came back, the kitchen was full of steam",
            "and the fire had gone out, so she had to ask for",
        ),
        page(
            2,
            "matches at the house next door, where they had a",
            "box to spare, and gave her tea",
            "with her cake.",
            more=note,
        ),
        "",
        page(4, "The end.", "Or is it?"),
    ]
    corpus = read("a.pdf", pdf(*pages))
    assert lines(corpus) == [
        "the kettle boiled for an hour without any attention from the cook who was out in the "
        "garden and heard nothing",
        "when she came back the kitchen was full of steam and the fire had gone out so she had to "
        "ask for matches at the house next door where they had a box to spare and gave her tea",
        "with her cake",
        "the end",
        "or is it",
    ]
    skipped = {"running heads and page numbers": 6, "notes": 1, "pages without text": 1}
    assert corpus.info()["skipped"] == skipped


def test_a_paragraph_goes_on_in_the_next_column(read):
    left = typed("One two three four five", 30, 700) + typed("six seven eight nine and", 30, 688)
    right = typed("ten eleven twelve and so", 220, 700) + typed("on.", 220, 688)
    assert len(lines(read("a.pdf", pdf(left + right)))) == 1


# Spreadsheets, subtitles and CHAT


def test_the_rows_of_all_sheets_with_the_text_field_are_records(read):
    header, day = ["Year", "Review ", "day"], datetime.datetime(2020, 3, 1)
    first = [["Reviews"], [], header, [1851, "good<br>tea", day], [], header, ["007", 1984], [5]]
    book = xlsx(
        a=first, notes=[["about"], ["no"]], hidden=[header, [1, "no"]], b=[header, [2, "hi"]]
    )
    corpus = read("a.xlsx", book, text_field="review")
    assert " ".join(lines(corpus)) == "good tea 1984 hi"
    assert metadata(corpus) == [
        {"sheet": "a", "Year": "1851", "day": "2020-03-01"},
        {"sheet": "a", "Year": "007"},
        {"sheet": "b", "Year": "2"},
    ]


def test_subtitles_lose_their_numbers_timings_and_styling(read):
    text = (
        "1\n00:00:01,000 --> 00:00:03,500\nThe kettle is\n<i>very</i> hot.\n\n"
        '2\n00:00:04,000 --> 00:00:06,000 X1:40\n{\\an8}<font color="red">Pour</font> the tea.\n'
    )
    assert lines(read("a.srt", text)) == ["the kettle is very hot", "pour the tea"]
    more = "\n3\n00:00:07,000 --> 00:00:08,000\n1984\n\n4\n00:00:08,000 --> 00:00:09,000\na < b\n"
    assert lines(read("b.srt", text + more))[2:] == ["1984", "a b"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.sbv", "0:00:00.599,0:00:04.160\nPour the\ntea\n\n0:00:04.160,0:00:06.770\nNow\n"),
        ("a.sub", "[DELAY]0\n00:00:01.00,00:00:02.00\nPour the[br]tea\n\n0:0:3.0,0:0:4.0\nNow"),
        ("b.sub", "{0}{25}{y:i}Pour the|tea\n{30}{60}Now\n"),
        (
            "a.ass",
            "[Events]\nFormat: Layer, Text\nComment: 0,0,0,Default,,0,0,0,,Check\n"
            "Dialogue: 0,0:00:01.00,0:00:02.00,Default,,0,0,0,,{\\i1}Pour, the\\Ntea\n"
            "Dialogue: 0,0:00:03.00,0:00:04.00,Default,Ann,0,0,0,,Now\n",
        ),
    ],
)
def test_other_kinds_of_subtitles_give_their_words(store, name, text):
    Path(name).write_text(text, "utf-8")
    assert segments_of(cs.ingest(store, name)) == [["pour", "the", "tea"], ["now"]]


def test_pictures_and_the_marks_of_notes_join_no_words(store):
    page = 'one<img src=a>two<sup><a href="#n">1</a></sup> H<sup>2</sup><a href="#n"><sup>3</sup>'
    Path("a.html").write_text(page, "utf-8")
    assert segments_of(cs.ingest(store, "a.html")) == [["one", "two", "h2"]]


def test_webvtt_gives_voices_and_no_comments_or_rolled_up_lines(read):
    cue = "00:01.000 --> 00:02.000 align:start\n"
    text = (
        f"WEBVTT Tea\nKind: captions\n\nSTYLE\n::cue {{color: red}}\n\nintro\n{cue}"
        f"<v.loud Ann>Tea &amp; <c.red>cake</c>\n<v Bo>Yes\n\nNOTE no\nmore\n\nnext\n{cue} \n"
        f"it<00:01.500><c> boils</c>\n\n{cue}it boils\n \n\n{cue}it boils\nover<00:01.5><c> now</c>"
    )
    corpus = read("a.vtt", text)
    assert lines(corpus) == ["tea cake", "yes", "it boils", "over now"]
    assert metadata(corpus, "speaker") == [("Ann",), ("Bo",), (None,)]


def test_chat_gives_the_spoken_words_of_each_turn(read):
    text = """@UTF8\n@Begin\n@Languages:\teng\n@Participants:\tCHI Eve Target_Child, MOT Mother
@ID:\teng|Tea|CHI|2;03.04|female|||Target_Child|||\n@Date:\t15-OCT-1962
*CHI:\tbig ball .\n%mor:\tadj|big n|ball\n\tn|no .
*MOT:\troll it . \x151200_3400\x15\n*CHI:\txxx . [+ bch]
*MOT:\t+< &-um <you go> [/] you gonna [: going to] (.) 0is &=laughs
\t(be)cause [!] [= no] no:w choo@o ice+cream 20 +...\n@End\n"""
    corpus = read("a.cha", text)
    coded = "you go you going to because now choo ice cream 20"
    assert lines(corpus) == ["big ball", "roll it", coded]
    assert metadata(corpus, "speaker", "speaker_role", "speaker_age", "child_months", "date") == [
        ("CHI", "Target_Child", "2;03.04", "27", "1962-10-15"),
        ("MOT", "Mother", None, "27", "1962-10-15"),
    ]


# Broken and hostile files

LAUGHS = "".join(f'<!ENTITY a{i + 1} "{f"&a{i};" * 10}">' for i in range(9))
BACKWARDS = "".join(f'<!ENTITY a{i + 1} "{f"&a{i};" * 10}">' for i in range(9, -1, -1))
LOCK = '<e><CipherReference URI="O/text/a.xhtml"/><manifest:encryption-data/></e>'
PICTURE = "q 400 0 0 800 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q\n"
REFUSED = {
    "laughs.xml": (tei("&a9;", prolog=f'<!DOCTYPE TEI [<!ENTITY a0 "ha">{LAUGHS}]>'), "grows"),
    "backwards.xml": (tei("&a9;", prolog=f"<!DOCTYPE TEI [{BACKWARDS}]>"), "grows"),
    "outside.xml": (tei("&s;", prolog='<!DOCTYPE TEI [<!ENTITY s SYSTEM "s.txt">]>'), "never"),
    "dtd.xml": (tei("&secret;", prolog='<!DOCTYPE TEI SYSTEM "s.txt">'), "never fetched"),
    "deep.xml": (tei("<hi>" * 50_000), "nests"),
    "names.xml": (tei("".join(f"<a{i}/>" for i in range(20_000))), "kinds of element"),
    "short.xml": (tei("tea")[:-5], "line 1.*ends too early"),
    "unknown.xml": (tei("tea", prolog='<?xml version="1.0" encoding="zlib"?>'), "unknown encoding"),
    "latin.html": ("<p>café".encode("cp1252"), "not valid utf-8.*byte-order mark.*--encoding"),
    "latin.srt": (FILES["srt"].decode().encode("cp1252"), "not valid utf-8"),
    "short.docx": (FILES["docx"][:-30], "cut short"),
    "other.docx": (FILES["odt"][40:], "lacks its part|damaged"),
    "locked.docx": (b"\xd0\xcf\x11\xe0" + bytes(600), "password"),
    "locked.odt": (opendocument("", **{"META-INF/manifest.xml": LOCK}), "password"),
    "locked.epub": (epub({"a": "tea"}, **{"META-INF/encryption.xml": LOCK}), "copy protection"),
    "short.pdf": (FILES["pdf"][:100], "cut short"),
    "scan.pdf": (pdf(PICTURE + typed("Scanned by Lee", 50, 20), ""), "OCR"),
    "short.xlsx": (FILES["xlsx"][:-30], "cut short"),
    "other.xls": (b"tea", "no workbook"),
    "fields.xlsx": (xlsx(a=[["id", "body"], [1, "tea"]]), "no field 'text'.*id, body"),
    "prose.srt": ("The kettle boiled.", "no timings"),
    "prose.cha": ("The kettle boiled.", "line 1: a line of CHAT"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(read, name):
    Path("s.txt").write_text('<!ENTITY secret "tea">', encoding="utf-8")
    content, message = REFUSED[name]
    with pytest.raises(InputError, match=f"{name}.*({message})"):
        read(name, content)


def test_a_zip_bomb_is_refused_by_its_sizes(read):
    spaces = " " * 21_000_000
    for name, content in {
        "a.docx": docx(spaces),
        "a.epub": epub({"a": spaces[::2], "b": spaces[::2]}),
        "a.ods": opendocument(spaces, "spreadsheet"),
    }.items():
        with pytest.raises(InputError, match="100 times its size"):
            read(name, content)


def extracted(name, content, longest=LONGEST_RECORD, is_beside_others=False):
    file = OpenFile(io.BytesIO(content), "a", "a", IngestSettings(), ReadReport(), content, longest)
    with closing(helper.Helper(is_beside_others)) as process:
        return list(process.extract(FORMATS[name], file))


@pytest.mark.parametrize("body", ["<p>{}</p>", "<p n='{}'/>", "<!--{}-->", "<choice>{}</choice>"])
def test_what_must_be_held_whole_is_bounded(body):
    with pytest.raises(BudgetError, match="--memory"):
        extracted("tei", tei(body.format("tea " * 100_000)).encode(), longest=100_000)


def test_a_helper_that_outgrows_its_memory_is_stopped():
    with pytest.raises(BudgetError, match="more memory"):
        extracted("pdf", pdf(blank_stream(900)), longest=1)


def test_a_helper_carries_on_after_a_fault_and_reports_what_it_skipped(store):
    note = typed("Tea", 50, 700)
    write_folder(
        {"a.pdf": pdf(""), "b.pdf": pdf(note, ""), "c.pdf.gz": gzip.compress(pdf(note))[:-9]}
    )
    corpus = cs.ingest(store, "texts", skip_bad=True)
    assert lines(corpus) == ["tea"]
    skipped = {"broken files, from the fault on": 2, "pages without text": 1}
    assert corpus.info()["skipped"] == skipped


def test_a_missing_library_is_named_before_any_file_is_read(store, monkeypatch):
    monkeypatch.setitem(sys.modules, "pypdfium2", None)
    write_folder({"a.txt": b"\0", "b.pdf": FILES["pdf"]})
    with pytest.raises(SettingError, match=r"b\.pdf.*corpusstore\[documents\]"):
        cs.ingest(store, "texts", skip_bad=True)


@pytest.mark.parametrize("suffix", ["xml", "html", "docx", "odt", "epub", "pdf", "vtt", "cha"])
def test_a_damaged_file_is_read_or_refused_but_breaks_nothing(no_helper, suffix):
    rng, outcomes = random.Random(0), set()
    name = {"xml": "tei", "vtt": "subtitles", "cha": "chat"}.get(suffix, suffix)
    for _ in range(150):
        content = bytearray(FILES[suffix])
        content[rng.randrange(len(content))] = rng.randrange(256)
        try:
            outcomes.add(type(extracted(name, bytes(content))))
        except InputError:
            outcomes.add(InputError)
    assert outcomes == {list, InputError}

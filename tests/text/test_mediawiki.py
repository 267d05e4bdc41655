import io
import tracemalloc
from itertools import chain, repeat
from xml.sax.saxutils import escape

import pytest

from corpusstore.errors import InputError
from corpusstore.text.formats.mediawiki import articles

SITEINFO = """<siteinfo><namespaces><namespace key="0"/><namespace key="1">Diskussion</namespace>
<namespace key="6">Datei</namespace><namespace key="14">Kategorie</namespace>
</namespaces></siteinfo>"""


class Pipe:
    """A stream that can only be read, a piece at a time, and raises any exception it meets."""

    def __init__(self, pieces):
        self.pieces = iter(pieces)

    def read(self, size):
        piece = next(self.pieces, b"")
        if isinstance(piece, Exception):
            raise piece
        return piece


def page(title, *texts, header="<ns>0</ns>"):
    revisions = "".join(f"<revision><text>{escape(text)}</text></revision>" for text in texts)
    return f"<page><title>{title}</title>{header}{revisions}</page>"


def dump(*parts, version="0.10"):
    root = f'<mediawiki xmlns="http://www.mediawiki.org/xml/export-{version}/">'
    return "\n".join([root, *parts, "</mediawiki>"])


def read(xml, encoding="utf-8"):
    return list(articles(io.BytesIO(xml.encode(encoding)), "wiki.xml"))


@pytest.mark.parametrize("version", ["0.6", "0.10", "0.11"])
def test_only_articles_are_read(version):
    xml = dump(
        page("Dog", "[[Dog]]s&nbsp;bark.<ref>Smith</ref>"),
        page("Talk:Dog", "Why?", header="<ns>1</ns>"),
        page("Hund", "#WEITERLEITUNG [[Dog]]", header='<ns>0</ns><redirect title="Dog"/>'),
        page("Cat", "Cats purr."),
        version=version,
    )
    assert read(xml) == [("Dog", "Dogs bark."), ("Cat", "Cats purr.")]


def test_old_exports_are_judged_by_title_and_text():
    titles = ["Diskussion:Hund", "User talk:A", "Alien: Earth", "Talk"]
    pages = [page(title, "text", header="") for title in titles]
    redirect = page("Hound", "#redirect [[Dog]]", header="")
    xml = dump(SITEINFO, *pages, redirect, version="0.3")
    assert read(xml) == [("Alien: Earth", "text"), ("Talk", "text")]


def test_a_page_gives_its_last_revision_or_nothing():
    xml = dump(page("A", "old", "new"), page("B"), page("C", "old", ""))
    assert read(xml) == [("A", "new"), ("B", ""), ("C", "")]


def test_other_content_slots_are_ignored():
    revision = "<revision><text>main</text><content><text>other</text></content></revision>"
    assert read(dump(page("A", header=revision), version="0.11")) == [("A", "main")]


def test_siteinfo_names_the_links_to_hide():
    markup = "[[Datei:a|mini|Bild]][[Diskussion:Hund|Hunde]] bellen[[Kategorie:Tier]]"
    assert read(dump(SITEINFO, page("Hund", markup))) == [("Hund", "Hunde bellen")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "iso-8859-5"])
def test_any_declared_encoding_is_read_a_byte_at_a_time(encoding):
    xml = f'<?xml version="1.0" encoding="{encoding}"?>' + dump(page("Куче", "лае\r\n\r\nсилно"))
    stream = Pipe(bytes([byte]) for byte in xml.encode(encoding))
    assert list(articles(stream, "wiki.xml")) == [("Куче", "лае\nсилно")]


@pytest.mark.parametrize(
    ("before", "piece", "after"),
    [
        ("", page("A", "x"), ""),
        ("", "<logitem><id>1</id></logitem>", ""),
        ("<page>", "<revision><text>x</text></revision>", "</page>"),
    ],
)
def test_memory_does_not_grow_with_the_dump(before, piece, after):
    def peak(count):
        pieces = chain([f"<mediawiki>{before}"], repeat(piece, count), [f"{after}</mediawiki>"])
        tracemalloc.start()
        try:
            for _ in articles(Pipe(map(str.encode, pieces)), "wiki.xml"):
                pass
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    # The least of several, as the peak also counts what other tests' threads allocate meanwhile.
    assert min(peak(2000) for _ in range(4)) < peak(200) + 100_000


@pytest.mark.parametrize(
    ("xml", "message"),
    [
        ("", "line 1, column 1: the XML ends too early.*again"),
        ("<mediawiki>\n<page>", "line 2, column 7: the XML ends too early.*again"),
        ("<mediawiki>\n\n<page></mediawiki>", "line 3, column 9: the XML is broken.*again"),
        ("<html></html>", "<html>, not <mediawiki>.*MediaWiki XML export"),
        ('<?xml version="1.0" encoding="nonsense"?><mediawiki/>', "line 1.*UTF-8"),
        ('<?xml version="1.0" encoding="shift_jis"?><mediawiki/>', "line 1.*UTF-8"),
    ],
)
def test_bad_input_names_the_file_the_place_and_the_cure(xml, message):
    with pytest.raises(InputError, match=rf"\Awiki\.xml.*{message}.*\Z"):
        read(xml)


@pytest.mark.parametrize("error", [OSError("disk"), EOFError("archive")])
def test_errors_of_the_stream_pass_through(error):
    with pytest.raises(type(error)) as caught:
        list(articles(Pipe([b"<mediawiki>", error]), "wiki.xml"))
    assert caught.value is error


def test_pages_of_code_or_data_are_no_articles():
    pages = (
        page(model, "a").replace("<text>", f"<model>{model}</model><text>")
        for model in ("wikibase-item", "wikitext", "javascript")
    )
    assert read(dump(*pages)) == [("wikitext", "a")]

"""EPUB: a book is a document, whose pages come in the order of its spine."""

import posixpath
from collections.abc import Iterator
from urllib.parse import unquote
from xml.etree.ElementTree import Element

from corpusstore.text.documents import Extract, OpenFile
from corpusstore.text.formats.flattening import date_fields, on_one_line, read_tree
from corpusstore.text.formats.webpages import page_text
from corpusstore.text.formats.zipped import locked_error, unzipped

_ENCRYPTION = "META-INF/encryption.xml"
_FIELDS = {"title": "title", "author": "creator", "language": "language", "date": "date"}


def extract_epub(file: OpenFile) -> Iterator[Extract]:
    with unzipped(file) as book:
        with book.open("META-INF/container.xml") as part:
            listed = (each.get("full-path", "") for each in read_tree(part).iter("rootfile"))
            path = next(listed, "content.opf")
        with book.open(path) as part:
            package = read_tree(part)
        pages = list(dict.fromkeys(_pages(package, posixpath.dirname(path), file)))
        book.refuse_bomb(pages)
        if _ENCRYPTION in book.names:  # Books that anyone may read encrypt only their fonts.
            with book.open(_ENCRYPTION) as part:
                locked = {unquote(each.get("URI", "")) for each in read_tree(part).iter()}
            if locked.intersection(pages):
                raise locked_error(file)
        found = {
            field: on_one_line(package.findtext(f"metadata//{name}", ""))
            for field, name in _FIELDS.items()
        }
        metadata: dict[str, str] | None = found | date_fields(found["date"])
        for page in pages:
            with book.open(page) as part:
                for _, text in page_text(part, None):
                    yield metadata, text
                    metadata = None


def _pages(package: Element, folder: str, file: OpenFile) -> Iterator[str]:
    """The members to read, without the table of contents and what the spine sets aside."""
    items = {each.get("id"): each.attrib for each in package.iterfind("manifest/item")}
    for entry in package.iterfind("spine/itemref"):
        item = items.get(entry.get("idref"), {})
        if "nav" in item.get("properties", "").split():
            file.skip("tables of contents")
        elif entry.get("linear") == "no" or "html" not in item.get("media-type", ""):
            file.skip("pages outside the reading order")
        else:
            yield posixpath.normpath(posixpath.join(folder, unquote(item.get("href", ""))))

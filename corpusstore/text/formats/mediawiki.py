"""Articles from a MediaWiki XML export, such as a Wikipedia dump."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from typing import BinaryIO, cast
from xml.etree.ElementTree import Element

from corpusstore.errors import InputError
from corpusstore.text.compression import JoinedPieces
from corpusstore.text.documents import PIECE, Document, Extract, OpenFile
from corpusstore.text.formats.wikitext import plain_text
from corpusstore.text.formats.xmlfiles import xml_events

_FILE_AND_CATEGORY = ("6", "14")
_PROSE_MODELS = ("wikitext", "text")
# The oldest exports have no <siteinfo>, which leaves the names that every wiki knows.
_STANDARD_NAMESPACE = re.compile(
    r"Media|Special|Talk|(?:User|Project|Wikipedia|File|Image|MediaWiki|Template|Help|Category)"
    r"(?: talk)?"
)
# Old exports have no <redirect> either.
_REDIRECT = re.compile(r"\s*+#REDIRECT[\s:]*+\[\[", re.I)


def read_articles(file: OpenFile, extracts: Iterable[Extract]) -> Iterator[Document]:
    for metadata, text in extracts:
        yield Document(file.label, {"path": file.name, **(metadata or {})}, [text])


def extract_articles(file: OpenFile) -> Iterator[Extract]:
    """A range of pages becomes a dump of its own, between the file's header and a closing tag."""
    header = file.opening.partition(b"<page")[0] if file.continues else b""
    closing = b"</mediawiki>" if file.is_continued else b""
    # A helper process waits for each read, so it asks for much at once.
    pieces = chain([header], iter(partial(file.stream.read, PIECE), b""), [closing])
    stream = cast(BinaryIO, JoinedPieces(pieces))
    for title, text in articles(stream, file.label, file.is_continued):
        yield {"title": title}, text.encode()


def articles(stream: BinaryIO, label: str, is_continued: bool = False) -> Iterator[tuple[str, str]]:
    """The title and plain text of each main-namespace page that is no redirect.

    `stream` holds decompressed XML and is read once; `label` names it in errors. A page with
    several revisions gives its last. If the dump `is_continued`, others read its later pages.
    """
    namespaces: dict[str, str] = {}
    markup: str | None = ""
    has_pages = False
    for name, element in _elements(stream, label):
        if name == "siteinfo":
            if has_pages and is_continued:
                raise InputError(f"{label} renames its namespaces, so it must be read whole.")
            namespaces = {
                entry.get("key", ""): entry.text
                for entry in element.iterfind("{*}namespaces/{*}namespace")
                if entry.text
            }
        elif name == "revision":
            # Wikidata's main namespace holds JSON, and any page may be a script or a style sheet.
            is_prose = element.findtext("{*}model", "wikitext").strip() in _PROSE_MODELS
            markup = element.findtext("{*}text", "") if is_prose else None
        elif name == "page":
            is_text = markup is not None and not _REDIRECT.match(markup)
            if is_text and _is_article(element, namespaces):
                hidden = [namespaces[key] for key in _FILE_AND_CATEGORY if key in namespaces]
                yield element.findtext("{*}title", ""), plain_text(markup or "", hidden)
            markup, has_pages = "", True


def _is_article(page: Element, namespaces: dict[str, str]) -> bool:
    if page.find("{*}redirect") is not None:
        return False
    if (number := page.findtext("{*}ns")) is not None:
        return number.strip() == "0"
    # Without <ns>, as in old exports, only the title tells.
    prefix, colon, _ = page.findtext("{*}title", "").partition(":")
    return not (colon and (prefix in namespaces.values() or _STANDARD_NAMESPACE.fullmatch(prefix)))


def _elements(stream: BinaryIO, label: str) -> Iterator[tuple[str, Element]]:
    """Each revision and each child of the root, once complete, with its unqualified name."""
    ancestors: list[Element] = []
    for event, element in xml_events(stream, label):
        # The XML namespace changes with the schema version.
        name = element.tag.rpartition("}")[2]
        if event == "start":
            if not ancestors and name != "mediawiki":
                raise InputError(
                    f"{label}: the root element is <{name}>, not <mediawiki>; "
                    "give a MediaWiki XML export"
                )
            ancestors.append(element)
            continue
        ancestors.pop()
        if len(ancestors) == 1 or name == "revision":
            # Left in the tree, they would add up to the whole dump.
            ancestors[-1].remove(element)
            yield name, element

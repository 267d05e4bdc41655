"""OpenDocument text: the body, as it reads once all tracked changes are accepted."""

from collections.abc import Iterator

from corpusstore.text.documents import NOTES, Extract, OpenFile
from corpusstore.text.formats.flattening import LINE, XmlFlattener, read_tree
from corpusstore.text.formats.zipped import locked_error, unzipped

_MANIFEST = "META-INF/manifest.xml"


def extract_opendocument(file: OpenFile) -> Iterator[Extract]:
    if file.opening.lstrip().startswith(b"<"):  # The flat kind is the XML alone.
        yield from _body(file)
        return
    with unzipped(file) as document:
        if _MANIFEST in document.names:
            with document.open(_MANIFEST) as part:
                if read_tree(part).find(".//encryption-data") is not None:
                    raise locked_error(file)
        with document.open("content.xml") as part:
            yield from _body(part)


def _body(file: OpenFile) -> Iterator[Extract]:
    text = XmlFlattener(file, {})
    text.add_rules(
        {
            "body": text.listen,
            "p h": text.paragraph,
            "s tab": text.writing(" "),
            "line-break": text.writing(LINE),
            "note annotation": text.dropping(NOTES),
            "table-of-content": text.dropping("tables of contents"),
            # Deleted text is kept among the tracked changes, and `number` is a list's label.
            "tracked-changes number ruby-text hidden-text script forms master-styles": text.drop,
            "object binary-data svg:title svg:desc": text.drop,
            "section": lambda attributes: (
                text.drop(attributes) if attributes.get("text:display") == "none" else None
            ),
        }
    )
    return text.read()

"""Word documents: the body, as it reads once all tracked changes are accepted."""

from collections.abc import Iterator

from corpusstore.text.documents import NOTES, Extract, OpenFile
from corpusstore.text.formats.flattening import (
    LINE,
    PARAGRAPH,
    Attributes,
    Ending,
    XmlFlattener,
    read_tree,
)
from corpusstore.text.formats.zipped import unzipped


def extract_word(file: OpenFile) -> Iterator[Extract]:
    with unzipped(file) as document:
        name = "word/document.xml"
        if name not in document.names:  # Word's web version numbers it.
            with document.open("_rels/.rels") as part:
                links = [each.attrib for each in read_tree(part)]
            bodies = (each for each in links if each.get("Type", "").endswith("/officeDocument"))
            name = next(bodies, {}).get("Target", name).lstrip("/")
        with document.open(name) as part:
            yield from _Word(part).read()


def _end_properties() -> None:
    """Among the open elements, this marks the properties of a paragraph."""


class _Word(XmlFlattener):
    def __init__(self, file: OpenFile) -> None:
        super().__init__(file, {})
        self._drop_contents = self.dropping("tables of contents")
        self._runs_on = False
        self.add_rules(
            {
                "t": self.listen,
                "p": self._paragraph,
                "tab ptab sym": self.writing(" "),
                "br cr": self.writing(LINE),
                "noBreakHyphen": self.writing("-"),
                "tc txbxContent": self.paragraph,
                "pPr": lambda _: _end_properties,
                "pStyle": self._style,
                "del moveFrom": self._deletion,
                "footnoteReference endnoteReference commentReference": self.dropping(NOTES),
                "altChunk": self.dropping("embedded files"),
                "oMath": self.dropping("formulas"),
                # A text box is repeated in a `Fallback`, and `rt` is a guide to pronunciation.
                "Fallback rt rPrChange pPrChange": self.drop,
                "vanish": self._hidden,
                "docPartGallery": self._gallery,
            }
        )

    def _paragraph(self, _: Attributes) -> Ending:
        self._runs_on = False
        return self._close_paragraph

    def _close_paragraph(self) -> None:
        if not self._runs_on:
            self.data(PARAGRAPH)

    def _deletion(self, attributes: Attributes) -> Ending:
        # Among a paragraph's properties, it deletes the end of that paragraph.
        if self.endings[-2:-1] == [_end_properties]:
            self._runs_on = True
        return self.drop(attributes)

    def _hidden(self, attributes: Attributes) -> None:
        if not {"0", "false", "off"} & set(attributes.values()):
            self.drop_ancestor(2, self.drop)

    def _style(self, attributes: Attributes) -> None:
        if attributes.get("w:val", "").startswith("TOC"):
            self.drop_ancestor(2, self.drop)

    def _gallery(self, attributes: Attributes) -> None:
        if "Table of Contents" in attributes.values():
            self.drop_ancestor(3, self._drop_contents)

"""XML of a kind that has no reader of its own: the text of all its elements."""

from collections.abc import Iterator

from corpusstore.text.documents import Extract, OpenFile
from corpusstore.text.formats.flattening import PARAGRAPH, Attributes, XmlFlattener


def extract_xml(file: OpenFile) -> Iterator[Extract]:
    return _AnyXml(file, {}).read()


class _AnyXml(XmlFlattener):
    def start(self, name: str, attributes: Attributes) -> None:
        """An element that follows text in its paragraph is part of that. Any other begins one."""
        self.listen(attributes)
        before = "".join(self.pieces[-3:]).rpartition(PARAGRAPH)[2]
        self.endings.append(None if before.strip() else self.paragraph(attributes))

"""Plain text: a file is a document."""

from collections.abc import Iterator
from itertools import chain

from corpusstore.text.documents import Document, OpenFile


def read_text(file: OpenFile) -> Iterator[Document]:
    pieces = file.pieces()
    first = next(pieces, b"")
    metadata = None if file.continues else {"path": file.name}
    head = file.opening if file.continues else max(first, file.opening, key=len)
    yield Document(file.label, metadata, chain([first], pieces), head)

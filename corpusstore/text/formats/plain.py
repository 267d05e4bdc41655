"""Plain text: a file is a document."""

from collections.abc import Iterator
from itertools import chain

from corpusstore.text.documents import Document, Reading


def read_text(reading: Reading) -> Iterator[Document]:
    pieces = reading.pieces()
    first = next(pieces, b"")
    metadata = None if reading.continues else {"path": reading.name}
    head = reading.opening if reading.continues else max(first, reading.opening, key=len)
    yield Document(reading.label, metadata, chain([first], pieces), head)

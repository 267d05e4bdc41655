"""Plain text: a file is a document."""

from codecs import BOM_UTF8
from collections.abc import Iterator
from itertools import chain

from corpusstore.text.documents import HEAD, Document, OpenFile


def read_text(file: OpenFile) -> Iterator[Document]:
    pieces = file.pieces()
    first = next(pieces, b"")
    metadata = None if file.continues else {"path": file.name}
    head = file.opening if file.continues else max(first, file.opening, key=len)
    # The start that later ranges are given is short of any byte-order mark, and all must agree.
    yield Document(file.label, metadata, chain([first], pieces), head[: HEAD - len(BOM_UTF8)])

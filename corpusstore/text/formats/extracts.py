"""Makes documents of the text that an extractor has taken from a file."""

import unicodedata
from collections.abc import Iterable, Iterator
from itertools import chain, groupby

from corpusstore.errors import InputError
from corpusstore.text.columns import Column
from corpusstore.text.documents import HEAD, PIECE, Document, DocumentBatch, Extract, OpenFile
from corpusstore.text.metadata import flatten_record, rows_as_json_lines

# A document's metadata and bookkeeping take about this many bytes.
_BYTES_PER_DOCUMENT = 500


def read_extracts(
    file: OpenFile, extracts: Iterable[Extract]
) -> Iterator[Document | DocumentBatch]:
    """Long documents stream, and short ones, such as speeches, go in batches."""
    texts: list[bytes] = []
    rows: list[dict[str, str]] = []
    size, is_empty = 0, True
    if file.settings.metadata:
        file.findings.files_with_header.append(file.name)

    def batch() -> DocumentBatch:
        lines = unicodedata.normalize("NFC", rows_as_json_lines(rows, file.name).decode())
        whole = DocumentBatch(file.label, Column.of(texts), lines.encode())
        texts.clear()
        rows.clear()
        return whole

    try:
        for metadata, pieces in _documents(extracts):
            head, is_empty = bytearray(), False
            for piece in pieces:
                head += piece
                if len(head) > HEAD:
                    yield batch()
                    fields = flatten_record(metadata) | {"path": file.name}
                    yield Document(file.label, fields, _joined(head, pieces), bytes(head))
                    break
            else:
                texts.append(bytes(head.strip()))  # A text of one line needs no segmenting.
                rows.append({name: value for name, value in metadata.items() if value})
                if (size := size + len(head) + _BYTES_PER_DOCUMENT) > PIECE:
                    size = 0
                    yield batch()
    except InputError:
        yield batch()  # With --skip-bad, what came before the fault is kept.
        raise
    if is_empty:
        file.skip("files without text")
    yield batch()


def _documents(extracts: Iterable[Extract]) -> Iterator[tuple[dict[str, str], Iterator[bytes]]]:
    """The metadata and the pieces of each document."""
    current: tuple[int, dict[str, str]] = 0, {}

    def document(extract: Extract) -> tuple[int, dict[str, str]]:
        nonlocal current
        if extract[0] is not None:
            current = current[0] + 1, extract[0]
        return current

    for (_, metadata), own in groupby(extracts, document):
        yield metadata, (text for _, text in own)


def _joined(head: bytearray, pieces: Iterator[bytes]) -> Iterator[bytes]:
    """Pieces of one size, whatever the extractor gave: each costs time, and a long one memory."""
    held = bytearray()
    for piece in chain([bytes(head)], pieces):
        held += piece
        while len(held) >= PIECE:
            yield bytes(held[:PIECE])
            del held[:PIECE]
    yield bytes(held)

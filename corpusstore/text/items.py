"""Documents from Python: strings, lists of tokens, mappings, and the rows of tables."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import batched, chain, count, repeat
from typing import Any

from corpusstore.tables.values import is_missing
from corpusstore.text.applicable import RECORDS, STRINGS, TOKEN_LISTS
from corpusstore.text.columns import Column
from corpusstore.text.documents import PIECE, DocumentBatch, OpenFile
from corpusstore.text.formats.parquet import arrow_rows
from corpusstore.text.formats.records import NumberedRecords, check_unique_names, read_records
from corpusstore.text.metadata import columns_of
from corpusstore.text.passages import join_with_tabs

# A table is in memory already; a generator's items may each be a book.
_ROWS, _ITEMS = 4096, 256


def is_table(given: Any) -> bool:
    return hasattr(given, "columns") and (
        hasattr(given, "iloc") or hasattr(given, "__arrow_c_stream__")
    )


def read_items(given: Any, file: OpenFile) -> tuple[Iterator[DocumentBatch], str]:
    """The documents, and what kind of item they come as."""
    if is_table(given):
        return read_records(_table_batches(given, file), file, "row"), RECORDS
    items = iter(given)
    nulls, first = next(
        ((at, each) for at, each in enumerate(items) if not is_missing(each)), (0, "")
    )
    items = chain(repeat(None, nulls), [first], items)
    if isinstance(first, Mapping):
        return read_records(_mapping_batches(items), file, "item"), RECORDS
    as_tokens = isinstance(first, Iterable) and not isinstance(first, str | bytes)
    return _text_batches(items, as_tokens, file), TOKEN_LISTS if as_tokens else STRINGS


def _table_batches(table: Any, file: OpenFile) -> Iterator[NumberedRecords]:
    if not hasattr(table, "iloc"):
        from pyarrow import RecordBatchReader

        whole = RecordBatchReader.from_stream(table)
        cut = (each.slice(at, _ROWS) for each in whole for at in range(0, len(each), _ROWS))
        yield from arrow_rows(cut, file)
        return
    check_unique_names(map(str, table.columns), file)
    named = [name for name in table.index.names if name is not None and name not in table.columns]
    for at in range(0, len(table), _ROWS):
        rows = table.iloc[at : at + _ROWS].reset_index(named).astype(object)
        values = rows.where(rows.notna(), None).to_numpy().T.tolist()
        yield count(at), dict(zip(map(str, rows.columns), values, strict=True))


def _mapping_batches(items: Iterator[Any]) -> Iterator[NumberedRecords]:
    items = ({} if is_missing(item) else item for item in items)
    copies = (
        {str(name): value for name, value in item.items()} if isinstance(item, Mapping) else item
        for item in items
    )
    for first, batch in zip(count(0, _ITEMS), map(list, batched(copies, _ITEMS)), strict=False):
        yield count(first), columns_of(batch) or batch


def _text_batches(items: Iterator[Any], as_tokens: bool, file: OpenFile) -> Iterator[DocumentBatch]:
    texts: list[bytes] = []
    size = 0
    for number, item in enumerate(items):
        try:
            texts.append(join_with_tabs(item) if as_tokens else str.encode(item))
        except (TypeError, UnicodeError):
            if is_missing(item):
                file.skip("records without text")
            else:
                expected = "a list of strings" if as_tokens else "valid text"
                file.report_broken(f"item {number}", f"this is not {expected}, but {item!r:.60}")
            continue
        if (size := size + len(texts[-1]) + 64) >= PIECE:
            yield DocumentBatch(file.label, Column.of(texts), b"{}\n" * len(texts))
            texts, size = [], 0
    yield DocumentBatch(file.label, Column.of(texts), b"{}\n" * len(texts))

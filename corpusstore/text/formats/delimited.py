"""Reads corpora and metadata in CSV and TSV.

A kernel splits the fields. Python's parser takes longer than all the rest of ingest, and Arrow's
lets a quote that never closes swallow the rows after it.
"""

from collections.abc import Callable, Iterator
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from corpusstore.compute.kernels import kernel
from corpusstore.tables.headers import HeaderLocation, locate_header
from corpusstore.text.columns import Column
from corpusstore.text.documents import (
    DocumentBatch,
    OpenFile,
    binary_file_error,
    check_utf8,
    find_utf8_error,
)
from corpusstore.text.formats.non_prose import find_layout, non_prose_error
from corpusstore.text.formats.records import (
    batch_of,
    check_unique_names,
    no_text_field_error,
    text_field,
)
from corpusstore.text.formats.scanning import kernel_helper
from corpusstore.text.lexicon import Bytes
from corpusstore.text.metadata import columns_as_json_lines

_NEWLINE, _SPACE, _QUOTE, _BACKSLASH, _N, _A, _ZERO = b'\n "\\NA0'
# The columns of the array in which the kernel describes each row.
_LINES, _FIELDS, _FAULTY = range(3)
_LONGEST_NUMBER = 18


def read_csv(file: OpenFile) -> Iterator[DocumentBatch]:
    for names, columns in read_columns(file, lambda row: text_field(row, file.settings)):
        if (field := text_field(names, file.settings)) is None:
            layout = None if file.settings.text_field else find_layout(file.opening)
            if layout and layout.format in ("id-text", "vertical"):
                raise non_prose_error(file.label, layout)
            raise no_text_field_error(file, names)
        texts = columns.pop(at := names.index(field))
        fields = named_columns(names[:at] + names[at + 1 :], columns)
        yield batch_of(texts, columns_as_json_lines(fields, len(texts), file.name), file)


def named_columns(names: list[str], columns: list[Column]) -> dict[str, Column]:
    """The columns that have a name, without the spaces around their values."""
    return {
        name: _with_whole_numbers(_stripped(column))
        for name, column in zip(names, columns, strict=True)
        if name
    }


def _with_whole_numbers(column: Column) -> Column:
    """Make 1851 of 1851.0: pandas writes a column of years so if one of them is missing.

    Shorter numbers stay as they are, since 2.0 may be a version or a section.
    """
    buffer, sizes = column.buffer, column.sizes
    places = np.flatnonzero((sizes >= len("100.0")) & (sizes <= _LONGEST_NUMBER))
    stops = column.stops[places]
    places = places[np.isin(buffer[stops - 2], list(b".,")) & (buffer[stops - 1] == _ZERO)]
    if not len(places):
        return column
    for at in range(sizes[places].max() - 2):
        digits = buffer[np.minimum(column.starts[places] + at, column.stops[places] - 3)]
        places = places[(digits >= _ZERO + (at == 0)) & (digits <= _ZERO + 9)]
    stops = column.stops.copy()
    stops[places] -= 2
    return Column(buffer, column.starts, stops)


def _stripped(column: Column) -> Column:
    column = column.trimmed()
    filled = column[column.sizes > 0]
    ends = column.buffer[np.append(filled.starts, filled.stops - 1)]
    if ((ends < _SPACE) | (ends > 127)).any():  # These may be spaces of another kind.
        return Column.of_text(list(map(str.strip, column.decoded())))
    return column


def read_columns(
    file: OpenFile, is_header: Callable[[list[str]], object]
) -> Iterator[tuple[list[str], list[Column]]]:
    """The header's names, with the columns of one run of rows after another."""
    runs = file.lines()
    _, first = next(runs, (1, b""))
    if b"\0" in first:
        raise binary_file_error(file.label)
    if not first.strip():
        return
    header = locate_header(file.label, first, is_header, file.settings.format == "tsv")
    *above, rest = first.split(b"\n", header.last_line)
    check_utf8(file.label, above[-1] if above else b"")
    check_unique_names(header.names, file)
    file.skip("rows above a header", header.title_rows)
    for columns in _parse_rows(chain([rest], (run for _, run in runs)), header, file):
        yield header.names, _drop_repeated_headers(columns, header.names, file)


def _drop_repeated_headers(columns: list[Column], names: list[str], file: OpenFile) -> list[Column]:
    """Drop the headers that joined files repeat, each perhaps with a byte-order mark."""
    # In a table of one column, such a row could as well be text.
    if len(names) < 2 or not len(places := columns[-1].places_of(names[-1].encode())):
        return columns
    rows = zip(*(column[places].decoded() for column in columns), strict=True)
    places = places[[[first.removeprefix("\ufeff"), *rest] == names for first, *rest in rows]]
    file.skip("repeated headers", len(places))
    keep = np.delete(np.arange(len(columns[0])), places)
    return [column[keep] for column in columns]


def _parse_rows(
    runs: Iterator[bytes], header: HeaderLocation, file: OpenFile
) -> Iterator[list[Column]]:
    width, line, quoting = len(header.names), header.last_line + 1, True
    held, awaited = b"", 0
    for run in chain(runs, [None]):
        if run and b"\0" in run:
            raise binary_file_error(file.label)
        held += run or b""
        # A long row is tried again only once there is twice as much of it.
        if run is not None and len(held) < awaited:
            continue
        cells, rows, used = _split(held, header, quoting, run is None)
        if header.separator == "\t" and rows[:, _FAULTY].any():
            # Many programs write TSV with no quoting, so that a quote is just a character.
            quoting = False
            cells, rows, used = _split(held, header, quoting, run is None)
        if (rows[:, _FIELDS] != width).any() or rows[:, _FAULTY].any() or find_utf8_error(held):
            firsts = np.fromiter(
                _valid_row_starts(cells.encoded(), rows, width, line, file), np.intp
            )
            cells = cells[np.add.outer(firsts, np.arange(width)).ravel()]
        line, held = line + int(rows[:, _LINES].sum()), held[used:]
        awaited = min(2 * len(held), file.longest + 1)
        if len(held) > file.longest:
            raise file.too_long_error(f"line {line}, where a quote opens")
        yield [cells[column::width] for column in range(width)]


def _valid_row_starts(
    cells: list[bytes], rows: NDArray[np.int32], width: int, line: int, file: OpenFile
) -> Iterator[int]:
    """The index of the first cell of each sound row. Broken rows are reported."""
    at = 0
    for lines, fields, is_faulty in rows.tolist():
        row = cells[at : at + fields]
        if is_faulty:
            problem = "a quoted field does not end with a quote"
            file.report_broken(f"line {line}", problem, "close it, double the quotes inside it")
        elif find_utf8_error(b"\0".join(row)):
            file.report_broken(f"line {line}", "this is not valid utf-8", "name its --encoding")
        elif fields >= width and not any(row[width:]):
            yield at
        elif any(map(bytes.strip, row)):
            problem = f"the header has {width} fields, and this row has {fields}"
            file.report_broken(
                f"line {line}", problem, "quote text that holds a delimiter or a line end"
            )
        at, line = at + fields, line + lines


def _split(
    text: bytes, header: HeaderLocation, quoting: bool, is_last: bool
) -> tuple[Column, NDArray[np.int32], int]:
    """The fields of all whole rows, the notes on those rows, and how many bytes they took."""
    cells, rows = np.empty(len(text), np.uint8), np.empty((len(text), 3), np.int32)
    na_is_missing = ~np.isin(np.arange(len(header.names)), header.codes)
    arguments = ord(header.separator), na_is_missing, quoting, is_last, cells, rows
    used, filled, count = _split_rows(np.frombuffer(text, np.uint8), *arguments)
    return Column.between(cells[:filled], 0), rows[:count], used


@kernel
def _split_rows(
    text: Bytes,
    delimiter: int,
    na_is_missing: NDArray[np.bool_],
    quoting: bool,
    is_last: bool,
    cells: Bytes,
    rows: NDArray[np.int32],
) -> tuple[int, int, int]:
    """Copy each field of `text`, which ends in a newline, to `cells`, unquoted and with a NUL
    after it.

    A quote in a field is doubled, but R's `write.table` puts a backslash before it, so a row that
    does not fit is tried the other way. One with a faulty quote ends with its first line.
    """
    one = np.uint64(1)  # Unsigned indices spare the test for negative ones.
    size, used, filled, count = np.uint64(len(text)), np.uint64(0), np.uint64(0), 0
    usual = _BACKSLASH if delimiter == _SPACE else _QUOTE
    escape, width = usual, len(na_is_missing)
    while used < size:
        at, to, lines, fields, faulty = used, filled, 1, 0, False
        while not faulty and (fields == 0 or text[at - one] != _NEWLINE):
            first = at
            while text[first] == _SPACE != delimiter:
                first += one
            if quoting and text[first] == _QUOTE:
                at = first + one
                while at < size:
                    if text[at] == escape and text[at + one] == _QUOTE:
                        at += one
                    elif text[at] == _QUOTE:
                        break
                    lines += text[at] == _NEWLINE
                    cells[to] = text[at]
                    at, to = at + one, to + one
                if at == size and not is_last:
                    return int(used), int(filled), count
                at += one
                while at < size and text[at] == _SPACE != delimiter:
                    at += one
                faulty = bool(at >= size or (text[at] != delimiter and text[at] != _NEWLINE))
            else:
                while text[at] != delimiter and text[at] != _NEWLINE:
                    cells[to] = text[at]
                    at, to = at + one, to + one
                is_na = at - first == 2 and text[first] == _N and text[first + one] == _A
                if is_na and fields < width and na_is_missing[fields]:
                    to -= one + one
            cells[to] = 0
            at, to, fields = at + one, to + one, fields + 1
        if escape == usual and (faulty or fields != width) and _has_escape(text[used:at]):
            escape = _QUOTE if usual == _BACKSLASH else _BACKSLASH
            continue
        escape = usual
        if faulty:
            at, to, lines, fields = used + one, filled, 1, 0
            while text[at - one] != _NEWLINE:
                at += one
        rows[count, _LINES], rows[count, _FIELDS], rows[count, _FAULTY] = lines, fields, faulty
        used, filled, count = at, to, count + 1
    return int(used), int(filled), count


@kernel_helper
def _has_escape(text: Bytes) -> bool:
    at = 1
    while at < len(text) and not (text[at - 1] == _BACKSLASH and text[at] == _QUOTE):
        at += 1
    return at < len(text)

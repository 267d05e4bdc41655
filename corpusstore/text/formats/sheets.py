"""The cells of workbooks from Excel and OpenDocument, as text."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from corpusstore.errors import InputError
from corpusstore.tables.headers import ROWS_SEARCHED
from corpusstore.tables.values import as_text
from corpusstore.text.documents import PIECE, OpenFile, seekable
from corpusstore.text.formats.zipped import locked_error, unzipped

_MOST_ROWS = 4096


def extract_columns(file: OpenFile) -> Iterator[tuple[str, list[list[str]]]]:
    """The columns of runs of rows that are not empty, each with the name of its sheet."""
    try:
        for name, sheet in _sheets(file):
            rows, count = filter(any, sheet), ROWS_SEARCHED
            while run := list(islice(rows, count)):
                columns = [_as_texts(cells) for cells in zip(*run, strict=True)]
                yield name, columns
                size = sum(len(column) + sum(map(len, column)) for column in columns)
                count = min(PIECE * len(run) // size + 1, _MOST_ROWS)
    except PasswordError:
        raise locked_error(file) from None
    except CalamineError as error:
        raise InputError(
            f"{file.label} is damaged, locked or no workbook ({error!s:.100}); save it again, "
            "or as CSV."
        ) from None


def _as_texts(cells: Sequence[Any]) -> list[str]:
    try:
        return list(map(str.strip, cells))
    except TypeError:
        return [cell.strip() if type(cell) is str else as_text(cell) for cell in cells]


def _sheets(file: OpenFile) -> Iterator[tuple[str, Iterator[Sequence[object]]]]:
    with seekable(file.stream) as stream:
        stream.seek(0)
        if stream.read(2) == b"PK":
            with unzipped(replace(file, stream=stream)) as document:
                document.refuse_bomb(document.names)
        stream.seek(0)
        book = CalamineWorkbook.from_filelike(stream)
    for each in book.sheets_metadata:
        if each.visible != SheetVisibleEnum.Visible:
            file.skip("hidden sheets")
        elif each.typ == SheetTypeEnum.WorkSheet:
            sheet = book.get_sheet_by_name(each.name, load_merged_cells=False)
            if sheet.start is not None:
                yield each.name, sheet.iter_rows()

"""A table as an Excel workbook, which opens alike whatever the language of the spreadsheet."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, BinaryIO

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell

from corpusstore.errors import SettingError
from corpusstore.queries.records import Numeral

# Excel's own limits.
MAX_ROWS, MAX_COLUMNS = 1_048_576, 16_384
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def write_workbook(
    rows: Iterable[Sequence[Any]], shape: tuple[int, int], source: str | None, file: BinaryIO
) -> None:
    """The first of the rows is the header. An answer's `source` gets a second sheet."""
    if shape[0] > MAX_ROWS or shape[1] > MAX_COLUMNS:
        raise SettingError("This table is more than a sheet can hold; use --output FILE.csv.")
    book = Workbook(write_only=True)
    sheet = book.create_sheet("corpusstore")
    sheet.freeze_panes = "A2"

    def cell(value: Any) -> Any:
        if isinstance(value, Numeral) and (shape := _number_format(value)):
            number = WriteOnlyCell(sheet, float(value))
            number.number_format = shape
            return number
        if not isinstance(value, str):
            return value
        text = WriteOnlyCell(sheet, _NOT_XML.sub("\ufffd", value))
        text.data_type = "s"  # Or else =1+1 would be a formula, and #N/A an error.
        return text

    for row in rows:
        sheet.append(list(map(cell, row)))
    if source:
        book.create_sheet("source").append([cell(source)])
    book.save(file)


def _number_format(numeral: str) -> str | None:
    """One that shows 1.50 as it was typed. 007 and long identifiers have none, and stay text."""
    number, places = float(numeral), len(numeral.partition(".")[2])
    if numeral == f"{number:.15g}" or (numeral == repr(number) and not number.is_integer()):
        return "General"
    if 0 < places < len(numeral) <= 16 and f"{number:.{places}f}" == numeral:
        return "0." + "0" * places
    return None

"""A workbook's first visible sheet, as the tab-separated text that its program would save."""

import csv
import io
import logging
import warnings
import zipfile
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from pathlib import Path

from corpusstore.errors import InputError
from corpusstore.tables.values import as_text

WORKBOOKS = ".xlsx", ".xlsm", ".xls", ".ods", ".numbers"
MAX_CELLS = 2_000_000
_MAX_UNPACKED_BYTES = 200_000_000
# Empty cells take time too, and passing over an empty row takes as long as over 25 cells.
_MAX_SCANNED = 50_000_000
_CELLS_PER_EMPTY_ROW = 25
_log = logging.getLogger("corpusstore")


def is_workbook(path: Path) -> bool:
    """By its suffix or, as a download may have none, by what it holds."""
    if not path.suffix and path.is_file():
        with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
            return "xl/workbook.xml" in archive.namelist()
    return path.suffix.lower() in WORKBOOKS


def sheet_text(path: Path) -> str:
    """A line for each row. Every cell is quoted, and a formula gives its saved value."""
    if path.suffix.lower() in WORKBOOKS[2:]:
        raise InputError(f"{path} is a workbook that cannot be read; save it as .xlsx or CSV.")
    from openpyxl import load_workbook

    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MAX_UNPACKED_BYTES:
                raise _too_large_error(path)
        # It warns of the styles and extensions that it passes over.
        with (
            warnings.catch_warnings(action="ignore"),
            path.open("rb") as file,
            closing(load_workbook(file, read_only=True, data_only=True)) as book,
        ):
            sheet, *others = (each for each in book.worksheets if each.sheet_state == "visible")
            if others:
                _log.warning("Reading only the first sheet of %s, %r.", path, sheet.title)
            sheet.reset_dimensions()  # Writers state them wrongly.
            rows = _read_used_range(sheet.iter_rows(values_only=True), path)
    except InputError:
        raise
    except Exception as error:  # Each of its parsers has errors of its own.
        cause = getattr(error, "strerror", None) or "it is damaged, locked or no workbook"
        raise InputError(f"{path} cannot be read ({cause}); save it again, or as CSV.") from None
    writer = csv.writer(text := io.StringIO(), "excel-tab", quoting=csv.QUOTE_ALL)
    width = max(map(len, rows), default=0)
    writer.writerows(row + [""] * (width - len(row)) for row in rows)
    return text.getvalue()


def _read_used_range(sheet: Iterable[Sequence[object]], path: Path) -> list[list[str]]:
    """The rows and cells up to the last with a value. People format far beyond those."""
    rows: list[list[str]] = []
    width = size = scanned = 0
    for number, values in enumerate(sheet, 1):
        scanned += max(len(values), _CELLS_PER_EMPTY_ROW)
        if places := [column for column, value in enumerate(values) if value is not None]:
            width = max(width, places[-1] + 1)
            # One shared string may fill any number of cells.
            size += sum(len(each) for each in values if isinstance(each, str))
            if number * width > MAX_CELLS or size > _MAX_UNPACKED_BYTES:
                raise _too_large_error(path)
            rows += [[]] * (number - 1 - len(rows))
            rows.append(list(map(_cell_text, values[: places[-1] + 1])))
        if scanned > _MAX_SCANNED:
            raise _too_large_error(path)
    return rows


def _cell_text(value: object) -> str:
    # A spreadsheet takes the words "true" and "false" for truth values.
    text = str(value).upper() if isinstance(value, bool) else as_text(value)
    return " ".join(text.splitlines())


def _too_large_error(path: Path) -> InputError:
    return InputError(
        f"{path} is over the limit of {MAX_CELLS:,} cells or {_MAX_UNPACKED_BYTES // 10**6} MB "
        "for a workbook; save the rows that you need in another."
    )

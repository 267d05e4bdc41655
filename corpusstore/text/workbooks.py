"""A workbook's first visible sheet, as the tab-separated text that its program would save."""

import csv
import io
import logging
import warnings
import zipfile
from contextlib import closing
from pathlib import Path

from corpusstore.errors import InputError
from corpusstore.text.values import spelled

WORKBOOKS = ".xlsx", ".xlsm", ".xls", ".ods", ".numbers"
MOST_CELLS = 2_000_000
_LARGEST_UNPACKED = 200_000_000
_log = logging.getLogger("corpusstore")


def sheet_text(path: Path) -> str:
    """A line for each row. Every cell is quoted, and a formula gives its saved value."""
    if path.suffix.lower() not in WORKBOOKS[:2]:
        raise InputError(f"{path} is a workbook that cannot be read; save it as .xlsx or CSV.")
    from openpyxl import load_workbook

    def shown(value: object) -> str:
        # A spreadsheet takes the words "true" and "false" for truth values.
        text = str(value).upper() if isinstance(value, bool) else spelled(value)
        return " ".join(text.splitlines())

    too_large = InputError(
        f"{path} is over the limit of {MOST_CELLS:,} cells or {_LARGEST_UNPACKED // 10**6} MB "
        "for a workbook; save the rows that you need in another."
    )
    writer = csv.writer(text := io.StringIO(), "excel-tab", quoting=csv.QUOTE_ALL)
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > _LARGEST_UNPACKED:
                raise too_large
        # It warns of the styles and extensions that it passes over.
        with (
            warnings.catch_warnings(action="ignore"),
            path.open("rb") as file,
            closing(load_workbook(file, read_only=True, data_only=True)) as book,
        ):
            sheet, *others = (each for each in book.worksheets if each.sheet_state == "visible")
            rows, width = [], 0
            if others:
                _log.warning("Reading only the first sheet of %s, %r.", path, sheet.title)
            sheet.reset_dimensions()  # Writers state them wrongly.
            for row in sheet.iter_rows(values_only=True):
                rows.append(list(map(shown, row)))
                if len(rows) * (width := max(width, len(row), 1)) > MOST_CELLS:
                    raise too_large
    except InputError:
        raise
    except Exception as error:  # Each of its parsers has errors of its own.
        cause = getattr(error, "strerror", None) or "it is damaged, locked or no workbook"
        raise InputError(f"{path} cannot be read ({cause}); save it again, or as CSV.") from None
    writer.writerows(row + [""] * (width - len(row)) for row in rows)
    return text.getvalue()

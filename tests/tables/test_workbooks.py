from pathlib import Path

import openpyxl
import pytest

from corpusstore.errors import InputError
from corpusstore.tables import workbooks


def saved(folder, values, formatted=()):
    book = openpyxl.Workbook()
    for place, value in values.items():
        book.active[place] = value
    for place in formatted:
        book.active[place].number_format = "0.00"
    book.save(path := Path(folder, "book.xlsx"))
    return path


def test_cells_that_are_only_formatted_do_not_count(tmp_path):
    path = saved(tmp_path, {"A1": "a", "B3": 2}, ["XFD1", "A9999"])
    assert workbooks.sheet_text(path).splitlines() == ['"a"\t""', '""\t""', '""\t"2"']


def test_a_shared_string_counts_each_time_that_it_is_used():
    with pytest.raises(InputError, match="over the limit"):
        workbooks._read_used_range([["x" * 32_000] * 7000], Path("book.xlsx"))

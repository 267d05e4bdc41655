"""Records: a text with named fields, as JSON, tables and DataFrames hold them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sized
from itertools import compress
from types import NoneType
from typing import Any

from corpusstore.errors import InputError
from corpusstore.text.columns import Column
from corpusstore.text.documents import DocumentBatch, OpenFile
from corpusstore.text.metadata import (
    Columns,
    columns_as_json_lines,
    flatten_columns,
    flatten_record,
    fold_name,
    rows_as_json_lines,
    rows_of,
)
from corpusstore.text.settings import IngestSettings

# Writers omit null fields, so a few records may lack the text field before that is a mistake.
_MAX_RECORDS_WITHOUT_TEXT = 10_000

# Records with their numbers: one after another or, which is faster, as columns.
NumberedRecords = tuple[Iterable[int], list[Any] | Columns]


def text_field(names: Iterable[str], settings: IngestSettings) -> str | None:
    """The name that is the text field: exactly, or else but for letter case and spaces."""
    wanted = settings.text_field or "text"
    close = [name for name in names if fold_name(name) == fold_name(wanted)]
    return wanted if wanted in close else next(iter(close), None)


def check_unique_names(names: Iterable[str], file: OpenFile) -> None:
    if repeated := [name for name, times in Counter(names).items() if name and times > 1]:
        raise InputError(f"{file.label} has two columns named {repeated[0]!r}; rename one.")


def no_text_field_error(file: OpenFile, names: Iterable[str]) -> InputError:
    return InputError(
        f"{file.label} has no field {file.settings.text_field or 'text'!r}; name the one "
        f"that holds the text with --text-field. Its fields are: {', '.join(names) or 'none':.300}"
    )


def read_records(
    batches: Iterable[NumberedRecords], file: OpenFile, unit: str
) -> Iterator[DocumentBatch]:
    """Split parsed records into text and metadata. `unit` is what their numbers count."""
    field = file.settings.text_field or "text"
    is_known, lacking = False, 0
    names: dict[str, None] = {}
    for numbers, records in batches:
        if isinstance(records, dict):
            columns = flatten_columns(records) or {}
            name = text_field(columns, file.settings)
            if name and (column := _text_column(columns.pop(name))) is not None:
                is_known, field = True, name
                yield batch_of(column, columns_as_json_lines(columns, len(column), file.name), file)
                continue
            records = rows_of(records)
        texts, metadata = [], []
        for number, each in zip(numbers, records, strict=False):
            record = {field: each} if type(each) is str else each
            if type(record) is not dict:
                problem = f"a record must have named fields, but this is {record!r:.40}"
                file.report_broken(f"{unit} {number}", problem)
                continue
            fields = flatten_record(record)
            if (name := text_field([*fields, *record], file.settings)) is None:
                names.update(dict.fromkeys([] if is_known else fields))
                lacking += 1
                continue
            is_known, field, text, value = True, name, fields.pop(name, ""), record.get(name)
            is_text = isinstance(value, str) or (isinstance(value, bytes) and text)
            if isinstance(value, Sized) and len(value) and not is_text:
                problem = f"the field {name!r} is not text, but {value!r:.40}"
                file.report_broken(f"{unit} {number}", problem, "check --text-field")
                continue
            texts.append(text)
            metadata.append(fields)
        if lacking > _MAX_RECORDS_WITHOUT_TEXT and not is_known:
            break
        yield batch_of(Column.of_text(texts), rows_as_json_lines(metadata, file.name), file)
    if lacking and not is_known:
        raise no_text_field_error(file, names)
    file.skip("records without text", lacking)


def _text_column(values: list[Any] | Column) -> Column | None:
    """None unless all the values are text or null."""
    if isinstance(values, Column):
        return values
    if (kinds := set(map(type, values))) - {NoneType} != {str}:
        return None
    return Column.of_text([text or "" for text in values] if NoneType in kinds else values)


def batch_of(texts: Column, metadata: bytes, file: OpenFile) -> DocumentBatch:
    """The records that have text."""
    if not (keep := texts.trimmed().sizes > 0).all():
        file.skip("records without text", int((~keep).sum()))
        texts, metadata = texts[keep], b"".join(compress(metadata.splitlines(True), keep.tolist()))
    if texts.sizes.max(initial=0) > file.longest and file.name:
        raise file.too_long_error("in its text field")
    return DocumentBatch(file.label, texts, metadata)

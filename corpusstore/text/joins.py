"""Joins a table of metadata to documents, by the names of their files."""

import io
import json
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from corpusstore.errors import InputError
from corpusstore.tables.frames import are_row_numbers
from corpusstore.tables.workbooks import is_workbook, sheet_text
from corpusstore.text.columns import Column
from corpusstore.text.documents import OpenFile, file_errors
from corpusstore.text.files.opening import look_into
from corpusstore.text.files.sources import SourceFile
from corpusstore.text.formats.delimited import named_columns, read_columns
from corpusstore.text.metadata import flatten_record, fold_name, rows_of
from corpusstore.text.settings import IngestSettings

LARGEST_TABLE = 200_000_000
_EXAMPLES = 5
_FILE_COLUMN = re.compile(r"(file[ _-]?)?path|file([ _-]?name)?", re.I)
_OTHER_TABLE = re.compile(r"\.(jsonl?|ndjson|parquet)$", re.I)

MetadataRow = dict[str, str]


@dataclass(frozen=True)
class Unmatched:
    """How many files have no row and how many rows no file, with some of their names."""

    files: int
    rows: int
    examples: list[str]


@dataclass(frozen=True)
class Join:
    """The fields to add for each path, and what was left over if there was a table."""

    fields: dict[str, MetadataRow]
    unmatched: Unmatched | None = None


def read_metadata_table(source: SourceFile, settings: IngestSettings) -> list[MetadataRow]:
    """The rows of a CSV or TSV file, or of a workbook's first sheet."""
    if _OTHER_TABLE.search(source.path):
        raise InputError(f"--metadata reads CSV, TSV and XLSX; save {source.path} as one of those.")
    rows: list[MetadataRow] = []
    size = 0
    for opened in _open_table(source, replace(settings, format="csv", skip_bad=False)):
        file = replace(opened, is_skippable=False)
        with file_errors(file.label):
            for names, columns in read_columns(
                file, lambda row: any(map(_FILE_COLUMN.fullmatch, row))
            ):
                names = _with_index_named(names, columns)
                rows += filter(None, map(flatten_record, rows_of(named_columns(names, columns))))
                if (size := size + _estimate_bytes(columns)) > LARGEST_TABLE:
                    raise InputError(
                        f"{source.path} is too large a table for --metadata; "
                        "leave out columns, or put the text and its fields into JSON Lines."
                    )
    if not rows:
        raise InputError(f"{source.path} has no rows; --metadata needs a header and a row a file.")
    return rows


def _with_index_named(names: list[str], columns: list[Column]) -> list[str]:
    """R and pandas give no name to a frame's row names, which may well be those of the files."""
    if names[0] or any(map(_FILE_COLUMN.fullmatch, names)) or are_row_numbers(columns[0].decoded()):
        return names
    return ["file", *names[1:]]


def _open_table(source: SourceFile, settings: IngestSettings) -> Iterator[OpenFile]:
    if is_workbook(Path(source.path)):
        text = io.BytesIO(sheet_text(Path(source.path)).encode(errors="replace"))
        yield OpenFile(text, source.path, source.name, replace(settings, encoding="utf-8"))
    else:
        yield from (each for _, each in look_into(source, settings))


def _estimate_bytes(columns: list[Column]) -> int:
    """About what Python needs to hold these cells."""
    return sum(int(column.sizes.sum()) + 80 * len(column) for column in columns)


def paths(documents: Iterable[tuple[list[int], list[str]]]) -> list[str]:
    """The distinct paths in documents' metadata."""
    found = (json.loads(line).get("path") for _, lines in documents for line in lines)
    return list(dict.fromkeys(filter(None, found)))


def join(rows: list[MetadataRow], paths: Collection[str], label: str) -> Join:
    """Match by the column that names most files, preferring one called `file` or the like."""
    known_names = {each for path in paths for each in _possible_names(path)}

    def match_quality(name: str) -> tuple[bool, int]:
        found = {_matching_name(row.get(name, ""), known_names) for row in rows} - {None}
        return bool(found and _FILE_COLUMN.fullmatch(name)), len(found)

    qualities = {
        name: match_quality(name) for name in dict.fromkeys(name for row in rows for name in row)
    }
    column, *rivals = (name for name in qualities if qualities[name] == max(qualities.values()))
    for rival in rivals:
        # Files named by numbers may match a rank as well as an identifier.
        pairs = (
            {_matching_name(row.get(name, ""), known_names) for name in (column, rival)}
            for row in rows
        )
        if any(len({_stem(key).rpartition("/")[2] for key in pair if key}) > 1 for pair in pairs):
            raise InputError(
                f"In {label}, {column!r} and {rival!r} could both name the files; "
                "call the right column `file`."
            )
    by_key: dict[str | None, MetadataRow] = {}
    for row in rows:
        key = _matching_name(row.get(column, ""), known_names)
        if by_key.setdefault(key, row) != row and key is not None:
            raise InputError(f"{label} has two different rows for {row[column]!r}; remove one.")
    keys = {
        path: next((key for key in _possible_names(path) if key in by_key), None) for path in paths
    }
    used: dict[str | None, str] = {}
    for path, key in keys.items():
        if key is not None and _stem(other := used.setdefault(key, path)) != _stem(path):
            raise InputError(
                f"In {label}, {by_key[key][column]!r} could be {other} or {path}; add its folder."
            )
    if not used:
        raise InputError(
            f"No column of {label} names any input, such as {next(iter(paths), '')!r}; "
            "give --metadata a table with a column of file names."
        )
    files = [path for path, key in keys.items() if key is None]
    unused = [
        row.get(column, "")
        for row in rows
        if _matching_name(row.get(column, ""), known_names) not in used
    ]
    unmatched = Unmatched(len(files), len(unused), files[:_EXAMPLES] + unused[:_EXAMPLES])
    return Join({path: by_key[key] for path, key in keys.items() if key is not None}, unmatched)


def _normalise_path(path: str) -> str:
    return fold_name(path.replace("\\", "/"))


def _stem(path: str) -> str:
    return re.sub(r"\.[^/]*$", "", path)


def _path_suffixes(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[first:]) for first in range(len(parts))]


def _possible_names(path: str) -> Iterator[str]:
    """The names that a table may give a file: its path, then with fewer folders or suffixes."""
    for tail in _path_suffixes(_normalise_path(path)):
        yield tail
        while (shorter := re.sub(r"(?<=[^/])\.\w+$", "", tail)) != tail:
            yield (tail := shorter)
    # A row with folders above the input's names this file only if all of its path agrees.
    yield "/" + _normalise_path(path)


def _matching_name(cell: str, known_names: Collection[str]) -> str | None:
    """The known name of a file that `cell` equals or ends in, or None."""
    whole, *tails = _path_suffixes(_normalise_path(cell))
    return next(
        (key for key in [whole, *("/" + each for each in tails)] if key in known_names), None
    )

"""Matrices as tables in CSV and Parquet, with a row for each cell or for each target."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import chain, pairwise
from typing import Any, BinaryIO
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from corpusstore.errors import InputError
from corpusstore.matrix.counts import SplitMatrix, widened
from corpusstore.matrix.files import dense
from corpusstore.matrix.files.cells import CELLS_IN_BATCH, CellBatch, LabelNumbers, slices
from corpusstore.matrix.labels import Labels
from corpusstore.tables.headers import locate_header
from corpusstore.tables.quoting import ESCAPED, csv_field
from corpusstore.tables.separators import SEPARATORS, split_cells
from corpusstore.text.documents import OpenFile, check_utf8
from corpusstore.text.prefetch import prefetched

COLUMNS = "split", "target", "context", "value"
_NAMES = {
    "split": ("split",),
    "target": ("target", "word1", "item1", "word", "row", "feature1", "var1", "level_0"),
    "context": ("context", "word2", "item2", "column", "feature2", "var2", "level_1"),
    "value": ("value", "count", "n", "frequency", "freq", "0"),
}
# A cell in which R's `write.table` has put a backslash before each quote.
_ESCAPED_QUOTES = re.compile(rb'(?<![^\t,;| \n])"[^"\n]*\\"(?:\\"|[^"\t,;| \n])*"(?=[\t,;| \n])')
_MARGINS = "All", "Sum", "Total"
# Arrow's columns by their roles, and the values.
_Columns = tuple[dict[str, Any], NDArray[Any]]


def write_csv(file: BinaryIO, labels: Labels, splits: Sequence[SplitMatrix]) -> None:
    """Write a row for each cell. Each label is quoted once, and not once for each cell."""
    contexts = np.array([csv_field(context) + "," for context in labels.contexts], object)
    file.write(",".join(COLUMNS).encode() + b"\n")
    for split in splits:
        for rows in slices(split):
            distinct, places = np.unique(rows.values, return_inverse=True)
            values = np.array([f"{value}\n" for value in distinct.tolist()], object)
            fields = np.empty((len(places), 3), object)
            for row, (first, last) in enumerate(pairwise(rows.indptr.tolist()), rows.start):
                fields[first:last, 0] = (
                    f"{csv_field(split.label)},{csv_field(labels.targets[row])},"
                )
            fields[:, 1], fields[:, 2] = contexts[rows.columns], values[places]
            file.write("".join(fields.ravel().tolist()).encode())


def arrow_tables(labels: Labels, splits: Sequence[SplitMatrix]) -> Iterator[Any]:
    """A table for each block, with its labels as dictionaries."""
    import pyarrow as pa

    names = [split.label for split in splits], labels.targets.tolist(), labels.contexts.tolist()
    parts, words, contexts = (pa.array(each, pa.string()) for each in names)
    for i, split in enumerate(splits):
        for rows in map(split.weighted, split.blocks):
            targets = rows.by_cell(np.arange(rows.stop, dtype=np.int32) - rows.start)
            known = parts, words[rows.start : rows.stop], contexts
            numbers = np.full(len(targets), i, np.int32), targets, rows.columns.astype(np.int32)
            values = widened(rows.values)
            yield pa.table([*map(pa.DictionaryArray.from_arrays, numbers, known), values], COLUMNS)


def write_parquet(file: BinaryIO, labels: Labels, splits: Sequence[SplitMatrix]) -> None:
    from pyarrow.parquet import ParquetWriter

    options = {"compression": "zstd", "store_schema": False, "write_statistics": COLUMNS[::3]}
    with closing(prefetched(arrow_tables(labels, splits))) as tables:
        first = next(tables)
        with ParquetWriter(file, first.schema, write_batch_size=1 << 16, **options) as writer:
            for table in chain([first], tables):
                writer.write_table(table)


def read_parquet(path: str, axes: LabelNumbers) -> Iterator[CellBatch]:
    from pyarrow import ArrowException

    try:
        with closing(prefetched(_parquet_columns(path))) as batches:
            yield from _number_labels(batches, axes, path, False)
    except (ArrowException, OSError):
        raise InputError(f"{path} is cut short, damaged or not Parquet; get it again.") from None


def _parquet_columns(path: str) -> Iterator[_Columns]:
    from pyarrow.parquet import ParquetFile, read_schema

    names = read_schema(path).names
    if (places := _column_roles(names)) is None:
        raise _no_columns_error(path)
    chosen = {role: names[place] for role, place in places.items()}
    words = [name for role, name in chosen.items() if role != "value"]
    with ParquetFile(path, read_dictionary=words, pre_buffer=False) as file:
        for batch in file.iter_batches(CELLS_IN_BATCH, None, [*chosen.values()], False):
            columns = {role: batch[name] for role, name in chosen.items()}
            yield columns, _parse_values(columns["value"], path, ",")


def read_csv(file: OpenFile, axes: LabelNumbers) -> Iterator[CellBatch]:
    with closing(prefetched(_csv_columns(file))) as batches:
        yield from _number_labels(batches, axes, file.label, True)


def _csv_columns(file: OpenFile) -> Iterator[_Columns]:
    import pyarrow as pa
    import pyarrow.compute as pc
    import pyarrow.csv

    def misshapen(row: Any) -> str:
        if row.text.strip(delimiter + ' \t"'):
            odd.append(row.text)
        return "skip"

    layout, numbered = dense.open_table(file)
    if layout and _is_wide(layout):
        yield from _wide_columns(dense.read_rows(file, numbered, layout), layout, file.label)
        return
    runs = _join_runs(run for _, run in numbered)
    delimiter, places, width, first = _detect_layout(next(runs, b""), file.label)
    names = list(map(str, range(width)))
    odd: list[str] = []
    for run in filter(bytes.strip, chain([first], runs)):
        # Many programs write TSV with no quoting, in which a quote may be a word.
        is_bare = delimiter == "\t" and b'"' in run and re.search(rb'(?m)(^|\t)"[^"\t\n]*\t', run)
        quote = False if is_bare else '"'
        if not is_bare and b'\\"' in run:
            run = _ESCAPED_QUOTES.sub(lambda cell: cell[0].replace(b'\\"', b'""'), run)
        check_utf8(file.label, run)
        table = pyarrow.csv.read_csv(
            pa.py_buffer(run),
            pyarrow.csv.ReadOptions(use_threads=False, block_size=len(run) + 1, column_names=names),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter, quote_char=quote, invalid_row_handler=misshapen
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
        if odd:
            raise InputError(
                f"{file.label}: the row {odd[0]!r:.100} does not have {width} fields; mend it."
            )
        columns = {role: table.column(place).combine_chunks() for role, place in places.items()}
        target, context, value = (pc.utf8_trim_whitespace(columns[each]) for each in COLUMNS[1:])
        filled = pc.not_equal(pc.binary_join_element_wise(target, context, value, ""), "")
        columns = {role: column.filter(filled) for role, column in columns.items()}
        yield columns, _parse_values(value.filter(filled), file.label, delimiter)


def _is_wide(layout: dense.DenseLayout) -> bool:
    """Whether each context has a column. A table of cells may have numerals for contexts too."""
    names = layout.names
    is_labelled = layout.words is not None and bool(names) and len(layout.values) > 1
    return is_labelled and (not _column_roles(names) or (not names[0] and layout.words == 0))


def _wide_columns(
    batches: Iterable[list[dense.DenseRow]], layout: dense.DenseLayout, label: str
) -> Iterator[_Columns]:
    """The cells of a matrix that is written whole. One that is empty or NA has no count."""
    import pyarrow as pa
    import pyarrow.compute as pc

    contexts, empty = pa.array(layout.value_names), pa.array(["0", "", "NA"])
    total = 0.0
    for rows in batches:
        cells = pc.utf8_trim_whitespace(pa.array([cell for row in rows for cell in row.values]))
        places = _as_numpy(pc.indices_nonzero(pc.invert(pc.is_in(cells, empty)))).astype(np.int64)
        values = _parse_values(cells.take(places), label, layout.separator)
        targets, columns = np.divmod(places, len(contexts))
        total += (own := float(values.sum()))
        for name, part, whole in (
            (layout.value_names[-1], values[columns == len(contexts) - 1], own),
            (rows[-1].word, values[targets == len(rows) - 1], total),
        ):
            if name in _MARGINS and whole and np.isclose(2 * part.sum(), whole):
                raise InputError(f"{label}: {name!r} adds up the others; leave out the totals.")
        words = pa.array([row.word for row in rows])
        yield {"target": words.take(targets), "context": contexts.take(columns)}, values


def _join_runs(runs: Iterable[bytes]) -> Iterator[bytes]:
    """Join runs of lines into longer ones, since labels are looked up once for each run.

    A quoted field may span lines, so a run with an open quote may grow to twice the usual size.
    """
    held: list[bytes] = []
    quotes = 0
    for run in runs:
        held.append(run)
        quotes += run.count(b'"') if b'"' in run else 0
        if sum(map(len, held)) > 12 * CELLS_IN_BATCH * (1 + quotes % 2):
            yield b"".join(held)
            held, quotes = [], 0
    yield b"".join(held)


def _column_roles(header: Sequence[str]) -> dict[str, int] | None:
    """Which column plays each role, if all that are needed are there."""
    names = [name.strip().lower() for name in header]
    places = {
        role: names.index(known[0])
        for role, options in _NAMES.items()
        if (known := [name for name in options if name in names])
    }
    return places if places.keys() >= set(COLUMNS[1:]) else None


def _detect_layout(run: bytes, label: str) -> tuple[str, dict[str, int], int, bytes]:
    """The delimiter, the columns' roles and number, and the lines below the header."""
    separator, names, lines, *_ = locate_header(label, run, _column_roles)
    if places := _column_roles(names):
        return separator, places, len(names), run.split(b"\n", lines)[-1]
    # Without a header nothing marks a title, so the first line must be a cell.
    line = run.lstrip()[:10_000].partition(b"\n")[0].decode(errors="replace")
    for separator in SEPARATORS + " ":
        cell = split_cells(line, separator) or line.split(separator)
        if len(cell) == 3 and all(cell) and re.fullmatch(r"\d[\d.,eE+-]*", cell[2]):
            return separator, {"target": 0, "context": 1, "value": 2}, 3, run
    raise _no_columns_error(label)


def _no_columns_error(label: str) -> InputError:
    return InputError(
        f"{label} needs a row for each cell, under the columns target, context and value "
        "(and split, if any), or a row for each target and a column for each context; name them so."
    )


def _as_numpy(array: Any) -> NDArray[Any]:
    """An Arrow array as a NumPy array. `to_numpy` would import pandas."""
    return np.from_dlpack(array)


def _parse_values(column: Any, label: str, delimiter: str) -> NDArray[Any]:
    import pyarrow as pa
    import pyarrow.compute as pc

    if column.null_count:
        raise InputError(f"{label} has a row without a value; fill it in, or remove the row.")
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        return _as_numpy(column)
    column = column.cast(pa.string())
    if pc.all(pc.match_substring_regex(column, r"^\d{1,18}$")).as_py():
        return _as_numpy(column.cast(pa.int64()))
    # Between commas, a number has a decimal point; elsewhere either mark may group thousands.
    for mark in ".," if delimiter == ";" else ",":
        marked = column.filter(pc.match_substring(column, mark))
        if pc.all(pc.match_substring_regex(marked, rf"^[1-9]\d?\d?([{mark}]\d\d\d)+$")).as_py():
            raise InputError(
                f"{label}: {marked[0].as_py()!r} may be thousands or a fraction; save the file "
                "with commas between fields, and plain numbers such as 1234 or 1.234."
            )
    column = pc.replace_substring(column, ",", ".")
    is_number = pc.match_substring_regex(column, r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$")
    if odd := column.filter(pc.invert(is_number))[:1].to_pylist():
        raise InputError(f"{label}: the value {odd[0]!r:.50} is not a plain number; mend it.")
    return _as_numpy(column.cast(pa.float64()))


class _LabelNumberer:
    """Gives the labels of one column their numbers.

    Each batch has a dictionary of its own. Nearly all its labels are known from earlier batches, so
    they are looked up in bulk.
    """

    def __init__(self, known: dict[str, int], fault: str, is_csv: bool) -> None:
        import pyarrow as pa

        self._known, self._is_csv = known, is_csv
        self._missing = InputError(f"{fault}; fill it in, or remove the row.")
        # All labels so far, as the file spells them, and those of the last dictionary.
        self._seen = self._last = pa.nulls(0, pa.string())
        self._numbers = self._last_numbers = np.empty(0, np.int32)

    def of(self, column: Any) -> NDArray[np.int32]:
        encoded = column.dictionary_encode()
        if encoded.null_count:
            raise self._missing
        if not (words := encoded.dictionary.cast("string")).equals(self._last):
            self._last, self._last_numbers = words, self._looked_up(words)
        return self._last_numbers.take(_as_numpy(encoded.indices))

    def _looked_up(self, words: Any) -> NDArray[np.int32]:
        import pyarrow as pa
        import pyarrow.compute as pc

        if (places := pc.index_in(words, self._seen)).null_count:
            new = words.filter(places.is_null())
            self._seen = pa.concat_arrays([self._seen, new])
            if self._is_csv:
                new = pc.replace_substring_regex(pc.utf8_trim(new, " "), ESCAPED, r"\1")
            if not all(listed := new.to_pylist()):
                raise self._missing
            known = self._known
            numbers = [known.setdefault(normalize("NFC", each), len(known)) for each in listed]
            self._numbers = np.append(self._numbers, np.array(numbers, np.int32))
            places = pc.index_in(words, self._seen)
        return self._numbers[_as_numpy(places)]


def _number_labels(
    batches: Iterable[_Columns], axes: LabelNumbers, label: str, is_csv: bool
) -> Iterator[CellBatch]:
    splits, targets, contexts = (
        _LabelNumberer(known, f"{label} has a row without a {role}", is_csv)
        for role, known in zip(COLUMNS, (axes.splits, axes.targets, axes.contexts), strict=False)
    )
    for columns, values in batches:
        if "split" in columns:
            own = splits.of(columns["split"])
        else:
            own = np.full(len(values), axes.splits.setdefault("all", 0), np.int32)
        yield CellBatch(own, targets.of(columns["target"]), contexts.of(columns["context"]), values)

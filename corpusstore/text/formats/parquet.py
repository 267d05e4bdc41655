"""Parquet files, and whatever else Arrow can hand over in batches."""

from collections.abc import Iterable, Iterator
from itertools import count
from typing import Any

import numpy as np

from corpusstore.errors import InputError
from corpusstore.text.columns import Column
from corpusstore.text.documents import PIECE, DocumentBatch, OpenFile, seekable
from corpusstore.text.formats.records import NumberedRecords, check_unique_names, read_records

_MOST_ROWS = 4096


def read_parquet(file: OpenFile) -> Iterator[DocumentBatch]:
    return read_records(arrow_rows(_batches(file), file), file, "row")


def _batches(file: OpenFile) -> Iterator[Any]:
    from pyarrow.parquet import ParquetFile

    with seekable(file.stream) as stream:
        parquet = ParquetFile(
            stream, buffer_size=PIECE, pre_buffer=False, page_checksum_verification=True
        )
        for number in range(parquet.num_row_groups):
            group = parquet.metadata.row_group(number)
            rows = min(PIECE * group.num_rows // max(group.total_byte_size, 1) + 1, _MOST_ROWS)
            yield from parquet.iter_batches(rows, [number], use_threads=False)


def arrow_rows(batches: Iterable[Any], file: OpenFile) -> Iterator[NumberedRecords]:
    from pyarrow import ArrowException

    first = 1
    try:
        for batch in batches:
            check_unique_names(batch.schema.names, file)
            batch.validate(full=True)
            yield (
                count(first),
                dict(zip(batch.schema.names, map(_values, batch.columns), strict=True)),
            )
            first += len(batch)
    except InputError:
        raise
    except (ArrowException, OSError, ValueError, OverflowError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(
            f"{file.label}, from row {first}: the table is cut short, damaged, or no Parquet "
            f"file ({cause:.200}); get it again."
        ) from None


def _values(array: Any) -> list[Any] | Column:
    from pyarrow import types

    is_large = types.is_large_string(array.type)
    if len(array) and (is_large or types.is_string(array.type)):
        _, offsets, text = array.buffers()
        edges = np.frombuffer(offsets, np.int64 if is_large else np.int32)[array.offset :]
        starts, stops = edges[: len(array)], edges[1 : len(array) + 1]
        if array.null_count:  # The place of a null may hold anything.
            stops = np.where(array.is_valid().to_pylist(), stops, starts)
        return Column(text or b"", starts, stops)
    if len(array) and types.is_integer(array.type) and not array.null_count:
        return Column.of_integers(np.from_dlpack(array))
    return array.to_pylist()

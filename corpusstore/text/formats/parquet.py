"""Parquet files, and whatever else Arrow can hand over in batches."""

from collections.abc import Iterable, Iterator
from itertools import count
from typing import Any

from corpusstore.errors import InputError
from corpusstore.text.documents import PIECE, DocumentBatch, Reading, seekable
from corpusstore.text.formats.records import Numbered, check_names, read_records

_MOST_ROWS = 4096


def read_parquet(reading: Reading) -> Iterator[DocumentBatch]:
    return read_records(arrow_rows(_batches(reading), reading), reading, "row")


def _batches(reading: Reading) -> Iterator[Any]:
    from pyarrow.parquet import ParquetFile

    with seekable(reading.stream) as stream:
        file = ParquetFile(
            stream, buffer_size=PIECE, pre_buffer=False, page_checksum_verification=True
        )
        for number in range(file.num_row_groups):
            group = file.metadata.row_group(number)
            rows = min(PIECE * group.num_rows // max(group.total_byte_size, 1) + 1, _MOST_ROWS)
            yield from file.iter_batches(rows, [number], use_threads=False)


def arrow_rows(batches: Iterable[Any], reading: Reading) -> Iterator[Numbered]:
    from pyarrow import ArrowException

    first = 1
    try:
        for batch in batches:
            check_names(batch.schema.names, reading)
            yield count(first), batch.to_pydict()
            first += len(batch)
    except InputError:
        raise
    except (ArrowException, OSError, ValueError, OverflowError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(
            f"{reading.label}, from row {first}: the table is cut short, damaged, or no Parquet "
            f"file ({cause:.200}); get it again."
        ) from None

"""An answer of any size, set aside so that its columns are known before its first row is shown."""

import math
import pickle
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO, Any

from corpusstore.queries.records import Record, Records

# Larger answers go to a temporary file.
_BYTES_IN_MEMORY = 8_000_000
_CELLS_AT_ONCE = 10_000


class Spool:
    """Records that can be read again and again, with None for NaN."""

    def __init__(self, records: Iterable[Record], file: IO[bytes]) -> None:
        self._file, self._batches, self._length = file, 0, 0
        columns: dict[str, Any] = {}
        for batch in _batches(records):
            pickle.dump(batch, file)
            self._batches += 1
            self._length += len(batch)
            for record in batch:
                columns.update(record)
        self.columns = list(columns)

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[Record]:
        self._file.seek(0)
        for _ in range(self._batches):
            yield from pickle.load(self._file)


@contextmanager
def spooled(records: Iterable[Record]) -> Iterator[Spool]:
    """Computes the whole answer first, so that an error leaves no half of a table behind."""
    with tempfile.SpooledTemporaryFile(_BYTES_IN_MEMORY) as file:
        yield Spool(records, file)


def _batches(records: Iterable[Record]) -> Iterator[Records]:
    batch: Records = []
    for record in records:
        batch.append(
            {
                name: None if isinstance(value, float) and math.isnan(value) else value
                for name, value in record.items()
            }
        )
        if len(batch) * len(record) >= _CELLS_AT_ONCE:
            yield batch
            batch = []
    yield batch

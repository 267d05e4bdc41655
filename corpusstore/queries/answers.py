"""Answers as streams of records, and the functions that give one as a stream or as a DataFrame."""

from __future__ import annotations

import inspect
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from functools import partial, update_wrapper
from pathlib import Path
from typing import TYPE_CHECKING, Any, Concatenate

from corpusstore.errors import SettingError, UnknownWordError
from corpusstore.queries import writing
from corpusstore.queries.records import Record, unique_names
from corpusstore.queries.spool import Spool, spooled
from corpusstore.storage.outputs import write_files

if TYPE_CHECKING:
    import pandas as pd


def data_frame(data: Any, source: str | None = None) -> pd.DataFrame:
    """A table of records or of columns. An answer names its source in `attrs`."""
    import pandas as pd

    table = pd.DataFrame(data)
    table.attrs.update({"source": source} if source else {})
    return table


class Answer:
    """The rows of a table as dictionaries, and the `source` on which they rest.

    Large answers are computed as they are read, so the rows can be read only once.
    `index` labels the rows in pandas, and is repeated if there are more rows than labels.
    """

    def __init__(
        self, records: Iterable[Record], source: str | None = None, index: Any = None
    ) -> None:
        self._records, self.source, self._index = records, source, index
        self._is_read = False

    def __iter__(self) -> Iterator[Record]:
        # An empty second reading would pass for an answer, and could overwrite a saved one.
        if self._is_read:
            raise SettingError("This answer has been read; ask again, or keep list(answer).")
        self._is_read = True
        return iter(self._records)

    @staticmethod
    def of_each[Model](models: Mapping[str, Model], ask: Callable[[Model], Answer]) -> Answer:
        """Each model's answer in turn. Several get a column `corpus`, which holds their labels.

        >>> Answer.of_each(models, lambda vectors: vectors.neighbours.stream("king"))
        """
        if len(models) == 1:
            return ask(*models.values())
        answers = {}
        for label, model in models.items():
            with _naming(label):
                answers[label] = ask(model)

        def labelled() -> Iterator[Record]:
            for label, answer in answers.items():
                with _naming(label):
                    for record in answer:
                        (column,) = unique_names(["corpus"], record, "model_{}")
                        yield {column: label} | record

        sources = dict.fromkeys(answer.source for answer in answers.values())
        return Answer(labelled(), "; ".join(filter(None, sources)))

    def to_pandas(self) -> pd.DataFrame:
        """All rows in memory, with the source in `attrs`."""
        table = data_frame(list(self), self.source)
        if self._index is None:
            return table
        return table.set_axis(self._index[table.index % len(self._index)])

    def spooled(self) -> AbstractContextManager[Spool]:
        """All rows, in a temporary file if there are many, with None for NaN.

        Within the `with` block they have `columns` and a length, and can be read again and again.
        """
        return spooled(self)

    def lines(self, format: str) -> Iterator[str]:
        """The lines of "csv" or "json". These hold no source, so that any program can read them."""
        if format not in writing.LINES:
            raise SettingError(f"The format must be csv or json, not {format!r}.")
        with self.spooled() as rows:
            yield from writing.LINES[format](rows)

    def save(self, path: str | os.PathLike[str], replace: bool = False) -> None:
        """Write a .csv, .json or .xlsx file. A workbook has the source on a sheet of its own."""
        path = Path(os.path.expanduser(path))
        if (format := path.suffix.lower()[1:]) not in (*writing.LINES, "xlsx"):
            raise SettingError(f"A table is .csv, .json or .xlsx; end {path} in one of those.")
        if format != "xlsx":
            return write_files({path: partial(writing.write_lines, self.lines(format))}, replace)
        with self.spooled() as rows:
            write_files({path: partial(writing.write_workbook, rows, self.source)}, replace)


@contextmanager
def _naming(label: str) -> Iterator[None]:
    try:
        yield
    except UnknownWordError as error:
        raise UnknownWordError(f"In {label}, {error}") from None


class Question[**Arguments, Streamed: Answer]:
    """Decorates a function or method that returns an `Answer`.

    Calling it then gives a DataFrame, and calling its `stream` gives the answer itself.
    """

    def __init__(self, stream: Callable[Arguments, Streamed]) -> None:
        update_wrapper(self, stream)
        self.stream = stream

    def __call__(self, *args: Arguments.args, **keywords: Arguments.kwargs) -> pd.DataFrame:
        return self.stream(*args, **keywords).to_pandas()

    def __get__[**Remaining](
        self: Question[Concatenate[Any, Remaining], Streamed], instance: Any, owner: type
    ) -> Question[Remaining, Streamed]:
        return Question(self.stream.__get__(instance, owner))

    @property
    def __signature__(self) -> inspect.Signature:
        return inspect.signature(self.stream).replace(return_annotation="pd.DataFrame")

    def __reduce__(self) -> Any:
        """Pickled as functions and methods are, so that a pool of processes can map it."""
        if inspect.ismethod(self.stream):
            return getattr, (self.stream.__self__, self.stream.__name__)
        return self.stream.__qualname__

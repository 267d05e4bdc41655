"""One table of the answers of several corpora."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TypeVar

from corpusstore.api.handles import Handle
from corpusstore.api.handles.results import sources_of
from corpusstore.cli.options import Call
from corpusstore.errors import UnknownWordError
from corpusstore.queries.records import Record, unique_names

Model = TypeVar("Model", bound=Handle)


def answer_each(
    call: Call,
    models: Mapping[str, Model],
    answer: Callable[[Model], Iterable[Record]],
    source: str | None = None,
    is_labelled: bool = False,
) -> None:
    """Show each model's answer in turn. Several get a column `corpus`.

    `is_labelled` says that a column of that name in an answer is ours, and not the user's.
    """

    def labelled() -> Iterator[Record]:
        for name, model in models.items():
            try:
                for record in answer(model):
                    (column,) = unique_names(["corpus"], () if is_labelled else record, "model_{}")
                    yield {column: name} | record | {column: name}
            except UnknownWordError as error:
                raise UnknownWordError(f"In {name}, {error}") from None

    first, *others = models.values()
    call.answer(labelled() if others else answer(first), source or sources_of(models.values()))

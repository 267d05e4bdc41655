"""What a worker makes of a question: its rows, its notices and its figure."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from logging.handlers import BufferingHandler
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import corpusstore as cs
from corpusstore.errors import SettingError
from corpusstore.explorer.questions import Question

MAX_ROWS = 6000


@dataclass
class Reply:
    """`total` is the number of a concordance's hits.

    The links in the `figure` are #0, #1 and so on, and stand for the rows in `points`.
    """

    rows: list[dict[str, Any]] = field(default_factory=list)
    source: str | None = None
    total: int | None = None
    notices: list[str] = field(default_factory=list)
    figure: bytes | None = None
    points: list[dict[str, Any]] = field(default_factory=list)


def reply_to(
    store: cs.Store, question: Question, figure: str | None, resources: Mapping[str, Any]
) -> Reply:
    """`figure` is a format. Where the answer cannot be drawn, a notice says why."""
    try:
        return _reply(store, question, figure, resources)
    except SettingError as error:
        if figure is None:
            raise
        reply = _reply(store, question, None, resources)  # A mistake of the question comes again.
        reply.notices.append(str(error))
        return reply


def _reply(
    store: cs.Store, question: Question, figure: str | None, resources: Mapping[str, Any]
) -> Reply:
    reply = Reply()

    def link(row: dict[str, Any]) -> str:
        reply.points.append(row)
        return f"#{len(reply.points) - 1}"

    with _notices(reply.notices), TemporaryDirectory() as folder:
        path = Path(folder, f"figure.{figure}")
        plot = cs.LinkedPlot(str(path), link) if figure == "linked.svg" else path
        answer = question.ask(store, resources, **({"plot": plot} if figure else {}))
        reply.rows = list(islice(answer, MAX_ROWS + 1))
        reply.figure = path.read_bytes() if figure else None
    if len(reply.rows) > MAX_ROWS:
        raise SettingError(
            f"This answer has over {MAX_ROWS:,} rows, which is more than a page holds; ask for "
            "fewer splits or words, or run its command."
        )
    reply.source, reply.total = answer.source, getattr(answer, "total", None)
    return reply


@contextmanager
def _notices(notices: list[str]) -> Iterator[None]:
    handler, log = BufferingHandler(capacity=1000), logging.getLogger("corpusstore")
    log.addHandler(handler)
    try:
        yield
    finally:
        log.removeHandler(handler)
        notices += dict.fromkeys(record.getMessage() for record in handler.buffer)
        handler.close()

"""Reads a task from a file, as the kind that was asked for or that its layout shows."""

from collections.abc import Mapping, Sequence
from glob import glob
from pathlib import Path

from corpusstore.errors import InputError
from corpusstore.tasks import layouts
from corpusstore.tasks.kinds import TASK_KINDS, TaskSettings
from corpusstore.tasks.pairs import is_rated
from corpusstore.tasks.task import Task


def read_task(
    name: str,
    path: Path,
    settings: TaskSettings,
    answers: Path | None = None,
    categories: Mapping[str, Sequence[str]] | None = None,
) -> Task:
    if len(questions := glob("*.qst", root_dir=path)) == 1:
        path /= questions[0]
    encoding = settings.encoding or "utf-8-sig"
    file = layouts.TaskFile(name, path, encoding, settings.block, answers, categories)
    if file.participants:
        kind = "brain"
    else:
        kind = "choice" if answers else settings.kind or _detect_kind(file)
    items, truth, recordings = TASK_KINDS[kind].layout(file)
    clustering = settings.clustering if kind == "clustering" else None
    return Task.of(name, kind, items, truth, clustering=clustering, recordings=recordings)


def _detect_kind(file: layouts.TaskFile) -> str:
    if is_rated(file.rated_table):
        return "similarity"
    table = file.table
    if table.is_lettered or (table.columns_for("target", "word") and table.columns_for("option")):
        return "choice"
    terms = table.columns_for("word", "target", "answer", "option")
    # Under a, b, c and answer, an analogy's answer is a fourth word.
    if table.columns_for("answer") and all(
        len({*map(row.cell, terms)}) < len(terms) for row in table.rows
    ):
        return "choice"
    if len(terms) == 4 or table.rows[0].cells[0] == ":":
        return "analogy"
    if not table.columns and table.rows[0].separator == "|":
        return "choice"
    if table.columns_for("group") and len(terms) == 1:
        cure = " or ".join(
            f"--kind {name}"
            for name, kind in TASK_KINDS.items()
            if kind.layout is layouts.categories
        )
        raise InputError(
            f"{table.path} holds words in categories, which suit several tests; add {cure}"
        )
    unfit = layouts.ratings, layouts.recordings
    *kinds, last = (name for name, kind in TASK_KINDS.items() if kind.layout not in unfit)
    raise InputError(
        f"{table.path} holds no ratings, and its layout fits several kinds of task; "
        f"add --kind {', '.join(kinds)} or {last}{' and --block N' * table.is_list}"
    )

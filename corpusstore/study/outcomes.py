"""Running one section: its models, scores, table and figure."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
import xarray as xr

from corpusstore.api.handles import Handle
from corpusstore.errors import SettingError
from corpusstore.study import figures
from corpusstore.study.figures import Drawing
from corpusstore.study.grids import at_key
from corpusstore.study.models import Job, Model, Plan
from corpusstore.study.pipeline import Section
from corpusstore.study.questions import Question, gathered
from corpusstore.tables.quoting import csv_field
from corpusstore.tasks.kinds import TASK_KINDS
from corpusstore.tasks.task import Task

SUBFOLDERS = {"tables": ["csv"], "scores": ["nc"], "figures": list(figures.FORMATS)}
_UNSCORED = "Some models cover too little of a task to have a score, and are in no mean of it."


@dataclass
class Outcome:
    """What a section came to. `used` holds the stored results behind it, by key."""

    section: Section
    tasks: list[Task]
    notes: dict[str, None]
    used: dict[str, Handle] = field(default_factory=dict)
    scores: xr.Dataset | None = None
    table: pd.DataFrame | None = None
    drawing: Drawing | None = None

    @contextmanager
    def skip_if_impossible(self, part: str) -> Iterator[None]:
        """What only the results show to be impossible must not cost the rest of the report."""
        try:
            yield
        except SettingError as error:
            self.notes[f"{part} is left out. {error}"] = None

    def draw(self) -> None:
        if self.table is not None and len(self.table) and self.section.figure:
            measures = {task.name: TASK_KINDS[task.kind].measure for task in self.tasks}
            with self.skip_if_impossible("The figure"):
                self.drawing = figures.draw(self.table, self.section.figure, measures)

    def files(self) -> dict[str, bytes]:
        contents = dict(self.drawing.files) if self.drawing else {}
        if self.table is not None:
            contents["csv"] = _as_csv(self.table)
        if self.scores is not None:
            contents["nc"] = bytes(self.scores.to_netcdf(engine="scipy"))
        return {file_names(self.section)[kind]: content for kind, content in contents.items()}


def file_names(section: Section) -> dict[str, str]:
    """The files that a section may write, by their suffix."""
    is_used = {
        "tables": True,
        "scores": section.analysis.reads == "scores",
        "figures": section.figure is not None,
    }
    return {
        suffix: f"{folder}/{section.name}.{suffix}"
        for folder, suffixes in SUBFOLDERS.items()
        if is_used[folder]
        for suffix in suffixes
    }


def run_section(
    section: Section,
    plan: Plan,
    tasks: list[Task],
    resources: dict[str, Any],
    announce: Callable[[str], None],
) -> Outcome:
    outcome, tables = Outcome(section, tasks, plan.notes[section.name]), []
    is_scored, groups = section.analysis.reads == "scores", plan.groups(section)
    for number, jobs in enumerate(groups, 1):
        labels = [f"{name} {value}" for name, value in jobs[0].point.labels.items()]
        place = ", ".join([*(job.name for job in jobs), *labels])
        announce(f"{section.name} ({number} of {len(groups)}): {place}")
        with at_key(f"{section.name} ({place})"):
            models = [_build_model(job, plan, resources) for job in jobs]
        for model in models:
            outcome.notes |= dict.fromkeys(model.notes)
            # Plain handles, since the models' own hold their vocabularies.
            made = filter(None, (model.counts, model.factors))
            outcome.used |= {each.key: Handle(each.name, each.result) for each in made}
        question = Question(section, models, tasks, plan.options[section.name])
        if is_scored and not question.is_empty:
            tables.append(question.scores(resources))
        elif not question.is_empty:
            with outcome.skip_if_impossible("The analysis"):
                tables.append(question.table(resources))
    if tables and is_scored:
        skips = any(job.scoring["unknown"] == "skip" for job in plan.jobs[section.name])
        outcome.scores = gathered(section, tables, "skip" if skips else "penalise")
        if any(table["score"].isna().any() for table in tables):
            outcome.notes[_UNSCORED] = None
        with outcome.skip_if_impossible("The analysis"):
            outcome.table = section.analysis.function(outcome.scores, **plan.options[section.name])
    elif tables:
        outcome.table = pd.concat(tables)
    return outcome


def _build_model(job: Job, plan: Plan, resources: dict[str, Any]) -> Model:
    counts = plan.counts(job, resources)
    return Model.of(job, counts, plan.factors(job, counts, resources) if job.svd else None)


def _as_csv(table: pd.DataFrame) -> bytes:
    def cell(value: Any) -> str:
        if isinstance(value, str):
            return csv_field(value)
        return "" if pd.isna(value) else f"{value:.12g}"

    flat = table.reset_index()
    rows = [flat.columns, *flat.itertuples(index=False)]
    return "".join(",".join(map(cell, row)) + "\n" for row in rows).encode()

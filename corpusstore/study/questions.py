"""What is asked of the models at one grid point. The store keeps each answer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Final

import pandas as pd
import xarray as xr

from corpusstore.api import evaluation
from corpusstore.matrix.outdated import mended, usable_key
from corpusstore.settings import NONE, identity
from corpusstore.storage.arrays import InMemory
from corpusstore.storage.drafts import Draft
from corpusstore.storage.kinds import TableResult
from corpusstore.storage.manifests import find
from corpusstore.storage.names import name_of
from corpusstore.storage.results import Result, digest
from corpusstore.study.grids import axes
from corpusstore.study.models import Model
from corpusstore.study.pipeline import Section
from corpusstore.study.summaries import BY_METADATA
from corpusstore.tasks.sweeps import dataset
from corpusstore.tasks.task import Task

KIND: Final = "table"
_SCORES = ["score", "low", "high", "coverage", "tokens"]


@dataclass(frozen=True)
class Question:
    """The scores of one model, or the table of an analysis that reads `models` itself."""

    section: Section
    models: Sequence[Model]
    tasks: Sequence[Task]
    options: dict[str, Any]

    @property
    def is_empty(self) -> bool:
        """Whether the rank was too low for every view."""
        return not all(all(model.views.values()) for model in self.models)

    def is_stored(self) -> bool:
        if self.is_empty:
            return True
        if self.section.analysis.reads != "scores":
            return self._stored_table() is not None
        (model,) = self.models
        return evaluation.is_stored(model.vectors, self.tasks, **model.sweep)

    def scores(self, resources: dict[str, Any]) -> pd.DataFrame:
        """A row for each split, task and view, with the point's labels."""
        (model,) = self.models
        records = evaluation.scores(model.vectors, self.tasks, **model.sweep, **resources)
        table = pd.DataFrame(records)
        counts = model.counts.result
        assert counts.split_tokens is not None  # Only imported counts lack them.
        sizes = dict(zip(counts.split_labels, counts.split_tokens[:].astype(float), strict=True))
        # Weighted rows are what an SVD of full rank gives at power 1.
        views = {name: value for name, value in (("power", 1.0), ("drop", 0)) if name not in table}
        table = table.assign(tokens=table["split"].map(sizes))
        if model.job.counting.split_by != NONE:
            table[BY_METADATA] = 1.0
        return table.assign(**model.job.point.labels, **views)

    def table(self, resources: dict[str, Any]) -> pd.DataFrame:
        """The analysis's table, with the point's labels in its index after the corpus."""
        result = self._stored_table() or self._store(self._analyse(resources))
        labels, keys = self.models[0].job.point.labels, result.index
        columns = {name: column[:] for name, column in result.variables.items()}
        table = pd.DataFrame(columns).assign(**labels)
        at = keys.index("corpus") + 1
        return table.set_index([*keys[:at], *labels, *keys[at:]])

    def _analyse(self, resources: dict[str, Any]) -> pd.DataFrame:
        analysis, first = self.section.analysis, self.models[0]
        tasks = [self.tasks] if analysis.takes_tasks else []
        if analysis.reads == "counts":
            counts = [model.counts for model in self.models]
            return analysis.function(counts, *tasks, **self.options, **resources)
        options = self.options | (first.job.scoring if tasks else {})
        if analysis.reads == "sweep":
            options |= first.views
        return analysis.function(
            [model.vectors for model in self.models], *tasks, **options, **resources
        )

    @property
    def _sources(self) -> list[Result]:
        return [(model.factors or model.counts).result for model in self.models]

    @property
    def _key(self) -> str:
        models = [
            (m.job.name, source.key, identity(m.job.weighting.record()), m.views, m.job.scoring)
            for m, source in zip(self.models, self._sources, strict=True)
        ]
        analysis, name = self.section.analysis, self.section.analysis_name
        tasks = [(task.name, task.key) for task in self.tasks if analysis.takes_tasks]
        # Release 0.3.0 got these wrong, in ways that a table's manifest does not show.
        job = self.models[0].job
        is_revised = (job.svd is None and job.weighting.measure == "log-dice") or (
            name == "word-frequency" and job.counting.subsample != NONE
        )
        revised = ["mended"] if is_revised else []
        key = digest(KIND, analysis.version, name, models, tasks, self.options, *revised)
        return usable_key(self._sources[0].location, KIND, key, self._sources[0].settings)

    def _stored_table(self) -> TableResult | None:
        return find(self._sources[0].location, KIND, self._key)

    def _store(self, table: pd.DataFrame) -> TableResult:
        sources = self._sources
        result = TableResult(
            location=sources[0].location,
            key=self._key,
            origin=sources[0].origin,
            inputs=[source.key for source in sources],
            settings={},
            other_variables={
                name: InMemory(values.to_numpy()) for name, values in table.reset_index().items()
            },
            analysis=self.section.analysis_name,
            rows=len(table),
            index=list(table.index.names),
            **mended(sources[0].settings),
        )
        with Draft(result.location, KIND, name_of(sources[0]), {}) as draft:
            return draft.commit(result)


def gathered(section: Section, tables: Sequence[pd.DataFrame], unknown: str) -> xr.Dataset:
    """The scores of a section's points, over corpus, split, task and the axes of its grid."""
    table, every = pd.concat(tables, ignore_index=True), axes(section.grid)
    for name in every:
        # NetCDF 3, which every xarray reads, has no integers of 64 bits.
        if table[name].dtype.kind == "i" and table[name].max() >= 2**31:
            table[name] = table[name].astype(float)
    dimensions = ["corpus", "split", "task", *every]
    columns = [name for name in (*_SCORES, BY_METADATA) if name in table]
    return dataset(table[[*dimensions, *columns]], dimensions, unknown)

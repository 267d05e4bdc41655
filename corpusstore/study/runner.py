"""Running a pipeline. The heavy modules are imported when it runs."""

from __future__ import annotations

import logging
import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from corpusstore.api.destinations import StoreLike
from corpusstore.api.handles import Corpus
from corpusstore.api.store import Store, open_store
from corpusstore.errors import SelectionError, SettingError, StoreError
from corpusstore.queries.answers import data_frame
from corpusstore.queries.plotting import figure_text
from corpusstore.queries.records import Records
from corpusstore.selection.subjects import keys_of
from corpusstore.settings import NONE, Resources, given, takes
from corpusstore.storage.manifests import find, listed

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr

REPORT = "report.html"
MAX_JOBS = 10_000
Corpora = str | Corpus | Sequence[str | Corpus] | None
_log = logging.getLogger("corpusstore")


@dataclass(frozen=True, repr=False)
class Study:
    """What a run gave, by section. `computed` counts the results that it added to the store.

    A dry run has only its `steps`.
    """

    folder: Path
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    scores: dict[str, xr.Dataset] = field(default_factory=dict)
    notes: dict[str, list[str]] = field(default_factory=dict)
    files: dict[str, list[str]] = field(default_factory=dict)
    computed: int = 0
    planned: Records = field(default_factory=list)

    @property
    def report(self) -> Path:
        return self.folder / REPORT

    @property
    def steps(self) -> pd.DataFrame:
        """Of a dry run: each count, SVD and analysis, with estimates in bytes for those to do."""
        return data_frame(self.planned)

    def __repr__(self) -> str:
        if self.planned:
            left = sum(step["status"] != "stored" for step in self.planned)
            return f"<Study, not run: {left} of {len(self.planned)} steps to do; see .steps>"
        return f"<Study {self.report}: {', '.join(self.tables)}>"


@takes(Resources)
def run(
    pipeline: str | os.PathLike[str],
    corpus: Corpora = None,
    *,
    store: StoreLike | None = None,
    out: str | os.PathLike[str] | None = None,
    only: str | Sequence[str] = (),
    set: Mapping[str, Any] | Sequence[str] | None = None,
    dry_run: bool = False,
    **settings: Any,
) -> Study:
    """Run a pipeline, given as a file or by name, and write its tables, figures and report.

    `only` names sections, and `set` changes the file's values by key, as a mapping or as a list
    such as ["window=2"]. `out` is by default ./NAME-report. What the store already holds is not
    computed again.

    >>> study = run("bullinaria-levy-2012", "wiki", only="figure-3", set={"window": 2})
    >>> study.tables["figure-3"]
    """
    from rich.console import Console

    from corpusstore.study import folder, outcomes
    from corpusstore.study.grids import at_key, unknown_name_error
    from corpusstore.study.materials import Materials
    from corpusstore.study.models import Plan
    from corpusstore.study.pipeline import check_changes, read_pipeline
    from corpusstore.study.report import report
    from corpusstore.study.steps import steps

    changes = set if isinstance(set, Mapping) else dict(map(_change, set or ()))
    definition = read_pipeline(pipeline, changes)
    named = [only] if isinstance(only, str) else list(only)
    for name in named:
        if name not in definition.sections:
            with at_key("--only"):
                raise unknown_name_error("section", name, definition.sections)
    sections = [each for name, each in definition.sections.items() if name in named or not named]
    check_changes(changes, sections)
    corpora = _corpora(corpus or definition.corpora, store)
    location, resources = corpora[0].result.location, given(settings, Resources)
    if len(corpora) * sum(len(each.points) for each in definition.sections.values()) > MAX_JOBS:
        raise SettingError(f"This makes over {MAX_JOBS:,} models; use fewer corpora or values.")
    out = Path(os.path.expanduser(f"{definition.name}-report" if out is None else out))
    if location.folder and out.resolve().is_relative_to(location.folder.resolve()):
        raise StoreError(f"{out} lies in the store; choose another --out.")
    names = [name for each in sections for name in outcomes.file_names(each).values()]
    folder.check(out / REPORT, names)
    languages = {each.result.settings.get("language", NONE) for each in corpora}
    materials = Materials(definition, languages.pop() if len(languages) == 1 else NONE)
    plan = Plan(definition, [each.name for each in sections], corpora, materials)
    if dry_run:
        return Study(out, planned=steps(plan, sections, materials))

    console = Console(stderr=True, quiet=resources.get("quiet", False))

    def announce(message: str) -> None:
        console.out(figure_text(message, 200), highlight=False)

    before = len(listed(location))
    with _each_notice_once():
        finished = [
            outcomes.run_section(each, plan, materials.tasks(each), resources, announce)
            for each in sections
        ]
    announce("Drawing the figures")
    for outcome in finished:
        outcome.draw()
    if noted := ", ".join(outcome.section.name for outcome in finished if outcome.notes):
        _log.warning("Something is lowered or left out, as the report says, in: %s.", noted)
    files = {outcome.section.name: outcome.files() for outcome in finished}
    contents = {name: content for own in files.values() for name, content in own.items()}
    folder.write(out / REPORT, report(definition, corpora, materials, finished), names, contents)
    return Study(
        out,
        {each.section.name: each.table for each in finished if each.table is not None},
        {each.section.name: each.scores for each in finished if each.scores is not None},
        {each.section.name: list(each.notes) for each in finished},
        {name: list(own) for name, own in files.items()},
        len(listed(location)) - before,
    )


@contextmanager
def _each_notice_once() -> Iterator[None]:
    """The many models of a grid often give the same notice."""
    given_before: Counter[str] = Counter()

    def is_new(record: logging.LogRecord) -> bool:
        given_before[record.getMessage()] += 1
        return given_before[record.getMessage()] == 1

    _log.addFilter(is_new)
    try:
        yield
    finally:
        _log.removeFilter(is_new)


def _corpora(corpus: Corpora, store: StoreLike | None) -> list[Corpus]:
    """Those named, or else the store's only one."""
    typed = list(corpus) if isinstance(corpus, list | tuple) else [corpus]
    handles = [each for each in typed if isinstance(each, Corpus)]
    opened = Store(handles[0].result.location) if handles and store is None else open_store(store)
    names = [each.name if isinstance(each, Corpus) else each for each in typed]
    keys = keys_of(opened.location, names or None)  # type: ignore[arg-type]
    if not names and len(keys) != 1:
        stored = ", ".join(keys) or "none"
        raise SelectionError(f"Name the corpora with --corpus NAME...; the store has: {stored}.")
    for each in handles:
        if keys[each.name] != each.key:
            raise SelectionError(f"The name {each.name!r} now stands for other text in this store.")
    if len({*keys.values()}) < len(keys):
        raise SettingError("Two of these names stand for one corpus; leave one out.")
    for name, key in keys.items():
        if find(opened.location, "corpus", key) is None:
            raise SelectionError(
                f"A study starts from the text of {name!r}, which {opened.location.address} lacks; "
                "use a copy of a store published with --include text, or score these vectors "
                "with `evaluate`."
            )
    return list(map(opened.corpus, keys))


def _change(typed: str) -> tuple[str, Any]:
    from corpusstore.catalog.yamlfiles import load_yaml

    key, _, value = typed.partition("=")
    if not key or not value.strip():
        raise SettingError(f"Give --set as KEY=VALUE, such as window=2, not {typed!r}.")
    is_yaml = value.startswith(("[", "{"))
    return key, load_yaml(value, f"--set {key}", object) if is_yaml else value

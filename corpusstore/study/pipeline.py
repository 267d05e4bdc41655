"""A pipeline file, read and checked whole before any work starts."""

import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field, model_validator

from corpusstore.catalog import names
from corpusstore.catalog.yamlfiles import load_yaml, read_yaml_bytes, validate
from corpusstore.errors import InputError, SettingError
from corpusstore.matrix.weights import WeightSettings
from corpusstore.settings import CountSettings
from corpusstore.study import grids
from corpusstore.study.analyses import ANALYSES, Analysis
from corpusstore.study.figures import FigureLayout
from corpusstore.study.grids import Grid, Point, at_key, unknown_name_error
from corpusstore.tasks.sweeps import AXES

MAX_SECTIONS = 100
_log = logging.getLogger("corpusstore")


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


_Texts = Annotated[list[str], BeforeValidator(_as_list)]
_Named = Annotated[
    dict[str, Any],
    BeforeValidator(lambda value: {"name": value} if isinstance(value, str) else value),
]


class WrittenTask(BaseModel, extra="forbid", frozen=True):
    """A catalog name or a file, and how to read it."""

    file: str
    kind: str | None = None
    block: str | int | None = None
    clustering: str | None = None
    encoding: str | None = None


_Tasks = Annotated[
    list[
        Annotated[WrittenTask, BeforeValidator(lambda v: {"file": v} if isinstance(v, str) else v)]
    ],
    BeforeValidator(_as_list),
]


class _Titled(BaseModel, extra="forbid"):
    title: str = ""
    about: str = ""

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, written: Any) -> Any:
        """A key that is left empty has its default."""
        if not isinstance(written, dict | None):
            return written
        return {key: value for key, value in (written or {}).items() if value is not None}


class _WrittenSection(_Titled):
    like: str | None = None
    tasks: _Tasks | None = None
    grid: dict[str, Any] = {}
    hybrids: _Texts | None = None
    analysis: _Named = {"name": "scores"}
    figure: FigureLayout | None = None


class _Written(_Titled):
    cite: _Texts = []
    corpora: _Texts = []
    tasks: _Tasks = []
    settings: dict[str, Any] = {}
    sections: Annotated[dict[str, _WrittenSection], Field(min_length=1, max_length=MAX_SECTIONS)]


@dataclass(frozen=True)
class Section:
    """A grid, what is made of it, and how that is drawn.

    `own` names what the grid does not take from `settings`, and `hybrids` are points for a mix.
    """

    name: str
    title: str
    about: str
    tasks: list[WrittenTask]
    grid: Grid
    own: frozenset[str]
    points: list[Point]
    hybrids: list[Point]
    analysis_name: str
    options: dict[str, Any]
    figure: FigureLayout | None

    @property
    def analysis(self) -> Analysis:
        return ANALYSES[self.analysis_name]


@dataclass(frozen=True)
class Pipeline:
    """A study. Files that it names are sought beside it, in `folder`, first."""

    name: str
    label: str
    folder: Path
    title: str
    about: str
    cite: list[str]
    corpora: list[str]
    sections: dict[str, Section]


def shipped() -> dict[str, Path]:
    """The pipelines that come with corpusstore."""
    return {path.stem: path for path in sorted(names.shipped("pipelines").glob("*.yaml"))}


def read_pipeline(source: str | os.PathLike[str], changes: Mapping[str, Any]) -> Pipeline:
    """The pipeline in a file or of a shipped name, with the values in `changes` put in place."""
    label = os.fspath(source)
    path = Path(os.path.expanduser(label))
    if not os.path.isfile(path):  # noqa: PTH113
        if label not in shipped():
            raise InputError(
                f"{label} is no file and no shipped pipeline; those are: {', '.join(shipped())}."
            )
        path = shipped()[label]
    data = load_yaml(read_yaml_bytes(path, label), label, dict[str, Any])
    for key, value in changes.items():
        with at_key(f"--set {key}"):
            _apply_change(data, key, value)
    written = validate(data, label, _Written)
    with at_key(label):
        shared = grids.read_grid(written.settings, "settings")
        sections: dict[str, Section] = {}
        for name, section in written.sections.items():
            sections[name] = _read_section(name, section, shared, written.tasks, sections)
    return Pipeline(
        path.stem,
        label,
        path.parent,
        written.title or path.stem,
        written.about,
        written.cite,
        written.corpora,
        sections,
    )


def check_changes(changes: Iterable[str], sections: Sequence[Section]) -> None:
    """A change to `settings` does not reach the sections that have a value of their own."""
    for key in changes:
        name = key.removeprefix("settings.").replace("-", "_")
        if all(name in section.own for section in sections):
            raise SettingError(
                f"--set {key} would change nothing, as each section has its own value; "
                f"set that, as in {sections[0].name}.grid.{name}."
            )
        if others := [
            section.name
            for section in sections
            if name in section.own or any(name in case for case in grids.cases_of(section.grid))
        ]:
            _log.warning("--set %s leaves the values of their own in: %s.", key, ", ".join(others))


def _apply_change(data: dict[str, Any], key: str, value: Any) -> None:
    """A bare setting's name is short for settings.NAME, and SECTION.NAME for one in its grid."""
    parts = key.split(".")
    if parts[0] not in _Written.model_fields:
        sections = data["sections"] if isinstance(data.get("sections"), dict) else {}
        parts.insert(0, "sections" if parts[0] in sections and parts[1:] else "settings")
    if len(parts) == 3 and parts[0] == "sections" and parts[2].replace("-", "_") in grids.SETTINGS:
        parts.insert(2, "grid")
    *parents, last = parts
    if last in ("tasks", "corpora") and isinstance(value, str):
        value = value.split(",")
    for depth, part in enumerate(parents):
        if depth == 1 and parts[0] == "sections" and part not in data:
            raise unknown_name_error("section", part, data)
        inner = data.get(part) or {}
        if part == "analysis" and isinstance(inner, str):
            inner = {"name": inner}
        if not isinstance(inner, dict):
            raise SettingError(f"{part} holds no keys; set {part} itself.")
        # Copied, since an alias may share it with other sections.
        data[part] = dict(inner)
        data = data[part]
    data[last] = value


def _read_section(
    name: str,
    written: _WrittenSection,
    shared: Grid,
    tasks: list[WrittenTask],
    earlier: Mapping[str, Section],
) -> Section:
    key = f"sections.{name}"
    if not grids.is_name(name.replace("-", "_")):
        raise SettingError(
            f"{key}: a section names its files, so use lower-case letters, digits and hyphens."
        )
    sizes = written.hybrids
    if written.like is not None:
        if written.like not in earlier:
            with at_key(f"{key}.like"):
                raise unknown_name_error("earlier section", written.like, earlier)
        like = earlier[written.like]
        shared, tasks = like.grid, like.tasks
        sizes = [each.settings["sample"] for each in like.hybrids] if sizes is None else sizes
    own = grids.read_grid(written.grid, f"{key}.grid")
    grid = shared | own
    with at_key(f"{key}.grid"):
        points = grids.points(grid)
        for point in points:
            settings = {name: value for name, value in point.settings.items() if name != "sample"}
            CountSettings.among(settings | {"sample": 1 if "sample" in point.settings else None})
            WeightSettings.among(settings)
    hybrids = []
    if sizes:
        with at_key(f"{key}.hybrids"):
            if not isinstance(grid.get("sample"), list) or "all" in sizes:
                raise SettingError("give sizes, in a section whose grid has a list of `sample`.")
            hybrids = grids.points(grid | {"sample": grids.read_values("sample", sizes)})
    options = dict(written.analysis)
    analysis_name = options.pop("name", None)
    with at_key(f"{key}.analysis"):
        if not isinstance(analysis_name, str) or analysis_name not in ANALYSES:
            raise unknown_name_error("analysis", analysis_name, ANALYSES)
    analysis, axes = ANALYSES[analysis_name], grids.axes(grid)
    options = analysis.parse_options(options, axes, points, f"{key}.analysis")
    tasks = tasks if written.tasks is None else written.tasks
    if analysis.takes_tasks and not tasks:
        raise SettingError(f"{key}.tasks: name at least one task, here or at the top of the file.")
    if figure := written.figure:
        figure = figure.model_copy(update={"y": figure.y or analysis.values[0]})
        kept = [axis for axis in axes if analysis.reads == "scores" or axis not in AXES]
        figure.check(*analysis.shape(kept, options), f"{key}.figure")
    return Section(
        name,
        written.title or name,
        written.about,
        tasks,
        grid,
        frozenset(own) | (earlier[written.like].own if written.like else frozenset()),
        points,
        hybrids,
        analysis_name,
        options,
        figure,
    )

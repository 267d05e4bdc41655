"""One HTML page that needs no other file. All text in it is escaped, and it names no path."""

import base64
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from html import escape
from pathlib import Path
from typing import Any

import pandas as pd

from corpusstore.api.handles import Corpus, Handle
from corpusstore.queries.plotting import figure_text
from corpusstore.selection import descriptions
from corpusstore.study.grids import SETTINGS, Cases, Grid, format_value
from corpusstore.study.materials import Materials
from corpusstore.study.outcomes import Outcome, file_names
from corpusstore.study.pipeline import Pipeline
from corpusstore.tasks.kinds import TASK_KINDS

MAX_ROWS = 300
_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1a1a1a; background: #fff;
  max-width: 72rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h2 { margin-top: 2.5rem; padding-top: 1rem; border-top: 1px solid #ddd }
h2 small, figcaption, .quiet { color: #555; font-weight: normal; font-size: 0.875rem }
nav ul { columns: 2 26rem } a { color: #005a8d } figure { margin: 1rem 0 } img { max-width: 100% }
summary { cursor: pointer; color: #005a8d } .scroll { overflow: auto; max-height: 44rem }
table { border-collapse: collapse; font-size: 0.85rem; margin: 0.5rem 0; overflow-wrap: normal }
th, td { padding: 0.15rem 0.6rem; text-align: left; vertical-align: top; unicode-bidi: isolate }
.results td { white-space: nowrap }
th { position: sticky; top: 0; background: #fff; box-shadow: 0 1px #888 }
tr:nth-child(even) { background: #f5f5f5 }
.number { text-align: right; font-variant-numeric: tabular-nums; white-space: nowrap }
.notes { background: #fff7e6; border-left: 4px solid #e69f00; padding: 0.5rem 0.5rem 0.5rem 2rem }
"""
# A reader needs these even where they are left as they are.
_DEFAULTS = {
    name: SETTINGS[name].default
    for name in ("window", "side", "distance", "min_count", "measure", "margins", "power")
}
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
# Every report starts with these characters, by which a later run knows that it may replace it.
_OPENING = (
    '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">'
    f'<meta http-equiv="Content-Security-Policy" content="{escape(_POLICY)}">'
    '<meta name="viewport" content="width=device-width, initial-scale=1">'
)


class _Markup(str):
    """HTML, as against text that is still to be escaped."""


def _tag(name: str, *contents: str, **attributes: str) -> _Markup:
    listed = "".join(f' {key.rstrip("_")}="{escape(value)}"' for key, value in attributes.items())
    inner = "".join(each if type(each) is _Markup else _text(each) for each in contents)
    return _Markup(f"<{name}{listed}>" + ("" if name == "img" else f"{inner}</{name}>"))


def _text(text: str) -> str:
    return escape(figure_text(re.sub(r"\s+", " ", text), 1 << 20))


def _prose(text: str) -> _Markup:
    """Text in which backquotes mark code."""
    return _Markup(re.sub("`([^`]+)`", r"<code>\1</code>", _text(text)))


def report(
    pipeline: Pipeline, corpora: Sequence[Corpus], materials: Materials, outcomes: Sequence[Outcome]
) -> bytes:
    tasks = {task.name: task for outcome in outcomes for task in outcome.tasks}
    used = {key: handle for outcome in outcomes for key, handle in outcome.used.items()}
    notes: list[str] = [
        _prose(f"{name} is left out. {cure}") for name, cure in materials.left_out.items()
    ]
    if noted := [outcome.section.name for outcome in outcomes if outcome.notes]:
        notes.append(f"Something is lowered or left out in: {', '.join(noted)}.")
    head = _tag("title", pipeline.title) + _tag("style", _Markup(_STYLE))
    links = (
        _tag("a", ": ".join(dict.fromkeys([each.name, each.title])), href=f"#s-{each.name}")
        for each in (outcome.section for outcome in outcomes)
    )
    body = _tag(
        "body",
        _tag("h1", pipeline.title),
        _tag("p", pipeline.about),
        _table(pd.DataFrame(map(_corpus_record, corpora))),
        _table(
            pd.DataFrame(
                {
                    "task": name,
                    "kind": task.kind,
                    "score": TASK_KINDS[task.kind].measure,
                    "words": len(task.words),
                }
                for name, task in tasks.items()
            )
        ),
        _notes(notes),
        _tag("nav", _tag("ul", *(_tag("li", link) for link in links))),
        *(_section(outcome, materials, len(corpora) == 1) for outcome in outcomes),
        _tag("h2", "Provenance"),
        _tag("p", _software(used.values())),
        _details(
            f"The {len(used)} stored results behind this report",
            _table(pd.DataFrame(map(_result_record, used.values()))),
        ),
        _tag("h2", "Citations"),
        _tag(
            "ul",
            *(_tag("li", each) for each in pipeline.cite),
            *(_tag("li", f"{name}: {each}") for name, each in materials.citations.items() if each),
        ),
    )
    return f"{_OPENING}{head}</head>{body}</html>\n".encode()


def is_report(path: Path) -> bool:
    """Whether `path` is a page that `report` made."""
    with suppress(OSError), path.open("rb") as file:
        return file.read(len(_OPENING)) == _OPENING.encode()
    return False


def _section(outcome: Outcome, materials: Materials, has_one_corpus: bool) -> _Markup:
    section, parts = outcome.section, []
    if outcome.drawing:
        source = (
            "data:image/svg+xml;base64," + base64.b64encode(outcome.drawing.files["svg"]).decode()
        )
        image = _tag("img", src=source, alt=figure_text(section.title, 200))
        caption = _tag("figcaption", outcome.drawing.caption, _coverage(outcome))
        parts.append(_tag("figure", image, caption))
    if outcome.table is not None:
        about = _tag("p", _prose(section.analysis.about), class_="quiet")
        shown, rows = _pivot(outcome.table, section.analysis.spread), len(outcome.table)
        if has_one_corpus:  # It is named above, and wide tables need the room.
            shown = shown.drop(columns="corpus", errors="ignore")
        table = _tag("div", _table(shown), class_="results")
        name = f"Table: {rows:,} row{'s' * (rows != 1)} in {file_names(section)['csv']}"
        parts += [about, _details(name, table, is_open=not outcome.drawing)]
    options = {k: v for k, v in section.options.items() if k not in section.analysis.files}
    settings = _settings(_DEFAULTS | section.grid, materials) | {"analysis": section.analysis_name}
    settings |= {name: format_value(value) for name, value in options.items()}
    if section.analysis.takes_tasks and section.analysis.reads != "counts":
        settings.setdefault("unknown", "penalise")
    listed = pd.DataFrame(settings.items(), columns=["setting", "value"])
    return _tag(
        "section",
        _tag(
            "h2", f"{section.title} ", _tag("small", section.name * (section.name != section.title))
        ),
        _tag("p", section.about) if section.about else "",
        _notes(outcome.notes),
        *parts,
        _details("Settings", _table(listed)),
        id=f"s-{section.name}",
    )


def _coverage(outcome: Outcome) -> str:
    """Without this, scores below chance would be a puzzle."""
    table, grid = outcome.table, outcome.section.grid
    if table is None or "coverage" not in table or outcome.section.analysis.reads == "counts":
        return ""
    fate = "are skipped" if grid.get("unknown") == "skip" else "count as failures"
    lowest, highest = table.coverage.min(), table.coverage.max()
    return f" Items with unknown words {fate}; coverage runs from {lowest:.0%} to {highest:.0%}."


def _notes(notes: Iterable[str]) -> str:
    items = [_tag("li", note) for note in notes]
    return _tag("ul", *items, class_="notes") if items else ""


def _details(summary: str, content: str, is_open: bool = False) -> _Markup:
    return _tag("details", _tag("summary", summary), content, **{"open": ""} if is_open else {})


def _pivot(table: pd.DataFrame, spread: Sequence[str]) -> pd.DataFrame:
    """With a column for each value of one key, as a paper would print it."""
    if not spread:
        return table.reset_index()
    key, *values = spread
    rows = (
        table[values].rename_axis(columns="value").stack().dropna()
        if values[1:]
        else table[values[0]]
    )
    wide = rows.unstack(key).reindex(
        rows.index.droplevel(key).unique(), columns=table.index.unique(key)
    )
    return wide.rename(columns=str).reset_index(allow_duplicates=True)


def _table(table: pd.DataFrame) -> str:
    if table.empty:
        return ""
    kinds: list[dict[str, str]] = [
        {"class_": "number"} if d.kind in "iuf" else {} for d in table.dtypes
    ]
    cells = [_cells(values) for _, values in table.head(MAX_ROWS).items()]
    names = list(map(str, table))
    rows = [
        _tag("tr", *(_tag(tag, cell, **kind) for cell, kind in zip(row, kinds, strict=True)))
        for tag, row in [("th", names), *(("td", row) for row in zip(*cells, strict=True))]
    ]
    more = f"The first {MAX_ROWS} of {len(table):,} rows." if len(table) > MAX_ROWS else ""
    return _tag("div", _tag("table", *rows), more, class_="scroll")


def _cells(values: pd.Series) -> list[str]:
    if values.dtype.kind not in "iuf":
        return ["" if pd.isna(value) else str(value) for value in values]
    places = 0 if (values.dropna() % 1 == 0).all() or values.min() > 1000 else 3
    tiny = 0.001 if values.name in ("p", "holm") else 0
    texts = (f"{value:.1e}" if 0 < value < tiny else f"{value:,.{places}f}" for value in values)
    return ["" if text == "nan" else text for text in texts]


def _settings(grid: Grid, materials: Materials) -> dict[str, str]:
    """Word lists go by their labels, which hold no path."""
    found = {}
    for name, value in materials.settings(grid).items():
        if isinstance(value, Cases):
            for label, bundle in value.bundles.items():
                own = "; ".join(map(" ".join, _settings(bundle, materials).items()))
                found[f"{name}: {label}"] = own or "no change"
        else:
            found[name] = format_value(value)
    return found


def _corpus_record(corpus: Corpus) -> Mapping[str, Any]:
    return {
        "corpus": corpus.name,
        "tokens": corpus.result.tokens,
        "distinct words": corpus.result.words,
        "tokeniser": corpus.settings["tokens"],
        "key": corpus.key,
    }


def _result_record(handle: Handle) -> Mapping[str, Any]:
    result = handle.result
    return {
        "corpus": handle.name,
        "kind": result.kind,
        "contents": descriptions.contents(result),
        "settings": descriptions.options(result.settings),
        "key": result.key,
        "created": result.created[:19],
    }


def _software(handles: Iterable[Handle]) -> str:
    versions = dict.fromkeys(" ".join(p) for each in handles for p in each.result.software.items())
    return f"Computed with {', '.join(versions)}." if versions else "Nothing was computed."

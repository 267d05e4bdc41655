"""The command that scores vectors on tasks."""

from collections.abc import Iterable
from dataclasses import fields, replace
from typing import Any

import click

from corpusstore.api import evaluation
from corpusstore.api.evaluation import summaries
from corpusstore.api.handles import Splits, Vectors
from corpusstore.cli.corpora import answer_each
from corpusstore.cli.options import PATH, Call, command, corpora_option, splits_option
from corpusstore.cli.queries import find_models, find_vectors
from corpusstore.errors import SettingError
from corpusstore.queries.records import Record
from corpusstore.selection.groups import FACTOR_GROUPS
from corpusstore.settings import SvdSettings, given
from corpusstore.settings.scoring import ModelSettings, ScoreSettings, SweepSettings
from corpusstore.tasks.kinds import TaskSettings
from corpusstore.tasks.loading import load_tasks

_COMPARED = (*FACTOR_GROUPS, ModelSettings, SweepSettings)


@command(SweepSettings, ModelSettings, ScoreSettings, TaskSettings, selecting=FACTOR_GROUPS)
@click.argument("tasks", type=PATH, metavar="[TASK]...", nargs=-1)
@click.option("--answers", type=PATH, metavar="FILE", help="The key of a multiple-choice test.")
@click.option("--items", is_flag=True, help="Show the result of each item.")
@click.option("--across-splits", is_flag=True, help="Show the mean and its standard error.")
@click.option("--smooth", is_flag=True, help="Add a moving average over --dims.")
@click.option(
    "--choose",
    type=click.Choice(["tasks", "items", "smoothed"]),
    help="Choose among the swept settings on the other tasks, other items or the smoothed curve.",
)
@click.option(
    "--against",
    metavar="OPTION=VALUE",
    multiple=True,
    help="Test against the model that differs so, as in power=1 or corpus=books. Repeatable.",
)
@click.option(
    "--over",
    type=click.Choice(["split", "item"]),
    help="What --against pairs. Default: splits if there are several, else items.",
)
@click.option("--into", type=PATH, metavar="PATH", help="Keep the scores in this store.")
@corpora_option
@splits_option
def evaluate(
    call: Call,
    tasks: tuple[str, ...],
    answers: str | None,
    items: bool,
    across_splits: bool,
    smooth: bool,
    choose: str | None,
    against: tuple[str, ...],
    over: str | None,
    into: str | None,
    corpora: tuple[str, ...],
    split: Splits,
) -> None:
    """Score vectors on tests of word meaning.

    TASK is a catalog name or a file; without any, a standard English suite runs. Read each score
    with its coverage; low and high bound its 95% interval. Sweep with several values, as in
    --power 0,0.25,1 --dims 100:500:100.
    """
    summarised = across_splits or smooth or choose
    if sum(map(bool, (items, against, summarised))) > 1 or (over and not against):
        raise SettingError(
            "Use --items, or --against with --over, or --across-splits, --smooth and --choose."
        )
    if against and len(corpora) > 1:
        raise SettingError("--against tests one corpus's model; give --corpus once.")
    settings, rows = call.only(*evaluation.GROUPS), ModelSettings.among(call.settings).rows
    models = find_models(_selecting(call, call.settings), corpora, split, rows)
    loaded = load_tasks(tasks or None, answers, **call.only(TaskSettings))
    source = evaluation.source_of_scores(models.values(), settings)
    if against:
        (vectors,) = models.values()
        options = call.settings | {"corpus": (*corpora, None)[0], "split": split}
        second = _scored_model(call, _changed(options, against), into)
        first = summaries.ScoredModel(vectors, split, into, settings)
        other = evaluation.source_of_scores([second.vectors], second.settings)
        call.answer(
            summaries.paired_test_records(first, second, loaded, over), f"{source}; against {other}"
        )
    elif summarised or items:

        def answer(vectors: Vectors) -> Iterable[Record]:
            if items:
                return evaluation.item_records(vectors, loaded, split, **settings)
            scored_model = summaries.ScoredModel(vectors, split, into, settings)
            return summaries.summary_records(scored_model, loaded, across_splits, smooth, choose)

        answer_each(call, models, answer, source, is_labelled=True)
    else:
        call.answer(evaluation.scores(models, loaded, split, into, **settings), source)


def _selecting(call: Call, options: dict[str, Any]) -> Call:
    """The call without the options of sweeps, which choose no stored result."""
    return replace(call, settings=given(options, *FACTOR_GROUPS))


def _scored_model(call: Call, options: dict[str, Any], into: str | None) -> summaries.ScoredModel:
    corpus, split, rows = options["corpus"], options["split"], ModelSettings.among(options).rows
    vectors = find_vectors(_selecting(call, options), corpus, split, rows)
    return summaries.ScoredModel(vectors, split, into, given(options, *evaluation.GROUPS))


def _changed(options: dict[str, Any], changes: tuple[str, ...]) -> dict[str, Any]:
    known = {"corpus", "split", *(each.name for g in _COMPARED for each in fields(g))}
    changed = {}
    for change in changes:
        name, _, value = change.lstrip("-").partition("=")
        name = name.replace("-", "_")
        if name in changed:
            raise SettingError(
                f"--against names {name} twice, and tests one other model; give one."
            )
        changed[name] = value
        if name not in known or not value:
            raise SettingError(
                f"--against takes an option of the model, as in power=1, window=2, corpus=books "
                f"or rows=true, not {change!r}."
            )
    if ModelSettings.among(changed).rows:
        of_svd = given(options, SvdSettings, SweepSettings)
        options = {name: value for name, value in options.items() if name not in of_svd}
    return options | changed

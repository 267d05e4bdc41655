"""The command that scores vectors on tasks."""

from dataclasses import fields, replace
from typing import Any

import click

from corpusstore.api import evaluation
from corpusstore.api.evaluation import judging
from corpusstore.api.groups import FACTOR_GROUPS
from corpusstore.cli.messages import say
from corpusstore.cli.options import PATH, Call, command, corpus_option, split_option
from corpusstore.cli.output import show
from corpusstore.cli.querying import find_vectors
from corpusstore.errors import SettingError
from corpusstore.settings import SvdSettings, given
from corpusstore.settings.scoring import ModelSettings, ScoreSettings, SweepSettings
from corpusstore.tasks.kinds import TaskSettings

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
@corpus_option
@split_option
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
    **model: Any,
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
    options = call.settings | model
    if options.get("scheduler"):
        say("Scoring runs on this machine; --scheduler is for the stages before it.")
    first = _entrant(call, options, into)
    loaded = evaluation.load_tasks(tasks or None, answers, **call.only(TaskSettings))
    if against:
        second = _entrant(call, _changed(options, against), into)
        records = judging.compared(first, second, loaded, over)
    elif summarised:
        records = judging.summarised(first, loaded, across_splits, smooth, choose)
    elif items:
        records = evaluation.item_records(first.vectors, loaded, first.split, **first.settings)
    else:
        records = evaluation.scores(first.vectors, loaded, first.split, into, **first.settings)
    show(records, call.output)


def _entrant(call: Call, options: dict[str, Any], into: str | None) -> judging.Entrant:
    selecting = replace(call, settings=given(options, *FACTOR_GROUPS))
    vectors = find_vectors(selecting, options["corpus"], ModelSettings.among(options).rows)
    return judging.Entrant(vectors, options["split"], into, given(options, *evaluation.GROUPS))


def _changed(options: dict[str, Any], changes: tuple[str, ...]) -> dict[str, Any]:
    known = {"corpus", "split", *(each.name for g in _COMPARED for each in fields(g))}
    changed = {}
    for change in changes:
        name, _, value = change.lstrip("-").partition("=")
        name = name.replace("-", "_")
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

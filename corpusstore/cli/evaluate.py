"""The command that scores vectors on tasks."""

from typing import Any

import click

import corpusstore as cs
from corpusstore.cli.options import (
    FACTOR_GROUPS,
    PATH,
    Call,
    command,
    corpora_option,
    splits_option,
)


@command("sweep", "model", "score", "task", selecting=FACTOR_GROUPS)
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
def evaluate(call: Call, tasks: tuple[str, ...], corpora: tuple[str, ...], **options: Any) -> None:
    """Score vectors on tests of word meaning.

    TASK is a catalog name or a file; without any, a standard English suite runs. Read each score
    with its coverage; low and high bound its 95% interval. Sweep with several values, as in
    --power 0,0.25,1 --dims 100:500:100.
    """
    call.show(
        cs.evaluate_by_name.stream(call.store, *tasks, corpus=corpora, **options, **call.settings)
    )

"""The command that runs a pipeline."""

import click

import corpusstore as cs
from corpusstore.cli.completion import complete_corpus
from corpusstore.cli.options import PATH, Call, command
from corpusstore.cli.output import Record
from corpusstore.display import format_bytes
from corpusstore.errors import SettingError

_SIZES = "least_memory", "memory", "disk", "scratch"


@command()
@click.argument("pipeline", type=PATH)
@click.argument("more", metavar="", nargs=-1)
@click.option(
    "--corpus",
    metavar="NAME...",
    multiple=True,
    help="Default: the pipeline's own.",
    shell_complete=complete_corpus,
)
@click.option(
    "--out", type=PATH, metavar="DIR", help="Where the report goes. Default: ./PIPELINE-report."
)
@click.option("--only", metavar="SECTION,...", multiple=True, help="Run these sections alone.")
@click.option(
    "--set",
    "changes",
    metavar="KEY=VALUE",
    multiple=True,
    help="Change a value of the file, as in window=2 or figure-1.grid.window=[1,2]. Repeatable.",
)
@click.option("--dry-run", is_flag=True, help="List the steps, with their memory and disk space.")
def run(
    call: Call,
    pipeline: str,
    more: tuple[str, ...],
    corpus: tuple[str, ...],
    out: str | None,
    only: tuple[str, ...],
    changes: tuple[str, ...],
    dry_run: bool,
) -> None:
    """Run a study: from stored corpora to tables, figures and a report.

    PIPELINE is a YAML file, or one that comes with corpusstore: bullinaria-levy-2012,
    sridharan-murphy-2012, demo, tune or measures.
    """
    if more and not corpus:
        raise SettingError(f"run takes one pipeline; for a corpus, write --corpus {more[0]}.")
    study = cs.run(
        pipeline,
        [*corpus, *more],
        store=call.store,
        out=out,
        only=[name for each in only for name in each.split(",")],
        set=changes,
        dry_run=dry_run,
        **call.settings,
    )
    if dry_run:
        return _show_steps(call, study.planned)
    records = [
        {"section": name, "rows": len(study.tables.get(name, ())), "files": files}
        for name, files in study.files.items()
    ]
    call.show(cs.Answer(records))
    call.say(f"Results computed: {study.computed or 'none'}. The report is {study.report}")


def _show_steps(call: Call, steps: list[Record]) -> None:
    readable = [step | {n: step[n] and format_bytes(step[n]) for n in _SIZES} for step in steps]
    call.show(cs.Answer(readable if call.output == "table" else steps))
    left = [step for step in steps if step["status"] != "stored"]
    call.say(f"{len(left)} of {len(steps)} steps are to do.")
    if sizes := [[step[name] or 0 for name in _SIZES] for step in left if step["memory"]]:
        least, memory, disk, scratch = zip(*sizes, strict=True)
        of_svds = f" The SVDs need at least {format_bytes(max(least))}." if any(least) else ""
        call.say(
            f"They store about {format_bytes(sum(disk))}, and can use {format_bytes(max(memory))} "
            f"of memory. With less they spill up to {format_bytes(max(scratch))} to the disk."
            f"{of_svds}"
        )

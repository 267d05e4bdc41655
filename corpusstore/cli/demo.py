"""The command that shows a newcomer what corpusstore does."""

import os
import shutil
import sys
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import click

from corpusstore.api import demonstration
from corpusstore.api.handles import Vectors
from corpusstore.cli.options import Call, command
from corpusstore.display import inert, shell_program, shell_quote
from corpusstore.queries import nearness
from corpusstore.queries.records import Records
from corpusstore.selection import descriptions

_WORDS = "freedom", "cotton", "france", "three"
_CHANGING_WORDS = "energy", "union", "health"


@command()
@click.option(
    "--name", default=demonstration.NAME, metavar="NAME", help="The corpus's name. Default: demo."
)
@click.option("--replace", is_flag=True, help="Move the name, if it stands for other content.")
def demo(call: Call, name: str, replace: bool) -> None:
    """Build vectors from the State of the Union addresses, and try them."""
    call.say("The first run compiles the inner loops; later ones start at once.")
    vectors = demonstration.demo(call.store, name=name, replace=replace, **call.settings)
    corpus = call.store.corpus(name)
    centuries = demonstration.by_century(corpus, **call.settings)
    if call.output != "table":
        return call.answer(_neighbours(centuries, _CHANGING_WORDS), centuries.source)
    click.echo(
        f"The State of the Union addresses since 1790: {descriptions.contents(corpus.result)}."
    )
    click.echo("\nWords that are used alike:")
    call.answer(_neighbours(vectors, _WORDS), vectors.source)
    click.echo("\nHow three words changed their company:")
    call.answer(_neighbours(centuries, _CHANGING_WORDS), centuries.source)
    click.echo("\nTry next:")
    own = f"--corpus {shell_quote(name)}"
    for suggestion in (
        f"neighbours railroads {own}",
        f"neighbours power {own} --split-by year:100",
        f"frequency freedom {own} --split-by party",
        f"concordance liberty {own} --where year=1861..1864",
        f"run demo {own} --out demo-study",
        "build YOUR-TEXTS/ --name mine",
    ):
        click.echo(inert(f"  {_program()} {suggestion}{call.store.location.option}"))


def _neighbours(vectors: Vectors, words: Sequence[str]) -> Records:
    """A row for each word and split, which lists the five nearest words."""
    nearest = defaultdict(list)
    for record in nearness.neighbours(vectors.labels, vectors.parts(), words, 5):
        nearest[record["word"], record["split"]].append(record["neighbour"])
    return [
        {"word": word, "split": split, "neighbours": nearest[word, split]}
        for word in words
        for split in vectors.splits
    ]


def _program() -> str:
    """How the user called this program, which may not be on their PATH."""
    if Path(sys.argv[0]).stem != "corpusstore":
        return f"{_typed(sys.executable)} -m corpusstore"
    return "corpusstore" if shutil.which("corpusstore") else _typed(sys.argv[0])


def _typed(program: str) -> str:
    """The path from the working folder, which is shorter and seldom needs quotes."""
    below = program.removeprefix(f"{Path.cwd()}{os.sep}")
    return shell_program(below if os.sep in below else program)

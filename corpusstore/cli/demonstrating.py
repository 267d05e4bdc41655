"""The command that shows a newcomer what corpusstore does."""

import shutil
import sys
from pathlib import Path

import click

from corpusstore.api import demonstration, evaluation, listing
from corpusstore.api.answers import nearness
from corpusstore.cli.messages import inert
from corpusstore.cli.options import Call, command
from corpusstore.cli.output import show
from corpusstore.settings.shell import shell_quote


@command()
def demo(call: Call) -> None:
    """Build vectors from a small sample of Wikipedia, and try them."""
    call.say("The first run compiles the inner loops; later ones start at once.")
    vectors = demonstration.demo(call.store, **call.settings)
    scores = evaluation.scores([vectors], [demonstration.TASK])
    if call.output != "table":
        return show(scores, call.output)
    corpus = call.store.corpus(vectors.name)
    click.echo(f"From {listing.contents(corpus.result)}: {listing.contents(vectors.result)}.")
    click.echo("\nNearest neighbours:")
    nearest = nearness.neighbours(vectors.labels, vectors.parts(), demonstration.WORDS, 5)
    show(nearest, call.output)
    click.echo("\nAgreement with people's ratings of word pairs (more text gives much more):")
    show(scores, call.output)
    click.echo("\nTry next:")
    for suggestion in (
        f"neighbours river --corpus {vectors.name}",
        f"similarity king queen --corpus {vectors.name}",
        f"contexts moon --corpus {vectors.name}",
        "run demo --out demo-study",
        "build YOUR-TEXTS/ --name mine",
    ):
        click.echo(inert(f"  {_program()} {suggestion}{call.store.location.option}"))


def _program() -> str:
    """How the user called this program, which may not be on their PATH."""
    if Path(sys.argv[0]).stem != "corpusstore":
        return f"{shell_quote(sys.executable)} -m corpusstore"
    return "corpusstore" if shutil.which("corpusstore") else shell_quote(sys.argv[0])

"""The command that shows a newcomer what corpusstore does."""

import os
import shutil
import sys
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import click

import corpusstore as cs
from corpusstore.cli.options import Call, command
from corpusstore.display import inert, shell_program, shell_quote

_WORDS = "freedom", "cotton", "france", "three"
_CHANGING_WORDS = "energy", "union", "health"


@command()
@click.option("--name", default="demo", metavar="NAME", help="The corpus's name. Default: demo.")
@click.option("--replace", is_flag=True, help="Move the name, if it stands for other content.")
def demo(call: Call, name: str, replace: bool) -> None:
    """Build vectors from the State of the Union addresses, and try them."""
    call.say("The first run compiles the inner loops; later ones start at once.")
    vectors = cs.demo(call.store, name=name, replace=replace, **call.settings)
    corpus = call.store.corpus(name)
    # The ten years before 1800 hold too little text.
    centuries = vectors.grouped(split_by="year:100", where="year=1800..2099")
    if call.output != "table":
        return call.show(_neighbours(centuries, _CHANGING_WORDS))
    click.echo(f"The State of the Union addresses since 1790: {corpus.contents}.")
    click.echo("\nWords that are used alike:")
    call.show(_neighbours(vectors, _WORDS))
    click.echo("\nHow three words changed their company:")
    call.show(_neighbours(centuries, _CHANGING_WORDS))
    click.echo("\nTry next:")
    corpus_option = f"--corpus {shell_quote(name)}"
    for suggestion in (
        f"neighbours railroads {corpus_option}",
        f"neighbours power {corpus_option} --split-by year:100",
        f"similarity security social {corpus_option} --split-by year:20",
        f"frequency freedom {corpus_option} --split-by party",
        f"concordance liberty {corpus_option} --where year=1861..1864",
        f"compare 1840-1859 1980-1999 {corpus_option} --split-by year:20",
        f"explore {corpus_option}",
        f"run demo {corpus_option} --out demo-study",
        "build YOUR-TEXTS/ --name mine",
    ):
        click.echo(inert(f"  {_program()} {suggestion}{call.store.option}"))


def _neighbours(vectors: cs.Vectors, words: Sequence[str]) -> cs.Answer:
    """A row for each word and split, which lists the five nearest words."""
    nearest = defaultdict(list)
    for record in vectors.neighbours.stream(words, n=5):
        nearest[record["word"], record["split"]].append(record["neighbour"])
    records = [
        {"word": word, "split": split, "neighbours": nearest[word, split]}
        for word in words
        for split in vectors.splits
    ]
    return cs.Answer(records, vectors.source)


def _program() -> str:
    """How the user called this program, which may not be on their PATH."""
    if Path(sys.argv[0]).stem != "corpusstore":
        return f"{_typed(sys.executable)} -m corpusstore"
    return "corpusstore" if shutil.which("corpusstore") else _typed(sys.argv[0])


def _typed(program: str) -> str:
    """The path from the working folder, which is shorter and seldom needs quotes."""
    below = program.removeprefix(f"{Path.cwd()}{os.sep}")
    return shell_program(below if os.sep in below else program)

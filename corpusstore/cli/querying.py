"""Commands that answer from what is stored. None of them starts a count or an SVD."""

from typing import Any

import click

from corpusstore.api import answers, evaluation, exporting, listing
from corpusstore.api.handles import Vectors
from corpusstore.api.store import VECTOR_GROUPS, WEIGHT_GROUPS
from corpusstore.cli.options import Call, command
from corpusstore.cli.output import show, show_details
from corpusstore.errors import SettingError
from corpusstore.settings import (
    CountSettings,
    Resources,
    SvdSettings,
    ViewSettings,
    WeightSettings,
    option,
)

_STORED_SVD = CountSettings, WeightSettings, SvdSettings
_corpus = click.option("--corpus", metavar="NAME", help="The corpus, if several match.")
_split = click.option("--split", metavar="LABEL", help="Only this split. Default: every split.")
_words = click.argument("words", metavar="WORD...", nargs=-1, required=True)
_most = click.option("-n", default=10, metavar="N", help="How many to show. Default: 10.")


def _vectors(call: Call, corpus: str | None) -> Vectors:
    return call.store.find_vectors(corpus, **call.only(*VECTOR_GROUPS))


@command(ViewSettings, selecting=_STORED_SVD)
@_words
@_most
@_corpus
@_split
def neighbours(
    call: Call, words: tuple[str, ...], n: int, corpus: str | None, split: str | None
) -> None:
    """Show the words nearest in meaning, by cosine."""
    vectors = _vectors(call, corpus)
    show(answers.neighbours(vectors.labels, vectors.parts(split), words, n), call.output)


@command(ViewSettings, selecting=_STORED_SVD)
@click.argument("word1")
@click.argument("word2")
@_corpus
@_split
def similarity(call: Call, word1: str, word2: str, corpus: str | None, split: str | None) -> None:
    """Show the cosine of two words."""
    vectors = _vectors(call, corpus)
    parts = vectors.parts(split)
    answers.require_vectors(vectors.labels, parts, [word1, word2])
    show(answers.similarity(vectors.labels, parts, [(word1, word2)]), call.output)


@command(WeightSettings, selecting=(CountSettings,))
@_words
@_most
@_corpus
@_split
def contexts(
    call: Call, words: tuple[str, ...], n: int, corpus: str | None, split: str | None
) -> None:
    """Show the contexts most strongly associated with a word."""
    weights = call.store.find_weights(corpus, **call.only(*WEIGHT_GROUPS))
    show(answers.contexts(weights.labels, weights.parts(split), words, n), call.output)


@command(ViewSettings, selecting=_STORED_SVD)
@click.argument("tasks", metavar="TASK...", nargs=-1, required=True)
@click.option("--encoding", metavar="NAME", help="The encoding of task files. Default: utf-8.")
@_corpus
@_split
def evaluate(
    call: Call, tasks: tuple[str, ...], encoding: str | None, corpus: str | None, split: str | None
) -> None:
    """Score vectors against people's ratings of word pairs.

    TASK is a file with two words and a rating on each line, or a catalog name. The score is
    Spearman's ρ over the covered pairs; low and high bound its 95% interval.
    """
    show(evaluation.scores([_vectors(call, corpus)], tasks, split, encoding), call.output)


@command(ViewSettings, selecting=_STORED_SVD)
@click.argument("kind", type=click.Choice(["counts", "weights", "vectors"]))
@click.argument("file")
@click.option("--replace", is_flag=True, help="Overwrite FILE if it exists.")
@_corpus
@_split
def export(
    call: Call, kind: str, file: str, replace: bool, corpus: str | None, split: str | None
) -> None:
    """Write counts or weights as .csv, or vectors as word2vec .txt."""
    find, groups = {
        "counts": (call.store.find_counts, WEIGHT_GROUPS[:1]),
        "weights": (call.store.find_weights, WEIGHT_GROUPS),
        "vectors": (call.store.find_vectors, VECTOR_GROUPS),
    }[kind]
    if others := call.settings.keys() - call.only(*groups, Resources).keys():
        raise SettingError(f"{option(min(others))} does not apply to {kind}; leave it out.")
    source: Any = find(corpus, **call.only(*groups))
    path = exporting.export(source, file, split=split, replace=replace)
    show([{"file": str(path), "bytes": path.stat().st_size}], call.output)


@command()
def ls(call: Call) -> None:
    """List what is stored."""
    show(listing.ls(call.store.location), call.output)


@command()
@click.argument("name", required=False)
def info(call: Call, name: str | None) -> None:
    """Show the sizes, settings and provenance of a corpus's results."""
    show_details(listing.info(call.store.location, name), call.output)

"""Commands that ask about words. None of them starts a count or an SVD."""

from collections.abc import Callable, Sequence
from typing import Any

import click

import corpusstore as cs
from corpusstore.cli.options import (
    FACTOR_GROUPS,
    PATH,
    VECTOR_GROUPS,
    WEIGHT_GROUPS,
    Call,
    command,
    corpora_option,
    option,
    splits_option,
)
from corpusstore.cli.output import Record
from corpusstore.errors import SettingError

Labels = tuple[str, ...] | None

_words = click.argument("words", metavar="WORD...", nargs=-1, required=True)
_some_words = click.argument("words", metavar="[WORD]...", nargs=-1)
_most = click.option("-n", default=10, metavar="N", help="How many to show. Default: 10.")
_listed = click.option(
    "--words", "listed", metavar="FILE", type=PATH, help="Ask about each word of a file."
)
_columns = click.option(
    "--columns", metavar="NAMES", help="The file's columns of words, by name or number."
)
_encoding = click.option("--encoding", metavar="NAME", help="The file's encoding. Default: utf-8.")
_plot = click.option(
    "--plot", metavar="FILE", type=PATH, help="Also draw the answer, as .png, .svg or .pdf."
)
_replace = click.option("--replace", is_flag=True, help="Overwrite the file of --plot.")
_rows = click.option(
    "--rows", is_flag=True, help="Use weighted rows, not an SVD; --dims then counts contexts."
)


def _as_saved(function: Any) -> Any:
    return _columns(_encoding(function))


def _plotted(function: Any) -> Any:
    return _plot(_replace(function))


def _ask_each(
    call: Call,
    ask: Callable[[cs.Vectors], cs.Answer],
    corpora: Sequence[str],
    split: Labels,
    rows: bool = False,
    plot: str | None = None,
) -> None:
    """Show the answer of each --corpus, or else of the one model that the options select."""
    if len(corpora) > 1:
        _refuse("a repeated --corpus", plot=plot)
    models = call.store.find_models(corpora, split=split, rows=rows, **call.only(*VECTOR_GROUPS))
    call.show(cs.Answer.of_each(models, ask))


def _refuse(given: str, **others: object) -> None:
    for name, value in others.items():
        if value:
            raise SettingError(f"{option(name)} does not go with {given}; leave it out.")


def _asked(
    words: Sequence[str], listed: str | None, columns: str | None, encoding: str | None
) -> list[str]:
    if listed is None:
        if not words:
            raise click.UsageError("Give a WORD, or --words FILE.")
        _refuse("typed words", columns=columns, encoding=encoding)
        return list(words)
    return [*words, *cs.read_stimuli(listed, 1, columns, encoding).words[0]]


@command("view", selecting=FACTOR_GROUPS)
@_some_words
@_most
@click.option("--plus", metavar="WORD", multiple=True, help="Add this word's vector first.")
@click.option("--minus", metavar="WORD", multiple=True, help="Subtract this word's vector first.")
@_listed
@_as_saved
@_rows
@_plotted
@corpora_option
@splits_option
def neighbours(
    call: Call,
    words: tuple[str, ...],
    listed: str | None,
    columns: str | None,
    encoding: str | None,
    rows: bool,
    plot: str | None,
    corpora: tuple[str, ...],
    split: Labels,
    **options: Any,
) -> None:
    """Show the words nearest in meaning, by cosine."""
    asked, strict = _asked(words, listed, columns, encoding), listed is None

    def ask(vectors: cs.Vectors) -> cs.Answer:
        return vectors.neighbours.stream(asked, split=split, strict=strict, plot=plot, **options)

    _ask_each(call, ask, corpora, split, rows, plot)


@command("view", selecting=FACTOR_GROUPS)
@_some_words
@_most
@_listed
@_as_saved
@_rows
@corpora_option
@splits_option
def stability(
    call: Call,
    words: tuple[str, ...],
    n: int,
    listed: str | None,
    columns: str | None,
    encoding: str | None,
    rows: bool,
    corpora: tuple[str, ...],
    split: Labels,
) -> None:
    """Show how far the splits agree on a word's neighbours."""
    asked = _asked(words, listed, columns, encoding)

    def ask(vectors: cs.Vectors) -> cs.Answer:
        return vectors.stability.stream(asked, n=n, split=split, strict=listed is None)

    _ask_each(call, ask, corpora, split, rows)


@command("view", selecting=FACTOR_GROUPS)
@click.argument("words", metavar="[WORD1 WORD2]", nargs=-1)
@click.option(
    "--pairs", metavar="FILE", type=PATH, help="Return each row of a file with its pair's cosine."
)
@click.option(
    "--words", "listed", metavar="FILE", type=PATH, help="Take all pairs among a file's words."
)
@_as_saved
@click.option("--by-split", is_flag=True, help="For a file, show each split and not their mean.")
@click.option("--matrix", is_flag=True, help="For --words, give each word a column.")
@click.option("--explain", is_flag=True, help="Show the shared contexts that make two words alike.")
@_most
@_rows
@_plotted
@corpora_option
@splits_option
def similarity(
    call: Call,
    words: tuple[str, ...],
    pairs: str | None,
    listed: str | None,
    columns: str | None,
    encoding: str | None,
    by_split: bool,
    matrix: bool,
    explain: bool,
    n: int,
    rows: bool,
    plot: str | None,
    replace: bool,
    corpora: tuple[str, ...],
    split: Labels,
) -> None:
    """Show the cosine of two words, or of those in a file."""
    if (len(words), bool(pairs), bool(listed)) not in ((2, 0, 0), (0, 1, 0), (0, 0, 1)):
        raise click.UsageError("Give two words, or --pairs FILE, or --words FILE.")
    if listed:
        _refuse("--words", explain=explain, plot=plot)
        stimuli = cs.read_stimuli(listed, 1, columns, encoding)
    elif pairs:
        _refuse("--pairs", explain=explain, matrix=matrix)
        stimuli = cs.read_stimuli(pairs, 2, columns, encoding)
    else:
        _refuse("two words", matrix=matrix, columns=columns, encoding=encoding)

    def ask(vectors: cs.Vectors) -> cs.Answer:
        options: dict[str, Any] = {"split": split, "plot": plot, "replace": replace}
        if listed:
            return vectors.similarity_of_words.stream(
                stimuli, split=split, by_split=by_split, matrix=matrix
            )
        if pairs:
            return vectors.similarity_of_pairs.stream(stimuli, by_split=by_split, **options)
        if not explain:
            return vectors.similarity.stream(words[0], words[1], **options)
        explanation = vectors.explain.stream(words[0], words[1], n, split)
        if plot:
            vectors.similarity.stream([words], **options)
        return explanation

    _ask_each(call, ask, corpora, split, rows, plot)


@command("weight", selecting=("count",))
@_words
@_most
@click.option("--every-measure", is_flag=True, help="Add a column for each association measure.")
@click.option("--side-by-side", is_flag=True, help="Give each corpus and split a column.")
@corpora_option
@splits_option
def contexts(
    call: Call,
    words: tuple[str, ...],
    n: int,
    every_measure: bool,
    side_by_side: bool,
    corpora: tuple[str, ...],
    split: Labels,
) -> None:
    """Show the contexts most strongly associated with a word."""
    wanted = call.only(*WEIGHT_GROUPS)
    if side_by_side or len(corpora) > 1:
        _refuse("corpora or splits side by side", every_measure=every_measure)
        matrices = call.store.find_matrices(corpora, split=split, **wanted)
        return call.show(cs.side_by_side.stream(matrices, words, n=n, split=split))
    weights, seen_once = call.store.find_weights(*corpora, split=split, **wanted), []

    def noted(record: Record) -> Record:
        seen_once.append(record["count"] == 1)
        return record

    answer = weights.contexts.stream(words, n=n, split=split, every_measure=every_measure)
    call.show(cs.Answer(map(noted, answer), answer.source))
    is_default = "measure" not in wanted and weights.settings["measure"] == "ppmi"
    if 2 * sum(seen_once) > len(seen_once) and is_default:
        call.say("Most of these were seen only once; --measure log-likelihood finds surer ones.")


@command(selecting=("count",))
@_some_words
@_listed
@_as_saved
@corpora_option
@splits_option
def frequency(
    call: Call,
    words: tuple[str, ...],
    listed: str | None,
    columns: str | None,
    encoding: str | None,
    corpora: tuple[str, ...],
    split: Labels,
) -> None:
    """Show how often words occur in each corpus and split.

    The text is read as the options say, in the splits of its last build unless others are given.
    """
    asked = _asked(words, listed, columns, encoding)
    options: dict[str, Any] = {"corpus": corpora or None, "split": split, "strict": listed is None}
    call.show(cs.frequency.stream(call.store, asked, **call.only("count") | options))


@command(selecting=FACTOR_GROUPS)
@_plotted
@corpora_option
@splits_option
def spectrum(
    call: Call, plot: str | None, replace: bool, corpora: tuple[str, ...], split: Labels
) -> None:
    """Show the singular values."""

    def ask(vectors: cs.Vectors) -> cs.Answer:
        return vectors.factors.singular_values.stream(split, plot=plot, replace=replace)

    _ask_each(call, ask, corpora, split, plot=plot)

"""Commands that ask about words. None of them starts a count or an SVD."""

from collections.abc import Sequence
from typing import Any

import click

from corpusstore.api import frequencies
from corpusstore.api.answers import associations, figures, nearness, similarities
from corpusstore.api.answers.stimuli import read_stimuli
from corpusstore.api.answers.words import require_vectors
from corpusstore.api.groups import FACTOR_GROUPS, VECTOR_GROUPS, WEIGHT_GROUPS
from corpusstore.api.handles import Splits, Vectors, Weights
from corpusstore.api.plotting import destination
from corpusstore.api.selection import select
from corpusstore.cli.completion import complete_corpus, complete_split
from corpusstore.cli.options import PATH, Call, command, corpus_option
from corpusstore.cli.output import show
from corpusstore.errors import SettingError
from corpusstore.matrix.weights import WeightSettings
from corpusstore.settings import CountSettings, SvdSettings, ViewSettings, option

_words = click.argument("words", metavar="WORD...", nargs=-1, required=True)
_some_words = click.argument("words", metavar="[WORD]...", nargs=-1)
_most = click.option("-n", default=10, metavar="N", help="How many to show. Default: 10.")
_corpora = click.option(
    "--corpus",
    "corpora",
    metavar="NAME",
    multiple=True,
    help="A corpus; repeat it for several.",
    shell_complete=complete_corpus,
)
_splits = click.option(
    "--split",
    metavar="LABEL",
    multiple=True,
    callback=lambda _context, _option, labels: labels or None,
    help="Only this split; repeat it for several.",
    shell_complete=complete_split,
)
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
_replace = click.option(
    "--replace", is_flag=True, help="Overwrite the file of --plot, if corpusstore wrote it."
)
_rows = click.option(
    "--rows", is_flag=True, help="Use weighted rows, not an SVD; --dims then counts contexts."
)


def _as_saved(function: Any) -> Any:
    return _columns(_encoding(function))


def _plotted(function: Any) -> Any:
    return _plot(_replace(function))


def find_vectors(call: Call, corpus: str | None, rows: bool = False) -> Vectors:
    """The stored vectors that the options select."""
    if not rows:
        return call.store.find_vectors(corpus, **call.only(*VECTOR_GROUPS))
    view = call.only(SvdSettings, ViewSettings)
    dims = view.pop("dims", None)
    _refuse("--rows", **dict.fromkeys(view, True))
    return call.store.find_weights(corpus, **call.only(*WEIGHT_GROUPS)).vectors(dims)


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
    return [*words, *read_stimuli(listed, 1, columns, encoding).words[0]]


@command(ViewSettings, selecting=FACTOR_GROUPS)
@_some_words
@_most
@click.option("--plus", metavar="WORD", multiple=True, help="Add this word's vector first.")
@click.option("--minus", metavar="WORD", multiple=True, help="Subtract this word's vector first.")
@_listed
@_as_saved
@_rows
@_plotted
@corpus_option
@_splits
def neighbours(
    call: Call,
    words: tuple[str, ...],
    n: int,
    plus: tuple[str, ...],
    minus: tuple[str, ...],
    listed: str | None,
    columns: str | None,
    encoding: str | None,
    rows: bool,
    plot: str | None,
    replace: bool,
    corpus: str | None,
    split: Splits,
) -> None:
    """Show the words nearest in meaning, by cosine."""
    path = None if plot is None else destination(plot, replace)
    asked, vectors = _asked(words, listed, columns, encoding), find_vectors(call, corpus, rows)
    parts = vectors.parts(split)
    records = nearness.neighbours(vectors.labels, parts, asked, n, plus, minus, listed is None)
    figures.neighbourhoods(records, vectors.labels, parts, path, replace)
    show(records, call.output)


@command(ViewSettings, selecting=FACTOR_GROUPS)
@_some_words
@_most
@_listed
@_as_saved
@_rows
@corpus_option
@_splits
def stability(
    call: Call,
    words: tuple[str, ...],
    n: int,
    listed: str | None,
    columns: str | None,
    encoding: str | None,
    rows: bool,
    corpus: str | None,
    split: Splits,
) -> None:
    """Show how far the splits agree on a word's neighbours."""
    asked, vectors = _asked(words, listed, columns, encoding), find_vectors(call, corpus, rows)
    records = nearness.stability(vectors.labels, vectors.parts(split), asked, n, listed is None)
    show(records, call.output)


@command(ViewSettings, selecting=FACTOR_GROUPS)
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
@corpus_option
@_splits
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
    corpus: str | None,
    split: Splits,
) -> None:
    """Show the cosine of two words, or of those in a file."""
    if (len(words), bool(pairs), bool(listed)) not in ((2, 0, 0), (0, 1, 0), (0, 0, 1)):
        raise click.UsageError("Give two words, or --pairs FILE, or --words FILE.")
    path = None if plot is None else destination(plot, replace)
    vectors = find_vectors(call, corpus, rows)
    labels, parts, asked = vectors.labels, vectors.parts(split), [words]
    if listed:
        _refuse("--words", explain=explain, plot=plot)
        stimuli = read_stimuli(listed, 1, columns, encoding)
        records = similarities.of_words(labels, parts, stimuli, by_split, matrix)
    elif pairs:
        _refuse("--pairs", explain=explain, matrix=matrix)
        stimuli = read_stimuli(pairs, 2, columns, encoding)
        records = similarities.of_pairs(labels, parts, stimuli, by_split)
        asked = list(zip(*stimuli.words, strict=True))
    else:
        _refuse("two words", matrix=matrix, columns=columns, encoding=encoding)
        if explain:
            behind = vectors.rows
            records = similarities.explanation(behind.labels, behind.parts(split), words, n)
        else:
            require_vectors(labels, parts, words)
            records = similarities.similarity(labels, parts, asked)
    if path:
        figures.across_splits(similarities.similarity(labels, parts, asked), path, replace)
    show(records, call.output)


def _weights(call: Call, corpora: Sequence[str | None]) -> list[Weights]:
    wanted = call.only(*WEIGHT_GROUPS)
    return [call.store.find_weights(name, **wanted) for name in dict.fromkeys(corpora)]


def _counted(call: Call) -> list[str]:
    """The corpora that have counts which the options select."""
    return list(select(call.store.location, "counts", None, call.only(CountSettings)))


@command(WeightSettings, selecting=(CountSettings,))
@_words
@_most
@click.option("--every-measure", is_flag=True, help="Add a column for each association measure.")
@click.option("--side-by-side", is_flag=True, help="Give each corpus and split a column.")
@_corpora
@_splits
def contexts(
    call: Call,
    words: tuple[str, ...],
    n: int,
    every_measure: bool,
    side_by_side: bool,
    corpora: tuple[str, ...],
    split: Splits,
) -> None:
    """Show the contexts most strongly associated with a word."""
    if side_by_side or len(corpora) > 1:
        _refuse("corpora or splits side by side", every_measure=every_measure)
        every = _weights(call, corpora or _counted(call))
        sides = {each.name: (each.labels, each.parts(split)) for each in every}
        records = associations.side_by_side(sides, words, n)
    else:
        (one,) = _weights(call, corpora or [None])
        records = associations.contexts(one.labels, one.parts(split), words, n, every_measure)
    show(records, call.output)
    seen_once = sum(each.get("count") == 1 for each in records)
    if 2 * seen_once > len(records) and "measure" not in call.settings:
        call.say("Most of these were seen only once; --measure log-likelihood finds surer ones.")


@command(selecting=(CountSettings,))
@_some_words
@_listed
@_as_saved
@_corpora
@_splits
def frequency(
    call: Call,
    words: tuple[str, ...],
    listed: str | None,
    columns: str | None,
    encoding: str | None,
    corpora: tuple[str, ...],
    split: Splits,
) -> None:
    """Show how often words occur in each corpus and split."""
    asked, wanted = _asked(words, listed, columns, encoding), call.only(CountSettings)
    names = corpora or (_counted(call) if wanted else None)
    show(frequencies.in_store(call.store, names, asked, split, wanted), call.output)


@command(selecting=FACTOR_GROUPS)
@_plotted
@corpus_option
@_splits
def spectrum(
    call: Call, plot: str | None, replace: bool, corpus: str | None, split: Splits
) -> None:
    """Show the singular values."""
    path = None if plot is None else destination(plot, replace)
    factors = find_vectors(call, corpus).factors
    records = factors.spectrum(split)
    figures.spectrum(records, factors.name, path, replace)
    show(records, call.output)

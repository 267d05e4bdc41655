"""Commands that ask about words. None of them starts a count or an SVD."""

from collections.abc import Iterable, Sequence
from typing import Any

import click

from corpusstore.api import frequencies
from corpusstore.api.handles import Splits, Vectors
from corpusstore.api.handles.results import labels_of, sources_of
from corpusstore.cli.corpora import answer_each
from corpusstore.cli.options import PATH, Call, command, corpora_option, splits_option
from corpusstore.errors import SettingError
from corpusstore.matrix.weights import WeightSettings
from corpusstore.queries import associations, figures, nearness, similarities
from corpusstore.queries.plotting import destination
from corpusstore.queries.records import Record
from corpusstore.queries.stimuli import read_stimuli
from corpusstore.queries.words import require_vectors
from corpusstore.selection.groups import FACTOR_GROUPS, VECTOR_GROUPS, WEIGHT_GROUPS
from corpusstore.selection.matching import select
from corpusstore.selection.subjects import by_name
from corpusstore.settings import CountSettings, SvdSettings, ViewSettings, option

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


def find_vectors(call: Call, corpus: str | None, split: Splits, rows: bool = False) -> Vectors:
    """The stored vectors that the options select."""
    if not rows:
        return call.store.find_vectors(corpus, split=split, **call.only(*VECTOR_GROUPS))
    view = call.only(SvdSettings, ViewSettings)
    dims = view.pop("dims", None)
    _refuse("--rows", **dict.fromkeys(view, True))
    return call.store.find_weights(corpus, split=split, **call.only(*WEIGHT_GROUPS)).vectors(dims)


def find_models(
    call: Call, corpora: Sequence[str], split: Splits, rows: bool = False, plot: str | None = None
) -> dict[str, Vectors]:
    """The vectors of each --corpus under what was typed for it, or else the one that answers."""
    if not corpora:
        vectors = find_vectors(call, None, split, rows)
        return {vectors.name: vectors}
    if len(corpora) > 1:
        _refuse("a repeated --corpus", plot=plot)
    return by_name({each: find_vectors(call, each, split, rows) for each in corpora})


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
@corpora_option
@splits_option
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
    corpora: tuple[str, ...],
    split: Splits,
) -> None:
    """Show the words nearest in meaning, by cosine."""
    path = None if plot is None else destination(plot, replace)
    asked = _asked(words, listed, columns, encoding)

    def answer(vectors: Vectors) -> Iterable[Record]:
        parts, strict = vectors.parts(split), listed is None
        records = nearness.neighbours(vectors.labels, parts, asked, n, plus, minus, strict)
        if not path:
            return records
        figures.neighbourhoods(drawn := list(records), vectors, path, replace)
        return drawn

    answer_each(call, find_models(call, corpora, split, rows, plot), answer)


@command(ViewSettings, selecting=FACTOR_GROUPS)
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
    split: Splits,
) -> None:
    """Show how far the splits agree on a word's neighbours."""
    asked = _asked(words, listed, columns, encoding)

    def answer(vectors: Vectors) -> Iterable[Record]:
        return nearness.stability(vectors.labels, vectors.parts(split), asked, n, listed is None)

    answer_each(call, find_models(call, corpora, split, rows), answer)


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
    split: Splits,
) -> None:
    """Show the cosine of two words, or of those in a file."""
    if (len(words), bool(pairs), bool(listed)) not in ((2, 0, 0), (0, 1, 0), (0, 0, 1)):
        raise click.UsageError("Give two words, or --pairs FILE, or --words FILE.")
    path = None if plot is None else destination(plot, replace)
    models = find_models(call, corpora, split, rows, plot)
    if listed:
        _refuse("--words", explain=explain, plot=plot)
        stimuli = read_stimuli(listed, 1, columns, encoding)
    elif pairs:
        _refuse("--pairs", explain=explain, matrix=matrix)
        stimuli = read_stimuli(pairs, 2, columns, encoding)
    else:
        _refuse("two words", matrix=matrix, columns=columns, encoding=encoding)

    def answer(vectors: Vectors) -> Iterable[Record]:
        labels, parts = vectors.labels, vectors.parts(split)
        if listed:
            return similarities.of_words(labels, parts, stimuli, by_split, matrix)
        if pairs:
            return similarities.of_pairs(labels, parts, stimuli, by_split)
        if explain:
            behind = vectors.rows
            return similarities.explanation(behind.labels, behind.parts(split), words, n)
        require_vectors(labels, parts, words)
        return similarities.similarity(labels, parts, [words])

    def drawn(vectors: Vectors) -> Iterable[Record]:
        records, asked = answer(vectors), zip(*stimuli.words, strict=True) if pairs else [words]
        cosines = similarities.similarity(vectors.labels, vectors.parts(split), list(asked))
        figures.across_splits(cosines, vectors, path, replace)
        return records

    source = sources_of(each.rows for each in models.values()) if explain else None
    answer_each(call, models, drawn if path else answer, source)


@command(WeightSettings, selecting=(CountSettings,))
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
    split: Splits,
) -> None:
    """Show the contexts most strongly associated with a word."""
    wanted = call.only(*WEIGHT_GROUPS)
    if side_by_side and not corpora:
        corpora = tuple(select(call.store.location, "counts", None, call.only(CountSettings)))
    every = [call.store.find_weights(name, split=split, **wanted) for name in corpora or [None]]
    if side_by_side or len(every) > 1:
        _refuse("corpora or splits side by side", every_measure=every_measure)
        named = by_name(dict(zip(corpora, every, strict=True)))
        sides = {name: (each.labels, each.parts(split)) for name, each in named.items()}
        return call.answer(associations.side_by_side(sides, words, n), sources_of(every))
    (weights,), seen_once = every, []

    def noted(record: Record) -> Record:
        seen_once.append(record["count"] == 1)
        return record

    records = associations.contexts(weights.labels, weights.parts(split), words, n, every_measure)
    call.answer(map(noted, records), weights.source)
    is_default = "measure" not in wanted and weights.weighting.measure == WeightSettings.measure
    if 2 * sum(seen_once) > len(seen_once) and is_default:
        call.say("Most of these were seen only once; --measure log-likelihood finds surer ones.")


@command(selecting=(CountSettings,))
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
    split: Splits,
) -> None:
    """Show how often words occur in each corpus and split.

    The text is read as the options say, in the splits of its last build unless others are given.
    """
    asked, wanted = _asked(words, listed, columns, encoding), call.only(CountSettings)
    strict = listed is None
    call.answer(
        *frequencies.find_frequencies(
            call.store, corpora or None, asked, labels_of(split), wanted, strict
        )
    )


@command(selecting=FACTOR_GROUPS)
@_plotted
@corpora_option
@splits_option
def spectrum(
    call: Call, plot: str | None, replace: bool, corpora: tuple[str, ...], split: Splits
) -> None:
    """Show the singular values."""
    path = None if plot is None else destination(plot, replace)

    def answer(vectors: Vectors) -> Iterable[Record]:
        records = vectors.factors.spectrum(split)
        figures.spectrum(records, vectors.factors, path, replace)
        return records

    answer_each(call, find_models(call, corpora, split, plot=plot), answer)

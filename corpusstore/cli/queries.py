"""Commands that ask about words. None of them starts a count or an SVD."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial, wraps
from typing import Any

import click

import corpusstore as cs
from corpusstore.cli.options import (
    FACTOR_GROUPS,
    PATH,
    VECTOR_GROUPS,
    WEIGHT_GROUPS,
    Call,
    cluster_option,
    command,
    corpora_option,
    limit_option,
    option,
    regroup_option,
    splits_option,
)
from corpusstore.errors import SelectionError, SettingError

Labels = tuple[str, ...] | None
_GROUPING = "split_by", "where"

_how_many = click.option("-n", default=10, metavar="N", help="How many to show. Default: 10.")
_columns = click.option(
    "--columns", metavar="NAMES", help="The file's columns of words, by name or number."
)
_encoding = click.option("--encoding", metavar="NAME", help="The file's encoding. Default: utf-8.")
plot_option = click.option(
    "--plot", metavar="FILE", type=PATH, help="Also draw the answer, as .png, .svg or .pdf."
)
replace_option = click.option("--replace", is_flag=True, help="Overwrite the file of --plot.")
_rows = click.option(
    "--rows", is_flag=True, help="Use weighted rows, not an SVD; --dims then counts contexts."
)


def typed_or_listed_words(
    function: Callable[..., None], is_optional: bool = False
) -> Callable[..., None]:
    """Gives a command `words` and `strict`, since a word in a file may go without an answer."""

    @click.argument("words", metavar="[WORD]...", nargs=-1)
    @click.option(
        "--words", "listed", metavar="FILE", type=PATH, help="Ask about each word of a file."
    )
    @_columns
    @_encoding
    @wraps(function)
    def read_words(
        call: Call,
        words: tuple[str, ...],
        listed: str | None,
        columns: str | None,
        encoding: str | None,
        **options: Any,
    ) -> None:
        if listed is not None:
            words += tuple(cs.read_stimuli(listed, 1, columns, encoding).words[0])
        elif not (words or is_optional):
            raise click.UsageError("Give a WORD, or --words FILE.")
        else:
            _refuse("typed words", columns=columns, encoding=encoding)
        function(call, words=words, strict=listed is None, **options)

    return read_words


def find_models(
    call: Call, corpora: Sequence[str], split: Labels, rows: bool = False, plot: str | None = None
) -> dict[str, cs.Vectors]:
    """The vectors of each --corpus, or else the one model that the options select."""
    if len(corpora) > 1:
        _refuse("a repeated --corpus", plot=plot)
    return call.store.find_models(corpora, split=split, rows=rows, **call.only(*VECTOR_GROUPS))


def _refuse(given: str, **others: object) -> None:
    for name, value in others.items():
        if value:
            raise SettingError(f"{option(name)} does not go with {given}; leave it out.")


@command("view", selecting=FACTOR_GROUPS)
@_how_many
@click.option("--plus", metavar="WORD", multiple=True, help="Add this word's vector first.")
@click.option("--minus", metavar="WORD", multiple=True, help="Subtract this word's vector first.")
@typed_or_listed_words
@cluster_option
@_rows
@plot_option
@replace_option
@corpora_option
@splits_option
def neighbours(
    call: Call, words: Sequence[str], rows: bool, corpora: Sequence[str], **options: Any
) -> None:
    """Show the words nearest in meaning, by cosine."""
    models = find_models(call, corpora, options["split"], rows, options["plot"])
    call.show(cs.Answer.of_each(models, lambda each: each.neighbours.stream(words, **options)))


@command("view", selecting=FACTOR_GROUPS)
@_how_many
@typed_or_listed_words
@_rows
@corpora_option
@splits_option
def stability(
    call: Call, words: Sequence[str], rows: bool, corpora: Sequence[str], **options: Any
) -> None:
    """Show how far the splits agree on a word's neighbours."""
    models = find_models(call, corpora, options["split"], rows)
    call.show(cs.Answer.of_each(models, lambda each: each.stability.stream(words, **options)))


@command("view", selecting=FACTOR_GROUPS)
@click.argument("words", metavar="[WORD1 WORD2]", nargs=-1)
@click.option(
    "--pairs", metavar="FILE", type=PATH, help="Return each row of a file with its pair's cosine."
)
@click.option(
    "--words", "listed", metavar="FILE", type=PATH, help="Take all pairs among a file's words."
)
@click.option(
    "--texts", metavar="FILE", type=PATH, help="Like --pairs, for a file with pairs of sentences."
)
@_columns
@_encoding
@click.option("--by-split", is_flag=True, help="For a file, show each split and not their mean.")
@click.option("--matrix", is_flag=True, help="For --words, give each word a column.")
@click.option("--explain", is_flag=True, help="Show the shared contexts that make two words alike.")
@_how_many
@cluster_option
@_rows
@plot_option
@replace_option
@corpora_option
@splits_option
def similarity(
    call: Call,
    words: tuple[str, ...],
    pairs: str | None,
    listed: str | None,
    texts: str | None,
    columns: str | None,
    encoding: str | None,
    by_split: bool,
    matrix: bool,
    explain: bool,
    n: int,
    cluster: str | None,
    rows: bool,
    plot: str | None,
    replace: bool,
    corpora: tuple[str, ...],
    split: Labels,
) -> None:
    """Show the cosine of two words, or of the words or sentences in a file."""
    if sum(map(bool, (words, pairs, listed, texts))) != 1 or len(words) not in (0, 2):
        raise click.UsageError("Give two words, or --pairs FILE, --words FILE or --texts FILE.")
    if texts:
        _refuse("--texts", explain=explain, matrix=matrix, by_split=by_split)
        _refuse("--texts", cluster=cluster, rows=rows, plot=plot)
        stimuli = cs.read_stimuli(texts, 2, columns, encoding, sentences=True)
    elif listed:
        _refuse("--words", explain=explain, plot=plot)
        stimuli = cs.read_stimuli(listed, 1, columns, encoding)
    elif pairs:
        _refuse("--pairs", explain=explain, matrix=matrix)
        stimuli = cs.read_stimuli(pairs, 2, columns, encoding)
    else:
        _refuse("two words", matrix=matrix, columns=columns, encoding=encoding)
    if (explain and not plot) or matrix:
        _refuse("--explain" if explain else "--matrix", cluster=cluster)

    def ask(vectors: cs.Vectors) -> cs.Answer:
        options: dict[str, Any] = {
            "split": split,
            "cluster": cluster,
            "plot": plot,
            "replace": replace,
        }
        if texts:
            return vectors.similarity_of_texts.stream(stimuli, split=split)
        if listed:
            return vectors.similarity_of_words.stream(
                stimuli, split=split, by_split=by_split, matrix=matrix, cluster=cluster
            )
        if pairs:
            return vectors.similarity_of_pairs.stream(stimuli, by_split=by_split, **options)
        if not explain:
            return vectors.similarity.stream(words[0], words[1], **options)
        explanation = vectors.explain.stream(words[0], words[1], n, split)
        if plot:
            vectors.similarity.stream([words], **options)
        return explanation

    call.show(cs.Answer.of_each(find_models(call, corpora, split, rows, plot), ask))


@command("weight", selecting=("count",))
@click.argument("words", metavar="WORD...", nargs=-1, required=True)
@_how_many
@click.option(
    "--min-pairs",
    type=int,
    metavar="N",
    help="Leave out contexts that stood beside the word less often. Default: 5.",
)
@click.option("--every-measure", is_flag=True, help="Add a column for each association measure.")
@click.option("--side-by-side", is_flag=True, help="Give each corpus and split a column.")
@regroup_option
@corpora_option
@splits_option
def contexts(
    call: Call,
    words: tuple[str, ...],
    n: int,
    min_pairs: int | None,
    every_measure: bool,
    side_by_side: bool,
    regroup: bool,
    corpora: tuple[str, ...],
    split: Labels,
) -> None:
    """Show the contexts most strongly associated with a word.

    A phrase or a pattern, such as "civil war" or "walk*", is counted in the text as one word.
    """
    options: dict[str, Any] = {"n": n, "split": split, "min_pairs": min_pairs}
    wanted = call.only(*WEIGHT_GROUPS)
    if side_by_side or len(corpora) > 1:
        _refuse("corpora or splits side by side", every_measure=every_measure, regroup=regroup)
        matrices = call.store.find_matrices(corpora, split=split, **wanted)
        return call.show(cs.side_by_side.stream(matrices, words, **options))
    if regroup:
        options |= {name: wanted.pop(name, None) for name in _GROUPING}
    try:
        weights = call.store.find_weights(*corpora, split=None if regroup else split, **wanted)
    except SelectionError as error:
        if regroup or not _would_regroup(call.store, corpora, wanted):
            raise
        raise SelectionError(f"Add --regroup, which needs no new count. {error}") from None
    call.show(weights.contexts.stream(words, every_measure=every_measure, **options))


def _would_regroup(store: cs.Store, corpora: Sequence[str], wanted: dict[str, Any]) -> bool:
    """Whether only the grouping lacks counts, and the text is there to stand in for them."""

    def key(settings: dict[str, Any]) -> str | None:
        with suppress(SelectionError):
            return store.find_weights(*corpora, **settings).key
        return None

    whole = key({name: value for name, value in wanted.items() if name not in _GROUPING})
    return whole is not None and not key(wanted) and "near" in cs.abilities(store, whole).can


@command(selecting=("count",))
@partial(typed_or_listed_words, is_optional=True)
@limit_option
@click.option("--ngrams", default=1, metavar="N", help="List sequences of so many words.")
@click.option("--match-case", is_flag=True, help="Count only what is written in the same case.")
@plot_option
@replace_option
@corpora_option
@splits_option
def frequency(call: Call, words: Sequence[str], corpora: Sequence[str], **options: Any) -> None:
    """Show how often words or patterns occur in each corpus and split, or list the commonest.

    A pattern is a quoted phrase, in whose words * stands for any letters, ? for one, and a|b for
    either. With -n, the words that match are listed one by one.
    The text is read as the options say, in the splits of its last build unless others are given.
    """
    options |= call.settings
    call.show(cs.frequency.stream(call.store, *words, corpus=corpora or None, **options))


@command(selecting=FACTOR_GROUPS)
@plot_option
@replace_option
@corpora_option
@splits_option
def spectrum(
    call: Call, plot: str | None, replace: bool, corpora: tuple[str, ...], split: Labels
) -> None:
    """Show the singular values."""

    def ask(vectors: cs.Vectors) -> cs.Answer:
        # Splits that share a space have the same values.
        own = None if vectors.settings.get("space") == "shared" else split
        return vectors.factors.singular_values.stream(own, plot=plot, replace=replace)

    call.show(cs.Answer.of_each(find_models(call, corpora, split, plot=plot), ask))

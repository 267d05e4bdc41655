"""Commands that compute whatever they need."""

import click

import corpusstore as cs
from corpusstore.cli.completion import complete_corpus
from corpusstore.cli.options import FACTOR_GROUPS, Call, command
from corpusstore.cli.output import show_details

_inputs = click.argument(
    "inputs",
    metavar="INPUT...",
    nargs=-1,
    required=True,
    type=click.Path(readable=False, allow_dash=True),
)
_into = click.option(
    "--into", metavar="STORE", help="Store the result there, and only read from --store."
)
_names = click.argument(
    "names", metavar="NAME...", nargs=-1, required=True, shell_complete=complete_corpus
)
name_option = click.option(
    "--name", metavar="NAME", help="What to call the corpus. Default: after the input."
)
replace_name_option = click.option(
    "--replace", is_flag=True, help="Move a name that stands for other content."
)


@command("ingest", *FACTOR_GROUPS)
@_inputs
@name_option
@replace_name_option
def build(call: Call, inputs: tuple[str, ...], name: str | None, replace: bool) -> None:
    """From text to word vectors: ingest, count and svd.

    Queries take the options of a corpus's last build for those that they leave out.

    INPUT is a file, folder, glob, catalog name, or - for standard input. It may be compressed.
    """
    vectors = cs.build(call.store, *inputs, name=name, replace=replace, **call.settings)
    _report(call, call.store.corpus(vectors.name), vectors.weights, vectors.factors)


@command("ingest")
@_inputs
@name_option
@replace_name_option
def ingest(call: Call, inputs: tuple[str, ...], name: str | None, replace: bool) -> None:
    """Tokenise text and store it as a corpus.

    INPUT is a file, folder, glob, catalog name, or - for standard input. It may be compressed.
    """
    _report(call, cs.ingest(call.store, *inputs, name=name, replace=replace, **call.settings))


@command("count")
@_names
@_into
def count(call: Call, names: tuple[str, ...], into: str | None) -> None:
    """Count which words of a stored corpus occur near which.

    Several names make a hybrid such as wiki+books, to which each adds the same weight of pairs.
    """
    _report(call, cs.count(call.store.corpora(*names), store=into, **call.settings))


@command(*FACTOR_GROUPS)
@_names
@_into
def svd(call: Call, names: tuple[str, ...], into: str | None) -> None:
    """Weight and factorise a corpus's counts, counting first if need be."""
    _report(call, *cs.svd_by_name(call.store, *names, into=into, **call.settings))


def _report(call: Call, *made: cs.Corpus | cs.Counts | cs.Weights | cs.Factors) -> None:
    """What was made. Its provenance is left to `info`."""
    show_details([each.summary() for each in made], call.output)

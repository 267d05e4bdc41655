"""Commands that compute whatever they need."""

from contextlib import suppress

import click

from corpusstore.api import ingesting, stages
from corpusstore.api.handles import Corpus, Handle, Labelled
from corpusstore.cli.completion import complete_corpus
from corpusstore.cli.options import Call, command
from corpusstore.cli.output import show_details
from corpusstore.errors import SelectionError
from corpusstore.selection import descriptions
from corpusstore.selection.groups import FACTOR_GROUPS
from corpusstore.selection.subjects import keys_of
from corpusstore.settings import CountSettings, Resources
from corpusstore.text.settings import IngestSettings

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
_name = click.option(
    "--name", metavar="NAME", help="What to call the corpus. Default: after the input."
)
_replace = click.option(
    "--replace", is_flag=True, help="Move a name that stands for other content."
)


@command(IngestSettings, *FACTOR_GROUPS)
@_inputs
@_name
@_replace
def build(call: Call, inputs: tuple[str, ...], name: str | None, replace: bool) -> None:
    """From text to word vectors: ingest, count and svd.

    Queries take the options of a corpus's last build for those that they leave out.

    INPUT is a file, folder, glob, catalog name, or - for standard input. It may be compressed.
    """
    _report(call, *stages.build_stages(call.store, inputs, name, replace, call.settings))


@command(IngestSettings)
@_inputs
@_name
@_replace
def ingest(call: Call, inputs: tuple[str, ...], name: str | None, replace: bool) -> None:
    """Tokenise text and store it as a corpus.

    INPUT is a file, folder, glob, catalog name, or - for standard input. It may be compressed.
    """
    _report(
        call, ingesting.ingest(call.store, *inputs, name=name, replace=replace, **call.settings)
    )


@command(CountSettings)
@_names
@_into
def count(call: Call, names: tuple[str, ...], into: str | None) -> None:
    """Count which words of a stored corpus occur near which.

    Several names make a hybrid such as wiki+books, to which each adds the same weight of pairs.
    """
    _report(call, stages.count(_corpora(call, names), store=into, **call.settings))


@command(*FACTOR_GROUPS)
@_names
@_into
def svd(call: Call, names: tuple[str, ...], into: str | None) -> None:
    """Weight and factorise a corpus's counts, counting first if need be."""
    call.settings.update(stages.check_settings(call.settings))
    try:
        corpora = _corpora(call, names)
    except SelectionError:
        # Imported and published counts have no text, so the options choose among them.
        if len(names) > 1:
            raise
        counts = call.store.find_counts(names[0], **call.only(CountSettings))
    else:
        counting = call.only(CountSettings, Resources)
        stored = stages.stored_counts(corpora, counting) if into else None
        counts = stored or stages.count(corpora, store=into, **counting)
    _report(call, counts, stages.factorise(counts, call.settings, into))


def _corpora(call: Call, names: tuple[str, ...]) -> list[Corpus]:
    """A hybrid's own name stands for its corpora."""
    stored = keys_of(call.store.location, None)
    if len(names) == 1 and "+" in names[0] and set(parts := names[0].split("+")) <= stored.keys():
        with suppress(SelectionError):
            return [call.store.corpus(names[0])]
        names = tuple(parts)
    return [call.store.corpus(name) for name in names]


def _report(call: Call, *made: Handle) -> None:
    """What was made. Its provenance is left to `info`."""
    records = []
    for each in made:
        records.append(
            {"corpus": each.name, "kind": each.result.kind} | descriptions.facts(each.result)
        )
        if isinstance(each, Labelled) and len(each.splits) > 1:
            records[-1]["splits"] = len(each.splits)
    show_details(records, call.output)

"""The command that writes files for other tools."""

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
    corpus_option,
    option,
    split_option,
)
from corpusstore.errors import SettingError


@command("view", selecting=FACTOR_GROUPS)
@click.argument("kind", type=click.Choice(["counts", "weights", "vectors"]))
@click.argument("file", type=PATH)
@click.option(
    "--format",
    type=click.Choice(cs.list_choices("export")),
    help="Default: the one that the suffix names.",
)
@click.option(
    "--align-to", metavar="SPLIT|CORPUS[:SPLIT]", help="Turn the vectors onto the axes of this one."
)
@click.option("--replace", is_flag=True, help="Overwrite FILE.")
@corpus_option
@split_option
def export(call: Call, kind: str, file: str, corpus: str | None, **options: Any) -> None:
    """Write counts, weights or vectors to a file that other tools read.

    Counts and weights go to .csv, .parquet, .npz or .mtx. Vectors go to .txt or .bin (word2vec),
    .vec (fastText) or .glove.
    """
    find, groups = {
        "counts": (call.store.find_counts, ("count",)),
        "weights": (call.store.find_weights, WEIGHT_GROUPS),
        "vectors": (call.store.find_vectors, VECTOR_GROUPS),
    }[kind]
    if others := call.settings.keys() - call.only(*groups, "resources").keys():
        raise SettingError(f"{option(min(others))} does not apply to {kind}; leave it out.")
    source: Any = find(corpus, split=options["split"], **call.only(*groups))
    path = cs.export(source, file, **options)
    written = source.aligned(options["align_to"]) if options["align_to"] else source
    call.show(cs.Answer([{"file": str(path), "bytes": path.stat().st_size}], written.source))

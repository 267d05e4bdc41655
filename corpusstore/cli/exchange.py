"""Commands that exchange files with other tools."""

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


@command()
@click.argument("file", type=PATH)
@click.option("--name", help="What to call it. Default: the file's name.")
@click.option(
    "--format",
    type=click.Choice(cs.list_choices("import_file")),
    help="Default: by suffix and content.",
)
@click.option(
    "--rows",
    metavar="FILE",
    type=PATH,
    help="The words or row labels of a file that holds none, one a line.",
)
@click.option(
    "--columns",
    metavar="FILE",
    type=PATH,
    help="The column labels of .npz or .mtx, one a line.",
)
@click.option("--encoding", metavar="NAME", help="The encoding of its words. Default: utf-8.")
@click.option("--skip-bad", is_flag=True, help="Pass over broken lines of vectors.")
@click.option("--replace", is_flag=True, help="Move a name that stands for other content.")
def import_(call: Call, file: str, **options: Any) -> None:
    """Store vectors or counts that another tool made.

    FILE is a path, URL or catalog name, in a format that `export` writes, or a table or matrix
    from R, pandas, NumPy or MATLAB.
    """
    made = cs.import_file(call.store, file, **options, **call.only("resources"))
    about = {
        "corpus": made.name,
        "kind": made.summary()["kind"],
        "format": made.settings["imported"],
    }
    call.show(cs.Answer([about | {"contents": made.contents}]))

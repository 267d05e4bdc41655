"""Commands that exchange files with other tools."""

from typing import Any

import click

from corpusstore.api.exchange import exporting, importing
from corpusstore.cli.options import PATH, Call, command, corpus_option, split_option
from corpusstore.cli.output import show
from corpusstore.errors import SettingError
from corpusstore.selection import descriptions
from corpusstore.selection.groups import FACTOR_GROUPS, VECTOR_GROUPS, WEIGHT_GROUPS
from corpusstore.settings import CountSettings, Resources, ViewSettings, option
from corpusstore.vectors.writing import LAYOUTS


@command(ViewSettings, selecting=FACTOR_GROUPS)
@click.argument("kind", type=click.Choice(["counts", "weights", "vectors"]))
@click.argument("file", type=PATH)
@click.option(
    "--format",
    type=click.Choice([*LAYOUTS, *exporting.MATRIX_WRITERS]),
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
        "counts": (call.store.find_counts, (CountSettings,)),
        "weights": (call.store.find_weights, WEIGHT_GROUPS),
        "vectors": (call.store.find_vectors, VECTOR_GROUPS),
    }[kind]
    if others := call.settings.keys() - call.only(*groups, Resources).keys():
        raise SettingError(f"{option(min(others))} does not apply to {kind}; leave it out.")
    source: Any = find(corpus, split=options["split"], **call.only(*groups))
    path = exporting.export(source, file, **options)
    align_to = options["align_to"]
    call.answer(
        [{"file": str(path), "bytes": path.stat().st_size}],
        (source.aligned(align_to) if align_to else source).source,
    )


@command()
@click.argument("file", type=PATH)
@click.option("--name", help="What to call it. Default: the file's name.")
@click.option(
    "--format", type=click.Choice(importing.FORMATS), help="Default: by suffix and content."
)
@click.option(
    "--rows",
    metavar="FILE",
    type=PATH,
    help="The row labels of .npz, .mtx or .mat, one a line.",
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

    FILE is a path, URL or catalog name, in a format that `export` writes, or a MATLAB matrix.
    """
    made = importing.import_file(call.store, file, **options, **call.only(Resources))
    about = {"corpus": made.name, "kind": made.result.kind, "format": made.settings["imported"]}
    show([about | {"contents": descriptions.contents(made.result)}], call.output)

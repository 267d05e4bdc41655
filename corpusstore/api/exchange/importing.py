"""Storing counts and vectors that other tools made."""

from __future__ import annotations

import os
from collections.abc import Generator, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from tempfile import gettempdir
from typing import Any

from corpusstore.api.destinations import StoreLike
from corpusstore.api.exchange.exporting import MATRIX_WRITERS, SUFFIXES, label_files
from corpusstore.api.exchange.files import InputFile
from corpusstore.api.exchange.naming import NamedImport
from corpusstore.api.handles import Counts, Factors, Vectors
from corpusstore.api.inputs import default_name
from corpusstore.api.store import open_store
from corpusstore.catalog.lookup import reader_of
from corpusstore.catalog.names import PathLike, could_be_name
from corpusstore.errors import InputError, SettingError
from corpusstore.matrix.files import dense, numbered, tables
from corpusstore.matrix.files.cells import CellBatch, LabelNumbers
from corpusstore.settings import Resources, takes
from corpusstore.storage import hierarchy, names
from corpusstore.storage.addresses import public
from corpusstore.storage.kinds import CountsResult, FactorsResult
from corpusstore.text.documents import OpenFile
from corpusstore.text.settings import IngestSettings
from corpusstore.vectors import arrays
from corpusstore.vectors.reading import (
    READERS,
    VectorBatch,
    detect_format,
    own_labels_error,
    read_table,
)
from corpusstore.vectors.writing import LAYOUTS

FORMATS = *LAYOUTS, "vector-table", "npy", "matlab", *MATRIX_WRITERS
# Vector files are told apart by what they hold.
_BY_SUFFIX = {suffix: name for suffix, name in SUFFIXES.items() if name in MATRIX_WRITERS} | {
    ".tsv": "csv",
    ".mat": "matlab",
}


@takes(Resources)
def import_file(
    store: StoreLike,
    path: PathLike,
    *,
    name: str | None = None,
    format: str | None = None,
    rows: PathLike | None = None,
    columns: PathLike | None = None,
    encoding: str | None = None,
    skip_bad: bool = False,
    replace: bool = False,
    **settings: Any,
) -> Counts | Vectors:
    """Store a file of vectors or counts under `name`. `path` may be a URL or a catalog name.

    `rows` and `columns` are files with a label a line, for formats that hold none. `skip_bad`
    passes over broken lines of vectors, and `replace` moves a name that stands for other content.

    >>> import_file("work.zarr", "glove.6B.300d.txt", name="glove").neighbours("king")
    """
    given, resources = os.fspath(path), Resources.among(settings)
    names.check_name(name := default_name([given]) if name is None else name)
    asked = {"format": format, "rows": rows, "columns": columns, "encoding": encoding}
    options = _catalog_options(given) | {key: value for key, value in asked.items() if value}
    reading = IngestSettings.among(
        {"format": "text", "encoding": options.get("encoding"), "skip_bad": skip_bad}
    )
    file = InputFile.at(given, reading, resources.quiet, "vectors", "counts")
    chosen = options.get("format") or _format_by_suffix(file)
    if chosen not in (None, *FORMATS):
        raise SettingError(f"--format must be one of {', '.join(FORMATS)}, not {chosen!r}.")
    location = open_store(store).location
    hierarchy.prepare(location)
    named = NamedImport(location, name, replace)
    if chosen in MATRIX_WRITERS:
        if skip_bad:
            raise SettingError("--skip-bad applies only to vectors; leave it out.")
        return Counts(name, _import_counts(file, chosen, options, named, resources))
    return Factors(name, _import_vectors(file, chosen, options, named)).vectors()


def _format_by_suffix(file: InputFile) -> str | None:
    """The suffix decides, but tables and NumPy's archives may hold either vectors or counts."""
    path = file.source.path
    by_suffix = map(_BY_SUFFIX.get, Path(path.lower()).suffixes[-2:][::-1])
    chosen = next(filter(None, by_suffix), None)
    if chosen == "npz" and arrays.npz_arrays(path)[0]:
        return "npy"
    if chosen == "parquet" and arrays.parquet_columns(path):
        return "vector-table"
    if chosen == "csv" and file.source.size is not None:
        with file.opened() as reading:
            layout, _ = dense.open_table(reading)
        if layout and layout.holds_vectors:
            return "vector-table"
    return chosen


def _catalog_options(given: str) -> dict[str, Any]:
    options = reader_of(given)
    for key, value in options.items():
        is_known = key in ("format", "encoding", "rows", "columns") and isinstance(value, str)
        # An entry must not choose a file of this machine, whose lines would then be stored.
        if not is_known or (key in ("rows", "columns") and not could_be_name(value)):
            raise InputError(
                f"{public(given)}: `reader` takes format, encoding, and catalog names as rows and "
                "columns; mend the entry."
            )
    return options


def _import_vectors(
    file: InputFile, chosen: str | None, options: dict[str, Any], named: NamedImport
) -> FactorsResult:
    from corpusstore.compute.progress import Bar
    from corpusstore.compute.scratch import Scratch
    from corpusstore.compute.scratch_folders import TemporaryFolder
    from corpusstore.vectors.imported import gather_vectors

    # Nothing here runs as a graph, and a `Run` would add the time that it takes to import Dask.
    label, parent = file.source.path, named.location.folder or Path(gettempdir())
    with closing(TemporaryFolder(parent)) as folder, closing(Bar(file.quiet)) as bar:
        if "columns" in options:
            raise SettingError("The components of vectors have no labels; leave out --columns.")
        if batches := _read_arrays(file, chosen, options):
            contents = gather_vectors(batches, Scratch(folder), label)
        else:
            with file.opened(bar.advance) as reading:
                chosen = chosen or detect_format(reading)
                bar.begin("Importing vectors", file.source.size)
                batches = _read_stream(file, reading, chosen, options)
                contents = gather_vectors(batches, Scratch(folder), label)
        assert chosen is not None
        result = named.result(FactorsResult, {"imported": chosen}, contents)
        with named.draft(result.kind, chosen) as draft:
            bar.begin("Storing the vectors", result.u.size * result.u.dtype.itemsize)
            return named.commit(draft, draft.copy(result, bar.advance))


def _read_arrays(
    file: InputFile, chosen: str | None, options: dict[str, Any]
) -> Iterator[VectorBatch] | None:
    """The vectors, if the format is one that a library reads from the file's path."""
    path, rows = file.source.path, options.get("rows")
    suffix = Path(path).suffix.lower()
    if chosen == "matlab":
        return arrays.read_matlab(path, file.labels(rows, "--rows"))
    if (chosen, suffix) == ("npy", ".npz"):
        lists = arrays.npz_arrays(path)[1]
        own = numbered.npz_labels(path, lists[0]) if len(lists) == 1 and not rows else None
        return arrays.read_npz(path, own or file.labels(rows, "--rows"))
    if (chosen, suffix) == ("vector-table", ".parquet"):
        _refuse_labels(options)
        return arrays.read_parquet(path)
    return None


def _read_stream(
    file: InputFile, reading: OpenFile, chosen: str, options: dict[str, Any]
) -> Iterator[VectorBatch]:
    rows = options.get("rows")
    if chosen == "npy":
        return arrays.read_npy(reading, file.labels(rows, "--rows"))
    if chosen == "vector-table" or (chosen == "glove" and rows):
        return read_table(reading, partial(file.labels, rows, "--rows") if rows else None)
    _refuse_labels(options)
    return READERS[chosen](reading)


def _import_counts(
    file: InputFile,
    chosen: str,
    options: dict[str, Any],
    named: NamedImport,
    resources: Resources,
) -> CountsResult:
    from corpusstore.compute.run import Run
    from corpusstore.matrix.files.imported import has_sides, store_cells

    path = file.source.path
    if chosen in ("csv", "parquet"):
        _refuse_labels(options)
        axes = LabelNumbers()
    else:
        axes = LabelNumbers({"all": 0}, *(_axis(file, chosen, options, side) for side in (0, 1)))

    def cells(run: Run) -> Generator[CellBatch, None, None]:
        run.begin("Reading counts", file.source.size)
        if chosen in ("npz", "parquet"):
            yield from (numbered.read_npz if chosen == "npz" else tables.read_parquet)(path, axes)
            return
        with file.opened(run.advance) as reading:
            yield from (tables.read_csv if chosen == "csv" else numbered.read_market)(reading, axes)

    # The file is read in this process, so a cluster would have nothing to do.
    local = Resources(resources.memory, resources.workers, resources.quiet)
    with (
        named.draft("counts", chosen) as draft,
        Run(local, named.location.folder) as run,
    ):
        with closing(cells(run)) as batches:
            contents = store_cells(batches, axes, run, path)
        sides = {"side": "separate"} if has_sides(axes.contexts) else {}
        result = named.result(CountsResult, {"imported": chosen} | sides, contents)
        return named.commit(draft, draft.write(result, run))


def _axis(file: InputFile, chosen: str, options: dict[str, Any], side: int) -> dict[str, int]:
    """The labels that were given, or else those that `export` writes."""
    option, array = (("rows", "targets"), ("columns", "contexts"))[side]
    given, beside = options.get(option), label_files(Path(file.source.path))[side]
    own = numbered.npz_labels(file.source.path, array) if chosen == "npz" and not given else None
    words = own or file.labels(given or (beside if beside.exists() else None), f"--{option}")
    numbers = {word: i for i, word in enumerate(words)}
    if odd := [word for i, word in enumerate(words) if not word or numbers[word] != i]:
        problem = f"{odd[0]!r} twice" if odd[0] else "an empty one"
        raise InputError(f"The labels of the {option} hold {problem}; correct them.")
    return numbers


def _refuse_labels(options: dict[str, Any]) -> None:
    if "rows" in options or "columns" in options:
        raise own_labels_error()

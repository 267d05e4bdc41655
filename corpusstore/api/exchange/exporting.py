"""Writing results to files that other tools read."""

import os
from collections.abc import Callable, Collection, Sequence
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from corpusstore.api.handles import Matrix, SplitLabel, Vectors
from corpusstore.catalog.names import PathLike
from corpusstore.errors import SettingError, StoreError
from corpusstore.matrix.counts import SplitMatrix
from corpusstore.matrix.files import numbered, tables
from corpusstore.matrix.labels import Labels
from corpusstore.selection.splits import choose_split
from corpusstore.storage.addresses import is_url, public
from corpusstore.storage.outputs import Writers, write_files
from corpusstore.vectors.writing import LAYOUTS, write_vectors

SUFFIXES = {
    ".txt": "word2vec",
    ".bin": "word2vec-binary",
    ".vec": "fasttext",
    ".glove": "glove",
    ".csv": "csv",
    ".parquet": "parquet",
    ".npz": "npz",
    ".mtx": "matrix-market",
}
MATRIX_WRITERS: dict[str, Callable[[BinaryIO, Labels, Sequence[SplitMatrix]], None]] = {
    "csv": tables.write_csv,
    "parquet": tables.write_parquet,
    "npz": numbered.write_npz,
    "matrix-market": numbered.write_market,
}
FORMATS = *LAYOUTS, *MATRIX_WRITERS
_WITH_SPLITS = "csv", "parquet"


def export(
    source: Matrix | Vectors,
    path: PathLike,
    *,
    format: str | None = None,
    split: SplitLabel = None,
    align_to: Any = None,
    replace: bool = False,
) -> Path:
    """Write counts or weights (.csv, .parquet, .npz, .mtx), or vectors (.txt, .bin, .vec, .glove).

    Only CSV and Parquet hold several splits. `align_to` turns vectors onto the axes of another
    split or corpus, as `Vectors.aligned` does. The file appears only once it is whole. `replace`
    lets it take the place of a file of that name.

    >>> export(counts, "counts.csv")
    """
    if is_url(os.fspath(path)):
        raise SettingError(f"Cannot export to {public(os.fspath(path))}; give a local path.")
    path = Path(os.path.expanduser(path))
    if isinstance(source, Vectors):
        chosen = _format(path, format, "Vectors", LAYOUTS)
        vectors = source if align_to is None else source.aligned(align_to)
        writers = _vector_writers(vectors, path, chosen, split)
    elif not isinstance(source, Matrix):
        raise SettingError(
            f"Cannot export a {type(source).__name__}; give counts, weights or vectors."
        )
    elif align_to is not None:
        raise SettingError("--align-to applies only to vectors; leave it out.")
    else:
        chosen = _format(path, format, type(source).__name__, MATRIX_WRITERS)
        writers = _matrix_writers(source, path, chosen, split)
    # Label files are replaced only along with their matrix, since nobody has named them.
    if not path.exists() and (taken := [each for each in writers if each.exists()]):
        raise StoreError(f"{taken[0]} exists, and the labels would go there; choose another file.")
    write_files(writers, replace)
    return path


def label_files(path: Path) -> tuple[Path, Path]:
    """Where the row and column labels of a Matrix Market file lie."""
    stem = path.name.rpartition(".mtx")[0] or path.stem
    return path.with_name(f"{stem}.rows.txt"), path.with_name(f"{stem}.columns.txt")


def _format(path: Path, asked: str | None, what: str, formats: Collection[str]) -> str:
    if asked is not None and asked not in formats:
        raise SettingError(f"{what} take --format {', '.join(formats)}; not {asked!r}.")
    if (chosen := asked or SUFFIXES.get(path.suffix.lower(), "")) not in formats:
        known = ", ".join(suffix for suffix, name in SUFFIXES.items() if name in formats)
        raise SettingError(f"{what} are exported as {known}; end {path} so, or give --format.")
    return chosen


def _vector_writers(vectors: Vectors, path: Path, chosen: str, split: SplitLabel) -> Writers:
    part = choose_split(vectors.parts(split), None)
    shape = int(np.count_nonzero(part.frequent_enough)), part.dims
    return {
        path: lambda file: write_vectors(file, LAYOUTS[chosen], vectors.targets, part.blocks, shape)
    }


def _matrix_writers(matrix: Matrix, path: Path, chosen: str, split: SplitLabel) -> Writers:
    parts = matrix.parts(split)
    if chosen not in _WITH_SPLITS:
        parts = [choose_split(parts, None)]
    writers: dict[Path, Any] = {
        path: lambda file: MATRIX_WRITERS[chosen](file, matrix.labels, parts)
    }
    if chosen == "matrix-market":
        labels = matrix.targets, matrix.context_labels
        for each, words in zip(label_files(path), labels, strict=True):
            writers[each] = partial(_write_labels, words)
    return writers


def _write_labels(words: Sequence[str], file: BinaryIO) -> None:
    if odd := next((word for word in words if "\n" in word or "\r" in word), None):
        raise SettingError(f"The label {odd!r} does not fit on one line; export as .npz instead.")
    file.write("".join(f"{word}\n" for word in words).encode())

"""Writing results to files that other tools read."""

import os
import re
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import TextIO

import numpy as np

from corpusstore.api.handles import Matrix, SplitLabel, Vectors
from corpusstore.api.inputs import PathLike
from corpusstore.api.selection import choose_split
from corpusstore.errors import SettingError, StoreError
from corpusstore.matrix.counts import SplitMatrix
from corpusstore.matrix.labels import Labels
from corpusstore.matrix.rows import Rows
from corpusstore.vectors.word2vec import write_word2vec


def export(
    source: Matrix | Vectors, path: PathLike, *, split: SplitLabel = None, replace: bool = False
) -> Path:
    """Write counts or weights as .csv, or one split's vectors as word2vec .txt.

    The file appears only once it is whole. An existing one is kept unless `replace` is set.

    >>> export(counts, "counts.csv")
    """
    path = Path(os.path.expanduser(path))
    if isinstance(source, Vectors):
        part = choose_split(source.parts(split), None)
        with _new_file(path, "vectors", ".txt", replace) as file:
            write_word2vec(file, source.targets, part)
    elif isinstance(source, Matrix):
        parts = source.parts(split)
        with _new_file(path, type(source).__name__.lower(), ".csv", replace) as file:
            _write_cells(file, source.labels, parts)
    else:
        raise SettingError(
            f"Cannot export a {type(source).__name__}; give counts, weights or vectors."
        )
    return path


def csv_field(text: str) -> str:
    """`text` as one CSV field, which no spreadsheet takes for a formula."""
    if text.startswith(("=", "+", "-", "@", "\t", "\r")):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if re.search(r'[",;\s]', text) else text


def _write_cells(file: TextIO, labels: Labels, splits: Sequence[SplitMatrix]) -> None:
    """Each label is quoted once, and not once for each cell as the csv module would."""
    contexts = np.array([csv_field(context) + "," for context in labels.contexts], object)
    file.write("split,target,context,value\n")
    for split in splits:
        for rows in _slices(split):
            distinct, places = np.unique(rows.values, return_inverse=True)
            values = np.array([f"{value}\n" for value in distinct.tolist()], object)
            fields = np.empty((len(places), 3), object)
            for row, (first, last) in enumerate(pairwise(rows.indptr.tolist()), rows.start):
                fields[first:last, 0] = (
                    f"{csv_field(split.label)},{csv_field(labels.targets[row])},"
                )
            fields[:, 1], fields[:, 2] = contexts[rows.columns], values[places]
            file.write("".join(fields.ravel().tolist()))


def _slices(split: SplitMatrix) -> Iterator[Rows]:
    """A few rows at a time: as Python strings, a whole block would take hundreds of megabytes."""
    for counts in map(split.counts, split.blocks):
        starts = counts.start + np.flatnonzero(np.diff(counts.indptr[:-1] >> 16, prepend=-1))
        for span in pairwise([*starts.tolist(), counts.stop]):
            yield split.weigh(counts.between(*span))


@contextmanager
def _new_file(path: Path, kind: str, suffix: str, replace: bool) -> Iterator[TextIO]:
    if path.suffix.lower() != suffix:
        raise SettingError(f"{kind.capitalize()} are exported as {suffix}; end {path} in that.")
    if path.exists() and not replace:
        raise StoreError(f"{path} exists; choose another file, or add --replace.")
    staged = path.with_name(f".{uuid.uuid4().hex}{suffix}")
    try:
        with staged.open("x", encoding="utf-8", newline="") as file:
            yield file
        staged.replace(path)
    except OSError as error:
        raise StoreError(f"Cannot write {path}: {error.strerror}.") from None
    finally:
        staged.unlink(missing_ok=True)

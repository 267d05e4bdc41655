"""Vectors in files of arrays: NumPy's, MATLAB's and Parquet."""

import zipfile
from collections.abc import Iterator
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from corpusstore.errors import InputError
from corpusstore.matrix.files.numbered import array_header
from corpusstore.tables.frames import numbered_columns
from corpusstore.text.documents import PIECE, OpenFile, file_errors
from corpusstore.vectors.reading import MAX_DIMS, VectorBatch, with_words


def read_npy(file: OpenFile, words: list[str]) -> Iterator[VectorBatch]:
    return with_words(_read_matrix(file.stream, file.label), words, file.label)


def _read_matrix(stream: IO[bytes], label: str) -> Iterator[NDArray[np.float32]]:
    """A few rows at a time. Nothing is unpickled."""
    try:
        shape, is_by_column, dtype = array_header(stream)
    except ValueError:
        shape, is_by_column, dtype = (), False, np.dtype(object)
    if len(shape) != 2 or dtype.kind not in "fiu" or not 0 < shape[1] <= MAX_DIMS:
        raise InputError(f"{label} is not a matrix of numbers; write one with numpy.save.")
    # A row of a matrix that is stored by column lies all over the file.
    step = max(shape[0] if is_by_column else PIECE // shape[1], 1)
    for start in range(0, shape[0], step):
        rows = min(step, shape[0] - start)
        size, content = rows * shape[1] * dtype.itemsize, bytearray()
        while len(content) < size and (piece := stream.read(min(size - len(content), 8 * PIECE))):
            content += piece
        if len(content) < size:
            raise InputError(f"{label} is cut short; get it again.")
        values = np.frombuffer(content, dtype).reshape(rows, -1, order="F" if is_by_column else "C")
        for part in np.array_split(values, max(values.size // PIECE, 1)):
            yield _narrowed(part)


def _narrowed(values: NDArray[Any]) -> NDArray[np.float32]:
    with np.errstate(over="ignore"):  # What is too large is refused when it is stored.
        return np.ascontiguousarray(values, np.float32)


def npz_arrays(path: str) -> tuple[list[str], list[str]]:
    """The names of the dense matrices in a file of `numpy.savez`, and those of its word lists."""
    matrices, lists = [], []
    with file_errors(path), zipfile.ZipFile(path) as archive:
        for member in archive.namelist():
            try:
                with archive.open(member) as stream:
                    shape, _, dtype = array_header(stream)
            except (RuntimeError, ValueError):
                continue
            if len(shape) == 2 and dtype.kind in "fiu" and member != "coords.npy":
                matrices.append(member.removesuffix(".npy"))
            elif len(shape) == 1 and dtype.kind in "US":
                lists.append(member.removesuffix(".npy"))
    return matrices, lists


def read_npz(path: str, words: list[str]) -> Iterator[VectorBatch]:
    if len(matrices := npz_arrays(path)[0]) != 1:
        raise InputError(f"{path} holds {len(matrices)} matrices; save the vectors alone.")
    with (
        file_errors(path),
        zipfile.ZipFile(path) as archive,
        archive.open(f"{matrices[0]}.npy") as stream,
    ):
        yield from with_words(_read_matrix(stream, path), words, path)


def read_matlab(path: str, words: list[str]) -> Iterator[VectorBatch]:
    """The one matrix of a .mat file, whose rows are `words`."""
    from scipy.io import loadmat
    from scipy.sparse import issparse

    try:
        found = [value for name, value in loadmat(path).items() if not name.startswith("__")]
    except Exception:  # SciPy raises a dozen types for a damaged file.
        raise InputError(f"Cannot read {path}; save it in MATLAB's format 7 or older.") from None
    if [(each.ndim, each.shape[0], each.dtype.kind in "fiu") for each in found] != [
        (2, len(words), True)
    ]:
        raise InputError(f"{path} must hold one matrix, with a row for each of {len(words)} words.")
    yield words, _narrowed(found[0].toarray() if issparse(found[0]) else found[0])


def parquet_columns(path: str) -> tuple[str, list[str]] | None:
    """The column of words, and the column of lists or the numbered columns, if it has those."""
    from pyarrow import ArrowException, types
    from pyarrow.parquet import read_schema

    try:
        schema = read_schema(path)
    except (ArrowException, OSError):
        return None
    kinds = {each.name: each.type for each in schema}
    words = [name for name in kinds if "string" in str(kinds[name]) and not kinds[name].num_fields]
    lists = [name for name in kinds if "list" in str(kinds[name]) and name not in words]
    numbered = [schema.names[column] for column in numbered_columns(schema.names)]
    if not all(
        types.is_floating(kinds[name]) or types.is_integer(kinds[name]) for name in numbered
    ):
        numbered = []
    values = numbered if len(numbered) > 1 else lists if len(lists) == 1 else []
    return (words[0], values) if len(words) == 1 and values else None


def read_parquet(path: str) -> Iterator[VectorBatch]:
    from pyarrow import ArrowException
    from pyarrow.parquet import ParquetFile

    error = InputError(
        f"{path} is damaged, or lacks a word and a whole vector in some row; check the file."
    )
    if not (columns := parquet_columns(path)):
        raise error
    word, names = columns
    dims = set()
    try:
        with ParquetFile(path, pre_buffer=False) as file:
            for batch in file.iter_batches(1024, columns=[word, *names]):
                arrays = [batch[name].to_numpy(zero_copy_only=False) for name in names]
                vectors = np.stack(arrays, 1) if len(names) > 1 else np.stack(arrays[0])
                dims.add(vectors.shape[1:])
                if len(dims) > 1 or vectors.ndim != 2 or batch[word].null_count:
                    raise error
                yield batch[word].to_pylist(), _narrowed(vectors)
    except (ArrowException, OSError, ValueError):
        raise error from None

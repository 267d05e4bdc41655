"""Matrix files that number their rows and columns: SciPy's .npz, and Matrix Market."""

import io
import re
import shutil
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, BinaryIO

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from corpusstore.errors import InputError
from corpusstore.matrix.counts import SplitMatrix
from corpusstore.matrix.files.cells import CELLS_IN_BATCH, CellBatch, LabelNumbers, slices
from corpusstore.matrix.labels import Labels
from corpusstore.text.documents import OpenFile, file_errors

_BANNER = re.compile(
    rb"%%MatrixMarket\s+matrix\s+coordinate\s+(real|double|(?:unsigned-)?integer|pattern)"
    rb"\s+(general|symmetric)\s*\n"
    rb"(?:[ \t]*(?:%.*)?\n)*[ \t]*(\d{1,18})[ \t]+(\d{1,18})[ \t]+(\d{1,18})[ \t]*\n",
    re.IGNORECASE,
)
# Room for the digits of a number of cells, which is known only at the end.
_SIZES_WIDTH = 64


def write_npz(file: BinaryIO, labels: Labels, splits: Sequence[SplitMatrix]) -> None:
    """What `scipy.sparse.load_npz` reads as CSR, with the arrays `targets` and `contexts`."""
    (split,) = splits
    lengths, dtype, folder = [np.zeros(1, np.int64)], np.dtype(np.int64), Path(file.name).parent
    # An array's header states its length, which for weights is known only at the end.
    with TemporaryFile(dir=folder) as indices, TemporaryFile(dir=folder) as data:
        for rows in map(split.weighted, split.blocks):
            dtype = np.result_type(rows.values, np.int64)
            lengths.append(np.diff(rows.indptr))
            indices.write(rows.columns.astype(np.int32).data)
            data.write(rows.values.astype(dtype).data)
        indptr = np.cumsum(np.concatenate(lengths))
        arrays = {
            "format": np.array(b"csr"),
            "_is_array": np.array(True),
            "shape": np.array(split.shape),
            "indptr": indptr.astype(np.int32) if indptr[-1] < 1 << 31 else indptr,
            "targets": labels.targets.astype(str),
            "contexts": labels.contexts.astype(str),
        }
        with zipfile.ZipFile(file, "w") as archive:
            for name, array in arrays.items():
                # Labels are padded to the longest, so they are worth compressing.
                member = zipfile.ZipInfo(f"{name}.npy")
                member.compress_type = zipfile.ZIP_DEFLATED
                with archive.open(member, "w", force_zip64=True) as stream:
                    npy.write_array(stream, array, allow_pickle=False)
            for name, spool, kind in ("indices", indices, np.dtype("i4")), ("data", data, dtype):
                header = {"descr": kind.str, "fortran_order": False, "shape": (int(indptr[-1]),)}
                with archive.open(f"{name}.npy", "w", force_zip64=True) as stream:
                    npy.write_array_header_1_0(stream, header)
                    spool.seek(0)
                    shutil.copyfileobj(spool, stream)


def write_market(file: BinaryIO, _labels: Labels, splits: Sequence[SplitMatrix]) -> None:
    import pyarrow as pa
    import pyarrow.csv

    (split,) = splits
    options = pyarrow.csv.WriteOptions(include_header=False, delimiter=" ", batch_size=1 << 16)
    cells, field, numbers = 0, "integer", np.arange(1, split.shape[0] + 1)
    file.seek(room := len("%%MatrixMarket matrix coordinate integer general\n") + _SIZES_WIDTH)
    for rows in slices(split):
        cells += len(rows.values)
        field = "real" if rows.values.dtype.kind == "f" else field
        table = pa.table([rows.by_cell(numbers), rows.columns + 1, rows.values], list("ijv"))
        pyarrow.csv.write_csv(table, file, options)
    sizes = f"\n{split.shape[0]} {split.shape[1]} {cells}\n"
    start = f"%%MatrixMarket matrix coordinate {field} general\n%"
    file.seek(0)
    file.write((start.ljust(room - len(sizes)) + sizes).encode())


def npz_labels(path: str, name: str) -> list[str] | None:
    """The labels in the array `name`, if the file has it."""
    with _open_npz(path) as archive:
        if f"{name}.npy" not in archive.namelist():
            return None
        return list(map(str, _read_array(archive, name).astype(str).tolist()))


def read_npz(path: str, axes: LabelNumbers) -> Iterator[CellBatch]:
    with _open_npz(path) as archive:
        layout = _read_array(archive, "format").astype(str).item()
        _check_shape(tuple(_read_array(archive, "shape").tolist()), axes, path)
        data = _read_array_in_batches(archive, "data")
        if layout == "coo":
            for cells in zip(
                _read_array_in_batches(archive, "row"),
                _read_array_in_batches(archive, "col"),
                data,
                strict=True,
            ):
                yield _cells(*cells, axes, path)
            return
        if layout not in ("csr", "csc"):
            raise InputError(f"{path} holds a {layout:.10} matrix; save it after .tocsr().")
        indptr, reached = _read_array(archive, "indptr"), 0
        for minor, values in zip(_read_array_in_batches(archive, "indices"), data, strict=True):
            major = np.searchsorted(indptr, reached + np.arange(len(minor)), "right") - 1
            reached += len(minor)
            rows, columns = (major, minor) if layout == "csr" else (minor, major)
            yield _cells(rows, columns, values, axes, path)
        if reached != indptr[-1] or (indptr[1:] < indptr[:-1]).any():
            raise ValueError


@contextmanager
def _open_npz(path: str) -> Iterator[zipfile.ZipFile]:
    try:
        with file_errors(path), zipfile.ZipFile(path) as archive:
            yield archive
    except InputError:
        raise
    except (LookupError, RuntimeError, TypeError, ValueError):
        raise InputError(
            f"{path} is damaged, or not a sparse matrix of plain numbers and strings; "
            "write it with scipy.sparse.save_npz."
        ) from None


def array_header(stream: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    """The shape of an array in NumPy's format, whether it is stored by column, and its type."""
    is_old = npy.read_magic(stream) == (1, 0)
    return (npy.read_array_header_1_0 if is_old else npy.read_array_header_2_0)(stream)


def read_array(stream: IO[bytes]) -> NDArray[Any]:
    """Never unpickles, and takes no more memory than the stream has bytes."""
    shape, _, dtype = array_header(stream)
    return np.frombuffer(stream.read(), dtype).reshape(shape)


def _read_array(archive: zipfile.ZipFile, name: str) -> NDArray[Any]:
    with archive.open(f"{name}.npy") as stream:
        return read_array(stream)


def _read_array_in_batches(archive: zipfile.ZipFile, name: str) -> Iterator[NDArray[Any]]:
    with archive.open(f"{name}.npy") as stream:
        _, _, dtype = array_header(stream)
        if dtype.kind not in ("biuf" if name == "data" else "iu"):
            raise ValueError
        while content := stream.read(CELLS_IN_BATCH * dtype.itemsize):
            yield np.frombuffer(content, dtype)


def read_market(file: OpenFile, axes: LabelNumbers) -> Iterator[CellBatch]:
    runs = (run for _, run in file.lines())
    first, label = next(runs, b""), file.label
    if not (banner := _BANNER.match(first)):
        raise InputError(
            f"{label} does not start as a Matrix Market file of real or whole numbers in "
            "coordinate format; write it from a sparse matrix."
        )
    field, symmetry = banner[1].lower(), banner[2].lower()
    _check_shape((int(banner[3]), int(banner[4])), axes, label)
    kinds = "i8,i8" if field == b"pattern" else "i8,i8,i8" if b"integer" in field else "i8,i8,f8"
    seen = 0
    for run in chain([first[banner.end() :]], runs):
        if not re.search(rb"(?m)^[ \t]*[^%\s]", run):
            continue
        try:
            found = np.loadtxt(io.StringIO(run.decode("latin-1")), kinds, comments="%", ndmin=1)
        except ValueError:
            raise InputError(
                f"{label} has a line that is not a row, a column and a {field.decode()} value; "
                "get it again."
            ) from None
        rows, columns, seen = found["f0"] - 1, found["f1"] - 1, seen + len(found)
        values = np.ones(len(found), np.int64) if field == b"pattern" else found["f2"]
        yield _cells(rows, columns, values, axes, label)
        if symmetry == b"symmetric":
            apart = rows != columns
            yield _cells(columns[apart], rows[apart], values[apart], axes, label)
    if seen != int(banner[5]):
        raise InputError(
            f"{label} has {seen:,} cells, and its header says {int(banner[5]):,}; get it again."
        )


def _check_shape(shape: tuple[int, ...], axes: LabelNumbers, label: str) -> None:
    if shape != (len(axes.targets), len(axes.contexts)):
        raise InputError(
            f"{label} is {' × '.join(map(str, shape))}, but has {len(axes.targets)} row labels and "
            f"{len(axes.contexts)} column labels; correct --rows or --columns."
        )


def _cells(
    rows: NDArray[Any], columns: NDArray[Any], values: NDArray[Any], axes: LabelNumbers, label: str
) -> CellBatch:
    for numbers, known in (rows, axes.targets), (columns, axes.contexts):
        if len(numbers) != len(values) or not ((numbers >= 0) & (numbers < len(known))).all():
            raise InputError(f"{label} has a cell outside its own shape; get it again.")
    return CellBatch(np.zeros(len(values), np.int32), rows, columns, values)

"""The output folder. A run writes only where nothing is in the way, or over an earlier report."""

import os
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from corpusstore.errors import StoreError
from corpusstore.storage.staging import whole_file
from corpusstore.study.outcomes import SUBFOLDERS
from corpusstore.study.report import is_report


def check(report: Path, names: Iterable[str]) -> None:
    """Refuse unless the report and the named files beside it can be written. This writes nothing.

    The subfolders beside a report are its own, so the first run must find none of them there.
    """
    folder = report.parent
    in_the_way = [] if is_report(report) else [report, *(folder / name for name in SUBFOLDERS)]
    for path in [report, *(folder / name for name in names)]:
        nearest = next(each for each in path.absolute().parents if os.path.lexists(each))
        if not nearest.is_dir() or not os.access(nearest, os.W_OK):
            raise StoreError(
                f"{nearest} is not a folder that can be written; choose another --out."
            )
        if path.is_symlink() or path.is_dir():
            in_the_way.append(path)
    if foreign := next(filter(os.path.lexists, in_the_way), None):
        raise StoreError(
            f"{foreign} exists and is not part of an earlier report; "
            "move it away, or choose another --out."
        )


def write(report: Path, page: bytes, names: Collection[str], files: Mapping[str, bytes]) -> None:
    """Write `files`, and remove an earlier run's for the rest of `names`, which would mislead."""
    check(report, names)
    # The report goes first, so that a run that is stopped leaves a folder that the next accepts.
    _write_file(report, page)
    for name in names:
        if name in files:
            _write_file(report.parent / name, files[name])
        else:
            (report.parent / name).unlink(missing_ok=True)


def _write_file(path: Path, content: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise StoreError(f"Cannot make {path.parent}: {error.strerror}.") from None
    with whole_file(path) as file:
        file.write(content)

"""A file that is to be imported, and the files that label its rows and columns."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from typing import Any
from unicodedata import normalize

from corpusstore.catalog.lookup import local_file
from corpusstore.catalog.names import PathLike
from corpusstore.errors import InputError
from corpusstore.matrix.files.numbered import read_array
from corpusstore.storage.addresses import public
from corpusstore.tables.frames import single_column
from corpusstore.text.documents import OpenFile, ReadReport, encoding_error, file_errors
from corpusstore.text.files.opening import open_files
from corpusstore.text.files.sources import SourceFile, find_sources
from corpusstore.text.settings import IngestSettings
from corpusstore.vectors.reading import NUMPY_ARRAY, no_labels_error

_log = logging.getLogger("corpusstore")


@dataclass(frozen=True)
class InputFile:
    """One input, which may be compressed or the only member of an archive."""

    source: SourceFile
    settings: IngestSettings
    quiet: bool

    @classmethod
    def at(cls, given: PathLike, settings: IngestSettings, quiet: bool, *kinds: str) -> InputFile:
        source, *others = find_sources([local_file(given, *kinds, quiet=quiet)])
        if others:
            raise InputError(f"{public(os.fspath(given))} names several files; import one.")
        return cls(source, settings, quiet)

    @contextmanager
    def opened(self, advance: Callable[[int], None] = lambda _: None) -> Iterator[OpenFile]:
        findings, label = ReadReport(), self.source.path
        members: Any = open_files(self.source, self.settings, findings, advance)
        with closing(members), file_errors(label):
            if (first := next(members, None)) is None:
                raise InputError(f"{label} holds no file that can be read; check it.")
            yield first[1]
            if next(members, None):
                raise InputError(f"{label} holds several files; unpack it, and import one.")
        if left_out := +findings.skipped:
            fault = "".join(findings.faults[:1])
            _log.warning("Passed over: %d (%s). %s", left_out.total(), ", ".join(left_out), fault)

    def labels(self, given: PathLike | None, option: str) -> list[str]:
        """The lines of a file that labels this one's rows or columns."""
        if given is None:
            raise no_labels_error(self.source.path, option)
        with self.at(given, self.settings, self.quiet).opened() as reading:
            if reading.opening.startswith((NUMPY_ARRAY, b"\x80")) or ".pkl" in reading.name:
                return _array_of_labels(reading)
            text = b"".join(run for _, run in reading.lines())
        try:
            lines = normalize("NFC", text.decode()).strip().split("\n")
        except UnicodeError as error:
            raise encoding_error(reading.label, "utf-8", error) from None
        return single_column([each.strip(" \t") for each in lines])


def _array_of_labels(file: OpenFile) -> list[str]:
    with suppress(ValueError):
        if (labels := read_array(file.stream)).ndim == 1:
            return [normalize("NFC", each) for each in labels.astype(str).tolist()]
    raise InputError(
        f"{file.label} is a pickle, which could run any code, or no list of labels; "
        "save the labels as text, with one on each line."
    )

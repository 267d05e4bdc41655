"""Helpers for the kernels that scan a file line by line."""

from collections.abc import Callable, Iterator
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from corpusstore.text.documents import OpenFile, encoding_error, find_utf8_error
from corpusstore.text.lexicon import Bytes, StringIds

TAB, NEWLINE, SPACE, ZERO = b"\t\n 0"
_MOST_DIGITS = 15


def kernel_helper[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that kernels call, and that allocates nothing.

    Reference counting is turned off, as it would take as long as all the other work on a line.
    """
    return numba.njit(function, error_model="numpy", _nrt=False)


def valid_lines(file: OpenFile) -> Iterator[tuple[int, bytes]]:
    """`file.lines()`, checked for valid UTF-8 here since the tokeniser sees only part of it."""
    for first, run in file.lines():
        if error := find_utf8_error(run):
            line = first + run.count(b"\n", 0, error.start)
            raise encoding_error(f"{file.label}, line {line},", "utf-8", error)
        yield first, run


def report_broken_lines(
    file: OpenFile, first: int, run: bytes, broken: StringIds, expected: str, cure: str
) -> None:
    """Report the `broken` lines of `run`, each given by its index and its offset."""
    for line, start in broken.tolist():
        shown = run[start : start + 60].partition(b"\n")[0].decode(errors="ignore")
        file.report_broken(f"line {first + line}", f"{shown!r} is not {expected}", cure)


@kernel_helper
def split_line(text: Bytes, at: int, edges: NDArray[np.int64]) -> tuple[int, int]:
    """How many columns the line has, and where it ends. Column i starts at `edges[i]`, and
    stops just before `edges[i + 1]`. The last of `edges` is spare."""
    # Unsigned indices spare Numba its check for negative ones.
    one, spare, place = np.uint64(1), np.uint64(len(edges) - 1), np.uint64(at)
    columns, edges[0] = one, at
    while text[place] != NEWLINE:
        # Always store and sometimes advance: tabs come too irregularly for a branch.
        edges[min(columns, spare)] = place + one
        columns += np.uint64(text[place] == TAB)
        place += one
    edges[min(columns, spare)] = place + one
    return int(np.int64(columns)), int(np.int64(place))


@kernel_helper
def trimmed(text: Bytes, start: int, stop: int) -> tuple[int, int]:
    while start < stop and text[start] <= SPACE:
        start += 1
    while start < stop and text[stop - 1] <= SPACE:
        stop -= 1
    return start, stop


@kernel_helper
def starts_with(text: Bytes, at: int, prefix: Bytes) -> bool:
    """Whether `prefix`, which is in lower case, is at `at` in any case."""
    i = 0
    while i < len(prefix) and text[at + i] | 32 == prefix[i] | 32:
        i += 1
    return i == len(prefix)


@kernel_helper
def read_number(text: Bytes, at: int) -> tuple[int, int]:
    """Where the digits end, and their value or -1."""
    start, value = at, 0
    while ZERO <= text[at] <= ZERO + 9:
        value = 10 * value + (text[at] - ZERO)
        at += 1
    return at, value if 0 < at - start <= _MOST_DIGITS else -1

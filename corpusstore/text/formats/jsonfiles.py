"""JSON Lines, and JSON that holds an array of records or one record after another."""

import codecs
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, count
from typing import Any

import numpy as np
import orjson

from corpusstore.errors import InputError
from corpusstore.text.documents import DocumentBatch, OpenFile, encoding_error
from corpusstore.text.formats.flatjson import parse_flat_json
from corpusstore.text.formats.records import NumberedRecords, read_records
from corpusstore.text.known_formats import ASSIGNMENT
from corpusstore.text.lines import count_lines
from corpusstore.text.metadata import columns_of

# An array, or a first line that stops inside its record.
MULTILINE_JSON = re.compile(rb"%b|\s*+(?:\[|[^\r\n]*[{\[,][ \t]*[\r\n])" % ASSIGNMENT)
# The records of so much text stay in the processor's cache, which saves a fifth of the time.
_RUN = 1 << 18
_GAP = re.compile(rf"(?:{ASSIGNMENT.decode()})?[\s,]*+")
MAX_DEPTH = 100

JsonBatch = tuple[Iterable[int], list[Any]]


class _Decoder(json.JSONDecoder):
    """Refuses nesting beyond a fixed depth, since Python's own limit varies with its stack."""

    def raw_decode(self, s: str, idx: int = 0) -> tuple[Any, int]:
        record, end = super().raw_decode(s, idx)
        if s.count("[", idx, end) + s.count("{", idx, end) > MAX_DEPTH and _too_deep([record]):
            raise RecursionError
        return record, end


_LENIENT = _Decoder(strict=False)


def read_json(file: OpenFile) -> Iterator[DocumentBatch]:
    return read_records(_as_columns(file), file, "line")


def _as_columns(file: OpenFile) -> Iterator[NumberedRecords]:
    if MULTILINE_JSON.match(file.opening):
        yield from ((numbers, columns_of(each) or each) for numbers, each in _parse_multiline(file))
        return
    for first, run in file.lines(_RUN):
        if columns := parse_flat_json(run):
            yield count(first), columns
        else:
            numbers, records = _parse_lines(run, first, file)
            yield numbers, columns_of(records) or records


def parse_json(file: OpenFile) -> Iterator[JsonBatch]:
    """Batches of records, with the line on which each starts."""
    if MULTILINE_JSON.match(file.opening):
        return _parse_multiline(file)
    return (_parse_lines(run, first, file) for first, run in file.lines(_RUN))


def _parse_lines(run: bytes, first: int, file: OpenFile) -> JsonBatch:
    with suppress(orjson.JSONDecodeError):
        # The line ends stay, so that no string can run on into the next line.
        records = orjson.loads(b"[%b]" % run[:-1].replace(b"\n", b",\n"))
        if not (
            len(records) != count_lines(run)
            or (_may_be_too_deep(run) and _too_deep(records))
            or (_may_hold_long_number(run) and _may_be_rounded(records))
        ):
            return count(first), records
    numbers, records = [], []
    for number, line in enumerate(run.split(b"\n"), first):
        try:
            # Files that were joined keep their byte-order marks.
            if text := line.decode().lstrip("\ufeff").strip():
                # Python writes NaN and lone surrogates, which only its own parser reads.
                records.append(_LENIENT.decode(text))
                numbers.append(number)
        except UnicodeDecodeError:
            file.report_broken(f"line {number}", "this is not valid utf-8", "name its --encoding")
        except (ValueError, RecursionError) as error:
            cure = "add --encoding if it is UTF-16" if b"\0" in line else "mend it"
            file.report_broken(f"line {number}", _describe_error(error), cure)
    return numbers, records


def _may_be_too_deep(run: bytes) -> bool:
    """Whether some line opens enough of them to be nested too deeply."""
    text = np.frombuffer(run, np.uint8)
    opening = np.flatnonzero(text | 32 == ord("{"))  # Which [ differs from in that one bit.
    before = np.searchsorted(opening, np.flatnonzero(text == ord("\n")))
    return bool(np.diff(before, prepend=0).max() > MAX_DEPTH)


def _too_deep(records: list[Any]) -> bool:
    level: Iterable[Any] = records
    for _ in range(MAX_DEPTH + 1):
        if not (nested := [each for each in level if type(each) in (dict, list)]):
            return False
        level = chain.from_iterable(
            each.values() if type(each) is dict else each for each in nested
        )
    return True


def _may_hold_long_number(run: bytes) -> bool:
    """Whether digits fill some aligned eight bytes, as those of any 19-digit number do."""
    is_digit = np.frombuffer(run, np.uint8, len(run) // 8 * 8) - ord("0") < 10
    return bool((is_digit.view(np.uint64) == 0x0101010101010101).any())


def _may_be_rounded(records: list[Any]) -> bool:
    """orjson reads a whole number of over 64 bits, such as an identifier, as a float."""
    if set(map(type, records)) != {dict}:
        return False
    values = list(chain.from_iterable(map(dict.values, records)))
    kinds = set(map(type, values))
    if float in kinds and any(type(each) is float and abs(each) >= 2**63 for each in values):
        return True
    return dict in kinds and _may_be_rounded([each for each in values if type(each) is dict])


def _describe_error(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"the JSON is broken ({error.msg.removesuffix(' at')} at column {error.colno})"
    if isinstance(error, RecursionError):
        return f"the JSON is nested too deeply, past the limit of {MAX_DEPTH} levels"
    return "the JSON has too long a number"


def _parse_multiline(file: OpenFile) -> Iterator[JsonBatch]:
    """Parse records that span lines. A fault ends the file, as the next record cannot be found."""
    text, line, brackets, awaited = "", 1, 0, 0
    for piece in chain(_decoded(file), [None]):
        text += piece or ""
        # A long record is tried again only once there is twice as much of it.
        if piece is not None and len(text) < awaited:
            continue
        numbers: list[int] = []
        records: list[Any] = []
        at = 0
        while (start := _GAP.match(text, at).end()) < len(text):  # type: ignore[union-attr]
            line, at = line + text.count("\n", at, start), start
            if text[at] == "[]"[brackets % 2]:
                brackets, at = brackets + 1, at + 1
                continue
            try:
                record, end = _LENIENT.raw_decode(text, at)
            except (ValueError, RecursionError) as error:
                stop = getattr(error, "pos", at)
                if piece is not None and (len(text) - stop < 16 or "Unterminated" in str(error)):
                    break
                yield numbers, records
                place = line + text.count("\n", at, stop)
                raise InputError(
                    f"{file.label}, line {place}: {_describe_error(error)}; mend it."
                ) from None
            if brackets > 2 and isinstance(record, str):
                raise InputError(
                    f"{file.label}, line {line}: these are lists of strings, not records; "
                    "join each list into a line of plain text, or pass the lists from Python."
                )
            numbers.append(line)
            records.append(record)
            line, at = line + text.count("\n", at, end), end
        text = text[at:]
        awaited = min(2 * len(text), file.longest + 1)
        yield numbers, records
        if len(text) > file.longest:
            raise file.too_long_error(f"line {line}")
    if brackets % 2:
        raise InputError(f"{file.label}, line {line}: the array never ends; get the file again.")


def _decoded(file: OpenFile) -> Iterator[str]:
    try:
        yield from codecs.iterdecode(file.pieces(), "utf-8")
    except UnicodeDecodeError as error:
        raise encoding_error(file.label, "utf-8", error) from None

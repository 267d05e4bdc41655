"""A user's list of words or word pairs, with whatever other columns it has."""

import logging
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from corpusstore.catalog.lookup import local_file
from corpusstore.errors import InputError, SettingError
from corpusstore.queries.records import Numeral, Records, unique_names
from corpusstore.storage.addresses import public
from corpusstore.tables.headers import heads_numbers, heads_row_numbers, plain_name, usual_width
from corpusstore.tables.reading import read_table
from corpusstore.tables.rows import Row
from corpusstore.tables.values import looks_numeric
from corpusstore.text.settings import IngestSettings

ColumnChoice = str | Sequence[str | int] | None

_WORD = "(word|w|term|item|concept|lemma|stimulus|stim)"
# For lists of words and of pairs, the names that mark their columns, in order of trust.
Names = list[tuple[str, ...]]
_NAMES: dict[int, Names] = {
    1: [("words?|stimul(us|i)",), ("target",), ("lemma|term|concept|item",)],
    2: [
        (f"{_WORD}(1|a|one)|first{_WORD}", f"{_WORD}(2|b|two)|second{_WORD}"),
        ("(prime|cue)(word)?", "(target|response)(word)?"),
    ],
}
_TEXT = "(sentence|sent|s|text|question|phrase|stimulus)"
_NAMES_OF_TEXTS: Names = [
    (f"{_TEXT}(1|a|one)|first{_TEXT}", f"{_TEXT}(2|b|two)|second{_TEXT}"),
    ("(prime|cue|premise)(sentence)?", "(target|response|hypothesis)(sentence)?"),
]
# And the kinds of catalog entry that hold such lists.
_KINDS = {1: ("words", "norms"), 2: ("similarity", "distance")}
_NUMERAL = re.compile(r"[-+]?[0-9]*\.?[0-9]+([eE][-+]?[0-9]+)?")
_log = logging.getLogger("corpusstore")


@dataclass(frozen=True)
class Stimuli:
    """The user's rows as they were given, and the one or two columns of words among them.

    `index` is that of a pandas table. Under a new one, a column of the answer that is assigned back
    to that table would land in other rows.
    """

    rows: Records
    words: list[list[str]]
    index: Any = None


def read_stimuli(
    source: Any,
    width: int,
    columns: ColumnChoice = None,
    encoding: str | None = None,
    sentences: bool = False,
) -> Stimuli:
    """Words or pairs from a file, a catalog name, a URL, a DataFrame or a list.

    `width` is 1 for words and 2 for pairs. `columns` holds the names of the words' columns, or
    their numbers from 1. With `sentences`, the pairs are of texts.

    >>> (words,) = read_stimuli("stimuli.xlsx", 1, columns="prime").words
    """
    if isinstance(source, Stimuli) and len(source.words) == width:
        return source
    headings = _NAMES_OF_TEXTS if sentences else _NAMES[width]
    wanted = columns.split(",") if isinstance(columns, str) else list(map(str, columns or ()))
    if wanted and len(wanted) != width:
        raise SettingError(f"--columns takes {_one_or_two(width)} here, not {columns!r}.")
    if isinstance(source, str | os.PathLike):
        where, path = public(os.fspath(source)), Path(local_file(source, *_KINDS[width]))
        if not path.exists():
            raise InputError(
                f"{where} is no file or catalog name; "
                f"give a table with {_one_or_two(width)} of words."
            )
        encoding = IngestSettings.among({"encoding": encoding}).encoding
        header, table = _read_file(path, headings, wanted, encoding, sentences)
        table = [[Numeral(c) if _NUMERAL.fullmatch(c) else c for c in row] for row in table]
    elif hasattr(source, "columns"):
        where, header = "The table", list(map(str, source.columns))
        table = source.astype(object).to_numpy().tolist()
    else:
        where, header, table = "The list", [], _rows_of_list(source)
    if not any(table):
        raise InputError(f"{where} holds no words; give {_one_or_two(width, 'word')} on each line.")
    size = max(len(header), *map(len, table))
    table = [row + [""] * (size - len(row)) for row in table]
    places = (
        _numbered_columns(wanted, size)
        if _are_numbers(wanted)
        else _named_columns(header, headings, wanted)
    )
    if not places and not wanted:
        places = [i for i in range(size) if _mostly(_is_word(row[i]) for row in table)]
        if size == width and all(any(row[i] for row in table) for i in range(size)):
            places = list(range(size))  # Numerals are words too.
    if len(set(places)) != width:
        first = header or table[0]
        raise InputError(
            f"{where} does not single out {_one_or_two(width)} of words among {first!s:.200}; "
            f"give their names or numbers, as in --columns {'2' if width == 1 else '2,3'}."
        )
    noun = "text" if sentences else "word"
    usual = dict(zip(places, [noun] if width == 1 else [f"{noun}1", f"{noun}2"], strict=True))
    # Every column needs a name of its own, to come back.
    numbered = enumerate(header + [""] * (size - len(header)))
    names = unique_names(
        (name or usual.get(i, f"column{i + 1}") for i, name in numbered), (), "{}_"
    )
    if size > width and not wanted and not _named_columns(header, headings, []):
        chosen = " and ".join(f"{names[i]!r:.40}" for i in places)
        _log.warning("Taking the words from %s; --columns chooses others.", chosen)
    return Stimuli(
        [dict(zip(names, row, strict=True)) for row in table],
        [[row[i] if isinstance(row[i], str) else "" for row in table] for i in places],
        source.index if hasattr(source, "iloc") else None,
    )


def _one_or_two(width: int, noun: str = "column") -> str:
    return f"one {noun}" if width == 1 else f"two {noun}s"


def _rows_of_list(source: Any) -> list[list[Any]]:
    if not isinstance(source, Iterable):
        raise SettingError(f"Give a file, a DataFrame or a list, not a {type(source).__name__}.")
    return [
        list(row) if isinstance(row, Iterable) and not isinstance(row, str) else [row]
        for row in source
    ]


def _read_file(
    path: Path, headings: Names, wanted: list[str], encoding: str, sentences: bool
) -> tuple[list[str], list[list[str]]]:
    """The header's cells, which are none if there is no header, and those of each row of data."""
    width = len(headings[0])

    def is_header(cells: list[str], _: Sequence[Row]) -> bool:
        # A single name such as "word" could be a stimulus, unless the user has asked for it.
        is_unmistakable = width == 2 or (bool(wanted) and not _are_numbers(wanted))
        return is_unmistakable and bool(_named_columns(cells, headings, wanted, sure=True))

    def may_be_header(cells: list[str], below: Sequence[Row]) -> bool:
        if _named_columns(cells, headings, wanted) or heads_row_numbers(cells, below):
            return True
        is_full = len(cells) > width and len(cells) >= usual_width(len(row.cells) for row in below)
        return is_full and heads_numbers(cells, below)

    _, header, data = read_table(
        path,
        width,
        encoding,
        is_header=is_header,
        may_be_header=may_be_header,
        warn_of_comments=True,
    )
    if sentences:
        _check_sentences(path, header, data)
    if width == 1 and not (header or wanted) and _is_list_of_phrases(data):
        return [], [[" ".join(row.cells)] for row in data]
    return header.cells if header else [], [row.cells for row in data]


def _check_sentences(path: Path, header: Row | None, rows: Sequence[Row]) -> None:
    """A sentence that is cut at its own commas or spaces would be compared in part."""
    sizes = {len(row.cells) for row in rows}
    # Between quoted sentences, R's write.table puts spaces.
    is_spaced = any(row.separator == " " for row in rows) and not any(
        " " in cell for row in rows for cell in row.cells
    )
    if is_spaced or (rows and max(sizes) > (len(header.cells) if header else min(sizes))):
        raise InputError(
            f"The rows of {public(str(path))} do not divide into the same columns; put tabs "
            "between the sentences, or quotes around each."
        )


def _is_list_of_phrases(rows: Sequence[Row]) -> bool:
    """Spaces separate the columns of some tables, but not if they only ever part words."""
    if not rows or rows[0].separator != " ":
        return False
    return not _mostly(any(map(looks_numeric, row.cells)) for row in rows)


def _named_columns(
    header: list[str], choices: Names, wanted: list[str], sure: bool = False
) -> list[int]:
    """The columns of words that `header` names, or an empty list.

    With `sure`, only names that could not be stimuli themselves count.
    """
    if wanted and not _are_numbers(wanted):
        choices = [tuple(re.escape(plain_name(name)) for name in wanted)]
    elif sure or len(header) == 1 or any(map(looks_numeric, header)):
        choices = choices[:1]  # Here "target" is more likely a word than a heading.
    names = list(map(plain_name, header))
    for patterns in choices:
        found = [[i for i, name in enumerate(names) if re.fullmatch(p, name)] for p in patterns]
        if all(len(each) == 1 for each in found):
            return [each[0] for each in found]
    return []


def _are_numbers(wanted: list[str]) -> bool:
    return bool(wanted) and all(each.strip().isdecimal() for each in wanted)


def _numbered_columns(wanted: list[str], size: int) -> list[int]:
    places = {str(i + 1): i for i in range(size)}
    return [places[each.strip()] for each in wanted if each.strip() in places]


def _is_word(cell: Any) -> bool:
    return isinstance(cell, str) and bool(cell) and not looks_numeric(cell)


def _mostly(truths: Iterable[Any]) -> bool:
    every = list(map(bool, truths))
    return 2 * sum(every) > len(every)

"""What the formats of annotated text share: picking each token's form from its columns.

A reader's kernel walks the lines, and calls these to write tokens with tabs between them, a
sentence a line, and a blank line after each paragraph. `--boundary` then works as on any text.
Punctuation, and the word of a token whose form is another, follow `AS_WRITTEN` for the spellings.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain, groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpusstore.errors import SettingError
from corpusstore.text.documents import Document, OpenFile
from corpusstore.text.formats.scanning import (
    NEWLINE,
    SPACE,
    TAB,
    kernel_helper,
    starts_with,
    trimmed,
)
from corpusstore.text.lexicon import Bytes, StringIds
from corpusstore.text.tokenisers import AS_WRITTEN

_AS_WRITTEN = ord(AS_WRITTEN)
_TOKEN_START = re.compile(rb"(?<![^\t\n])[^\t\n%c]" % _AS_WRITTEN)
_UNDERSCORE, _AMPERSAND, _SEMICOLON = b"_&;"
_NEEDS = {"word": ["word"], "lemma": ["word", "lemma"], "lemma-pos": ["word", "lemma", "pos"]}
_NAME_THEM = "does not name its columns; list them in order, such as --columns word,pos,lemma"
# What TreeTagger and the Corpus Workbench write for no lemma.
_UNKNOWN, _UNDEFINED = (np.frombuffer(each, np.uint8) for each in (b"<unknown>", b"__undef__"))
# The places in a `State`. The last serves a reader's own kernel.
FILLED, _KEEPS_WRITTEN, _IS_OPEN, _HAS_TEXT, _SENTENCES, _PUNCTUATION, _UNLEMMATISED, OWN = range(8)
State = NDArray[np.int64]
Letters = NDArray[np.bool_]


class Heading(NamedTuple):
    """The metadata of the text that follows.

    If `opens` is true, it starts a document even if no text follows, unless the next heading has
    `adds` set and so only extends this one.
    """

    metadata: dict[str, str]
    opens: bool = True
    adds: bool = False


def new_state(file: OpenFile) -> State:
    state = np.zeros(OWN + 1, np.int64)
    # Any other tokeniser cuts the forms anew, and would take the written words for further tokens.
    state[_KEEPS_WRITTEN] = file.settings.tokens == "words"
    return state


def form_columns(file: OpenFile, names: list[str], cure: str = _NAME_THEM) -> tuple[int, int, int]:
    """The columns of word, lemma and tag, with -1 for those that --form does not need."""
    form, places = file.settings.form, [-1, -1, -1]
    for at, name in enumerate(_NEEDS[form]):
        if names.count(name) != 1:
            raise SettingError(
                f"--form {form} needs one column named {name}, and {file.label} {cure}."
            )
        places[at] = names.index(name)
    return places[0], places[1], places[2]


@cache
def letter_table() -> Letters:
    """Whether each code point is a letter or a digit."""
    return np.strings.isalnum(np.arange(0x110000, dtype=np.uint32).view("U1"))


def text_and_headings(run: bytes, written: Bytes, marks: StringIds) -> Iterator[bytes | str]:
    """The `written` text, interleaved with the lines of `run` that describe documents.

    Each mark holds an offset in `written` and the offset of such a line in `run`.
    """
    text, done = written.tobytes(), 0
    for filled, start in marks.tolist():
        yield text[done:filled]
        yield run[start : run.index(b"\n", start)].decode().strip()
        done = filled
    yield text[done:]


def documents(
    file: OpenFile, events: Iterable[bytes | Heading], state: State
) -> Iterator[Document]:
    """The documents of a file's text and headings."""
    for (_, metadata), group in groupby(_number_documents(events), lambda each: each[0]):
        pieces = (piece for _, piece in group)
        yield Document(file.label, {"path": file.name, **metadata}, pieces)
    file.findings.sentences += int(state[_SENTENCES])
    file.skip("punctuation tokens", int(state[_PUNCTUATION]))
    file.findings.tokens_without_lemma += int(state[_UNLEMMATISED])


def _number_documents(
    events: Iterable[bytes | Heading],
) -> Iterator[tuple[tuple[int, dict[str, str]], bytes]]:
    """Each piece of text, after the number and metadata of its document."""
    number, heading, has_text = 0, Heading({}, opens=False), False
    for event in chain(events, [heading]):
        if isinstance(event, Heading):
            if heading.opens and not (has_text or event.adds):
                yield (number, heading.metadata), b""
            number, heading, has_text = number + 1, event, False
        elif has_text := has_text or bool(_TOKEN_START.search(event)):
            yield (number, heading.metadata), event


@kernel_helper
def start_sentence(state: State) -> None:
    state[_SENTENCES] += 1 - state[_IS_OPEN]
    state[_IS_OPEN] = 1


@kernel_helper
def end_sentence(out: Bytes, state: State, ends_paragraph: bool) -> None:
    end_segment(out, state, ends_paragraph)
    state[_IS_OPEN] = 0


@kernel_helper
def end_segment(out: Bytes, state: State, ends_paragraph: bool) -> None:
    # The tab keeps the next token apart from a newline that `--boundary` turns into a space.
    if ends_paragraph or state[_HAS_TEXT]:
        for _ in range(1 + ends_paragraph):
            _append(out, state, NEWLINE)
        _append(out, state, TAB)
    state[_HAS_TEXT] = 0


@kernel_helper
def write_token(
    text: Bytes,
    edges: NDArray[np.int64],
    columns: tuple[int, int, int],
    is_letter: Letters,
    out: Bytes,
    state: State,
) -> None:
    """Write a token's chosen form, unless its word is punctuation, and any word that differs.

    The word decides for every form, so that all forms of a corpus have the same positions.
    """
    word, form_start = columns[0], state[FILLED]
    start_sentence(state)
    start, stop = edges[word], edges[word + 1] - 1
    is_punctuation = not has_letter(text, start, stop, is_letter)
    state[_PUNCTUATION] += is_punctuation
    if not is_punctuation:
        _write_form(text, edges, columns, is_letter, out, state)
    elif not state[_KEEPS_WRITTEN]:
        return
    if state[_KEEPS_WRITTEN] and not _was_copied(text, start, stop, out, form_start, state):
        _append(out, state, _AS_WRITTEN)
        _copy(text, start, stop, SPACE, out, state)
    _append(out, state, TAB)
    state[_HAS_TEXT] = 1


@kernel_helper
def _write_form(
    text: Bytes,
    edges: NDArray[np.int64],
    columns: tuple[int, int, int],
    is_letter: Letters,
    out: Bytes,
    state: State,
) -> None:
    word, lemma, pos = columns
    start, stop = edges[word], edges[word + 1] - 1
    if lemma >= 0:
        low, high = edges[lemma], edges[lemma + 1] - 1
        is_unknown = starts_with(text, low, _UNKNOWN) or starts_with(text, low, _UNDEFINED)
        if has_letter(text, low, high, is_letter) and not is_unknown:
            start, stop = low, high
        else:
            state[_UNLEMMATISED] += 1
    _copy(text, start, stop, _UNDERSCORE, out, state)
    if pos >= 0:
        _append(out, state, _UNDERSCORE)
        _copy(text, edges[pos], edges[pos + 1] - 1, _UNDERSCORE, out, state)


@kernel_helper
def _append(out: Bytes, state: State, byte: int) -> None:
    out[state[FILLED]] = byte
    state[FILLED] += 1


@kernel_helper
def _copy(text: Bytes, start: int, stop: int, space: int, out: Bytes, state: State) -> None:
    """Write a column, with the byte `space` for each space in it."""
    start, stop = trimmed(text, start, stop)
    filled = state[FILLED]
    for at in range(start, stop):
        byte = text[np.uint64(at)]
        out[np.uint64(filled + at - start)] = space if byte == SPACE else byte
    state[FILLED] = filled + stop - start


@kernel_helper
def _was_copied(text: Bytes, at: int, stop: int, out: Bytes, first: int, state: State) -> bool:
    """Whether what has been written from `first` on is exactly this part of the text."""
    if state[FILLED] - first != stop - at:
        return False
    while at < stop and text[np.uint64(at)] == out[np.uint64(first)]:
        at, first = at + 1, first + 1
    return at == stop


@kernel_helper
def has_letter(text: Bytes, at: int, stop: int, is_letter: Letters) -> bool:
    """Whether this valid UTF-8 holds a letter or digit, and is not an entity such as `&amp;`."""
    if stop - at <= 6 and text[at] == _AMPERSAND and text[stop - 1] == _SEMICOLON:
        return False
    while at < stop:
        code, length = np.int64(text[at]), 1
        if code >= 0x80:
            length = 2 if code < 0xE0 else 3 if code < 0xF0 else 4
            code &= 0x7F >> length
            for i in range(1, length):
                code = code << 6 | text[at + i] & 0x3F
        if is_letter[code]:
            return True
        at += length
    return False

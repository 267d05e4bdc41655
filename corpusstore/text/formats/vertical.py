"""Vertical text, as in ukWaC and the Corpus Workbench: a token or a tag on each line."""

import re
from collections.abc import Iterable, Iterator

import numpy as np

from corpusstore.compute.kernels import kernel
from corpusstore.text.documents import Document, OpenFile
from corpusstore.text.formats.annotations import (
    FILLED,
    OWN,
    Heading,
    Letters,
    State,
    documents,
    end_sentence,
    form_columns,
    letter_table,
    new_state,
    start_sentence,
    text_and_headings,
    write_token,
)
from corpusstore.text.formats.scanning import (
    SPACE,
    kernel_helper,
    report_broken_lines,
    split_line,
    starts_with,
    trimmed,
    valid_lines,
)
from corpusstore.text.lexicon import Bytes, StringIds, padded

_OPEN, _CLOSE, _SLASH = b"<>/"
_S, _SENTENCE, _P, _PARAGRAPH, _TEXT, _DOC = (
    np.frombuffer(name, np.uint8) for name in b"s sentence p paragraph text doc".split()
)
_ELEMENT = re.compile(r"<(/?)(\w+)")
_ATTRIBUTE = re.compile(r"""\s([\w:.-]++)\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|([^\s>]++))""")
# The files are not XML: any other ampersand, as in an address, stands for itself.
_ENTITIES = {b"&lt;": b"<", b"&gt;": b">", b"&quot;": b'"', b"&apos;": b"'", b"&amp;": b"&"}
_ENTITY = re.compile(b"|".join(_ENTITIES))


def read_vertical(file: OpenFile) -> Iterator[Document]:
    names = [name.strip().lower() for name in (file.settings.columns or "word").split(",")]
    return vertical_documents(file, valid_lines(file), names)


def vertical_documents(
    file: OpenFile, runs: Iterable[tuple[int, bytes]], names: list[str]
) -> Iterator[Document]:
    """The documents in `runs` of numbered lines, whose columns have these `names`."""
    cure = "does not name its columns; list them in order, such as --columns word,pos,lemma"
    columns, state = form_columns(file, names, cure), new_state(file)
    expected = f"a tag, or a token with tabs between its columns ({', '.join(names)})"

    def events() -> Iterator[bytes | Heading]:
        elements: dict[str, dict[str, str]] = {}
        for first, run in runs:
            written, marks, broken = _scan(
                padded(run), len(run), len(names), columns, letter_table(), state
            )
            report_broken_lines(
                file, first, run, broken, expected, "check --columns, mend the line"
            )
            for each in text_and_headings(run, written, marks):
                yield _heading(each, elements) if isinstance(each, str) else _unescaped(each)

    return documents(file, events(), state)


def _heading(tag: str, elements: dict[str, dict[str, str]]) -> Heading:
    """Open or close one of the `elements`, whose attributes together are the metadata."""
    closes, name = _ELEMENT.findall(tag.lower())[0]
    is_inner = not closes and bool(elements) and name not in elements
    elements.pop(name, None)
    if not closes:
        elements[name] = {
            key: _unescaped("".join(value).encode()).decode()
            for key, *value in _ATTRIBUTE.findall(tag)
        }
    metadata = {key: value for each in elements.values() for key, value in each.items()}
    return Heading(metadata, opens=not closes, adds=is_inner)


def _unescaped(text: bytes) -> bytes:
    return _ENTITY.sub(lambda match: _ENTITIES[match[0]], text) if b"&" in text else text


@kernel
def _scan(
    text: Bytes,
    length: int,
    width: int,
    columns: tuple[int, int, int],
    is_letter: Letters,
    state: State,
) -> tuple[Bytes, StringIds, StringIds]:
    """The tokens, the marks of documents' tags, and the broken lines. `state[OWN]` is whether
    an <s> is open."""
    out, edges = np.empty(2 * length + 2, np.uint8), np.empty(width + 2, np.int64)
    marks, broken = np.empty((length // 2, 2), np.uint32), np.empty((length // 2, 2), np.uint32)
    at = line = marked = faults = state[FILLED] = 0
    while at < length:
        found, end = split_line(text, at, edges)
        start, stop = trimmed(text, at, end)
        if start == stop:
            if not state[OWN]:
                end_sentence(out, state, False)
        elif _is_tag(text, start, stop):
            closes = text[start + 1] == _SLASH
            name = start + 1 + closes
            if _is_named(text, name, _S) or _is_named(text, name, _SENTENCE):
                end_sentence(out, state, False)
                state[OWN] = not closes and text[stop - 2] != _SLASH
                if state[OWN]:
                    start_sentence(state)
            elif _is_named(text, name, _P) or _is_named(text, name, _PARAGRAPH):
                end_sentence(out, state, True)
            elif _is_named(text, name, _TEXT) or _is_named(text, name, _DOC):
                end_sentence(out, state, False)
                marks[marked, 0], marks[marked, 1] = state[FILLED], start
                marked += 1
        elif found < width or (found == 1 and _first_blank(text, start, stop) < stop):
            broken[faults, 0], broken[faults, 1] = line, at
            faults += 1
        else:
            write_token(text, edges, columns, is_letter, out, state)
        at, line = end + 1, line + 1
    return out[: state[FILLED]], marks[:marked], broken[:faults]


@kernel_helper
def _is_tag(text: Bytes, start: int, stop: int) -> bool:
    """`<` can also be a word whose lemma is `<unknown>`, but then a tab comes before any space."""
    if text[start] != _OPEN or text[stop - 1] != _CLOSE or stop - start < 3:
        return False
    blank = _first_blank(text, start, stop)
    return blank == stop or text[blank] == SPACE


@kernel_helper
def _first_blank(text: Bytes, at: int, stop: int) -> int:
    while at < stop and text[at] > SPACE:
        at += 1
    return at


@kernel_helper
def _is_named(text: Bytes, at: int, name: Bytes) -> bool:
    return starts_with(text, at, name) and text[at + len(name)] in (SPACE, _CLOSE, _SLASH)

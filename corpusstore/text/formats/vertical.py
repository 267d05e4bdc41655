"""Vertical text, as in ukWaC and the Corpus Workbench: a token or a tag on each line."""

import re
from collections.abc import Collection, Iterable, Iterator

import numpy as np

from corpusstore.compute.kernels import kernel
from corpusstore.text.documents import OPENING, Document, OpenFile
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
from corpusstore.text.formats.non_prose import find_layout
from corpusstore.text.formats.scanning import (
    SPACE,
    kernel_helper,
    report_broken_lines,
    split_line,
    starts_with,
    trimmed,
    valid_lines,
)
from corpusstore.text.known_formats import OUTERMOST_TAG
from corpusstore.text.lexicon import Bytes, StringIds, padded

_OPEN, _CLOSE, _SLASH = b"<>/"
_S, _SENTENCE, _P, _PARAGRAPH = (
    np.frombuffer(name, np.uint8) for name in b"s sentence p paragraph".split()
)
_ELEMENT = re.compile(r"<(/?)([\w:.-]+)")
_SENTENCE_TAG = re.compile(rb"(?im)^\s*<(s|sentence)[ >]")
# A table of tokens may name its columns in a header, and Korp's files do so in a comment.
_HEADER = re.compile(rb"(?i)(?=.*\t(lemma|u?pos|tag)\s)(\w+\t)*(word|token|form)(\t\w+)+(?=[\r\n])")
# MeCab ends each sentence with the first, and CoNLL-2003 starts each article with the second.
_DIVIDER = re.compile(rb"(?m)^(?:EOS\r?$|-DOCSTART-.*)")
_ROLES = {"token": "word", "form": "word", "upos": "pos", "tag": "pos"}
_DECLARED = re.compile(rb"<!-- #vrt positional-attributes: (.+?) -->")
_ATTRIBUTE = re.compile(r"""\s([\w:.-]++)\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|([^\s>]++))""")
# The files are not XML: any other ampersand, as in an address, stands for itself.
_ENTITIES = {b"&lt;": b"<", b"&gt;": b">", b"&quot;": b'"', b"&apos;": b"'", b"&amp;": b"&"}
_ENTITY = re.compile(b"|".join(_ENTITIES))


def read_vertical(file: OpenFile) -> Iterator[Document]:
    opening, runs = file.opening[:OPENING], valid_lines(file)
    # The CoNLL shared tasks, and some taggers, put spaces between the columns.
    if b"\t" not in opening and (layout := find_layout(opening)) and layout.format == "vertical":
        runs = ((first, _with_tabs(run)) for first, run in runs)
    if _DIVIDER.search(opening):
        runs = ((first, _DIVIDER.sub(b"", run)) for first, run in runs)
    names = file.settings.column_names
    if header := _HEADER.match(opening):
        names = names or [_ROLES.get(name, name) for name in header[0].decode().lower().split()]
        runs = ((first, run[run.index(b"\n") :] if first == 1 else run) for first, run in runs)
    elif declared := _DECLARED.search(opening):
        names = names or declared[1].decode(errors="replace").lower().split()
    elements = {"text", "doc"}
    if outermost := re.match(OUTERMOST_TAG, opening):
        elements.add(outermost[1][1:-1].decode().lower())
    has_sentences = _SENTENCE_TAG.search(opening) is not None
    if not has_sentences:
        elements |= {"speech", "sp", "u"}
    return vertical_documents(file, runs, names or ["word"], elements, has_sentences)


def _with_tabs(run: bytes) -> bytes:
    return b"\n".join(
        line if line.startswith(b"<") and line.endswith(b">") else b"\t".join(line.split())
        for line in map(bytes.strip, run.split(b"\n"))
    )


def vertical_documents(
    file: OpenFile,
    runs: Iterable[tuple[int, bytes]],
    names: list[str],
    document_elements: Collection[str] = ("text",),
    has_sentences: bool = False,
) -> Iterator[Document]:
    """The documents in `runs` of numbered lines, whose columns have these `names`.

    If the text `has_sentences`, any element with attributes that stands between them is a document
    too. Otherwise such an element could as well mark a name inside a sentence.
    """
    columns, state = form_columns(file, names), new_state(file)
    expected = f"a tag, or a token with tabs between its columns ({', '.join(names)})"
    listed = np.frombuffer("".join(f"{name} " for name in document_elements).encode(), np.uint8)
    layout = len(names), columns, listed, has_sentences

    def events() -> Iterator[bytes | Heading]:
        elements: dict[str, dict[str, str]] = {}
        for first, run in runs:
            written, marks, broken = _scan(padded(run), len(run), *layout, letter_table(), state)
            report_broken_lines(
                file, first, run, broken, expected, "check --columns, mend the line"
            )
            for each in text_and_headings(run, written, marks):
                if isinstance(each, bytes):
                    yield _unescaped(each)
                elif heading := _heading(each, elements, document_elements):
                    yield heading

    return documents(file, events(), state)


def _heading(
    tag: str, elements: dict[str, dict[str, str]], document_elements: Collection[str]
) -> Heading | None:
    """Open or close one of the `elements`, whose attributes together are the metadata."""
    if not (match := _ELEMENT.match(tag.lower())):
        return None
    closes, name = match.groups()
    attributes = {
        key: _unescaped("".join(value).encode()).decode() for key, *value in _ATTRIBUTE.findall(tag)
    }
    is_document = name in document_elements
    if not (is_document or name in elements or (attributes and name != "corpus")):
        return None
    is_inner = not closes and bool(elements) and name not in elements
    while name in elements:  # What an element encloses ends with it.
        elements.popitem()
    if not closes:
        # The `id` of a chapter must not hide that of its text.
        taken = {key for each in elements.values() for key in each if name not in ("text", "doc")}
        elements[name] = {
            f"{name}_{key}" if key in taken else key: value for key, value in attributes.items()
        }
    metadata = {key: value for each in elements.values() for key, value in each.items()}
    return Heading(metadata, opens=is_document and not closes, adds=is_inner)


def _unescaped(text: bytes) -> bytes:
    return _ENTITY.sub(lambda match: _ENTITIES[match[0]], text) if b"&" in text else text


@kernel
def _scan(
    text: Bytes,
    length: int,
    width: int,
    columns: tuple[int, int, int],
    document_elements: Bytes,
    has_sentences: bool,
    is_letter: Letters,
    state: State,
) -> tuple[Bytes, StringIds, StringIds]:
    """The tokens, the marks of tags that may be documents', and the broken lines. `state[OWN]`
    is whether an <s> is open."""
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
            elif _is_among(text, name, document_elements) or (
                has_sentences and not state[OWN] and text[stop - 2] != _SLASH
            ):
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
def _is_among(text: Bytes, at: int, names: Bytes) -> bool:
    """Whether the element has one of `names`, each of which has a space after it."""
    start = 0
    for stop in range(len(names)):
        if names[stop] == SPACE:
            if _is_named(text, at, names[start:stop]):
                return True
            start = stop + 1
    return False


@kernel_helper
def _is_named(text: Bytes, at: int, name: Bytes) -> bool:
    return starts_with(text, at, name) and text[at + len(name)] in (SPACE, _CLOSE, _SLASH)

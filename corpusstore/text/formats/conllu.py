"""CoNLL-U, the format of Universal Dependencies."""

import re
from collections.abc import Iterator

import numpy as np

from corpusstore.compute.kernels import kernel
from corpusstore.errors import InputError
from corpusstore.text.documents import Document, OpenFile
from corpusstore.text.formats.annotations import (
    FILLED,
    OWN,
    Heading,
    Letters,
    State,
    documents,
    end_segment,
    end_sentence,
    form_columns,
    letter_table,
    new_state,
    text_and_headings,
    write_token,
)
from corpusstore.text.formats.scanning import (
    TAB,
    read_number,
    report_broken_lines,
    split_line,
    starts_with,
    trimmed,
    valid_lines,
)
from corpusstore.text.lexicon import Bytes, StringIds, padded

_COLUMNS = b"ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC"
# CoNLL-U Plus lists its own columns on its first line.
_OWN_COLUMNS = re.compile(rb"\s*#\s*global\.columns\s*=([^\r\n]*)")
_ROLES = {"form": "word", "upos": "pos"}
_HASH, _HYPHEN, _DOT = b"#-."
_NEWDOC, _NEWPAR, _META, _NEWPAR_HERE = (
    np.frombuffer(name, np.uint8) for name in (b"newdoc", b"newpar", b"meta::", b"newpar=yes")
)
_COMMENT = re.compile(r"#\s*(newdoc|meta::)[ _]?([^=]*)=?(.*)", re.I)


def read_conllu(file: OpenFile) -> Iterator[Document]:
    own = _OWN_COLUMNS.match(file.opening)
    listed = (own[1] if own else _COLUMNS).decode(errors="replace").lower().split()
    if listed[:1] != ["id"]:
        raise InputError(f"{file.label}: global.columns does not start with ID; put that first.")
    names = [_ROLES.get(name, name) for name in listed]
    columns, state = form_columns(file, names, "has none; choose another --form"), new_state(file)
    # A paragraph that starts inside a sentence must not cut that sentence.
    by_paragraph = file.settings.boundary == "paragraph" and "misc" in names
    layout = len(names), names.index("misc") if by_paragraph else -1, columns
    expected = f"a comment, or a number and {len(names) - 1} more columns with tabs between them"

    def events() -> Iterator[bytes | Heading]:
        metadata: dict[str, str] = {}
        for first, run in valid_lines(file):
            written, marks, broken = _scan(padded(run), len(run), *layout, letter_table(), state)
            report_broken_lines(file, first, run, broken, expected, "mend the line")
            for each in text_and_headings(run, written, marks):
                if isinstance(each, bytes):
                    yield each
                elif match := _COMMENT.match(each):
                    kind, key, value = map(str.strip, match.groups())
                    adds = kind.lower() != "newdoc"
                    metadata = (metadata if adds else {}) | ({key: value} if key else {})
                    yield Heading(metadata, adds=adds)

    return documents(file, events(), state)


@kernel
def _scan(
    text: Bytes,
    length: int,
    width: int,
    misc: int,
    columns: tuple[int, int, int],
    is_letter: Letters,
    state: State,
) -> tuple[Bytes, StringIds, StringIds]:
    """The tokens, the marks of comments about documents, and the broken lines. `state[OWN]` is
    the number of the last word: a sentence ends where the numbers start again."""
    out, edges = np.empty(2 * length + 2, np.uint8), np.empty(width + 2, np.int64)
    marks, broken = np.empty((length // 2, 2), np.uint32), np.empty((length // 2, 2), np.uint32)
    at = line = marked = faults = state[FILLED] = 0
    while at < length:
        found, end = split_line(text, at, edges)
        start, stop = trimmed(text, at, end)
        after, number = read_number(text, at)
        if start == stop:
            pass
        elif text[start] == _HASH:
            name = trimmed(text, start + 1, stop)[0]
            if starts_with(text, name, _NEWPAR):
                end_sentence(out, state, True)
            elif starts_with(text, name, _NEWDOC) or starts_with(text, name, _META):
                end_sentence(out, state, False)
                marks[marked, 0], marks[marked, 1] = state[FILLED], start
                marked += 1
        elif found < width or number < 0 or text[after] not in (TAB, _HYPHEN, _DOT):
            broken[faults, 0], broken[faults, 1] = line, at
            faults += 1
        else:
            if misc >= 0:
                for inside in range(edges[misc], edges[misc + 1]):
                    if starts_with(text, inside, _NEWPAR_HERE):
                        end_segment(out, state, True)
            # A range (2-3) repeats its words, and an empty node (7.1) is not in the text.
            if text[after] == TAB:
                if number <= state[OWN]:
                    end_sentence(out, state, False)
                state[OWN] = number
                write_token(text, edges, columns, is_letter, out, state)
        at, line = end + 1, line + 1
    return out[: state[FILLED]], marks[:marked], broken[:faults]

"""Text with a tag joined to each word, as in the Brown corpus: `The/at kettle/nn`, or `The_DT`."""

import re
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from corpusstore.compute.kernels import kernel
from corpusstore.text.documents import Document, OpenFile
from corpusstore.text.formats.annotations import (
    FILLED,
    OWN,
    Letters,
    State,
    documents,
    end_sentence,
    form_columns,
    has_letter,
    letter_table,
    new_state,
    write_token,
)
from corpusstore.text.formats.non_prose import MARKUP, opening_lines, split_tokens, usual_parts
from corpusstore.text.formats.scanning import (
    NEWLINE,
    SPACE,
    kernel_helper,
    report_broken_lines,
    valid_lines,
)
from corpusstore.text.lexicon import Bytes, StringIds, padded

_MARKUP = re.compile(MARKUP.encode())
# How the Penn Treebank, and the taggers that follow it, write brackets and slashes.
_ESCAPES = {
    b"-LRB-": b"(",
    b"-RRB-": b")",
    b"-LSB-": b"[",
    b"-RSB-": b"]",
    b"-LCB-": b"{",
    b"-RCB-": b"}",
    b"\\/": b"/",
}
_ESCAPE = re.compile(b"|".join(map(re.escape, _ESCAPES)))


def read_tagged(file: OpenFile) -> Iterator[Document]:
    lines = opening_lines(file.opening)
    separator, tokens = split_tokens(lines)
    names = file.settings.column_names or ["word", "pos"]
    columns, state = form_columns(file, names), new_state(file)
    width = max(usual_parts(tokens), len(names), 2)
    lemma = names.index("lemma") if "lemma" in names else -1
    # With a token on each line, it takes a blank line to end a sentence.
    is_by_line = not len(tokens) == len(lines) > 1
    layout = ord(separator), width, names.index("word"), lemma, is_by_line, columns
    expected = f"a token with its tags ({separator.join(names)})"

    def pieces() -> Iterator[bytes]:
        for first, run in valid_lines(file):
            if b"<" in run:
                run = _MARKUP.sub(b"", run)
            run = _ESCAPE.sub(lambda match: _ESCAPES[match[0]], run)
            written, broken = _scan(padded(run), len(run), *layout, letter_table(), state)
            report_broken_lines(
                file, first, run, broken, expected, "check --columns, mend the line"
            )
            yield written.tobytes()

    return documents(file, pieces(), state)


@kernel
def _scan(
    text: Bytes,
    length: int,
    separator: int,
    width: int,
    word: int,
    lemma: int,
    is_by_line: bool,
    columns: tuple[int, int, int],
    is_letter: Letters,
    state: State,
) -> tuple[Bytes, StringIds]:
    """The tokens, and the broken ones. `state[OWN]` is whether the line has had a token."""
    out, edges = np.empty(3 * length + 3, np.uint8), np.empty(width + 1, np.int64)
    broken = np.empty((length // 2, 2), np.uint32)
    at = line = faults = state[FILLED] = 0
    while at < length:
        start, separators = at, 0
        while text[at] > SPACE:
            separators += text[at] == separator
            at += 1
        if separators >= width - 1:
            _find_parts(text, start, at, separator, separators - width + 1, word, lemma, edges)
            write_token(text, edges, columns, is_letter, out, state)
            state[OWN] = 1
        elif has_letter(text, start, at, is_letter):
            broken[faults, 0], broken[faults, 1] = line, start
            faults += 1
        if text[at] == NEWLINE:
            if is_by_line or not state[OWN]:
                end_sentence(out, state, not state[OWN])
            state[OWN], line = 0, line + 1
        at += 1
    return out[: state[FILLED]], broken[:faults]


@kernel_helper
def _find_parts(
    text: Bytes,
    at: int,
    stop: int,
    separator: int,
    spare: int,
    word: int,
    lemma: int,
    edges: NDArray[np.int64],
) -> None:
    """Fill `edges` as `split_line` does. The `spare` separators belong to the word, as in
    `and/or/CC`, and equally to its lemma if there is one."""
    in_lemma = spare // 2 if lemma >= 0 else 0
    for part in range(len(edges) - 1):
        edges[part] = at
        inside = spare - in_lemma if part == word else in_lemma if part == lemma else 0
        while at < stop and (text[at] != separator or inside):
            inside -= text[at] == separator
            at += 1
        at += 1
    edges[-1] = at

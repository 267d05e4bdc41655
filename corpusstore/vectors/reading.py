"""Reading vectors from text and from word2vec's binary files, a batch of words at a time."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from corpusstore.errors import InputError, SettingError
from corpusstore.matrix.files import dense
from corpusstore.tables.frames import numbered_columns
from corpusstore.text.documents import OPENING, PIECE, OpenFile, encoding_error

VectorBatch = tuple[list[str], NDArray[np.float32]]
MAX_DIMS = 1_000_000
MAX_WORD_BYTES = 10_000
_HEADER = re.compile(rb"\s*(\d{1,12})[ \t]+(\d{1,12})[ \t]*(?:\r?\n|\r)")
_NUMBER = re.compile(rb"[-+]?(?:\d+[.,]?\d*|\.\d+)(?:[eE][-+]?\d+)?|[-+]?(?:nan|inf)", re.I)
# word2vec cuts a word at 50 to 100 bytes, as its versions differ, even inside a character.
_SHORTEST_CUT = 48
_CUT_CHARACTER = re.compile(
    rb"(?:[\xc2-\xdf]|[\xe0-\xef][\x80-\xbf]?|[\xf0-\xf4][\x80-\xbf]{0,2})\Z"
)
NUMPY_ARRAY = b"\x93NUMPY"
_FASTTEXT_MODEL = (793712314).to_bytes(4, "little")


def detect_format(file: OpenFile) -> str:
    """The format of a file, by its content: word2vec's own tool also writes text to .bin files."""
    if file.opening.startswith(NUMPY_ARRAY):
        return "npy"
    # pandas heads two components with " 0 1", and no file has no words.
    header = None if re.match(rb"\s+0\s", file.opening) else _HEADER.match(file.opening)
    rest = file.opening[header.end() if header else 0 :]
    is_binary = re.search(rb"[\0-\x08\x0e-\x1f]", rest) or (
        ".bin" in file.name.lower() and not re.match(rb"\S+[ \t]+[-+.\d][ -~\t]*[\r\n]", rest)
    )
    if header:
        text = "fasttext" if ".vec" in file.name.lower() else "word2vec"
        return "word2vec-binary" if is_binary else text
    if file.opening.startswith(_FASTTEXT_MODEL):
        raise InputError(f"{file.label} is a fastText model; import its .vec file instead.")
    if is_binary:
        raise InputError(
            f"{file.label} is not a vector file; save it as word2vec, GloVe or fastText .vec."
        )
    return "vector-table" if _is_table(file.opening) else "glove"


def _is_table(opening: bytes) -> bool:
    """Whether text has a header, quoted words, other separators than blanks, or no words."""
    lines = opening.splitlines()
    if len(opening) >= OPENING // 2:  # The last line is cut, perhaps inside a cell.
        # So long a header may leave no room for a whole row.
        names = re.findall(r'[^\t,;| "]+', lines[0].decode(errors="replace"))
        if len(lines) < 3 and 2 * len(numbered_columns(names)) > len(names):
            return True
        lines = lines[:-1] or [re.sub(rb"[\t,;| ][^\t,;| ]*\Z", b"", opening)]
    layout = dense.find_layout(b"\n".join([*lines, b""]))
    if layout is None:
        return False
    if layout.names or (layout.lines and opening.startswith(b"#")) or layout.separator not in "\t ":
        return layout.holds_vectors
    firsts = [line.split()[0] for line in lines if line.strip()]
    # Whole numbers may be the words, as they are for the nodes of a graph.
    lacks_words = layout.words is None and not all(map(bytes.isdigit, firsts))
    return lacks_words or all(re.match(rb'"[^"]', first) for first in firsts)


def read_table(file: OpenFile, words: Callable[[], list[str]] | None) -> Iterator[VectorBatch]:
    """A table with a row for each vector. `words` reads those of a table that has none."""
    layout, runs = dense.open_table(file)
    if layout is None:
        raise dense.no_table_error(file.label)
    if layout.words is None and words is None:
        raise no_labels_error(file.label, "--rows")
    if layout.words is not None and words is not None:
        raise own_labels_error()
    if words is not None:  # Passing over a row would give its word to the next.
        file = replace(file, settings=replace(file.settings, skip_bad=False), is_skippable=False)
    batches = (
        _parse_rows(rows, layout.separator, file) for rows in dense.read_rows(file, runs, layout)
    )
    if words is None:
        return batches
    return with_words((vectors for _, vectors in batches), words(), file.label)


def _parse_rows(rows: list[dense.DenseRow], separator: str, file: OpenFile) -> VectorBatch:
    def parse(some: list[dense.DenseRow]) -> NDArray[np.float32] | None:
        text = " ".join(cell.strip() or "?" for row in some for cell in row.values)
        values = _parse_numbers((text if separator == "," else text.replace(",", ".")).encode())
        return values if values is not None and len(values) == len(some) * dims else None

    dims = len(rows[0].values)
    if (values := parse(rows)) is None:
        for row in (broken := [row for row in rows if parse([row]) is None]):
            file.report_broken(f"line {row.line}", "a value is not a finite number such as -0.25")
        values = parse(rows := [row for row in rows if row not in broken])
    assert values is not None
    return [row.word for row in rows], values.reshape(-1, dims)


def with_words(
    batches: Iterable[NDArray[np.float32]], words: list[str], label: str
) -> Iterator[VectorBatch]:
    """The rows of a file that holds no words, each with the next of `words`."""
    seen = 0
    for vectors in batches:
        if (seen := seen + len(vectors)) <= len(words):
            yield words[seen - len(vectors) : seen], vectors
    if seen != len(words):
        raise InputError(
            f"{label} has {seen:,} vectors, but there are {len(words):,} words; correct --rows."
        )


def no_labels_error(label: str, option: str) -> SettingError:
    return SettingError(f"{label} holds no labels; give {option} a file with one on each line.")


def own_labels_error() -> SettingError:
    return SettingError("This format holds its own labels; leave out --rows and --columns.")


def _read_text(file: OpenFile, has_header: bool) -> Iterator[VectorBatch]:
    stated, dims, seen, last = None, 0, 0, b""
    for number, run in file.lines():
        if has_header and stated is None:
            stated, dims, end = _parse_header(run, file)
            number, run = number + run.count(b"\n", 0, end), run[end:]
        lines = run.split(b"\n")[:-1]
        if not (dims := dims or _count_dimensions(lines, number, file)):
            continue
        words, vectors = _parse_regular_lines(lines, dims) or _parse_irregular_lines(
            lines, dims, number, file
        )
        seen, last = seen + len(vectors), words[-1] if words else last
        yield _decode_words(words, vectors, "utf-8", file)
    seen += file.findings.skipped["broken records"] + file.findings.skipped[dense.WORDLESS]
    # GloVe's header does not count the row for unknown words that ends its files.
    if (stated, last) != (seen - 1, b"<unk>"):
        _check_rows(stated, seen, file)


def _parse_header(start: bytes, file: OpenFile) -> tuple[int, int, int]:
    """Rows, dimensions, and where the header ends."""
    match = _HEADER.match(start)
    if not match or not 0 < int(match[2]) <= MAX_DIMS:
        raise InputError(
            f"{file.label} does not start with its numbers of words and dimensions (at most "
            f"{MAX_DIMS:,}); if it has no such line, use --format glove."
        )
    return int(match[1]), int(match[2]), match.end()


def _count_dimensions(lines: list[bytes], number: int, file: OpenFile) -> int:
    """How many numbers end the first line that is not blank."""
    for place, fields in enumerate(map(bytes.split, lines), number):
        if fields:
            words = [i for i, field in enumerate(fields) if not (i and _NUMBER.fullmatch(field))]
            dims = len(fields) - 1 - words[-1]
            # Two words and one number are a cell of a matrix, or a rated pair.
            if dims < (2 if words[-1] else 1):
                raise InputError(
                    f"{file.label}, line {place}: expected a word and its numbers, between "
                    "spaces; remove the line, or for counts give --format csv."
                )
            return dims
    return 0


def _parse_regular_lines(
    lines: list[bytes], dims: int
) -> tuple[list[bytes], NDArray[np.float32]] | None:
    """The words and vectors, if every line is a word and `dims` numbers, a space apart."""
    parts = [line.rstrip().partition(b" ") for line in lines]
    if not all(word and numbers.count(b" ") == dims - 1 for word, _, numbers in parts):
        return None
    values = _parse_numbers(b" ".join([numbers for _, _, numbers in parts]))
    if values is None or len(values) != len(lines) * dims:
        return None
    return [word for word, _, _ in parts], values.reshape(-1, dims)


def _parse_irregular_lines(
    lines: list[bytes], dims: int, number: int, file: OpenFile
) -> tuple[list[bytes], NDArray[np.float32]]:
    """Parse lines with any white space, and with spaces in words as in GloVe's largest file."""
    rows = []
    for place, line in enumerate(lines, number):
        fields = line.split()
        if len(fields) == dims and line[:1].isspace() and all(map(_NUMBER.fullmatch, fields)):
            file.skip(dense.WORDLESS)  # Its word is a space, which no query could ask for.
        elif len(fields) > dims + 1 and _NUMBER.fullmatch(fields[-dims - 1]):
            file.report_broken(f"line {place}", f"it has more than {dims} numbers")
        elif len(fields) > dims:
            rows.append((place, b" ".join(fields[:-dims]), b" ".join(fields[-dims:])))
        elif fields:
            file.report_broken(f"line {place}", f"it is not a word and {dims} numbers")
    if (values := _parse_numbers(b" ".join(numbers for _, _, numbers in rows))) is None:
        good = []
        for row in rows:
            if _parse_numbers(row[2]) is None:
                odd = next(each for each in row[2].split() if _parse_numbers(each) is None)
                shown = odd[:40].decode(errors="replace")
                file.report_broken(
                    f"line {row[0]}", f"{shown!r} is not a finite number such as -0.25"
                )
            else:
                good.append(row)
        rows, values = good, _parse_numbers(b" ".join(numbers for _, _, numbers in good))
    assert values is not None
    return [word for _, word, _ in rows], values.reshape(-1, dims)


def _parse_numbers(text: bytes) -> NDArray[np.float32] | None:
    """The finite numbers between single spaces, or None if there is anything else."""
    import pyarrow as pa

    if not text:
        return np.empty(0, np.float32)
    # Arrow parses them in place, as an array of strings, once the spaces are taken out.
    spaces = np.flatnonzero(np.frombuffer(text, np.uint8) == ord(" "))
    packed = text.translate(None, b" ")
    edges = np.concatenate([[0], spaces - np.arange(len(spaces)), [len(packed)]]).astype(np.int32)
    buffers = [None, pa.py_buffer(edges), pa.py_buffer(packed)]
    try:
        parsed = pa.Array.from_buffers(pa.string(), len(edges) - 1, buffers).cast(pa.float32())
    except (pa.ArrowInvalid, UnicodeError):
        return None
    values: NDArray[Any] = np.from_dlpack(parsed)  # `to_numpy` would load pandas.
    return values if np.isfinite(values).all() else None


def _read_binary(file: OpenFile) -> Iterator[VectorBatch]:
    pieces = iter(partial(file.stream.read, PIECE), b"")
    first = next(pieces, b"")
    stated, dims, end = _parse_header(first, file)
    held, width, seen = b"", 4 * dims, 0
    # A word with its space, and perhaps the line end before it; or else all of an unfinished row.
    row = re.compile(rb"([^ ]*+ ).{%d}|.+" % width, re.DOTALL)
    for piece in chain([first[end:]], pieces):
        held += piece
        at = 0
        if found := list(filter(None, row.findall(held))):
            ends = np.cumsum(np.fromiter(map(len, found), np.intp, len(found)) + width)
            windows = sliding_window_view(np.frombuffer(held, np.uint8), width)
            vectors, at = windows[ends - width].view("<f4"), ends[-1]
            words = b"".join([b" ", *found]).replace(b" \n", b" ").split(b" ")[1:-1]
            seen += len(words)
            yield _decode_words(words, vectors, file.settings.encoding, file)
        if len(held := held[at:]) > width + MAX_WORD_BYTES:
            break
    if held.strip():
        raise InputError(
            f"{file.label} is cut short or damaged after {seen:,} words; get it again."
        )
    _check_rows(stated, seen, file)


def _decode_words(
    words: list[bytes], vectors: NDArray[np.float32], encoding: str, file: OpenFile
) -> VectorBatch:
    try:
        return [word.decode(encoding) for word in words], vectors
    except UnicodeError as error:
        whole = [_CUT_CHARACTER.sub(b"", w) if len(w) >= _SHORTEST_CUT else w for w in words]
        if encoding == "utf-8" and whole != words:
            return _decode_words(whole, vectors, encoding, file)
        if not file.settings.skip_bad:
            raise encoding_error(file.label, encoding, error) from None
    texts = [word.decode(encoding, errors="replace") for word in words]
    is_valid = ["\ufffd" not in text for text in texts]
    file.skip("words in another encoding", is_valid.count(False))
    return [text for text in texts if "\ufffd" not in text], vectors[is_valid]


def _check_rows(stated: int | None, seen: int, file: OpenFile) -> None:
    if stated not in (None, seen):
        raise InputError(
            f"{file.label} has {seen:,} words, and its first line says {stated:,}; "
            "get it again, or correct that line."
        )


READERS: dict[str, Callable[[OpenFile], Iterator[VectorBatch]]] = {
    "word2vec": partial(_read_text, has_header=True),
    "word2vec-binary": _read_binary,
    "glove": partial(_read_text, has_header=False),
    "fasttext": partial(_read_text, has_header=True),
}

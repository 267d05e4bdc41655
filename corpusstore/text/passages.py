"""Turns documents into passages: text that is ready to encode, with one segment on each line."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from corpusstore.errors import InputError
from corpusstore.text import unspaced
from corpusstore.text.columns import Column, Offsets
from corpusstore.text.documents import (
    HEAD,
    PIECE,
    Document,
    DocumentBatch,
    OpenFile,
    binary_file_error,
    encoding_error,
    find_utf8_error,
)
from corpusstore.text.formats import gutenberg
from corpusstore.text.formats.non_prose import check_texts_are_untagged
from corpusstore.text.hyphens import with_words_joined
from corpusstore.text.junk import may_hold_block, with_blocks_joined
from corpusstore.text.known_formats import FORMATS, TEXT, Format
from corpusstore.text.lines import with_newlines
from corpusstore.text.markup import without_markup
from corpusstore.text.multiline import records_to_segment
from corpusstore.text.segments import between_words, is_hard_wrapped, segmented
from corpusstore.text.suspects import (
    possible_divided_words,
    possible_line_end_hyphens,
    possible_markup,
)
from corpusstore.text.tokenisers import TOKENISERS

_SPACES = re.compile(r"\s+")
_TEXTS_JUDGED = 20


@dataclass(frozen=True)
class Passage:
    """A piece of text that ends between words.

    `starts` holds the offsets at which documents start, and `metadata` a JSON line for each.
    """

    label: str
    text: bytes
    starts: Sequence[int] = ()
    metadata: bytes = b""


def passages(read: Iterable[Document | DocumentBatch], file: OpenFile) -> Iterator[Passage]:
    may_be_refused = _finds_words(file) and not (file.settings.raw or file.continues)
    for each in read:
        if isinstance(each, Document):
            metadata = None if each.metadata is None else json.dumps(each.metadata).encode() + b"\n"
            yield from _document_passages(each, metadata, file)
        elif each.texts:
            if may_be_refused:
                check_texts_are_untagged(each.label, each.texts[:_TEXTS_JUDGED].encoded())
                may_be_refused = False
            yield from _batch_passages(each, file)


def _document_passages(
    document: Document, metadata: bytes | None, file: OpenFile
) -> Iterator[Passage]:
    if metadata is not None:
        yield Passage(document.label, b"\n", [0], metadata)
    for piece in _segments(document, file):
        yield Passage(document.label, piece)


def _batch_passages(records: DocumentBatch, file: OpenFile) -> Iterator[Passage]:
    """Join short records into one passage, and segment only those that need it."""
    label, texts, settings = records.label, records.texts, file.settings
    if texts.sizes.sum() + len(texts) > 2 * PIECE:
        lines, half = records.metadata.splitlines(keepends=True), len(texts) // 2
        if not half:
            yield from _document_passages(
                _record_as_document(texts.encoded()[0], label), records.metadata, file
            )
        for part in (slice(half), slice(half, None)) if half else ():
            yield from _batch_passages(
                DocumentBatch(label, texts[part], b"".join(lines[part])), file
            )
        return
    joined, edges = texts.joined()
    is_faulty = b"\0" in joined or (settings.skip_bad and find_utf8_error(joined))
    if is_faulty or callable(settings.tokens):
        special = set(range(len(texts)))
    else:
        special = {*records_to_segment(joined, edges, _boundary(file))}
        special.update(() if settings.raw else _records_to_clean(joined, edges, file))
        special.update(_records_at(possible_divided_words(joined), edges))
    if special:
        each = texts.encoded()
        for i in special:
            each[i] = b"".join(_segments(_record_as_document(each[i], label), file))
        joined, edges = Column.of(each).joined()
    yield Passage(label, joined, edges[:-1].tolist(), records.metadata)


def _records_to_clean(joined: bytes, edges: Offsets, file: OpenFile) -> Iterable[int]:
    """The indices of the records in which cleaning may find something to do."""
    if gutenberg.is_book(joined):
        return range(len(edges) - 1)
    places = possible_line_end_hyphens(joined) + (
        possible_markup(joined) if _has_markup(file) else []
    )
    found = _records_at(places, edges)
    # Base64 is joined across lines, whatever they would otherwise mean.
    return found + (records_to_segment(joined, edges, "document") if may_hold_block(joined) else [])


def _records_at(places: list[int], edges: Offsets) -> list[int]:
    return (np.searchsorted(edges, places, "right") - 1).tolist()


def _finds_words(file: OpenFile) -> bool:
    """Whether the tokeniser looks for words, and is not just given them."""
    tokens = file.settings.tokens
    return _format(file).holds == TEXT and not callable(tokens) and TOKENISERS[tokens].finds_words


def _format(file: OpenFile) -> Format:
    """Documents that are given from Python have none, and are treated as plain text is."""
    return FORMATS.get(file.settings.format, FORMATS["text"])


def _has_markup(file: OpenFile) -> bool:
    return _format(file).holds == TEXT and not _format(file).is_free_of_markup


def _boundary(file: OpenFile) -> str:
    return _format(file).boundary if file.settings.boundary == "auto" else file.settings.boundary


def _record_as_document(text: bytes, label: str) -> Document:
    # A NUL inside a record does not mean that the file is binary.
    pieces = (text[at : at + PIECE].replace(b"\0", b" ") for at in range(0, len(text), PIECE))
    return Document(label, {}, pieces, text)


def _segments(document: Document, file: OpenFile) -> Iterator[bytes]:
    settings, pieces, head = file.settings, document.pieces, (document.head or b"")[:HEAD]
    if not settings.raw and gutenberg.is_book(head):
        pieces = gutenberg.without_licence(pieces, file.skip)
        head = b"".join(gutenberg.without_licence([head], lambda _: None))
    if (boundary := _boundary(file)) == "auto":
        boundary = "paragraph" if is_hard_wrapped(head, among_verse=not settings.raw) else "line"
        if boundary == "paragraph" and document.metadata is not None:
            file.findings.hard_wrapped_documents += 1
    is_wrapped = (settings.boundary, boundary) == ("auto", "paragraph")
    is_divided = _finds_words(file) and unspaced.is_divided(head)
    if is_wrapped and not (settings.raw or is_divided) and unspaced.has_wrapped_lines(head):
        pieces = unspaced.with_lines_joined(pieces, file.findings.cleaned)
    segments = segmented(_cleaned(pieces, head, document.label, file), boundary)
    if is_divided:
        segments = map(unspaced.with_words_kept, segments)
    if settings.skip_bad:
        segments = (_drop_undecodable_words(piece, file) for piece in segments)
    return (
        _apply_tokeniser(segments, settings.tokens, file) if callable(settings.tokens) else segments
    )


def _cleaned(pieces: Iterable[bytes], head: bytes, label: str, file: OpenFile) -> Iterator[bytes]:
    """The text in pieces that end before white space, with LF for line ends, and cleaned."""
    counts, is_raw = file.findings.cleaned, file.settings.raw
    if not is_raw and _has_markup(file):
        pieces = without_markup(pieces, counts)
    lines = map(with_newlines, between_words(pieces, label))
    if is_raw:
        return lines
    text, is_print = with_blocks_joined(lines), _format(file).boundary == "paragraph"
    # Where a reader has made each paragraph a line, no line ends within a word.
    if is_print or (head and _format(file).boundary == "auto"):
        return with_words_joined(text, head, is_print, counts)
    return text


def _drop_undecodable_words(piece: bytes, file: OpenFile) -> bytes:
    """Remove words that are not UTF-8. The encoder would find them too late to skip them."""
    if b"\0" in piece:
        raise binary_file_error(file.label)
    if error := find_utf8_error(piece):
        text = piece.decode(errors="surrogateescape")
        text, count = re.subn(r"(?<!\S)[^\s\udc80-\udcff]*+[\udc80-\udcff]\S*", "", text)
        fault = str(encoding_error(file.label, "utf-8", error))
        file.findings.record_fault("words in another encoding", fault, count)
        return text.encode()
    return piece


def _apply_tokeniser(
    pieces: Iterable[bytes], tokeniser: Callable[[str], Iterable[str]], file: OpenFile
) -> Iterator[bytes]:
    """Give a user's tokeniser each segment whole."""

    def tokens(segment: bytes) -> bytes:
        try:
            text = segment.decode()
        except UnicodeDecodeError as error:
            raise encoding_error(file.label, "utf-8", error) from None
        found = tokeniser(text) if text.strip() else []
        found = list(found) if isinstance(found, Iterator) else found
        try:
            return join_with_tabs(found)
        except (TypeError, UnicodeError):
            raise InputError(
                f"The tokeniser gave {found!r:.60} for {text!r:.40}; it must give strings, "
                "in a list or another iterable."
            ) from None

    held = bytearray()
    for piece in pieces:
        *whole, rest = piece.split(b"\n")
        if whole:
            yield b"\n".join([*map(tokens, [bytes(held + whole[0]), *whole[1:]]), b""])
            held.clear()
        held += rest
        if len(held) > file.longest:
            raise file.too_long_error("in a segment for the tokeniser")
    last = tokens(bytes(held))
    yield from between_words((last[at : at + PIECE] for at in range(0, len(last), PIECE)), "")


def join_with_tabs(tokens: Any) -> bytes:
    """Tokens as the `given` tokeniser takes them. A token may hold spaces, but no tab."""
    if isinstance(tokens, str):
        raise TypeError
    return "\t".join([_SPACES.sub(" ", token) for token in tokens]).encode()

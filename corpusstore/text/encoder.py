"""Turns documents into spellings, and word numbers that hold within one task, with their words."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from corpusstore.compute.kernels import eight_bytes, kernel, prefetch, put_eight_bytes
from corpusstore.compute.scratch import Scratch, ScratchArray
from corpusstore.text.documents import (
    PIECE,
    check_text,
)
from corpusstore.text.junk import with_base64_joined
from corpusstore.text.lexicon import Bytes, Lexicon, StringIds, find_strings, grown, padded
from corpusstore.text.marking import AS_WORD_BYTE, SPACED_BYTE, is_token, mark_plain, mark_text
from corpusstore.text.passages import Passage
from corpusstore.text.tokenisers import LIGATURES, TOKENISERS, Normaliser

_NEWLINE, _SPACE = b"\n "
_LIGATURE = re.compile("|".join(LIGATURES).encode())
_EACH_BYTE = np.uint64(0x0101010101010101)
_IS_SPACE = np.isin(np.arange(256), list(b" \t"))
# Every token waits in scratch space for the vocabulary. Common words are met early, and so have
# numbers that fit in two bytes. This stands in for any other, which is kept apart.
_RARE = 0xFFFF


@dataclass(frozen=True)
class Chunk:
    """A stretch of tokens, its text with the tokens marked, where segments and documents start in
    it, and a JSON line for each of those documents. Each newline in the text starts a segment."""

    short_numbers: ScratchArray
    rare_numbers: ScratchArray
    # Compressing this would save a fifth of the scratch space, and cost a tenth of the time.
    marked: ScratchArray
    segments: ScratchArray
    documents: ScratchArray
    metadata: ScratchArray

    @classmethod
    def of(
        cls,
        tokens: StringIds,
        marked: Bytes,
        segments: StringIds,
        documents: StringIds,
        metadata: bytes,
        to: Scratch,
    ) -> Self:
        short, rare = np.empty(len(tokens), np.uint16), np.empty(len(tokens), np.uint32)
        rare, lines = rare[: _pack(tokens, short, rare)], np.frombuffer(metadata, np.uint8)
        arrays: list[NDArray[Any]] = [short, rare, marked, segments, documents, lines]
        return cls(*map(to.put, arrays))

    @property
    def size(self) -> int:
        return len(self.short_numbers)

    @property
    def token_arrays(self) -> list[ScratchArray]:
        return [self.short_numbers, self.rare_numbers]

    @property
    def arrays(self) -> list[ScratchArray]:
        return [*self.token_arrays, self.marked, self.segments, self.documents, self.metadata]

    def look_up(self, table: StringIds, start: int, found: StringIds) -> None:
        """Fill `found` with what `table` has for each token from the one at `start` on."""
        short = self.short_numbers.read(0, start + len(found))
        skipped = int(np.count_nonzero(short[:start] == _RARE))
        _look_up(table, short[start:], self.rare_numbers.read(skipped), found)

    def tokens(self) -> StringIds:
        tokens = self.short_numbers.read().astype(np.uint32)
        tokens[tokens == _RARE] = self.rare_numbers.read()
        return tokens


@dataclass(frozen=True)
class Batch:
    """Chunks that share one numbering: its words, a line each, and their frequencies.

    `ligatures` counts the ligatures and long s that were expanded.
    """

    words: ScratchArray
    frequencies: ScratchArray
    chunks: list[Chunk]
    ligatures: int = 0


@dataclass
class _Pending:
    """Passages that wait to be encoded together. `weight` counts their metadata too."""

    passages: list[Passage] = field(default_factory=list)
    documents: list[int] = field(default_factory=list)
    size: int = 0
    weight: int = 0

    def add(self, passage: Passage) -> None:
        self.passages.append(passage)
        self.documents += map(self.size.__add__, passage.starts)
        self.size += len(passage.text)
        self.weight += len(passage.text) + len(passage.metadata) + 32

    def locate_bad_bytes(self) -> None:
        """Raise an error that names the first passage that is not text."""
        for passage in self.passages:
            check_text(passage.label, passage.text)


class _Chunker:
    """Gathers the tokens and marked text that are written into its `room`, and makes chunks."""

    def __init__(self, scratch: Scratch) -> None:
        self.chunks: list[Chunk] = []
        self._scratch = scratch
        self._tokens, self._size = np.empty(0, np.uint32), 0
        self._marked, self._marked_bytes = np.empty(0, np.uint8), 0
        self._starts: list[tuple[StringIds, StringIds]] = []
        self._metadata = bytearray()

    def room(self, size: int, marked_bytes: int) -> tuple[StringIds, Bytes]:
        self._tokens = grown(self._tokens, self._size + size, self._size)
        self._marked = grown(self._marked, self._marked_bytes + marked_bytes, self._marked_bytes)
        return self._tokens[self._size :], self._marked[self._marked_bytes :]

    def add(
        self,
        size: int,
        marked_bytes: int,
        segments: StringIds,
        documents: StringIds,
        metadata: bytes,
    ) -> None:
        self._starts.append((segments + self._size, documents + self._size))
        self._size += size
        self._marked_bytes += marked_bytes
        self._metadata += metadata
        starts = sum(len(segments) for segments, _ in self._starts)
        filled = 4 * (self._size + starts) + len(self._metadata)
        # Smaller chunks would make many files, and larger ones straddle more stored chunks.
        if max(filled, self._marked_bytes) >= 2 * PIECE:
            self.flush()

    def flush(self) -> None:
        if self._starts:
            segments, documents = map(np.concatenate, zip(*self._starts, strict=True))
            text = self._tokens[: self._size], self._marked[: self._marked_bytes]
            metadata = bytes(self._metadata)
            self.chunks.append(Chunk.of(*text, segments, documents, metadata, self._scratch))
            self._size, self._marked_bytes, self._starts, self._metadata = 0, 0, [], bytearray()


def encode(
    passages: Iterable[Passage], normaliser: Normaliser, scratch: Scratch, room: int
) -> list[Batch]:
    """Encode `passages`, starting a new batch whenever the tables outgrow `room` bytes."""
    batches = []
    encoder, pending = _Encoder(normaliser, scratch), _Pending()
    for passage in passages:
        pending.add(passage)
        if pending.weight >= PIECE // 2:
            encoder.add(pending)
            pending = _Pending()
            if encoder.nbytes > room:
                batches.append(encoder.finish())
                encoder = _Encoder(normaliser, scratch)
    encoder.add(pending)
    return [*batches, encoder.finish()]


class _Encoder:
    """Remembers the words and marks of each distinct string, so that the tokeniser sees it once."""

    def __init__(self, normaliser: Normaliser, scratch: Scratch) -> None:
        self._normaliser, self._scratch = normaliser, scratch
        self._strings, self._words = Lexicon(), Lexicon()
        # The Turkish I is not plain, since its small letter is not ASCII.
        plain = TOKENISERS[normaliser.tokens].plain
        self._is_plain = np.isin(
            np.arange(256), [code for code in plain if normaliser.fold(chr(code)).isascii()]
        )
        # The number of the string in which each ligature stands.
        self._ligatures: list[NDArray[np.intp]] = []
        # For each string, in one cache line: an entry and its frequency. The entry of a string that
        # is one token with one mark is `mark << 32 | word`. Any other's is ~row, for `_rows`.
        self._table = np.empty((0, 2), np.int64)
        # Where each row starts in the two arrays after it, and where the last one ends.
        self._rows = np.zeros((1, 2), np.int64)
        self._row_words, self._row_marked = np.empty(0, np.uint32), np.empty(0, np.uint8)
        self._row_count = 0
        # No string's marked text is more than this many times as long as the string.
        self._growth = 1
        self._chunker = _Chunker(scratch)

    @property
    def nbytes(self) -> int:
        arrays = self._table, self._rows, self._row_words, self._row_marked
        return sum(each.nbytes for each in (*arrays, self._strings, self._words))

    def add(self, pending: _Pending) -> None:
        joined = b"".join([each.text for each in pending.passages])
        if not self._normaliser.raw:
            joined = with_base64_joined(joined)
        if b"\0" in joined:
            pending.locate_bad_bytes()
        text = padded(joined)
        spans = find_strings(text, TOKENISERS[self._normaliser.tokens].cuts)
        known = self._strings.size
        strings = self._strings.number(text, spans)
        try:
            # Every byte above ASCII lies in some string, so this checks the whole text.
            self._learn(known, np.frombuffer(self._strings.lines(known), np.uint8))
        except UnicodeDecodeError:
            pending.locate_bad_bytes()
            raise

        # Most strings are one word. None holds more words than bytes.
        tokens, marked = self._chunker.room(len(text), self._growth * len(text))
        newlines = np.empty((len(text), 2), np.uint32)
        tables = self._table, self._rows, self._row_words, self._row_marked
        size, marked_bytes, lines = _translate(
            text, len(joined), spans, strings, *tables, tokens, marked, newlines
        )

        # Every document starts at a newline.
        places, segments = newlines[:lines].T
        documents = segments[np.searchsorted(places, np.array(pending.documents, np.uint32))]
        metadata = b"".join([each.metadata for each in pending.passages])
        self._chunker.add(size, marked_bytes, segments, documents, metadata)

    def _learn(self, first: int, lines: Bytes) -> None:
        """Tokenise the new strings, which are numbered from `first`."""
        self._table = grown(self._table, self._strings.size, first)
        new = self._table[first : self._strings.size]
        new[:, 1] = 0
        offsets = self._strings.offsets[first:] - self._strings.offsets[first]
        # Most need no tokeniser, which would hold up the other threads.
        marks = mark_plain(lines, offsets, self._is_plain, self._normaliser.keep_case)
        is_odd, sizes = marks == 0, np.diff(offsets)
        in_odd = np.repeat(is_odd, sizes)
        words = self._number(self._normaliser.fold(lines[~in_odd].tobytes().decode()).encode())
        new[~is_odd, 0] = marks[~is_odd].astype(np.int64) << 32 | words
        if is_odd.any():
            odd = lines[in_odd].tobytes().decode()
            new[is_odd, 0] = self._learn_odd(odd, sizes[is_odd] - 1)
            if self._normaliser.expands_ligatures and any(each in odd for each in LIGATURES):
                places = [found.start() for found in _LIGATURE.finditer(lines.tobytes())]
                self._ligatures.append(first + np.searchsorted(offsets, places, "right") - 1)

    def _learn_odd(self, lines: str, sizes: NDArray[np.int64]) -> NDArray[np.int64]:
        """The entries of strings that need the tokeniser. `sizes` are their lengths in bytes."""
        tokenised, marked_lines = mark_text(lines, self._normaliser)
        words, marked = self._number(tokenised), np.frombuffer(marked_lines, np.uint8)
        ends = np.flatnonzero(marked == _NEWLINE)
        starts = np.append(0, ends[:-1] + 1)
        lengths, counts = ends - starts, np.add.reduceat(is_token(marked), starts, dtype=np.int64)
        self._growth = max(self._growth, int((lengths // sizes).max()) + 1)

        is_simple = (lengths == 1) & (counts == 1)
        of_simple = np.repeat(is_simple, counts)
        entries = np.empty(len(starts), np.int64)
        entries[is_simple] = marked[starts[is_simple]].astype(np.int64) << 32 | words[of_simple]
        in_rows = np.repeat(~is_simple, lengths + 1)
        in_rows[ends] = False
        row_sizes = np.column_stack([counts, lengths])[~is_simple]
        entries[~is_simple] = ~self._add_rows(row_sizes, words[~of_simple], marked[in_rows])
        return entries

    def _add_rows(
        self, sizes: NDArray[np.int64], words: StringIds, marked: Bytes
    ) -> NDArray[np.int64]:
        """Append rows with so many `words` and bytes of `marked` each, and return their numbers."""
        first, self._row_count = self._row_count, self._row_count + len(sizes)
        used = self._rows[first]
        self._row_words = _appended(self._row_words, used[0], words)
        self._row_marked = _appended(self._row_marked, used[1], marked)
        self._rows = _appended(self._rows, first + 1, used + np.cumsum(sizes, axis=0))
        return np.arange(first, self._row_count)

    def _number(self, words: bytes) -> StringIds:
        text = padded(words)
        return self._words.number(text, find_strings(text, b"\t\n"))

    def finish(self) -> Batch:
        self._chunker.flush()
        entries, uses = self._table[: self._strings.size].T
        frequencies, is_simple = np.zeros(self._words.size, np.int64), entries >= 0
        np.add.at(frequencies, entries[is_simple] & 0xFFFFFFFF, uses[is_simple])
        # The rows are in the order of their strings.
        edges = self._rows[: self._row_count + 1, 0]
        row_uses = np.repeat(uses[~is_simple], np.diff(edges))
        np.add.at(frequencies, self._row_words[: edges[-1]], row_uses)
        return Batch(
            self._scratch.put(self._words.arena[: self._words.offsets[-1]]),
            self._scratch.put(frequencies),
            self._chunker.chunks,
            sum(int(uses[strings].sum()) for strings in self._ligatures),
        )


def _appended[Value: np.generic](
    array: NDArray[Value], used: int, more: NDArray[Value]
) -> NDArray[Value]:
    array = grown(array, used + len(more), used)
    array[used : used + len(more)] = more
    return array


@kernel
def _has_newline(eight: np.uint64) -> bool:
    """Whether any of eight bytes is one. Only a byte that has become zero borrows its top bit."""
    flipped = eight ^ (_EACH_BYTE * np.uint64(_NEWLINE))
    return bool((flipped - _EACH_BYTE) & ~flipped & (_EACH_BYTE << np.uint64(7)))


@kernel
def _translate(
    text: Bytes,
    length: int,
    spans: StringIds,
    strings: StringIds,
    table: NDArray[np.int64],
    rows: NDArray[np.int64],
    row_words: StringIds,
    row_marked: Bytes,
    tokens: StringIds,
    marked: Bytes,
    newlines: StringIds,
) -> tuple[int, int, int]:
    """Write the words of the strings to `tokens`, and the text with its strings marked to `marked`.

    Notes in `newlines` where each lies in the text, and how many tokens come before it. Returns how
    much of those three arrays it has filled.
    """
    one, eight, count = np.uint64(1), np.uint64(8), np.uint64(len(strings))
    filled = written = done = lines = np.uint64(0)
    for i in range(count):
        prefetch(table, 2 * np.int64(strings[min(i + np.uint64(32), count - one)]))
        string, start = strings[i], np.uint64(spans[i, 0])
        entry, gap = table[string, 0], start - done
        table[string, 1] += 1
        # Most tokens of any text, and nearly all of a tokenised one, are a word after one space.
        if (gap == one) & (text[done] == _SPACE) & (entry >> 32 == AS_WORD_BYTE):
            marked[written], tokens[filled] = SPACED_BYTE, entry & 0xFFFFFFFF
            filled, written, done = filled + one, written + one, np.uint64(spans[i, 1])
            continue
        # Always copy eight bytes of the gap: a loop over so few would often be mispredicted.
        first = eight_bytes(text, done)
        put_eight_bytes(marked, written, first)
        if gap > eight or _has_newline(first):
            for at in range(gap):
                marked[written + at] = text[done + at]
                newlines[lines, 0], newlines[lines, 1] = done + at, filled
                lines += np.uint64(text[done + at] == _NEWLINE)
        written, done = written + gap, np.uint64(spans[i, 1])
        if entry >= 0:
            mark = entry >> 32
            is_spaced = (
                (mark == AS_WORD_BYTE) & (gap > 0) & _IS_SPACE[text[start - np.uint64(gap > 0)]]
            )
            written -= np.uint64(is_spaced)
            marked[written] = mark + is_spaced * (SPACED_BYTE - AS_WORD_BYTE)
            tokens[filled] = entry & 0xFFFFFFFF
            filled, written = filled + one, written + one
        else:
            for at in range(rows[~entry, 0], rows[~entry + 1, 0]):
                tokens[filled] = row_words[at]
                filled += one
            for at in range(rows[~entry, 1], rows[~entry + 1, 1]):
                marked[written] = row_marked[at]
                written += one
    for at in range(done, np.uint64(length)):
        marked[written], newlines[lines, 0], newlines[lines, 1] = text[at], at, filled
        written, lines = written + one, lines + np.uint64(text[at] == _NEWLINE)
    return int(filled), int(written), int(lines)


@kernel
def _pack(tokens: StringIds, short: NDArray[np.uint16], rare: StringIds) -> int:
    count = np.uint64(0)
    for i in range(len(tokens)):
        # Always store and sometimes advance: a branch here would be mispredicted at each rare word.
        short[i], rare[count] = min(tokens[i], _RARE), tokens[i]
        count += np.uint64(tokens[i] >= _RARE)
    return int(count)


@kernel
def _look_up(
    table: StringIds, short: NDArray[np.uint16], rare: StringIds, found: StringIds
) -> None:
    places, count = np.empty(len(rare) + 1, np.uint32), np.uint64(0)
    for i in range(len(short)):
        found[i], places[count] = table[short[i]], i
        count += np.uint64(short[i] == _RARE)
    for i in range(count):
        found[places[i]] = table[rare[i]]

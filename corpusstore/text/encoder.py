"""Turns documents into word numbers that hold within one task, with the words they stand for."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numcodecs import Blosc
from numpy.typing import NDArray

from corpusstore.compute.kernels import kernel, prefetch
from corpusstore.compute.scratch import Scratch, ScratchArray
from corpusstore.text.documents import PIECE, binary_file_error, encoding_error, find_utf8_error
from corpusstore.text.junk import LONGEST_WORD, with_base64_joined
from corpusstore.text.lexicon import Bytes, Lexicon, StringIds, find_strings, grown, padded
from corpusstore.text.passages import Passage
from corpusstore.text.tokenisers import TOKENISERS, Normaliser

_OVERLONG = re.compile(rb"[^\t\n]{%d,}" % (LONGEST_WORD + 1))
# Every token waits in scratch space for the vocabulary. This halves them, faster than a disk.
PACKING = Blosc("lz4", 5, Blosc.SHUFFLE)


@dataclass(frozen=True)
class Chunk:
    """A stretch of tokens, where segments and documents start in it, and a JSON line for each
    of those documents."""

    size: int
    packed_tokens: ScratchArray
    segments: ScratchArray
    documents: ScratchArray
    metadata: ScratchArray

    @classmethod
    def of(
        cls,
        tokens: StringIds,
        segments: StringIds,
        documents: StringIds,
        metadata: bytes,
        to: Scratch,
    ) -> Self:
        packed, lines = (
            np.frombuffer(each, np.uint8) for each in (PACKING.encode(tokens), metadata)
        )
        return cls(len(tokens), to.put(packed), to.put(segments), to.put(documents), to.put(lines))

    @property
    def arrays(self) -> list[ScratchArray]:
        return [self.packed_tokens, self.segments, self.documents, self.metadata]

    def tokens(self) -> StringIds:
        packed = PACKING.decode(self.packed_tokens.read()) if self.size else b""
        return np.frombuffer(packed, np.uint32)


@dataclass(frozen=True)
class Batch:
    """Chunks that share one numbering: its words, a line each, and their frequencies."""

    words: ScratchArray
    frequencies: ScratchArray
    chunks: list[Chunk]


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
            if b"\0" in passage.text:
                raise binary_file_error(passage.label)
            if error := find_utf8_error(passage.text):
                raise encoding_error(passage.label, "utf-8", error) from None


class _Chunker:
    """Gathers tokens, which are written into its `room`, until they make a chunk."""

    def __init__(self, scratch: Scratch) -> None:
        self.chunks: list[Chunk] = []
        self._scratch = scratch
        self._tokens, self._size = np.empty(0, np.uint32), 0
        self._starts: list[tuple[StringIds, StringIds]] = []
        self._metadata = bytearray()

    def room(self, size: int) -> StringIds:
        self._tokens = grown(self._tokens, self._size + size, self._size)
        return self._tokens[self._size :]

    def add(self, size: int, segments: StringIds, documents: StringIds, metadata: bytes) -> None:
        self._starts.append((segments + self._size, documents + self._size))
        self._size += size
        self._metadata += metadata
        starts = sum(len(segments) for segments, _ in self._starts)
        # Smaller chunks would make many files, and larger ones straddle more stored blocks.
        if 4 * (self._size + starts) + len(self._metadata) >= 2 * PIECE:
            self.flush()

    def flush(self) -> None:
        if self._starts:
            segments, documents = map(np.concatenate, zip(*self._starts, strict=True))
            tokens, metadata = self._tokens[: self._size], bytes(self._metadata)
            self.chunks.append(Chunk.of(tokens, segments, documents, metadata, self._scratch))
            self._size, self._starts, self._metadata = 0, [], bytearray()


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
    """Remembers the words of each distinct string, so that the tokeniser sees it only once."""

    def __init__(self, normaliser: Normaliser, scratch: Scratch) -> None:
        self._normaliser, self._scratch = normaliser, scratch
        self._strings, self._words = Lexicon(), Lexicon()
        # The words of all strings, and the string that each belongs to.
        self._spelling, self._owners = np.empty(0, np.uint32), np.empty(0, np.uint32)
        self._spelled = 0
        self._is_odd = np.ones(256, bool)
        self._is_odd[list(TOKENISERS[normaliser.tokens].plain + b"\n")] = False
        # For each string, in one cache line: its only word, or else ~(start << 32 | stop) in
        # `_spelling`; and its frequency.
        self._table = np.empty((0, 2), np.int64)
        self._chunker = _Chunker(scratch)

    @property
    def nbytes(self) -> int:
        own = self._owners.nbytes + self._spelling.nbytes + self._table.nbytes
        return own + self._strings.nbytes + self._words.nbytes

    def add(self, pending: _Pending) -> None:
        joined = with_base64_joined(b"".join([each.text for each in pending.passages]))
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
        tokens = self._chunker.room(len(text))
        before = np.empty(len(strings) + 1, np.uint32)
        _spell(strings, self._table, self._spelling, tokens, before)

        segments, documents = (
            before[_strings_before(spans, offsets)]
            for offsets in (_newlines(text, len(joined)), np.array(pending.documents, np.intp))
        )
        metadata = b"".join([each.metadata for each in pending.passages])
        self._chunker.add(int(before[-1]), segments, documents, metadata)

    def _learn(self, first: int, lines: Bytes) -> None:
        """Tokenise the new strings, which are numbered from `first`."""
        # Most need no tokeniser, which would hold up the other threads.
        offsets = self._strings.offsets[first:] - self._strings.offsets[first]
        is_odd = np.logical_or.reduceat(self._is_odd[lines], offsets[:-1])
        in_odd = np.repeat(is_odd, np.diff(offsets))
        tokenised = self._normaliser.fold(lines[~in_odd].tobytes().decode()).encode()
        tokenised += self._normaliser.tokenise(lines[in_odd].tobytes().decode()).encode()
        strings = first + np.argsort(is_odd, kind="stable")
        text = padded(tokenised)
        spans = find_strings(text, b"\t\n")
        if np.diff(spans).max(initial=0) > LONGEST_WORD + 1:
            # All junk shares one entry, or it would swell the vocabulary before it is dropped.
            tokenised = _OVERLONG.sub(b"#" * (LONGEST_WORD + 1), tokenised)
            text = padded(tokenised)
            spans = find_strings(text, b"\t\n")
        used, self._spelled = self._spelled, self._spelled + len(spans)
        ends = used + np.append(0, _strings_before(spans, _newlines(text, len(tokenised))))
        self._spelling = grown(self._spelling, self._spelled, used)
        self._spelling[used : self._spelled] = self._words.number(text, spans)
        self._owners = grown(self._owners, self._spelled, used)
        self._owners[used : self._spelled] = np.repeat(strings, np.diff(ends))
        starts, stops = ends[:-1], ends[1:]
        entries, single = ~(starts << 32 | stops), stops - starts == 1
        entries[single] = self._spelling[starts[single]]
        self._table = grown(self._table, self._strings.size, first)
        self._table[strings, 0], self._table[strings, 1] = entries, 0

    def finish(self) -> Batch:
        self._chunker.flush()
        frequencies = np.zeros(self._words.size, np.int64)
        uses = self._table[self._owners[: self._spelled], 1]
        np.add.at(frequencies, self._spelling[: self._spelled], uses)
        return Batch(
            self._scratch.put(self._words.arena[: self._words.offsets[-1]]),
            self._scratch.put(frequencies),
            self._chunker.chunks,
        )


def _newlines(text: Bytes, length: int) -> NDArray[np.intp]:
    return np.flatnonzero(text[:length] == ord("\n"))


@kernel
def _strings_before(spans: StringIds, offsets: NDArray[np.intp]) -> NDArray[np.intp]:
    """How many strings start before each of the rising `offsets`."""
    counts = np.empty_like(offsets)
    before = 0
    for i in range(len(offsets)):
        while before + 16 < len(spans) and spans[before + 16, 0] < offsets[i]:
            before += 16
        while before < len(spans) and spans[before, 0] < offsets[i]:
            before += 1
        counts[i] = before
    return counts


@kernel
def _spell(
    strings: StringIds,
    table: NDArray[np.int64],
    spelling: StringIds,
    tokens: StringIds,
    before: StringIds,
) -> None:
    """Replace strings by their words, and note how many tokens come before each string."""
    filled = np.uint64(0)
    for i in range(len(strings)):
        prefetch(table, 2 * np.int64(strings[min(i + 32, len(strings) - 1)]))
        before[i] = filled
        table[strings[i], 1] += 1
        entry = table[strings[i], 0]
        if entry >= 0:
            tokens[filled] = entry
            filled += np.uint64(1)
        else:
            for at in range(~entry >> 32, ~entry & 0xFFFFFFFF):
                tokens[filled] = spelling[at]
                filled += np.uint64(1)
    before[len(strings)] = filled

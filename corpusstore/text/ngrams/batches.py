"""Turns n-gram files into string numbers that hold within one task, with each string's words."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numcodecs import Blosc
from numpy.typing import NDArray

from corpusstore.compute.scratch import Scratch, ScratchArray
from corpusstore.text.documents import PIECE, OpenFile
from corpusstore.text.encoder import Batch, encode
from corpusstore.text.formats.ngram_names import is_bookkeeping
from corpusstore.text.junk import LONGEST_WORD
from corpusstore.text.lexicon import Lexicon, find_strings, padded
from corpusstore.text.ngrams.files import Ngrams, read_ngrams
from corpusstore.text.passages import Passage
from corpusstore.text.segments import between_words
from corpusstore.text.tokenisers import Normaliser

# Every batch numbers these first, so that a number below MARKERS is the edge of a sentence.
_EDGES = b"<S> </S> <s> </s> _START_ _END_".split()
_UNKNOWN = b"<UNK> <unk>".split()
MARKERS = len(_EDGES)
_VALUES_IN_CHUNK = 1 << 19
# Every n-gram waits in scratch space for the vocabulary. This halves them, faster than a disk.
_PACKING = Blosc("lz4", 5, Blosc.SHUFFLE)
# Later steps hold a string's words, and its sum at each place of each order.
_BYTES_FOR_STRING = 200


@dataclass(frozen=True)
class Packed:
    """Several flat arrays, compressed into one piece of scratch space."""

    content: ScratchArray
    stops: list[int]
    types: list[str]

    @classmethod
    def of(cls, arrays: Sequence[NDArray[Any]], scratch: Scratch) -> Self:
        parts = [_PACKING.encode(array) if array.size else b"" for array in arrays]
        content = scratch.put(np.frombuffer(b"".join(parts), np.uint8))
        stops = np.cumsum([len(part) for part in parts]).tolist()
        return cls(content, stops, [array.dtype.name for array in arrays])

    def read(self) -> list[NDArray[Any]]:
        return [self.array(number) for number in range(len(self.stops))]

    def array(self, number: int) -> NDArray[Any]:
        part = self.content.read(*[0, *self.stops][number : number + 2])
        unpacked = _PACKING.decode(part) if len(part) else b""
        return np.frombuffer(bytearray(unpacked), self.types[number])


@dataclass(frozen=True)
class NgramChunk:
    """Packed `Ngrams` from the file `label`, and the orders among them."""

    label: str
    orders: list[int]
    ngrams: Packed


@dataclass(frozen=True)
class NgramBatch:
    """Chunks that share one numbering. `strings` is the text of one segment for each string."""

    strings: Batch
    chunks: list[NgramChunk]


def encode_ngrams(
    files: Iterable[OpenFile], normaliser: Normaliser, scratch: Scratch, room: int
) -> list[NgramBatch]:
    """Encode the files, starting a new batch whenever the tables outgrow `room` bytes."""
    encoder = _Encoder(normaliser, scratch)
    for file in files:
        if is_bookkeeping(file.label):
            file.skip("files of indexes, totals and notes")
            continue
        with file.findings.catching_file_errors(file.label, file.settings):
            # Each batch has strings of its own, so they are looked up anew for each run.
            for ngrams in read_ngrams(file, lambda *found: encoder.strings.number(*found)):
                encoder.add(ngrams, file.label, room)
        encoder.flush(file.label)
    encoder.finish()
    return encoder.batches


class _Encoder:
    def __init__(self, normaliser: Normaliser, scratch: Scratch) -> None:
        self.batches: list[NgramBatch] = []
        self._normaliser, self._scratch = normaliser, scratch
        self._pending: list[Ngrams] = []
        self._start()

    def _start(self) -> None:
        self._chunks: list[NgramChunk] = []
        self.strings = Lexicon()
        text = padded(b" ".join(_EDGES + _UNKNOWN))
        self.strings.number(text, find_strings(text, b" \n"))

    def add(self, ngrams: Ngrams, label: str, room: int) -> None:
        self._pending.append(ngrams)
        is_full = self.strings.nbytes + _BYTES_FOR_STRING * self.strings.size > room
        values = sum(len(each.strings) + len(each.counts) for each in self._pending)
        if is_full or values >= _VALUES_IN_CHUNK or len(self._pending) > 16:
            self.flush(label)
        if is_full:
            self.finish()

    def flush(self, label: str) -> None:
        if any(len(each.orders) for each in self._pending):
            ngrams = Ngrams(*map(np.concatenate, zip(*self._pending, strict=True)))
            orders = np.flatnonzero(np.bincount(ngrams.orders)).tolist()
            self._chunks.append(NgramChunk(label, orders, Packed.of(ngrams, self._scratch)))
        self._pending = []

    def finish(self) -> None:
        if self._chunks:
            label = self._chunks[-1].label
            text = (Passage(label, piece) for piece in between_words(self._lines(), label))
            (batch,) = encode(text, self._normaliser, self._scratch, sys.maxsize)
            self.batches.append(NgramBatch(batch, self._chunks))
        self._start()

    def _lines(self) -> Iterator[bytes]:
        # An unknown word keeps its position, just as a token that is too long does.
        yield b"\n" * MARKERS + (b"x" * (LONGEST_WORD + 1) + b"\n") * len(_UNKNOWN)
        lines = self.strings.lines(MARKERS + len(_UNKNOWN))
        yield from (lines[at : at + PIECE] for at in range(0, len(lines), PIECE))

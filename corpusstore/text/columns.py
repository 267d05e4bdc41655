"""Holds many strings in one buffer.

As Python objects, short records would take longer than their words do, and hold the GIL.
"""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import orjson
from numpy.typing import NDArray

from corpusstore.compute.kernels import kernel
from corpusstore.text.lexicon import Bytes

Offsets = NDArray[np.int64]
_NEWLINE, _SPACE, _COMMA, _QUOTE, _OPEN, _CLOSE = b'\n ,"{}'
# How JSON spells each ASCII byte: a length, and then the bytes.
_ESCAPES = np.array(
    [
        list(bytes([len(escape)]) + escape.ljust(6))
        for escape in (orjson.dumps(chr(code))[1:-1] for code in range(128))
    ],
    np.uint8,
)


class Column:
    """String i is the UTF-8 in `buffer` from `starts[i]` to `stops[i]`."""

    def __init__(self, buffer: Any, starts: NDArray[Any], stops: NDArray[Any]) -> None:
        # Always of one type, so that each kernel is compiled once.
        self.buffer = np.frombuffer(memoryview(buffer).toreadonly(), np.uint8)
        self.starts, self.stops = np.array(starts, np.int64), np.array(stops, np.int64)

    @classmethod
    def of(cls, strings: Sequence[bytes]) -> Self:
        edges = np.append(0, np.cumsum(np.fromiter(map(len, strings), np.int64, len(strings))))
        return cls(b"".join(strings), edges[:-1], edges[1:])

    @classmethod
    def of_text(cls, strings: Sequence[str]) -> Self:
        """A column of these strings. A lone surrogate, as of a truncated emoji, becomes `?`."""
        parted = "\0".join(strings).encode(errors="replace")
        if len(column := cls.between(parted + b"\0", 0)) == len(strings):
            return column
        return cls.of([each.encode(errors="replace") for each in strings])

    @classmethod
    def of_integers(cls, numbers: Any) -> Self:
        """A column of the digits of each number, from a list or an array that is not empty."""
        return cls.between(
            orjson.dumps(numbers, option=orjson.OPT_SERIALIZE_NUMPY)[1:-1] + b",", _COMMA
        )

    @classmethod
    def between(cls, buffer: Any, end: int) -> Self:
        """The strings that each have the byte `end` after them."""
        stops = np.flatnonzero(np.frombuffer(buffer, np.uint8) == end)
        return cls(buffer, np.append(0, stops + 1)[:-1], stops)

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(self.buffer, self.starts[rows], self.stops[rows])

    @property
    def sizes(self) -> Offsets:
        return self.stops - self.starts

    def joined(self) -> tuple[bytes, Offsets]:
        """The strings with a newline before each, and the offsets of those and of the end."""
        edges = np.append(0, np.cumsum(self.sizes + 1))
        return _joined(self.buffer, self.starts, edges).tobytes(), edges

    def encoded(self) -> list[bytes]:
        view, spans = self.buffer.data, zip(self.starts.tolist(), self.stops.tolist(), strict=True)
        return [view[start:stop].tobytes() for start, stop in spans]

    def decoded(self) -> list[str]:
        return list(map(bytes.decode, self.encoded()))

    def trimmed(self) -> Self:
        """Without the ASCII whitespace around each string."""
        return type(self)(self.buffer, *_trimmed(self.buffer, self.starts, self.stops))

    def places_of(self, string: bytes) -> NDArray[np.intp]:
        places = np.flatnonzero(self.sizes == len(string))
        for at, byte in enumerate(string):
            places = places[self.buffer[self.starts[places] + at] == byte]
        return places


def json_lines(columns: dict[str, Column], count: int) -> bytes:
    """An object for each of `count` rows, without its empty values."""
    keys = Column.of([orjson.dumps(name) + b":" for name in columns])
    buffers = [b""]
    edges = np.empty((len(columns), count + 1), np.int64)
    for own, column in zip(edges, columns.values(), strict=True):
        text, own[:] = column.joined()
        own += sum(map(len, buffers))
        buffers.append(text)
    values = np.frombuffer(b"".join(buffers), np.uint8)
    return _objects(values, edges, keys.buffer, np.append(0, keys.stops)).tobytes()


@kernel
def _joined(buffer: Bytes, starts: Offsets, edges: Offsets) -> Bytes:
    text = np.empty(edges[-1], np.uint8)
    for i in range(len(starts)):
        text[edges[i]] = _NEWLINE
        # Unsigned indices spare the test for negative ones, and let this copy many bytes at once.
        source, target = np.uint64(starts[i]), np.uint64(edges[i] + 1)
        for at in range(np.uint64(edges[i + 1] - edges[i] - 1)):
            text[target + at] = buffer[source + at]
    return text


@kernel
def _trimmed(buffer: Bytes, starts: Offsets, stops: Offsets) -> tuple[Offsets, Offsets]:
    firsts, lasts = np.empty_like(starts), np.empty_like(stops)
    for i in range(len(starts)):
        start, stop = starts[i], stops[i]
        while start < stop and (buffer[start] == _SPACE or 9 <= buffer[start] <= 13):
            start += 1
        while start < stop and (buffer[stop - 1] == _SPACE or 9 <= buffer[stop - 1] <= 13):
            stop -= 1
        firsts[i], lasts[i] = start, stop
    return firsts, lasts


@kernel
def _objects(values: Bytes, edges: Offsets, keys: Bytes, key_edges: Offsets) -> Bytes:
    """`edges` has a row for each column of `values`, as `Column.joined` gives them."""
    rows, filled = edges.shape[1] - 1, 0
    lines = np.empty(6 * len(values) + rows * (len(keys) + 3), np.uint8)
    for row in range(rows):
        first = filled
        for column in range(len(edges)):
            start, stop = edges[column, row] + 1, edges[column, row + 1]
            if start == stop:
                continue
            lines[filled] = _COMMA
            for at in range(key_edges[column], key_edges[column + 1]):
                filled += 1
                lines[filled] = keys[at]
            lines[filled + 1] = _QUOTE
            filled += 2
            for at in range(start, stop):
                byte = values[at]
                if byte >= 128 or _ESCAPES[byte, 0] == 1:
                    lines[filled] = byte
                    filled += 1
                else:
                    for place in range(_ESCAPES[byte, 0]):
                        lines[filled] = _ESCAPES[byte, 1 + place]
                        filled += 1
            lines[filled] = _QUOTE
            filled += 1
        # The brace takes the place of the first comma.
        filled = max(filled, first + 1)
        lines[first], lines[filled], lines[filled + 1] = _OPEN, _CLOSE, _NEWLINE
        filled += 2
    return lines[:filled]

"""Finds where the streams of a bzip2 file and the frames of a Zstandard file start.

Each can be decompressed without those before it, so several workers can share such a file.
"""

import re
from collections.abc import Callable, Generator, Iterator
from pathlib import Path
from typing import BinaryIO

from corpusstore.text.compression import SIGNATURES, WIDEST_LOG, zstd

# A decompressor's window of up to this size is part of any reader's memory.
USUAL_WINDOW = 1 << 26
# The search ends in a stream that is longer than this, so a file of one stream loses little time.
_LONGEST_STREAM = 1 << 28
_PIECE, _BZIP2_SIGNATURE_BYTES = 1 << 18, 10

# The layout of frames is that of RFC 8878.
_FRAME, _SKIPPABLE_FRAME = b"\x28\xb5\x2f\xfd", re.compile(rb"[P-_]\x2a\x4d\x18")
_LONGEST_HEADER, _BLOCK_HEADER, _CHECKSUM_BYTES = 18, 3, 4
_IS_SINGLE_SEGMENT, _HAS_CHECKSUM, _REPEATED_BYTE = 0x20, 0x04, 1


def _bzip2_starts(path: str) -> Generator[int, None, None]:
    """Streams do not state their length, so this finds whatever looks like the start of one."""
    with Path(path).open("rb") as file:
        offset = last = 0
        while offset - last < _LONGEST_STREAM:
            file.seek(offset)
            if not (piece := file.read(_PIECE + _BZIP2_SIGNATURE_BYTES - 1)):
                return
            for signature in SIGNATURES[".bz2"].finditer(piece):
                yield (last := offset + signature.start())
            offset += _PIECE


def _zstandard_starts(path: str) -> Generator[int, None, None]:
    """Memory is planned for the first frame's window, so the search ends at any that needs more."""
    widest = max(window_bytes(path), USUAL_WINDOW)
    with Path(path).open("rb", 0) as file:
        for offset, window in _frames(file):
            if window > widest:
                return
            yield offset


# Each gives offsets in a file, in rising order.
STREAM_STARTS: dict[str, Callable[[str], Generator[int, None, None]]] = {
    ".bz2": _bzip2_starts,
    ".zst": _zstandard_starts,
}


def window_bytes(path: str) -> int:
    """The memory needed for the window of a Zstandard file's first frame; 0 for other files."""
    try:
        with open(path, "rb", 0) as file:
            return next((window for _, window in _frames(file)), 0)
    except OSError:
        return 0  # Whoever reads the file names the fault.


def _frames(file: BinaryIO) -> Iterator[tuple[int, int]]:
    """The offset and the window of each frame that holds text, as far as their headers lead."""
    offset: int | None = 0
    while offset is not None:
        file.seek(offset)
        header = file.read(_LONGEST_HEADER)
        if _SKIPPABLE_FRAME.match(header):
            offset += 8 + int.from_bytes(header[4:8], "little")
            continue
        if not header.startswith(_FRAME) or (window := _window(header)) is None:
            return
        yield offset, window
        offset = _end_of_frame(file, offset, header[4])


def _window(header: bytes) -> int | None:
    """None if the header is damaged."""
    try:
        size = zstd.get_frame_info(header).decompressed_size
    except zstd.ZstdError:
        return None
    if header[4] & _IS_SINGLE_SEGMENT:  # It is its own window.
        return min(size or 0, 1 << WIDEST_LOG)
    exponent, eighths = divmod(header[5], 8)
    window = min((8 + eighths) << (7 + exponent), 1 << WIDEST_LOG)
    return window if size is None else min(window, size)


def _end_of_frame(file: BinaryIO, start: int, flags: int) -> int | None:
    """Step from each block's header to the next. None if the frame is damaged or too long."""
    is_single = bool(flags & _IS_SINGLE_SEGMENT)
    # These fields follow the flags in the header.
    window_field = 0 if is_single else 1
    dictionary_field = (0, 1, 2, 4)[flags & 3]
    size_field = (int(is_single), 2, 4, 8)[flags >> 6]
    offset = start + len(_FRAME) + 1 + window_field + dictionary_field + size_field
    while offset - start < _LONGEST_STREAM:
        file.seek(offset)
        if not (block := int.from_bytes(file.read(_BLOCK_HEADER), "little")):
            break
        is_last, kind, length = block & 1, block >> 1 & 3, block >> 3
        offset += _BLOCK_HEADER + (1 if kind == _REPEATED_BYTE else length)
        if is_last:
            return offset + (_CHECKSUM_BYTES if flags & _HAS_CHECKSUM else 0)
    return None

"""Writing vector files: word2vec text and binary, GloVe and fastText."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import BinaryIO

import numpy as np
import orjson
from numpy.typing import NDArray

from corpusstore.errors import SettingError
from corpusstore.text.prefetch import prefetched
from corpusstore.vectors.space import Dense, Numbers, batches

Blocks = Iterable[tuple[Numbers, Dense]]
# A whole block, so that writing one overlaps with reading the next.
_BYTES_AT_ONCE = 1 << 22


def _as_text(vectors: NDArray[np.float32]) -> Sequence[bytes]:
    """Each number in the fewest digits that read back as the same float32."""
    return (
        orjson.dumps(vectors, option=orjson.OPT_SERIALIZE_NUMPY)[2:-2]
        .replace(b",", b" ")
        .split(b"] [")
    )


def _as_bytes(vectors: NDArray[np.float32]) -> Sequence[bytes]:
    return vectors.view(f"V{vectors[0].nbytes}").ravel().tolist()


@dataclass(frozen=True)
class VectorFormat:
    """A row is the word, a space, what `encode` makes of its vector, and `ending`."""

    encode: Callable[[NDArray[np.float32]], Sequence[bytes]]
    ending: bytes = b"\n"
    has_header: bool = True


LAYOUTS = {
    "word2vec": VectorFormat(_as_text),
    "word2vec-binary": VectorFormat(_as_bytes),
    "glove": VectorFormat(_as_text, has_header=False),
    "fasttext": VectorFormat(_as_text, b" \n"),
}


def write_vectors(
    file: BinaryIO,
    layout: VectorFormat,
    words: Sequence[str],
    blocks: Callable[[], Blocks],
    shape: tuple[int, int],
) -> None:
    """Each word that has a vector, commonest first. The rows of `shape` may be an estimate."""
    write = partial(_write_rows, file, layout, _encode_words(words))
    if not layout.has_header:
        write(blocks())
        return
    guess = b"%d %d\n" % shape
    file.write(guess)
    header = b"%d %d\n" % (write(blocks()), shape[1])
    file.seek(0)
    file.write(header)
    # Counting the rows first would read every block twice; this is seldom needed.
    if len(header) != len(guess):
        file.truncate()
        write(blocks())


def _write_rows(
    file: BinaryIO, layout: VectorFormat, names: NDArray[np.object_], blocks: Blocks
) -> int:
    written = 0
    with closing(prefetched(_encode_rows(layout, names, blocks))) as pieces:
        for rows, content in pieces:
            file.write(content)
            written += rows
    return written


def _encode_rows(
    layout: VectorFormat, names: NDArray[np.object_], blocks: Blocks
) -> Iterator[tuple[int, bytes]]:
    """Pieces of the file, each with its number of rows."""
    for targets, block in blocks:
        for some in batches(len(targets), max(_BYTES_AT_ONCE // (4 * block.shape[1]), 1)):
            with np.errstate(over="ignore"):
                vectors = np.ascontiguousarray(block[some], "<f4")
            if not np.isfinite(vectors).all():
                raise SettingError("These vectors are too long for 32 bits; lower --power.")
            fields = [layout.ending] * (3 * len(vectors))
            fields[0::3], fields[1::3] = names[targets[some]], layout.encode(vectors)
            yield len(vectors), b"".join(fields)


def _encode_words(words: Sequence[str]) -> NDArray[np.object_]:
    """Each word as bytes, followed by a space.

    Spaces inside a word become underscores, and more are appended if another word has that
    spelling.
    """
    if len("".join([".", *words, "."]).split()) > 1:
        taken, words = set(words), list(words)
        for i, word in enumerate(words):
            name = re.sub(r"\s", "_", word)
            while name != word and name in taken:
                name += "_"
            taken.add(name)
            words[i] = name
    return np.array((" \n".join(words) + " ").encode().split(b"\n"), object)

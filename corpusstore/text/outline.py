"""A corpus whose values all lie in scratch space, so that only its chunks are left to write.

The values, and where they are cut into chunks, depend only on the text, since the key hashes them.
"""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from corpusstore.compute.budget import MB
from corpusstore.compute.scratch import Scratch, ScratchArray
from corpusstore.storage.arrays import CHUNK_BYTES, STRINGS_IN_CHUNK, Array, InScratch, Joined
from corpusstore.storage.kinds import CorpusResult
from corpusstore.storage.location import Location
from corpusstore.storage.writing import WRITE_TASK_BYTES
from corpusstore.text.documents import ReadReport
from corpusstore.text.joins import Unmatched
from corpusstore.text.lexicon import Bytes
from corpusstore.text.vocabulary import Vocabulary

WORDS_IN_CHUNK = STRINGS_IN_CHUNK
METADATA_IN_CHUNK = CHUNK_BYTES
# What making a table holds beside the vocabulary: some megabytes of its lines, in several forms.
TABLE_TASK_BYTES = 20 * MB
# A chunk of strings is held as scratch bytes, as strings, and in the forms that Zarr gives them.
_STRING_COPIES = 6
_COMMONEST = 10


@dataclass(eq=False)
class Lines(Array):
    """Strings in scratch space, each followed by a newline. `edges` are their bounds."""

    text: ScratchArray
    edges: ScratchArray

    def __post_init__(self) -> None:
        super().__init__([len(self.edges) - 1], object)

    @classmethod
    def of(cls, text: Bytes, scratch: Scratch) -> Self:
        edges = np.append(0, np.flatnonzero(text == ord("\n")) + 1)
        return cls(scratch.put(text), scratch.put(edges.astype(np.uint32)))

    def flat(self, start: int, stop: int) -> NDArray[Any]:
        return np.array(self._lines(start, stop).decode().split("\n")[:-1], object)

    def utf8(self, start: int, stop: int) -> list[bytes]:
        return self._lines(start, stop).split(b"\n")[:-1]

    def inputs(self, start: int, stop: int) -> list[ScratchArray]:
        return [self.text, self.edges]

    def _lines(self, start: int, stop: int) -> bytes:
        low, high = self.edges.read(start, stop + 1)[[0, -1]].tolist()
        return self.text.read(low, high).tobytes()


@dataclass(frozen=True)
class WordTable:
    """The vocabulary, commonest first."""

    words: list[Lines]
    frequencies: ScratchArray
    commonest: list[str]

    @classmethod
    def of(cls, vocabulary: Vocabulary, scratch: Scratch) -> Self:
        words = [
            Lines.of(vocabulary.lines(start, start + WORDS_IN_CHUNK), scratch)
            for start in range(0, len(vocabulary), WORDS_IN_CHUNK)
        ]
        return cls(words, scratch.put(vocabulary.frequencies), words[0][:_COMMONEST].tolist())


@dataclass(frozen=True)
class DocumentTable:
    """Each document's first position and metadata. A chunk of the metadata has `rows` documents,
    and at most `chunk_bytes`."""

    starts: list[ScratchArray]
    metadata: list[Lines]
    rows: int
    chunk_bytes: int

    @classmethod
    def of(
        cls,
        documents: Iterable[tuple[list[int], list[str]]],
        joined: Mapping[str, Mapping[str, str]],
        scratch: Scratch,
        with_header: Collection[str] = (),
    ) -> Self:
        """`documents` come some at a time. `joined` holds more metadata, by `path`."""

        def with_joined(line: str) -> str:
            """A record's own fields outrank the table's. What a document's header says does not,
            since that is often a program's default."""
            own = json.loads(line)
            merged = own | dict(joined.get(path := own.get("path", ""), {}))
            return json.dumps(merged | ({"path": path} if path in with_header else own))

        starts, metadata = [], []
        for positions, lines in documents:
            starts.append(scratch.put(np.array(positions, np.int64)))
            text = "\n".join([*(map(with_joined, lines) if joined else lines), ""])
            metadata.append(Lines.of(np.frombuffer(text.encode(), np.uint8), scratch))
        return cls(starts, metadata, *_metadata_chunks(metadata))


def _metadata_chunks(metadata: Sequence[Lines]) -> tuple[int, int]:
    """The most rows, as a power of two, with which no chunk of several rows is too large; and a
    bound on a chunk's bytes."""
    rows, largest = STRINGS_IN_CHUNK, 0
    for sizes in _line_sizes(metadata):
        while True:
            chunk = int(np.add.reduceat(sizes, range(0, len(sizes), rows)).max())
            if chunk <= METADATA_IN_CHUNK or rows == 1:
                break
            rows //= 2
        largest = max(largest, chunk)
    return rows, largest


def _line_sizes(parts: Sequence[Lines]) -> Iterator[NDArray[np.int64]]:
    """The bytes of each line, `STRINGS_IN_CHUNK` lines at a time."""
    sizes = np.empty(0, np.int64)
    for part in parts:
        sizes = np.append(sizes, np.diff(part.edges.read()))
        *whole, sizes = np.split(sizes, range(STRINGS_IN_CHUNK, len(sizes), STRINGS_IN_CHUNK))
        yield from whole
    yield sizes


class Body(Protocol):
    """The running text or the n-grams of a corpus."""

    @property
    def tokens(self) -> int: ...
    @property
    def block_starts(self) -> Array: ...
    @property
    def task_bytes(self) -> int:
        """The most memory that writing one of its chunks takes."""

    def added_to(self, corpus: CorpusResult) -> CorpusResult:
        """`corpus` with the variables and facts that only this sort of corpus has."""


@dataclass(frozen=True)
class Outline:
    """All that a run needs to write the corpus, in a form that a checkpoint can hold."""

    body: Body
    vocabulary: WordTable
    documents: DocumentTable
    findings: ReadReport
    unmatched: Unmatched | None = None

    @property
    def task_bytes(self) -> int:
        strings = max(
            self.documents.chunk_bytes, *(len(each.text) for each in self.vocabulary.words)
        )
        return max(self.body.task_bytes, WRITE_TASK_BYTES + _STRING_COPIES * strings)

    def result(self, location: Location, settings: dict[str, Any]) -> CorpusResult:
        """The corpus, with variables that are read from scratch space, and as yet no key."""
        findings, documents, unmatched = self.findings, self.documents, self.unmatched
        corpus = CorpusResult(
            location=location,
            key="",
            origin="",
            inputs=[],
            settings=settings,
            word=Joined(self.vocabulary.words, chunk_size=WORDS_IN_CHUNK),
            frequency=InScratch(self.vocabulary.frequencies),
            document_start=Joined(list(map(InScratch, documents.starts))),
            document_metadata=Joined(documents.metadata, chunk_size=documents.rows),
            block_start=self.body.block_starts,
            documents=sum(map(len, documents.starts)),
            tokens=self.body.tokens,
            words=len(self.vocabulary.frequencies),
            commonest=self.vocabulary.commonest,
            files_without_row=unmatched.files if unmatched else None,
            rows_without_file=unmatched.rows if unmatched else None,
            unmatched=(unmatched.examples or None) if unmatched else None,
            sentences=findings.sentences or None,
            tokens_without_lemma=findings.tokens_without_lemma or None,
            cleaned=dict(sorted((+findings.cleaned).items())) or None,
            skipped=dict(sorted((+findings.skipped).items())) or None,
            faults=findings.faults or None,
        )
        return self.body.added_to(corpus)

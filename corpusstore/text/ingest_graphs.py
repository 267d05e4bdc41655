"""The graphs of an ingest: read the parts, merge their vocabularies, and write the chunks."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from corpusstore.compute.graph import Graph
from corpusstore.compute.run import Run
from corpusstore.errors import BudgetError, InputError
from corpusstore.settings import NONE
from corpusstore.storage.drafts import Draft
from corpusstore.storage.kinds import CorpusResult
from corpusstore.storage.writing import WrittenChunk
from corpusstore.text import joins
from corpusstore.text.assembly import TextBody, documents_in, outline_text
from corpusstore.text.documents import ReadReport
from corpusstore.text.encoder import Batch, Chunk, encode
from corpusstore.text.files import parts
from corpusstore.text.files.sources import SourceFile
from corpusstore.text.filters import filtered
from corpusstore.text.ingest_plan import SCRATCH_PER_BYTE, Input, ReadLimits, plan_reading
from corpusstore.text.known_formats import FORMATS, NGRAMS
from corpusstore.text.ngrams.batches import NgramBatch, NgramChunk, Packed, encode_ngrams
from corpusstore.text.ngrams.rows import Stretch
from corpusstore.text.ngrams.storing import NgramBody, outline_ngrams
from corpusstore.text.outline import DocumentTable, Lines, Outline, WordTable
from corpusstore.text.settings import IngestSettings
from corpusstore.text.tokenisers import Normaliser
from corpusstore.text.vocabulary import merge_vocabularies

Encoded = tuple[list[Any], ReadReport]
# Reads one part of the input.
Encoding = Callable[[Run, ReadLimits], Encoded]


class TentativeRangeError(InputError):
    """A part with a tentative range failed, so its files must be read whole to learn why."""


@dataclass
class IngestState:
    """How far an ingest has come. Its parts stay those that the first two fields gave."""

    workers: int
    may_be_tentative: bool
    encoded: dict[int, Encoded] = field(default_factory=dict)
    outline: Outline | None = None
    written: dict[str, WrittenChunk] = field(default_factory=dict)


_OF_NGRAMS = NgramBatch, NgramChunk, NgramBody, Packed, Stretch
_OF_OUTLINE = Outline, TextBody, WordTable, DocumentTable, Lines, joins.Unmatched
SAVED_TYPES = IngestState, ReadReport, Counter, Batch, Chunk, *_OF_OUTLINE, *_OF_NGRAMS


def encode_files(
    part: Sequence[SourceFile],
    settings: IngestSettings,
    holds: str,
    normaliser: Normaliser,
    run: Run,
    limits: ReadLimits,
) -> Encoded:
    """Read one part of the input, and number its words."""
    findings = ReadReport()
    # The files are closed here, since a traceback would otherwise keep the files open.
    with (
        _doubting_errors(part),
        closing(parts.open_part(part, settings, findings, run.advance, limits.record)) as files,
        closing(parts.read_passages(files, holds, limits.is_beside_others)) as passages,
    ):
        if holds == NGRAMS:
            batches: list[Any] = encode_ngrams(files, normaliser, run.scratch, limits.tables)
        else:
            batches = encode(passages, normaliser, run.scratch, limits.tables)
    for source in filter(_has_changed, part):
        raise InputError(
            f"{source.path} changed while it was read, or a worker sees no such file or another; "
            "run the command again once it is complete, from a folder that all workers share."
        )
    return batches, findings


@contextmanager
def _doubting_errors(part: Sequence[SourceFile]) -> Iterator[None]:
    """An error in a tentative range may come from a false cut, and would name the wrong line."""
    try:
        yield
    except (InputError, BudgetError):
        if any(source.range and source.range.is_tentative for source in part):
            raise TentativeRangeError("A range failed, so its file will be read whole.") from None
        raise


def _has_changed(source: SourceFile) -> bool:
    try:
        return source.size is not None and os.stat(source.real_path).st_mtime_ns != source.modified
    except FileNotFoundError:
        return True


def read_and_outline(
    tasks: Sequence[tuple[Encoding, int]],
    merge: Callable[[Mapping[int, Encoded]], Outline],
    state: IngestState,
    offer: Callable[[bool], None],
    given: Input,
    run: Run,
) -> Outline:
    """Read the parts that `state` lacks, and merge all. Each of `tasks` comes with its bytes."""
    limits = plan_reading(given, len(tasks), run)
    left = [i for i in range(len(tasks)) if i not in state.encoded]
    # The largest go first, so that the workers end together.
    left.sort(key=lambda i: -tasks[i][1])
    size = given.size and given.size * len(left) // len(tasks)
    run.scratch.require("Reading this text", int((size or 0) * SCRATCH_PER_BYTE))
    run.begin("Reading", size)

    def note(i: int, encoded: Encoded) -> None:
        state.encoded[i] = encoded
        offer(True)

    # What is not a file stays in the caller's thread: a generator may need that, as SQLite's do,
    # and Ctrl-C must be able to interrupt a wait for standard input.
    if not given.fingerprint and len(tasks) == 1:
        note(left.pop(), tasks[0][0](run, limits))
    graph, earlier = Graph(), dict(state.encoded)
    reads = [
        graph.add("read", partial(tasks[i][0], run, limits), then=partial(note, i)) for i in left
    ]
    if FORMATS[given.format].holds == NGRAMS:
        # Their later steps are graphs that a cluster should share among its workers.
        run.compute(graph)
        return outline_ngrams(*_gathered(state.encoded), run)

    def merge_all(*read: Encoded) -> Outline:
        return merge(earlier | dict(zip(left, read, strict=True)))

    last = graph.add("vocabulary", merge_all, *reads, alone=True)
    return run.compute(graph)[last]


def _gathered(encoded: Mapping[int, Encoded]) -> tuple[list[Any], ReadReport]:
    """The batches and the findings of all parts, in the order of the input."""
    batches, findings = [], ReadReport()
    for own, found in (encoded[i] for i in sorted(encoded)):
        batches += own
        findings.add(found)
    if not batches:
        raise _no_words(findings)
    return batches, findings


def merge_text(
    settings: IngestSettings,
    normaliser: Normaliser,
    table: tuple[list[joins.MetadataRow], str] | None,
    run: Run,
    encoded: Mapping[int, Encoded],
) -> Outline:
    """The steps that need all parts at once. `table` is the rows of metadata, and their file."""
    batches, findings = _gathered(encoded)
    findings.cleaned["ligatures and long s"] += sum(batch.ligatures for batch in batches)
    kept = _filter(batches, settings, normaliser, findings, run)
    vocabulary = merge_vocabularies(kept, run)
    if not len(vocabulary):
        raise _no_words(findings)
    join = joins.Join({})
    if table:
        join = joins.join(table[0], joins.paths(documents_in(kept)), table[1])
    return outline_text(kept, vocabulary, join, findings, run)


def _filter(
    batches: list[Batch],
    settings: IngestSettings,
    normaliser: Normaliser,
    findings: ReadReport,
    run: Run,
) -> list[Batch]:
    has_list = settings.require_words != NONE
    if not (has_list or settings.drop_duplicates):
        return batches
    listed = list(map(normaliser.word, getattr(settings.require_words, "words", ())))
    least = settings.require_count if has_list else 0
    batches, dropped = filtered(batches, settings.drop_duplicates, listed, least, run)
    findings.add(dropped)
    return batches


def write_chunks(
    state: IngestState,
    offer: Callable[[bool], None],
    settings: dict[str, Any],
    draft: Draft,
    run: Run,
) -> CorpusResult:
    """Store the chunks of the outline that `state` does not list as written."""
    assert state.outline is not None
    run.plan("Storing the corpus", state.outline.task_bytes)
    corpus = state.outline.result(draft.location, settings)
    return draft.write(corpus, run, state.written, lambda: offer(False))


def _no_words(findings: ReadReport) -> InputError:
    skipped = ", ".join(f"{count:,} {reason}" for reason, count in (+findings.skipped).items())
    if not skipped:
        return InputError("The input holds no words; check the files, or try --tokens.")
    cure = f"the first fault: {findings.faults[0]}" if findings.faults else "check the options."
    return InputError(f"The input holds no words, after skipping {skipped}; {cure}")

"""The ingest stage: read parts side by side, merge their vocabularies, store the blocks."""

import io
import logging
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from corpusstore.compute.budget import MB, Budget
from corpusstore.compute.progress import Bar
from corpusstore.compute.run import Run
from corpusstore.errors import InputError, SettingError
from corpusstore.settings import NONE, Resources, identity, option
from corpusstore.storage import hierarchy, names, upkeep
from corpusstore.storage.blocks import Block
from corpusstore.storage.drafts import Draft
from corpusstore.storage.location import Location
from corpusstore.storage.results import Result, digest, find
from corpusstore.text import joins, naming
from corpusstore.text.assembly import Cut, Outline, TokenCut, documents_in, outline_text
from corpusstore.text.compression import window_bytes
from corpusstore.text.corpus import segments_in
from corpusstore.text.documents import LONGEST_RECORD, OpenFile, ReadReport
from corpusstore.text.encoder import Batch, Chunk, encode
from corpusstore.text.files import parts
from corpusstore.text.files.sources import SourceFile, checksum
from corpusstore.text.filters import filtered
from corpusstore.text.items import read_items
from corpusstore.text.known_formats import ANNOTATED, FORMATS, NGRAMS, TEXT
from corpusstore.text.ngrams.batches import NgramBatch, NgramChunk, Packed, encode_ngrams
from corpusstore.text.ngrams.rows import Stretch
from corpusstore.text.ngrams.storing import NgramCut, outline_ngrams
from corpusstore.text.passages import passages
from corpusstore.text.settings import IngestSettings
from corpusstore.text.tokenisers import Normaliser
from corpusstore.text.vocabulary import merge_vocabularies

VERSION = 3
_USUAL_WINDOW = 1 << 26
# Such a window of a decompressor, and one chunk's arrays.
_READER_BYTES = 100 * MB
_LEAST_ROOM = 8 * MB
# A record is held as a line, as parsed text of up to four bytes a letter, and as UTF-8.
_RECORD_COPIES = 10
_SMALL_INPUT = 100 * MB
_SLOW_TO_CHECK = 1000 * MB
_log = logging.getLogger("corpusstore")

Encoded = tuple[list[Any], ReadReport]
# Takes the bytes that its tables may have, and those of the longest record.
Encoding = Callable[[Run, int, int], Encoded]
Layout = dict[str, list[Block]]


@dataclass(frozen=True)
class _Input:
    """What is known before reading: the first file's format, the size of all, a `fingerprint`
    unless they may differ next time, and the bytes that their reader holds."""

    format: str
    size: int | None = None
    fingerprint: str | None = None
    reader: int = _READER_BYTES


@dataclass
class _Progress:
    """How far an ingest has come. Its parts stay those that were planned for `workers`."""

    workers: int
    encoded: dict[int, Encoded] = field(default_factory=dict)
    outline: Outline | None = None
    blocks: list[Block] = field(default_factory=list)


_OF_NGRAMS = NgramBatch, NgramChunk, NgramCut, Packed, Stretch
_SAVED = _Progress, ReadReport, Counter, Batch, Chunk, Outline, TokenCut, *_OF_NGRAMS


class _Opening:
    """Gives a draft, which it opens when first asked, making the store if need be."""

    def __init__(self, location: Location, work: str | None, stack: ExitStack) -> None:
        self._draft = Draft(location, "corpus", work)
        self._stack: ExitStack | None = stack

    def __call__(self) -> Draft:
        if self._stack is not None:
            hierarchy.prepare(self._draft.location)
            self._stack.enter_context(self._draft)
            self._stack = None
        return self._draft


class Ingest:
    """Stores one corpus under `name`. `table` holds metadata to join by file name."""

    def __init__(
        self,
        location: Location,
        name: str,
        replace: bool,
        settings: IngestSettings,
        resources: Resources,
        table: SourceFile | None = None,
    ) -> None:
        names.check_name(name)
        self._location, self._name, self._replace = location, name, replace
        self._settings, self._resources, self._table = settings, resources, table

    def files(self, sources: Sequence[SourceFile]) -> Result:
        """Read files, unless the same files were read in the same way before."""
        settings, fingerprint = self._settings, self._fingerprint(sources)
        for known in names.history(self._location) if fingerprint else ():
            stored = known.fingerprint == fingerprint and find(self._location, "corpus", known.key)
            if stored and not _is_partial(stored):
                return self._bind(stored, fingerprint)
        chosen = parts.first_format(sources, settings)
        holds = FORMATS[chosen].holds
        _check(settings, holds)
        if holds == NGRAMS:
            settings = replace(settings, format=chosen)
        normaliser = self._normaliser(
            "annotated" if holds == ANNOTATED and settings.tokens == "words" else settings.tokens
        )

        self._check_name(normaliser, sources, holds)

        def plan(workers: int) -> list[tuple[Encoding, int]]:
            return [
                (
                    partial(_encode_files, group, settings, holds, normaliser),
                    sum(source.size or 0 for source in group),
                )
                for group in parts.plan_parts(sources, settings, workers)
            ]

        sizes = [source.size for source in sources if source.size is not None]
        size = sum(sizes) if len(sizes) == len(sources) else None
        windows = (window_bytes(source.real_path) for source in sources if source.size)
        reader = _READER_BYTES + max(max(windows, default=0) - _USUAL_WINDOW, 0)
        return self._store(plan, normaliser, _Input(chosen, size, fingerprint, reader))

    def items(self, items: Any) -> Result:
        """Read a table's rows, or strings, token lists or mappings: each is a document."""
        _check(self._settings, TEXT)
        reading = OpenFile(io.BytesIO(), "The input", "", self._settings)
        records, as_tokens = read_items(items, reading)
        if as_tokens:
            reading = replace(reading, settings=replace(self._settings, tokens="words"))
        normaliser = self._normaliser("given" if as_tokens else self._settings.tokens)
        self._check_name(normaliser, [], TEXT)

        def task(run: Run, room: int, _: int) -> Encoded:
            batches = encode(passages(records, reading), normaliser, run.scratch, room)
            return batches, reading.findings

        return self._store(lambda _: [(task, 0)], normaliser, _Input("text"))

    def _normaliser(self, tokens: Any) -> Normaliser:
        return Normaliser("given" if callable(tokens) else tokens, self._settings.keep_case)

    def _check_name(
        self, normaliser: Normaliser, sources: Sequence[SourceFile], holds: str
    ) -> None:
        if not self._replace:
            naming.check_before_reading(
                self._location, self._name, normaliser, sources, self._settings, holds
            )

    def _fingerprint(self, sources: Sequence[SourceFile]) -> str | None:
        """None for streams and a user's tokeniser, of which nobody knows if they have changed."""
        every = [*sources, *filter(None, [self._table])]
        if callable(self._settings.tokens) or any(each.size is None for each in every):
            return None
        # Only its bytes tell a file from another of the same size that was given the same time.
        files, size = [], sum(each.size or 0 for each in every)
        with closing(Bar(self._resources.quiet or size < _SLOW_TO_CHECK)) as bar:
            bar.begin("Checking the files", size)
            for each in every:
                files.append((each.real_path, each.name, checksum(each)))
                bar.advance(each.size or 0)
        return digest(VERSION, identity(self._settings.record()), files)

    def _store(
        self,
        plan: Callable[[int], list[tuple[Encoding, int]]],
        normaliser: Normaliser,
        given: _Input,
    ) -> Result:
        """`plan` gives the tasks for a number of workers, each with the bytes that it reads."""
        Budget.of(self._resources).share("Reading text", given.reader + 2 * _LEAST_ROOM, 0)
        source, fingerprint = self._table, given.fingerprint
        table = (joins.read_metadata_table(source, self._settings), source.path) if source else None
        # A user's tokeniser has done its work by then, and may not be fit to travel.
        later = replace(self._settings, tokens="words", format=given.format)
        with ExitStack() as stack:
            # Small input that cannot be read leaves no empty store; nor does it need a checkpoint.
            is_early = hierarchy.exists(self._location) or (given.size or 0) > _SMALL_INPUT
            draft = _Opening(self._location, fingerprint, stack)
            where = draft() if is_early or self._resources.scheduler else self._scratch_parent()
            with Run(self._resources, where, stage="ingest") as run:
                state = run.checkpoint.load(*_SAVED) or _Progress(run.most_workers)
                offer = partial(run.checkpoint.offer, state) if fingerprint else lambda _: None
                if state.outline is None:
                    _encode(plan(state.workers), state, offer, given, run)
                    encoded = [state.encoded[i] for i in sorted(state.encoded)]
                    state.outline = _outline(encoded, later, normaliser, table, draft, run)
                    state.encoded = {}
                    offer(True)
                layout, facts = _write(state, offer, draft(), run)
                key = digest("corpus", asdict(normaliser), _checksums(layout))
                if fingerprint and self._is_taken(key):
                    # Run again with --replace or another name, the command has only to commit.
                    run.checkpoint.save(state)
                    draft().is_kept = True
                    names.check_free(self._location, self._name, key)
            return self._commit(draft(), key, normaliser, layout, facts, fingerprint)

    def _is_taken(self, key: str) -> bool:
        return not self._replace and names.current(self._location).get(self._name, key) != key

    def _scratch_parent(self) -> Path | None:
        """The store's folder or, while there is none, the nearest one above it."""
        if (folder := self._location.folder) is None:
            return None
        return next(each for each in (folder, *folder.absolute().parents) if each.is_dir())

    def _commit(
        self,
        draft: Draft,
        key: str,
        normaliser: Normaliser,
        layout: Layout,
        facts: dict[str, Any],
        fingerprint: str | None,
    ) -> Result:
        if (held := find(self._location, "corpus", key)) and _is_partial(held):
            upkeep.delete(self._location, "corpus", key, held.draft)
        stored = draft.commit(key, [], self._settings.record() | asdict(normaliser), facts, layout)
        if faults := facts.get("faults"):
            _log.warning("Passed over broken input, first: %s", faults[0])
        spare = naming.fallback_name(self._name, key)
        if self._is_taken(key):
            names.bind(self._location, names.Binding(spare, key))
            raise naming.name_taken_error(self._location, self._name, key)
        # Other files may have given this corpus before, and their summary is not that of these.
        is_own = stored.facts | {"commonest": []} == facts | {"commonest": []}
        self._bind(stored, fingerprint if is_own else None)
        if names.current(self._location).get(spare) == key:
            names.unbind(self._location, spare)
        return replace(stored, facts=facts)

    def _bind(self, result: Result, fingerprint: str | None) -> Result:
        names.bind(
            self._location, names.Binding(self._name, result.key, fingerprint), self._replace
        )
        return result


def _is_partial(corpus: Result) -> bool:
    """Whether it was copied from a publication, which has the key of the whole but less in it."""
    return "withheld" in corpus.facts


def _check(settings: IngestSettings, holds: str) -> None:
    """Refuse the settings that would do nothing to this kind of input."""
    if settings.form != "word" and holds != ANNOTATED:
        raise SettingError(
            f"--form {settings.form} needs annotated text, not {holds}; count with --lemmatise."
        )
    if callable(settings.tokens) and holds != TEXT:
        raise SettingError(f"A function cannot tokenise {holds}; leave out `tokens`.")
    for name in ("metadata", "drop_duplicates", "require_words") if holds == NGRAMS else ():
        if name in settings.record():
            raise SettingError(f"{option(name)} does not apply to n-grams; leave it out.")


def _encode_files(
    part: Sequence[SourceFile],
    settings: IngestSettings,
    holds: str,
    normaliser: Normaliser,
    run: Run,
    room: int,
    longest: int,
) -> Encoded:
    findings = ReadReport()
    # Closed here, since a traceback would otherwise keep the files open.
    with closing(parts.open_part(part, settings, findings, run.advance, longest)) as files:
        if holds == NGRAMS:
            batches: list[Any] = encode_ngrams(files, normaliser, run.scratch, room)
        else:
            batches = encode(parts.read_passages(files, holds), normaliser, run.scratch, room)
    for source in filter(_has_changed, part):
        raise InputError(
            f"{source.path} changed while it was read, or a worker sees no such file or another; "
            "run the command again once it is complete, from a folder that all workers share."
        )
    return batches, findings


def _has_changed(source: SourceFile) -> bool:
    try:
        return (
            source.size is not None and Path(source.real_path).stat().st_mtime_ns != source.modified
        )
    except FileNotFoundError:
        return True


def _encode(
    tasks: Sequence[tuple[Encoding, int]],
    state: _Progress,
    offer: Callable[[bool], None],
    given: _Input,
    run: Run,
) -> None:
    """Add to `state` the parts that it lacks."""
    # Tables are checked against `room` between chunks, and may just have doubled by then.
    each = run.budget.usable // run.budget.workers
    room = min(max(each // 8, (each - given.reader) // 4, _LEAST_ROOM), 150 * MB)
    task = given.reader + 2 * room
    share = run.budget.usable // min(run.budget.workers, len(tasks))
    # Fewer tasks run rather than refuse the record of a long book.
    spare = max(share - task, min(run.budget.usable - task, 100 * MB), 0)
    longest = min((_READER_BYTES // 2 + spare) // _RECORD_COPIES, LONGEST_RECORD)
    # Plain text has no records, and does better to keep its tokens in that memory.
    if given.format != "text":
        task += max(_RECORD_COPIES * longest - _READER_BYTES // 2, 0)
    run.plan("Reading text", task)
    left = [i for i in range(len(tasks)) if i not in state.encoded]
    # The largest go first, so that the workers end together.
    left.sort(key=lambda i: -tasks[i][1])
    size = given.size and given.size * len(left) // len(tasks)
    run.scratch.require("Reading this text", (size or 0) // 2)
    run.begin("Reading", size)

    def read(i: int) -> Encoded:
        return tasks[i][0](run, room, longest)

    def note(i: int, encoded: Encoded) -> None:
        state.encoded[i] = encoded
        offer(True)

    # What is not a file stays in the caller's thread: a generator may need that, as SQLite's do,
    # and Ctrl-C must be able to interrupt a wait for standard input.
    if given.fingerprint or len(tasks) > 1:
        run.map(read, left, note, name="read")
    else:
        note(0, read(0))


def _outline(
    encoded: Sequence[Encoded],
    settings: IngestSettings,
    normaliser: Normaliser,
    table: tuple[list[joins.MetadataRow], str] | None,
    draft: Callable[[], Draft],
    run: Run,
) -> Outline:
    """The steps that need all parts at once. `table` is the rows of metadata, and their file."""
    batches = [batch for own, _ in encoded for batch in own]
    findings = ReadReport()
    for _, found in encoded:
        findings.add(found)
    if not batches:
        raise _no_words(findings)

    def of_text() -> Outline:
        kept = _filter(batches, settings, normaliser, findings, run)
        vocabulary = merge_vocabularies(kept, run)
        if not len(vocabulary):
            raise _no_words(findings)
        join = joins.Join({}, {})
        if table:
            join = joins.join(table[0], joins.paths(documents_in(kept)), table[1])
        return summed(outline_text(kept, vocabulary, join, draft(), run))

    def summed(outline: Outline) -> Outline:
        return replace(outline, facts=outline.facts | findings.facts())

    if FORMATS[settings.format].holds == NGRAMS:
        return summed(outline_ngrams(batches, findings, draft, run))
    return run.alone(of_text, "vocabulary")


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


def _write(
    state: _Progress, offer: Callable[[bool], None], draft: Draft, run: Run
) -> tuple[Layout, dict[str, Any]]:
    """Store the blocks of the cuts that are left in `state`, and complete its outline."""
    outline = state.outline
    assert outline is not None
    series, left = outline.series, outline.cuts

    def write(cut: Cut) -> Block:
        block = draft.write(series, cut.start, cut.stop, cut.arrays())
        run.advance(cut.stop - cut.start)
        return block

    def note(cut: Cut, block: Block) -> None:
        left.remove(cut)
        state.blocks.append(block)
        offer(False)

    run.plan("Storing the corpus", outline.task)
    run.begin("Storing the corpus", sum(cut.stop - cut.start for cut in left))
    run.map(write, left, note, lambda cut: cut.inputs(), name="write")
    blocks = sorted(state.blocks, key=lambda block: block["start"])
    segments = {"segments": sum(map(segments_in, blocks))} if series == "tokens" else {}
    return {series: blocks} | outline.layout, outline.facts | segments


def _no_words(findings: ReadReport) -> InputError:
    skipped = ", ".join(f"{count:,} {reason}" for reason, count in (+findings.skipped).items())
    if not skipped:
        return InputError("The input holds no words; check the files, or try --tokens.")
    cure = f"the first fault: {findings.faults[0]}" if findings.faults else "check the options."
    return InputError(f"The input holds no words, after skipping {skipped}; {cure}")


def _checksums(layout: Layout) -> dict[str, list[str]]:
    return {
        series: [entry["checksum"] for block in blocks for entry in block["arrays"].values()]
        for series, blocks in layout.items()
    }

"""The ingest stage: find the stored corpus, or run the graphs that read it and commit it."""

import io
import logging
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, cast

from corpusstore.compute.budget import MB
from corpusstore.compute.progress import Bar
from corpusstore.compute.run import Run
from corpusstore.settings import Resources, identity
from corpusstore.storage import hierarchy, names, upkeep
from corpusstore.storage.drafts import Draft
from corpusstore.storage.kinds import CorpusResult
from corpusstore.storage.location import Location
from corpusstore.storage.manifests import find
from corpusstore.storage.results import digest
from corpusstore.storage.stored_arrays import StoredArray
from corpusstore.text import applicable, joins, naming
from corpusstore.text.documents import OpenFile
from corpusstore.text.encoder import encode
from corpusstore.text.files import parts
from corpusstore.text.files.sources import SourceFile, checksum
from corpusstore.text.ingest_graphs import (
    SAVED_TYPES,
    Encoded,
    Encoding,
    IngestState,
    TentativeRangeError,
    encode_files,
    merge_text,
    read_and_outline,
    write_chunks,
)
from corpusstore.text.ingest_plan import Input, ReadLimits, check_budget, reader_bytes
from corpusstore.text.items import read_items
from corpusstore.text.known_formats import ANNOTATED, FORMATS, NGRAMS, TEXT
from corpusstore.text.languages import check_language
from corpusstore.text.passages import passages
from corpusstore.text.settings import IngestSettings
from corpusstore.text.tokenisers import Normaliser

VERSION = 4
_SMALL_INPUT = 100 * MB
_SLOW_TO_CHECK = 1000 * MB
_log = logging.getLogger("corpusstore")


class _LazyDraft:
    """Gives a draft, which it opens when first asked, making the store if need be."""

    def __init__(self, draft: Draft, stack: ExitStack) -> None:
        self._draft = draft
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
        check_language(settings.language)
        self._location, self._name, self._replace = location, name, replace
        self._settings, self._resources, self._table = settings, resources, table

    def files(self, sources: Sequence[SourceFile]) -> CorpusResult:
        """Read files, unless the same files were read in the same way before."""
        settings, fingerprint = self._settings, self._fingerprint(sources)
        if fingerprint and (stored := self._read_before(fingerprint)):
            return self._bind(self._predecessor(stored) or stored, fingerprint)
        if fingerprint and (stored := self._read_by_earlier_rules(sources)):
            return stored
        chosen = parts.first_format(sources, settings)
        holds = FORMATS[chosen].holds
        applicable.check_kind_of_text(settings, holds)
        parts.check_options_apply(sources, settings)
        if holds == NGRAMS:
            settings = replace(settings, format=chosen)
        normaliser = self._normaliser(
            "annotated" if holds == ANNOTATED and settings.tokens == "words" else settings.tokens
        )

        self._check_name(normaliser, sources, holds)

        def plan(state: IngestState) -> list[tuple[Encoding, int]]:
            return [
                (
                    partial(encode_files, group, settings, holds, normaliser),
                    sum(source.size or 0 for source in group),
                )
                for group in parts.plan_parts(
                    sources, settings, state.workers, state.may_be_tentative
                )
            ]

        sizes = [source.size for source in sources if source.size is not None]
        size = sum(sizes) if len(sizes) == len(sources) else None
        reader = reader_bytes(sources, chosen, settings)
        given = Input(chosen, size, fingerprint, reader, len(sources))
        with suppress(TentativeRangeError):
            return self._store(plan, normaliser, given, may_be_tentative=True)
        return self._store(plan, normaliser, given)

    def items(self, items: Any) -> CorpusResult:
        """Read a table's rows, or strings, token lists or mappings: each is a document."""
        applicable.check_kind_of_text(self._settings, TEXT)
        reading = OpenFile(io.BytesIO(), "The input", "", self._settings)
        records, kind = read_items(items, reading)
        applicable.check_options(self._settings, [kind])
        if as_tokens := kind == applicable.TOKEN_LISTS:
            untouched = replace(self._settings, tokens="whitespace", raw=True)
            reading = replace(reading, settings=untouched)
        normaliser = self._normaliser("given" if as_tokens else self._settings.tokens)
        self._check_name(normaliser, [], TEXT)

        def task(run: Run, limits: ReadLimits) -> Encoded:
            batches = encode(passages(records, reading), normaliser, run.scratch, limits.tables)
            return batches, reading.findings

        return self._store(lambda _: [(task, 0)], normaliser, Input("text"))

    def _read_before(self, fingerprint: str) -> CorpusResult | None:
        """The corpus that the same files gave, unless reading them again would give more."""
        named = names.current(self._location).get(self._name)
        for known in names.history(self._location):
            stored = known.fingerprint == fingerprint and find(self._location, "corpus", known.key)
            if not stored or _is_partial(stored):
                continue
            lacks_spellings = stored.spelling is None and stored.ngrams is None
            # What 0.3.0 stored keeps the name that it has, unless that is to be replaced.
            if not lacks_spellings or (stored.key == named and not self._replace):
                return stored
        return None

    def _read_by_earlier_rules(self, sources: Sequence[SourceFile]) -> CorpusResult | None:
        every = [*sources, *filter(None, [self._table])]
        if self._replace:
            return None
        return naming.read_by_earlier_rules(self._location, self._name, every, self._settings)

    def _predecessor(self, corpus: CorpusResult) -> CorpusResult | None:
        return None if self._replace else naming.predecessor(self._location, self._name, corpus)

    def _normaliser(self, tokens: Any) -> Normaliser:
        settings, name = self._settings, "given" if callable(tokens) else tokens
        return Normaliser(name, settings.keep_case, settings.language, settings.raw)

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
        plan: Callable[[IngestState], list[tuple[Encoding, int]]],
        normaliser: Normaliser,
        given: Input,
        may_be_tentative: bool = False,
    ) -> CorpusResult:
        """`plan` gives the tasks for a state of the ingest, each with the bytes that it reads."""
        check_budget(given, self._resources)
        source, fingerprint = self._table, given.fingerprint
        table = (joins.read_metadata_table(source, self._settings), source.path) if source else None
        # A user's tokeniser has done its work by then, and may not be fit to travel.
        later = replace(self._settings, tokens="words")
        with ExitStack() as stack:
            # Small input that cannot be read leaves no empty store; nor does it need a checkpoint.
            is_early = hierarchy.exists(self._location) or (given.size or 0) > _SMALL_INPUT
            draft = _LazyDraft(Draft(self._location, "corpus", self._name, {}, fingerprint), stack)
            where = draft() if is_early or self._resources.scheduler else self._scratch_parent()
            with Run(self._resources, where, stage="ingest") as run:
                state = run.checkpoint.load(*SAVED_TYPES)
                if state is None or (state.may_be_tentative and not may_be_tentative):
                    state = IngestState(run.most_workers, may_be_tentative)
                offer = partial(run.checkpoint.offer, state) if fingerprint else lambda _: None
                if state.outline is None:
                    tasks = plan(state)
                    merge = partial(merge_text, later, normaliser, table, run)
                    state.outline = read_and_outline(tasks, merge, state, offer, given, run)
                    state.encoded = {}
                    offer(True)
                record = self._settings.record() | normaliser.settings()
                corpus = write_chunks(state, offer, record, draft(), run)
                key = digest("corpus", normaliser.settings(), _checksums(corpus))
                corpus = replace(corpus, key=key, origin=key, edition=normaliser.edition)
                if predecessor := self._predecessor(corpus):
                    return self._bind_as_read(predecessor, corpus, fingerprint)
                if fingerprint and self._is_taken(key):
                    # Run again with --replace or another name, the command has only to commit.
                    run.checkpoint.save(state)
                    draft().is_kept = True
                    names.check_free(self._location, self._name, key)
            return self._commit(draft(), corpus, fingerprint)

    def _is_taken(self, key: str) -> bool:
        return not self._replace and names.current(self._location).get(self._name, key) != key

    def _scratch_parent(self) -> Path | None:
        """The store's folder or, while there is none, the nearest one above it."""
        if (folder := self._location.folder) is None:
            return None
        return next(each for each in (folder, *folder.absolute().parents) if each.is_dir())

    def _commit(self, draft: Draft, corpus: CorpusResult, fingerprint: str | None) -> CorpusResult:
        key = corpus.key
        if (earlier := find(self._location, "corpus", key)) and _is_partial(earlier):
            upkeep.delete(self._location, "corpus", key)
        stored = draft.commit(corpus)
        spare = naming.fallback_name(self._name, key)
        if self._is_taken(key):
            names.bind(self._location, names.Binding(spare, key))
            raise naming.name_taken_error(self._location, self._name, key)
        stored = self._bind_as_read(stored, corpus, fingerprint)
        if names.current(self._location).get(spare) == key:
            names.unbind(self._location, spare)
        return stored

    def _bind_as_read(
        self, stored: CorpusResult, read: CorpusResult, fingerprint: str | None
    ) -> CorpusResult:
        """Name a stored corpus, and return it with the summary of the input that was just `read`.

        Other files may have given the same corpus before, and their summary is not that of these.
        """
        if read.faults:
            _log.warning("Passed over broken input, first: %s", read.faults[0])
        read = replace(read, edition=stored.edition)
        is_own = replace(stored, commonest=read.commonest).facts == read.facts
        self._bind(stored, fingerprint if is_own else None)
        return stored.with_contents(stored.variables, read.facts)

    def _bind(self, result: CorpusResult, fingerprint: str | None) -> CorpusResult:
        names.bind(
            self._location, names.Binding(self._name, result.key, fingerprint), self._replace
        )
        return result


def _is_partial(corpus: CorpusResult) -> bool:
    """Whether it was copied from a publication, which has the key of the whole but less in it."""
    return corpus.withheld is not None


def _checksums(corpus: CorpusResult) -> dict[str, list[str]]:
    arrays = cast(dict[str, StoredArray], corpus.variables)
    return {name: array.record["checksums"] for name, array in arrays.items()}

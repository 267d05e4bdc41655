"""Drafts: where a run writes its arrays, and how they become a result."""

import json
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from typing import TYPE_CHECKING, Any, Self, cast

from corpusstore.errors import BudgetError, ClusterError, CorpusstoreError, DamagedError, StoreError
from corpusstore.storage import chunks, groups, manifests, paths
from corpusstore.storage.arrays import Advance
from corpusstore.storage.claims import RUN, TAKEOVER_SILENCE, Claim
from corpusstore.storage.leftovers import remove_draft, remove_unlisted
from corpusstore.storage.location import GROUP_FILE, AccessError, Location
from corpusstore.storage.results import Result, digest
from corpusstore.storage.stored_arrays import StoredArray
from corpusstore.storage.writing import ChunkWrite, WrittenChunk, as_written, chunk_writes, is_sound

if TYPE_CHECKING:
    from corpusstore.compute.run import Run

_SOFTWARE = ("corpusstore", "numpy", "scipy", "numba", "dask", "numcodecs", "regex")
# Raise this when chunks are encoded in another way, so that no run resumes with earlier ones.
_ENCODING_VERSION = 2
# So many digits of an attempt hash its work, by which a later run finds it. The rest are random.
_WORK_DIGITS = 6
# Enough to hide a server's latency, and few enough to need little memory.
_COPYING_THREADS = 4
# Chunks of this many bytes go to the disk while others are made, and not only at the commit.
_SYNCED_AT_ONCE = 1_000_000


class Draft:
    """A folder that no reader sees until `commit`. `corpus` and `settings` only make its path.

    Given `work`, a key for what is being computed, a run that is killed, interrupted or out of
    space leaves what it has saved, and the next draft for the same work adopts that. A pickled
    copy, on a cluster's worker, can do all but commit.
    """

    def __init__(
        self,
        location: Location,
        kind: str,
        corpus: str,
        settings: Mapping[str, Any],
        work: str | None = None,
    ) -> None:
        self.location, self.kind, self._work = location, kind, work
        self.resumed = False
        # Set once what is saved should outlast any error, even a mistake of the user's.
        self.is_kept = False
        self._work_hash = digest(kind, _ENCODING_VERSION, work or uuid.uuid4().hex)[:_WORK_DIGITS]
        attempt = (self._work_hash + uuid.uuid4().hex)[: paths.ATTEMPT_DIGITS]
        self._corpus = corpus
        self._own_label = paths.path_without_attempt(location, corpus, kind, settings)
        self.path = f"{self._own_label}-{attempt}"
        self._claim: Claim
        self._committing = False
        self._outcome: Result | None = None
        self._synced: set[str] = set()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_claim"} | {
            "_synced": set()
        }

    def __enter__(self) -> Self:
        self.resumed = self._work is not None and self._adopt()
        if not self.resumed:
            self._claim = Claim(self.location, self.path)
            try:
                self._claim.take()
            except BaseException as error:
                self.__exit__(type(error), error)
                raise
        return self

    def __exit__(self, _: object, error: BaseException | None, *__: object) -> None:
        self._claim.stop()
        # If tidying fails too, the first error is the one to report; `clean` finds what is left.
        try:
            with suppress(StoreError):
                # A claim that could not even be written leaves a draft that is nobody else's.
                if not self._claim.holds() and self._claim.taken:
                    self._claim.close()  # Another run has taken the draft over.
                elif self._outcome is None and self._is_worth_keeping(error):
                    self._claim.release()  # The next run of this work will resume it.
                else:
                    is_committed = self._outcome is not None and self._outcome.path == self.path
                    remove_draft(self.location, self.path, is_committed)
                    self._claim.close()
        finally:
            self._claim.unlock()

    @property
    def scratch(self) -> str:
        """The path in the store for the run's own files, which last as long as what it saves."""
        return f"{self.path}/{RUN}/scratch"

    def write[R: Result](
        self,
        result: R,
        run: "Run",
        written: dict[str, WrittenChunk] | None = None,
        then: Callable[[], None] | None = None,
    ) -> R:
        """Store a result's variables in one graph, and free the scratch arrays that they read.

        A stage that can be resumed keeps `written` in its state, and offers that in `then`.
        """
        done = {} if written is None else written
        syncer, syncs = ThreadPoolExecutor(1), []

        def note(write: ChunkWrite, chunk: WrittenChunk) -> None:
            done[write.path] = chunk
            if chunk["bytes"] >= _SYNCED_AT_ONCE:
                syncs.append(syncer.submit(self._sync, [write.path]))
            run.advance()
            if then:
                then()

        writes = [write for write in chunk_writes(self, result) if write.path not in done]
        run.begin(f"Storing the {self.kind}", len(writes))
        try:
            run.map(ChunkWrite.run, writes, note, ChunkWrite.inputs, name="write")
        finally:
            syncer.shutdown(cancel_futures=True)  # The commit syncs the rest, side by side.
        for sync in syncs:
            if not sync.cancelled():
                sync.result()
        return as_written(self, result, done)

    def copy[R: Result](self, result: R, advance: Advance | None = None) -> R:
        """Like `write`, for variables that need no run: small ones, or those of another result."""
        written = {}
        with ThreadPoolExecutor(_COPYING_THREADS) as pool:
            for chunk in pool.map(ChunkWrite.run, chunk_writes(self, result)):
                written[chunk["path"]] = chunk
                if advance:
                    advance(chunk["bytes"])
        return as_written(self, result, written)

    def commit[R: Result](self, result: R) -> R:
        """Create the manifest if it is absent. If another writer was first, adopt its result.

        Variables that are not yet written are copied first. A copied result keeps its provenance.
        """
        if self.path[: -paths.ATTEMPT_DIGITS - 1] != self._own_label:
            # The work was adopted from a run under another name, which its path must not keep.
            with Draft(self.location, self.kind, self._corpus, result.settings) as renamed:
                self._outcome = committed = renamed.commit(result)
            return committed
        stored = self.copy(result if result.created else _stamped(result))
        if self._claim.holds():
            arrays = cast(dict[str, StoredArray], stored.variables)
            self.location.write(dict(_metadata_files(stored, arrays)))
            files = [file for array in arrays.values() for file in array.files]
            remove_unlisted(self.location, self.path, files)
            self._sync(files)
            self._committing = True
            groups.mark_pending(self.location, self.kind, result.key)
            records = {name: array.record for name, array in arrays.items()}
            manifests.create(self.location, stored, self.path, records)
        self._outcome = manifests.read(self.location, self.kind, result.key)
        if self._outcome is None:
            raise self._lost()
        groups.show(self._outcome, self._corpus)
        return cast(R, self._outcome)

    def is_held(self) -> bool:
        """False once another run has taken over. A worker's copy leaves that to its client."""
        return not hasattr(self, "_claim") or self._claim.holds()

    def check_held(self) -> None:
        """A run that wakes from a long sleep must not overwrite the chunks of its successor."""
        if hasattr(self, "_claim") and not (self._claim.is_recent or self._claim.holds()):
            raise self._lost()

    def save(self, name: str, state: Any) -> None:
        """Keep `state`, which JSON can hold, and the chunks in it. It replaces any of that name."""
        if not self.is_held():
            raise self._lost()
        self._sync(chunk["path"] for chunk in _chunks_in(state))
        state = json.loads(json.dumps(state))
        content = json.dumps({"state": state, "checksum": digest(state)}).encode()
        self.location.replace(self._saved(digest(self._work, name)), content)

    def load(self, name: str) -> Any:
        """What was last saved under `name`. None if nothing was, or if any of it is damaged."""
        with suppress(DamagedError, ValueError, KeyError):
            saved = json.loads(self.location.read(self._saved(digest(self._work, name))) or b"")
            is_whole = saved["checksum"] == digest(saved["state"])
            if is_whole and all(is_sound(self.location, it) for it in _chunks_in(saved["state"])):
                return saved["state"]
        return None

    def _lost(self) -> StoreError:
        return StoreError(
            f"Another run took over or removed this one's work in {self.location.address}; "
            "run the command again."
        )

    def _saved(self, file: str = "") -> str:
        return f"{self.path}/{RUN}/saved/{file}".rstrip("/")

    def _sync(self, files: Iterable[str]) -> None:
        new = set(files) - self._synced
        self.location.sync(new)
        self._synced |= new

    def _adopt(self) -> bool:
        for path in paths.result_folders(self.location):
            claim = Claim(self.location, path)
            is_same_work = path[-paths.ATTEMPT_DIGITS :].startswith(self._work_hash)
            if is_same_work and self._is_open(path) and claim.take(TAKEOVER_SILENCE):
                if not self._is_open(path):  # Its run committed it meanwhile.
                    claim.close()
                    continue
                self.path, self._claim = path, claim
                return True
        return False

    def _is_open(self, path: str) -> bool:
        """Whether it is a draft of this kind that has not been committed."""
        is_own_kind = path.partition("/")[2].startswith(f"{self.kind}-")
        found = manifests.find_all(self.location, self.kind)
        return is_own_kind and all(result.path != path for result in found)

    def _is_worth_keeping(self, error: BaseException | None) -> bool:
        if self.is_kept or self._committing:  # A commit that seems to fail may still have landed.
            return True
        if error is None or isinstance(error, DamagedError) or self._work is None:
            return False
        outside = isinstance(error, AccessError | BudgetError | ClusterError)
        if isinstance(error, CorpusstoreError) and not outside and not self.resumed:
            return False
        return bool(self.location.children(self._saved()))


@cache
def _software_versions() -> dict[str, str]:
    """Read once, since parsing the packages' descriptions takes longer than a small commit."""
    from importlib.metadata import version

    return {name: version(name) for name in _SOFTWARE}


def _stamped[R: Result](result: R) -> R:
    now = datetime.now(UTC).isoformat(timespec="microseconds")
    return replace(result, created=now, software=dict(_software_versions()))


def _metadata_files(
    result: Result, arrays: Mapping[str, StoredArray]
) -> Iterator[tuple[str, bytes]]:
    for name, array in arrays.items():
        declared = result.declaration(name)
        content = chunks.metadata_file(array, declared.dimensions, declared.attributes)
        yield f"{array.path}/{GROUP_FILE}", content


def _chunks_in(state: Any) -> Iterator[WrittenChunk]:
    if isinstance(state, dict) and state.keys() == WrittenChunk.__required_keys__:
        yield cast(WrittenChunk, state)
    elif isinstance(state, dict | list | tuple):
        for part in state.values() if isinstance(state, dict) else state:
            yield from _chunks_in(part)

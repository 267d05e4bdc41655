"""Drafts: where a run writes its blocks, and how they become a result."""

import json
import os
import re
import uuid
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

from numpy.typing import NDArray

from corpusstore.errors import BudgetError, ClusterError, CorpusstoreError, DamagedError, StoreError
from corpusstore.storage.blocks import (
    Arrays,
    Block,
    blocks_in,
    files_of,
    read_array,
    write_arrays,
)
from corpusstore.storage.claims import RUN, Claim
from corpusstore.storage.folder import FileState
from corpusstore.storage.location import GROUP_FILE, AccessError, Location, group_file
from corpusstore.storage.results import FORMAT, Result, digest, find, find_all, group_of, sealed

_SOFTWARE = ("corpusstore", "numpy", "scipy", "numba", "dask", "numcodecs", "regex")
# Seconds without a heartbeat after which a run on another machine loses its draft to a new one.
_SILENCE = 90
_SYNCED_AT_ONCE = 200  # Blocks.
# The draft's own metadata; a block's files; and a run's, whose names are fixed or hold a hash.
_OWN_FILE = re.compile(
    r"zarr\.json"
    r"|\w+-\d+-[0-9a-f]{8}/([^/]+/)?(zarr\.json|c(\.0)+)"
    r"|\.run/(beat|.*/zarr\.json|.*[0-9a-f]{24}(\.lock|\.partial|/file)?)"
)


class Draft:
    """Blocks that no reader can see until `commit`, which removes all that it does not list.

    Given `work`, a key for what is being computed, a run that is killed, interrupted or out of
    space leaves what it has saved, and the next draft for the same work adopts that. A pickled
    copy, on a cluster's worker, can do all but commit.
    """

    def __init__(self, location: Location, kind: str, work: str | None = None) -> None:
        self.location, self.kind = location, kind
        self.resumed = False
        # Set once what is saved should outlast any error, even a mistake of the user's.
        self.is_kept = False
        self._prefix = f"{kind}-{digest(work)[:12]}-"
        self._resumable = bool(work)
        self._path = f"data/{self._prefix}{uuid.uuid4().hex[:16]}"
        self._claim: Claim
        self._committing = False
        self._outcome: Result | None = None
        self._sound: set[str] = set()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_claim"} | {
            "_sound": set()
        }

    def __enter__(self) -> Self:
        self.resumed = self._resumable and self._adopt()
        if not self.resumed:
            self._claim = Claim(self.location, self._path)
        try:
            if not self.resumed:
                self._claim.take()
            self.location.write({f"{self._path}/{GROUP_FILE}": group_file({})})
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
                    self._claim.close()
                elif self._outcome is None and self._is_worth_keeping(error):
                    self._claim.release()
                else:
                    self._remove_unlisted()
                    self._claim.close()
        finally:
            self._claim.unlock()

    @property
    def scratch(self) -> str:
        """The path in the store for the run's own files, which last as long as what it saves."""
        return f"{self._path}/{RUN}/scratch"

    def write(
        self,
        series: str,
        start: int,
        stop: int,
        arrays: Arrays,
        attributes: Mapping[str, Any] | None = None,
        compress: bool = True,
    ) -> Block:
        """Write a block under a name that no other attempt uses, so a task may run twice."""
        path = f"{self._path}/{series}-{start}-{uuid.uuid4().hex[:8]}"
        entries = write_arrays(self.location, path, arrays, attributes or {}, compress)
        return Block(path=path, start=int(start), stop=int(stop), arrays=entries)

    def read(self, block: Block, name: str) -> NDArray[Any]:
        return read_array(self.location, block, name)

    def is_held(self) -> bool:
        """False once another run has taken over. A worker's copy leaves that to its client."""
        return not hasattr(self, "_claim") or self._claim.holds()

    def save(self, name: str, state: Any) -> None:
        """Keep `state`, which JSON can hold, and the blocks in it. It replaces any of that name."""
        if not self.is_held():
            raise self._lost()
        self._sync(state)
        state = json.loads(json.dumps(state))
        content = json.dumps({"state": state, "checksum": digest(state)}).encode()
        self.location.replace(self._saved(digest(name)), content)

    def load(self, name: str) -> Any:
        """What was last saved under `name`. None if nothing was, or if any of it is damaged."""
        with suppress(DamagedError, ValueError, KeyError):
            saved = json.loads(self.location.read(self._saved(digest(name))) or b"")
            if saved["checksum"] == digest(saved["state"]):
                for block in blocks_in(saved["state"]):
                    if block["path"] not in self._sound:
                        for array in block["arrays"]:
                            self.read(block, array)
                        self._sound.add(block["path"])
                return saved["state"]
        return None

    def commit(
        self,
        key: str,
        inputs: Sequence[Result],
        settings: Mapping[str, Any],
        facts: Mapping[str, Any],
        layout: Mapping[str, Any],
        origin: str | None = None,
    ) -> Result:
        """Create the manifest if it is absent. If another writer was first, adopt its result.

        The `origin` is that of a sole input, or else the result itself.
        """
        from importlib.metadata import version

        manifest = {
            "format": FORMAT,
            "kind": self.kind,
            "key": key,
            "origin": origin or (inputs[0].origin if len(inputs) == 1 else key),
            "inputs": [each.key for each in inputs],
            "settings": settings,
            "facts": facts,
            "layout": layout,
            "created": datetime.now(UTC).isoformat(timespec="microseconds"),
            "software": {name: version(name) for name in _SOFTWARE},
        }
        return self.commit_manifest(manifest)

    def commit_manifest(self, manifest: Mapping[str, Any]) -> Result:
        """Like `commit`, given every field. A copy keeps its original's provenance this way."""
        key = manifest["key"]
        if self._claim.holds():
            self._sync(manifest["layout"])
            self._committing = True
            group, own = group_of(self.kind, key), sealed(manifest, self._path)
            self.location.create(group, own)
            # To parse the manifest again would double the memory that it takes.
            if group_file(own) == self.location.read(f"{group}/{GROUP_FILE}"):
                del own["checksum"]
                self._outcome = Result(self.location, **own)
                return self._outcome
        self._outcome = find(self.location, self.kind, key)
        if self._outcome is None:
            raise self._lost()
        return self._outcome

    def _remove_unlisted(self) -> None:
        """Delete all but the committed blocks, whose files may be too many to list at once."""
        if self._outcome is None or self._outcome.draft != self._path:
            return remove_draft(self.location, self._path)
        listed = {block["path"] for block in blocks_in(self._outcome.layout)}
        groups = {f"{self._path}/{name}" for name in self.location.children(self._path)}
        unlisted = [*(groups - listed), f"{self._path}/{RUN}"]
        remove_draft(self.location, self._path, within=unlisted)

    def _lost(self) -> StoreError:
        return StoreError(
            f"Another run took over or removed this one's work in {self.location.address}; "
            "run the command again."
        )

    def _saved(self, file: str = "") -> str:
        return f"{self._path}/{RUN}/saved/{file}".rstrip("/")

    def _sync(self, node: Any) -> None:
        new = [block for block in blocks_in(node) if block["path"] not in self._sound]
        for first in range(0, len(new), _SYNCED_AT_ONCE):
            some = new[first : first + _SYNCED_AT_ONCE]
            self.location.sync([path for block in some for path in files_of(block)])
        self._sound.update(block["path"] for block in new)

    def _adopt(self) -> bool:
        for name in self.location.children("data"):
            path = f"data/{name}"
            claim = Claim(self.location, path)
            if name.startswith(self._prefix) and self._is_open(path) and claim.take(_SILENCE):
                if not self._is_open(path):  # Its run committed it meanwhile.
                    claim.close()
                    continue
                self._path, self._claim = path, claim
                self._drop_unsaved()
                return True
        return False

    def _is_open(self, path: str) -> bool:
        return all(each.draft != path for each in find_all(self.location, self.kind))

    def _drop_unsaved(self) -> None:
        files = self.location.children(self._saved())
        states = b"".join(self.location.read(self._saved(file)) or b"" for file in files)
        saved = {RUN, GROUP_FILE, *re.findall(r"[\w.-]+", states.decode(errors="replace"))}
        written = leftovers(self.location, self._path)
        self.location.delete([path for path in written if path.split("/")[2] not in saved])

    def _is_worth_keeping(self, error: BaseException | None) -> bool:
        if self.is_kept or self._committing:  # A commit that seems to fail may still have landed.
            return True
        if error is None or isinstance(error, DamagedError) or not self._resumable:
            return False
        outside = isinstance(error, AccessError | BudgetError | ClusterError)
        if isinstance(error, CorpusstoreError) and not outside and not self.resumed:
            return False
        return bool(self.location.children(self._saved()))


def leftovers(
    location: Location, draft: str, kept: Iterable[str] = (), within: Sequence[str] = ()
) -> dict[str, FileState]:
    """The files that corpusstore wrote in a draft, or only `within` some of its groups, apart from
    those `kept`. Never a stray file."""
    spared = set(kept)
    return {
        path: file
        for group in within or [draft]
        for path, file in location.files(group).items()
        if path not in spared and _OWN_FILE.fullmatch(path.removeprefix(f"{draft}/"))
    }


def remove_draft(
    location: Location, draft: str, kept: Iterable[str] = (), within: Sequence[str] = ()
) -> None:
    """Delete a draft's `leftovers`. Its claims go last, and guard it until then."""
    paths = leftovers(location, draft, kept, within)
    running = {path for path in paths if path.startswith(f"{draft}/{RUN}/")}
    location.delete(paths.keys() - running)
    locks = {path for path in running if path.endswith(".lock")}
    location.delete(running - locks)
    if location.folder:
        for path in locks:
            with suppress(OSError):  # On Windows, one that is held waits for `Claim.close`.
                (location.folder / path).unlink()
        # Empty folders, which no listing of files shows.
        for folder, _, _ in os.walk(location.folder / draft, topdown=False):
            with suppress(OSError):
                Path(folder).rmdir()

"""Who is at work in a draft, so that nothing adopts or removes the draft of a live run.

A draft has a log of claims, of which the last holds. Its holder keeps a lock on a file, which the
system releases however the process ends. Other machines go by a heartbeat instead: they may not
see the file, and on many shared disks they do not see its lock.
"""

import socket
import tempfile
import threading
import time
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any

import locket

from corpusstore.errors import DamagedError, StoreError
from corpusstore.storage.location import GROUP_FILE, Location, group_file

# The part of a draft that only a running stage needs.
RUN = ".run"
_BEAT_SECONDS = 15
# Seconds without a heartbeat after which a run on another machine loses its draft to a new one.
TAKEOVER_SILENCE = 90


class Claim:
    """This process's hold on the draft at `path`."""

    def __init__(self, location: Location, path: str) -> None:
        self._location, self._path = location, path
        self._token = uuid.uuid4().hex
        self._number = 0
        self.taken = False
        self._last_beat = 0.0
        self._lock: Any = None
        self._stopped = threading.Event()
        self._heart = threading.Thread(target=self._beat, daemon=True)

    def take(self, silence: float | None = None) -> bool:
        """Claim a new draft or, given `silence`, one whose run has ended.

        A run whose lock cannot be asked has ended once it has been silent for so many seconds.
        """
        token = None
        if silence is not None:
            last, claim = self._last()
            if not self._has_ended(claim, silence):
                return False
            self._number, token = last + 1, claim.get("token")
        file = self._lock_file(self._token)
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            lock = locket.lock_file(file, timeout=0)
            lock.acquire()
            self._lock = lock
        except OSError:  # Some network disks have no locks, which leaves the heartbeat.
            with suppress(OSError):
                file.unlink()
        try:
            claim = {"token": self._token, "machine": socket.gethostname()}
            self._create(self._number, claim)
            if self.holds():
                self.taken, self._last_beat = True, time.time()
                self._heart.start()
                with suppress(OSError, ValueError):
                    self._lock_file(token or "").unlink()
                return True
        except BaseException:
            self.close()
            raise
        self.close()
        return False

    def is_free(self, silence: float) -> bool:
        """Whether `take` would succeed now."""
        return self._has_ended(self._last()[1], silence)

    def holds(self) -> bool:
        """False if another run has taken over, as it may while this machine sleeps."""
        number, claim = self._last()
        return (number, claim.get("token")) == (self._number, self._token)

    @property
    def is_recent(self) -> bool:
        """Whether its last heartbeat is so recent that no other run can have taken over."""
        return time.time() - self._last_beat < TAKEOVER_SILENCE / 2

    def stop(self) -> None:
        """End the heartbeat, which must not write into a draft that is being removed."""
        self._stopped.set()
        if self._heart.is_alive():
            self._heart.join()

    def release(self) -> None:
        """Leave the draft to the next run, on any machine."""
        self.stop()
        with suppress(StoreError):  # On a full disk, the free lock says the same.
            self._create(self._number + 1, {"token": ""})
            self.close()

    def close(self) -> None:
        """Give up the lock, and delete its file and the folders that only it kept."""
        self.stop()
        self.unlock()  # Windows cannot delete a file that is open.
        file = self._lock_file(self._token)
        with suppress(OSError, StoreError):
            if self._location.folder:
                self._location.delete([f"{self._path}/{RUN}/{file.name}"])
            else:
                file.unlink()

    def unlock(self) -> None:
        lock, self._lock = self._lock, None
        if lock:
            lock.release()

    def _create(self, number: int, claim: dict[str, str]) -> None:
        self._location.create(f"{self._entry(number)}/{GROUP_FILE}", group_file(claim))

    def _entry(self, number: int) -> str:
        return f"{self._path}/{RUN}/claims/{number}"

    def _last(self) -> tuple[int, dict[str, str]]:
        """The last claim's number, and what can be read of it. Its token is empty once released."""
        entries = self._location.children(f"{self._path}/{RUN}/claims")
        number = max((int(entry) for entry in entries if entry.isdecimal()), default=-1)
        with suppress(DamagedError):
            return number, self._location.attributes(self._entry(number)) or {}
        return number, {}

    def _lock_file(self, token: str) -> Path:
        folder = self._location.folder
        parent = folder / self._path / RUN if folder else Path(tempfile.gettempdir())
        return parent / f"corpusstore-{uuid.UUID(token).hex}.lock"

    def _has_ended(self, claim: dict[str, str], silence: float) -> bool:
        if (token := claim.get("token")) == "":
            return True
        with suppress(OSError, ValueError):
            if token and (file := self._lock_file(token)).exists():
                try:
                    with locket.lock_file(file, timeout=0):
                        if claim.get("machine") == socket.gethostname():
                            return True
                except locket.LockError:
                    return False
        return is_silent(self._location, self._path, silence)

    def _beat(self) -> None:
        while not self._stopped.wait(_BEAT_SECONDS):
            with suppress(StoreError):
                if not self.holds():
                    return
                self._location.write({f"{self._path}/{RUN}/beat": b"."})
                self._last_beat = time.time()


def is_silent(location: Location, group: str, seconds: float) -> bool:
    """Whether `group` holds files, none of which has changed for so long."""
    times = [file.modified for file in location.files(group).values()]
    return bool(times) and time.time() - max(times) > seconds

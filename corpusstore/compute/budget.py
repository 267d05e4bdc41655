"""How much memory and how many cores a run has, and how it shares them out."""

import ctypes
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from corpusstore.compute import address_space
from corpusstore.display import format_bytes
from corpusstore.errors import BudgetError
from corpusstore.settings import Resources

MB = 1_000_000
# The interpreter, the libraries and the compiler, when every kernel is compiled in this process.
OVERHEAD = 330 * MB
# The rest is a margin for what the allocator holds back.
_USABLE_SHARE = 0.85
# Address space that never becomes resident: libraries' code, and a thread's stack and BLAS buffer.
_RESERVED, _RESERVED_BY_WORKER = 450 * MB, 50 * MB
_OWN_CGROUPS, _CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


@dataclass(frozen=True)
class Budget:
    """Peak resident bytes, and the most tasks that may run at once.

    `address_limit` is the limit on address space, if that is what holds `memory` down.
    """

    memory: int
    workers: int
    address_limit: int | None = None

    @classmethod
    def of(cls, resources: Resources) -> "Budget":
        from dask.system import CPU_COUNT

        memory = default_memory() if resources.memory is None else resources.memory
        workers = resources.workers or CPU_COUNT
        if (limit := address_space.address_limit()) is None:
            return cls(memory, workers)
        address_space.reserve_less()
        workers = max(min(workers, limit // 8 // _RESERVED_BY_WORKER), 1)
        room = limit - _reserved_by_libraries() - workers * _RESERVED_BY_WORKER
        return cls(memory, workers) if memory <= room else cls(room, workers, limit)

    @property
    def usable(self) -> int:
        """Bytes for data."""
        return int((self.memory - OVERHEAD) * _USABLE_SHARE)

    def part(self, parts: int) -> "Budget":
        """What each of several runs in one process may use."""
        return Budget(OVERHEAD + (self.memory - OVERHEAD) // parts, max(self.workers // parts, 1))

    def share(self, work: str, task: int, fixed: int) -> tuple[int, int]:
        """How many tasks of `task` bytes fit beside `fixed` bytes, and the bytes left over."""
        workers = min(self.workers, (self.usable - fixed) // max(task, 1))
        if workers < 1:
            # A quarter more than this step needs, so that the next ones fit as well.
            enough = memory_for(task + fixed) * 5 // 4
            if limit := self.address_limit:
                beside = limit - self.memory + 2 * _RESERVED_BY_WORKER
                raise address_space.too_low(work, limit, enough + beside)
            raise BudgetError(
                f"{work} needs more memory than the budget of {format_bytes(self.memory)}; "
                f"use --memory {-(-enough // (10 * MB)) * 10}MB or more."
            )
        return workers, self.usable - fixed - workers * task


def memory_for(data: int) -> int:
    """A budget with room for this many bytes of data, in round figures."""
    return (int(OVERHEAD + data / _USABLE_SHARE) // (10 * MB) + 1) * 10 * MB


def default_memory() -> int:
    """The bytes that `memory` stands for if it is left out: half of what is available now."""
    return available_memory() // 2


def available_memory() -> int:
    """Bytes that this process could take now, within the limits of its container or job."""
    import psutil  # Queries import this module, and never ask.

    limits = [psutil.virtual_memory().available]
    for path in _cgroup_limit_files():
        with suppress(OSError, ValueError):  # Most are absent, or say "max".
            limits.append(int(path.read_text()))
    return min(limits)


def _reserved_by_libraries() -> int:
    """A user's program may have loaded more of them than a command does."""
    import psutil

    now = psutil.Process().memory_info()
    return max(_RESERVED, now.vms - now.rss + _RESERVED_BY_WORKER)


def _cgroup_limit_files() -> Iterator[Path]:
    """Those of this process's control groups and of all above them, in both versions of cgroups.

    SLURM and systemd set their limits on a group some way up, and containers on the root.
    """
    groups = {"": "/", "memory": "/"}
    with suppress(OSError):
        for line in _OWN_CGROUPS.read_text(errors="surrogateescape").splitlines():
            _, controllers, group = line.split(":", 2)
            groups |= dict.fromkeys(controllers.split(","), group)
    for controller, name in (
        ("", "memory.max"),
        ("", "memory.high"),
        ("memory", "memory.limit_in_bytes"),
    ):
        own = Path(groups[controller].lstrip("/"))
        yield from (_CGROUPS / controller / each / name for each in (own, *own.parents))


def return_freed_memory() -> None:
    """glibc keeps what each thread has freed, which would count against the next phase."""
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "malloc_trim"):
        libc.malloc_trim(0)

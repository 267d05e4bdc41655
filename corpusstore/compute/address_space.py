"""Working under `ulimit -v`, which counts what libraries and threads reserve but never use."""

import ctypes
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from corpusstore.errors import BudgetError

# Below this, loading the libraries fails in ways that cannot be caught, or never ends.
_LEAST = 500_000_000
_ENOUGH_TO_START = 1_500_000_000
_M_ARENA_MAX = -8


def address_limit() -> int | None:
    """In bytes. Only Linux enforces one."""
    if sys.platform != "linux":
        return None
    import resource

    limit, _ = resource.getrlimit(resource.RLIMIT_AS)
    return None if limit == resource.RLIM_INFINITY else limit


def reserve_less() -> None:
    """Or glibc would reserve 64 MB for each thread, and each OpenBLAS 40 MB for each core."""
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    if hasattr(libc := ctypes.CDLL(None), "mallopt"):
        libc.mallopt(_M_ARENA_MAX, 1)


def too_low(work: str, limit: int, enough: int) -> BudgetError:
    kilobytes = (enough // 1024 // 100_000 + 1) * 100_000
    return BudgetError(
        f"{work} needs more memory than `ulimit -v {limit // 1024}` allows; "
        f"raise that limit to {kilobytes} or more."
    )


@contextmanager
def within_address_limit() -> Iterator[None]:
    """For a whole command, from before it loads NumPy."""
    if (limit := address_limit()) is None:
        yield
        return
    if limit < _LEAST:
        raise too_low("This command", limit, _ENOUGH_TO_START)
    reserve_less()
    try:
        yield
    except Exception as error:
        causes = f"{error!r} {error.__cause__!r} {error.__context__!r}"
        if any(each in causes for each in ("MemoryError", "start new thread", "failed to map")):
            raise too_low("This command", limit, max(2 * limit, _ENOUGH_TO_START)) from error
        raise

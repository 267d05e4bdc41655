"""The process of the `corpusstore` program, which starts and ends as quickly as it can."""

import atexit
import gc
import os
import sys
from contextlib import suppress


def run() -> None:
    status: object = None

    # Handlers run in reverse order, so the libraries' own clean-up comes before this one.
    @atexit.register
    def end_at_once() -> None:
        """Python would now free every object of every library, which takes up to 0.2 s."""
        if isinstance(status, int):
            with suppress(OSError):  # The usual ending reports output that cannot be written.
                for stream in filter(None, [sys.stdout, sys.stderr]):
                    stream.flush()
                os._exit(status)

    # Frequent sweeps through the libraries' objects, as those load, would find next to no garbage.
    gc.set_threshold(100_000)
    # OpenBLAS's idle threads would spin for 2^28 cycles once NumPy loads, and slow the start.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
    from corpusstore.cli.main import main

    try:
        main()
    except SystemExit as end:
        status = end.code
        raise


if __name__ == "__main__":
    run()

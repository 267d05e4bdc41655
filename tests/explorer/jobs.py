"""Work for real workers, which must be able to import it."""

import os
import time
from pathlib import Path

from corpusstore.compute.budget import Budget
from corpusstore.compute.progress import Bar


def process_number(_resources):
    return os.getpid()


def endless(scratch, _resources):
    Path(scratch).touch()
    try:
        bar = Bar(quiet=False)
        bar.begin(str(os.getpid()), 4)
        bar.advance(1)
        while True:
            time.sleep(0.01)
    finally:
        Path(scratch).unlink()


def greedy(size, small_worker, _resources):
    """Holds so many bytes, and in the small worker does so until it is stopped."""
    held = b"x" * size
    while os.getpid() == small_worker:
        time.sleep(0.01)
    return len(held)


def planned(size, resources):
    return Budget(resources["memory"], 1).share("Planning", size, 0)[0]

"""Lets an idle core work one step ahead of a task that cannot be divided."""

from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor


def prefetched[Item](items: Iterator[Item]) -> Generator[Item, None, None]:
    """The same items, each made in another thread while the one before it is in use."""
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = thread.submit(next, items, None)
            yield item

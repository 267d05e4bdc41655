"""Places in long arrays: how they are made from ranges, shared out among chunks, and read."""

from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

Places = NDArray[np.int64]


def each_once[T: np.integer](numbers: NDArray[T]) -> NDArray[T]:
    """In rising order. Unless asked for counts, `unique` spends 7 ms on importing `numpy.ma`."""
    return np.unique(numbers, return_counts=True)[0]


def in_groups(items: NDArray[Any], sizes: NDArray[Any], size: int) -> list[NDArray[Any]]:
    """`items` in consecutive groups, whose `sizes` add up to about `size`."""
    return np.split(items, np.flatnonzero(np.diff(np.cumsum(sizes) // size)) + 1)


def concatenated_ranges(starts: NDArray[Any], lengths: NDArray[Any]) -> Places:
    """The numbers in each range, end to end."""
    places = np.repeat(starts - (np.cumsum(lengths, dtype=np.int64) - lengths), lengths)
    places += np.arange(len(places))
    return places


def union_of_ranges(starts: Places, stops: Places) -> Places:
    """The numbers that lie in any of the ranges, once each. `starts` must not fall."""
    reached = np.maximum.accumulate(stops)
    starts = np.maximum(starts, np.append(starts[:1], reached[:-1]))
    return concatenated_ranges(starts, reached - starts)


def ranges_holding(edges: Sequence[int], start: int, stop: int) -> range:
    """The numbers of the ranges between rising `edges` that hold the places `start` to `stop`."""
    return range(bisect_right(edges, start) - 1, bisect_left(edges, stop))


def equal_runs(values: NDArray[Any]) -> list[tuple[int, int]]:
    """Where each run of equal values starts and stops."""
    changes = np.flatnonzero(values[1:] != values[:-1]) + 1
    return list(pairwise([0, *changes.tolist(), len(values)])) if len(values) else []


def even_ranges(size: int, count: int) -> list[tuple[int, int]]:
    """So many ranges that cover `size` places, and whose lengths differ by at most one."""
    return list(pairwise(size * i // count for i in range(count + 1)))


def ranges_for_workers(size: int, most: int, workers: int) -> list[tuple[int, int]]:
    """Even ranges of at most `most` places, of which all workers get equally many if they can."""
    count = min(-(-size // (most * workers)) * workers, size)
    return even_ranges(size, count) if size else []


def by_value(values: NDArray[Any]) -> Iterator[tuple[int, Places]]:
    """Each distinct one of some whole numbers, lowest first, and its rising places."""
    order = np.argsort(values, kind="stable")
    for start, stop in equal_runs(values[order]):
        yield int(values[order[start]]), order[start:stop]


def by_range(places: NDArray[Any], starts: Places) -> Iterator[tuple[int, Any]]:
    """The number of each range that holds any of `places`, and an index that selects those.

    The ranges have these rising `starts`, of which the first is 0.
    """
    order = None if (places[1:] >= places[:-1]).all() else np.argsort(places, kind="stable")
    edges = np.searchsorted(places if order is None else places[order], starts)
    edges = np.append(edges, len(places))
    for number in np.flatnonzero(np.diff(edges)).tolist():
        own = slice(*edges[number : number + 2])
        yield number, own if order is None else order[own]


def read_ahead[Item, Part](
    read: Callable[[Item], Part], items: Iterable[Item], threads: int = 2
) -> Iterator[Part]:
    """Like `map`, with each thread one item ahead. A graph would cost a query the import of Dask.

    The threads are few by default, since a query must fit in the least memory.
    """
    items = iter(items)
    if len(first := list(islice(items, 2))) < 2:  # Starting threads would only slow a small query.
        yield from map(read, first)
        return
    from concurrent.futures import Future, ThreadPoolExecutor

    pending: deque[Future[Part]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        # The list is emptied, since an item may keep what was read of it.
        for item in chain((first.pop(0) for _ in range(2)), items):
            pending.append(pool.submit(read, item))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()

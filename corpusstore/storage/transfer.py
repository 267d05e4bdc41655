"""Writing results into another store. Every array is checked on its way."""

import hashlib
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from functools import partial
from itertools import islice
from typing import Any, TypeVar

from corpusstore.errors import StoreError
from corpusstore.storage import builds, hierarchy, names, upkeep
from corpusstore.storage.blocks import Block, blocks_in, bytes_of, record_of, with_blocks
from corpusstore.storage.drafts import Draft
from corpusstore.storage.location import GROUP_FILE, Location, read_only
from corpusstore.storage.manifests import find, find_all
from corpusstore.storage.results import Result, digest, group_of, sealed
from corpusstore.storage.upkeep import Advance

Made = TypeVar("Made")
# Writes a result's blocks on entry, and commits it on leaving.
Writer = Callable[[Result, Advance], AbstractContextManager[None]]
# Enough to hide a server's latency, and few enough to need little memory.
_BLOCKS_AT_ONCE = 4


def add(
    destination: Location,
    results: Sequence[Result],
    bindings: Sequence[names.Binding],
    replace: bool,
    advance: Advance,
) -> list[Result]:
    """Add what `destination` lacks, and return those results. `replace` lets its names move."""
    new = list(results)
    if hierarchy.exists(destination):
        if destination.is_published:
            raise StoreError(f"{destination.address} is published; copy to another place.")
        for name, key in {each.name: each.key for each in bindings if not replace}.items():
            names.check_free(destination, name, key)
        new = [each for each in results if _lacks(destination, each)]
    with _writing(destination, afresh=False) as (location, write):
        hierarchy.start(location, None if hierarchy.exists(destination) else {})
        for result in new:
            with write(result, advance):
                pass
        _bind(location, bindings)
        _record_builds(location, results, bindings, replace)
    return new


def publish(
    destination: Location,
    results: Sequence[Result],
    bindings: Sequence[names.Binding],
    replace: bool,
    advance: Advance,
) -> None:
    """Make `destination` a published store that holds these results, and no others."""
    if is_there := hierarchy.exists(destination):
        _check_replaceable(destination, replace)
    with _writing(destination, afresh=True) as (location, write):
        hierarchy.start(location, None if is_there and location.is_listed else {"published": {}})
        old = upkeep.drafts(location)
        # What was published before stays until its successor has been written whole.
        with ExitStack() as uncommitted:
            for result in results:
                uncommitted.enter_context(write(result, advance))
            if location.is_listed:
                hierarchy.start(location, {"published": {}})
                location.delete([f"{group}/{GROUP_FILE}" for group in builds.groups(location)])
                upkeep.empty(location, old)
        _bind(location, bindings)
        _record_builds(location, results, bindings, replace)
        paths = [f"names/{number}/{GROUP_FILE}" for number in names.numbers(location)]
        paths += [f"{group}/{GROUP_FILE}" for group in builds.groups(location)]
        paths += [f"{group_of(each.kind, each.key)}/{GROUP_FILE}" for each in results]
        index = {path: hashlib.sha256(location.read(path) or b"").hexdigest() for path in paths}
        hierarchy.start(location, {"published": index})


def _check_replaceable(destination: Location, replace: bool) -> None:
    if not destination.is_published:
        raise StoreError(
            f"{destination.address} is a store that was not published; publish to a new place."
        )
    is_finished = (destination.attributes("") or {})["corpusstore"]["published"]
    if is_finished and not replace:
        raise StoreError(
            f"{destination.address} has been published before; add --replace to publish it anew."
        )
    if destination.file and (added := _additions(destination)):
        raise StoreError(
            f"{destination.address} holds {min(added)!r}, which corpusstore did not write; "
            "publish to a new file."
        )


def _additions(location: Location) -> set[str]:
    """What others have put into an HDF5 file, and would be lost with it."""
    own = {"", *hierarchy.GROUPS, *(f"names/{number}" for number in names.numbers(location))}
    own |= set(builds.groups(location))
    for result in find_all(location):
        own |= {group_of(result.kind, result.key), result.draft}
        own |= {file.rpartition("/")[0] for file in result.files}
    return location.archive.contents() - own


def _lacks(destination: Location, result: Result) -> bool:
    held = find(destination, result.kind, result.key)
    if held and set(held.facts.get("withheld", [])) - set(result.facts.get("withheld", [])):
        raise StoreError(
            f"{destination.address} has only the published part of {result.key}; remove that "
            f"first, with: corpusstore rm {result.key} --keep-derived{destination.option}"
        )
    return held is None


def _bind(location: Location, bindings: Sequence[names.Binding]) -> None:
    known, last = set(names.history(location)), {each.name: each for each in bindings}
    for binding in bindings:
        if binding not in known or binding is last[binding.name]:
            names.bind(location, binding, replace=True)


def _record_builds(
    location: Location, results: Sequence[Result], bindings: Sequence[names.Binding], replace: bool
) -> None:
    """A build's record travels with its factors. Only `replace` moves the destination's own."""
    keys = {result.key for result in results}
    for name in dict.fromkeys(binding.name for binding in bindings) if results else ():
        source = results[0].location
        if (build := builds.latest(source, name)) and build.factors in keys:
            held = builds.latest(location, name)
            is_own = held and find(location, "factors", held.factors)
            # A backup holds an earlier record of this same source, and follows its later builds.
            if replace or not is_own or held in list(builds.history(source, name)):
                builds.record(location, build)


@contextmanager
def _writing(destination: Location, afresh: bool) -> Iterator[tuple[Location, Writer]]:
    if destination.file:
        with destination.rewriting(afresh) as location:
            yield location, partial(_write_datasets, location)
    elif destination.is_listed:
        yield destination, partial(_write_arrays, destination)
    elif destination.is_hdf5:
        raise StoreError("An HDF5 file is written on this machine; give a path, then upload it.")
    else:
        raise read_only(destination)


def _contents(result: Result, block: Block) -> tuple[dict[str, Any], dict[str, Any], bool]:
    arrays = {name: result.read(block, name) for name in block["arrays"]}
    compress = any(entry["compressed"] for entry in block["arrays"].values())
    return arrays, result.attributes(block), compress


def _each_block(
    result: Result, function: Callable[[Block], Made], advance: Advance
) -> Generator[tuple[Block, Made], None, None]:
    """What `function` makes of each block, in order. Threads work a few blocks ahead."""
    blocks = {block["path"]: block for block in blocks_in(result.layout)}.values()
    with ThreadPoolExecutor(_BLOCKS_AT_ONCE) as pool:
        started = (pool.submit(function, block) for block in blocks)
        coming = deque(islice(started, _BLOCKS_AT_ONCE))
        for block in blocks:
            coming.extend(islice(started, 1))
            yield block, coming.popleft().result()
            advance(bytes_of(block))


@contextmanager
def _write_arrays(location: Location, result: Result, advance: Advance) -> Iterator[None]:
    def write(block: Block) -> Block:
        series = block["path"].rpartition("/")[2].rsplit("-", 2)[0]
        return draft.write(series, block["start"], block["stop"], *_contents(result, block))

    with Draft(location, result.kind) as draft:
        with closing(_each_block(result, write, advance)) as written:
            new = {old["path"]: old | block for old, block in written}
        yield
        draft.commit_manifest(result.manifest | {"layout": with_blocks(result.layout, new)})


@contextmanager
def _write_datasets(location: Location, result: Result, advance: Advance) -> Iterator[None]:
    from corpusstore.storage.hdf5 import packed

    def prepare(block: Block) -> tuple[Any, ...]:
        arrays, attributes, compress = _contents(result, block)
        numbers = [
            name for name, values in arrays.items() if values.size and values.dtype != object
        ]
        chunks = {name: packed(arrays[name]) for name in numbers if compress}
        entries = {name: record_of(values, compress, 0) for name, values in arrays.items()}
        return arrays, attributes, chunks, entries

    draft, new = f"data/{result.kind}-{digest(result.key)[:16]}", {}
    location.create(draft, {})
    with closing(_each_block(result, prepare, advance)) as prepared:
        for old, (arrays, attributes, chunks, entries) in prepared:
            path = f"{draft}/{old['path'].rpartition('/')[2]}"
            location.create(path, attributes)
            for name, size in location.archive.write_block(
                path, arrays, attributes, chunks
            ).items():
                entries[name]["bytes"] = size
            new[old["path"]] = old | {"path": path, "arrays": entries}
    yield
    manifest = result.manifest | {"layout": with_blocks(result.layout, new)}
    location.create(group_of(result.kind, result.key), sealed(manifest, draft))

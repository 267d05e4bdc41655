"""Writing results into another store. Every chunk is checked on its way."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from corpusstore.errors import StoreError
from corpusstore.storage import builds, format1, hierarchy, names, paths, records, upkeep
from corpusstore.storage.arrays import Advance
from corpusstore.storage.drafts import Draft
from corpusstore.storage.location import GROUP_FILE, Location, group_file, read_only
from corpusstore.storage.manifests import find
from corpusstore.storage.results import Result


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
    with _writing(destination, afresh=False) as location:
        hierarchy.prepare(location)
        for result in new:
            with _draft(location, result, bindings) as draft:
                draft.commit(draft.copy(result, advance))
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
    with _writing(destination, afresh=True) as location:
        hierarchy.start(location, None if is_there and location.is_listed else {"published": {}})
        old = paths.result_folders(location)
        # What was published before stays until its successor has been written whole.
        with ExitStack() as open_drafts:
            copies = []
            for result in results:
                draft = open_drafts.enter_context(_draft(location, result, bindings))
                copies.append((draft, draft.copy(result, advance)))
            if is_there and location.is_listed:
                _withdraw(location, old)
            for draft, copy in copies:
                draft.commit(copy)
        _bind(location, bindings)
        _record_builds(location, results, bindings, replace)
        hierarchy.start(location, {"published": _index(location)})


def _withdraw(location: Location, old: list[str]) -> None:
    """Mark a publication as unfinished, and delete its records and the results at `old`."""
    root = location.attributes("") or {}
    root["corpusstore"]["published"] = {}
    location.replace(GROUP_FILE, group_file(root))
    upkeep.empty(location, old)
    # No result is left to be rewritten, so this only clears away the rest of format 1.
    format1.migrate(location, lambda _: None)


def _index(location: Location) -> dict[str, str]:
    """The checksum of every record, by its path."""
    files = (
        records.file_of(f"{folder}/{name}")
        for folder in (records.NAMES, records.MANIFESTS)
        for name in location.children(folder)
    )
    contents = {file: location.read(file) for file in files}
    return {file: hashlib.sha256(it).hexdigest() for file, it in contents.items() if it}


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


def _lacks(destination: Location, result: Result) -> bool:
    held = find(destination, result.kind, result.key)
    if held and set(held.withheld or ()) - set(result.withheld or ()):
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


def _draft(location: Location, result: Result, bindings: Sequence[names.Binding]) -> Draft:
    """Its path tells only a name that travels with it."""
    name = next((each.name for each in bindings if each.key == result.origin), "unnamed")
    return Draft(location, result.kind, name, result.settings)


@contextmanager
def _writing(destination: Location, afresh: bool) -> Iterator[Location]:
    if destination.file:
        with destination.rewriting(afresh) as location:
            yield location
    elif destination.is_listed:
        yield destination
    elif destination.is_hdf5:
        raise StoreError("An HDF5 file is written on this machine; give a path, then upload it.")
    else:
        raise read_only(destination)

"""Writing results into another store. Every chunk is checked on its way."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from corpusstore.errors import StoreError
from corpusstore.storage import (
    builds,
    format1,
    hierarchy,
    manifests,
    names,
    paths,
    publications,
    records,
)
from corpusstore.storage.arrays import Advance
from corpusstore.storage.drafts import Draft
from corpusstore.storage.location import GROUP_FILE, Location, read_only
from corpusstore.storage.manifests import find, find_all
from corpusstore.storage.results import FORMAT, Result, digest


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
        _prepare(location)
        for result in new:
            # A control has no name, and stays beside the corpus that it was made from.
            corpus = _name(result, bindings) or paths.corpus_folder(result.path)
            with _copying(location, result, corpus, advance):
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
    with _writing(destination, afresh=True) as location:
        hierarchy.start(location, None if is_there and location.is_listed else {"published": {}})
        old = paths.result_folders(location)
        # What was published before stays until its successor has been written whole.
        with ExitStack() as uncommitted:
            for result in results:
                name = _name(result, bindings)
                uncommitted.enter_context(_copying(location, result, name, advance))
            if is_there and location.is_listed:
                publications.withdraw(location, old)
        _bind(location, bindings)
        _record_builds(location, results, bindings, replace=True)
        publications.finish(location)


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
    from corpusstore.storage import netcdf

    own = {GROUP_FILE, records.FOLDER, f"{records.FOLDER}/long_name", *records.files(location)}
    own.update(format1.own_hdf5_paths(location))
    for result in find_all(location):
        own.update(netcdf.own_paths(result) if result.format == FORMAT else ())
    return location.archive.contents() - own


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
            held = None if replace else builds.latest(location, name)
            is_own = held and find(location, "factors", held.factors)
            # A backup holds an earlier record of this same source, and follows its later builds.
            if not is_own or held in list(builds.history(source, name)):
                builds.record(location, build)


def _name(result: Result, bindings: Sequence[names.Binding]) -> str | None:
    """Only a name that travels with a result may show in its path."""
    return next((each.name for each in bindings if each.key == result.origin), None)


def _prepare(location: Location) -> None:
    """Make the destination ready for results, which migrates a store of an earlier format."""

    def rewrite(result: Result) -> None:
        with _copying(location, result, names.name_of(result), lambda _: None):
            pass

    if not location.is_hdf5:
        return hierarchy.prepare(location)
    hierarchy.start(location, {} if location.attributes("") is None else None)
    format1.migrate(location, manifests.read, rewrite)


@contextmanager
def _copying(
    location: Location, result: Result, name: str | None, advance: Advance
) -> Iterator[None]:
    """Write a result's variables on entry. By the exit, it has been committed."""
    name = name or names.UNNAMED
    if location.is_hdf5:
        from corpusstore.storage import netcdf

        # A backup keeps the source's attempt, and so its path. That hashes the work, which may
        # involve local paths, so a publication has another.
        attempt = digest(result.key) if location.is_published else result.path
        label = paths.path_without_attempt(location, name, result.kind, result.settings)
        netcdf.store(location, result, name, f"{label}-{attempt[-paths.ATTEMPT_DIGITS :]}", advance)
        yield
    else:
        with Draft(location, result.kind, name, result.settings) as draft:
            copy = draft.copy(result, advance)
            yield
            draft.commit(copy)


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

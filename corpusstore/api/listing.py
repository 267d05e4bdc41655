"""What a store holds, as `ls` and `info` show it."""

from corpusstore.queries.records import Records
from corpusstore.selection.descriptions import contents, details, options
from corpusstore.selection.outdated import settings_of, why_outdated
from corpusstore.selection.subjects import Names, require_store, subjects
from corpusstore.selection.superseded import superseded_keys
from corpusstore.storage import names
from corpusstore.storage.kinds import CountsResult
from corpusstore.storage.location import Location
from corpusstore.storage.manifests import find_all
from corpusstore.storage.results import Result


def ls(location: Location) -> Records:
    """A record for each stored result.

    Those whose name has moved on are superseded, and those
    that an earlier release may have got wrong are outdated.
    """
    require_store(location)
    log, results = names.history(location), find_all(location)
    bindings = [(each.name, each.key) for each in log]
    current, superseded = dict(bindings), superseded_keys(log, results)

    def status(name: str, result: Result) -> str:
        if result.key in superseded or current.get(name, result.origin) != result.origin:
            return "superseded"
        return "outdated" if why_outdated(result) else "current"

    # The controls of comparisons have no name.
    bindings += [
        (f"(control for {each.control})", each.key)
        for each in results
        if isinstance(each, CountsResult) and each.is_control
    ]
    return [
        {
            "corpus": name,
            "kind": result.kind,
            "settings": options(settings_of(result)),
            "contents": contents(result),
            "bytes": result.stored_bytes,
            "status": status(name, result),
            "key": result.key,
        }
        for name, key in sorted(dict.fromkeys(bindings), key=lambda binding: binding[0])
        for result in results
        if result.origin == key
    ]


def info(location: Location, corpus: Names) -> Records:
    """The details of each current result of a corpus or of all corpora, or of one by its key."""
    every, results = subjects(location, corpus), find_all(location)
    return [
        details(subject.name, each)
        for subject in every
        for each in results
        if each.origin == subject.origin and subject.key in (None, each.key)
    ]

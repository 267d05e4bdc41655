"""What is out of date because a name has moved on to other text."""

from collections.abc import Collection, Sequence

from corpusstore.storage import names
from corpusstore.storage.location import Location
from corpusstore.storage.manifests import find_all
from corpusstore.storage.results import Result


def superseded_keys(log: Sequence[names.Binding], results: Sequence[Result]) -> set[str]:
    """The keys that no name stands for any more, and those of all that was made from them.

    A name whose key is among them is not current. That is so for a hybrid of replaced text.
    """
    return made_from(_former(log), results)


def current_names(location: Location) -> dict[str, str]:
    """The key of each current name. Manifests are read only if some name has ever moved."""
    log = names.history(location)
    results = find_all(location, "counts") + find_all(location, "factors") if _former(log) else []
    superseded = superseded_keys(log, results)
    return {name: key for name, key in _latest(log).items() if key not in superseded}


def made_from(keys: Collection[str], results: Sequence[Result]) -> set[str]:
    """`keys`, and those of all results and hybrids that any of them went into, however indirectly.

    What `keys` stand for need not be stored any more.
    """
    found = set(keys)
    while True:
        size = len(found)
        for result in results:
            if len(result.corpora) > 1 and found.intersection(result.corpora):
                found.add(result.origin)
            if found.intersection([result.origin, *result.inputs]):
                found.add(result.key)
        if len(found) == size:
            return found


def _latest(log: Sequence[names.Binding]) -> dict[str, str]:
    return {binding.name: binding.key for binding in log}


def _former(log: Sequence[names.Binding]) -> set[str]:
    return {binding.key for binding in log} - set(_latest(log).values())

"""Results as users point to them when they copy or remove: by name, by key or by handle."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any

from corpusstore.api.handles import Handle
from corpusstore.errors import SelectionError
from corpusstore.selection import descriptions
from corpusstore.storage.arrays import Advance
from corpusstore.storage.location import Location
from corpusstore.storage.names import Binding
from corpusstore.storage.results import Result

Choice = str | Handle


def names_and_keys(
    location: Location, chosen: Sequence[Choice], log: Sequence[Binding], stored: Collection[str]
) -> tuple[set[str], set[str]]:
    """The names and the keys among `chosen`."""
    known = {binding.name for binding in log}
    names, keys = set(), set()
    for choice in chosen:
        if isinstance(choice, str) and choice in known:
            names.add(choice)
        elif isinstance(key := getattr(choice, "key", choice), str) and key in stored:
            keys.add(key)
        else:
            raise SelectionError(
                f"{location.address} has no corpus or result {key!r}; give a name or a key "
                f"from: corpusstore ls{location.option}"
            )
    return names, keys


def result_record(result: Result, log: Sequence[Binding]) -> dict[str, Any]:
    """A result as a row of a table."""
    own = dict.fromkeys(binding.name for binding in log if binding.key == result.origin)
    return {
        "corpus": ", ".join(own) or None,
        "kind": result.kind,
        "settings": descriptions.options(result.settings),
        "bytes": result.stored_bytes,
        "key": result.key,
    }


@contextmanager
def progress(description: str, results: Sequence[Result], quiet: bool) -> Iterator[Advance]:
    """A bar for work that goes through every byte of `results`."""
    from corpusstore.compute.progress import Bar

    with closing(Bar(quiet)) as bar:
        bar.begin(description, sum(result.stored_bytes for result in results))
        yield bar.advance

"""What a store holds, whether or not it is damaged."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from corpusstore.api.destinations import StoreLike
from corpusstore.api.maintenance.choosing import Choice, names_and_keys, progress
from corpusstore.api.store import open_store
from corpusstore.errors import StoreError
from corpusstore.selection.subjects import require_store
from corpusstore.storage import names, upkeep
from corpusstore.storage.location import Location
from corpusstore.storage.results import Result


@dataclass(frozen=True)
class Contents:
    """All that a store holds, read so that damage to one part hides no other."""

    location: Location
    log: list[names.Binding]
    lost_names: list[int]
    results: list[Result]
    unreadable: dict[str, str]

    @classmethod
    def of(cls, store: StoreLike | None, to_change: bool) -> Contents:
        location = open_store(store).location
        require_store(location)
        if to_change and not location.writable:
            raise StoreError(f"{location.address} is read-only, so nothing can be removed from it.")
        lost = list(names.damaged_entries(location))
        log = names.history(location, [at for at in names.numbers(location) if at not in lost])
        return cls(location, log, lost, *upkeep.survey(location))

    @property
    def current(self) -> dict[str, str]:
        return {binding.name: binding.key for binding in self.log}

    @property
    def unnamed(self) -> set[str]:
        """The keys of results that no query can find. The controls of comparisons need no name."""
        known = {binding.key for binding in self.log}
        known |= {result.origin for result in self.results if result.is_control}
        return {result.key for result in self.results if result.origin not in known}

    def sort_out(self, chosen: Sequence[Choice]) -> tuple[set[str], set[str]]:
        keys = {*self.unreadable, *(result.key for result in self.results)}
        return names_and_keys(self.location, chosen, self.log, keys)

    def problems(self, results: Sequence[Result], quiet: bool) -> dict[str, list[str]]:
        with progress("Checking", results, quiet) as advance:
            return {result.key: upkeep.problems(result, advance) for result in results}

    def empty_names(self, results: Sequence[Result]) -> list[str]:
        """Those that stand for none of `results`, and never did."""
        origins = {result.origin for result in results}
        used = {binding.name for binding in self.log if binding.key in origins}
        return [name for name in self.current if name not in used]


def placeholder_record(
    kind: str, key: str | None = None, corpus: str | None = None
) -> dict[str, Any]:
    """The row of a table for what is no readable result."""
    return {"corpus": corpus, "kind": kind, "settings": "", "bytes": None, "key": key}

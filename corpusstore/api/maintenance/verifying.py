"""Checking a store against its checksums."""

from corpusstore.api.destinations import StoreLike
from corpusstore.api.maintenance.choosing import Choice, result_record
from corpusstore.api.maintenance.contents import Contents, placeholder_record
from corpusstore.errors import DamagedError, StoreError
from corpusstore.queries.answers import Answer, Question
from corpusstore.queries.records import Records
from corpusstore.storage import name_records, upkeep
from corpusstore.storage.location import Location


class Verdicts(Answer):
    """What `verify` found."""

    def __init__(self, records: Records, location: Location) -> None:
        super().__init__(records)
        self._statuses, self._location = {record["status"] for record in records}, location

    def check(self) -> None:
        """Unless all is well, raise an error that names the cure."""
        address = self._location.address
        if "damaged" in self._statuses:
            cure = self._location.cure("--damaged", "compute those results again")
            raise DamagedError(f"Part of {address} is damaged; {cure}")
        if "unnamed" in self._statuses:
            raise StoreError(
                f"Some results in {address} have no name, as after an unfinished copy; "
                "run the command that made them again, or rm them by key."
            )


@Question
def verify(store: StoreLike | None = None, *chosen: Choice, quiet: bool = False) -> Verdicts:
    """Read every chunk of the chosen corpora and results, or of all, against its checksum.

    Returns a row for each result, whose `status` is "ok", "damaged" or "unnamed".
    """
    held = Contents.of(store, to_change=False)
    named, keys = held.sort_out(chosen)
    origins = {held.current[name] for name in named}
    results = [it for it in held.results if not chosen or it.key in keys or it.origin in origins]
    problems = held.problems(results, quiet)
    rows = [(result_record(result, held.log), problems[result.key]) for result in results]
    for key, kind in held.unreadable.items():
        rows.append((placeholder_record(kind, key), ["its manifest is damaged"]))
    for number in held.lost_names:
        path = name_records.path_of(held.location, str(number))
        rows.append((placeholder_record("name"), [f"{path} is missing or damaged"]))
    for name in [] if held.unreadable else held.empty_names(held.results):
        rows.append((placeholder_record("name", corpus=name), ["its results are missing"]))
    if not chosen and held.location.is_listed and not held.unreadable:
        for draft in upkeep.orphans(held.location, held.results):
            rows.append((placeholder_record("arrays"), [f"the manifest of {draft} is missing"]))
    unnamed = set() if held.lost_names else held.unnamed
    records = [row | _verdict(found, row["key"] in unnamed, held.location) for row, found in rows]
    return Verdicts(records, held.location)


def _verdict(problems: list[str], is_unnamed: bool, location: Location) -> dict[str, str]:
    if is_unnamed and not problems:
        return {"status": "unnamed", "problem": "no name leads to it"}
    first = "".join(problems[:1]).removeprefix(f"{location.address}/")
    more = f" (and {len(problems) - 1:,} more variables)" if len(problems) > 1 else ""
    return {"status": "damaged" if problems else "ok", "problem": first + more}

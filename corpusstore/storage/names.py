"""Names of corpora: a log that only grows, in which the last entry for a name holds."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass

from corpusstore.errors import DamagedError, SettingError, StoreError
from corpusstore.storage import name_records
from corpusstore.storage.location import Location
from corpusstore.storage.results import Result

UNNAMED = "unnamed"


@dataclass(frozen=True)
class Binding:
    """A name, its corpus's key, and a fingerprint of the files that it was read from.

    An empty key removes the name.
    """

    name: str
    key: str
    fingerprint: str | None = None


def numbers(location: Location) -> range:
    """The numbers of the log's entries."""
    found = [int(entry) for entry in name_records.entries(location) if entry.isdecimal()]
    return range(max(found, default=-1) + 1)


def entry(location: Location, number: int) -> Binding:
    with suppress(TypeError, DamagedError):
        return Binding(**name_records.read(location, str(number)) or {})
    cure = location.cure("--damaged", "give the corpus its name again")
    path = name_records.path_of(location, str(number))
    raise DamagedError(f"{location.address}/{path} is missing or damaged; {cure}")


def history(location: Location, log: Iterable[int] | None = None) -> list[Binding]:
    """Every binding of a name that has not been removed since, oldest first."""
    bindings: list[Binding] = []
    for number in numbers(location) if log is None else log:
        if (binding := entry(location, number)).key:
            bindings.append(binding)
        else:
            bindings = [each for each in bindings if each.name != binding.name]
    return bindings


def current(location: Location) -> dict[str, str]:
    """The key that each name points to."""
    return {binding.name: binding.key for binding in history(location)}


def name_of(*results: Result) -> str:
    """What the corpora behind these results are called, for the path of a result made from them."""
    found = (next(_names_given_to(result), "") for result in results)
    return "+".join(dict.fromkeys(filter(None, found))) or UNNAMED


def _names_given_to(result: Result) -> Iterator[str]:
    """Oldest first. A damaged entry of the log hides no other."""
    location = result.location
    try:
        log = history(location)
    except DamagedError:
        log = history(location, sorted(set(numbers(location)) - set(damaged_entries(location))))
    return (each.name for each in log if each.key == result.origin)


def damaged_entries(location: Location) -> Iterator[int]:
    for number in numbers(location):
        try:
            entry(location, number)
        except DamagedError:
            yield number


def check_name(name: str) -> None:
    if not (isinstance(name, str) and name.strip(" .") and name.isprintable()) or ":" in name:
        raise SettingError(
            f"{name!r} cannot name a corpus; give a printable --name, without a colon."
        )


def check_free(location: Location, name: str, key: str, log: list[Binding] | None = None) -> None:
    """Refuse a name that points to other content."""
    keys = [each.key for each in (history(location) if log is None else log) if each.name == name]
    if keys and keys[-1] != key:
        raise StoreError(
            f"The name {name!r} already stands for other content in {location.address}; "
            "choose another --name, or add --replace to move it."
        )


def bind(location: Location, binding: Binding, replace: bool = False) -> None:
    """Append `binding`. Whoever loses the race for the next number looks again."""
    while True:
        entries = numbers(location)
        log = history(location, entries)
        latest = {each.name: each for each in log}.get(binding.name, Binding(binding.name, ""))
        if latest.key == binding.key and binding.fingerprint in (None, latest.fingerprint):
            return
        if not replace:
            check_free(location, binding.name, binding.key, log)
        name_records.create(location, str(len(entries)), asdict(binding))


def unbind(location: Location, name: str) -> None:
    bind(location, Binding(name, ""), replace=True)


def blank(location: Location, number: int) -> None:
    """Put an entry that says nothing in the place of a damaged one."""
    name_records.overwrite(location, str(number), asdict(Binding("", "")))

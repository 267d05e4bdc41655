"""Names of corpora: a log that only grows, in which the last entry for a name holds."""

from dataclasses import asdict, dataclass

from corpusstore.errors import DamagedError, SettingError, StoreError
from corpusstore.storage.location import Location


@dataclass(frozen=True)
class Binding:
    """A name, its corpus's key, and a fingerprint of the files that it was read from."""

    name: str
    key: str
    fingerprint: str | None = None


def history(location: Location) -> list[Binding]:
    """Every binding ever made, oldest first."""
    numbers = [int(entry) for entry in location.children("names") if entry.isdecimal()]
    bindings = []
    for number in range(max(numbers, default=-1) + 1):
        try:
            bindings.append(Binding(**location.attributes(f"names/{number}") or {}))
        except TypeError:
            raise DamagedError(
                f"{location.address}/names/{number} is missing or damaged; restore it."
            ) from None
    return bindings


def current(location: Location) -> dict[str, str]:
    """The key that each name points to."""
    return {binding.name: binding.key for binding in history(location)}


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
        log = history(location)
        latest = {each.name: each for each in log}.get(binding.name)
        if (
            latest
            and latest.key == binding.key
            and binding.fingerprint in (None, latest.fingerprint)
        ):
            return
        if not replace:
            check_free(location, binding.name, binding.key, log)
        location.create(f"names/{len(log)}", asdict(binding))

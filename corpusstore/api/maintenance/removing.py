"""Deleting results, and clearing away abandoned work."""

from collections.abc import Callable, Sequence

from corpusstore.api.destinations import StoreLike
from corpusstore.api.maintenance.choosing import Choice, result_record
from corpusstore.api.maintenance.contents import Contents, placeholder_record
from corpusstore.errors import DamagedError, SettingError, StoreError
from corpusstore.queries.answers import Answer, Question
from corpusstore.queries.records import Records
from corpusstore.selection.superseded import made_from, superseded_keys
from corpusstore.storage import groups, names, upkeep
from corpusstore.storage.kinds import IndexResult
from corpusstore.storage.results import Result

Confirm = Callable[[Records], object]


@Question
def remove(
    store: StoreLike | None,
    *chosen: Choice,
    superseded: bool = False,
    damaged: bool = False,
    derived: bool | None = None,
    confirm: Confirm | None = None,
    quiet: bool = False,
) -> Answer:
    """Delete corpora and results, given by name, key or handle. Returns a row for each.

    `superseded` adds all that was made from a text whose name has moved on, and `damaged` those
    that fail `verify`. If others were derived from them, `derived` must say whether those go
    too. `confirm` is first given the rows of what would go, and raises an error to keep it.

    >>> remove("work.zarr", "wiki", derived=True)
    """
    if not (chosen or superseded or damaged):
        raise SettingError("Give a name or a key to remove, or --superseded or --damaged.")
    held, keeps_derived = Contents.of(store, to_change=True), derived is False
    location, (named, keys) = held.location, held.sort_out(chosen)
    if held.lost_names and (named or superseded):  # The lost name may stand for the same corpus.
        raise DamagedError(
            f"A name in {location.address} is damaged, so what is in use cannot be told; "
            + location.cure("--damaged", "give the corpus its name again")
        )
    spared = {key for name, key in held.current.items() if name not in named}
    origins = {binding.key for binding in held.log if binding.name in named} - spared
    reasons = dict.fromkeys(keys, "chosen")
    for result in held.results:
        if result.origin in origins:
            # Once the text has gone, its counts must not stand in for it under --keep-derived.
            is_chosen = result.key == result.origin if keeps_derived else _is_first(result, held)
            reasons.setdefault(result.key, "chosen" if is_chosen else "derived")
    if damaged:
        found = held.problems(held.results, quiet)
        reasons |= dict.fromkeys([*held.unreadable, *filter(found.get, found)], "damaged")
    # The text of a name's earlier corpora may have gone already, while a hybrid of it is left.
    for key in made_from({*reasons, *origins}, held.results):
        reasons.setdefault(key, "derived")
    if keeps_derived:
        reasons = {key: reason for key, reason in reasons.items() if reason != "derived"}
    if superseded:
        for key in superseded_keys(held.log, held.results):
            reasons.setdefault(key, "superseded")
    # An index would reveal its text, and is of no use without it. So it is never asked about.
    for result in held.results:
        is_loose = reasons.get(result.key, "derived") == "derived"
        if isinstance(result, IndexResult) and result.origin in reasons and is_loose:
            reasons[result.key] = reasons[result.origin]

    going = [result for result in held.results if result.key in reasons]
    left = [result for result in held.results if result.key not in reasons]
    unreadable = {key: kind for key, kind in held.unreadable.items() if key in reasons}
    # A name stays for as long as anything needs it, unless another serves as well.
    unused = held.empty_names(left) if len(unreadable) == len(held.unreadable) else []
    dropped = [
        it for it in held.current if it in unused or (it in named and held.current[it] in spared)
    ]
    lost = held.lost_names if damaged else []
    records = [result_record(result, held.log) for result in going]
    records += [placeholder_record(kind, key) for key, kind in unreadable.items()]
    records = [record | {"reason": reasons[record["key"]]} for record in records]
    records += [placeholder_record("name", corpus=name) | {"reason": "name"} for name in dropped]
    records += [placeholder_record("name") | {"reason": "damaged"} for _ in lost]
    orphans = upkeep.orphans(location, held.results) if damaged and not held.unreadable else []
    records += [placeholder_record("arrays") | {"reason": "damaged"} for _ in orphans]
    others = [f"{it['kind']} {it['key']}" for it in records if it["reason"] == "derived"]
    if others and derived is None:
        raise StoreError(
            f"These were derived from it: {', '.join(others)}; "
            "add derived=True to remove them too, or derived=False to keep them."
        )
    if records and confirm:
        confirm(records)
    # Newest first, so that an interruption leaves nothing derived without its source.
    for result in reversed(going):
        upkeep.delete(location, result.kind, result.key)
    for key, kind in unreadable.items():
        upkeep.delete(location, kind, key)
    if damaged or unreadable:
        upkeep.remove_orphans(location)
    for number in lost:
        names.blank(location, number)
    for name in dropped:
        names.unbind(location, name)
    return Answer(records)


def _is_first(result: Result, held: Contents) -> bool:
    """Whether nothing else of its corpus in this store went into it."""
    related = {each.key for each in held.results if each.origin == result.origin} - {result.key}
    return not related & {result.origin, *result.inputs}


@Question
def clean(store: StoreLike | None = None, *, confirm: Confirm | None = None) -> Answer:
    """Delete the partial work of runs that have ended, which they could otherwise resume from.

    Returns a row for each draft, whose `status` is "abandoned" if it went, or "in use".
    `confirm` is as for `remove`.
    """
    location = Contents.of(store, to_change=True).location
    groups.show_pending(location)
    found = list(upkeep.remains(location))

    def records(gone: Sequence[object]) -> Records:
        return [
            {"path": each.path, "bytes": each.size, "status": "abandoned" if went else "in use"}
            for each, went in zip(found, gone, strict=True)
        ]

    if confirm and any(each.remove for each in found):
        confirm(records([each.remove for each in found]))
    return Answer(records([each.remove and each.remove() for each in found]))

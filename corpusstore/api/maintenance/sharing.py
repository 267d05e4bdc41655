"""Copies of results for oneself, which hold everything, and for others, which do not."""

import hashlib
import logging
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from corpusstore.api.destinations import StoreLike
from corpusstore.api.maintenance import privacy
from corpusstore.api.maintenance.choosing import Choice, names_and_keys, progress, result_record
from corpusstore.api.store import open_store
from corpusstore.catalog.cache import checksum
from corpusstore.display import first_few
from corpusstore.errors import SelectionError, SettingError, StoreError
from corpusstore.queries.answers import Answer, Question
from corpusstore.queries.records import Records
from corpusstore.selection.outdated import why_outdated
from corpusstore.selection.subjects import require_store
from corpusstore.selection.superseded import current_names, superseded_keys
from corpusstore.storage import hierarchy, names, transfer
from corpusstore.storage.location import GROUP_FILE, Location
from corpusstore.storage.manifests import find_all
from corpusstore.storage.results import SPELLINGS, TEXT, Result

_MAX_LABELS = 20
_log = logging.getLogger("corpusstore")


@Question
def copy(
    source: StoreLike,
    destination: StoreLike,
    *chosen: Choice,
    replace: bool = False,
    quiet: bool = False,
) -> Answer:
    """Add a store's results to another: a folder, an HDF5 file or S3. Returns a row for each.

    `chosen` are corpus names, keys or handles; without any, this is a full backup, text and all.
    `replace` moves names that stand for other content in `destination`, and its built models.

    >>> copy("work.zarr", "backup.h5")
    """
    location, target = _ends(source, destination)
    log, results = names.history(location), find_all(location)
    if chosen:
        selected, log = _selected(location, chosen, log, results)
        texts = {each.key for each in selected if each.kind == "corpus"}
        if alone := [it for it in selected if it.kind == "index" and it.origin not in texts]:
            raise SelectionError(
                "An index reveals its text, and travels only with that; "
                f"choose {alone[0].origin} instead."
            )
        results = _with_indexes(selected, results)
    with progress("Copying", results, quiet) as advance:
        new = {each.key for each in transfer.add(target, results, log, replace, advance)}
    if any(result.kind == "corpus" for result in results):
        _log.warning(
            "%s holds the text and its metadata. To share results without them, use: "
            "corpusstore catalog publish",
            target.address,
        )
    return Answer(
        result_record(each, log) | {"status": "copied" if each.key in new else "already there"}
        for each in results
    )


@dataclass(frozen=True, repr=False)
class Publication:
    """What `publish` wrote. A folder has the checksum of its index, and the size of its arrays."""

    address: str
    records: Records
    allowed: list[str]
    sha256: str
    size: int

    def __repr__(self) -> str:
        return "\n".join(self.allowed)


def publish(
    source: StoreLike,
    destination: StoreLike,
    *chosen: Choice,
    include: Collection[str] = (),
    replace: bool = False,
    quiet: bool = False,
) -> Publication:
    """Write counts and factors as a read-only store for others, and log all that travels.

    `chosen` are corpus names, keys or handles; the default is every corpus. `include` adds "text",
    its "spellings", "metadata" or "lists". `replace` lets this take the place of an earlier
    publication.

    >>> publish("work.zarr", "public/wiki.zarr", "wiki")
    """
    extras = [include] if isinstance(include, str) else list(include)
    if unknown := [extra for extra in extras if extra not in privacy.EXTRAS]:
        raise SettingError(f"Cannot include {unknown[0]!r}; use {', '.join(privacy.EXTRAS)}.")
    if SPELLINGS in extras and TEXT not in extras:
        raise SettingError("Spellings are part of the text; add --include text.")
    location, target = _ends(source, destination)
    log, stored = names.history(location), find_all(location)
    superseded = superseded_keys(log, stored)
    results, log = _selected(location, chosen or list(current_names(location)), log, stored)
    # What was made of replaced text travels only if it is chosen by its own key.
    # So do the counts behind --positions, whose ordered pairs tell much of the text.
    nearby = {key for each in stored if each.kind == "factors" for key in each.inputs[1:]}
    left_out = (superseded | nearby) - {getattr(choice, "key", choice) for choice in chosen}
    results = [it for it in results if it.kind in privacy.CONTENTS and it.key not in left_out]
    results = _without_outdated(results)
    if TEXT in extras:
        origins = {binding.key for binding in log}
        texts = [each for each in stored if each.kind == "corpus" and each.key in origins]
        results[:0] = _with_indexes(texts, stored)
    origins = {result.origin for result in results}
    # A fingerprint is a hash of local paths.
    log = [names.Binding(each.name, each.key) for each in log if each.key in origins]
    if not log:
        raise SelectionError(
            "No counts or vectors were chosen; choose a corpus by its name, and if it has none, "
            f"make them with: corpusstore count NAME{location.option}"
        )
    public = [privacy.public(result, extras) for result in results]
    with progress("Publishing", public, quiet) as advance:
        transfer.publish(target, public, log, replace, advance)
    allowed = _allow_list(target, public, log, extras)
    for line in allowed:
        _log.warning("%s", line)
    records = [result_record(result, log) for result in public]
    return Publication(target.address, records, allowed, *_checksum(target))


def _with_indexes(results: Sequence[Result], stored: Sequence[Result]) -> list[Result]:
    """`results` and the indexes of the corpora among them, in the order of `stored`."""
    keys = {result.key for result in results}
    return [it for it in stored if it.key in keys or (it.kind == "index" and it.origin in keys)]


def _without_outdated(results: list[Result]) -> list[Result]:
    """What may be wrong is never published, and the user learns why."""
    reasons = {each.key: reason for each in results if (reason := why_outdated(each))}
    if results and len(reasons) == len(results):
        raise SelectionError(
            f"These results are outdated, as {reasons[results[0].key]}; make them again first."
        )
    for key, reason in reasons.items():
        _log.warning("The result %s is outdated, as %s, and is left out.", key, reason)
    return [each for each in results if each.key not in reasons]


def _ends(source: StoreLike, destination: StoreLike) -> tuple[Location, Location]:
    location = open_store(source).location
    require_store(location)
    # Not looked up in the catalog: a destination is never someone's published store.
    target = destination.location if hasattr(destination, "location") else Location(destination)
    try:
        hierarchy.exists(target)
    except hierarchy.NotAStoreError:
        raise StoreError(
            f"{target.address} exists and is not a corpusstore store; give a new destination."
        ) from None
    path = target.folder or target.file
    if path and location.folder and path.resolve().is_relative_to(location.folder.resolve()):
        raise StoreError(f"{target.address} is within the source; give a destination outside it.")
    return location, target


def _selected(
    location: Location, chosen: Sequence[Choice], log: list[names.Binding], stored: list[Result]
) -> tuple[list[Result], list[names.Binding]]:
    """The chosen results, and the names that they need."""
    named, keys = names_and_keys(location, chosen, log, {result.key for result in stored})
    current = {binding.name: binding for binding in log}
    whole = {current[name].key for name in named}
    results = [each for each in stored if each.origin in whole or each.key in keys]
    bindings = [binding for name, binding in current.items() if name in named]
    handles = {choice.name for choice in chosen if not isinstance(choice, str)}
    for origin in dict.fromkeys(each.origin for each in results if each.origin not in whole):
        own = [binding for binding in log if binding.key == origin]
        live = [binding for binding in own if current[binding.name] is binding]
        bindings += [each for each in live if each.name in handles] or live or own[-1:]
    return results, [binding for binding in log if binding in bindings]


def _allow_list(
    target: Location, results: Sequence[Result], log: list[names.Binding], extras: list[str]
) -> list[str]:
    kinds = Counter(result.kind for result in results)
    settings = {name for each in results for name in each.settings}
    settings -= {name for each in results for name in each.withheld or ()}
    lines = [
        f"Published to {target.address}, and nothing else:",
        f"  names: {', '.join(dict.fromkeys(binding.name for binding in log))}",
        f"  split labels: {_split_labels(results)}",
        *(
            f"  {kind} ({kinds[kind]}): {it}"
            for kind, it in privacy.CONTENTS.items()
            if kinds[kind]
        ),
        *(f"  {about}" for extra, about in privacy.EXTRAS.items() if extra in extras),
        f"  settings: {', '.join(sorted(settings))}",
        "  sizes, hashes, times of creation and software versions",
    ]
    if TEXT in extras and any("where" in result.settings for result in results):
        lines.append("  the text of every document, also of those that --where left out")
    left = [f"{about} ({extra})" for extra, about in privacy.EXTRAS.items() if extra not in extras]
    return lines + [f"Left out unless you --include it: {'; '.join(left)}."] * bool(left)


def _split_labels(results: Sequence[Result]) -> str:
    """They are users' metadata, so they are shown, with whatever a terminal would obey escaped."""
    labels = dict.fromkeys(label for result in results for label in result.split_labels)
    return first_few(list(map(repr, labels)), _MAX_LABELS)


def _checksum(target: Location) -> tuple[str, int]:
    if target.file is None:
        size = sum(result.stored_bytes for result in find_all(target))
        return hashlib.sha256(target.read(GROUP_FILE) or b"").hexdigest(), size
    return checksum(target.file), target.file.stat().st_size

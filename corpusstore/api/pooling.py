"""Pooling the splits of stored counts, by addition where that is possible."""

from typing import cast

from corpusstore.api.destinations import StoreLike, carry_name, destination
from corpusstore.matrix.count import counting, pooling
from corpusstore.matrix.origins import as_counted
from corpusstore.matrix.outdated import why_outdated
from corpusstore.settings import Resources
from corpusstore.storage import transfer
from corpusstore.storage.kinds import CountsResult
from corpusstore.storage.location import Location
from corpusstore.storage.manifests import find


def pool(
    name: str, counts: CountsResult, splits: int, store: StoreLike | None, resources: Resources
) -> CountsResult:
    """The counts of the corpus `name` in fewer splits, found or made in `store`."""
    wanted, location = pooling.pooled_settings(counts, splits), destination(name, counts, store)
    if wanted.record() == counts.settings and not why_outdated(counts):
        pooled = copy_counts(counts, location)
    elif pooling.can_pool(counts):
        pooled = pooling.pool(counts, wanted, location, resources)
    else:
        pooled = counting.count(as_counted(counts)[0], wanted, location, resources)
    carry_name(name, counts, pooled)
    return pooled


def copy_counts(result: CountsResult, location: Location) -> CountsResult:
    """These counts in `location`, to which they are copied if it lacks them."""
    if not find(location, result.kind, result.key):
        transfer.add(location, [result], [], False, lambda _: None)
    return cast(CountsResult, find(location, result.kind, result.key))

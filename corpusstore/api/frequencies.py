"""Word frequencies from whichever of a corpus's stored results tells most."""

from collections.abc import Mapping, Sequence
from typing import Any

from corpusstore.api.answers import Records, frequencies
from corpusstore.api.handles.results import Splits, flat
from corpusstore.api.selection import Names, keys_of
from corpusstore.api.store import Store
from corpusstore.errors import SelectionError
from corpusstore.storage.results import find_all
from corpusstore.text.corpus import StoredCorpus


def in_store(
    store: Store,
    corpus: Names,
    words: Sequence[str],
    split: Splits,
    wanted: Mapping[str, Any],
) -> Records:
    """Counts know the splits, the text knows rare words, and factors may be all that is there."""
    every, records = find_all(store.location), []
    for name, key in keys_of(store.location, corpus).items():
        own = [each for each in every if each.origin == key]
        kinds = {each.kind for each in own}
        if corpus is None and any(each.key == key and each.kind != "corpus" for each in own):
            continue  # Imported, without frequencies.
        is_split = any(len(each.layout.get("splits", ())) > 1 for each in own)
        if "corpus" in kinds and not (wanted or is_split or flat([split]) not in ([None], ["all"])):
            stored = StoredCorpus(store.corpus(name).result)
            records += frequencies.in_corpus(name, stored, words)
            continue
        has_factors_only = "factors" in kinds and not kinds & {"counts", "corpus"}
        found = (store.find_vectors if has_factors_only else store.find_counts)(name, **wanted)
        records += frequencies.in_splits(name, found.labels, found.parts(split), words)
    if not records:
        raise SelectionError(
            f"{store.location.address} holds no frequencies; add text with: corpusstore ingest"
        )
    return records

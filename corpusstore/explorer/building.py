"""Building what the explorer is asked to show, in a worker."""

from collections.abc import Mapping, Sequence
from typing import Any

import corpusstore as cs


def build_missing(
    store: cs.Store,
    inputs: Sequence[str],
    catalogs: Sequence[str],
    options: Mapping[str, Any],
    resources: Mapping[str, Any],
) -> str:
    """Returns the corpus's name. A model that it has is kept, unless `options` describe one."""
    of_text = {"name", "replace", *(each.name for each in cs.list_settings("ingest"))}
    with cs.use_catalogs(*catalogs):
        if options.keys() <= of_text:
            name = cs.ingest(store, *inputs, **options, **resources).name
            if "vectors" in cs.abilities(store, name).can:
                return name
        return cs.build(store, *inputs, **options, **resources).name

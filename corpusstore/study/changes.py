"""The words whose use differs most between splits or corpora."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from corpusstore.api import comparing
from corpusstore.api.handles import Vectors


def compare(
    vectors: Sequence[Vectors],
    splits: Sequence[str] = (),
    words: Sequence[str] = (),
    **options: Any,
) -> pd.DataFrame:
    """Two `splits` of each corpus, or else all. Two corpora without splits are the two sides.

    >>> compare([build("work.zarr", "addresses/", split_by="year:20")], n=10, cluster="name")
    """
    sides: dict[str, Sequence[Any]]
    if not splits and [each.splits for each in vectors] == [["all"], ["all"]]:
        sides = {" against ".join(each.name for each in vectors): vectors}
    else:
        sides = {each.name: [(each, split) for split in splits] or [each] for each in vectors}
    table = pd.concat(
        comparing.compare(*own, list(words), **options).assign(corpus=name)
        for name, own in sides.items()
    )
    # A stored table holds only numbers and strings.
    for name, column in table.items():
        match str(name).partition("_")[0]:
            case "neighbours" | "passages":
                table[name] = column.map(", ".join)
            case "split":
                table[name] = column.fillna("")
            case "frequency" | "units":
                table[name] = column.astype(float)
    return table.set_index(["corpus", "word"])

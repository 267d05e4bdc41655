"""Dividing the hits behind stored counts by metadata that those counts did not use."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from corpusstore.matrix.count.metadata import LEFT_OUT, group_documents
from corpusstore.search.selected import Hits
from corpusstore.search.surroundings import documents_at
from corpusstore.settings import NONE, CountSettings
from corpusstore.text.corpus import StoredCorpus


class Regrouping:
    """The `splits` that `split_by` makes of the documents that meet `where`.

    Without `split_by`, hits stay in the `counted` splits.
    """

    def __init__(
        self,
        corpora: Sequence[StoredCorpus],
        counted: list[str],
        split_by: str | None = None,
        where: str | None = None,
    ) -> None:
        settings = CountSettings.among({"split_by": split_by, "where": where})
        labels, groups = group_documents(corpora, settings)
        self._groups = {it.result.key: own for it, own in zip(corpora, groups, strict=True)}
        self._keeps_splits = split_by is None
        new = ["all"] if settings.split_by == NONE else labels
        self.splits = counted if self._keeps_splits else new

    def apply(self, corpus: StoredCorpus, hits: Hits) -> Hits:
        """Those of the hits that are kept, in their new splits."""
        groups = self._groups[corpus.result.key][documents_at(corpus, hits.positions)]
        moved = hits if self._keeps_splits else replace(hits, splits=groups.astype(np.int64))
        return moved[groups != LEFT_OUT]

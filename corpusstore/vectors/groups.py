"""The split of each document, and the unit of chance to which it belongs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from corpusstore.errors import SettingError
from corpusstore.matrix.count.metadata import Codes, cluster_documents, group_documents
from corpusstore.settings import NONE, CountSettings
from corpusstore.settings.conditions import FIELDS
from corpusstore.text.corpus import StoredCorpus

DOCUMENT = "document"


@dataclass(frozen=True, eq=False)
class Groups:
    """For each document, its place among `labels` or `LEFT_OUT`, and the number of its unit.

    `unit` names the unit of chance: "document", or the field of --cluster. The documents of
    several corpora are numbered in turn.
    """

    labels: list[str]
    splits: Codes
    units: Codes
    unit: str


def group(
    corpora: Sequence[StoredCorpus],
    split_by: str = NONE,
    where: str = NONE,
    cluster: str | None = None,
) -> Groups:
    """The documents that meet `where`, split as a count would split them."""
    documents = sum(corpus.document_count for corpus in corpora)
    labels, splits = ["all"], np.zeros(documents, np.int32)
    if (split_by, where) != (NONE, NONE):
        named, codes = group_documents(corpora, CountSettings(split_by=split_by, where=where))
        labels, splits = labels if split_by == NONE else named, np.concatenate(codes)
    if (fields := FIELDS.read(cluster or NONE)) is None:
        raise SettingError(f"--cluster must be {FIELDS.expected}, not {cluster!r}.")
    if fields == NONE:
        return Groups(labels, splits, np.arange(documents, dtype=np.int32), DOCUMENT)
    return Groups(labels, splits, cluster_documents(corpora, fields), fields)

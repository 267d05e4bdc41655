"""The split of each document, and the unit of chance to which it belongs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpusstore.errors import SelectionError, SettingError
from corpusstore.matrix.count.metadata import LEFT_OUT, Codes, cluster_documents, group_documents
from corpusstore.matrix.count.splits import split_labels
from corpusstore.settings import NONE, CountSettings
from corpusstore.settings.conditions import FIELDS
from corpusstore.text.corpus import StoredCorpus
from corpusstore.vectors.space import Numbers

DOCUMENT = "document"


@dataclass(frozen=True, eq=False)
class Groups:
    """For each document, its place among `labels` or `LEFT_OUT`, and the number of its unit.

    `unit` names the unit of chance: "document", or the field of --cluster. The documents of
    several corpora are numbered in turn. Splits that `are_parts` are those of --splits N, which
    may cut a document in two, so `splits` then says only which documents are left out.
    """

    labels: list[str]
    splits: Codes
    units: Codes
    unit: str
    are_parts: bool = False

    def splits_at(self, documents: Numbers, parts: Numbers) -> Numbers:
        """The split of tokens in these documents and parts of the count, or `LEFT_OUT`."""
        splits = self.splits[documents].astype(np.intp)
        return np.where(splits == LEFT_OUT, LEFT_OUT, parts) if self.are_parts else splits

    def documents_of(self, splits: Any) -> NDArray[np.bool_]:
        """Which documents may hold tokens of these splits."""
        own = self.splits
        return own != LEFT_OUT if self.are_parts else np.isin(own, splits)


def group(
    corpora: Sequence[StoredCorpus],
    split_by: str = NONE,
    where: str = NONE,
    cluster: str | None = None,
    parts: int = 1,
) -> Groups:
    """The documents that meet `where`, split as a count would split them.

    With several `parts`, the labels are those of --splits, and positions decide among them.
    """
    documents = sum(corpus.document_count for corpus in corpora)
    labels, splits = split_labels(parts), np.zeros(documents, np.int32)
    if (split_by, where) != (NONE, NONE):
        named, codes = group_documents(corpora, CountSettings(split_by=split_by, where=where))
        labels, splits = labels if split_by == NONE else named, np.concatenate(codes)
    if (fields := FIELDS.read(cluster or NONE)) is None:
        raise SettingError(f"--cluster must be {FIELDS.expected}, not {cluster!r}.")
    if fields == NONE:
        return Groups(labels, splits, np.arange(documents, dtype=np.int32), DOCUMENT, parts > 1)
    return Groups(labels, splits, cluster_documents(corpora, fields), fields, parts > 1)


def without_overlap(groups: Sequence[Groups], splits: Sequence[str]) -> tuple[list[Groups], int]:
    """Two groupings of one text, in which these splits share no document, and how many they did.

    No document can be tested against itself. So a split that lies within the other keeps its
    documents, and is set against the rest. Otherwise neither keeps those that they share.
    """
    held = [
        own.documents_of([own.labels.index(split)])
        for own, split in zip(groups, splits, strict=True)
    ]
    shared = held[0] & held[1]
    has_others = [bool((each & ~shared).any()) for each in held]
    if not any(has_others):
        raise SelectionError("Both sides hold the same documents; name two that differ.")
    return [
        replace(own, splits=np.where(shared & has_more, LEFT_OUT, own.splits))
        for own, has_more in zip(groups, has_others, strict=True)
    ], int(shared.sum())


def name_of_units(unit: str) -> str:
    """For a message that counts units of chance."""
    return "documents" if unit == DOCUMENT else f"values of {unit}"

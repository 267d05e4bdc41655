"""Stores of format 1, which release 0.3.0 wrote. Only this package knows how they are laid out.

It presents their results as the same dataclasses that format 2 gives, so that they answer every
query as they are. A writable store is migrated at its first write, by copying those results.
"""

from corpusstore.storage.format1.migration import (
    begin_migration,
    delete,
    discard,
    migrate,
    orphans,
    remains,
)
from corpusstore.storage.format1.reading import (
    NAMES,
    find,
    holds_names,
    is_present,
    listed,
    name_record,
    own_hdf5_paths,
)

__all__ = [
    "NAMES",
    "begin_migration",
    "delete",
    "discard",
    "find",
    "holds_names",
    "is_present",
    "listed",
    "migrate",
    "name_record",
    "orphans",
    "own_hdf5_paths",
    "remains",
]

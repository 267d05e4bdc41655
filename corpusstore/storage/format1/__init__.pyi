from .migration import (
    begin_migration,
    delete,
    discard,
    migrate,
    orphans,
    remains,
)
from .reading import (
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

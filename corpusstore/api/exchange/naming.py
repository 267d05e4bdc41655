"""Committing an import. Like a corpus, it is known by its content, and its name points to that."""

from dataclasses import dataclass, replace
from typing import Any, cast

from corpusstore.storage import names
from corpusstore.storage.drafts import Draft
from corpusstore.storage.kinds import MatrixResult
from corpusstore.storage.location import Location
from corpusstore.storage.manifests import find
from corpusstore.storage.results import Result, digest
from corpusstore.storage.stored_arrays import StoredArray

_NORMALISER = {"tokens": "whitespace", "keep_case": False}


@dataclass(frozen=True)
class NamedImport:
    """Where an import goes, and whether its name may be taken from other content."""

    location: Location
    name: str
    may_replace: bool

    def draft(self, kind: str, file_format: str) -> Draft:
        return Draft(self.location, kind, self.name, {"imported": file_format})

    def result[R: MatrixResult](
        self, kind: type[R], settings: dict[str, str], contents: dict[str, Any]
    ) -> R:
        """It has no key until it has been written."""
        return kind(
            location=self.location,
            key="",
            origin="",
            inputs=[],
            settings=settings,
            normaliser=_NORMALISER,
            **contents,
        )

    def commit[R: MatrixResult](self, draft: Draft, written: R) -> R:
        key = _content_key(written)
        named_key = names.current(self.location).get(self.name, key)
        # Release 0.3.0 hashed the same content in another way, and the name may point to that key.
        named = find(self.location, written.kind, named_key) if named_key != key else None
        if named and _holds_the_same(named, written):
            return cast(R, named)
        if not self.may_replace:
            names.check_free(self.location, self.name, key)
        result = draft.commit(replace(written, key=key, origin=key))
        names.bind(self.location, names.Binding(self.name, key), self.may_replace)
        return result


def _content_key(written: Result) -> str:
    """It leaves out the sizes of the files, which differ between versions of a compressor."""
    arrays = cast(dict[str, StoredArray], written.variables)
    content = {name: (it.shape, it.record["checksums"]) for name, it in arrays.items()}
    return digest("imported", written.kind, written.settings, content)


def _holds_the_same(one: Result, other: Result) -> bool:
    return (
        one.settings == other.settings
        and one.variables.keys() == other.variables.keys()
        and all(array.equals(other.variables[name]) for name, array in one.variables.items())
    )

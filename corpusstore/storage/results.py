"""What all results have in common, and how a kind declares its variables and its facts.

A result is a dataset. Its *variables* are labelled arrays, and its *facts* are small values that
its stage measured. The package `kinds` declares them, in one dataclass for each kind.
"""

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import MISSING, FrozenInstanceError, dataclass, field, fields
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar, Self, cast, dataclass_transform

from corpusstore.errors import DamagedError, StoreError
from corpusstore.storage.arrays import Array
from corpusstore.storage.location import Location
from corpusstore.storage.stored_arrays import StoredArray

FORMAT = 2
# When a variable, a fact or a setting is published: always, or with that value of --include.
# What does not say is never published, so that anything new stays private.
ALWAYS, TEXT, SPELLINGS, METADATA, LISTS = "always", "text", "spellings", "metadata", "lists"


def digest(*parts: Any) -> str:
    """A key for anything that JSON can hold."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:24]


def is_key(text: str) -> bool:
    return bool(re.fullmatch("[0-9a-f]{24}", text))


def damaged(location: Location, key: str, finding: str) -> DamagedError:
    cure = location.cure(key, "run the command that made the result again")
    return DamagedError(f"{finding}; {cure}")


def removed(location: Location, kind: str, key: str) -> StoreError:
    return StoreError(
        f"{kind}-{key} has been removed from {location.address}; "
        "run the command that made it again."
    )


@dataclass(frozen=True)
class Variable:
    """One that is named after its only dimension is that dimension's coordinate."""

    dimensions: tuple[str, ...]
    description: str = ""
    published: str | None = None
    # Other variables that label the same dimensions, such as the `power` of each view.
    coordinates: tuple[str, ...] = ()

    @property
    def attributes(self) -> dict[str, str]:
        """What other programs are told, by the conventions of NetCDF."""
        named = {"long_name": self.description, "coordinates": " ".join(self.coordinates)}
        return {name: value for name, value in named.items() if value}


@dataclass(frozen=True)
class Fact:
    """One that is not `shown` only tells the code how to read the result."""

    published: str | None = None
    shown: bool = True


def variable(
    dimensions: str,
    description: str,
    published: str | None = None,
    optional: bool = False,
    coordinates: str = "",
) -> Any:
    """Declare a variable. Spaces separate the names in `dimensions` and in `coordinates`.

    One that is added after a release must be `optional`, since stored results lack it.
    """
    declared = Variable(
        tuple(dimensions.split()), description, published, tuple(coordinates.split())
    )
    return field(default=None if optional else MISSING, metadata={"declared": declared})


def fact(published: str | None = None, optional: bool = False, shown: bool = True) -> Any:
    """Declare a fact, which JSON must be able to hold. Like a variable, a new one is optional."""
    declared = Fact(published, shown)
    return field(default=None if optional else MISSING, metadata={"declared": declared})


@dataclass_transform(kw_only_default=True, frozen_default=True, field_specifiers=(field,))
def result_class[R](cls: type[R]) -> type[R]:
    """A dataclass without generated methods, whose compilation would cost every query 6 ms."""
    return dataclass(kw_only=True, init=False, eq=False, repr=False)(cls)


@result_class
class Result:
    """What a stage stores. `origin` is the key of the corpus that it descends from.

    A stage builds one from arrays of its own, and `Draft.commit` returns it as it is stored, with
    its `path`, the time when it was `created`, and the versions of the `software`.
    """

    # When each setting is published.
    published_settings: ClassVar[Mapping[str, str]] = {}

    location: Location
    kind: str
    key: str
    origin: str
    inputs: list[str]
    settings: dict[str, Any]
    path: str = ""
    created: str = ""
    software: dict[str, str] = field(default_factory=dict)
    format: int = FORMAT
    # What its kind does not declare, as when a later release stored it.
    other_variables: dict[str, Array] = field(default_factory=dict)
    other_facts: dict[str, Any] = field(default_factory=dict)

    # True if its settings are among those under which 0.3.0 could store a wrong result.
    mended: bool | None = fact(ALWAYS, optional=True, shown=False)
    # The variables, facts and settings that its publication left out or masked.
    withheld: list[str] | None = fact(ALWAYS, optional=True)

    if not TYPE_CHECKING:  # Type checkers derive both from the fields of each kind.

        def __init__(self, **values: Any) -> None:
            for each in fields(self):
                value = values.pop(each.name, each.default)
                if value is MISSING and each.default_factory is MISSING:
                    raise TypeError(f"{type(self).__name__} needs {each.name!r}")
                vars(self)[each.name] = each.default_factory() if value is MISSING else value
            if values:
                raise TypeError(f"{type(self).__name__} has no field {next(iter(values))!r}")

        def __setattr__(self, name: str, value: Any) -> None:
            raise FrozenInstanceError(f"cannot assign to field {name!r}")

    @classmethod
    def of(cls, variables: Mapping[str, Array], facts: Mapping[str, Any], **others: Any) -> Self:
        """From its variables and facts by name, as a manifest has them."""
        declared: dict[str, Any] = {
            **{name: variables[name] for name in cls.declared_variables() if name in variables},
            **{name: facts[name] for name in cls.declared_facts() if name in facts},
        }
        return cls(
            other_variables={
                name: it for name, it in variables.items() if name not in cls.declared_variables()
            },
            other_facts={
                name: it for name, it in facts.items() if name not in cls.declared_facts()
            },
            **declared,
            **others,
        )

    def as_kind[R: Result](self, kind: type[R]) -> R:
        """Itself, for a caller that knows its kind."""
        assert isinstance(self, kind)
        return self

    def with_contents(self, variables: Mapping[str, Array], facts: Mapping[str, Any]) -> Self:
        """The same result, holding exactly these variables and facts."""
        return self.of(variables, facts, location=self.location, **self.provenance)

    @classmethod
    def declared_variables(cls) -> dict[str, Variable]:
        return _declared(cast(type, cls), Variable)

    @classmethod
    def declared_facts(cls) -> dict[str, Fact]:
        return _declared(cast(type, cls), Fact)

    def declaration(self, name: str) -> Variable:
        """Of any of its variables, also one that only its manifest describes."""
        if name in self.declared_variables():
            return self.declared_variables()[name]
        array = self.other_variables[name]
        assert isinstance(array, StoredArray)
        return Variable(tuple(array.record["dimensions"]))

    @property
    def variables(self) -> dict[str, Array]:
        """Those that it has, by name."""
        return self._present(self.declared_variables()) | self.other_variables

    @property
    def facts(self) -> dict[str, Any]:
        """Those that it has, by name. Its kind's own come first."""
        own = self._present(self.declared_facts())
        common = {name: own.pop(name) for name in Result.declared_facts() if name in own}
        return own | self.other_facts | common

    @property
    def shown_facts(self) -> dict[str, Any]:
        declared = self.declared_facts()
        return {name: it for name, it in self.facts.items() if declared.get(name, Fact()).shown}

    @property
    def provenance(self) -> dict[str, Any]:
        """All that its manifest records, apart from its variables and facts."""
        names = "format kind key origin inputs settings path created software"
        return {name: getattr(self, name) for name in names.split()}

    @property
    def corpora(self) -> list[str]:
        """The keys of the corpora that it was made from. A hybrid has several."""
        return [self.origin]

    @property
    def split_labels(self) -> list[str]:
        return []

    @property
    def is_control(self) -> bool:
        return False

    @property
    def stored_bytes(self) -> int:
        return sum(array.stored_bytes for array in self.variables.values())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Result) and self.provenance == other.provenance

    def __repr__(self) -> str:
        return f"<{self.kind}-{self.key} in {self.location.address}>"

    def _present(self, names: Mapping[str, Any]) -> dict[str, Any]:
        return {name: value for name in names if (value := getattr(self, name)) is not None}


@cache
def _declared(kind: type, sort: type) -> dict[str, Any]:
    found = {each.name: each.metadata.get("declared") for each in fields(kind)}
    return {name: declared for name, declared in found.items() if isinstance(declared, sort)}

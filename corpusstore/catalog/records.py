"""The fields of a catalog entry, and their validation."""

import re
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, Field, model_validator

MAX_FILES = 50_000
_RANGE = re.compile(r"\{(\d{1,9})\.\.(\d{1,9})\}")


def _matching(pattern: str, expected: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"expected {expected}")
        return text

    return AfterValidator(check)


Name = Annotated[
    str, _matching(r"\w[\w-]{0,59}", "a name of up to 60 letters, digits, hyphens and underscores")
]
Address = Annotated[
    str,
    _matching(
        r"(?!.*[\0-\x1f])(https?://.+|s3://.+|package:\w+/.+|(?![\w+.-]{2,}:).+)",
        "a path, or a URL that starts with https://, http:// or s3://",
    ),
]
Checksum = Annotated[
    str, _matching(r"[0-9a-fA-F]{64}", "64 hexadecimal digits"), AfterValidator(str.lower)
]
FileName = Annotated[
    str,
    _matching(
        rf"(?=.{{1,100}}$)\w[\w.-]*({_RANGE.pattern}[\w.-]*)?",
        "a plain file name, with at most one range such as {01..12}",
    ),
]


class File(BaseModel, extra="forbid", frozen=True):
    """Where a file is, and what is known of its bytes."""

    address: Address | None = None
    sha256: Checksum | None = None
    size: Annotated[int, Field(ge=0)] | None = None

    @model_validator(mode="before")
    @classmethod
    def _without_empty_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {key: value for key, value in given.items() if value not in (None, "")}


class Entry(File, extra="forbid", frozen=True):
    """One file or, with `files`, a folder. Without an address, `obtain` says how to get it."""

    kind: Annotated[Name, AfterValidator(str.lower)]
    description: str = ""
    licence: str = "Not stated."
    citation: str = ""
    reader: dict[str, Any] = {}
    files: tuple[FileName, ...] = ()
    obtain: str = ""
    fallback: File | None = None

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.address is None and not (self.obtain and self.files):
            raise ValueError("give an address, or else `obtain` and `files`")
        if self.fallback and self.fallback.address is None:
            raise ValueError("give the fallback an address")
        if self.files and (self.sha256 or self.fallback or self.kind == "store"):
            raise ValueError("`files` does not go with sha256, fallback or the kind store")
        ranges = filter(None, map(_RANGE.search, self.files))
        lengths = [int(match[2]) - int(match[1]) + 1 for match in ranges]
        if sum(lengths) > MAX_FILES or min(lengths, default=1) < 1:
            raise ValueError(f"ranges in `files` must rise, and name at most {MAX_FILES:,} files")
        return self

    @property
    def file_names(self) -> list[str]:
        """`files`, with ranges written out."""
        names = []
        for name in self.files:
            if match := _RANGE.search(name):
                numbers = range(int(match[1]), int(match[2]) + 1)
                names += [_RANGE.sub(str(n).zfill(len(match[1])), name) for n in numbers]
            else:
                names.append(name)
        return names

    @property
    def content(self) -> tuple[Any, ...]:
        """The fields in which two entries of one name must agree."""
        return self.kind, self.sha256 or self.address, self.files, self.reader


Catalog = dict[Name, Entry]

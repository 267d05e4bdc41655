"""The values of settings such as --delete: a list of words, or only the label that names one."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self


@dataclass(frozen=True)
class ListLabel:
    """What a result records of a word list, written as `stop-cook@3f9a61c07b2e`.

    The hash is of the set of words, and it alone counts when lists are compared.
    """

    name: str = field(compare=False)
    hash: str

    def __str__(self) -> str:
        return f"{self.name}@{self.hash}"


@dataclass(frozen=True)
class WordList(ListLabel):
    """A list whose words are at hand."""

    words: tuple[str, ...] = field(compare=False, repr=False)

    @classmethod
    def of(cls, name: str, words: Iterable[str]) -> Self:
        distinct = tuple(sorted(set(words)))
        return cls(name, hashlib.sha256(repr(distinct).encode()).hexdigest()[:12], distinct)


class FoundPhrases(WordList):
    """What `--phrases auto` found. They are spelled as the count spells them, so they must not be
    tokenised or stemmed again."""

    @classmethod
    def of(cls, name: str, words: Iterable[str]) -> Self:
        listed = WordList.of(name, words)
        # The same words would be read otherwise from a user's list, so the hash must differ.
        return cls(name, WordList.of(name, [listed.hash]).hash, listed.words)


def parse_label(text: str) -> ListLabel | None:
    """The label that `text` spells, if any. Only for settings that are declared as lists."""
    match = re.fullmatch(r"(.*)@([0-9a-f]{12})", text)
    return ListLabel(match[1], match[2]) if match else None

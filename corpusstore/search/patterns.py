"""From what a user types to the words of a corpus that it stands for.

A pattern is words in sequence. In each, `*` stands for any characters, `?` for one, and `|` parts
alternatives; a backslash makes one of the three plain. It is tokenised as the corpus was.
"""

import logging
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, compress, product
from math import prod
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from corpusstore.errors import SelectionError, SettingError, UnknownWordError
from corpusstore.text.corpus import StoredCorpus
from corpusstore.text.forms import Forms
from corpusstore.text.tokenisers import REJECTED, Normaliser

MAX_WORDS = 100
MAX_SEQUENCES = 64
# Two letters that have no case and that no language uses take wildcards through the tokeniser.
_ANY, _ONE = "\N{CYRILLIC LETTER MULTIOCULAR O}", "\N{LATIN EPIGRAPHIC LETTER I LONGA}"
_AS_TYPED = str.maketrans({_ANY: "*", _ONE: "?"})
# Comparing tokens with each of so many words is faster than looking every token up.
_FEW_WORDS = 8
_MOST_NOTED = 5
_log = logging.getLogger("corpusstore")


@dataclass(frozen=True, eq=False)
class WordSet:
    """Some words of a corpus, by their rising numbers."""

    numbers: NDArray[np.int64]

    @classmethod
    def of(cls, numbers: ArrayLike) -> Self:
        # Unless asked for counts, `unique` spends 7 ms on an import.
        return cls(np.unique(np.asarray(numbers, np.int64), return_counts=True)[0])

    def contains(self, tokens: NDArray[Any]) -> NDArray[np.bool_]:
        if not 0 < len(self.numbers) <= _FEW_WORDS:
            return self._table.take(tokens, mode="clip")
        first, *others = self.numbers.tolist()
        found = tokens == first
        for number in others:
            found |= tokens == number
        return found

    @cached_property
    def commonness(self) -> float:
        """By Zipf's law, this is in proportion to their frequency, and it needs nothing read."""
        return float((1 / (self.numbers + 1)).sum())

    @cached_property
    def _table(self) -> NDArray[np.bool_]:
        """Its last entry stands for all higher numbers."""
        table = np.zeros(self.numbers.max(initial=0) + 2, bool)
        table[self.numbers] = True
        return table


class Slot(NamedTuple):
    """What one token must be: one of some `words`, and `written` so. None allows anything."""

    words: WordSet | None
    written: re.Pattern[str] | None = None


@dataclass(frozen=True)
class Pattern:
    """It matches where any of its `sequences` does. Each has a slot for each token.

    If it has none because the corpus lacks a plain word, that word is `absent`.
    """

    sequences: tuple[tuple[Slot, ...], ...]
    absent: str | None = None

    @property
    def words(self) -> NDArray[np.int64] | None:
        """The numbers of the words that it matches, if it asks for nothing but one of those."""
        match self.sequences:
            case ():
                return np.empty(0, np.int64)
            case ((Slot(WordSet() as words, None),),):
                return words.numbers
        return None


class _Term(NamedTuple):
    """One token of a pattern, as the vocabulary would spell it and as it was typed."""

    word: str
    typed: str


# The terms of which each token must match one.
_Sequence = list[list[_Term]]


def parse_patterns(
    corpus: StoredCorpus,
    texts: Sequence[str],
    form: Forms | None = None,
    match_case: bool = False,
    strict: bool = True,
) -> list[Pattern | None]:
    """With a `form`, a plain word stands for all that have its stem or lemma.

    A text without a word is refused, or unless `strict` becomes None.
    """
    normaliser = corpus.normaliser
    checks_case = match_case and not normaliser.keep_case
    if checks_case and corpus.result.spelling is None:
        raise SelectionError(
            "This corpus was stored without its capitals; leave out --match-case, "
            "or ingest its files again with --replace."
        )
    parsed: list[list[_Sequence]] = []
    changed: list[str] = []
    for text in texts:
        try:
            parsed.append(_sequences(text, normaliser, changed))
        except UnknownWordError:
            if strict:
                raise
            parsed.append([])
    if changed:
        more = f" and {len(changed) - _MOST_NOTED:,} more" * (len(changed) > _MOST_NOTED)
        _log.warning("The corpus holds %s%s.", ", ".join(changed[:_MOST_NOTED]), more)
    words = {term.word for each in chain(*parsed) for terms in each for term in terms}
    numbers = _look_up(corpus, words - {_ANY}, form)
    return [_pattern(each, numbers, checks_case) if each else None for each in parsed]


def _sequences(text: str, normaliser: Normaliser, changed: list[str]) -> list[_Sequence]:
    """There are several if an alternative, such as `well-known`, has more than one token."""
    choices: list[list[_Sequence]] = []
    for piece in re.sub(r"\s*(?<!\\)\|\s*", "|", text).split():
        typed = map(_with_wildcards, re.split(r"(?<!\\)\|", piece))
        alternatives = [terms for each in typed for terms in _readings(each, normaliser, changed)]
        single = [terms[0] for terms in alternatives if len(terms) == 1]
        longer = [[[term] for term in terms] for terms in alternatives if len(terms) > 1]
        if alternatives:
            choices.append([[single], *longer] if single else longer)
    if prod(map(len, choices)) > MAX_SEQUENCES:
        raise SettingError(f"{text!r:.40} has too many alternatives of several words; divide it.")
    sequences = [list(chain(*each)) for each in product(*choices)]
    if max(map(len, sequences)) > MAX_WORDS:
        raise SettingError(f"{text!r:.40} has over {MAX_WORDS} words; search for a part of it.")
    if not choices or any(it.word == REJECTED for each in chain(*sequences) for it in each):
        raise UnknownWordError(
            f"{text!r} is not a word to this corpus's tokeniser ({normaliser.tokens}), "
            "so it was never counted; ask about a word."
        )
    # A single token of these corpora may be several words.
    joiner = {"annotated": "_", "given": " "}.get(normaliser.tokens)
    if joiner and len(choices) > 1 and not set(text) & set("*?|"):
        whole = " ".join(text.split())
        sequences.append([[_Term(normaliser.word(whole).replace(" ", joiner), whole)]])
    return sequences


def _with_wildcards(typed: str) -> str:
    marked = re.sub(r"(?<!\\)\?", _ONE, re.sub(r"(?<!\\)\*+", _ANY, typed))
    return re.sub(r"\\([*?|])", r"\1", marked)


def _readings(typed: str, normaliser: Normaliser, changed: list[str]) -> list[list[_Term]]:
    """The tokens that one alternative may be. `changed` is told if more than its case differs."""
    letters, whole = typed.replace(_ANY, "a").replace(_ONE, "a"), normaliser.word(typed)
    if letters.isascii() and letters.isalpha():  # The usual case is spared the tokeniser's imports.
        return [[_Term(whole, typed)]]
    if not (tokens := normaliser.split(typed)[1::2]):
        return []
    words = normaliser.words(tokens).split("\t")
    terms = list(map(_Term, words, tokens))
    if len(words) > 1 and "".join(words) == whole:
        # A script without spaces may be cut otherwise within a sentence.
        return [[_Term(whole, typed)]] + [terms] * (not _has_wildcard(typed))
    if words != [whole] and REJECTED not in words:
        changed.append(f"{typed!r:.40} as {' '.join(words)!r:.40}".translate(_AS_TYPED))
    return [terms]


def _look_up(
    corpus: StoredCorpus, words: Collection[str], form: Forms | None
) -> dict[str, list[int]]:
    """The numbers that each word stands for, from one pass over the vocabulary."""
    wildcards: dict[str, re.Pattern[str]] = {}
    plain: list[str] = []
    for word in words:
        if _has_wildcard(word):
            wildcards[word] = re.compile(f"\n{_expression(word)}(?=\n)")
        else:
            plain.append(word)
    forms = form(plain) if form else plain
    by_form: dict[str, list[int]] = {each: [] for each in forms}
    numbers = {word: by_form[each] for word, each in zip(plain, forms, strict=True)}
    numbers |= {word: [] for word in wildcards}
    start = 0
    for block in corpus.vocabulary("word"):
        own = block.tolist()
        # An expression runs many times as fast over one long text as over each word.
        lines = "\n".join(["", *own, ""]) if wildcards else ""
        for word, expression in wildcards.items():
            numbers[word] += _matching_lines(expression, lines, start)
        if form or not all(by_form.values()):
            own = form(own) if form else own
            for place in compress(range(len(own)), map(by_form.__contains__, own)):
                by_form[own[place]].append(start + place)
        if not (form or wildcards) and all(by_form.values()):
            break
        start += len(own)
    return numbers


def _has_wildcard(word: str) -> bool:
    return _ANY in word or _ONE in word


def _expression(word: str) -> str:
    """The parts between stars are matched atomically, or many stars would take exponential time."""
    first, *others = (re.escape(part).replace(_ONE, ".") for part in word.split(_ANY))
    middle = "".join(f"(?>.*?{part})" for part in others[:-1])
    return f"{first}{middle}.*{others[-1]}" if others else first


def _matching_lines(expression: re.Pattern[str], lines: str, number: int) -> Iterator[int]:
    """The numbers of the lines that match. The first line has `number`."""
    counted = 0
    for match in expression.finditer(lines):
        number += lines.count("\n", counted, match.start())
        counted = match.start()
        yield number


def _pattern(
    sequences: Iterable[_Sequence], numbers: dict[str, list[int]], checks_case: bool
) -> Pattern:
    possible, absent = [], []
    for sequence in sequences:
        slots = tuple(_slot(terms, numbers, checks_case) for terms in sequence)
        empty = [
            terms
            for terms, slot in zip(sequence, slots, strict=True)
            if slot.words and not len(slot.words.numbers)
        ]
        absent += [term.word for term in chain(*empty) if not _has_wildcard(term.word)]
        if not empty:
            possible.append(slots)
    return Pattern(tuple(possible), None if possible else next(iter(absent), None))


def _slot(terms: list[_Term], numbers: dict[str, list[int]], checks_case: bool) -> Slot:
    if any(term.word == _ANY for term in terms):
        return Slot(None)
    words = WordSet.of([number for term in terms for number in numbers[term.word]])
    if not checks_case:
        return Slot(words)
    written = "|".join(_expression(term.typed) for term in terms)
    return Slot(words, re.compile(re.sub("['’]", "['’]", written)))

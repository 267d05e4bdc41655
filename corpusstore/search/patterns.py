"""Patterns, as the words of a corpus that they stand for. `syntax.py` reads what is typed."""

import logging
import math
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpusstore.display import first_few
from corpusstore.errors import SelectionError, UnknownWordError
from corpusstore.search.syntax import ANY, Term, Terms, expression, has_wildcard, read_pattern
from corpusstore.storage.indexing import read_ahead
from corpusstore.text.corpus import StoredCorpus
from corpusstore.text.forms import Forms
from corpusstore.text.word_sets import WordSet

# Seeking each of so many words by itself is faster than looking every word up.
_FEW_WORDS = 8
_MOST_NOTED = 5
# Says whether a token is written as one of some terms asks.
_Writing = Callable[[list[Term], str], bool]
_log = logging.getLogger("corpusstore")


class Slot(NamedTuple):
    """What one token must be: one of some `words`, and `written` so. None allows anything."""

    words: WordSet | None
    written: Callable[[str], object] | None = None
    follows_hyphen: bool = False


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
            case ((Slot(WordSet() as words, None, False),),):
                return words.numbers
        return None

    @property
    def commonness(self) -> float:
        """That of the rarest word of each sequence. The corpus's commonest word has 1."""
        return sum(
            min((slot.words.commonness for slot in each if slot.words), default=math.inf)
            for each in self.sequences
        )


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
    parsed: list[list[Terms]] = []
    changed: list[str] = []
    for text in texts:
        try:
            sequences = read_pattern(text, normaliser, changed)
            if corpus.result.spelling is None:
                sequences = _without_hyphens(text, sequences, changed)
            parsed.append(sequences)
        except UnknownWordError:
            if strict:
                raise
            parsed.append([])
    if changed:
        _log.warning("The corpus holds %s.", first_few(changed, _MOST_NOTED))
    words = {term.word for each in chain(*parsed) for terms in each for term in terms}
    numbers = _look_up(corpus, words - {ANY}, form)
    writing = partial(_is_written_as, form is not None) if checks_case else None
    return [_pattern(each, numbers, writing) if each else None for each in parsed]


def _without_hyphens(text: str, sequences: list[Terms], changed: list[str]) -> list[Terms]:
    """For a corpus that has no spellings, and so cannot tell a hyphen from a space."""
    every = [term for terms in chain(*sequences) for term in terms]
    if not any(term.follows_hyphen for term in every):
        return sequences
    if any(term.word == ANY for term in every):
        raise UnknownWordError(
            f"This corpus was stored without its hyphens, so {text!r:.40} would match any word; "
            "to allow that, write a space in place of the hyphen."
        )
    changed.append(f"{text!r:.40} as separate words")
    return [
        [[term._replace(follows_hyphen=False) for term in terms] for terms in each]
        for each in sequences
    ]


def _look_up(
    corpus: StoredCorpus, words: Collection[str], form: Forms | None
) -> dict[str, list[int]]:
    """The numbers that each word stands for, from one pass over the vocabulary."""
    plain = [word for word in words if not has_wildcard(word)]
    has_wildcards = len(plain) < len(words)
    if not form and len(plain) <= _FEW_WORDS:
        plain = []
    forms = form(plain) if form else plain
    by_form: dict[str, list[int]] = {each: [] for each in forms}
    numbers = {word: by_form[each] for word, each in zip(plain, forms, strict=True)}
    # An expression runs many times as fast over one long text as over each word.
    expressions = {word: _line_expression(word) for word in words if word not in numbers}
    numbers |= {word: [] for word in expressions}
    vocabulary = corpus.result.word
    chunks = range(len(vocabulary.grid) if words else 0)
    read = read_ahead if has_wildcards else map
    for chunk, utf8 in enumerate(read(vocabulary.lines, chunks)):
        start, lines = vocabulary.grid.span(chunk)[0], f"\n{utf8.decode()}\n"
        for word, each in expressions.items():
            numbers[word] += _matching_lines(each, lines, start)
        if by_form and (form or not all(by_form.values())):
            own = lines.split("\n")[1:-1]
            own = form(own) if form else own
            for place in compress(range(len(own)), map(by_form.__contains__, own)):
                by_form[own[place]].append(start + place)
        if not (form or has_wildcards) and all(numbers.values()):
            break
    return numbers


def _line_expression(word: str) -> re.Pattern[str]:
    """It ends where a matching line does. To start with a letter, not a star, is far faster."""
    start = expression(word[1:]) if word.startswith(ANY) else f"\n{expression(word)}"
    return re.compile(f"{start}(?=\n)")


def _matching_lines(sought: re.Pattern[str], lines: str, number: int) -> Iterator[int]:
    """The numbers of the lines that match. The first has `number`, and follows a newline."""
    counted = 1
    for match in sought.finditer(lines):
        number += lines.count("\n", counted, match.end())
        counted = match.end()
        yield number


def _pattern(
    sequences: Iterable[Terms], numbers: dict[str, list[int]], writing: _Writing | None
) -> Pattern:
    possible, absent = [], []
    for sequence in sequences:
        slots = tuple(_slot(terms, numbers, writing) for terms in sequence)
        empty = [
            terms
            for terms, slot in zip(sequence, slots, strict=True)
            if slot.words and not len(slot.words.numbers)
        ]
        absent += [term.word for term in chain(*empty) if not has_wildcard(term.word)]
        if not empty:
            possible.append(slots)
    if len(possible) > 1 and all(Pattern((each,)).words is not None for each in possible):
        # Single words, as in `war | peace`, are one choice, which needs no look at the text.
        every = [each[0].words.numbers for each in possible if each[0].words]
        possible = [(Slot(WordSet.of(np.concatenate(every))),)]
    return Pattern(tuple(possible), None if possible else next(iter(absent), None))


def _slot(terms: list[Term], numbers: dict[str, list[int]], writing: _Writing | None) -> Slot:
    follows_hyphen = terms[0].follows_hyphen
    if any(term.word == ANY for term in terms):
        return Slot(None, None, follows_hyphen)
    words = WordSet.of([number for term in terms for number in numbers[term.word]])
    return Slot(words, writing and partial(writing, terms), follows_hyphen)


def _is_written_as(has_forms: bool, terms: list[Term], written: str) -> bool:
    """Whether a token has the capitals of any term. With forms, a plain word's letters may vary."""
    return any(
        _capitals(written) == _capitals(term.typed)
        if has_forms and not has_wildcard(term.typed)
        else re.fullmatch(re.sub("['’]", "['’]", expression(term.typed)), written)
        for term in terms
    )


def _capitals(word: str) -> tuple[bool, bool]:
    """Whether its first letter is a capital, and whether any other is."""
    return word[:1] != word[:1].lower(), word[1:] != word[1:].lower()

"""From the pattern that a user types to sequences of tokens, cut as the corpus's own were.

A pattern is words in sequence. In each, `*` stands for any characters, `?` for one, and `|` parts
alternatives; a backslash makes one of the three plain. With spaces, a bar parts whole phrases.
"""

import logging
import re
from itertools import chain, product
from math import prod
from typing import NamedTuple

from corpusstore.errors import SettingError, UnknownWordError
from corpusstore.text.tokenisers import MASKS, REJECTED, Normaliser

MAX_WORDS = 100
MAX_SEQUENCES = 64
# Two letters that have no case and that no language uses take wildcards through the tokeniser.
ANY, _ONE = "\N{CYRILLIC LETTER MULTIOCULAR O}", "\N{LATIN EPIGRAPHIC LETTER I LONGA}"
_AS_TYPED = str.maketrans({ANY: "*", _ONE: "?"})
HYPHENS = "-\N{HYPHEN}\N{NON-BREAKING HYPHEN}"
_OPERATORS = "*?|"
_BAR = r"(?<!\\)\|"
# An ending in brackets, a range of characters, or a class such as \w.
_REGULAR_EXPRESSION = r"\w\(.*\||\[.*\w-\w.*\]|\\[bdsSwW]"
_log = logging.getLogger("corpusstore")


class Term(NamedTuple):
    """One token of a pattern, as the vocabulary would spell it and as it was typed."""

    word: str
    typed: str
    follows_hyphen: bool = False


# The terms of which each token must match one.
Terms = list[list[Term]]


def read_pattern(text: str, normaliser: Normaliser, changed: list[str]) -> list[Terms]:
    """Each sequence that it allows. `changed` is told of words that differ by more than case."""
    phrases = re.split(r"(?<=\s)\||(?<!\\)\|(?=\s)", text)
    sequences = [each for phrase in phrases for each in _sequences(phrase, normaliser, changed)]
    if not sequences or any(it.word == REJECTED for each in chain(*sequences) for it in each):
        raise not_a_word(text, normaliser)
    if max(map(len, sequences)) > MAX_WORDS:
        raise SettingError(f"{text!r:.40} has over {MAX_WORDS} words; search for a part of it.")
    return sequences


def not_a_word(text: str, normaliser: Normaliser) -> UnknownWordError:
    return UnknownWordError(
        f"{text!r} is not a word to this corpus's tokeniser ({normaliser.tokens}), "
        "so it was never counted; ask about a word."
    )


def has_operator(typed: str) -> bool:
    """Whether what a user typed has a wildcard or a bar, and so is more than words."""
    return not set(typed).isdisjoint(_OPERATORS)


def literal_pattern(word: str) -> str:
    """The pattern that finds this word itself, even if it holds a wildcard or a bar."""
    return re.sub(f"[{_OPERATORS}]", r"\\\g<0>", word)


def has_wildcard(word: str) -> bool:
    return ANY in word or _ONE in word


def expression(word: str) -> str:
    """The parts between stars are matched atomically, or many stars would take exponential time."""
    first, *others = (re.escape(part).replace(_ONE, ".") for part in word.split(ANY))
    middle = "".join(f"(?>.*?{part})" for part in others[:-1])
    return f"{first}{middle}.*{others[-1]}" if others else first


def _sequences(phrase: str, normaliser: Normaliser, changed: list[str]) -> list[Terms]:
    """There are several if an alternative, such as `well-known`, has more than one token."""
    pieces = phrase.split()
    choices = [each for piece in pieces if (each := _choices(piece, normaliser, changed))]
    if prod(map(len, choices)) > MAX_SEQUENCES:
        raise SettingError(f"{phrase!r:.40} has too many alternatives of several words; divide it.")
    if inner := next((piece for piece in pieces[1:-1] if re.search(_BAR, piece)), None):
        _log.warning(
            "In %.60r, %.40r is a choice of one word. With spaces around it, a bar parts phrases.",
            phrase,
            inner,
        )
    sequences = [list(chain(*each)) for each in product(*choices)] if choices else []
    # A single token of these corpora may be several words.
    joiner = {"annotated": "_", "given": " "}.get(normaliser.tokens)
    if joiner and len(choices) > 1 and not has_operator(phrase):
        whole = " ".join(pieces)
        sequences.append([[Term(normaliser.word(whole).replace(" ", joiner), whole)]])
    return sequences


def _choices(piece: str, normaliser: Normaliser, changed: list[str]) -> list[Terms]:
    """What may stand for a piece that has no spaces. Alternatives of one token share a place."""
    noted = len(changed)
    typed = map(_with_wildcards, re.split(_BAR, piece))
    alternatives = [terms for each in typed for terms in _readings(each, normaliser, changed)]
    if len(changed) > noted and re.search(_REGULAR_EXPRESSION, piece[:200]):
        raise SettingError(
            f"{piece!r:.40} looks like a regular expression; write * for any characters, ? for "
            "one, and a bar between whole words, as in walks|walked."
        )
    single = [terms[0] for terms in alternatives if len(terms) == 1]
    longer = [[[term] for term in terms] for terms in alternatives if len(terms) > 1]
    return [[single], *longer] if single else longer


def _with_wildcards(typed: str) -> str:
    marked = re.sub(r"(?<!\\)\?", _ONE, re.sub(r"(?<!\\)\*+", ANY, typed))
    return re.sub(rf"\\([{_OPERATORS}])", r"\1", marked)


def _readings(typed: str, normaliser: Normaliser, changed: list[str]) -> list[list[Term]]:
    """The tokens that one alternative may be."""
    letters, whole = typed.replace(ANY, "a").replace(_ONE, "a"), normaliser.word(typed)
    if letters.isascii() and letters.isalpha():  # The usual case is spared the tokeniser's imports.
        return [[Term(whole, typed)]]
    parts = normaliser.split(typed)
    if not (tokens := parts[1::2]):
        return []
    words = normaliser.words(tokens).split("\t")
    # Without its hyphen, `*-like` would find "would like", and `to-day` "day to day".
    hyphens = [gap in tuple(HYPHENS) for gap in parts[2:-1:2]]
    terms = list(map(Term, words, tokens, [False, *hyphens]))
    if len(words) > 1 and "".join(words) == whole:
        # A script without spaces may be cut otherwise within a sentence.
        return [[Term(whole, typed)]] + [terms] * (not has_wildcard(typed))
    if words == [whole] or REJECTED in words or (hyphens and all(hyphens)):
        return [terms]
    if masks := [word for word in words if word in MASKS and word not in typed.upper()]:
        raise UnknownWordError(
            f"This corpus masks {typed!r:.40} and all like it; ask about '{masks[0]}'.".translate(
                _AS_TYPED
            )
        )
    if any(not word.strip(ANY + _ONE) for word in words):
        raise UnknownWordError(
            f"{typed!r:.40} would match any word, since this corpus's tokeniser keeps no such "
            "punctuation within words; put the wildcard beside letters, as in walk*.".translate(
                _AS_TYPED
            )
        )
    changed.append(f"{typed!r:.40} as {' '.join(words)!r:.40}".translate(_AS_TYPED))
    return [terms]

"""The token that a user's word stands for in stored counts, and why a word may be no token."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

from corpusstore.display import first_few
from corpusstore.errors import UnknownWordError
from corpusstore.search.syntax import has_operator, not_a_word
from corpusstore.text.tokenisers import REJECTED, Normaliser

_log = logging.getLogger("corpusstore")


def as_tokens(
    normaliser: Normaliser, words: Sequence[str], strict: bool = True
) -> list[str | None]:
    """Each word as the tokeniser leaves it, so that "Mr." finds "mr".

    A word that it would split or reject is refused, or unless `strict` becomes None.
    """
    tokens: list[str | None] = []
    changed, refused = [], []
    for word in words:
        try:
            tokens.append(token := _token(normaliser, word))
        except UnknownWordError:
            if strict:
                raise
            tokens.append(None)
            refused.append(f"{word!r:.40}")
        else:
            if token != normaliser.word(word):
                changed.append(f"{word!r:.40} as {token!r:.40}")
    if changed:
        _log.warning("The corpus holds %s.", first_few(changed, 5))
    if refused:
        _log.warning("No frequency for what is not one token here: %s.", first_few(refused, 5))
    return tokens


def why_not_zero(word: str, reading: Mapping[str, Any]) -> str | None:
    """Why a word that is no token may still be in the text, if there is a reason.

    `reading` holds the settings with which the text was ingested.
    """
    if reading.get("form") == "lemma-pos" and "_" not in word:
        return f"{word!r} has no tag, and this corpus holds lemmas with their tags, as in dog_noun."
    return None


def _token(normaliser: Normaliser, word: str) -> str:
    normalised = normaliser.word(word)
    if normaliser.tokens == "annotated":
        normalised = "_".join(normalised.split())
    # The usual case is spared the tokeniser's imports.
    if normalised.isascii() and normalised.isalpha():
        return normalised
    tokens = normaliser.tokenise(normalised.replace("\n", " "))
    # A script without spaces may have been cut otherwise within a sentence, or by its author.
    if "".join(tokens) == normalised:
        return normalised
    if tokens != [normalised] and has_operator(normalised):
        raise UnknownWordError(
            f"{word!r} is a pattern, and counts hold only single words; spell each out."
        )
    if len(tokens) > 1:
        raise UnknownWordError(
            f"{word!r} is {len(tokens)} tokens in this corpus, and counts hold only single words; "
            "ask about one word at a time."
        )
    if not tokens or tokens[0] == REJECTED:
        raise not_a_word(word, normaliser)
    return tokens[0]

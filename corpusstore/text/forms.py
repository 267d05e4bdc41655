"""Stems and dictionary lemmas. They map a vocabulary, so text is read only once."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from corpusstore.errors import SettingError
from corpusstore.settings import AUTO, NONE
from corpusstore.text.languages import ELISIONS, LemmaOf, dictionary, has_stemmer, language_for
from corpusstore.text.tokenisers import Normaliser

Forms = Callable[[list[str]], list[str]]
# Their forms, such as "habe" and "würde", are far commoner than the nouns that are spelled alike.
_GERMAN_AUXILIARIES = frozenset(
    {"sein", "haben", "werden", "dürfen", "können", "mögen", "müssen", "sollen", "wollen", "wissen"}
)


def forms(settings: Mapping[str, Any], normaliser: Normaliser) -> Forms | None:
    """What `--stem` or `--lemmatise` makes of normalised words, or None without either."""
    if (algorithm := settings.get("stem", NONE)) != NONE:
        return _stems(_stemmer_for(normaliser.language) if algorithm == AUTO else algorithm)
    if (language := settings.get("lemmatise", NONE)) != NONE:
        language = language_for("lemmatise", normaliser.language) if language == AUTO else language
        if (lemma_of := dictionary(language)) is None:
            raise SettingError(
                f"There is no dictionary for --lemmatise {language}; "
                "give a code such as en, de or ru."
            )
        if language == "de" and not normaliser.keep_case:
            lemma_of = partial(_lower_case_german, lemma_of)
        elif normaliser.language in ELISIONS:
            lemma_of = partial(_elided_first, lemma_of)

        def lemmas(words: list[str]) -> list[str]:
            # The dictionary's capitals, as in Paris, are folded as the corpus's were.
            found = ((word, lemma_of(word, language) or word) for word in words)
            return [word if lemma == word else normaliser.word(lemma) for word, lemma in found]

        return lemmas
    return None


def mapper_of(settings: Mapping[str, Any]) -> str | None:
    """The library that `forms` uses for these settings, with its version."""
    from importlib.metadata import version

    for name, library in (("stem", "PyStemmer"), ("lemmatise", "simplemma")):
        if settings.get(name, NONE) != NONE:
            return f"{library} {version(library)}"
    return None


def _lower_case_german(lemma_of: LemmaOf, word: str, language: str) -> str | None:
    """The dictionary knows nouns by their capital, and would take "haus" for a form of "hausen"."""
    lemma, noun = lemma_of(word, language), lemma_of(word.capitalize(), language)
    if not noun or noun[0].islower() or lemma in _GERMAN_AUXILIARIES:
        return lemma
    # A noun's own lemma, or a form in -e such as "tage", which is seldom "ich tage".
    return noun if noun.lower() == word or lemma == f"{word}n" else lemma


def _elided_first(lemma_of: LemmaOf, word: str, language: str) -> str | None:
    """The dictionary knows an elided word by its apostrophe, and would take "m" for "mètre"."""
    may_be_elided = word[-1:] not in "aeiou" or word.endswith("qu")
    return (may_be_elided and lemma_of(f"{word}'", language)) or lemma_of(word, language)


def _stemmer_for(language: str) -> str:
    if not has_stemmer(language_for("stem", language)):
        raise SettingError(f"There is no stemmer for the language {language}; leave out --stem.")
    return language


def _stems(algorithm: str) -> Forms:
    import Stemmer

    if algorithm not in Stemmer.algorithms() and not has_stemmer(algorithm):
        raise SettingError(f"--stem must be one of {', '.join(Stemmer.algorithms())}.")

    def stems(words: list[str]) -> list[str]:
        # A stemmer can be neither pickled nor shared by threads, and its cache only slows it.
        found = Stemmer.Stemmer(algorithm, 0).stemWords(words)
        return [stem or word for word, stem in zip(words, found, strict=True)]

    return stems

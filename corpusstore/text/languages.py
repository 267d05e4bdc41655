"""What `--language` brings: elisions, letter case, a stemmer, a dictionary and a stop list.

Queries load this, so each library is imported only when it is used.
"""

from collections.abc import Callable
from functools import cache

from corpusstore.errors import SettingError
from corpusstore.settings import NONE, option

_APOSTROPHE = r"['’](?=[^\W_]|\Z)"
_ANY_ELISION = rf"(?<=[^\W\d_]){_APOSTROPHE}"
# Each match ends an elided word. French has words with an apostrophe, such as "aujourd'hui".
ELISIONS = {
    "fr": rf"(?i)(?<![^\W_])(?:[cçdjlmnst]|(?:jus|lors|puis|quoi)?qu){_APOSTROPHE}",
    "it": _ANY_ELISION,
    "ca": _ANY_ELISION,
}
# In these, the small letter of I is ı.
DOTLESS_I = {"tr", "az"}

LemmaOf = Callable[[str, str], str | None]


def check_language(language: str) -> None:
    """Refuse a code that would bring nothing, since it may be a slip for one that does."""
    if language == NONE or language in DOTLESS_I or stop_words(language):
        return
    if not (has_stemmer(language) or dictionary(language)):
        raise SettingError(
            f"There are no rules for --language {language!r:.40}; give a code such as fr, de or "
            "zh, or leave it out, since any script is read without it."
        )


def language_for(setting: str, language: str) -> str:
    """The corpus's `language`, by which `auto` is settled for a setting."""
    if language == NONE:
        raise SettingError(
            f"{option(setting)} auto goes by the corpus's language, and none was given; "
            "read the text with --language and a code such as en or de."
        )
    return language


def stop_words(language: str) -> set[str]:
    """The list of Stopwords ISO, which is empty for a language that it lacks."""
    import stopwordsiso

    return stopwordsiso.stopwords(language)


def has_stemmer(language: str) -> bool:
    import Stemmer

    try:
        Stemmer.Stemmer(language)
    except (KeyError, UnicodeError):
        return False
    # Snowball takes names and longer codes too, which the other rules would not know.
    return len(language) == 2


@cache
def dictionary(language: str) -> LemmaOf | None:
    """What looks up the lemma of a word in a language, or None if there is no dictionary."""
    from simplemma.strategies import DictionaryLookupStrategy

    lemma_of = DictionaryLookupStrategy().get_lemma
    try:
        lemma_of("a", language)
    except ValueError:
        return None
    return lemma_of

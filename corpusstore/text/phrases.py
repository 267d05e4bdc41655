"""A user's phrases, spelled as a count spells its words."""

from collections.abc import Iterable
from typing import NamedTuple

from corpusstore.errors import SettingError
from corpusstore.settings import CountSettings, FoundPhrases
from corpusstore.text.forms import Forms
from corpusstore.text.punctuation import has_pause
from corpusstore.text.tokenisers import Normaliser

MAX_WORDS = 20


class Phrase(NamedTuple):
    """It `may_pause` if it was written with punctuation between its words, as "St. Louis" is."""

    words: tuple[str, ...]
    may_pause: bool = False

    @property
    def label(self) -> str:
        return " ".join(self.words)


def phrase_of(text: str, normaliser: Normaliser, form: Forms | None) -> Phrase:
    """The words that the corpus would have for `text`. There may be one, or none."""
    # Some tokenisers leave spaces within a token, so the text is cut at those first.
    words = [word for part in text.split() for word in normaliser.tokenise(part)]
    gaps = normaliser.split(text.replace("_", " "))[2:-1:2]
    return Phrase(tuple(form(words) if form else words), any(map(has_pause, gaps)))


def phrase_labels(texts: Iterable[str], normaliser: Normaliser, form: Forms | None) -> set[str]:
    """The labels of those of `texts` that are several words."""
    phrases = (phrase_of(text, normaliser, form) for text in texts)
    return {phrase.label for phrase in phrases if len(phrase.words) > 1}


def listed_phrases(
    settings: CountSettings, normaliser: Normaliser, form: Forms | None
) -> list[Phrase]:
    """Those of --phrases, each once. Single words in its list need no joining."""
    entries = settings.words("phrases") or ()
    if isinstance(settings.phrases, FoundPhrases):
        return [Phrase(tuple(label.split(" "))) for label in entries]
    found: dict[tuple[str, ...], bool] = {}
    for entry in entries:
        words, may_pause = phrase_of(entry, normaliser, None)
        if len(words) > MAX_WORDS:
            raise SettingError(
                f"{entry[:60]!r} has over {MAX_WORDS} words, which is too long for a phrase; "
                "put each phrase on a line of its own."
            )
        # A list that `phrases --stem` made holds stems, and the stem of a stem may be shorter.
        for each in (tuple((form or list)(list(words))), words) if len(words) > 1 else ():
            found[each] = may_pause or found.get(each, False)
    return [Phrase(*each) for each in found.items()]

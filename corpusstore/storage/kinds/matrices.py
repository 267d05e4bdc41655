"""What counts and factors have in common: splits, target words, and the lists that made them."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, ClassVar

from corpusstore.storage.arrays import Array
from corpusstore.storage.results import (
    ALWAYS,
    LISTS,
    METADATA,
    TEXT,
    Result,
    fact,
    result_class,
    variable,
)

# With more splits than this, each is likely to lack most words, and they are stored more tightly.
MANY_SPLITS = 100


def list_variable(setting: str) -> str:
    """The name of the variable that holds the words of a setting's list."""
    return f"{setting}_word"


def _word_list(setting: str) -> Any:
    return variable(
        list_variable(setting), f"the words of the list `{setting}`", LISTS, optional=True
    )


@result_class
class MatrixResult(Result):
    """The word lists let its text or its counts be read again just as they were for it."""

    published_settings: ClassVar[Mapping[str, str]] = {
        **dict.fromkeys(("window", "side", "distance", "ngram_scaling", "imported"), ALWAYS),
        **dict.fromkeys(("min_count", "targets", "contexts", "coverage"), ALWAYS),
        **dict.fromkeys(("splits", "shuffle", "seed", "split_by", "sample", "subsample"), ALWAYS),
        **dict.fromkeys(("stem", "lemmatise"), ALWAYS),
        "where": METADATA,
        **dict.fromkeys(("delete", "include", "phrases"), LISTS),
    }

    split: Array = variable("split", "the part of the corpus", ALWAYS)
    target: Array = variable("target", "the word that a row describes", ALWAYS)
    frequency: Array = variable(
        "split target", "how often the target occurs, or -1 for imported vectors", ALWAYS
    )
    included_target: Array | None = variable(
        "included", "the number of a target that --include exempts", ALWAYS, optional=True
    )
    # Hashes, so that a publication spells out no word that is too rare to be a label.
    form_hash: Array | None = variable(
        "form", "the XXH3-64 of a word that was stemmed or lemmatised", ALWAYS, optional=True
    )
    form_target: Array | None = variable(
        "form", "the number of the target that it became", ALWAYS, optional=True
    )
    # Some may be too rare to be labels, so they are published only with the text.
    found_phrase: Array | None = variable(
        "found_phrase", "a phrase that --phrases auto joined", TEXT, optional=True
    )
    phrases_word: Array | None = _word_list("phrases")
    delete_word: Array | None = _word_list("delete")
    include_word: Array | None = _word_list("include")
    stop_contexts_word: Array | None = _word_list("stop_contexts")
    keep_word: Array | None = _word_list("keep")

    # The corpus's `tokens` and `keep_case`, by which the words of a query are normalised.
    normaliser: dict[str, Any] = fact(ALWAYS, shown=False)
    # The keys of a hybrid's corpora.
    sources: list[str] | None = fact(ALWAYS, optional=True, shown=False)

    def word_list(self, setting: str) -> Array | None:
        return getattr(self, list_variable(setting))

    @property
    def corpora(self) -> list[str]:
        return self.sources or [self.origin]

    @cached_property
    def split_labels(self) -> list[str]:
        return self.split[:].tolist()

"""The handle of a corpus."""

from __future__ import annotations

from typing import TYPE_CHECKING

from corpusstore.api.answers import check_count, frequencies
from corpusstore.api.answers.concordance import concordance_table
from corpusstore.api.handles.results import Handle, Words, flat, frame
from corpusstore.text.corpus import StoredCorpus

if TYPE_CHECKING:
    import pandas as pd


class Corpus(Handle):
    """A tokenised corpus."""

    def vocabulary(self, n: int | None = None) -> pd.DataFrame:
        """The `n` commonest words, or all, with their frequencies."""
        stored = StoredCorpus(self.result)
        count = stored.vocabulary_size if n is None else n
        check_count(count)
        return frame({name: stored.commonest(count, name) for name in ("word", "frequency")})

    def documents(self) -> pd.DataFrame:
        """The metadata of each document, and the position of its first token."""
        documents = StoredCorpus(self.result).documents()
        return frame([{"start": start, **metadata} for start, metadata in documents])

    def concordance(self, word: str, n: int | None = None, width: int = 8) -> pd.DataFrame:
        """The passages that hold a word, with their metadata: `n` of them, or all."""
        return concordance_table(self.result, word, None, None, n, width)

    def frequency(self, *words: Words) -> pd.DataFrame:
        """How often each word occurs, in all and per million tokens."""
        stored = StoredCorpus(self.result)
        return frame(frequencies.in_corpus(self.name, stored, flat(words)))

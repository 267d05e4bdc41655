"""The handle of a corpus."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from corpusstore.api.handles.results import Handle, Splits, Words, flatten, labels_of
from corpusstore.queries.answers import Answer, Question, data_frame
from corpusstore.queries.frequencies import Sought, as_answer
from corpusstore.queries.plotting import Plot, check_plot
from corpusstore.queries.records import check_count
from corpusstore.selection import descriptions
from corpusstore.selection.text_settings import seed_of_draw, text_settings
from corpusstore.settings import CountSettings, Resources, Size, given, takes
from corpusstore.storage.kinds import CorpusResult
from corpusstore.text.corpus import StoredCorpus

if TYPE_CHECKING:
    import pandas as pd

    from corpusstore.queries.passages import Passages


class Corpus(Handle):
    """A tokenised corpus."""

    result: CorpusResult

    def vocabulary(self, n: int | None = None) -> pd.DataFrame:
        """The `n` commonest words, or all, with their frequencies."""
        stored = StoredCorpus(self.result)
        count = stored.vocabulary_size if n is None else n
        check_count(count)
        columns = {name: stored.commonest(count, name) for name in ("word", "frequency")}
        return data_frame(columns, self.source)

    def documents(self) -> pd.DataFrame:
        """The metadata of each document, and the position of its first token."""
        documents = StoredCorpus(self.result).documents()
        return data_frame(
            [{"start": start, **metadata} for start, metadata in documents], self.source
        )

    @Question
    def fields(self) -> Answer:
        """Each field of the metadata: its kind, its values, and the `split_by` that suit it."""
        from corpusstore.queries.fields import fields

        return Answer(fields(StoredCorpus(self.result)), self.source)

    @Question
    @takes(CountSettings)
    def split_sizes(self, **settings: Any) -> Answer:
        """The documents and tokens of each split.

        >>> corpus.split_sizes(split_by="year:20")
        """
        from corpusstore.queries.documents import Documents
        from corpusstore.queries.fields import split_sizes

        stored = StoredCorpus(self.result)
        wanted = text_settings(settings, stored.normaliser.language)
        source = descriptions.source(self.name, self.result, wanted.record())
        return Answer(split_sizes(Documents(stored, wanted)), source)

    @Question
    @takes(CountSettings)
    def concordance(
        self,
        word: str,
        n: int | None = None,
        width: int = 8,
        *,
        match_case: bool = False,
        sort: str | Sequence[str] | None = None,
        random: bool = False,
        passage: int | None = None,
        at: int | Sequence[int] | None = None,
        split: Splits = None,
        **settings: Any,
    ) -> Passages:
        """The passages that hold a word or a pattern, with the options of `cs.concordance`.

        >>> corpus.concordance("freedom", where="party=Republican")
        """
        from corpusstore.queries.concordance import Concordance, Listing
        from corpusstore.queries.passages import Passages

        seed, options = seed_of_draw(given(settings, CountSettings), random)
        listing = Listing.of(n, width, sort, seed, passage, at)
        wanted = text_settings(options, StoredCorpus(self.result).normaliser.language)
        corpora = [StoredCorpus(self.result)]
        hits = Concordance(corpora, wanted, word, None, labels_of(split), match_case)
        source = descriptions.source(self.name, self.result, wanted.record())
        return Passages({self.name: hits}, listing, source)

    @Question
    @takes(CountSettings, Resources)
    def frequency(
        self,
        *words: Words,
        split: Splits = None,
        n: Size | None = None,
        ngrams: int = 1,
        match_case: bool = False,
        strict: bool = True,
        plot: Plot = None,
        replace: bool = False,
        **settings: Any,
    ) -> Answer:
        """How often each word or pattern occurs, or the commonest words, as `cs.frequency` says.

        >>> corpus.frequency("freedom", split_by="year:20")
        """
        from corpusstore.queries.text_frequencies import in_text

        check_plot(plot, replace)
        sought = Sought(
            flatten(words) if words else None,
            n,
            ngrams,
            match_case,
            strict,
            Resources.among(settings),
        )
        found = in_text(self.name, self.result, sought, labels_of(split), settings)
        return as_answer([found], plot, replace)

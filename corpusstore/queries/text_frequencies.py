"""The frequencies of patterns, words and n-grams in a corpus's own text."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from corpusstore.errors import SettingError, UnknownWordError
from corpusstore.matrix.count.splits import Positions
from corpusstore.queries.documents import Documents
from corpusstore.queries.frequencies import Found, Sought, plain_records
from corpusstore.queries.pattern_rates import pattern_rates
from corpusstore.queries.rates import Rates
from corpusstore.queries.records import (
    Record,
    Records,
    optional_frequencies,
    stream_columns,
)
from corpusstore.queries.tokens import why_not_zero
from corpusstore.queries.words import note_absent
from corpusstore.search.patterns import Pattern, parse_patterns
from corpusstore.selection import descriptions
from corpusstore.selection.splits import places_of_splits
from corpusstore.selection.text_settings import text_settings
from corpusstore.settings import CountSettings, given
from corpusstore.storage.kinds import CorpusResult
from corpusstore.text.corpus import StoredCorpus
from corpusstore.text.forms import forms


def in_text(
    name: str,
    text: CorpusResult,
    sought: Sought,
    splits: Sequence[str],
    options: Mapping[str, Any],
) -> Found:
    """The frequencies in a corpus, read as `options` say, and their source. No word is too rare."""
    options = given(options, CountSettings)
    least = (options.pop("min_count", None) if sought.is_list else None) or 1
    corpus = StoredCorpus(text)
    settings = text_settings(options, corpus.normaliser.language)
    source = descriptions.source(name, text, settings.record())
    if sought.match_case:
        source += ", matching case"
    patterns = _patterns(corpus, sought, settings) if sought.words else []
    if corpus.is_ngrams:
        places_of_splits(["all"], splits)
        return Found(_in_vocabulary(name, corpus, sought, patterns, settings, least), source)
    documents = Documents(corpus, settings, sought.resources)
    chosen = places_of_splits(documents.splits, splits)
    found: Iterable[Rates]
    if sought.words and not sought.is_list:
        found = [pattern_rates(documents, chosen, sought.words, patterns)]
    else:
        from corpusstore.queries.word_lists import commonest_ngrams, commonest_words

        listing = documents, chosen, sought.resources, sought.limit, least
        if sought.ngrams > 1:
            found = commonest_ngrams(*listing, sought.ngrams)
        else:
            found = commonest_words(*listing, _matched_words(patterns) if sought.words else None)
    return Found(_of_rates(name, documents.splits, found), source, settings.split_by)


def _patterns(
    corpus: StoredCorpus, sought: Sought, settings: CountSettings
) -> list[Pattern | None]:
    """None stands for what has no frequency, which is not to say that it has 0."""
    words, form = sought.words or [], forms(settings.record(), corpus.normaliser)
    patterns = parse_patterns(corpus, words, form, sought.match_case, sought.strict)
    for i, pattern in enumerate(patterns):
        doubt = pattern and pattern.absent and why_not_zero(pattern.absent, corpus.result.settings)
        if pattern and corpus.is_ngrams and pattern.words is None:
            doubt = f"{words[i]!r} is a phrase, and n-grams are searched only for single words."
        if doubt and sought.strict:
            raise UnknownWordError(doubt)
        if doubt:
            patterns[i] = None
    note_absent((word for word, it in zip(words, patterns, strict=True) if not it), "frequency")
    return patterns


def _matched_words(patterns: Sequence[Pattern | None]) -> Positions:
    matched = [each.words for each in patterns if each]
    if any(each is None for each in matched):
        raise SettingError("A list is of the single words that patterns match; leave out -n.")
    return np.concatenate([np.empty(0, np.int64), *(it for it in matched if it is not None)])


def _in_vocabulary(
    name: str,
    corpus: StoredCorpus,
    sought: Sought,
    patterns: Sequence[Pattern | None],
    settings: CountSettings,
    least: int,
) -> Records:
    """A corpus of n-grams has the frequencies of its words, but no documents to search."""
    of_words = CountSettings(stem=settings.stem, lemmatise=settings.lemmatise)
    if settings != (CountSettings() if sought.is_list else of_words) or sought.ngrams > 1:
        raise SettingError("N-grams hold no running text; count them so, and ask those counts.")
    frequencies = corpus.result.frequency[:]
    if sought.words and not sought.is_list:
        found = [int(frequencies[each.words].sum()) if each else None for each in patterns]
        return plain_records(name, "all", sought.words, found, corpus.size)
    numbers = np.unique(_matched_words(patterns)) if sought.words else np.flatnonzero(frequencies)
    numbers = numbers[frequencies[numbers] >= least][: sought.limit]
    words = corpus.words(numbers).tolist()
    return plain_records(name, "all", words, frequencies[numbers].tolist(), corpus.size)


def _of_rates(name: str, labels: Sequence[str], found: Iterable[Rates]) -> Iterator[Record]:
    for splits, words, tally, dispersion in found:
        low, high = tally.interval()
        columns = {
            "corpus": [name] * len(words),
            "split": [labels[split] for split in splits.tolist()],
            "word": words,
            "frequency": _whole_numbers(tally.frequency),
            "per_million": tally.per_million.tolist(),
            "low": (low * 1e6).tolist(),
            "high": (high * 1e6).tolist(),
            "documents": _whole_numbers(tally.documents),
            "dispersion": dispersion.tolist(),
            "tokens": _whole_numbers(tally.tokens),
            "total_documents": _whole_numbers(tally.total_documents),
        }
        yield from stream_columns(columns)


def _whole_numbers(values: Any) -> list[int | None]:
    return optional_frequencies(np.nan_to_num(values, nan=-1))

"""How often words occur, in all and per million tokens."""

import math
from collections.abc import Mapping, Sequence
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpusstore.errors import SelectionError, SettingError, UnknownWordError
from corpusstore.matrix.counts import SplitMatrix
from corpusstore.matrix.labels import Labels
from corpusstore.queries.records import Records, frequencies_at, optional_frequencies
from corpusstore.queries.tokens import as_tokens, why_not_zero
from corpusstore.queries.words import check_words, note_absent
from corpusstore.selection import descriptions
from corpusstore.selection.splits import places_of_splits
from corpusstore.selection.text_settings import text_settings
from corpusstore.settings import CountSettings
from corpusstore.storage.kinds import CorpusResult
from corpusstore.text.corpus import StoredCorpus
from corpusstore.text.forms import forms
from corpusstore.vectors.space import Space


def in_splits(
    name: str,
    labels: Labels,
    splits: Sequence[SplitMatrix | Space],
    words: Sequence[str],
    strict: bool = True,
) -> Records:
    """A word that the counts do not hold has no frequency, which is not to say that it is 0."""
    check_words(words)
    if splits[0].frequencies.max() < 0:
        raise SelectionError(f"{name} was imported without frequencies; ask a counted corpus.")
    tokens = as_tokens(labels.normaliser, words, strict)
    targets = labels.find(token or "" for token in tokens)
    records = []
    for split in splits:
        found = optional_frequencies(frequencies_at(split.frequencies, targets))
        size = split.tokens if isinstance(split, SplitMatrix) else None
        records += _records(name, split.label, words, found, size)
    absent = [words[i] for i in np.flatnonzero(targets < 0).tolist() if tokens[i]]
    note_absent(absent, f"frequency in {name}, whose counts leave out rare words,")
    return records


def in_text(
    name: str,
    text: CorpusResult,
    words: Sequence[str],
    splits: Sequence[str],
    options: Mapping[str, Any],
    strict: bool = True,
) -> tuple[Records, str]:
    """The frequencies in a corpus, read as `options` say, and their source. No word is too rare."""
    check_words(words)
    corpus, settings = StoredCorpus(text), text_settings(options)
    form = forms(settings.record(), corpus.normaliser) or list
    sought = [token and form([token])[0] for token in as_tokens(corpus.normaliser, words, strict)]
    places = {token: i for i, token in enumerate(dict.fromkeys(filter(None, sought)))}
    columns = np.concatenate(
        [
            np.fromiter(map(places.get, form(block.tolist()), repeat(-1)), np.int32)
            for block in corpus.vocabulary("word")
        ]
    )
    in_vocabulary, doubtful = set(columns[columns >= 0].tolist()), []
    for i, token in enumerate(sought):
        is_absent = token and places[token] not in in_vocabulary
        if is_absent and (doubt := why_not_zero(words[i], text.settings)):
            if strict:
                raise UnknownWordError(doubt)
            sought[i] = None
            doubtful.append(words[i])
    note_absent(doubtful, "frequency")
    labels, sizes, table = _tallies(corpus, settings, columns, len(places))
    records = []
    for row in places_of_splits(labels, splits):
        found = [int(table[row, places[token]]) if token else None for token in sought]
        records += _records(name, labels[row], words, found, int(sizes[row]))
    return records, descriptions.source(name, text, settings.record())


def _tallies(
    corpus: StoredCorpus, settings: CountSettings, columns: NDArray[Any], width: int
) -> tuple[list[str], NDArray[np.int64], NDArray[np.int64]]:
    """The labels of the splits, their tokens, and a row of frequencies for each."""
    if settings == CountSettings(stem=settings.stem, lemmatise=settings.lemmatise):
        frequencies = np.concatenate(list(corpus.vocabulary("frequency")))
        table = np.zeros((1, width), np.int64)
        np.add.at(table[0], columns[columns >= 0], frequencies[columns >= 0])
        return ["all"], np.array([corpus.size]), table
    if corpus.is_ngrams:
        raise SettingError("N-grams hold no running text; count them so, and ask those counts.")
    from corpusstore.matrix.count.tallies import tally

    return tally(corpus, settings, columns, width)


def _records(
    name: str, split: str, words: Sequence[str], found: Sequence[int | None], tokens: int | None
) -> Records:
    return [
        {
            "corpus": name,
            "split": split,
            "word": word,
            "frequency": count,
            "per_million": count * 1e6 / tokens if tokens and count is not None else math.nan,
            "tokens": tokens,
        }
        for word, count in zip(words, found, strict=True)
    ]

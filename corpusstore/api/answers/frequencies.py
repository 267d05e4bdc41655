"""How often words occur, in all and per million tokens."""

import math
from collections.abc import Sequence

import numpy as np

from corpusstore.api.answers.records import Records, at, known
from corpusstore.api.answers.words import look_up, note_absent
from corpusstore.errors import SelectionError
from corpusstore.matrix.counts import SplitMatrix
from corpusstore.matrix.labels import Labels
from corpusstore.text.corpus import StoredCorpus
from corpusstore.vectors.space import Space


def in_splits(
    name: str, labels: Labels, splits: Sequence[SplitMatrix | Space], words: Sequence[str]
) -> Records:
    """A word that the counts do not hold has no frequency, which is not to say that it is 0."""
    targets = look_up(labels, words)
    records = []
    for split in splits:
        if split.frequencies.max() < 0:
            raise SelectionError(f"{name} was imported without frequencies; ask a counted corpus.")
        found = known(at(split.frequencies, targets))
        tokens = split.layout.get("tokens") if isinstance(split, SplitMatrix) else None
        records += _records(name, split.label, words, found, tokens)
    absent = [words[i] for i in np.flatnonzero(targets < 0).tolist()]
    note_absent(absent, f"frequency in {name}, whose counts leave out rare words,")
    return records


def in_corpus(name: str, corpus: StoredCorpus, words: Sequence[str]) -> Records:
    """From the corpus's own vocabulary, which holds every word."""
    spelled = list(map(corpus.normaliser.word, words))
    found = dict.fromkeys(spelled, 0)
    for block in zip(corpus.vocabulary("word"), corpus.vocabulary("frequency"), strict=True):
        pairs = zip(*(each.tolist() for each in block), strict=True)
        found |= {word: count for word, count in pairs if word in found}
    return _records(name, "all", words, [found[word] for word in spelled], corpus.size)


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

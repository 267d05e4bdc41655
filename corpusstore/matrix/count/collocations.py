"""Finding phrases: sequences of words that occur together far more often than by chance."""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpusstore.compute.run import Run
from corpusstore.matrix.count.frequent import common_words, open_run, text_sources
from corpusstore.matrix.count.ngram_counts import NgramCounter
from corpusstore.matrix.count.sources import CountSource, select
from corpusstore.matrix.count.window import Ids
from corpusstore.settings import NONE, CountSettings, PhraseSettings, Resources
from corpusstore.settings.counting import MAX_SPLITS
from corpusstore.text.corpus import StoredCorpus

Values = NDArray[np.float64]

MAX_WORDS = 4
# By default a phrase occurs once in a million tokens, and so many times in any case.
_TOKENS_PER_USE, _LEAST_USES = 1_000_000, 10
# Words that take over this share of the tokens are mostly function words, which make "such as" and
# "has been". A phrase starts or ends with one only at a higher NPMI, as "united states" may.
_COMMON_WORD_SHARE, _THRESHOLD_BESIDE_COMMON_WORDS = 0.002, 0.7
# A phrase is only a fragment if this share of its uses lies within one longer phrase.
_FRAGMENT_SHARE = 0.8


class Collocation(NamedTuple):
    phrase: str
    frequency: int
    npmi: float
    local_mi: float


def phrases_of(
    corpus: StoredCorpus, wanted: PhraseSettings, resources: Resources
) -> list[Collocation]:
    reading = CountSettings.among(wanted.keywords())
    with open_run(corpus, resources, "phrases") as run:
        sources, _ = select([corpus], reading, map)
        return find_phrases(sources, reading, wanted, run)


def find_phrases(
    sources: Sequence[CountSource], settings: CountSettings, wanted: PhraseSettings, run: Run
) -> list[Collocation]:
    """The phrases of all splits together, by falling local mutual information."""
    tokens = sum(source.size for source in sources)
    least = wanted.min_frequency or max(tokens // _TOKENS_PER_USE, _LEAST_USES)
    unjoined = settings.with_changes(phrases=NONE, delete=NONE, subsample=NONE)
    if (scope := common_words(sources, unjoined, least, run)) is None:
        return []
    labels, shares = scope.words.labels, scope.words.shares
    as_one = np.zeros(MAX_SPLITS, np.int64)
    counter = NgramCounter(
        text_sources(scope), len(labels), np.array([least]), as_one, ends_at_pauses=True
    )
    counter.count(MAX_WORDS, run)
    is_word = np.array([_is_word(label) for label in labels])
    is_number = np.array([label.isdigit() for label in labels])
    is_common = shares > _COMMON_WORD_SHARE

    found: list[Collocation] = []
    # For each frequent n-gram, the frequency of the commonest phrase that holds it.
    within = [np.zeros(len(level.keys), np.int64) for level in counter.levels]
    for order in range(MAX_WORDS, 1, -1):
        frequencies = counter.levels[order - 2].frequencies
        words = counter.words(order, np.arange(len(frequencies)))
        observed = frequencies / tokens
        pmi = np.log(observed / _expected(counter, words, observed, shares, tokens))
        npmi = pmi / -np.log(observed)
        is_phrase = npmi >= wanted.threshold
        ends = words[:, [0, -1]]
        is_phrase &= ~is_common[ends].any(axis=1) | (npmi >= _THRESHOLD_BESIDE_COMMON_WORDS)
        is_phrase &= is_word[ends].all(axis=1) & (is_word | is_number)[words].all(axis=1)
        is_phrase &= within[order - 2] < _FRAGMENT_SHARE * frequencies
        for length in range(2, order):
            for start in range(order - length + 1):
                places = counter.places(words[is_phrase, start : start + length])
                own = frequencies[is_phrase][places >= 0]
                np.maximum.at(within[length - 2], places[places >= 0], own)
        texts = (" ".join(map(labels.__getitem__, row)) for row in words[is_phrase].tolist())
        columns = (each[is_phrase].tolist() for each in (frequencies, npmi, frequencies * pmi))
        found += map(Collocation, texts, *columns)
    return sorted(found, key=lambda each: (-each.local_mi, each.phrase))


def _is_word(label: str) -> bool:
    """Some tokenisers keep punctuation as tokens, or spaces within them."""
    return any(map(str.isalpha, label)) and " " not in label


def _expected(
    counter: NgramCounter, words: Ids, observed: Values, shares: Values, tokens: int
) -> Values:
    """The share that each n-gram would have if it were two independent parts, for the cut into
    parts that gives the highest. So a phrase is as strong as its weakest link."""

    def share_of(part: Ids) -> Values:
        if part.shape[1] == 1:
            return shares[part[:, 0]]
        frequencies = np.append(counter.levels[part.shape[1] - 2].frequencies, 0)
        # A part may start beyond the end of a sample, and so be counted less than the whole.
        return np.maximum(frequencies[counter.places(part)] / tokens, observed)

    cuts = range(1, words.shape[1])
    return reduce(np.maximum, (share_of(words[:, :cut]) * share_of(words[:, cut:]) for cut in cuts))

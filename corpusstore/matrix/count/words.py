"""The words of a count: which are targets and contexts, and what number each token gets."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, compress

import numpy as np
from numpy.typing import NDArray

from corpusstore.errors import SettingError
from corpusstore.matrix.count.window import Ids, Window
from corpusstore.matrix.labels import with_sides
from corpusstore.settings import NONE, CountSettings, FoundPhrases, Size, option
from corpusstore.text.corpus import NO_WORD, StoredCorpus
from corpusstore.text.forms import Forms
from corpusstore.text.phrases import phrase_labels

Integers = NDArray[np.int64]


class NoWordsError(SettingError):
    """No word is frequent enough to be counted."""


@dataclass(frozen=True)
class Translation:
    """For each word of a corpus, each phrase, and lastly for `NO_WORD`: its number in the count,
    and the chance that a token of it stays in the text. None changes nothing."""

    numbers: Ids | None = None
    survival: NDArray[np.float32] | None = None

    def __call__(self, tokens: Ids) -> Ids:
        return tokens if self.numbers is None else self.numbers.take(tokens, mode="clip")


@dataclass(frozen=True)
class CountedWords:
    """`labels` and `shares` (of all tokens) run as far as any word is a target or a context."""

    window: Window
    labels: list[str]
    shares: NDArray[np.float64]
    translations: list[Translation]
    included: Integers = field(default_factory=lambda: np.empty(0, np.int64))

    @property
    def targets(self) -> list[str]:
        return [self.labels[number] for number in self.window.rows.tolist()]

    @property
    def contexts(self) -> list[str]:
        words = self.labels[: self.window.contexts]
        return words if self.window.stride == 1 else with_sides(words)


def as_stored(corpus: StoredCorpus, settings: CountSettings) -> CountedWords:
    """The top of a corpus's own ranking. Reads no more of its vocabulary than that."""
    most = max(
        _limit(each, corpus.vocabulary_size) for each in (settings.targets, settings.contexts)
    )
    frequencies = corpus.commonest(most, "frequency")
    targets, contexts = _sizes(frequencies, corpus.size, settings)
    window = Window(settings, np.arange(targets), contexts, corpus.vocabulary_size)
    shares = frequencies[: window.words] / corpus.size
    return CountedWords(window, corpus.commonest(window.words).tolist(), shares, [Translation()])


def ranked_anew(
    corpora: Sequence[StoredCorpus],
    counted: Sequence[Integers],
    tokens: int,
    settings: CountSettings,
    form: Forms | None,
    phrases: list[str],
) -> CountedWords:
    """The words of `corpora` and the joined `phrases`, whose frequencies among the `tokens` that
    count are `counted`."""
    normaliser = corpora[0].normaliser
    listed = {
        name: {normaliser.word(word) for word in words}
        for name in ("delete", "include")
        if (words := settings.words(name)) is not None
    }
    if settings.phrases != NONE and not isinstance(settings.phrases, FoundPhrases):
        pairs = zip(corpora, counted, strict=True)
        if not any(own[corpus.vocabulary_size :].any() for corpus, own in pairs):
            raise SettingError("No phrase of the --phrases list is in the corpus; check it.")
    merged = MergedWords(corpora, form, phrases)
    unwanted = listed.get("delete", set())
    if phrases:
        unwanted = unwanted | phrase_labels(settings.words("delete") or (), normaliser, form)
    deleted = [numbers_among(chain(_blocks(each), [phrases]), unwanted) for each in corpora]
    frequencies = np.zeros(merged.size, np.int64)
    for numbers, own, gone in zip(merged.numbers, counted, deleted, strict=True):
        np.add.at(frequencies, numbers, own)
        np.subtract.at(frequencies, numbers[gone], own[gone])
        tokens -= int(own[gone].sum())
    wanted = list(listed.get("include", ()))
    wanted = form(wanted) if form else wanted
    if phrases:
        # A list is cut at its spaces if most lines have one, so a phrase may come as its words.
        known = set(wanted)
        wanted += [label for label in phrases if known.issuperset(label.split(" "))]
        wanted += phrase_labels(settings.words("include") or (), normaliser, form)
    included = numbers_among(merged.blocks(), set(wanted))
    for name, found in (("delete", np.concatenate(deleted)), ("include", included)):
        if name in listed and not len(found):
            raise SettingError(f"No word of the {option(name)} list is in the corpus; check it.")
    included = included[frequencies[included] > 0]

    descending = -np.sort(-frequencies)
    targets, contexts = _sizes(descending, tokens, settings)
    common = max(targets, contexts)
    chosen, labels = _ranking(merged, frequencies, descending[common - 1], common, included)
    is_included = np.isin(chosen, included)
    rows = np.flatnonzero(is_included | (np.arange(len(chosen)) < targets))

    # Rarer words are numbered too, in any order: margins are summed over them all.
    ranks = np.full(merged.size, NO_WORD, np.uint32)
    ranks[chosen] = np.arange(len(chosen))
    ranks[ranks == NO_WORD] = np.arange(len(chosen), merged.size)
    translations = [
        Translation(
            np.append(ranks[numbers], np.uint32(NO_WORD)),
            _survival(frequencies[numbers], gone, tokens, settings),
        )
        for numbers, gone in zip(merged.numbers, deleted, strict=True)
    ]
    window = Window(settings, rows, contexts, merged.size)
    shares = frequencies[chosen] / tokens
    return CountedWords(window, labels, shares, translations, np.flatnonzero(is_included[rows]))


def target_forms(corpora: Sequence[StoredCorpus], words: CountedWords) -> Iterator[tuple[str, int]]:
    """Each word of the corpora whose stem or lemma is a target, with that target's number."""
    for corpus, translation in zip(corpora, words.translations, strict=True):
        start = 0
        for block in corpus.vocabulary("word"):
            numbers = translation(np.arange(start, start + len(block), dtype=np.uint32))
            rows = words.window.row_numbers.take(numbers, mode="clip")
            yield from zip(block[rows >= 0].tolist(), rows[rows >= 0].tolist(), strict=True)
            start += len(block)


def _ranking(
    merged: "MergedWords", frequencies: Integers, least: int, common: int, included: Integers
) -> tuple[Integers, list[str]]:
    """The `common` commonest words, which occur `least` times or more, and then the rest of those
    `included`: their numbers and spellings, by falling frequency and then by code point."""
    candidates = np.union1d(np.flatnonzero(frequencies >= least), included)
    keys = list(zip((-frequencies[candidates]).tolist(), merged.words(candidates), strict=True))
    order = np.array(sorted(range(len(keys)), key=keys.__getitem__))
    order = order[np.isin(candidates[order], included) | (np.arange(len(order)) < common)]
    return candidates[order], [keys[i][1] for i in order.tolist()]


def _survival(
    frequencies: Integers, deleted: Integers, tokens: int, settings: CountSettings
) -> NDArray[np.float32] | None:
    if settings.delete == NONE and settings.subsample == NONE:
        return None
    survival = np.ones(len(frequencies) + 1, np.float32)
    if settings.subsample != NONE:
        expected = float(settings.subsample) * tokens
        survival[:-1] = np.sqrt(expected / np.maximum(frequencies, expected))
    survival[deleted] = 0
    return survival


class MergedWords:
    """The distinct forms of the words of some corpora, and each corpus's numbers for its own.

    `phrases` follow each corpus's words, and are forms already.
    """

    def __init__(
        self, corpora: Sequence[StoredCorpus], form: Forms | None, phrases: Sequence[str] = ()
    ) -> None:
        self._corpus, self._lexicon = corpora[0], None
        if form is None and not phrases and len({corpus.result.key for corpus in corpora}) == 1:
            self.size = self._corpus.vocabulary_size
            self.numbers = [np.arange(self.size, dtype=np.uint32)] * len(corpora)
            return
        # A dict of web text's words would take gigabytes, so this is a compiled table. It is
        # imported here because queries that merge no words should not wait for Numba.
        from corpusstore.text.lexicon import Lexicon, find_strings, padded

        self._lexicon = lexicon = Lexicon()

        def number(words: Sequence[str]) -> Ids:
            text = padded("\n".join(words).encode())
            return lexicon.number(text, find_strings(text, b"\n"))

        self.numbers = []
        for corpus in corpora:
            blocks = chain(map(form or list, _blocks(corpus)), [phrases])
            self.numbers.append(np.concatenate([number(each) for each in blocks if each]))
        self.size = lexicon.size

    def blocks(self) -> Iterator[list[str]]:
        if self._lexicon is None:
            yield from _blocks(self._corpus)
            return
        offsets = self._lexicon.offsets
        for start in range(0, self.size, 1 << 16):
            text = self._lexicon.arena[offsets[start] : offsets[min(start + (1 << 16), self.size)]]
            yield text.tobytes().decode().split("\n")[:-1]

    def words(self, rising: Integers) -> list[str]:
        found: list[str] = []
        start = 0
        for block in self.blocks():
            own = rising[len(found) : np.searchsorted(rising, start + len(block))] - start
            found += [block[i] for i in own.tolist()]
            start += len(block)
            if len(found) == len(rising):
                break
        return found


def _blocks(corpus: StoredCorpus) -> Iterator[list[str]]:
    return (block.tolist() for block in corpus.vocabulary("word"))


def numbers_among(blocks: Iterator[list[str]], words: Collection[str]) -> Integers:
    """The numbers of `words` in a vocabulary."""
    found: list[int] = []
    start = 0
    for block in blocks if words else ():
        found += compress(range(start, start + len(block)), map(words.__contains__, block))
        start += len(block)
        if len(found) == len(words):
            break
    return np.array(found, np.int64)


def _limit(limit: Size | None, size: int) -> int:
    return min(size, limit) if isinstance(limit, int) else size


def _sizes(descending: Integers, tokens: int, settings: CountSettings) -> tuple[int, int]:
    """How many of the commonest words are targets, and how many are contexts."""
    assert settings.coverage is not None
    # Rounded first, so that 0.07 of 100 tokens is 7 and not 8.
    wanted = np.ceil(round(settings.coverage * tokens, 6))
    before = np.cumsum(descending) - descending
    size = int(np.count_nonzero((descending >= settings.min_count) & (before < wanted)))
    if not size:
        raise NoWordsError(
            f"No word occurs {settings.min_count:,} times (the commonest has "
            f"{descending[0]:,}); lower --min-count."
        )
    return _limit(settings.targets, size), _limit(settings.contexts, size)

"""What a count reads: which tokens of which corpora, in which splits, under which words."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from corpusstore.errors import SettingError
from corpusstore.matrix.count import words
from corpusstore.matrix.count.joining import Joiner
from corpusstore.matrix.count.metadata import Codes, group_documents
from corpusstore.matrix.count.ngrams import NgramSource
from corpusstore.matrix.count.running_text import Map, TextSource
from corpusstore.matrix.count.splits import EVERYTHING, Splitter, Steps, split_labels
from corpusstore.matrix.count.words import CountedWords, Integers
from corpusstore.settings import NONE, CountSettings, option
from corpusstore.text.corpus import StoredCorpus
from corpusstore.text.forms import Forms, forms
from corpusstore.text.phrases import Phrase, listed_phrases

CountSource = TextSource | NgramSource
_CHANGING_WORDS = {"stem", "lemmatise", "phrases", "delete", "include", "subsample"}


@dataclass(frozen=True)
class Scope:
    """Sources that add up to one matrix for each of `splits`."""

    sources: list[CountSource]
    splits: list[str]
    words: CountedWords

    @classmethod
    def of(
        cls,
        sources: Sequence[CountSource],
        splits: list[str],
        settings: CountSettings,
        each: Map,
        form: Forms | None = None,
    ) -> "Scope":
        """Choose the words by their frequency in `sources`. `form` replaces the usual stemmer."""
        corpora = [source.corpus for source in sources]
        changes = settings.record().keys() & _CHANGING_WORDS
        if (
            len(sources) == 1
            and isinstance(sources[0], TextSource)
            and sources[0].is_whole
            and not changes
        ):
            chosen = words.as_stored(corpora[0], settings)
        else:
            form = form or forms(settings.record(), corpora[0].normaliser)
            phrases = listed_phrases(settings, corpora[0].normaliser, form)
            sources = [_joining(source, phrases, form) for source in sources]
            counted, tokens = zip(*(_tally(source, each) for source in sources), strict=True)
            labels = [phrase.label for phrase in phrases]
            chosen = words.ranked_anew(corpora, counted, sum(tokens), settings, form, labels)
        return cls(_translated(sources, chosen), splits, chosen)

    @classmethod
    def unranked(
        cls, corpora: Sequence[StoredCorpus], settings: CountSettings, form: Forms | None = None
    ) -> "Scope":
        """For a search, which reads the text as a count does, but may seek any word."""
        settings = replace(settings, targets=1, contexts=1, min_count=1)
        sources, splits = select(corpora, settings, map)
        if settings.subsample != NONE or settings.phrases != NONE:
            return cls.of(sources, splits, settings, map, form)
        # Nothing else depends on the frequencies in a part, which would take a scan to tally.
        texts = [_source(corpus, None, settings) for corpus in corpora]
        chosen = cls.of(texts, splits, settings, map, form).words
        return cls(_translated(sources, chosen), splits, chosen)

    @property
    def size(self) -> int:
        return sum(source.size for source in self.sources)

    @property
    def phrases(self) -> list[str]:
        """The labels of those that are joined, which every source numbers after its own words."""
        first = self.sources[0]
        return first.joiner.labels if isinstance(first, TextSource) and first.joiner else []


def _translated(sources: Sequence[CountSource], chosen: CountedWords) -> list[CountSource]:
    pairs = zip(sources, chosen.translations, strict=True)
    return [replace(source, translation=own) for source, own in pairs]


def _joining(source: CountSource, phrases: Sequence[Phrase], form: Forms | None) -> CountSource:
    if not phrases or isinstance(source, NgramSource):
        return source
    return replace(source, joiner=Joiner.of(source.corpus, phrases, form))


def _tally(source: CountSource, each: Map) -> tuple[Integers, int]:
    """The frequencies of its words and phrases, and its tokens once those are joined."""
    if isinstance(source, TextSource) and source.joiner:
        counted = source.tally(each)
        return counted[:-1], int(counted.sum())
    return source.frequencies(each), source.size


def select(
    corpora: Sequence[StoredCorpus], settings: CountSettings, each: Map
) -> tuple[list[CountSource], list[str]]:
    """The sources that `settings` ask for, and the labels of their splits."""
    check_countable(corpora, settings)
    labels = split_labels(settings.splits)
    groups: Sequence[Codes | None] = [None] * len(corpora)
    if settings.where != NONE or settings.split_by != NONE:
        named, groups = group_documents(corpora, settings)
        labels = labels if settings.split_by == NONE else named
    sources = [_source(*pair, settings) for pair in zip(corpora, groups, strict=True)]
    if not all(source.size for source in sources):
        raise SettingError(f"--where {settings.where!r} leaves nothing of one corpus; widen it.")
    sizes = _sample_sizes(sources, settings, each)
    sources = [source.sampled(size) for source, size in zip(sources, sizes, strict=True)]
    if settings.splits > min(sizes):
        raise SettingError(f"The corpus has only {min(sizes):,} tokens; use fewer --splits.")
    return [_divided(source, settings) for source in sources], labels


def check_countable(corpora: Sequence[StoredCorpus], settings: CountSettings) -> None:
    """Refuse corpora that cannot be mixed, or counted under these settings."""
    if len({corpus.normaliser.keep_case for corpus in corpora}) > 1:
        raise SettingError("Only some of these corpora keep case; ingest them alike to mix them.")
    if len({corpus.normaliser.language for corpus in corpora}) > 1:
        raise SettingError("These corpora differ in their language; ingest them alike to mix them.")
    if len(corpora) > 1 and settings.subsample != NONE:
        raise SettingError("--subsample would upset a hybrid's equal shares; leave it out.")
    # Other phrases would be joined, and stored under the same key as those of the original.
    if settings.phrases != NONE and any("spelling" in (it.result.withheld or ()) for it in corpora):
        raise SettingError(
            "This text was published without its punctuation, at which --phrases must stop; "
            "use the store that it was ingested into."
        )
    if any(corpus.is_ngrams for corpus in corpora):
        for name, default, cure in (
            ("splits", 1, "use --split-by year, or --sample with several seeds"),
            ("delete", NONE, "use --stop-contexts"),
            ("subsample", NONE, "leave it out"),
            ("phrases", NONE, "leave it out"),
        ):
            if getattr(settings, name) != default:
                raise SettingError(f"{option(name)} needs running text, not n-grams; {cure}.")


def _source(corpus: StoredCorpus, groups: Codes | None, settings: CountSettings) -> CountSource:
    documents = EVERYTHING
    if groups is not None:
        starts = np.arange(len(groups)) if corpus.is_ngrams else corpus.document_starts
        documents = Steps.of(starts, groups)
    if not corpus.is_ngrams:
        return TextSource(Splitter(corpus, documents, settings.seed))
    source = NgramSource(corpus, documents, settings.seed)
    source.check(settings.window)
    return source.tallied()


def _sample_sizes(sources: Sequence[CountSource], settings: CountSettings, each: Map) -> list[int]:
    """Tokens to take from each source, so that all add the same weight of pairs."""
    available = np.array([source.size for source in sources])
    sizes = available.astype(np.float64)
    if len(sources) > 1:
        # Only hybrids need the counting kernels here, and a query should not wait for Numba.
        from corpusstore.matrix.count.chunks import pair_weight

        whole = Scope.of(sources, [], replace(settings, min_count=1, phrases=NONE), each)
        weights = np.array(
            [
                sum(each(partial(pair_weight, source, whole.words.window), source.blocks))
                for source in whole.sources
            ]
        )
        if not weights.all():
            raise SettingError("One of these corpora holds no pair of words; leave it out.")
        sizes *= weights.min() / weights
    if settings.sample != NONE:
        if int(settings.sample) > round(sizes.sum()):
            limit = "equal shares allow" if len(sources) > 1 else "there are"
            raise SettingError(f"--sample is more than the {sizes.sum():,.0f} tokens that {limit}.")
        sizes *= int(settings.sample) / sizes.sum()
    rounded = np.diff(np.round(np.cumsum(sizes)), prepend=0)
    return np.clip(rounded, 1, available).astype(np.int64).tolist()


def _divided(source: CountSource, settings: CountSettings) -> CountSource:
    if settings.splits == 1 or isinstance(source, NgramSource):
        return source
    if settings.shuffle:
        return TextSource(replace(source.splitter, shuffled=settings.splits))
    return TextSource(source.splitter.cut(settings.splits))

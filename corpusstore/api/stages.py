"""The stages. Each finds its result in the store, or computes and stores it.

They import their kernels when called, so that a query never loads Numba or Dask.
"""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, cast

from corpusstore.api.destinations import StoreLike, carry_name, destination, locate
from corpusstore.api.handles import Corpus, Counts, Factors, Handle, Vectors, Weights
from corpusstore.api.ingesting import ingest
from corpusstore.api.store import open_store
from corpusstore.errors import SelectionError, SettingError
from corpusstore.matrix.counts import StoredMatrix
from corpusstore.matrix.weights import WeightSettings
from corpusstore.search.first_use import ensure_index
from corpusstore.selection.groups import FACTOR_GROUPS, VECTOR_GROUPS
from corpusstore.selection.superseded import current_names
from corpusstore.selection.wordlists import with_word_lists
from corpusstore.settings import (
    AUTO,
    DEFAULT_RANK,
    NONE,
    CountSettings,
    PresetSettings,
    Resources,
    SvdSettings,
    ViewSettings,
    given,
    takes,
)
from corpusstore.storage import builds, names
from corpusstore.storage.kinds import CorpusResult
from corpusstore.storage.manifests import find
from corpusstore.text.corpus import StoredCorpus
from corpusstore.text.forms import forms
from corpusstore.text.languages import check_language
from corpusstore.text.settings import IngestSettings
from corpusstore.text.tokenisers import Normaliser

_BUILD_GROUPS = IngestSettings, *VECTOR_GROUPS, Resources
_CORPUS_MAKERS = "ingest() or store.corpus()"


@takes(CountSettings, Resources)
def count(
    corpus: Corpus | Sequence[Corpus],
    *,
    name: str | None = None,
    store: StoreLike | None = None,
    **settings: Any,
) -> Counts:
    """Count which words occur near which. The result goes to `store`, by default the corpus's.

    Several corpora make a hybrid, to which each adds the same weight of pairs. It is called
    `name`, by default their names joined by "+".

    >>> counts = count(wiki, window=2, splits=12)
    >>> by_decade = count(books, split_by="year:10", where="genre=novel")
    """
    from corpusstore.matrix.count import counting

    corpora = list(corpus) if isinstance(corpus, list | tuple) and corpus else [corpus]
    stored = [StoredCorpus(_require(each, Corpus, _CORPUS_MAKERS).result) for each in corpora]
    wanted, resources = _counting(stored[0], settings), Resources.among(settings)
    first, *others = cast(list[Corpus], corpora)
    if not others:
        if name is not None:
            raise SettingError("Counts go by their corpus's name; only a hybrid takes a name.")
        location = destination(first.name, first.result, store)
        result = counting.count(stored, wanted, location, resources)
        carry_name(first.name, first.result, result)
        return Counts(first.name, result)

    keys = [each.result.key for each in stored]
    if len(set(keys)) < len(keys):
        raise SettingError("A hybrid is of different corpora; name each once.")
    location = first.result.location if store is None else locate(store)
    joined = "+".join(map(_part_of_name, [first, *others]))
    binding = names.Binding(name or joined, counting.origin_of(keys))
    names.check_name(binding.name)
    # The joined name follows its corpora when they are replaced, unless a corpus itself has it.
    taken = names.current(location).get(binding.name)
    follows = binding.name == joined and not (taken and find(location, "corpus", taken))
    # So does any name of a hybrid whose text has been replaced.
    follows |= taken is not None and binding.name not in current_names(location)
    if not follows:
        names.check_free(location, binding.name, binding.key)
    result = counting.count(stored, wanted, location, resources)
    names.bind(location, binding, follows)
    return Counts(binding.name, result)


def _counting(corpus: StoredCorpus, settings: dict[str, Any]) -> CountSettings:
    return CountSettings.among(with_word_lists(settings, language=corpus.normaliser.language))


def _part_of_name(corpus: Corpus) -> str:
    """A replaced text goes by its key, so that its hybrid never takes the current one's name."""
    is_current = names.current(corpus.result.location).get(corpus.name) == corpus.key
    return corpus.name if is_current else corpus.key


def count_into(
    corpora: Sequence[Corpus], settings: dict[str, Any], into: StoreLike | None
) -> Counts:
    """`count` into another store, unless the store of `corpora` has those counts already."""
    from corpusstore.matrix.count.counting import stored_key

    if into:
        location = corpora[0].result.location
        wanted = _counting(StoredCorpus(corpora[0].result), settings)
        key = stored_key(location, [each.key for each in corpora], wanted)
        if result := find(location, "counts", key):
            return Counts("+".join(each.name for each in corpora), result)
    return count(corpora, store=into, **given(settings, CountSettings, Resources))


@takes(WeightSettings)
def weight(counts: Counts, measure: str | None = None, **settings: Any) -> Weights:
    """Counts under an association measure. Nothing is stored.

    >>> weights = weight(counts, "ppmi", smoothing=0.75)
    """
    _require(counts, Counts, "count()")
    read = with_word_lists(settings, language=Normaliser.of(counts.result.normaliser).language)
    return Weights(counts.name, counts.result, WeightSettings.among(read | {"measure": measure}))


@takes(SvdSettings, Resources)
def svd(weights: Weights, *, store: StoreLike | None = None, **settings: Any) -> Factors:
    """A truncated SVD: one that splits by metadata share, or one for each part of `splits`.

    The result goes to `store`, by default the counts'. If the splits share it, their counts go
    along, since their vectors are made from both.

    >>> vectors = svd(weights, rank=1000).vectors(power=0.25, dims=300)
    """
    _require(weights, Weights, 'weight(counts), or weight(counts, "count") for raw counts')
    return _factorise(weights, store, settings)


def _factorise(
    weights: Weights,
    store: StoreLike | None,
    settings: dict[str, Any],
    texts: Sequence[CorpusResult] = (),
) -> Factors:
    from corpusstore.api.pooling import copy_counts
    from corpusstore.svd.factorise import factorise

    matrix = StoredMatrix(weights.result, weights.weighting)
    location = destination(weights.name, weights.result, store)
    wanted = SvdSettings.among(with_word_lists(settings))
    result = factorise(matrix, wanted, location, Resources.among(settings), texts)
    if result.shared_split is not None:
        copy_counts(weights.result, location)
    carry_name(weights.name, weights.result, result)
    return Factors(weights.name, result)


@takes(*_BUILD_GROUPS, PresetSettings)
def build(
    store: StoreLike, *inputs: Any, name: str | None = None, replace: bool = False, **settings: Any
) -> Vectors:
    """From text to vectors: `ingest`, `count`, `weight` and `svd`.

    Queries take the settings of a corpus's last build for those that they leave out. A large
    corpus also gets its position index.

    >>> build("work.zarr", "wiki/*.txt.zst").neighbours("king")
    """
    settings = check_settings(settings, IngestSettings.among(settings).language)
    reading = given(settings, IngestSettings, Resources)
    corpus = ingest(store, *inputs, name=name, replace=replace, **reading)
    ensure_index(StoredCorpus(corpus.result), Resources.among(settings), is_build=True)
    counts = count(corpus, **given(settings, CountSettings, Resources))
    factors = weight_and_svd(counts, settings)
    location, now = factors.result.location, datetime.now(UTC).isoformat(timespec="microseconds")
    if location.writable:
        builds.record(location, builds.Build(factors.name, factors.key, now))
    return factors.vectors(**given(settings, ViewSettings))


@takes(*FACTOR_GROUPS, Resources, PresetSettings)
def svd_by_name(
    store: StoreLike | None, *names: str, into: StoreLike | None = None, **settings: Any
) -> tuple[Counts, Factors]:
    """`count`, `weight` and `svd` for a stored corpus, or for a hybrid of several.

    What has to be computed goes to `into`. Unlike `build`, this changes no other answer.

    >>> counts, factors = svd_by_name("work.zarr", "wiki", window=2, rank=100)
    """
    opened, settings = open_store(store), check_settings(settings)
    try:
        corpora = opened.corpora(*names)
    except SelectionError:
        # Imported and published counts have no text, so the settings choose among them.
        if len(names) != 1:
            raise
        corpora, counts = [], opened.find_counts(names[0], **given(settings, CountSettings))
    else:
        counts = count_into(corpora, settings, into)
    return counts, weight_and_svd(counts, settings, into, [each.result for each in corpora])


def check_settings(settings: dict[str, Any], language: str | None = None) -> dict[str, Any]:
    """With word lists read, and a mistake for a late stage refused before an early one starts.

    Unless the corpus's `language` is known, each stage is left to settle what `auto` means.
    """
    check_language(language or NONE)
    read = with_word_lists(settings, language=language)
    for group in _BUILD_GROUPS:
        group.among(read)
    counting = CountSettings.among(read)
    if language or AUTO not in (counting.stem, counting.lemmatise):
        forms(counting.record(), Normaliser("words", False, language or NONE))
    view, rank = ViewSettings.among(settings), SvdSettings.among(settings).rank or DEFAULT_RANK
    if (needed := view.drop + (view.dims or 1)) > rank:
        raise SettingError(f"This view needs {needed:,} components; use --rank {needed} or more.")
    return read


def weight_and_svd(
    counts: Counts,
    settings: dict[str, Any],
    store: StoreLike | None = None,
    texts: Sequence[CorpusResult] = (),
) -> Factors:
    """Weight and factorise, each with its share of `settings`.

    The default rank is raised where it would not hold the view that `settings` ask for. `texts`
    are the corpora of the counts, which may lie in another store.
    """
    from corpusstore.svd.sizes import usual_rank

    weights = weight(counts, **given(settings, WeightSettings))
    view, wanted = ViewSettings.among(settings), SvdSettings.among(settings)
    options, needed = given(settings, SvdSettings, Resources), view.drop + (view.dims or 1)
    if not wanted.rank and needed > usual_rank(counts.result, wanted.shares_space(counts.settings)):
        options["rank"] = needed if view.dims else DEFAULT_RANK
    return _factorise(weights, store, options, texts)


def _require[Made: Handle](value: Any, kind: type[Made], maker: str) -> Made:
    if not isinstance(value, kind):
        raise SettingError(f"Expected {kind.__name__}, not {type(value).__name__}; use {maker}.")
    return value

"""One space for two corpora, in which their uses of a word can be compared."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

from corpusstore.api import stages
from corpusstore.api.destinations import StoreLike
from corpusstore.api.handles import Corpus, Vectors
from corpusstore.matrix.lists import with_lists
from corpusstore.selection import descriptions
from corpusstore.selection.groups import VECTOR_GROUPS
from corpusstore.selection.outdated import has_default_rank
from corpusstore.selection.splits import places_of_splits
from corpusstore.settings import SEPARATE, CountSettings, ViewSettings, given
from corpusstore.settings.counting import DEFAULT_TARGETS
from corpusstore.storage.kinds import CorpusResult
from corpusstore.storage.manifests import find
from corpusstore.storage.results import Result
from corpusstore.svd.use_model import UseModel
from corpusstore.text.corpus import StoredCorpus
from corpusstore.vectors.change.sides import Sides
from corpusstore.vectors.groups import Groups, group
from corpusstore.vectors.windows import CountedText

# These choose a side's own tokens. The space is of the whole corpora, and of all their words.
_OF_A_SIDE = "split_by", "where", "splits", "shuffle", "seed", "sample", "subsample"
# A hybrid has no contexts by position, since each window takes another sample of its corpora.
_NOT_JOINT = *_OF_A_SIDE, "space", "keep", "positions"
# A word of the space may rank far lower in one corpus than in both, so that many times as many of
# that corpus's words are looked up. A small corpus makes a small space even with a large one, whose
# words must still be found, so it counts as one of the default size.
_LOOKED_UP = 4


@dataclass(frozen=True)
class CorpusSide:
    """One split of a corpus, and the settings of the vectors that it has or would have."""

    corpus: Corpus
    settings: Mapping[str, Any]
    split: str

    @classmethod
    def of(cls, vectors: Vectors, split: str) -> Self:
        result, text = vectors.result, running_text(vectors.result)
        assert text is not None
        grouping = {name: vectors.settings.get(name) for name in _OF_A_SIDE}
        rank = {"rank": None} if has_default_rank(result) else {}
        settings = with_lists(result) | grouping | rank | asdict(vectors.view)
        return cls(Corpus(vectors.name, text), given(settings, *VECTOR_GROUPS), split)

    @property
    def own(self) -> dict[str, Any]:
        return {name: self.settings[name] for name in _OF_A_SIDE if name in self.settings}

    @property
    def source(self) -> str:
        return descriptions.source(self.corpus.name, self.corpus.result, self.own)

    @property
    def text(self) -> StoredCorpus:
        return StoredCorpus(self.corpus.result)

    def groups(self, cluster: str | None) -> Groups:
        own = CountSettings.among(self.own)
        groups = group([self.text], own.split_by, own.where, cluster, own.splits)
        places_of_splits(groups.labels, [self.split])
        return groups


def running_text(result: Result) -> CorpusResult | None:
    """The one corpus from which `result` descends, if its store holds it and it is no n-grams."""
    text = find(result.location, "corpus", result.origin)
    return text if text and text.ngrams is None else None


def joint_space_serves(one: Result, other: Result, space: str | None) -> bool:
    """Whether these come from two texts, which may be factorised together."""
    are_texts = all(running_text(each) for each in (one, other))
    return are_texts and one.origin != other.origin and space != SEPARATE


def joint_space(
    a: CorpusSide,
    b: CorpusSide,
    cluster: str | None,
    store: StoreLike | None,
    resources: dict[str, Any],
) -> tuple[Vectors, Sides]:
    """The vectors of the two corpora's hybrid, under the settings on which the sides agree.

    The hybrid takes equal shares of the corpora, but all of either side's uses are compared.
    """
    agreed = {
        name: value
        for name, value in a.settings.items()
        if name not in _NOT_JOINT and b.settings.get(name) == value
    }
    groups = [each.groups(cluster) for each in (a, b)]  # Refuses a mistake before the long work.
    corpora = sorted([a.corpus, b.corpus], key=lambda corpus: corpus.name)
    counts = stages.count_into(corpora, agreed | resources, store)
    factors = stages.weight_and_svd(counts, agreed | resources, store)
    vectors = factors.vectors(**given(agreed, ViewSettings))
    both = CountedText.of(factors.result, [a.corpus.result, b.corpus.result])
    targets = _LOOKED_UP * max(len(both.labels.targets), DEFAULT_TARGETS)
    wide = replace(both.settings, min_count=1, coverage=1, targets=targets)
    texts = [CountedText(both.labels, [each.text], replace(wide, **each.own)) for each in (a, b)]
    model = UseModel.of(factors.result, vectors.view)
    return vectors, Sides.between(model, texts, groups, [a.split, b.split])

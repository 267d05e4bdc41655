"""The settings of counts."""

from dataclasses import dataclass, replace
from typing import Any, Self

from corpusstore.errors import SettingError
from corpusstore.settings.conditions import FIELDS, WHERE
from corpusstore.settings.declarations import Settings, declare
from corpusstore.settings.kinds import (
    FLAG,
    NONE,
    PHRASES,
    SIZE,
    TOKENS,
    WORDS,
    Kind,
    Size,
    choice,
    or_none,
    real,
    whole,
)
from corpusstore.settings.lists import ListLabel

DEFAULT_TARGETS = 100_000
DEFAULT_CONTEXTS = 50_000
MAX_SPLITS = 10_000
_NAME = Kind("NAME", "a name", lambda value: value.lower() if isinstance(value, str) else None)


@dataclass(frozen=True)
class CountSettings(Settings):
    """Which pairs are counted, among which words, in which splits."""

    title = "Counting"

    window: int = declare(4, whole(1, 1000), "How many tokens away a context may be.", always=True)
    side: str = declare(
        "both",
        choice("both", "left", "right", "separate"),
        "Where contexts are sought; separate keeps a column for each side.",
        always=True,
    )
    distance: str = declare(
        "flat",
        choice("flat", "linear", "harmonic"),
        "The weight of a pair at distance d: 1, window+1-d, or 1/d.",
        always=True,
    )
    min_count: int = declare(5, whole(1), "Leave out words rarer than this.", always=True)
    targets: Size | None = declare(
        None, SIZE, f"Most rows, by frequency. Default: {DEFAULT_TARGETS:,}.", always=True
    )
    contexts: Size | None = declare(
        None, SIZE, f"Most context words, by frequency. Default: {DEFAULT_CONTEXTS:,}.", always=True
    )
    coverage: float | None = declare(
        None,
        real(0.001, 1),
        "Keep the fewest words that hold this share of tokens. Lifts the two default limits.",
        always=True,
    )
    splits: int = declare(
        1, whole(1, MAX_SPLITS), "Count in this many parts of equal size.", always=True
    )
    shuffle: bool = declare(
        False, FLAG, "Deal segments out to the splits instead of cutting.", always=True
    )
    split_by: str = declare(
        NONE,
        FIELDS,
        "Make a split for each value of a metadata field. year:10 and date:month make bins.",
    )
    where: str = declare(
        NONE, WHERE, "Count only these documents. | gives alternatives, and ; joins conditions."
    )
    sample: int | str = declare(NONE, or_none(TOKENS), "Count a random sample of so many tokens.")
    subsample: float | str = declare(
        NONE,
        or_none(real(1e-12, 1)),
        "Delete a token of relative frequency f with probability 1-sqrt(X/f).",
    )
    seed: int = declare(0, whole(0), "The seed of shuffles and samples.", always=True)
    stem: str = declare(
        NONE,
        or_none(_NAME),
        "Count stems: auto for the corpus's --language, porter, or a language such as german.",
    )
    lemmatise: str = declare(
        NONE,
        or_none(_NAME),
        "Count dictionary lemmas: auto for the corpus's --language, or a code such as en or de.",
    )
    phrases: ListLabel | str = declare(
        NONE, PHRASES, "Count these phrases as single words; auto takes those that `phrases` finds."
    )
    delete: ListLabel | str = declare(
        NONE, WORDS, "Delete these words, so that windows close over them."
    )
    include: ListLabel | str = declare(NONE, WORDS, "Make these words targets, however rare.")
    ngram_scaling: str = declare(
        "ends",
        choice("ends", "paper"),
        "Take pairs from the ends of n-grams, or from all their positions as Sridharan & Murphy "
        "did, which implies --distance linear.",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        is_paper = self.ngram_scaling == "paper"
        for is_wrong, message in (
            (
                self.shuffle and self.splits == 1,
                "--shuffle deals segments out to splits, so it needs --splits N.",
            ),
            (
                self.seed and not self._is_random,
                "--seed is the seed of --shuffle, --sample or --subsample; add one of them.",
            ),
            (
                self.splits > 1 and self.split_by != NONE,
                "--splits and --split-by both make splits; give one of them.",
            ),
            (
                self.stem != NONE and self.lemmatise != NONE,
                "--stem and --lemmatise both change the words; give one of them.",
            ),
            (
                is_paper and self.distance == "harmonic",
                "--ngram-scaling paper has linear weights; leave out --distance.",
            ),
        ):
            if is_wrong:
                raise SettingError(message)
        # Settled here, so that two spellings of one count are one stored result.
        settled = {
            "targets": self.targets or ("all" if self.coverage else DEFAULT_TARGETS),
            "contexts": self.contexts or ("all" if self.coverage else DEFAULT_CONTEXTS),
            "coverage": self.coverage or 1.0,
            "distance": "linear" if is_paper else self.distance,
        }
        for name, value in settled.items():
            object.__setattr__(self, name, value)

    @property
    def _is_random(self) -> bool:
        return self.shuffle or self.sample != NONE or self.subsample != NONE

    def with_changes(self, **changes: Any) -> Self:
        """Like `replace`, but the seed goes if nothing is left for it to decide."""
        changed = replace(self, seed=0, **changes)
        return replace(changed, seed=self.seed) if changed._is_random else changed

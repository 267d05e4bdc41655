"""The analyses that a pipeline can name: what each reads, takes and gives."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import pandas as pd

from corpusstore.errors import SettingError
from corpusstore.settings import NONE
from corpusstore.settings.conditions import FIELDS
from corpusstore.settings.kinds import TEXT, Kind, choice, real, whole
from corpusstore.study import (
    changes,
    components,
    corpora,
    noise,
    overlap,
    summaries,
    word_questions,
)
from corpusstore.study.grids import (
    SETTINGS,
    Point,
    at_key,
    format_value,
    label_of,
    read_values,
    unknown_name_error,
)
from corpusstore.tasks.sweeps import AXES

GridAxes = Mapping[str, list[Any]]
AnalysisOptions = dict[str, Any]


def _parse_ratios(value: Any) -> list[float] | None:
    parsed = [real(0, 100).parse(each) for each in (value if isinstance(value, list) else [value])]
    return sorted(set(parsed)) if 0 < len(parsed) <= 20 and None not in parsed else None


def _parse_patterns(value: Any) -> list[str] | None:
    patterns = value if isinstance(value, list) else [value]
    return list(dict.fromkeys(patterns)) if {*map(type, patterns)} == {str} else None


def _parse_pairs(value: Any) -> list[tuple[str, ...]] | None:
    rows = value if isinstance(value, list) else [value]
    are_pairs = all(isinstance(row, list) and list(map(type, row)) == [str, str] for row in rows)
    return list(dict.fromkeys(map(tuple, rows))) if rows and are_pairs else None


_PAIRS = Kind("X", "a list of pairs of words, as in [[war, peace]]", _parse_pairs)
_WORDS = Kind("X", "a list of words, with numbers in quotes", _parse_patterns)
_PATTERNS = Kind("X", "a list of words or patterns, with numbers in quotes", _parse_patterns)
_LABEL = Kind("X", "a split's label", lambda it: str(it) if isinstance(it, str | int) else None)


def _parse_two_labels(value: Any) -> list[str] | None:
    labels = list(map(_LABEL.parse, value)) if isinstance(value, list) else []
    return labels if len(labels) == 2 and None not in labels else None


_TWO_LABELS = Kind("X", "a list of two splits' labels", _parse_two_labels)


def _needs_nothing(*_: Any) -> None:
    pass


def _needs_dims(options: AnalysisOptions, axes: GridAxes, points: Sequence[Point]) -> None:
    if "dims" not in axes:
        raise SettingError("this analysis looks over dims; give the grid several values of it.")


def _needs_views(options: AnalysisOptions, axes: GridAxes, points: Sequence[Point]) -> None:
    if not all(any(len(each) > 1 for each in point.views.values()) for point in points):
        raise SettingError("there is nothing to choose; give dims, power or drop several values.")


def _needs_along(options: AnalysisOptions, axes: GridAxes, points: Sequence[Point]) -> None:
    if options.get("along") not in axes or len(axes.keys() & AXES) < 2:
        raise SettingError("sweep two of dims, power and drop, and name one of them as `along`.")


def _needs_pairs(options: AnalysisOptions, axes: GridAxes, points: Sequence[Point]) -> None:
    between = options.get("between", "")
    if len(values := axes.get(between, [])) < 2:
        names = ", ".join(name for name in axes if axes[name][1:]) or "none"
        raise SettingError(f"give `between` an axis with several values; the grid has: {names}.")
    if "against" in options:
        value = (
            read_values(between, options["against"]) if between in SETTINGS else options["against"]
        )
        if value not in values:
            raise unknown_name_error(
                f"value of {between} to test against, called", value, map(format_value, values)
            )
        options["against"] = label_of(value, values)
    splits = {_splits(point) for point in points}
    if len(splits) > 1 or splits == {(1, NONE)}:
        raise SettingError("paired tests need the same several splits throughout; set splits.")


def _needs_one_svd(options: AnalysisOptions, axes: GridAxes, points: Sequence[Point]) -> None:
    is_plain = all(_splits(p) == (1, NONE) and p.settings.get("svd", True) for p in points)
    keeps_all = all(point.settings.get("keep", NONE) == NONE for point in points)
    if not (is_plain and keeps_all) or axes.keys() & AXES:
        raise SettingError("this analysis takes one view of an SVD, without splits or keep.")


def _needs_one_view(options: AnalysisOptions, axes: GridAxes, points: Sequence[Point]) -> None:
    if axes.keys() & AXES or not all(point.settings.get("svd", True) for point in points):
        raise SettingError("this analysis takes one view of an SVD.")


def _needs_options(*names: str) -> Callable[[AnalysisOptions, GridAxes, Sequence[Point]], None]:
    """The check of a question about words, which takes one view of any splits."""

    def check(options: AnalysisOptions, axes: GridAxes, points: Sequence[Point]) -> None:
        if lacking := [name for name in names if name not in options]:
            raise SettingError(f"give this analysis {' and '.join(lacking)}.")
        _needs_one_view(options, axes, points)

    return check


def _splits(point: Point) -> tuple[int, str]:
    return point.settings.get("splits", 1), point.settings.get("split_by", NONE)


@dataclass(frozen=True)
class Analysis:
    """A function that gives a table, indexed by corpus, the grid's axes and its own `keys`.

    It `reads` a Dataset of scores, or at each point a list of each corpus's counts, vectors, or
    vectors with the views to sweep. The axes in `uses`, and the one that is tested, leave the
    index. `values` can be drawn, by default the first. The report lays `spread` across columns.
    Raise `version` when its numbers change, so that stored tables are made again.
    """

    function: Callable[..., pd.DataFrame]
    reads: Literal["scores", "counts", "vectors", "sweep"]
    about: str
    values: tuple[str, ...]
    keys: tuple[str, ...] = ("task",)
    uses: tuple[str, ...] = ()
    options: Mapping[str, Kind] = field(default_factory=dict)
    files: Mapping[str, tuple[Callable[[str], Any], str]] = field(default_factory=dict)
    check: Callable[[AnalysisOptions, GridAxes, Sequence[Point]], None] = _needs_nothing
    spread: tuple[str, ...] = ()
    min_corpora: int = 1
    version: int = 1

    @property
    def takes_tasks(self) -> bool:
        return self.reads == "scores" or "task" in self.keys

    def parse_options(
        self, written: AnalysisOptions, axes: GridAxes, points: Sequence[Point], key: str
    ) -> AnalysisOptions:
        """The parsed options, if they and the grid suit this analysis."""
        kinds, options = {**self.options, **dict.fromkeys(self.files, TEXT)}, {}
        for name, value in written.items():
            with at_key(f"{key}.{name}"):
                if name not in kinds:
                    raise unknown_name_error("option", name, kinds)
                options[name] = kinds[name].read(value)
                if options[name] is None:
                    raise SettingError(f"give {kinds[name].expected}.")
        with at_key(key):
            self._check_names(axes)
            self.check(options, axes, points)
        return options

    def _check_names(self, axes: GridAxes) -> None:
        """In the table, an axis and a column of one name could not be told apart."""
        taken = {*self.keys, *(name for name in self.values if name not in SETTINGS)}
        taken |= {"coverage"} if self.reads == "scores" else set()
        if name := min(taken & axes.keys(), default=None):
            cure = f"vary it in cases, as in case: {{a: {{{name}: …}}, b: {{{name}: …}}}}"
            raise SettingError(
                f"{name} is both an axis and a column of the results; "
                f"{cure if name in SETTINGS else 'rename the axis'}."
            )

    def shape(
        self, axes: Sequence[str], options: AnalysisOptions
    ) -> tuple[list[str], tuple[str, ...]]:
        """The index of its table on a grid of these axes, and the columns that can be drawn."""
        used = {*self.uses, options.get("between")} - {options.get("along")}
        return ["corpus", *(axis for axis in axes if axis not in used), *self.keys], self.values


_ERRORS = (
    "`error` is the standard error over splits, unless they are by metadata; `low` and `high` "
    "bound a 95% interval."
)
_BY_UNIT = "In a shared space, `low` and `high` bound a 95% interval over documents or clusters."
ANALYSES = {
    "scores": Analysis(
        summaries.mean_scores, "scores", f"Mean scores. {_ERRORS}", ("score", "coverage", "tokens")
    ),
    "by-split": Analysis(
        summaries.by_split,
        "scores",
        "Each split's score. `low` and `high` bound a 95% interval.",
        ("score", "coverage", "tokens"),
        keys=("task", "split"),
    ),
    "peak": Analysis(
        summaries.peak,
        "scores",
        "The peak of each smoothed curve over dimensions, which is tuned on its own test. "
        f"`held_out` takes the dimensions that are best on the other tasks. {_ERRORS}",
        ("tuned_on_test", "held_out", "coverage", "tokens"),
        uses=("dims",),
        check=_needs_dims,
    ),
    "best": Analysis(
        summaries.best,
        "scores",
        "Each curve at the other view settings that give it the highest peak, which are tuned on "
        f"its own test. `held_out` takes those that are best on the other tasks. {_ERRORS}",
        ("tuned_on_test", "held_out", "coverage", "tokens"),
        uses=AXES,
        options={"along": choice(*AXES)},
        check=_needs_along,
    ),
    "top-mean": Analysis(
        summaries.top_mean,
        "scores",
        "The mean of the best few scores over dimensions, which is tuned on its own test. "
        "`held_out` takes the dimensions that are best on the other tasks.",
        ("tuned_on_test", "held_out"),
        uses=("dims",),
        options={"n": whole(1)},
        check=_needs_dims,
        spread=("corpus", "tuned_on_test", "held_out"),
    ),
    "mean-rank": Analysis(
        summaries.mean_rank,
        "scores",
        "Each task ranks all points together, 1 for the best. `error` is the standard error of a "
        "point's rank over the tasks.",
        ("mean_rank", "tokens"),
        keys=(),
    ),
    "paired-tests": Analysis(
        summaries.paired_tests,
        "scores",
        "Student's two-tailed t of `first` less `second`, paired by split. `choice` says how each "
        "side's view was chosen, and `holm` adjusts p for all tests of one choice.",
        ("difference", "t", "score"),
        keys=("task", "choice", "first", "second"),
        uses=AXES,
        options={"between": TEXT, "against": Kind("X", "a value of the axis", lambda value: value)},
        check=_needs_pairs,
    ),
    "held-out": Analysis(
        summaries.held_out,
        "sweep",
        "The view is chosen on the test itself, on the other tasks, or on the test's other items. "
        "Only the last two scores are fair estimates.",
        ("score",),
        keys=("task", "choice"),
        check=_needs_views,
    ),
    "corpus-facts": Analysis(
        corpora.corpus_facts,
        "counts",
        "Sizes, and the share of tokens that the vocabulary covers.",
        ("tokens", "vocabulary", "coverage", "cells"),
        keys=(),
    ),
    "word-frequency": Analysis(
        corpora.word_frequency,
        "counts",
        "Occurrences of a task's words in a million tokens: their mean and median.",
        ("per_million", "median", "coverage"),
    ),
    "frequency": Analysis(
        corpora.frequency,
        "counts",
        "Occurrences in a million tokens. `low` and `high` bound a 95% interval over documents.",
        ("per_million", "frequency", "documents", "dispersion"),
        keys=("word", "split"),
        options={"words": _PATTERNS, "n": whole(1), "ngrams": whole(1)},
    ),
    "keywords": Analysis(
        corpora.keywords,
        "counts",
        "The words that each split uses most beyond the rest of its corpus, or beyond `against`.",
        ("keyness", "log_ratio", "log_likelihood", "simple_maths"),
        keys=("split", "place"),
        options={"n": whole(1, 1000), "against": _LABEL},
        spread=("split", "word"),
    ),
    "compare": Analysis(
        changes.compare,
        "vectors",
        "The words whose use differs most. `low` and `high` bound a 95% interval, and `q` adjusts "
        "`p` for all words. The unit of chance is the document, unless `cluster` names a field.",
        ("distance",),
        keys=("word",),
        options={"splits": _TWO_LABELS, "words": _PATTERNS, "n": whole(1), "cluster": FIELDS},
        check=_needs_one_view,
    ),
    "phrases": Analysis(
        corpora.phrases,
        "counts",
        "The sequences of words that most belong together.",
        ("local_mi", "frequency", "npmi"),
        keys=("place",),
        options={"n": whole(1, 10_000), "min_frequency": whole(1)},
    ),
    "similarity": Analysis(
        word_questions.similarity,
        "vectors",
        f"The similarity of each pair of words. {_BY_UNIT}",
        ("similarity",),
        keys=("pair", "split"),
        options={"pairs": _PAIRS, "cluster": FIELDS},
        check=_needs_options("pairs"),
    ),
    "text-similarity": Analysis(
        word_questions.text_similarity,
        "vectors",
        "The cosine of each pair of sentences, and the share of each one that has vectors.",
        ("similarity",),
        keys=("pair", "split"),
        files={"texts": (word_questions.read_texts, "")},
        check=_needs_options("texts"),
    ),
    "neighbours": Analysis(
        word_questions.neighbours,
        "vectors",
        "The words that are nearest in meaning.",
        ("similarity",),
        keys=("word", "split", "place"),
        options={"words": _WORDS, "n": whole(1, 1000), "cluster": FIELDS},
        check=_needs_options("words"),
        spread=("split", "neighbour"),
    ),
    "axis": Analysis(
        word_questions.axis,
        "vectors",
        f"Each word's cosine with the axis from `minus` to `plus`. {_BY_UNIT}",
        ("position",),
        keys=("word", "split"),
        options={"words": _WORDS, "plus": _WORDS, "minus": _WORDS, "cluster": FIELDS},
        check=_needs_options("words", "plus", "minus"),
    ),
    "weat": Analysis(
        word_questions.weat,
        "vectors",
        f"The Word Embedding Association Test, with a one-sided p over the words. {_BY_UNIT}",
        ("effect_size", "p"),
        keys=("split",),
        options={**dict.fromkeys("xyab", _WORDS), "cluster": FIELDS},
        check=_needs_options(*"xyab"),
    ),
    "regress": Analysis(
        word_questions.regress,
        "vectors",
        "The debiased squared distance by which each term moves a word's uses. `low` and `high` "
        "bound a 95% interval over documents or clusters.",
        ("effect", "p"),
        keys=("word", "covariate", "term"),
        options={"words": _WORDS, "fields": FIELDS, "cluster": FIELDS},
        check=_needs_options("words", "fields"),
    ),
    "noise": Analysis(
        noise.noise,
        "vectors",
        "Noise is added to the vectors at each `ratio` to the signal, and the SVD is taken again.",
        ("score",),
        keys=("ratio", "sweep", "task", "value"),
        options={
            "ratios": Kind("X", "up to 20 numbers from 0 to 100", _parse_ratios),
            "directions": whole(1),
            "words": whole(2),
            "seed": whole(0),
        },
        check=_needs_one_svd,
        version=2,
    ),
    "components": Analysis(
        components.components,
        "vectors",
        "The contexts that load most on each component, whatever their sign.",
        ("loading",),
        keys=("component", "contexts", "place"),
        options={"n": whole(1, 100)},
        check=_needs_one_svd,
        spread=("place", "word"),
    ),
    "overlap": Analysis(
        overlap.overlap,
        "vectors",
        "The share of the `other` model's variance that a corpus's model explains, by "
        "cross-validated ridge regression, and an Isomap of those shares.",
        ("overlap", "isomap_1", "isomap_2"),
        keys=("group", "other"),
        files={"norms": (overlap.read_norms, overlap.NORMS)},
        check=_needs_one_svd,
        spread=("other", "overlap"),
        min_corpora=2,
    ),
}

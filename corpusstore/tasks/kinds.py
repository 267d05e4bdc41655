"""The kinds of task: how each is read and scored."""

from collections.abc import Callable
from dataclasses import dataclass

from corpusstore.settings.declarations import Settings, declare
from corpusstore.settings.kinds import ENCODING, choice, whole
from corpusstore.settings.scoring import ScoreSettings
from corpusstore.tasks import intervals, layouts, scorers
from corpusstore.tasks.item_scores import ItemScorer
from corpusstore.tasks.task import Task
from corpusstore.vectors.space import Numbers


@dataclass(frozen=True)
class TaskKind:
    """A file's `layout` gives the items, and the `scorer` gives each item its credit.

    A scorer is given the products of all the task's words or, `within_items`, only those of each
    item's first word with its others. Without one, each question meets the whole vocabulary.
    The `estimate` is the score and its interval. It also gets the `groups`, if the kind has any,
    which number the items that succeed or fail together. `truth` says what `Task.truth` holds.
    """

    layout: Callable[[layouts.TaskFile], layouts.TaskItems]
    scorer: Callable[[Task, ScoreSettings], ItemScorer] | None
    within_items: bool = False
    estimate: Callable[..., intervals.Estimate] = intervals.proportion
    groups: Callable[[Task], Numbers] | None = None
    truth: str = "category"
    measure: str = "accuracy"

    @property
    def needs_every_word(self) -> bool:
        return self.scorer is None

    @property
    def is_rated(self) -> bool:
        """Whether items get cosines, and the score is their rank correlation with ratings."""
        return self.truth == "rating"


def _by_category(task: Task) -> Numbers:
    return task.categories[1]


TASK_KINDS = {
    "choice": TaskKind(layouts.choices, scorers.choice, within_items=True),
    # Most pairs beat nearly every control, and a few fail badly.
    "distance": TaskKind(layouts.pairs, scorers.distance, estimate=intervals.skewed_mean),
    "categorisation": TaskKind(layouts.categories, scorers.categorisation, groups=_by_category),
    "clustering": TaskKind(
        layouts.categories, scorers.clustering, groups=_by_category, measure="purity"
    ),
    "similarity": TaskKind(
        layouts.ratings,
        scorers.similarity,
        within_items=True,
        truth="rating",
        measure="Spearman's ρ",
    ),
    "analogy": TaskKind(
        layouts.analogies, None, groups=lambda task: task.items[:, 3], truth="section"
    ),
    "brain": TaskKind(layouts.recordings, scorers.brain, estimate=intervals.mean),
}


@dataclass(frozen=True)
class TaskSettings(Settings):
    """How a user's own task file is read. The catalog knows these of its entries."""

    title = "Task files"

    kind: str | None = declare(
        None, choice(*TASK_KINDS), "The kind of task. Default: what the file's layout shows."
    )
    block: int | None = declare(
        None, whole(2), "Words to a question or category, where the layout does not show it."
    )
    clustering: str = declare(
        "bisection", choice("direct", "bisection"), "Find clusters all at once, or by halving."
    )
    encoding: str | None = declare(None, ENCODING, "The encoding of task files. Default: utf-8.")

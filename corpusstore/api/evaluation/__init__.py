"""Loading tasks, scoring vectors on them, and keeping the scores."""

from corpusstore.api.evaluation.items import evaluate_items, item_records
from corpusstore.api.evaluation.loading import STANDARD_SUITE, load_task, load_tasks
from corpusstore.api.evaluation.scoring import GROUPS, evaluate, is_stored, scores, source_of_scores

__all__ = [
    "GROUPS",
    "STANDARD_SUITE",
    "evaluate",
    "evaluate_items",
    "is_stored",
    "item_records",
    "load_task",
    "load_tasks",
    "scores",
    "source_of_scores",
]

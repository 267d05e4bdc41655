"""Scoring vectors on tasks, and keeping the scores."""

from corpusstore.api.evaluation.items import evaluate_items
from corpusstore.api.evaluation.scoring import GROUPS, evaluate, is_stored, scores, source_of_scores

__all__ = [
    "GROUPS",
    "evaluate",
    "evaluate_items",
    "is_stored",
    "scores",
    "source_of_scores",
]

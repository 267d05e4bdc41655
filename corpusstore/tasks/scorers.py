"""How each kind of task scores its items, from the dot products of its words' vectors.

A scorer is prepared once for a task, and then called for each view with the dot products and with
the vectors' lengths, which are NaN for missing words.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpusstore.settings.scoring import ScoreSettings
from corpusstore.tasks.item_scores import TIE, ItemScorer, ItemScores
from corpusstore.tasks.task import Task, Values, lengths_from


def _cosines_with_first_word(task: Task, dots: Values, lengths: Values) -> Values:
    return dots / (lengths[task.items[:, :1]] * lengths[task.items[:, 1:]])


def _credit_with_ties(cosines: Values, right: Any) -> tuple[Values, NDArray[np.intp]]:
    """Each row's credit, and the column of one of its highest cosines.

    The credit is 1/m if the `right` column is among m columns that tie for highest, and else 0.
    """
    best = cosines >= cosines.max(axis=1, keepdims=True) - TIE
    return best[np.arange(len(best)), right] / best.sum(axis=1).clip(1), best.argmax(axis=1)


def similarity(task: Task, _: ScoreSettings) -> ItemScorer:
    """Give each rated pair its cosine."""
    return lambda dots, lengths: ItemScores(
        _cosines_with_first_word(task, dots, lengths)[:, 0].clip(-1, 1)
    )


def choice(task: Task, _: ScoreSettings) -> ItemScorer:
    """Credit a question if its answer is the option nearest to the target."""
    options = np.array(task.words, object)[task.items[:, 1:]]

    def score_items(dots: Values, lengths: Values) -> ItemScores:
        cosines = np.where(task.items[:, 1:] < 0, -2, _cosines_with_first_word(task, dots, lengths))
        credit, chosen = _credit_with_ties(cosines, 0)
        credit[np.isnan(cosines).any(axis=1)] = np.nan
        return ItemScores(credit, options[np.arange(len(options)), chosen])

    return score_items


def distance(task: Task, settings: ScoreSettings) -> ItemScorer:
    """Credit a pair with the share of control words further from its target than its partner."""
    targets, partners = task.items.T
    pairs = np.arange(len(targets))
    controls = np.ones((len(targets), len(task.words)), bool)
    controls[pairs, targets] = controls[pairs, partners] = False
    if settings.controls and settings.controls < len(task.words):
        draws = np.random.default_rng(settings.task_seed).random(controls.shape) + ~controls
        controls &= draws < np.sort(draws)[:, settings.controls, None]

    def score_items(gram: Values, lengths: Values) -> ItemScores:
        is_known, credit = np.isfinite(lengths), np.full(len(targets), np.nan)
        covered = np.flatnonzero(is_known[targets] & is_known[partners])
        cosines, usable = gram[targets[covered]], controls[covered] & is_known
        cosines /= lengths
        own = cosines[np.arange(len(covered)), partners[covered], None]
        tie = TIE * lengths[targets[covered], None]
        further, nearer, known = (
            each.sum(axis=1, dtype=np.int32)
            for each in (usable & (cosines < own - tie), usable & (cosines > own + tie), usable)
        )
        credit[covered] = (1 + (further - nearer) / np.where(known, known, np.nan)) / 2
        return ItemScores(credit)

    return score_items


def categorisation(task: Task, _: ScoreSettings) -> ItemScorer:
    """Credit a word if the nearest centre is that of the other members of its category."""
    from scipy.sparse import csr_array

    labels, categories = task.categories
    # Once each: a word that is listed twice, or shares a stem, would stay in its own centre.
    groups, listed = np.unique([categories, task.items[:, 0]], axis=1)
    starts = np.arange(len(labels) + 1)

    def score_items(gram: Values, lengths: Values) -> ItemScores:
        is_known = np.isfinite(lengths)
        members, of = listed[is_known[listed]], groups[is_known[listed]]
        indptr = np.searchsorted(of, starts)
        # A centre points where its members' sum does, so sums of dot products are enough.
        sums = csr_array((np.ones(len(of)), members, indptr), (len(labels), len(gram))) @ gram
        squares, sizes = np.bincount(of, sums[of, members], len(labels)), np.diff(indptr)
        # One category alone would be nearest whatever its vectors.
        has_centre = (sizes[categories] > 1) & (np.count_nonzero(sizes) > 1)
        covered = np.flatnonzero(has_centre & is_known[task.items[:, 0]])
        words, own = task.items[covered, 0], categories[covered]
        cosines = sums.T[words] / lengths_from(squares)
        dots, own_squares = sums[own, words], gram[words, words]
        others = lengths_from(squares[own] + own_squares - 2 * dots)
        cosines[np.arange(len(words)), own] = (dots - own_squares) / others
        cosines /= lengths[words, None]
        credit, chosen = np.full(len(categories), np.nan), np.zeros(len(categories), np.intp)
        credit[covered], chosen[covered] = _credit_with_ties(np.fmax(cosines, -2), own)
        return ItemScores(credit, labels[chosen])

    return score_items


def clustering(task: Task, settings: ScoreSettings) -> ItemScorer:
    """Credit a word if its category is the largest in its cluster."""
    from corpusstore.tasks.clustering import METHODS

    labels, categories = task.categories
    order = np.argsort(task.items[:, 0], kind="stable")

    def score_items(gram: Values, lengths: Values) -> ItemScores:
        known = order[np.isfinite(lengths[task.items[order, 0]])]
        credit, chosen = np.full(len(order), np.nan), np.zeros(len(order), np.intp)
        # One category alone would be pure whatever its vectors.
        if (count := len(np.unique(categories[known]))) > 1:
            words = task.items[known, 0]
            cosines = gram[words][:, words]
            cosines /= lengths[words]
            cosines /= lengths[words, None]
            random = np.random.default_rng(settings.task_seed)
            clusters = METHODS[str(task.clustering)](cosines, count, random)
            sizes = np.zeros((count, len(labels)))
            np.add.at(sizes, (clusters, categories[known]), 1)
            credit[known], chosen[known] = _credit_with_ties(sizes[clusters], categories[known])
        return ItemScores(credit, labels[chosen])

    return score_items


def brain(task: Task, _: ScoreSettings) -> ItemScorer:
    """Credit a participant with the share of held-out pairs that are decoded rightly."""
    from corpusstore.tasks.brain import decoder

    return decoder(task)

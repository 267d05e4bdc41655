"""The Word Embedding Association Test (Caliskan et al. 2017), in a space or in its splits."""

from __future__ import annotations

import logging
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from corpusstore.errors import SettingError
from corpusstore.queries.axes import projections
from corpusstore.queries.poles import Contrast
from corpusstore.queries.records import Record, Records
from corpusstore.tasks.intervals import student_quantile
from corpusstore.vectors.space import Dense, Space
from corpusstore.vectors.weat import partition_test

if TYPE_CHECKING:
    from corpusstore.queries.shared_splits import SharedSplits

# One word cannot stand for its list.
LEAST_WORDS = 2
_log = logging.getLogger("corpusstore")


def in_own_spaces(spaces: Sequence[Space], targets: Contrast, attributes: Contrast) -> Records:
    """A word's association is its mean cosine with one list of attributes less the other."""
    is_x, records = _is_x(targets), []
    for space in spaces:
        associations = projections(space, targets.targets, attributes.direction(space))
        is_used = ~np.isnan(associations)
        signs = _signs(is_x, is_used)
        size = _ratio(float(signs @ np.nan_to_num(associations)), _deviation(associations))
        a_words, b_words = (space.present(it).sum() for it in (attributes.first, attributes.second))
        records.append(
            {"split": space.label, "effect_size": size}
            | _tested(associations, is_x, is_used)
            | {"a_words": int(a_words), "b_words": int(b_words)}
        )
    return records


def in_shared_splits(shared: SharedSplits, targets: Contrast, attributes: Contrast) -> Records:
    """The associations are those of the words' uses, with the pooled vectors of the attributes.

    Noise would swell a small split's standard deviation, so the whole corpus's divides. Each word
    counts by how far it lies from its value there, so a split is not moved by the words it lacks.
    """
    from corpusstore.vectors.split_uses import WHOLE, Probes

    is_x, words = _is_x(targets), targets.targets
    direction = attributes.direction(shared.pooled)[None].astype(np.float32)
    splits = np.array([*(each.split for each in shared.splits), WHOLE])
    asked = np.tile(words, len(splits))[:, None]
    singly = shared.uses.estimates(
        Probes(np.repeat(splits, len(words)), asked, np.zeros_like(asked), direction, np.ones(1))
    )
    values, errors, freedom = (
        each.reshape(len(splits), -1) for each in (singly.values, singly.errors, singly.freedom)
    )
    whole = np.nan_to_num(values[-1])
    records: Records = []
    deviation, overall = _deviation(values[-1]), _signs(is_x, ~np.isnan(values[-1])) @ whole
    for i, split in enumerate(shared.splits):
        # A word that too few units use has no error, and is taken only for want of others.
        has_interval = not np.isnan(_signs(is_x, ~np.isnan(errors[i]))).any()
        is_used = ~np.isnan(errors[i] if has_interval else values[i])
        signs, margin = _signs(is_x, is_used), math.nan
        difference = overall + signs @ (np.nan_to_num(values[i]) - whole)
        if has_interval:
            own = words[is_used][None]
            probes = Probes(splits[[i]], own, np.zeros_like(own), direction, signs[is_used])
            variances = np.square(signs * errors[i])[is_used]
            margin = shared.uses.estimates(probes).errors[0] * _quantile(
                variances, freedom[i, is_used]
            )
        ends = difference, difference - margin, difference + margin, overall
        names = "effect_size", "low", "high", "overall"
        records.append(
            {"split": split.label}
            | {name: _ratio(end, deviation) for name, end in zip(names, ends, strict=True)}
            | _tested(values[i], is_x, is_used)
            | {"frequency": int(singly.uses.reshape(values.shape)[i, is_used].sum())}
        )
    if (lacking := sum(math.isnan(each["low"]) for each in records)) and shared.uses.unit:
        _log.warning(
            f"{lacking:,} of {len(records):,} splits have no interval, as too few of their units "
            "use the words of X or of Y."
        )
    return records


def _is_x(targets: Contrast) -> Dense:
    if min(len(targets.first), len(targets.second)) < LEAST_WORDS:
        raise SettingError(f"X and Y each need {LEAST_WORDS} words that have vectors; add some.")
    return np.arange(len(targets.targets)) < len(targets.first)


def _signs(is_x: Dense, is_used: Dense) -> Dense:
    """The weights that give the mean of X less that of Y, or NaN if either has too few words."""
    x, y = is_used & is_x, is_used & ~is_x
    if min(x.sum(), y.sum()) < LEAST_WORDS:
        return np.full(len(is_x), np.nan)
    return x / x.sum() - y / y.sum()


def _deviation(associations: Dense) -> float:
    known = associations[~np.isnan(associations)]
    return float(known.std(ddof=1)) if len(known) > 1 else math.nan


def _ratio(difference: float, deviation: float) -> float:
    return float(difference / deviation) if deviation else math.nan


def _quantile(variances: Dense, freedom: Dense) -> float:
    """Student's, for a sum of terms, with Satterthwaite's degrees of freedom.

    The same units use the words, so the sum has no more of those than its best term has.
    """
    pooled = variances.sum() ** 2 / (np.sum(variances**2 / freedom) or 1)
    return float(student_quantile(np.clip(pooled, freedom.min(), freedom.max())))


def _tested(associations: Dense, is_x: Dense, is_used: Dense) -> Record:
    x, y = associations[is_used & is_x], associations[is_used & ~is_x]
    sizes = {"x_words": len(x), "y_words": len(y)}
    if min(sizes.values()) < LEAST_WORDS:
        return {"p": math.nan, "greater": None, "partitions": None} | sizes
    return partition_test(x, y)._asdict() | sizes

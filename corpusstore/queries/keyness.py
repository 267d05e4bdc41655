"""Measures of how much more often a word occurs in one text, the focus, than in a reference."""

from collections.abc import Callable

import numpy as np

from corpusstore.matrix.weights import signed_g2
from corpusstore.queries.rates import Tally
from corpusstore.tasks.task import Values


def adjusted_log_likelihood(focus: Tally, reference: Tally) -> Values:
    """G² of counts that are divided by each side's design effect, after Rao and Scott (1992).

    A thousand uses in one novel are then worth about as much as a single one.
    """
    effects = focus.design_effect, reference.design_effect
    return _signed_g2(
        *(focus.frequency / effects[0], focus.tokens / effects[0]),
        *(reference.frequency / effects[1], reference.tokens / effects[1]),
    )


def log_likelihood(focus: Tally, reference: Tally) -> Values:
    """Dunning's G², which takes all tokens to be independent."""
    return _signed_g2(focus.frequency, focus.tokens, reference.frequency, reference.tokens)


def log_ratio(focus: Tally, reference: Tally) -> Values:
    """Hardie's (2014) binary logarithm of the ratio of the rates. A count of 0 is taken as 0.5."""
    own, other = (np.maximum(side.frequency, 0.5) / side.tokens for side in (focus, reference))
    return np.log2(own / other)


def simple_maths(focus: Tally, reference: Tally) -> Values:
    """Kilgarriff's (2009) ratio of the frequencies per million, with 1 added to each."""
    return (focus.per_million + 1) / (reference.per_million + 1)


def _signed_g2(hits: Values, tokens: Values, other_hits: Values, other_tokens: Values) -> Values:
    """Negative where the first side has the lower rate."""
    return signed_g2(hits, tokens, hits + other_hits, tokens + other_tokens)


# By the name of its column. The first is the default ranking.
MEASURES: dict[str, Callable[[Tally, Tally], Values]] = {
    "keyness": adjusted_log_likelihood,
    "log_ratio": log_ratio,
    "log_likelihood": log_likelihood,
    "simple_maths": simple_maths,
}

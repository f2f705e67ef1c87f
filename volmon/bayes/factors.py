"""The multiplicative Gamma–Poisson belief: counts whose rate is a product of shared factors.

A count is `y ~ Poisson(exposure · θ₁ · θ₂ · …)`, each `θ` with its own Gamma belief. For every
factor in the product, `p += y` and `q +=` the exposure times the other factors' prior means. That
is exact when the others are known, and the usual mean-field step when they are not. Only the
counts are discounted, so a factor without evidence returns to its prior.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from volmon.arrays import Array
from volmon.bayes.discounting import discounted_sum
from volmon.bayes.gamma import Gamma

NO_FACTOR = -1


@dataclass(frozen=True)
class FactorCounts:
    """Observed counts, one for each element of the arrays, in order of `day`."""

    day: NDArray[np.intp]
    factors: NDArray[np.intp]  # a row for each count: whose product it is, padded with NO_FACTOR
    count: Array
    exposure: Array


def track_factors(
    observed: FactorCounts, days: int, prior: Gamma, discount: float, start: Gamma | None = None
) -> Gamma:
    """Belief about each factor after each day, as arrays of days × factors.

    Parameters
    ----------
    observed
        The counts. Those of one day are learned together.
    days
        How many days there are, with counts or without.
    prior
        Arrays with an element for each factor; forgetting returns to them.
    discount
        The weight that yesterday's counts keep; 1 is ordinary Bayes.
    start
        The belief before the first day, to go on from an earlier call. By default the prior.
    """
    # NO_FACTOR selects a last, extra column, whose mean is held at 1.
    prior_shape, prior_rate = np.append(prior.shape, 1.0), np.append(prior.rate, 1.0)
    start = prior if start is None else start
    counted_before = np.append(start.shape, 1.0) - prior_shape
    exposed_before = np.append(start.rate, 1.0) - prior_rate
    width, columns = len(prior_shape), np.ascontiguousarray(observed.factors.T) % len(prior_shape)
    counts = sum(
        np.bincount(observed.day * width + column, observed.count, days * width)
        for column in columns
    )
    counts = np.reshape(counts, (days, width))
    counted = discounted_sum(counts.T, discount, counted_before).T
    shape_before = prior_shape + counted - counts

    # Each day's exposures depend on the means before it, so this one recursion needs a loop.
    exposures = np.zeros((days, width))
    exposed, previous = exposed_before.copy(), -1
    firsts = np.flatnonzero(np.diff(observed.day, prepend=-1)).tolist()
    for first, end in pairwise([*firsts, len(observed.day)]):
        day, involved = observed.day[first], columns[:, first:end]
        exposed *= discount ** (day - previous)
        means = shape_before[day] / (prior_rate + exposed)
        means[NO_FACTOR] = 1.0
        expected = observed.exposure[first:end] * means.take(involved).prod(axis=0)
        shares = np.concatenate([expected] * len(columns))
        exposures[day] = np.bincount(involved.ravel(), shares, width) / means
        exposed += exposures[day]
        previous = day

    rate = prior_rate + discounted_sum(exposures.T, discount, exposed_before).T
    return Gamma((prior_shape + counted)[:, :-1], rate[:, :-1])


def expected_counts(means: Array, rows: NDArray[np.intp], factors: NDArray[np.intp]) -> Array:
    """For unit exposure: the product of each count's `factors`, read from its row of `means`."""
    chosen = np.where(factors == NO_FACTOR, 1.0, means[rows[:, None], factors])
    return np.asarray(chosen.prod(axis=1))

"""Beliefs learned from counts: Beta–binomial on a proportion, Gamma–Poisson on a rate of events.

    θ ~ Beta(p, q),  x successes in n trials    p += x    q += n − x
    λ ~ Gamma(p, q), y events in a day          p += y    q += 1

Only the counts are discounted, so without evidence a belief returns to its prior.
"""

from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import ArrayLike

from volmon.arrays import Array
from volmon.bayes.belief import Belief
from volmon.bayes.discounting import discounted_sum
from volmon.bayes.gamma import Gamma


@dataclass(frozen=True)
class Beta(Belief):
    """One Beta distribution, or one for each element of the arrays."""

    successes: Array | float
    failures: Array | float

    @property
    def mean(self) -> Array:
        return np.asarray(self.successes / (self.successes + self.failures))

    def quantile(self, probability: float) -> Array:
        return np.asarray(scipy.special.betaincinv(self.successes, self.failures, probability))


def track_proportion(successes: ArrayLike, trials: ArrayLike, prior: Beta, discount: float) -> Beta:
    """Belief about a proportion after each day.

    Parameters
    ----------
    successes, trials
        Each day's counts. A missing day has no trials, or NaN successes.
    prior
        The belief before the first day, and the one that forgetting returns to.
    discount
        The weight that yesterday's counts keep; 1 is ordinary Bayes.

    Examples
    --------
    >>> track_proportion([1, 1, 0, 1], trials=1, prior=Beta(1, 1), discount=1).mean.round(2)
    array([0.67, 0.75, 0.6 , 0.67])
    """
    counts = np.asarray(successes, dtype=np.float64)
    return Beta(
        prior.successes + discounted_sum(np.nan_to_num(counts), discount),
        prior.failures + discounted_sum(np.nan_to_num(np.subtract(trials, counts)), discount),
    )


def track_event_rate(counts: ArrayLike, prior: Gamma, discount: float) -> Gamma:
    """Belief about the expected number of events a day, after each day.

    Parameters
    ----------
    counts
        Each day's number of events; NaN marks a missing day.
    prior, discount
        As for `track_proportion`. The prior may hold an element for each day.

    Examples
    --------
    >>> track_event_rate([0, 3], Gamma(1.0, 2.0), discount=1).mean.round(2)
    array([0.33, 1.  ])
    """
    events = np.asarray(counts, dtype=np.float64)
    return Gamma(
        shape=prior.shape + discounted_sum(np.nan_to_num(events), discount),
        rate=prior.rate + discounted_sum(~np.isnan(events), discount),
    )


def chance_of_event(belief: Gamma, days: float) -> Array:
    """Probability of at least one event within `days`, from the negative binomial predictive.

    >>> float(chance_of_event(Gamma(1.0, 15.0), days=5).round(2))
    0.25
    """
    return np.asarray(-np.expm1(-belief.shape * np.log1p(days / belief.rate)))

"""The plain filters: one Gamma belief with one discount, learning from closes alone."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from volmon.analysis.evidence import Evidence
from volmon.analysis.forecaster import CREDIBLE_LEVEL, Volatility
from volmon.arrays import Array
from volmon.bayes.gamma import (
    Gamma,
    predict_laplace,
    predict_normal,
    track_laplace_rate,
    track_normal_precision,
)
from volmon.bayes.mixtures import Mixture
from volmon.bayes.predictive import Distribution
from volmon.trailing import previous

# Any other prior would have to guess the market's scale. The warm-up does its job instead.
_NO_PRIOR = Gamma(0.0, 0.0)
# A forecast has moments only below the order `power · shape`.
_LEAST_TAIL_INDEX = 2.01


@dataclass(frozen=True)
class Likelihood:
    """Returns with a density proportional to `exp(−τ·|r|^power / power)`."""

    trait: str
    power: int
    variance: float
    """Of a return when τ is 1."""
    track: Callable[[Array, Gamma, float], Gamma]
    predict: Callable[[Gamma], Distribution]

    def volatility(self, precision: Array) -> Array:
        return math.sqrt(self.variance) * precision ** (-1 / self.power)


LIKELIHOODS = {
    "normal": Likelihood("normal tails", 2, 1.0, track_normal_precision, predict_normal),
    "laplace": Likelihood("Laplace tails", 1, 2.0, track_laplace_rate, predict_laplace),
}


@dataclass(frozen=True)
class PlainPaths:
    likelihood: Likelihood
    discount: float
    belief: Gamma
    form: Distribution
    """The forecast at a mean precision of 1, frozen as it stood at the start."""
    ten_day_factor: ClassVar[float] = 1.0
    reverts: ClassVar[bool] = False

    @property
    def forecast(self) -> Mixture:
        scale = self.belief.mean ** (-1 / self.likelihood.power)
        return Mixture((self.form,), scale, weights=np.ones(1))

    @property
    def volatility(self) -> Array:
        return self.likelihood.volatility(self.belief.mean)

    def after(self, log_returns: Array) -> Self:
        power, prior = self.likelihood.power, self.belief.discounted(self.discount)
        learned = Gamma(prior.shape + 1 / power, prior.rate + np.abs(log_returns) ** power / power)
        return replace(self, belief=learned)


class PlainFilter:
    def __init__(self, evidence: Evidence, likelihood: Likelihood, discount: float) -> None:
        self._likelihood, self._discount = likelihood, discount
        as_they_came = evidence.log_return * previous(evidence.widening)
        tracked = likelihood.track(as_they_came, _NO_PRIOR, discount)
        # Days without a return widen the belief, but only until just short of an infinite variance.
        least_shape = _LEAST_TAIL_INDEX / likelihood.power / discount
        shape = np.where(evidence.warming_up, np.nan, np.maximum(tracked.shape, least_shape))
        belief = Gamma(shape, tracked.rate * (shape / tracked.shape))
        self._shape, self._rate = shape, np.asarray(belief.rate)

        self.forecasts = likelihood.predict(belief.discounted(discount))
        least_precise, most_precise = belief.interval(CREDIBLE_LEVEL)
        self.volatility = Volatility(
            estimate=likelihood.volatility(belief.mean),
            low=likelihood.volatility(most_precise),
            high=likelihood.volatility(least_precise),
        )
        self.scale = -2 * self.forecasts.partial_mean(0.0)
        self.widening = np.ones(len(shape))
        self.traits = {likelihood.trait: 1.0}

    def extra_ahead(self, row: int, days: int) -> Array:
        return np.zeros(days)

    def paths_before(self, row: int) -> PlainPaths:
        shape = float(self._shape[row])
        unit_form = self._likelihood.predict(Gamma(shape, shape).discounted(self._discount))
        belief = Gamma(shape, self._rate[[row]])
        return PlainPaths(self._likelihood, self._discount, belief, unit_form)

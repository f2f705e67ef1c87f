"""Did losses pass VaR as often as promised, and by no more than ES said?

The daily run tests VaR too, so that half needs neither arch nor scipy.stats, which import slowly.
"""

from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
from scipy import special

from volmon.analysis.health import TAIL
from volmon.arrays import Array

SIGNIFICANCE = 0.05
# With fewer, under 2.5 breaches of 99% VaR are expected and the tests' approximations mean little.
FEWEST_FORECASTS_TO_TEST = 250
_SHORTFALL_TAIL = 0.025


@dataclass(frozen=True, slots=True)
class Coverage:
    """Breaches of VaR. The three p-values are None when there are too few forecasts to test."""

    forecasts: int
    breaches: int
    expected: float
    chance_of_as_many: float  # for a correct model; binomial, so it holds at any length
    kupiec_p: float | None = None
    independence_p: float | None = None
    conditional_coverage_p: float | None = None

    @property
    def rate(self) -> float:
        return self.breaches / self.forecasts

    @property
    def too_many(self) -> bool:
        """One breach is never too many, however few the forecasts."""
        p_value = self.chance_of_as_many if self.kupiec_p is None else self.kupiec_p
        return self.breaches > max(self.expected, 1) and p_value < SIGNIFICANCE

    @property
    def too_few(self) -> bool:
        return self.breaches < self.expected and _rejects(self.kupiec_p)

    @property
    def clustered(self) -> bool:
        return _rejects(self.independence_p)


@dataclass(frozen=True)
class ShortfallTest:
    """Acerbi and Szekely's Z2: about 0 if ES is right, below `threshold` if it is too small."""

    z2: float
    threshold: float
    p_value: float

    @property
    def understated(self) -> bool:
        return self.z2 < self.threshold


def count_breaches(breaches: int, forecasts: int, tail: float = TAIL) -> Coverage:
    """With Kupiec's test where there are enough forecasts for it."""
    expected, chance = tail * forecasts, float(special.bdtrc(breaches - 1, forecasts, tail))
    if forecasts < FEWEST_FORECASTS_TO_TEST:
        return Coverage(forecasts, breaches, expected, chance)
    kupiec_p = float(special.chdtrc(1, _surprise_at_count(breaches, forecasts, tail)))
    return Coverage(forecasts, breaches, expected, chance, kupiec_p)


def _surprise_at_count(breaches: int, forecasts: int, tail: float) -> float:
    seen = np.array([breaches, forecasts - breaches], dtype=float)
    return _likelihood_ratio(seen, forecasts * np.array([tail, 1 - tail]))


def _likelihood_ratio(seen: Array, expected: Array) -> float:
    return max(2 * float(special.rel_entr(seen, expected).sum()), 0)


def judge_value_at_risk(returns: Array, value_at_risk: Array, tail: float = TAIL) -> Coverage:
    """Kupiec's and Christoffersen's tests, on forecasts whose periods do not overlap."""
    breached = np.asarray(-returns > value_at_risk, dtype=int)
    counted = count_breaches(int(breached.sum()), len(returns), tail)
    if counted.kupiec_p is None:
        return counted
    # Each day by whether it and the day before were breaches, against the two being independent.
    pairs = np.bincount(2 * breached[:-1] + breached[1:], minlength=4).reshape(2, 2).astype(float)
    spacing = _likelihood_ratio(pairs, np.outer(pairs.sum(axis=1), pairs.sum(axis=0)) / pairs.sum())
    both = spacing + _surprise_at_count(counted.breaches, counted.forecasts, tail)
    independence_p, conditional_p = special.chdtrc([1, 2], [spacing, both]).tolist()
    return replace(counted, independence_p=independence_p, conditional_coverage_p=conditional_p)


def judge_expected_shortfall(
    returns: Array, value_at_risk_975: Array, expected_shortfall_975: Array
) -> ShortfallTest | None:
    """None when there are too few days, or when a breached forecast promised no loss at all."""
    days, breached = len(returns), -returns > value_at_risk_975
    shortfalls = expected_shortfall_975[breached]
    if days < FEWEST_FORECASTS_TO_TEST or (shortfalls <= 0).any():
        return None
    z2 = 1 + float((returns[breached] / shortfalls).sum()) / (days * _SHORTFALL_TAIL)
    return ShortfallTest(z2, z2_threshold(days), z2_p_value(z2, days))


@cache
def z2_threshold(days: int, significance: float = SIGNIFICANCE) -> float:
    """The value that Z2 falls below with this probability when the forecasts are right.

    >>> round(z2_threshold(250), 2), round(z2_threshold(4027), 2)
    (-0.7, -0.17)
    """
    return float(_z2_distribution(days).ppf(significance))


def z2_p_value(z2: float, days: int) -> float:
    return float(_z2_distribution(days).cdf(z2))


@cache
def _z2_distribution(days: int) -> Any:
    """Z2 is a mean of independent daily terms, so its moments are known without simulation.

    They are for normal returns, as the published thresholds are. Heavier tails would lower the
    threshold a little, so the test errs towards rejecting.
    """
    from scipy.stats import pearson3

    variance, third_moment = _daily_term_moments()
    return pearson3(-third_moment / variance**1.5 / np.sqrt(days), scale=np.sqrt(variance / days))


@cache
def _daily_term_moments() -> tuple[float, float]:
    """Central moments of loss / (tail · ES) on a breach and 0 otherwise, whose mean is 1."""
    from scipy import stats

    beyond = stats.truncnorm(stats.norm.isf(_SHORTFALL_TAIL), np.inf)
    second, third = (
        _SHORTFALL_TAIL * beyond.moment(power) / (_SHORTFALL_TAIL * beyond.mean()) ** power
        for power in (2, 3)
    )
    return float(second - 1), float(third - 3 * second + 2)


def _rejects(p_value: float | None) -> bool:
    return p_value is not None and p_value < SIGNIFICANCE

"""Further ahead than a day: the model's own dynamics, run forward on simulated returns.

On each path the model draws a return from its forecast, learns from it, and forecasts again,
with its weights frozen. A lead market's future is not simulated, so paths use own history.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtr, ndtri

from volmon.analysis.daily import MarketAnalysis
from volmon.analysis.forecaster import Paths
from volmon.analysis.settings import Tail
from volmon.arrays import Array
from volmon.bayes.predictive import Distribution, tail_probability
from volmon.errors import InputError

RISK_DAYS = 10
_RISK_PATHS = 40_000
_YEAR_PATHS = 1_000
# Draws are pushed this many standard deviations toward losses, and paths weighted to undo it.
_TILT = 0.5
# In starting volatilities. A plain filter with a short memory would otherwise run away.
_LARGEST_DRAW = 30
# Multiples of these irrational numbers fill the unit square evenly.
_LATTICE_STEPS = np.array([[(math.sqrt(5) - 1) / 2], [math.sqrt(2) - 1]])
# Returns are looked up at these normal scores, which is far quicker than inverting a CDF.
_SCORE_LIMIT, _SCORE_STEPS = 6.0, 1200


@dataclass(frozen=True, eq=False)
class Losses:
    """Simulated losses, worst first, each with its probability."""

    loss: Array
    probability: Array

    def value_at_risk(self, level: float) -> float:
        reached = np.cumsum(self.probability) - self.probability / 2
        return float(np.interp(tail_probability(level), reached, self.loss))

    def expected_shortfall(self, level: float) -> float:
        threshold = self.value_at_risk(level)
        excess = np.sum(self.probability * np.maximum(self.loss - threshold, 0))
        return threshold + float(excess) / tail_probability(level)


@dataclass(frozen=True)
class Horizon:
    """Losses are over the next ten trading days, on the analysis's tail, in the series' measure."""

    ten_day_losses: Losses
    term_structure: dict[int, float]
    """The annualized volatility expected on average over so many trading days."""

    @property
    def ten_day_value_at_risk_99(self) -> float:
        return self.ten_day_losses.value_at_risk(0.99)

    @property
    def ten_day_expected_shortfall_975(self) -> float:
        return self.ten_day_losses.expected_shortfall(0.975)


@dataclass(frozen=True)
class WhatIf:
    """What would follow each of some moves on the next day."""

    annualized_volatility: Array
    forecasts: Distribution
    """Of the move on the day after."""


def simulate(analysis: MarketAnalysis, *, seed: int = 0) -> Horizon:
    """Ten-day risk and the term structure, from the evening of the latest day."""
    generator = np.random.default_rng(seed)
    start = analysis.forecaster.paths_before(len(analysis.bars.frame))
    losses = _ten_day_losses(start, analysis.tail, _RISK_PATHS, generator)
    return Horizon(losses, _term_structure(start, _days_per_year(analysis), generator))


def what_if(analysis: MarketAnalysis, moves: ArrayLike) -> WhatIf:
    """`moves` are in the series' measure: log returns, or differences."""
    start = analysis.forecaster.paths_before(len(analysis.bars.frame))
    paths = start.after(np.asarray(moves, dtype=np.float64))
    return WhatIf(paths.volatility * math.sqrt(_days_per_year(analysis)), paths.forecast)


def ten_day_value_at_risk(
    analysis: MarketAnalysis,
    rows: ArrayLike,
    level: float = 0.99,
    paths: int = 2_000,
    seed: int = 0,
) -> Array:
    """Of the ten days that start with each row, from the evening before; NaN in the warm-up."""

    def starting_with(row: int) -> float:
        if analysis.evidence.warming_up[row]:
            return math.nan
        start = analysis.forecaster.paths_before(row)
        # A generator for each row, so that a row's figure does not depend on the others asked for.
        generator = np.random.default_rng([seed, row])
        return _ten_day_losses(start, analysis.tail, paths, generator).value_at_risk(level)

    return np.array([starting_with(int(row)) for row in np.ravel(rows)], dtype=np.float64)


def volatility_after(analysis: MarketAnalysis, simple_return: float) -> float:
    """The annualized volatility that would follow if the next day moved so much, as in −0.05."""
    if not -1 < simple_return < math.inf:
        raise InputError(
            f"a return must be a fraction above −1, such as −0.05; got {simple_return}"
        )
    start = analysis.forecaster.paths_before(len(analysis.bars.frame))
    daily = start.after(np.log1p([simple_return])).volatility
    return float(daily[0]) * math.sqrt(_days_per_year(analysis))


@dataclass(frozen=True)
class _Day:
    """One simulated day, with an entry for each path."""

    variance: Array
    log_return: Array
    normal_score: Array
    """The return's place in its member's distribution, as a standard normal value."""


def _ten_day_losses(start: Paths, tail: Tail, paths: int, generator: np.random.Generator) -> Losses:
    days = list(islice(_walk(start, paths, generator, tilt=-tail * _TILT), RISK_DAYS))
    loss = tail * np.sum([day.log_return for day in days], axis=0)
    log_likelihood_ratio = np.sum(
        [_TILT * (_TILT / 2 - tail * day.normal_score) for day in days], axis=0
    )
    worst_first = np.argsort(-loss)
    return Losses(loss[worst_first], np.exp(log_likelihood_ratio[worst_first]) / paths)


def _term_structure(
    start: Paths, days_per_year: float, generator: np.random.Generator
) -> dict[int, float]:
    year = round(days_per_year)
    horizons = (1, 5, RISK_DAYS, *(round(year * months / 12) for months in (1, 3, 6, 12)))
    variance = np.array(
        [day.variance for day in islice(_walk(start, _YEAR_PATHS, generator), year)]
    )
    return {
        days: float(np.sqrt(variance[:days].mean(axis=0) * days_per_year).mean())
        for days in horizons
    }


def _walk(
    start: Paths, count: int, generator: np.random.Generator, tilt: float = 0.0
) -> Iterator[_Day]:
    quantiles, weights = _quantile_table(start.forecast.forms), start.forecast.weights[..., 0]
    member_ends = np.cumsum(weights)[:-1]
    largest = _LARGEST_DRAW * float(start.volatility[0])
    paths, each_path = start, np.arange(count)
    while True:
        variance = np.broadcast_to(paths.forecast.variance, count)
        scales = np.broadcast_to(paths.forecast.scale, (weights.shape[1], count))
        for_return, for_member = _even_draws(variance, generator)
        form, scale = np.divmod(member_ends.searchsorted(for_member), len(scales))
        normal_score = ndtri(for_return) - tilt
        log_return = quantiles[form, _nearest_step(normal_score)] * scales[scale, each_path]
        day = _Day(variance, log_return.clip(-largest, largest), normal_score)
        yield day
        paths = paths.after(day.log_return)


def _even_draws(variance: Array, generator: np.random.Generator) -> Array:
    """Two uniform numbers for each path, spread evenly among paths of similar variance.

    The paths, in order of variance, step along a randomly shifted lattice. Each is still a fair
    draw, but their luck cancels, so a thousand do the work of tens of thousands.
    """
    rank = np.empty(len(variance))
    rank[np.argsort(variance)] = np.arange(len(variance))
    points = generator.random((2, 1)) + _LATTICE_STEPS * rank
    return np.asarray(points - np.floor(points))


def _nearest_step(scores: Array) -> NDArray[np.intp]:
    share = (scores.clip(-_SCORE_LIMIT, _SCORE_LIMIT) + _SCORE_LIMIT) / (2 * _SCORE_LIMIT)
    return np.asarray(np.rint(share * _SCORE_STEPS), dtype=np.intp)


@lru_cache(maxsize=4)
def _quantile_table(forms: Sequence[Distribution]) -> Array:
    probabilities = ndtr(np.linspace(-_SCORE_LIMIT, _SCORE_LIMIT, _SCORE_STEPS + 1))
    return np.array([form.quantile(probabilities) for form in forms])


def _days_per_year(analysis: MarketAnalysis) -> float:
    return float(analysis.bars.frame["days_per_year"].iloc[-1])

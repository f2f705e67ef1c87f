"""Further ahead than a day: the model's own dynamics, run forward on simulated returns.

On each path the model draws a return from its forecast, learns from it, and forecasts again,
with its weights frozen. Every path starts from the next day's own forecast.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Self

import numpy as np
import scipy
from numpy.typing import ArrayLike

from volmon.analysis.daily import Analysis
from volmon.analysis.forecaster import Paths
from volmon.analysis.settings import Tail
from volmon.arrays import Array, Rows
from volmon.bayes.predictive import Distribution, tail_probability

RISK_DAYS = 10
_RISK_PATHS = 10_000
_TERM_PATHS = 1_000
_LONGEST = 366  # days
# Draws are pushed this many standard deviations toward losses, and paths weighted to undo it.
_TILT = 0.5
# In starting volatilities. A plain filter with a short memory would otherwise run away.
_LARGEST_DRAW = 30
# Multiples of the golden ratio fill the unit interval evenly.
_LATTICE_STEP = (math.sqrt(5) - 1) / 2
# Returns are looked up at these normal scores, which is far quicker than inverting a CDF.
_NORMAL_SCORES = np.linspace(-6, 6, 1201)


@dataclass(frozen=True, eq=False)
class Losses:
    """Simulated losses, worst first, each with its probability."""

    loss: Array
    probability: Array

    @property
    def reached(self) -> Array:
        """The chance of a loss as large as each."""
        return np.cumsum(self.probability) - self.probability / 2

    def at(self, chances: Array | float) -> Array:
        return np.asarray(np.interp(chances, self.reached, self.loss))

    def value_at_risk(self, level: float) -> float:
        return float(self.at(tail_probability(level)))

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


@dataclass(frozen=True, eq=False)
class Start:
    """The evening before a row: everything that a simulation from there depends on."""

    row: int
    paths: Paths
    first_volatility: float  # may be above the paths' own, after a holiday
    widening: Array  # of each day, by its announcements, which the paths do not learn from
    tail: Tail
    days_per_year: float

    @classmethod
    def of(cls, analysis: Analysis, row: int | None = None, days: int = _LONGEST) -> Self:
        """By default, the evening of the latest day."""
        row, forecaster = len(analysis.moves) if row is None else row, analysis.forecaster
        widening = np.sqrt(1 + forecaster.extra_ahead(row, days))
        volatility = float(analysis.headline[row].volatility / widening[0])
        paths, days_per_year = forecaster.paths_before(row), analysis.moves.days_per_year[-1]
        return cls(row, paths, volatility, widening, analysis.tail, float(days_per_year))


def simulate(analysis: Analysis, *, seed: int = 0) -> Horizon:
    """Ten-day risk and the term structure, from the evening of the latest day."""
    return simulate_from(Start.of(analysis), seed)


def simulate_from(start: Start, seed: int = 0, paths: int = _RISK_PATHS) -> Horizon:
    months = (round(start.days_per_year * months / 12) for months in (1, 3, 6, 12))
    horizons = (1, 5, RISK_DAYS, *months)
    volatilities = term_structure(start, horizons, seed) * math.sqrt(start.days_per_year)
    losses = losses_from(start, paths, seed)
    return Horizon(losses, dict(zip(horizons, volatilities.tolist(), strict=True)))


def term_structures(
    analysis: Analysis, rows: ArrayLike, horizons: Sequence[int], seed: int = 0
) -> Array:
    """The daily volatility expected on average over so many days, with axes (row, horizon).

    The days start with each row, and are seen from the evening before; NaN in the warm-up.
    """

    def starting_with(row: int) -> Array:
        if analysis.evidence.warming_up[row]:
            return np.full(len(horizons), np.nan)
        return term_structure(Start.of(analysis, row, max(horizons)), horizons, seed)

    return np.reshape([starting_with(int(row)) for row in np.ravel(rows)], (-1, len(horizons)))


def what_if(analysis: Analysis, moves: ArrayLike) -> WhatIf:
    """`moves` are in the series' measure: log returns, or differences."""
    start = Start.of(analysis)
    paths = start.paths.after(np.asarray(moves, dtype=np.float64) / start.widening[0])
    forecasts = paths.forecast.scaled(start.widening[1])
    return WhatIf(paths.volatility * math.sqrt(start.days_per_year), forecasts)


def ten_day_value_at_risk(
    analysis: Analysis,
    rows: ArrayLike,
    level: float = 0.99,
    paths: int = 2_000,
    seed: int = 0,
) -> Array:
    """Of the ten days that start with each row, from the evening before; NaN in the warm-up."""

    def starting_with(row: int) -> float:
        if analysis.evidence.warming_up[row]:
            return math.nan
        return losses_from(Start.of(analysis, row, RISK_DAYS), paths, seed).value_at_risk(level)

    return np.array([starting_with(int(row)) for row in np.ravel(rows)], dtype=np.float64)


@dataclass(frozen=True)
class _Day:
    """One simulated day, with an entry for each path."""

    variance: Array
    log_return: Array
    normal_score: Array
    """The return's place in its forecast, as a standard normal value."""


def term_structure(start: Start, horizons: Sequence[int], seed: int) -> Array:
    if not start.paths.reverts:
        return np.full(len(horizons), start.first_volatility)
    total, means = np.zeros(_TERM_PATHS), {}
    for days, day in enumerate(islice(_walk(start, _TERM_PATHS, seed), max(horizons)), 1):
        total += day.variance
        if days in horizons:
            means[days] = np.sqrt(total / days).mean()
    return np.array([means[days] for days in horizons])


def losses_from(
    start: Start, paths: int = _RISK_PATHS, seed: int = 0, length: int = RISK_DAYS
) -> Losses:
    tail, tilt = start.tail, _TILT * math.sqrt(RISK_DAYS / length)
    # Each day but the first follows on from another.
    followed = (1 - 1 / length) / (1 - 1 / RISK_DAYS)
    factor = math.sqrt(1 + (start.paths.ten_day_factor**2 - 1) * followed)
    days = list(islice(_walk(start, paths, seed, lean=tail * tilt), length))
    loss = tail * factor * np.sum([day.log_return for day in days], axis=0)
    lean = tail * np.sum([day.normal_score for day in days], axis=0)
    probability = np.exp(tilt * (length * tilt / 2 - lean)) / paths
    worst_first = np.argsort(-loss)
    return Losses(loss[worst_first], probability[worst_first])


def _walk(start: Start, count: int, seed: int, lean: float = 0.0) -> Iterator[_Day]:
    """The days from the start on, on so many paths."""
    # A generator for each row, so that a row's figure does not depend on the others asked for.
    generator = np.random.default_rng([seed, start.row])
    paths, first_volatility = start.paths, start.first_volatility
    form = replace(paths.forecast, scale=1.0)
    quantiles = form.quantile(scipy.special.ndtr(_NORMAL_SCORES))
    unit_variance = float(form.variance)
    scale = np.full(count, first_volatility / math.sqrt(unit_variance))
    largest, lattice = _LARGEST_DRAW * first_volatility, _LATTICE_STEP * np.arange(count)
    for widening in start.widening.tolist():
        normal_score = scipy.special.ndtri(_even_draws(scale, lattice + generator.random())) + lean
        draws = quantiles.take(_nearest_step(normal_score), mode="clip")
        log_return = (draws * scale).clip(-largest, largest)
        yield _Day(unit_variance * (widening * scale) ** 2, widening * log_return, normal_score)
        paths = paths.after(log_return)
        scale = np.asarray(paths.forecast.scale)


def _even_draws(scale: Array, lattice: Array) -> Array:
    """A uniform number for each path, spread evenly among paths of similar scale.

    The paths, in order of scale, step along a randomly shifted lattice. Each is still a fair
    draw, but their luck cancels, so hundreds do the work of tens of thousands.
    """
    draws = np.empty_like(lattice)
    draws[scale.argsort()] = lattice - np.floor(lattice)
    return draws


def _nearest_step(scores: Array) -> Rows:
    first, second = _NORMAL_SCORES[:2]
    return np.asarray(np.rint((scores - first) / (second - first)), dtype=np.intp)

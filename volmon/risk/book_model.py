"""The forecast of a portfolio's P&L: its markets' volatilities, joined by their correlations.

Arrays have one entry more than there are days, as in any forecaster.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from volmon.analysis.adaptive import AdaptiveFilter, with_interval
from volmon.analysis.evidence import Evidence
from volmon.analysis.forecaster import Paths
from volmon.analysis.simulation import RISK_DAYS
from volmon.analysis.weighing import weigh
from volmon.arrays import Array
from volmon.bayes.discounting import discounted_mean, discounted_sum
from volmon.bayes.gamma import Gamma, track_laplace_rate
from volmon.bayes.mixtures import Mixture
from volmon.bayes.wishart import track_sum_variance
from volmon.risk.factors import Panel

CORRELATION_DISCOUNTS = (0.94, 0.99, 0.997)
_SLOW = 0.999
# Ten days on which the mean absolute P&L was three quarters of its volatility.
_SCALE_PRIOR = Gamma(10.0, 7.5)
_LARGEST_RATIO = 8.0
# How far each scale leans from the built-up volatility to that of the P&L's own history, which
# rescues a tight hedge.
_OWN_SHARES = (0.0, 0.5, 1.0)
# Losses raise correlations as well as volatilities; for a short book, gains do.
_LEVERAGES, _LEVERAGE_DISCOUNT = (0.4, 0.0, -0.4), 0.9
_LARGEST_SCORE = 5.0
_NO_LAG_DAYS = 250
# A book with no risk still needs a distribution.
_LEAST_SCALE = 1e-15


@dataclass(frozen=True)
class BuiltUp:
    """The volatility of the P&L that the markets imply; NaN without a forecast."""

    as_traded: Array
    share: Array
    """Of what it would be with every market open, and none catching up."""


def build_up(panel: Panel, sensitivities: Array) -> BuiltUp:
    """A catch-up is yesterday's news, so it is correlated only with other catch-ups."""
    has_closure = (panel.if_open != panel.volatility).any(axis=1)
    sizes = np.zeros((3, *panel.volatility.shape))
    sizes[0], sizes[1] = panel.volatility, panel.catch_up
    sizes[2, has_closure] = panel.if_open[has_closure]
    sizes *= sensitivities
    ordinary, catch_up, if_open = np.mean(
        [track_sum_variance(panel.scores, sizes, d, panel.unseen) for d in CORRELATION_DISCOUNTS],
        axis=0,
    )
    if_open = np.sqrt(np.where(has_closure, if_open, ordinary))
    as_traded = np.sqrt(ordinary + catch_up)
    as_traded[(as_traded == 0) & (if_open > 0)] = np.nan  # nothing that counts was open
    as_traded[: panel.first_forecast] = np.nan
    share = np.divide(as_traded, if_open, out=np.ones_like(if_open), where=as_traded > 0)
    return BuiltUp(as_traded, share)


def with_unseen(panel: Panel, sensitivities: Array, pnl: Array) -> Array:
    """The P&L to learn from. An implied move is smaller than a real one, and must teach no calm."""
    rows = np.flatnonzero(panel.implied.any(axis=1))
    variance = (panel.unseen[rows] * panel.volatility[rows] ** 2) @ sensitivities**2
    lessons = pnl.copy()
    lessons[rows] = np.copysign(
        np.hypot(pnl[rows], np.sqrt(variance) / _SCALE_PRIOR.mean), pnl[rows]
    )
    return lessons


@dataclass(frozen=True)
class BookPaths:
    """No market's future is simulated: the volatility moves as the P&L's own history has it."""

    start: Mixture
    own: Paths | None
    """None where the P&L has hardly ever moved."""
    own_start: float
    """Its volatility when the paths set out."""
    ten_day_factor: float
    growth: Array
    reverts: ClassVar[bool] = True

    @cached_property
    def forecast(self) -> Mixture:
        return self.start.scaled(self.growth)

    @property
    def volatility(self) -> Array:
        return self.forecast.volatility

    def after(self, log_returns: Array) -> Self:
        if self.own is None:
            return replace(self, growth=np.ones_like(log_returns))
        own = self.own.after(log_returns * self.own_start / self.start.volatility)
        return replace(self, own=own, growth=own.volatility / self.own_start)


class BookFilter:
    def __init__(self, evidence: Evidence, pnl: Array, built: BuiltUp) -> None:
        self._own = AdaptiveFilter(evidence, None)
        # A P&L that has never moved has no volatility, whatever the prior on correlations says.
        has_moved = np.append(False, np.logical_or.accumulate(np.abs(pnl) > 0))
        volatility, own = built.as_traded * has_moved, self._own.volatility.estimate * built.share
        own = np.where(np.isnan(own + volatility), volatility, own)
        bases = [_calibrated(volatility ** (1 - s) * own**s, pnl) for s in _OWN_SHARES]
        self._scores = (pnl / bases[1][:-1]).clip(-_LARGEST_SCORE, _LARGEST_SCORE)
        recent = np.nan_to_num(np.append(0, discounted_mean(self._scores, _LEVERAGE_DISCOUNT)))
        scales = np.array([base * np.exp(-k * recent) for base in bases for k in _LEVERAGES])

        self.forecasts = weigh(scales, np.append(np.nan, pnl)).ordinary
        # An average day's, so that a holiday is no calm and a week holds its share of weekends.
        usual_share = np.sqrt(discounted_mean(np.minimum(built.share, 1) ** 2, _SLOW))
        self._average_day = self.forecasts.scaled(usual_share / built.share)
        self.scale = np.asarray(self._average_day.scale)
        self.volatility = with_interval(self._average_day.volatility)
        self.traits = self._own.traits

    def paths_before(self, row: int) -> BookPaths:
        own = self._own.paths_before(row) if self._own.volatility.estimate[row] > 0 else None
        return BookPaths(
            start=self._average_day[row],
            own=own,
            own_start=float(own.volatility[0]) if own else math.nan,
            ten_day_factor=math.sqrt(1 + 2 * (1 - 1 / RISK_DAYS) * self._lag_correlation[row]),
            growth=np.ones(1),
        )

    @cached_property
    def _lag_correlation(self) -> Array:
        """Of each day's P&L with the day before's, as when markets close at different hours."""
        scores = np.nan_to_num(self._scores)
        products = discounted_sum(scores * np.append(0, scores[:-1]), _SLOW)
        squares = discounted_sum(scores**2, _SLOW, start=_NO_LAG_DAYS)
        return np.append(0, products / np.maximum(squares, 1)).clip(-0.5, 0.5)


def _calibrated(volatility: Array, pnl: Array) -> Array:
    """The expected absolute P&L, by a Gamma–Laplace belief on its ratio to this volatility."""
    volatility = np.maximum(volatility, _LEAST_SCALE)
    ratio = np.minimum(np.abs(pnl) / volatility[:-1], _LARGEST_RATIO)
    rate = np.append(_SCALE_PRIOR.mean, track_laplace_rate(ratio, _SCALE_PRIOR, _SLOW).mean)
    return np.asarray(volatility / rate)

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
from volmon.analysis.members import BOOK_FORMS
from volmon.analysis.simulation import RISK_DAYS
from volmon.analysis.weighing import mix_forms, weigh_scales
from volmon.arrays import Array, Mask
from volmon.bayes.discounting import discounted_mean, discounted_sum
from volmon.bayes.gamma import Gamma, track_laplace_rate
from volmon.bayes.mixtures import Mixture
from volmon.bayes.wishart import track_sum_variance
from volmon.portfolios.panel import Panel

CORRELATION_DISCOUNTS = (0.94, 0.99, 0.997)
_SLOW = 0.999
# Ten days on which the mean absolute P&L was three quarters of its volatility.
_SCALE_PRIOR = Gamma(10.0, 7.5)
_LARGEST_RATIO = 8.0
# How far the second scale leans from the built-up volatility to that of the P&L's own history.
# It rescues a tight hedge, whose small residual the markets' own volatilities miss.
_OWN_SHARE = 0.75
# Losses raise correlations as well as volatilities; for a short book, gains do.
_LEVERAGES, _LEVERAGE_DISCOUNT = (0.4, 0.0, -0.4), 0.9
_LARGEST_SCORE = 5.0
_NO_LAG_DAYS = 250
_LEAST_SHARE = 0.5
# A book with no risk still needs a distribution.
_LEAST_SCALE = 1e-15


@dataclass(frozen=True)
class BuiltUp:
    """The volatility of the P&L that the markets imply; NaN without a forecast."""

    if_open: Array
    """With every market open, and none catching up."""
    share: Array
    """The day's own volatility, as a share of that."""
    is_idle: Mask
    """Too little is open for the day to teach anything. With nothing open, the share is 1."""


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
    share = np.divide(as_traded, if_open, out=np.ones_like(if_open), where=as_traded * if_open > 0)
    is_idle = as_traded < _LEAST_SHARE * if_open
    if_open[: panel.first_forecast] = np.nan
    return BuiltUp(if_open, share, is_idle)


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
    """Two bases, each at three leverages, are weighed as a market's scale rules are."""

    def __init__(self, evidence: Evidence, pnl: Array, built: BuiltUp) -> None:
        self._own = AdaptiveFilter(evidence, None)
        # A P&L that has never moved has no volatility, whatever the prior on correlations says.
        has_moved = np.append(False, np.logical_or.accumulate(np.abs(pnl) > 0))
        volatility, own = built.if_open * has_moved, self._own.volatility.estimate
        own = np.where(np.isnan(own + volatility), volatility, own)
        blended = volatility ** (1 - _OWN_SHARE) * own**_OWN_SHARE
        as_if_open = pnl / built.share[:-1]
        bases = np.array([_calibrated(each, as_if_open) for each in (volatility, blended)])

        self._scores = (as_if_open / bases[1, :-1]).clip(-_LARGEST_SCORE, _LARGEST_SCORE)
        # A mean that starts from nothing, so that a short history's first day is no trend.
        recent = discounted_sum(np.append(0, np.nan_to_num(self._scores)), _LEVERAGE_DISCOUNT)
        recent *= 1 - _LEVERAGE_DISCOUNT
        scales = np.array([base * np.exp(-k * recent) for base in bases for k in _LEVERAGES])
        weights = weigh_scales(scales, np.append(as_if_open, np.nan))
        if_open = (weights * scales).sum(axis=0)

        # What a closure leaves unhedged is a market's own risk, of which the hedge teaches nothing.
        exposed = np.sqrt(np.maximum(built.share**2 - 1, 0)) * volatility / _SCALE_PRIOR.mean
        as_traded = np.hypot(if_open * np.minimum(built.share, 1), exposed)
        self.forecasts = mix_forms(tuple(BOOK_FORMS.values()), as_traded, np.append(pnl, np.nan))
        self.if_open = float(if_open[-1] / as_traded[-1])

        # An average day's, so that a holiday is no calm and a week holds its share of weekends.
        shares = np.append(1, np.minimum(built.share[:-1], 1))
        self.scale = if_open * np.sqrt(discounted_mean(shares**2, _SLOW))
        self._average_day = replace(self.forecasts, scale=self.scale)
        self.volatility = with_interval(self._average_day.volatility)
        self.traits = _traits(weights[:, -1].reshape(len(bases), -1), self.forecasts.weights[:, -1])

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


def _traits(scale_weights: Array, form_weights: Array) -> dict[str, float]:
    """`scale_weights` has axes (base, leverage)."""
    names = (
        *BOOK_FORMS,
        *("built up from its markets", "leans on its own history"),
        *("reacts to losses", "treats losses and gains alike", "reacts to gains"),
    )
    totals = [*form_weights, *scale_weights.sum(axis=1), *scale_weights.sum(axis=0)]
    return dict(zip(names, map(float, totals), strict=True))


def _calibrated(volatility: Array, pnl: Array) -> Array:
    """The expected absolute P&L, by a Gamma–Laplace belief on its ratio to this volatility."""
    volatility = np.maximum(volatility, _LEAST_SCALE)
    ratio = np.minimum(np.abs(pnl) / volatility[:-1], _LARGEST_RATIO)
    rate = np.append(_SCALE_PRIOR.mean, track_laplace_rate(ratio, _SCALE_PRIOR, _SLOW).mean)
    return np.asarray(volatility / rate)

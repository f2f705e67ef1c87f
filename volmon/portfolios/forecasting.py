"""The forecast of a portfolio's P&L: its markets' volatilities, joined by their correlations.

Arrays have one entry more than there are days, as in any forecaster.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from volmon.analysis.adaptive import AdaptiveFilter, with_interval
from volmon.analysis.evidence import gather_evidence
from volmon.analysis.forecaster import Paths
from volmon.analysis.members import forms, named_forms
from volmon.analysis.moves import Moves
from volmon.analysis.simulation import RISK_DAYS
from volmon.analysis.weighing import mix_forms, weigh_scales
from volmon.arrays import Array, Mask
from volmon.bayes.discounting import discounted_sum
from volmon.bayes.gamma import Gamma, track_laplace_rate
from volmon.bayes.mixtures import Mixture
from volmon.bayes.wishart import track_sum_variance
from volmon.portfolios.announced import Extras
from volmon.portfolios.bounds import Bounds
from volmon.portfolios.correlations import CORRELATION_DISCOUNTS, believed_correlation
from volmon.portfolios.panel import Panel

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
# However the P&L has behaved, this much of what the correlations save is kept. Held only to the sum
# of its parts, a book in a crisis would gain risk from every hedge.
_KEPT_SAVING = 0.75
_NO_LAG_DAYS = 250
_LEAST_SHARE = 0.5
# A book with no risk still needs a distribution.
_LEAST = 1e-15


@dataclass(frozen=True)
class BuiltUp:
    """The volatility of the P&L that the markets imply; NaN without a forecast."""

    if_open: Array
    """With every market open, and none catching up."""
    share: Array
    """The day's own volatility, as a share of that."""
    is_idle: Mask
    """Too little is open for the day to teach anything. With nothing open, the share is 1."""
    shared: Array
    """The days of variance that shared announcements add."""
    own: Array
    """The variance that shares' own announcements add, in money."""
    announced_share: Array
    """How much of what those two add is in markets that trade on the day."""


def build_up(panel: Panel) -> BuiltUp:
    """A catch-up is yesterday's news, so it is correlated only with other catch-ups."""
    closures = np.flatnonzero((panel.if_open != panel.volatility).any(axis=1))
    reopenings = np.flatnonzero(panel.catch_up.any(axis=1))
    announced = np.flatnonzero(panel.announced.shared.any(axis=1))
    widened = panel.if_open[announced] * np.sqrt(1 + panel.announced.shared[announced])
    sizes = np.vstack(
        [panel.if_open, panel.volatility[closures], panel.catch_up[reopenings], widened]
    )
    sizes *= panel.sensitivities
    (scores, unseen), learnt = panel.learnt_scores, panel.learnt_before
    seen = np.concatenate([learnt, learnt[closures], learnt[reopenings], learnt[announced]])
    variance = [track_sum_variance(scores, sizes, seen, d, unseen) for d in CORRELATION_DISCOUNTS]
    whole, partly_open, catch_up, with_shared = np.split(
        np.mean(variance, axis=0), np.cumsum([len(learnt), len(closures), len(reopenings)])
    )
    if_open, shared = np.sqrt(whole), np.zeros(len(whole))
    shared[announced] = _added(with_shared, whole[announced])
    own = (panel.announced.own * panel.if_open**2) @ panel.sensitivities**2
    whole[closures] = partly_open
    whole[reopenings] += catch_up
    as_traded = np.sqrt(whole)
    share = np.divide(as_traded, if_open, out=np.ones_like(if_open), where=as_traded * if_open > 0)
    is_idle = as_traded < _LEAST_SHARE * if_open
    if_open[: max(panel.is_learnt.argmax(), 1)] = np.nan
    added = panel.announced.shared + panel.announced.own
    trading, total = (
        (added * each**2) @ panel.sensitivities**2 for each in (panel.volatility, panel.if_open)
    )
    return BuiltUp(if_open, share, is_idle, shared, own, trading / np.maximum(total, _LEAST))


def _added(widened: Array, ordinary: Array) -> Array:
    """In ordinary days. Widening one side of a hedge is not trusted to tighten it."""
    return np.asarray(np.maximum(widened / np.maximum(ordinary, _LEAST) - 1, 0))


def _with_unseen(panel: Panel, pnl: Array) -> Array:
    """The P&L to learn from. An implied move is smaller than a real one, and must teach no calm."""
    variance = (panel.unseen * panel.volatility[:-1] ** 2) @ panel.sensitivities**2
    return np.asarray(np.copysign(np.hypot(pnl, np.sqrt(variance) / _SCALE_PRIOR.mean), pnl))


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
    start_volatility: float
    reverts: ClassVar[bool] = True

    @cached_property
    def forecast(self) -> Mixture:
        return self.start.scaled(self.growth)

    @property
    def volatility(self) -> Array:
        return self.start_volatility * self.growth

    def after(self, log_returns: Array) -> Self:
        if self.own is None:
            return replace(self, growth=np.ones_like(log_returns))
        own = self.own.after(log_returns * self.own_start / self.start.volatility)
        return replace(self, own=own, growth=own.volatility / self.own_start)


class BookFilter:
    """Two bases, each at three leverages, are weighed as a market's scale rules are.

    Beliefs are kept for the panel's learnt days alone, and every other day takes the latest.
    """

    def __init__(self, panel: Panel, pnl: Array, bounds: Bounds) -> None:
        self.built = built = build_up(panel)
        self._known, learnt = panel.learnt_before, np.append(np.flatnonzero(panel.is_learnt), -1)
        observed = np.where(built.is_idle[:-1], np.nan, _with_unseen(panel, pnl))
        self._panel = panel
        extra = built.shared + np.nan_to_num(built.own / np.maximum(built.if_open**2, _LEAST))
        self.length = built.share**2 + extra * built.announced_share
        self.as_if_open = observed / np.sqrt(self.length[:-1])
        outcomes = self.as_if_open[panel.is_learnt]
        own_moves = Moves.of_pnl(panel.days[panel.is_learnt], outcomes, panel.next_day)
        self._own = AdaptiveFilter(gather_evidence(own_moves), None)

        # A P&L that has never moved has no volatility, whatever the prior on correlations says.
        has_moved = np.append(False, np.logical_or.accumulate(np.abs(pnl) > 0)) | (self._known == 0)
        volatility, own = built.if_open * has_moved, self._own.volatility.estimate[self._known]
        own = np.where(np.isnan(own + volatility), volatility, own)
        bases = np.maximum([volatility, volatility ** (1 - _OWN_SHARE) * own**_OWN_SHARE], _LEAST)
        bases /= [_rate(base[learnt], outcomes)[self._known] for base in bases]

        self._scores = (outcomes / bases[1, learnt[:-1]]).clip(-_LARGEST_SCORE, _LARGEST_SCORE)
        # A mean that starts from nothing, so that a short history's first day is no trend.
        recent = discounted_sum(np.append(0, np.nan_to_num(self._scores)), _LEVERAGE_DISCOUNT)
        recent = (1 - _LEVERAGE_DISCOUNT) * recent[self._known]
        scales = np.array([base * np.exp(-k * recent) for base in bases for k in _LEVERAGES])
        weights = weigh_scales(scales[:, learnt], np.append(outcomes, np.nan))[:, self._known]
        if_open = (weights * scales).sum(axis=0)

        # What a closure leaves unhedged is a market's own risk, of which the hedge teaches nothing.
        exposed = np.sqrt(np.maximum(built.share**2 - 1, 0)) * volatility / _SCALE_PRIOR.mean

        def widened(if_open: Array) -> tuple[Array, Array]:
            """What announcements add, and the scale of the day as it is traded."""
            announced = np.sqrt(built.shared * if_open**2 + built.own / _SCALE_PRIOR.mean**2)
            added = np.hypot(exposed, announced * np.sqrt(built.announced_share))
            return announced, np.hypot(if_open * np.minimum(built.share, 1), added)

        mixed = mix_forms(
            forms(of_a_book=True), widened(if_open)[1][learnt], np.append(observed, np.nan)[learnt]
        )
        form = Mixture(forms(of_a_book=True), 1.0, mixed.weights[:, self._known])
        unit_risk, ordinary, alone = (
            form.value_at_risk(0.99),
            bounds.ordinary_value_at_risk,
            bounds.volatility,
        )
        saved = (1 - built.if_open / np.maximum(alone[1], _LEAST)).clip(0, 1)
        if_open = np.minimum(if_open, ordinary[1] * (1 - _KEPT_SAVING * saved) / unit_risk)
        announced, as_traded = widened(np.maximum(if_open, _LEAST))

        def bounded(scale: Array, unit: Array, bounds: Array) -> Array:
            return np.asarray(np.maximum((scale * unit).clip(*bounds) / unit, _LEAST))

        self.scale = bounded(if_open, unit_risk, ordinary)
        full = bounded(np.hypot(if_open, announced), unit_risk, bounds.value_at_risk)
        self.widening = np.fmax(full / self.scale, 1.0)
        self.full_days = form.scaled(self.scale * self.widening)
        self.forecasts = form.scaled(bounded(as_traded, unit_risk, bounds.value_at_risk_as_traded))
        self.volatility = with_interval(
            form.volatility * bounded(self.scale, form.volatility, alone)
        )
        self.traits = _traits(weights[:, -1].reshape(len(bases), -1), form.weights[:, -1])

    def extra_ahead(self, row: int, days: int) -> Array:
        evening = self._panel.days[max(row - 1, 0)]
        return self.extra_from(Extras.of_sessions(self._panel.factors, evening, days), row)

    def extra_from(self, ahead: Extras, row: int) -> Array:
        """What the markets' announcements add to the days from a row on, in ordinary days."""
        panel = self._panel
        sizes, correlation = (
            panel.if_open[row] * panel.sensitivities,
            believed_correlation(panel, row),
        )
        widened = sizes * np.sqrt(1 + ahead.shared)
        shared = _added(np.vecdot(widened @ correlation, widened), sizes @ correlation @ sizes)
        own = ahead.own @ sizes**2 / (_SCALE_PRIOR.mean * self.scale[row]) ** 2
        extra = np.where(ahead.shared.any(axis=1), shared, 0) + np.nan_to_num(own)
        return np.append(self.widening[row] ** 2 - 1, extra[1:])

    def paths_before(self, row: int) -> BookPaths:
        known = int(self._known[row])
        own = self._own.paths_before(known) if self._own.volatility.estimate[known] > 0 else None
        start = self.full_days[row].scaled(1 / self.widening[row])
        return BookPaths(
            start=start,
            own=own,
            own_start=float(own.volatility[0]) if own else math.nan,
            ten_day_factor=math.sqrt(1 + 2 * (1 - 1 / RISK_DAYS) * self._lag_correlation[known]),
            growth=np.ones(1),
            start_volatility=float(self.volatility.estimate[row]),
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
        *named_forms(),
        *("built up from its markets", "leans on its own history"),
        *("reacts to losses", "treats losses and gains alike", "reacts to gains"),
    )
    totals = [*form_weights, *scale_weights.sum(axis=1), *scale_weights.sum(axis=0)]
    return dict(zip(names, map(float, totals), strict=True))


def _rate(volatility: Array, pnl: Array) -> Array:
    """This volatility over the expected absolute P&L, by a Gamma–Laplace belief."""
    ratio = np.minimum(np.abs(pnl) / volatility[:-1], _LARGEST_RATIO)
    return np.append(_SCALE_PRIOR.mean, track_laplace_rate(ratio, _SCALE_PRIOR, _SLOW).mean)

"""A book's forecasts, horizons and contributions, from its linear part's and the scenarios."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from volmon.analysis.adaptive import with_interval
from volmon.analysis.simulation import RISK_DAYS, Horizon, Losses
from volmon.arrays import Array
from volmon.bayes.mixtures import Mixture
from volmon.bayes.warped import KNOTS, Warped
from volmon.portfolios.bounds import Bounds
from volmon.portfolios.forecasting import BookFilter
from volmon.portfolios.options.instrument import Option
from volmon.portfolios.options.scenarios import Scenarios
from volmon.portfolios.panel import Panel
from volmon.portfolios.positions import Holding, NetPosition, by_market, net_positions, options_in

# Other days than the valuation's take its scenarios, at these multiples of its volatility.
_LEVELS = np.array([0, 1 / 4, 1 / 2, 2 / 3, 1, 1.5, 2, 4, 8, 64])
# The bounds mend the scenarios' noise. A larger gap is real: sold options' VaRs need not add up.
_MOST_MENDED = 1.25
_LEAST = 1e-15


@dataclass(frozen=True, eq=False)
class OptionRisk:
    """`linear` forecasts the P&L of the holdings' sensitivities."""

    panel: Panel
    holdings: Sequence[Holding]
    linear: BookFilter
    pnl: Array

    @cached_property
    def forecaster(self) -> BookFilter:
        """As `linear`, with the options repriced."""
        panel, linear, entry = self.panel, self.linear, self._scenarios.entry
        widening, repriced = panel.announced.widening(slice(None)), copy.copy(linear)
        full = self._levels(linear.full_days, panel.if_open * widening)
        traded = self._levels(
            linear.forecasts, np.hypot(panel.volatility, panel.catch_up) * widening
        )
        warps = self._warps(np.append(full, traded))
        full_warp, traded_warp = warps[:, : len(full)], warps[:, len(full) :]
        # Prices take in some of a weekend's decay beforehand, so neither side may count on it.
        day = panel.days[entry].item() if entry < len(panel.days) else panel.next_day
        if (elapsed := (day - self._options[0].day).days) > 1 and np.isfinite(traded[entry]):
            both = traded_warp[:, entry], self._mended(self._warp(traded[entry], elapsed))
            traded_warp[:, entry] = np.where(KNOTS < 0, np.minimum(*both), np.maximum(*both))
        forms, ones = linear.full_days.forms, np.ones(len(full))
        repriced.full_days = Warped(forms, ones, linear.full_days.weights, full_warp)
        repriced.forecasts = Warped(forms, ones, linear.full_days.weights, traded_warp)
        growth = repriced.full_days.volatility / linear.full_days.volatility
        repriced.scale = linear.scale * growth
        # The linear part's volatility has bounds of its own, which count as far as that part does.
        bound = linear.volatility.estimate * linear.widening / linear.full_days.volatility
        ordinary = repriced.full_days.volatility / linear.widening
        repriced.volatility = with_interval(ordinary * bound**self._scenarios.linear_weight)
        as_if_open = self.pnl / np.sqrt(linear.length[:-1])
        repriced.as_if_open = np.where(np.isnan(linear.as_if_open), np.nan, as_if_open)
        return repriced

    def losses(self, linear: Losses, sessions: int) -> Losses:
        """Over any number of trading days, given the linear part's."""
        scenarios = Scenarios(self.panel, self._options, sessions)
        chances = linear.reached.clip(1e-12, 1 - 1e-12)
        return replace(linear, loss=-scenarios.quantiles(lambda p: -linear.at(p), chances))

    def horizon(self, linear: Horizon) -> Horizon:
        """Given the linear part's."""
        growth = float(
            self.forecaster.volatility.estimate[-1] / self.linear.volatility.estimate[-1]
        )
        terms = {days: growth * each for days, each in linear.term_structure.items()}
        losses = self.losses(linear.ten_day_losses, RISK_DAYS)
        return replace(linear, ten_day_losses=losses, term_structure=terms)

    def alone(self, position: NetPosition, linear: float) -> float:
        """A position's own 99% VaR, given that of its sensitivities."""
        return float(self._alone[position.key][0]) if position.key in self._alone else linear

    def shares(self, linear_share: float, holdings: Sequence[Holding]) -> tuple[float, float]:
        """Some holdings' shares of the VaR and the ES, given that of the linear part's variance."""
        linear, remainders, total = self._in_tails
        own = linear_share * linear + sum(remainders[each] for each in options_in(holdings))
        at_risk, beyond = np.divide(own, total, out=np.zeros(2), where=total != 0)
        return float(at_risk), float(beyond)

    @cached_property
    def _in_tails(self) -> tuple[Array, dict[Option, Array], Array]:
        """The mean of each part of the P&L, in the scenarios around the VaR and in those of ES."""
        found, chances = self._scenarios.shifted(self._gains), self._scenarios.chances
        order = found.pnl.argsort()
        tails = order[np.abs(chances - 0.01) < 0.005], order[chances < 0.025]
        parts = np.vstack([found.linear, found.pnl, found.remainders])
        linear, total, *rest = np.transpose([parts[:, rows].mean(axis=1) for rows in tails])
        return linear, dict(zip(self._options, rest, strict=True)), total

    @cached_property
    def _options(self) -> list[Option]:
        return options_in(self.holdings)

    @cached_property
    def _scenarios(self) -> Scenarios:
        return Scenarios(self.panel, self._options)

    @cached_property
    def _forecast(self) -> Mixture:
        return self.linear.full_days[self._scenarios.entry]

    @cached_property
    def _form(self) -> Mixture:
        return replace(self._forecast, scale=1.0)

    def _gains(self, chances: Array) -> Array:
        return self._forecast.quantile(chances) if len(chances) else chances

    def _levels(self, linear: Mixture, volatility: Array) -> Array:
        """Each day's volatility, as a multiple of that of the day after the valuation."""
        panel, entry = self.panel, self._scenarios.entry
        columns = [panel.columns[each.symbol] for each in self._options]
        then = panel.if_open[entry] * panel.announced.widening(entry)
        sizes = self._scenarios.unshifted.remainders.std(axis=1)
        risk = linear.scale + volatility[:, columns] @ (sizes / np.maximum(then[columns], _LEAST))
        return np.asarray(risk / (self._forecast.scale + sizes.sum())).clip(max=_LEVELS[-1])

    def _warps(self, levels: Array) -> Array:
        low, high = _LEVELS.searchsorted([np.nanmin(levels), np.nanmax(levels)])
        tried = _LEVELS[max(low - 1, 0) : high + 1]
        table = np.transpose([self._mended(self._warp(level)) for level in tried])
        return np.array([np.interp(levels, tried, row) for row in table])

    def _warp(self, level: float, elapsed: int | None = None) -> Array:
        chances = self._form.cdf(KNOTS).clip(1e-12, 1 - 1e-12)
        warp = self._scenarios.quantiles(self._gains, chances, level, elapsed)
        # VaR is a loss even where nearly every scenario gains, as a sold option's last day may.
        return np.asarray(np.where(KNOTS < -1, np.minimum(warp, 0), warp) + _LEAST * KNOTS)

    def _mended(self, warp: Array) -> Array:
        """Never beyond the worst outcome, which for a buyer is the premium."""
        return np.asarray(np.maximum(warp * self._mending, warp[0]))

    @cached_property
    def _mending(self) -> float:
        """What brings the VaR within the bounds that the positions' own put on it."""
        others = [each for each in self.holdings if not isinstance(each.instrument, Option)]
        least, most = Bounds(self.panel, by_market(others)).value_at_risk[:, self._scenarios.entry]
        own, opposite = np.transpose(list(self._alone.values()))
        least = max(least, (own + opposite).max() - most) - opposite.sum()
        found = -np.interp(self._form.quantile(0.01), KNOTS, self._warp(1.0))
        bounded = min(max(found, least), most + own.sum())
        return float(np.clip(bounded / found, 1 / _MOST_MENDED, _MOST_MENDED))

    @cached_property
    def _alone(self) -> dict[object, Array]:
        """Each option's VaR, and that of its opposite."""
        pnl = dict(zip(self._options, self._scenarios.unshifted.pnl_by_option, strict=True))
        held = [(each.key, options_in(each.holdings)) for each in net_positions(self.holdings)]
        tails = {
            key: np.quantile(
                np.sum([pnl[each] for each in own], axis=0), [0.01, 0.99], method="hazen"
            )
            for key, own in held
            if own
        }
        return {key: np.maximum(each * [-1, 1], 0) for key, each in tails.items()}

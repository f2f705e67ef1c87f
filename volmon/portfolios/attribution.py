"""Where the next day's VaR comes from: its positions, its pairs, and its change since yesterday.

Each figure is a share of the built-up variance `xᵀ·R·x`, applied to the VaR itself.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from functools import cached_property

import numpy as np

from volmon.arrays import Array
from volmon.bayes.wishart import learn_wishart
from volmon.portfolios.correlations import Correlations
from volmon.portfolios.factors import Factor
from volmon.portfolios.model import CORRELATION_DISCOUNTS
from volmon.portfolios.panel import Panel
from volmon.portfolios.positions import Holding
from volmon.risk.instruments import Exposure

_MOST_PAIRS = 5
# A pair that adds a smaller share of the VaR is not worth naming.
_LEAST_PAIR_SHARE = 0.001


class PriceState(StrEnum):
    PRICED = "priced"
    CLOSED = "closed"
    NO_PRICE = "no price"  # with no calendar to say why, and not for long: taken as unchanged
    IMPLIED = "implied"


@dataclass(frozen=True)
class PositionRisk:
    """One position on the evening of the latest day. Amounts are in the portfolio's currency."""

    symbol: str
    name: str
    value: float
    """For a rate, its dv01, as is `best_trade`."""
    is_rate: bool
    currency: str | None
    pnl: float
    contribution: float
    """To the next day's 99% VaR. A hedge's is negative."""
    shortfall_contribution: float
    standalone_value_at_risk_99: float
    best_trade: float
    """The change in its value that would cut the VaR most."""
    value_at_risk_after_trade: float
    state: PriceState
    last_priced: date
    implied_markets: tuple[str, ...]
    """Its own or its currency's, whose latest move is not known and is implied by the others."""
    stale_markets: tuple[str, ...]
    """Those of them whose price should have come."""
    trades_next_day: bool
    provisional: bool


@dataclass(frozen=True)
class RiskChange:
    """How the 99% VaR came to differ from the day before's. The three causes add up to that."""

    before: float
    positions: float
    volatilities: float
    """Markets that close or reopen count here."""
    correlations: float

    @property
    def total(self) -> float:
        return self.positions + self.volatilities + self.correlations


@dataclass(frozen=True)
class PairRisk:
    first: str
    second: str
    usual: float
    now: float
    added_value_at_risk: float


@dataclass(frozen=True, eq=False)
class Attribution:
    panel: Panel
    holdings: Sequence[Holding]
    sensitivities: Array
    value_at_risk: float
    expected_shortfall: float

    def positions(self) -> tuple[PositionRisk, ...]:
        columns = self.panel.columns
        return tuple(
            self._position(holding, [columns[symbol] for symbol in holding.symbols])
            for holding in self.holdings
        )

    def change(self, before: float) -> RiskChange:
        """`before` is the latest day's own VaR, for the same positions."""
        under_old = self._variance_under(self._correlation(days=len(self.panel.days) - 1))
        kept = math.sqrt(under_old / self._variance) if self._variance else 1.0
        correlations = self.value_at_risk * (1 - kept)
        return RiskChange(before, 0.0, self.value_at_risk - before - correlations, correlations)

    def pairs(self, correlations: Correlations) -> tuple[PairRisk, ...]:
        """Those whose move away from their usual correlation has added most to the VaR."""
        columns, symbols = self.panel.columns, correlations.symbols
        sizes = self._sizes[:, [columns[symbol] for symbol in symbols]]
        added = np.triu(sizes.T @ sizes * correlations.recent_change, 1)
        most_first = np.argsort(-added, axis=None)[:_MOST_PAIRS]
        now, usual = correlations.now.to_numpy(), correlations.usual.to_numpy()
        return tuple(
            PairRisk(
                symbols[i],
                symbols[j],
                float(usual[i, j]),
                float(now[i, j]),
                self.value_at_risk * self._share(added[i, j]),
            )
            for i, j in zip(*np.unravel_index(most_first, added.shape), strict=True)
            if self._share(added[i, j]) > _LEAST_PAIR_SHARE
        )

    def _position(self, holding: Holding, columns: list[int]) -> PositionRisk:
        panel, factors = self.panel, [self.panel.factors[column] for column in columns]
        among = self._now[np.ix_(columns, columns)]
        share = self._share(np.sum(holding.sensitivities * self._pull[columns]))

        # One more unit of the position, hedged as the rest of it is.
        unit = np.array(holding.per_unit)
        sizes = unit * self._volatilities[:, columns]
        own_variance, pull = _quadratic(sizes, among), float(unit @ self._pull[columns])
        # While its market is closed, a position would be sized as a bet on its currency alone.
        trades_next_day = bool(panel.volatility[-1, columns[0]] > 0)
        trade = -pull / own_variance if own_variance and trades_next_day else 0.0
        left = max(1 + self._share(trade * pull), 0.0)

        if_open = np.array([holding.sensitivities]) * panel.if_open[-1, columns]
        with_currency = math.sqrt(_quadratic(if_open, among)) / (abs(if_open[0, 0]) or math.inf)
        returns = {
            symbol: panel.returns[-1:, c]
            for symbol, c in zip(holding.symbols, columns, strict=True)
        }
        return PositionRisk(
            symbol=holding.symbol,
            name=factors[0].market.name,
            value=holding.value,
            is_rate=holding.is_rate,
            currency=holding.currency,
            pnl=holding.pnl(returns).item(),
            contribution=share * self.value_at_risk,
            shortfall_contribution=share * self.expected_shortfall,
            standalone_value_at_risk_99=with_currency * self._alone(holding, columns[0]),
            best_trade=trade,
            value_at_risk_after_trade=self.value_at_risk * math.sqrt(left),
            state=self._state(columns[0]),
            last_priced=factors[0].last_priced,
            implied_markets=tuple(f.market.symbol for f in factors if f.is_implied(panel.last_day)),
            stale_markets=tuple(f.market.symbol for f in factors if f.is_stale(panel.last_day)),
            trades_next_day=trades_next_day,
            provisional=any(factor.provisional for factor in factors),
        )

    def _alone(self, holding: Holding, column: int) -> float:
        """The market's own VaR for its next session, on the position's side."""
        if not holding.value:
            return 0.0
        factor = self.panel.factors[column]
        exposure = Exposure(factor.market.kind, holding.value)
        # Above 1 only for a stale market, whose volatility has risen with the others'.
        rise = max(self.panel.if_open[-1, column] / factor.volatility[-1], 1.0)
        move = factor.next_forecast.quantile(0.99 if exposure.loses_on_rise else 0.01)
        return -exposure.gain(rise * move).item()

    def _state(self, column: int) -> PriceState:
        factor: Factor = self.panel.factors[column]
        day = self.panel.last_day
        if factor.last_priced == day:
            return PriceState.PRICED
        if factor.is_implied(day):
            return PriceState.IMPLIED
        return PriceState.NO_PRICE if factor.calendar.is_session(day) else PriceState.CLOSED

    def _share(self, variance: float) -> float:
        return float(variance / self._variance) if self._variance else 0.0

    def _correlation(self, days: int) -> Array:
        scores, unseen = self.panel.scores[:days], self.panel.unseen[:days]
        total = sum(learn_wishart(scores, d, unseen).correlation for d in CORRELATION_DISCOUNTS)
        return np.asarray(total / len(CORRELATION_DISCOUNTS))

    def _variance_under(self, correlation: Array) -> float:
        return _quadratic(self._sizes, correlation)

    @cached_property
    def _now(self) -> Array:
        return self._correlation(days=len(self.panel.days))

    @cached_property
    def _volatilities(self) -> Array:
        """The next day's ordinary volatilities, and its catch-ups."""
        return np.array([self.panel.volatility[-1], self.panel.catch_up[-1]])

    @cached_property
    def _sizes(self) -> Array:
        return self._volatilities * self.sensitivities

    @cached_property
    def _pull(self) -> Array:
        """Each market's covariance with the P&L."""
        return np.asarray((self._volatilities * (self._sizes @ self._now)).sum(axis=0))

    @cached_property
    def _variance(self) -> float:
        return float(self.sensitivities @ self._pull)


def _quadratic(sizes: Array, correlation: Array) -> float:
    return max(float(np.sum(sizes @ correlation * sizes)), 0.0)

"""Where the next day's VaR comes from: its positions, its pairs, and its change since yesterday.

Each figure is a share of the built-up variance `xᵀ·R·x`, applied to the VaR itself.
"""

import math
from dataclasses import dataclass, replace
from datetime import date
from enum import StrEnum
from functools import cached_property

import numpy as np

from volmon.analysis.announced import NOTABLE_WIDENING
from volmon.arrays import Array
from volmon.market.currencies import read_quote
from volmon.portfolios.announced import Extras
from volmon.portfolios.bounds import Bounds
from volmon.portfolios.correlations import Correlations, believed_correlation
from volmon.portfolios.factors import Factor
from volmon.portfolios.forecasting import BookFilter
from volmon.portfolios.model import RiskModel
from volmon.portfolios.options.stress import repriced_loss
from volmon.portfolios.panel import Panel
from volmon.portfolios.positions import LineType, NetPosition, Position
from volmon.risk.ahead import DAYS_AHEAD, Coming, Exposed, coming_announcements
from volmon.risk.instruments import IN_MONEY, Instrument, Returns

_MOST_PAIRS = 5
# A pair that adds a smaller share of the VaR is not worth naming.
_LEAST_PAIR_SHARE = 0.001


class PriceState(StrEnum):
    PRICED = "priced"
    CLOSED = "closed"
    NO_PRICE = "no price"  # with no calendar to say why, and not for long: taken as unchanged
    IMPLIED = "implied"


@dataclass(frozen=True, kw_only=True)
class PositionRisk:
    """One position on the evening of the latest day. Amounts are in the portfolio's currency."""

    symbol: str
    name: str
    type: LineType
    terms: str = ""
    """An option's, as in "300 put 2020-06-19"."""
    value: float = 0.0
    """For a rate, its dv01."""
    is_rate: bool
    currency: str | None
    pnl: float
    currency_pnl: float
    """The part of `pnl` that comes from its currency's move. The rest is from its price."""
    contribution: float = 0.0
    """To the next day's 99% VaR. A hedge's is negative."""
    shortfall_contribution: float = 0.0
    standalone_value_at_risk_99: float = 0.0
    state: PriceState
    last_priced: date
    implied_markets: tuple[str, ...]
    """Its own or its currency's, whose latest move is not known and is implied by the others."""
    stale_markets: tuple[str, ...]
    """Those of them whose price should have come."""
    trades_next_day: bool
    provisional: bool
    stand_in: str
    """Why its risk is not its market's own forecast, if it is not."""

    @property
    def is_absent(self) -> bool:
        """Its price has not come, whether or not that is overdue. A currency's may be awaited."""
        is_late = self.state is PriceState.IMPLIED and self.symbol in self.implied_markets
        return self.state is PriceState.NO_PRICE or is_late

    @property
    def label(self) -> str:
        return f"{self.symbol} {self.terms}".rstrip()


@dataclass(frozen=True)
class RiskChange:
    """How the 99% VaR came to differ from the day before's. The four causes add up to that."""

    before: float
    positions: float
    volatilities: float
    correlations: float
    announcements: float = 0.0
    """What the next day's add, less what the latest day's had added."""

    @property
    def total(self) -> float:
        return self.positions + self.volatilities + self.correlations + self.announcements


@dataclass(frozen=True)
class PairRisk:
    first: str
    second: str
    usual: float
    now: float
    added_value_at_risk: float


@dataclass(frozen=True, eq=False)
class Attribution:
    model: RiskModel
    value_at_risk: float
    expected_shortfall: float

    def positions(self, held: RiskModel) -> tuple[PositionRisk, ...]:
        """With the latest day's P&L of what was `held` through it."""
        returns, nothing = held.returns_in(slice(-1, None)), NetPosition(())
        before, panel = {each.key: each for each in held.positions}, self.model.panel
        todays = [
            replace(
                _described(each, panel, before.pop(each.key, nothing), returns),
                value=each.value,
                contribution=(shares := self._shares_of(each))[0] * self.value_at_risk,
                shortfall_contribution=shares[1] * self.expected_shortfall,
                standalone_value_at_risk_99=alone,
            )
            for each, alone in zip(self.model.positions, self.model.standalone, strict=True)
        ]
        sold = (_described(each, held.panel, each, returns) for each in before.values())
        return *todays, *(each for each in sold if each.pnl)

    def contribution(self, instrument: Instrument) -> float:
        return self._shares_of(instrument)[0] * self.value_at_risk

    def change(self, before: float, traded: float) -> RiskChange:
        """`traded` is what the day's trades would have added to the VaR `before`."""
        under_old = self._sizes @ believed_correlation(self.model.panel, -2) @ self._sizes
        under_old += self._own @ self.model.panel.sensitivities**2
        kept = math.sqrt(max(self._share(under_old), 0)) if self._variance else 1.0
        correlations = self.value_at_risk * (1 - kept)
        then, now = 1 - 1 / self.model.analysis.forecaster.widening[-2:]
        announced = float(self.value_at_risk * now - ((before + traded) * then if then else 0))
        rest = self.value_at_risk - before - traded - correlations - announced
        return RiskChange(before, traded, rest, correlations, announced)

    def announcements(self) -> tuple[Coming, ...]:
        """Those of the next business days, each with the positions that it matters to."""
        panel, forecaster = self.model.panel, self.model.analysis.forecaster
        assert isinstance(forecaster, BookFilter)
        days = panel.coming[:DAYS_AHEAD]
        ahead = Extras.of_days(panel.factors, panel.days[-1], days)
        extra = forecaster.extra_from(ahead, len(panel.days))
        return tuple(
            self._exposed(each, ahead.widening(days.tolist().index(each.date)))
            for each in coming_announcements(self.model.analysis, IN_MONEY, extra)
        )

    def _exposed(self, coming: Coming, widening: Array) -> Coming:
        panel = self.model.panel
        moves, bounds = widening * panel.if_open[-1], Bounds(panel, self.model.positions)
        found = []
        for position, loss in zip(
            self.model.positions, bounds.standalone_if(widening), strict=True
        ):
            if loss and widening[column := panel.columns[position.symbols[0]]] >= NOTABLE_WIDENING:
                market, move = panel.factors[column].market, float(moves[column])
                name = _name(position.line, market.name)
                loss = repriced_loss(position, loss) if position.line.is_option else loss
                found.append(Exposed(market.symbol, name, market.kind.is_additive, move, loss))
        found.sort(key=lambda each: -each.value_at_risk_99_money)
        return replace(coming, positions=tuple(found))

    def pairs(self, correlations: Correlations) -> tuple[PairRisk, ...]:
        """Those whose move away from their usual correlation has added most to the VaR."""
        columns, symbols = self.model.panel.columns, correlations.symbols
        sizes = self._sizes[[columns[symbol] for symbol in symbols]]
        added = np.triu(np.outer(sizes, sizes) * correlations.recent_change, 1)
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

    def _shares_of(self, instrument: Instrument) -> tuple[float, float]:
        """Of the VaR, and of the ES."""
        share, options = self._share_of(instrument), self.model.options
        holdings = instrument.holdings if isinstance(instrument, NetPosition) else ()
        return options.shares(share, holdings) if options else (share, share)

    def _share_of(self, instrument: Instrument) -> float:
        columns = [self.model.panel.columns[symbol] for symbol in instrument.symbols]
        return self._share(np.array(instrument.sensitivities) @ self._pull[columns])

    def _share(self, variance: float | Array) -> float:
        return float(variance / self._variance) if self._variance else 0.0

    @cached_property
    def _now(self) -> Array:
        return believed_correlation(self.model.panel)

    @cached_property
    def _volatility(self) -> Array:
        panel = self.model.panel
        return np.asarray(panel.if_open[-1] * np.sqrt(1 + panel.announced.shared[-1]))

    @cached_property
    def _own(self) -> Array:
        """The variance that each market's own announcements add."""
        return np.asarray(self.model.panel.if_open[-1] ** 2 * self.model.panel.announced.own[-1])

    @cached_property
    def _sizes(self) -> Array:
        return np.asarray(self._volatility * self.model.panel.sensitivities)

    @cached_property
    def _pull(self) -> Array:
        """Each market's covariance with the P&L."""
        own = self._own * self.model.panel.sensitivities
        return np.asarray(self._volatility * (self._sizes @ self._now) + own)

    @cached_property
    def _variance(self) -> float:
        return float(self.model.panel.sensitivities @ self._pull)


def gains_on(held: RiskModel, day: date) -> tuple[PositionRisk, ...]:
    """Each position with its P&L on one of the model's days, and no risk."""
    row = int(held.panel.days.searchsorted(np.datetime64(day)))
    returns = held.returns_in(slice(row, row + 1))
    return tuple(_described(each, held.panel, each, returns) for each in held.positions)


def _described(
    position: NetPosition, panel: Panel, held: NetPosition, returns: Returns
) -> PositionRisk:
    """With its prices' state and the P&L of what was `held`, and as yet no value or risk."""
    factors, day = [panel.factors[panel.columns[s]] for s in position.symbols], panel.last_day
    implied = tuple(
        f.symbol for f in factors if f.is_implied(day) or panel.implied[-1, panel.columns[f.symbol]]
    )
    own, line = factors[0], position.line
    return PositionRisk(
        symbol=line.symbol,
        name=f"{line.symbol} {line.type}" if line.is_currency else _name(line, own.market.name),
        type=line.type,
        terms=line.terms,
        is_rate=own.market.kind.is_additive and (line.is_dv01 or line.type != LineType.BOND),
        currency=line.currency and read_quote(line.currency).currency,
        pnl=held.pnl(returns).item(),
        currency_pnl=held.currency_pnl(returns).item(),
        state=_state(own, day, own.symbol in implied),
        last_priced=own.last_priced,
        implied_markets=implied,
        stale_markets=tuple(f.symbol for f in factors if f.is_stale(day)),
        trades_next_day=bool(panel.volatility[-1, panel.columns[own.symbol]] > 0),
        provisional=any(factor.provisional for factor in factors),
        stand_in=own.stand_in,
    )


def _name(line: Position, market: str) -> str:
    """So that an option or a future is told from shares in the same market."""
    is_unsaid = line.type is LineType.FUTURE and "future" not in market.lower()
    return f"{market} {line.type if is_unsaid else line.terms}".rstrip()


def _state(factor: Factor, day: date, is_implied: bool) -> PriceState:
    if factor.last_priced == day:
        return PriceState.PRICED
    if is_implied:
        return PriceState.IMPLIED
    return PriceState.NO_PRICE if factor.calendar.is_session(day) else PriceState.CLOSED

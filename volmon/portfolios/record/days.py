"""Each watched day: what was issued for it, which stays, and its P&L, which follows the prices.

P&L is always that of the positions held and today's best prices. It is kept only to spare the
work, and is worked out again for recent days and whenever an older price or version changes.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from itertools import groupby

import numpy as np

from volmon.analysis.shocks import Shock
from volmon.errors import InputError
from volmon.portfolios.factors import Factor
from volmon.portfolios.model import RiskModel, held_markets
from volmon.portfolios.options.instrument import between
from volmon.portfolios.panel import business_days, business_week
from volmon.portfolios.positions import (
    Holding,
    Portfolio,
    balance_of,
    gross_value,
    held_through,
    value_positions,
)
from volmon.portfolios.record.history import History
from volmon.portfolios.record.published import Forecast, RecordedDay, Revalued
from volmon.portfolios.record.versions import Version
from volmon.risk.instruments import sensitivities_of

RECENT = timedelta(days=14)
# In forecast volatilities. A restated day that stays under this is no shock, and needs no model.
_UNREMARKABLE = 1.5
_SAME_PNL = 1e-3

Models = Callable[[tuple[Holding, ...], Sequence[date]], RiskModel]  # with rows for those days


@dataclass(frozen=True)
class Issued:
    """The forecast for the day after `evening`."""

    evening: date
    value_at_risk_99: float
    forecast: Forecast | None  # None as version 2 of the store left it
    is_late: bool = False  # worked out afterwards, as there was no run


@dataclass(frozen=True)
class WorkedDay:
    day: date
    evening: date
    """Whose forecast judges it."""
    priced_pnl: float
    """From real prices alone."""
    missing: str
    """The markets that have none."""
    pnl: float
    note: str = ""
    rarity_days: float = math.nan
    shock: Shock | None = None


@dataclass(frozen=True)
class Mark:
    """A market's prices up to a day, in brief, to tell whether any has since changed."""

    day: date
    close: float
    checksum: float

    @classmethod
    def of(cls, factor: Factor, first: date, day: date) -> "Mark":
        rows = (factor.days > np.datetime64(first)) & (factor.days <= np.datetime64(day))
        weights = 2 + np.sin(factor.days[rows].view(np.int64))
        checksum = weights @ np.nan_to_num(factor.returns[rows], nan=1.0)
        return cls(day, factor.close_on(day), float(checksum))

    def has_moves_of(self, other: "Mark") -> bool:
        return abs(self.checksum - other.checksum) < 1e-4


@dataclass
class Days:
    history: History
    factors: Mapping[str, Factor]
    models: Models
    issued: list[Issued]
    worked: dict[date, WorkedDay]
    _standing: dict[date, Issued] = field(default_factory=dict)

    def __post_init__(self) -> None:
        # The last one issued in time stands.
        self._standing = {e.evening: e for e in sorted(self.issued, key=lambda e: not e.is_late)}

    def issue(self, evening: date, forecast: Forecast, *, may_replace: bool, is_late: bool) -> None:
        standing = self._standing.get(evening)
        is_revised = standing and may_replace and standing.forecast != forecast
        # Version 2's stands against a newer model, but not against newer positions.
        if not standing or (
            is_revised and not math.isclose(self._version_2_gross(evening), forecast.gross_value)
        ):
            self._add(Issued(evening, forecast.value_at_risk_99, forecast, is_late))

    def _add(self, issued: Issued) -> None:
        self._standing[issued.evening] = issued
        self.issued.append(issued)

    def work_out(self, after: date, last: date) -> None:
        """The days after one and up to the last, which gets a row even if nothing held traded."""
        dates = (after + timedelta(number) for number in range(1, (last - after).days + 1))
        for version, span in groupby(dates, self.history.held_on):
            # Where its prices are no longer to be had, a day stays as it was.
            with suppress(KeyError, InputError):
                for day, since, portfolio in self._traded(version, list(span), last):
                    self._work_out(day, since, portfolio)

    def held_through(self, day: date) -> RiskModel | None:
        with suppress(KeyError, InputError):
            for _, since, portfolio in self._traded(self.history.held_on(day), [day], day):
                return self.models(self._held(portfolio, since, day), [since, day])
        return None

    def revalued(self, day: date) -> Revalued | None:
        """With no model, so that a year of daily trades is quick."""
        with suppress(KeyError, InputError):
            for _, since, portfolio in self._traded(self.history.held_on(day), [day], day):
                holdings = self._held(portfolio, since, day)
                returns, _ = self._moves(holdings, since, day)
                return Revalued(holdings, returns, self.worked[day].pnl)
        return None

    def _moves(
        self, holdings: Sequence[Holding], since: date, day: date
    ) -> tuple[dict[str, float], bool]:
        """Of each market, from real prices alone; and whether there is any."""
        span = np.array([since, day], "M8[D]")
        symbols = sensitivities_of(each.instrument for each in holdings)
        moves = {symbol: self.factors[symbol].returns_on(span) for symbol in symbols}
        returns = {symbol: float(move[-1]) for symbol, (move, _) in moves.items()}
        returns |= {key: float(each[0]) for key, each in between(span[:1], span[1:]).items()}
        return returns, any(priced[-1] for _, priced in moves.values())

    def recorded(self, todays: RiskModel) -> list[RecordedDay]:
        self._complete(todays)
        return [
            RecordedDay(
                day,
                self._forecast(each.evening) or Forecast.of(todays),
                each.pnl,
                each.note,
                each.rarity_days,
                each.shock,
                self._forecast(day),
            )
            for day, each in sorted(self.worked.items())
            if day <= todays.panel.last_day
        ]

    def _held(self, portfolio: Portfolio, since: date, day: date) -> tuple[Holding, ...]:
        later = self.history.held_on(day + timedelta(1)) if portfolio.has_options else None
        quoted = self.history.portfolio(later) if later else None
        return held_through(portfolio, self.factors, since, day, quoted)

    def _forecast(self, evening: date) -> Forecast | None:
        return self._standing[evening].forecast if evening in self._standing else None

    def _traded(
        self, version: Version | None, span: Sequence[date], last: date
    ) -> Iterator[tuple[date, date, Portfolio]]:
        """Each of these days that has a row, with the close from which its P&L runs."""
        if version is None:
            return
        portfolio = self.history.portfolio(version)
        instruments = [each.instrument for each in value_positions(portfolio, self.factors, last)]
        markets = [self.factors[symbol] for symbol in held_markets(instruments)]
        own = business_days(markets, business_week(markets))
        days = np.union1d(own, np.array([*self.worked, last], dtype="M8[D]"))
        for row in np.flatnonzero(np.isin(days[1:], np.array(span, dtype="M8[D]"))).tolist():
            yield days[row + 1].item(), days[row].item(), portfolio

    def _work_out(self, day: date, since: date, portfolio: Portfolio) -> None:
        holdings = self._held(portfolio, since, day)
        returns, is_priced = self._moves(holdings, since, day)
        pnl = math.fsum(float(each.instrument.pnl(returns)) for each in holdings)
        factors = (self.factors[s] for s in sensitivities_of(h.instrument for h in holdings))
        missing = " ".join(factor.symbol for factor in factors if factor.lacks(day))

        old = self.worked.get(day)
        evening = old.evening if old else since
        forecast = self._standing.get(evening)
        if old and forecast and old.missing == missing:
            volatility = forecast.value_at_risk_99 / 2.5
            if abs(pnl - old.priced_pnl) <= _SAME_PNL * volatility:
                self.worked[day] = replace(old, priced_pnl=pnl, pnl=old.pnl + pnl - old.priced_pnl)
                return
            if is_priced and not (missing or old.shock) and abs(pnl) < _UNREMARKABLE * volatility:
                self.worked[day] = replace(old, priced_pnl=pnl, pnl=pnl)
                return
        model = self.models(holdings, [since, day])
        nav = balance_of(portfolio, self.factors, since).nav
        found = RecordedDay.of(model, int(model.panel.days.searchsorted(np.datetime64(day))), nav)
        if math.isfinite(found.forecast.value_at_risk_99):
            self.issue(evening, found.forecast, may_replace=False, is_late=True)
        if evening in self._standing:
            figures = found.pnl, found.note, found.rarity_days, found.shock
            self.worked[day] = WorkedDay(day, evening, pnl, missing, *figures)

    def _complete(self, todays: RiskModel) -> None:
        """Version 2 kept only the VaR. The rest is that of today's positions at its size, once."""
        for evening, each in list(self._standing.items()):
            if each.forecast is None:
                entry = int(todays.panel.days.searchsorted(np.datetime64(evening), "right"))
                like = Forecast.of(todays, entry)
                like = like if like.value_at_risk_99 > 0 else Forecast.of(todays)
                like = like.resized(each.value_at_risk_99)
                if (gross := self._version_2_gross(evening)) > 0:
                    like = replace(like, gross_value=gross)
                self._add(replace(each, forecast=like))

    def _version_2_gross(self, evening: date) -> float:
        """Of the positions for which it issued that evening's VaR; NaN if it issued none."""
        if any(each.evening == evening and each.forecast is None for each in self.issued):
            version = next(each for each in self.history.log if each.since == evening)
            with suppress(KeyError):
                stated = self.history.stated(version)
                return gross_value(value_positions(stated, self.factors, evening))
        return math.nan

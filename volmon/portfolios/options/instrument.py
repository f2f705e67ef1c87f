"""A call or a put, repriced under given moves.

Beside the markets' returns, a scenario may hold the keys below. Without them no time passes, and
implied volatility stays as it is.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from volmon.arrays import Array, Days
from volmon.bayes.predictive import Numbers
from volmon.portfolios.options import pricing
from volmon.portfolios.options.gauge import Gauge, follows
from volmon.risk.instruments import Instrument, Leg, Returns, growth_of

# The closes between which real moves took place, as days since 1970.
_START, _END = "(start)", "(end)"
# For imagined moves: the calendar days that pass, and the trading days.
ELAPSED, SESSIONS = "(elapsed)", "(sessions)"
_TRACE = 1e-9  # of its underlying; a smaller sensitivity is too small to forecast


def between(starts: Days, ends: Days) -> dict[str, Array]:
    """The keys that say when some real moves took place."""
    return {_START: starts.view(np.int64).astype(float), _END: ends.view(np.int64).astype(float)}


def each_day(days: Days) -> dict[str, Array]:
    """Those for the move to each close from the one before."""
    return between(np.append(days[0], days[:-1]), days)


def gauge_key(symbol: str) -> str:
    """Of an imagined log change in a market's gauge."""
    return f"(gauge of {symbol})"


def loading(announced: Sequence[float]) -> float:
    """What announcements multiply a volatility by, given the days that each session's add."""
    return math.sqrt(1 + sum(announced) / max(len(announced), 1))


class Mark(NamedTuple):
    day: date
    volatility: float
    spot: float | None
    """As traded, where a return takes in dividends. None while it is not known."""


@dataclass(frozen=True)
class Option(Instrument):
    """On the evening of `day`, before its expiry. Prices are as its underlying is quoted."""

    symbol: str
    sign: int
    strike: float
    expiry: date
    day: date
    spot: float
    volatility: float
    amount: float
    """What the position gains, in its holder's currency, from a rise of 1 in the option's price."""
    legs: tuple[Leg, ...]
    gauge: Gauge = field(compare=False)
    source: str = ""
    """Of the volatility: "price" or "column" if it is the line's own, or else what estimates it."""
    stated_on: date | None = None
    announced: tuple[float, ...] = ()
    """The days of variance that its underlying's own announcements add to each session left."""
    closing: Mark | None = None
    """At a later close."""

    @property
    def days(self) -> int:
        return (self.expiry - self.day).days

    @cached_property
    def price(self) -> float:
        return float(pricing.price(self.sign, self.spot, self.strike, self.days, self.volatility))

    @cached_property
    def greeks(self) -> pricing.Greeks:
        each = pricing.greeks(self.sign, self.spot, self.strike, self.days, self.volatility)
        return pricing.Greeks(*(self.amount * greek for greek in each))

    @property
    def symbols(self) -> tuple[str, ...]:
        return self.symbol, *(leg.symbol for leg in self.legs)

    @property
    def sensitivities(self) -> tuple[float, ...]:
        sizes = self.greeks.delta, *(leg.power * self.value for leg in self.legs)
        return tuple(size * (abs(size) > _TRACE * abs(self.amount) * self.spot) for size in sizes)

    @property
    def value(self) -> float:
        return self.amount * self.price

    @property
    def gross_value(self) -> float:
        return abs(self.greeks.delta)

    @property
    def expiry_key(self) -> str:
        """Of its underlying's return up to expiry, in a scenario that may go on past that."""
        return f"({self.symbol} within {self.days} days)"

    @property
    def volatility_key(self) -> str:
        """Of a volatility that is chosen for it."""
        return f"(volatility of {self.symbol} at {self.volatility!r})"

    def pnl(self, returns: Returns) -> Array:
        spot = self.spot * (1 + returns.get(self.expiry_key, returns[self.symbol]))
        elapsed = returns[_END] - returns[_START] if _END in returns else returns.get(ELAPSED, 0)
        volatility = self._volatility_after(returns)
        if self.closing and _END in returns:
            is_closing = returns[_END] == np.datetime64(self.closing.day).astype(np.int64)
            volatility = np.where(is_closing, self.closing.volatility, volatility)
            spot = np.where(is_closing, self.closing.spot or spot, spot)
        after = pricing.price(self.sign, spot, self.strike, self.days - elapsed, volatility)
        return np.asarray(self.amount * (after * growth_of(self.legs, returns) - self.price))

    def after(self, day: date, returns: Returns) -> Self:
        """After one imagined day. Like a share's value, that of its underlying stays the same."""
        growth = 1 + float(returns[self.symbol])
        return replace(
            self,
            day=day,
            expiry=max(self.expiry, day + timedelta(1)),
            spot=self.spot * growth,
            amount=self.amount / growth,
            volatility=float(self._volatility_after(returns)),
            announced=self.announced[1:],
        )

    def _volatility_after(self, returns: Returns) -> Numbers:
        if self.volatility_key in returns:
            return returns[self.volatility_key]
        change = returns.get(gauge_key(self.symbol), 0.0)
        if _END in returns:
            usual = self.gauge.slope * np.log1p(np.maximum(returns[self.symbol], -0.9))
            is_known = returns[_START] >= self.gauge.days[0].astype(np.int64)
            real = self.gauge.change(returns[_START], returns[_END])
            real = real * self.gauge.damping(self.day, returns[_START])
            change = np.where(is_known, real, usual * self.gauge.damping(self.day))
        left = loading(self.announced[int(returns.get(SESSIONS, 0)) :]) / loading(self.announced)
        return np.asarray(self.volatility * left * np.exp(follows(self.days) * change))


@dataclass(frozen=True)
class Linear(Instrument):
    """An option by its sensitivities alone."""

    option: Option

    @property
    def symbols(self) -> tuple[str, ...]:
        return self.option.symbols

    @property
    def sensitivities(self) -> tuple[float, ...]:
        return self.option.sensitivities

    @property
    def value(self) -> float:
        return self.option.greeks.delta

    @property
    def gross_value(self) -> float:
        return self.option.gross_value

    def pnl(self, returns: Returns) -> Array:
        parts = zip(self.symbols, self.sensitivities, strict=True)
        return np.asarray(sum(size * returns[symbol] for symbol, size in parts))

"""An option's line on a given evening: its implied volatility, and its value or settlement."""

import math
from collections.abc import Mapping
from dataclasses import replace
from datetime import date
from typing import TYPE_CHECKING

import numpy as np

from volmon.analysis.announced import extra_variance
from volmon.market.currencies import read_quote
from volmon.portfolios.factors import Factor
from volmon.portfolios.options import pricing
from volmon.portfolios.options.gauge import Gauge, follows, gauge_of
from volmon.portfolios.options.instrument import Mark, Option, loading

if TYPE_CHECKING:
    from volmon.portfolios.positions import Holding, Portfolio, Position

Factors = Mapping[str, Factor]
PRICE, COLUMN, FORECAST = "price", "column", "forecast"


def value_option(
    line: "Position", portfolio: "Portfolio", factors: Factors, day: date
) -> Option | None:
    """None from the close of its expiry on."""
    assert line.strike and line.expiry  # noqa: PT018
    if day >= line.expiry:
        return None
    factor, index = factors[line.symbol], portfolio.indices.get(line.symbol)
    gauge = gauge_of(factor, factors[index] if index else None)
    announced, then = _announced(factor, day, line.expiry), line.quoted_on or day
    volatility, source = _stated(line, portfolio, factors, then, day)
    if volatility and then != day:
        volatility *= _growth(factor, gauge, then, day, line.expiry)
    elif not volatility:
        volatility, index = gauge.estimate(
            day, line.expiry, sessions_until(factor, day, line.expiry)
        )
        volatility, source = volatility * (1 if index else loading(announced)), index or FORECAST
    return Option(
        line.symbol,
        _sign(line),
        line.strike,
        line.expiry,
        day,
        max(factor.close_on(day), 1e-9),
        min(max(volatility, pricing.LEAST_VOLATILITY), pricing.MOST_VOLATILITY),
        portfolio.converted(line.quantity * line.size, line.currency, factors, day),
        portfolio.conversions.get(read_quote(line.currency or "")[0], ())
        if line.quantity and not line.hedged
        else (),
        gauge,
        source,
        then if source in (PRICE, COLUMN) else None,
        announced,
    )


def worth_of(line: "Position", portfolio: "Portfolio", factors: Factors, day: date) -> float:
    """Its market value. Once it has expired, what it paid in cash at that day's closes."""
    if option := value_option(line, portfolio, factors, day):
        return option.value
    assert line.strike and line.expiry  # noqa: PT018
    payoff = max(_sign(line) * (factors[line.symbol].close_on(line.expiry) - line.strike), 0)
    whole = payoff * line.quantity * line.size
    return portfolio.converted(whole, line.currency, factors, line.expiry) + 0.0


def with_closing_marks(
    holdings: tuple["Holding", ...],
    portfolio: "Portfolio",
    later: "Portfolio",
    factors: Factors,
    day: date,
) -> tuple["Holding", ...]:
    """So that a day's P&L runs from quote to quote. A change of estimate is no P&L."""
    newer = {line.key: line for line in later.positions if line.is_option}

    def marked(holding: "Holding") -> "Holding":
        if not isinstance(option := holding.instrument, Option):
            return holding
        factor, line = factors[option.symbol], newer.get(holding.key)
        closing = value_option(line, later, factors, day) if line and option.stated_on else None
        volatility = option.volatility * _growth(
            factor, option.gauge, option.day, day, option.expiry
        )
        spot = None if factor.lacks(day) else factor.close_on(min(day, option.expiry))
        mark = Mark(day, closing.volatility if closing and closing.stated_on else volatility, spot)
        return replace(holding, instrument=replace(option, closing=mark))

    return tuple(map(marked, holdings))


def sessions_until(factor: Factor, day: date, expiry: date) -> int:
    """Weekdays stand in for those beyond its known dates."""
    known = max(factor.dates[-1].item(), day) if len(factor.dates) else day
    first, last = factor.dates.searchsorted(np.array([day, expiry], "M8[D]"), "right")
    return max(int(last - first + np.busday_count(min(known, expiry), expiry)), 1)


def _growth(factor: Factor, gauge: Gauge, since: date, day: date, expiry: date) -> float:
    """Of an implied volatility, as it follows its gauge and as announcements pass."""
    change = follows((expiry - since).days) * (
        gauge.level[gauge.row(day)] - gauge.level[gauge.row(since)]
    )
    then, now = (loading(_announced(factor, each, expiry)) for each in (since, day))
    return math.exp(change) * now / then


def _sign(line: "Position") -> int:
    return 1 if line.type == "call" else -1


def _stated(
    line: "Position", portfolio: "Portfolio", factors: Factors, day: date, valued_on: date
) -> tuple[float | None, str]:
    """The line's own volatility, on the `day` of its quote."""
    assert line.strike and line.expiry  # noqa: PT018
    price, spot = line.price, factors[line.symbol].close_on(day)
    if line.is_priced_by_value:
        value = portfolio.converted(line.stated_value or 0.0, line.value_currency, factors, day)
        price = abs(
            value / portfolio.converted(line.quantity * line.size, line.currency, factors, day)
        )
    terms = _sign(line), spot, line.strike, (line.expiry - day).days
    if not price or (day <= valued_on and factors[line.symbol].lacks(day)):
        return line.implied_volatility, COLUMN  # against an old close, a price would mislead
    if volatility := pricing.implied_volatility(*terms, price):
        return volatility, PRICE
    if (
        day == valued_on
        and not line.implied_volatility
        and price <= _sign(line) * (spot - line.strike) + 0.01
    ):
        return pricing.LEAST_VOLATILITY, PRICE  # it has no time value left
    return line.implied_volatility, COLUMN


def _announced(factor: Factor, day: date, expiry: date) -> tuple[float, ...]:
    """For each session up to expiry, as believed on that day; nothing if none adds any."""
    if not (effects := [each for each in factor.effects if each.placed.kind.is_own]):
        return ()
    first = int(factor.dates.searchsorted(np.datetime64(day), "right"))
    extra = extra_variance(effects, first + sessions_until(factor, day, expiry), first)[first:]
    return tuple(extra.tolist()) if extra.any() else ()

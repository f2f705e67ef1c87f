"""Options as they are published, and implied volatility beside volmon's own forecast."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np

from volmon.analysis.announced import extra_variance
from volmon.analysis.settings import Tail
from volmon.analysis.simulation import Start, term_structure
from volmon.portfolios.factors import Factor
from volmon.portfolios.options.gauge import MONTH, gauge_of
from volmon.portfolios.options.instrument import Option
from volmon.portfolios.options.pricing import Greeks
from volmon.portfolios.options.valuing import FORECAST, sessions_until, worth_of
from volmon.portfolios.positions import LineType, NetPosition, Portfolio, Position, options_in

_FEWEST_RANKED = 250
_LONGEST = 756  # trading days that are simulated


@dataclass(frozen=True, kw_only=True)
class OptionFigures:
    """One contract. Its value and greeks are of the whole position, in the portfolio's currency."""

    symbol: str
    type: LineType
    strike: float
    expiry: date
    quantity: float
    price: float
    value: float
    delta: float
    gamma: float
    vega: float
    theta: float
    implied_volatility: float
    volatility_source: str
    """"price" or "column"; or else it is estimated, from "forecast" or an index's symbol."""
    quoted_on: date | None
    """The day of that price or column."""
    follows: str
    """Since then: an index's symbol, or "forecast"."""
    forecast_volatility: float
    """To its expiry, with announcements; NaN if its market has no forecast."""


@dataclass(frozen=True)
class Settlement:
    """An option that has expired, and is counted as the cash that it was then worth."""

    position: str
    expiry: date
    quantity: float
    close: float
    cash: float


@dataclass(frozen=True)
class ImpliedGap:
    """A market's volatility index, and its own forecast for the same month."""

    index: str
    day: date
    implied_volatility: float
    forecast_volatility: float
    gap: float
    usual_gap: float
    """The median."""
    percentile: float
    """The share of earlier days on which the gap was smaller; NaN with too few."""
    since: date


def forecasts_over(factor: Factor, sessions: Sequence[int]) -> dict[int, float]:
    """The annualized volatility expected over each number of trading days, as its page has it."""
    if factor.paths is None:
        return dict.fromkeys(sessions, math.nan)
    row, first = len(factor.days), factor.paths.volatility.item()
    widening = np.sqrt(1 + extra_variance(factor.effects, row + max(sessions), row)[row:])
    daily = term_structure(Start(row, factor.paths, first, widening, Tail.LOWER, 0.0), sessions, 0)
    return dict(zip(sessions, (daily * math.sqrt(factor.days_per_year)).tolist(), strict=True))


def option_figures(
    positions: Sequence[NetPosition], factors: Mapping[str, Factor]
) -> tuple[OptionFigures, ...]:
    """By underlying, expiry and strike."""
    held = [(each, options) for each in positions if (options := options_in(each.holdings))]
    held.sort(key=lambda each: (each[1][0].symbol, each[1][0].expiry, each[1][0].strike))
    sessions: dict[str, dict[date, int]] = defaultdict(dict)
    for _, (first, *_rest) in held:
        own = sessions_until(factors[first.symbol], first.day, first.expiry)
        sessions[first.symbol][first.expiry] = min(own, _LONGEST)
    forecasts = {s: forecasts_over(factors[s], [*own.values()]) for s, own in sessions.items()}

    def figures(position: NetPosition, options: Sequence[Option]) -> OptionFigures:
        first = max(options, key=lambda each: abs(each.amount))
        return OptionFigures(
            symbol=first.symbol,
            type=position.line.type,
            strike=first.strike,
            expiry=first.expiry,
            quantity=math.fsum(each.line.quantity for each in position.holdings),
            price=first.price,
            value=position.value,
            **total_greeks(options)._asdict(),
            implied_volatility=first.volatility,
            volatility_source=first.source,
            quoted_on=first.stated_on,
            follows=first.gauge.index or FORECAST,
            forecast_volatility=forecasts[first.symbol][sessions[first.symbol][first.expiry]],
        )

    return tuple(figures(*each) for each in held)


def total_greeks(options: Iterable[Option]) -> Greeks:
    return Greeks(*map(math.fsum, zip((0, 0, 0, 0), *(e.greeks for e in options), strict=True)))


def settlements(
    portfolio: Portfolio, factors: Mapping[str, Factor], day: date
) -> tuple[Settlement, ...]:
    """Of its options that have expired by a day's close, and whose last price is known."""
    expired: dict[tuple[date, str], list[Position]] = defaultdict(list)
    for line in portfolio.positions:
        has_expired = line.expiry and line.expiry <= day and line.quantity
        if has_expired and line.expiry and not factors[line.symbol].lacks(line.expiry):
            expired[line.expiry, line.label].append(line)
    return tuple(
        Settlement(
            label,
            expiry,
            math.fsum(line.quantity for line in lines),
            factors[lines[0].symbol].close_on(expiry),
            math.fsum(worth_of(line, portfolio, factors, day) for line in lines),
        )
        for (expiry, label), lines in sorted(expired.items())
    )


def implied_gap(factor: Factor, index: Factor) -> ImpliedGap | None:
    """None unless both have the latest close. Past forecasts are those of the closed form."""
    gauge = gauge_of(factor, index)
    if factor.paths is None or factor.days[-1] not in index.days or not gauge.quoted[-1] > 0:
        return None
    is_known = (gauge.quoted > 0) & (factor.days > factor.warm_up_ends)
    gaps = (gauge.quoted - gauge.forecast(MONTH))[is_known]
    implied, forecast = float(gauge.quoted[-1]), forecasts_over(factor, [MONTH])[MONTH]
    is_ranked = len(gaps) > _FEWEST_RANKED
    return ImpliedGap(
        index.symbol,
        factor.days[-1].item(),
        implied,
        forecast,
        implied - forecast,
        float(np.median(gaps)) if is_ranked else math.nan,
        float(np.mean(gaps[:-1] < implied - forecast)) if is_ranked else math.nan,
        factor.days[is_known.argmax()].item(),
    )

"""Whether a line's quantity, price and value agree with each other, and with its market's closes.

That one test catches a wrong listing, unit or multiplier, whoever wrote the file.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from datetime import timedelta
from itertools import product

import numpy as np

from volmon import text
from volmon.market.currencies import read_quote
from volmon.portfolios.factors import Factor
from volmon.portfolios.positions import LineType, Portfolio, Position

_MARGIN = 1.05  # for a price from during the day, a spread, or accrued interest
_WEEK = timedelta(days=7)
_UNDATED = timedelta(days=365)  # how old a file may be that does not say
_HIGHEST_YIELD = 50
_FARTHEST_STRIKE, _DAYS_OF_STRIKES = 6, 750  # times any close in so many days

Range = tuple[float, float]


def how_to_map(symbol: str) -> str:
    return f"name its listing under the portfolio in the config, as `symbols: {{{symbol}: SOURCE}}`"


def mismatches(portfolio: Portfolio, factors: Mapping[str, Factor]) -> dict[str, str]:
    """What is wrong with each line that fails, by its place."""
    found = (
        (line.place, next(_faults(line, portfolio, factors), "")) for line in portfolio.positions
    )
    return {place: fault for place, fault in found if fault}


def _faults(line: Position, portfolio: Portfolio, factors: Mapping[str, Factor]) -> Iterator[str]:
    factor = None if line.is_currency else factors[line.symbol]
    is_yield = factor is not None and factor.market.kind.is_additive
    if factor and is_yield and line.duration and factor.closes[-1] > _HIGHEST_YIELD:
        yield f"{line.symbol} is a price, not a yield; give the bond's price, or no duration"
    has_prices = factor is not None and factor.has_prices and not is_yield
    if factor and line.quantity and not (has_prices or line.price or line.stated_value):
        yield f"{line.symbol} has no prices at which to value a quantity; give its value or price"
    if factor and line.is_option:
        yield from _option_faults(line, factor)
        return
    if not line.price and line.stated_value is None:
        return

    def in_home(currency: str | None) -> Range | None:
        """What one unit of it may have been worth."""
        if currency in (None, portfolio.currency):
            return 1.0, 1.0
        if not (legs := portfolio.conversions.get(currency or "")):
            return None
        spans = [(_span(factors[symbol], portfolio), power) for symbol, power in legs]
        known = [sorted(end**power for end in span) for span, power in spans if span]
        return _times(*known) if len(known) == len(legs) else None

    currency, unit = read_quote(line.currency) if line.currency else (None, 1.0)
    rate, closes = in_home(currency), _span(factor, portfolio) if factor and has_prices else None
    own = closes and _times(closes, [unit])
    # A price may be as quoted, in whole units of the currency, or in the portfolio's.
    prices = [closes, own, own and rate and _times(own, rate)]
    if factor and closes and line.price and not _fits(line.price, prices):
        yield (
            f"its price is {text.price(line.price)}, but {line.symbol}'s is "
            f"{text.price(factor.closes[-1])}; date the file if it is old, or "
            f"{how_to_map(line.symbol)}"
        )
    if line.stated_value is None:
        return
    if line.is_currency:
        each: list[Range | None] = [(1.0, 1.0)]
    elif line.price:
        stated = (abs(line.price),) * 2
        each = [_times(stated, [scale]) for scale in (unit, 1.0)]
        each = [span for span in each if span and (not own or _fits(span[0], prices[1:]))]
    else:
        each = [own]
    named = in_home(line.value_currency)
    if not (all(each) and named and (rate or not line.value_currency or named == rate)):
        return
    # The value may be in the line's currency, the portfolio's, or the one that it names.
    rates = [[1.0], rate or [1.0], _times(rate or [1.0], [1 / end for end in named])]
    size = abs(line.quantity) * line.size
    values = [_times(span, by, [size]) for span, by in product(each, rates) if span]
    if values and not _fits(line.stated_value, values, slack=1.0):
        yield (
            f"its value is {text.money(line.stated_value)}, but a quantity of "
            f"{line.quantity:,.12g} of {line.symbol} is worth about {text.money(values[0][1])}; "
            "check its type, multiplier and currency"
            + (
                ""
                if line.price or line.type is LineType.CASH
                else f", or {how_to_map(line.symbol)}"
            )
        )


def _option_faults(line: Position, factor: Factor) -> Iterator[str]:
    """Its price can move any number of times in a day, so only the impossible is a fault."""
    closes, strike = np.abs(factor.closes[-_DAYS_OF_STRIKES:]), line.strike or 0.0
    if not factor.has_prices or not np.isfinite(closes).any():
        yield f"{line.symbol} has no prices at which to value an option; give its closes"
    elif not np.nanmin(closes) / _FARTHEST_STRIKE < strike < np.nanmax(closes) * _FARTHEST_STRIKE:
        yield (
            f"its strike is {text.price(strike)}, but {line.symbol} is at "
            f"{text.price(factor.closes[-1])}; mend the strike, or {how_to_map(line.symbol)}"
        )
    elif (line.price or 0) >= (strike if line.type is LineType.PUT else np.nanmax(closes)):
        yield (
            f"its price of {text.price(line.price or 0)} is more than this {line.type} can be "
            "worth; give the option's own price, before the multiplier"
        )


def _span(factor: Factor, portfolio: Portfolio) -> Range | None:
    """Its lowest and highest close around the file's date, if it has any."""
    last = factor.days[-1].item()
    spells = [(day - _WEEK, day + timedelta(1)) for day in portfolio.days]
    closes = [] if spells else list(factor.later_closes)
    for first, end in spells or [(last - _UNDATED, last)]:
        rows = (factor.days >= np.datetime64(first)) & (factor.days <= np.datetime64(end))
        closes += np.abs(factor.closes[rows & np.isfinite(factor.closes)]).tolist()
    return (min(closes), max(closes)) if any(closes) else None


def _times(*spans: Sequence[float]) -> Range:
    return math.prod(map(min, spans)), math.prod(map(max, spans))


def _fits(number: float, spans: Sequence[Range | None], slack: float = 0.0) -> bool:
    ends = (span for span in spans if span)
    return any(low / _MARGIN - slack <= abs(number) <= high * _MARGIN + slack for low, high in ends)

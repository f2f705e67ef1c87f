"""Options and implied volatility in words, and for a terminal."""

import math
from datetime import date

from rich.console import RenderableType

from volmon import text
from volmon.portfolios.book import Book
from volmon.portfolios.options.implied import ImpliedGap, OptionFigures, Settlement
from volmon.portfolios.options.valuing import FORECAST
from volmon.portfolios.positions import NetPosition, options_in
from volmon.report.terminal import plain_table

GREEKS = (
    "Delta is the value of the underlying that moves alike, and gamma what a rise of 1% adds to "
    "it. Vega is for one point of volatility, and theta for one day. The forecast is volmon's own, "
    "to each expiry."
)
_MOST_OPTIONS = 30


def label(option: OptionFigures) -> str:
    return f"{option.symbol} {option.strike:.10g} {option.type} {option.expiry}"


def source_in_words(option: OptionFigures, day: date) -> str:
    """Of its implied volatility."""
    if option.quoted_on is None:
        return f"estimated from {_followed(option.volatility_source)}"
    if option.quoted_on == day:
        return f"from its {option.volatility_source}"
    moved = f"moved with {_followed(option.follows)}"
    return f"from its {option.volatility_source} of {option.quoted_on}, {moved}"


def _followed(source: str) -> str:
    return "the forecast" if source == FORECAST else source


def volatility(fraction: float) -> str:
    return text.NO_VALUE if math.isnan(fraction) else text.percent(fraction, 1)


def gap_in_words(gap: ImpliedGap | None) -> str:
    if gap is None:
        return ""
    side = "above" if gap.gap >= 0 else "below"
    words = (
        f"{gap.index} is at {volatility(gap.implied_volatility)}, {100 * abs(gap.gap):.1f} points "
        f"{side} the forecast of {volatility(gap.forecast_volatility)} for the same month."
    )
    if math.isnan(gap.percentile):
        return words
    return (
        f"{words} The gap was lower on {min(int(100 * gap.percentile), 99)}% of days since "
        f"{gap.since.year}, and is usually {text.signed(100 * gap.usual_gap, 1)} points."
    )


def settlement_in_words(each: Settlement) -> str:
    outcome = f"settled for {text.money(each.cash)}" if each.cash else "expired worthless"
    held = f"{abs(each.quantity):,.12g} {'sold' if each.quantity < 0 else 'held'}"
    return f"{each.position}, {held}, {outcome} at a close of {text.price(each.close)}"


def option_clauses(book: Book) -> list[str]:
    """On what the figures assume of options. Each follows "The"."""
    estimated = [each.line.label for each in book.model.positions if _is_estimated(each)]
    expired = [each.position for each in book.settlements]
    clauses = {
        "implied volatility of {} is estimated, for want of a usable price": estimated,
        "positions still list {}, expired and counted as cash": expired,
    }
    return [words.format(text.some(names, 3)) for words, names in clauses.items() if names]


def _is_estimated(position: NetPosition) -> bool:
    return any(each.amount and not each.stated_on for each in options_in(position.holdings))


def options_summary(book: Book) -> list[RenderableType]:
    if not book.options:
        return []
    shown = book.options[:_MOST_OPTIONS]
    greeks = [(label(e), *map(text.money, (e.delta, e.gamma, e.vega, e.theta))) for e in shown]
    if rest := len(book.options) - len(shown):
        greeks.append((f"{rest:,} more", "", "", "", ""))
    greeks.append(("All options", *map(text.money, book.greeks)))
    volatilities = (
        (
            label(each),
            volatility(each.implied_volatility),
            volatility(each.forecast_volatility),
            source_in_words(each, book.day),
        )
        for each in shown
    )
    return [
        plain_table(("Option", "Delta", "Gamma", "Vega", "Theta"), greeks, slice(1, None)),
        plain_table(("Volatility", "Implied", "Forecast", ""), volatilities, slice(1, 3)),
        GREEKS,
    ]

"""A fund's questions, answered in words: share of NAV, trades, the benchmark and rates."""

import math

from volmon import text
from volmon.analysis.health import BASEL_DAYS
from volmon.portfolios.book import Book
from volmon.portfolios.groups import unknown_column
from volmon.report.portfolio import gain
from volmon.report.units import share_of_nav

# CESR/10-788: the horizon, the most VaR over NAV and over the benchmark's, and the most breaches.
_UCITS_DAYS, _UCITS_SHARE, _UCITS_RATIO, _UCITS_BREACHES = 20, 0.2, 2, 4
_MOST_TRADES = 5


def of_nav(amount: float, nav: float | None, *, is_gain: bool = False) -> str:
    """Led by its share of the NAV, where that is known.

    >>> of_nav(1_360_000, 1e7), of_nav(-4200, 1e7, is_gain=True), of_nav(25, None)
    ('13.6% (1,360,000)', '−0.04% (−4,200)', '25')
    """
    money = gain(amount) if is_gain else text.money(amount)
    if not nav or math.isnan(amount):
        return money
    return f"{'+' * (is_gain and amount > 0)}{share_of_nav(amount / nav)} ({money})"


def sized(amount: float, book: Book) -> str:
    return of_nav(amount, book.balance.nav)


def pnl_in_words(book: Book) -> str:
    pnl, currency = book.outlook.log_return, math.fsum(p.currency_pnl for p in book.positions)
    apart = f": prices {gain(pnl - currency)}, currencies {gain(currency)}" if currency else ""
    return of_nav(pnl, book.nav_before, is_gain=True) + apart


def trades_in_words(book: Book) -> str:
    named, rest = book.trades[:_MOST_TRADES], book.trades[_MOST_TRADES:]
    parts = [f"{each.symbol} {each.action} {gain(each.value_at_risk_99)}" for each in named]
    if rest:
        parts.append(f"{len(rest):,} more {gain(sum(each.value_at_risk_99 for each in rest))}")
    return f"VaR from {', '.join(parts)}" if parts else ""


def benchmark_in_words(book: Book) -> str:
    if (against := book.benchmark) is None:
        return book.no_benchmark and f"not compared, as {book.no_benchmark}"
    gross = "" if book.balance.nav else " of gross"
    return (
        f"{against.symbol}: beta {text.number(against.beta)}{gross}, tracking error "
        f"{text.percent(against.tracking_error, 1)}{gross}, {against.days}-day VaR "
        f"{text.number(against.relative_value_at_risk)} times its own"
    )


def dv01_in_words(book: Book) -> str:
    if (risk := book.rate_risk) is None:
        return ""
    estimated = text.money(math.fsum(risk.estimated.values()))
    part = f", of which {estimated} is estimated for {text.some(list(risk.estimated))}"
    return f"dv01 {text.money(risk.dv01)}{part if risk.estimated else ''}"


def ucits_in_words(book: Book) -> str:
    """For a fund with a NAV and their horizon. It passes by whichever approach it has chosen."""
    horizon, nav, against = book.horizon, book.balance.nav, book.benchmark
    if not (horizon and horizon.days == _UCITS_DAYS and nav):
        return ""

    def verdict(figure: float, most: float) -> str:
        return "within" if figure <= most else "over"

    share, health = horizon.value_at_risk_99 / nav, book.analysis.health.iloc[-1]
    words = f"20-day VaR {text.percent(share, 1)} of NAV, {verdict(share, _UCITS_SHARE)} 20%"
    if against:
        ratio = against.relative_value_at_risk
        words += f"; {text.number(ratio)} times the benchmark's, {verdict(ratio, _UCITS_RATIO)} 2"
    days = text.count(int(health["days"]), "day" if book.is_watched else "hypothetical day")
    breaches = int(health["breaches"])
    return (
        f"{words}; {breaches} {'breach' if breaches == 1 else 'breaches'} in {days}, "
        f"{verdict(breaches, _UCITS_BREACHES)} the 4 allowed in {BASEL_DAYS}"
    )


def unanswered(book: Book) -> list[str]:
    """Why a question that was asked has no answer."""
    column = unknown_column(book.portfolio, book.asked.questions.by)
    return list(filter(None, [column and f"{book.market.name}: {column}", book.asked.no_benchmark]))

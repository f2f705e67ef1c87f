"""A gauge for each limit on a portfolio."""

from collections.abc import Sequence
from functools import cache

from volmon.limits.figures import Figure, Trials
from volmon.limits.gauges import Gauge
from volmon.limits.settings import Limit, LimitSettings, limits_on
from volmon.portfolios.book import Book
from volmon.portfolios.stress.testing import Stress
from volmon.risk.instruments import IN_MONEY


def book_gauges(
    book: Book,
    entries: Sequence[LimitSettings],
    trials: Trials,
    missing: str = "",
    stress: Stress | None = None,
) -> list[Gauge]:
    """`missing` is why its prices are not today's, and `stress` its own if that is at hand."""
    market, balance, part = book.market, book.balance, cache(book.part)
    limits = limits_on(market.symbol, IN_MONEY, entries)
    if not balance.size:
        # It has no value to take a per cent of. A limit that names it stays, to say so.
        named = limits_on(market.symbol, IN_MONEY, [e for e in entries if not e.is_for_all])
        limits = [each for each in limits if each in named or not each.is_in_per_cent]

    def gauge(limit: Limit) -> Gauge:
        own, figure = part(limit.where) if limit.where else book, None
        if lack := limit.where and book.lacks(limit.where):
            # The day's loss is still that of the lines that were in the group.
            figure = None if limit.measure.is_daily and own.held.holdings else Figure(missing=lack)
        elif limit.is_of_today:
            figure = trials.of_book(limit, own, None if limit.where else stress)
        sizes = balance.size, missing, balance.size_name
        return Gauge(limit, market, IN_MONEY, book.analysis, *sizes, figure, own)

    return [gauge(limit) for limit in limits]

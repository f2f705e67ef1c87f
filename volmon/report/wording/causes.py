"""Why a portfolio lost money on a watched day, and why its VaR changed."""

import math
from collections.abc import Mapping
from datetime import date

from volmon.portfolios.book import Book
from volmon.portfolios.groups import grouped
from volmon.portfolios.positions import NetPosition
from volmon.report.answers import trades_in_words
from volmon.report.portfolio import change_in_words, gain
from volmon.report.wording.portfolios import largest_parts
from volmon.view import MarketView, PortfolioView


def cause_lines(book: Book, day: date) -> list[str]:
    """A watched day's P&L by position and by group, with its currencies' part."""
    if (held := book.revalued(day)) is None:
        return []

    def parts(groups: Mapping[str, NetPosition]) -> str:
        gains = [(name, float(each.pnl(held.returns))) for name, each in groups.items()]
        return largest_parts([*gains, ("implied", held.implied_pnl)])

    lines = [f"{parts(held.positions)}."]
    lines += [
        f"By {by}: {parts(grouped(held.holdings, by, book.currency))}." for by in book.columns
    ]
    currency = round(float(NetPosition(held.holdings).currency_pnl(held.returns)))
    return lines + [f"From currencies: {gain(currency)}."] * bool(currency)


def change_lines(subject: MarketView) -> list[str]:
    """Why a portfolio's VaR changed, with the positions that were traded."""
    book = subject.book if isinstance(subject, PortfolioView) else None
    if book is None or math.isnan(book.change.before) or not round(book.change.total):
        return []
    sentences = filter(None, [change_in_words(book), trades_in_words(book)])
    return [f"{book.market.name}: {'. '.join(sentences)}."]

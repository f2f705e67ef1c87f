"""Risk and limits after some trades: the same survey again, of the positions as they would be."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from volmon.config import Config
from volmon.errors import InputError
from volmon.limits.figures import Trials
from volmon.limits.fitting import book_gauges
from volmon.limits.gauges import LimitUse
from volmon.limits.settings import Measure
from volmon.limits.traded import AfterTrades, BookWithTrades
from volmon.market.symbols import BySymbol
from volmon.portfolios.book import Book
from volmon.portfolios.positions import LARGEST_AMOUNT, LineType, Position, balance_of
from volmon.sources.portfolios import Statement
from volmon.sources.positions.contracts import terms_in
from volmon.sources.settling import with_currencies, with_markets
from volmon.text import MINUS
from volmon.workflows.survey import book_of
from volmon.workflows.surveyor import Surveyor

TradesLike = Mapping[str, float | str] | Iterable[str] | str
Order = tuple[str, float]

_AMOUNT = re.compile(r"([+-]?)(\d{1,3}(?:,\d{3})+|\d+)(\.\d+)?(e[+-]?\d\d?)?\s*(k|m|bn)?")
_SIZES = {None: 1, "k": 1e3, "m": 1e6, "bn": 1e9}
_TRADED_TYPES = (LineType.SHARE, LineType.BOND, LineType.FUTURE, LineType.FORWARD, LineType.CASH)


def read_trades(given: TradesLike) -> list[Order]:
    """Raises InputError.

    >>> read_trades(["ES=F=−2.5m", "SPY=+5,000,000"])
    [('ES=F', -2500000.0), ('SPY', 5000000.0)]
    """
    if isinstance(given, Mapping):
        given = [f"{symbol}={amount}" for symbol, amount in given.items()]
    return [_read_trade(typed) for typed in ([given] if isinstance(given, str) else given)]


def _read_trade(typed: str) -> Order:
    symbol, _, size = (part.strip() for part in typed.rpartition("="))
    found, amount = _AMOUNT.fullmatch(size.lower().replace(MINUS, "-").replace("_", "")), math.inf
    if found:
        amount = float("".join(found.groups("")[:4]).replace(",", "")) * _SIZES[found[5]]
    if not symbol or abs(amount) >= LARGEST_AMOUNT:
        raise InputError(f"write a trade as a value, as in SPY=+5000000, not {typed[:100]!r}")
    if (terms := terms_in(symbol)).right and terms.strike:
        raise InputError(
            f"{symbol[:60]} is an option; to try it, add it to a copy of the positions"
        )
    return symbol, amount


def with_trades(
    surveyor: Surveyor,
    statement: Statement,
    book: Book,
    orders: Sequence[Order],
    config: Config | None,
) -> BookWithTrades:
    """Raises InputError or FetchError."""
    lines = [line for order in orders for line in _lines(order, surveyor, statement, book)]
    edited = replace(
        statement, currency=book.currency, positions=(*book.portfolio.positions, *lines)
    )
    quoted = surveyor.quoted(line.symbol for line in edited.positions if not line.is_currency)
    portfolio = with_currencies(edited, surveyor.markets, quoted)
    if not balance_of(portfolio, surveyor.factors(portfolio), book.day).nav:
        portfolio = replace(portfolio, nav=book.balance.nav)  # a first short does not hide it
    after = book_of(surveyor, portfolio, book.asked)

    def uses(book: Book) -> list[LimitUse]:
        if config is None:
            return []
        trials = Trials(config.catalogue, config.scenarios, book.asked.watched)
        standing = (
            g for g in book_gauges(book, config.limits, trials) if not g.limit.measure.is_daily
        )
        return [each.latest for each in standing if each.limit.measure is not Measure.BREACHES]

    before = {use.limit: use for use in uses(book)}
    limits = [(before.get(use.limit, replace(use, value=math.nan)), use) for use in uses(after)]
    return BookWithTrades.of(book, AfterTrades(orders, after, limits))


def _lines(order: Order, surveyor: Surveyor, statement: Statement, book: Book) -> list[Position]:
    """Like the line that it adds to, if there is one, and paid for where the book has cash."""
    (symbol, amount), home, lines = order, book.currency, book.portfolio.positions
    plain = sorted((n for n in lines if n.type in _TRADED_TYPES), key=lambda n: n.type == "cash")
    held = BySymbol({line.symbol: line for line in reversed(plain)})
    place = f"the trade in {symbol[:60]}"
    if not (like := held.get(symbol)):
        typed = replace(statement, positions=(Position(symbol, amount, place=place),))
        (new,) = with_markets(typed, surveyor.markets).positions
        like = held.get(new.symbol, new)
    like = replace(like, quantity=0.0, price=None, stated_value=None, weight=None)
    line = replace(like, value=amount, value_currency=home, place=place)
    is_dv01 = not line.is_currency and surveyor.markets[line.symbol].market.kind.is_additive
    is_free = line.type in (LineType.FUTURE, LineType.FORWARD) or (is_dv01 and not line.duration)
    if is_free or not any(each.type is LineType.CASH for each in lines):
        return [line]
    paid = Position(home or "cash", -amount, currency=home, type=LineType.CASH, value_currency=home)
    return [line, paid]

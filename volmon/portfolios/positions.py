"""A portfolio's positions as they are stated, and what they are worth in its currency."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from enum import StrEnum
from functools import cached_property, partial
from operator import attrgetter
from typing import NamedTuple, Self

import numpy as np

from volmon.arrays import Array
from volmon.market.currencies import DOLLAR, Pair, read_quote
from volmon.market.identity import Market
from volmon.market.kinds import SeriesKind
from volmon.portfolios.factors import STILL, Factor
from volmon.portfolios.options.instrument import Option
from volmon.portfolios.options.valuing import value_option, with_closing_marks, worth_of
from volmon.risk.instruments import (
    Bond,
    Currency,
    Exposure,
    Instrument,
    Leg,
    Returns,
    sensitivities_of,
)

MAX_POSITIONS = 5_000
LARGEST_AMOUNT = 1e18


class LineType(StrEnum):
    SHARE = "share"  # or a fund, an index or a rate
    CASH = "cash"
    FUTURE = "future"
    FORWARD = "forward"
    BOND = "bond"
    CALL = "call"
    PUT = "put"


@dataclass(frozen=True)
class Position:
    """One line of a positions file. It has a value or a quantity, negative for a short."""

    symbol: str
    value: float = 0.0
    """In the portfolio's currency; for a rate, its dv01."""
    quantity: float = 0.0
    currency: str | None = None
    """The code that its prices are in, such as EUR, or GBp for pence."""
    hedged: bool = False
    is_dv01: bool = False
    """The value was called a dv01, so the market must be a rate."""
    place: str = field(default="", compare=False)
    """Where it was stated, for messages."""
    type: LineType = LineType.SHARE
    multiplier: float | None = None
    """What one of the quantity gains from a price rise of 1, where the line tells."""
    price: float | None = None
    stated_value: float | None = None
    """Given beside a quantity. Like the price, it only checks the line."""
    value_currency: str | None = None
    """That of either value, if not the portfolio's: a code, "$", or "local" for its market's."""
    weight: float | None = None
    """Instead of a value: a fraction of the NAV."""
    duration: float | None = None
    description: str = ""
    isin: str = ""
    """Or another identifier, such as a CUSIP."""
    columns: tuple[tuple[str, str], ...] = ()
    """The line's other cells, by heading."""
    strike: float | None = None
    expiry: date | None = None
    implied_volatility: float | None = None
    quoted_on: date | None = field(default=None, compare=False)
    """The day of an option's price or implied volatility. It is never stored with the line."""

    @property
    def is_option(self) -> bool:
        """Its symbol is its underlying's."""
        return self.expiry is not None

    @property
    def is_priced_by_value(self) -> bool:
        return self.is_option and bool(self.quantity and self.stated_value and not self.price)

    @property
    def key(self) -> Hashable:
        """The lines that share one are published as one position."""
        return self.symbol, self.type, self.strike, self.expiry

    @property
    def terms(self) -> str:
        """An option's, as in "300 put 2020-06-19"; or else nothing."""
        return f"{self.strike:.10g} {self.type} {self.expiry}" if self.is_option else ""

    @property
    def label(self) -> str:
        return f"{self.symbol} {self.terms}".rstrip()

    @property
    def is_currency(self) -> bool:
        """Its symbol is a currency, and no market."""
        return self.type in (LineType.CASH, LineType.FORWARD)

    @property
    def size(self) -> float:
        """The multiplier. A bond's price is for 100 of its nominal."""
        return self.multiplier or (0.01 if self.type == LineType.BOND else 1.0)


@dataclass(frozen=True)
class Portfolio:
    """Each position's symbol is its market's, and its currency is filled in where known."""

    name: str
    currency: str | None
    positions: tuple[Position, ...]
    conversions: Mapping[str, tuple[Leg, ...]] = field(default_factory=dict)
    """From each foreign currency that a position needs, to the portfolio's."""
    nav: float | None = None
    """Where it is stated."""
    days: tuple[date, ...] = ()
    """The date of its file, in each way that it can be read."""
    indices: Mapping[str, str] = field(default_factory=dict)
    """The volatility index of each market that it has options on, where one is watched."""

    @property
    def market(self) -> Market:
        return Market(self.name, self.name, kind=SeriesKind.PORTFOLIO)

    @property
    def symbols(self) -> list[str]:
        """Of every market that it needs."""
        rates = [leg.symbol for legs in self.conversions.values() for leg in legs]
        own = (position.symbol for position in self.positions if not position.is_currency)
        return list(dict.fromkeys([*own, *rates, *self.indices.values()]))

    @property
    def has_options(self) -> bool:
        return any(line.is_option for line in self.positions)

    @property
    def factor_symbols(self) -> list[str]:
        """With one that gives its days to a book of nothing but cash."""
        return self.symbols + [STILL] * all(position.is_currency for position in self.positions)

    def renamed(self, symbol_of: Callable[[str], str]) -> Self:
        lines = (
            line
            if line.is_currency or symbol_of(line.symbol) == line.symbol
            else replace(line, symbol=symbol_of(line.symbol))
            for line in self.positions
        )
        conversions = {
            currency: tuple(Leg(symbol_of(symbol), power) for symbol, power in legs)
            for currency, legs in self.conversions.items()
        }
        indices = {symbol_of(own): symbol_of(index) for own, index in self.indices.items()}
        return replace(self, positions=tuple(lines), conversions=conversions, indices=indices)

    def quoted(self, day_of: Callable[[Position], date]) -> Self:
        """With the day of each option's price, where that is not known yet."""
        if not self.has_options:
            return self
        lines = (
            replace(line, quoted_on=day_of(line)) if line.is_option and not line.quoted_on else line
            for line in self.positions
        )
        return replace(self, positions=tuple(lines))

    def converted(
        self, amount: float, code: str | None, factors: Mapping[str, Factor], day: date
    ) -> float:
        """Into its currency, at the closes that stood after a day."""
        currency, unit = read_quote(code or "")
        legs = self.conversions.get(currency, ()) if amount else ()
        return amount * unit * math.prod(factors[s].close_on(day) ** power for s, power in legs)


@dataclass(frozen=True)
class Holding:
    """A line, valued."""

    line: Position
    instrument: Instrument

    @property
    def key(self) -> Hashable:
        return self.line.key

    @property
    def has_expired(self) -> bool:
        return self.line.is_option and isinstance(self.instrument, Exposure)


@dataclass(frozen=True)
class NetPosition(Instrument):
    """The lines that hold the same thing, added up."""

    holdings: tuple[Holding, ...]

    @property
    def key(self) -> Hashable:
        return self.holdings[0].key

    @property
    def line(self) -> Position:
        """The first, for what they share."""
        return self.holdings[0].line

    @property
    def symbols(self) -> tuple[str, ...]:
        return tuple(self._sensitivities)

    @property
    def sensitivities(self) -> tuple[float, ...]:
        return tuple(self._sensitivities.values())

    @property
    def value(self) -> float:
        return math.fsum(each.instrument.value for each in self.holdings)

    @property
    def gross_value(self) -> float:
        instruments = (each.instrument for each in self.holdings)
        return abs(math.fsum(math.copysign(each.gross_value, each.value) for each in instruments))

    def pnl(self, returns: Returns) -> Array:
        return np.asarray(sum(each.instrument.pnl(returns) for each in self.holdings))

    def currency_pnl(self, returns: Returns) -> Array:
        return np.asarray(sum(each.instrument.currency_pnl(returns) for each in self.holdings))

    @cached_property
    def _sensitivities(self) -> dict[str, float]:
        return sensitivities_of(each.instrument for each in self.holdings)


def net_positions(
    holdings: Iterable[Holding], key: Callable[[Holding], Hashable] = attrgetter("key")
) -> tuple[NetPosition, ...]:
    """In the order that they first appear."""
    by_key = defaultdict(list)
    for holding in holdings:
        by_key[key(holding)].append(holding)
    return tuple(NetPosition(tuple(lines)) for lines in by_key.values())


def by_market(holdings: Iterable[Holding]) -> tuple[NetPosition, ...]:
    """Netted across types too, so that cash which is sold forward is no risk at all."""
    return net_positions(holdings, lambda holding: holding.instrument.symbols[:1])


def gross_value(holdings: Iterable[Holding]) -> float:
    """Longs and shorts together."""
    return math.fsum(each.gross_value for each in net_positions(holdings))


def find_conversion(foreign: str, home: str, pairs: Mapping[Pair, str]) -> tuple[Leg, ...]:
    """The legs from one currency to another: a pair in either quotation, or two by the dollar.

    >>> find_conversion("JPY", "EUR", {Pair("USD", "JPY"): "JPY=X", Pair("EUR", "USD"): "EURUSD=X"})
    (Leg(symbol='JPY=X', power=-1), Leg(symbol='EURUSD=X', power=-1))
    """

    def direct(base: str, quote: str) -> Leg | None:
        if symbol := pairs.get(Pair(base, quote)):
            return Leg(symbol, 1)
        return Leg(symbol, -1) if (symbol := pairs.get(Pair(quote, base))) else None

    if leg := direct(foreign, home):
        return (leg,)
    first, second = direct(foreign, DOLLAR), direct(DOLLAR, home)
    return (first, second) if first and second else ()


def amount_of(
    line: Position, portfolio: Portfolio, factors: Mapping[str, Factor], day: date
) -> float:
    """Its exposure in the portfolio's currency, or an option's value, after a day's closes."""
    if line.is_option:
        return worth_of(line, portfolio, factors, day)
    converted = partial(portfolio.converted, factors=factors, day=day)
    price = 1.0
    if line.quantity and not line.is_currency:
        factor = factors[line.symbol]
        if factor.has_prices and not factor.market.kind.is_additive:
            price = factor.close_on(day)
        elif line.price:
            price = line.price
        else:
            return converted(line.stated_value or 0.0, line.value_currency)
    worth = converted(line.quantity * line.size * price, line.currency)
    return worth + converted(line.value, line.value_currency)


def value_positions(
    portfolio: Portfolio, factors: Mapping[str, Factor], day: date
) -> tuple[Holding, ...]:
    """Each line that a market moves, at the closes that stood after a day."""

    def instrument(line: Position) -> Instrument:
        if line.is_option:
            return value_option(line, portfolio, factors, day) or Exposure(
                amount=0.0, symbol=line.symbol
            )
        amount, currency = amount_of(line, portfolio, factors, day), read_quote(line.currency or "")
        legs = () if line.hedged or not amount else portfolio.conversions.get(currency[0], ())
        if line.is_currency:
            return Currency(amount, legs)
        kind = factors[line.symbol].market.kind
        if kind.is_additive and line.type == LineType.BOND and line.duration:
            return Bond(amount, line.duration, line.symbol, legs)
        return Exposure(kind, amount, line.symbol, legs)

    holdings = (Holding(line, instrument(line)) for line in portfolio.positions)
    moved = tuple(each for each in holdings if each.instrument.symbols)
    return moved or (Holding(Position(STILL), Exposure(amount=0.0, symbol=STILL)),)


def held_through(
    portfolio: Portfolio,
    factors: Mapping[str, Factor],
    since: date,
    day: date,
    later: Portfolio | None = None,
) -> tuple[Holding, ...]:
    """Valued at the close of `since`. An option closes `day` as the `later` positions quote it."""
    holdings = value_positions(portfolio, factors, since)
    return with_closing_marks(holdings, portfolio, later or portfolio, factors, day)


def options_in(holdings: Iterable[Holding]) -> list[Option]:
    return [each.instrument for each in holdings if isinstance(each.instrument, Option)]


class Balance(NamedTuple):
    nav: float | None
    """Unless it is stated, None for a book with shorts and no cash, whose capital is unknown."""
    cash: float
    gross_exposure: float
    """Like the net, without currencies and dv01s, and with options at their deltas."""
    net_exposure: float

    @property
    def size(self) -> float:
        """What a per cent is of."""
        return self.nav or self.gross_exposure

    @property
    def size_name(self) -> str:
        return "NAV" if self.nav else "gross"


def balance_of(portfolio: Portfolio, factors: Mapping[str, Factor], day: date) -> Balance:
    balances = [line for line in portfolio.positions if line.type == LineType.CASH]
    settled = [line for line in portfolio.positions if line.expiry and line.expiry <= day]
    cash = math.fsum(amount_of(line, portfolio, factors, day) for line in (*balances, *settled))
    holdings = value_positions(portfolio, factors, day)
    exposed = [each for each in net_positions(holdings) if each.gross_value]
    owned = [each.value for each in exposed if each.line.type != LineType.FUTURE]
    nav = cash + math.fsum(owned)
    is_known = nav > 0 and (balances or min(owned, default=1) > 0)
    return Balance(
        portfolio.nav or (nav if is_known else None),
        cash,
        gross_value(holdings),
        math.fsum(each.sensitivities[0] if each.line.is_option else each.value for each in exposed),
    )

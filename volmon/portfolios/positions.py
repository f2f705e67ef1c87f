"""A portfolio's positions as they are stated, and what they are worth in its currency."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from volmon.arrays import Array
from volmon.bayes.predictive import Numbers
from volmon.market.currencies import DOLLAR, Pair, read_quote
from volmon.market.identity import Market
from volmon.market.kinds import BASIS_POINTS, SeriesKind

MAX_POSITIONS = 5_000
LARGEST_AMOUNT = 1e18


class Leg(NamedTuple):
    """A currency pair's market, whose price converts a currency when raised to `power`."""

    symbol: str
    power: int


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
    place: str = ""
    """Where it was stated, for messages."""


@dataclass(frozen=True)
class Portfolio:
    """Each position's symbol is its market's, and its currency is filled in where known."""

    name: str
    currency: str | None
    positions: tuple[Position, ...]
    conversions: Mapping[str, tuple[Leg, ...]] = field(default_factory=dict)
    """From each foreign currency that a position needs, to the portfolio's."""

    @property
    def market(self) -> Market:
        return Market(self.name, self.name, kind=SeriesKind.PORTFOLIO)

    @property
    def symbols(self) -> list[str]:
        """Of every market that it needs."""
        rates = [leg.symbol for legs in self.conversions.values() for leg in legs]
        return list(dict.fromkeys([*(position.symbol for position in self.positions), *rates]))


@dataclass(frozen=True)
class Holding:
    """All that is held in one market."""

    symbol: str
    value: float
    """In the portfolio's currency; for a rate, its dv01."""
    is_rate: bool = False
    currency: str | None = None
    unhedged: float = 0.0
    """The part of the value that moves with a foreign currency."""
    legs: tuple[Leg, ...] = ()

    @property
    def symbols(self) -> tuple[str, ...]:
        """The markets that move it."""
        return self.symbol, *(leg.symbol for leg in self.legs)

    @property
    def sensitivities(self) -> tuple[float, ...]:
        """The gain for each unit of a small return in each of `symbols`."""
        own = -BASIS_POINTS * self.value if self.is_rate else self.value
        return own, *(leg.power * self.unhedged for leg in self.legs)

    @property
    def per_unit(self) -> tuple[float, ...]:
        """The sensitivities of a value of 1, hedged in the same proportion."""
        unhedged = self.unhedged / self.value if self.value else 0.0
        return replace(self, value=1.0, unhedged=unhedged).sensitivities

    def pnl(self, returns: Mapping[str, Numbers]) -> Array:
        """The gain in money, given each market's simple returns, or a rate's changes.

        >>> dax = Holding("DAX", 100, unhedged=100, legs=(Leg("EURUSD=X", 1),))
        >>> dax.pnl({"DAX": np.array([0.1]), "EURUSD=X": np.array([-0.5])})
        array([-45.])
        """
        own = returns[self.symbol]
        gain = self.sensitivities[0] * own
        if self.legs:
            growth = math.prod((1 + returns[leg.symbol]) ** leg.power for leg in self.legs)
            gain = gain + self.unhedged * (1 + own) * (growth - 1)
        return np.asarray(gain)


def gross_value(holdings: Iterable[Holding]) -> float:
    """Longs and shorts together. A rate's dv01 is no value."""
    return sum(abs(each.value) for each in holdings if not each.is_rate)


def symbols_of(holdings: Iterable[Holding]) -> list[str]:
    """The markets that move them, each once."""
    return list(dict.fromkeys(symbol for holding in holdings for symbol in holding.symbols))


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


def value_positions(
    portfolio: Portfolio, markets: Mapping[str, Market], closes: Mapping[str, float]
) -> tuple[Holding, ...]:
    """One holding for each market, in the order that they first appear."""
    by_symbol: dict[str, list[Position]] = {}
    for position in portfolio.positions:
        by_symbol.setdefault(position.symbol, []).append(position)
    return tuple(
        _holding(markets[symbol], lines, portfolio, closes) for symbol, lines in by_symbol.items()
    )


def _holding(
    market: Market, lines: Sequence[Position], portfolio: Portfolio, closes: Mapping[str, float]
) -> Holding:
    code = lines[0].currency
    currency, unit = read_quote(code) if code else (None, 1.0)
    legs = portfolio.conversions.get(currency or "", ())
    price = closes[market.symbol] * unit * math.prod(closes[s] ** power for s, power in legs)

    def total(some: Sequence[Position]) -> float:
        return math.fsum(line.value + line.quantity * price for line in some)

    unhedged = total([line for line in lines if not line.hedged]) if legs else 0.0
    is_rate = market.kind is SeriesKind.RATE
    return Holding(
        market.symbol, total(lines), is_rate, currency, unhedged, legs if unhedged else ()
    )

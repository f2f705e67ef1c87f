"""Whatever can be held: the markets that move it, by how much, and its P&L under given moves."""

import math
from abc import ABC, abstractmethod
from collections import ChainMap, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple, cast

import numpy as np

from volmon.analysis.moves import Moves
from volmon.analysis.settings import Tail
from volmon.arrays import Array
from volmon.bayes.predictive import Numbers
from volmon.errors import InputError
from volmon.market.kinds import MONEY, MoveUnit, SeriesKind

Returns = Mapping[str, Numbers]  # by symbol: simple returns, or a rate's changes


class Leg(NamedTuple):
    """A currency pair's market, whose price converts a currency when raised to `power`."""

    symbol: str
    power: int


class Instrument(ABC):
    """Amounts are in its holder's currency."""

    legs: tuple[Leg, ...]
    """From its currency to its holder's, unless that risk is hedged."""

    @property
    @abstractmethod
    def symbols(self) -> tuple[str, ...]:
        """Of the markets that move it, its own first."""

    @property
    @abstractmethod
    def sensitivities(self) -> tuple[float, ...]:
        """The gain for each unit of a small move in each of `symbols`."""

    @property
    @abstractmethod
    def value(self) -> float:
        """As it is published: negative for a short, and for a rate its dv01."""

    @property
    @abstractmethod
    def gross_value(self) -> float:
        """What it adds to a portfolio's size, long or short."""

    @abstractmethod
    def pnl(self, returns: Returns) -> Array:
        """The gain, if left alone through these moves."""

    def currency_pnl(self, returns: Returns) -> Array:
        """The part of `pnl` that comes from its currency's move."""
        still = {leg.symbol: 0 * returns[leg.symbol] for leg in self.legs}
        return self.pnl(returns) - self.pnl(ChainMap(still, cast(dict[str, Numbers], returns)))


@dataclass(frozen=True)
class Exposure(Instrument):
    """A position that gains in proportion to one series' simple move.

    A loss is a move against it, as a positive number in the series' unit. VaR and ES are losses.

    >>> dax = Exposure(amount=100, symbol="DAX", legs=(Leg("EURUSD=X", 1),))
    >>> dax.pnl({"DAX": np.array([0.1]), "EURUSD=X": np.array([-0.5])})
    array([-45.])
    """

    kind: SeriesKind = SeriesKind.PRICE
    amount: float | None = None
    """The position's value, negative for a short; for a rate, its dv01. None if it is not known."""
    symbol: str = ""
    legs: tuple[Leg, ...] = ()

    @property
    def symbols(self) -> tuple[str, ...]:
        return self.symbol, *(leg.symbol for leg in self.legs)

    @property
    def sensitivities(self) -> tuple[float, ...]:
        return self.sensitivity, *(leg.power * self.sensitivity for leg in self.legs)

    @property
    def value(self) -> float:
        return self.amount or 0.0

    @property
    def gross_value(self) -> float:
        return 0.0 if self.kind.is_additive else abs(self.value)  # a dv01 is no value

    def pnl(self, returns: Returns) -> Array:
        own = returns[self.symbol]
        if self.legs:
            own = (1 + own) * growth_of(self.legs, returns) - 1
        return np.asarray(self.sensitivity * own)

    @property
    def unit(self) -> MoveUnit:
        return self.kind.unit

    @property
    def key(self) -> str:
        """What the amount is called in the config, on the command line and in JSON."""
        return self.unit.amount_key

    @property
    def sensitivity(self) -> float:
        """With no amount, that of a position that gains 1 from a move of 1."""
        return 1.0 if self.amount is None else self.unit.gain_per_amount * self.amount

    @property
    def loses_on_rise(self) -> bool:
        """As a short does, and a bond when its yield rises."""
        return self.sensitivity < 0

    @property
    def tail(self) -> Tail:
        return Tail.UPPER if self.loses_on_rise else Tail.LOWER

    @property
    def has_money(self) -> bool:
        return self.amount is not None or self.unit is MONEY

    def gain(self, move: Numbers) -> Array:
        """From a move of its own series alone."""
        return self.sensitivity * self.unit.simple(move)

    def daily_pnl(self, moves: Moves) -> Array:
        """NaN where the move is not known."""
        return self.sensitivity * moves.simple

    def adverse(self, loss: float) -> float:
        """The move that makes this loss; and so too the loss that a move makes."""
        return self.tail * loss

    def in_money(self, loss: float) -> float | None:
        return self.cost(loss) if self.has_money else None

    def cost(self, loss: float) -> float:
        """In money; with no amount, to a position of 1."""
        return -float(self.gain(self.adverse(loss)))


@dataclass(frozen=True)
class Currency(Instrument):
    """Foreign cash, or a currency that is bought forward. Interest is left out."""

    amount: float
    legs: tuple[Leg, ...]

    @property
    def symbols(self) -> tuple[str, ...]:
        return tuple(leg.symbol for leg in self.legs)

    @property
    def sensitivities(self) -> tuple[float, ...]:
        return tuple(leg.power * self.amount for leg in self.legs)

    @property
    def value(self) -> float:
        return self.amount

    @property
    def gross_value(self) -> float:
        return 0.0

    def pnl(self, returns: Returns) -> Array:
        return np.asarray(self.amount * (growth_of(self.legs, returns) - 1))


@dataclass(frozen=True)
class Bond(Instrument):
    """One that loses its duration, in per cent, for each point that its yield rises."""

    amount: float
    duration: float
    symbol: str
    legs: tuple[Leg, ...] = ()

    @property
    def symbols(self) -> tuple[str, ...]:
        return self.symbol, *(leg.symbol for leg in self.legs)

    @property
    def sensitivities(self) -> tuple[float, ...]:
        return -self.amount * self.duration / 100, *Currency(self.amount, self.legs).sensitivities

    @property
    def value(self) -> float:
        return self.amount

    @property
    def gross_value(self) -> float:
        return abs(self.amount)

    def pnl(self, returns: Returns) -> Array:
        left = np.maximum(1 - self.duration / 100 * returns[self.symbol], 0)
        return np.asarray(self.amount * (left * growth_of(self.legs, returns) - 1))


IN_MONEY = Exposure(SeriesKind.PORTFOLIO)  # to a series that is itself P&L


def sensitivities_of(instruments: Iterable[Instrument]) -> dict[str, float]:
    """Of all together, for each market that moves any."""
    parts = defaultdict(list)
    for each in instruments:
        for symbol, sensitivity in zip(each.symbols, each.sensitivities, strict=True):
            parts[symbol].append(sensitivity)
    return {symbol: math.fsum(each) for symbol, each in parts.items()}


def growth_of(legs: tuple[Leg, ...], returns: Returns) -> Numbers:
    """What one unit of a foreign currency becomes."""
    return math.prod((1 + returns[leg.symbol]) ** leg.power for leg in legs)


def stated_exposure(kind: SeriesKind, exposure: float | None, dv01: float | None) -> Exposure:
    """With whichever amount values this kind of series. Raises InputError."""
    key = kind.unit.amount_key
    amount = {"exposure": exposure, "dv01": dv01}[key]
    if amount is not None and not (math.isfinite(amount) and amount):
        raise InputError(f"{key} must be a number other than 0; got {amount}")
    return Exposure(kind, amount)

"""What is held in one series, and what a move does to it."""

import math
from dataclasses import dataclass

import numpy as np

from volmon.analysis.settings import Tail
from volmon.arrays import Array
from volmon.bayes.predictive import Numbers
from volmon.errors import InputError
from volmon.market.kinds import SeriesKind
from volmon.prices.bars import CheckedBars

BASIS_POINTS = 100  # in one unit of a rate that is quoted in per cent


@dataclass(frozen=True)
class Exposure:
    """A move is in its kind's measure: a log return, a change in a rate, or a portfolio's P&L.

    A loss is such a move against the position, as a positive number. VaR and ES are losses.
    """

    kind: SeriesKind = SeriesKind.PRICE
    amount: float | None = None
    """The position's value, negative for a short; for a rate, its dv01. None if it is not known."""

    def __post_init__(self) -> None:
        if self.amount is not None and not (math.isfinite(self.amount) and self.amount):
            raise InputError(f"{self.key} must be a number other than 0; got {self.amount}")

    @property
    def key(self) -> str:
        """What the amount is called in the config, on the command line and in JSON."""
        return "dv01" if self.kind is SeriesKind.RATE else "exposure"

    @property
    def loses_on_rise(self) -> bool:
        """As a short does, and a bond when its yield rises."""
        return self.sensitivity < 0

    @property
    def tail(self) -> Tail:
        return Tail.UPPER if self.loses_on_rise else Tail.LOWER

    @property
    def has_money(self) -> bool:
        return self.amount is not None or self.kind is SeriesKind.PORTFOLIO

    def pnl(self, move: Numbers) -> Array:
        """The gain in money. With no amount, the gain on a position of 1."""
        return np.asarray(self.sensitivity * (move if self.kind.is_additive else np.expm1(move)))

    def daily_pnl(self, bars: CheckedBars) -> Array:
        """Of each bar, even one that takes a price through zero; NaN where the move is unknown."""
        moves = bars.frame["log_return" if self.kind.is_additive else "simple_return"]
        return np.asarray(self.sensitivity * moves.to_numpy())

    def adverse(self, loss: float) -> float:
        """The move that makes this loss; and so too the loss that a move makes."""
        return self.tail * loss

    def in_money(self, loss: float) -> float | None:
        return self.cost(loss) if self.has_money else None

    def cost(self, loss: float) -> float:
        """In money; with no amount, to a position of 1."""
        return -float(self.pnl(self.adverse(loss)))

    @property
    def sensitivity(self) -> float:
        """The gain for each unit of a small move."""
        if self.amount is None:
            return 1.0
        return -BASIS_POINTS * self.amount if self.kind is SeriesKind.RATE else self.amount

"""The kinds of series, and the unit in which each one's daily move is measured."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from volmon.arrays import Array

BASIS_POINTS = 100  # in one unit of a rate that is quoted in per cent


@dataclass(frozen=True)
class MoveUnit:
    """A forecast is of a `move`. A position's gain is in proportion to the `simple` move."""

    column: str  # in published tables and JSON
    noun: str  # in a sentence
    description: str
    is_additive: bool  # a plain difference, where otherwise it is a log return
    shown_per_unit: int
    suffix: str  # of a number that is shown
    amount_key: str = "exposure"  # what a position's amount is called
    gain_per_amount: int = 1  # from a simple move of 1

    def simple(self, move: Array | float) -> Array:
        return np.asarray(move if self.is_additive else np.expm1(move))

    def move(self, simple: Array | float) -> Array:
        return np.asarray(simple if self.is_additive else np.log1p(simple))


LOG_RETURN = MoveUnit("log_return", "return", "log return, as a fraction", False, 100, "%")
CHANGE = MoveUnit(
    "change", "change", "percentage points", True, BASIS_POINTS, " bp", "dv01", -BASIS_POINTS
)
MONEY = MoveUnit("pnl", "P&L", "money", True, 1, "")


class SeriesKind(StrEnum):
    PRICE = "price"
    RATE = "rate"
    VOLATILITY_INDEX = "volatility_index"
    PORTFOLIO = "portfolio"

    @property
    def unit(self) -> MoveUnit:
        return _UNITS.get(self, LOG_RETURN)

    @property
    def is_additive(self) -> bool:
        return self.unit.is_additive

    @property
    def is_read_by_level(self) -> bool:
        """Whether people quote where it stands along with how it moved."""
        return self in (SeriesKind.RATE, SeriesKind.VOLATILITY_INDEX)


_UNITS = {SeriesKind.RATE: CHANGE, SeriesKind.PORTFOLIO: MONEY}

"""One market's days as arrays, and which of its closes another market could have known."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from volmon.analysis.daily import Analysis
from volmon.arrays import DAY, Array, Days, Mask, Rows
from volmon.market.identity import Market
from volmon.prices.bars import days_of

REGRESSION_DISCOUNT = 0.996
FEWEST_SHARED_DAYS = 60  # before a regression on another market is shown
# In a regression no day counts as more than this many forecast volatilities.
_LARGEST_LEARNED = 5.0


@dataclass(frozen=True, eq=False)
class AlignedMarket:
    market: Market
    analysis: Analysis

    @cached_property
    def days(self) -> Days:
        return days_of(self.analysis.table)

    @cached_property
    def log_returns(self) -> Array:
        return self.analysis.table["log_return"].to_numpy(dtype=np.float64)

    @cached_property
    def forecast_volatility(self) -> Array:
        return self.analysis.table["forecast_volatility"].to_numpy(dtype=np.float64)

    @cached_property
    def daily_volatility(self) -> Array:
        """The belief after each close."""
        days_per_year = self.analysis.moves.frame["days_per_year"]
        return (self.analysis.table["annualized_volatility"] / days_per_year**0.5).to_numpy()

    @cached_property
    def precision(self) -> Array:
        """Each day's weight in a regression: its forecast precision, less after an absurd move."""
        largest = np.abs(self.log_returns) / _LARGEST_LEARNED
        return np.asarray(np.maximum(self.forecast_volatility, largest) ** -2.0)

    @cached_property
    def _total_moves(self) -> Array:
        # Summed returns and not closes, so that a change of unit is not a move.
        return np.append(np.nan, np.nancumsum(self.log_returns))

    def total_move(self, closes: Rows) -> Array:
        """The sum of the moves over that many closes; NaN after none."""
        return self._total_moves[closes]

    def closes_through(self, days: Days) -> Rows:
        """How many closes are dated on or before each of `days`."""
        # As integers, because searching dates is several times slower.
        return np.searchsorted(self.days.view(np.int64), days.view(np.int64), side="right")

    def traded_on(self, days: Days) -> Mask:
        return self.closes_through(days) > self.closes_through(days - DAY)

    def closes_known_to(self, other: "AlignedMarket") -> Rows:
        """How many closes had happened by each of the other market's.

        A close of the same date counts only when both calendars show that it was not later.
        """
        calendar, other_calendar = self.market.hours, other.market.hours
        if calendar is None or other_calendar is None:
            return self.closes_through(other.days - DAY)
        if calendar == other_calendar:
            return self.closes_through(other.days)
        days = pd.DatetimeIndex(other.days)
        closes_at = calendar.closing_times(days)
        was_later = closes_at > other_calendar.closing_times(days)
        return self.closes_through(np.where(was_later, other.days - DAY, other.days))

"""All that the analysis reads: a series of daily moves, their unit, and each day's length."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from volmon.analysis.announced import Placed
from volmon.arrays import DAY, Array, Days, Rows
from volmon.market.announcements import schedule_on, usual_hours
from volmon.market.calendars import weekday_calendar
from volmon.market.kinds import SeriesKind
from volmon.prices.bars import CheckedBars, Doubt, Fault, days_of
from volmon.prices.checks.spacing import WEEKDAYS_PER_YEAR

# A fall through zero has no log return, but a forecast must not sleep through it.
_FALL_THROUGH_ZERO_TEACHES = math.log(0.5)
_FROM_BARS = ["log_return", "simple_return", "up", "down", "days_per_year", "data_note"]
_LOOKED_AHEAD = timedelta(days=380)  # past the longest horizon


@dataclass(frozen=True, eq=False)
class DayLengths:
    """Why a day is known to be wider than usual. An entry for each move, and one for the next."""

    sessions: Array
    """The trading days that the move covers: more than one after a gap."""
    holidays: Array
    """The closed days of the trading week just before it, for each of those sessions."""
    extra_variance: Array
    """From any other known cause, in ordinary days."""
    announcements: tuple[Placed, ...] = ()
    """Whose extra variance is still to be learnt. They run on past the next day."""

    def through(self, row: int) -> Self:
        arrays = self.sessions, self.holidays, self.extra_variance
        sessions, holidays, extra = (each[: row + 1] for each in arrays)
        return type(self)(sessions, holidays, extra, self.announcements)


@dataclass(frozen=True, eq=False)
class Moves:
    """`frame` has a row for each day, with the columns that `CheckedBars` describes, but no prices.

    Its `traded` is the move from the day's low to its high; NaN where there is no range.
    """

    kind: SeriesKind
    frame: pd.DataFrame
    lengths: DayLengths
    next_day: date
    doubts: tuple[Doubt, ...] = ()
    awaited: date | None = None  # a day that is over, and whose move is not known yet
    coming: Days = field(default_factory=lambda: np.array([], "M8[D]"))  # from `next_day` on

    @classmethod
    def of_bars(cls, bars: CheckedBars) -> Self:
        high, low = (bars.frame[name].to_numpy() for name in ("high", "low"))
        traded = high - low if bars.kind.is_additive else np.log(high / low)
        columns = {name: bars.frame[name] for name in _FROM_BARS} | {"traded": traded}
        frame = pd.DataFrame(columns, index=bars.frame.index, copy=False)
        next_day = bars.next_day
        moves = cls(bars.kind, frame, _lengths(bars), next_day, bars.doubts, bars.awaited)
        coming = bars.usual_calendar.session_days(next_day, next_day + _LOOKED_AHEAD)
        schedule = bars.schedule or schedule_on(bars.calendar or usual_hours())
        days = np.append(days_of(frame), coming)
        return moves.announcing([Placed.of(dates, days) for dates in schedule], coming)

    @classmethod
    def of_pnl(
        cls,
        days: Days,
        pnl: Array,
        next_day: date,
        days_per_year: Array | float = WEEKDAYS_PER_YEAR,
        extra_variance: Array | float = 0.0,
        notes: list[str] | str = "",
    ) -> Self:
        columns = {
            "log_return": pnl,
            "simple_return": np.nan,
            "up": pnl.clip(min=0),
            "down": pnl.clip(max=0),
            "days_per_year": days_per_year,
            "data_note": notes,
            "traded": np.nan,
        }
        frame = pd.DataFrame(columns, pd.DatetimeIndex(days.astype("M8[us]"), name="date"))
        none = np.zeros(len(days) + 1)
        lengths = DayLengths(none + 1, none, none + extra_variance)
        return cls(SeriesKind.PORTFOLIO, frame, lengths, next_day)

    def announcing(self, placed: Iterable[Placed], coming: Days) -> Self:
        lengths = replace(self.lengths, announcements=tuple(placed))
        return replace(self, lengths=lengths, coming=coming)

    def __len__(self) -> int:
        return len(self.frame)

    @cached_property
    def days(self) -> Days:
        return days_of(self.frame)

    @property
    def last_day(self) -> date:
        day: date = self.days[-1].item()
        return day

    @cached_property
    def days_per_year(self) -> Array:
        return self.frame["days_per_year"].to_numpy()

    @property
    def simple(self) -> Array:
        """What a position's gain is in proportion to, even through zero; NaN if it is not known."""
        return self.frame["log_return" if self.kind.is_additive else "simple_return"].to_numpy()

    @cached_property
    def outcome(self) -> Array:
        """The moves to hold against a VaR: `log_return`, but known around zero too."""
        moves = self.frame["log_return"].to_numpy(copy=True)
        around_zero = np.isnan(moves)
        with np.errstate(divide="ignore"):
            moves[around_zero] = np.log1p(self.simple[around_zero].clip(min=-1))
        return moves

    @property
    def false_rows(self) -> Rows:
        """Those that were believed on their day, and shown to be false by the next."""
        days = [doubt.day for doubt in self.doubts if doubt.fault is Fault.UNDONE]
        return np.asarray(self.days.searchsorted(np.array(days, dtype="M8[D]")))

    @cached_property
    def learnable(self) -> Self:
        """The same days, as later forecasts learn from them: without the `false_rows`."""
        false, through_zero = self.false_rows, np.flatnonzero(np.isneginf(self.outcome))
        if not len(false) + len(through_zero):
            return self
        frame = self.frame.copy()
        moves = ["log_return", "up", "down"]
        frame.loc[frame.index[false], [*moves, "simple_return", "traded"]] = np.nan
        fall = _FALL_THROUGH_ZERO_TEACHES
        frame.loc[frame.index[through_zero], moves] = np.array([fall, 0.0, fall])
        return replace(self, frame=frame, doubts=())

    def before(self, row: int) -> Self:
        """The rows before one, and the doubts that were known by then."""
        day = self.days[row].item()
        known = tuple(doubt for doubt in self.doubts if doubt.raised_on < day)
        return type(self)(self.kind, self.frame.iloc[:row], self.lengths.through(row), day, known)


def _lengths(bars: CheckedBars) -> DayLengths:
    """Only a calendar knows the holidays before the next day."""
    days = np.append(days_of(bars.frame), np.datetime64(bars.next_day))
    week = (bars.calendar or weekday_calendar()).weekmask
    sessions = np.append(bars.frame["days_spanned"].to_numpy(), 1.0)
    rows = np.flatnonzero(np.diff(days.view(np.int64)) > 1) + 1
    skipped = np.busday_count(days[rows - 1] + DAY, days[rows], week)
    holidays = np.zeros(len(days))
    holidays[rows] = np.maximum(skipped + 1 - sessions[rows], 0) / sessions[rows]
    return DayLengths(sessions, holidays, np.zeros(len(days)))

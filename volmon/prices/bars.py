"""Daily bars, before and after their checks.

Raw bars are a DataFrame indexed by local date, oldest first, with the float columns of
`PRICE_COLUMNS` (NaN where absent), adjusted but otherwise as the source gave them. They
may have a column `stated_return`: the log return that a source itself gives for the day.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from enum import StrEnum
from fractions import Fraction
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from volmon.arrays import Days
from volmon.market.announcements import Schedule
from volmon.market.calendars import EVERY_DAY, TradingCalendar, get_calendar, weekday_calendar
from volmon.market.kinds import SeriesKind
from volmon.text import count

PRICE_COLUMNS = ["open", "high", "low", "close"]

# New shares for each old one, by the first day at the new price. 1 says that the move was real.
Splits = Mapping[date, float]


class Fault(StrEnum):
    """What was wrong with a bar."""

    DUPLICATE = "duplicate date"
    EMPTY = "no close"
    REPEAT = "repeated close"
    STALE = "stale feed"
    GAP = "gap"  # noted on the bar after the missing sessions
    CATCH_UP = "catch-up return"  # the first return after closes that could not be used
    CLOSED_DAY = "exchange closed"
    BELOW_ZERO = "price below zero"  # a real one; noted on the day that it rises again too
    NON_POSITIVE = "doubtful close of zero or below"
    FALSE_CLOSE = "doubtful close"
    PLACEHOLDER = "placeholder for a close"
    FAR_OUTSIDE_RANGE = "close far outside range"
    LIKELY_SPLIT = "likely split"
    CONTRADICTED = "move stated otherwise"
    UNIT_CHANGE = "change of unit"
    SPLIT = "split"
    UNDONE = "false close undone"  # noted on the day that undoes it
    LATE_CLOSES = "closes a day late"  # noted on the first
    NO_RANGE = "no range"
    ABSURD_RANGE = "absurd high or low"
    CLOSE_OUTSIDE_RANGE = "close outside range"


@dataclass(frozen=True)
class Finding:
    day: date
    fault: Fault
    note: str
    dropped: bool


@dataclass(frozen=True)
class Doubt:
    """A close that may be false. With `Fault.UNDONE`, only the day after gave cause to think so."""

    day: date
    fault: Fault
    previous_close: float
    close: float
    move: float  # if the close is real; minus infinity for a price of zero or below
    split: float | None = None  # the simple ratio that it is near
    undone_on: date | None = None

    @property
    def raised_on(self) -> date:
        return self.undone_on if self.undone_on and self.fault is Fault.UNDONE else self.day

    @property
    def otherwise(self) -> str:
        """What it is, if it is not a real move."""
        if self.fault is Fault.UNIT_CHANGE:
            return "a change of unit or a slipped decimal"
        if self.fault is Fault.LIKELY_SPLIT and self.split:
            return f"an unadjusted {split_in_words(self.split)} split"
        return "a false close"


def split_in_words(ratio: float) -> str:
    """A split as it is announced.

    >>> split_in_words(1.5), split_in_words(0.1)
    ('3-for-2', '1-for-10')
    """
    shares = Fraction(ratio).limit_denominator(1000)
    return f"{shares.numerator}-for-{shares.denominator}"


@dataclass(frozen=True, eq=False)
class Flagged:
    """The bars that share one fault, with a note for each."""

    fault: Fault
    days: Days
    notes: Sequence[str]

    @classmethod
    def alike(cls, fault: Fault, days: Days, note: str) -> Self:
        return cls(fault, days, [note] * len(days))

    @property
    def dropped(self) -> bool:
        return self.fault in (Fault.DUPLICATE, Fault.EMPTY, Fault.REPEAT, Fault.STALE)


@dataclass(frozen=True, eq=False)
class CheckedBars:
    """The accepted bars, and what was wrong with any bar.

    `frame` has one row for each accepted bar:

    - `open`, `high`, `low`, `close`: high and low are NaN unless `has_range`.
    - `log_return`: from the last usable close; NaN when there is nothing to learn or score.
    - `up`, `down`: the largest log moves from that close, at least and at most zero; NaN with
      `log_return`.
    - `simple_return`: the change as a share of the last close's size, so also around zero.
    - `days_spanned`: the trading days that the return covers. Holidays are not among them.
    - `days_per_year`: 252, or 365 for a market that has been trading every day.
    - `data_note`: empty, or what was wrong and what was done about it.

    Where the `kind` is additive, `log_return`, `up` and `down` are plain differences, and
    there is no `simple_return`.
    """

    frame: pd.DataFrame
    flagged: tuple[Flagged, ...] = ()
    calendar: TradingCalendar | None = None
    kind: SeriesKind = SeriesKind.PRICE
    doubts: tuple[Doubt, ...] = ()
    awaited: date | None = None  # a finished day after the last row, whose close is yet to come
    schedule: Schedule | None = None  # of announcements; by default, the packaged ones

    @cached_property
    def last_day(self) -> date:
        return pd.DatetimeIndex(self.frame.index)[-1].date()

    @property
    def trades_every_day(self) -> bool:
        return bool(self.frame["days_per_year"].iloc[-1] >= 365)

    @cached_property
    def usual_calendar(self) -> TradingCalendar:
        usual = get_calendar(EVERY_DAY) if self.trades_every_day else weekday_calendar()
        return self.calendar or usual

    @property
    def next_day(self) -> date:
        """The next session or, without a calendar, the earliest that it can be."""
        return self.usual_calendar.next_session(self.last_day)

    @cached_property
    def findings(self) -> Sequence[Finding]:
        """Every dropped or doubted bar, oldest first. A bar can have several findings."""
        findings = [
            Finding(day, flagged.fault, note, flagged.dropped)
            for flagged in self.flagged
            for day, note in zip(flagged.days.tolist(), flagged.notes, strict=True)
        ]
        return sorted(findings, key=lambda finding: finding.day)

    @property
    def summary(self) -> str:
        """The counts in one line, or nothing when every bar was fine."""
        return self.summary_since(None)

    def summary_since(self, day: date | None) -> str:
        """The `summary` of the bars after a day."""
        findings = [finding for finding in self.findings if day is None or finding.day > day]
        if not findings:
            return ""
        dropped = sum(finding.dropped for finding in findings)
        doubted = len({finding.day for finding in findings if not finding.dropped})
        faults = Counter(finding.fault for finding in findings)
        reasons = ", ".join(f"{fault}: {number:,}" for fault, number in faults.most_common())
        counts = f"{count(dropped, 'bar')} dropped and {doubted:,} doubted"
        return f"{counts} ({reasons}), the latest on {findings[-1].day}"


def days_of(frame: pd.DataFrame) -> Days:
    """The dates of some bars, or of a daily table."""
    return frame.index.to_numpy().astype("datetime64[D]")


def adjust(frame: pd.DataFrame, adjusted_close: ArrayLike) -> pd.DataFrame:
    """Raw bars that close at `adjusted_close`, with the other prices scaled to match.

    A bar without an adjusted close takes the factor of the bar before it, so that it cannot stand
    out from adjusted neighbours as a false jump.
    """
    prices = frame.reindex(columns=PRICE_COLUMNS).astype(np.float64)
    adjusted = pd.Series(np.asarray(adjusted_close, dtype=np.float64), index=prices.index)
    factor = adjusted / prices["close"]
    factor = factor.where(np.isfinite(factor) & (factor > 0)).ffill().bfill().fillna(1.0)
    scaled = prices.mul(factor.to_numpy(), axis="index")
    scaled["close"] = np.where(adjusted.isna(), scaled["close"], adjusted)
    return scaled


def finished_bars(
    bars: pd.DataFrame, calendar: TradingCalendar, now: datetime, delay: timedelta
) -> pd.DataFrame:
    """The bars whose day closed at least `delay` before `now`."""
    return bars[bars.index <= pd.Timestamp(last_finished_day(calendar, now, delay))]


def last_finished_day(calendar: TradingCalendar, now: datetime, delay: timedelta) -> date:
    """The latest day, a session or not, that closed at least `delay` before `now`."""
    cutoff = now - delay
    day = calendar.local_day(cutoff)
    while calendar.closes_at(day) > cutoff:
        day -= timedelta(days=1)
    return day

"""What the dates alone say: whether rows are daily, how long a year is, which days are missing."""

from dataclasses import dataclass

import numpy as np

from volmon.arrays import Array, Days, Mask, Rows
from volmon.errors import InputError
from volmon.market.calendars import TradingCalendar
from volmon.prices.bars import Fault, Flagged
from volmon.text import count
from volmon.trailing import YEAR, trailing_mean

WEEKDAYS_PER_YEAR = 252.0
DAYS_PER_YEAR = 365.0

_REMEDY = "volmon needs one row for each trading day, so export daily prices"
_SPACINGS = {"weekly": (5, 9), "monthly": (26, 35), "quarterly": (85, 95), "yearly": (360, 370)}
# The share of bars that come a day after the last is 4/5 in a five-day week and 5/6 in a six-day.
_UNBROKEN_SHARE = 0.9


def require_daily(stamps: Days) -> None:
    """Raise InputError if rows with these timestamps are intraday, weekly or sparser."""
    steps = np.diff(stamps.astype("M8[D]")).astype(np.int64)
    if np.count_nonzero((steps == 0) & (stamps[1:] != stamps[:-1])) > max(1, len(steps) / 3):
        raise InputError(f"the rows are intraday, with several times on one date; {_REMEDY}")
    steps = steps[steps > 0]
    # Two rows either side of a long weekend are no evidence.
    if len(steps) > 1 and np.count_nonzero(steps > 4) > len(steps) / 2:
        step = round(float(np.median(steps)))
        names = (name for name, (least, most) in _SPACINGS.items() if least <= step <= most)
        raise InputError(f"the rows are {next(names, f'about {step} days apart')}; {_REMEDY}")


def days_per_year(days: Days, calendar: TradingCalendar | None) -> Array:
    """365 while a market has been trading seven days a week, and otherwise 252."""
    if calendar and "0" not in calendar.weekmask:
        return np.full(len(days), DAYS_PER_YEAR)
    next_is_tomorrow = np.diff(days.view(np.int64), append=0) == 1
    every_day = trailing_mean(next_is_tomorrow, YEAR) > _UNBROKEN_SHARE
    every_day[:6] = False  # until a whole week has been seen
    return np.where(every_day, DAYS_PER_YEAR, WEEKDAYS_PER_YEAR)


@dataclass(frozen=True, eq=False)
class Placed:
    """Where each of some days falls among a calendar's trusted sessions."""

    sessions: Days
    position: Rows  # the number of sessions before the day
    trusted: Mask
    is_session: Mask

    def __getitem__(self, rows: Mask) -> "Placed":
        return Placed(self.sessions, self.position[rows], self.trusted[rows], self.is_session[rows])

    def missed(self) -> Rows:
        """The number of sessions between each day and the one before it."""
        missed = np.zeros_like(self.position)
        missed[1:] = np.diff(self.position) - self.is_session[:-1]
        return missed


def place(days: Days, calendar: TradingCalendar | None) -> Placed:
    """Without a calendar no day is trusted, so consecutive rows are consecutive days."""
    if calendar is None or calendar.trusted is None or len(days) == 0:
        nowhere = np.zeros(len(days), dtype=bool)
        return Placed(days[:0], np.zeros(len(days), dtype=np.intp), nowhere, nowhere)
    first, last = np.array(calendar.trusted, dtype="M8[D]")
    sessions = calendar.session_days(max(first, days[0]).item(), min(last, days[-1]).item())
    position = sessions.view(np.int64).searchsorted(days.view(np.int64))
    is_session = np.append(sessions, np.datetime64("NaT", "D"))[position] == days
    return Placed(sessions, position, (first <= days) & (days <= last), is_session)


def count_empty_days(days: Days, empty: Days, calendar: TradingCalendar | None) -> Rows:
    """How many of the `empty` rows just before each of `days` stand for a day of trading.

    Wherever a calendar can be trusted, it counts the missed sessions itself.
    """
    if not len(empty) or not len(days):
        return np.zeros(len(days), dtype=np.intp)
    empty = np.setdiff1d(empty[(days[0] < empty) & (empty < days[-1])], days)
    following = days.searchsorted(empty)
    if calendar is None:
        trading = np.is_busday(empty) | (days_per_year(days, None)[following] == DAYS_PER_YEAR)
    else:
        sessions = calendar.session_days(days[0].item(), days[-1].item())
        trading = np.isin(empty, sessions) & ~place(empty, calendar).trusted
    return np.bincount(following[trading], minlength=len(days))


def calendar_faults(
    days: Days, placed: Placed, empty_days: Rows, calendar: TradingCalendar | None
) -> list[Flagged]:
    """The accepted bars that follow a gap, and those on days when the exchange was closed."""
    missed = placed.missed()
    after_gap = np.flatnonzero(missed + empty_days)
    notes = []
    for row in after_gap.tolist():
        number, end = missed[row], placed.position[row]
        if not number:
            notes.append(
                f"gap: this return spans the {count(empty_days[row], 'empty row')} before it"
            )
            continue
        first, last = placed.sessions[end - number], placed.sessions[end - 1]
        which = f"{first}" if number == 1 else f"the {number:,} sessions from {first} to {last}"
        notes.append(f"gap: no price for {which}, so this return covers the missing time too")
    closed = days[placed.trusted & ~placed.is_session]
    if calendar and calendar.is_borrowed:
        closed = closed[~np.is_busday(closed)]
    closed_note = "the calendar has the exchange closed on this day, but the bar is kept"
    return [
        Flagged(Fault.GAP, days[after_gap], notes),
        Flagged.alike(Fault.CLOSED_DAY, closed, closed_note),
    ]

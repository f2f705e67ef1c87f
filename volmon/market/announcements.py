"""Days that are known in advance, and the close that each belongs to in any one market."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import cache, lru_cache
from importlib.resources import files
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from volmon.arrays import Days
from volmon.market.calendars import TradingCalendar, get_calendar
from volmon.market.identity import Market

EARNINGS, FOMC, PAYROLLS = "earnings", "FOMC", "payrolls"
NEW_YORK = "America/New_York"
_DAY, _WEEK = timedelta(days=1), timedelta(weeks=1)
_PAYROLL_YEARS = range(2000, 2060)


@dataclass(frozen=True)
class Announcement:
    name: str
    day: date
    at: time | None = None
    zone: str | None = None  # without one, the time is on each market's own clock
    symbol: str = ""  # in a list for several markets, the one that it concerns
    until: date | None = None  # for an estimate, the last day on which it may come


class Kind(NamedTuple):
    """Announcements whose effect a market learns together."""

    name: str
    is_own: bool = False  # it moves this market alone
    days_after: int | None = None  # 0 or 1, where no time says which close it belongs to
    of: str = ""  # whose it is, among a portfolio's

    @property
    def label(self) -> str:
        return "day after " * bool(self.days_after) + f"{self.of} {self.name}".strip()


@dataclass(frozen=True, eq=False)
class Dates:
    """One kind in one market. Each belongs to the first close on or after some day of a span."""

    kind: Kind
    first: Days
    last: Days  # later than `first` only for an estimate


Schedule = tuple[Dates, ...]


def usual_hours(zone: str | None = None) -> TradingCalendar:
    """Stands in for an unknown exchange: New York's hours, in its own zone if that is known."""
    return TradingCalendar("weekdays", ZoneInfo(zone or NEW_YORK), usual_close=timedelta(hours=16))


def schedule_for(
    market: Market,
    zone: str | None = None,
    for_all: Sequence[Announcement] = (),
    own: Sequence[Announcement] = (),
) -> Schedule:
    """The packaged announcements and the given ones. `zone` is the market's, if its source says."""
    hours = get_calendar(market.exchange) if market.exchange else usual_hours(zone)
    return schedule_on(hours, tuple(for_all)) + _by_kind(own, hours, is_own=True)


@lru_cache(maxsize=32)
def schedule_on(hours: TradingCalendar, given: tuple[Announcement, ...] = ()) -> Schedule:
    """Those that concern all markets, for one that keeps these hours."""
    return _by_kind(overlaid(packaged(), given), hours, is_own=False)


def overlaid(under: Sequence[Announcement], over: Sequence[Announcement]) -> list[Announcement]:
    """Both lists. Where they have one name in the same month, `over` is taken to correct it."""

    def key(each: Announcement) -> tuple[str, int, int]:
        return each.name.casefold(), each.day.year, each.day.month

    # A copy of a date that lacks its time corrects nothing.
    timed = {(key(each), each.day): each for each in under if each.at and not each.until}
    corrected = set(map(key, over))
    return [
        *(each for each in under if key(each) not in corrected),
        *(each if each.at else timed.get((key(each), each.day), each) for each in over),
    ]


@cache
def packaged() -> tuple[Announcement, ...]:
    lines = (files("volmon.market") / "data" / "fomc.txt").read_text("utf-8").splitlines()
    years = [line.split() for line in lines if not line.startswith("#")]
    meetings = [date.fromisoformat(f"{year}-{day}") for year, *days in years for day in days]
    payrolls = [payrolls_day(year, month) for year in _PAYROLL_YEARS for month in range(1, 13)]
    return (
        *(Announcement(FOMC, day, time(14), NEW_YORK) for day in meetings),
        *(Announcement(PAYROLLS, day, time(8, 30), NEW_YORK) for day in payrolls),
    )


def payrolls_day(year: int, month: int) -> date:
    """When a month's payrolls are due: the third Friday after the week that holds its 12th.

    >>> print(payrolls_day(2024, 7), payrolls_day(2024, 12), payrolls_day(2025, 6))
    2024-08-02 2025-01-10 2025-07-03
    """
    twelfth = date(year, month, 12)
    day = twelfth + timedelta(days=(5 - twelfth.weekday()) % 7 + 20)
    if day.month == 1 and day.day <= 3:
        return day + _WEEK
    return day - _DAY if day.month == 7 and day.day in (3, 4) else day


def _by_kind(listed: Iterable[Announcement], hours: TradingCalendar, is_own: bool) -> Schedule:
    spans: defaultdict[Kind, set[tuple[date, date]]] = defaultdict(set)
    spellings = {name.casefold(): name for name in (EARNINGS, FOMC, PAYROLLS)}
    for each in listed:
        name = spellings.setdefault(each.name.casefold(), each.name)
        if each.until:
            spans[Kind(name, is_own)].add((each.day, each.until + _DAY))
        elif each.at:
            instant = datetime.combine(each.day, each.at, ZoneInfo(each.zone or hours.zone.key))
            day = hours.local_day(instant)
            day += _DAY * (instant >= hours.closes_at(day))
            spans[Kind(name, is_own)].add((day, day))
        else:
            for days_after in (0, 1):
                spans[Kind(name, is_own, days_after)].add((each.day, each.day))
    return tuple(Dates(kind, *np.array(sorted(days), "M8[D]").T) for kind, days in spans.items())

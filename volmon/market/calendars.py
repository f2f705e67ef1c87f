"""Trading days and hours. No answer depends on the clock.

Calendars schedule and spot gaps; the data decides history.
"""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime, time, timedelta
from functools import cache, cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any, cast
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from platformdirs import user_cache_path

from volmon.arrays import DAY, Days
from volmon.errors import InputError, StorageError
from volmon.output import file_stem, replacing
from volmon.text import suggest
from volmon.version import VERSION

EVERY_DAY = "24/7"
NEW_YORK_DAYS = "US-DAYS"  # for Yahoo's futures and US yields

_DAY, _HOUR = timedelta(days=1), timedelta(hours=1)
# Fixed, because the library's default range moves with today's date.
_FIRST_DAY, _LAST_DAY = date(1970, 1, 1), date(2059, 12, 31)
# Older holiday lists have holes: Frankfurt's lacks 52 of the holidays of 1988 to 2000. New York's
# and Tokyo's match their indices' histories from the start.
_TRUSTED_FROM = date(2001, 1, 1)
_TRUSTED_THROUGHOUT = ("XNYS", "XTKS")
_FUTURES_TRUSTED_FROM = date(2007, 1, 1)  # until then they also shut on the days beside a holiday
_ANNOUNCED_THROUGH = 2026  # in the oldest exchange_calendars that volmon accepts
_RECENT_SESSIONS = 1250  # five years
_SESSION_ARRAYS = "days", "opens", "closes"
_KEPT_FOR = timedelta(weeks=1)  # and then built again, in case a country has changed its clocks


@dataclass(frozen=True, eq=False)
class Sessions:
    """Every session from `first` to `last`, with its open and close in UTC."""

    first: date
    last: date
    days: Days
    opens: NDArray[np.datetime64]
    closes: NDArray[np.datetime64]

    def row_of(self, day: date) -> int | None:
        wanted = np.datetime64(day, "D")
        row = int(self.days.searchsorted(wanted))
        return row if row < len(self.days) and self.days[row] == wanted else None


@dataclass(frozen=True)
class TradingCalendar:
    """An exchange's sessions, and its usual week and hours wherever those are not known.

    A session lasts from its open to its close, lunch break included: its bar is unfinished
    throughout.
    """

    name: str
    zone: ZoneInfo
    weekmask: str = "1111100"  # Monday first
    usual_open: timedelta = timedelta(0)  # on the local clock, from the session's midnight
    usual_close: timedelta = _DAY
    trusted: tuple[date, date] | None = None  # where a session without a bar is a gap
    listed: Sessions | None = field(default=None, repr=False, compare=False)
    # Its holidays are borrowed, so one may have a bar and a lone session may have none, as on the
    # bond market's Columbus Day. Its hours only say that a day's bar is final by midnight.
    is_borrowed: bool = False

    def sessions(self, first: date, last: date) -> pd.DatetimeIndex:
        """The sessions from `first` to `last`, both included."""
        return pd.DatetimeIndex(self.session_days(first, last).astype("M8[us]"), name="date")

    def session_days(self, first: date, last: date) -> Days:
        """`sessions` as an array of days."""
        start, end = np.datetime64(first, "D"), np.datetime64(last, "D")
        if (table := self.listed) is None:
            return self._usual_days(start, end)
        before = self._usual_days(start, min(end, np.datetime64(table.first - _DAY)))
        after = self._usual_days(max(start, np.datetime64(table.last + _DAY)), end)
        listed = table.days[table.days.searchsorted(start) : table.days.searchsorted(end, "right")]
        return np.concatenate([before, listed, after])

    def is_session(self, day: date) -> bool:
        if self.listed and self.listed.first <= day <= self.listed.last:
            return self.listed.row_of(day) is not None
        return self.weekmask[day.weekday()] == "1"

    def has_run_out(self, day: date) -> bool:
        """Whether the holidays are no longer known by `day`, so that weekdays stand in."""
        return self.listed is not None and day > self.listed.last

    @cached_property
    def longest_holiday(self) -> int:
        """The most weekdays running that it has lately been closed, and at least a week's."""
        recent = self.listed.days[-_RECENT_SESSIONS:] if self.listed else np.array([], "M8[D]")
        return int((np.busday_count(recent[:-1], recent[1:], self.weekmask) - 1).max(initial=5))

    def opens_at(self, day: date) -> datetime:
        """The day's open, or the usual one if it is no session."""
        if self.listed and (row := self.listed.row_of(day)) is not None:
            return _instant(self.listed.opens[row])
        return self._on_the_clock(day, self.usual_open)

    def closes_at(self, day: date) -> datetime:
        """The day's close, early or not, or the usual one if it is no session."""
        if self.listed and (row := self.listed.row_of(day)) is not None:
            return _instant(self.listed.closes[row])
        return self._on_the_clock(day, self.usual_close)

    def closing_times(self, days: pd.DatetimeIndex) -> pd.DatetimeIndex:
        """`closes_at` for many days at once."""
        dates = days.to_numpy().astype("M8[D]")
        closes = np.full(len(dates), np.datetime64("NaT", "us"))
        if table := self.listed:
            rows = table.days.searchsorted(dates).clip(max=len(table.days) - 1)
            listed = table.days[rows] == dates
            closes[listed] = table.closes[rows[listed]]
        unlisted = np.isnat(closes)
        # Where the clocks change at the close, take the offset before it, as `datetime` does.
        usual = (days[unlisted] + self.usual_close).tz_localize(
            self.zone, ambiguous=np.ones(unlisted.sum(), dtype=bool), nonexistent=_HOUR
        )
        closes[unlisted] = usual.tz_convert(None).to_numpy()
        return pd.DatetimeIndex(closes, tz=UTC)

    def local_day(self, at: datetime) -> date:
        return at.astimezone(self.zone).date()

    def last_closed(self, at: datetime) -> date:
        """The latest session that has closed by `at`."""
        day = self.local_day(at)
        while not (self.is_session(day) and self.closes_at(day) <= at):
            day -= _DAY
        return day

    def next_session(self, day: date) -> date:
        """The first session after `day`."""
        day += _DAY
        while not self.is_session(day):
            day += _DAY
        return day

    def _usual_days(self, start: np.datetime64, end: np.datetime64) -> Days:
        days = np.arange(start, end + DAY, DAY)
        return days[np.is_busday(days, weekmask=self.weekmask)]

    def _on_the_clock(self, day: date, since_midnight: timedelta) -> datetime:
        return (datetime.combine(day, time(), self.zone) + since_midnight).astimezone(UTC)


def weekday_calendar(zone: str = "UTC") -> TradingCalendar:
    """Monday to Friday, closing at local midnight. It knows no holidays, so it shows no gaps."""
    return TradingCalendar("weekdays", ZoneInfo(zone))


@cache
def get_calendar(name: str) -> TradingCalendar:
    """The calendar with this exchange code or alias, such as XNYS or LSE, in either case."""
    if name == EVERY_DAY:
        return TradingCalendar(name, ZoneInfo("UTC"), "1111111", trusted=(date.min, date.max))
    if name == NEW_YORK_DAYS:
        return _new_york_days()
    # Building eight takes a second, and Seoul's alone two.
    folder = user_cache_path("volmon") / f"{VERSION}-calendars-{version('exchange_calendars')}"
    path = folder / f"{file_stem(name)}.npz"
    with suppress(Exception):  # whatever is wrong with a kept one, it can be built again
        if abs(datetime.now(UTC).timestamp() - path.stat().st_mtime) < _KEPT_FOR.total_seconds():
            return _loaded(path)
    calendar = _build(name)
    with suppress(StorageError), replacing(path) as file:  # a service's user may have no home
        np.savez(file, **_packed(calendar))
    return calendar


def exchange_code(name: str) -> str:
    """The code behind a calendar's name or alias, found without building the calendar."""
    import exchange_calendars

    known = {known.upper(): known for known in exchange_calendars.get_calendar_names()}
    if name.upper() not in known:
        examples = f"use an exchange's code, such as XNYS, XLON, XETR or XTKS, or {EVERY_DAY}"
        remedy = suggest(name, known.values(), otherwise=examples)
        raise InputError(f"there is no calendar named {name[:60]!r}; {remedy}")
    return str(exchange_calendars.resolve_alias(known[name.upper()]))


def _new_york_days() -> TradingCalendar:
    """Whole days, because Yahoo dates an evening's trading in futures with the day just closed."""
    exchange = get_calendar("XNYS")
    listed = cast(Sessions, exchange.listed)
    opens, closes = (
        pd.DatetimeIndex(days).tz_localize(exchange.zone).tz_convert(None).to_numpy("M8[s]")
        for days in (listed.days, listed.days + DAY)
    )
    return TradingCalendar(
        NEW_YORK_DAYS,
        exchange.zone,
        trusted=(_FUTURES_TRUSTED_FROM, listed.last),
        listed=replace(listed, opens=opens, closes=closes),
        is_borrowed=True,
    )


def _packed(calendar: TradingCalendar) -> dict[str, Any]:
    assert calendar.listed
    assert calendar.trusted
    first, last, *sessions = vars(calendar.listed).values()
    return dict(zip(_SESSION_ARRAYS, sessions, strict=True)) | {
        "words": [calendar.name, calendar.zone.key, calendar.weekmask],
        "hours": np.array([calendar.usual_open, calendar.usual_close], "m8[s]"),
        "bounds": np.array([first, last, *calendar.trusted], "M8[D]"),
    }


def _loaded(path: Path) -> TradingCalendar:
    """A zip file's checksums show any damage."""
    with path.open("rb") as file, np.load(file, allow_pickle=False) as kept:
        (name, zone, weekmask), (opens, closes) = kept["words"].tolist(), kept["hours"].tolist()
        first, last, *trusted = kept["bounds"].tolist()
        listed = Sessions(first, last, *(kept[each] for each in _SESSION_ARRAYS))
    return TradingCalendar(name, ZoneInfo(zone), weekmask, opens, closes, tuple(trusted), listed)


def _build(name: str) -> TradingCalendar:
    # The only public way to a calendar's bounds is to build it, which is the slow part.
    from exchange_calendars.calendar_utils import _default_calendar_factories

    code = exchange_code(name)
    factory = _default_calendar_factories[code]
    first = max(_FIRST_DAY, factory.bound_min().date()) if factory.bound_min() else _FIRST_DAY
    last = min(_LAST_DAY, factory.bound_max().date()) if factory.bound_max() else _LAST_DAY
    exchange = factory(start=first, end=last)
    last = min(last, _last_listed_year(exchange.sessions.to_numpy("M8[D]"), exchange.weekmask))
    listed = exchange.sessions <= pd.Timestamp(last)
    return TradingCalendar(
        name=code,
        zone=ZoneInfo(str(exchange.tz)),
        weekmask=exchange.weekmask,
        usual_open=_since_midnight(exchange.open_times[-1][1], exchange.open_offset),
        usual_close=_since_midnight(exchange.close_times[-1][1], exchange.close_offset),
        trusted=(first if code in _TRUSTED_THROUGHOUT else max(first, _TRUSTED_FROM), last),
        listed=Sessions(
            first,
            last,
            days=exchange.sessions.to_numpy("M8[D]")[listed],
            opens=exchange.opens.dt.tz_convert(None).to_numpy("M8[s]")[listed],
            closes=exchange.closes.dt.tz_convert(None).to_numpy("M8[s]")[listed],
        ),
    )


def _last_listed_year(sessions: Days, weekmask: str) -> date:
    """The eve of the first year whose holidays are mostly missing.

    Lunar holidays are announced a year or so ahead, so a calendar without an end can still run out.
    """
    usual = np.arange(sessions[0], sessions[-1], DAY)
    holidays = np.setdiff1d(usual[np.is_busday(usual, weekmask)], sessions)
    by_year = pd.DatetimeIndex(holidays).year.value_counts().sort_index()
    before, ever_after = by_year.rolling(3).min().shift(), by_year[::-1].cummax()[::-1]
    emptied = by_year.index[(2 * ever_after < before) & (by_year.index > _ANNOUNCED_THROUGH)]
    return date(emptied[0] - 1, 12, 31) if len(emptied) else date.max


def _since_midnight(clock: time, days: int) -> timedelta:
    return timedelta(days=days, hours=clock.hour, minutes=clock.minute)


def _instant(moment: np.datetime64) -> datetime:
    return datetime.fromtimestamp(int(moment.astype(np.int64)), UTC)

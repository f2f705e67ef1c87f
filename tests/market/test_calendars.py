from datetime import UTC, date, datetime, timedelta

import pandas as pd
import pytest

from volmon.errors import InputError
from volmon.market.calendars import get_calendar, weekday_calendar
from volmon.market.timetable import Timetable


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def open_session(calendar, at):
    return Timetable(calendar, knows_holidays=True, delay=timedelta(0)).unfinished_day(at)


@pytest.mark.parametrize(
    ("name", "day", "close"),
    [
        ("XNYS", "2008-09-15", "2008-09-15 20:00"),
        ("XNYS", "2008-12-15", "2008-12-15 21:00"),
        ("XNYS", "2026-11-27", "2026-11-27 18:00"),  # the half day after Thanksgiving
        ("XNYS", "2026-11-26", "2026-11-26 21:00"),  # Thanksgiving: the usual hour
        ("XNYS", "1929-10-29", "1929-10-29 21:00"),
        ("XLON", "2008-09-15", "2008-09-15 15:30"),
        ("XTKS", "2008-09-16", "2008-09-16 06:00"),
        ("XTKS", "2025-01-06", "2025-01-06 06:30"),
        ("XSHG", "2027-01-04", "2027-01-04 07:00"),
        ("24/7", "2020-03-14", "2020-03-15 00:00"),
    ],
)
def test_sessions_close_at_the_exchanges_hour(name, day, close):
    assert get_calendar(name).closes_at(date.fromisoformat(day)) == utc(close)


@pytest.mark.parametrize("name", ["XNYS", "XTKS", "XSHG", "24/7", "America/Sao_Paulo"])
def test_many_days_at_once_agree_with_one_at_a_time(name):
    calendar = weekday_calendar(name) if name.startswith("America") else get_calendar(name)
    days = pd.date_range("1996-06-01", "1997-12-31").union(pd.date_range("2026-11", "2027-02"))

    assert list(calendar.closing_times(days)) == [calendar.closes_at(day) for day in days.date]
    sessions = calendar.sessions(days[0].date(), days[-1].date())
    assert list(days.isin(sessions)) == [calendar.is_session(day) for day in days.date]


def test_tokyo_was_shut_on_the_day_lehman_failed():
    tokyo = get_calendar("XTKS")

    assert tokyo.last_closed(utc("2008-09-15 21:00")) == date(2008, 9, 12)
    assert tokyo.next_session(date(2008, 9, 12)) == date(2008, 9, 16)
    assert tokyo.local_day(utc("2008-09-15 21:00")) == date(2008, 9, 16)


@pytest.mark.parametrize(
    ("at", "under_way", "closed"),
    [
        ("2024-08-04 23:59", None, 2),
        ("2024-08-05 00:00", 5, 2),
        ("2024-08-05 03:00", 5, 2),  # lunch
        ("2024-08-05 05:59", 5, 2),
        ("2024-08-05 06:00", None, 5),
    ],
)
def test_a_session_is_under_way_from_its_open_to_its_close(at, under_way, closed):
    tokyo = get_calendar("XTKS")

    assert open_session(tokyo, utc(at)) == (under_way and date(2024, 8, under_way))
    assert tokyo.last_closed(utc(at)) == date(2024, 8, closed)


def test_a_market_that_never_closes_starts_its_next_day_at_midnight():
    always, midnight = get_calendar("24/7"), utc("2020-03-15 00:00")

    assert always.last_closed(midnight) == date(2020, 3, 14)
    assert open_session(always, midnight) == date(2020, 3, 15)
    assert not always.has_run_out(date(2100, 1, 1))


def test_a_calendar_that_has_run_out_falls_back_to_weekdays():
    new_york = get_calendar("XNYS")

    assert not new_york.has_run_out(date(2059, 12, 31))
    assert not new_york.is_session(date(2059, 12, 25))
    assert new_york.has_run_out(date(2060, 1, 1))
    assert new_york.next_session(date(2059, 12, 31)) == date(2060, 1, 1)
    assert new_york.last_closed(utc("2060-01-04 12:00")) == date(2060, 1, 2)


@pytest.mark.parametrize("name", ["XSHG", "XBOM", "XSES"])
def test_calendars_published_a_year_at_a_time_still_schedule_later_years(name):
    calendar = get_calendar(name)

    assert not calendar.has_run_out(date(2026, 12, 31))
    assert calendar.has_run_out(date(2040, 1, 1))
    assert len(calendar.sessions(date(2040, 1, 1), date(2040, 1, 14))) == 10


def test_the_weekday_calendar_closes_at_local_midnight():
    calendar = weekday_calendar("America/New_York")

    assert calendar.closes_at(date(2020, 4, 17)) == utc("2020-04-18 04:00")
    assert calendar.next_session(date(2020, 4, 17)) == date(2020, 4, 20)


def test_an_alias_in_any_case_gives_the_same_calendar():
    assert get_calendar("nyse") == get_calendar("XNYS")


@pytest.mark.parametrize(("name", "remedy"), [("XNYZ", "did you mean.*XNYS"), ("?", "such as")])
def test_an_unknown_calendar_gets_a_remedy(name, remedy):
    with pytest.raises(InputError, match=remedy):
        get_calendar(name)

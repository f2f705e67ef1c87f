"""The digest: when it comes, and that its all-clear is never false."""

from datetime import UTC, datetime

import pytest

from tests.support.desk import sp500
from tests.support.mail import words_of
from tests.support.prices import random_bars
from volmon.alerts.alert import Told
from volmon.alerts.digest import DigestSettings, digest_due
from volmon.errors import InputError
from volmon.market.calendars import get_calendar
from volmon.market.timetable import Moment
from volmon.workflows.monitoring.fetching import live_prices
from volmon.workflows.monitoring.live import run_live
from volmon.workflows.status import read_status

pytestmark = pytest.mark.usefixtures("undrawn")

ALL_CLEAR = "no shocks, all prices up to date"


def subject_on(desk, day, bars, alerts=None, **market):
    desk.save(bars)
    market = {"symbol": "MINE", "file": "prices.csv"} | market
    desk.configure([market], alerts={"digest": "daily"} | (alerts or {}))
    desk.run(day)
    return desk.alerts("digest")[-1].headline


def test_a_calm_day_gets_the_all_clear(desk):
    assert subject_on(desk, "2007-01-17", sp500()).endswith(ALL_CLEAR)


def test_an_unusable_close_is_named(desk):
    bars = sp500()
    bars.loc["2007-01-17"] *= 100

    assert "unusable close: MINE" in subject_on(desk, "2007-01-17", bars)


def test_a_breach_is_named_on_its_day_and_not_the_next(desk):
    rare = {"shocks_per_year": 0.001}

    assert "VaR breach: MINE" in subject_on(desk, "2007-02-27", sp500(), rare)
    assert "breach" not in subject_on(desk, "2007-02-28", sp500(), rare)


def test_a_breach_earlier_in_the_week_is_named(desk):
    weekly = {"shocks_per_year": 0.001, "digest": "weekly"}
    subject_on(desk, "2007-02-26", sp500(), weekly)

    assert "VaR breach: MINE" in subject_on(desk, "2007-03-05", sp500(), weekly)
    assert "MINE on 2007-02-27" in desk.alerts("digest")[-1].details[0]


def test_a_market_in_crisis_is_named(desk):
    assert "in crisis: MINE" in subject_on(desk, "2008-11-03", sp500())


def test_a_dead_file_without_a_calendar_has_no_price_for_a_reason_unknown(desk):
    subject = subject_on(desk, "2007-01-25", sp500()[:"2007-01-22"])

    assert "no price: MINE" in subject
    status = desk.volmon("status", "--as-of", "2007-01-25").out
    for words in (words_of(desk.emails()[0]), status):
        assert "the reason is unknown" in words
        assert "holiday" not in words
        assert "closed" not in words


@pytest.mark.parametrize(
    ("calendar", "last_price", "today"),
    [("XSHG", "2027-02-04", "2027-02-12"), ("XIDX", "2027-03-05", "2027-03-16")],
)
def test_a_weeks_holiday_after_a_calendar_has_run_out_is_no_dead_feed(
    desk, calendar, last_price, today
):

    if not get_calendar(calendar).has_run_out(datetime.fromisoformat(today).date()):
        pytest.skip("this exchange_calendars lists those holidays")
    desk.save(random_bars(400, start="2026-01-01")[:last_price])
    desk.configure([{"symbol": "MINE", "file": "prices.csv", "calendar": calendar}])
    moment = Moment(datetime.fromisoformat(f"{today} 20:00Z"))

    run_live(desk.config, moment, live_prices(None))

    assert desk.alerts("feed") == []
    (market,) = read_status(desk.config, moment).as_dict()["markets"]
    assert market["state"] == "no price"
    assert f"the {calendar} calendar ran out on 2026-12-31" in market["calendar_note"]


@pytest.mark.parametrize(
    ("typed", "now", "due"),
    [
        ("07:00 Europe/London", "2020-01-15 06:59", "2020-01-14"),
        ("07:00 Europe/London", "2020-01-15 07:00", "2020-01-15"),
        ("07:00 Europe/London", "2020-07-15 06:00", "2020-07-15"),
        ("7:30 Asia/Tokyo", "2020-01-14 22:30", "2020-01-15"),
        ("18:00 America/New_York", "2020-01-15 22:59", "2020-01-14"),
    ],
)
def test_it_is_due_by_the_clock_of_its_own_zone(typed, now, due):
    at = datetime.fromisoformat(now).replace(tzinfo=UTC)

    day = digest_due(DigestSettings.of(digest="daily", digest_at=typed), at, at, Told([]))

    assert str(day) == due


@pytest.mark.parametrize("typed", ["07:00", "25:00 UTC", "07:00 London", "7am Europe/London"])
def test_a_time_that_is_unclear_is_refused(typed):
    with pytest.raises(InputError, match="such as 07:00 Europe/London"):
        DigestSettings.of(digest_at=typed)

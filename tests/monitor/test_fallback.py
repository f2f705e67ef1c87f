"""A second source for the first one's bad days, and asking neither more than it allows."""

from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd
import pytest

from tests.support.desk import sp500
from tests.support.feeds import FRED, FREE_CALLS, Reply
from tests.support.mail import words_of
from tests.support.yahoo import RATE_LIMITED
from volmon.market.timetable import Moment
from volmon.sources.samples import read_sample
from volmon.store.state import open_scratch
from volmon.workflows.monitoring.fetching import live_prices, refresh
from volmon.workflows.monitoring.watch import load_watches

pytestmark = pytest.mark.usefixtures("undrawn")

FRIDAY, LEHMAN = "2008-09-12", "2008-09-15"
PRICES = sp500()["2007-06":"2008-10"].round(2)


def notices(desk):
    return [(str(alert.phase), alert.headline) for alert in desk.alerts("feed")]


@pytest.fixture
def two_files(desk):
    desk.configure([{"symbol": "^GSPC", "file": "prices.csv", "fallback": "second.csv"}])
    desk.save(PRICES)
    desk.save(PRICES[["close"]], "second.csv")
    return desk


def test_with_yahoo_down_for_the_week_of_lehman_the_alert_arrives_that_evening_once(
    desk, yahoo, feeds
):
    yahoo.serve("^GSPC", PRICES)
    feeds.serve("SP500", PRICES)
    desk.configure([{"symbol": "^GSPC", "fallback": {"url": feeds.local(FRED)}}])
    desk.run(FRIDAY)
    assert feeds.requests == []

    yahoo.fail("^GSPC", RATE_LIMITED)
    assert desk.run(LEHMAN).status == 0
    (email,) = desk.emails()
    assert "−4.7%" in email["Subject"]
    assert "127.0.0.1" in words_of(email)
    assert (
        "127.0.0.1"
        in desk.volmon("status", "--json", "--as-of", LEHMAN).json["markets"][0]["source"]
    )
    for day in pd.bdate_range("2008-09-16", "2008-09-19"):
        desk.run(day.date())
    np.testing.assert_allclose(desk.stored()[:FRIDAY], PRICES[:FRIDAY], rtol=1e-6)

    yahoo.serve("^GSPC", PRICES)
    desk.run("2008-09-22")

    np.testing.assert_allclose(desk.stored(), PRICES[:"2008-09-22"], rtol=1e-6)
    assert [str(alert.day) for alert in desk.alerts("shock")].count(LEHMAN) == 1
    assert desk.alerts("correction") == []
    (_, down), (_, back) = notices(desk)
    assert "fallback, as ^GSPC on Yahoo is down" in down
    assert "come from ^GSPC on Yahoo again" in back


def test_a_first_source_that_is_a_little_late_each_day_makes_no_notice(two_files):
    for day in ("2008-09-11", FRIDAY, LEHMAN):
        two_files.save(PRICES[:day][:-1])
        two_files.run(day)
        two_files.save(PRICES[:day])
        two_files.run(day)

    assert notices(two_files) == []
    assert [str(alert.day) for alert in two_files.alerts("shock")] == [LEHMAN]


def test_a_fallback_stands_in_for_a_held_file(two_files):
    two_files.run(FRIDAY)
    two_files.save(read_sample("sample:nasdaq"))

    two_files.run(LEHMAN)

    assert len(two_files.alerts("shock")) == 1
    assert "prices come from" in two_files.alerts("data")[0].details[1]


def test_a_fallback_that_is_another_market_is_not_used(two_files):
    two_files.run(FRIDAY)
    two_files.save(read_sample("sample:nasdaq"), "second.csv")
    (two_files.folder / "prices.csv").unlink()

    result = two_files.run(LEHMAN)

    assert (result.status, "do not agree with the stored ones" in result.err) == (1, True)
    assert str(two_files.stored().index[-1].date()) == FRIDAY


def test_a_first_run_may_rest_on_the_fallback(two_files):
    (two_files.folder / "prices.csv").unlink()
    assert two_files.run(FRIDAY).status == 0

    two_files.save(PRICES["2008-09":])
    two_files.run(LEHMAN)

    np.testing.assert_allclose(two_files.stored()["close"], PRICES["close"][:LEHMAN])


@pytest.mark.parametrize(("agrees", "kind"), [(True, "shock"), (False, "data")])
def test_a_doubtful_move_is_checked_against_the_fallback(two_files, agrees, kind):
    halved = PRICES.copy()
    halved.loc["2008-08-14":] /= 2
    two_files.save(halved)
    two_files.save((halved if agrees else PRICES)[["close"]], "second.csv")

    two_files.run("2008-08-14")

    assert {alert.kind for alert in two_files.alerts()} & {"shock", "data"} == {kind}


def minutes_of_requests(config, requests, minutes):
    """The minutes after Lehman's close, out of these, at which a run made a request."""
    asked = []
    with open_scratch() as store:
        for minute in minutes:
            now = datetime(2008, 9, 15, 21, tzinfo=UTC) + timedelta(minutes=minute)
            before = len(requests())
            for watch in load_watches(config, config.markets, store, Moment(now)):
                fetched = refresh(watch, live_prices(None, sleep=lambda _: None))
                store.prices.save(watch.market.symbol, fetched.prices)
            asked += [minute] * (len(requests()) > before)
    return asked


def test_a_rate_limit_is_backed_off_from_across_runs(desk, yahoo):
    yahoo.serve("^GSPC", PRICES)
    yahoo.fail("^GSPC", RATE_LIMITED)
    desk.configure(["^GSPC"])

    asked = minutes_of_requests(desk.config, yahoo.downloads, range(0, 240, 15))

    assert asked == [0, 30, 90, 210]


def test_a_pause_is_honoured_unless_the_clock_that_began_it_was_fast(desk, feeds):
    feeds.replies += [Reply(429, headers={"Retry-After": "21600"})] * 3
    desk.configure([{"symbol": "^GSPC", "url": feeds.local(FRED)}])

    minutes = [500_000, 0, 359, 360]

    assert minutes_of_requests(desk.config, lambda: feeds.requests, minutes) == [500_000, 0, 360]


def test_a_run_each_quarter_of_an_hour_keeps_within_a_free_key_s_calls(desk, feeds):
    desk.configure([{"symbol": "^GSPC", "url": feeds.local(FRED)}])

    asked = minutes_of_requests(desk.config, lambda: feeds.requests, range(0, 24 * 60, 15))

    assert len(feeds.requests) <= FREE_CALLS
    assert max(np.diff(asked)) == 120


@pytest.mark.parametrize("markets", [3, 6])
def test_markets_that_share_a_key_share_its_calls(desk, feeds, monkeypatch, markets):
    monkeypatch.setenv("KEY", "abc")
    url = feeds.local(FRED) + "&api_key=${KEY}"
    desk.configure(
        [{"symbol": f"M{number}", "url": url, "calendar": "XNYS"} for number in range(markets)]
    )

    minutes_of_requests(desk.config, lambda: feeds.requests, range(0, 23 * 60, 60))

    assert FREE_CALLS - markets < len(feeds.requests) <= FREE_CALLS

"""Dates as data that can fail, and what a run says of them."""

from datetime import UTC, date, datetime, timedelta

import numpy as np
import pandas as pd
import pytest

import volmon
from tests.support.feeds import Reply
from tests.support.prices import random_bars
from tests.support.yahoo import RATE_LIMITED, SERVER_ERROR, YahooStandIn
from volmon.market.calendars import get_calendar
from volmon.market.timetable import Moment
from volmon.sources.yahoo import Yahoo
from volmon.workflows.diary import Diary
from volmon.workflows.monitoring.fetching import live_prices
from volmon.workflows.monitoring.live import run_live

pytestmark = pytest.mark.usefixtures("undrawn")

PAST = ["2018-04-24 16:00", "2018-07-24 16:00", "2018-10-23 16:00", "2019-01-22 16:00"]
DAYS = get_calendar("XNYS").sessions(date(2018, 1, 2), date(2019, 5, 31))


def share(seed=0):
    """It moves 5% on the morning after each of its results."""
    bars = random_bars(len(DAYS), seed).set_axis(DAYS)
    for at in PAST:
        bars[bars.index > at] *= 1.05
    return bars


def run(desk, day, hour=23):
    now = datetime.fromisoformat(f"{day}T{hour}:00").replace(tzinfo=UTC)
    return run_live(desk.config, Moment(now), live_prices(None, sleep=lambda _: None))


def ahead(result):
    return [(str(each.date), each.name) for each in result.view["ACME"].outlook.announcements]


def last_email(desk):
    return " ".join(desk.emails()[-1].get_body(["plain"]).get_content().split())


@pytest.fixture
def acme(desk, yahoo):
    yahoo.serve("ACME", share())
    yahoo.serve_earnings("ACME", [*PAST, "2019-04-23 16:00"], ["2019-04-23"])
    desk.configure([{"symbol": "ACME", "exposure": 1e6}])
    return yahoo


def test_a_yahoo_shares_results_are_known_with_no_set_up(desk, acme):
    result = run(desk, "2019-04-22")

    outlook = volmon.forecast("ACME", as_of="2019-04-22", exposure=1e6)
    status = desk.volmon("status", "--as-of", "2019-04-22").out
    assert ahead(result) == [("2019-04-24", "earnings")]
    assert outlook.announcements == result.view["ACME"].outlook.announcements
    assert outlook.analysis.table["announcement"]["2019-01-23"] == "earnings"
    money = outlook.announcements[0].value_at_risk_99_money
    assert money > 2.5 * outlook.in_money(outlook.value_at_risk_99)
    assert "2019-04-24, earnings" in status
    assert f"{money:,.0f}" in status


def test_yahoo_is_asked_weekly_and_daily_near_a_date_and_never_about_a_fund(desk, acme):
    acme.serve("FUND", share(1), is_fund=True)
    acme.serve("^GSPC", share(2))
    desk.configure(["ACME", "FUND", "^GSPC"])
    asked = []

    for day in ["03-25", "03-26", "03-29", "04-01", "04-08", "04-09", "04-10", "04-10"]:
        acme.asked_for_earnings.clear()
        run(desk, f"2019-{day}")
        asked += [(day, symbol) for symbol in acme.asked_for_earnings]

    assert asked == [(day, "ACME") for day in ("03-25", "04-01", "04-08", "04-09", "04-10")]


def test_no_date_is_asked_for_except_of_a_yahoo_that_has_just_given_prices(acme):
    assert Yahoo().earnings("ACME") is None
    assert acme.requests == acme.asked_for_earnings == []


def test_a_date_that_moves_is_followed_and_a_past_one_is_never_lost(desk, acme):
    run(desk, "2019-04-18")
    acme.serve_earnings("ACME", [PAST[-1], "2019-04-26 07:00"], ["2019-04-26"])

    result = run(desk, "2019-04-22")

    assert ahead(result) == [("2019-04-26", "earnings")]
    assert result.view["ACME"].analysis.table["announcement"]["2018-04-25"] == "earnings"


@pytest.mark.parametrize("coming", [["2019-04-23"], ["2019-04-16", "2019-04-30"]])
def test_an_estimated_date_is_a_window(desk, acme, coming):
    acme.serve_earnings("ACME", [*PAST, "2019-04-23 16:00"], coming, is_estimate=True)

    days = run(desk, "2019-04-15").view["ACME"].outlook.announcements

    assert [each.name for each in days] == ["earnings (estimated)"] * 5
    assert [each.widening for each in days] == pytest.approx([days[0].widening] * 5)
    assert 1.2 < days[0].widening < 2


@pytest.mark.parametrize("reply", [RATE_LIMITED, SERVER_ERROR])
def test_a_failure_keeps_the_stored_dates_fails_nothing_and_is_said(desk, acme, reply):
    run(desk, "2019-04-18")
    acme.fail_earnings("ACME", reply)

    result = run(desk, "2019-04-22")

    status = desk.volmon("status", "--as-of", "2019-04-22")
    assert (ahead(result), result.problems, status.status) == ([("2019-04-24", "earnings")], (), 0)
    assert "ACME: its earnings date could not be checked" in status.out


def test_an_alert_is_out_before_any_date_is_asked_for(desk, acme, monkeypatch):
    bars = share()
    bars["2019-04-10":] *= 0.9
    acme.serve("ACME", bars)
    sent_by_then, answer = [], YahooStandIn.answer

    def watching(self, target):
        if "earnings" in target or "calendarEvents" in target:
            sent_by_then.append(len(desk.emails()))
        return answer(self, target)

    monkeypatch.setattr(YahooStandIn, "answer", watching)
    run(desk, "2019-04-10")

    assert sent_by_then == [1, 1]
    assert len(desk.emails()) == 1


def test_a_share_without_a_coming_date_is_said_to_have_none(desk, acme):
    acme.serve_earnings("ACME", PAST)

    result = run(desk, "2019-04-22")

    assert "no coming earnings date" in result.view["ACME"].earnings_notice
    assert "no coming earnings date" in desk.volmon("analyze", "ACME", "--quick").err


def test_the_end_of_the_packaged_list_is_said_two_months_before():
    last = date(2028, 1, 26)

    assert Diary().calendar_notice(last - timedelta(days=61)) == ""
    assert f"after {last}" in Diary().calendar_notice(last - timedelta(days=59))


def test_a_limit_that_results_break_names_them_in_the_run_that_learns_of_them(desk, acme):
    limits = [{"for": "Fund", "value_at_risk_above": 50_000}]
    desk.configure(
        ["ACME"], portfolios=[{"name": "Fund", "positions": {"ACME": 1e6}}], limits=limits
    )

    run(desk, "2019-04-23")

    (alert,) = desk.alerts("limit")
    assert "ahead of ACME earnings" in alert.headline
    assert "WHAT IS AHEAD - Wed 2019-04-24, ACME earnings: Fund expected move" in last_email(desk)


def test_a_shock_names_the_days_announcement(desk, acme):
    run(desk, "2019-04-23")
    bars = share()
    bars["2019-04-24":] *= 1.28
    acme.serve("ACME", bars)

    run(desk, "2019-04-24")

    assert "on 2019-04-24 (earnings)" in desk.alerts("shock")[-1].headline


def test_an_index_that_announcements_hardly_move_gets_no_word_of_them(desk):
    desk.save(share())
    desk.configure(alerts={"digest": "daily"})

    result = run(desk, "2019-04-30")

    assert [each.name for each in result.view["^GSPC"].outlook.announcements] == [
        "FOMC",
        "payrolls",
    ]
    assert "FOMC" not in last_email(desk) + desk.volmon("status", "--as-of", "2019-04-30").out


def test_a_users_file_or_url_that_breaks_keeps_its_dates_and_needs_attention(desk, feeds):
    desk.save(share())
    (desk.folder / "results.csv").write_text("date,time\n2019-04-23,16:30\n")
    market = {"symbol": "ACME", "file": "prices.csv", "earnings": "results.csv"}
    desk.configure([market], announcements=[f"{feeds.origin}/ecb.csv?key=typed-secret"])
    feeds.replies += [Reply(body="date,time\n2019-04-25,13:45 CET\n"), Reply(503)]
    run(desk, "2019-04-18")
    run(desk, "2019-04-18")
    (desk.folder / "results.csv").write_text("date\nsoon\n")

    result = run(desk, "2019-04-22")

    assert ahead(result) == [("2019-04-24", "earnings"), ("2019-04-25", "ecb")]
    assert len(feeds.requests) == len(result.problems) == 2
    assert b"typed-secret" not in desk.database.read_bytes()


def test_every_command_counts_a_positions_files_earnings(desk):
    for seed, name in enumerate("ab"):
        desk.save(share(seed), f"{name}.csv")
    pd.Series([*PAST, "2019-04-23 16:00"], name="date").to_csv("a-results.csv", index=False)
    (desk.folder / "fund.csv").write_text(
        "symbol,value,earnings\na.csv,1e6,a-results.csv\nb.csv,-1e6,\n"
    )
    desk.configure(["b.csv"], portfolios=[{"name": "Fund", "file": "fund.csv"}])
    day = ["--as-of", "2019-04-23"]

    desk.volmon("run", *day)

    book = volmon.portfolio("fund.csv", as_of=day[1])
    found = desk.volmon("status", "--json", *day).json["portfolios"][0]
    stressed = desk.volmon("stress", *day, "--move", "a.csv=-5%", "--format", "json").json
    tested = volmon.backtest(portfolio="fund.csv", quick=True, start="2018-06-01")
    before = stressed["scenarios"][0]["value_at_risk_99_before"]
    assert [found["value_at_risk_99"], before] == pytest.approx([book.value_at_risk_99] * 2)
    assert found["announcements"][0]["name"] == "a earnings"
    assert found["announcements"][0]["positions"][0]["symbol"] == "a.csv"
    assert tested.markets[0].tails["earnings"].lower.forecasts == 4
    assert "taken as having been known" in tested.verdict


def test_analyze_and_backtest_take_files_of_dates(desk):
    desk.save(share(), "acme.csv")
    pd.DataFrame({"symbol": "ACME", "date": PAST}).to_csv("results.csv", index=False)
    (desk.folder / "ecb.csv").write_text("date,time,name\n2019-03-07,08:00,ECB\n")
    options = ["--earnings", "results.csv", "--announcements", "ecb.csv"]

    rows = desk.volmon("analyze", "acme.csv", *options, "--format", "json").json
    tested = volmon.backtest("acme.csv", earnings="results.csv", start="2019-01-10")
    several = desk.volmon("analyze", "acme.csv", "sample:sp500", *options)

    names = {row["date"]: row["announcement"] for row in rows}
    assert (names["2019-01-23"], names["2019-03-07"]) == ("earnings", "ECB")
    scores = {name: model.log_score for name, model in tested.markets[0].models.items()}
    assert np.isfinite(scores["dated_tarch"])
    assert scores["dated_tarch"] > scores["tarch"]
    assert (several.status, "one share's dates" in several.err) == (2, True)

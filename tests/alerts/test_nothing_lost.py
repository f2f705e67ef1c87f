"""However odd the runs, each shock and crisis is told once, and the last word is the true one."""

from datetime import UTC, datetime

import pandas as pd
import pytest

import volmon
from tests.support.desk import sp500
from tests.support.mail import words_of
from volmon.sources.samples import read_sample
from volmon.workflows.monitoring.fetching import live_prices
from volmon.workflows.schedule import tick

pytestmark = pytest.mark.usefixtures("undrawn")

EVE, CALM, MORROW = "2007-05-15", "2007-05-16", "2007-05-17"


def tick_at(desk, text):
    return tick(desk.config, datetime.fromisoformat(text).replace(tzinfo=UTC), live_prices(None))


def days_of(desk, kind):
    return sorted(str(alert.day) for alert in desk.alerts(kind))


def shock_days(bars, first, last):
    shocks = volmon.analyze(bars, calendar="XNYS")["shock"][first:last]
    return [str(day.date()) for day in shocks.index[shocks != ""]]


def crashed(factor):
    bars = sp500()
    bars.loc[CALM:] *= factor
    bars.loc[CALM, ["open", "high"]] = bars.loc[EVE, "close"]
    return bars


def test_every_shock_of_a_long_downtime_is_told_and_counted(desk):
    bars = read_sample("sample:sp500")["2014":"2018-03-16"]
    desk.save(bars)
    desk.configure(alerts={"digest": "weekly"})

    desk.run("2018-01-31")
    desk.run("2018-03-16")

    expected = shock_days(bars, "2018-02-01", None)
    assert len(expected) >= 3
    assert days_of(desk, "shock") == expected
    assert f"{len(expected)} shocks" in desk.alerts("digest")[-1].headline
    (email,) = (each for each in desk.emails() if each["Subject"].startswith("Catch-up"))
    assert all(day in words_of(email) for day in expected)


def test_a_crisis_that_came_and_went_during_downtime_is_told(desk):
    desk.configure(["sample:sp500"])

    desk.run("2008-08-15")
    desk.run("2009-12-31")

    phases = [alert.phase for alert in sorted(desk.alerts("regime"), key=lambda alert: alert.day)]
    assert phases
    assert phases == ["new", "over"] * (len(phases) // 2)


def test_a_first_run_that_fails_on_a_shock_day_does_not_lose_it(desk):
    desk.configure()
    assert desk.run("2007-02-27").status == 1

    desk.save(sp500())
    desk.run("2007-03-02")

    assert days_of(desk, "shock")[0] == "2007-02-27"


@pytest.mark.parametrize("first_run", [EVE, CALM])
def test_a_bar_revised_on_its_own_day_enters_crisis_and_is_taken_back(desk, first_run):
    desk.save(sp500())
    desk.configure()
    desk.run(first_run)
    desk.run(CALM)

    for bars in (crashed(0.88), crashed(0.88), sp500(), sp500()):
        desk.save(bars)
        desk.run(CALM)

    assert [(a.kind, a.phase) for a in desk.alerts()] == [
        ("shock", "new"),
        ("regime", "new"),
        ("correction", "over"),
        ("regime", "over"),
    ]
    assert desk.alerts()[-1].headline.startswith("Correction: S&P 500 is not in crisis")


def test_a_symbol_in_another_case_resends_nothing(desk):
    desk.save(sp500())
    for symbol in ("MINE", "mine", "Mine"):
        desk.configure([{"symbol": symbol, "file": "prices.csv"}])
        desk.run("2007-02-27")

    assert len(desk.alerts()) == 1


def test_a_narrower_budget_takes_nothing_back(desk):
    desk.save(sp500())
    desk.configure(alerts={"shocks_per_year": 50})
    desk.run("2007-03-13")

    desk.configure(alerts={"shocks_per_year": 0.1})
    desk.run("2007-03-14")

    assert [alert.kind for alert in desk.alerts()] == ["shock"]


def test_wavering_about_the_red_zone_is_told_once(desk):
    model = {"name": "normal", "discount": 1}
    zone = volmon.forecast("sample:sp500", "normal", discount=1).analysis.health["zone"]
    is_red = (zone["2007":"2010"] == "red").astype(int)
    assert (is_red.diff() == 1).sum() > 1
    desk.configure(["sample:sp500"], model=model)

    desk.run("2007-01-03")
    desk.run("2010-12-31")

    assert days_of(desk, "health") == [str(is_red.idxmax().date())]


def test_a_rally_never_escalates_for_a_long_but_does_for_a_short(desk):
    bars = sp500()
    for day, factor in {CALM: 1.03, MORROW: 1.09}.items():
        bars.loc[day:] *= factor
        bars.loc[day, ["open", "low"]] /= factor
    desk.save(bars)
    sides = {"LONG": 1, "SHORT": -1}
    desk.configure([{"symbol": s, "file": "prices.csv", "exposure": sides[s]} for s in sides])

    desk.run(CALM)
    desk.run(MORROW)

    phases = {alert.symbol: alert.phase for alert in desk.alerts("shock")[-2:]}
    assert phases == {"LONG": "continuing", "SHORT": "escalating"}


def test_a_tick_a_year_ahead_stops_no_digest_and_no_shock(desk):
    desk.save(sp500()[:"2007-02-23"])
    desk.configure(alerts={"digest": "daily"})
    tick_at(desk, "2007-02-23 22:00")
    tick_at(desk, "2008-02-23 22:00")

    desk.save(sp500()[:"2007-02-27"])
    for moment in ("2007-02-23 23:00", "2007-02-27 22:00", "2007-02-28 06:00"):
        tick_at(desk, moment)

    digests = [str(alert.day) for alert in desk.alerts("digest")]
    assert digests == ["2007-02-23", "2008-02-23", "2007-02-27", "2007-02-28"]
    assert days_of(desk, "shock") == ["2007-02-27"]


def test_a_morning_bar_stored_by_a_fast_clock_gives_way_to_the_close(desk, yahoo):
    morning = sp500()[:"2007-02-27"]
    morning.loc["2007-02-27"] = morning.loc["2007-02-26"] * 0.999
    yahoo.serve("^GSPC", morning)
    desk.configure(["^GSPC"], alerts={"digest": "off"})
    tick_at(desk, "2007-02-27 23:00")  # in truth 15:00
    tick_at(desk, "2007-02-27 15:01")

    yahoo.serve("^GSPC", sp500()[:"2007-02-27"])
    tick_at(desk, "2007-02-27 21:45")

    assert days_of(desk, "shock") == ["2007-02-27"]


def test_a_day_left_blank_each_night_raises_no_feed_alert_unless_it_stays_blank(desk, yahoo):
    desk.configure(["^GSPC"])

    def run(day, blank_from):
        bars = sp500()[:day]
        bars.loc[blank_from:] = float("nan")
        yahoo.serve("^GSPC", bars)
        desk.run(day)

    for day in pd.bdate_range("2006-11-06", "2006-11-09").strftime("%F"):
        run(day, blank_from=day)
    assert desk.alerts() == []
    run("2006-11-10", blank_from="2006-11-09")
    assert days_of(desk, "feed") == ["2006-11-10"]


def test_old_data_notes_are_printed_once(desk):
    bars = sp500()
    bars.loc["2006-03-01", "high"] = 0
    desk.save(bars)
    desk.configure()

    assert "no range" in desk.run(EVE).err
    assert desk.run(CALM).err == ""

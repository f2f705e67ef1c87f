"""Bad data never reads as calm or as a crash, and never hides a real one."""

import numpy as np
import pandas as pd
import pytest

from tests.support.desk import sp500
from tests.support.mail import words_of
from volmon.sources.samples import read_sample

pytestmark = pytest.mark.usefixtures("undrawn")

CALM = "2006-11-15"


def run_days(desk, first, last):
    return [desk.run(day.date()) for day in pd.bdate_range(first, last)]


def summary(desk):
    return [(str(alert.kind), str(alert.phase), str(alert.day)) for alert in desk.alerts()]


@pytest.mark.parametrize(
    ("columns", "factor"),
    [(["low"], 0.1), (["open", "high", "low", "close"], 100), (["close", "low"], -1)],
    ids=["absurd low", "pence for pounds", "negative close"],
)
def test_an_impossible_price_is_a_data_alert_and_no_shock(desk, columns, factor):
    bars = sp500()
    bars.loc[CALM, columns] *= factor
    desk.save(bars)
    desk.configure()

    results = run_days(desk, "2006-11-14", "2006-11-17")

    assert [result.status for result in results] == [0, 0, 0, 0]
    assert summary(desk)[0] == ("data", "new", CALM)
    assert {alert.kind for alert in desk.alerts()} == {"data"}


def test_a_false_close_alerts_and_the_next_alert_says_it_was_undone(desk):
    bars = sp500()
    bars.loc[CALM, "close"] *= 1.08
    desk.save(bars)
    desk.configure()

    run_days(desk, CALM, "2006-11-16")

    second, first = sorted(map(words_of, desk.emails()))
    assert "outside" in first
    assert "undone" in second


def test_a_stale_feed_sends_one_alert_and_one_on_recovery(desk):
    bars = sp500()
    bars.loc[CALM:"2006-11-21"] = bars.loc["2006-11-14", "close"]
    desk.save(bars)
    desk.configure()

    run_days(desk, "2006-11-14", "2006-11-22")

    assert summary(desk) == [("feed", "new", "2006-11-16"), ("feed", "over", "2006-11-22")]
    assert "stale" in words_of(desk.emails()[0])


def test_a_feed_that_keeps_failing_sends_one_alert_and_one_on_recovery(desk):
    desk.save(sp500())
    desk.configure()
    desk.run("2006-11-14")

    (desk.folder / "prices.csv").write_text("<html>Too Many Requests</html>")
    failing = run_days(desk, CALM, "2006-11-20")
    desk.save(sp500())
    run_days(desk, "2006-11-21", "2006-11-24")

    assert {result.status for result in failing} == {1}
    assert summary(desk) == [("feed", "new", "2006-11-16"), ("feed", "over", "2006-11-21")]


def test_without_a_calendar_holidays_pass_but_a_dead_file_does_not(desk):
    desk.save(sp500()[:"2007-01-05"])
    desk.configure([{"symbol": "MINE", "file": "prices.csv"}])

    run_days(desk, "2006-12-29", "2007-01-05")
    assert desk.alerts() == []
    run_days(desk, "2007-01-08", "2007-01-17")
    assert summary(desk) == [("feed", "new", "2007-01-12")]


def test_a_split_reloads_the_history_without_a_jump_or_an_old_alert(desk, yahoo):
    yahoo.serve("^GSPC", sp500())
    desk.configure(["^GSPC"])
    desk.run("2007-02-27")

    yahoo.serve("^GSPC", sp500() / 4)
    desk.run("2007-02-28")

    assert summary(desk) == [("shock", "new", "2007-02-27")]
    np.testing.assert_allclose(desk.stored(), sp500()[:"2007-02-28"] / 4)


def test_a_correction_that_cancels_a_shock_says_so_once(desk, yahoo):
    wrong = sp500()
    wrong.loc[CALM, ["low", "close"]] *= 0.95
    yahoo.serve("^GSPC", wrong)
    desk.configure(["^GSPC"])
    desk.run(CALM)

    yahoo.serve("^GSPC", sp500())
    run_days(desk, "2006-11-16", "2006-11-17")
    yahoo.serve("^GSPC", sp500() / 2)
    desk.run("2006-11-20")

    assert summary(desk) == [("shock", "new", CALM), ("correction", "over", CALM)]
    correction, shock = desk.emails()
    assert correction["In-Reply-To"] == shock["Message-ID"]


def test_a_shock_on_a_missing_day_is_told_when_the_day_arrives(desk, yahoo):
    yahoo.serve("^GSPC", sp500().drop(pd.Timestamp("2007-02-27")))
    desk.configure(["^GSPC"])
    desk.run("2007-03-02")

    yahoo.serve("^GSPC", sp500())
    desk.run("2007-03-05")

    assert summary(desk) == [("shock", "new", "2007-02-27")]


def test_a_feed_that_forgets_days_loses_none(desk, yahoo):
    yahoo.serve("^GSPC", sp500())
    desk.configure(["^GSPC"])
    desk.run(CALM)

    forgetful = sp500()["2006-06":"2006-11-14"]
    forgetful.loc["2006-11-08"] = np.nan
    forgetful.loc["2006-11-09", ["high", "low"]] = np.nan
    yahoo.serve("^GSPC", forgetful)
    desk.run(CALM)

    np.testing.assert_array_equal(desk.stored(), sp500()[:CALM])


def test_a_rolling_export_extends_the_stored_history(desk):
    desk.save(sp500()[:CALM])
    desk.configure()
    desk.run(CALM)

    desk.save(sp500()["2006-11-01":"2006-11-20"])
    desk.run("2006-11-20")

    np.testing.assert_allclose(desk.stored(), sp500()[:"2006-11-20"])


def test_a_file_of_only_the_new_days_extends_the_stored_history(desk):
    desk.save(sp500())
    desk.configure()
    desk.run("2007-02-23")

    desk.save(sp500()["2007-02-26":"2007-02-27"])
    desk.run("2007-02-27")

    np.testing.assert_allclose(desk.stored(), sp500()[:"2007-02-27"])
    assert summary(desk) == [("shock", "new", "2007-02-27")]


@pytest.mark.parametrize(
    ("bars", "cause"),
    [
        (sp500()["2007":], "do not join"),
        (read_sample("sample:nasdaq")["2006-06":], "not the stored series"),
        (sp500()[CALM:] / 2, "a split"),
    ],
    ids=["a hole", "another series", "one shared day"],
)
def test_prices_that_do_not_fit_the_store_fail_and_lose_nothing(desk, bars, cause):
    desk.save(sp500())
    desk.configure()
    desk.run(CALM)

    desk.save(bars)
    result = desk.run("2007-06-01")

    assert result.status == 1
    assert cause in result.err
    np.testing.assert_allclose(desk.stored(), sp500()[:CALM])


@pytest.mark.parametrize(
    ("glitch", "kinds"),
    [(1.0, ["correction", "shock"]), (1.05, ["shock", "shock"])],
    ids=["calm", "a rally"],
)
def test_the_last_word_on_a_restated_day_is_the_true_one(desk, glitch, kinds):
    wrong = sp500()
    wrong.loc["2007-02-27"] = wrong.loc["2007-02-26"] * glitch * 1.0001
    desk.configure()

    for bars in (sp500(), wrong, wrong, sp500(), sp500()):
        desk.save(bars)
        desk.run("2007-02-27")

    assert [alert.kind for alert in desk.alerts()] == ["shock", *kinds]
    assert "on revised prices: S&P 500 −3.5%" in desk.alerts()[-1].headline


def test_a_false_bar_on_a_holiday_goes_when_the_feed_withdraws_it(desk, yahoo):
    wrong = sp500()
    wrong.loc[pd.Timestamp("2006-11-23")] = wrong.loc["2006-11-22"] * 0.9
    yahoo.serve("^GSPC", wrong.sort_index())
    desk.configure(["^GSPC"])
    desk.run("2006-11-23")

    yahoo.serve("^GSPC", sp500())
    desk.run("2006-11-24")

    assert "2006-11-23" not in desk.stored().index
    assert ("correction", "over", "2006-11-23") in summary(desk)


@pytest.mark.parametrize("range_moves", ["a little", "as it really did"])
def test_a_frozen_close_is_a_stale_feed_whatever_its_range(desk, range_moves):
    bars = sp500()
    frozen = bars.loc["2006-11-14", "close"]
    bars.loc[CALM:, "close"] = frozen
    if range_moves == "a little":
        wobble = 0.01 * (1 + np.arange(len(bars[CALM:])) % 3)
        bars.loc[CALM:, ["high", "low"]] = np.column_stack([frozen + wobble, frozen - wobble])
    desk.save(bars)
    desk.configure()

    desk.run("2006-11-14")
    run_days(desk, "2007-02-26", "2007-02-28")

    assert [alert.kind for alert in desk.alerts()] == ["feed"]
    assert "stale" in desk.alerts()[0].details[0]


def test_a_feed_that_always_lags_is_reported_again_when_it_dies(desk):
    desk.configure()
    for day in pd.bdate_range("2006-11-06", "2006-11-10"):
        desk.save(sp500()[:day][:-1])
        desk.run(day.date())

    (desk.folder / "prices.csv").unlink()
    run_days(desk, "2006-11-13", "2006-11-20")

    assert summary(desk) == [("feed", "new", "2006-11-07"), ("feed", "escalating", "2006-11-14")]


def test_the_shocks_of_a_long_outage_are_told_on_recovery(desk):
    desk.save(sp500()[:"2007-02-16"])
    desk.configure()
    desk.run("2007-02-22")

    desk.save(sp500())
    desk.run("2007-05-01")

    assert {("shock", "new", "2007-02-27"), ("feed", "over", "2007-05-01")} <= set(summary(desk))


def test_a_market_that_trades_every_day_has_no_holidays(desk):
    desk.save(sp500()[:200].set_axis(pd.date_range(end=CALM, periods=200, name="date")))
    desk.configure([{"symbol": "COIN", "file": "prices.csv"}])

    desk.run("2006-11-17")

    assert summary(desk) == [("feed", "new", "2006-11-17")]

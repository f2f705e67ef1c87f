"""Stored prices are never lost, and prices that do not fit are held."""

import re
import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.support.desk import sp500
from tests.support.mail import words_of
from tests.support.prices import random_bars, shared_path
from volmon.market.timetable import Moment
from volmon.sources.samples import read_sample
from volmon.store.state import open_store
from volmon.workflows.monitoring.fetching import live_prices
from volmon.workflows.monitoring.run import monitor

pytestmark = pytest.mark.usefixtures("undrawn")

EVE, CRASH, AFTER = "2007-02-23", "2007-02-27", "2007-02-28"
RIGHT = sp500()[:"2007-03"].round(2)
OTHER = read_sample("sample:nasdaq")["2005":"2007-03"].round(2)


@pytest.fixture
def stored(desk):
    """A desk that has stored the right prices up to a few days before a crash."""
    desk.save(RIGHT)
    desk.configure()
    desk.run(EVE)
    return desk


def told(desk):
    return [(str(alert.kind), str(alert.phase)) for alert in desk.alerts()]


def assert_stored(desk, expected):
    pd.testing.assert_frame_equal(
        desk.stored(),
        expected,
        check_index_type=False,
        check_freq=False,
    )


def rows_stored(desk):
    with closing(sqlite3.connect(desk.database)) as database:
        return database.execute("SELECT count(*) FROM revised_bars").fetchone()[0]


def market_status(desk, day):
    return desk.volmon("status", "--json", "--as-of", day).json["markets"][0]


@pytest.mark.parametrize("typed", ["1997-02-26", "2017-02-26", "1899-12-30"])
def test_a_stray_row_in_a_month_s_export_loses_nothing_and_hides_no_crash(stored, typed):
    export = RIGHT["2007-02":CRASH].copy()
    export.loc[pd.Timestamp(typed)] = 0 if typed < "19" else export.loc["2007-02-26"]
    stored.save(export)

    results = [stored.run(CRASH), stored.run(CRASH)]

    assert [result.status for result in results] == [0, 0]
    assert_stored(stored, RIGHT[:CRASH])
    assert sorted(told(stored)) == [("data", "new"), ("shock", "new")]
    cause, _, remedy = stored.alerts("data")[0].details
    assert f"stray date ({typed})" in cause
    assert "Correct the date" in remedy
    assert cause.removeprefix("Cause: ") in stored.volmon("status", "--as-of", CRASH).out


@pytest.mark.parametrize(
    "wrong",
    [OTHER, (random_bars(5, start="2007-02-20", volatility=0.005) / 76).round(4)],
    ids=["a longer history", "five rows of a currency"],
)
def test_another_series_is_held_until_the_right_file_is_put_back(stored, wrong):
    stored.save(wrong)
    results = [stored.run(day) for day in ("2007-02-26", CRASH, "2007-02-28")]

    assert {result.status for result in results} == {1}
    assert_stored(stored, RIGHT[:EVE])
    assert told(stored) == [("data", "new")]
    assert "not the stored series" in words_of(stored.emails()[0])
    assert "volmon prices accept" in words_of(stored.emails()[0])
    assert market_status(stored, "2007-02-28")["state"] == "held"

    stored.save(RIGHT)

    assert stored.run(AFTER).status == 0
    assert_stored(stored, RIGHT[:AFTER])
    assert sorted(told(stored)) == [("data", "new"), ("data", "over"), ("shock", "new")]
    assert str(stored.alerts("shock")[0].day) == CRASH


def test_an_export_that_omits_a_shock_does_not_take_it_back(stored):
    stored.run(CRASH)
    stored.save(RIGHT.drop(pd.Timestamp(CRASH)))

    stored.run(AFTER)

    assert_stored(stored, RIGHT[:AFTER])
    assert told(stored) == [("shock", "new")]


@pytest.mark.parametrize("how", ["emptied", "ignored"])
def test_a_false_close_can_be_withdrawn(desk, how):
    false = RIGHT.copy()
    false.loc["2006-11-15", ["low", "close"]] *= 0.92
    desk.save(false)
    desk.configure()
    desk.run("2006-11-15")
    if how == "emptied":
        false.loc["2006-11-15", "close"] = np.nan
        desk.save(false)
    else:
        desk.configure([{"symbol": "^GSPC", "file": "prices.csv", "ignore": ["2006-11-15"]}])

    desk.run("2006-11-16")

    assert told(desk) == [("shock", "new"), ("correction", "over")]
    true_move = np.log(RIGHT.loc["2006-11-16", "close"] / RIGHT.loc["2006-11-14", "close"])
    assert market_status(desk, "2006-11-16")["log_return"] == pytest.approx(true_move)


@pytest.mark.parametrize("rows", [1, 2, 20])
def test_a_short_returns_file_goes_on_from_the_stored_returns(desk, rows):
    returns = RIGHT[["close"]].pct_change().dropna().set_axis(["return"], axis="columns")
    desk.configure([{"symbol": "^GSPC", "file": "prices.csv", "returns": "fraction"}])
    # Each of these windows starts on the day after the holiday of 2007-02-19.
    *_, eve, day = returns.index[: returns.index.get_loc("2007-02-20") + rows]
    desk.save(returns[:eve])
    desk.run(eve.date())

    desk.save(returns[:day].tail(rows))
    desk.run(day.date())

    moves = desk.stored()["close"].pct_change().dropna()
    assert list(moves.index) == list(returns[:day].index)
    np.testing.assert_allclose(moves, returns[:day]["return"], atol=1e-12)


def test_a_dropped_split_adjustment_is_a_data_alert_and_no_shock(desk):
    desk.configure([{"symbol": "ACME", "file": "prices.csv"}])
    for name, day in [("day1", "2024-03-14"), ("day2", "2024-03-15")]:
        shutil.copy(shared_path(f"price-files/reported/split_lost_{name}.csv"), "prices.csv")
        desk.run(day)

    (alert,) = desk.alerts()
    assert (alert.kind, "restated" in alert.headline) == ("data", True)
    assert "by a factor of 4," in alert.details[0]
    closes = desk.stored("ACME")["close"]
    assert (len(closes), closes.iloc[0], closes.iloc[-1]) == (55, 150.73, 137.25)


def test_reruns_add_nothing_and_a_wrong_file_only_its_new_rows(stored):
    right = rows_stored(stored)
    stored.run(EVE)
    assert rows_stored(stored) == right

    for bars, day in [(OTHER, EVE), (OTHER, EVE), (RIGHT, EVE), (OTHER, "2007-02-26")]:
        stored.save(bars)
        stored.run(day)

    assert rows_stored(stored) == right + len(OTHER[:"2007-02-26"])


def test_a_hole_is_held_and_accepting_it_keeps_every_day_sent_meanwhile(stored):
    for first, last in [("2007-03-12", "2007-03-14"), ("2007-03-15", "2007-03-16")]:
        stored.save(RIGHT[first:last])
        assert "do not join" in stored.run(last).err

    assert stored.volmon("prices", "accept", "^GSPC").status == 0

    assert stored.run("2007-03-16").status == 0
    assert_stored(stored, pd.concat([RIGHT[:EVE], RIGHT["2007-03-12":"2007-03-16"]]))


def test_a_wrong_first_file_is_replaced_by_accept_and_comes_back_by_undo(desk):
    desk.configure()
    for bars in (OTHER, RIGHT):
        desk.save(bars)
        desk.run(EVE)

    shown = desk.volmon("prices", "show", "^gspc").out
    assert "not the stored series" in shown
    assert re.search(f"{EVE} +1,451.19 +2,515.10", shown)
    assert "in place of the stored series" in desk.volmon("prices", "accept", "^GSPC").out
    assert desk.run(EVE).status == 0
    assert_stored(desk, RIGHT[:EVE])

    desk.volmon("prices", "undo", "^GSPC")

    assert_stored(desk, OTHER[:EVE])
    assert "undone" in desk.volmon("prices", "show", "^GSPC").out
    assert desk.run(EVE).status == 1


def test_an_undo_lasts_until_the_source_changes_or_it_is_accepted(stored):
    revised = RIGHT.copy()
    revised.loc["2007-02-21", "close"] += 3
    stored.save(revised)
    stored.run(EVE)

    stored.volmon("prices", "undo", "^GSPC")
    stored.run(CRASH)

    assert_stored(stored, RIGHT[:CRASH])
    stored.volmon("prices", "accept", "^GSPC")
    assert stored.run(CRASH).status == 0
    assert_stored(stored, revised[:CRASH])


def test_undoing_a_wrong_first_file_lets_the_right_one_in(desk):
    desk.configure()
    desk.save(OTHER)
    desk.run(EVE)

    desk.volmon("prices", "undo", "^GSPC")

    assert "were undone" in desk.run("2007-02-26").err
    desk.save(RIGHT)
    assert desk.run("2007-02-26").status == 0
    assert_stored(desk, RIGHT[:"2007-02-26"])


@pytest.mark.parametrize(
    ("command", "symbol", "cause"),
    [
        ("show", "^GSCP", "^GSPC?"),
        ("accept", "^GSPC", "nothing to"),
        ("undo", "^GSPC", "nothing to"),
    ],
)
def test_a_prices_command_that_cannot_apply_says_why(desk, command, symbol, cause):
    desk.configure()

    result = desk.volmon("prices", command, symbol)

    assert (result.status, cause in result.err) == (2, True)


@pytest.mark.parametrize(("first", "then"), [("spx", "SPX"), ("ÖL", "öl")])
def test_a_symbol_s_letter_case_does_not_matter_to_its_history(desk, first, then):
    for symbol, bars in [(first, RIGHT), (then, RIGHT["2007-02-20":])]:
        desk.configure([{"symbol": symbol, "file": "prices.csv"}])
        desk.save(bars)
        desk.run(CRASH)

    assert len(desk.stored(then)) == len(RIGHT[:CRASH])
    assert told(desk) == [("shock", "new")]


def test_a_market_moves_from_a_file_to_yahoo_without_a_word(stored, yahoo):
    yahoo.serve("^GSPC", sp500())
    stored.configure(["^GSPC"])

    stored.run("2007-02-26")

    assert (told(stored), len(yahoo.downloads())) == ([], 1)
    np.testing.assert_allclose(stored.stored(), RIGHT[:"2007-02-26"], atol=0.01)


def test_a_bar_that_loses_its_range_keeps_it_and_reloads_nothing(desk, yahoo):
    yahoo.serve("^GSPC", RIGHT)
    desk.configure(["^GSPC"])
    desk.run(EVE)
    forgetful = RIGHT.copy()
    forgetful.loc["2007-02-15", ["open", "high", "low"]] = np.nan
    forgetful.loc["2007-02-16"] = forgetful.loc["2007-02-16", "close"]
    yahoo.serve("^GSPC", forgetful)

    desk.run("2007-02-26")

    assert len(yahoo.downloads()) == 2
    np.testing.assert_allclose(desk.stored(), RIGHT[:"2007-02-26"], rtol=1e-6)


def test_a_restatement_that_yahoo_keeps_sending_is_told_once(desk, yahoo):
    yahoo.serve("^GSPC", RIGHT)
    desk.configure(["^GSPC"])
    desk.run("2006-11-14")
    dropped = RIGHT.copy()
    dropped.loc[:"2006-10-31"] *= 4
    yahoo.serve("^GSPC", dropped)

    for day in ("2006-11-15", "2006-12-15", "2006-12-18"):
        desk.run(day)

    assert (told(desk), len(yahoo.downloads())) == ([("data", "new"), ("shock", "new")], 5)
    assert str(desk.alerts("shock")[0].day) == "2006-11-27"  # a shock on the right prices too
    desk.volmon("prices", "accept", "^GSPC")
    np.testing.assert_allclose(desk.stored(), dropped[:"2006-12-18"], rtol=1e-6)


def test_a_bar_stored_by_a_fast_clock_waits_for_its_close_and_is_then_revised(stored):
    def run_at(hour):
        moment = Moment(datetime(2007, 2, 27, hour, tzinfo=UTC))
        with open_store(stored.config.state_dir) as store:
            result = monitor(stored.config, store, moment, live_prices(None), [], dashboard=False)
        return str(result.view["^GSPC"].analysis.last_day)

    morning = RIGHT[:CRASH].copy()
    morning.iloc[-1] = [1449.25, 1449.25, 1445.0, 1446.0]
    stored.save(morning)

    assert [run_at(23), run_at(15)] == [CRASH, "2007-02-26"]
    stored.save(RIGHT[:CRASH])
    assert run_at(22) == CRASH
    assert told(stored) == [("shock", "new")]


@pytest.mark.parametrize(("scale", "first_day"), [(1, "2006-01-03"), (2, "2008-09-02")])
def test_version_1_s_two_spellings_of_a_symbol_become_one_history(desk, scale, first_day):
    desk.configure()
    desk.database.parent.mkdir()
    shutil.copy(Path(__file__).parents[1] / "store/version-1.sqlite", desk.database)
    with closing(sqlite3.connect(desk.database)) as database, database:
        database.execute(
            "INSERT INTO bars SELECT '^gspc', day, NULL, NULL, NULL, close * ? FROM bars "
            "WHERE symbol = '^GSPC' AND day > '2008-09'",
            [scale],
        )
        database.execute(
            "INSERT INTO markets VALUES ('^gspc', NULL, '2008-09-29', '', 0, 0, ?, '', NULL)",
            ["2030-01-01T00:00:00+00:00"],
        )

    closes = desk.stored()["close"]

    np.testing.assert_allclose(closes, sp500()["close"][first_day:"2008-09-29"] * scale)
    desk.volmon("prices", "undo", "^GSPC")
    assert_stored(desk, sp500()[:"2008-09-29"])


@pytest.mark.parametrize(("empty_rows", "withdrawn"), [(1, 1), (10, 0)])
def test_an_emptied_first_row_is_withdrawn_unless_the_series_merely_starts_late(
    stored, empty_rows, withdrawn
):
    rolling = RIGHT[:EVE].tail(15).copy()
    rolling.iloc[:empty_rows] = np.nan
    stored.save(rolling)

    assert stored.run(EVE).status == 0
    assert_stored(stored, RIGHT[:EVE].drop(rolling.index[:withdrawn]))

"""What the checks do to real prices."""

import numpy as np
import pandas as pd
import pytest

from tests.support.prices import shared_bars, shared_path
from volmon.market.calendars import get_calendar
from volmon.market.kinds import SeriesKind
from volmon.prices.bars import PRICE_COLUMNS, Fault
from volmon.prices.checks.check import check_bars

INDICES = ["sp500", "djia", "ftse100", "nasdaq", "nikkei225", "dax"]
OTHERS = ["btcusd", "gold", "wti", "eurusd", "eurchf", "vix"]


def days_with(fault, checked):
    return [str(finding.day) for finding in checked.findings if finding.fault is fault]


@pytest.mark.parametrize("name", INDICES)
def test_an_index_loses_only_its_flat_repeated_closes(name):
    raw = shared_bars(name)
    flat_repeat = (raw["high"] == raw["low"]) & (raw["close"].diff() == 0)

    frame = check_bars(raw).frame

    pd.testing.assert_index_equal(frame.index, raw.index[~flat_repeat])
    assert set(frame["days_spanned"]["1990":]) == {1}


@pytest.mark.parametrize("name", INDICES + OTHERS)
def test_real_ranges_and_years_are_kept(name):
    checked = check_bars(shared_bars(name))

    absurd = ["2008-03-17", "2012-01-27"] if name == "eurusd" else []
    assert days_with(Fault.ABSURD_RANGE, checked) == absurd
    assert set(checked.frame["days_per_year"][7:]) == {365 if name == "btcusd" else 252}


@pytest.mark.parametrize("columns", [PRICE_COLUMNS, ["close"]], ids=["bars", "closes"])
def test_only_known_faults_are_doubted_on_their_day(columns):
    folder, doubted = shared_path("prices"), set()
    for name in INDICES + OTHERS + [f"{p.parent.name}/{p.stem}" for p in folder.glob("*/*.csv")]:
        kind = SeriesKind.RATE if name.startswith("yields") else SeriesKind.PRICE
        doubts = check_bars(shared_bars(name).reindex(columns=columns), kind=kind).doubts
        doubted |= {(name, str(d.day)) for d in doubts if d.fault is not Fault.UNDONE}

    unadjusted_splits = {("funds/xle", "2025-11-17"), ("funds/xlk", "2025-11-17")}
    outside_its_range = {("eurchf", "2009-02-06")} if "low" in columns else set()
    assert doubted == unadjusted_splits | outside_its_range


@pytest.mark.parametrize(
    ("name", "day", "fall"),
    [
        ("sp500", "1987-10-19", 0.20),
        ("djia", "2010-05-06", 0.09),
        ("eurchf", "2015-01-15", 0.28),
        ("btcusd", "2020-03-12", 0.38),
        ("stocks/aapl", "2000-09-29", 0.53),
        ("stocks/pg", "2000-03-07", 0.35),
        ("stocks/nflx", "2022-04-20", 0.39),
    ],
)
def test_real_crashes_stay(name, day, fall):
    row = check_bars(shared_bars(name)).frame.loc[day]

    assert -np.expm1(row["down"]) == pytest.approx(fall, abs=0.01)
    assert row["data_note"] == ""


def test_the_euros_five_false_closes_are_undone():
    undone = days_with(Fault.UNDONE, check_bars(shared_bars("eurusd")))

    assert undone == ["2008-01-09", "2008-02-11", "2008-09-09", "2008-10-09", "2008-12-09"]


@pytest.mark.parametrize("name", INDICES)
@pytest.mark.parametrize("columns", [PRICE_COLUMNS, ["close"]])
def test_no_rebound_of_an_index_since_1987_is_called_false(name, columns):
    checked = check_bars(shared_bars(name).loc["1987":, columns])

    assert days_with(Fault.UNDONE, checked) == []


@pytest.mark.parametrize("columns", [PRICE_COLUMNS, ["close"]])
def test_oil_falls_through_zero_and_rises_again(columns):
    checked = check_bars(shared_bars("wti")[columns])

    days = checked.frame["2020-04-20":"2020-04-21"]
    assert days["simple_return"].tolist() == pytest.approx([-55.90 / 18.27, 47.64 / 37.63])
    assert days["log_return"].isna().all()
    assert "rose from −37.63 to 10.01" in days["data_note"].iloc[1]


@pytest.mark.parametrize(
    ("name", "day", "close"),
    [("currencies/gbpusd", "2016-06-24", 1.34447), ("eurchf", "2015-01-15", 0.994)],
)
def test_a_currencys_fall_shows_on_its_own_day_only(name, day, close):
    frame = check_bars(shared_bars(name)).frame[day:]

    assert frame["close"].iloc[0] == close
    assert frame["log_return"].iloc[0] < -0.07
    assert frame["down"].iloc[1] > -0.03


@pytest.mark.parametrize("name", [*INDICES, "btcusd", "gold", "wti", "vix"])
def test_no_other_markets_close_is_moved(name):
    raw = shared_bars(name)

    close = check_bars(raw).frame["close"]

    pd.testing.assert_series_equal(close, raw.loc[close.index, "close"])


@pytest.mark.parametrize(
    ("name", "calendar", "after_gaps"),
    [
        ("sp500", "XNYS", []),
        ("nasdaq", "XNYS", []),
        ("btcusd", "24/7", []),
        ("ftse100", "XLON", ["2012-05-29", "2020-12-23"]),
        ("dax", "XETR", ["2011-10-04", "2012-10-04", "2013-10-04"]),
        ("nikkei225", "XTKS", ["2009-09-02", "2010-07-21", "2010-09-16"]),
    ],
)
def test_holidays_that_old_calendars_lack_are_not_gaps(name, calendar, after_gaps):
    checked = check_bars(shared_bars(name), get_calendar(calendar))

    assert days_with(Fault.GAP, checked) == after_gaps

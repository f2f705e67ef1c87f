"""Each kind of bad bar, planted in a clean random history."""

import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.prices import random_bars
from volmon.errors import InputError
from volmon.market.calendars import get_calendar, weekday_calendar
from volmon.market.kinds import SeriesKind
from volmon.prices.bars import PRICE_COLUMNS, Fault
from volmon.prices.checks.check import check_bars

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

BEFORE, DAY, AFTER = "2019-06-11", "2019-06-12", "2019-06-13"  # Tuesday to Thursday
HOLIDAY = "2019-07-04"


@pytest.fixture
def new_york():
    return get_calendar("XNYS")


@pytest.fixture
def bars(new_york):
    days = new_york.sessions(pd.Timestamp("2019-01-02").date(), pd.Timestamp("2019-09-30").date())
    return random_bars(len(days)).set_axis(days)


@pytest.fixture(params=["with calendar", "without"])
def either_calendar(request, new_york):
    return new_york if request.param == "with calendar" else None


def faults(checked):
    return [(str(finding.day), finding.fault) for finding in checked.findings]


def closes_only(bars):
    return bars[["close"]].reindex(columns=PRICE_COLUMNS)


def log_move(bars, start, end):
    return pytest.approx(math.log(bars.at[end, "close"] / bars.at[start, "close"]))


def with_filler(bars, *days):
    """Flat bars at the last close, on days that had none."""
    filled = bars.reindex(bars.index.union(pd.to_datetime(days))).rename_axis("date")
    last_close = filled["close"].ffill()
    return filled.apply(lambda column: column.fillna(last_close) if column.any() else column)


def test_clean_bars_pass_untouched(bars, either_calendar):
    checked = check_bars(bars, either_calendar)

    frame, previous = checked.frame, bars["close"].shift()
    pd.testing.assert_frame_equal(frame[PRICE_COLUMNS], bars)
    np.testing.assert_allclose(frame["log_return"], np.log(bars["close"] / previous))
    np.testing.assert_allclose(frame["up"], np.log(bars["high"] / previous).clip(lower=0))
    np.testing.assert_allclose(frame["down"], np.log(bars["low"] / previous).clip(upper=0))
    assert frame["has_range"].all()
    assert set(frame["days_spanned"]) == {1}
    assert set(frame["data_note"]) == {""}
    assert (checked.findings, checked.summary) == ([], "")


@pytest.mark.parametrize("copies_close", [False, True])
def test_a_source_without_ranges_is_not_at_fault(bars, copies_close):
    close = bars["close"]
    raw = bars.assign(open=close, high=close, low=close) if copies_close else closes_only(bars)

    checked = check_bars(raw)

    assert checked.findings == []
    assert not checked.frame["has_range"].any()
    np.testing.assert_allclose(checked.frame["up"], np.log(close).diff().clip(lower=0))


def test_a_source_without_opens_keeps_its_ranges(bars):
    checked = check_bars(bars.assign(open=np.nan))

    assert checked.findings == []
    assert checked.frame["has_range"].all()


@pytest.mark.parametrize("rows", [0, 1, 2])
def test_very_short_histories_are_left_for_the_analysis_to_refuse(bars, rows, either_calendar):
    assert len(check_bars(bars[:rows], either_calendar).frame) == rows


def test_a_last_day_with_empty_prices_is_not_yet_a_bar(bars, either_calendar):
    bars.iloc[-1] = np.nan

    checked = check_bars(bars, either_calendar)

    assert checked.frame.index[-1] == bars.index[-2]
    assert faults(checked) == [("2019-09-30", Fault.EMPTY)]
    assert checked.findings[0].dropped


def test_missing_sessions_are_a_gap_that_the_next_return_spans(bars, new_york):
    checked = check_bars(bars.drop(pd.to_datetime([BEFORE, DAY])), new_york)

    row = checked.frame.loc[AFTER]
    assert faults(checked) == [(AFTER, Fault.GAP)]
    assert row["days_spanned"] == 3
    assert row["log_return"] == log_move(bars, "2019-06-10", AFTER)
    assert f"{BEFORE} to {DAY}" in row["data_note"]


@pytest.mark.parametrize("calendar", [None, weekday_calendar()])
def test_without_holidays_to_go_by_consecutive_rows_are_consecutive_days(bars, calendar):
    checked = check_bars(bars.drop(pd.Timestamp(DAY)), calendar)

    assert checked.findings == []
    assert set(checked.frame["days_spanned"]) == {1}


@pytest.mark.parametrize("calendar", [None, weekday_calendar(), get_calendar("XNYS")])
def test_empty_rows_are_missed_days_with_or_without_a_calendar(bars, calendar):
    bars = bars.reindex(bars.index.union(pd.to_datetime(["2019-06-08"])))  # a Saturday
    bars.loc["2019-06-07":DAY] = np.nan

    checked = check_bars(bars, calendar)

    assert checked.frame.at[AFTER, "days_spanned"] == 5
    assert faults(checked)[-1] == (AFTER, Fault.GAP)
    assert "4 " in checked.frame.at[AFTER, "data_note"]


@pytest.mark.parametrize(("name", "holiday"), [("XNYS", HOLIDAY), ("XLON", "2000-12-25")])
def test_a_known_holidays_empty_row_is_no_gap(name, holiday):
    calendar, day = get_calendar(name), pd.Timestamp(holiday)
    days = calendar.sessions(*((day + pd.Timedelta(days=n)).date() for n in (-6, 6)))
    bars = random_bars(len(days)).set_axis(days).reindex(days.union([day]))

    checked = check_bars(bars, calendar)

    assert faults(checked) == [(holiday, Fault.EMPTY)]
    assert set(checked.frame["days_spanned"]) == {1}


def test_a_calendar_that_has_run_out_shows_no_gaps():
    bars = random_bars(40, start="2027-01-04")

    assert check_bars(bars.drop(bars.index[20]), get_calendar("XSHG")).findings == []


def test_a_real_bar_on_a_closed_day_is_kept_and_noted(bars, new_york):
    bars.loc[pd.Timestamp(HOLIDAY)] = bars.loc["2019-07-03"] * 1.001

    checked = check_bars(bars.sort_index(), new_york)

    assert faults(checked) == [(HOLIDAY, Fault.CLOSED_DAY)]
    assert checked.frame.at[HOLIDAY, "log_return"] == pytest.approx(math.log(1.001))
    assert set(checked.frame["days_spanned"]) == {1}


@pytest.mark.parametrize(("factor", "expected"), [(1.01, 1.01), (np.nan, 1.0)])
def test_of_two_rows_for_a_date_the_later_wins_unless_it_is_empty(bars, factor, expected):
    doubled = pd.concat([bars[:DAY], bars[DAY:DAY] * factor, bars[AFTER:]])

    frame = check_bars(doubled).frame

    assert list(frame.index) == list(bars.index)
    assert frame.at[DAY, "close"] == bars.at[DAY, "close"] * expected


def test_a_flat_repeat_on_a_holiday_is_dropped(bars, either_calendar):
    checked = check_bars(with_filler(bars, HOLIDAY), either_calendar)

    pd.testing.assert_frame_equal(checked.frame, check_bars(bars).frame)
    assert faults(checked) == [(HOLIDAY, Fault.REPEAT)]


@pytest.mark.parametrize("shape", [pd.DataFrame.copy, closes_only])
def test_a_filled_in_long_weekend_is_not_a_stale_feed(bars, either_calendar, shape):
    weekend = ["2019-06-15", "2019-06-16", "2019-08-31", "2019-09-01"]

    checked = check_bars(with_filler(shape(bars), *weekend), either_calendar)

    assert faults(checked) == [(day, Fault.REPEAT) for day in weekend]


def test_with_closes_only_a_single_repeat_is_a_real_zero_return(bars, either_calendar):
    bars.loc[DAY] = bars.loc[BEFORE]

    checked = check_bars(closes_only(bars), either_calendar)

    assert checked.findings == []
    assert checked.frame.at[DAY, "log_return"] == 0


def test_a_coins_first_sunday_is_a_trading_day_even_unchanged():
    raw = pd.DataFrame({"close": [5.0, 5.1, 5.1, 5.2]}, pd.date_range("2024-01-26", periods=4))

    assert len(check_bars(raw).frame) == 4


def test_with_closes_only_a_calendar_still_spots_a_holiday(bars, new_york):
    checked = check_bars(with_filler(closes_only(bars), HOLIDAY), new_york)

    assert faults(checked) == [(HOLIDAY, Fault.REPEAT)]


def test_an_unchanged_close_with_its_own_range_is_a_real_day_for_a_week(bars):
    pegged = bars.assign(open=100.0, close=100.0, high=100 + bars["high"] / 999, low=99.9)
    pegged.iloc[0] = bars.iloc[0]

    assert len(check_bars(pegged[:6]).frame) == 6
    assert len(check_bars(pegged).frame) == 6  # a close that never moves again is a stale feed


@pytest.mark.parametrize("frozen", ["flat", "whole bar", "closes only"])
def test_a_stale_feed_is_reported_and_not_learned_from(bars, either_calendar, frozen):
    last_good = bars.loc["2019-06-07"]
    bars.loc["2019-06-10":"2019-06-21"] = (
        last_good["close"] if frozen == "flat" else last_good.values
    )

    checked = check_bars(closes_only(bars) if frozen == "closes only" else bars, either_calendar)

    assert {(DAY, Fault.STALE), ("2019-06-21", Fault.STALE)} <= set(faults(checked))
    assert checked.frame[BEFORE:"2019-06-21"].empty
    # What the feed hid arrives at once, and must not read as one day's move.
    assert checked.frame.at["2019-06-24", "days_spanned"] == (11 if frozen == "flat" else 10)
    assert checked.frame.at["2019-06-24", "data_note"]


def test_two_flat_days_are_stale_only_if_the_exchange_is_known_to_be_open(bars, new_york):
    bars.loc[DAY:AFTER] = bars.at[BEFORE, "close"]

    assert (AFTER, Fault.STALE) in faults(check_bars(bars, new_york))
    assert faults(check_bars(bars)) == [(DAY, Fault.REPEAT), (AFTER, Fault.REPEAT)]


@pytest.mark.parametrize(
    ("columns", "value"),
    [
        *[([column], value) for column in ("open", "high", "low") for value in (0, np.nan)],
        (["open", "high", "low"], 0),
        (["open", "high", "low"], 101),
        (["open", "high", "low"], "close"),
        (["high"], 10),
        (["high"], np.inf),
    ],
)
def test_a_broken_range_is_a_day_without_one(bars, columns, value):
    bars.loc[DAY, columns] = bars.at[DAY, "close"] if value == "close" else value

    checked = check_bars(bars)

    row = checked.frame.loc[DAY]
    assert faults(checked) == [(DAY, Fault.NO_RANGE)]
    assert not row["has_range"]
    assert row["log_return"] == log_move(bars, BEFORE, DAY)
    assert row["up"] - row["down"] == abs(row["log_return"])


@pytest.mark.parametrize(("edge", "factor"), [("high", 1.01), ("low", 0.99)])
def test_the_range_is_widened_to_hold_the_close(bars, edge, factor):
    bars.loc[DAY, "close"] = bars.at[DAY, edge] * factor

    checked = check_bars(bars)

    assert faults(checked) == [(DAY, Fault.CLOSE_OUTSIDE_RANGE)]
    assert checked.frame.at[DAY, edge] == bars.at[DAY, "close"]


@pytest.mark.parametrize(
    ("columns", "factor"),
    [(["low"], 0.1), (["low"], 0.5), (["high"], 10), (["high"], 100), (["open", "low"], 0.1)],
)
def test_an_absurd_high_or_low_is_left_out(bars, columns, factor):
    bars.loc[DAY, columns] *= factor

    checked = check_bars(bars)

    row = checked.frame.loc[DAY]
    assert faults(checked) == [(DAY, Fault.ABSURD_RANGE)]
    assert f"the {columns[-1]} of" in row["data_note"]
    assert row["up"] - row["down"] == abs(row["log_return"])


def test_a_flash_crash_keeps_its_low(bars):
    bars.loc[DAY, "low"] = bars.at[BEFORE, "close"] * 0.75

    checked = check_bars(bars)

    assert checked.findings == []
    assert checked.frame.at[DAY, "down"] == pytest.approx(math.log(0.75))


def test_the_summary_counts_bars_and_faults(bars):
    bars.loc[[BEFORE, DAY], "low"] = 0

    summary = check_bars(with_filler(bars, HOLIDAY)).summary

    assert (
        summary
        == "1 bar dropped and 2 doubted (no range: 2, repeated close: 1), the latest on 2019-07-04"
    )


def test_a_summary_can_leave_out_what_was_reported_before(bars):
    bars.loc[[BEFORE, DAY], "low"] = 0
    checked = check_bars(bars)

    assert "(no range: 1)" in checked.summary_since(pd.Timestamp(BEFORE).date())
    assert checked.summary_since(pd.Timestamp(DAY).date()) == ""


@pytest.mark.parametrize(
    ("week", "expected"),
    [
        ("Mon Tue Wed Thu Fri Sat Sun", 365),
        ("Mon Tue Wed Thu Fri", 252),
        ("Sun Mon Tue Wed Thu", 252),
        ("Sat Sun Mon Tue Wed", 252),
        ("Sun Mon Tue Wed Thu Fri", 252),
    ],
)
def test_a_year_has_365_days_only_for_a_market_that_never_closes(week, expected):
    days = pd.bdate_range("2019-01-01", periods=400, freq="C", weekmask=week, name="date")

    frame = check_bars(random_bars(400).set_axis(days)).frame

    assert set(frame["days_per_year"][20:]) == {expected}


@pytest.mark.parametrize(
    ("frequency", "name"),
    [
        ("W-FRI", "weekly"),
        ("BME", "monthly"),
        ("QS", "quarterly"),
        ("14D", "14 days apart"),
        ("h", "intraday"),
        ("12h", "intraday"),
    ],
)
def test_rows_that_are_not_daily_are_refused_by_name(frequency, name):
    stamps = pd.date_range("2019-01-01", periods=60, freq=frequency)

    with pytest.raises(InputError, match=name):
        check_bars(random_bars(60).set_axis(stamps))


def test_weekly_prices_among_empty_daily_rows_are_refused(bars):
    bars[bars.index.day_of_week != 4] = np.nan

    with pytest.raises(InputError, match="weekly"):
        check_bars(bars)


DAMAGE = st.tuples(
    st.integers(2, 79),  # first row
    st.sampled_from([1, 1, 2, 4, 80]),  # rows
    st.sampled_from([[0], [1], [2], [3], [0, 1, 2], [0, 1, 2, 3]]),  # columns
    st.sampled_from([np.nan, 0, -1, -2, 0.01, 0.1, 0.5, 1.2, 10, 100, "repeat"]),
)


@given(
    st.lists(DAMAGE, max_size=12),
    st.sampled_from([None, "XNYS", "24/7"]),
    st.sampled_from([SeriesKind.PRICE, SeriesKind.RATE]),
)
def test_later_bars_never_change_an_earlier_row_or_finding(damages, name, kind):
    calendar = name and get_calendar(name)
    bars = random_bars(80)
    for first, rows, columns, change in damages:
        cells = slice(first, first + rows), columns
        repeat = change == "repeat"
        bars.iloc[cells] = bars["close"].iloc[first - 1] if repeat else bars.iloc[cells] * change

    whole = check_bars(bars, calendar, kind, is_kind_stated=True)

    moves = whole.frame[["log_return", "up", "down"]].dropna(how="all")
    assert np.isfinite(moves).all().all()
    assert (moves["down"] <= moves["log_return"]).all()
    assert (moves["log_return"] <= moves["up"]).all()
    for day in bars.index[[first + step for first, *_ in damages for step in (-1, 0)]]:
        earlier = check_bars(bars[:day], calendar, kind, is_kind_stated=True)
        pd.testing.assert_frame_equal(earlier.frame, whole.frame[:day], check_exact=True)
        assert earlier.findings == [f for f in whole.findings if f.day <= day.date()]


def test_a_rates_moves_are_differences_through_zero():
    days = pd.bdate_range("2019-06-03", periods=5)
    raw = pd.DataFrame({"close": [0.1, 0.001, 0.0, -0.02, 0.03]}, index=days)

    checked = check_bars(raw, kind=SeriesKind.RATE)

    np.testing.assert_allclose(checked.frame["log_return"], [np.nan, -0.099, -0.001, -0.02, 0.05])
    assert (checked.kind, checked.findings) == (SeriesKind.RATE, [])


def test_a_rate_that_often_stands_still_is_not_a_stale_feed():
    steps = np.random.default_rng(0).choice([-0.01, 0, 0.01], 400, p=[0.2, 0.6, 0.2])
    steps[300:307] = 0
    raw = pd.DataFrame({"close": steps.cumsum().round(2)}, pd.bdate_range("2019", periods=400))

    assert len(check_bars(raw, kind=SeriesKind.RATE).frame["2019-03":]) == len(raw["2019-03":])
    raw.iloc[307:340] = raw.iloc[306]
    assert Fault.STALE in {f.fault for f in check_bars(raw, kind=SeriesKind.RATE).findings[-5:]}

"""What a source's answer does to the stored series."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.desk import sp500
from tests.support.prices import random_bars
from volmon.market.calendars import get_calendar
from volmon.market.kinds import SeriesKind
from volmon.prices.bars import PRICE_COLUMNS
from volmon.prices.ledger.decisions import accepting
from volmon.prices.ledger.holds import Cause
from volmon.prices.ledger.provenance import standing_in
from volmon.prices.ledger.reconciling import Download, reconcile
from volmon.prices.ledger.revisions import as_stored, no_bars, priced, splits_in
from volmon.prices.ledger.stored import StoredSeries
from volmon.sources.samples import read_sample

LAST, CRASH = "2006-11-15", "2007-02-27"
SP500 = sp500().round(2)
NASDAQ = read_sample("sample:nasdaq").round(2)


def reconciled(stored, bars, *, is_edited=True, is_compounded=False, today=None, **about):
    """The series afterwards, and the fit."""
    series = StoredSeries(as_stored(stored), **about)
    through = today or date(2009, 1, 1)
    found = reconcile(series, Download(as_stored(bars), through, is_edited, is_compounded))
    return found.change.applied_to(series.bars), found


def assert_prices(bars, expected, rtol=1e-9):
    bars = priced(bars)[expected.columns]
    assert list(bars.index) == list(expected.index)
    np.testing.assert_allclose(bars, expected, rtol=rtol)


def redated(bars, day, typed):
    return bars.rename({pd.Timestamp(day): pd.Timestamp(typed)}).sort_index()


def as_returns(bars):
    """What the reader makes of a file of these bars' returns, but the first's."""
    index = 100 * bars[["close"]] / bars["close"].iloc[0]
    return redated(index, index.index[0], index.index[1] - pd.offsets.BDay())


@pytest.mark.parametrize("rows", [3, 5, 20, 240])
@pytest.mark.parametrize("factor", [0.25, 0.994, 10])
def test_a_split_or_dividend_in_a_rolling_export_rescales_the_older_days(rows, factor):
    true = SP500[:"2006-11-16"] * factor

    after, found = reconciled(SP500[:LAST], true.round(2).tail(rows + 1))

    assert found.hold is None
    assert_prices(after, true, rtol=5e-5)
    assert len(found.change.rows) < 10


def test_dividends_of_several_dates_cost_a_factor_each_and_no_rows():
    true = SP500.copy()
    for ex_day in ("2006-03-17", "2007-06-15", "2008-09-19"):
        true.loc[:ex_day] *= 0.995

    after, found = reconciled(SP500, true.round(2))

    assert_prices(after, true, rtol=2e-5)
    assert (len(found.change.rescalings), len(found.change.rows)) == (4, 0)
    assert not reconciled(after, true.round(2))[1].change


def test_a_cheap_share_restated_to_the_cent_is_not_stored_again():
    true = random_bars(2000, volatility=0.02) / 30

    after, found = reconciled(true.round(2), (true * 0.99).round(2))

    assert len(found.change.rows) < 100
    np.testing.assert_allclose(after[PRICE_COLUMNS], (true * 0.99).round(2), atol=0.01)
    assert not reconciled(after, (true * 0.99).round(2))[1].change


def test_a_coarser_vendor_changes_nothing_and_a_finer_one_is_taken():
    fine = (random_bars(100, volatility=0.005) / 90).round(5)

    assert not reconciled(fine, fine.round(3))[1].change
    assert_prices(reconciled(fine.round(3), fine)[0], fine, rtol=1e-5)


def test_a_correction_of_one_tick_is_taken():
    bars = (random_bars(100) / 3).round(2)
    corrected = bars.copy()
    corrected.iloc[-5, -1] += 0.01

    assert_prices(reconciled(bars, corrected)[0], corrected)


@pytest.mark.parametrize("rows", [1, 2, 3, 30])
@pytest.mark.parametrize("through", [CRASH, "2007-02-28"])
def test_a_bar_saved_before_the_crash_is_corrected(rows, through):
    morning = SP500[:CRASH].copy()
    morning.iloc[-1] = morning["close"].iloc[-2] * 1.0001
    later = pd.concat([SP500[:CRASH].tail(rows), SP500[CRASH:through][1:]])

    after, found = reconciled(morning, later)

    assert found.hold is None
    assert_prices(after, SP500[:through])


@pytest.mark.parametrize("fault", ["frozen", "false", "another series"])
def test_right_prices_replace_a_run_of_wrong_ones_even_with_a_crash_among_them(fault):
    wrong = SP500[:"2007-03-02"].copy()
    days = wrong["2007-02-23":].index
    wrong.loc[days] = {
        "frozen": wrong.loc["2007-02-22", "close"],
        "false": wrong.loc[days] * 100,
        "another series": random_bars(len(days)).to_numpy() * 16,
    }[fault]

    after, found = reconciled(wrong, SP500["2007-02":"2007-03-05"])

    assert found.hold is None
    assert_prices(after, SP500[:"2007-03-05"])


def test_a_missing_day_of_a_crash_and_rebound_is_filled_in():
    after, found = reconciled(SP500.drop(pd.Timestamp("2008-09-29")), SP500)

    assert found.hold is None
    assert_prices(after, SP500)


@pytest.mark.parametrize("close", [1.0, 1248.92, 9999.0, 0.0])
def test_an_old_close_turned_false_is_held_alone(close):
    typed = SP500[:"2006-11-17"].copy()
    typed.loc["2006-11-08", "close"] = close

    after, found = reconciled(SP500[:LAST], typed)

    assert (found.hold.cause, found.hold.stops, found.hold.days) == (Cause.JUMP, False, 1)
    assert_prices(after, SP500[:"2006-11-17"])


@pytest.mark.parametrize("since", ["2006-11-14", "2006-11-01", "2006-03-01"])
def test_recent_days_restated_into_another_unit_are_all_held(since):
    glitched = SP500[:"2006-11-17"].copy()
    glitched.loc[since:] *= 100

    _, found = reconciled(SP500[:LAST], glitched)

    assert (found.hold.cause, found.hold.stops, bool(found.change)) == (Cause.JUMP, True, False)


def test_an_adjustment_dropped_for_every_stored_day_is_held_and_the_new_day_used():
    dropped = SP500[:"2006-11-16"].copy()
    dropped.loc[:LAST] *= 2

    after, found = reconciled(SP500[:LAST], dropped)

    assert (found.hold.cause, found.hold.factor) == (Cause.JUMP, pytest.approx(2))
    assert_prices(after, SP500[:"2006-11-16"])


@pytest.mark.parametrize("first", ["2006-01", "2006-10"])
@pytest.mark.parametrize("restated", [slice("2006-11-03"), slice("2006-10-23", "2006-11-03")])
def test_accepting_a_restatement_gives_the_source_s_series(first, restated):
    true = SP500[:"2006-11-17"].copy()
    true.loc[restated] *= 4
    after, found = reconciled(SP500[:LAST], true[first:])

    accepted = accepting(StoredSeries(after), found.hold, found.held).applied_to(after)

    assert_prices(accepted, true)


@pytest.mark.parametrize(
    ("first", "typed"),
    [
        ("2006-10-16", "1996-11-09"),
        ("2006-10-16", "2016-11-09"),
        ("2006-10-16", "2006-01-09"),
        ("2006-11-08", "2006-01-09"),
        ("2006-01-03", "2006-06-10"),
        ("2006-01-03", "2006-07-04"),
    ],
    ids=["before", "future", "a stored day", "a week's export", "a Saturday", "a holiday"],
)
def test_a_mistyped_date_is_held_alone(first, typed):
    export = redated(SP500[first:"2006-11-17"], "2006-11-09", typed)

    after, found = reconciled(SP500[:LAST], export, today=date(2006, 11, 17))

    assert (found.hold.cause, str(found.hold.first_day)) == (Cause.STRAY, typed)
    assert_prices(after, SP500[:"2006-11-17"])


def test_a_week_typed_with_last_year_s_number_replaces_nothing():
    export = SP500["2007-12":"2008-01-08"]
    export = export.rename(lambda day: day.replace(year=2007)).sort_index()

    after, found = reconciled(SP500[:"2007"], export)

    assert found.hold is not None
    assert_prices(after[:"2007-01-05"], SP500[:"2007-01-05"])


def test_a_first_file_keeps_its_stray_row_out_too():
    after, found = reconciled(no_bars(), redated(SP500, LAST, "1899-12-30"))

    assert found.hold.cause is Cause.STRAY
    assert_prices(after, SP500.drop(pd.Timestamp(LAST)))


def test_the_first_bar_after_a_long_suspension_is_no_stray():
    resumed = pd.concat([SP500[:LAST], SP500.loc[[CRASH]]])

    after, found = reconciled(SP500[:LAST], resumed, today=date(2007, 2, 27))

    assert found.hold is None
    assert_prices(after, resumed)


@given(seed=st.integers(0, 10_000), rows=st.integers(1, 40), digits=st.sampled_from([2, 4]))
def test_no_short_file_of_another_series_is_used(seed, rows, digits):
    days = SP500[:"2006-11-16"].tail(rows).index
    other = (random_bars(rows, seed, volatility=0.005) / 80).round(digits).set_axis(days)

    _, found = reconciled(SP500[:LAST], other)

    assert found.hold.stops
    assert not found.change


def test_a_related_index_at_the_same_level_is_another_series():
    related = NASDAQ["2006-10":"2006-11-17"]
    related = related * SP500.loc[LAST, "close"] / related.loc[LAST, "close"]

    assert reconciled(SP500[:LAST], related)[1].hold.cause is Cause.OTHER_SERIES


def test_a_file_of_one_row_may_hold_a_fall_like_1987_s_or_a_known_split():
    day = SP500.loc[["2006-11-16"], ["close"]]

    assert reconciled(SP500[:LAST], day * 0.79)[1].hold is None
    assert reconciled(SP500[:LAST], day / 2)[1].hold.cause is Cause.LEAP
    assert reconciled(SP500[:LAST], day / 2, split_days=[date(2006, 11, 16)])[1].hold is None


def test_a_file_cut_off_in_mid_line_changes_nothing():
    for close in (13.0, np.nan):
        cut = SP500[:"2006-08-15"].copy()
        cut.iloc[-1, -1] = close

        _, found = reconciled(SP500[:LAST], cut)

        assert (found.hold, bool(found.change)) == (None, False)


def test_a_column_that_has_gone_blank_withdraws_nothing():
    blank = SP500[:"2006-11-16"].copy()
    blank.loc["2006-02":"2006-09"] = np.nan

    after, found = reconciled(SP500[:LAST], blank)

    assert found.hold.cause is Cause.EMPTIED
    assert_prices(after, SP500[:"2006-11-16"])


def test_only_a_file_with_ranges_can_empty_one():
    emptied = SP500[:LAST].copy()
    emptied.loc["2006-11-09", ["high", "low"]] = np.nan

    assert np.isnan(reconciled(SP500[:LAST], emptied)[0].loc["2006-11-09", "low"])
    assert not reconciled(SP500[:LAST], emptied, is_edited=False)[1].change
    assert not reconciled(SP500[:LAST], SP500[:LAST][["close"]])[1].change


def test_empty_days_stated_returns_and_splits_are_kept_once_the_source_forgets_them():
    first = SP500[:LAST].assign(stated_return=0.01)
    first.loc["2006-11-09"] = np.nan
    stored = as_stored(first, {date(2006, 11, 11): 2.0})

    after, _ = reconciled(stored, SP500["2006-11-10":"2006-11-16"])

    assert np.isnan(after.loc["2006-11-09", "close"])
    assert after.loc[LAST, "stated_return"] == 0.01
    assert splits_in(after) == {date(2006, 11, 13): 2.0}


def test_a_rate_may_cross_zero_but_is_never_rescaled():
    rate = (np.log(random_bars(200, seed=3)[["close"]]) * 5).round(3)
    rate -= rate.iloc[-20]
    about = {"kind": SeriesKind.RATE}

    assert_prices(reconciled(rate[:-5], rate[-30:], **about)[0], rate)
    assert_prices(reconciled(rate[:-1], rate[-1:], **about)[0], rate)
    for other in (rate * 100, rate + 2):
        assert reconciled(rate[:-5], other, **about)[1].hold.cause is Cause.OTHER_SERIES


@pytest.mark.parametrize("rows", [1, 2, 3, 20, 200])
def test_returns_are_chained_onto_the_stored_closes(rows):
    true = SP500[:"2006-11-24"][["close"]]  # the day after a holiday

    after, found = reconciled(true[:-1], as_returns(true.tail(rows + 1)), is_compounded=True)

    assert found.hold is None
    assert_prices(after, true)


@pytest.mark.parametrize("fault", ["omitted", "stray"])
def test_a_return_that_a_file_has_lost_stays(fault):
    true = SP500[:"2007-03-05"][["close"]]
    returns = np.log(true).diff().tail(20)
    returns = redated(returns, CRASH, "1997-02-27")[int(fault == "omitted") :]
    base = pd.DataFrame({"close": 0.0}, [returns.index[0] - pd.offsets.BDay()])

    after, _ = reconciled(
        true[:-1], np.exp(pd.concat([base, returns]).cumsum()), is_compounded=True
    )

    assert_prices(after, true)


@pytest.mark.parametrize("rows", [1, 2, 3, 4, 20])
def test_the_first_return_of_a_file_can_be_corrected(rows):
    true = SP500[:LAST][["close"]]
    false = true.copy()
    false.iloc[-rows:] *= 0.9

    after, found = reconciled(false, as_returns(true.tail(rows + 1)), is_compounded=True)

    assert found.hold is None
    assert_prices(after, true)


def test_a_missed_return_is_filled_in_later():
    true = SP500[:"2007-03-05"][["close"]]
    stored, _ = reconciled(true[:"2007-02-26"], as_returns(true[CRASH:]), is_compounded=True)

    after, found = reconciled(stored, as_returns(true.tail(20)), is_compounded=True)

    assert found.hold is None
    assert_prices(after, true)


def test_another_series_of_returns_is_held():
    wrong = as_returns(NASDAQ[:"2006-11-16"].tail(8))

    assert reconciled(SP500[:LAST], wrong, is_compounded=True)[1].hold.cause is Cause.OTHER_SERIES


def test_a_long_holiday_is_no_hole_where_the_calendar_knows_it():
    bars = random_bars(61, start="2019-02-04").iloc[:, -1:]
    bars.index = bars.index[:-1].append(pd.DatetimeIndex(["2019-05-07"]))  # after Golden Week
    about = {"today": date(2019, 5, 7)}

    assert reconciled(bars[:-1], bars[-1:], **about)[1].hold.cause is Cause.HOLE
    assert reconciled(bars[:-1], bars[-1:], calendar=get_calendar("XTKS"), **about)[1].hold is None


@pytest.mark.parametrize("scale", [1, 0.01])
def test_a_fallback_adds_only_the_days_owed_at_the_stored_scale(scale):
    series = StoredSeries(as_stored(SP500[:LAST]))

    change = standing_in(series, as_stored(SP500[:"2006-11-17"][["close"]] * scale))

    assert_prices(change.rows, SP500["2006-11-16":"2006-11-17"][["close"]])


def test_a_fallback_fixed_at_another_hour_agrees_and_another_index_does_not():
    series = StoredSeries(as_stored(SP500[:LAST]))
    noon = SP500[:"2006-11-17"][["open", "close"]].mean(axis="columns").to_frame("close")

    assert_prices(standing_in(series, as_stored(noon)).rows, noon["2006-11-16":])
    assert standing_in(series, as_stored(NASDAQ[:"2006-11-17"])) is None


def test_a_first_source_that_is_still_stale_or_empty_does_not_displace_the_fallback():
    stored = as_stored(SP500[:"2006-11-17"])
    stored.loc["2006-11-16":, "from_fallback"] = 1.0
    stale = SP500[:"2006-11-17"].copy()
    stale.loc["2006-11-16"], stale.loc["2006-11-17"] = stale.loc[LAST], np.nan

    assert not reconciled(stored, stale)[1].change

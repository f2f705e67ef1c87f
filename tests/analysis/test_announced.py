from dataclasses import replace
from datetime import date, time

import numpy as np
import pandas as pd
import pytest

from tests.support.forecasting import FORECAST_COLUMNS, closes_from
from tests.support.prices import random_bars, shared_path
from volmon.analysis.daily import analyze_market
from volmon.analysis.settings import ModelSettings
from volmon.analysis.simulation import simulate, ten_day_value_at_risk, what_if
from volmon.market.announcements import (
    EARNINGS,
    FOMC,
    NEW_YORK,
    PAYROLLS,
    Announcement,
    packaged,
    schedule_for,
)
from volmon.market.calendars import get_calendar
from volmon.market.identity import describe_market
from volmon.prices.checks.check import check_bars

ACME = describe_market("acme", from_file=True)
REPORTS = np.arange(60, 1_300, 63)  # rows


def analysed(bars, own=(), market=ACME, for_all=(), calendar=None, model="adaptive"):
    schedule = schedule_for(market, None, for_all, own)
    checked = replace(check_bars(bars, calendar), schedule=schedule)
    return analyze_market(checked, ModelSettings.of(name=model))


def reporting(seed=0, jump=5.0, at=time(8)):
    """A share of the 1990s, before any packaged date, that moves `jump` times as far on results."""
    moves = np.random.default_rng(seed).normal(0, 0.01, 1_300)
    moves[REPORTS - 1] *= jump
    bars = closes_from(moves)
    bars.index -= pd.Timedelta(weeks=520)
    return bars, [Announcement(EARNINGS, day.date(), at) for day in bars.index[REPORTS]]


def widening(analysis):
    return analysis.forecasts.volatility / analysis.forecaster.volatility.estimate


def test_the_factor_equals_a_plain_loop():
    bars, dates = reporting()
    sizes = np.abs(np.diff(np.log(bars["close"]), prepend=np.nan))
    expected, total, weight = [], 0.0, 0.0
    for row in REPORTS:
        expected.append(max(1, (3 * 3 + total) / (3 + weight)))
        ordinary = [earlier for earlier in range(1, row) if earlier not in REPORTS]
        scale = np.average(sizes[ordinary], weights=0.95 ** (row - np.array(ordinary)))
        total, weight = 0.93 * total + min(sizes[row] / scale, 8), 0.93 * weight + 1

    found = widening(analysed(bars, dates))

    assert list(found[REPORTS]) == pytest.approx(expected)
    assert np.delete(found, REPORTS)[21:] == pytest.approx(1)


def test_a_known_jump_does_not_lift_the_following_weeks():
    bars, dates = reporting(jump=1)
    jumped = bars.copy()
    jumped.iloc[REPORTS[0] :] *= 0.95
    week_after = REPORTS[0] + 5

    def lift(own):
        tables = [analysed(each, own).table for each in (jumped, bars)]
        return np.divide(*(table["annualized_volatility"].iloc[week_after] for table in tables))

    assert lift(dates) - 1 < (lift([]) - 1) / 2


@pytest.mark.parametrize("days_after", [0, 1])
def test_without_times_a_market_learns_which_day_the_results_reach(days_after):
    bars, _ = reporting()
    dates = [Announcement(EARNINGS, day.date()) for day in bars.index[REPORTS - days_after]]

    found = widening(analysed(bars, dates))

    assert found[REPORTS[-1]] > 3
    assert found[REPORTS[-1] + 1 - 2 * days_after] < 1.5


@pytest.mark.parametrize("seed", range(6))
def test_no_forecast_reads_a_later_price(seed):
    generator = np.random.default_rng(seed)
    bars = random_bars(500, seed, start="2010-01-04")
    rows = np.sort(generator.choice(np.arange(30, 490), 12, replace=False))
    days = [day.date() for day in bars.index[rows]]
    dates = [Announcement(EARNINGS, day, time(17) if seed % 2 else None) for day in days]
    dates.append(Announcement(EARNINGS, days[5], until=bars.index[rows[5] + 4].date()))
    row = rows[5] + seed % 3
    changed = bars.copy()
    changed.iloc[row:] *= np.exp(np.cumsum(generator.normal(0, 0.03, (500 - row, 1)), axis=0))

    whole, other, cut = (analysed(each, dates) for each in (bars, changed, bars[:row]))

    known = whole.table[FORECAST_COLUMNS][: row + 1]
    pd.testing.assert_frame_equal(other.table[FORECAST_COLUMNS][: row + 1], known)
    assert cut.forecasts[-1:].volatility == pytest.approx(known["forecast_volatility"].iloc[-1])
    ten_days = [ten_day_value_at_risk(each, [row], paths=200)[0] for each in (whole, other, cut)]
    assert ten_days[1:] == pytest.approx([ten_days[0]] * 2)


@pytest.mark.parametrize(
    ("symbol", "fomc", "payrolls"),
    [
        ("^GSPC", "2019-07-31", "2019-08-02"),
        ("^GDAXI", "2019-08-01", "2019-08-02"),
        ("nikkei225", "2019-08-01", "2019-08-05"),
        ("unknown", "2019-07-31", "2019-08-02"),
    ],
)
def test_an_announcement_belongs_to_the_first_close_after_it(symbol, fomc, payrolls):
    market = describe_market(symbol, from_file=True)

    names = analysed(random_bars(200, start="2019-01-02"), market=market).table["announcement"]

    days = names["2019-07-20":"2019-08-20"]
    assert days[days != ""].to_dict() == {
        pd.Timestamp(fomc): FOMC,
        pd.Timestamp(payrolls): PAYROLLS,
    }


def test_one_on_a_holiday_or_after_an_early_close_waits_for_the_next_session():
    calendar = get_calendar("XNYS")
    days = calendar.sessions(date(2015, 1, 2), date(2015, 12, 31))
    bars = random_bars(len(days)).set_axis(days)
    dates = [Announcement(EARNINGS, date(2015, 11, 27), time(14), NEW_YORK)]

    names = analysed(bars, dates, describe_market("ACME"), calendar=calendar).table["announcement"]

    assert (names["2015-04-06"], names["2015-11-27"], names["2015-11-30"]) == (
        PAYROLLS,
        "",
        EARNINGS,
    )


def test_a_users_date_corrects_the_packaged_one_and_never_doubles_it():
    bars = random_bars(300, start="2013-01-02")
    moved = Announcement("Payrolls", date(2013, 10, 22), time(8, 30), NEW_YORK)
    copied = Announcement("fomc", date(2013, 10, 30))

    names = analysed(bars, for_all=[moved, copied]).table["announcement"].loc["2013-10"]

    assert {day.day: name for day, name in names.items() if name} == {22: PAYROLLS, 30: FOMC}


def test_an_estimate_is_spread_over_the_days_that_are_left():
    bars, _ = reporting()
    window = [day.date() for day in bars.index[1_000:1_005]]
    # The last day's results may come after its close, which makes five closes in all.
    estimate = [Announcement(EARNINGS, window[0], until=window[3])]

    before, inside = (analysed(bars[:row], estimate) for row in (999, 1_003))

    assert list(before.forecaster.extra_ahead(999, 7)) == pytest.approx([0, *[8 / 5] * 5, 0])
    assert list(inside.forecaster.extra_ahead(1_003, 3)) == pytest.approx([4, 4, 0])
    assert widening(inside)[-1] == pytest.approx(np.sqrt(5))
    assert inside.announcements[-1] == "earnings (estimated)"


def test_figures_further_ahead_count_what_lies_ahead():
    bars, dates = reporting()
    told, blind = (analysed(bars[: REPORTS[0] - 1], own) for own in (dates, []))

    near, plain = simulate(told), simulate(blind)

    # The prior triples the second day, which adds eight days' variance.
    ratios = {days: near.term_structure[days] / plain.term_structure[days] for days in (1, 5, 10)}
    assert ratios == pytest.approx({1: 1, 5: np.sqrt(13 / 5), 10: np.sqrt(18 / 10)}, rel=0.03)
    assert near.ten_day_value_at_risk_99 > 1.2 * plain.ten_day_value_at_risk_99
    after = [what_if(each, [0.0]).forecasts.volatility for each in (told, blind)]
    assert after[0] == pytest.approx(3 * after[1])


def test_shocks_keep_their_budget_and_name_the_announcement():
    bars, dates = reporting()
    bars.iloc[REPORTS[-1] :] *= (
        1.3 * bars["close"].iloc[REPORTS[-1] - 1] / bars["close"].iloc[REPORTS[-1]]
    )

    told, blind = analysed(bars, dates), analysed(bars)

    on_results = [(each.table["shock"].iloc[REPORTS] != "").sum() for each in (told, blind)]
    assert on_results[0] <= 2 < on_results[1]
    assert {shock.day: shock.announcement for shock in told.shocks}[dates[-1].day] == EARNINGS


def test_the_plain_filters_stay_blind():
    bars, dates = reporting()

    told, blind = (analysed(bars, own, model="normal").table for own in (dates, []))

    pd.testing.assert_frame_equal(told[FORECAST_COLUMNS], blind[FORECAST_COLUMNS])


def test_the_packaged_dates_agree_with_the_published_ones():
    published = pd.read_csv(shared_path("announcements/us.csv"))
    fomc, payrolls = (set(published["date"][published["name"] == n]) for n in ("fomc", "payrolls"))

    ours = {name: {str(e.day) for e in packaged() if e.name == name} for name in (FOMC, PAYROLLS)}

    assert {day for day in ours[FOMC] if day < "2028"} == fomc
    assert len(payrolls - ours[PAYROLLS]) <= 6  # moved by government shutdowns

"""Promises that every model keeps."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate

from tests.support.forecasting import (
    BELIEF_COLUMNS,
    FORECAST_COLUMNS,
    MODELS,
    analysis_of,
    closes_from,
    heavy_tailed_returns,
    with_next_close,
)
from tests.support.prices import random_bars, shared_bars
from volmon.analysis.daily import analyze_market
from volmon.analysis.drift import track_drift
from volmon.errors import InputError
from volmon.market.calendars import get_calendar
from volmon.market.kinds import SeriesKind
from volmon.prices.checks.check import check_bars

each_model = pytest.mark.parametrize("model", MODELS)
INDICES = ["sp500", "djia", "ftse100", "nasdaq", "nikkei225", "dax"]
SERIES = [*INDICES, "btcusd", "gold", "wti", "eurusd", "eurchf", "vix"]


def assert_finite_after_warm_up(table):
    table = table.iloc[60:].select_dtypes(float)
    needs_a_return = ["log_return", "log_score", "pit", "shock_rarity_days"]
    assert np.isfinite(table.drop(columns=needs_a_return)).all(axis=None)
    assert np.isfinite(table.dropna(subset="log_return")).all(axis=None)


def test_the_table_has_the_documented_columns_and_a_row_for_each_bar():
    bars = random_bars(80)

    analysis = analysis_of(bars)

    assert list(analysis.table) == [
        "close",
        "log_return",
        *FORECAST_COLUMNS,
        "log_score",
        "pit",
        "annualized_volatility",
        "annualized_volatility_low",
        "annualized_volatility_high",
        "shock",
        "shock_rarity_days",
        "data_note",
        "regime",
        "breach",
        "value_at_risk_99_short",
        "announcement",
    ]
    assert analysis.table.index.equals(bars.index)
    assert len(analysis.forecasts) == 81
    assert analysis.last_day == bars.index[-1].date()


@each_model
@given(seed=st.integers(0, 1000), known=st.integers(30, 299), crash=st.floats(-1.5, 1.5))
def test_later_bars_never_change_an_earlier_row(model, seed, known, crash):
    bars = random_bars(300, seed)
    bars.iloc[known:] *= np.exp(crash)

    earlier, whole = analysis_of(bars[:known], model), analysis_of(bars, model)

    pd.testing.assert_frame_equal(earlier.table, whole.table[:known], check_exact=True)
    assert earlier.forecasts.value_at_risk(0.99)[-1] == whole.table["value_at_risk_99"].iloc[known]


@each_model
@pytest.mark.parametrize("log_return", [-0.06, -0.004, 0.001, 0.03])
def test_log_score_is_the_slope_of_pit(model, log_return):
    bars, step = random_bars(200), 1e-6
    below, at, above = (
        analysis_of(with_next_close(bars, log_return + shift), model).table.iloc[-1]
        for shift in (-step, 0, step)
    )

    slope = (above["pit"] - below["pit"]) / (2 * step)

    assert np.exp(at["log_score"]) == pytest.approx(slope, rel=1e-5)


@each_model
def test_the_tables_risk_figures_match_quadrature_of_its_density(model):
    analysis = analysis_of(closes_from(heavy_tailed_returns(400)), model)
    row, x = analysis.table.iloc[-1], np.sinh(np.linspace(-9, 9, 100_001)) / 200
    density = analysis.forecasts[-2].density(x)
    mass, first, second = (
        integrate.cumulative_simpson(x**power * density, x=x, initial=0) for power in range(3)
    )

    assert mass[-1] == pytest.approx(1, rel=1e-7)
    assert list(row[FORECAST_COLUMNS]) == pytest.approx(
        [
            np.sqrt(second[-1] - first[-1] ** 2),
            -np.interp(0.01, mass, x),
            -np.interp(0.025, mass, first) / 0.025,
        ],
        rel=1e-5,
    )


@each_model
@pytest.mark.parametrize("name", SERIES)
def test_every_real_series_gives_finite_figures_inside_their_interval(name, model):
    table = analysis_of(shared_bars(name), model).table

    assert_finite_after_warm_up(table)
    assert (np.diff(table[BELIEF_COLUMNS].iloc[60:]) > 0).all()


@each_model
@pytest.mark.parametrize("stale", [slice(0, 30), slice(100, 200)], ids=["start", "middle"])
@pytest.mark.parametrize("columns", [["close"], ["high", "low", "close"]], ids=["closes", "ranges"])
def test_a_stuck_close_never_reads_as_calm(model, stale, columns):
    returns = np.random.default_rng(0).normal(0, 0.01, 300)
    returns[stale] = 0
    bars = closes_from(returns)
    reach = 1 + np.random.default_rng(1).uniform(0.002, 0.01, len(bars))
    bars = bars.assign(high=bars["close"] * reach, low=bars["close"] / reach)

    table = analysis_of(bars[columns], model).table

    assert_finite_after_warm_up(table)
    assert table["forecast_volatility"].min() > 0.005


@each_model
def test_a_return_over_four_sessions_is_judged_and_learned_at_half_its_size(model):
    calendar, returns = get_calendar("XNYS"), heavy_tailed_returns(120)
    sessions = calendar.sessions(pd.Timestamp("2015-01-02").date(), pd.Timestamp("2016").date())
    complete = closes_from(returns).set_axis(sessions[:121])
    gapped = closes_from([*returns[:-1], 2 * returns[-1]]).set_axis(sessions[[*range(120), 123]])

    usual, widened = (analysis_of(bars, model, calendar=calendar) for bars in (complete, gapped))

    usual_day, widened_day = usual.table.iloc[-1], widened.table.iloc[-1]
    unchanged = [*BELIEF_COLUMNS, "pit", "shock_rarity_days"]
    assert list(widened_day[FORECAST_COLUMNS]) == pytest.approx(2 * usual_day[FORECAST_COLUMNS])
    assert list(widened_day[unchanged]) == pytest.approx(list(usual_day[unchanged]))
    pd.testing.assert_frame_equal(usual.table[:-1], widened.table[:-1])


@each_model
def test_a_market_that_trades_every_day_is_annualized_over_365(model):
    returns = heavy_tailed_returns(400)

    # In the 1990s, as announcements would fall on different rows of the two.
    closes = (closes_from(returns, freq).shift(-520, freq="7D") for freq in "BD")
    weekdays, every_day = (analysis_of(each, model) for each in closes)

    ratio = every_day.table[BELIEF_COLUMNS].iloc[-1] / weekdays.table[BELIEF_COLUMNS].iloc[-1]
    assert list(ratio) == pytest.approx([np.sqrt(365 / 252)] * 3)


@each_model
def test_the_shortest_history_allowed_has_one_complete_row(model):
    table = analysis_of(random_bars(22), model).table

    assert table["log_score"].notna().tolist() == [False] * 21 + [True]


@pytest.mark.parametrize("days", [1, 2, 21])
def test_too_little_history_says_how_much_it_has_and_needs(days):
    with pytest.raises(InputError, match=f"has {days} usable days? and needs 22"):
        analysis_of(random_bars(days))


def test_under_250_days_the_figures_are_provisional():
    assert analysis_of(random_bars(249)).provisional
    assert not analysis_of(random_bars(250)).provisional


def test_drift_is_withheld_while_provisional_and_has_the_series_own_unit():
    closes = (1 + 0.1 * np.random.default_rng(0).normal(size=400)).cumsum()
    bars = closes_from(np.zeros(399)).assign(close=closes)

    small, large = (
        track_drift(analyze_market(check_bars(unit * bars, kind=SeriesKind.PORTFOLIO)))
        for unit in (1, 1e6)
    )

    assert small.iloc[:249].isna().all(axis=None)
    assert small["annualized_drift"].iloc[-1] == pytest.approx(252, rel=0.05)
    pd.testing.assert_frame_equal(large, 1e6 * small)

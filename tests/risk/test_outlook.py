import json
from itertools import pairwise
from operator import attrgetter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate

from tests.support.linked_markets import analysis_of, noise
from volmon.analysis.daily import FEWEST_DAYS, analyze_market
from volmon.analysis.drift import track_drift
from volmon.analysis.simulation import Losses
from volmon.errors import InputError
from volmon.prices.checks.check import check_bars
from volmon.risk.instruments import Exposure
from volmon.risk.losses import simulated_risk
from volmon.risk.outlook import next_day_risk, outlook

RETURNS = noise(600, seed=0)
LONG = Exposure()


@pytest.fixture(scope="module")
def analysis():
    return analysis_of(RETURNS[:-1])


def test_the_next_days_risk_is_what_the_table_shows_a_day_later(analysis):
    tomorrow = analysis_of(RETURNS).table.iloc[-1]

    next_day = outlook(analysis, LONG).as_dict(simulated=False)["next_day"]

    for name in ("forecast_volatility", "value_at_risk_99", "expected_shortfall_975"):
        assert next_day[name] == pytest.approx(tomorrow[name], rel=1e-6)


def test_value_at_risk_leaves_the_asked_probability_in_the_tail(analysis):
    for risk in outlook(analysis, LONG, levels=[0.9, 0.999]).risks:
        assert analysis.forecasts[-1].cdf(-risk.value_at_risk) == pytest.approx(
            1 - risk.level, 1e-4
        )
        assert risk.expected_shortfall > risk.value_at_risk


def test_money_is_the_simple_loss_on_the_exposure(analysis):
    figures = outlook(analysis, Exposure(amount=2e6)).as_dict()

    for losses in (figures["next_day"], figures["ten_days"]):
        left = 2e6 * np.exp(-losses["value_at_risk_99"])
        assert losses["value_at_risk_99_money"] == pytest.approx(2e6 - left)
    assert "money" not in json.dumps(outlook(analysis, LONG).as_dict(simulated=False))


def test_the_simulation_can_be_skipped(analysis):
    latest = outlook(analysis, LONG)

    assert "ten_days" not in latest.as_dict(simulated=False)
    assert "horizon" not in vars(latest)


def test_a_larger_fall_would_bring_more_volatility(analysis):
    what_if = outlook(analysis, LONG).what_if

    assert what_if[-0.1] > what_if[-0.05] > what_if[-0.01] > what_if[0.0]


@pytest.mark.parametrize(
    ("level", "remedy"), [(0.05, "mean 0.95"), (0.025, "mean 0.975"), (99, "mean 0.99"), (1, "as")]
)
def test_a_tail_probability_or_a_percentage_is_refused_as_a_level(analysis, level, remedy):
    with pytest.raises(InputError, match=remedy):
        outlook(analysis, LONG, levels=[level])


@pytest.mark.parametrize("amount", [1e6, -1e6])
@pytest.mark.parametrize("scale", [0.01, 1, 8], ids=["pegged", "index", "wild"])
def test_shortfall_in_money_is_the_mean_money_loss_beyond_var(amount, scale):
    analysis = analysis_of(scale * RETURNS)
    forecast, side = analysis.forecasts[-1], -np.sign(amount)
    risk = next_day_risk(analysis, Exposure(amount=amount), 0.975)
    start, cap = risk.value_at_risk, risk.value_at_risk + np.log(10)

    def weighted(loss):
        return -amount * np.expm1(side * min(loss, cap)) * float(forecast.density(side * loss))

    edges = [*np.geomspace(start, cap, 8), np.inf]
    mean_loss = sum(integrate.quad(weighted, *ends)[0] for ends in pairwise(edges)) / 0.025

    assert forecast.cdf(side * start) == pytest.approx(0.5 + 0.475 * side, abs=1e-5)
    assert -amount * np.expm1(side * risk.valued_shortfall) == pytest.approx(mean_loss, rel=1e-3)


@pytest.mark.parametrize("amount", [100, -100])
def test_simulated_shortfall_in_money_is_the_mean_of_the_worst_paths(amount):
    losses = np.linspace(0.9, -0.9, 4000)
    exposure = Exposure(amount=amount)

    risk = simulated_risk(Losses(losses, np.full(4000, 1 / 4000)), exposure, 0.75)

    in_money = -amount * np.expm1(-np.sign(amount) * losses[:1000])
    assert exposure.in_money(risk.valued_shortfall) == pytest.approx(in_money.mean(), rel=1e-4)


def test_what_if_gives_the_loss_and_about_the_var_that_such_a_day_brings(analysis):
    fall = outlook(analysis, Exposure(amount=1e6)).what_ifs[2]
    after = RETURNS.copy()
    after.iloc[-1] = np.log(0.97)

    assert fall.pnl == pytest.approx(-30_000)
    real = outlook(analysis_of(after), LONG).value_at_risk_99
    assert fall.value_at_risk_99 == pytest.approx(real, rel=0.15)


def test_the_shortest_history_is_provisional_and_valid_json():
    figures = outlook(analysis_of(RETURNS[:FEWEST_DAYS]), LONG).as_dict()

    assert json.loads(json.dumps(figures, allow_nan=False))["provisional"] is True


def test_a_day_without_a_log_return_is_null_in_json(analysis):
    bars = analysis.bars.frame[["open", "high", "low", "close"]].copy()
    bars.loc[bars.index[-1], "close"] = -37.63

    figures = outlook(analyze_market(check_bars(bars)), LONG).as_dict(simulated=False)

    assert json.loads(json.dumps(figures, allow_nan=False))["log_return"] is None


def test_drift_finds_a_strong_trend_and_claims_none_in_noise():
    returns = noise(1500, seed=1)

    flat = track_drift(analysis_of(returns)).iloc[-1]
    rising = track_drift(analysis_of(returns + 0.003)).iloc[-1]

    assert flat["annualized_drift_low"] < 0 < flat["annualized_drift_high"]
    assert 0 < rising["annualized_drift_low"] < 0.003 * 252 < rising["annualized_drift_high"]


@pytest.mark.parametrize("track", [attrgetter("health"), attrgetter("regime"), track_drift])
@given(days=st.integers(FEWEST_DAYS, 598), crash=st.floats(-0.2, 0.2))
def test_later_bars_never_change_an_earlier_row(track, days, crash):
    changed = RETURNS.copy()
    changed.iloc[days] = crash

    pd.testing.assert_frame_equal(
        track(analysis_of(changed))[:days], track(analysis_of(RETURNS[:days]))
    )

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from arch import arch_model
from arch.univariate import EWMAVariance, Normal, ZeroMean
from scipy import integrate, stats

from tests.support.prices import random_bars, shared_bars
from volmon.evaluation.garch import Fit, ReturnHistory, fit_arch
from volmon.evaluation.peers import FITTED_PEERS, PEERS, peer_forecasts
from volmon.prices.checks.check import check_bars
from volmon.sources.samples import read_sample


@pytest.fixture(scope="module")
def bars():
    return check_bars(read_sample("sample:sp500").iloc[:1301]).frame.iloc[1:]


@pytest.fixture(scope="module")
def forecasts(bars):
    return peer_forecasts(bars)


def test_gjr_matches_arch_fitted_on_the_first_1000_days(bars, forecasts):
    model = arch_model(100 * bars["log_return"], o=1, dist="skewt")
    reference = model.fit(last_obs=1000, disp="off").forecast(start=999, align="target")
    expected = np.sqrt(reference.variance["h.1"].dropna().iloc[:252]) / 100

    volatility = forecasts["gjr"].table["forecast_volatility"].iloc[:252]

    assert volatility.index.equals(expected.index)
    assert volatility.to_numpy() == pytest.approx(expected.to_numpy(), rel=2e-3)


def test_riskmetrics_matches_arch(bars, forecasts):
    model = ZeroMean(100 * bars["log_return"], volatility=EWMAVariance(0.94))
    expected = model.fit(disp="off").conditional_volatility.iloc[1000:].to_numpy() / 100

    table = forecasts["riskmetrics"].table

    assert table["forecast_volatility"].to_numpy() == pytest.approx(expected)
    assert table["value_at_risk_99"].to_numpy() == pytest.approx(2.326348 * expected)
    assert table["expected_shortfall_975"].to_numpy() == pytest.approx(2.337803 * expected)


def test_historical_simulation_uses_the_previous_250_returns(bars, forecasts):
    past = np.sort([bars["log_return"].iloc[day - 250 : day] for day in range(1000, 1300)])

    table = forecasts["historical"].table

    quantile = np.quantile(past, 0.01, axis=1, method="weibull")
    tail_mean = (past[:, :6].sum(axis=1) + past[:, 6] / 4) / 6.25
    assert table["value_at_risk_99"].to_numpy() == pytest.approx(-quantile)
    assert table["expected_shortfall_975"].to_numpy() == pytest.approx(-tail_mean)
    assert table["forecast_volatility"].to_numpy() == pytest.approx(past.std(axis=1, ddof=1))


def test_a_fits_value_at_risk_and_shortfall_match_its_density(bars):
    fit = fit_arch(ReturnHistory(bars["log_return"].to_numpy()[:500], np.full(500, np.nan)))
    volatility = np.array([0.01])

    def density(x):
        return np.exp(fit.log_density(np.array([x]), volatility))[0]

    edge = -fit.value_at_risk(volatility, 0.975)[0]
    tail_sum = integrate.quad(lambda x: x * density(x), -1, edge)[0]

    assert integrate.quad(density, -1, edge)[0] == pytest.approx(0.025, rel=1e-5)
    assert fit.expected_shortfall(volatility, 0.975) == pytest.approx(-tail_sum / 0.025, rel=1e-5)


def test_seeing_the_range_improves_tarch(forecasts):
    with_range, without = (forecasts[name].table["log_score"] for name in ("range_tarch", "tarch"))

    assert with_range.mean() > without.mean()


@pytest.mark.parametrize("name", PEERS)
def test_a_crash_changes_no_forecast_up_to_its_own_day(bars, forecasts, name):
    crashed = bars.copy()
    crashed.loc[crashed.index[1100], ["log_return", "down"]] = -0.1

    shocked = peer_forecasts(crashed, [name], stop=1150)[name].table["value_at_risk_99"]

    calm = forecasts[name].table["value_at_risk_99"]
    assert shocked.iloc[:101].to_numpy() == pytest.approx(calm.iloc[:101].to_numpy(), rel=1e-12)
    assert shocked.iloc[101] > calm.iloc[101]


def test_a_window_needs_only_its_own_fits_and_changes_no_forecast(bars, forecasts):
    window = peer_forecasts(bars, ["tarch"], first=1260, stop=1290)["tarch"]

    assert (window.fits, forecasts["tarch"].fits) == (1, 2)
    pd.testing.assert_frame_equal(window.table, forecasts["tarch"].table.iloc[260:290])


def steady(level):
    return Fit(0.0, lambda history: np.full(len(history.returns), level), Normal(), np.array([]))


def diverging(history):
    return np.where(np.arange(len(history.returns)) < 1100, 0.0102, 1e-5)


def walk(monkeypatch, fits_by_sample_length):
    """The forecasts of days 1,000 to 1,199 by a peer whose fits are given."""
    monkeypatch.setitem(
        FITTED_PEERS, "gjr", lambda sample: fits_by_sample_length.get(len(sample.returns))
    )
    return peer_forecasts(check_bars(random_bars(1201)).frame, ["gjr", "riskmetrics"])


@pytest.mark.parametrize("latest", [None, steady(0.03)], ids=["unconverged", "far from optimal"])
def test_a_failed_fit_keeps_the_last_good_parameters_and_is_counted(monkeypatch, latest):
    peer = walk(monkeypatch, {496: steady(0.0099), 748: steady(0.0101), 1000: latest})["gjr"]

    assert (peer.fits, peer.failed_fits) == (1, 1)
    assert set(peer.table["forecast_volatility"]) == {0.0101}


def test_a_fit_that_diverges_is_used_until_it_does(monkeypatch):
    fits = {748: steady(0.0101), 1000: replace(steady(0), volatility=diverging)}

    peer = walk(monkeypatch, fits)["gjr"]

    assert peer.failed_fits == 1
    assert list(peer.table["forecast_volatility"]) == [0.0102] * 100 + [0.0101] * 100


def test_reacting_to_a_huge_range_is_not_divergence(bars):
    spiked = bars.copy()
    spiked.loc[spiked.index[1200], "down"] = -0.6

    peer = peer_forecasts(spiked, ["range_tarch"], first=1200, stop=1210)["range_tarch"]

    before, after = peer.table["forecast_volatility"].iloc[:2]
    assert peer.failed_fits == 0
    assert after > 3 * before


def test_riskmetrics_stands_in_when_no_fit_was_ever_good(monkeypatch):
    found = walk(monkeypatch, {})

    assert found["gjr"].failed_fits == 1
    pd.testing.assert_frame_equal(found["gjr"].table, found["riskmetrics"].table)


def test_a_return_over_four_days_gets_a_forecast_twice_as_wide(bars, forecasts):
    gapped = bars.copy()
    gapped.loc[gapped.index[1000], "days_spanned"] = 4

    row = peer_forecasts(gapped, ["riskmetrics"])["riskmetrics"].table.iloc[0]

    wide = 2 * forecasts["riskmetrics"].table["forecast_volatility"].iloc[0]
    assert row["forecast_volatility"] == pytest.approx(wide)
    assert row["log_score"] == pytest.approx(
        stats.norm.logpdf(bars["log_return"].iloc[1000], 0, wide)
    )


def test_the_sp500_scores_match_an_independent_walk_forward():
    frame = check_bars(shared_bars("sp500")["1990":]).frame

    found = peer_forecasts(frame, ["gjr", "riskmetrics"])

    assert found["gjr"].table["log_score"].mean() == pytest.approx(3.2934, abs=1e-3)
    assert found["riskmetrics"].table["log_score"].mean() == pytest.approx(3.2338, abs=1e-3)

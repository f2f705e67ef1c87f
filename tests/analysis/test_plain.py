import numpy as np
import pytest
from scipy import stats

from tests.support.forecasting import (
    BELIEF_COLUMNS,
    FORECAST_COLUMNS,
    analysis_of,
    closes_from,
    heavy_tailed_returns,
)
from volmon.analysis.daily import analyze_market
from volmon.analysis.settings import ModelSettings
from volmon.errors import InputError
from volmon.prices.checks.check import check_bars

RETURNS = np.insert(heavy_tailed_returns(150), 100, -0.5)
each_plain_model = pytest.mark.parametrize("model", ["normal", "laplace"])


def last_beliefs(more_shape, more_rate, discount):
    """The shape and rate before and after the last return."""
    shape = rate = 0.0
    for log_return in RETURNS:
        before = discount * shape, discount * rate
        shape, rate = before[0] + more_shape, before[1] + more_rate(log_return)
    return before, (shape, rate)


@pytest.mark.parametrize("discount", [0.67, None, 1.0])
def test_normal_is_the_gamma_normal_recursion(discount):
    (p, q), (shape, rate) = last_beliefs(0.5, lambda r: r**2 / 2, discount or 0.94)
    forecast = stats.t(2 * p, scale=np.sqrt(q / p))
    low, high = stats.gamma(shape, scale=1 / rate).interval(0.9)

    row = analysis_of(closes_from(RETURNS), "normal", discount).table.iloc[-1]

    assert row["log_score"] == pytest.approx(forecast.logpdf(RETURNS[-1]))
    assert row["forecast_volatility"] == pytest.approx(forecast.std())
    assert row["value_at_risk_99"] == pytest.approx(-forecast.ppf(0.01))
    assert list(row[BELIEF_COLUMNS]) == pytest.approx(np.sqrt(252 / np.r_[high, shape / rate, low]))


@pytest.mark.parametrize("discount", [0.67, None, 1.0])
def test_laplace_is_the_gamma_laplace_recursion(discount):
    (p, q), (shape, rate) = last_beliefs(1, abs, discount or 0.94)
    size = stats.lomax(p, scale=q)
    low, high = stats.gamma(shape, scale=1 / rate).interval(0.9)

    row = analysis_of(closes_from(RETURNS), "laplace", discount).table.iloc[-1]

    assert row["log_score"] == pytest.approx(size.logpdf(abs(RETURNS[-1])) - np.log(2))
    assert row["forecast_volatility"] == pytest.approx(np.sqrt(size.moment(2)))
    assert row["value_at_risk_99"] == pytest.approx(size.ppf(0.98))
    assert list(row[BELIEF_COLUMNS]) == pytest.approx(np.sqrt(504) / np.r_[high, shape / rate, low])


@pytest.mark.parametrize(("model", "truth"), [("normal", stats.norm), ("laplace", stats.laplace)])
def test_without_forgetting_forecasts_of_its_own_kind_of_returns_are_calibrated(model, truth):
    returns = truth(scale=0.01).rvs(3_000, random_state=0)

    pit = analysis_of(closes_from(returns), model, discount=1).table["pit"].dropna()

    assert stats.kstest(pit, "uniform").pvalue > 0.05


@each_plain_model
def test_days_without_a_return_never_leave_an_infinite_forecast(model):
    bars = check_bars(closes_from(heavy_tailed_returns(100)))
    bars.frame.loc[bars.frame.index[50:80], ["log_return", "up", "down"]] = np.nan

    table = analyze_market(bars, ModelSettings.of(name=model, discount=0.7)).table

    assert np.isfinite(table[FORECAST_COLUMNS + BELIEF_COLUMNS].iloc[21:]).all(axis=None)


@each_plain_model
def test_a_discount_with_no_finite_variance_is_refused_naming_the_lowest_that_works(model):
    with pytest.raises(InputError, match=r"discount must be at least 0\.67, the lowest.*variance"):
        ModelSettings.of(name=model, discount=0.66)


@pytest.mark.parametrize("discount", [0, -0.9, 94])
def test_a_discount_outside_zero_to_one_is_refused(discount):
    with pytest.raises(InputError, match=f"discount must be .* at most 1.*got {discount}"):
        ModelSettings.of(name="normal", discount=discount)


def test_a_discount_for_the_adaptive_model_is_refused_rather_than_ignored():
    with pytest.raises(InputError, match=r"discount must be left out.*normal or laplace"):
        ModelSettings.of(discount=0.94)

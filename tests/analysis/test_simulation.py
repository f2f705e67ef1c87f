import numpy as np
import pytest

from tests.support.forecasting import (
    MODELS,
    analysis_of,
    closes_from,
    heavy_tailed_returns,
    with_next_close,
)
from tests.support.prices import random_bars
from volmon.analysis.settings import Tail
from volmon.analysis.simulation import (
    simulate,
    ten_day_value_at_risk,
    term_structures,
    what_if,
)

BARS = closes_from(heavy_tailed_returns(600))
each_model = pytest.mark.parametrize("model", MODELS)


def figures(horizon):
    risk = [horizon.ten_day_value_at_risk_99, horizon.ten_day_expected_shortfall_975]
    return [*risk, *horizon.term_structure.values()]


@each_model
def test_a_seed_repeats_exactly_and_two_seeds_agree_within_3_percent(model):
    analysis = analysis_of(BARS, model)

    first, again, other = (figures(simulate(analysis, seed=seed)) for seed in (0, 0, 1))

    assert first == again != other
    assert other == pytest.approx(first, rel=0.03)


def test_with_a_known_constant_volatility_ten_day_risk_is_the_normals():
    returns = np.random.default_rng(0).normal(0, 0.01, 5_000)
    volatility = np.sqrt(np.mean(returns**2))

    horizon = simulate(analysis_of(closes_from(returns), "normal", discount=1))

    ten_days = np.array([2.326348, 2.337803]) * np.sqrt(10)
    assert figures(horizon) == pytest.approx(volatility * np.r_[ten_days, [252**0.5] * 7], rel=0.01)


def test_the_normal_filters_paths_agree_with_ordinary_monte_carlo():
    analysis, paths = analysis_of(BARS, "normal"), 400_000
    shape = 0.5 / (1 - 0.94)
    rate = shape * analysis.table["annualized_volatility"].iloc[-1] ** 2 / 252
    total = 0.0
    for draws in np.random.default_rng(0).standard_t(2 * 0.94 * shape, (10, paths)):
        log_return = draws * np.sqrt(rate / shape)
        total, rate = total + log_return, 0.94 * rate + log_return**2 / 2
    losses = np.sort(-total)

    expected = [losses[-paths // 100], losses[-paths // 40 :].mean()]

    assert figures(simulate(analysis))[:2] == pytest.approx(expected, rel=0.015)


def test_the_adaptive_paths_agree_with_ordinary_monte_carlo():
    bars, count = with_next_close(BARS, -0.04), 100_000
    generator, total = np.random.default_rng(0), 0.0
    paths = analysis_of(bars).forecaster.paths_before(len(bars))
    probabilities = (np.arange(20_000) + 0.5) / 20_000
    draws = np.array([form.quantile(probabilities) for form in paths.forecast.forms])
    for _ in range(10):
        form = generator.choice(len(draws), count, p=paths.forecast.weights)
        log_return = paths.forecast.scale * draws[form, generator.integers(20_000, size=count)]
        total, paths = total + log_return, paths.after(log_return)

    simulated = [simulate(analysis_of(bars, tail=tail)).ten_day_value_at_risk_99 for tail in Tail]

    assert simulated == pytest.approx(np.quantile(total, [0.01, 0.99]) * [-1, 1], rel=0.03)


@pytest.mark.parametrize("model", ["normal", "laplace"])
@pytest.mark.parametrize("discount", [0.7, 0.94])
def test_a_plain_filters_term_structure_does_not_drift(model, discount):
    first, *later = simulate(analysis_of(BARS, model, discount)).term_structure.values()

    assert later == pytest.approx([first] * 6)


@pytest.mark.parametrize("columns", [["close"], ["high", "low", "close"]], ids=["closes", "ranges"])
def test_a_steady_market_is_expected_to_stay_near_its_true_volatility(columns):
    analysis = analysis_of(random_bars(1_500, volatility=0.01)[columns])

    over_a_year = term_structures(analysis, [1_000, 1_500], [252])

    assert over_a_year == pytest.approx(0.01, rel=0.15)


@each_model
def test_the_term_structure_starts_at_the_next_days_forecast(model):
    analysis = analysis_of(BARS, model)

    term_structure = simulate(analysis).term_structure

    assert list(term_structure) == [1, 5, 10, 21, 63, 126, 252]
    assert term_structure[1] == pytest.approx(analysis.forecasts[-1].volatility * np.sqrt(252))


def test_a_year_is_365_days_for_a_market_that_trades_every_day():
    analysis = analysis_of(closes_from(heavy_tailed_returns(400), freq="D"), "laplace")

    assert max(simulate(analysis).term_structure) == 365


def test_after_a_crash_volatility_is_expected_to_subside():
    analysis = analysis_of(with_next_close(random_bars(1_000), -0.15))

    volatilities = list(simulate(analysis).term_structure.values())

    assert volatilities == sorted(volatilities, reverse=True)
    assert volatilities[-1] < 0.7 * volatilities[0]


@each_model
@pytest.mark.parametrize("simple_return", [-0.6, -0.05, 0.02])
def test_what_if_is_the_volatility_that_such_a_day_would_leave(model, simple_return):
    happened = analysis_of(with_next_close(BARS, np.log1p(simple_return)), model)

    imagined = what_if(analysis_of(BARS, model), np.log1p([simple_return])).annualized_volatility[0]

    # A real day would also move the adaptive model's weights.
    tolerance = 0.1 if model == "adaptive" else 1e-9
    assert imagined == pytest.approx(
        happened.table["annualized_volatility"].iloc[-1], rel=tolerance
    )


@each_model
def test_past_ten_day_risk_uses_only_what_was_known_the_evening_before(model):
    then = analysis_of(BARS[:400], model)

    in_warm_up, looking_back = ten_day_value_at_risk(analysis_of(BARS, model), [5, 400])

    assert np.isnan(in_warm_up)
    assert [looking_back] == list(ten_day_value_at_risk(then, [400]))
    assert looking_back == pytest.approx(simulate(then).ten_day_value_at_risk_99, rel=0.06)

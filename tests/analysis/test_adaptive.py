import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats

from tests.support.forecasting import analysis_of, closes_from, with_next_close
from tests.support.prices import random_bars, shared_bars
from volmon.analysis.members import FORMS
from volmon.evaluation.comparison import CLOSE_ONLY_GARCH
from volmon.evaluation.peers import peer_forecasts
from volmon.sources.samples import read_sample

# The best of arch's GARCH-t and skew-t GJR, TARCH and EGARCH, as benchmarks/accuracy.py runs them.
BEST_PEER = {
    "sp500": 3.2994,
    "djia": 3.3023,
    "ftse100": 3.3111,
    "nasdaq": 3.0263,
    "nikkei225": 2.9580,
    "dax": 3.0596,
    "btcusd": 2.0386,
    "gold": 3.1847,
}
INDICES = list(BEST_PEER)[:6]
SCALE_RULES = (1, 0.79, 0.92), (1, 0.85, 0.977), (0.5, 0.79, 0.92), (0, 0.85, 0.977)
# The size of a move on each side of the mode, the probability on the left, and the mode.
SHAPES = (
    (stats.t(10), stats.t(24), 0.55, 0.25),
    (stats.t(6), stats.t(8), 0.5, 0.05),
    (stats.lomax(12), stats.lomax(12), 0.5, 0.05),
)


def form_density(left, right, left_mass, mode):
    """Two halves of one height, whose mean distance from the mode is 1."""

    def half(shape, mass):
        width = mass * shape.pdf(0) / shape.sf(0)
        distance = mass * width * shape.expect(lb=0, conditional=True)
        return distance, lambda z: shape.pdf(z / width) / shape.pdf(0)

    (to_left, on_left), (to_right, on_right) = half(left, left_mass), half(right, 1 - left_mass)
    unit = to_left + to_right
    return lambda z: (
        unit * np.where(z < mode, on_left(unit * (mode - z)), on_right(unit * (z - mode)))
    )


def mean(values, discount):
    return np.average(values, weights=discount ** np.arange(len(values))[::-1])


def log_scores_by_plain_loop(bars):
    """The model as docs/method.md states it, one day at a time."""
    returns, swings, sizes, log_scores = [], [], [], []
    forms, merit = [form_density(*shape) for shape in SHAPES], np.zeros(12)
    for before, bar in itertools.pairwise(bars.itertuples()):
        log_return = np.log(bar.close / before.close)
        if len(returns) >= 20:
            scales = [
                0.5 * max(mean(sizes, fast) - leverage * mean(returns, fast), mean(sizes, fast) / 4)
                + 0.38 * mean(sizes, medium)
                + 0.1 * mean(sizes, 0.9995)
                + 0.3 * abs(mean(returns, 0.98))
                for leverage, fast, medium in SCALE_RULES
            ]
            scales = np.maximum(scales, 0.15 * mean(sizes, 0.9995))
            densities = np.ravel([form(log_return / scales) / scales for form in forms])
            log_scores.append(np.log(np.average(densities, weights=np.exp(merit / 2))))
            merit = 0.998 * merit + np.maximum(np.log(densities / densities.max()), -2)
        true_range = np.log(max(bar.high, before.close) / min(bar.low, before.close))
        returns.append(log_return)
        swings.append((true_range + np.log(bar.high / bar.low)) / 2 - 0.2 * abs(log_return))
        sizes.append(swings[-1] * mean(np.abs(returns), 0.996) / mean(swings, 0.996))
    return log_scores


@pytest.fixture(scope="module")
def scored_days():
    return {name: analysis_of(shared_bars(name)["1990":]).table.iloc[1001:] for name in BEST_PEER}


def test_the_vectorised_model_equals_a_plain_loop():
    bars = random_bars(120)
    bars.iloc[70:] *= 0.9

    log_scores = analysis_of(bars).table["log_score"].dropna()

    assert list(log_scores) == pytest.approx(log_scores_by_plain_loop(bars), rel=1e-7)


@pytest.mark.parametrize("form", FORMS)
def test_a_members_scale_is_its_mean_distance_from_the_mode(form):
    z = np.linspace(0, 200, 200_001)

    distance = z * (form.density(form.mode - z) + form.density(form.mode + z))

    assert integrate.simpson(distance, x=z) == pytest.approx(1, rel=1e-6)


@pytest.mark.parametrize("sample", ["sample:sp500", "sample:nasdaq"])
def test_it_beats_the_best_garch_on_the_bundled_samples(sample):
    analysis = analysis_of(read_sample(sample)["2004":"2011"])

    peers = peer_forecasts(analysis.bars.frame, CLOSE_ONLY_GARCH).values()

    leads = [(analysis.table["log_score"] - peer.table["log_score"]).mean() for peer in peers]
    assert min(leads) > 0.005


def test_it_beats_the_best_garch_on_every_market(scored_days):
    lead = {name: days["log_score"].mean() - BEST_PEER[name] for name, days in scored_days.items()}

    assert min(lead.values()) > 0
    assert np.mean([lead[name] for name in INDICES]) > 0.019


def test_it_beats_the_best_garch_from_closes_alone(scored_days):
    def lead(name):
        closes = shared_bars(name).loc["1990":, ["close"]]
        days = scored_days[name].index
        return analysis_of(closes).table["log_score"].reindex(days).mean() - BEST_PEER[name]

    assert np.mean([lead(name) for name in INDICES]) > 0.006


def test_each_tail_is_passed_on_one_day_in_a_hundred(scored_days):
    breaches = [(days["pit"] < 0.01).mean() for days in scored_days.values()]
    rallies = [(scored_days[name]["pit"] > 0.99).mean() for name in INDICES]

    assert 0.009 < np.mean(breaches) < 0.011
    assert 0.007 < min(breaches) < max(breaches) < 0.014
    assert 0.008 < np.mean(rallies) < 0.012


def test_the_90_percent_interval_holds_that_share_of_realized_volatilities(scored_days):
    realized = shared_bars("sp500_realized_variance")["rv5"]
    table = scored_days["sp500"]
    with_night = (
        realized * (table["log_return"].reindex(realized.index) ** 2).mean() / realized.mean()
    )
    evening_before = table.shift().reindex(realized.index)

    inside = np.sqrt(252 * with_night).between(
        evening_before["annualized_volatility_low"], evening_before["annualized_volatility_high"]
    )

    assert 0.87 < inside.mean() < 0.93


def test_an_index_learns_that_falls_matter_more_and_bitcoin_that_its_tails_are_heavy():
    index, bitcoin = analysis_of(shared_bars("sp500")), analysis_of(shared_bars("btcusd"))

    assert "% reacts to falls" in index.weights_in_words
    assert "% Laplace tails" in bitcoin.weights_in_words
    assert sum(w for trait, w in index.weights.items() if "tails" in trait) == pytest.approx(1)


def test_an_absurd_day_is_scored_in_full_but_teaches_no_more_than_the_cap():
    bars = random_bars(300)[["close"]]

    bad, absurd = (analysis_of(with_next_close(bars, move)).table.iloc[-1] for move in (-0.5, -2))

    assert absurd["log_score"] < bad["log_score"] - 5
    assert absurd["annualized_volatility"] == bad["annualized_volatility"]


def test_a_huge_rise_out_of_a_calm_does_not_lower_volatility():
    bars = read_sample("sample:sp500")[:"2007-05-15"].copy()
    bars.loc["2007-05-15", ["high", "close"]] *= 1.08

    before, after = analysis_of(bars).table["annualized_volatility"].iloc[-2:]

    assert after > before


def test_absurd_days_are_forgotten_within_half_a_year():
    returns = np.random.default_rng(0).normal(0, 0.01, 1_130)
    damaged = returns.copy()
    damaged[1_000:1_002] = -2, 2

    clean, recovered = (
        analysis_of(closes_from(each)).table["annualized_volatility"].iloc[-1]
        for each in (returns, damaged)
    )

    assert recovered == pytest.approx(clean, rel=0.1)


def test_gaining_ranges_part_way_does_not_move_the_scale_of_volatility():
    bars = random_bars(2_000)
    bars.loc[: bars.index[999], ["open", "high", "low"]] = np.nan

    volatility = analysis_of(bars).table["forecast_volatility"]

    by_half = pd.Series([volatility[100:1_000].mean(), volatility[1_000:].mean()])
    assert by_half.between(0.0095, 0.011).all()

import itertools
from datetime import date

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats

from tests.support.forecasting import analysis_of, closes_from
from tests.support.prices import random_bars, shared_bars, shared_path
from volmon.analysis.daily import analyze_market
from volmon.analysis.members import named_forms
from volmon.evaluation.comparison import CLOSE_ONLY_GARCH
from volmon.evaluation.coverage import judge_expected_shortfall
from volmon.evaluation.peers import peer_forecasts
from volmon.market.calendars import get_calendar
from volmon.market.kinds import SeriesKind
from volmon.prices.checks.check import check_bars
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
# Leverage, and the fast and the medium discount.
RULES = (
    (1.25, 0.75, 0.88),
    (1.25, 0.88, 0.975),
    (0.25, 0.75, 0.88),
    (0, 0.88, 0.975),
    (-1, 0.75, 0.88),
)
# The size of a move on each side of the mode, the probability on the left, and the mode.
SHAPES = (
    (stats.t(30), stats.t(30), 0.525, 0.1),
    (stats.t(4), stats.t(4), 0.5, 0.05),
    (stats.lomax(8), stats.lomax(8), 0.5, 0.05),
    (stats.t(6), stats.t(30), 0.55, 0.3),
    (stats.t(10), stats.t(4), 0.4, -0.4),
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


def scale_by_rule(returns, sizes, recent_sizes, leverage, fast, medium):
    rallies = np.sign(leverage) * np.array(returns)
    calming = np.minimum(rallies, np.maximum(6 * np.array(recent_sizes) - rallies, 0))
    reaction = mean(sizes, fast) - abs(leverage) * mean(calming, fast)
    return (
        0.45 * max(reaction, mean(sizes, fast) / 4)
        + 0.4 * mean(sizes, medium)
        + 0.1 * mean(sizes, 0.9995)
        + 0.5 * abs(mean(returns, 0.99))
    )


def log_scores_by_plain_loop(bars):
    """The model as docs/method.md states it, one day at a time."""
    forms = [form_density(*shape) for shape in SHAPES]
    returns, swings, sizes, recent_sizes, log_scores = [], [], [], [], []
    rule_lags, form_lags = np.zeros((2, 5))
    aftershock = 1.0
    calibration, reopening = np.zeros((2, 2))  # the sum of ratios, and their number
    for before, bar in itertools.pairwise(bars.itertuples()):
        log_return = np.log(bar.close / before.close)
        closed = len(pd.bdate_range(before.Index, bar.Index)) - 2
        if len(returns) >= 20:
            scales = np.array(
                [scale_by_rule(returns, sizes, recent_sizes, *rule) for rule in RULES]
            )
            pooled = np.average(scales, weights=np.exp(-0.4 * rule_lags))
            c, h = (
                (500 + calibration[0]) / (500 + calibration[1]),
                (20 + reopening[0]) / (20 + reopening[1]),
            )
            prior_widening = np.sqrt(1 + 0.4 * closed)
            scale = pooled * c * (max(prior_widening * h, 1) if closed else 1)
            scale, aftershock = scale * aftershock, np.clip(abs(log_return) / scale / 4, 1, 1.5)
            densities = np.array([form(log_return / scale) / scale for form in forms])
            log_scores.append(np.log(np.average(densities, weights=np.exp(-0.4 * form_lags))))

            by_rule = stats.laplace(scale=scales * prior_widening).logpdf(log_return)
            rule_lags = 0.997 * rule_lags + np.minimum(by_rule.max() - by_rule, 2)
            form_lags = 0.997 * form_lags + np.minimum(np.log(densities.max() / densities), 2)
            ratio = abs(log_return) / (pooled * prior_widening)
            calibration = 0.99 * calibration + [min(ratio, 8), 1]
            reopening = 0.9995 * reopening + ([min(ratio / c, 8), 1] if closed else 0)
        true_range = np.log(max(bar.high, before.close) / min(bar.low, before.close))
        recent_sizes.append(mean(sizes, 0.975) if sizes else 0)
        returns.append(log_return)
        swings.append((true_range + np.log(bar.high / bar.low)) / 2 - abs(log_return) / 3)
        size = swings[-1] * mean(np.abs(returns), 0.996) / mean(swings, 0.996)
        sizes.append(max(size, 0.4 * abs(log_return)))
    return log_scores


@pytest.fixture(scope="module")
def analyses():
    return {name: analysis_of(shared_bars(name)["1990":]) for name in BEST_PEER}


@pytest.fixture(scope="module")
def scored_days(analyses):
    return {name: analysis.table.iloc[1001:] for name, analysis in analyses.items()}


def tails_passed(pit, tail=0.01):
    return (pit < tail).mean(), (pit > 1 - tail).mean()


def test_the_vectorised_model_equals_a_plain_loop():
    bars = random_bars(90)
    bars.iloc[50:] *= 0.9
    bars.iloc[70:] *= 1.04
    bars = bars.drop(bars.index[[30, 40, 41, 60]])
    bars.index -= pd.Timedelta(weeks=1500)  # to before any announcement

    log_scores = analysis_of(bars).table["log_score"].dropna()

    assert list(log_scores) == pytest.approx(log_scores_by_plain_loop(bars), rel=1e-7)


@pytest.mark.parametrize("form", named_forms().values())
def test_a_members_scale_is_its_mean_distance_from_the_mode(form):
    z = np.sinh(np.linspace(0, 9, 20_001))

    distance = z * (form.density(form.mode - z) + form.density(form.mode + z))

    assert integrate.simpson(distance, x=z) == pytest.approx(1, rel=1e-6)


def test_it_beats_the_best_garch_on_the_bundled_samples():
    analysis = analysis_of(read_sample("sample:sp500")["2004":"2011"])

    peers = peer_forecasts(analysis.bars.frame, CLOSE_ONLY_GARCH).values()

    leads = [(analysis.table["log_score"] - peer.table["log_score"]).mean() for peer in peers]
    assert min(leads) > 0.005


def test_it_beats_the_best_garch_on_every_market(scored_days):
    lead = {name: days["log_score"].mean() - BEST_PEER[name] for name, days in scored_days.items()}

    assert min(lead.values()) > 0
    assert np.mean([lead[name] for name in INDICES]) > 0.0225


def test_it_beats_the_best_garch_from_closes_alone(scored_days):
    def lead(name):
        closes = shared_bars(name).loc["1990":, ["close"]]
        days = scored_days[name].index
        return analysis_of(closes).table["log_score"].reindex(days).mean() - BEST_PEER[name]

    assert np.mean([lead(name) for name in INDICES]) > 0.009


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
    assert bitcoin.weights["Laplace tails"] + bitcoin.weights["heavy tails"] > 0.9
    assert sum(w for trait, w in index.weights.items() if "tails" in trait) == pytest.approx(1)


@pytest.mark.parametrize("name", INDICES)
def test_expected_shortfall_is_not_understated(analyses, name):
    days = analyses[name].table.iloc[1001:]
    value_at_risk = analyses[name].forecasts[1001:-1].value_at_risk(0.975)

    z2 = judge_expected_shortfall(
        days["log_return"].to_numpy(), value_at_risk, days["expected_shortfall_975"].to_numpy()
    )

    assert not z2.understated


def test_the_day_after_a_holiday_is_as_well_covered_as_any(scored_days):
    def after(days, least_closed):
        dates = days.index.to_numpy("M8[D]")
        return days.iloc[1:][np.busday_count(dates[:-1], dates[1:]) > least_closed]

    holiday, longer = (
        pd.concat(after(scored_days[name], closed) for name in INDICES) for closed in (1, 2)
    )

    assert max(tails_passed(holiday["pit"])) < 0.015
    assert max(tails_passed(longer["pit"])) < 0.025
    assert (holiday["shock"] != "").mean() * 252 < 5


def test_a_calendar_widens_the_forecast_on_the_eve_of_a_holiday():
    calendar = get_calendar("XNYS")
    sessions = calendar.sessions(date(2015, 1, 2), date(2015, 4, 6))  # to the day after Easter
    bars = random_bars(len(sessions)).set_axis(sessions)

    eve, unaware = analysis_of(bars[:-1], calendar=calendar), analysis_of(bars[:-1])

    reopened = analysis_of(bars, calendar=calendar).table.iloc[-1]
    assert eve.forecasts[-1].value_at_risk(0.99) == pytest.approx(reopened["value_at_risk_99"])
    assert eve.forecasts[-1].volatility > 1.1 * unaware.forecasts[-1].volatility
    assert eve.next_volatility == unaware.next_volatility


def test_shares_have_heavy_enough_tails_even_after_a_large_rise():
    names = [path.stem for path in shared_path("prices/stocks").glob("*.csv")]
    days = pd.concat(analysis_of(shared_bars(f"stocks/{name}")).table.iloc[1001:] for name in names)

    after_rise = (days["log_return"] > 3 * days["forecast_volatility"]).shift(fill_value=False)

    assert np.mean(tails_passed(days["pit"], 0.001)) < 0.0017
    assert tails_passed(days["pit"][after_rise])[1] < 0.04


def test_a_volatility_index_learns_that_it_jumps_upward():
    vix = analysis_of(shared_bars("vix"))

    assert max(tails_passed(vix.table["pit"].iloc[1001:])) < 0.015
    assert vix.weights["reacts to rises"] > vix.weights["reacts to falls"]


@pytest.mark.parametrize("name", ["us10y", "de10y"])
def test_a_yields_changes_are_calibrated_and_keep_the_budget(name):
    bars = check_bars(shared_bars(f"yields/{name}"), kind=SeriesKind.RATE)

    days = analyze_market(bars).table.dropna(subset="pit")

    assert all(0.005 < share < 0.015 for share in tails_passed(days["pit"]))
    assert 1.5 < (days["shock"] != "").mean() * 252 < 4.5


def test_a_rates_figures_do_not_depend_on_where_its_zero_is():
    bars = random_bars(300) / 100

    above, below = (
        analyze_market(check_bars(each, kind=SeriesKind.RATE)).table for each in (bars, bars - 1)
    )

    pd.testing.assert_frame_equal(above.drop(columns="close"), below.drop(columns="close"))


@pytest.mark.parametrize("jump", [-0.15, 0.15])
@pytest.mark.parametrize("seed", range(5))
def test_when_a_peg_breaks_the_forecast_lets_go_of_it(jump, seed):
    noise = np.random.default_rng(seed).normal(size=1_060)

    table = analysis_of(closes_from([*2e-5 * noise[:1_000], jump, *0.01 * noise[1_000:]])).table

    assert table["annualized_volatility"].iloc[1_001] > 0.16
    assert table["breach"].iloc[1_002:1_022].sum() <= 3
    assert (table["shock"].iloc[1_002:] != "").mean() < 0.25
    assert 0.08 < table["annualized_volatility"].iloc[-1] < 0.32


def test_a_gap_up_after_a_slide_raises_volatility():
    path = shared_path("price-files/reported/gap_up_lowers_volatility.csv")
    bars = pd.read_csv(path, index_col=0, parse_dates=True).rename(columns=str.lower)

    shock = analysis_of(bars).shocks[-1]

    assert shock.severity == "extreme"
    assert shock.volatility_after > 1.1 * shock.volatility_before


def test_a_huge_rise_out_of_a_calm_does_not_lower_volatility():
    bars = read_sample("sample:sp500")[:"2007-05-15"].copy()
    bars.loc["2007-05-15", ["high", "close"]] *= 1.08

    before, after = analysis_of(bars).table["annualized_volatility"].iloc[-2:]

    assert after > before


def test_absurd_days_are_forgotten_within_half_a_year():
    returns = np.random.default_rng(0).normal(0, 0.01, 1_130)
    damaged = returns.copy()
    damaged[[1_000, 1_003]] = -0.9, 0.8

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

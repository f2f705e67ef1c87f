from datetime import date

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.forecasting import MODELS, analysis_of, closes_from, with_next_close
from tests.support.prices import random_bars, shared_bars
from volmon.analysis.shocks import count_earlier_higher, rarity_in_days
from volmon.errors import InputError

LEHMAN, FLASH_CRASH = date(2008, 9, 15), date(2010, 5, 6)
FAMOUS = {"sp500": {LEHMAN, FLASH_CRASH}, "djia": {LEHMAN, FLASH_CRASH}, "ftse100": {LEHMAN}}


def per_year(flagged):
    return flagged.sum() / ((flagged.index[-1] - flagged.index[0]).days / 365.25)


def shocks_by_day(bars):
    return {shock.day: shock for shock in analysis_of(bars).shocks}


@given(
    st.lists(st.integers(0, 9), min_size=1, max_size=30),
    st.integers(1, 10),
    st.sampled_from([0.5, 0.999]),
)
def test_counting_earlier_higher_values_equals_a_double_loop(pattern, repeats, discount):
    values = pattern * repeats
    expected = [
        sum(discount ** (day - past) for past in range(day) if values[past] > value)
        for day, value in enumerate(values)
    ]

    assert list(count_earlier_higher(np.array(values, float), discount)) == pytest.approx(expected)


def test_rarity_is_earlier_days_over_earlier_higher_scores_with_a_prior_of_100_days():
    days = 100 + 0.999**3 + 0.999
    higher = 100 * (3 / 252) * 1.5**-4.5 + 0.999**3

    rarity = rarity_in_days(np.array([2.0, np.nan, 0.0, 1.5]))

    assert rarity[-1] == pytest.approx(days / higher)
    assert np.isnan(rarity[1])
    assert rarity[2] == pytest.approx(1)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("name", FAMOUS)
def test_lehman_and_the_flash_crash_are_flagged_at_about_three_alerts_a_year(name, model):
    analysis = analysis_of(shared_bars(name), model)

    assert FAMOUS[name] <= {shock.day for shock in analysis.shocks}
    assert 2 < per_year(analysis.table.loc["1996":, "shock"] != "") < 4.5


@pytest.mark.parametrize("shocks_per_year", [1, 3, 12])
@pytest.mark.parametrize("ranges_from", ["1900", "2018", "2100"])
@pytest.mark.parametrize("name", ["btcusd", "gold", "eurusd", "dax"])
def test_each_market_keeps_its_budget_with_or_without_ranges(name, ranges_from, shocks_per_year):
    bars = shared_bars(name)
    bars.loc[bars.index < ranges_from, ["open", "high", "low"]] = np.nan

    analysis = analysis_of(bars, shocks_per_year=shocks_per_year)

    years = (analysis.last_day - bars.index[0].date()).days / 365.25
    assert len(analysis.shocks) / years == pytest.approx(shocks_per_year, rel=0.5)


def test_an_extreme_shock_is_rarer_than_once_in_two_years():
    table = analysis_of(shared_bars("sp500")).table

    assert (table["shock"] == "extreme").equals(table["shock_rarity_days"] > 2 * 252)
    assert 0.25 < per_year(table["shock"] == "extreme") < 0.75


def test_shocks_say_how_they_moved_and_when_it_last_happened():
    shocks = shocks_by_day(shared_bars("sp500"))
    lehman, flash_crash, black_monday = (
        shocks[day] for day in (LEHMAN, FLASH_CRASH, date(1987, 10, 19))
    )

    assert not lehman.within_day
    assert lehman.largest_since == date(2001, 9, 17)
    assert lehman.rarity_words == f"one day in {round(lehman.rarity_days, -1):.0f}"
    assert lehman.volatility_after > 1.2 * lehman.volatility_before
    assert flash_crash.within_day
    assert np.expm1([flash_crash.move, flash_crash.log_return]) == pytest.approx(
        [-0.086, -0.032], abs=0.001
    )
    assert black_monday.severity == "extreme"
    assert black_monday.largest_since is None
    assert black_monday.rarity_words.startswith("the most extreme since")


@pytest.mark.parametrize("start", ["1900", "1990", "1999"])
def test_the_worst_closes_inside_a_crisis_are_shocks_without_dwarfing_later_ones(start):
    shock = analysis_of(shared_bars("sp500")[start:]).table["shock"]

    assert shock["2010-05-06"] == "extreme"
    assert "" not in {shock["2008-10-09"], shock["2008-11-20"]}
    assert shock["2020-03-12"] == shock["2025-04-09"] == "extreme"


@pytest.mark.parametrize("start", ["1990", "2017-06"])
def test_a_sudden_fall_in_the_calm_after_a_crisis_is_a_shock(start):
    table = analysis_of(shared_bars("sp500")[start:"2020-06"]).table

    assert table.loc["2020-06-11", "shock"]


def test_the_swiss_francs_jump_is_extreme():
    assert shocks_by_day(shared_bars("eurchf"))[date(2015, 1, 15)].severity == "extreme"


def test_a_rally_is_a_shock_and_claims_no_rarity_beyond_the_history():
    rally = analysis_of(with_next_close(random_bars(300), 0.1)).shocks[-1]

    assert rally.move == pytest.approx(0.1)
    assert rally.rarity_words == "the most extreme since the history began on 2001-01-01"


def test_a_shock_looks_back_past_smaller_and_opposite_moves():
    returns = np.random.default_rng(0).normal(0, 0.01, 1_500)
    returns[[100, 700, 900, -1]] = -0.2, -0.1, 0.16, -0.15
    bars = closes_from(returns)

    shock = analysis_of(bars).shocks[-1]

    assert shock.largest_since == bars.index[101].date()


@pytest.mark.parametrize("shocks_per_year", [0, -1, 51, np.nan])
def test_an_impossible_budget_is_refused(shocks_per_year):
    with pytest.raises(InputError, match="shocks_per_year must be"):
        analysis_of(random_bars(50), shocks_per_year=shocks_per_year)

from itertools import groupby

import numpy as np
import pytest
from scipy import stats

from tests.support.linked_markets import analysis_of, noise
from tests.support.prices import shared_bars
from volmon.analysis.daily import analyze_market
from volmon.analysis.regime import REGIMES, classify_regimes
from volmon.prices.checks.check import check_bars


def regimes_after_ordinary_years(*later):
    """`later` are multiples of the usual scale."""
    scale = 0.01 * np.array([*[1.0] * 2000, *later])
    return [REGIMES[place] for place in classify_regimes(scale, np.isnan(scale))[2000:]]


def test_the_percentile_is_the_rank_among_the_days_so_far():
    analysis = analysis_of(noise(300, seed=0))
    volatility = analysis.table["annualized_volatility"].dropna()

    for day in volatility.index[-50:]:
        expected = stats.percentileofscore(volatility[:day], volatility[day], kind="mean")
        assert analysis.regime["percentile"][day] == pytest.approx(expected / 100)


def test_the_same_volatility_keeps_whichever_regime_it_finds():
    regimes = regimes_after_ordinary_years(1, 1.3, 1.5, 1.3, 1, 0.75, 0.6, 0.75)

    assert regimes == ["normal"] * 2 + ["elevated"] * 2 + ["normal"] * 2 + ["calm"] * 2


def test_a_crisis_outlasts_a_short_lull_and_ends_with_a_longer_one():
    regimes = regimes_after_ordinary_years(*[4] * 10, 1, 1, 2.4, *[1] * 4)

    assert regimes[:14] == ["crisis"] * 14
    assert regimes[-1] == "normal"


def test_a_record_that_is_not_far_above_usual_is_only_elevated():
    assert regimes_after_ordinary_years(2.4) == ["elevated"]


def test_a_lasting_rise_in_volatility_becomes_the_usual():
    assert regimes_after_ordinary_years(*[3] * 500)[-1] == "elevated"


@pytest.mark.parametrize("seed", range(5))
def test_a_young_history_has_no_regime_while_provisional_and_then_no_crisis(seed):
    regime = analysis_of(noise(400, seed)).regime

    assert set(regime["regime"].iloc[:249]) == {""}
    assert regime["percentile"].iloc[:249].isna().all()
    assert set(regime["regime"].iloc[249:]) <= {"calm", "normal", "elevated"}


def test_a_shock_raises_the_chance_of_another_and_time_lowers_it():
    returns = 0.01 * np.sign(noise(900, seed=3))
    returns.iloc[800] = -0.08

    chance = analysis_of(returns).regime["shock_chance"]

    at_budget = 1 - np.exp(-5 * 3 / 252)
    assert chance.iloc[799] < at_budget < chance.iloc[800] / 2
    assert chance.iloc[-1] == pytest.approx(chance.iloc[799], rel=0.05)


def table_of(name, start="1900"):
    return analyze_market(check_bars(shared_bars(name)[start:])).table


def test_real_crises_are_called_and_are_rare_and_never_quiet():
    shares, emails_a_year = [], []
    for name in ("sp500", "djia", "nasdaq", "ftse100", "dax", "nikkei225"):
        table = table_of(name)
        crisis = table["regime"] == "crisis"
        shares.append(crisis.mean())

        assert crisis["2008-10-10":"2008-11-28"].all()
        assert crisis["2020-03-12":"2020-03-31"].all()
        assert table["annualized_volatility"][crisis].min() > 0.14
        emails_a_year.append(2 * sum(inside for inside, _ in groupby(crisis)) / (len(crisis) / 252))

    assert np.mean(shares) < 0.07
    assert np.mean(emails_a_year) < 1.5  # half the budget of shocks


def test_the_regime_hardly_depends_on_where_the_file_starts():
    whole, recent = (table_of("sp500", start)["regime"]["2005":] for start in ("1900", "1990"))

    assert (whole == recent).mean() > 0.98

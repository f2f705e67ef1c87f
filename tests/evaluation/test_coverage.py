"""Expected values are MathWorks' published examples, and Acerbi and Szekely's thresholds."""

import numpy as np
import pytest
from arch.univariate import backtest
from scipy import stats

from volmon.evaluation.coverage import (
    judge_expected_shortfall,
    judge_value_at_risk,
    z2_p_value,
    z2_threshold,
)


def coverage(days, breaches, tail, pairs=0):
    """Of isolated breaches, but for `pairs` that fall on consecutive days."""
    returns = np.zeros(days)
    returns[1 + 4 * np.arange(breaches - pairs)] = -2
    returns[2 + 4 * np.arange(pairs)] = -2
    return judge_value_at_risk(returns, np.ones(days), tail)


def test_the_three_coverage_tests_match_the_published_example():
    found = coverage(1043, 57, 0.05, pairs=4)

    assert found.breaches == 57
    assert found.kupiec_p == pytest.approx(0.49694, abs=1e-5)
    assert found.independence_p == pytest.approx(0.61104, abs=1e-5)
    assert found.conditional_coverage_p == pytest.approx(0.69763, abs=1e-5)
    assert found.chance_of_as_many == pytest.approx(0.26396, abs=1e-5)


@pytest.mark.parametrize(
    ("days", "breaches", "tail", "kupiec", "conditional"),
    [(500, 10, 0.01, 0.048, 0.115), (312, 5, 0.01, 0.325, 0.568), (250, 17, 0.05, 0.215, 0.133)],
)
def test_further_published_p_values_are_reproduced(days, breaches, tail, kupiec, conditional):
    found = coverage(days, breaches, tail)

    assert found.kupiec_p == pytest.approx(kupiec, abs=5e-4)
    assert found.conditional_coverage_p == pytest.approx(conditional, abs=5e-4)


def test_a_long_sample_does_not_underflow():
    assert coverage(4523, 253, 0.05).kupiec_p == pytest.approx(0.072002, abs=1e-6)


def test_kupiec_accepts_5_to_16_breaches_in_1000_days():
    found = [coverage(1000, breaches, 0.01) for breaches in range(20)]

    assert [one.breaches for one in found if one.too_few] == [0, 1, 2, 3, 4]
    assert [one.breaches for one in found if one.too_many] == [17, 18, 19]


def test_breaches_in_pairs_are_clustered():
    assert coverage(1000, 10, 0.01, pairs=5).clustered
    assert not coverage(1000, 10, 0.01).clustered


def test_a_loss_equal_to_the_value_at_risk_is_no_breach():
    assert judge_value_at_risk(np.full(10, -1.0), np.ones(10)).breaches == 0


def test_a_short_window_gets_the_exact_chance_and_no_approximate_test():
    found = coverage(85, 4, 0.01)

    assert (found.kupiec_p, found.independence_p, found.conditional_coverage_p) == (None,) * 3
    assert found.chance_of_as_many == pytest.approx(stats.binom.sf(3, 85, 0.01))
    assert found.too_many
    assert judge_expected_shortfall(np.zeros(85), np.ones(85), np.ones(85)) is None


def test_z2_matches_the_worked_example():
    returns = np.zeros(250)
    returns[:6] = [-2.1, -2.4, -2.9, -3.5, -2.2, -4.0]

    test = judge_expected_shortfall(returns, np.full(250, 2.0), np.full(250, 2.5))

    assert test.z2 == pytest.approx(-0.0944)
    assert not test.understated


@pytest.mark.parametrize(
    ("days", "significance", "published"),
    [(250, 0.05, -0.70), (1966, 0.05, -0.240), (1966, 0.01, -0.34639)],
)
def test_the_z2_threshold_follows_the_length_of_the_sample(days, significance, published):
    assert z2_threshold(days, significance) == pytest.approx(published, abs=0.005)


def test_the_z2_p_value_matches_the_published_example():
    assert z2_p_value(-0.38265, 1966) == pytest.approx(0.0054, abs=5e-4)


def test_z2_rejects_a_shortfall_that_is_a_tenth_too_small():
    returns = np.random.default_rng(0).normal(size=4000)
    value_at_risk, shortfall = np.full(4000, 1.959964), np.full(4000, 2.337803)

    assert not judge_expected_shortfall(returns, value_at_risk, shortfall).understated
    assert judge_expected_shortfall(returns, 0.9 * value_at_risk, 0.9 * shortfall).understated


@pytest.mark.parametrize("rate", [0, 0.004, 0.03, 0.3, 1])
def test_christoffersens_tests_match_archs(rate):
    returns, limits = -2.0 * (np.random.default_rng(3).random(600) < rate), np.ones(600)

    found = judge_value_at_risk(returns, limits)

    both = backtest.christoffersen_conditional_coverage(returns, limits, 0.01)
    spacing = backtest.christoffersen_independence(returns, limits)
    assert found.independence_p == pytest.approx(spacing.pval, abs=1e-6)
    assert found.conditional_coverage_p == pytest.approx(both.pval, rel=1e-6)

import numpy as np
import pytest
from scipy import stats

from volmon.bayes import Normal, track_slope
from volmon.bayes.regression import regress_after


def test_the_slope_equals_a_plain_loop_with_missing_days():
    generator = np.random.default_rng(0)
    x, y, precision = generator.normal(size=100), generator.normal(size=100), generator.random(100)
    x[5], y[20], precision[30] = np.nan, np.nan, np.nan

    belief = track_slope(x, y, precision, Normal(0.3, 2.0), discount=0.95)

    mean, certainty = 0.3, 2.0
    for day in range(100):
        certainty *= 0.95
        if day not in (5, 20, 30):
            certainty += precision[day] * x[day] ** 2
            mean += precision[day] * x[day] / certainty * (y[day] - mean * x[day])
        assert (belief.mean[day], belief.precision[day]) == pytest.approx((mean, certainty))


def test_the_interval_is_the_normal_one():
    assert Normal(1.0, 4.0).interval() == pytest.approx(stats.norm(1, 0.5).interval(0.9))


def test_several_variables_match_weighted_least_squares_on_the_days_so_far():
    generator = np.random.default_rng(1)
    x, precision = generator.normal(size=(2, 300)), generator.random(300)
    y = 0.5 * x[0] - x[1] + generator.normal(size=300)
    x[0, 10] = np.nan
    kept = np.delete(np.arange(201), 10)
    ages = 0.99 ** (200 - kept)
    root = np.sqrt(ages * precision[kept])
    expected, (residual,), *_ = np.linalg.lstsq((x[:, kept] * root).T, y[kept] * root)

    fit = regress_after(np.array([200]), x, y, precision, discount=0.99)

    assert fit.coefficients[0] == pytest.approx(expected)
    assert fit.noise[0] == pytest.approx(residual / ages.sum())
    assert fit.explained_share[0] == pytest.approx(1 - residual / np.sum((y[kept] * root) ** 2))
    assert fit.observations[0] == 200


def test_a_variable_that_never_moves_gets_no_coefficient():
    x = np.array([[1.0, 2, 3], [0, 0, 0]])

    fit = regress_after(np.array([2]), x, 2 * x[0], np.ones(3), discount=1)

    assert fit.coefficients[0] == pytest.approx([2, 0])

import numpy as np
import pytest

from volmon.bayes.wishart import (
    expect_given,
    learn_wishart,
    track_correlations,
    track_sum_variance,
)


def looped_correlations(values, discount, unseen):
    """Before each day, and after the last."""
    scatter, matrices = 5 * np.eye(values.shape[1]), []
    for z, variance in zip([*values, values[0]], [*unseen, unseen[0]], strict=True):
        spread = np.sqrt(np.diag(scatter))
        matrices.append(scatter / np.outer(spread, spread))
        scatter = discount * scatter + np.outer(z, z) + np.diag(variance)
    return np.array(matrices)


@pytest.mark.parametrize("days", [1, 127, 128, 256, 300])
@pytest.mark.parametrize("discount", [0.94, 0.997])
def test_blocks_of_days_equal_a_plain_loop(days, discount):
    generator = np.random.default_rng(days)
    values = generator.normal(size=(days, 4)) + generator.normal(size=(days, 1))
    unseen = generator.random((days, 4)) * (generator.random((days, 1)) < 0.1)
    sizes = generator.normal(size=(2, days + 1, 4)) * (generator.random((2, days + 1, 1)) < 0.7)
    first, second = np.array([0, 3]), np.array([1, 2])

    expected = looped_correlations(values, discount, unseen)

    variance = np.einsum("kti,tij,ktj->kt", sizes, expected, sizes)
    seen = np.tile(np.arange(days + 1), 2)
    tracked = track_sum_variance(values, sizes.reshape(-1, 4), seen, discount, unseen)
    assert tracked == pytest.approx(variance.ravel())
    assert learn_wishart(values, discount, unseen).correlation == pytest.approx(expected[-1])
    tracked = track_correlations(values, first, second, discount, unseen)
    assert tracked == pytest.approx(expected[1:, first, second])


def test_a_series_unseen_for_decades_is_uncorrelated():
    values = np.zeros((13_000, 2))
    values[:, 0] = 1.0

    variance = track_sum_variance(
        values, np.ones((1, 2)), np.array([13_000]), 0.94, np.zeros_like(values)
    )

    assert variance[0] == pytest.approx(2)


def test_the_expected_value_is_the_regression_on_the_known_ones():
    generator = np.random.default_rng(0)
    values = generator.multivariate_normal([0, 0], [[1, 0.8], [0.8, 1]], 20_000)

    expected, unexplained = expect_given(
        learn_wishart(values, 1.0), np.array([0]), np.array([[-2.0]])
    )

    assert expected[0, 1] == pytest.approx(-1.6, abs=0.02)
    assert unexplained[1] == pytest.approx(0.36, abs=0.02)


def test_more_series_than_days_can_still_be_inverted():
    values = np.random.default_rng(0).normal(size=(2000, 1)) * np.ones(100)

    expected, _ = expect_given(learn_wishart(values, 0.9), np.arange(99), np.ones((1, 99)))

    assert expected[0, 99] == pytest.approx(1, abs=0.1)

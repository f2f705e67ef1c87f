from itertools import pairwise

import numpy as np
import pytest
from scipy import integrate, stats

from volmon.bayes import CompoundGamma, DoubleLomax, Mixture, StudentT, TwoPiece
from volmon.errors import InputError

SKEWED = TwoPiece(StudentT(6, 1.3), StudentT(24, 0.9), mode=0.25)
FORMS = (SKEWED, DoubleLomax(12, 10.0))
DISTRIBUTIONS = {
    "student, even degrees": StudentT(10, 0.8),
    "student, any degrees": StudentT(5.3, 0.8),
    "double lomax": DoubleLomax(7.5, 6.0),
    "compound gamma": CompoundGamma(2.5, shape=8.0, scale=3.0),
    "two piece": SKEWED,
    "two piece, scaled": SKEWED.scaled(2.0),
    "mixture": Mixture(FORMS, 2.0, np.array([0.3, 0.7])),
    "mixture, mirrored": Mixture(FORMS, 2.0, np.array([0.3, 0.7])).mirrored(),
}
each_distribution = pytest.mark.parametrize(
    "distribution", DISTRIBUTIONS.values(), ids=DISTRIBUTIONS
)


def integral(distribution, power, up_to=np.inf):
    """Of `x^power` times the density, in pieces that end at each kink."""
    ends = [-np.inf, *(kink for kink in (-0.5, 0, 0.25, 0.5) if kink < up_to), up_to]
    starts, stops = np.transpose(list(pairwise(ends)))
    with np.errstate(all="ignore"):  # the rule probes points close to infinity
        pieces = integrate.tanhsinh(
            lambda x: x**power * distribution.density(x), starts, stops, atol=1e-12
        )
    return pieces.integral.sum()


@each_distribution
def test_the_density_integrates_to_one(distribution):
    assert integral(distribution, 0) == pytest.approx(1, rel=1e-8)


@each_distribution
def test_mean_and_variance_match_quadrature(distribution):
    mean = integral(distribution, 1)

    assert distribution.mean == pytest.approx(mean, abs=1e-8)
    assert distribution.variance == pytest.approx(integral(distribution, 2) - mean**2, rel=1e-7)


@each_distribution
@pytest.mark.parametrize("x", [-4.0, -0.3, 0.0, 0.2, 3.0])
def test_the_cdf_is_the_area_under_the_density(distribution, x):
    assert distribution.cdf(x) == pytest.approx(integral(distribution, 0, up_to=x), abs=1e-9)


@each_distribution
@pytest.mark.parametrize("level", [0.1, 0.5, 0.975, 0.99, 0.9999])
def test_value_at_risk_and_expected_shortfall_match_quadrature(distribution, level):
    threshold = -float(distribution.value_at_risk(level))

    assert integral(distribution, 0, up_to=threshold) == pytest.approx(1 - level, rel=1e-5)
    assert distribution.expected_shortfall(level) == pytest.approx(
        -integral(distribution, 1, up_to=threshold) / (1 - level), rel=1e-6
    )


@pytest.mark.parametrize("degrees", [2, 6, 24, 30])
def test_the_student_series_agrees_with_scipy_however_far_into_the_tail(degrees):
    x = np.array([-1e4, -60, -9, -5, -1, 0, 2, 1e4])

    assert StudentT(degrees, 1.0).cdf(x) == pytest.approx(stats.t(degrees).cdf(x), rel=1e-8, abs=0)


def test_a_confident_belief_gives_the_published_normal_and_laplace_risk():
    normal, laplace = StudentT(1e8, 1.0), DoubleLomax(1e8, 1e8)

    assert normal.value_at_risk(0.99) == pytest.approx(2.326348, abs=1e-6)
    assert normal.expected_shortfall(0.975) == pytest.approx(2.337803, abs=1e-6)
    assert laplace.value_at_risk(0.99) == pytest.approx(3.912023, abs=1e-6)
    assert laplace.expected_shortfall(0.975) == pytest.approx(3.995732, abs=1e-6)


@pytest.mark.parametrize(
    "vague", [StudentT(2, 1.0), DoubleLomax(1.5, 1.0), CompoundGamma(1.0, shape=2.0, scale=1.0)]
)
def test_a_vague_belief_leaves_an_infinite_variance(vague):
    assert vague.variance == np.inf


@pytest.mark.parametrize(
    "vague", [StudentT(0.8, 1.0), DoubleLomax(0.5, 1.0), DoubleLomax(1.0, 1.0)]
)
def test_a_tail_without_a_mean_has_an_infinite_expected_shortfall(vague):
    assert vague.expected_shortfall(0.975) == np.inf


def test_the_halves_of_a_two_piece_meet_at_one_height():
    assert SKEWED.density(0.25 - 1e-9) == pytest.approx(SKEWED.density(0.25 + 1e-9))


def test_a_mixture_of_very_unlike_forms_still_inverts_its_own_cdf():
    mixture = Mixture((SKEWED.scaled(0.1), StudentT(4, 5.0)), 0.001, np.array([0.98, 0.02]))
    probabilities = np.array([1e-6, 0.005, 0.01, 0.02, 0.5, 0.99])

    assert mixture.cdf(mixture.quantile(probabilities)) == pytest.approx(probabilities, rel=1e-4)


@pytest.mark.parametrize("days", [2, -1, slice(1, None), np.array([3, 0]), np.arange(4) > 1])
@pytest.mark.parametrize(
    "by_day",
    [
        StudentT(np.array([4.0, 5, 6, 7]), np.array([np.nan, 1, 2, 3])),
        Mixture(FORMS, np.array([np.nan, 1, 2, 3]), np.array([[0.5, 0, 0.2, 1], [0.5, 1, 0.8, 0]])),
        Mixture(FORMS, np.array([np.nan, 1, 2, 3]), np.array([0.4, 0.6])),
        StudentT(5, np.array([np.nan, 1, 2, 3])).mirrored(),
    ],
    ids=["student", "mixture", "one set of weights", "mirrored"],
)
def test_indexing_picks_days(by_day, days):
    every_day = by_day.expected_shortfall(0.975)

    assert len(by_day) == 4
    assert np.isnan(every_day[0])
    np.testing.assert_array_equal(by_day[days].expected_shortfall(0.975), every_day[days])


@pytest.mark.parametrize("level", [0, 1, 99, np.nan])
def test_a_level_outside_zero_to_one_is_refused(level):
    with pytest.raises(InputError, match=r"such as 0\.99"):
        SKEWED.value_at_risk(level)

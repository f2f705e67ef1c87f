"""Conjugate beliefs with forgetting, and their predictive distributions.

Each `track_` function takes a whole history and returns the belief after every observation.

>>> belief = track_normal_precision([0.01, -0.02, 0.015], Gamma(2.0, 2e-4), discount=0.94)
>>> tomorrow = predict_normal(belief.discounted(0.94))[-1]
>>> print(tomorrow.value_at_risk(0.99).round(3))
0.041
"""

from volmon.bayes.counts import Beta, chance_of_event, track_event_rate, track_proportion
from volmon.bayes.discounting import discounted_mean, discounted_sum
from volmon.bayes.factors import NO_FACTOR, FactorCounts, track_factors
from volmon.bayes.gamma import (
    Gamma,
    predict_gamma,
    predict_laplace,
    predict_normal,
    track_gamma_rate,
    track_laplace_rate,
    track_normal_precision,
)
from volmon.bayes.mixtures import Mixture, TwoPiece
from volmon.bayes.predictive import CompoundGamma, Distribution, DoubleLomax, StudentT
from volmon.bayes.regression import Normal, track_slope
from volmon.bayes.wishart import Wishart, learn_wishart

__all__ = [
    "NO_FACTOR",
    "Beta",
    "CompoundGamma",
    "Distribution",
    "DoubleLomax",
    "FactorCounts",
    "Gamma",
    "Mixture",
    "Normal",
    "StudentT",
    "TwoPiece",
    "Wishart",
    "chance_of_event",
    "discounted_mean",
    "discounted_sum",
    "learn_wishart",
    "predict_gamma",
    "predict_laplace",
    "predict_normal",
    "track_event_rate",
    "track_factors",
    "track_gamma_rate",
    "track_laplace_rate",
    "track_normal_precision",
    "track_proportion",
    "track_slope",
]

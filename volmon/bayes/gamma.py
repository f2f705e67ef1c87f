"""Gamma beliefs about a precision or a rate, with forgetting.

Before each observation the shape and rate are multiplied by the discount, which keeps the mean
and widens the belief; a discount of 1 is ordinary Bayes. Then, unless the observation is NaN:

    x ~ Normal(0, 1/τ)     shape += 1/2    rate += x²/2
    x ~ Laplace(rate τ)    shape += 1      rate += |x|
    x ~ Gamma(k, rate θ)   shape += k      rate += x
"""

from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import ArrayLike

from volmon.arrays import Array
from volmon.bayes.belief import Belief
from volmon.bayes.discounting import discounted_sum
from volmon.bayes.predictive import CompoundGamma, DoubleLomax, Numbers, StudentT


@dataclass(frozen=True)
class Gamma(Belief):
    """A belief with mean `shape / rate`; with arrays, one belief for each day."""

    shape: Numbers
    rate: Numbers

    @property
    def mean(self) -> Array:
        return np.asarray(np.divide(self.shape, self.rate))

    def quantile(self, probability: float) -> Array:
        # Under forgetting the shape soon settles, so few values need the slow inverse.
        shapes, which = np.unique(self.shape, return_inverse=True)
        return np.asarray(scipy.special.gammaincinv(shapes, probability)[which] / self.rate)

    def discounted(self, discount: float) -> "Gamma":
        """The belief a day later, before that day is seen."""
        return Gamma(self.shape * discount, self.rate * discount)


def track_gamma_rate(values: ArrayLike, known_shape: float, prior: Gamma, discount: float) -> Gamma:
    """Belief about the rate after each Gamma-distributed value; NaN marks a missing day.

    >>> track_gamma_rate([3.0, np.nan], 2.0, Gamma(2.0, 2.0), discount=0.5)
    Gamma(shape=array([3. , 1.5]), rate=array([4., 2.]))
    """
    terms = np.asarray(values, dtype=np.float64)
    observed = ~np.isnan(terms)
    return Gamma(
        shape=discounted_sum(known_shape * observed, discount, start=float(prior.shape)),
        rate=discounted_sum(np.where(observed, terms, 0.0), discount, start=float(prior.rate)),
    )


def track_normal_precision(values: ArrayLike, prior: Gamma, discount: float) -> Gamma:
    """Belief about the precision after each zero-mean normal value; NaN marks a missing day.

    >>> track_normal_precision([0.02], Gamma(2.0, 2e-4), discount=0.9).shape
    array([2.3])
    """
    return track_gamma_rate(np.square(values) / 2, 0.5, prior, discount)


def track_laplace_rate(values: ArrayLike, prior: Gamma, discount: float) -> Gamma:
    """Belief about τ after each value with density `τ/2·exp(−τ|x|)`; NaN marks a missing day."""
    return track_gamma_rate(np.abs(values), 1.0, prior, discount)


def predict_normal(precision: Gamma) -> StudentT:
    """The next zero-mean normal value, given a belief already discounted for its day."""
    return StudentT(degrees=2 * precision.shape, scale=precision.mean**-0.5)


def predict_laplace(rate: Gamma) -> DoubleLomax:
    """The next zero-mean Laplace value, given a belief already discounted for its day."""
    return DoubleLomax(shape=rate.shape, scale=rate.rate)


def predict_gamma(rate: Gamma, known_shape: float) -> CompoundGamma:
    """The next Gamma value, given a belief already discounted for its day."""
    return CompoundGamma(known_shape, shape=rate.shape, scale=rate.rate)

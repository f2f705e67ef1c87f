"""The normal–normal belief on the coefficients of a regression through the origin.

With `b ~ Normal(m, 1/t)` and `y ~ Normal(b·x, 1/τ)`, `t += τx²` and `m += (τx/t)·(y − m·x)`.
Equivalently `t·m += τxy`, so both are discounted sums. Discounting keeps `m` and widens the belief.
"""

from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import ArrayLike, NDArray

from volmon.arrays import Array
from volmon.bayes.belief import Belief
from volmon.bayes.discounting import discounted_sum


@dataclass(frozen=True)
class Normal(Belief):
    """One normal distribution, or one for each element of the arrays."""

    mean: Array | float
    precision: Array | float

    def quantile(self, probability: float) -> Array:
        return np.asarray(self.mean + scipy.special.ndtri(probability) / np.sqrt(self.precision))


def track_slope(
    x: ArrayLike, y: ArrayLike, precision: ArrayLike, prior: Normal, discount: float
) -> Normal:
    """Belief about the slope of `y` on `x` after each day; with `x = 1`, about the mean of `y`.

    Parameters
    ----------
    x, y
        Each day's regressor and observation. NaN in any argument marks a missing day.
    precision
        One over the variance of each day's noise.
    prior
        The belief before the first day.
    discount
        The share of its precision that the belief keeps overnight; 1 is ordinary Bayes.

    Examples
    --------
    >>> track_slope(1.0, [3.0, 6.0], precision=1.0, prior=Normal(0.0, 1.0), discount=1).mean
    array([1.5, 3. ])
    """
    weighted = np.multiply(precision, x)
    products = weighted * np.asarray(y)
    observed = ~np.isnan(products)
    squares = np.where(observed, weighted * np.asarray(x), 0.0)
    certainty = discounted_sum(squares, discount, start=float(prior.precision))
    evidence = discounted_sum(
        np.where(observed, products, 0.0), discount, start=float(prior.precision * prior.mean)
    )
    return Normal(evidence / certainty, certainty)


@dataclass(frozen=True)
class Regression:
    """A regression on several variables, as it stood after each of some days."""

    coefficients: Array  # days × variables
    noise: Array  # residual variance, as a multiple of the variance that `precision` stated
    explained_share: Array  # of the mean square of `y`
    observations: NDArray[np.int64]


def regress_after(
    days: NDArray[np.intp], x: Array, y: Array, precision: Array, discount: float
) -> Regression:
    """`track_slope` for several variables, the rows of `x`, solved only after the given days.

    The prior is all but flat, so the coefficients are discounted, weighted least squares.
    """
    scaled = np.vstack([x, y]) * np.sqrt(precision)
    observed = ~np.isnan(scaled).any(axis=0)
    scaled[:, ~observed] = 0.0
    moments = discounted_sum(scaled[:, None] * scaled, discount)[..., days].T
    squares, products = moments[:, :-1, :-1], moments[:, :-1, -1]
    # The pseudo-inverse gives a variable that has never moved a coefficient of zero.
    coefficients = np.matvec(np.linalg.pinv(squares, hermitian=True), products)
    explained, total = np.vecdot(coefficients, products), moments[:, -1, -1]
    with np.errstate(invalid="ignore"):  # NaN before the first observation
        return Regression(
            coefficients,
            noise=np.maximum(total - explained, 0.0) / discounted_sum(observed, discount)[days],
            explained_share=explained / total,
            observations=np.cumsum(observed, dtype=np.int64)[days],
        )

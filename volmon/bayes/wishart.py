"""Wishart beliefs about a precision matrix, with forgetting, read as correlations.

Before each observation the scatter and the degrees of freedom are multiplied by the discount. Then

    z ~ Normal(0, Λ⁻¹)     degrees += 1     scatter += z·zᵀ

`values` have axes (day, series). Where a value is only an expectation, its variance is given as
`unseen` and joins the diagonal, as it does in the expectation of z·zᵀ.
"""

from dataclasses import dataclass

import numpy as np

from volmon.arrays import Array, Rows
from volmon.bayes.discounting import discounted_sum

# The prior is this many days of unit variances and no correlation.
PRIOR_DAYS = 5.0
# Keeps a series that has not been seen for decades from dividing by zero.
_LEAST_SCATTER = 1e-12
_NEGLIGIBLE_WEIGHT = 1e-17
_BLOCK_DAYS = 128


@dataclass(frozen=True, eq=False)
class Wishart:
    scatter: Array
    degrees: float

    @property
    def correlation(self) -> Array:
        """The scatter, scaled to a unit diagonal."""
        spread = np.sqrt(self.scatter.diagonal())
        return np.asarray(self.scatter / spread / spread[:, None])


def learn_wishart(values: Array, discount: float, unseen: Array | None = None) -> Wishart:
    """The belief after the last day.

    >>> belief = learn_wishart(np.array([[2.0, 2.0], [1.0, -1.0]]), discount=1.0)
    >>> print(belief.degrees, belief.correlation[0, 1].round(3))
    7.0 0.3
    """
    weights = discount ** np.arange(len(values) - 1.0, -1, -1)
    first = int(weights.searchsorted(_NEGLIGIBLE_WEIGHT))
    weighted = values[first:] * np.sqrt(weights[first:, None])
    prior = PRIOR_DAYS * discount ** len(values)
    scatter = weighted.T @ weighted
    scatter[np.diag_indices_from(scatter)] += prior + _LEAST_SCATTER
    if unseen is not None:
        scatter[np.diag_indices_from(scatter)] += weights @ unseen
    return Wishart(scatter, prior + float(weights.sum()))


def expect_given(belief: Wishart, known: Rows, values: Array) -> tuple[Array, Array]:
    """Each series' expected score on each day, given the `known` series' values.

    Also the share of each series' variance that they leave unexplained. The more series there are
    for the days seen, the more their correlations are shrunk, so that they can be inverted.
    """
    correlation = belief.correlation
    ridge = len(known) / belief.degrees * np.eye(len(known))
    slopes = np.linalg.solve(correlation[np.ix_(known, known)] + ridge, correlation[known])
    return values @ slopes, 1 - (slopes * correlation[known]).sum(axis=0)


def track_correlations(
    values: Array, first: Rows, second: Rows, discount: float, unseen: Array
) -> Array:
    """The correlation of some pairs of series after each day, with axes (day, pair)."""

    def squares(series: Rows) -> Array:
        terms = values[:, series] ** 2 + unseen[:, series]
        return discounted_sum(terms.T, discount, start=PRIOR_DAYS) + _LEAST_SCATTER

    products = discounted_sum((values[:, first] * values[:, second]).T, discount)
    return np.asarray((products / np.sqrt(squares(first) * squares(second))).T)


def track_sum_variance(
    values: Array, sizes: Array, seen: Rows, discount: float, unseen: Array
) -> Array:
    """`xᵀ·R·x` for each row `x` of `sizes`, under the correlations `R` after `seen` days.

    No day's matrix is formed. Within a block of days the scatter is the one carried in plus the
    block's earlier outer products, so its part is a discounted sum of squared dot products, and a
    few matrix products do the whole block.
    """
    series = sizes.shape[1]
    decay = discount ** np.arange(_BLOCK_DAYS + 1.0)
    age = np.subtract.outer(np.arange(_BLOCK_DAYS + 1), np.arange(_BLOCK_DAYS) + 1)
    weights = np.where(age >= 0, decay[age], 0.0)  # of day j in the belief before day k

    variance = np.zeros(len(sizes))
    scatter, diagonal = np.zeros((series, series)), np.full(series, PRIOR_DAYS)
    for start in range(0, len(values) + 1, _BLOCK_DAYS):
        block = slice(start, start + _BLOCK_DAYS)
        z = values[block]
        within = weights[:, : len(z)]
        diagonals = np.outer(decay, diagonal) + _LEAST_SCATTER
        if unseen[block].any():
            diagonals += within @ unseen[block]
        squares = diagonals + np.outer(decay, scatter.diagonal()) + within @ z**2

        which = np.flatnonzero((start <= seen) & (seen < start + _BLOCK_DAYS))
        day = seen[which] - start
        y = sizes[which] / np.sqrt(squares[day])
        variance[which] = (
            decay[day] * np.vecdot(y @ scatter, y)
            + np.vecdot((y @ z.T) ** 2, within[day])
            + np.vecdot(y**2, diagonals[day])
        )

        weighted = z * np.sqrt(within[-1, :, None])
        scatter *= decay[-1]
        scatter += weighted.T @ weighted
        diagonal = diagonals[-1] - _LEAST_SCATTER
    return np.maximum(variance, 0.0)

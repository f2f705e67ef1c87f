"""A market's move where it is not known: for a late price, an old crisis or a chosen scenario."""

from collections.abc import Sequence
from datetime import date

import numpy as np

from volmon.arrays import Array, Rows
from volmon.bayes.wishart import Wishart, expect_given
from volmon.portfolios.factors import Factor

_WEIGHTS = 0.97 ** np.arange(250.0)[::-1]
_NORMAL_MEAN_MOVE = 0.8  # in volatilities
_WORST_RETURN = -0.99


def typical_moves(factors: Sequence[Factor], day: date) -> Array:
    """Each one's recent mean absolute move by a day.

    Forecasts differ in how they react, but by one plain rule a fund at three times leverage has
    three times its index's.
    """

    def typical(factor: Factor) -> float:
        moves = factor.returns[: factor.days.searchsorted(np.datetime64(day), "right")]
        sizes = np.abs(moves[~np.isnan(moves)][-len(_WEIGHTS) :])
        if factor.warm_up_ends >= np.datetime64(day) or not sizes.any():
            return _NORMAL_MEAN_MOVE * float(factor.ordinary[-1])
        return float(np.average(sizes, weights=_WEIGHTS[-len(sizes) :]))

    return np.array([typical(factor) for factor in factors])


def imply(
    factors: Sequence[Factor], belief: Wishart, typical: Array, known: Rows, moves: Array
) -> tuple[Array, Array]:
    """Each factor's expected simple move on each day, given the `known` ones' `moves`.

    Also the share of each one's variance that they leave unexplained.
    """
    floor = np.array([-np.inf if f.market.kind.is_additive else _WORST_RETURN for f in factors])
    scores, unexplained = expect_given(belief, known, moves.clip(floor[known]) / typical[known])
    return np.maximum(scores * typical, floor), unexplained

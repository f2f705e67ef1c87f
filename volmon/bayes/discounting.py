"""Forgetting: every belief here is built from discounted sums, computed for a whole history."""

import numpy as np
import scipy
from numpy.typing import ArrayLike

from volmon.arrays import Array


def discounted_sum(values: ArrayLike, discount: float, start: float | Array = 0.0) -> Array:
    """`total = discount * total + value` after each value, along the last axis.

    >>> discounted_sum([1.0, 1.0], discount=0.5, start=2.0)
    array([2., 2.])
    """
    terms = np.array(values, dtype=np.float64, order="C")
    if terms.size == 0:
        return terms
    terms[..., 0] += discount * start
    # The recursion is a bidiagonal system. scipy.signal's lfilter gives the same totals, but
    # importing it would add a second to every command.
    days = terms.shape[-1]
    band = np.full((2, days), -discount, order="F")
    totals, _ = scipy.linalg.lapack.dtbtrs(
        band, terms.reshape(-1, days).T, uplo="L", diag="U", overwrite_b=True
    )
    return np.asarray(totals.T.reshape(terms.shape), dtype=np.float64)


def discounted_mean(values: ArrayLike, discount: float) -> Array:
    """The mean after each value, old values counting less; NaN marks a missing day.

    There is no prior, so the mean is NaN until the first value. With several rows, a day that one
    of them misses is missing from all.

    >>> discounted_mean([np.nan, 3.0, np.nan, 8.0], discount=0.5)
    array([nan,  3.,  3.,  7.])
    """
    terms = np.asarray(values, dtype=np.float64)
    observed = ~np.isnan(np.atleast_2d(terms)).any(axis=0)
    totals = discounted_sum(np.vstack([np.where(observed, terms, 0.0), observed]), discount)
    with np.errstate(invalid="ignore"):
        return np.asarray(totals[:-1] / totals[-1]).reshape(terms.shape)

"""Statistics of the rows so far. Looking only backwards is what keeps every check causal."""

import numpy as np
from numpy.typing import NDArray

from volmon.arrays import Array, Mask

MONTH = 20  # rows
YEAR = 250


def previous(values: Array) -> Array:
    """Each row's predecessor; NaN for the first."""
    return np.concatenate([[np.nan], values])[:-1]


def trailing_mean(values: Array | Mask, rows: int) -> Array:
    """The mean of up to `rows` values before each one; zero for the first.

    >>> trailing_mean(np.array([2.0, 4.0, 8.0, 0.0]), rows=2)
    array([0., 2., 3., 6.])
    """
    totals = np.concatenate([[0.0], np.cumsum(values, dtype=np.float64)])[:-1]
    totals[rows:] = totals[rows:] - totals[:-rows]
    totals /= np.arange(len(values)).clip(1, rows)
    return totals


def recent_share(present: Mask) -> Array:
    """The share of the month's bars before each one that had something."""
    return trailing_mean(present, MONTH)


def latched(on: Mask, off: Mask) -> Mask:
    """True from each `on` until the next `off`.

    >>> latched(np.array([0, 1, 0, 0, 0]) > 0, np.array([0, 0, 0, 1, 0]) > 0)
    array([False,  True,  True, False, False])
    """
    return np.asarray(count_in_run(on, ~off) > 0)


def count_in_run(counted: Mask, run: Mask) -> NDArray[np.int64]:
    """How many rows are `counted` so far in each unbroken `run`; zero outside one.

    >>> count_in_run(np.array([1, 0, 1, 1, 1]) > 0, np.array([1, 1, 1, 0, 1]) > 0)
    array([1, 1, 2, 0, 1])
    """
    total = np.cumsum(counted & run, dtype=np.int64)
    return total - np.maximum.accumulate(np.where(run, 0, total))

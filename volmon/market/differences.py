"""The moves of a rate or a portfolio: plain differences, where zero is an ordinary level."""

import numpy as np

from volmon.arrays import Array
from volmon.market.closes import Returns
from volmon.market.ranges import Ranges
from volmon.market.trailing import previous


def measure_differences(prices: Array) -> tuple[Returns, Ranges]:
    _, high, low, close = prices
    base = np.maximum(np.arange(len(close)) - 1, 0)
    has_range = high > low
    return Returns(np.ones(len(close), dtype=bool), base, close - previous(close), []), Ranges(
        high=np.where(has_range, np.maximum(high, close), np.nan),
        low=np.where(has_range, np.minimum(low, close), np.nan),
        flagged=[],
    )

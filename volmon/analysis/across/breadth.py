"""Breadth: how many markets are stressed at once, and how much."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from volmon.analysis.across.aligned import AlignedMarket
from volmon.arrays import DAY

_STRESS_STARTS = 0.5  # percentile
_STILL_COUNTS = 7 * DAY  # a closed market keeps its last state this long


def track_breadth(markets: Sequence[AlignedMarket]) -> pd.DataFrame:
    """By date: `markets` with a recent close, those `stressed` (elevated or in crisis), `index`.

    A market's stress runs from 0 at its median volatility or below to 1 at its record. The index
    is their mean.
    """
    days = np.unique(np.concatenate([np.array([], "M8[D]"), *(one.days for one in markets)]))
    counted, stressed = np.zeros((2, len(days)), dtype=np.int64)
    stress = np.zeros(len(days))
    for market in markets:
        state = market.analysis.regime
        rows = market.closes_through(days) - 1
        percentile = state["percentile"].to_numpy()[rows]
        present = (rows >= 0) & (days - market.days[rows] <= _STILL_COUNTS) & ~np.isnan(percentile)
        counted += present
        stressed += present & state["regime"].isin(["elevated", "crisis"]).to_numpy()[rows]
        above = (percentile - _STRESS_STARTS) / (1 - _STRESS_STARTS)
        stress += np.where(present, np.maximum(above, 0.0), 0.0)

    columns = {"stressed": stressed, "markets": counted, "index": stress / np.maximum(counted, 1)}
    dates = pd.DatetimeIndex(days.astype("datetime64[us]"), name="date")
    return pd.DataFrame(columns, index=dates)[counted > 0]

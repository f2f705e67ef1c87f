"""The closes that were traded, which value a quantity, as against those that give returns."""

from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from volmon.arrays import Array, Days

RATIO = np.dtype([("day", "<M8[D]"), ("ratio", "<f8")])
_LEAST_SPLIT = np.log(1.2)  # a larger step in the ratio is no dividend


@dataclass(frozen=True, eq=False)
class Traded:
    ratios: NDArray[np.void] = field(default_factory=lambda: np.empty(0, RATIO))
    """Of the traded close to the adjusted one, on the days when they differ."""
    has_prices: bool = True
    """An index that is made from returns has none."""
    later_closes: tuple[float, ...] = ()
    """The lowest and highest of its last year that `--as-of` leaves out. They are not stored."""

    @classmethod
    def of(cls, days: pd.Index, closes: ArrayLike, adjusted: ArrayLike) -> Self:
        ratio = pd.Series(np.asarray(closes, float)) / np.asarray(adjusted, float)
        ratio = ratio.where(np.isfinite(ratio) & (ratio > 0)).ffill().bfill().fillna(1.0)
        rows = np.rec.fromarrays([days.to_numpy().astype("M8[D]"), ratio], dtype=RATIO)
        return cls(np.asarray(rows[ratio.to_numpy() != 1], RATIO))

    def updating(self, older: "Traded", closes: "pd.Series[float]", through: date) -> Self:
        """With what was known of the days before the `closes` that this came with."""
        kept = older.ratios[older.ratios["day"] < closes.index[0].to_datetime64()]
        later = closes.tail(250).loc[pd.Timestamp(through + timedelta(1)) :].dropna()
        span = (float(later.min()), float(later.max())) if len(later) else ()
        return type(self)(np.concatenate([kept, self.ratios]), self.has_prices, span)

    def closes(self, days: Days, adjusted: Array) -> Array:
        """Of a share as it is on the last day, so that a split changes no earlier value."""
        if not len(self.ratios):
            return adjusted
        rows = self.ratios["day"].searchsorted(days).clip(max=len(self.ratios) - 1)
        logs = np.log(np.where(self.ratios["day"][rows] == days, self.ratios["ratio"][rows], 1.0))
        steps = np.diff(logs, append=logs[-1])
        splits = np.cumsum((steps * (np.abs(steps) > _LEAST_SPLIT))[::-1])[::-1]
        return np.asarray(adjusted * np.exp(logs + splits))

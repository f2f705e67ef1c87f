"""What has been judged of a subject, and so which of its days are open to judgement.

A day's verdict stands until prices change. A new budget or model therefore raises no old day,
while a revised bar reopens its own day and every later one, whose forecasts it feeds.
"""

from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import pandas as pd

from volmon.analysis.daily import Analysis
from volmon.arrays import Array, Mask

MOVES = ["log_return", "up", "down"]
# A revision this long before watching began is still news.
_LOOK_BACK = timedelta(days=30)
# In forecast volatilities. Below this, a restated price has only been rounded differently.
_SAME_MOVE = 0.02


@dataclass(frozen=True)
class Condition:
    """The two states whose change is an alert."""

    in_crisis: bool
    in_red_zone: bool


@dataclass(frozen=True, eq=False)
class Judged:
    watched_from: date
    through: date
    condition: Condition | None  # after `through`; None until a day has been judged
    moves: pd.DataFrame | None  # by day, as they were judged; None if that is not known
    comparable_from: date = date.min  # what was told of earlier days was measured otherwise

    @classmethod
    def starting(cls, day: date) -> "Judged":
        return cls(day, day - timedelta(days=1), None, None)

    @property
    def earliest(self) -> date:
        return self.watched_from - _LOOK_BACK

    def after(self, analysis: Analysis, condition: Condition) -> "Judged":
        moves = analysis.moves.frame.loc[pd.Timestamp(self.earliest) :, MOVES]
        watched_from = min(self.watched_from, analysis.last_day + timedelta(days=1))
        return Judged(watched_from, analysis.last_day, condition, moves)

    def revised_days(self, analysis: Analysis) -> list[date]:
        """The judged days that have since been changed, added or withdrawn."""
        if self.moves is None:
            return []
        # Before it was watched, a portfolio's days are those of today's positions.
        first = self.earliest if analysis.bars else self.watched_from
        span = slice(pd.Timestamp(first), pd.Timestamp(self.through))
        old, new = self.moves.loc[span].align(analysis.moves.frame.loc[span, MOVES])
        changed = differ(analysis, old.index, old.to_numpy(), new.to_numpy())
        return list(pd.DatetimeIndex(old.index[changed]).date)

    def open_days(self, analysis: Analysis, revised: list[date]) -> list[date]:
        first = min([self.through + timedelta(days=1), *revised])
        later = analysis.table.loc[pd.Timestamp(max(first, self.watched_from)) :].index
        return sorted({*revised, *pd.DatetimeIndex(later).date})


def differ(analysis: Analysis, days: pd.Index, old: Array, new: Array) -> Mask:
    """Whether any of each day's moves has really changed. The arrays have a row for each day."""
    volatility = analysis.table["forecast_volatility"].reindex(days).to_numpy()[:, None]
    moved = np.abs(new - old) > _SAME_MOVE * volatility
    return np.asarray((moved | (np.isnan(old) != np.isnan(new))).any(axis=1))

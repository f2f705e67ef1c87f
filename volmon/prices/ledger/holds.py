"""Prices that cannot be reconciled with the stored series, and how each cause is found."""

import math
from dataclasses import dataclass
from datetime import date, timedelta
from enum import StrEnum
from typing import Self

import numpy as np
import pandas as pd

from volmon.arrays import Days, Mask
from volmon.market.calendars import TradingCalendar
from volmon.market.kinds import SeriesKind
from volmon.prices.bars import days_of
from volmon.prices.ledger.agreement import on_scale
from volmon.prices.ledger.revisions import priced
from volmon.trailing import MONTH

_STRAY_ROWS = 10  # the most that pass for mistyped: early January, dated last year
_STRAY_DISTANCE = np.timedelta64(21, "D")  # from every other row
_CURRENT = np.timedelta64(7, "D")
LONGEST_JOIN = 5  # missed trading days

# In median moves. The first is about four volatilities: an added move that could pass for a shock.
_JUMP = 6
_UNCHANGED = 0.15
_LEAP = 20
_LEAST_LEAP = 0.25  # in logs: further than the fall of October 1987


class Cause(StrEnum):
    OTHER_SERIES = "other series"
    HOLE = "hole"  # trading days are missing between the stored prices and the new
    LEAP = "leap"  # far from the stored prices, and with too few shared days to say why
    JUMP = "jump"  # a restatement that adds one
    EMPTIED = "emptied"  # too many closes at once
    UNDONE = "undone"
    STRAY = "stray"


@dataclass(frozen=True)
class Hold:
    """Why some prices are stored but not used."""

    cause: Cause
    first_day: date
    last_day: date
    days: int
    stops: bool  # nothing new from the source is used; otherwise the rest is
    factor: float | None = None  # of a held close to the stored one, where that explains it

    @classmethod
    def of(cls, cause: Cause, rows: pd.DataFrame, stops: bool, factor: float | None = None) -> Self:
        days = days_of(rows)
        return cls(cause, days[0].item(), days[-1].item(), len(days), stops, factor)

    def continues(self, earlier: "Hold | None") -> bool:
        """Whether this is the same trouble, seen again."""
        if earlier is None or (self.cause, self.stops) != (earlier.cause, earlier.stops):
            return False
        return self.stops or self.last_day == earlier.last_day


def find_strays(days: Days, present: list[date]) -> Mask:
    """The few rows that lie far before or after the rest, unless they are near a `present` day."""
    group = np.cumsum(np.diff(days, prepend=days[:1]) > _STRAY_DISTANCE)
    distances = np.abs(days[:, np.newaxis] - np.array(present, "M8[D]"))
    is_body = (np.bincount(group)[group] > _STRAY_ROWS) | (distances <= _CURRENT).any(axis=1)
    if not is_body.any():
        return np.zeros(len(days), bool)
    return np.asarray((group < group[is_body][0]) | (group > group[is_body][-1]))


def find_spikes(bars: pd.DataFrame, kind: SeriesKind) -> pd.Index:
    """The days whose close jumps away from the one before, and back with the one after."""
    closes = priced(bars)["close"]
    moves = pd.Series(on_scale(closes.to_numpy(), kind), closes.index).diff()
    size = np.minimum(moves.abs(), moves.shift(-1).abs())
    is_spike = (size > _JUMP * _typical(moves)) & (moves * moves.shift(-1) < 0)
    return closes.index[is_spike]


def find_bad_join(
    stored: pd.DataFrame, bars: pd.DataFrame, kind: SeriesKind, calendar: TradingCalendar
) -> Hold | None:
    """For priced bars that share too few days with the stored ones to be known by their moves."""
    row = bars.iloc[[min(bars.index.searchsorted(stored.index[0]), len(bars) - 1)]]
    at = int(stored.index.searchsorted(row.index[0]))
    near = stored.iloc[max(at - 2, 0) : at + 1]  # two before it, as the last may be false
    day = row.index[0].date()
    missed = min(_sessions_between(calendar, day, other) for other in days_of(near).tolist())
    if missed > LONGEST_JOIN:
        return Hold.of(Cause.HOLE, bars, stops=True)

    # A real crash trades through the distance, so it is measured to the day's range.
    traded = on_scale(row[["high", "low", "close"]].to_numpy(), kind)
    closes = on_scale(near["close"].to_numpy(), kind)
    distance = np.abs(closes - closes.clip(np.nanmin(traded), np.nanmax(traded))).min()
    if distance > _longest_step(stored.iloc[: max(at, MONTH)], kind):
        factor = factor_between(near["close"].iloc[-1], row["close"].iloc[0], kind)
        return Hold.of(Cause.LEAP, bars, stops=True, factor=factor)
    return None


def is_leap_between(
    old: pd.DataFrame, new: pd.DataFrame, usual: pd.DataFrame, kind: SeriesKind
) -> bool:
    """Whether two sets of priced bars are a leap apart where they are nearest in time."""
    if old.empty or new.empty:
        return False
    near = old.iloc[old.index.get_indexer(new.index, method="nearest")]
    at = np.abs(days_of(near) - days_of(new)).argmin()
    closes = on_scale(np.array([near["close"].iloc[at], new["close"].iloc[at]]), kind)
    return bool(np.ptp(closes) > _longest_step(max(usual, old, new, key=len), kind))


def _longest_step(bars: pd.DataFrame, kind: SeriesKind) -> float:
    """The furthest that a price goes on from the last of these bars without a leap."""
    moves = pd.Series(on_scale(bars["close"].to_numpy(), kind)).diff()
    return float(max(_LEAP * _typical(moves).iloc[-1], 0.0 if kind.is_additive else _LEAST_LEAP))


def find_added_jump(
    stored: "pd.Series[float]", restated: "pd.Series[float]", kind: SeriesKind
) -> pd.Timestamp | None:
    """The last day on which the restated closes jump and the stored ones did not.

    A correction is none: one of the last stored close, or one that also takes a jump away.
    """
    # The first new day shows whether the source has gone on at the old scale.
    old = pd.concat([stored, restated[restated.index > stored.index[-1]].dropna().head(1)])
    before = pd.Series(on_scale(np.asarray(old, np.float64), kind), old.index)
    after = pd.Series(on_scale(np.asarray(restated, np.float64), kind), restated.index)
    # A day that is filled in or withdrawn leaves no move to compare on the day after.
    old_move, new_move = before.reindex(after.index).diff(), after.diff()
    typical = _typical(old_move)
    growth = (new_move.abs() - old_move.abs()) / typical
    stretch = ((new_move - old_move).abs() <= _UNCHANGED * typical).cumsum()
    adds = (growth > _JUMP) & ~stretch.isin(stretch[growth < -_JUMP])
    if len(stored) > 1:
        eve = stored.index[-2]
        if abs(after[eve] - before[eve]) <= _JUMP * typical[eve]:
            adds &= adds.index <= eve
    return pd.Timestamp(adds.index[adds][-1]) if adds.any() else None


def factor_between(stored: float, held: float, kind: SeriesKind) -> float | None:
    return float(held / stored) if not kind.is_additive and min(stored, held) > 0 else None


def _typical(moves: "pd.Series[float]") -> "pd.Series[float]":
    """The median size of the quarter's moves around each, leaving out days that did not move."""
    sizes = moves.abs()
    sizes = sizes.where(sizes > 0).rolling(3 * MONTH, center=True, min_periods=1).median()
    return sizes.ffill().bfill().fillna(math.inf)


def _sessions_between(calendar: TradingCalendar, one: date, other: date) -> int:
    first, last = sorted([one, other])
    return len(calendar.session_days(first + timedelta(1), last - timedelta(1)))

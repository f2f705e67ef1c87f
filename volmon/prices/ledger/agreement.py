"""How far two copies of a series agree, allowing for rounding, splits and dividends.

Closes are compared on the scale of their moves: as logs, or as they are if the kind is additive.
"""

import math
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
import pandas as pd

from volmon.arrays import Array, Days, Mask
from volmon.market.kinds import SeriesKind
from volmon.prices.ledger.revisions import (
    CLOSE,
    FROM_FALLBACK,
    SPLIT,
    STATED_RETURN,
    Change,
    Rescaling,
    values_on,
)

# Yahoo's adjusted prices wobble in the seventh digit from one request to the next.
_WOBBLE = 1e-5
_TICKS = 10.0 ** -np.arange(7)
_SAMPLE = 250  # closes, evenly spread, that show how a source rounds
_ALMOST = 0.95  # of a tick, so that a correction of one tick still counts

DAYS_FOR_SCALE = 3  # shared days that tell a split from a correction
DAYS_FOR_IDENTITY = 10  # and that tell another vendor's copy from another series
# Shares of a typical move. A fund and its index differ by 0.1 a day; two indices by 0.25 or more.
_SAME_MOVE = 0.15
_SAME_LEVEL = 2.0


def on_scale(prices: Array, kind: SeriesKind) -> Array:
    """Prices whose differences are moves. A price of zero or below is as far down as can be."""
    return prices if kind.is_additive else np.log(np.maximum(prices, 1e-12))


def tick_of(closes: Array) -> float:
    """The last decimal place in which these are quoted, or zero if they are not rounded."""
    quoted = closes[~np.isnan(closes)][:: 1 + len(closes) // _SAMPLE]
    in_ticks = quoted / _TICKS[:, np.newaxis]
    is_round = (np.abs(in_ticks - np.round(in_ticks)) < 1e-4).all(axis=1)
    return float(_TICKS[is_round].max(initial=0.0))


def rounding_of(bars: pd.DataFrame) -> float:
    """The largest difference from these prices that is only rounding. A few are round by luck."""
    return _ALMOST * tick_of(bars["close"].to_numpy()) if len(bars) >= DAYS_FOR_IDENTITY else 0.0


def same_prices(old: Array, new: Array, rounding: float | Array) -> Mask:
    is_near = np.abs(old - new) <= rounding + _WOBBLE * np.abs(new)
    return np.asarray(is_near | (np.isnan(old) & np.isnan(new)))


def differing(stored: pd.DataFrame, bars: pd.DataFrame, rounding: float = 0.0) -> pd.DataFrame:
    """The rows of `bars` that are not stored, or not as they are stored."""
    if bars.empty:
        return bars
    (old, is_stored), new = values_on(stored, bars.index), bars.to_numpy()
    same = same_prices(old, new, rounding)
    # A stated return may come from two rounded closes.
    blur = _WOBBLE + 2 * rounding / np.fmax(np.abs(new[:, CLOSE]), _WOBBLE)
    same[:, STATED_RETURN] = same_prices(old[:, STATED_RETURN], new[:, STATED_RETURN], blur)
    same[:, SPLIT:] = same_prices(old[:, SPLIT:], new[:, SPLIT:], 0.0)
    return bars[~(same.all(axis=1) & is_stored)]


def change_of_held(before: pd.DataFrame, held: pd.DataFrame, *, may_grow: bool) -> Change:
    """What to store of newly held rows: only what is new, where they surely go on from `before`.

    A wrong file then costs only its new rows a day, and never mixes with another file's.
    """
    rows = differing(before, held)
    shared, restated = (each.index.isin(before.index).sum() for each in (held, rows))
    goes_on = shared == len(before) or (may_grow and shared - restated >= DAYS_FOR_SCALE)
    if goes_on and restated <= shared / 2:
        return Change(rows)
    return Change(held, replaces=True)


def firm_closes(bars: pd.DataFrame) -> "pd.Series[float]":
    """The closes to judge others by: no stale repeat, and none that a fallback stood in with."""
    values = bars.to_numpy()
    rows = np.flatnonzero(~np.isnan(values[:, CLOSE]) & np.isnan(values[:, FROM_FALLBACK]))
    rows = rows[np.diff(values[rows, CLOSE], prepend=np.nan) != 0]
    return pd.Series(values[rows, CLOSE], bars.index[rows])


@dataclass(frozen=True, eq=False)
class Overlap:
    """The stored and the new closes of the days that have both."""

    days: Days
    old: Array
    new: Array
    kind: SeriesKind

    @classmethod
    def of(cls, stored: "pd.Series[float]", closes: "pd.Series[float]", kind: SeriesKind) -> Self:
        rows, new = stored.index.get_indexer(closes.index), np.asarray(closes, np.float64)
        shared = (rows >= 0) & ~np.isnan(new)
        days = closes.index.to_numpy()[shared].astype("M8[D]")
        return cls(days, np.asarray(stored, np.float64)[rows[shared]], new[shared], kind)

    def __len__(self) -> int:
        return len(self.days)

    @cached_property
    def shift(self) -> Array:
        """The move from each stored close to the new one of the same day."""
        return on_scale(self.new, self.kind) - on_scale(self.old, self.kind)

    @cached_property
    def _slack(self) -> Array:
        """How much of each shift may be rounding."""
        old_tick, new_tick = tick_of(self.old), tick_of(self.new)
        if self.kind.is_additive:
            return np.full(len(self), old_tick + new_tick + _WOBBLE)
        old, new = np.fmax(self.old, _WOBBLE), np.fmax(self.new, _WOBBLE)
        return old_tick / old + new_tick / new + _WOBBLE

    @cached_property
    def _typical_move(self) -> float:
        moves = np.abs(np.diff(on_scale(self.old, self.kind)))
        return float(np.median(moves)) if len(moves) else 0.0

    @cached_property
    def _mismatch(self) -> float:
        return float(np.median(np.abs(np.diff(self.shift)))) if len(self) > 1 else math.inf

    @property
    def is_level(self) -> bool:
        """Whether the closes are mostly within a day or two's move of each other."""
        allowed = _SAME_LEVEL * self._typical_move + np.median(self._slack)
        return bool(np.median(np.abs(self.shift)) <= allowed)

    @property
    def moves_alike(self) -> bool:
        """Whether the daily moves mostly agree, as two vendors' do."""
        return self._mismatch <= _SAME_MOVE * self._typical_move

    @property
    def moves_exactly(self) -> bool:
        """Whether the daily moves mostly agree but for rounding."""
        return self._mismatch <= float(np.median(self._slack))

    @property
    def is_same_series(self) -> bool:
        if self.is_level:
            return len(self) < DAYS_FOR_IDENTITY or self.moves_alike or self.moves_exactly
        # A coarsely rounded series agrees with anything but for rounding, so both must hold.
        is_rescaled = len(self) >= DAYS_FOR_SCALE and self.moves_alike and self.moves_exactly
        return is_rescaled and not self.kind.is_additive

    def rescalings(self, rounding: float) -> tuple[Rescaling, ...]:
        """The factors that take the stored prices to the new ones, where runs of days share one.

        Days outside any run take the factor of the next run, or of the last.
        """
        same = same_prices(self.old, self.new, rounding)
        if self.kind.is_additive or same.all() or not self.moves_exactly:
            return ()
        shortest = min(DAYS_FOR_SCALE, len(self))
        found: list[Rescaling] = []
        for start, end in pairwise(self._run_starts()):
            if end - start >= shortest and self.new[start] > 0 and self.old[start] > 0:
                shift = 0.0 if same[start:end].all() else np.median(self.shift[start:end])
                found.append(Rescaling(self.days[end - 1].item(), math.exp(shift)))
        if all(each.factor == 1 for each in found):
            return ()
        return (*found[:-1], Rescaling(date.max, found[-1].factor))

    def _run_starts(self) -> list[int]:
        """Where no one shift explains the days so far any longer; and last, the end."""
        starts, lowest, highest = [0], -math.inf, math.inf
        lows, highs = (self.shift - self._slack).tolist(), (self.shift + self._slack).tolist()
        for row, (low, high) in enumerate(zip(lows, highs, strict=True)):
            lowest, highest = max(lowest, low), min(highest, high)
            if lowest > highest:
                starts.append(row)
                lowest, highest = low, high
        return [*starts, len(self)]

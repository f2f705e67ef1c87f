"""Which closes make a return: not those of zero or below, nor those with a slipped decimal."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from volmon import text
from volmon.arrays import Array, Days, Mask, Rows
from volmon.market.bars import Fault, Flagged, Splits
from volmon.market.trailing import MONTH, previous, trailing_mean

_DECADE = math.log(10)
# How near, in logs, a jump must be to a power of ten. A share can really lose nine tenths in a
# day, so that jump must be nearer.
_NEAR = 0.4
_NEAR_A_TENTH = 0.1

_OUTSIZED = 6  # times the month's mean absolute return
_OUTSIZED_WITHOUT_RANGE = 10
_TRADED_THROUGH = 1 / 3  # the share of a move that the day's range covers if it was real
_LEFT_OVER = 0.25  # the most that remains of a move that was undone


@dataclass(frozen=True, eq=False)
class Returns:
    usable: Mask  # false for a close of zero or below, and on the day of a change of unit
    base: Rows  # the row whose close each return starts from; the row itself if it has no return
    log_return: Array
    flagged: list[Flagged]

    @cached_property
    def size(self) -> Array:
        """The absolute return, or zero where there is none."""
        return np.fmax(np.abs(self.log_return), 0.0)


def measure_returns(days: Days, prices: Array, splits: Splits) -> Returns:
    """Each close's log return from the last usable close."""
    _, high, low, close = prices
    usable = close > 0
    log_close = np.log(np.where(usable, close, np.nan))
    rows, positive = np.arange(len(days)), np.flatnonzero(usable)
    base, following = rows.copy(), rows.copy()
    base[positive[1:]], following[positive[:-1]] = positive[:-1], positive[1:]

    split_rows = []
    for day, ratio in sorted(splits.items()):
        row = days.searchsorted(np.datetime64(day))
        jump = log_close[row] - log_close[base[row]] if row < len(days) else 0.0
        # Most sources adjust for a split themselves, and then there is no jump to take out.
        if abs(jump + math.log(ratio)) < abs(jump):
            log_close[row:] += math.log(ratio)
            split_rows.append(row)

    slips, recoveries = [], []
    for row in np.flatnonzero(np.abs(log_close - log_close[base]) > _DECADE - _NEAR):
        log_base = log_close[base[row]]
        if _is_slip(log_close[row] - log_base, high[row], low[row], close[row]):
            slips.append(row)
            # If the next close is back in the old unit, the move across the slip is still known.
            if abs(log_close[following[row]] - log_base) < _DECADE / 2:
                base[following[row]] = base[row]
                recoveries.append(following[row])

    flagged = [
        Flagged.alike(Fault.SPLIT, days[split_rows], "the return allows for a split"),
        Flagged(Fault.NON_POSITIVE, days[~usable], [_non_positive(c) for c in close[~usable]]),
        Flagged(Fault.UNIT_CHANGE, days[slips], [_slip(close[base[r]], close[r]) for r in slips]),
        Flagged.alike(Fault.UNDONE, days[recoveries], "the change of unit is undone"),
    ]
    usable[slips], base[slips] = False, slips
    log_return = np.where(base < rows, log_close - log_close[base], np.nan)
    return Returns(usable, base, log_return, flagged)


def _is_slip(jump: float, high: float, low: float, close: float) -> bool:
    """Whether a jump is a power of ten rather than a move of the market."""
    power = round(jump / _DECADE)
    distance = abs(jump - power * _DECADE)
    if power == 0:
        return False
    if power != -1 or low > 2 * close:
        return distance < _NEAR
    traded_down = high > 2 * close
    return distance < _NEAR_A_TENTH and not traded_down


def _non_positive(close: float) -> str:
    return (
        f"the close is {text.price(close)}: a log return is undefined at zero or below, "
        "so nothing is learned from this day"
    )


def _slip(before: float, after: float) -> str:
    power = round(math.log10(after) - math.log10(before))
    factor = f"{10 ** abs(power):,}" if abs(power) < 10 else f"10^{abs(power)}"
    return (
        f"the close went from {text.price(before)} to {text.price(after)}, "
        f"a factor of about {factor}: "
        "taken as a change of unit or a slipped decimal, and kept out of the estimate"
    )


def find_undone(days: Days, returns: Returns, high: Array, low: Array) -> Flagged:
    """The days that take back an outsized move without trading through it.

    A real rebound shows in the day's range, or comes when the month is already turbulent.
    """
    log_return, size = returns.log_return, returns.size
    traded = np.fmax(np.log(high) - np.log(low), 0.0)
    usual = previous(trailing_mean(size, MONTH))
    usual[: MONTH + 1] = np.nan
    before = previous(log_return)
    outsized = np.abs(before) > usual * np.where(traded > 0, _OUTSIZED, _OUTSIZED_WITHOUT_RANGE)
    taken_back = np.abs(before + log_return) < _LEFT_OVER * np.abs(before)
    undone = outsized & taken_back & (traded < _TRADED_THROUGH * size)
    notes = [
        f"the {text.move(before[row])} of {days[row - 1]} is undone, "
        "so that close may have been false"
        for row in np.flatnonzero(undone)
    ]
    return Flagged(Fault.UNDONE, days[undone], notes)

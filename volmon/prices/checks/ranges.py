"""Which highs and lows to believe. Whatever is wrong with them, the close is kept."""

import math
from dataclasses import dataclass

import numpy as np

from volmon import text
from volmon.arrays import Array, Days, Mask
from volmon.market.kinds import SeriesKind
from volmon.prices.bars import Fault, Flagged
from volmon.prices.checks.closes import Returns
from volmon.trailing import YEAR, recent_share, trailing_mean

# A high or low is absurd when it lies this far, in logs, beyond the open, the close and the
# previous close. The floor spares a broken currency peg; the multiple spares wild markets.
_ABSURD_FLOOR = 0.4
_ABSURD_MULTIPLE = 30  # of the year's mean absolute return
# Beyond this factor from both closes the open is no witness: its decimal slipped too.
_SLIPPED = 5
_ROUNDING = 1 - 1e-6


@dataclass(frozen=True, eq=False)
class Ranges:
    high: Array  # NaN on a day without a range
    low: Array
    flagged: list[Flagged]


def check_ranges(
    days: Days, prices: Array, returns: Returns, kind: SeriesKind, is_bounded: Mask
) -> Ranges:
    """The range of each bar, widened to hold its close. Only a bounded one is at fault outside."""
    open_, high, low, close = prices
    if kind.is_additive:
        return _widened(prices, returns.is_believed & (high > low), [])
    # A source that gives no opens, or no ranges, is not at fault for each one it lacks.
    has_open, given = open_ > 0, (high > low) & (low > 0)
    whole = returns.is_believed & given & (has_open | (recent_share(has_open) < 0.5))
    range_expected = (recent_share(given) > 0) | ((high > 0) & ((high != close) | (low != close)))
    broken = returns.is_believed & range_expected & ~whole

    usual = trailing_mean(np.fmax(np.abs(returns.log_return), 0.0), YEAR)
    factor = np.exp(np.clip(_ABSURD_MULTIPLE * usual, _ABSURD_FLOOR, math.log(_SLIPPED)))
    witness = np.where(has_open, open_, close)
    before = close * np.exp(-returns.log_return)
    top, bottom = np.fmax(close, before), np.fmin(close, before)
    absurd_high = (high / factor > np.maximum(top, witness)) | (high / _SLIPPED > top)
    absurd_low = (low < np.minimum(bottom, witness) / factor) | (low < bottom / _SLIPPED)
    absurd = whole & (absurd_high | absurd_low)

    has_range = whole & ~absurd
    outside = has_range & is_bounded & ((close * _ROUNDING > high) | (close < low * _ROUNDING))
    no_range = "the close is kept and the day has no range"
    absurd_notes = [
        f"the {'low' if absurd_low[row] else 'high'} of "
        f"{text.price(low[row] if absurd_low[row] else high[row])} is absurd beside a close of "
        f"{text.price(close[row])}: {no_range}"
        for row in np.flatnonzero(absurd)
    ]
    broken_note = f"the open, high or low is missing, flat or out of order: {no_range}"
    outside_note = "the close lies outside the day's high and low: the range is widened to hold it"
    flagged = [
        Flagged(Fault.ABSURD_RANGE, days[absurd], absurd_notes),
        Flagged.alike(Fault.NO_RANGE, days[broken], broken_note),
        Flagged.alike(Fault.CLOSE_OUTSIDE_RANGE, days[outside], outside_note),
    ]
    return _widened(prices, has_range, flagged)


def _widened(prices: Array, has_range: Mask, flagged: list[Flagged]) -> Ranges:
    _, high, low, close = prices
    return Ranges(
        high=np.where(has_range, np.maximum(high, close), np.nan),
        low=np.where(has_range, np.minimum(low, close), np.nan),
        flagged=flagged,
    )

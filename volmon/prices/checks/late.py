"""Closes that are really opens, as Yahoo's currencies have been since 2010.

Such a bar has the right range, but its day's close is the next bar's open.
"""

from dataclasses import dataclass
from datetime import date

import numpy as np

from volmon.arrays import Array, Days, Mask
from volmon.prices.bars import Fault, Flagged
from volmon.trailing import MONTH, latched, previous, recent_share

_AT_THE_OPEN = 0.15  # of the day's range
# The share of a month's bars that close at their open. Real closes reach the lower only by chance.
_BEGINS, _ENDS = 0.8, 0.4
_CLEAR_LEAD = 0.2
# A close this far from its open is a real one, as in a bar that the source has yet to overwrite.
_REAL_CLOSE = 1 / 3
_LONG_WEEKEND = 4  # days

Opening = tuple[date, float]  # of a day that has no close yet


@dataclass(frozen=True, eq=False)
class LateCloses:
    prices: Array  # with each day's own close
    is_late: Mask
    is_known: Mask  # false where no bar follows, or none soon enough to give the close


def redate_closes(days: Days, prices: Array, next_open: Opening | None = None) -> LateCloses:
    """Where earlier bars show that closes are opens, take each close from the next bar."""
    is_late = _closes_are_opens(prices)
    if not is_late.any():
        return LateCloses(prices, is_late, ~is_late)
    open_, high, low, close = prices
    opening = np.where((low <= open_) & (open_ <= high), open_, close)
    next_day, next_price = next_open or (date.max, np.nan)
    close = np.where(is_late, np.append(opening[1:], next_price), close)
    is_followed = np.diff(days, append=np.datetime64(next_day)).astype(np.int64) <= _LONG_WEEKEND
    return LateCloses(np.array([open_, high, low, close]), is_late, ~is_late | is_followed)


def note_where_it_begins(days: Days, is_late: Mask) -> Flagged:
    begins = is_late & (recent_share(is_late) == 0) if is_late.any() else is_late
    note = "from here the source's closes are really opens, so the next bar's open is the close"
    return Flagged.alike(Fault.LATE_CLOSES, days[begins], note)


def _closes_are_opens(prices: Array) -> Mask:
    open_, high, low, close = prices
    body, traded = np.abs(close - open_), high - low
    at_open = recent_share(body < _AT_THE_OPEN * traded)
    at_open[: MONTH // 2] = 0
    if not (at_open >= _BEGINS).any():
        return np.zeros(len(close), dtype=bool)
    # Some sources copy the close into the open instead. A day's range holds both its ends, so it
    # is the next price that it holds if closes are opens, and the last price if opens are closes.
    holds_next = (previous(low) <= open_) & (open_ <= previous(high))
    holds_last = (low <= previous(close)) & (previous(close) <= high)
    lead = recent_share(holds_next) - recent_share(holds_last)
    begins = (at_open >= _BEGINS) & (lead > _CLEAR_LEAD)
    ends = (at_open < _ENDS) | (lead < -_CLEAR_LEAD)
    return np.asarray(latched(begins, ends) & (body <= _REAL_CLOSE * traded))

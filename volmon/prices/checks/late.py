"""Closes that are really opens, as Yahoo's currencies have been since 2010.

Such a bar has the right range, but its day's close is the next bar's open. Elsewhere all that
shows of this is a finished day whose close is awaited.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from volmon.arrays import Array, Days, Mask
from volmon.prices.bars import Fault, Flagged, days_of
from volmon.trailing import MONTH, latched, previous, recent_share

_AT_THE_OPEN = 0.15  # of the day's range
# The share of a month's bars that close at their open. Real closes reach the lower only by chance.
_BEGINS, _ENDS = 0.8, 0.4
_CLEAR_LEAD = 0.2
# A close this far from its open is a real one, as in a bar that the source has yet to overwrite.
_REAL_CLOSE = 1 / 3
_LONG_WEEKEND = 4  # days


@dataclass(frozen=True, eq=False)
class OwnCloses:
    """The bars whose day's own close is known."""

    rows: Mask  # which of the given bars they are
    prices: Array
    is_bounded: Mask  # whether the close comes from the same bar as the range, and so lies in it
    flagged: list[Flagged]


def own_closes(days: Days, prices: Array, later: pd.DataFrame | None) -> OwnCloses:
    """Where earlier bars show that closes are opens, take each close from the next bar."""
    is_late = _closes_are_opens(prices)
    if not is_late.any():
        return OwnCloses(~is_late, prices, ~is_late, [])
    open_, high, low, close = prices
    opening = np.where((low <= open_) & (open_ <= high), open_, close)
    next_day, next_open = np.datetime64("9999-12-31"), np.nan
    if later is not None and len(later):
        last = later.iloc[-1]
        if pd.isna(last["close"]) and pd.notna(last["open"]):
            next_day, next_open = days_of(later)[-1], last["open"]
    close = np.where(is_late, np.append(opening[1:], next_open), close)
    rows = ~is_late | (np.diff(days, append=next_day).astype(np.int64) <= _LONG_WEEKEND)
    begins = is_late[rows] & (recent_share(is_late[rows]) == 0)
    note = "from here the source's closes are really opens, so the next bar's open is the close"
    flagged = [Flagged.alike(Fault.LATE_CLOSES, days[rows][begins], note)]
    return OwnCloses(rows, np.array([open_, high, low, close])[:, rows], ~is_late[rows], flagged)


def giving_awaited_close(unfinished: pd.DataFrame) -> pd.DataFrame:
    """The part of today's bar to store, so that the day before need not wait for today's end."""
    return unfinished.query("low <= open <= high")[["open"]]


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

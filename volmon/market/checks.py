"""The bar checks, in one place for every source.

Bad data never reads as calm, never reads as a crash, and never hides a real crash. No price is
filled in, and each bar is judged by earlier bars alone, so later ones never change its row.

The rules pass `prices` as one array whose four rows are the opens, highs, lows and closes.
"""

import numpy as np
import pandas as pd

from volmon.arrays import Array, Days, Mask, Rows
from volmon.market.bars import PRICE_COLUMNS, CheckedBars, Fault, Flagged, Splits
from volmon.market.calendars import TradingCalendar
from volmon.market.closes import Returns, find_undone, measure_returns
from volmon.market.differences import measure_differences
from volmon.market.kinds import SeriesKind
from volmon.market.ranges import check_ranges
from volmon.market.repeats import find_repeats
from volmon.market.spacing import Placed, calendar_faults, days_per_year, place, require_daily


def check_bars(
    raw: pd.DataFrame,
    calendar: TradingCalendar | None = None,
    kind: SeriesKind = SeriesKind.PRICE,
    splits: Splits | None = None,
) -> CheckedBars:
    """Accept, doubt or drop each raw bar. Raises InputError if the rows are not daily."""
    stamps = raw.index.to_numpy()
    prices = raw.reindex(columns=PRICE_COLUMNS).to_numpy(np.float64).T
    prices = np.where(np.isfinite(prices), prices, np.nan)
    require_daily(stamps[~np.isnan(prices[-1])])

    days = stamps.astype("M8[D]")
    priced, unpriced = _priced_rows(days, close=prices[-1])
    days, prices = days[priced], prices.compress(priced, axis=1)
    placed = place(days, calendar)
    repeats = find_repeats(days, prices, placed, kind)
    kept = ~repeats.dropped
    days, prices, placed = days[kept], prices.compress(kept, axis=1), placed[kept]

    if kind.is_additive:
        returns, ranges = measure_differences(prices)
    else:
        returns = measure_returns(days, prices, splits or {})
        ranges = check_ranges(days, prices, returns)
        returns.flagged.append(find_undone(days, returns, ranges.high, ranges.low))
    days_spanned, caught_up = _spans(days, returns, placed, repeats.stale_days[kept])
    flagged = [
        *unpriced,
        *repeats.flagged,
        *returns.flagged,
        *ranges.flagged,
        *calendar_faults(days, placed),
        caught_up,
    ]

    open_, close, log_return = prices[0], prices[-1], returns.log_return
    scale = np.positive if kind.is_additive else np.log
    base = scale(np.where(np.isnan(log_return), np.nan, close[returns.base]))
    for fault in returns.flagged:
        if fault.fault is Fault.SPLIT:
            rows = days.searchsorted(fault.days)
            base[rows] = scale(close[rows]) - log_return[rows]
    columns = {
        "open": np.where(kind.is_additive | (open_ > 0), open_, np.nan),
        "high": ranges.high,
        "low": ranges.low,
        "close": close,
        "log_return": log_return,
        "up": np.fmax(scale(ranges.high) - base, np.maximum(log_return, 0.0)),
        "down": np.fmin(scale(ranges.low) - base, np.minimum(log_return, 0.0)),
        "has_range": ranges.high > ranges.low,
        "days_spanned": days_spanned,
        "days_per_year": days_per_year(days, calendar),
        "data_note": _data_notes(days, flagged),
    }
    index = pd.DatetimeIndex(days.astype(stamps.dtype), name="date")
    frame = pd.DataFrame(columns, index=index, copy=False)
    return CheckedBars(frame, tuple(fault for fault in flagged if len(fault.days)), calendar, kind)


def _priced_rows(days: Days, close: Array) -> tuple[Mask, list[Flagged]]:
    """For each date, the last row that has a close."""
    empty = np.isnan(close)
    replaced = np.zeros_like(empty)
    rows = np.flatnonzero(~empty)
    replaced[rows[:-1]] = np.diff(days.view(np.int64)[rows]) == 0
    return ~empty & ~replaced, [
        Flagged.alike(Fault.EMPTY, days[empty], "no close: a holiday, or not published yet"),
        Flagged.alike(
            Fault.DUPLICATE, days[replaced], "the date comes twice; the later row is used"
        ),
    ]


def _spans(days: Days, returns: Returns, placed: Placed, stale_days: Rows) -> tuple[Rows, Flagged]:
    """The trading days that each return covers, and a note where no gap explains them."""
    missed = placed.missed()
    # Wherever the calendar can be trusted, it has already counted a stale feed's days.
    unseen = np.where(placed.trusted, missed, np.maximum(missed, stale_days))
    trading_day = np.cumsum(1 + unseen)
    spanned = np.maximum(trading_day - trading_day[returns.base], 1)
    caught_up = np.flatnonzero(spanned > 1 + missed)
    notes = [
        f"this return covers the {spanned[row]:,} trading days since {days[returns.base[row]]}"
        for row in caught_up
    ]
    return spanned, Flagged(Fault.CATCH_UP, days[caught_up], notes)


def _data_notes(days: Days, flagged: list[Flagged]) -> pd.api.extensions.ExtensionArray:
    notes = np.empty(len(days), dtype=object)
    notes.fill("")
    for fault in flagged:
        if not fault.dropped:
            for row, note in zip(days.searchsorted(fault.days).tolist(), fault.notes, strict=True):
                notes[row] = f"{notes[row]}; {note}" if notes[row] else note
    return pd.array(notes, dtype="str")

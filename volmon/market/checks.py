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
from volmon.market.closes import Returns, measure_returns, on_scale
from volmon.market.kinds import SeriesKind
from volmon.market.late import note_where_it_begins, redate_closes
from volmon.market.ranges import check_ranges
from volmon.market.refusals import require_movement, require_price
from volmon.market.repeats import find_repeats
from volmon.market.spacing import (
    Placed,
    calendar_faults,
    count_empty_days,
    days_per_year,
    place,
    require_daily,
)

_CLOSE = PRICE_COLUMNS.index("close")


def check_bars(
    raw: pd.DataFrame,
    calendar: TradingCalendar | None = None,
    kind: SeriesKind = SeriesKind.PRICE,
    splits: Splits | None = None,
    *,
    is_kind_stated: bool = False,
) -> CheckedBars:
    """Accept, doubt or drop each raw bar.

    Raises InputError if the rows are not daily, if the close never moves, or if a series that
    nobody has stated to be a price behaves like a rate.
    """
    stamps = raw.index.to_numpy()
    given = raw.reindex(columns=[*PRICE_COLUMNS, "stated_return"]).to_numpy(np.float64).T
    given = np.where(np.isfinite(given), given, np.nan)
    has_close = ~np.isnan(given[_CLOSE])
    require_daily(stamps[has_close])

    days = stamps.astype("M8[D]")
    empty = days[~has_close]
    priced, unpriced = _priced_rows(days, close=given[_CLOSE])
    days, given = days[priced], given.compress(priced, axis=1)
    if kind is not SeriesKind.PORTFOLIO:
        require_movement(given[_CLOSE])
    if kind is SeriesKind.PRICE and not is_kind_stated:
        require_price(given[_CLOSE])
    placed = place(days, calendar)
    repeats = find_repeats(days, given[:-1], placed, kind)
    kept = ~repeats.dropped
    days, given, placed = days[kept], given.compress(kept, axis=1), placed[kept]

    late = redate_closes(days, given[:-1])
    awaited = days[-1].item() if len(days) and not late.is_known[-1] else None
    known = late.is_known
    days, prices, placed = days[known], late.prices.compress(known, axis=1), placed[known]
    is_late = late.is_late[known]
    stated = _comparable(given[-1][known], days, placed, is_late)

    returns = measure_returns(days, prices, stated, is_late, kind, splits or {})
    ranges = check_ranges(days, prices, returns, kind, is_late)
    empty_days = count_empty_days(days, empty, calendar)
    stale_days = repeats.stale_days[kept][known]
    days_spanned, caught_up = _spans(days, returns, placed, stale_days, empty_days)
    flagged = [
        *unpriced,
        *repeats.flagged,
        note_where_it_begins(days, is_late),
        *returns.flagged,
        *ranges.flagged,
        *calendar_faults(days, placed, empty_days),
        caught_up,
    ]

    open_, close, log_return = prices[0], prices[_CLOSE], returns.log_return
    base = on_scale(close, kind) - log_return
    columns = {
        "open": np.where(kind.is_additive | (open_ > 0), open_, np.nan),
        "high": ranges.high,
        "low": ranges.low,
        "close": close,
        "log_return": log_return,
        "simple_return": returns.simple_return,
        "up": np.fmax(on_scale(ranges.high, kind) - base, np.maximum(log_return, 0.0)),
        "down": np.fmin(on_scale(ranges.low, kind) - base, np.minimum(log_return, 0.0)),
        "has_range": ranges.high > ranges.low,
        "days_spanned": days_spanned,
        "days_per_year": days_per_year(days, calendar),
        "data_note": _data_notes(days, flagged),
    }
    index = pd.DatetimeIndex(days.astype(stamps.dtype), name="date")
    frame = pd.DataFrame(columns, index=index, copy=False)
    faults = tuple(fault for fault in flagged if len(fault.days))
    return CheckedBars(frame, faults, calendar, kind, returns.doubts, awaited)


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


def _comparable(stated: Array, days: Days, placed: Placed, is_late: Mask) -> Array:
    """A source's own returns, but for those that start or end at another close than ours."""
    if np.isnan(stated).all():
        return stated
    weekdays = np.append(0, np.busday_count(days[:-1], days[1:]))
    skips_days = np.where(placed.trusted, placed.missed() > 0, weekdays > 1)
    return np.where(skips_days | is_late, np.nan, stated)


def _spans(
    days: Days, returns: Returns, placed: Placed, stale_days: Rows, empty_days: Rows
) -> tuple[Rows, Flagged]:
    """The trading days that each return covers, and a note where no gap explains them."""
    missed = placed.missed() + empty_days
    # Wherever the calendar can be trusted, it has already counted a stale feed's days.
    unseen = np.where(placed.trusted, missed, np.maximum(missed, stale_days + empty_days))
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

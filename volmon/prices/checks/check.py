"""The bar checks, in one place for every source.

Bad data never reads as calm, never reads as a crash, and never hides a real crash. No price is
filled in, and each bar is judged by earlier bars alone, so later ones never change its row.

The rules pass `prices` as one array whose four rows are the opens, highs, lows and closes.
"""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from volmon.arrays import Array, Days, Mask, Rows
from volmon.market.calendars import TradingCalendar
from volmon.market.kinds import SeriesKind
from volmon.prices.bars import PRICE_COLUMNS, CheckedBars, Fault, Flagged, Splits
from volmon.prices.checks.closes import Returns, measure_returns, on_scale
from volmon.prices.checks.late import own_closes
from volmon.prices.checks.ranges import check_ranges
from volmon.prices.checks.refusals import require_movement, require_price
from volmon.prices.checks.repeats import find_repeats
from volmon.prices.checks.spacing import (
    Placed,
    calendar_faults,
    count_empty_days,
    days_per_year,
    place,
    require_daily,
)

_COLUMNS = [*PRICE_COLUMNS, "stated_return"]
_CLOSE = PRICE_COLUMNS.index("close")


@dataclass(frozen=True, eq=False)
class _Accepted:
    """The raw bars that stand for a day of trading, each with that day's own close."""

    days: Days
    prices: Array
    stated_return: Array
    is_bounded: Mask
    placed: Placed
    stale_days: Rows  # the trading days that repeats hid just before each bar
    empty_days: Rows  # and those that empty rows did
    awaited: date | None
    flagged: list[Flagged]


def check_bars(
    raw: pd.DataFrame,
    calendar: TradingCalendar | None = None,
    kind: SeriesKind = SeriesKind.PRICE,
    splits: Splits | None = None,
    *,
    is_kind_stated: bool = False,
    later: pd.DataFrame | None = None,
) -> CheckedBars:
    """Accept, doubt or drop each raw bar. The stored rows `later` may give an awaited close.

    Raises InputError if the rows are not daily, if the close never moves, or if a series that
    nobody has stated to be a price behaves like a rate.
    """
    bars = _accept(raw, calendar, kind, later)
    days, prices, placed = bars.days, bars.prices, bars.placed
    if kind is SeriesKind.PRICE and not is_kind_stated:
        require_price(prices[_CLOSE])

    stated = _comparable_returns(bars)
    returns = measure_returns(days, prices, stated, bars.is_bounded, kind, splits or {})
    ranges = check_ranges(days, prices, returns, kind, bars.is_bounded)
    days_spanned, caught_up = _spans(bars, returns)
    flagged = [
        *bars.flagged,
        *returns.flagged,
        *ranges.flagged,
        *calendar_faults(days, placed, bars.empty_days, calendar),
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
    index = pd.DatetimeIndex(days.astype(raw.index.to_numpy().dtype), name="date")
    frame = pd.DataFrame(columns, index=index, copy=False)
    faults = tuple(fault for fault in flagged if len(fault.days))
    return CheckedBars(frame, faults, calendar, kind, returns.doubts, bars.awaited)


def _accept(
    raw: pd.DataFrame,
    calendar: TradingCalendar | None,
    kind: SeriesKind,
    later: pd.DataFrame | None,
) -> _Accepted:
    given = np.full((len(_COLUMNS), len(raw)), np.nan)
    for row, name in enumerate(_COLUMNS):
        if name in raw:
            given[row] = raw[name].to_numpy(np.float64)
    given[np.isinf(given)] = np.nan
    stamps, has_close = raw.index.to_numpy(), ~np.isnan(given[_CLOSE])
    require_daily(stamps[has_close])

    dates = stamps.astype("M8[D]")
    priced, unpriced = _priced_rows(dates, close=given[_CLOSE])
    days, given = dates[priced], _kept(given, priced)
    require_movement(given[_CLOSE])
    placed = place(days, calendar)
    repeats = find_repeats(days, given[:-1], placed, kind)
    kept = ~repeats.dropped
    days, given = days[kept], _kept(given, kept)

    own = own_closes(days, given[:-1], later)
    known = own.rows
    return _Accepted(
        days=days[known],
        prices=own.prices,
        stated_return=given[-1][known],
        is_bounded=own.is_bounded,
        placed=placed[kept][known],
        stale_days=repeats.stale_days[kept][known],
        empty_days=count_empty_days(days[known], dates[~has_close], calendar),
        awaited=days[-1].item() if len(days) and not known[-1] else None,
        flagged=[*unpriced, *repeats.flagged, *own.flagged],
    )


def _kept(columns: Array, rows: Mask) -> Array:
    return columns if rows.all() else columns.compress(rows, axis=1)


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


def _comparable_returns(bars: _Accepted) -> Array:
    """A source's own returns, but for those that start or end at another close than ours."""
    stated, days, placed = bars.stated_return, bars.days, bars.placed
    if np.isnan(stated).all():
        return stated
    weekdays = np.append(0, np.busday_count(days[:-1], days[1:]))
    skips_days = np.where(placed.trusted, placed.missed() > 0, weekdays > 1)
    return np.where(skips_days | ~bars.is_bounded, np.nan, stated)


def _spans(bars: _Accepted, returns: Returns) -> tuple[Rows, Flagged]:
    """The trading days that each return covers, and a note where no gap explains them."""
    days, missed = bars.days, bars.placed.missed() + bars.empty_days
    # Wherever the calendar can be trusted, it has already counted a stale feed's days.
    unseen = np.where(
        bars.placed.trusted, missed, np.maximum(missed, bars.stale_days + bars.empty_days)
    )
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

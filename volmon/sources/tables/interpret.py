"""A table into raw bars: choose the series, read its dates and numbers, account for each row."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from volmon.arrays import Rows
from volmon.errors import InputError
from volmon.market.kinds import SeriesKind
from volmon.prices.bars import PRICE_COLUMNS, adjust
from volmon.prices.traded import Traded
from volmon.sources.options import ReadOptions, option
from volmon.sources.source import Reading, Skipped
from volmon.sources.tables.columns import describe_columns
from volmon.sources.tables.dates import Stamps, read_stamps
from volmon.sources.tables.headings import Field, name_key
from volmon.sources.tables.layout import Layout, choose_layout
from volmon.sources.tables.prices import Numbers, marks_midpoints, read_prices
from volmon.sources.tables.returns import BASE, UNITS, compound, refuse_undeclared_returns
from volmon.sources.tables.rows import (
    is_cut_short,
    one_row_a_day,
    refuse_overflow,
    refuse_unreadable,
)
from volmon.sources.tables.stated import Stated, stated_returns
from volmon.sources.tables.table import Table
from volmon.sources.tables.trading_days import trading_days

_SNAPSHOT_HEADINGS = ("snap", "closetime", "timeclose")


def interpret(table: Table, options: ReadOptions, prefer_symbol: str | None = None) -> Reading:
    """Raises InputError, with the cause and the remedy, rather than guess."""
    columns, covered = describe_columns(table)
    refuse_overflow(table, columns, covered)
    layout = choose_layout(columns, options, prefer_symbol)
    prices = read_prices(table, layout, options)
    closes = prices[Field.CLOSE].values

    whole = np.ones(len(closes), dtype=bool)
    whole[-1] = not is_cut_short(table, layout, prices)
    stamps = read_stamps(layout.dates.cells[layout.rows], options.date_order, options.date_format)
    refuse_unreadable(table, layout, stamps, prices, whole)
    dated = np.flatnonzero(whole & ~np.isnat(stamps.times))
    if np.isnan(closes[dated]).all():
        raise InputError(f"{layout.series.close.name} holds no prices; export the prices again")

    dated_stamps = Stamps(stamps.times[dated], stamps.utc_offsets[dated], stamps.spelling)
    days, zone_words = trading_days(dated_stamps, options.time_zone, _are_snapshots(layout))
    daily = one_row_a_day(table, layout.rows[dated], days, closes[dated])
    # In a table of several series, one may start years after the others.
    before, kept = np.split(daily, [np.argmax(~np.isnan(closes[dated][daily]))])
    index = pd.DatetimeIndex(days[kept].astype("M8[us]"), name="date")
    bars = _bars({field: each.values[dated[kept]] for field, each in prices.items()}, index)
    stated = None
    if options.returns:
        eve = days[before[-1]] if len(before) else None
        levels = compound(layout.series.close, bars["close"], options.returns, eve)
        bars = levels.to_frame("close").reindex(columns=PRICE_COLUMNS)
    elif options.kind is not SeriesKind.RATE:
        refuse_undeclared_returns(layout.series.close, bars["close"], bool(options.column))
        if stated := stated_returns(columns, layout.series, layout.rows[dated[kept]], bars):
            bars["stated_return"] = stated.log_returns
    if layout.series.is_guessed and not (options.column or options.returns):
        _require_usual_order(bars)

    left_out = {
        "cut short by the end of the file": (np.flatnonzero(~whole), True),
        "duplicate date": (np.delete(dated, daily), True),
        "empty, before the first price": (dated[before], False),
        "not dated": (np.flatnonzero(whole & np.isnat(stamps.times)), False),
    }
    skipped = tuple(
        Skipped(reason, table.row_word, _numbers(table, layout, rows), is_fault)
        for reason, (rows, is_fault) in left_out.items()
        if len(rows)
    )
    dates = "; ".join(filter(None, [layout.dates.name, stamps.spelling, zone_words]))
    understood = (("Dates", dates), *_understood(layout, prices, options, stated))
    if options.returns:
        return Reading(
            bars, understood, skipped, is_compounded=True, traded=Traded(has_prices=False)
        )
    traded = (
        Traded.of(index, closes[dated[kept]], bars["close"])
        if Field.ADJUSTED in prices
        else Traded()
    )
    empty_before = days[before].astype("M8[D]").tolist()
    names = (layout.series.close.heading, layout.series.name)
    return Reading(bars, understood, skipped, empty_before=empty_before, names=names, traded=traded)


def _numbers(table: Table, layout: Layout, rows: Rows) -> list[int]:
    return sorted(table.row_numbers[layout.rows[rows]].tolist())


def _bars(prices: Mapping[Field, np.ndarray], index: pd.DatetimeIndex) -> pd.DataFrame:
    absent = np.full(len(index), np.nan)
    values = np.array([prices.get(Field(name), absent) for name in PRICE_COLUMNS])
    bars = pd.DataFrame(values.T, index=index, columns=PRICE_COLUMNS, copy=False)
    return adjust(bars, prices[Field.ADJUSTED]) if Field.ADJUSTED in prices else bars


def _are_snapshots(layout: Layout) -> bool:
    """Whether each row is a price at an instant, rather than a day's close under its date."""
    when, what = name_key(layout.dates.heading), name_key(layout.series.close.heading)
    is_lone_price = what.startswith("price") and len(layout.series.prices) == 1
    return when.startswith(_SNAPSHOT_HEADINGS) or (when.startswith("time") and is_lone_price)


def _require_usual_order(bars: pd.DataFrame) -> None:
    """The range must hold the other two, and each open follow on from the last close."""
    open_, high, low, close = bars[PRICE_COLUMNS].dropna().to_numpy().T
    held = (high >= np.maximum(open_, close)) & (low <= np.minimum(open_, close))
    follows = np.abs(open_[1:] - close[:-1]).sum() <= np.abs(close[1:] - open_[:-1]).sum()
    if not (held.sum() > 0.9 * len(held) and follows):
        raise InputError(
            "there is no header, and the columns are not open, high, low and close; add a header, "
            f"or give the number of the column of closes with {option('column')}"
        )


def _understood(
    layout: Layout, prices: Mapping[Field, Numbers], options: ReadOptions, stated: Stated | None
) -> Iterator[tuple[str, str]]:
    series = layout.series
    if series.name:
        yield "Series", series.name
    if options.returns:
        words = f"{UNITS[options.returns]}, compounded from {BASE:g}"
        yield "Returns", f"{series.close.name}; {words}"
    else:
        yield "Close", series.close.name
        if marks_midpoints(series.close):
            yield "Signs", "dropped, as a minus marks the midpoint of bid and ask"
        if adjusted := series.prices.get(Field.ADJUSTED):
            yield "Adjusted", f"every price is scaled to match {adjusted.name}"
        ranges = [f for f in (Field.OPEN, Field.HIGH, Field.LOW) if f in series.prices]
        yield "Range", ", ".join(f"{f} from {series.prices[f].name}" for f in ranges) or "none"
    if stated:
        yield "Stated", f"{stated.column.name} settles doubtful moves"
    if marks := sorted({numbers.mark for numbers in prices.values() if numbers.mark}):
        yield "Numbers", "decimal " + " and ".join(marks)

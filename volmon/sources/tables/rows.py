"""Which rows are bars. A row that may hold a price is read, refused or listed, but never lost."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from volmon.arrays import Array, Mask, Rows
from volmon.errors import InputError
from volmon.sources.options import option
from volmon.sources.tables.cells import Cells, is_null, shown, text_of, texts_of
from volmon.sources.tables.columns import Column, Kind
from volmon.sources.tables.dates import Stamps, Times, could_be_date
from volmon.sources.tables.headings import PRICE_FIELDS, Field, field_of
from volmon.sources.tables.layout import Layout
from volmon.sources.tables.numbers import is_number
from volmon.sources.tables.prices import Numbers
from volmon.sources.tables.table import Table
from volmon.text import count

_FEWEST_PRECEDENTS = 5  # rows that show how many decimals a whole close has
_INTRADAY_SHARE = 1 / 4  # of rows that repeat a date


def refuse_overflow(table: Table, columns: Sequence[Column], covered: int | None) -> None:
    """Refuse a row with more cells than the header, as its prices may be in the wrong columns."""
    if table.widths is None or table.separator is None:
        return
    width = covered or int(np.bincount(table.widths).argmax())
    for row in np.flatnonzero(table.widths > width).tolist():
        texts = [text_of(column.cells[row]) for column in columns[: table.widths[row]]]
        extra = [text for text in texts[width:] if not is_null(text)]
        if not extra or not any(map(could_be_date, texts[:width])):
            continue
        is_remark = columns[width - 1].kind is Kind.NUMBERS and not any(map(is_number, extra))
        if not is_remark or table.separator == " ":
            raise InputError(
                f"{table.place(row)} has {len(texts)} cells where {width} are expected; put "
                "quotation marks around cells that contain the separator, or head every column"
            )


def is_cut_short(table: Table, layout: Layout, prices: Mapping[Field, Numbers]) -> bool:
    """Whether the file stops partway through the series' last row, as a broken download does."""
    last = len(table.row_numbers) - 1
    if not table.ends_abruptly or table.widths is None or last == 0 or layout.rows[-1] != last:
        return False
    date = text_of(layout.dates.cells[last])
    if not (date[:1].isdigit() or could_be_date(date)):
        return False  # a footer
    if table.widths[last] < np.median(table.widths[:last]):
        return True
    return any(
        _ends_in_a_stump(column.cells[layout.rows], prices[field])
        for field, column in layout.series.prices.items()
        if column.position == table.widths[last] - 1
    )


def _ends_in_a_stump(cells: Cells, numbers: Numbers) -> bool:
    """Whether the last number has lost so many digits that it would read as a fall."""
    earlier = np.flatnonzero(~np.isnan(numbers.values[:-1]))
    if numbers.unreadable[-1] or not len(earlier):
        return bool(numbers.unreadable[-1])
    mark = "," if numbers.mark == "comma" else "."
    *decimals, last_decimals = (
        len(text.partition(mark)[2]) for text in texts_of(cells[np.append(earlier, -1)])
    )
    before, value = abs(numbers.values[earlier[-1]]), abs(numbers.values[-1])
    lost_digits = last_decimals == 0 and value < before / 5
    # 1.2 after 1.2845: fewer decimals than ever, and so few that losing them explains the fall.
    lost_decimals = (
        len(decimals) >= _FEWEST_PRECEDENTS
        and last_decimals < min(decimals)
        and min(before - value, 10.0**-last_decimals) > 0.005 * before
    )
    return bool(lost_digits or lost_decimals)


def refuse_unreadable(
    table: Table, layout: Layout, stamps: Stamps, prices: Mapping[Field, Numbers], whole: Mask
) -> None:
    """Refuse the first of the `whole` rows that looks like a bar but cannot be read as one."""
    dated = ~np.isnat(stamps.times) & whole
    close = prices[Field.CLOSE]
    has_close = ~np.isnan(close.values)
    first, last = np.flatnonzero(dated)[[0, -1]] if dated.any() else (0, len(dated))
    for at in np.flatnonzero(~dated & whole):
        row = layout.rows[at]
        text = text_of(layout.dates.cells[row])
        # Under the data, a number beside a word is a total or an average.
        if has_close[at] and (first <= at <= last or len(re.findall(r"\d", text)) > len(text) / 3):
            remedy = "correct or delete the row"
            if dated.mean() < 0.5:
                remedy = f"give the dates' codes with {option('date_format')}"
            raise InputError(
                f"{table.place(row)} has a price, but {shown(text)} under {layout.dates.name} is "
                f"not a date ({stamps.spelling or 'such as 2008-09-15'}); {remedy}"
            )
        if first < at < last and field_of(text) is Field.DATE:
            _refuse_second_header(table, layout, row)
    for field, numbers in prices.items():
        # A row without a close, such as the notice of a dividend, gives no bar anyway.
        matters = dated if field is Field.CLOSE else dated & has_close
        for at in np.flatnonzero(numbers.unreadable & matters)[:1]:
            column, row = layout.series.prices[field], layout.rows[at]
            text = text_of(column.cells[row])
            cause = f"lacks the decimal {numbers.mark} of the rest" if is_number(text) else ""
            raise InputError(
                f"{table.place(row)}: {shown(text)} under {column.name} "
                f"{cause or 'is not a number'}; correct the cell, or leave it empty"
            )
    _refuse_shifted(table, layout, prices, dated)


def _refuse_second_header(table: Table, layout: Layout, row: int) -> None:
    """Files pasted together may repeat their header, but must keep its order."""
    for column in layout.series.prices.values():
        field = field_of(text_of(column.cells[row]))
        if field is not column.field and column.field in PRICE_FIELDS:
            raise InputError(
                f"{table.place(row)} starts a second table with other columns; keep one table"
            )


def _refuse_shifted(
    table: Table, layout: Layout, prices: Mapping[Field, Numbers], dated: Mask
) -> None:
    """A short row may only have lost empty cells at its end, which leaves its prices in order."""
    if table.widths is None or table.separator is None or not {Field.HIGH, Field.LOW} <= {*prices}:
        return
    high, low, close = (prices[field].values for field in (Field.HIGH, Field.LOW, Field.CLOSE))
    widths = table.widths[layout.rows]
    usual = int(np.median(widths))
    for at in np.flatnonzero(dated & (widths < usual) & ((close > high) | (close < low)))[:1]:
        raise InputError(
            f"{table.place(layout.rows[at])} has {widths[at]} cells where {usual} are expected, "
            "and its prices seem to have moved; restore the missing cell"
        )


def one_row_a_day(table: Table, rows: Rows, days: Times, closes: Array) -> Rows:
    """Positions of the rows to keep, oldest first. Repeats of a date must agree on the close."""
    steps = np.diff(days.view(np.int64))
    if (steps > 0).all():
        return np.arange(len(days))
    # Within a date, rows without a close sort first, so that the last row is the one to keep.
    order = np.lexsort((~np.isnan(closes), days))
    days, closes = days[order], closes[order]
    repeats = days[1:] == days[:-1]
    differ = repeats & ~np.isnan(closes[:-1]) & ~np.isclose(closes[1:], closes[:-1], 1e-7, 0)
    repeated = np.unique(days[1:][differ])
    if np.count_nonzero(differ) > max(2, _INTRADAY_SHARE * len(days)):
        raise InputError(_why_crowded(table, rows[order], days, repeated))
    for at in np.flatnonzero(differ)[:1]:
        first, second = (table.place(rows[order[each]]) for each in (at, at + 1))
        example = (
            f"{days[at]} appears twice with different closes: {closes[at]:.10g} on {first} and "
            f"{closes[at + 1]:.10g} on {second}"
        )
        if len(repeated) == 1:
            raise InputError(f"{example}; delete the wrong duplicate")
        raise InputError(
            f"{_span(repeated)} are repeated, as when two exports or series are joined; keep one "
            f"of each. The first, {example}"
        )
    return np.asarray(order[np.append(~repeats, True)])


def _span(days: Times) -> str:
    return f"{count(len(days), 'date')} from {days[0]} to {days[-1]}"


def _why_crowded(table: Table, rows: Rows, days: Times, repeated: Times) -> str:
    day = repeated[0]
    same_day = rows[days == day][:2]
    first, second = ([text_of(cells[row]) for cells in table.columns] for row in same_day)
    times = [a for a, b in zip(first, second, strict=True) if a != b and re.search(r"\d:\d\d", a)]
    if times:
        return f"the rows are intraday, with several times on {day}; export daily prices"
    return (
        f"{_span(repeated)} have several rows, so they are intraday or mix several "
        f"series; export daily prices, or head the series' column Symbol and use {option('symbol')}"
    )

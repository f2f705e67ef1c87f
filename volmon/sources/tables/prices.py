"""The price columns of one series into numbers."""

import re
from dataclasses import dataclass

import numpy as np

from volmon.arrays import Array, Mask
from volmon.errors import InputError
from volmon.sources.options import DecimalMark, ReadOptions, option
from volmon.sources.tables.cells import sample, shown, text_of
from volmon.sources.tables.columns import Column
from volmon.sources.tables.headings import Field, name_key
from volmon.sources.tables.layout import Layout
from volmon.sources.tables.numbers import (
    continuous_mark,
    doubtful_numbers,
    read_numbers,
    shown_mark,
    written_numbers,
)
from volmon.sources.tables.table import Table

_MISSING_CODE = re.compile(r"\.?[A-Z]")  # why CRSP or SAS has no return


@dataclass(frozen=True, eq=False)
class Numbers:
    values: Array
    unreadable: Mask
    mark: DecimalMark | None  # None if the cells were numbers already


def read_prices(table: Table, layout: Layout, options: ReadOptions) -> dict[Field, Numbers]:
    """Raises InputError if nothing shows whether 1.234 is about one or about a thousand."""
    prices = {}
    for field, column in layout.series.prices.items():
        cells, mark = column.cells[layout.rows], None
        if any(written_numbers(cells)):
            mark = options.decimal or shown_mark(written_numbers(cells))
            mark = mark or _implied_mark(table, layout, column)
        values, unreadable = read_numbers(cells, mark or "point")
        if options.returns:
            for at in np.flatnonzero(unreadable).tolist():
                unreadable[at] = not _MISSING_CODE.fullmatch(text_of(cells[at]))
        elif marks_midpoints(layout.series.close):
            values = np.abs(values)
        prices[field] = Numbers(values, unreadable, mark)
    return prices


def marks_midpoints(close: Column) -> bool:
    """CRSP puts a minus sign on the mean of bid and ask, for a day without trades."""
    return name_key(close.heading) in ("prc", "dlyprc")


def _implied_mark(table: Table, layout: Layout, column: Column) -> DecimalMark:
    """The decimal mark of a column in which no one number gives it away."""
    texts = list(written_numbers(column.cells[layout.rows]))
    if not (doubtful := doubtful_numbers(texts)):
        return "point"
    if mark := continuous_mark(texts) or _habit(table, layout, example=doubtful[0]):
        return mark
    raise InputError(
        f"numbers such as {shown(doubtful[0])} under {column.name} are ambiguous: the mark could "
        "separate decimals or thousands; give the decimal mark with "
        f"{option('decimal', 'point or comma')}"
    )


def _habit(table: Table, layout: Layout, example: str) -> DecimalMark | None:
    """The decimal mark that the rest of the table shows."""
    samples = [
        [text.rstrip("KMB") for text in sample(cells)]  # volumes such as 8,51M count too
        for cells in table.columns
        if cells.dtype.kind in "OT" and cells is not layout.dates.cells
    ]
    if marks := {shown_mark(values) for values in samples} - {None}:
        return marks.pop() if len(marks) == 1 else None
    is_continental = table.separator == ";" or any(
        re.match(r"\d\d?\.\d\d?\.", text) for text in sample(layout.dates.cells)
    )
    if "," in example or is_continental:
        return None
    # Thousands are not grouped with points where cells are split by commas or volumes run on.
    ungrouped = any(text.isdigit() and len(text) > 3 for values in samples for text in values)
    return "point" if table.separator == "," or ungrouped else None

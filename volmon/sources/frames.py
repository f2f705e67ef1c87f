"""DataFrames and Series into raw bars, by the same rules as files."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from volmon.errors import InputError
from volmon.sources.options import ReadOptions
from volmon.sources.source import Reading, Source, SourceProfile
from volmon.sources.tables.cells import Cells, text_of
from volmon.sources.tables.formats import with_standard_dates
from volmon.sources.tables.headings import Field, field_of
from volmon.sources.tables.interpret import interpret
from volmon.sources.tables.limits import check_shape
from volmon.sources.tables.table import Row, Table, build_table, is_header_row


@dataclass(frozen=True, eq=False)
class FrameSource(Source):
    """One series from a DataFrame, or from a Series of closes."""

    prices: "pd.DataFrame | pd.Series[Any]"
    options: ReadOptions

    profile = SourceProfile(is_edited=True, rows_are_final=True)

    @property
    def label(self) -> str:
        return f"the {type(self.prices).__name__}"

    def read(self, start: date | None = None) -> Reading:
        try:
            reading = interpret(_table(_as_frame(self.prices), self.options), self.options)
        except InputError as error:
            raise InputError(f"{self.label}: {error}") from None
        if reading.names and isinstance(self.prices, pd.Series):
            return replace(reading, names=(text_of(self.prices.name),))
        return reading


def _as_frame(prices: "pd.DataFrame | pd.Series[Any]") -> pd.DataFrame:
    if prices.empty:
        raise InputError("it is empty, as yfinance's is when a download fails; load it again")
    if isinstance(prices, pd.DataFrame):
        return prices
    name = text_of(prices.name)
    return prices.to_frame(name if field_of(name) is Field.RETURN else "close")


def _table(frame: pd.DataFrame, options: ReadOptions) -> Table:
    check_shape(rows=len(frame), columns=frame.shape[1])
    index = frame.index
    levels = [] if isinstance(index, pd.RangeIndex) else range(index.nlevels)
    columns = [_cells(index.get_level_values(level)) for level in levels]
    columns += [_cells(values) for _, values in frame.items()]
    header = [
        [text_of(index.names[level]) for level in levels]
        + [text_of(name) for name in frame.columns.get_level_values(row)]
        for row in range(frame.columns.nlevels)
    ]
    if any(frame.columns.equals(pd.RangeIndex(first, first + frame.shape[1])) for first in (0, 1)):
        header = []  # pandas numbers the columns of a file without a header
    for row, name in enumerate(frame.columns.names):
        if levels and field_of(text_of(name)) is Field.SYMBOL and len(header) > 1:
            header[row][0] = text_of(name)  # as yfinance's "Ticker" stands in a file
    is_typed = any(cells.dtype != object for cells in columns)
    if not options.date_format and (is_typed or any(map(is_header_row, header))):
        return Table(header, columns, np.arange(1, len(frame) + 1))
    # The real header may be among the rows, where pandas left it under a file's titles.
    rows = enumerate(zip(*columns, strict=True), start=1)
    grid: Iterator[Row] = chain(((0, row) for row in header), rows)
    return build_table(with_standard_dates(grid, options), object)


def _cells(values: "pd.Index[Any] | pd.Series[Any]") -> Cells:
    if isinstance(values.dtype, pd.PeriodDtype):
        return pd.PeriodIndex(values).to_timestamp()
    if values.dtype.kind == "M":
        return pd.DatetimeIndex(values)
    if values.dtype.kind in "fiu":
        return values.to_numpy(dtype=np.float64, na_value=np.nan)
    return values.to_numpy(dtype=object)

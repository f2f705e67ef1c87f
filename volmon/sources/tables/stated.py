"""Each day's return as the file itself states it, which tells a split from a crash."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, get_args

import numpy as np
import pandas as pd

from volmon.arrays import Array, Rows
from volmon.sources.options import DecimalMark
from volmon.sources.tables.cells import sample
from volmon.sources.tables.columns import Column, Kind
from volmon.sources.tables.headings import Field
from volmon.sources.tables.numbers import read_numbers, shown_mark
from volmon.sources.tables.series import Series

_FEWEST_DAYS = 3  # to tell the unit of a change by
_ROUNDING = 0.1  # of the usual return, by which a stated one may usually miss it


class Stated(NamedTuple):
    column: Column
    log_returns: Array


def stated_returns(
    columns: Sequence[Column], series: Series, rows: Rows, bars: pd.DataFrame
) -> Stated | None:
    """Log returns from a previous-close or change column that agrees with the closes on most days.

    `rows` are the bars' rows in the table.
    """
    if Field.ADJUSTED in series.prices:
        return None  # the column describes the unadjusted closes
    close, open_ = bars["close"].to_numpy(), bars["open"].to_numpy()
    with np.errstate(all="ignore"):
        actual, since_open = np.diff(np.log(close), prepend=np.nan), np.log(close / open_)
        fitting = [
            (column.field is not Field.PREVIOUS, _miss(stated, actual), column, stated)
            for column in columns
            if column.field in (Field.PREVIOUS, Field.RETURN) and column.kind is Kind.NUMBERS
            if column.series == series.close.series
            for stated in _interpretations(column, rows, close)
            if _agrees(column, stated, actual, since_open)
        ]
    if not fitting:
        return None
    *_, column, stated = min(fitting, key=lambda fit: fit[:2])
    return Stated(column, np.where(np.isfinite(stated), stated, np.nan))


def _interpretations(column: Column, rows: Rows, close: Array) -> Iterator[Array]:
    cells = column.cells[rows]
    mark = shown_mark(sample(cells))
    marks = [mark] if mark else get_args(DecimalMark)
    for values, _ in (read_numbers(cells, each) for each in marks):
        if column.field is Field.PREVIOUS:
            yield np.log(close / values)
        else:
            yield from (np.log1p(values), np.log1p(values / 100), -np.log1p(-values / close))


def _agrees(column: Column, stated: Array, actual: Array, since_open: Array) -> bool:
    compared = np.isfinite(stated - actual)
    if np.count_nonzero(compared) < _FEWEST_DAYS:
        return False
    # A change since the open leaves out the night's gap, which may be a real crash.
    if column.field is Field.RETURN and _miss(stated, since_open) < _miss(stated, actual):
        return False
    return _miss(stated, actual) <= _ROUNDING * float(np.median(np.abs(actual[compared])))


def _miss(stated: Array, returns: Array) -> float:
    misses = np.abs(stated - returns)
    return float(np.median(misses[np.isfinite(misses)])) if np.isfinite(misses).any() else np.inf

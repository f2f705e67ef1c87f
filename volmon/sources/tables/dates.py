"""A column of dates into times, with one format for the whole column."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from volmon.arrays import Array, Mask
from volmon.errors import InputError
from volmon.sources.options import DateOrder, option
from volmon.sources.tables.cells import Cells, shown, texts_of
from volmon.sources.tables.date_spellings import WrittenDate, split_date

Times = NDArray[np.datetime64]
Integers = NDArray[np.int64]

_ORDERS = {"ymd": "year, month, day", "dmy": "day, month, year", "mdy": "month, day, year"}
_NO_TIME = np.datetime64("NaT", "s")
_FIRST_YEAR, _LAST_YEAR = 1700, 2250
_SECONDS_A_DAY = 86_400

_ISO_DATES = re.compile(r"(?:(?:19|20)[0-9]{2}-[0-9]{2}-[0-9]{2},)++")
_STANDARD = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}T")  # as formats.py writes them
_COUNT = re.compile(r"-?(?!0[0-9])[0-9]{1,19}([.,][0-9]{1,12})?")  # 080915 counts nothing
_COMPACT = re.compile(
    r"((?:1[789]|2[01])\d\d)([01]\d)([0-3]\d)(?:([0-2]\d)([0-5]\d)([0-5]\d)?)?(?:[.,]0+)?"
)
_EXCEL_EPOCH = np.datetime64("1899-12-30", "s")
_EXCEL_DAYS = (3_654, 100_000)  # from 1910, so that years and row numbers are not taken for dates
_LEAST_UNIX_TIME = 1e8  # of a column's largest; nearer to 1970, it is some other number
_UNIX_UNITS = ("seconds", "milliseconds", "microseconds", "nanoseconds")


@dataclass(frozen=True, eq=False)
class Stamps:
    times: Times  # on the clock in which they were written; NaT for a cell that is not a date
    utc_offsets: Array  # seconds; NaN where none was given
    spelling: str


def is_written_date(text: str) -> bool:
    """Whether the text is a date that could not be a plain number."""
    return not _COUNT.fullmatch(text) and split_date(text) is not None


def is_counted_date(text: str) -> bool:
    """Whether a number could be a date: 20080915, a Unix time, or Excel's count of days."""
    if not _COUNT.fullmatch(text):
        return False
    number = float(text.replace(",", "."))
    return _EXCEL_DAYS[0] <= number < _EXCEL_DAYS[1] or (number.is_integer() and abs(number) > 1e7)


def could_be_date(text: str) -> bool:
    return is_counted_date(text) or is_written_date(text)


def read_stamps(cells: Cells, date_order: DateOrder | None, date_format: str | None) -> Stamps:
    """Raises InputError if the column can be read in two ways."""
    if isinstance(cells, pd.DatetimeIndex):
        return _typed(cells)
    texts = texts_of(cells)
    if date_format:  # a cell that did not fit it must not be read some other way
        fitted = [text if _STANDARD.match(text) else "" for text in texts]
        return replace(_written(fitted, None), spelling=f"written as {date_format}")
    if _ISO_DATES.fullmatch(",".join(texts) + ","):  # the usual case, which pandas reads in bulk
        days = pd.to_datetime(texts, format="%Y-%m-%d", errors="coerce", cache=False)
        return replace(_typed(days), spelling=_ORDERS["ymd"])
    counted = np.array([_COUNT.fullmatch(text) is not None for text in texts])
    if counted.mean() > 0.5:
        numbers = [text for text in texts if _COUNT.fullmatch(text)]
        if sum(_COMPACT.fullmatch(text) is not None for text in numbers) < 0.9 * len(numbers):
            return _counted(texts, counted, date_order)
        texts = [_punctuated(text) for text in texts]
    stamps = _written(texts, date_order)
    if cells.dtype == object:
        _refuse_half_converted(cells.tolist(), stamps.times)
    return stamps


def _typed(stamps: pd.DatetimeIndex) -> Stamps:
    times = stamps.tz_localize(None).to_numpy() if stamps.tz else stamps.to_numpy()
    if stamps.tz is None:
        return Stamps(times.astype("M8[s]"), np.full(len(times), np.nan), "dates")
    offsets = (times - stamps.tz_convert(None).to_numpy()) / np.timedelta64(1, "s")
    return Stamps(times.astype("M8[s]"), offsets, f"dates in {stamps.tz}")


def _punctuated(text: str) -> str:
    """20080915 or 200809151600, with separators."""
    parts = _COMPACT.fullmatch(text)
    return "{}-{}-{} {}:{}:{}".format(*parts.groups("00")) if parts else text


def _counted(texts: list[str], counted: Mask, date_order: DateOrder | None) -> Stamps:
    """Days since Excel's epoch or time since 1970, among which some dates may be written out."""
    written = _written(
        ["" if c else text for text, c in zip(texts, counted, strict=True)], date_order
    )
    numbers = np.array([float(texts[row].replace(",", ".")) for row in np.flatnonzero(counted)])
    size = np.median(np.abs(numbers))
    if size < _EXCEL_DAYS[1]:
        valid = (numbers >= _EXCEL_DAYS[0]) & (numbers < _EXCEL_DAYS[1])
        seconds, epoch, spelling = numbers * _SECONDS_A_DAY, _EXCEL_EPOCH, "Excel's day numbers"
    else:
        units = _unix_units(numbers)
        if not (numbers / 1000.0**units >= _LEAST_UNIX_TIME).all():
            units[:] = _unix_units(size)  # near 1970, a number's size does not show its unit
        seconds = numbers / 1000.0**units
        valid = (np.abs(seconds) < 8e9) & (np.abs(numbers).max() >= _LEAST_UNIX_TIME)
        epoch = np.datetime64(0, "s")
        spelling = "Unix time in " + " and ".join(_UNIX_UNITS[unit] for unit in np.unique(units))
        written.utc_offsets[counted] = 0.0
    elapsed = np.where(valid, seconds, 0).round().astype("m8[s]")
    written.times[counted] = np.where(valid, epoch + elapsed, _NO_TIME)
    return Stamps(written.times, written.utc_offsets, spelling)


def _unix_units(times: ArrayLike) -> Integers:
    """Each time's place in `_UNIX_UNITS`. An exchange may change its unit partway."""
    return np.searchsorted([1e10, 1e13, 1e16], np.atleast_1d(times), side="right")


def _written(texts: Sequence[str], date_order: DateOrder | None) -> Stamps:
    no_date = WrittenDate(0, 0, 0, orders="")
    *parts, allowed, seconds, offsets = zip(*[split_date(t) or no_date for t in texts], strict=True)
    numbers, spellings = np.array(parts), np.array(allowed)
    days = np.full(len(texts), _NO_TIME)
    used = []
    for order in _ORDERS:
        if (settled := spellings == order).any():
            days[settled] = _days(numbers[:, settled], order)
            used.append(order)
    if (unsettled := np.flatnonzero(np.strings.str_len(spellings) > len("ymd"))).size:
        orders = [o for o in _ORDERS if all(o in each for each in set(spellings[unsettled]))]
        if date_order in orders:
            orders = [date_order]
        order = _choose_order(numbers[:, unsettled], orders, texts[unsettled[0]])
        days[unsettled] = _days(numbers[:, unsettled], order)
        used.append(order)
    times = days + np.array(seconds, dtype="m8[s]")
    spelling = " and ".join(_ORDERS[order] for order in dict.fromkeys(used))
    return Stamps(times, np.array(offsets, dtype=np.float64), spelling)


def _choose_order(numbers: Integers, orders: Sequence[str], example: str) -> str:
    """The only order that fits. Daily spacing is not assumed: the rows could be monthly."""
    readings = {order: _days(numbers, order) for order in orders}
    misfits = {order: np.isnat(days).sum() for order, days in readings.items()}
    fitting = [order for order in orders if misfits[order] == min(misfits.values())]
    # A day mistaken for a two-digit year makes most rows a year apart.
    fitting = [order for order in fitting if not _is_yearly(readings[order])] or fitting
    if len(fitting) > 1 and "ymd" not in fitting and np.ptp(numbers[2]) > 0:
        # A part that never changes over several years is the day, in monthly rows.
        fitting = [o for o in fitting if np.ptp(numbers[o.index("d")]) == 0] or fitting
    first = readings[fitting[0]]
    if all(np.array_equal(first, readings[order], equal_nan=True) for order in fitting):
        return fitting[0]
    meanings = " or ".join(_ORDERS[order].replace(", ", "/") for order in fitting)
    raise InputError(
        f"the order of day and month is ambiguous: dates such as {shown(example)} could be "
        f"{meanings}; say which with {option('date_order', ' or '.join(fitting))}"
    )


def _is_yearly(days: Times) -> bool:
    steps = np.abs(np.diff(days[~np.isnat(days)])) / np.timedelta64(1, "D")
    return len(steps) > 0 and bool(np.median(steps) > 300)


def _days(numbers: Integers, order: str) -> Times:
    year, month, day = (numbers[order.index(part)] for part in "ymd")
    if (short := year < 100).any():
        year = year.copy()
        year[short] = _full_years(year[short], month[short])
    months = (12 * (year - 1970) + month - 1).astype("M8[M]")
    days = months.astype("M8[D]") + (day - 1).astype("m8[D]")
    real = (month >= 1) & (month <= 12) & (days.astype("M8[M]") == months)
    return np.where(real & (year >= _FIRST_YEAR) & (year <= _LAST_YEAR), days, _NO_TIME)


def _full_years(year: Integers, month: Integers) -> Integers:
    """Two-digit years as the latest that are not in the future, so that 50 is 1950."""
    now = datetime.now(UTC)
    years = 2000 + year - 100 * (12 * (2000 + year) + month > 12 * now.year + now.month + 1)
    # Unless that tears apart a history that runs on past today, as a simulated one may.
    if np.ptp(years) >= 99 and len(np.unique(years)) < 90:
        years[years < now.year - 50] += 100
    return years


def _refuse_half_converted(cells: Sequence[object], times: Times) -> None:
    """Excel, opening a foreign CSV file, misreads the dates up to the 12th and leaves the rest."""
    typed = {row: cell for row, cell in enumerate(cells) if isinstance(cell, date)}
    dated = ~np.isnat(times)
    if not 0 < len(typed) < dated.sum() or any(cell.day > 12 for cell in typed.values()):
        return
    swapped = times.copy()
    swapped[list(typed)] = [date(cell.year, cell.day, cell.month) for cell in typed.values()]
    if np.abs(np.diff(swapped[dated])).sum() < np.abs(np.diff(times[dated])).sum() / 2:
        raise InputError(
            "some dates are text and the others are scattered, as when Excel swaps day and month "
            "on opening a CSV file; use that CSV file instead"
        )

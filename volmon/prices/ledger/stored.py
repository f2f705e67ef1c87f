"""The stored series, and the change that makes it agree with other bars."""

from calendar import SATURDAY
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np
import pandas as pd

from volmon.arrays import Mask
from volmon.market.calendars import TradingCalendar, weekday_calendar
from volmon.market.kinds import SeriesKind
from volmon.prices.ledger.agreement import (
    Overlap,
    differing,
    firm_closes,
    rounding_of,
    same_prices,
)
from volmon.prices.ledger.holds import (
    Cause,
    Hold,
    find_bad_join,
)
from volmon.prices.ledger.revisions import (
    CLOSE,
    FROM_FALLBACK,
    HIGH,
    LOW,
    OPEN,
    Change,
    ignoring,
    priced,
    stored_bars,
    values_on,
)

_STRAY_SHARE = 0.05  # with more of its bars on weekends, a market trades then


@dataclass(frozen=True, eq=False)
class StoredSeries:
    """The bars in use, with what the user has said about them."""

    bars: pd.DataFrame
    kind: SeriesKind = SeriesKind.PRICE
    calendar: TradingCalendar | None = None
    ignored: Sequence[date] = ()
    split_days: Sequence[date] = ()
    undone: Sequence[pd.DataFrame] = ()  # the bars that each undo took out of use

    @cached_property
    def firm(self) -> "pd.Series[float]":
        return firm_closes(ignoring(self.bars, self.ignored))

    def overlap(self, bars: pd.DataFrame) -> Overlap:
        return Overlap.of(self.firm, bars["close"], self.kind)

    def bad_join(self, bars: pd.DataFrame) -> Hold | None:
        stored, bars = (priced(ignoring(each, self.ignored)) for each in (self.bars, bars))
        if stored.empty or bars.empty:
            return None
        hold = find_bad_join(stored, bars, self.kind, self.calendar or weekday_calendar())
        is_split = hold and hold.cause is Cause.LEAP and hold.first_day in self.split_days
        return None if is_split else hold

    def is_closed(self, days: pd.Index) -> Mask:
        """Whether the market is known not to have traded on each day."""
        if len(days) and self.calendar and self.calendar.trusted:
            dates = days.to_numpy().astype("M8[D]")
            first, last = np.array(self.calendar.trusted, "M8[D]")
            sessions = self.calendar.session_days(dates.min().item(), dates.max().item())
            return np.asarray((first <= dates) & (dates <= last) & ~np.isin(dates, sessions))
        weekend_bars = np.count_nonzero(pd.DatetimeIndex(self.bars.index).day_of_week >= SATURDAY)
        rests = weekend_bars < _STRAY_SHARE * len(self.bars)
        return np.asarray((pd.DatetimeIndex(days).day_of_week >= SATURDAY) & rests)


def change_to(series: StoredSeries, bars: pd.DataFrame, *, is_edited: bool = False) -> Change:
    """The least change that makes the stored series agree with `bars`, right or wrong."""
    rounding = rounding_of(bars)
    rescalings = series.overlap(bars).rescalings(rounding)
    stored = Change(rescalings=rescalings).applied_to(series.bars) if rescalings else series.bars
    rows = differing(stored, _completed(stored, bars, rounding, is_edited), rounding)
    return Change(rows, rescalings)


def _completed(
    stored: pd.DataFrame, bars: pd.DataFrame, rounding: float, is_edited: bool
) -> pd.DataFrame:
    """`bars`, keeping what is stored of a day where the source has merely lost it."""
    (old, _), new = values_on(stored, bars.index), bars.to_numpy(copy=True)
    is_empty = np.isnan(new[:, CLOSE])
    new[is_empty] = np.nan
    is_same = same_prices(old[:, CLOSE], new[:, CLOSE], rounding)
    has_range = (new[:, HIGH] > new[:, LOW]) & (new[:, LOW] != 0)
    lost = np.isnan(new)
    lost[:, OPEN:CLOSE] |= (~has_range & (old[:, HIGH] > old[:, LOW]))[:, np.newaxis]
    lost[:, OPEN:CLOSE] &= not (is_edited and has_range.any())
    lost[:, FROM_FALLBACK] = False
    new = np.where(lost & is_same[:, np.newaxis], old, new)
    # A source that is still stale or empty has not come back.
    is_stale = (bars["close"].ffill().diff() == 0).to_numpy() & ~is_same
    kept = np.isnan(old[:, FROM_FALLBACK]) | ~(is_empty | is_stale)
    return stored_bars(new[kept], bars.index.to_numpy()[kept])

"""A market's stored prices: revisions that are only ever added, and the series that they make.

Stored bars are raw bars with two more columns: `split`, the ratio of a split that the feed reports
for that day, and `from_fallback`, 1 where the market's fallback gave the prices. A row without a
close is a day that was left empty or was withdrawn.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date, datetime
from enum import StrEnum
from functools import reduce
from itertools import groupby
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from volmon.arrays import Array, Days, Mask
from volmon.prices.bars import PRICE_COLUMNS, Splits, days_of

if TYPE_CHECKING:
    from volmon.prices.ledger.holds import Hold

STORED_COLUMNS = [*PRICE_COLUMNS, "stated_return", "split", "from_fallback"]
OPEN, HIGH, LOW, CLOSE, STATED_RETURN, SPLIT, FROM_FALLBACK = range(len(STORED_COLUMNS))
_COLUMNS = pd.Index(STORED_COLUMNS)


def as_stored(raw: pd.DataFrame, splits: Splits | None = None) -> pd.DataFrame:
    """Raw bars with every stored column and one row a day: its last that has a close."""
    values = raw.reindex(columns=_COLUMNS).to_numpy(np.float64)
    bars = stored_bars(np.where(np.isfinite(values), values, np.nan), raw.index.to_numpy())
    if not bars.index.is_unique:
        bars = bars.sort_values("close", key=pd.Series.notna, kind="stable")
        bars = bars[~bars.index.duplicated(keep="last")].sort_index()
    for day, ratio in (splits or {}).items():
        bars.loc[priced(bars).loc[pd.Timestamp(day) :].index[:1], "split"] = ratio
    return bars


def stored_bars(values: Array, days: Days) -> pd.DataFrame:
    """`values` has a row for each day, in the order of `STORED_COLUMNS`."""
    return pd.DataFrame(values, pd.DatetimeIndex(days.astype("M8[us]"), name="date"), _COLUMNS)


def no_bars() -> pd.DataFrame:
    return stored_bars(np.empty((0, len(_COLUMNS))), np.empty(0, "M8[D]"))


def values_on(bars: pd.DataFrame, days: pd.Index) -> tuple[Array, Mask]:
    """The stored values for each of these days, NaN if it has no row; and whether it has one."""
    rows = bars.index.get_indexer(days)
    return np.vstack([bars.to_numpy(), np.full(len(_COLUMNS), np.nan)])[rows], rows >= 0


def priced(bars: pd.DataFrame) -> pd.DataFrame:
    is_empty = np.isnan(bars.to_numpy()[:, CLOSE])
    return bars[~is_empty] if is_empty.any() else bars


def overlay(bars: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """`bars`, with `rows` added or put in place of those of the same days."""
    if rows.empty:
        return bars
    if len(bars) and rows.index[0] > bars.index[-1]:
        return pd.concat([bars, rows])
    return pd.concat([bars[~bars.index.isin(rows.index)], rows]).sort_index()


def ignoring(bars: pd.DataFrame, days: Iterable[date]) -> pd.DataFrame:
    """`bars`, with these days emptied."""
    ignored = np.isin(days_of(bars), np.array(list(days), "M8[D]"))
    return bars.mul(np.where(ignored, np.nan, 1.0), axis="index") if ignored.any() else bars


def splits_in(bars: pd.DataFrame) -> dict[date, float]:
    ratios = bars["split"].dropna()
    return dict(zip(pd.DatetimeIndex(ratios.index).date, ratios.tolist(), strict=True))


@dataclass(frozen=True)
class Rescaling:
    """A factor for the prices since the rescaling before it, as after a split or dividend."""

    through: date
    factor: float


@dataclass(frozen=True, eq=False)
class Change:
    """How one series differs from another. A restated history is a few factors, not a copy."""

    rows: pd.DataFrame = field(default_factory=no_bars)
    rescalings: tuple[Rescaling, ...] = ()  # oldest first; applied before the rows
    replaces: bool = False  # the rows are the whole of the new series

    def __bool__(self) -> bool:
        return bool(len(self.rows) or self.rescalings)

    @property
    def is_from_fallback(self) -> bool:
        return bool(len(self.rows) and self.rows["from_fallback"].notna().all())

    def applied_to(self, bars: pd.DataFrame) -> pd.DataFrame:
        if self.replaces:
            return self.rows
        if self.rescalings:
            ends = np.array([each.through for each in self.rescalings], "M8[D]")
            factors = np.array([*(each.factor for each in self.rescalings), 1.0])
            bars = bars.copy()
            bars[PRICE_COLUMNS] *= factors[ends.searchsorted(days_of(bars)), np.newaxis]
        return overlay(bars, self.rows)


class Use(StrEnum):
    """What became of a revision, or what the user decided."""

    USED = "used"
    HELD = "held"  # its change is to the held prices, not to the series
    ACCEPTED = "accepted"  # held prices that the user took as right
    UNDO = "undo"  # takes back the latest revision in use; its rows are the bars that went

    @property
    def changes_series(self) -> bool:
        return self in (Use.USED, Use.ACCEPTED)


@dataclass(frozen=True, eq=False)
class Revision:
    use: Use
    source: str
    stored_at: datetime  # only ever shown: the order is that of storing, whatever the clock said
    change: Change
    hold: "Hold | None" = None  # why it was held


def in_use(revisions: Iterable[Revision]) -> list[Revision]:
    """Those that make the series, oldest first."""
    standing: list[Revision] = []
    for revision in revisions:
        if revision.use is Use.UNDO:
            standing.pop()
        elif revision.use.changes_series:
            standing.append(revision)
    return standing


def series_of(revisions: Iterable[Revision]) -> pd.DataFrame:
    """The bars after each of these changes in turn."""
    bars = no_bars()
    changes = (revision.change for revision in revisions)
    for is_plain, run in groupby(changes, lambda each: not (each.replaces or each.rescalings)):
        if is_plain:  # years of daily changes, in one step
            rows = pd.concat([change.rows for change in run])
            bars = overlay(bars, rows[~rows.index.duplicated(keep="last")].sort_index())
        else:
            bars = reduce(lambda bars, change: change.applied_to(bars), run, bars)
    return bars

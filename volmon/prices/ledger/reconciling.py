"""What a source's answer changes in the stored series, and what of it must be held.

A day that the source leaves out changes nothing. Whatever cannot be reconciled is set aside and
treated as left out, so that one bad row cannot stop a market or hide a crash. At worst all is held.
"""

from dataclasses import dataclass, field
from datetime import date, timedelta

import numpy as np
import pandas as pd

from volmon.prices.bars import days_of
from volmon.prices.ledger.agreement import (
    DAYS_FOR_SCALE,
    Overlap,
    differing,
    rounding_of,
    same_prices,
)
from volmon.prices.ledger.chaining import chain_returns
from volmon.prices.ledger.holds import (
    Cause,
    Hold,
    factor_between,
    find_added_jump,
    find_spikes,
    find_strays,
)
from volmon.prices.ledger.revisions import (
    CLOSE,
    Change,
    ignoring,
    no_bars,
    overlay,
    priced,
    values_on,
)
from volmon.prices.ledger.stored import StoredSeries, change_to
from volmon.trailing import MONTH

_LONG_AGO = timedelta(days=60)


@dataclass(frozen=True, eq=False)
class Download:
    """A source's answer, as stored bars."""

    bars: pd.DataFrame
    finished_through: date  # later rows are not yet to be used
    is_edited: bool = False  # an emptied price is someone's decision
    is_compounded: bool = False  # an index made from returns


@dataclass(frozen=True, eq=False)
class Reconciliation:
    change: Change = field(default_factory=Change)
    hold: Hold | None = None
    held: pd.DataFrame = field(default_factory=no_bars)


def reconcile(series: StoredSeries, download: Download) -> Reconciliation:
    bars, strays = _usable(series, download)
    found = _reconcile_bars(series, download, bars)
    if not (found.hold and found.hold.stops):
        found = _without_undone(series, download, bars, found)
    if found.hold and found.hold.stops and series.firm.empty and not series.undone:
        return Reconciliation(Change(bars, replaces=True))  # only a fallback has given any so far
    if found.hold or strays.empty:
        return found
    return _setting_aside(found, Cause.STRAY, strays)


def _usable(series: StoredSeries, download: Download) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The finished bars, and apart from them those whose dates look mistyped."""
    rows, stored = _news(series.bars, download.bars), series.bars
    if len(rows) > 1 and len(series.firm) and rows.index[-1] < series.firm.index[-1]:
        # An old or cut-off copy, whose last row may be cut off too, or saved before the close.
        rows = rows.drop(rows.index[-1:].intersection(series.firm.index))
    if not download.is_edited:
        old, _ = values_on(stored, rows.index)
        rows = rows[rows["close"].notna().to_numpy() | np.isnan(old[:, CLOSE])]
    dated = priced(rows).iloc[int(download.is_compounded) :]
    present = [download.finished_through, *days_of(stored.tail(1)).tolist()]
    odd_days = dated.index[find_strays(days_of(dated), present)]

    def bars_without(days: pd.Index) -> pd.DataFrame:
        if download.is_compounded:
            return chain_returns(stored, rows, days, series.ignored)
        return rows.drop(days) if len(days) else rows

    bars = bars_without(odd_days[:0])
    odd_days = odd_days.union(_inserted_spikes(series, bars))
    strays = differing(stored, bars[bars.index.isin(odd_days)], rounding_of(bars))
    if len(strays):
        bars = bars_without(strays.index)
    bars = bars.loc[: pd.Timestamp(download.finished_through)]
    first_days = [each.index[0] for each in (stored, priced(bars)) if len(each)]
    bars = bars.loc[min(first_days) :] if first_days else no_bars()
    return bars, priced(ignoring(strays, series.ignored))


def _news(stored: pd.DataFrame, bars: pd.DataFrame) -> pd.DataFrame:
    """Most days a long file has only grown, and then its last months say all that it does."""
    known = stored.loc[bars.index[0] :]
    again = bars.iloc[: len(known)]
    if known.index.equals(again.index) and np.array_equal(known, again, equal_nan=True):
        return bars.iloc[max(len(known) - 3 * MONTH, 0) :]
    return bars


def _inserted_spikes(series: StoredSeries, bars: pd.DataFrame) -> pd.Index:
    """A mistyped year among a long file's other rows: on a closed day, or on a gap of long ago."""
    stored = series.bars.index
    if stored.empty:
        return pd.DatetimeIndex([])
    added = priced(bars).loc[stored[0] :].index.difference(stored)
    odd = added[series.is_closed(added) | (added < stored[-1] - _LONG_AGO)]
    return find_spikes(bars, series.kind).intersection(odd) if len(odd) else pd.DatetimeIndex([])


def _reconcile_bars(series: StoredSeries, download: Download, bars: pd.DataFrame) -> Reconciliation:
    if hold := _mismatch(series, download, bars):
        return Reconciliation(hold=hold, held=bars)
    emptied = bars[bars["close"].isna() & bars.index.isin(series.firm.index)]
    if len(emptied) > MONTH:
        rest = _reconcile_bars(series, download, bars.drop(emptied.index))
        return rest if rest.hold else _setting_aside(rest, Cause.EMPTIED, emptied)

    anchored = _anchored(series, bars) if download.is_compounded else bars
    change = change_to(
        series, _with_closed_days_emptied(series, anchored), is_edited=download.is_edited
    )
    jump_day = _added_jump(series, change)
    if jump_day is None:
        return Reconciliation(change)
    factor = _factor_of_jump(series, change, jump_day)
    return _reconcile_after_jump(series, download, bars, jump_day, factor) or Reconciliation(
        hold=Hold.of(Cause.JUMP, bars, stops=True, factor=factor), held=anchored
    )


def _reconcile_after_jump(
    series: StoredSeries,
    download: Download,
    bars: pd.DataFrame,
    day: pd.Timestamp,
    factor: float | None,
) -> Reconciliation | None:
    """Uses the bars from the jump on and holds the earlier ones, if the later are as stored."""
    later = bars.loc[day:]
    shared = series.overlap(later)
    if len(later) == len(bars) or (len(shared) and not shared.is_level):
        return None
    rest = _reconcile_bars(series, download, later)
    if rest.hold:
        return None
    earlier = priced(ignoring(bars.drop(later.index), series.ignored))
    held = differing(rest.change.applied_to(series.bars), earlier, rounding_of(bars))
    if held.empty:
        return rest
    # Some unchanged days go with them, to show `accept` where the restatement ends.
    start = max(earlier.index.searchsorted(held.index[0]) - DAYS_FOR_SCALE, 0)
    hold = Hold.of(Cause.JUMP, held, stops=False, factor=factor)
    return Reconciliation(rest.change, hold, earlier.iloc[start:])


def _anchored(series: StoredSeries, bars: pd.DataFrame) -> pd.DataFrame:
    """With the closes that chained returns go on from, or a correction would pass for a split."""
    earlier_days = series.firm.index[series.firm.index < bars.index.min()]
    return overlay(series.bars.loc[earlier_days[-DAYS_FOR_SCALE:]], bars)


def _mismatch(series: StoredSeries, download: Download, bars: pd.DataFrame) -> Hold | None:
    """Why none of the bars can be used, if they are another series or do not join."""
    overlap = series.overlap(bars.loc[: download.bars.index[-1]])
    if download.is_compounded:
        # Returns are chained on at the stored level, so only their moves can tell.
        if len(overlap) <= DAYS_FOR_SCALE:
            hold = series.bad_join(bars)
            return hold if hold and hold.cause is Cause.HOLE else None
        is_same = overlap.moves_alike or overlap.moves_exactly
    elif len(overlap) < DAYS_FOR_SCALE:
        return series.bad_join(bars)
    else:
        is_same = overlap.is_same_series
    if is_same:
        return None
    factor = factor_between(overlap.old[-1], overlap.new[-1], series.kind)
    return Hold.of(Cause.OTHER_SERIES, priced(bars), stops=True, factor=factor)


def _with_closed_days_emptied(series: StoredSeries, bars: pd.DataFrame) -> pd.DataFrame:
    """A bar on a day when the market was closed stands only while its source still sends it."""
    if bars.empty:
        return bars
    absent = priced(series.bars.loc[bars.index[0] : bars.index[-1]]).index.difference(bars.index)
    return bars.reindex(bars.index.union(absent[series.is_closed(absent)])) if len(absent) else bars


def _added_jump(series: StoredSeries, change: Change) -> pd.Timestamp | None:
    if series.firm.empty or not (
        change.rescalings or change.rows.index.isin(series.firm.index).any()
    ):
        return None
    restated = ignoring(change.applied_to(series.bars), series.ignored)["close"]
    # A day that was empty all along lies between two closes that can still be compared.
    restated = restated[restated.notna() | restated.index.isin(series.firm.index)]
    return find_added_jump(series.firm, restated, series.kind)


def _factor_of_jump(series: StoredSeries, change: Change, jump_day: pd.Timestamp) -> float | None:
    """By how much the close on the more changed side of a jump was restated."""
    restated = change.applied_to(series.bars)["close"]
    at = int(series.firm.index.searchsorted(jump_day))
    sides = Overlap.of(series.firm.iloc[at - 1 : at + 1], restated, series.kind)
    side = np.abs(sides.shift).argmax()
    return factor_between(sides.old[side], sides.new[side], series.kind)


def _without_undone(
    series: StoredSeries, download: Download, bars: pd.DataFrame, found: Reconciliation
) -> Reconciliation:
    """An undo stands for as long as the source gives just what was undone."""
    aside = no_bars()
    for undone in series.undone:
        gone = differing(series.bars, undone, rounding_of(bars))
        again = bars[bars.index.isin(gone.index)]
        given, refused = again["close"].to_numpy(), gone["close"][again.index].to_numpy()
        is_changed = again.index.isin(found.change.rows.index) | bool(found.change.rescalings)
        if not (is_changed.any() and same_prices(refused, given, rounding_of(bars)).all()):
            continue
        rest = _reconcile_bars(series, download, bars.drop(again.index))
        if series.bars.empty or (rest.hold and rest.hold.stops):
            bars = overlay(bars, aside)
            return Reconciliation(hold=Hold.of(Cause.UNDONE, bars, stops=True), held=bars)
        aside = overlay(aside, again)
        bars, found = bars.drop(again.index), _setting_aside(rest, Cause.UNDONE, aside)
    return found


def _setting_aside(rest: Reconciliation, cause: Cause, rows: pd.DataFrame) -> Reconciliation:
    return Reconciliation(rest.change, Hold.of(cause, rows, stops=False), rows)

"""What the user's `accept` changes, worked out from the revisions so that none is out of reach.

Revisions are numbered from 1, in the order of storing.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

import pandas as pd

from volmon.prices.ledger.agreement import DAYS_FOR_SCALE, differing
from volmon.prices.ledger.holds import Cause, Hold, is_leap_between
from volmon.prices.ledger.revisions import (
    Change,
    Revision,
    Use,
    in_use,
    no_bars,
    overlay,
    priced,
    series_of,
)
from volmon.prices.ledger.stored import StoredSeries, change_to

_UNJOINED = {Cause.HOLE, Cause.LEAP}  # a leap that lasts becomes a hole


def accepting(series: StoredSeries, hold: Hold, held: pd.DataFrame) -> Change:
    """The change that takes held prices as right. Another series replaces the stored one."""
    overlap = series.overlap(held)
    is_foreign = len(overlap) >= DAYS_FOR_SCALE and not (overlap.is_level or overlap.is_same_series)
    if is_foreign and hold.cause is Cause.OTHER_SERIES:
        return Change(held, replaces=True)
    if not hold.stops:  # the later days were used, and must stay as they are
        held = overlay(series.bars.loc[held.index[0] :], held)
    return change_to(series, held)


def accepting_hold(series: StoredSeries, revisions: Sequence[Revision], hold: Hold) -> Change:
    """The change that ends a hold. It takes back every undo since the series last changed."""
    held = held_rows(series, revisions, hold)
    since = list(takewhile(lambda each: not each.use.changes_series, reversed(revisions)))
    if hold.cause is not Cause.UNDONE or all(each.use is Use.HELD for each in since):
        return accepting(series, hold, held)
    bars = series_of(in_use(revisions[: -len(since)]))
    if revisions[-1].use is Use.HELD:  # the source has sent them again since, and perhaps more
        bars = accepting(replace(series, bars=bars), hold, held).applied_to(bars)
    if series.bars.index.isin(bars.index).all():
        return Change(differing(series.bars, bars))
    return Change(bars, replaces=True)


def accepting_revision(series: StoredSeries, revisions: Sequence[Revision], number: int) -> Change:
    """The change that brings a revision's prices back. Other days stay, if of the same series."""
    revision, so_far = revisions[number - 1], revisions[:number]
    if revision.use is Use.HELD:
        hold = revision.hold or _likely_hold(series, _piles(so_far)[-1])
        return accepting(series, hold, held_rows(series, so_far, hold))
    bars = priced(series_of(in_use(so_far[:-1] if revision.use is Use.UNDO else so_far)))
    if _go_together(series, series.bars, bars):
        return change_to(series, bars)
    return Change(bars, replaces=True)


def held_rows(series: StoredSeries, revisions: Sequence[Revision], hold: Hold) -> pd.DataFrame:
    """The last rows to be held, with those of their series that the same trouble held before.

    A rolling file's days thus add up, whatever wrong files came between them.
    """
    piles = _piles(revisions)
    held = series_of(piles.pop()) if piles else no_bars()
    recent = set(revisions[_settled(revisions) :]) if hold.stops else set()
    causes = _UNJOINED if hold.cause in _UNJOINED else {hold.cause}
    for pile in takewhile(lambda pile: pile[-1] in recent, reversed(piles)):
        if pile[-1].use is Use.UNDO:
            break
        rows, cause = series_of(pile), (pile[-1].hold or _likely_hold(series, pile)).cause
        if cause in causes and _go_together(series, rows, held):
            held = change_to(replace(series, bars=rows), held).applied_to(rows)
    return held


def _piles(revisions: Sequence[Revision]) -> list[list[Revision]]:
    """The held and undone revisions, grouped so that each only adds to the first of its pile."""
    piles: list[list[Revision]] = []
    for revision in revisions:
        if revision.use.changes_series:
            continue
        if revision.change.replaces or not piles:
            piles.append([])
        piles[-1].append(revision)
    return piles


def _likely_hold(series: StoredSeries, pile: Sequence[Revision]) -> Hold:
    """Version 2 of the store did not record why rows were held."""
    rows = series_of(pile)
    is_apart = len(series.overlap(rows)) < DAYS_FOR_SCALE
    return Hold.of(Cause.HOLE if is_apart else Cause.OTHER_SERIES, rows, stops=True)


def _settled(revisions: Sequence[Revision]) -> int:
    """How many revisions there were when new prices were last used, other than a fallback's."""
    changes = (
        number
        for number, each in reversed(list(enumerate(revisions, 1)))
        if each.use.changes_series and not each.change.is_from_fallback
    )
    return next(changes, 0)


def _go_together(series: StoredSeries, old: pd.DataFrame, new: pd.DataFrame) -> bool:
    """Whether two sets of bars are of one series: by their shared days, or else their levels."""
    overlap = replace(series, bars=old).overlap(new)
    if len(overlap) >= DAYS_FOR_SCALE:
        return overlap.is_same_series
    return not is_leap_between(priced(old), priced(new), priced(series.bars), series.kind)

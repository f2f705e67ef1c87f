"""Bringing one market's bars up to date: from its first source, and if need be its fallback."""

import time
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta
from functools import partial
from pathlib import Path

import pandas as pd

from volmon.cores import spread
from volmon.errors import FetchError, InputError, VolmonError
from volmon.prices.bars import days_of
from volmon.prices.checks.late import giving_awaited_close
from volmon.prices.ledger.holds import find_strays
from volmon.prices.ledger.provenance import second_opinions, standing_in
from volmon.prices.ledger.reconciling import Download, Reconciliation, reconcile
from volmon.prices.ledger.revisions import Change, Revision, Use, as_stored, priced
from volmon.sources.choosing import Sources
from volmon.sources.settings import SourceSettings
from volmon.sources.source import Reading, Source
from volmon.workflows.monitoring.pacing import asking, refused, waits_until
from volmon.workflows.monitoring.watch import Watch

OVERLAP = timedelta(days=30)
# More empty rows than this ahead of a file's prices are a series that starts late, and no edit.
_MOST_EMPTIED_FIRST = 5

Fetch = Callable[[SourceSettings], Source]


def live_prices(cache_dir: Path | None, sleep: Callable[[float], object] = time.sleep) -> Fetch:
    """Each market's real source. Make one for each run, as it carries the run's time budget."""
    return Sources(cache_dir, sleep)


def refresh_all(
    watches: Sequence[Watch], fetch: Fetch, only: Collection[str] | None = None
) -> list[Watch]:
    """With `only`, just those symbols and any that were never fetched."""
    wanted = [
        w for w in watches if only is None or w.market.symbol in only or not w.record.fetched_at
    ]
    # A service is asked from this process alone, which keeps count of its failures and limits.
    local = [watch for watch in wanted if watch.settings.file and not watch.settings.fallback]
    done = dict(zip(local, spread(partial(refresh, fetch=fetch), local), strict=True))
    done |= {watch: refresh(watch, fetch) for watch in wanted if watch not in done}
    return [done.get(watch, watch) for watch in watches]


def refresh(watch: Watch, fetch: Fetch) -> Watch:
    """The watch with new bars, or with its stored ones and the reason."""
    watch = _ask_first(watch, fetch(watch.settings))
    first, fallback = watch.prices.first, watch.settings.fallback
    failure = first.failure
    if not failure and first.hold and first.hold.stops:
        from volmon.report.wording.holds import explain  # which brings all the analysis

        failure = explain(first.hold, first.label, watch.market.symbol)
    is_down = fallback is not None and bool(failure or watch.is_owed_a_bar)
    doubts = _unchecked_doubts(watch) if fallback else []
    if fallback and (is_down or doubts):
        watch = _ask_fallback(watch, fetch(fallback), watch.sharers_of(fallback), doubts)
        also = watch.prices.fallback.failure
        failure = failure and also and f"{failure}. Its fallback failed too: {also}"
    at = watch.moment.seen_at
    is_stood_in_for = is_down and not watch.prices.fallback.failure
    since_at = min(first.down_since_at or at, at) if is_stood_in_for else None
    return replace(
        watch,
        prices=replace(watch.prices, first=replace(first, down_since_at=since_at)),
        record=replace(watch.record, fetched_at=at, failure=failure),
    )


def _ask_first(watch: Watch, source: Source) -> Watch:
    record, moment = watch.prices.first, watch.moment
    if until := waits_until(
        record, source, watch.timetable, moment, watch.sharers_of(watch.settings)
    ):
        note = f"to keep within its limits, {source.label} is next asked at {until:%H:%M} UTC"
        return replace(watch, pause_note=note)
    asked = asking(record, source, watch.timetable, moment)
    try:
        reading = source.read(_start(watch))
        reading.require_kind(watch.market, is_stated=watch.settings.kind is not None)
        stated = replace(watch.record, time_zone=reading.time_zone, currency=reading.currency)
        watch = replace(watch, record=stated)
        found = _reconcile(watch, source, reading)
        is_new_hold = found.hold and not found.hold.continues(record.hold)
        if not reading.is_whole and (found.change.rescalings or is_new_hold):
            reading = source.read()  # restated, perhaps from long before the overlap
            found = _reconcile(watch, source, reading)
    except Exception as error:  # whatever it is, the other markets' alerts must still go out
        failure = _as_failure(error, source)
        prices = replace(watch.prices, first=refused(asked, record, failure))
        return replace(watch, prices=prices, error=failure)

    prices = replace(watch.prices, first=replace(asked, hold=found.hold))
    if not (found.hold and found.hold.stops):
        through = watch.finished_through(is_fallback=False)
        traded = reading.traded.updating(prices.traded, reading.bars["close"], through)
        prices = replace(prices, traded=traded)
    for use, change in ((Use.USED, found.change), (Use.HELD, Change(found.held))):
        prices = prices.adding(Revision(use, source.label, moment.now, change))
    watch = replace(watch, prices=prices, reading_note=reading.summary)
    if watch.provenance.is_held:
        return watch
    watch = replace(watch, unfinished=_today(watch, reading))
    closing = Revision(Use.USED, source.label, moment.now, _awaited_close(watch))
    return replace(watch, prices=prices.adding(closing))


def _as_failure(error: Exception, source: Source) -> VolmonError:
    if isinstance(error, VolmonError):
        return error.with_traceback(None)
    # Another library's message could quote a key.
    cause = type(error).__name__
    return FetchError(f"{source.label} could not be read ({cause}); try `volmon check` on it")


def _start(watch: Watch) -> date | None:
    """Early enough to see whether any rows that were set aside have been mended."""
    firm, hold = watch.series.firm, watch.prices.first.hold
    if firm.empty:
        return None
    set_aside_from = hold.first_day if hold and not hold.stops else date.max
    return min(firm.index[-1].date(), max(firm.index[0].date(), set_aside_from)) - OVERLAP


def _reconcile(watch: Watch, source: Source, reading: Reading) -> Reconciliation:
    bars = as_stored(reading.bars, reading.splits)
    if source.profile.is_edited and len(reading.empty_before) <= _MOST_EMPTIED_FIRST:
        emptied = watch.series.firm.index.intersection(pd.DatetimeIndex([*reading.empty_before]))
        bars = bars.reindex(bars.index.union(emptied)) if len(emptied) else bars
    through = watch.finished_through(is_fallback=False)
    if priced(bars).loc[: pd.Timestamp(through)].empty:
        raise FetchError(f"the source has no closing price up to {watch.moment.seen_at.date()}")
    return reconcile(
        watch.series, Download(bars, through, source.profile.is_edited, reading.is_compounded)
    )


def _today(watch: Watch, reading: Reading) -> pd.DataFrame | None:
    """Today's bar so far, if the market is trading."""
    today = None if watch.moment.as_of else watch.timetable.unfinished_day(watch.moment.now)
    if today is None or reading.is_compounded or pd.Timestamp(today) in watch.bars.index:
        return None
    so_far = priced(as_stored(reading.bars)).loc[pd.Timestamp(today) : pd.Timestamp(today)]
    return so_far if len(so_far) else None


def _awaited_close(watch: Watch) -> Change:
    with suppress(InputError):  # the analysis meets it too, and tells of it
        if watch.unfinished is not None and len(watch.bars) and watch.checked(watch.bars).awaited:
            return Change(as_stored(giving_awaited_close(watch.unfinished)))
    return Change()


def _unchecked_doubts(watch: Watch) -> list[date]:
    """The recent doubtful moves that no second source has yet spoken for or against."""
    recent = watch.bars.tail(OVERLAP.days)
    unchecked = recent.index[recent["stated_return"].isna() & recent["from_fallback"].isna()]
    with suppress(InputError):  # the analysis meets it too, and tells of it
        doubts = watch.checked(watch.bars).doubts if len(unchecked) else ()
        return [d.day for d in doubts if pd.Timestamp(d.day) in unchecked and not d.undone_on]
    return []


def _ask_fallback(watch: Watch, source: Source, sharers: int, doubts: list[date]) -> Watch:
    record, moment = watch.prices.fallback, watch.moment
    if waits_until(record, source, watch.timetable, moment, sharers):
        return watch
    asked = asking(record, source, watch.timetable, moment)
    prices = replace(watch.prices, fallback=asked)
    through = watch.finished_through(is_fallback=True)
    try:
        bars = priced(as_stored(source.read(_start(watch)).bars))
        bars = bars[~find_strays(days_of(bars), [through])].loc[: pd.Timestamp(through)]
        owed = standing_in(watch.series, bars) if len(bars) else None
        if owed is None:
            raise FetchError(
                f"the prices from {source.label} do not agree with the stored ones; "
                "check that it is the same market"
            )
    except Exception as error:
        failed = refused(asked, record, _as_failure(error, source))
        return replace(watch, prices=replace(prices, fallback=failed))
    for change in (second_opinions(watch.series, bars, doubts), owed):
        prices = prices.adding(Revision(Use.USED, source.label, moment.now, change))
    return replace(watch, prices=prices)

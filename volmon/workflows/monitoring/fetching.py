"""Bringing one market's bars up to date."""

import time
from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import pandas as pd

from volmon.errors import FetchError, VolmonError
from volmon.market.bars import PRICE_COLUMNS, finished_bars
from volmon.market.revisions import continues, merge, with_stored_ranges
from volmon.market.timetable import Moment
from volmon.sources.choosing import Sources
from volmon.sources.settings import SourceSettings
from volmon.sources.source import Habits, Source
from volmon.workflows.monitoring.watch import Watch

OVERLAP = timedelta(days=30)
# No exchange's date is further ahead of UTC.
_EARLIEST_ZONE = timedelta(hours=14)


Fetch = Callable[[SourceSettings], Source]


def live_prices(cache_dir: Path | None, sleep: Callable[[float], object] = time.sleep) -> Fetch:
    """Each market's real source. Make one for each run, as it carries the run's time budget."""
    return Sources(cache_dir, sleep)


def refresh(watch: Watch, fetch: Fetch, moment: Moment) -> Watch:
    """The watch with new bars, or with its stored ones and the reason."""
    watch = replace(watch, record=replace(watch.record, fetched_at=moment.seen_at, failure=""))
    try:
        return _with_new_bars(watch, fetch(watch.settings), moment)
    except VolmonError as error:
        return watch.failed(str(error))


def _with_new_bars(watch: Watch, source: Source, moment: Moment) -> Watch:
    stored, habits = watch.stored, source.habits
    reading = source.read(None if stored.empty else stored.index[-1].date() - OVERLAP)
    if not (reading.is_whole or continues(stored, _priced(reading.bars))):
        reading = source.read()  # restated, perhaps from long before the overlap
    watch = replace(watch, record=replace(watch.record, time_zone=reading.time_zone))
    priced = _priced(reading.bars)
    finished = _finished(watch, habits, priced, moment)
    if finished.empty:
        raise FetchError(f"the source has no closing price up to {moment.seen_at.date()}")
    if not habits.is_edited:
        finished = with_stored_ranges(stored, finished)
    today = None if moment.as_of else watch.timetable.unfinished_day(moment.now)
    is_trading = today is not None and priced.index[-1].date() == today != finished.index[-1].date()
    return replace(
        watch,
        bars=merge(stored.drop(_withdrawn(watch, habits, reading.bars)), finished),
        unfinished=priced.tail(1) if is_trading else None,
        reading_note=reading.summary,
    )


def _priced(bars: pd.DataFrame) -> pd.DataFrame:
    """Rows without a close are not yet published, and must not replace a stored price."""
    priced = bars.loc[bars["close"].notna(), PRICE_COLUMNS]
    return priced[~priced.index.duplicated(keep="last")]


def _withdrawn(watch: Watch, habits: Habits, fetched: pd.DataFrame) -> list[pd.Timestamp]:
    """Stored days that the source has removed, as against merely failed to send."""
    absent = watch.stored.loc[fetched.index[0] : fetched.index[-1]].index.difference(fetched.index)
    calendar = watch.market.trading_calendar
    # A feed drops real days now and then, so only its bars on closed days are let go.
    return [
        day
        for day in absent
        if habits.is_edited or (calendar and not calendar.is_session(day.date()))
    ]


def _finished(watch: Watch, habits: Habits, bars: pd.DataFrame, moment: Moment) -> pd.DataFrame:
    if moment.as_of:
        bars = bars[bars.index <= pd.Timestamp(moment.as_of)]
    if habits.rows_are_final and not watch.market.calendar:
        # Nothing says when this market closes, so whoever wrote the row is trusted.
        return bars[bars.index <= pd.Timestamp((moment.now + _EARLIEST_ZONE).date())]
    return finished_bars(bars, watch.timetable.calendar, moment.now, watch.delay)

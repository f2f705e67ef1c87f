"""Asking a service no more often than it allows, however often volmon is run."""

import math
from dataclasses import replace
from datetime import datetime, timedelta

from volmon.errors import FetchError, VolmonError
from volmon.market.timetable import Moment, Timetable
from volmon.sources.source import Source
from volmon.store.prices import SourceRecord

# For each bar, before a rationed source's retry interval applies: room to mend a key and rerun.
FREE_TRIES = 5
CALLS_A_DAY = 20  # what a free key allows
LONGEST_BACK_OFF = timedelta(hours=4)  # unless the service itself asks for more


def waits_until(
    record: SourceRecord, source: Source, timetable: Timetable, moment: Moment, sharers: int
) -> datetime | None:
    """When the source may be asked again, if that is not yet. `sharers` all use its key."""
    if record.asked_at is None or not _still_counts(record, source, moment):
        return None
    wait = record.pause
    # A key for more markets than a free one has calls is not a free one.
    calls = CALLS_A_DAY // sharers or CALLS_A_DAY
    free_tries = min(FREE_TRIES, math.ceil(calls / 2))
    if source.profile.is_rationed and _tries(record, timetable, moment) >= free_tries:
        spread_out = timedelta(days=1) / (calls - free_tries + 1)
        wait = max(wait, source.profile.retry_interval, spread_out)
    return record.asked_at + wait if moment.now < record.asked_at + wait else None


def asking(
    record: SourceRecord, source: Source, timetable: Timetable, moment: Moment
) -> SourceRecord:
    """The record once the source has answered."""
    tries = _tries(record, timetable, moment) if _still_counts(record, source, moment) else 0
    return SourceRecord(
        source.label,
        moment.now,
        moment.as_of,
        tries + 1,
        hold=record.hold,
        down_since_at=record.down_since_at,
    )


def refused(asked: SourceRecord, before: SourceRecord, error: VolmonError) -> SourceRecord:
    """The record after a failure. Each further request for a pause doubles it."""
    wanted = error.retry_after if isinstance(error, FetchError) else None
    pause = max(wanted, min(2 * before.pause, LONGEST_BACK_OFF)) if wanted else timedelta(0)
    return replace(asked, failure=str(error), pause=pause)


def _still_counts(record: SourceRecord, source: Source, moment: Moment) -> bool:
    """Not for another source or another `--as-of` day, nor from a clock that was fast."""
    is_past = record.asked_at is not None and record.asked_at <= moment.now
    return is_past and (record.label, record.as_of) == (source.label, moment.as_of)


def _tries(record: SourceRecord, timetable: Timetable, moment: Moment) -> int:
    due_at = timetable.due_at(timetable.due_day(moment))
    return record.tries if record.asked_at and record.asked_at >= due_at else 0

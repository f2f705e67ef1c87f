"""Times into trading days, which are the exchange's local dates."""

from calendar import SATURDAY, SUNDAY
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from volmon.errors import InputError
from volmon.sources.options import option
from volmon.sources.tables.dates import Stamps, Times

_EARLIEST_EVE = np.timedelta64(10, "h")  # midnight in the easternmost zone, in UTC


def trading_days(stamps: Stamps, time_zone: str | None, are_snapshots: bool) -> tuple[Times, str]:
    """Each stamp's trading day, and words on any part that a time zone played.

    Raises InputError for times that were moved out of the exchange's zone, unless it is given.
    """
    days = stamps.times.astype("M8[D]")
    at_midnight = days == stamps.times
    is_utc_midnight = (at_midnight & (stamps.utc_offsets == 0)).mean() > 0.5
    if are_snapshots and is_utc_midnight and not _skips_weekends(days):
        return days - at_midnight.astype("m8[D]"), "a price at 00:00 UTC closes the day before"
    if at_midnight.all():
        return days, ""  # midnight is a date's label, whatever zone it names
    shifted = _starts_on_sunday_evenings(stamps.times, days)
    if time_zone is None:
        if shifted:
            raise InputError(
                "the times fall late on Sundays, as if converted to UTC, so each trading date "
                f"depends on the exchange's time zone; give it with "
                f"{option('time_zone', 'Europe/Berlin')}, or whichever it is"
            )
        return days, "times of day ignored"
    if np.isnan(stamps.utc_offsets).all() and not shifted:
        return days, f"times taken to be in {time_zone}"
    utc = stamps.times - np.nan_to_num(stamps.utc_offsets).astype("m8[s]")
    local = pd.DatetimeIndex(utc, tz="UTC").tz_convert(ZoneInfo(time_zone)).tz_localize(None)
    return local.to_numpy().astype("M8[D]"), f"converted to {time_zone}"


def _skips_weekends(days: Times) -> bool:
    """Such a market has no price at midnight, so there the time is only a date's label."""
    has_gaps = (np.diff(np.unique(days)) > np.timedelta64(1, "D")).any()
    return bool(has_gaps and np.is_busday(days).all())


def _starts_on_sunday_evenings(times: Times, days: Times) -> bool:
    """Whether a five-day market's Mondays seem to have slipped back a day."""
    if len(np.unique(days)) < len(days) / 2:
        return False  # intraday rows, which no zone would mend
    weekday = (days.view(np.int64) + 3) % 7
    late_sundays = np.count_nonzero((weekday == SUNDAY) & (times - days >= _EARLIEST_EVE))
    return bool(late_sundays > 4 * np.count_nonzero(weekday == SATURDAY) + len(days) // 100)

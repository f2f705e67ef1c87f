"""Whether a market's prices are up to date."""

from calendar import SATURDAY
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from enum import StrEnum

from volmon.market.timetable import Moment, Timetable
from volmon.text import count

# Without a list of holidays, this many weekdays without a bar may be one: 24 to 26 December.
LONGEST_ASSUMED_HOLIDAY = 3
# Yahoo can leave a finished day blank until the next open, and crypto's for three hours more.
_BLANK_AFTER_OPEN = timedelta(hours=4)


class FeedState(StrEnum):
    FRESH = "fresh"
    HOLIDAY = "holiday"
    NO_PRICE = "no price"  # and no calendar to say whether there should be one
    LATE = "late"
    HELD = "held"  # its new prices cannot be reconciled with the stored ones
    FAILING = "failing"


@dataclass(frozen=True)
class FeedStatus:
    state: FeedState
    detail: str = ""  # what is wrong, or why there is no bar today
    last_day: date | None = None  # of its latest usable bar
    days_late: int = 0
    due_day: date | None = None  # the latest whose bar should have come
    calendar_note: str = ""  # says so if its calendar has run out, or is about to
    blank_until: datetime | None = None  # when a day that was left blank should have been filled

    @property
    def is_up_to_date(self) -> bool:
        return self.state in (FeedState.FRESH, FeedState.HOLIDAY)

    @property
    def needs_attention(self) -> bool:
        return not self.is_up_to_date and self.state is not FeedState.NO_PRICE


def assess_feed(
    timetable: Timetable, moment: Moment, last_day: date, last_received: date, *, is_blank: bool
) -> FeedStatus:
    """The state of a feed that answers. Bars after `last_day` were dropped as repeats.

    `is_blank` says that the source has sent a later day without prices, as it sometimes does.
    """
    calendar, due = timetable.calendar, timetable.due_day(moment)
    today = min(moment.as_of or date.max, calendar.local_day(moment.now))
    note = _calendar_note(timetable, today)
    fresh = FeedStatus(FeedState.FRESH, last_day=last_day, due_day=due, calendar_note=note)
    missing = len(calendar.sessions(last_day + timedelta(1), due)) if due > last_day else 0
    if (days_late := missing - _possible_holidays(timetable, due)) > 0:
        is_stale = last_received >= calendar.next_session(last_day)
        cause = "the feed is stale, repeating its close of" if is_stale else "no price since"
        filled_by = calendar.opens_at(calendar.next_session(due)) + _BLANK_AFTER_OPEN
        return replace(
            fresh,
            state=FeedState.LATE,
            detail=f"{cause} {last_day}, {count(missing, 'trading day')} behind",
            days_late=days_late,
            blank_until=filled_by if is_blank and missing == 1 else None,
        )
    if missing:
        unknown = "with no calendar for these days, the reason is unknown"
        reason = "it may have a holiday of its own" if calendar.is_borrowed else unknown
        detail = f"no price since {last_day}; {reason}"
        return replace(fresh, state=FeedState.NO_PRICE, detail=detail)
    if last_day < today and today.weekday() < SATURDAY and not calendar.is_session(today):
        return replace(fresh, state=FeedState.HOLIDAY, detail=f"closed on {today}")
    return fresh


def _possible_holidays(timetable: Timetable, day: date) -> int:
    """How many trading days without a bar may be a holiday that nobody listed."""
    if not timetable.knows_holidays:
        return LONGEST_ASSUMED_HOLIDAY
    calendar = timetable.calendar
    return calendar.longest_holiday if calendar.has_run_out(day) else int(calendar.is_borrowed)


def _calendar_note(timetable: Timetable, today: date) -> str:
    calendar = timetable.calendar
    if not (calendar.listed and calendar.has_run_out(today + timedelta(days=30))):
        return ""
    ends = "ran out" if calendar.has_run_out(today) else "runs out"
    return (
        f"the {calendar.name} calendar {ends} on {calendar.listed.last}, so later holidays are "
        "unknown; upgrade exchange_calendars"
    )

"""Whether a market's prices are up to date."""

from calendar import SATURDAY
from dataclasses import dataclass
from datetime import date, timedelta
from enum import StrEnum

from volmon.market.timetable import Moment, Timetable
from volmon.text import count

# Without a list of holidays, this many weekdays without a bar pass for one: 24 to 26 December.
LONGEST_ASSUMED_HOLIDAY = 3


class FeedState(StrEnum):
    FRESH = "fresh"
    HOLIDAY = "holiday"
    LATE = "late"
    FAILING = "failing"


@dataclass(frozen=True)
class FeedStatus:
    state: FeedState
    detail: str = ""  # what is wrong, or why there is no bar today
    last_day: date | None = None  # of its latest usable bar
    days_late: int = 0

    @property
    def needs_attention(self) -> bool:
        return self.state in (FeedState.LATE, FeedState.FAILING)


def assess_feed(
    timetable: Timetable, moment: Moment, last_day: date, last_received: date
) -> FeedStatus:
    """The state of a feed that answers. Bars after `last_day` were dropped as repeats."""
    calendar = timetable.calendar
    due = timetable.due_day(moment)
    missing = len(calendar.sessions(last_day + timedelta(1), due)) if due > last_day else 0
    knows_holidays = timetable.knows_holidays and not calendar.has_run_out(due)
    days_late = missing if knows_holidays else missing - LONGEST_ASSUMED_HOLIDAY
    if days_late > 0:
        is_stale = last_received >= calendar.next_session(last_day)
        cause = "the feed is stale, repeating its close of" if is_stale else "no price since"
        detail = f"{cause} {last_day}, {count(missing, 'trading day')} behind"
        return FeedStatus(FeedState.LATE, detail, last_day, days_late)
    if missing:
        detail = f"no price since {last_day}; no calendar, so taken as closed"
        return FeedStatus(FeedState.HOLIDAY, detail, last_day)
    today = min(moment.as_of or date.max, calendar.local_day(moment.now))
    if last_day < today and today.weekday() < SATURDAY and not calendar.is_session(today):
        return FeedStatus(FeedState.HOLIDAY, f"closed on {today}", last_day)
    return FeedStatus(FeedState.FRESH, last_day=last_day)

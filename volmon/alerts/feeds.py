"""One alert when a feed stays late or failing or its fallback stands in, and one when that ends."""

from dataclasses import replace
from datetime import date, datetime, timedelta

from volmon.alerts.alert import AlertKind
from volmon.alerts.fact import SubjectFact
from volmon.alerts.standing import Condition, Notes, Reading, Standings
from volmon.prices.feed import FeedState, FeedStatus
from volmon.view import MarketView

# Rides out an evening's outage, yet tells a desk in the market's own zone before work.
PATIENCE = timedelta(hours=12)
# A feed that is this far behind has lasted already.
LASTING_DAYS_LATE = 2
_FEED, _FALLBACK = "feed", "fallback"


class FeedChange(SubjectFact):
    kind = AlertKind.FEED

    @property
    def figures(self) -> dict[str, float]:
        feed = self.subject.feed
        ordinal = feed.last_day.toordinal() if feed.last_day else 0
        return {"days_late": feed.days_late, "last_day_ordinal": ordinal}


class SourceChange(SubjectFact):
    """The first source is down and the fallback stands in; or, when over, it is back."""

    kind = AlertKind.FEED


def feed_facts(
    subject: MarketView, since_at: datetime, at: datetime, standings: Standings
) -> list[FeedChange]:
    feed, was = subject.feed, standings[Condition(_FEED)]
    if feed.state is FeedState.HELD:  # which has an alert of its own
        return []
    may_be_filled = feed.state is FeedState.LATE and feed.blank_until and at < feed.blank_until
    has_lasted = feed.days_late >= LASTING_DAYS_LATE or at - since_at >= PATIENCE
    begins = feed.needs_attention and has_lasted and not may_be_filled
    is_worse = _has_relapsed(feed, was.notes)
    is_told = begins and (is_worse or not was.stage)
    reading = replace(
        Reading.of(begins, lasts=feed.needs_attention),
        is_worse=is_worse,
        notes=Notes(feed.days_late, day=feed.last_day) if is_told else was.notes,
    )
    return standings.tell(_FEED, reading, FeedChange(subject=subject, day=at.date()))


def fallback_facts(subject: MarketView, at: datetime, standings: Standings) -> list[SourceChange]:
    provenance = subject.provenance
    since_at, is_held = provenance.down_since_at, provenance.is_held
    # A first source that is only an hour behind its fallback is no news. A hold is told apart.
    has_lasted = since_at is not None and bool(provenance.failure or at - since_at >= PATIENCE)
    reading = Reading.of(
        has_lasted and provenance.is_from_fallback and not is_held,
        lasts=bool(since_at or provenance.failure or is_held or provenance.is_from_fallback),
    )
    return standings.tell(_FALLBACK, reading, SourceChange(subject=subject, day=at.date()))


def _has_relapsed(feed: FeedStatus, told: Notes) -> bool:
    """A feed that always lags never recovers, and must not be able to die unannounced."""
    has_advanced = (feed.last_day or date.min) > (told.day or date.min)
    return has_advanced and feed.days_late >= (told.size or 0) + LASTING_DAYS_LATE

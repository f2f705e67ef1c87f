"""One alert when a feed stays late or failing or its fallback stands in, and one when that ends."""

from datetime import datetime, timedelta

from volmon.alerts.alert import Alert, AlertKind, Phase, Told, is_open
from volmon.alerts.fact import SubjectFact
from volmon.prices.feed import FeedState, FeedStatus
from volmon.view import MarketView

# Rides out an evening's outage, yet tells a desk in the market's own zone before work.
PATIENCE = timedelta(hours=12)
# A feed that answers but is this far behind has lasted already.
LASTING_DAYS_LATE = 2
_FALLBACK = "fallback"


class FeedChange(SubjectFact):
    kind = AlertKind.FEED

    @property
    def figures(self) -> dict[str, float]:
        feed = self.subject.feed
        return {"days_late": feed.days_late, "last_day_ordinal": _ordinal(feed)}


class SourceChange(SubjectFact):
    """The first source is down and the fallback stands in; or, when over, it is back."""

    kind = AlertKind.FEED


def feed_facts(
    subject: MarketView, since_at: datetime, at: datetime, told: Told, mark: str
) -> list[FeedChange]:
    """`mark` ends the topic."""
    feed = subject.feed
    heard = [alert for alert in told.heard(AlertKind.FEED) if "days_late" in alert.figures]
    reported = heard[-1] if is_open(heard) else None
    if feed.state is FeedState.HELD:  # which has an alert of its own
        phase = None
    elif not feed.needs_attention:
        phase = Phase.OVER if reported else None
    elif reported:
        phase = Phase.ESCALATING if _has_relapsed(feed, reported) else None
    elif feed.state is FeedState.LATE and feed.blank_until and at < feed.blank_until:
        phase = None
    else:
        is_far_behind = feed.state is FeedState.LATE and feed.days_late >= LASTING_DAYS_LATE
        phase = Phase.NEW if is_far_behind or at - since_at >= PATIENCE else None
    if phase is None:
        return []
    topic = f"{phase}-{len(heard)}{mark}"
    return [FeedChange(subject=subject, day=at.date(), phase=phase, topic=topic)]


def fallback_facts(subject: MarketView, at: datetime, told: Told, mark: str) -> list[SubjectFact]:
    provenance = subject.provenance
    heard = [alert for alert in told.heard(AlertKind.FEED) if alert.topic.startswith(_FALLBACK)]
    since_at, is_held = provenance.down_since_at, provenance.is_held
    if is_open(heard):
        is_back = not (since_at or provenance.failure or is_held or provenance.is_from_fallback)
        phase = Phase.OVER if is_back else None
    else:
        # A first source that is only an hour behind its fallback is no news. A hold is told apart.
        has_lasted = since_at is not None and bool(provenance.failure or at - since_at >= PATIENCE)
        phase = Phase.NEW if has_lasted and provenance.is_from_fallback and not is_held else None
    topic = f"{_FALLBACK}-{len(heard)}{mark}"
    return [SourceChange(subject=subject, day=at.date(), phase=phase, topic=topic)] if phase else []


def _has_relapsed(feed: FeedStatus, reported: Alert) -> bool:
    """A feed that always lags never recovers, and must not be able to die unannounced."""
    has_advanced = _ordinal(feed) > reported.figures["last_day_ordinal"]
    return has_advanced and feed.days_late >= reported.figures["days_late"] + LASTING_DAYS_LATE


def _ordinal(feed: FeedStatus) -> int:
    return feed.last_day.toordinal() if feed.last_day else 0

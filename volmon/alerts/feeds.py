"""One alert when a feed stays late or failing, and one when it recovers."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from volmon import text
from volmon.alerts.alert import Alert, AlertRecord, Kind, Phase, Severity, Status
from volmon.analysis.shocks import Shock
from volmon.market.feed import FeedState, FeedStatus
from volmon.market.identity import Market

# Rides out an evening's outage, yet tells a desk in the market's own zone before work.
PATIENCE = timedelta(hours=12)
# A feed that answers but is this far behind has lasted already.
LASTING_DAYS_LATE = 2


@dataclass(frozen=True)
class FeedReport:
    market: Market
    feed: FeedStatus
    since_at: datetime  # when the trouble, if any, was first seen
    shocks: Sequence[Shock]


def feed_alerts(
    report: FeedReport, at: datetime, history: Sequence[AlertRecord], *, is_silenced: bool
) -> list[Alert]:
    """`history` is newest first."""
    market, feed = report.market, report.feed
    # A silenced alert told nobody, so it is raised again until one goes out.
    told = [
        past.alert
        for past in history
        if (past.alert.kind, past.alert.symbol) == (Kind.FEED, market.symbol)
        and past.status is not Status.SILENCED
    ]
    reported = told[0] if told and told[0].phase is not Phase.OVER else None
    if not feed.needs_attention:
        phase = Phase.OVER if reported else None
    elif reported:
        phase = Phase.ESCALATING if _has_relapsed(feed, reported) else None
    else:
        is_far_behind = feed.state is FeedState.LATE and feed.days_late >= LASTING_DAYS_LATE
        phase = Phase.NEW if is_far_behind or at - report.since_at >= PATIENCE else None
    if phase is None:
        return []
    headline, *details = _recovery(report) if phase is Phase.OVER else _trouble(report)
    return [
        Alert(
            Kind.FEED,
            market.symbol,
            at.date(),
            Severity.WARNING,
            phase,
            headline,
            tuple(details),
            {"days_late": feed.days_late, "last_day_ordinal": _ordinal(feed)},
            topic=f"{phase}-{len(told)}{'-silenced' if is_silenced else ''}",
        )
    ]


def _has_relapsed(feed: FeedStatus, reported: Alert) -> bool:
    """A feed that always lags never recovers, and must not be able to die unannounced."""
    has_advanced = _ordinal(feed) > reported.figures["last_day_ordinal"]
    return has_advanced and feed.days_late >= reported.figures["days_late"] + LASTING_DAYS_LATE


def _ordinal(feed: FeedStatus) -> int:
    return feed.last_day.toordinal() if feed.last_day else 0


def _trouble(report: FeedReport) -> list[str]:
    feed = report.feed
    last = f"last price {feed.last_day}" if feed.last_day else "no prices yet"
    lines = [
        f"Data alert: {report.market.name} feed is {feed.state}, {last}",
        f"Cause: {feed.detail}.",
        "Until it recovers, silence does not mean calm. Every run tries again.",
    ]
    if feed.state is FeedState.LATE:
        lines.append("If this source always lags, raise the market's delay_minutes.")
    return lines


def _recovery(report: FeedReport) -> list[str]:
    # Listed here because a long outage reaches further back than a run alerts.
    since = report.since_at.date() - timedelta(days=1)
    shocks = [f"{s.day} {text.move(s.move)}" for s in report.shocks if s.day >= since]
    return [
        f"Data recovered: {report.market.name} prices are up to date again",
        f"Shocks since {since}: {', '.join(shocks) or 'none'}.",
    ]

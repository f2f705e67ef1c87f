"""The regular message that shows the monitor is alive, and what would make an all-clear false."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from enum import Enum, auto
from itertools import takewhile

import pandas as pd

from volmon.alerts.alert import Alert, AlertKind, AlertRecord, Phase, Severity, Told
from volmon.alerts.data import is_fall_through_zero
from volmon.alerts.fact import Fact
from volmon.alerts.message import Silence
from volmon.alerts.settings import DigestSettings, Frequency
from volmon.alerts.standing import Condition, Notes, Standings
from volmon.limits.gauges import LimitState
from volmon.market.symbols import is_same, key_of
from volmon.prices.feed import FeedState
from volmon.view import MarketView, MonitorView, PortfolioView

_WEEK = timedelta(days=7)
_COVERED = Condition("digest")  # its noted day is the last that one has accounted for


class Worry(Enum):
    """What a digest's subject must name, the most urgent first."""

    LIMIT = auto()
    POSITIONS = auto()
    UNCLEARED_LIMIT = auto()
    NEAR_LIMIT = auto()
    PAST_LIMIT = auto()
    HELD = auto()
    NO_PRICE = auto()
    UNUSABLE_CLOSE = auto()
    UNJUDGED_LIMIT = auto()
    BREACH = auto()
    CRISIS = auto()
    RED_ZONE = auto()
    FALLBACK = auto()


@dataclass(frozen=True)
class Concern:
    worry: Worry
    subject: MarketView
    days: Sequence[date] = ()  # empty for a state that holds now


@dataclass(frozen=True, kw_only=True)
class Digest(Fact):
    kind = AlertKind.DIGEST
    severity: Severity = Severity.INFO
    frequency: Frequency
    shocks: int
    concerns: Sequence[Concern]
    earlier: Sequence[AlertRecord]  # since the last digest, oldest first
    silences: Sequence[Silence]
    is_alone: bool  # nothing else was raised with it


def digest_due(settings: DigestSettings, at: datetime, now: datetime, told: Told) -> date | None:
    """The day or the Monday whose digest has not been raised yet, if any."""
    if settings.frequency == "off":
        return None
    local = at.astimezone(settings.digest_at.tzinfo)
    day = local.date() - timedelta(days=local.time() < settings.digest_at.replace(tzinfo=None))
    if settings.frequency == "weekly":
        day -= timedelta(day.weekday())
    last = _last_digest(told, now)
    return None if last and last.alert.day >= day else day


def digest(
    frequency: Frequency,
    day: date,
    view: MonitorView,
    told: Told,
    fresh: Sequence[Fact],
    silences: Sequence[Silence],
    standings: Mapping[str, Standings],
) -> Digest:
    last = _last_digest(told, view.made_at)
    since = list(
        takewhile(lambda past: not last or past.message_id != last.message_id, told.records)
    )
    earlier = [past for past in reversed(since) if past.alert.kind is not AlertKind.DIGEST]
    news: list[Alert | Fact] = [*(past.alert for past in earlier), *fresh]
    verdicts = {
        (key_of(each.symbol), each.day): each.kind
        for each in news
        if each.kind in (AlertKind.SHOCK, AlertKind.CORRECTION)
    }
    limit_news = [
        each
        for each in news
        if each.kind is AlertKind.LIMIT and each.phase is not Phase.OVER and each.figures
    ]
    before = day - (_WEEK if frequency == "weekly" else timedelta(days=1))
    concerns: list[Concern] = []
    for subject in view.subjects:
        own, latest = standings[subject.market.symbol], subject.analysis
        first = min(before, latest.last_day - timedelta(days=1)) if latest else before
        concerns += _concerns(subject, view, own[_COVERED].notes.day or first, limit_news)
        if latest:
            own.note(_COVERED, Notes(day=latest.last_day))
    return Digest(
        day=day,
        topic=told.next_topic(day, AlertKind.DIGEST),
        frequency=frequency,
        shocks=list(verdicts.values()).count(AlertKind.SHOCK)
        + sum(map(is_fall_through_zero, news)),
        concerns=concerns,
        earlier=earlier,
        silences=silences,
        is_alone=not fresh,
    )


def _last_digest(told: Told, now: datetime) -> AlertRecord | None:
    """Not one that is dated after now, or after a later alert: its clock was wrong."""
    for past in told.records:
        if past.raised_at <= now and past.alert.kind is AlertKind.DIGEST:
            return past
        now = min(now, past.raised_at)
    return None


def _concerns(
    subject: MarketView, view: MonitorView, after: date, news: Sequence[Alert | Fact]
) -> Iterator[Concern]:
    uses = view.limits_of(subject)
    states = {use.state for use in uses}
    if LimitState.BROKEN in states:
        is_over = any(use.measured is LimitState.BROKEN for use in uses)
        yield Concern(Worry.LIMIT if is_over else Worry.UNCLEARED_LIMIT, subject)
    elif LimitState.WARNING in states:
        yield Concern(Worry.NEAR_LIMIT, subject)
    elif days := {each.day for each in news if is_same(each.symbol, subject.market.symbol)}:
        yield Concern(Worry.PAST_LIMIT, subject, sorted(days))
    if any(use.measured is LimitState.UNKNOWN for use in uses):
        yield Concern(Worry.UNJUDGED_LIMIT, subject)
    if subject.provenance.hold:
        yield Concern(Worry.HELD, subject)
    if isinstance(subject, PortfolioView) and (subject.hold or subject.is_stale):
        yield Concern(Worry.POSITIONS, subject)
    elif not subject.feed.is_up_to_date and subject.feed.state is not FeedState.HELD:
        yield Concern(Worry.NO_PRICE, subject)
    if subject.provenance.is_from_fallback:
        yield Concern(Worry.FALLBACK, subject)
    if (analysis := subject.analysis) is None:
        return
    unseen = pd.Timestamp(after + timedelta(days=1))
    # An unusable close stays a worry while it is the latest.
    recent = analysis.table["log_return"].iloc[1:].loc[min(unseen, analysis.table.index[-1]) :]
    if recent.isna().any():
        yield Concern(Worry.UNUSABLE_CLOSE, subject, _days(recent.isna()))
    if subject.pricing_only:
        return
    breached = analysis.health["breach"].drop(analysis.table.index[analysis.moves.false_rows])
    if breached.loc[unseen:].any():
        yield Concern(Worry.BREACH, subject, _days(breached.loc[unseen:]))
    if analysis.regime["regime"].iloc[-1] == "crisis":
        yield Concern(Worry.CRISIS, subject)
    if analysis.health["zone"].iloc[-1] == "red":
        yield Concern(Worry.RED_ZONE, subject)


def _days(happened: "pd.Series[bool]") -> list[date]:
    return list(pd.DatetimeIndex(happened.index[happened]).date)

"""One alert when prices are held or a fallback stands in, and one when that ends."""

from dataclasses import dataclass
from datetime import date, datetime

from volmon.alerts.alert import Alert, AlertKind, Phase, Severity, Told
from volmon.alerts.fact import SubjectFact
from volmon.alerts.feeds import PATIENCE
from volmon.prices.feed import FeedState
from volmon.prices.ledger.holds import Cause, Hold
from volmon.view import MarketView

_STOPPED, _SET_ASIDE, _FALLBACK = "held", "set-aside", "fallback"
_WIDEST_CRASH = 10  # a close this many times off is surely no move of the market


@dataclass(frozen=True, kw_only=True)
class PricesHeld(SubjectFact):
    kind = AlertKind.DATA
    hold: Hold


@dataclass(frozen=True, kw_only=True)
class PricesResumed(SubjectFact):
    kind = AlertKind.DATA


@dataclass(frozen=True, kw_only=True)
class SourceChange(SubjectFact):
    """The first source is down and the fallback stands in; or, when over, it is back."""

    kind = AlertKind.FEED


def provenance_facts(
    subject: MarketView, at: datetime, told: Told, *, is_silenced: bool
) -> list[SubjectFact]:
    # A silenced alert told nobody, so it is raised again until one goes out.
    mark = "-silenced" if is_silenced else ""
    return [
        *_hold_facts(subject, at.date(), told, mark),
        *_source_facts(subject, at, told, mark),
    ]


def _hold_facts(subject: MarketView, day: date, told: Told, mark: str) -> list[SubjectFact]:
    hold, heard = subject.provenance.hold, told.heard(AlertKind.DATA)
    stops = [alert for alert in heard if alert.topic.startswith(_STOPPED)]
    facts: list[SubjectFact] = []
    if hold and hold.stops:
        topic = f"{_STOPPED}-{len(stops)}-{hold.cause.name.lower()}"
        if not (_is_open(stops) and stops[-1].topic.endswith(hold.cause.name.lower())):
            could_be_a_crash = hold.cause is Cause.LEAP and (
                1 / _WIDEST_CRASH < (hold.factor or 1) < _WIDEST_CRASH
            )
            severity = Severity.EXTREME if could_be_a_crash else Severity.WARNING
            facts.append(
                PricesHeld(
                    subject=subject, day=day, severity=severity, topic=topic + mark, hold=hold
                )
            )
        return facts
    if _is_open(stops) and subject.feed.state is not FeedState.FAILING:
        topic = f"{_STOPPED}-{len(stops)}{mark}"
        facts.append(PricesResumed(subject=subject, day=day, phase=Phase.OVER, topic=topic))
    if hold:
        topic = f"{_SET_ASIDE}-{hold.cause.name.lower()}-{hold.last_day}"
        if all(alert.topic != topic for alert in heard):
            facts.append(PricesHeld(subject=subject, day=day, topic=topic + mark, hold=hold))
    return facts


def _source_facts(subject: MarketView, at: datetime, told: Told, mark: str) -> list[SubjectFact]:
    provenance = subject.provenance
    heard = [alert for alert in told.heard(AlertKind.FEED) if alert.topic.startswith(_FALLBACK)]
    since_at, is_held = provenance.down_since_at, provenance.is_held
    if _is_open(heard):
        is_back = not (since_at or provenance.failure or is_held or provenance.is_from_fallback)
        phase = Phase.OVER if is_back else None
    else:
        # A first source that is only an hour behind its fallback is no news. A hold is told apart.
        has_lasted = since_at is not None and bool(provenance.failure or at - since_at >= PATIENCE)
        phase = Phase.NEW if has_lasted and provenance.is_from_fallback and not is_held else None
    topic = f"{_FALLBACK}-{len(heard)}{mark}"
    return [SourceChange(subject=subject, day=at.date(), phase=phase, topic=topic)] if phase else []


def _is_open(alerts: list[Alert]) -> bool:
    return bool(alerts) and alerts[-1].phase is not Phase.OVER

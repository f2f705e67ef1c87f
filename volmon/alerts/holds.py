"""One alert when prices are held, and one when that ends."""

from dataclasses import dataclass
from datetime import date

from volmon.alerts.alert import AlertKind, Phase, Severity, Told, is_open
from volmon.alerts.fact import SubjectFact
from volmon.prices.feed import FeedState
from volmon.prices.ledger.holds import Cause, Hold
from volmon.view import MarketView

_STOPPED, _SET_ASIDE = "held", "set-aside"
_WIDEST_CRASH = 10  # a close this many times off is surely no move of the market


@dataclass(frozen=True, kw_only=True)
class PricesHeld(SubjectFact):
    kind = AlertKind.DATA
    hold: Hold


@dataclass(frozen=True, kw_only=True)
class PricesResumed(SubjectFact):
    kind = AlertKind.DATA


def hold_facts(subject: MarketView, day: date, told: Told, mark: str) -> list[SubjectFact]:
    hold, heard = subject.provenance.hold, told.heard(AlertKind.DATA)
    stops = [alert for alert in heard if alert.topic.startswith(_STOPPED)]
    facts: list[SubjectFact] = []
    if hold and hold.stops:
        topic = f"{_STOPPED}-{len(stops)}-{hold.cause.name.lower()}"
        if not (is_open(stops) and stops[-1].topic.endswith(hold.cause.name.lower())):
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
    if is_open(stops) and subject.feed.state is not FeedState.FAILING:
        topic = f"{_STOPPED}-{len(stops)}{mark}"
        facts.append(PricesResumed(subject=subject, day=day, phase=Phase.OVER, topic=topic))
    if hold:
        topic = f"{_SET_ASIDE}-{hold.cause.name.lower()}-{hold.last_day}"
        if all(alert.topic != topic for alert in heard):
            facts.append(PricesHeld(subject=subject, day=day, topic=topic + mark, hold=hold))
    return facts

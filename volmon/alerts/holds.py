"""One alert when prices are held, and one when that ends."""

from dataclasses import dataclass
from datetime import date

from volmon.alerts.alert import AlertKind, Severity
from volmon.alerts.fact import SubjectFact
from volmon.alerts.standing import Condition, Reading, Standings
from volmon.prices.feed import FeedState
from volmon.prices.ledger.holds import Cause, Hold
from volmon.view import MarketView

_STOPPED, _SET_ASIDE = "held", "set aside"
_WIDEST_CRASH = 10  # a close this many times off is surely no move of the market


@dataclass(frozen=True, kw_only=True)
class PricesHeld(SubjectFact):
    kind = AlertKind.DATA
    hold: Hold


@dataclass(frozen=True, kw_only=True)
class PricesResumed(SubjectFact):
    kind = AlertKind.DATA


def hold_facts(subject: MarketView, day: date, standings: Standings) -> list[SubjectFact]:
    hold, is_failing = subject.provenance.hold, subject.feed.state is FeedState.FAILING
    facts: list[SubjectFact] = []
    if not is_failing and not subject.provenance.is_held:
        facts += standings.tell(
            _STOPPED, Reading.of(False), PricesResumed(subject=subject, day=day)
        )
    if hold is None:
        if not is_failing:
            standings.forget(Condition(_SET_ASIDE))
        return facts
    factor = hold.factor or 1
    could_be_a_crash = hold.cause is Cause.LEAP and 1 / _WIDEST_CRASH < factor < _WIDEST_CRASH
    severity = Severity.EXTREME if hold.stops and could_be_a_crash else Severity.WARNING
    name, cause = _STOPPED, hold.cause.name.lower()
    if not hold.stops:
        name, cause = _SET_ASIDE, f"{cause}-{hold.last_day}"
    held = PricesHeld(subject=subject, day=day, severity=severity, hold=hold)
    return [*facts, *standings.tell(name, Reading.of(True, cause=cause), held)]

"""The order of a message: by what its reader must do."""

from collections.abc import Sequence
from enum import IntEnum, auto

from volmon.alerts.alert import AlertKind, Phase
from volmon.alerts.data import AroundZero
from volmon.alerts.episodes import SHOCK_KINDS
from volmon.alerts.fact import Fact, SubjectFact
from volmon.alerts.feeds import SourceChange
from volmon.alerts.limits import LimitChange
from volmon.limits.gauges import LimitState
from volmon.market.kinds import SeriesKind
from volmon.view import MonitorView


class Urgency(IntEnum):
    BROKEN_LIMIT = auto()
    LIMIT = auto()
    PORTFOLIO = auto()
    DATA = auto()  # that needs a decision
    MARKET = auto()
    SETTLED = auto()  # which asks for nothing
    DIGEST = auto()


def urgency_of(fact: Fact) -> Urgency:
    if fact.kind is AlertKind.DIGEST:
        return Urgency.DIGEST
    if isinstance(fact, LimitChange) and fact.use.state is LimitState.BROKEN:
        return Urgency.BROKEN_LIMIT
    if fact.kind is AlertKind.LIMIT:
        return Urgency.LIMIT
    if not isinstance(fact, SubjectFact) or fact.subject.market.kind is SeriesKind.PORTFOLIO:
        return Urgency.PORTFOLIO
    if fact.kind not in (AlertKind.DATA, AlertKind.FEED) or isinstance(fact, AroundZero):
        return Urgency.MARKET
    is_settled = fact.phase is Phase.OVER or isinstance(fact, SourceChange)
    return Urgency.SETTLED if is_settled else Urgency.DATA


def most_urgent_first(facts: Sequence[Fact], view: MonitorView) -> list[Fact]:
    """Among equals: the most severe, current news, shocks, the latest, and the view's order."""
    order = {subject.market.symbol: place for place, subject in enumerate(view.subjects)}

    def weight(fact: Fact) -> tuple[object, ...]:
        if isinstance(fact, LimitChange):
            # A limit's past days come after all that is true of limits now.
            urgency = Urgency.LIMIT if fact.is_past else urgency_of(fact)
            is_market = fact.subject.market.kind is not SeriesKind.PORTFOLIO
            return urgency, fact.is_past, -fact.severity.rank, is_market, 0, fact.use.urgency
        return (
            urgency_of(fact),
            -fact.severity.rank * (fact.kind is not AlertKind.LIMIT),
            fact.is_past,
            fact.kind not in SHOCK_KINDS,
            -fact.day.toordinal(),
            (order.get(fact.symbol, 0),),
        )

    return sorted(facts, key=weight)

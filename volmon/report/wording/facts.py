"""Any fact in words, and so as the alert that is stored and sent."""

from volmon.alerts.alert import Alert
from volmon.alerts.conditions import Breach, CrisisChange, RedZone
from volmon.alerts.data import DataFact
from volmon.alerts.digest import Digest
from volmon.alerts.fact import Fact
from volmon.alerts.feeds import FeedChange, SourceChange
from volmon.alerts.holds import PricesHeld, PricesResumed
from volmon.alerts.limits import LimitChange, LimitUnjudged
from volmon.alerts.positions import PositionsFact, RecordEnded
from volmon.alerts.shocks import ClosingShock, Correction, ProvisionalShock
from volmon.report.wording import conditions, data, digest, feeds, holds, limits, positions, shocks
from volmon.report.wording.words import Words


def words_for(fact: Fact) -> Words:
    match fact:
        case ClosingShock():
            return shocks.closing(fact)
        case ProvisionalShock():
            return shocks.provisional(fact)
        case Correction():
            return shocks.correction(fact)
        case CrisisChange():
            return conditions.crisis(fact)
        case RedZone():
            return conditions.red_zone(fact)
        case Breach():
            return conditions.breach(fact)
        case LimitChange():
            return limits.limit_change(fact)
        case LimitUnjudged():
            return limits.limit_unjudged(fact)
        case DataFact():
            return data.data_words(fact)
        case FeedChange():
            return feeds.feed_change(fact)
        case PricesHeld():
            return holds.held(fact)
        case PricesResumed():
            return holds.resumed(fact)
        case SourceChange():
            return feeds.source_change(fact)
        case PositionsFact():
            return positions.positions_words(fact)
        case RecordEnded():
            return positions.record_ended(fact)
        case Digest():
            return digest.digest(fact)
    raise TypeError(f"{type(fact).__name__} has no words")


def as_alert(fact: Fact) -> Alert:
    words = words_for(fact)
    return Alert(
        fact.kind,
        fact.symbol,
        fact.day,
        fact.severity,
        fact.phase,
        words.headline,
        (*words.details, *words.recap),
        fact.figures,
        fact.topic,
        fact.episode,
        fact.condition,
    )

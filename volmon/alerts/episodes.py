"""Shocks that follow each other, in any markets, are one episode with one thread of messages."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

import numpy as np

from volmon.alerts.alert import Alert, AlertKind, Phase, Told
from volmon.alerts.fact import DayFact, Fact
from volmon.market.symbols import is_same

SHOCK_KINDS = (AlertKind.SHOCK, AlertKind.PROVISIONAL)


@dataclass(frozen=True)
class Thread:
    follows: tuple[str, ...]  # earlier messages' ids, oldest first
    shocks: Sequence[Alert | Fact]


def assign_episodes(facts: Sequence[Fact], told: Told) -> list[Fact]:
    """Put each shock in the episode of one within a trading day of it, or start a new one."""
    known: list[Alert | Fact] = [*told.raised(*SHOCK_KINDS)]
    assigned = []
    for fact in sorted(facts, key=lambda fact: fact.day):
        if isinstance(fact, DayFact) and fact.kind in SHOCK_KINDS:
            eve = fact.analysis.table.index[fact.row - 1].date()
            related = (other for other in reversed(known) if _related(fact, other, eve))
            fact = replace(fact, episode=next((other.episode for other in related), fact.key))
            known.append(fact)
        assigned.append(fact)
    return assigned


def thread_of(facts: Sequence[Fact], told: Told) -> Thread:
    """The thread that a message joins: that of its first fact to have an episode."""
    episode = next((fact.episode for fact in facts if fact.episode), None)
    earlier = [past for past in reversed(told.records) if past.alert.episode == episode]
    parts: list[Alert | Fact] = [*(past.alert for past in earlier), *facts]
    return Thread(
        tuple(dict.fromkeys(past.message_id for past in earlier if past.message_id)),
        [each for each in parts if each.episode == episode and each.kind in SHOCK_KINDS],
    )


def _related(fact: Fact, other: Alert | Fact, eve: date) -> bool:
    if is_same(other.symbol, fact.symbol) and fact.phase is not Phase.NEW:
        return True
    # `other` can be the later one, when this market's bar arrived late.
    return other.day >= eve and bool(np.busday_count(fact.day, other.day) <= 1)

"""A subject's crisis regime and Basel red zone, and a portfolio's breaches."""

from collections.abc import Sequence
from datetime import date

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from volmon.alerts.alert import Alert, AlertKind, Phase, Told
from volmon.alerts.fact import DayFact, Fact
from volmon.alerts.judged import Condition, Judged
from volmon.analysis.daily import Analysis
from volmon.analysis.health import BASEL_DAYS
from volmon.arrays import Mask
from volmon.market.kinds import SeriesKind
from volmon.trailing import count_in_run
from volmon.view import MarketView


class ConditionChange(DayFact):
    """Its phase is NEW on entering, and OVER on leaving."""


class CrisisChange(ConditionChange):
    kind = AlertKind.REGIME


class RedZone(ConditionChange):
    kind = AlertKind.HEALTH


class Breach(DayFact):
    kind = AlertKind.BREACH


def condition_of(analysis: Analysis) -> Condition:
    """After the latest day."""
    return Condition(bool(_in_crisis(analysis)[-1]), bool(_in_red_spell(analysis)[-1]))


def condition_facts(
    subject: MarketView,
    analysis: Analysis,
    judged: Judged,
    revised: Sequence[date],
    told: Told,
) -> list[Fact]:
    """Each change since the last judged day. The state on a first day is noted, and not told."""
    days = pd.DatetimeIndex(analysis.table.index)
    settled_day = judged.through if judged.condition else judged.watched_from
    settled = max(int(days.searchsorted(pd.Timestamp(settled_day), "right")) - 1, 0)

    def changes(
        change: type[ConditionChange], state: Mask, was: bool | None
    ) -> list[ConditionChange]:
        def fact(row: int, replaces: Alert | None = None) -> ConditionChange:
            day = days[row].date()
            return change(
                subject=subject,
                analysis=analysis,
                day=day,
                phase=Phase.NEW if state[row] else Phase.OVER,
                topic=told.next_topic(day, change.kind),
                replaces=replaces,
            )

        turns = (np.flatnonzero(np.diff(state)) + 1).tolist()
        later = [row for row in turns if row > settled]
        if was is None or was == state[settled]:
            return list(map(fact, later))
        if later[:1] == [settled + 1]:  # what people believe has become true after all
            return list(map(fact, later[1:]))
        began = max((row for row in turns if row <= settled), default=0)
        if revised and days[began].date() >= revised[0]:
            return list(map(fact, [began, *later]))
        last = told.heard(change.kind)[-1:]
        wrong = [alert for alert in last if (alert.phase is Phase.NEW) != state[settled]]
        return [*(fact(settled, alert) for alert in wrong), *map(fact, later)]

    was = judged.condition
    crises = changes(CrisisChange, _in_crisis(analysis), was.in_crisis if was else None)
    zones = changes(RedZone, _in_red_spell(analysis), was.in_red_zone if was else None)
    return [*crises, *(fact for fact in zones if fact.phase is Phase.NEW or fact.replaces)]


def breaches(
    subject: MarketView, analysis: Analysis, days: Sequence[date], told: Told
) -> list[Breach]:
    """For portfolios only: each market has two or three a year, which its row in a table shows.

    One that a restated P&L no longer bears out is over.
    """
    if subject.market.kind is not SeriesKind.PORTFOLIO:
        return []
    breached = analysis.health["breach"]
    standing = {alert.day: alert for alert in told.raised(AlertKind.BREACH)}
    standing = {day: alert for day, alert in standing.items() if alert.phase is Phase.NEW}
    return [
        Breach(
            subject=subject,
            analysis=analysis,
            day=day,
            phase=Phase.OVER if day in standing else Phase.NEW,
            topic=told.next_topic(day, AlertKind.BREACH),
            replaces=standing.get(day),
        )
        for day in days
        if breached.get(pd.Timestamp(day), day in standing) != (day in standing)
    ]


def _in_crisis(analysis: Analysis) -> Mask:
    return np.asarray(_in_hindsight(analysis, analysis.regime["regime"]) == "crisis")


def _in_red_spell(analysis: Analysis) -> Mask:
    """From turning red until green, or a whole window out of red, so that wavering is told once."""
    zone = _in_hindsight(analysis, analysis.health["zone"])
    since_red, since_green = (count_in_run(zone != it, zone != it) for it in ("red", "green"))
    return np.asarray((since_red < since_green) & (since_red < BASEL_DAYS))


def _in_hindsight(analysis: Analysis, states: "pd.Series[str]") -> NDArray[np.object_]:
    """A close that has proved false changed nothing, whatever its own row said."""
    known, false = states.to_numpy(object, copy=True), analysis.moves.false_rows
    known[false] = known[false - 1]
    return known

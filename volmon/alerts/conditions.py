"""The two states whose change is an alert: the crisis regime, and the Basel red zone."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import pandas as pd

from volmon.alerts.alert import Kind, Phase
from volmon.alerts.fact import DayFact, Fact
from volmon.analysis.daily import MarketAnalysis
from volmon.view import MarketView


class CrisisChange(DayFact):
    kind = Kind.REGIME


class RedZone(DayFact):
    kind = Kind.HEALTH


@dataclass(frozen=True)
class Condition:
    in_crisis: bool
    in_red_zone: bool


def condition_of(analysis: MarketAnalysis) -> Condition:
    """After the latest day."""
    return Condition(
        in_crisis=analysis.regime["regime"].iloc[-1] == "crisis",
        in_red_zone=analysis.health["zone"].iloc[-1] == "red",
    )


def condition_facts(
    subject: MarketView, analysis: MarketAnalysis, days: Sequence[date], before: Condition | None
) -> list[Fact]:
    """`before` is what people last heard. It defaults to the condition of the day before."""
    crises = _changes(
        analysis.regime["regime"] == "crisis", days, before.in_crisis if before else None
    )
    zones = _changes(analysis.health["zone"] == "red", days, before.in_red_zone if before else None)
    return [
        *(CrisisChange(subject=subject, analysis=analysis, day=d, phase=p) for d, p in crises),
        *(RedZone(subject=subject, analysis=analysis, day=d) for d, p in zones if p is Phase.NEW),
    ]


def _changes(
    state: "pd.Series[bool]", days: Sequence[date], before: bool | None
) -> list[tuple[date, Phase]]:
    values = state.to_numpy()
    changes = []
    for row in state.index.isin(pd.DatetimeIndex(list(days))).nonzero()[0].tolist():
        if before is None:
            before = bool(values[max(row - 1, 0)])
        if values[row] != before:
            before = bool(values[row])
            changes.append((state.index[row].date(), Phase.NEW if before else Phase.OVER))
    return changes

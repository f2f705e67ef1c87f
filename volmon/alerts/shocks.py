"""Shocks: at the close, while the market is open, and when one is taken back."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import pandas as pd

from volmon.alerts.alert import Alert, Kind, Phase, Severity
from volmon.alerts.fact import DayFact, SubjectFact
from volmon.analysis.across import Explained
from volmon.analysis.daily import MarketAnalysis
from volmon.analysis.shocks import Shock
from volmon.view import MarketView

# A shock within this many trading days of another continues it.
SPELL_DAYS = 5


@dataclass(frozen=True, kw_only=True)
class ClosingShock(DayFact):
    kind = Kind.SHOCK
    shock: Shock
    replaces: Alert | None = None  # the last word on its day
    explained: Explained | None = None

    @property
    def figures(self) -> dict[str, float]:
        return _figures(self.shock) | super().figures


@dataclass(frozen=True, kw_only=True)
class ProvisionalShock(DayFact):
    """Its analysis ends with the unfinished bar."""

    kind = Kind.PROVISIONAL
    shock: Shock

    @property
    def figures(self) -> dict[str, float]:
        return _figures(self.shock)


@dataclass(frozen=True, kw_only=True)
class Correction(SubjectFact):
    kind = Kind.CORRECTION
    analysis: MarketAnalysis
    sent: Alert


def closing_shocks(
    subject: MarketView, analysis: MarketAnalysis, days: Sequence[date]
) -> list[ClosingShock]:
    wanted = set(days)
    return [
        ClosingShock(
            subject=subject,
            analysis=analysis,
            day=shock.day,
            severity=Severity(shock.severity),
            phase=_phase(analysis, shock),
            shock=shock,
        )
        for shock in analysis.shocks
        if shock.day in wanted
    ]


def provisional_shocks(subject: MarketView, so_far: MarketAnalysis) -> list[ProvisionalShock]:
    return [
        ProvisionalShock(
            subject=subject,
            analysis=so_far,
            day=shock.day,
            severity=Severity(shock.severity),
            phase=_phase(so_far, shock),
            topic=shock.severity,  # so that turning extreme is told once more
            shock=shock,
        )
        for shock in so_far.shocks[-1:]
        if shock.day == so_far.last_day
    ]


def correction(subject: MarketView, analysis: MarketAnalysis, sent: Alert) -> Correction:
    """Takes back a shock, at its own severity so that it reaches the same people."""
    return Correction(
        subject=subject,
        analysis=analysis,
        day=sent.day,
        severity=sent.severity,
        phase=Phase.OVER,
        episode=sent.episode,
        sent=sent,
    )


def _figures(shock: Shock) -> dict[str, float]:
    return {
        "log_return": shock.log_return,
        "move": shock.move,
        "shock_rarity_days": shock.rarity_days,
    }


def _phase(analysis: MarketAnalysis, shock: Shock) -> Phase:
    days = analysis.table.index
    spell_start = days[max(int(days.searchsorted(pd.Timestamp(shock.day))) - SPELL_DAYS, 0)].date()
    recent = [other for other in analysis.shocks if spell_start <= other.day < shock.day]
    if not recent:
        return Phase.NEW
    is_worse = abs(shock.move) > max(abs(other.move) for other in recent)
    return Phase.ESCALATING if is_worse else Phase.CONTINUING

"""Shocks: at the close, while the market is open, and when one is taken back."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from volmon.alerts.alert import Alert, AlertKind, Phase, Severity, Told
from volmon.alerts.fact import DayFact, SubjectFact
from volmon.alerts.judged import differ
from volmon.analysis.daily import Analysis
from volmon.analysis.shocks import Shock
from volmon.market.kinds import SeriesKind
from volmon.view import MarketView

# A shock within this many trading days of another continues it.
SPELL_DAYS = 5

_VERDICTS = (AlertKind.SHOCK, AlertKind.CORRECTION)


@dataclass(frozen=True, kw_only=True)
class ClosingShock(DayFact):
    kind = AlertKind.SHOCK
    shock: Shock

    @property
    def figures(self) -> dict[str, float]:
        return _figures(self.shock) | super().figures


@dataclass(frozen=True, kw_only=True)
class ProvisionalShock(DayFact):
    """Its analysis ends with the unfinished bar."""

    kind = AlertKind.PROVISIONAL
    shock: Shock

    @property
    def figures(self) -> dict[str, float]:
        return _figures(self.shock)


@dataclass(frozen=True, kw_only=True)
class Correction(SubjectFact):
    kind = AlertKind.CORRECTION
    sent: Alert
    log_return: float  # as the day now stands; NaN if it has none


def closing_shocks(
    subject: MarketView, analysis: Analysis, days: Sequence[date], told: Told
) -> list[ClosingShock]:
    # A close that the next one has already shown to be false is a data alert instead.
    wanted, heard = set(days) - _false_days(analysis), _last_words(told)
    raised = {alert.day: alert for alert in told.raised(*_VERDICTS)}
    return [
        ClosingShock(
            subject=subject,
            analysis=analysis,
            day=shock.day,
            severity=Severity(shock.severity),
            phase=_phase(subject, analysis, shock, heard.get(shock.day)),
            topic=told.next_topic(shock.day, *_VERDICTS),
            shock=shock,
            replaces=heard.get(shock.day),
        )
        for shock in analysis.shocks
        if shock.day in wanted and _is_news(analysis, shock, raised.get(shock.day))
    ]


def provisional_shocks(subject: MarketView) -> list[ProvisionalShock]:
    if (so_far := subject.so_far) is None or so_far.moves.awaited:
        return []
    return [
        ProvisionalShock(
            subject=subject,
            analysis=so_far,
            day=shock.day,
            severity=Severity(shock.severity),
            phase=_phase(subject, so_far, shock, None),
            topic=shock.severity,  # so that turning extreme is told once more
            shock=shock,
        )
        for shock in so_far.shocks[-1:]
        if shock.day == so_far.last_day
    ]


def corrections(
    subject: MarketView, analysis: Analysis, first: date, last: date, told: Told
) -> list[Correction]:
    """Takes back each shock told between these days that prices no longer bear out."""

    def is_contradicted(sent: Alert) -> bool:
        if sent.kind is AlertKind.PROVISIONAL:
            return sent.day <= analysis.last_day
        return sent.kind is AlertKind.SHOCK and _has_moved(analysis, sent)

    shock_days = {shock.day for shock in analysis.shocks}
    return [
        Correction(
            subject=subject,
            day=day,
            severity=sent.severity,  # so that it reaches the same people
            phase=Phase.OVER,
            topic=told.next_topic(day, *_VERDICTS),
            episode=sent.episode,
            sent=sent,
            log_return=analysis.table["log_return"].get(pd.Timestamp(day), np.nan),
        )
        for day, sent in _last_words(told).items()
        if first <= day <= last and day not in shock_days and is_contradicted(sent)
    ]


def _false_days(analysis: Analysis) -> set[date]:
    return set(pd.DatetimeIndex(analysis.table.index[analysis.moves.false_rows]).date)


def _last_words(told: Told) -> dict[date, Alert]:
    """By day. A shock that was taken back under a silence is not taken back again."""
    words = {sent.day: sent for sent in told.heard(*_VERDICTS, AlertKind.PROVISIONAL)}
    latest = {sent.day: sent for sent in told.raised(*_VERDICTS, AlertKind.PROVISIONAL)}
    return {
        day: latest[day] if latest[day].kind is AlertKind.CORRECTION else sent
        for day, sent in words.items()
    }


def _is_news(analysis: Analysis, shock: Shock, verdict: Alert | None) -> bool:
    """A shock is told again only if new prices change its direction or severity."""
    if verdict is None or verdict.kind is AlertKind.CORRECTION:
        return True
    turned = (shock.move < 0) != (verdict.figures["move"] < 0)
    return (turned or shock.severity != verdict.severity) and _has_moved(analysis, verdict)


def _has_moved(analysis: Analysis, sent: Alert) -> bool:
    day, move = pd.DatetimeIndex([sent.day]), sent.figures["move"]
    now = analysis.moves.frame.reindex(day)[["log_return", "down" if move < 0 else "up"]]
    then = np.array([[sent.figures["log_return"], move]])
    return bool(differ(analysis, day, then, now.to_numpy()).item())


def _figures(shock: Shock) -> dict[str, float]:
    return {
        "log_return": shock.log_return,
        "move": shock.move,
        "shock_rarity_days": shock.rarity_days,
    }


def _phase(subject: MarketView, analysis: Analysis, shock: Shock, last_word: Alert | None) -> Phase:
    """Only a move that hurts can escalate."""
    if last_word and last_word.kind is AlertKind.PROVISIONAL:
        is_worse = Severity(shock.severity).rank > last_word.severity.rank
    else:
        days = analysis.table.index
        start = days[max(int(days.searchsorted(pd.Timestamp(shock.day))) - SPELL_DAYS, 0)].date()
        spell = [other for other in analysis.shocks if start <= other.day < shock.day]
        recent = [abs(other.move) for other in spell if other.day not in _false_days(analysis)]
        if not recent:
            return Phase.NEW
        is_worse = abs(shock.move) > max(recent)
    is_fear_gauge = subject.market.kind is SeriesKind.VOLATILITY_INDEX
    hurts = (shock.move > 0) == (subject.exposure.loses_on_rise or is_fear_gauge)
    return Phase.ESCALATING if is_worse and hurts else Phase.CONTINUING

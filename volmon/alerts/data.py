"""Prices that may be false, what became of them, and prices that fall through zero."""

import math
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date

import numpy as np
import pandas as pd

from volmon.alerts.alert import Alert, AlertKind, Phase, Severity, Told
from volmon.alerts.fact import Fact, SubjectFact
from volmon.analysis.daily import Analysis
from volmon.prices.bars import Doubt, Fault, Finding
from volmon.view import MarketView

_AROUND_ZERO = "below_zero"


@dataclass(frozen=True, kw_only=True)
class DataFact(SubjectFact):
    kind = AlertKind.DATA


@dataclass(frozen=True, kw_only=True)
class AbsurdRange(DataFact):
    finding: Finding


@dataclass(frozen=True, kw_only=True)
class DoubtfulMove(DataFact):
    """New while it could be real. Over once the next closes or a source have shown it false."""

    doubt: Doubt
    true_move: float  # NaN unless a source states it

    @property
    def figures(self) -> dict[str, float]:
        return {"close": self.doubt.close}


@dataclass(frozen=True, kw_only=True)
class FalseShock(DoubtfulMove):
    """One that was told as a shock, before anything spoke against it."""

    kind = AlertKind.CORRECTION


@dataclass(frozen=True, kw_only=True)
class Settled(DataFact):
    """A move told as doubtful or as through zero, that a split or a revision has removed."""

    sent: Alert
    true_move: float  # NaN if the day has none

    @property
    def figures(self) -> dict[str, float]:
        return dict(self.sent.figures)


@dataclass(frozen=True, kw_only=True)
class AroundZero(DataFact):
    """A real move to or from a price below zero."""

    previous_close: float
    close: float
    simple_return: float
    is_breach: bool

    @property
    def figures(self) -> dict[str, float]:
        return {"close": self.close, "simple_return": self.simple_return}


def data_facts(
    subject: MarketView, analysis: Analysis, days: Sequence[date], told: Told
) -> list[DataFact]:
    """What these days' bars show, and what has become of earlier doubts."""
    wanted = set(days)
    facts = list(_doubt_facts(subject, analysis, wanted, told))
    for finding in analysis.bars.findings if analysis.bars else ():
        if finding.day in wanted and finding.fault is Fault.ABSURD_RANGE:
            topic = "absurd_range"
            facts.append(
                AbsurdRange(subject=subject, day=finding.day, topic=topic, finding=finding)
            )
        elif finding.day in wanted and finding.fault is Fault.BELOW_ZERO:
            facts.append(_around_zero(subject, analysis, finding.day))
    return facts


def is_fall_through_zero(news: Alert | Fact) -> bool:
    return news.topic == _AROUND_ZERO and news.phase is Phase.NEW


def _doubt_facts(
    subject: MarketView, analysis: Analysis, days: Collection[date], told: Told
) -> Iterator[DataFact]:
    said = [
        alert
        for alert in told.raised(AlertKind.DATA, AlertKind.CORRECTION)
        if "close" in alert.figures
    ]
    last_word = {alert.day: alert for alert in said}
    # A day can be doubted, settled and doubted again, so what is said of it is numbered.
    times_said = Counter(alert.day for alert in said)
    shocks = {alert.day: alert for alert in told.heard(AlertKind.SHOCK)}
    frame = analysis.moves.frame

    for doubt in analysis.moves.doubts:
        sent, stamp = last_word.pop(doubt.day, None), pd.Timestamp(doubt.day)
        is_false = doubt.undone_on is not None or doubt.fault is Fault.CONTRADICTED
        phase = Phase.OVER if is_false else Phase.NEW
        is_recent = doubt.day in days or doubt.undone_on in days
        is_news = sent.phase is not phase if sent else is_recent
        if not is_news or (doubt.fault is Fault.UNDONE and not analysis.table["shock"][stamp]):
            continue
        earlier = sent or shocks.get(doubt.day)
        if not is_false:
            severity = _severity_if_real(analysis, doubt)
        else:  # so that it reaches those who were alarmed, and alarms nobody else
            severity = earlier.severity if earlier else Severity.WARNING
        is_stated = doubt.fault is Fault.CONTRADICTED
        is_retraction = is_false and earlier is not None and earlier.kind is AlertKind.SHOCK
        yield (FalseShock if is_retraction else DoubtfulMove)(
            subject=subject,
            day=doubt.day,
            severity=severity,
            phase=phase,
            topic=f"doubt-{phase}-{times_said[doubt.day]}",
            episode=earlier.episode if earlier else "",
            doubt=doubt,
            true_move=frame["log_return"][stamp] if is_stated else math.nan,
        )

    for day, sent in last_word.items():
        stamp = pd.Timestamp(day)
        # A move that proves real is told as the shock that it is.
        is_shock = analysis.table["shock"].get(stamp)
        if sent.phase is Phase.NEW and day <= analysis.last_day and not is_shock:
            yield Settled(
                subject=subject,
                day=day,
                severity=sent.severity,
                phase=Phase.OVER,
                topic=f"settled-{times_said[day]}",
                sent=sent,
                true_move=frame["log_return"].get(stamp, math.nan),
            )


def _severity_if_real(analysis: Analysis, doubt: Doubt) -> Severity:
    if math.isinf(doubt.move):
        return Severity.EXTREME
    frame = analysis.moves.frame.copy()
    moves = doubt.move, max(doubt.move, 0.0), min(doubt.move, 0.0)
    frame.loc[pd.Timestamp(doubt.day), ["log_return", "up", "down"]] = np.array(moves)
    shocks = replace(analysis, moves=replace(analysis.moves, frame=frame)).shocks
    return next((Severity(s.severity) for s in shocks if s.day == doubt.day), Severity.WARNING)


def _around_zero(subject: MarketView, analysis: Analysis, day: date) -> AroundZero:
    row = int(analysis.table.index.searchsorted(pd.Timestamp(day)))
    previous_close, close = analysis.table["close"].iloc[row - 1 : row + 1]
    fell_through = close <= 0 < previous_close
    return AroundZero(
        subject=subject,
        day=day,
        severity=Severity.EXTREME if fell_through else Severity.SHOCK,
        phase=Phase.NEW if fell_through else Phase.CONTINUING,
        topic=_AROUND_ZERO,
        previous_close=previous_close,
        close=close,
        simple_return=analysis.moves.simple[row],
        is_breach=bool(analysis.table["breach"].iloc[row]),
    )

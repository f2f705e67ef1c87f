"""A limit's warning, its crossing and its clearing, each told once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count

import pandas as pd

from volmon.alerts.alert import Alert, AlertKind, Phase, Severity, Told
from volmon.alerts.fact import DayFact, Fact, SubjectFact
from volmon.alerts.judged import Judged
from volmon.analysis.daily import Analysis
from volmon.limits.gauges import Gauge, LimitState, LimitUse
from volmon.limits.settings import Limit, Measure
from volmon.view import MarketView

# Of the warning's level, or else the limit's. A figure must stay under it for a week, since one
# day's move can lift volatility by far more than this margin.
_CLEARS_BELOW = 0.9
_STAGES = {LimitState.WARNING: 1, LimitState.BROKEN: 2}


@dataclass(frozen=True, kw_only=True)
class LimitChange(DayFact):
    """NEW on the warning, or on a crossing without one; ESCALATING on a crossing after it."""

    kind = AlertKind.LIMIT
    use: LimitUse
    now: LimitUse

    @property
    def figures(self) -> dict[str, float]:
        stage = 0 if self.phase is Phase.OVER else _STAGES[self.use.state]
        return {"value": self.use.value, "threshold": self.use.line, "stage": stage}

    @property
    def is_past(self) -> bool:
        """A crossing that still stands is today's news."""
        stands = self.use.state is self.now.state is LimitState.BROKEN
        return super().is_past and (self.use.limit.measure.is_daily or not stands)


@dataclass(frozen=True, kw_only=True)
class LimitUnjudged(SubjectFact):
    """Its prices are in, and give it no figure. A missing price has an alert of its own."""

    kind = AlertKind.LIMIT
    use: LimitUse


def clearing_share(limit: Limit) -> float:
    return _CLEARS_BELOW * (limit.warn_at or 1.0)


def limit_facts(
    subject: MarketView,
    analysis: Analysis,
    gauges: Sequence[Gauge],
    judged: Judged,
    told: Told,
    *,
    is_silenced: bool,
) -> list[Fact]:
    """The latest day is always judged, since a limit or a position may have changed."""
    days = pd.DatetimeIndex(analysis.table.index)
    last = len(days) - 1
    first_new = min(int(days.searchsorted(pd.Timestamp(judged.through), "right")), last)
    facts: list[Fact] = []
    # What a silence swallowed is told when it ends, if it still holds.
    said = told.raised(AlertKind.LIMIT) if is_silenced else told.heard(AlertKind.LIMIT)
    for gauge in gauges:
        story = _Story(
            subject, analysis, gauge, alerts_about(gauge.limit, told.raised(AlertKind.LIMIT))
        )
        if gauge.limit.measure.is_daily:
            open_days = pd.DatetimeIndex(judged.open_days(analysis, judged.revised_days(analysis)))
            facts += story.daily(sorted({*days.isin(open_days).nonzero()[0].tolist(), last}))
        else:
            facts += story.standing(range(first_new, last + 1), alerts_about(gauge.limit, said))
        if gauge.has_no_figure and all(alert.topic != gauge.limit.key for alert in said):
            day, topic = analysis.last_day, gauge.limit.key
            facts.append(LimitUnjudged(subject=subject, day=day, topic=topic, use=gauge.latest))
    return facts


def without_repeats(facts: Sequence[Fact]) -> list[Fact]:
    """A portfolio's breach is told once: by its limit, if it has one."""
    limited = {
        (fact.symbol, fact.day)
        for fact in facts
        if isinstance(fact, LimitChange) and fact.use.limit.measure is Measure.VAR_BREACH
    }
    return [f for f in facts if f.kind is not AlertKind.BREACH or (f.symbol, f.day) not in limited]


def alerts_about(limit: Limit, alerts: Sequence[Alert]) -> list[Alert]:
    """In the order that they happened, which is not their order in a message."""
    numbered = [(alert.topic.rpartition("#"), alert) for alert in alerts]
    own = {int(number): alert for (key, _, number), alert in numbered if key == limit.key}
    return [own[number] for number in sorted(own)]


def _stage_after(alerts: Sequence[Alert]) -> int:
    return int(alerts[-1].figures["stage"]) if alerts else 0


@dataclass(frozen=True)
class _Story:
    """One limit on one subject."""

    subject: MarketView
    analysis: Analysis
    gauge: Gauge
    raised: Sequence[Alert]
    _added: Iterator[int] = field(default_factory=count)

    def standing(self, rows: range, known: Sequence[Alert]) -> Iterator[LimitChange]:
        stage, clears_at = _stage_after(known), clearing_share(self.gauge.limit)
        for row in rows:
            use = self.gauge.on(row)
            if (reached := _STAGES.get(use.state, 0)) > stage:
                yield self._fact(use, Phase.ESCALATING if stage else Phase.NEW)
                stage = reached
            elif (
                stage
                and use.state is LimitState.MET
                and not use.use >= clears_at * self.gauge.share_of_recent_high(row)
            ):
                yield self._fact(use, Phase.OVER)
                stage = 0

    def daily(self, rows: Sequence[int]) -> Iterator[LimitChange]:
        """Each day stands alone, so it is only over if its price is corrected."""
        for row in rows:
            use = self.gauge.on(row)
            earlier = [alert for alert in self.raised if alert.day == use.day]
            stage, reached = _stage_after(earlier), _STAGES.get(use.state, 0)
            if reached > stage:
                yield self._fact(use, Phase.ESCALATING if stage else Phase.NEW)
            elif reached < stage == _STAGES[LimitState.BROKEN] and not use.missing:
                yield self._fact(use, Phase.OVER, earlier[-1])

    def _fact(self, use: LimitUse, phase: Phase, replaces: Alert | None = None) -> LimitChange:
        severity = Severity(use.limit.severity)
        if phase is Phase.OVER or use.state is LimitState.WARNING:
            severity = min(severity, Severity.WARNING, key=lambda each: each.rank)
        return LimitChange(
            subject=self.subject,
            analysis=self.analysis,
            day=use.day or self.analysis.last_day,
            severity=severity,
            phase=phase,
            topic=f"{use.limit.key}#{len(self.raised) + next(self._added)}",
            replaces=replaces,
            use=use,
            now=self.gauge.latest,
        )

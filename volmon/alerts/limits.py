"""A limit's warning, its break, its growth and its clearing, each told once."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from itertools import chain, count

import pandas as pd

from volmon.alerts.alert import AlertKind, Phase, Severity
from volmon.alerts.conditions import Breach
from volmon.alerts.fact import DayFact, Fact, SubjectFact
from volmon.alerts.judged import Judged
from volmon.alerts.standing import Change, Condition, Notes, Reading, Stage, Standing, Standings
from volmon.analysis.daily import Analysis
from volmon.errors import InputError
from volmon.limits.gauges import Gauge, LimitState, LimitUse
from volmon.limits.remedies import Remedy, remedy_for
from volmon.limits.settings import Limit, Measure
from volmon.view import MarketView, MonitorView

# Of the level that began a stage. A figure must stay under it for a week, since one day's move can
# lift volatility by far more than this margin.
_CLEARS_BELOW = 0.9
_GROWTH = 1.5  # over its lowest since it was last told
_STATES = {
    Stage.CLEAR: LimitState.MET,
    Stage.WARNING: LimitState.WARNING,
    Stage.BROKEN: LimitState.BROKEN,
}
_STAGES = {state: stage for stage, state in _STATES.items()}
_THROUGH = Condition("limits")  # its noted day is the last on which they were judged


@dataclass(frozen=True, kw_only=True)
class LimitChange(DayFact):
    """NEW on leaving "within"; ESCALATING on a break after a warning, or on one that has grown."""

    kind = AlertKind.LIMIT
    use: LimitUse
    now: LimitUse
    before: Stage
    old_line: float | None  # if the limit has just been edited
    is_overtaken: bool = False  # by a later change in the same run
    remedy: Remedy | None = None

    @property
    def has_grown(self) -> bool:
        return self.before is Stage.BROKEN and self.use.state is LimitState.BROKEN

    @property
    def is_correction(self) -> bool:
        """A day stands alone, so it is only over if its P&L is restated or its limit edited."""
        return self.use.limit.measure.is_daily and self.phase is Phase.OVER and not self.old_line

    @property
    def figures(self) -> dict[str, float]:
        figures = {"value": self.use.value, "threshold": self.use.line}
        known = {name: figure for name, figure in figures.items() if not math.isnan(figure)}
        return known | {"stage": int(_STAGES.get(self.use.state, Stage.CLEAR))}

    @property
    def is_past(self) -> bool:
        """A break that still stands is today's news."""
        stands = self.use.state is self.now.state is LimitState.BROKEN
        is_daily = self.use.limit.measure.is_daily
        is_old = super().is_past and not self.is_correction and (is_daily or not stands)
        return is_old or self.is_overtaken


@dataclass(frozen=True, kw_only=True)
class LimitUnjudged(SubjectFact):
    """Its prices are in, and give it no figure. A missing price has an alert of its own."""

    kind = AlertKind.LIMIT
    use: LimitUse


def clearing_share(limit: Limit) -> float:
    return _margin(limit) * (limit.warn_at or 1.0)


def _margin(limit: Limit) -> float:
    """A count does not hover, and is within its limit when it equals it."""
    return 1 + 1e-9 if limit.measure is Measure.BREACHES else _CLEARS_BELOW


def staged_uses(
    stored: Mapping[str, Mapping[Condition, Standing]], gauges: Sequence[Gauge]
) -> list[LimitUse]:
    """One subject's limits now, each at the stage that judging it gives."""
    standings = Standings(stored.get(gauges[0].market.symbol, {}) if gauges else {})
    tracks = _tracks(gauges, standings)
    for track in tracks:
        track.catch_up()
    return [track.latest for track in tracks]


def limit_facts(
    subject: MarketView, gauges: Sequence[Gauge], judged: Judged, standings: Standings
) -> list[Fact]:
    """The latest day is always judged, since a limit or a position may have changed."""
    analysis, tracks = subject.analysis, _tracks(gauges, standings)
    assert analysis
    facts: list[Fact] = []
    for track in tracks:
        steps = track.catch_up()
        if track.gauge.limit.measure.is_daily:
            finished = max(analysis.last_day, subject.feed.due_day or date.min)
            steps += track.look_back(analysis, judged, finished)
        last = {each.change.condition: each for each in steps}
        for each in steps:
            fact = _fact(subject, analysis, track.latest, each)
            facts.append(replace(fact, is_overtaken=each is not last[each.change.condition]))
        use, unjudged = track.gauge.latest, _unjudged(track.condition)
        reading = Reading.of(track.gauge.has_no_figure, lasts=use.state is LimitState.UNKNOWN)
        if (change := standings.advance(unjudged, reading)) and track.gauge.has_no_figure:
            facts.append(
                change.told_as(LimitUnjudged(subject=subject, day=analysis.last_day, use=use))
            )
    standings.note(_THROUGH, Notes(day=analysis.last_day))
    return facts


def with_remedy(fact: Fact, view: MonitorView) -> Fact:
    """If it tells of a portfolio's risk that is over its limit now."""
    if not isinstance(fact, LimitChange) or fact.is_past or fact.now.limit.measure.is_daily:
        return fact
    now = fact.now
    gauge = next(each for each in view.gauges[fact.symbol] if each.limit == now.limit)
    if not (gauge.book and now.use > 1) or now.limit.measure is Measure.BREACHES:
        return fact
    broken = gauge.rival if now.is_of_held_positions and gauge.rival else gauge
    with suppress(InputError):  # a cut book that cannot be modelled must not cost the alert
        return replace(fact, remedy=remedy_for(broken, view.trials))
    return fact


def forget_removed(gauges: Sequence[Gauge], standings: Standings) -> None:
    """So that a limit that is put back is judged afresh. Its past days stay told."""
    kept = _conditions([gauge.limit for gauge in gauges], standings)
    for condition, standing in standings.stored.items():
        if standing.notes.line is not None and not condition.day and condition not in kept:
            standings.forget(condition)
            standings.forget(_unjudged(condition))


def without_repeats(facts: Sequence[Fact], gauges: Mapping[str, Sequence[Gauge]]) -> list[Fact]:
    """A portfolio's breach is told once: by its limit, if it has one."""

    def has_limit(symbol: str) -> bool:
        return any(gauge.limit.measure is Measure.VAR_BREACH for gauge in gauges[symbol])

    return [
        f for f in facts if not (isinstance(f, Breach) and not f.replaces and has_limit(f.symbol))
    ]


@dataclass(frozen=True)
class _Step:
    change: Change
    use: LimitUse
    old_line: float | None


@dataclass(frozen=True)
class _Track:
    """One limit on one subject."""

    gauge: Gauge
    condition: Condition
    standings: Standings

    @property
    def latest(self) -> LimitUse:
        use = self.gauge.latest
        if use.limit.measure.is_daily and use.missing and use.can_clear:
            return use  # its stage is of an earlier day than the one that is missing
        return replace(use, stage=_STATES[self.standings[self._condition_on(use.day)].stage])

    def catch_up(self) -> list[_Step]:
        """Judge each day since the last run, and the latest."""
        if (analysis := self.gauge.analysis) is None:
            return []
        days, through = analysis.table.index, self.standings[_THROUGH].notes.day
        last = len(days) - 1
        judged = int(days.searchsorted(pd.Timestamp(through), "right")) if through else last
        first = min(judged, last)
        own, line = self.standings[self.condition], _line(self.gauge.limit)
        if self.gauge.limit.measure.is_daily and own.notes.line != line:
            self.standings.note(self.condition, Notes(line=line, day=days[first].date()))
        elif own.stage and own.notes.size is None and judged:  # version 2 noted no size
            self.standings.note(self.condition, replace(own.notes, size=self._on(judged - 1).use))
        steps = (self._judge(self._on(row), row) for row in range(first, last + 1))
        return list(filter(None, steps))

    def look_back(self, analysis: Analysis, judged: Judged, finished: date) -> list[_Step]:
        """Judge again the days that were restated, silenced or unpriced, each by its own line."""
        revised = judged.revised_days(analysis)
        reopened = judged.open_days(analysis, revised) if revised else []
        since = self.standings[self.condition].notes.day or date.min
        told = {
            each.day: standing
            for each, standing in self.standings.stored.items()
            if each.day and each == self._condition_on(each.day)
        }
        rows = {day: row for row, day in enumerate(pd.DatetimeIndex(analysis.table.index).date)}
        false, steps = set(analysis.moves.false_rows.tolist()), []
        days = {
            *revised,
            *(day for day in reopened if day >= since or day in told),
            *(day for day in told if told[day].heard != told[day].stage or told[day].is_untold),
            *(day for day in told if not told[day].stage and told[day].notes.size is None),
            *(day for day in told if day not in rows or rows[day] in false),
        }
        for day in sorted(day for day in days if day != analysis.last_day and day <= finished):
            use = self._on(rows[day]) if day in rows else self.gauge.latest
            if day not in rows or rows[day] in false or math.isnan(use.value):
                use = replace(use, day=day, value=math.nan, missing="")
            if day in told and use.limit.threshold:
                use = replace(use, line=told[day].notes.line or use.line)
            steps.append(self._judge(use, None))
        return list(filter(None, steps))

    def _on(self, row: int) -> LimitUse:
        analysis = self.gauge.analysis
        assert analysis
        if row == len(analysis.table) - 1:
            return self.gauge.latest
        use = self.gauge.on(row)
        is_false = use.limit.measure.is_daily and row in analysis.moves.false_rows
        return replace(use, value=math.nan, missing="") if is_false else use

    def _condition_on(self, day: date | None) -> Condition:
        return self.condition._replace(day=day if self.gauge.limit.measure.is_daily else None)

    def _judge(self, use: LimitUse, row: int | None) -> _Step | None:
        """Without a row, the day is judged again."""
        condition, is_daily = self._condition_on(use.day), use.limit.measure.is_daily
        was, least = self.standings[condition], _STAGES.get(use.measured, Stage.CLEAR)
        if is_daily and not (least or use.missing or was != Standing()):
            return None
        line = use.line if use.limit.threshold else _line(use.limit)
        old_line = None if _is_same(was.notes.line or line, line) else was.notes.line
        most, size = least, was.notes.size
        if use.missing or not use.can_clear:
            most, line = Stage.BROKEN, was.notes.line or line
        elif was.stage and row is not None and not (is_daily or old_line):
            most = max(least, self._not_yet_clear(use, row))
        is_worse = least is Stage.BROKEN and size is not None and use.use >= _GROWTH * size
        if use.measured is not LimitState.UNKNOWN:
            is_told = is_worse or was.stage < Stage.BROKEN
            size = use.use if is_told or size is None else min(size, use.use)
        reading = Reading(least, most, is_worse, notes=Notes(size, line))
        change = self.standings.advance(condition, reading)
        if change and change.phase is Phase.CONTINUING:
            # Back to its warning: told only if that takes something back.
            change = replace(change, phase=Phase.OVER) if is_daily or old_line else None
        return (
            _Step(change, replace(use, stage=_STATES[change.stage]), old_line) if change else None
        )

    def _not_yet_clear(self, use: LimitUse, row: int) -> Stage:
        margin = _margin(use.limit) * self.gauge.share_of_recent_high(row)
        if use.use >= margin:
            return Stage.BROKEN
        return Stage.WARNING if use.use >= margin * (use.limit.warn_at or 1) else Stage.CLEAR


def _tracks(gauges: Sequence[Gauge], standings: Standings) -> list[_Track]:
    conditions = _conditions([gauge.limit for gauge in gauges], standings)
    return [_Track(*pair, standings) for pair in zip(gauges, conditions, strict=True)]


def _conditions(limits: Sequence[Limit], standings: Standings) -> list[Condition]:
    """Limits that differ only in their thresholds keep their own, and edited ones get the rest."""
    lines: dict[str, dict[Condition, float]] = defaultdict(dict)
    for condition, standing in standings.stored.items():
        if standing.notes.line is not None and not condition.day:
            lines[condition.name][condition] = standing.notes.line
    found = {
        limit: condition
        for limit in limits
        for condition, line in lines[limit.key].items()
        if _is_same(line, _line(limit))
    }
    for limit in sorted((each for each in limits if each not in found), key=_line):
        own = lines[limit.key]
        fresh = (Condition(limit.key, number) for number in count())
        free = chain(sorted(own, key=own.__getitem__), fresh)
        found[limit] = next(each for each in free if each not in found.values())
    return [found[limit] for limit in limits]


def _line(limit: Limit) -> float:
    """A breach's is once the day's VaR."""
    return limit.threshold.number if limit.threshold else 1.0


def _is_same(line: float, other: float) -> bool:
    return math.isclose(line, other, rel_tol=1e-11)


def _unjudged(condition: Condition) -> Condition:
    return condition._replace(name=f"unjudged {condition.name}")


def _fact(subject: MarketView, analysis: Analysis, now: LimitUse, step: _Step) -> LimitChange:
    use, change = step.use, step.change
    severity = Severity(use.limit.severity)
    if change.stage < Stage.BROKEN:
        severity = min(severity, Severity.WARNING, key=lambda each: each.rank)
    return change.told_as(
        LimitChange(
            subject=subject,
            analysis=analysis,
            day=use.day or analysis.last_day,
            severity=severity,
            use=use,
            now=now,
            before=change.before,
            old_line=step.old_line,
        )
    )

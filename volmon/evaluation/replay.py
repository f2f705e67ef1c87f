"""What a replay of the monitor adds up to: its emails, its limits, and what it could not watch."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date

from volmon.alerts.alert import Alert, AlertKind, Phase
from volmon.alerts.fact import Fact
from volmon.alerts.limits import LimitChange
from volmon.alerts.message import Message
from volmon.evaluation.crises import is_warning
from volmon.limits.gauges import LimitState, LimitUse
from volmon.limits.settings import Limit
from volmon.market.catalogue import Crisis
from volmon.prices.feed import FeedState
from volmon.view import MonitorView


@dataclass(frozen=True)
class Email:
    day: date  # after whose closes it was written
    message: Message
    alerts: Sequence[Alert]  # those that it was sent for
    waited: Sequence[Alert]  # those that the desk's budget had kept for it

    @property
    def is_digest(self) -> bool:
        return all(alert.kind is AlertKind.DIGEST for alert in self.alerts)


@dataclass(frozen=True)
class Absent:
    """A market or portfolio that was not replayed at all."""

    name: str
    error: str = ""
    span: tuple[date, date] | None = None  # of a market's prices, which miss the window


@dataclass
class LimitRecord:
    """One limit on one market or portfolio."""

    peak: LimitUse  # when most of it was used
    states: dict[date | None, LimitState] = field(default_factory=dict)  # by day
    warnings: list[date] = field(default_factory=list)
    crossings: list[date] = field(default_factory=list)
    clearings: list[date] = field(default_factory=list)

    @property
    def days(self) -> Counter[LimitState]:
        return Counter(self.states.values())

    def add_use(self, day: date, use: LimitUse) -> None:
        """A holiday repeats the day before's figure, which counts once."""
        self.states[day if use.missing else use.day] = use.state
        if math.isnan(self.peak.use) or use.use > self.peak.use:
            self.peak = use

    def add_alert(self, fact: LimitChange) -> None:
        if fact.phase is Phase.OVER:
            self.clearings.append(fact.day)
        elif fact.use.state is not LimitState.BROKEN:
            self.warnings.append(fact.day)
        elif not fact.has_grown:
            self.crossings.append(fact.day)


@dataclass
class Replay:
    """Filled in a run at a time."""

    crisis: Crisis
    absent: Sequence[Absent]
    lost_lead: str | None  # the name of a lead that is among them
    days: list[date] = field(default_factory=list)
    emails: list[Email] = field(default_factory=list)
    waiting: int = 0  # the alerts that the budget still keeps
    failures: dict[str, list[str]] = field(default_factory=dict)  # by name: each run's cause
    limits: dict[tuple[str, Limit], LimitRecord] = field(default_factory=dict)  # by subject
    _warnings: list[tuple[date, str, date]] = field(default_factory=list)

    def add_run(self, day: date, view: MonitorView, sent: Sequence[Fact]) -> None:
        self.days.append(day)
        self._warnings += [(day, fact.symbol, fact.day) for fact in sent if is_warning(fact)]
        for use in view.limits:
            self._record_of(use).add_use(day, use)
        for fact in sent:
            if isinstance(fact, LimitChange):
                self._record_of(fact.use).add_alert(fact)
        for subject in view.subjects:
            if subject.feed.state is FeedState.FAILING:
                self.failures.setdefault(subject.market.name, []).append(subject.feed.detail)

    def first_warning(self, last: MonitorView) -> date | None:
        """The day of its email. The last run's view knows which closes turned out to be false."""
        false = {
            (subject.market.symbol, doubt.day)
            for subject in last.markets
            if subject.analysis
            for doubt in subject.analysis.moves.doubts
            if doubt.undone_on
        }
        real = (sent for sent, symbol, day in self._warnings if (symbol, day) not in false)
        return next(real, None)

    def _record_of(self, use: LimitUse) -> LimitRecord:
        return self.limits.setdefault((use.market.symbol, use.limit), LimitRecord(use))

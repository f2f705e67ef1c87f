"""A portfolio's positions: held, stale, split or expired; and a record that breaks off."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date

from volmon.alerts.alert import AlertKind, Severity
from volmon.alerts.fact import Fact
from volmon.alerts.standing import Reading, Standings
from volmon.portfolios.options.implied import Settlement
from volmon.view import PortfolioView, SplitNotice


@dataclass(frozen=True, kw_only=True)
class PositionsFact(Fact):
    kind = AlertKind.DATA
    subject: PortfolioView

    @property
    def symbol(self) -> str:
        return self.subject.market.symbol


class PositionsHeld(PositionsFact):
    pass


class PositionsStale(PositionsFact):
    pass


@dataclass(frozen=True, kw_only=True)
class SharesSplit(PositionsFact):
    notice: SplitNotice


@dataclass(frozen=True, kw_only=True)
class OptionsExpired(PositionsFact):
    settlements: Sequence[Settlement]


class RecordResumed(PositionsFact):
    pass


@dataclass(frozen=True, kw_only=True)
class RecordEnded(Fact):
    kind = AlertKind.DATA
    name: str


def position_facts(subject: PortfolioView, day: date, standings: Standings) -> list[Fact]:
    if subject.book is None:
        return []
    hold = subject.hold
    is_held = Reading.of(hold is not None, cause=hold.cause or "" if hold else "")
    is_stale = Reading.of(subject.is_stale and not hold, lasts=subject.is_stale)
    facts: list[Fact] = [
        *standings.tell("positions held", is_held, PositionsHeld(subject=subject, day=day)),
        *standings.tell("positions stale", is_stale, PositionsStale(subject=subject, day=day)),
    ]
    for notice in subject.splits:
        split = notice.split
        topic = f"{'presumed-' * split.presumed}split-{split.ratio:g}-{split.symbol}"
        facts.append(SharesSplit(subject=subject, day=split.day, topic=topic, notice=notice))
    for expiry in sorted({each.expiry for each in subject.expired}):
        settled = [each for each in subject.expired if each.expiry == expiry]
        told = OptionsExpired(subject=subject, day=expiry, topic="expiry", settlements=settled)
        facts.append(replace(told, severity=Severity.INFO))
    if subject.gap_since:
        facts.append(RecordResumed(subject=subject, day=day, severity=Severity.INFO, topic="gap"))
    return facts


def removal_facts(last_days: Mapping[str, date]) -> list[Fact]:
    return [
        RecordEnded(day=day, topic=f"removed-{name}", name=name) for name, day in last_days.items()
    ]

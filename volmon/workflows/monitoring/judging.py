"""Gathering a run's new facts, and what to remember of each market."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from volmon.alerts.alert import Told
from volmon.alerts.conditions import Condition, condition_of
from volmon.alerts.digest import digest, digest_due
from volmon.alerts.episodes import SHOCK_KINDS, assign_episodes
from volmon.alerts.fact import Fact
from volmon.alerts.feeds import feed_facts
from volmon.alerts.message import Silence
from volmon.alerts.shocks import ClosingShock, provisional_shocks
from volmon.alerts.untold import Judged, untold_facts
from volmon.config import Config
from volmon.market.timetable import Moment
from volmon.store.markets import MarketRecord
from volmon.view import MonitorView
from volmon.workflows.monitoring.watch import Watch


@dataclass(frozen=True)
class Judgement:
    to_send: list[Fact]
    silenced: list[tuple[Fact, Silence]]
    records: list[MarketRecord]


def judge(
    config: Config,
    watches: Sequence[Watch],
    view: MonitorView,
    told: Told,
    silences: Sequence[Silence],
    moment: Moment,
) -> Judgement:
    facts: list[Fact] = []
    records, model = [], config.model.model_dump_json()
    for watch, subject in zip(watches, view.markets, strict=True):
        record, own = watch.record, told.about(watch.market.symbol)
        since_at = record.trouble_since_at or moment.seen_at
        is_silenced = any(silence.covers(record.symbol) for silence in silences)
        facts += feed_facts(subject, since_at, moment.seen_at, own, is_silenced=is_silenced)
        record = replace(
            record, trouble_since_at=since_at if subject.feed.needs_attention else None
        )
        if subject.analysis and not record.failure:
            received = pd.DatetimeIndex(watch.bars.index)
            facts += untold_facts(subject, subject.analysis, received, _judged(watch, model), own)
            facts += provisional_shocks(subject, subject.so_far) if subject.so_far else []
            now = vars(condition_of(subject.analysis))
            record = replace(record, judged_through=received[-1].date(), model=model, **now)
        records.append(record)

    raised = {past.alert.key for past in told.records}
    facts = assign_episodes([_explained(f, view) for f in facts if f.key not in raised], told)

    to_send, silenced = [], []
    for fact in facts:
        if silence := next((s for s in silences if s.covers(fact.symbol)), None):
            silenced.append((fact, silence))
        else:
            to_send.append(fact)
    frequency = config.alerts.digest or "off"
    if day := digest_due(frequency, moment.seen_at, told):
        to_send.append(digest(frequency, day, view, told, facts, silences))
    return Judgement(_by_weight(to_send, view), silenced, records)


def _judged(watch: Watch, model: str) -> Judged | None:
    record = watch.record
    heard = Condition(record.in_crisis, record.in_red_zone) if record.model == model else None
    through = record.judged_through
    return Judged(through, heard, watch.restated_from) if through else None


def _explained(fact: Fact, view: MonitorView) -> Fact:
    if isinstance(fact, ClosingShock):
        return replace(fact, explained=view.across.explained(fact.symbol, fact.day))
    return fact


def _by_weight(facts: Sequence[Fact], view: MonitorView) -> list[Fact]:
    """Shocks before the rest, then the most severe, the latest, and the config's order."""
    symbols = [market.market.symbol for market in view.markets] + [""]
    return sorted(
        facts,
        key=lambda fact: (
            fact.kind not in SHOCK_KINDS,
            -fact.severity.rank,
            -fact.day.toordinal(),
            symbols.index(fact.symbol),
        ),
    )

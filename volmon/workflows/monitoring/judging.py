"""What is true and untold in one run, who should hear it when, and what to remember."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime

from volmon.alerts.alert import Told
from volmon.alerts.budget import those_that_can_wait
from volmon.alerts.conditions import condition_of
from volmon.alerts.digest import digest, digest_due
from volmon.alerts.episodes import assign_episodes
from volmon.alerts.fact import Fact
from volmon.alerts.feeds import PATIENCE, fallback_facts, feed_facts
from volmon.alerts.holds import hold_facts
from volmon.alerts.judged import Judged
from volmon.alerts.limits import forget_removed, limit_facts, with_remedy, without_repeats
from volmon.alerts.message import Silence
from volmon.alerts.positions import position_facts, removal_facts
from volmon.alerts.standing import Condition, Standing, Standings
from volmon.alerts.untold import untold_facts
from volmon.alerts.urgency import most_urgent_first
from volmon.analysis.daily import Analysis
from volmon.config import Config
from volmon.market.symbols import BySymbol
from volmon.market.timetable import Moment
from volmon.store.judged import allowing_for_version_1
from volmon.store.markets import MarketRecord
from volmon.view import MonitorView
from volmon.workflows.monitoring.watch import Watch


@dataclass(frozen=True)
class Judgement:
    to_send: list[Fact]
    kept: list[Fact]  # by the budget: sent along with the others or, without any, left untold
    silenced: list[tuple[Fact, Silence]]
    records: list[MarketRecord]
    judged: dict[str, Judged]  # by symbol
    standings: Mapping[str, Standings]


def judge(
    config: Config,
    watches: Sequence[Watch],
    view: MonitorView,
    judged_before: Callable[[str], Judged | None],
    stood: Mapping[str, Mapping[Condition, Standing]],
    told: Told,
    silences: Sequence[Silence],
    moment: Moment,
) -> Judgement:
    gauges = BySymbol(view.gauges)
    standings: BySymbol[Standings] = BySymbol()
    for symbol in {*stood, *gauges}:
        is_silenced = any(silence.covers(symbol) for silence in silences)
        standings[symbol] = Standings(stood.get(symbol, {}), is_silenced)
        forget_removed(gauges.get(symbol, []), standings[symbol])

    facts: list[Fact] = []
    records, first_due, before, after = [], {}, {}, {}
    for watch, market in zip(watches, view.markets, strict=True):
        symbol, at = market.market.symbol, moment.seen_at
        since_at = min(watch.record.trouble_since_at or at, at)
        own = standings[symbol]
        facts += feed_facts(market, since_at, at, own)
        facts += hold_facts(market, at.date(), own)
        facts += fallback_facts(market, at, own)
        records.append(_record(watch, since_at if market.feed.needs_attention else None))
        if watch.record.trouble_since_at:
            first_due[symbol] = watch.timetable.due_day(Moment(since_at))
    for portfolio in view.portfolios:
        # Bad positions do not mend themselves, whereas a late market has an alert of its own.
        name, at = portfolio.market.symbol, moment.seen_at
        since_at = at if portfolio.book else at - PATIENCE
        facts += feed_facts(portfolio, since_at, at, standings[name])
        facts += position_facts(portfolio, at.date(), standings[name])
    facts += removal_facts(view.removed)
    for subject in view.subjects:
        if analysis := subject.analysis:
            symbol = subject.market.symbol
            judged = judged_before(symbol) or _first_sight(analysis, first_due.get(symbol))
            before[symbol] = allowing_for_version_1(judged, analysis)
            facts += untold_facts(subject, analysis, before[symbol], told.about(symbol))
            facts += limit_facts(subject, gauges[symbol], before[symbol], standings[symbol])
            after[symbol] = before[symbol].after(analysis, condition_of(analysis))

    to_send, silenced = [], []
    facts = assign_episodes(
        [fact for fact in without_repeats(facts, view.gauges) if not told.has(fact.key)], told
    )
    for fact in facts:
        if silence := next((s for s in silences if s.covers(fact.symbol)), None):
            silenced.append((fact, silence))
        else:
            to_send.append(with_remedy(fact, view))
    if day := digest_due(config.alerts, moment.seen_at, moment.now, told):
        to_send.append(digest(config.alerts.frequency, day, view, told, facts, silences, standings))
    kept = those_that_can_wait(to_send, view, config.alerts.emails_per_year)
    kept_keys = {fact.key for fact in kept}
    to_send = [fact for fact in to_send if fact.key not in kept_keys]
    if not to_send:  # their days stay open, so the next run finds them again
        after |= {fact.symbol: before[fact.symbol] for fact in kept}
    to_send, kept = most_urgent_first(to_send, view), most_urgent_first(kept, view)
    return Judgement(to_send, kept, silenced, records, after, standings)


def _record(watch: Watch, trouble_since_at: datetime | None) -> MarketRecord:
    through = None if watch.bars.empty else watch.bars.index[-1].date()
    return replace(watch.record, trouble_since_at=trouble_since_at, judged_through=through)


def _first_sight(analysis: Analysis, first_due: date | None) -> Judged:
    """Watching starts with the latest day, or with the one that a failed first run came for."""
    return Judged.starting(min(analysis.last_day, first_due or date.max))

"""Gathering a run's new alerts, and what to remember of each market."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import pandas as pd

from volmon.alerts.across import with_explanation
from volmon.alerts.alert import Alert, AlertRecord
from volmon.alerts.digest import digest_alert, digest_due
from volmon.alerts.episodes import SHOCK_KINDS, assign_episodes
from volmon.alerts.feeds import FeedReport, feed_alerts
from volmon.alerts.message import Silence
from volmon.alerts.rules import Condition, condition_of
from volmon.alerts.shocks import provisional_alerts
from volmon.alerts.untold import Judged, judge_market
from volmon.analysis.daily import MarketAnalysis
from volmon.config import Config
from volmon.errors import InputError
from volmon.market.revisions import first_difference
from volmon.market.timetable import Moment
from volmon.store.markets import MarketRecord
from volmon.view import MarketView, MonitorView
from volmon.workflows.monitoring.analyzing import analyze_bars
from volmon.workflows.monitoring.watch import Watch


@dataclass(frozen=True)
class Judgement:
    to_send: list[Alert]
    silenced: list[tuple[Alert, Silence]]
    records: list[MarketRecord]


def judge(
    config: Config,
    watches: Sequence[Watch],
    view: MonitorView,
    history: Sequence[AlertRecord],
    silences: Sequence[Silence],
    moment: Moment,
) -> Judgement:
    alerts, records = [], []
    for watch, market in zip(watches, view.markets, strict=True):
        since_at = watch.record.trouble_since_at or moment.seen_at
        shocks = market.analysis.shocks if market.analysis and watch.record.trouble_since_at else ()
        alerts += feed_alerts(
            FeedReport(watch.market, market.feed, since_at, shocks),
            moment.seen_at,
            history,
            is_silenced=any(silence.covers(watch.market.symbol) for silence in silences),
        )
        watch = watch.noting(trouble_since_at=since_at if market.feed.needs_attention else None)
        if market.analysis and not watch.record.failure:
            alerts += _closing_alerts(config, watch, market.analysis, history)
            alerts += _intraday_alerts(config, watch)
            watch = watch.noting(
                judged_through=watch.bars.index[-1].date(),
                model=config.model.model_dump_json(),
                **vars(condition_of(market.analysis)),
            )
        records.append(watch.record)

    raised = {past.alert.key for past in history}
    alerts = [with_explanation(alert, view.across) for alert in alerts if alert.key not in raised]
    alerts = assign_episodes(alerts, history, lambda symbol, day: _day_before(view[symbol], day))

    to_send, silenced = [], []
    for alert in alerts:
        if silence := next((s for s in silences if s.covers(alert.symbol)), None):
            silenced.append((alert, silence))
        else:
            to_send.append(alert)
    frequency = config.alerts.digest or "off"
    if day := digest_due(frequency, moment.seen_at, history):
        troubled = [market.market.name for market in view.markets if market.feed.needs_attention]
        to_send.append(digest_alert(frequency, day, troubled, history, alerts, silences))
    return Judgement(_by_weight(to_send, view), silenced, records)


def _closing_alerts(
    config: Config, watch: Watch, analysis: MarketAnalysis, history: Sequence[AlertRecord]
) -> list[Alert]:
    record, judged = watch.record, None
    if record.judged_through:
        changed = first_difference(watch.stored, watch.bars)
        is_restated = changed is not None and changed <= record.judged_through
        is_same_model = record.model == config.model.model_dump_json()
        judged = Judged(
            record.judged_through,
            Condition(record.in_crisis, record.in_red_zone) if is_same_model else None,
            analyze_bars(config, watch.market, watch.stored) if is_restated else None,
        )
    return judge_market(watch.market, analysis, pd.DatetimeIndex(watch.bars.index), judged, history)


def _intraday_alerts(config: Config, watch: Watch) -> list[Alert]:
    if not config.intraday_minutes or watch.unfinished is None:
        return []
    try:
        so_far = analyze_bars(config, watch.market, pd.concat([watch.bars, watch.unfinished]))
    except InputError:  # a fault in this bar is reported at the close, if it is still there
        return []
    return provisional_alerts(watch.market, so_far, watch.unfinished.index[0].date())


def _by_weight(alerts: Sequence[Alert], view: MonitorView) -> list[Alert]:
    """Shocks before the rest, then the most severe, the latest, and the config's order."""
    symbols = [market.market.symbol for market in view.markets] + [""]
    return sorted(
        alerts,
        key=lambda alert: (
            alert.kind not in SHOCK_KINDS,
            -alert.severity.rank,
            -alert.day.toordinal(),
            symbols.index(alert.symbol),
        ),
    )


def _day_before(market: MarketView, day: date) -> date:
    days = pd.DatetimeIndex(market.analysis.table.index if market.analysis else [day])
    return days[max(int(days.searchsorted(pd.Timestamp(day))) - 1, 0)].date()

"""What is new for one market in one run, given what was judged and told before."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta

import pandas as pd

from volmon.alerts.alert import Alert, AlertRecord, Kind, Status
from volmon.alerts.rules import Condition, market_alerts, price_alerts
from volmon.alerts.shocks import as_follow_up, as_revision, correction
from volmon.analysis.daily import MarketAnalysis
from volmon.market.identity import Market

CATCH_UP = timedelta(days=30)

_VERDICTS = (Kind.SHOCK, Kind.CORRECTION)


@dataclass(frozen=True)
class Judged:
    """Where the last run left a market."""

    through: date
    condition: Condition | None  # None if the model has changed since
    restated_from: MarketAnalysis | None  # the analysis of the old bars, if they have changed


def judge_market(
    market: Market,
    analysis: MarketAnalysis,
    received: pd.DatetimeIndex,
    judged: Judged | None,
    history: Sequence[AlertRecord],
) -> list[Alert]:
    """`received` has the day of every bar, even the dropped; `history` is newest first."""
    own = [past for past in history if past.alert.symbol == market.symbol]
    last_word = {
        past.alert.day: past.alert
        for past in reversed(own)
        if past.alert.kind in (*_VERDICTS, Kind.PROVISIONAL) and past.status is not Status.SILENCED
    }
    recent = list(received[received > received[-1] - CATCH_UP].date)
    if judged is None:
        alerts = price_alerts(market, analysis, [day for day in recent if day >= analysis.last_day])
    else:
        new_days = [day for day in recent if day > judged.through]
        alerts = market_alerts(market, analysis, new_days, judged.condition)
        if old := judged.restated_from:
            old_days = [day for day in recent if day <= judged.through]
            alerts += _restated(market, analysis, old, old_days, last_word)

    alerts += _unconfirmed(market, analysis, last_word, own)
    # A day can be told, taken back and told again, so its verdicts are numbered.
    verdicts = Counter(past.alert.day for past in own if past.alert.kind in _VERDICTS)
    return [
        replace(_in_reply(alert, last_word.get(alert.day)), topic=str(verdicts[alert.day]))
        if alert.kind in _VERDICTS
        else alert
        for alert in alerts
        if not _repeats(alert, last_word.get(alert.day))
    ]


def _restated(
    market: Market,
    analysis: MarketAnalysis,
    old: MarketAnalysis,
    days: Sequence[date],
    last_word: Mapping[date, Alert],
) -> list[Alert]:
    """Only what the new prices change: both sides are analysed under today's settings."""
    before = {alert.key: alert for alert in price_alerts(market, old, days)}
    changed = [
        alert
        for alert in price_alerts(market, analysis, days)
        if alert.key not in before or _is_graver(alert, before[alert.key])
    ]
    cancelled = [last_word.get(day) for day in sorted(_shock_days(old) - _shock_days(analysis))]
    return changed + [
        correction(market, analysis, sent) for sent in cancelled if sent and sent.kind is Kind.SHOCK
    ]


def _unconfirmed(
    market: Market,
    analysis: MarketAnalysis,
    last_word: Mapping[date, Alert],
    history: Sequence[AlertRecord],
) -> list[Alert]:
    """Takes back each provisional alert whose day has now closed without a shock."""
    settled = {past.alert.day for past in history if past.alert.kind in _VERDICTS}
    return [
        correction(market, analysis, sent)
        for day, sent in last_word.items()
        if day not in settled
        and pd.Timestamp(day) in analysis.table.index
        and day not in _shock_days(analysis)
    ]


def _in_reply(alert: Alert, last_word: Alert | None) -> Alert:
    if last_word is None or alert.kind is not Kind.SHOCK:
        return alert
    reply = as_follow_up if last_word.kind is Kind.PROVISIONAL else as_revision
    return reply(alert, last_word)


def _repeats(alert: Alert, last_word: Alert | None) -> bool:
    if last_word is None or not alert.kind is last_word.kind is Kind.SHOCK:
        return False
    return not _is_graver(alert, last_word)


def _is_graver(alert: Alert, earlier: Alert) -> bool:
    """Whether a shock has changed direction, or become extreme."""
    if alert.kind is not Kind.SHOCK:
        return False
    turned = (alert.figures["move"] < 0) != (earlier.figures["move"] < 0)
    return turned or alert.severity.rank > earlier.severity.rank


def _shock_days(analysis: MarketAnalysis) -> set[date]:
    return {shock.day for shock in analysis.shocks}

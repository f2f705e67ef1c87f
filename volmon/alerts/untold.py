"""What is new for one subject in one run, given what was judged and told before."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta

import pandas as pd

from volmon.alerts.alert import Alert, Kind, Phase, Told
from volmon.alerts.conditions import Condition, condition_facts
from volmon.alerts.data import data_facts
from volmon.alerts.fact import Fact
from volmon.alerts.shocks import ClosingShock, closing_shocks, correction
from volmon.analysis.daily import MarketAnalysis
from volmon.view import MarketView

CATCH_UP = timedelta(days=30)

_VERDICTS = (Kind.SHOCK, Kind.CORRECTION)


@dataclass(frozen=True)
class Judged:
    """Where the last run left a market."""

    through: date
    condition: Condition | None  # None if the model has changed since
    restated_from: MarketAnalysis | None  # the analysis of the old bars, if they have changed


def daily_facts(
    subject: MarketView,
    analysis: MarketAnalysis,
    days: Sequence[date],
    before: Condition | None = None,
) -> list[Fact]:
    """What is worth telling of these days. The live job and the backtest both ask here."""
    return _of_bars(subject, analysis, days) + condition_facts(subject, analysis, days, before)


def untold_facts(
    subject: MarketView,
    analysis: MarketAnalysis,
    received: pd.DatetimeIndex,
    judged: Judged | None,
    told: Told,
) -> list[Fact]:
    """`received` has the day of every bar, even the dropped."""
    last_word = {sent.day: sent for sent in told.heard(*_VERDICTS, Kind.PROVISIONAL)}
    recent = list(received[received > received[-1] - CATCH_UP].date)
    if judged is None:
        facts = _of_bars(subject, analysis, [day for day in recent if day >= analysis.last_day])
    else:
        new_days = [day for day in recent if day > judged.through]
        facts = daily_facts(subject, analysis, new_days, judged.condition)
        if old := judged.restated_from:
            old_days = [day for day in recent if day <= judged.through]
            facts += _restated(subject, analysis, old, old_days, last_word)

    # A day can be told, taken back and told again, so its verdicts are numbered.
    verdicts = Counter(alert.day for alert in told.raised(*_VERDICTS))
    facts += [
        correction(subject, analysis, provisional)
        for day, provisional in last_word.items()
        if day not in verdicts
        and pd.Timestamp(day) in analysis.table.index
        and day not in _shock_days(analysis)
    ]
    replies = (_in_reply(fact, last_word.get(fact.day)) for fact in facts)
    return [
        replace(fact, topic=str(verdicts[fact.day])) if fact.kind in _VERDICTS else fact
        for fact in replies
        if fact
    ]


def _of_bars(subject: MarketView, analysis: MarketAnalysis, days: Sequence[date]) -> list[Fact]:
    return [*closing_shocks(subject, analysis, days), *data_facts(subject, analysis, days)]


def _restated(
    subject: MarketView,
    analysis: MarketAnalysis,
    old: MarketAnalysis,
    days: Sequence[date],
    last_word: Mapping[date, Alert],
) -> list[Fact]:
    """Only what the new prices change: both sides are analysed under today's settings."""
    before = {fact.key: fact for fact in _of_bars(subject, old, days)}
    changed = [
        fact
        for fact in _of_bars(subject, analysis, days)
        if fact.key not in before or _is_graver(fact, before[fact.key])
    ]
    cancelled = [last_word.get(day) for day in sorted(_shock_days(old) - _shock_days(analysis))]
    return changed + [
        correction(subject, analysis, sent)
        for sent in cancelled
        if sent and sent.kind is Kind.SHOCK
    ]


def _in_reply(fact: Fact, last_word: Alert | None) -> Fact | None:
    """None if it would only repeat the last word on its day."""
    if last_word is None or not isinstance(fact, ClosingShock):
        return fact
    if last_word.kind is Kind.SHOCK and not _is_graver(fact, last_word):
        return None
    if last_word.kind is Kind.PROVISIONAL:
        escalated = fact.severity.rank > last_word.severity.rank
        fact = replace(fact, phase=Phase.ESCALATING if escalated else Phase.CONTINUING)
    return replace(fact, replaces=last_word)


def _is_graver(fact: Fact, earlier: Fact | Alert) -> bool:
    """Whether a shock has changed direction, or become extreme."""
    if not isinstance(fact, ClosingShock):
        return False
    turned = (fact.shock.move < 0) != (earlier.figures["move"] < 0)
    return turned or fact.severity.rank > earlier.severity.rank


def _shock_days(analysis: MarketAnalysis) -> set[date]:
    return {shock.day for shock in analysis.shocks}

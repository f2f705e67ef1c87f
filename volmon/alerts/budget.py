"""One budget of emails for the whole watch list: which days are rare for all of it together."""

from collections.abc import Iterable, Sequence
from datetime import date

import numpy as np
import pandas as pd

from volmon.alerts.conditions import ConditionChange
from volmon.alerts.fact import Fact
from volmon.alerts.shocks import ClosingShock, ProvisionalShock
from volmon.analysis.daily import MarketAnalysis
from volmon.analysis.shocks import count_earlier_higher
from volmon.bayes.discounting import discounted_sum
from volmon.market.kinds import SeriesKind
from volmon.view import MonitorView

# Scores thin out as about their fourth power, so this puts every market's on one scale.
_RARITY_TO_SCORE = 0.25
_DISCOUNT = 0.999
_STILL_WATCHED = 10  # days without a close


def rare_days(analyses: Iterable[MarketAnalysis], emails_per_year: float) -> list[date]:
    """The days with a shock that would be mailed at once, each ranked among earlier days only.

    A day's score is the geometric mean of its markets' largest and mean shock scores. A market
    that has not closed counts as zero, so later closes can only add to it.
    """
    tables = [analysis.table for analysis in analyses]
    if not tables:
        return []
    rarity = pd.concat([table["shock_rarity_days"] for table in tables], axis=1, sort=True)
    days, scores = pd.DatetimeIndex(rarity.index), rarity**_RARITY_TO_SCORE
    has_shock = days.isin(np.concatenate([table.index[table["shock"] != ""] for table in tables]))
    watched = scores.ffill(limit=_STILL_WATCHED).count(axis=1)
    together = np.sqrt(scores.max(axis=1) * scores.sum(axis=1) / watched).fillna(0) * has_shock

    elapsed = np.diff(days.to_numpy(), prepend=days.to_numpy()[0]) / np.timedelta64(365, "D")
    years = discounted_sum(elapsed, _DISCOUNT)
    as_rare = count_earlier_higher(together.to_numpy(), _DISCOUNT) + 0.5  # the day itself, halved
    # Under a year of history cannot say what is rare, and a shock must not wait on a guess.
    return list(days[has_shock & ((as_rare < emails_per_year * years) | (years < 1))].date)


def those_that_can_wait(
    facts: Sequence[Fact], view: MonitorView, emails_per_year: float | None
) -> list[Fact]:
    """Markets' own news of days that are not rare. Faults, limits and portfolios never wait."""
    ordinary = [
        fact
        for fact in facts
        if isinstance(fact, ClosingShock | ProvisionalShock | ConditionChange)
        and fact.subject.market.kind is not SeriesKind.PORTFOLIO
        and fact.replaces is None  # what people have heard must not stand wrong
    ]
    if emails_per_year is None or not ordinary:
        return []
    analyses = filter(None, (market.so_far or market.analysis for market in view.markets))
    rare = set(rare_days(analyses, emails_per_year))
    return [fact for fact in ordinary if fact.day not in rare]

"""One budget of emails for the whole watch list: which days are rare for all of it together."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import reduce
from typing import Self

import numpy as np

from volmon.alerts.conditions import ConditionChange
from volmon.alerts.fact import Fact
from volmon.alerts.shocks import ClosingShock, ProvisionalShock
from volmon.analysis.daily import Analysis
from volmon.analysis.shocks import count_earlier_higher
from volmon.arrays import DAY, Array, Days
from volmon.bayes.discounting import discounted_sum
from volmon.market.kinds import SeriesKind
from volmon.prices.bars import days_of
from volmon.view import MonitorView

# Scores thin out as about their fourth power, so this puts every market's on one scale.
_RARITY_TO_SCORE = 0.25
_DISCOUNT = 0.999
_STILL_WATCHED = 14  # calendar days without a close


@dataclass(frozen=True, eq=False)
class DeskScores:
    """Some markets' shock scores on each calendar day. Its size does not grow with their number."""

    days: Days
    largest: Array
    sums: Array
    """In rows: the scores, and the markets that traded, had a shock, and were being watched."""

    @classmethod
    def of(cls, analysis: Analysis) -> Self:
        table, traded = analysis.table, days_of(analysis.table)
        days = np.arange(traded[0], traded[-1] + (_STILL_WATCHED + 1) * DAY, DAY)
        sums, at = np.zeros((4, len(days))), days.searchsorted(traded)
        sums[0, at] = table["shock_rarity_days"].fillna(0) ** _RARITY_TO_SCORE
        sums[1, at], sums[2, at] = 1, table["shock"] != ""
        sums[3] = np.convolve(sums[0], np.ones(_STILL_WATCHED + 1))[: len(days)] > 0
        return cls(days, sums[0], sums)

    def joined(self, other: Self) -> Self:
        last = max(self.days[-1], other.days[-1])
        days = np.arange(min(self.days[0], other.days[0]), last + DAY, DAY)
        largest, sums = np.zeros(len(days)), np.zeros((4, len(days)))
        for part in (self, other):
            first = days.searchsorted(part.days[0])
            at = slice(first, first + len(part.days))
            largest[at] = np.maximum(largest[at], part.largest)
            sums[:, at] += part.sums
        return type(self)(days, largest, sums)

    @property
    def shock_days(self) -> list[date]:
        """The days that would be mailed without a budget for the desk."""
        return list(self.days[self.sums[2] > 0].tolist())

    def rare_days(self, emails_per_year: float) -> list[date]:
        """The days with a shock that are mailed at once, each ranked among earlier days only.

        A day's score is the geometric mean of its markets' largest and mean shock scores. A market
        that has not closed counts as zero, so later closes can only add to it.
        """
        traded = self.sums[1] > 0
        days, (total, _, shocks, watched) = self.days[traded], self.sums[:, traded]
        together = np.sqrt(self.largest[traded] * total / np.maximum(watched, 1)) * (shocks > 0)

        elapsed = np.diff(days, prepend=days[0]) / np.timedelta64(365, "D")
        years = discounted_sum(elapsed, _DISCOUNT)
        as_rare = count_earlier_higher(together, _DISCOUNT) + 0.5  # the day itself, halved
        # Under a year of history cannot say what is rare, and a shock must not wait on a guess.
        is_rare = (as_rare < emails_per_year * years) | (years < 1)
        return list(days[(shocks > 0) & is_rare].tolist())


def rare_days(analyses: Iterable[Analysis], emails_per_year: float) -> list[date]:
    """Of one market or more."""
    return reduce(DeskScores.joined, map(DeskScores.of, analyses)).rare_days(emails_per_year)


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
    watched = [each for each in view.markets if not each.pricing_only] or view.markets
    analyses = filter(None, (market.so_far or market.analysis for market in watched))
    rare = set(rare_days(analyses, emails_per_year))
    return [fact for fact in ordinary if fact.day not in rare]

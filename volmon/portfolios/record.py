"""A portfolio's track record: each day's VaR as it was issued, and the P&L of what was then held.

Editing the positions changes the next forecast, and no day that has been judged.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from datetime import date
from functools import cached_property

import numpy as np
import pandas as pd

from volmon.analysis.daily import Analysis
from volmon.analysis.health import track_health
from volmon.analysis.shocks import Shock
from volmon.arrays import Array
from volmon.bayes.predictive import Distribution
from volmon.portfolios.attribution import RiskChange
from volmon.portfolios.book import Book, with_pnl
from volmon.portfolios.factors import Factor
from volmon.portfolios.positions import Holding, symbols_of

# Prices that arrive or change later than this leave a day as it was judged.
OPEN_DAYS = 20
# As a share of the VaR. Below this, a restated price has only been rounded differently.
_SAME_PNL = 0.01

Holdings = tuple[Holding, ...]
AsHeld = Callable[[Holdings], Book | None]  # None if their prices are no longer to be had


@dataclass(frozen=True)
class Issue:
    """The forecast that stands for the day after `day`."""

    day: date
    holdings: Holdings
    value_at_risk_99: float


@dataclass(frozen=True)
class RecordedDay:
    day: date
    since: date
    """The portfolio's day before."""
    holdings: Holdings
    """Those held through the day. The store reads them for the open days only."""
    pnl: float
    value_at_risk_99: float
    shock: Shock | None


@dataclass(frozen=True)
class TrackRecord:
    days: tuple[RecordedDay, ...] = ()
    issue: Issue | None = None


def judge_days(
    record: TrackRecord, todays: Book, factors: Mapping[str, Factor], as_held: AsHeld
) -> tuple[RecordedDay, ...]:
    """The record's days, with those that prices have since settled or added.

    Today's positions stand in where no others are known, as on the first day.
    """
    days = {each.day: each for each in record.days}
    for each in record.days[-OPEN_DAYS:]:
        if _is_restated(each, factors) and (then := as_held(each.holdings)):
            days[each.day] = _judged(then, each.day, each.value_at_risk_99) or each

    issue = record.issue
    held = as_held(issue.holdings) if issue else None
    book = held or todays
    traded: list[date] = book.panel.days.tolist()
    later = [day for day in traded if day > issue.day] if issue else [book.day]
    for day in later:
        # After the first, they are days for which no run issued anything.
        issued = issue.value_at_risk_99 if issue and held and day == later[0] else None
        if day not in days and (judged := _judged(book, day, issued)):
            days[day] = judged
    return tuple(days[day] for day in sorted(days))


def _judged(book: Book, day: date, issued: float | None) -> RecordedDay | None:
    """None for a day with no forecast, or no real price."""
    table, row = book.analysis.table, int(book.panel.days.searchsorted(np.datetime64(day)))
    if row == len(table) or book.panel.days[row] != day:
        return None
    pnl, value_at_risk = (
        float(table[name].iloc[row]) for name in ("log_return", "value_at_risk_99")
    )
    if np.isnan(pnl + value_at_risk):
        return None
    since = book.panel.days[row - 1].item()
    if issued is not None:
        # With one side of a hedge unexpectedly absent or catching up, the P&L is another one's.
        is_as_planned = not any(
            factor.skips(since, day, or_just_before=True) for factor in book.panel.factors
        )
        value_at_risk = issued if is_as_planned else max(issued, value_at_risk)
    shock = next((shock for shock in book.analysis.shocks if shock.day == day), None)
    return RecordedDay(day, since, book.holdings, pnl, value_at_risk, shock)


def _is_restated(judged: RecordedDay, factors: Mapping[str, Factor]) -> bool:
    """Whether all the day's prices are in, and give another P&L than it was judged by."""
    needed = [factors.get(symbol) for symbol in symbols_of(judged.holdings)]
    returns = {
        factor.market.symbol: factor.return_over(judged.since, judged.day)
        for factor in needed
        if factor and not factor.skips(judged.since, judged.day)
    }
    if len(returns) < len(needed):
        return False
    pnl = sum(float(holding.pnl(returns)) for holding in judged.holdings)
    return abs(pnl - judged.pnl) > _SAME_PNL * judged.value_at_risk_99


def with_pnl_on_record(book: Book, days: Sequence[RecordedDay], as_held: AsHeld) -> Book:
    """So that the positions' P&L is that of the day's total, and not of today's values."""
    latest = next((each for each in reversed(days) if each.day == book.day), None)
    then = as_held(latest.holdings) if latest else None
    if then is None or then is book or then.day != book.day:
        return book
    returns = dict(zip(then.panel.columns, then.panel.returns[-1:].T, strict=True))
    pnl = {each.symbol.upper(): each.pnl(returns).item() for each in then.holdings}
    return replace(book, pnl_as_held=pnl)


def change_on_record(book: Book, days: Sequence[RecordedDay], as_held: AsHeld) -> RiskChange:
    """From the VaR that was issued for the latest day, where `book.change` assumes no trades."""
    change = book.change
    latest = next((each for each in reversed(days) if each.day == book.day), None)
    if latest is None:
        return change
    issued, then = latest.value_at_risk_99, as_held(latest.holdings)
    # It differs from the one issued by prices that have since arrived, which are no trade.
    untraded = ((then and _judged(then, latest.day, issued=None)) or latest).value_at_risk_99
    volatilities = change.volatilities + untraded - issued
    return RiskChange(issued, change.before - untraded, volatilities, change.correlations)


@dataclass(frozen=True, eq=False)
class RecordedAnalysis(Analysis):
    """Today's positions' analysis, except on the days since watching began."""

    recorded: tuple[RecordedDay, ...] = ()

    @classmethod
    def of(cls, analysis: Analysis, days: Iterable[RecordedDay]) -> "RecordedAnalysis":
        """The analysis has a row for each recorded day up to its last."""
        recorded = tuple(each for each in days if each.day <= analysis.last_day)
        pnl = analysis.moves.frame["log_return"].copy()
        pnl[pd.DatetimeIndex([each.day for each in recorded])] = [each.pnl for each in recorded]
        held = replace(analysis, moves=with_pnl(analysis.moves, pnl.to_numpy()))
        return cls(
            **{each.name: getattr(held, each.name) for each in fields(held)}, recorded=recorded
        )

    @cached_property
    def forecasts(self) -> Distribution:
        return self.forecaster.forecasts.scaled(self.risk_as_held)

    @cached_property
    def risk_as_held(self) -> Array:
        """For each row and the next day: its VaR on record, as a multiple of today's positions'."""
        resized = np.append(self._issued, np.nan) / self.forecaster.forecasts.value_at_risk(0.99)
        return np.where(np.isnan(resized), 1.0, resized)

    def held_on(self, day: date) -> Holdings:
        """Empty if the record does not say."""
        return next((each.holdings for each in reversed(self.recorded) if each.day == day), ())

    @cached_property
    def table(self) -> pd.DataFrame:
        table = super().table.copy()
        if self.recorded:
            is_watched = table.index >= pd.Timestamp(self.recorded[0].day)
            table["shock"] = table["shock"].mask(is_watched, "")
            table["breach"] = table["breach"].mask(is_watched, self.health["breach"])
        for shock in filter(None, (each.shock for each in self.recorded)):
            verdict = [shock.severity, shock.rarity_days]
            table.loc[pd.Timestamp(shock.day), ["shock", "shock_rarity_days"]] = verdict
        return table

    @cached_property
    def health(self) -> pd.DataFrame:
        return track_health(self.moves, self._issued, self.tail)

    @cached_property
    def shocks(self) -> tuple[Shock, ...]:
        first = self.recorded[0].day if self.recorded else date.max
        before = (shock for shock in super().shocks if shock.day < first)
        return (*before, *(each.shock for each in self.recorded if each.shock))

    @cached_property
    def _issued(self) -> Array:
        """Each row's VaR on record; NaN on the others."""
        issued = {pd.Timestamp(each.day): each.value_at_risk_99 for each in self.recorded}
        return np.asarray(pd.Series(issued, dtype=float).reindex(self.moves.frame.index))

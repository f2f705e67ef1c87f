"""Several markets on one run of days: closed ones count for nothing, and stale ones are implied."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np

from volmon.analysis.evidence import WARM_UP_DAYS
from volmon.arrays import DAY, Array, Days, Mask
from volmon.bayes.wishart import expect_given, learn_wishart
from volmon.portfolios.factors import Factor

# One freak day must not set a correlation for months.
_LARGEST_SCORE = 4.0
_IMPLYING_DISCOUNT = 0.99


@dataclass(frozen=True, eq=False)
class Panel:
    """Factors side by side, with axes (day, factor). A closed market has zeros.

    The volatilities have one more row, for `next_day`.
    """

    factors: tuple[Factor, ...]
    days: Days
    next_day: date
    returns: Array
    priced: Mask
    """The return is a real one."""
    implied: Mask
    """The market should have traded and has no price yet, so the return is its expected one."""
    scores: Array
    """Returns over their forecast volatility."""
    unseen: Array
    """The variance of an implied score's error."""
    volatility: Array
    """Of an ordinary day."""
    catch_up: Array
    """What a return after a closure adds to that, as a volatility of its own."""
    if_open: Array
    """The volatility, for a closed market too."""
    first_forecast: int
    """The first row on which all the markets that the days began with have a forecast."""

    @property
    def last_day(self) -> date:
        day: date = self.days[-1].item()
        return day

    @cached_property
    def columns(self) -> dict[str, int]:
        return {factor.market.symbol: column for column, factor in enumerate(self.factors)}


def align(factors: Sequence[Factor], held: Collection[str], also: Sequence[date] = ()) -> Panel:
    """The factors on each day that a `held` one traded, and on `also`.

    The others' moves wait for such a day.
    """
    leading = [factor for factor in factors if factor.market.symbol in held]
    days = union_of_days([*(factor.days for factor in leading), np.array(also, dtype="M8[D]")])
    last_day: date = days[-1].item()
    factors = [factor.through(last_day) for factor in factors]
    next_day = min(factor.calendar.next_session(last_day) for factor in leading)

    # Filled a factor at a time, so each factor's days lie together.
    returns, scores, unseen = np.zeros((3, len(factors), len(days)))
    volatility, catch_up, if_open = np.zeros((3, len(factors), len(days) + 1))
    priced, implied = np.zeros((2, len(factors), len(days)), dtype=bool)
    first_forecast = 0
    for column, factor in enumerate(factors):
        returns[column], priced[column] = returns_on(days, factor)
        volatility[column], catch_up[column], if_open[column] = _volatility_on(
            days, next_day, factor
        )
        if (ready := np.flatnonzero(if_open[column])).size == 0:
            ready = np.array([len(days)])
        if factor.days[0] < days[min(WARM_UP_DAYS, len(days) - 1)]:
            first_forecast = max(first_forecast, ready[0])
        else:  # it counts from its first forecast
            returns[column, : ready[0]], priced[column, : ready[0]] = 0.0, False
    whole = np.hypot(volatility[:, :-1], catch_up[:, :-1])
    np.divide(returns, whole, out=scores, where=whole > 0)
    scores.clip(-_LARGEST_SCORE, _LARGEST_SCORE, out=scores)

    panel = Panel(
        factors=tuple(factors),
        days=days,
        next_day=next_day,
        returns=returns.T,
        priced=priced.T,
        implied=implied.T,
        scores=scores.T,
        unseen=unseen.T,
        volatility=volatility.T,
        catch_up=catch_up.T,
        if_open=if_open.T,
        first_forecast=int(first_forecast),
    )
    _imply_stale(panel)
    return panel


def union_of_days(runs: Sequence[Days]) -> Days:
    """Counting is many times quicker than sorting."""
    days = np.concatenate(runs)
    first = days.min()
    return np.asarray(first + DAY * np.flatnonzero(np.bincount((days - first).view(np.int64))))


def returns_on(days: Days, factor: Factor) -> tuple[Array, Mask]:
    known = ~np.isnan(factor.returns) & (factor.days > days[0])
    rows, moves = days.searchsorted(factor.days[known]), factor.returns[known]
    returns, bars = np.bincount(rows, moves, len(days)), np.bincount(rows, minlength=len(days))
    if not factor.market.kind.is_additive and (bars > 1).any():
        growth = np.ones(len(days))
        np.multiply.at(growth, rows, 1 + moves)
        returns = np.where(bars > 1, growth - 1, returns)
    return np.asarray(returns, dtype=np.float64), bars > 0


def _volatility_on(days: Days, next_day: date, factor: Factor) -> tuple[Array, Array, Array]:
    """The ordinary volatility, the catch-up, and the volatility if open."""
    every_day = np.append(days, np.datetime64(next_day))
    next_bar = factor.calendar.next_session(days[-1].item())
    bar_days = np.append(factor.days, np.datetime64(next_bar))
    counts = np.append(~np.isnan(factor.returns), next_bar <= next_day)
    counts &= ~np.isnan(factor.volatility) & (bar_days > days[0])
    rows = every_day.searchsorted(bar_days[counts])
    ordinary = np.minimum(factor.ordinary, factor.volatility)
    ordinary = np.bincount(rows, ordinary[counts] ** 2, len(every_day))
    whole = np.bincount(rows, factor.volatility[counts] ** 2, len(every_day))
    bars_before = np.append(0, factor.days.searchsorted(days, "right"))
    return np.sqrt(ordinary), np.sqrt(whole - ordinary), np.nan_to_num(factor.ordinary[bars_before])


def _imply_stale(panel: Panel) -> None:
    """Give a stale market the moves that the others suggest, and keep its risk in the forecast."""
    is_stale = np.array([factor.is_implied(panel.last_day) for factor in panel.factors])
    live = np.flatnonzero(~is_stale)
    by_start: dict[int, list[int]] = {}
    for column in np.flatnonzero(is_stale).tolist():
        last_priced = np.datetime64(panel.factors[column].last_priced)
        by_start.setdefault(int(panel.days.searchsorted(last_priced, "right")), []).append(column)

    every_day = np.append(panel.days, np.datetime64(panel.next_day))
    for start, columns in by_start.items():
        belief = learn_wishart(panel.scores[:start], _IMPLYING_DISCOUNT)
        expected, unexplained = expect_given(belief, live, panel.scores[start:, live])
        stress = _rise_in_volatility(panel.if_open[start:, live])
        for column in columns:
            factor = panel.factors[column]
            sessions = factor.calendar.session_days(every_day[start].item(), panel.next_day)
            is_due = np.isin(every_day[start:], sessions)
            panel.if_open[start:, column] = factor.ordinary[-1] * stress
            panel.volatility[start:, column] = panel.if_open[start:, column] * is_due
            panel.catch_up[start:, column] = 0.0
            panel.implied[start:, column] = is_due[:-1]
            panel.scores[start:, column] = expected[:, column] * is_due[:-1]
            panel.unseen[start:, column] = unexplained[column] * is_due[:-1]
            panel.returns[start:, column] = (
                panel.scores[start:, column] * panel.volatility[start:-1, column]
            )


def _rise_in_volatility(volatility: Array) -> Array:
    """The markets' mean volatility on each day over the first day's, and never under 1."""
    known = volatility[:, volatility[0] > 0]
    if known.size == 0:
        return np.ones(len(volatility))
    return np.asarray(np.maximum((known / known[0]).mean(axis=1), 1.0))

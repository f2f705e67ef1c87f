"""What a portfolio keeps of each market that moves it, and those markets on one run of days."""

from collections.abc import Collection, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cached_property
from typing import Self

import numpy as np

from volmon.analysis.daily import MarketAnalysis
from volmon.analysis.evidence import WARM_UP_DAYS
from volmon.analysis.forecaster import Paths
from volmon.arrays import Array, Days, Mask
from volmon.bayes.predictive import Distribution
from volmon.bayes.wishart import expect_given, learn_wishart
from volmon.errors import InputError
from volmon.market.bars import days_of
from volmon.market.calendars import EVERY_DAY, TradingCalendar, get_calendar, weekday_calendar
from volmon.market.feed import LONGEST_ASSUMED_HOLIDAY
from volmon.market.identity import Market

# One freak day must not set a correlation for months.
_LARGEST_SCORE = 4.0
_IMPLYING_DISCOUNT = 0.99
_DAY, _LONGEST_CLOSURE = timedelta(days=1), timedelta(days=14)


@dataclass(frozen=True, eq=False)
class Factor:
    """One market's returns and forecasts: a small part of its analysis, so that thousands fit.

    The volatilities have an entry for each bar, known before it, and one for the next.
    """

    market: Market
    days: Days
    closes: Array
    returns: Array
    """Simple returns, or a rate's changes; NaN where the move is not known."""
    volatility: Array
    ordinary: Array
    """The volatility as it stood after the bar before, without any closure's news."""
    next_forecast: Distribution
    paths: Paths
    provisional: bool
    trades_every_day: bool
    awaited: date | None
    """A day whose close only the next bar will give, as with Yahoo's currencies."""
    is_failing: bool = False
    """Its source is failing or held, so that no missing price can pass for a holiday."""

    @property
    def calendar(self) -> TradingCalendar:
        usual = get_calendar(EVERY_DAY) if self.trades_every_day else weekday_calendar()
        return self.market.trading_calendar or usual

    @property
    def last_close(self) -> float:
        """The latest that can be trusted, without its sign: a return is of the price's size."""
        return abs(float(self.closes[~np.isnan(self.returns)][-1]))

    @cached_property
    def last_priced(self) -> date:
        """The day of its latest known move."""
        day: date = self.days[~np.isnan(self.returns)][-1].item()
        return day

    def is_stale(self, day: date) -> bool:
        """Whether by that day it has missed a price that a closure does not explain."""
        last = max(self.last_priced, self.awaited or date.min)
        if last >= day:
            return False
        knows_holidays = self.market.calendar and not self.calendar.has_run_out(day)
        is_certain = knows_holidays or self.is_failing or self.trades_every_day
        allowed = 0 if is_certain or self.days[-1] > last else LONGEST_ASSUMED_HOLIDAY
        return len(self.calendar.session_days(last + _DAY, day)) > allowed

    def is_implied(self, day: date) -> bool:
        """Whether its latest move by that day is unknown."""
        return self.is_stale(day) or (self.awaited is not None and self.awaited <= day)

    def skips(self, since: date, day: date, *, or_just_before: bool = False) -> bool:
        """Whether a usual session after `since`, up to `day`, has no known move."""
        sessions = self.calendar.session_days(since - _LONGEST_CLOSURE, day)
        first = int(sessions.searchsorted(np.datetime64(since), "right")) - or_just_before
        sessions = sessions[max(first, 0) :]
        rows = self.days.searchsorted(sessions).clip(max=len(self.days) - 1)
        return bool(((self.days[rows] != sessions) | np.isnan(self.returns[rows])).any())

    def return_over(self, since: date, day: date) -> float:
        start, end = self.days.searchsorted(np.array([since, day], dtype="M8[D]"), "right")
        moves = np.nan_to_num(self.returns[start:end])
        return float(moves.sum() if self.market.kind.is_additive else (1 + moves).prod() - 1)

    def complete_through(self, due_day: date | None) -> date:
        """The eve of its first session that is neither in nor overdue."""
        settled = max(filter(None, [self.days[-1].item(), self.awaited, due_day]))
        return self.calendar.next_session(settled) - _DAY

    def through(self, day: date) -> Self:
        """Without the bars after a day. Raises InputError if that leaves no return."""
        end = int(self.days.searchsorted(np.datetime64(day), "right"))
        if end == len(self.days):
            return self
        if np.isnan(self.returns[:end]).all():
            raise InputError(
                f"the markets have no days in common: the positions end on {day}, and "
                f"{self.market.symbol} starts on {self.days[0]}; give prices that overlap"
            )
        return replace(
            self,
            days=self.days[:end],
            closes=self.closes[:end],
            returns=self.returns[:end],
            volatility=self.volatility[: end + 1],
            ordinary=self.ordinary[: end + 1],
            next_forecast=self.next_forecast.scaled(self.volatility[end] / self.volatility[-1]),
        )

    def after(self, day: date, move: float) -> Self:
        """With one more bar, imagined. The move is a log return, or a rate's change."""
        paths = self.paths.after(np.array([move]))
        ordinary = self.ordinary[-1] * paths.volatility[0] / self.paths.volatility[0]
        is_additive = self.market.kind.is_additive
        close = self.closes[-1] + move if is_additive else self.closes[-1] * np.exp(move)
        return replace(
            self,
            days=np.append(self.days, np.datetime64(day)),
            closes=np.append(self.closes, close),
            returns=np.append(self.returns, move if is_additive else np.expm1(move)),
            volatility=np.append(self.volatility, ordinary),
            ordinary=np.append(self.ordinary, ordinary),
            next_forecast=self.next_forecast.scaled(ordinary / self.volatility[-1]),
            paths=paths,
            awaited=None,
        )


def factor_of(market: Market, analysis: MarketAnalysis, *, is_failing: bool = False) -> Factor:
    frame, forecaster = analysis.bars.frame, analysis.forecaster
    moves = "log_return" if market.kind.is_additive else "simple_return"
    volatility, ordinary = analysis.forecasts.volatility, forecaster.volatility.estimate
    return Factor(
        market=market,
        days=days_of(frame),
        closes=frame["close"].to_numpy().copy(),
        returns=frame[moves].to_numpy().copy(),
        # Equal on most days, which spares them the work of a catch-up.
        volatility=np.where(np.isclose(volatility, ordinary, 1e-9, 0), ordinary, volatility),
        ordinary=ordinary,
        # A copy, because a slice would keep the whole history's arrays alive.
        next_forecast=deepcopy(analysis.forecasts[-1:]),
        paths=forecaster.paths_before(len(frame)),
        provisional=analysis.provisional,
        trades_every_day=analysis.bars.trades_every_day,
        awaited=analysis.bars.awaited,
        is_failing=is_failing,
    )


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
    return np.asarray(first + np.flatnonzero(np.bincount((days - first).view(np.int64))))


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

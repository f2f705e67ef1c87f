"""What a portfolio keeps of each market that moves it."""

from copy import deepcopy
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cached_property
from typing import Self

import numpy as np

from volmon.analysis.daily import Analysis
from volmon.analysis.forecaster import Paths
from volmon.arrays import Array, Days
from volmon.bayes.predictive import Distribution
from volmon.errors import InputError
from volmon.market.calendars import EVERY_DAY, TradingCalendar, get_calendar, weekday_calendar
from volmon.market.identity import Market
from volmon.prices.bars import days_of
from volmon.prices.feed import LONGEST_ASSUMED_HOLIDAY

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


def factor_of(market: Market, analysis: Analysis, *, is_failing: bool = False) -> Factor:
    assert analysis.bars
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

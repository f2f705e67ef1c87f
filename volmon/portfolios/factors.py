"""What a portfolio keeps of each market that moves it."""

from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cached_property
from typing import Self

import numpy as np

from volmon.analysis.daily import FEWEST_DAYS, Analysis
from volmon.analysis.forecaster import Paths
from volmon.analysis.settings import Tail
from volmon.arrays import Array, Days, Mask, Rows
from volmon.errors import InputError
from volmon.market.calendars import EVERY_DAY, TradingCalendar, get_calendar, weekday_calendar
from volmon.market.identity import Market
from volmon.prices.checks.spacing import DAYS_PER_YEAR, WEEKDAYS_PER_YEAR
from volmon.prices.feed import LONGEST_ASSUMED_HOLIDAY, FeedStatus
from volmon.prices.traded import Traded

STILL = "(cash)"  # the symbol of the `still_factor`
_DAY, _LONGEST_CLOSURE = timedelta(days=1), timedelta(days=14)
# Until a market has a forecast: the daily volatility of a wild share or yield, and heavy tails.
_STAND_IN_VOLATILITY = {False: 0.04, True: 0.15}  # by whether its moves are differences
_STAND_IN_TAILS = np.array([[-2.65], [2.65]])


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
    tails: Array
    """In two rows, the forecast's 1st and 99th percentiles over its volatility."""
    warm_up_ends: np.datetime64
    """The last day on which its volatility is a stand-in."""
    paths: Paths | None
    provisional: bool
    trades_every_day: bool
    awaited: date | None
    """A day that is over, and whose close is yet to come."""
    due_day: date | None = None
    """The latest whose bar should have come."""
    is_failing: bool = False
    """Its source is failing or held, so that no missing price can pass for a holiday."""
    false_days: tuple[np.datetime64, ...] = ()
    """Those whose close proved false, and is left out."""
    stand_in: str = ""
    """Why it has no forecast of its own, if it has none."""
    has_prices: bool = True
    """The `closes` are those that were traded, unless they are made from returns."""
    later_closes: tuple[float, ...] = ()
    """The range of those after the day that was asked for. They only check a positions file."""

    @property
    def symbol(self) -> str:
        return self.market.symbol

    @property
    def days_per_year(self) -> float:
        return DAYS_PER_YEAR if self.trades_every_day else WEEKDAYS_PER_YEAR

    @property
    def first_volatility(self) -> float:
        """Its first forecast's; or without one, the stand-in."""
        return float(self.ordinary[self.days.searchsorted(self.warm_up_ends, "right")])

    @property
    def calendar(self) -> TradingCalendar:
        usual = get_calendar(EVERY_DAY) if self.trades_every_day else weekday_calendar()
        return self.market.trading_calendar or usual

    def close_on(self, day: date) -> float:
        """The latest by then that can be trusted, without its sign: a return is of its size."""
        rows = self._trusted
        row = rows[max(int(self.days[rows].searchsorted(np.datetime64(day), "right")) - 1, 0)]
        return abs(float(self.closes[row]))

    @cached_property
    def last_priced(self) -> date:
        """The day of its latest close that can be trusted."""
        day: date = self.days[self._trusted[-1]].item()
        return day

    @cached_property
    def _trusted(self) -> Rows:
        return np.flatnonzero(np.append(True, ~np.isnan(self.returns[1:])))

    def entries_before(self, days: Days) -> Rows:
        """Those of its forecasts that stood on the evening before each day, and after the last."""
        return np.append(0, self.days.view(np.int64).searchsorted(days.view(np.int64), "right"))

    def returns_on(self, days: Days) -> tuple[Array, Mask]:
        """The move from each of these days to the next, and whether a price shows it."""
        known = ~np.isnan(self.returns) & (self.days > days[0]) & (self.days <= days[-1])
        rows, moves = days.searchsorted(self.days[known]), self.returns[known]
        returns, bars = np.bincount(rows, moves, len(days)), np.bincount(rows, minlength=len(days))
        if not self.market.kind.is_additive and (bars > 1).any():
            growth = np.ones(len(days))
            np.multiply.at(growth, rows, 1 + moves)
            returns = np.where(bars > 1, growth - 1, returns)
        return np.asarray(returns, dtype=np.float64), bars > 0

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

    def complete_through(self) -> date:
        """The eve of its first session that is neither in nor overdue."""
        settled = max(filter(None, [self.days[-1].item(), self.awaited, self.due_day]))
        return self.calendar.next_session(settled) - _DAY

    def through(self, day: date) -> Self:
        """Without the bars after a day. Raises InputError if that leaves none."""
        end = int(self.days.searchsorted(np.datetime64(day), "right"))
        if end == len(self.days):
            return self
        if end == 0:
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
            tails=self.tails[:, : end + 1],
        )

    def after(self, day: date, move: float) -> Self:
        """With one more bar, imagined. The move is a log return, or a rate's change."""
        paths, ordinary, unit = self.paths, self.ordinary[-1], self.market.kind.unit
        if self.paths:
            paths = self.paths.after(np.array([move]))
            ordinary *= paths.volatility[0] / self.paths.volatility[0]
        close = self.closes[-1] + unit.simple(move) * (unit.is_additive or self.closes[-1])
        return replace(
            self,
            days=np.append(self.days, np.datetime64(day)),
            closes=np.append(self.closes, close),
            returns=np.append(self.returns, unit.simple(move)),
            volatility=np.append(self.volatility, ordinary),
            ordinary=np.append(self.ordinary, ordinary),
            tails=np.column_stack([self.tails, self.tails[:, -1]]),
            paths=paths,
            awaited=None,
        )


def still_factor(through: date) -> Factor:
    """A market that never moves, which gives its weekdays to a book of nothing but cash."""
    days = weekday_calendar().session_days(through - timedelta(days=400), through)
    volatility = np.full(len(days) + 1, _STAND_IN_VOLATILITY[False])
    return Factor(
        market=Market(STILL, STILL),
        days=days,
        closes=np.ones(len(days)),
        returns=np.zeros(len(days)),
        volatility=volatility,
        ordinary=volatility,
        tails=_STAND_IN_TAILS.repeat(len(volatility), axis=1),
        warm_up_ends=days[FEWEST_DAYS],
        paths=None,
        provisional=False,
        trades_every_day=False,
        awaited=None,
    )


def factor_of(
    market: Market, analysis: Analysis, feed: FeedStatus | None = None, traded: Traded | None = None
) -> Factor:
    traded = traded or Traded()
    assert analysis.bars
    moves, forecaster, closes = analysis.moves, analysis.forecaster, analysis.bars.frame["close"]
    volatility, ordinary = analysis.forecasts.volatility, forecaster.volatility.estimate.copy()
    tails = np.array([tail * analysis.value_at_risk[tail] for tail in Tail]) / volatility
    # Equal on most days, which spares them the work of a catch-up.
    volatility = np.where(np.isclose(volatility, ordinary, 1e-9, 0), ordinary, volatility)

    # A false close never happened, so the next day's move is from the close before it.
    returns, false = moves.simple.copy(), moves.false_rows
    before, after = (closes.to_numpy()[rows] for rows in (false, false + 1))
    back = (
        after - before if market.kind.is_additive else (1 + returns[false]) * (after / before - 1)
    )
    returns[false + 1], returns[false] = returns[false] + back, np.nan
    ordinary[false + 1], volatility[false + 1] = ordinary[false], np.sqrt(2) * ordinary[false]

    warming_up = np.isnan(ordinary)
    volatility[warming_up] = ordinary[warming_up] = _STAND_IN_VOLATILITY[market.kind.is_additive]
    return Factor(
        market=market,
        days=moves.days,
        closes=traded.closes(moves.days, closes.to_numpy().copy()),
        has_prices=traded.has_prices,
        later_closes=traded.later_closes,
        returns=returns,
        volatility=volatility,
        ordinary=ordinary,
        tails=np.where(warming_up, _STAND_IN_TAILS, tails),
        warm_up_ends=moves.days[warming_up.sum() - 1],
        paths=forecaster.paths_before(len(moves)),
        provisional=analysis.provisional,
        trades_every_day=analysis.bars.trades_every_day,
        awaited=moves.awaited,
        false_days=tuple(moves.days[false]),
        due_day=feed.due_day if feed else None,
        is_failing=bool(feed and feed.needs_attention),
    )

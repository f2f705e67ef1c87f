"""What a portfolio keeps of each market that moves it."""

from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from volmon.analysis.announced import Effect
from volmon.analysis.daily import FEWEST_DAYS, Analysis
from volmon.analysis.forecaster import Paths
from volmon.analysis.moves import Moves
from volmon.analysis.settings import Tail
from volmon.arrays import Array, Days, Mask, Rows
from volmon.errors import InputError
from volmon.market.calendars import EVERY_DAY, TradingCalendar, get_calendar, weekday_calendar
from volmon.market.identity import Market
from volmon.prices.bars import CheckedBars, Fault
from volmon.prices.checks.spacing import DAYS_PER_YEAR, WEEKDAYS_PER_YEAR
from volmon.prices.feed import LONGEST_ASSUMED_HOLIDAY, FeedStatus
from volmon.prices.traded import Traded
from volmon.text import count

NO_RISK = "it stays at par, as a money fund does"
STILL = "(cash)"  # the symbol of the `still_factor`
_DAY = timedelta(days=1)
# Until a market has a forecast: the daily volatility of a wild share or yield, and heavy tails.
_STAND_IN_VOLATILITY = {False: 0.04, True: 0.15}  # by whether its moves are differences
_PAR, _RISKLESS = (1, 10, 100, 1000), 1e-7  # a money fund's price, and its volatility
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
    """Without announcements."""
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
    effects: tuple[Effect, ...] = ()
    dates: Days = field(default_factory=lambda: np.array([], "M8[D]"))
    """Of the effects' rows: the days of its bars, and a year of coming ones."""
    lacks_earnings: bool = False
    """It is a share whose next results have no date that could be checked."""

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
        """A close whose move is doubted is a price all the same, once the next bears it out."""
        known = np.append(True, ~np.isnan(self.returns[1:]))
        is_false = np.isin(self.days, np.array(self.false_days, dtype="M8[D]"))
        return np.flatnonzero(known | (np.append(known[1:], False) & ~is_false))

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
        allowed = int(self.calendar.is_borrowed) if is_certain else LONGEST_ASSUMED_HOLIDAY
        allowed *= not (self.is_failing or self.days[-1] > last)
        return len(self.calendar.session_days(last + _DAY, day)) > allowed

    def is_implied(self, day: date) -> bool:
        """Whether its latest move by that day is unknown."""
        return self.is_stale(day) or (self.awaited is not None and self.awaited <= day)

    def is_absent(self, day: date) -> bool:
        """Whether it has no price for its last session by that day, for whatever reason."""
        return self.last_priced < day and self.calendar.next_session(self.last_priced) <= day

    def lacks(self, day: date) -> bool:
        """Whether a day's move is unknown: its price is doubted, or has yet to come."""
        return (self.is_absent(day) and self.calendar.is_session(day)) or day in self.doubted_days

    @cached_property
    def doubted_days(self) -> set[date]:
        unknown = self.days[1:][np.isnan(self.returns[1:])]
        return set(np.setdiff1d(unknown, np.array(self.false_days, dtype="M8[D]")).tolist())

    def complete_through(self) -> date:
        """The eve of its first session that is neither in nor overdue."""
        settled = max(filter(None, [self.days[-1].item(), self.awaited, self.due_day]))
        return self.calendar.next_session(settled) - _DAY

    def through(self, day: date) -> "Factor":
        """Without the bars after a day. Raises InputError if that leaves none."""
        end = int(self.days.searchsorted(np.datetime64(day), "right"))
        if end == len(self.days):
            return self
        if end == 0 and self.stand_in:  # listed since
            return stand_in_factor(self.market, pd.Series(self.closes[:1], pd.DatetimeIndex([day])))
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


def stand_in_factor(
    market: Market, closes: "pd.Series[float]", feed: FeedStatus | None = None
) -> Factor:
    """For a market with too few moves to forecast from: cautious, unless it is a money fund."""
    prices, is_additive = np.asarray(closes, np.float64), market.kind.is_additive
    returns = np.asarray(closes.diff() if is_additive else closes.pct_change(), np.float64)
    size = max(_STAND_IN_VOLATILITY[is_additive], 2 * float(np.nan_to_num(np.abs(returns)).mean()))
    reason = f"it has {count(int(closes.count()), 'day')} of prices"
    if len(prices) > FEWEST_DAYS:
        reason = "its price does not move"
        if not is_additive and any(np.allclose(prices, par, 1e-3) for par in _PAR):
            size, reason = _RISKLESS, NO_RISK
    days, volatility = closes.index.to_numpy("M8[D]"), np.full(len(prices) + 1, size)
    return Factor(
        market=market,
        days=days,
        closes=prices,
        returns=returns,
        volatility=volatility,
        ordinary=volatility,
        tails=_STAND_IN_TAILS.repeat(len(volatility), axis=1),
        warm_up_ends=days[-1 if size > _RISKLESS else FEWEST_DAYS],
        paths=None,
        provisional=size > _RISKLESS,
        trades_every_day=market.calendar == EVERY_DAY,
        awaited=None,
        due_day=feed.due_day if feed else None,
        is_failing=bool(feed and feed.needs_attention),
        stand_in=reason,
    )


def still_factor(through: date) -> Factor:
    """A market that never moves, which gives its weekdays to a book of nothing but cash."""
    days = weekday_calendar().sessions(through - timedelta(days=400), through)
    return stand_in_factor(Market(STILL, STILL), pd.Series(1.0, days))


def _of_todays_shares(bars: CheckedBars, moves: Moves) -> Array:
    """With the closes before each split, known or likely, divided by it."""
    closes = bars.frame["close"].to_numpy().copy()
    known = [day for each in bars.flagged if each.fault is Fault.SPLIT for day in each.days]
    ratios = {
        row: (1 + moves.simple[row]) * closes[row - 1] / closes[row]
        for row in moves.days.searchsorted(np.array(known, dtype="M8[D]")).tolist()
    } | {
        int(moves.days.searchsorted(np.datetime64(doubt.day))): doubt.split
        for doubt in moves.doubts
        if doubt.split and not doubt.undone_on
    }
    for row, ratio in ratios.items():
        closes[:row] /= ratio if ratio > 0 else 1.0
    return closes


def factor_of(
    market: Market, analysis: Analysis, feed: FeedStatus | None = None, traded: Traded | None = None
) -> Factor:
    traded = traded or Traded()
    assert analysis.bars
    moves, forecaster, closes = analysis.moves, analysis.forecaster, analysis.bars.frame["close"]
    volatility, ordinary = analysis.forecasts.volatility, forecaster.volatility.estimate.copy()
    tails = np.array([tail * analysis.value_at_risk[tail] for tail in Tail]) / volatility
    volatility = volatility / forecaster.widening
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
        closes=traded.closes(moves.days, _of_todays_shares(analysis.bars, moves)),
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
        effects=analysis.evidence.effects if analysis.model.name == "adaptive" else (),
        dates=np.append(moves.days, moves.coming),
        false_days=tuple(moves.days[false]),
        due_day=feed.due_day if feed else None,
        is_failing=bool(feed and feed.needs_attention),
    )

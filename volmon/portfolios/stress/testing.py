"""Today's positions through past crises and chosen moves.

Each day's returns are applied to today's values, as in a portfolio's daily table, so the P&L of
several days is the sum of theirs.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from volmon.analysis.daily import FEWEST_DAYS, Analysis
from volmon.analysis.simulation import RISK_DAYS
from volmon.arrays import Array
from volmon.errors import InputError
from volmon.market.catalogue import Crisis
from volmon.market.identity import Market
from volmon.market.kinds import SeriesKind
from volmon.portfolios.book import Book
from volmon.portfolios.factors import Factor, factor_of
from volmon.portfolios.following import Followers, History
from volmon.portfolios.positions import Holding
from volmon.portfolios.stress.results import (
    STRESSED_DAYS,
    CrisisLoss,
    MoveLoss,
    PositionInCrisis,
    PositionInMove,
    StressedRisk,
    StressResult,
)
from volmon.risk.instruments import Exposure
from volmon.risk.outlook import imagine, next_day_risk

_MOST_GUIDES = 10
_LONGEST_HOLIDAY = timedelta(days=7)


@dataclass(frozen=True, eq=False)
class Stress:
    """One portfolio, or one market's position."""

    market: Market
    day: date
    holdings: Sequence[Holding] = field(repr=False)
    factors: Sequence[Factor] = field(repr=False)
    watched: Sequence[Factor] = field(repr=False)
    """Other markets, which may stand in for one that has no prices."""
    value_at_risk: float
    value_at_risk_after: Callable[[Mapping[str, float]], float] = field(repr=False)
    """Given each market's log return or change."""

    def test(
        self, crises: Sequence[Crisis], moves: Mapping[str, float] | None = None, name: str = ""
    ) -> StressResult:
        """`moves`, called `name`, are simple returns or changes of held or watched markets."""
        losses = {crisis.name: self._crisis(crisis) for crisis in crises}
        return StressResult(
            self.market.symbol,
            self.day,
            self._move(name, moves) if moves else None,
            tuple(sorted(filter(None, losses.values()), key=lambda loss: loss.peak_to_trough_pnl)),
            tuple(crisis for crisis, loss in losses.items() if loss is None),
            self._stressed(),
            tuple(each.market.symbol for each in self.factors if each.is_stale(self.day)),
        )

    def _move(self, name: str, moves: Mapping[str, float]) -> MoveLoss:
        named = [factor for factor in self._others if factor.market.symbol in moves]
        if late := moves.keys() - {factor.market.symbol for factor in (*self.factors, *named)}:
            raise InputError(
                f"{min(late)} has too few prices by {self.day} to move {self.market.name} with; "
                "move another market"
            )
        returns = self._followers(named).given(moves)
        as_days = {symbol: np.array([move]) for symbol, move in returns.items()}
        parts = [
            PositionInMove(
                each.symbol,
                each.is_rate,
                returns[each.symbol],
                each.pnl(as_days).item(),
                implied=each.symbol not in moves,
                currency_pnl=(each.pnl(as_days) - replace(each, legs=()).pnl(as_days)).item(),
            )
            for each in self.holdings
        ]
        in_measure = {
            symbol: returns[symbol] if symbol in self._rates else math.log1p(returns[symbol])
            for symbol in self._needed
        }
        return MoveLoss(
            name,
            math.fsum(part.pnl for part in parts),
            self.value_at_risk,
            self.value_at_risk_after(in_measure),
            tuple(sorted(parts, key=lambda part: part.pnl)),
        )

    def _stressed(self) -> StressedRisk | None:
        if len(self._pnl) < STRESSED_DAYS:
            return None
        rolling = pd.Series(self._pnl).rolling(STRESSED_DAYS)
        floors = rolling.quantile(0.01).to_numpy()[STRESSED_DAYS - 1 :]
        # Many windows share their worst days, and so their VaR; the ES settles which is named.
        starts = np.flatnonzero(floors == floors.min())
        windows = sliding_window_view(self._pnl, STRESSED_DAYS)[starts]
        in_tail = windows <= np.quantile(windows, 0.025, axis=1, keepdims=True)
        tails = np.sort(windows * in_tail).sum(axis=1) / in_tail.sum(axis=1)
        rows = slice(starts[tails.argmin()], starts[tails.argmin()] + STRESSED_DAYS)
        implied = self._implied_in(rows)
        return StressedRisk(
            -float(floors.min()),
            -float(tails.min()),
            *self._dates(rows),
            tuple(each.symbol for each in self.holdings if implied.intersection(each.symbols)),
        )

    def _crisis(self, crisis: Crisis) -> CrisisLoss | None:
        days = self._history.days
        first = int(days.searchsorted(np.datetime64(crisis.start)))
        end = int(days.searchsorted(np.datetime64(crisis.end), "right"))
        if first == end:
            return None
        pnl = self._pnl[first:end]
        spells = [
            slice(first + spell.start, first + spell.stop)
            for spell in (_worst_run(pnl, 1), _worst_run(pnl, RISK_DAYS), _deepest_fall(pnl))
        ]
        day, ten_days, fall = spells
        returns, implied = list(map(self._returns_in, spells)), self._implied_in(slice(first, end))
        parts = [
            PositionInCrisis(
                each.symbol,
                float(each.pnl(returns[0]).sum()),
                float(each.pnl(returns[1]).sum()),
                float(each.pnl(returns[2]).sum()),
                implied=bool(implied.intersection(each.symbols)),
            )
            for each in self.holdings
        ]
        whole = self._whole_returns(fall)
        start, last = self._dates(slice(first, end))
        return CrisisLoss(
            crisis.name,
            crisis.title,
            start,
            last,
            max(start - crisis.start, crisis.end - last) > _LONGEST_HOLIDAY
            or crisis.end > self.day,
            self._dates(day)[0],
            float(self._pnl[day].sum()),
            *self._dates(ten_days),
            float(self._pnl[ten_days].sum()),
            *self._dates(fall),
            float(self._pnl[fall].sum()),
            math.fsum(each.pnl(whole) for each in self.holdings),
            tuple(sorted(parts, key=lambda part: part.peak_to_trough_pnl)),
        )

    def _dates(self, rows: slice) -> tuple[date, date]:
        days = self._history.days
        return days[rows.start].item(), days[max(rows.stop - 1, rows.start)].item()

    def _returns_in(self, rows: slice) -> dict[str, Array]:
        return dict(zip(self._needed, self._history.returns[rows].T, strict=False))

    def _whole_returns(self, rows: slice) -> dict[str, Array]:
        """A return is of the price's size, so growth depends on which side of zero it starts."""
        returns, first = self._history.returns[rows, : len(self.factors)], self._dates(rows)[0]
        before = [f.closes[: f.days.searchsorted(np.datetime64(first))][-1:] for f in self.factors]
        level = start = np.array([-1.0 if (close < 0).any() else 1.0 for close in before])
        for day in returns:
            level = level + np.abs(level) * day
        whole = np.where(
            np.isin(self._needed, list(self._rates)), returns.sum(axis=0), level - start
        )
        return dict(zip(self._needed, whole, strict=True))

    def _implied_in(self, rows: slice) -> set[str]:
        columns = np.flatnonzero(self._history.implied[rows].any(axis=0))
        return {self._needed[column] for column in columns}

    def _followers(self, guides: Sequence[Factor]) -> Followers:
        return Followers([*self.factors, *guides], {each.symbol for each in self.holdings})

    @cached_property
    def _needed(self) -> list[str]:
        return [factor.market.symbol for factor in self.factors]

    @cached_property
    def _rates(self) -> set[str]:
        return {each.market.symbol for each in self.factors if each.market.kind.is_additive}

    @property
    def _others(self) -> list[Factor]:
        """The watched markets that are not needed, and had a forecast by the positions' day."""
        own, day = set(self._needed), np.datetime64(self.day)
        return [
            factor
            for factor in self.watched
            if factor.market.symbol not in own and factor.days.searchsorted(day) >= FEWEST_DAYS
        ]

    @cached_property
    def _history(self) -> History:
        """The needed markets come first, and then the guides: the oldest, which reach furthest."""
        guides = [factor for factor in self._others if not factor.is_stale(self.day)]
        guides.sort(key=lambda factor: factor.days[0])
        return self._followers(guides[:_MOST_GUIDES]).history(self._needed)

    @cached_property
    def _pnl(self) -> Array:
        returns = self._returns_in(slice(None))
        return sum((each.pnl(returns) for each in self.holdings), np.zeros(len(self._history.days)))


def stress_of_book(book: Book, watched: Sequence[Factor] = ()) -> Stress:
    return Stress(
        book.market,
        book.day,
        book.holdings,
        book.panel.factors,
        watched,
        book.full_day_value_at_risk_99,
        lambda moves: book.after(moves).full_day_value_at_risk_99,
    )


def stress_of_market(
    market: Market, analysis: Analysis, exposure: Exposure, watched: Sequence[Factor] = ()
) -> Stress:
    """With no amount, of a position that gains 1 from a move of 1."""
    is_rate = market.kind is SeriesKind.RATE

    return Stress(
        market,
        analysis.last_day,
        [Holding(market.symbol, exposure.amount or (-0.01 if is_rate else 1.0), is_rate)],
        [factor_of(market, analysis)],
        watched,
        exposure.cost(next_day_risk(analysis, exposure, 0.99).value_at_risk),
        lambda moves: exposure.cost(
            imagine(analysis, exposure, [moves[market.symbol]])[0].value_at_risk_99
        ),
    )


def _worst_run(pnl: Array, length: int) -> slice:
    length = min(length, len(pnl))
    start = int(sliding_window_view(pnl, length).sum(axis=1).argmin())
    return slice(start, start + length)


def _deepest_fall(pnl: Array) -> slice:
    """The peak may be the close before the first day. Empty if no day lost."""
    total = np.append(0, pnl.cumsum())
    trough = int((total - np.maximum.accumulate(total)).argmin())
    return slice(trough - int(total[trough::-1].argmax()), trough)

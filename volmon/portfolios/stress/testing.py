"""A portfolio's or a market's position under a chosen move, through crises, and at its worst."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from volmon.analysis.daily import FEWEST_DAYS, Analysis
from volmon.arrays import Array
from volmon.errors import InputError
from volmon.market.catalogue import Crisis
from volmon.market.identity import Market
from volmon.portfolios.book import Book
from volmon.portfolios.factors import STILL, Factor, factor_of
from volmon.portfolios.model import held_markets
from volmon.portfolios.positions import Holding, NetPosition, Position
from volmon.portfolios.stress.crises import crisis_loss
from volmon.portfolios.stress.history import Followers, History
from volmon.portfolios.stress.results import (
    STRESSED_DAYS,
    MoveLoss,
    PositionInMove,
    StressedRisk,
    StressResult,
)
from volmon.risk.instruments import Exposure, sensitivities_of
from volmon.risk.outlook import imagine, next_day_risk

_MOST_GUIDES = 10


@dataclass(frozen=True, eq=False)
class Stress:
    """One portfolio, or one market's position."""

    market: Market
    day: date
    positions: Sequence[NetPosition] = field(repr=False)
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
        losses = {
            crisis.name: crisis_loss(crisis, self.positions, self.factors, self._history, self.day)
            for crisis in crises
        }
        return StressResult(
            self.market.symbol,
            self.day,
            self._move(name, moves) if moves else None,
            tuple(sorted(filter(None, losses.values()), key=lambda loss: loss.peak_to_trough_pnl)),
            tuple(crisis for crisis, loss in losses.items() if loss is None),
            self._stressed(),
            tuple(each.symbol for each in self.factors if each.is_stale(self.day)),
        )

    def _move(self, name: str, moves: Mapping[str, float]) -> MoveLoss:
        named = [factor for factor in self._others if factor.symbol in moves]
        if late := moves.keys() - {factor.symbol for factor in (*self.factors, *named)}:
            raise InputError(
                f"{min(late)} has too few prices by {self.day} to move {self.market.name} with; "
                "move another market"
            )
        returns = self._followers(named).given(moves)
        parts = [
            self._part(each, returns, moves) for each in self.positions if each.line.symbol != STILL
        ]
        in_measure = {
            f.symbol: float(f.market.kind.unit.move(returns[f.symbol])) for f in self.factors
        }
        return MoveLoss(
            name,
            math.fsum(part.pnl for part in parts),
            self.value_at_risk,
            self.value_at_risk_after(in_measure),
            tuple(sorted(parts, key=lambda part: part.pnl)),
        )

    def _part(
        self, position: NetPosition, returns: Mapping[str, float], chosen: Collection[str]
    ) -> PositionInMove:
        own, *rates = position.symbols
        pnl = float(position.pnl(returns))
        return PositionInMove(
            position.line.symbol,
            own in self._rates,
            returns[own],
            pnl,
            implied=own not in chosen,
            currency_pnl=pnl - float(position.pnl({own: returns[own]} | dict.fromkeys(rates, 0.0))),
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
        implied = self._history.implied_in(rows)
        days = self._history.days[rows]
        return StressedRisk(
            -float(floors.min()),
            -float(tails.min()),
            days[0].item(),
            days[-1].item(),
            tuple(
                each.line.symbol for each in self.positions if implied.intersection(each.symbols)
            ),
        )

    def _followers(self, guides: Sequence[Factor]) -> Followers:
        sizes, held = sensitivities_of(self.positions), held_markets(self.positions)
        return Followers([*self.factors, *guides], sizes, held)

    @cached_property
    def _rates(self) -> set[str]:
        return {each.symbol for each in self.factors if each.market.kind.is_additive}

    @property
    def _others(self) -> list[Factor]:
        """The watched markets that are not needed, and had a forecast by the positions' day."""
        own, day = {factor.symbol for factor in self.factors}, np.datetime64(self.day)
        return [
            factor
            for factor in self.watched
            if factor.symbol not in own and factor.days.searchsorted(day) >= FEWEST_DAYS
        ]

    @cached_property
    def _history(self) -> History:
        """The needed markets come first, and then the guides: the oldest, which reach furthest."""
        guides = [factor for factor in self._others if not factor.is_stale(self.day)]
        guides.sort(key=lambda factor: factor.days[0])
        return self._followers(guides[:_MOST_GUIDES]).history()

    @cached_property
    def _pnl(self) -> Array:
        returns = dict(zip(self._history.symbols, self._history.returns.T, strict=True))
        return sum(
            (each.pnl(returns) for each in self.positions), np.zeros(len(self._history.days))
        )


def stress_of_book(book: Book, watched: Sequence[Factor] = ()) -> Stress:
    return Stress(
        book.market,
        book.day,
        book.model.positions,
        book.panel.factors,
        watched,
        book.value_at_risk_99,
        lambda moves: book.model.after(moves).value_at_risk(),
    )


def stress_of_market(
    market: Market, analysis: Analysis, exposure: Exposure, watched: Sequence[Factor] = ()
) -> Stress:
    """With no amount, of a position that gains 1 from a move of 1."""
    holding = Holding(Position(market.symbol), replace(exposure, symbol=market.symbol))
    return Stress(
        market,
        analysis.last_day,
        [NetPosition((holding,))],
        [factor_of(market, analysis)],
        watched,
        exposure.cost(next_day_risk(analysis, exposure, 0.99).value_at_risk),
        lambda moves: exposure.cost(
            imagine(analysis, exposure, [moves[market.symbol]])[0].value_at_risk_99
        ),
    )

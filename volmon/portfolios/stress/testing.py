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
from volmon.portfolios.groups import grouped
from volmon.portfolios.model import held_markets
from volmon.portfolios.options.instrument import each_day
from volmon.portfolios.options.stress import in_chosen_move, of_markets
from volmon.portfolios.positions import Holding, NetPosition, Position, options_in
from volmon.portfolios.stress.crises import Groups, crisis_loss, group_losses
from volmon.portfolios.stress.history import Followers, History
from volmon.portfolios.stress.moves import Scenario, sizes_by_symbol
from volmon.portfolios.stress.results import (
    STRESSED_DAYS,
    CrisisLoss,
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
    groups: Groups = field(default_factory=dict, repr=False)
    nav: float | None = None
    _crises: dict[str, CrisisLoss | None] = field(default_factory=dict, init=False, repr=False)

    def test(self, crises: Sequence[Crisis], scenarios: Sequence[Scenario] = ()) -> StressResult:
        moves, untested = [], {}
        for scenario in scenarios:
            try:
                moves.append(self.under(scenario))
            except InputError as error:
                untested[scenario.name] = str(error)
        return StressResult(
            self.market.symbol,
            self.day,
            tuple(moves),
            self.through(crises),
            tuple(crisis.name for crisis in crises if self._crises[crisis.name] is None),
            self._stressed(),
            tuple(each.symbol for each in self.factors if each.is_stale(self.day)),
            untested,
            self.nav,
        )

    def through(self, crises: Sequence[Crisis]) -> tuple[CrisisLoss, ...]:
        """Those in which any market has a price, worst first."""
        for crisis in (each for each in crises if each.name not in self._crises):
            self._crises[crisis.name] = crisis_loss(
                crisis, self.positions, self.groups, self.factors, self._history, self.day
            )
        losses = filter(None, (self._crises[crisis.name] for crisis in crises))
        return tuple(sorted(losses, key=lambda loss: loss.peak_to_trough_pnl))

    def returns_under(self, scenario: Scenario) -> tuple[dict[str, float], dict[str, float]]:
        """Each market's move; and the same with the others still. Raises InputError."""
        moves = sizes_by_symbol(scenario.moves, [f.market for f in (*self.factors, *self.watched)])
        named = [factor for factor in self._others if factor.symbol in moves]
        if late := of_markets(moves).keys() - {factor.symbol for factor in (*self.factors, *named)}:
            raise InputError(
                f"{min(late)} has too few prices by {self.day} to move {self.market.name} with; "
                "move another market"
            )
        direct = dict.fromkeys((factor.symbol for factor in self.factors), 0.0) | moves
        options = options_in(line for each in self.positions for line in each.holdings)
        direct |= in_chosen_move(options, moves)
        if scenario.others == "still":
            return direct, direct
        returns = self._followers(named).given(of_markets(moves))
        return returns | in_chosen_move(options, moves, returns), direct

    def late_among(self, symbols: Collection[str]) -> list[str]:
        """Watched markets that lack the day's price, and so imply too much or too little."""
        return [f.symbol for f in self._others if f.symbol in symbols and f.is_absent(self.day)]

    def under(self, scenario: Scenario) -> MoveLoss:
        """Raises InputError."""
        returns, direct = self.returns_under(scenario)
        held = [each for each in self.positions if each.line.symbol != STILL]
        parts = [
            PositionInMove(
                each.line.label,
                (own := each.symbols[0]) in self._rates,
                returns[own],
                float(each.pnl(returns)),
                implied=returns[own] != direct[own],
                currency_pnl=float(each.currency_pnl(returns)),
            )
            for each in held
        ]
        in_measure = {
            f.symbol: float(f.market.kind.unit.move(returns[f.symbol])) for f in self.factors
        }
        return MoveLoss(
            scenario.name,
            math.fsum(part.pnl for part in parts),
            math.fsum(float(each.pnl(direct)) for each in held),
            self.value_at_risk,
            self.value_at_risk_after(returns | in_measure),
            tuple(sorted(parts, key=lambda part: -abs(part.pnl))),
            group_losses(self.groups, returns),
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
            tuple(each.line.label for each in self.positions if implied.intersection(each.symbols)),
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
        returns |= each_day(self._history.days)
        return sum(
            (each.pnl(returns) for each in self.positions), np.zeros(len(self._history.days))
        )


def stress_of_book(book: Book, watched: Sequence[Factor] = (), by: Sequence[str] = ()) -> Stress:
    """Its groups are `by` those columns, or else by its own."""
    return Stress(
        book.market,
        book.day,
        book.model.positions,
        book.panel.factors,
        watched,
        book.value_at_risk_99,
        lambda moves: book.model.after(moves).value_at_risk(),
        {
            column: grouped(book.model.holdings, column, book.currency)
            for column in by or book.columns
        },
        book.balance.nav,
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

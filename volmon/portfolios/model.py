"""Some positions on every past day: their P&L, its forecasts, and their risk now."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cached_property
from typing import Self

import numpy as np

from volmon.analysis.announced import Placed
from volmon.analysis.daily import Analysis
from volmon.analysis.evidence import gather_evidence
from volmon.analysis.moves import Moves
from volmon.analysis.settings import ModelSettings, Tail
from volmon.analysis.simulation import Losses
from volmon.arrays import Array
from volmon.errors import InputError
from volmon.portfolios.announced import placed_on
from volmon.portfolios.bounds import Bounds
from volmon.portfolios.factors import Factor
from volmon.portfolios.forecasting import BookFilter
from volmon.portfolios.options.instrument import Linear, Option, each_day
from volmon.portfolios.options.risk import OptionRisk
from volmon.portfolios.options.stress import moved
from volmon.portfolios.panel import MATERIAL_SHARE, Panel, align
from volmon.portfolios.positions import Holding, NetPosition, by_market, net_positions, options_in
from volmon.risk.instruments import Instrument, sensitivities_of
from volmon.text import some


@dataclass(frozen=True, eq=False)
class RiskModel:
    """The positions are at the same values on every day. Each figure waits until it is read."""

    holdings: tuple[Holding, ...]
    panel: Panel
    shocks_per_year: float

    @classmethod
    def of(
        cls,
        holdings: tuple[Holding, ...],
        factors: Mapping[str, Factor],
        shocks_per_year: float,
        also: Sequence[date] = (),
    ) -> Self:
        """`factors` may be more than are needed. Each of `also` gets a row. Raises InputError."""
        positions = by_market(holdings)
        sensitivities = sensitivities_of(positions)
        needed = [factors[symbol] for symbol in sensitivities]
        panel = align(needed, sensitivities, held_markets(positions), also)
        if len(panel.days) < 2:
            raise InputError("its markets have prices for only one day; give a longer history")
        _require_common_days(panel)
        return cls(holdings, panel, shocks_per_year)

    @cached_property
    def positions(self) -> tuple[NetPosition, ...]:
        return net_positions(self.holdings)

    @cached_property
    def linear(self) -> Self:
        """With each option replaced by its sensitivities."""
        holdings = (
            replace(each, instrument=Linear(option))
            if isinstance(option := each.instrument, Option)
            else each
            for each in self.holdings
        )
        return type(self)(tuple(holdings), self.panel, self.shocks_per_year)

    @cached_property
    def options(self) -> OptionRisk | None:
        """None without any."""
        if not options_in(self.holdings):
            return None
        return OptionRisk(self.panel, self.holdings, self.linear.forecaster, self.pnl)

    @cached_property
    def forecaster(self) -> BookFilter:
        return (
            self.options.forecaster
            if self.options
            else BookFilter(self.panel, self.pnl, self.bounds)
        )

    def returns_in(self, rows: slice) -> dict[str, Array]:
        """Each market's, and when they took place."""
        when = {key: days[rows] for key, days in each_day(self.panel.days).items()}
        return self.panel.returns_in(rows) | when

    @cached_property
    def bounds(self) -> Bounds:
        return Bounds(self.panel, by_market(self.holdings))

    @cached_property
    def standalone(self) -> list[float]:
        """Each position's own VaR."""
        is_same = len(self.bounds.positions) == len(self.positions)
        alone = (self.bounds if is_same else Bounds(self.panel, self.positions)).standalone
        return list(map(self.options.alone, self.positions, alone)) if self.options else alone

    @cached_property
    def pnl(self) -> Array:
        """NaN on a day with no real price."""
        returns, panel = self.returns_in(slice(None)), self.panel
        total = sum((each.pnl(returns) for each in self.positions), np.zeros(len(panel.days)))
        return np.where(panel.priced.any(axis=1), total, np.nan)

    @cached_property
    def analysis(self) -> Analysis:
        """Of the P&L, as any market's is of its returns."""
        panel, forecaster = self.panel, self.forecaster

        def moves(pnl: Array, notes: list[str] | str = "") -> Moves:
            # With one side of a hedge closed, or an announcement, a day is known to be wide.
            extra = np.maximum(forecaster.length - 1, 0)
            return Moves.of_pnl(
                panel.days, pnl, panel.next_day, _days_per_year(panel, self.holdings), extra, notes
            )

        return Analysis(
            moves(self.pnl, _notes(panel)).announcing(_announcements(panel), panel.coming),
            ModelSettings(),
            self.shocks_per_year,
            Tail.LOWER,
            gather_evidence(moves(np.where(panel.is_learnt, forecaster.as_if_open, np.nan))),
            forecaster,
            lead_day=None,
            full_days=forecaster.full_days,
        )

    @cached_property
    def simulated(self) -> dict[int, Losses]:
        """Its losses over so many days, kept as they are worked out."""
        return {}

    def value_at_risk(self, entry: int = -1) -> float:
        """The headline 99% VaR; by default, the next day's."""
        return self.analysis.headline[np.array([entry])].value_at_risk(0.99).item()

    def after(self, moves: Mapping[str, float]) -> Self:
        """After one more day, imagined, of these log returns or changes in each of its markets."""
        day = self.panel.next_day
        factors = {f.symbol: f.after(day, moves[f.symbol]) for f in self.panel.factors}
        return self.of(moved(self.holdings, day, moves), factors, self.shocks_per_year)

    def with_rows(self, days: Sequence[date]) -> Self:
        """With a row for each of these days too, on which its own markets may all be closed."""
        if np.isin(np.array(days, dtype="M8[D]"), self.panel.days).all():
            return self
        factors = {factor.symbol: factor for factor in self.panel.factors}
        return self.of(self.holdings, factors, self.shocks_per_year, days)


def held_markets(positions: Sequence[Instrument]) -> set[str]:
    """Those whose trading makes a day: not a currency that converts, nor a position of nothing."""
    held = [each for each in positions if any(each.sensitivities)]
    return {symbol for each in held or positions for symbol in each.symbols[:1]}


def _days_per_year(panel: Panel, holdings: Sequence[Holding]) -> Array:
    """Full days' worth of risk in a year: more than 252 as far as the risk trades at weekends."""
    bends = np.zeros(len(panel.factors))  # a hedged option's risk
    for each in options_in(holdings):
        bends[panel.columns[each.symbol]] += 100 * each.greeks.gamma
    risks = (np.abs(panel.sensitivities) + np.abs(bends) * panel.if_open[1:]) * panel.if_open[1:]
    own = np.array([factor.days_per_year for factor in panel.factors])
    total = risks.sum(axis=1)
    usual = np.full(len(total), own.min())
    return np.asarray(np.divide(risks @ own, total, out=usual, where=total > 0))


def _announcements(panel: Panel) -> tuple[Placed, ...]:
    """Those of the largest risks first."""
    risks = np.abs(panel.sensitivities) * panel.if_open[-1]
    held = [panel.factors[column] for column in np.argsort(-risks, kind="stable") if risks[column]]
    return placed_on(np.append(panel.days, panel.coming), held)


def _notes(panel: Panel) -> list[str]:
    notes, symbols = [""] * len(panel.days), np.array(list(panel.columns))
    for factor in (each for each in panel.factors if each.is_absent(panel.last_day)):
        sessions = factor.calendar.session_days(factor.last_priced + timedelta(1), panel.last_day)
        for row in np.flatnonzero(np.isin(panel.days, sessions)).tolist():
            notes[row] = f"no price for {factor.symbol}: unless it was closed, the P&L is estimated"
    for row in np.flatnonzero(panel.implied.any(axis=1)).tolist():
        names = some(symbols[panel.implied[row]].tolist())
        notes[row] = f"no price for {names}, so the P&L is estimated, with an implied move"
    for factor in panel.factors:
        doubted = np.array(list(factor.doubted_days), dtype="M8[D]")
        for row in panel.days.searchsorted(doubted).tolist():
            notes[row] = f"the price of {factor.symbol} is doubted, so the P&L is estimated"
    return notes


def _require_common_days(panel: Panel) -> None:
    risks = np.abs(panel.sensitivities) * panel.if_open[-1]
    matter = [
        factor
        for factor, risk in zip(panel.factors, risks, strict=True)
        if risk > MATERIAL_SHARE * math.fsum(risks) and not factor.stand_in
    ]
    ended = min(matter, key=lambda factor: factor.days[-1], default=None)
    began = max(matter, key=lambda factor: factor.days[0], default=None)
    if ended and began and ended.days[-1] <= began.days[0]:
        raise InputError(
            f"the markets have no days in common to learn from: {ended.symbol} ends on "
            f"{ended.days[-1]}, and {began.symbol} starts on {began.days[0]}; "
            "give prices that overlap"
        )

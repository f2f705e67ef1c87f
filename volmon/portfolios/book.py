"""A portfolio, analysed: today's positions over their whole history, and their risk now."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import date
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from volmon.analysis.daily import Analysis
from volmon.analysis.evidence import gather_evidence
from volmon.analysis.moves import Moves
from volmon.analysis.settings import DEFAULT_SHOCKS_PER_YEAR, ModelSettings, Tail
from volmon.arrays import Array
from volmon.errors import InputError
from volmon.json_types import json_ready
from volmon.market.identity import Market
from volmon.market.kinds import SeriesKind
from volmon.portfolios.attribution import Attribution, PairRisk, PositionRisk, RiskChange
from volmon.portfolios.correlations import Correlations
from volmon.portfolios.factors import Factor
from volmon.portfolios.model import BookFilter, build_up, with_unseen
from volmon.portfolios.panel import Panel, align
from volmon.portfolios.positions import Holding, Portfolio, symbols_of, value_positions
from volmon.prices.checks.spacing import days_per_year
from volmon.risk.instruments import Exposure
from volmon.risk.outlook import Outlook, outlook
from volmon.text import some

# Among more markets than this, correlations are given for those that hold the most risk.
MOST_CORRELATED = 500
_FIRST_COLUMNS = [
    "pnl",
    "forecast_volatility",
    "value_at_risk_99",
    "expected_shortfall_975",
    "log_score",
    "pit",
    "shock",
]


@dataclass(frozen=True, eq=False)
class Book:
    """Amounts are in the portfolio's currency, and risk is the next trading day's.

    Each figure is worked out when it is first read.
    """

    market: Market
    currency: str | None
    holdings: tuple[Holding, ...] = field(repr=False)
    panel: Panel = field(repr=False)
    analysis: Analysis = field(repr=False)
    """Of the P&L, as any market's is of its returns."""
    if_open: float = field(repr=False)
    """The next day's risk with every market open, as a multiple of its risk as it is."""
    pnl_as_held: Mapping[str, float] | None = field(default=None, repr=False)
    """The latest day's, by symbol in capitals, where a track record says what was then held."""

    @property
    def day(self) -> date:
        return self.panel.last_day

    @property
    def next_day(self) -> date:
        return self.panel.next_day

    @property
    def table(self) -> pd.DataFrame:
        """The daily table, in money."""
        return daily_table(self.analysis)

    @cached_property
    def outlook(self) -> Outlook:
        return outlook(self.analysis, Exposure(SeriesKind.PORTFOLIO))

    @cached_property
    def value_at_risk_99(self) -> float:
        return self.analysis.forecasts[-1:].value_at_risk(0.99).item()

    @property
    def full_day_value_at_risk_99(self) -> float:
        """As if no market were closed next day, nor catching up after a holiday."""
        return self.if_open * self.value_at_risk_99

    @cached_property
    def expected_shortfall_975(self) -> float:
        return self.analysis.forecasts[-1:].expected_shortfall(0.975).item()

    @property
    def ten_day_value_at_risk_99(self) -> float:
        return self.outlook.horizon.ten_day_value_at_risk_99

    @property
    def ten_day_expected_shortfall_975(self) -> float:
        return self.outlook.horizon.ten_day_expected_shortfall_975

    @cached_property
    def positions(self) -> tuple[PositionRisk, ...]:
        todays, as_held = self._attribution.positions(), self.pnl_as_held
        if as_held is None:
            return todays
        return tuple(replace(each, pnl=as_held.get(each.symbol.upper(), 0.0)) for each in todays)

    @property
    def provisional(self) -> bool:
        return any(factor.provisional for factor in self.panel.factors)

    @property
    def undiversified_value_at_risk_99(self) -> float:
        """The sum of the positions' stand-alone VaRs."""
        return math.fsum(position.standalone_value_at_risk_99 for position in self.positions)

    @property
    def diversification(self) -> float:
        """What holding the positions together saves of that sum."""
        return self.undiversified_value_at_risk_99 - self.value_at_risk_99

    @cached_property
    def change(self) -> RiskChange:
        """Since the day before, had the positions been the same."""
        return self._attribution.change(self.analysis.forecasts[-2:-1].value_at_risk(0.99).item())

    @property
    def correlations(self) -> pd.DataFrame:
        """Among the positions' markets and currencies, adjusted for closing hours."""
        return self._correlations.now

    def correlation_history(self, pairs: Sequence[tuple[str, str]]) -> pd.DataFrame:
        """By date, with a column for each pair of symbols in `correlations`."""
        return self._correlations.history(pairs)

    @cached_property
    def riskier_pairs(self) -> tuple[PairRisk, ...]:
        return self._attribution.pairs(self._correlations)

    @property
    def sensitivities(self) -> Array:
        """The gain for each unit of a small return in each of the panel's factors."""
        return _sensitivities(self.panel, self.holdings)

    def pnl_by_position(self, returns: Mapping[str, Array]) -> Array:
        """With axes (day, position), given each market's simple returns or a rate's changes."""
        return np.column_stack([holding.pnl(returns) for holding in self.holdings])

    def after(self, moves: Mapping[str, float]) -> "Book":
        """After one more day, imagined, of these log returns or changes in each of its markets."""
        factors = [f.after(self.next_day, moves[f.market.symbol]) for f in self.panel.factors]
        return analyze_holdings(
            self.market, self.currency, self.holdings, factors, self.analysis.shocks_per_year
        )

    def as_dict(
        self, latest: Outlook | None = None, change: RiskChange | None = None
    ) -> dict[str, Any]:
        """Everything about the next day, ready for JSON. A monitor gives its record's figures."""
        latest, change = latest or self.outlook, change or self.change
        as_any_series = latest.as_dict()
        del as_any_series["close"]
        figures = {
            "name": self.market.name,
            "currency": self.currency,
            "date": self.day,
            "next_date": self.next_day,
            "value_at_risk_99": self.value_at_risk_99,
            "expected_shortfall_975": self.expected_shortfall_975,
            "ten_day_value_at_risk_99": latest.horizon.ten_day_value_at_risk_99,
            "ten_day_expected_shortfall_975": latest.horizon.ten_day_expected_shortfall_975,
            "undiversified_value_at_risk_99": self.undiversified_value_at_risk_99,
            "diversification": self.diversification,
            "change": asdict(change) | {"total": change.total},
            "positions": self.positions,
            "riskier_pairs": self.riskier_pairs,
            **as_any_series,
            "provisional": self.provisional,
        }
        correlations = {"correlations": self.correlations.to_dict()}
        return {name: json_ready(value) for name, value in figures.items()} | correlations

    @cached_property
    def _attribution(self) -> Attribution:
        return Attribution(
            self.panel,
            self.holdings,
            self.sensitivities,
            self.value_at_risk_99,
            self.expected_shortfall_975,
        )

    @cached_property
    def _correlations(self) -> Correlations:
        risk = np.abs(self._attribution.sensitivities * self.panel.if_open[-1])
        kept = np.sort(np.argsort(-risk, kind="stable")[:MOST_CORRELATED])
        return Correlations(self.panel, [self.panel.factors[i].market.symbol for i in kept])


def analyze_portfolio(
    portfolio: Portfolio,
    factors: Mapping[str, Factor],
    shocks_per_year: float = DEFAULT_SHOCKS_PER_YEAR,
) -> Book:
    """Raises InputError."""
    holdings = holdings_of(portfolio, factors)
    return analyze_holdings(
        portfolio.market, portfolio.currency, holdings, factors.values(), shocks_per_year
    )


def holdings_of(portfolio: Portfolio, factors: Mapping[str, Factor]) -> tuple[Holding, ...]:
    """The positions, valued at the latest closes."""
    day = max(factors[position.symbol].days[-1] for position in portfolio.positions).item()
    markets = {symbol: factors[symbol].market for symbol in portfolio.symbols}
    closes = {symbol: factors[symbol].through(day).last_close for symbol in portfolio.symbols}
    return value_positions(portfolio, markets, closes)


def analyze_holdings(
    market: Market,
    currency: str | None,
    holdings: tuple[Holding, ...],
    factors: Iterable[Factor],
    shocks_per_year: float,
    also: Sequence[date] = (),
) -> Book:
    """`factors` may hold more than are needed. Each of `also` gets a row. Raises InputError."""
    by_symbol = {factor.market.symbol: factor for factor in factors}
    needed = symbols_of(holdings)
    held = {holding.symbol for holding in holdings if holding.value or holding.unhedged}
    panel = align([by_symbol[symbol] for symbol in needed], held or needed, also)
    _require_common_days(panel)

    sensitivities = _sensitivities(panel, holdings)
    pnl = np.where(panel.priced.any(axis=1), total_pnl(panel, holdings), np.nan)
    built = build_up(panel, sensitivities)
    observed = np.where(built.is_idle[:-1], np.nan, with_unseen(panel, sensitivities, pnl))
    moves = _as_moves(panel, pnl, np.maximum(built.share**2 - 1, 0))
    evidence = gather_evidence(with_pnl(moves, observed / built.share[:-1]))
    forecaster = BookFilter(evidence, observed, built)
    analysis = Analysis(
        moves, ModelSettings(), shocks_per_year, Tail.LOWER, evidence, forecaster, lead_day=None
    )
    return Book(market, currency, holdings, panel, analysis, forecaster.if_open)


def total_pnl(panel: Panel, holdings: Iterable[Holding]) -> Array:
    returns = dict(zip(panel.columns, panel.returns.T, strict=True))
    return sum((holding.pnl(returns) for holding in holdings), np.zeros(len(panel.days)))


def daily_table(analysis: Analysis) -> pd.DataFrame:
    """A portfolio's analysis, under its published headings."""
    table = analysis.table.rename(columns={"log_return": "pnl"})
    return table[[*_FIRST_COLUMNS, *table.columns.drop(_FIRST_COLUMNS)]]


def _sensitivities(panel: Panel, holdings: Iterable[Holding]) -> Array:
    columns = panel.columns
    total = np.zeros(len(columns))
    for holding in holdings:
        np.add.at(total, [columns[symbol] for symbol in holding.symbols], holding.sensitivities)
    return total


def _require_common_days(panel: Panel) -> None:
    if panel.priced.all(axis=1).any():
        return
    ended = min(panel.factors, key=lambda factor: factor.days[-1])
    began = max(panel.factors, key=lambda factor: factor.days[0])
    raise InputError(
        f"the markets have no days in common to learn from: {ended.market.symbol} ends on "
        f"{ended.days[-1]}, and {began.market.symbol} starts on {began.days[0]}; "
        "give prices that overlap"
    )


def _as_moves(panel: Panel, pnl: Array, extra: Array) -> Moves:
    notes = np.full(len(pnl), "", dtype=object)
    symbols = np.array(list(panel.columns))
    for row in np.flatnonzero(panel.implied.any(axis=1)):
        names = some(symbols[panel.implied[row]].tolist())
        notes[row] = f"no price for {names}, so the P&L includes an implied move"
    return Moves.of_pnl(
        panel.days, pnl, panel.next_day, days_per_year(panel.days, None), extra, notes.tolist()
    )


def with_pnl(bars: Moves, pnl: Array) -> Moves:
    frame = bars.frame.assign(log_return=pnl, up=pnl.clip(min=0), down=pnl.clip(max=0))
    return replace(bars, frame=frame)

"""A portfolio as it is published. Every command, page, email and export reads its figures here."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import date
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from volmon.analysis.daily import Analysis
from volmon.json_types import json_ready
from volmon.market.identity import Market
from volmon.portfolios.attribution import Attribution, PairRisk, PositionRisk, RiskChange, gains_on
from volmon.portfolios.benchmark import AgainstBenchmark, Benchmark, Comparison
from volmon.portfolios.correlations import Correlations
from volmon.portfolios.factors import STILL, Factor, still_factor
from volmon.portfolios.groups import Group, grouped, groups_of, is_in, unknown_column
from volmon.portfolios.horizon import HorizonRisk, book_horizon, risk_over
from volmon.portfolios.model import RiskModel, held_markets
from volmon.portfolios.options.implied import (
    OptionFigures,
    Settlement,
    option_figures,
    settlements,
    total_greeks,
)
from volmon.portfolios.options.pricing import Greeks
from volmon.portfolios.panel import Panel, business_days, business_week
from volmon.portfolios.positions import (
    Balance,
    Portfolio,
    Position,
    balance_of,
    gross_value,
    held_through,
    options_in,
    value_positions,
)
from volmon.portfolios.questions import Questions, Where
from volmon.portfolios.rates import RateRisk, rate_risk
from volmon.portfolios.record.published import RecordedAnalysis, RecordedDay, Revalued
from volmon.portfolios.trading import Trade, traded_keys, trades_between
from volmon.risk.ahead import Coming
from volmon.risk.instruments import IN_MONEY
from volmon.risk.outlook import Outlook, outlook
from volmon.risk.published import published_table

# Among more markets than this, correlations are given for those that hold the most risk.
MOST_CORRELATED = 500
_OF_NAV = (
    "annualized_volatility",
    "value_at_risk_99",
    "expected_shortfall_975",
    "ten_day_value_at_risk_99",
    "ten_day_expected_shortfall_975",
)


@dataclass(frozen=True, eq=False)
class Asked:
    """Some questions, and the markets beyond its own that a book needs to answer them."""

    questions: Questions = field(default_factory=Questions)
    benchmark: Benchmark | None = None
    no_benchmark: str = ""
    """Why the one that was asked for cannot be had."""
    watched: Sequence[Factor] = ()


@dataclass(frozen=True, eq=False)
class Book:
    """Amounts are in the portfolio's currency. Risk is for a day on which every position trades.

    Each figure is worked out when it is first read.
    """

    portfolio: Portfolio = field(repr=False)
    factors: Mapping[str, Factor] = field(repr=False)
    model: RiskModel = field(repr=False)
    """Of today's positions."""
    held: RiskModel = field(repr=False)
    """Of the positions that were held through the latest day, as it began."""
    analysis: Analysis = field(repr=False)
    """The track record, and before it today's positions."""
    held_through: Callable[[date], RiskModel | None] = field(default=lambda _: None, repr=False)
    """Of the positions that were held through a watched day."""
    asked: Asked = field(default_factory=Asked, repr=False)
    revalued: Callable[[date], Revalued | None] = field(default=lambda _: None, repr=False)
    """A watched day, with no model. It may read the store."""

    @property
    def market(self) -> Market:
        return self.portfolio.market

    @property
    def currency(self) -> str | None:
        return self.portfolio.currency

    @cached_property
    def balance(self) -> Balance:
        """Its `nav`, `cash`, `gross_exposure` and `net_exposure`."""
        return balance_of(self.portfolio, self.factors, self.day)

    @property
    def nav_before(self) -> float | None:
        """As the latest day began, which its P&L is a share of."""
        return next((each.forecast.nav for each in self._recorded[-1:]), None) or self.balance.nav

    @property
    def is_watched(self) -> bool:
        return isinstance(self.analysis, RecordedAnalysis) and self.analysis.is_watched

    @property
    def panel(self) -> Panel:
        return self.model.panel

    @property
    def day(self) -> date:
        return self.panel.last_day

    @property
    def next_day(self) -> date:
        return self.panel.next_day

    @property
    def table(self) -> pd.DataFrame:
        """The daily table, in money."""
        return published_table(self.analysis, IN_MONEY)

    @cached_property
    def outlook(self) -> Outlook:
        return replace(
            outlook(self.analysis, IN_MONEY),
            simulation=partial(book_horizon, self.model),
            look_ahead=lambda: self._attribution.announcements(),
        )

    @property
    def value_at_risk_99(self) -> float:
        return self.outlook.value_at_risk_99

    @property
    def expected_shortfall_975(self) -> float:
        return self.outlook.expected_shortfall_975

    @property
    def ten_day_value_at_risk_99(self) -> float:
        return self.outlook.horizon.ten_day_value_at_risk_99

    @property
    def ten_day_expected_shortfall_975(self) -> float:
        return self.outlook.horizon.ten_day_expected_shortfall_975

    @cached_property
    def positions(self) -> tuple[PositionRisk, ...]:
        """Each market's lines added up. One that was sold since the day began has only its P&L."""
        return tuple(p for p in self._attribution.positions(self.held) if p.symbol != STILL)

    def positions_on(self, day: date) -> tuple[PositionRisk, ...]:
        """With their P&L on a watched day. Nothing if that cannot be worked out."""
        if day == self.day:
            return self.positions
        held = self.held_through(day)
        return gains_on(held, day) if held else ()

    def was_resized_for(self, day: date) -> bool:
        """Whether that day's VaR was issued for other positions than proved to be held."""
        issued = next((each.forecast for each in self._recorded if each.day == day), None)
        held = self._held_on(day)
        if issued is None or held is None:
            return False
        return not math.isclose(issued.gross_value, gross_value(held.holdings), rel_tol=0.05)

    def pnl_on(self, day: date) -> float:
        """Of the latest day or a watched one; else NaN."""
        held = self._held_on(day)
        return math.fsum(each.pnl for each in gains_on(held, day)) if held else math.nan

    @cached_property
    def options(self) -> tuple[OptionFigures, ...]:
        """Each one's greeks, and its implied volatility beside the forecast."""
        return option_figures(self.model.positions, self.factors)

    @property
    def greeks(self) -> Greeks:
        """Of its options together."""
        return total_greeks(options_in(self.model.holdings))

    @property
    def settlements(self) -> tuple[Settlement, ...]:
        """Of the options that have expired, and are still listed."""
        return settlements(self.portfolio, self.factors, self.day)

    @property
    def provisional(self) -> bool:
        return any(factor.provisional for factor in self.panel.factors)

    @property
    def undiversified_value_at_risk_99(self) -> float:
        """The sum of the positions' stand-alone VaRs."""
        return math.fsum(self.model.standalone)

    @property
    def unknown_risk(self) -> float:
        """The same sum, over the positions that lack a trusted price."""
        factors = self.panel.factors
        unknown = {each.symbol for each in factors if each.is_failing or each.is_absent(self.day)}
        alone = zip(self.model.positions, self.model.standalone, strict=True)
        return math.fsum(risk for each, risk in alone if unknown.intersection(each.symbols))

    @property
    def diversification(self) -> float:
        """What holding the positions together saves of that sum."""
        saving = self.undiversified_value_at_risk_99 - self.value_at_risk_99
        return saving if saving > 1e-9 * self.value_at_risk_99 else 0.0

    @cached_property
    def change(self) -> RiskChange:
        """Since the VaR of the evening before. A value that moves with its price is no trade."""
        before = self.analysis.headline[-2:-1].value_at_risk(0.99).item()
        has_traded = traded_keys(self.held, self.model)
        traded = self.model.value_at_risk(-2) - self.held.value_at_risk(-2) if has_traded else 0
        return self._attribution.change(before, float(traded))

    @cached_property
    def trades(self) -> tuple[Trade, ...]:
        """Since the latest day began. Their parts add up to `change.positions`."""
        return trades_between(self.held, self.model, self.change.positions)

    @property
    def columns(self) -> list[str]:
        """Those that it is grouped `by`, and has."""
        return [by for by in self.asked.questions.by if not unknown_column(self.portfolio, [by])]

    @cached_property
    def breakdowns(self) -> list[str]:
        """Its `columns`, and then currency and type where there is more than one."""
        asked, holdings = {by.strip().casefold() for by in self.columns}, self.model.holdings
        others = (by for by in ("currency", "type") if by not in asked)
        return self.columns + [by for by in others if len(grouped(holdings, by, self.currency)) > 1]

    @cached_property
    def groups(self) -> tuple[Group, ...]:
        return tuple(group for column in self.columns for group in self.by(column))

    def by(self, column: str) -> list[Group]:
        return groups_of(column, self.currency, self._attribution, self.held)

    @property
    def horizon(self) -> HorizonRisk | None:
        return risk_over(self.model, days) if (days := self.asked.questions.horizon) else None

    @property
    def benchmark(self) -> AgainstBenchmark | None:
        return self.against_benchmark(None)

    def against_benchmark(self, days: int | None) -> AgainstBenchmark | None:
        """By default over its own horizon."""
        days = days or self.asked.questions.horizon or 1
        return self._comparison.over(days) if self._comparison else None

    @property
    def no_benchmark(self) -> str:
        """Why there is none, if one was asked for."""
        if (benchmark := self.asked.benchmark) is None:
            return self.asked.no_benchmark
        if self.is_benchmark_late:
            return f"its benchmark {benchmark.own.symbol} has no price for {self.day} yet"
        return "" if self.balance.size else "it has no NAV to put in its benchmark"

    @property
    def is_benchmark_late(self) -> bool:
        """A VaR from before the day's move cannot be set beside one from after it."""
        return bool(self.asked.benchmark and self.asked.benchmark.own.is_absent(self.day))

    @cached_property
    def rate_risk(self) -> RateRisk | None:
        return rate_risk(self.model, self.asked.watched)

    def with_lines(self, lines: Iterable[Position]) -> "Book":
        """Other lines in the same markets, with the same NAV and no past."""
        portfolio = replace(self.portfolio, positions=tuple(lines), nav=self.balance.nav)
        factors = self.factors
        if STILL in portfolio.factor_symbols:
            factors = {s: factors[s] for s in portfolio.symbols} | {STILL: still_factor(self.day)}
        holdings = value_positions(portfolio, factors, self.day)
        model = RiskModel.of(holdings, factors, self.model.shocks_per_year, [self.day])
        return Book(portfolio, factors, model, model, model.analysis, asked=self.asked)

    def lacks(self, where: Where) -> str:
        """Why a group has no line, unless it has one or has just sold them all."""
        if any(is_in(line, where, self.currency) for line in self.portfolio.positions):
            return ""
        before = {h.key for h in self.held.holdings if is_in(h.line, where, self.currency)}
        if before and not before & {each.key for each in self.model.holdings}:
            return ""
        no_line = f"no position has {' and '.join(map(' '.join, where))}"
        return unknown_column(self.portfolio, dict(where)) or no_line

    def part(self, where: Where) -> "Book":
        """One group as a book of its own, which may hold nothing."""

        def kept(model: RiskModel) -> RiskModel:
            own = (each for each in model.holdings if is_in(each.line, where, self.currency))
            return replace(model, holdings=tuple(own))

        lines = [line for line in self.portfolio.positions if is_in(line, where, self.currency)]
        return replace(
            self.with_lines(lines),
            held=kept(self.held),
            held_through=lambda day: (model := self.held_through(day)) and kept(model),
        )

    @property
    def announcements(self) -> tuple[Coming, ...]:
        """Those of the next five business days."""
        return self.outlook.announcements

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

    def as_dict(self) -> dict[str, Any]:
        """Everything about the next day, ready for JSON."""
        figures: dict[str, Any] = {
            "name": self.market.name,
            "currency": self.currency,
            "date": self.day,
            "next_date": self.next_day,
            **self.balance._asdict(),
            **{name: loss for name, (loss, _) in self.outlook.losses.items()},
            "undiversified_value_at_risk_99": self.undiversified_value_at_risk_99,
            "diversification": self.diversification,
            "change": asdict(self.change) | {"total": self.change.total, "trades": self.trades},
            "positions": self.positions,
            "riskier_pairs": self.riskier_pairs,
            **self.outlook.as_dict(),
            "provisional": self.provisional,
            "dv01": self.rate_risk.dv01 if self.rate_risk else None,
            "estimated_dv01": self.rate_risk.estimated if self.rate_risk else {},
        }
        if nav := self.balance.nav:
            figures["of_nav"] = {name: figures[name] / nav for name in _OF_NAV}
            figures["of_nav"]["pnl"] = figures["pnl"] / (self.nav_before or nav)
        answers = {"groups": self.groups, "horizon": self.horizon, "benchmark": self.benchmark}
        figures |= {name: answer for name, answer in answers.items() if answer}
        if self.portfolio.has_options:
            greeks = self.greeks._asdict()
            figures |= {"options": self.options, "greeks": greeks, "expired": self.settlements}
        correlations = {"correlations": self.correlations.to_dict()}
        return {name: json_ready(value) for name, value in figures.items()} | correlations

    def _held_on(self, day: date) -> RiskModel | None:
        return self.held if day == self.day else self.held_through(day)

    @property
    def _recorded(self) -> Sequence[RecordedDay]:
        return self.analysis.recorded if isinstance(self.analysis, RecordedAnalysis) else ()

    @cached_property
    def _comparison(self) -> Comparison | None:
        if self.asked.benchmark is None or self.no_benchmark:
            return None
        return self.asked.benchmark.beside(self.model, self.balance.size)

    @cached_property
    def _attribution(self) -> Attribution:
        return Attribution(self.model, self.value_at_risk_99, self.expected_shortfall_975)

    @cached_property
    def _correlations(self) -> Correlations:
        risk = np.abs(self.panel.sensitivities * self.panel.if_open[-1])
        kept = np.sort(np.argsort(-risk, kind="stable")[:MOST_CORRELATED])
        return Correlations(self.panel, [self.panel.factors[i].symbol for i in kept])


def last_whole_day(factors: Iterable[Factor]) -> date:
    """The last on which every market is in or overdue: Tokyo's close does not end New York's."""
    return min(factor.complete_through() for factor in factors)


def latest_day(portfolio: Portfolio, factors: Mapping[str, Factor], through: date) -> date:
    """Its last business day by then."""
    instruments = [each.instrument for each in value_positions(portfolio, factors, through)]
    markets = [factors[symbol].through(through) for symbol in held_markets(instruments)]
    day: date = business_days(markets, business_week(markets))[-1].item()
    return day


def unwatched_book(
    portfolio: Portfolio, factors: Mapping[str, Factor], shocks_per_year: float, asked: Asked
) -> Book:
    """As if the positions had been held through the latest day. Raises InputError."""
    through, dates = last_whole_day(factors.values()), portfolio.days
    known = {symbol: factor.through(through) for symbol, factor in factors.items()}
    day = latest_day(portfolio, known, through)
    portfolio = portfolio.quoted(lambda _: max((d for d in dates if d <= day), default=day))
    holdings = value_positions(portfolio, known, day)
    held = todays = RiskModel.of(holdings, known, shocks_per_year)
    eve = todays.panel.days[-2].item()
    if (before := held_through(portfolio, known, eve, day)) != holdings:
        held = RiskModel.of(before, known, shocks_per_year)
    latest = RecordedDay.of(held, len(held.panel.days) - 1, balance_of(portfolio, known, eve).nav)
    nav = balance_of(portfolio, known, todays.panel.last_day).nav
    analysis = RecordedAnalysis.of(todays, [latest], nav, is_watched=False)
    return Book(portfolio, known, todays, held, analysis, asked=asked)

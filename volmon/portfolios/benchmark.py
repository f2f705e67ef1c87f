"""A portfolio beside its benchmark."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from volmon.portfolios.correlations import Correlations
from volmon.portfolios.factors import Factor
from volmon.portfolios.horizon import risk_over
from volmon.portfolios.implied import typical_moves
from volmon.portfolios.model import RiskModel
from volmon.portfolios.panel import align
from volmon.portfolios.positions import Portfolio, value_positions
from volmon.risk.instruments import sensitivities_of


@dataclass(frozen=True)
class AgainstBenchmark:
    symbol: str
    beta: float
    tracking_error: float
    """Annualized, as a fraction."""
    relative_value_at_risk: float
    """The portfolio's 99% VaR over the benchmark's."""
    value_at_risk_99: float
    """The benchmark's, at the portfolio's size."""
    days: int
    """The horizon of those two."""


@dataclass(frozen=True, eq=False)
class Benchmark:
    """As much of one market as the portfolio is worth, with its currency's risk."""

    portfolio: Portfolio
    factors: Mapping[str, Factor]

    @property
    def own(self) -> Factor:
        return self.factors[self.portfolio.positions[0].symbol]

    def beside(self, model: RiskModel, size: float) -> "Comparison":
        day, (line,) = model.panel.last_day, self.portfolio.positions
        known = {symbol: factor.through(day) for symbol, factor in self.factors.items()}
        sized = replace(self.portfolio, positions=(replace(line, value=size),))
        holdings = value_positions(sized, known, day)
        return Comparison(model, RiskModel.of(holdings, known, model.shocks_per_year, [day]), size)


@dataclass(frozen=True, eq=False)
class Comparison:
    own: RiskModel
    reference: RiskModel
    size: float

    def over(self, days: int) -> AgainstBenchmark:
        own, reference = (risk_over(m, days).value_at_risk_99 for m in (self.own, self.reference))
        symbol = self.reference.holdings[0].line.symbol
        return AgainstBenchmark(symbol, *self._beta_and_error, own / reference, reference, days)

    @cached_property
    def _beta_and_error(self) -> tuple[float, float]:
        """As a move is implied: by correlations adjusted for closing hours, and recent sizes."""
        models = (self.own, self.reference)
        factors = {each.symbol: each for model in models for each in model.panel.factors}
        sizes = [sensitivities_of(model.positions) for model in models]
        amounts = np.array([[each.get(symbol, 0.0) for symbol in factors] for each in sizes])
        gross, day = np.abs(amounts).sum(axis=0), self.own.panel.last_day
        held = [symbol for symbol, size in zip(factors, gross, strict=True) if size]
        panel = align(list(factors.values()), dict(zip(factors, gross, strict=True)), held, [day])
        typical = typical_moves(panel.factors, day)
        own, reference = amounts * typical * (gross @ panel.if_open[-1]) / (gross @ typical)
        correlation = Correlations(panel, list(factors)).adjusted
        beta = own @ correlation @ reference / (reference @ correlation @ reference)
        variance = max((own - reference) @ correlation @ (own - reference), 0.0)
        days_per_year = self.own.analysis.moves.days_per_year[-1]
        return float(beta), math.sqrt(variance * days_per_year) / self.size

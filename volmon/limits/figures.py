"""The figure that a limit judges, from some positions as they stand: today's, cut or traded."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from volmon.errors import InputError
from volmon.limits.settings import Limit, Measure
from volmon.market.catalogue import Catalogue
from volmon.market.symbols import BySymbol
from volmon.portfolios.book import Book
from volmon.portfolios.factors import Factor
from volmon.portfolios.horizon import risk_over
from volmon.portfolios.stress.moves import Scenario
from volmon.portfolios.stress.testing import Stress, stress_of_book


@dataclass(frozen=True)
class Figure:
    cost: float = math.nan
    missing: str = ""
    """Why there is none."""
    is_awaited: bool = False
    """That is a late price, which has an alert of its own."""
    stress: str = ""
    """Words for the crisis or scenario behind a stress loss."""
    parts: Sequence[tuple[str, float]] = ()
    """Each position's part of that loss, by symbol."""


@dataclass(frozen=True, eq=False)
class Trials:
    """What a stress loss may be measured under."""

    catalogue: Catalogue
    scenarios: Sequence[Scenario]
    watched: Sequence[Factor] = field(repr=False)

    def of_book(self, limit: Limit, book: Book, stress: Stress | None = None) -> Figure:
        """Of a standing limit. `stress` is the book's own, if that is at hand."""
        model, days = book.model, limit.horizon or 1
        match limit.measure:
            case Measure.VALUE_AT_RISK:
                return Figure(risk_over(model, days).value_at_risk_99)
            case Measure.EXPECTED_SHORTFALL:
                return Figure(risk_over(model, days).expected_shortfall_975)
            case Measure.VOLATILITY:
                return Figure(model.analysis.next_volatility.estimate)
            case Measure.RELATIVE_VALUE_AT_RISK:
                if against := book.against_benchmark(limit.horizon):
                    return Figure(against.relative_value_at_risk)
                missing = book.no_benchmark or "it has no benchmark"
                return Figure(missing=missing, is_awaited=book.is_benchmark_late)
            case _:
                return self.of_stress(limit, stress or stress_of_book(book, self.watched))

    def of_stress(self, limit: Limit, stress: Stress) -> Figure:
        if scenario := self._saved.get(limit.scenario):
            try:
                returns, direct = stress.returns_under(scenario)
            except InputError as error:
                return Figure(missing=str(error))
            if scenario.others == "implied" and (late := stress.late_among(direct)):
                return Figure(
                    missing=f"{late[0]} has no price for {stress.day} yet", is_awaited=True
                )
            parts = [(each.line.label, -float(each.pnl(returns))) for each in stress.positions]
            cost = math.fsum(loss for _, loss in parts)
            return Figure(cost, stress=f"under {scenario.name}", parts=parts)
        named = limit.scenario and self.catalogue.crisis(limit.scenario)
        for worst in stress.through([named] if named else self.catalogue.crises):
            words = f"from peak to trough of {worst.title}{'' if named else ', the worst crisis'}"
            if worst.is_mostly_implied:
                words += ", for which most moves are implied"
            parts = [(each.symbol, -each.peak_to_trough_pnl) for each in worst.positions]
            return Figure(-worst.peak_to_trough_pnl, stress=words, parts=parts)
        return Figure(missing=f"it has no prices in {limit.scenario or 'any crisis'}")

    @cached_property
    def _saved(self) -> BySymbol[Scenario]:
        return BySymbol({each.name: each for each in self.scenarios})

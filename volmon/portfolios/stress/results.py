"""What a stress test finds. Amounts are in money, crises worst first, and parts largest first."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

from volmon.json_types import json_ready

STRESSED_DAYS = 250


@dataclass(frozen=True)
class PositionInCrisis:
    """Its parts of the whole's worst spells."""

    symbol: str
    worst_day_pnl: float
    worst_ten_days_pnl: float
    peak_to_trough_pnl: float
    implied: bool
    """It, or its currency, has no price for some of the crisis."""


@dataclass(frozen=True)
class GroupLoss:
    by: str
    name: str
    pnl: float
    """Its part of a chosen move's, or of a crisis's from peak to trough."""


@dataclass(frozen=True)
class CrisisLoss:
    """A spell runs from the first day of its loss to the last. Positions are left alone in it."""

    name: str
    title: str
    start: date
    end: date
    partial: bool
    """No market has prices for part of the crisis, so `start` or `end` is not its own."""
    worst_day: date
    worst_day_pnl: float
    worst_ten_days_start: date
    worst_ten_days_end: date
    worst_ten_days_pnl: float
    peak_to_trough_start: date
    peak_to_trough_end: date
    peak_to_trough_pnl: float
    positions: tuple[PositionInCrisis, ...]
    groups: tuple[GroupLoss, ...]
    implied_share: float
    """Of today's risk, over its days, that has no prices of its own."""
    implied_from: tuple[str, ...]
    """The markets that have, if any is implied."""

    @property
    def is_mostly_implied(self) -> bool:
        return self.implied_share > 0.5

    @property
    def implied(self) -> list[str]:
        return [position.symbol for position in self.positions if position.implied]


@dataclass(frozen=True)
class PositionInMove:
    symbol: str
    is_rate: bool
    move: float
    """A simple return, or a rate's change."""
    pnl: float
    implied: bool
    currency_pnl: float
    """The part of `pnl` that comes from its currency's move."""


@dataclass(frozen=True)
class MoveLoss:
    name: str
    pnl: float
    direct_pnl: float
    """From the moved markets alone. The rest is implied."""
    value_at_risk_99_before: float
    value_at_risk_99: float
    """In money, for a full trading day after the move."""
    positions: tuple[PositionInMove, ...]
    groups: tuple[GroupLoss, ...]


@dataclass(frozen=True)
class StressedRisk:
    """For one day, by historical simulation, over the days that give the largest VaR."""

    value_at_risk_99: float
    expected_shortfall_975: float
    start: date
    end: date
    implied: tuple[str, ...]


@dataclass(frozen=True)
class StressResult:
    """Of one portfolio, or of one market's position."""

    name: str
    day: date
    moves: tuple[MoveLoss, ...]
    """The chosen one, or those that the config saves."""
    crises: tuple[CrisisLoss, ...]
    unpriced: tuple[str, ...]
    """The crises in which no market has a price."""
    stressed: StressedRisk | None
    """None with too few days."""
    stale: tuple[str, ...]
    """The markets whose latest prices are missing."""
    untested: Mapping[str, str]
    """Saved scenarios that cannot be applied, each with the reason."""
    nav: float | None

    @property
    def move(self) -> MoveLoss | None:
        return next(iter(self.moves), None)

    @property
    def worst_crisis(self) -> CrisisLoss | None:
        """One that is mostly implied only if all are."""
        return min(self.crises, key=lambda loss: loss.is_mostly_implied, default=None)

    @property
    def scenarios(self) -> tuple[MoveLoss | CrisisLoss, ...]:
        return *self.moves, *self.crises

    def as_dict(self) -> dict[str, Any]:
        """Ready for JSON."""
        return results_as_dict([self])


def results_as_dict(results: Sequence[StressResult]) -> dict[str, Any]:
    """One shape for any number of subjects, so that a script survives a second portfolio."""
    return {
        "scenarios": [
            {"for": result.name} | json_ready(scenario)
            for result in results
            for scenario in result.scenarios
        ],
        "subjects": [
            {
                "name": result.name,
                "date": result.day.isoformat(),
                "stressed": json_ready(result.stressed),
                "stale_markets": list(result.stale),
                "crises_without_prices": list(result.unpriced),
                "untested_scenarios": dict(result.untested),
                "nav": result.nav,
            }
            for result in results
        ],
    }

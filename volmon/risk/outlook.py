"""The latest day's figures for one market, and the risk in the days after it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import date
from functools import cache, cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from volmon.analysis.daily import Analysis
from volmon.analysis.drift import track_drift
from volmon.analysis.health import describe_health, is_too_short
from volmon.analysis.simulation import Horizon, simulate, what_if
from volmon.bayes.predictive import Distribution
from volmon.json_types import json_ready
from volmon.market.kinds import MONEY, SeriesKind
from volmon.risk.ahead import Coming, coming_announcements
from volmon.risk.instruments import Exposure
from volmon.risk.losses import Risk, checked_levels, simulated_risk, tail_losses

LEVELS = (0.95, 0.975, 0.99)
_WHAT_IF_STEPS = (-10, -5, -3, -1, 0, 1, 3, 5, 10)


def next_day_risk(analysis: Analysis, exposure: Exposure, level: float, row: int = -1) -> Risk:
    """The next trading day's VaR and ES, as they stood after this row of the daily table."""
    return _risk(analysis.headline[1:][np.array([row])], exposure, level)


def _risk(forecast: Distribution, exposure: Exposure, level: float) -> Risk:
    return Risk(level, *(each.item() for each in tail_losses(forecast, exposure, level)))


@dataclass(frozen=True)
class WhatIf:
    """One imagined move on the next day, and the risk that would follow it."""

    move: float
    pnl: float | None
    annualized_volatility: float
    value_at_risk_99: float


def imagine(analysis: Analysis, exposure: Exposure, moves: ArrayLike) -> tuple[WhatIf, ...]:
    after = what_if(analysis, moves)
    gains = after.forecasts.mirrored() if exposure.loses_on_rise else after.forecasts
    rows = np.column_stack([moves, after.annualized_volatility, gains.value_at_risk(0.99)])
    return tuple(
        WhatIf(move, float(exposure.gain(move)) + 0.0 if exposure.has_money else None, *risk)
        for move, *risk in rows.tolist()
    )


@dataclass(frozen=True)
class Outlook:
    """A series on the evening of its latest day.

    Moves, losses and volatilities are in the series' measure: log returns as fractions, a rate's
    quoted unit, or a portfolio's money. Losses are on the position's tail. Intervals are 90%.
    """

    analysis: Analysis = field(repr=False, compare=False)
    day: date
    close: float
    log_return: float
    shock: str
    data_note: str
    provisional: bool
    position: Exposure

    annualized_volatility: float
    annualized_volatility_low: float
    annualized_volatility_high: float
    annualized_volatility_change: float  # since the close before: 27% to 37% is 0.10
    percentile: float
    regime: str
    shock_chance: float  # of a shock within five trading days
    weights: dict[str, float]

    annualized_drift: float
    annualized_drift_low: float
    annualized_drift_high: float

    # For the next trading day, where the daily table's columns are for the row's own.
    forecast_volatility: float
    value_at_risk_99: float
    expected_shortfall_975: float
    valued_shortfall_975: float
    risks: tuple[Risk, ...]

    breach: bool
    breaches: int
    days: int  # over which the breaches were counted
    zone: str
    breach_rate: float
    breach_rate_low: float
    breach_rate_high: float
    health_line: str

    simulation: Callable[[], Horizon] = field(repr=False, compare=False)
    look_ahead: Callable[[], tuple[Coming, ...]] = field(repr=False, compare=False)

    @cached_property
    def horizon(self) -> Horizon:
        """Ten-day risk and the term structure: a seeded simulation, run when first read."""
        return self.simulation()

    @property
    def zone_in_words(self) -> str:
        return "too early" if is_too_short(self.zone, self.days) else self.zone

    def ten_day_risk(self, level: float) -> Risk:
        return simulated_risk(self.horizon.ten_day_losses, self.position, level)

    @property
    def losses(self) -> dict[str, tuple[float, float]]:
        """The headline ones by their published names, each with the move that gives its cost."""
        ten_day, tail = self.horizon.ten_day_value_at_risk_99, self.ten_day_risk(0.975)
        return {
            "value_at_risk_99": (self.value_at_risk_99, self.value_at_risk_99),
            "expected_shortfall_975": (self.expected_shortfall_975, self.valued_shortfall_975),
            "ten_day_value_at_risk_99": (ten_day, ten_day),
            "ten_day_expected_shortfall_975": (tail.expected_shortfall, tail.valued_shortfall),
        }

    @cached_property
    def announcements(self) -> tuple[Coming, ...]:
        """Those of the next five trading days."""
        return self.look_ahead()

    @cached_property
    def what_ifs(self) -> tuple[WhatIf, ...]:
        sizes = np.array(self._what_if_sizes)
        moves = self.position.unit.move(sizes)
        return imagine(self.analysis, self.position, moves)

    @property
    def what_if(self) -> dict[float, float]:
        """The annualized volatility that would follow each simple return, or a rate's change."""
        volatilities = (each.annualized_volatility for each in self.what_ifs)
        return dict(zip(self._what_if_sizes, volatilities, strict=True))

    @property
    def exposure(self) -> float | None:
        """The position's value or, for a rate, its dv01."""
        return self.position.amount

    def in_money(self, loss: float) -> float | None:
        """A VaR or ES as a loss on the exposure, if there is one."""
        return self.position.in_money(loss)

    def as_dict(self, *, simulated: bool = True) -> dict[str, Any]:
        """Everything, ready for JSON: a figure that does not exist is None.

        With `simulated=False` the simulation is not run, and its two keys are left out.
        """
        kind = self.position.kind
        as_it_is = cache(partial(_risk, self.analysis.forecasts[-1:], self.position))
        tail = as_it_is(0.975)
        figures = {
            "date": self.day.isoformat(),
            "kind": kind,
            **({"close": self.close} if self.analysis.bars else {}),
            kind.unit.column: self.log_return,
            **self._named("shock", "data_note", "provisional"),
            self.position.key: self.position.amount,
            **self._with_interval("annualized_volatility"),
            **self._named("annualized_volatility_change", "percentile", "regime", "shock_chance"),
            **self._with_interval("annualized_drift"),
            "weights": self.weights,
            "health": {
                **self._named("zone", "breach", "breaches", "days"),
                **self._with_interval("breach_rate"),
                "summary": self.health_line,
            },
            "next_day": {
                "forecast_volatility": self.forecast_volatility,
                **self._loss("value_at_risk_99", as_it_is(0.99).value_at_risk),
                **self._loss(
                    "expected_shortfall_975", tail.expected_shortfall, tail.valued_shortfall
                ),
                "levels": [
                    {
                        "level": risk.level,
                        **self._loss("value_at_risk", risk.value_at_risk),
                        **self._loss(
                            "expected_shortfall", risk.expected_shortfall, risk.valued_shortfall
                        ),
                    }
                    for risk in (as_it_is(each.level) for each in self.risks)
                ],
            },
            "announcements": self.announcements,
            "what_if": [
                {
                    kind.unit.column if kind.is_additive else "simple_return": size,
                    **({} if after.pnl is None else {"pnl": after.pnl}),
                    "annualized_volatility": after.annualized_volatility,
                    **self._loss("value_at_risk_99", after.value_at_risk_99),
                }
                for size, after in zip(self._what_if_sizes, self.what_ifs, strict=True)
            ],
        }
        if simulated:
            figures["ten_days"] = {
                key: figure
                for name, losses in self.losses.items()
                if name.startswith("ten_day_")
                for key, figure in self._loss(name.removeprefix("ten_day_"), *losses).items()
            }
            figures["term_structure"] = [
                {"days": days, "annualized_volatility": volatility}
                for days, volatility in self.horizon.term_structure.items()
            ]
        return {name: json_ready(value) for name, value in figures.items()}

    @property
    def _what_if_sizes(self) -> list[float]:
        """In steps of 1%, of 5 basis points, or of about a portfolio's daily volatility."""
        step = 0.05 if self.position.kind is SeriesKind.RATE else 0.01
        if self.position.unit is MONEY:
            step = float(f"{self.analysis.headline[-1:].volatility.item():.1g}")
        steps = _WHAT_IF_STEPS if self.position.loses_on_rise else _WHAT_IF_STEPS[:-1]
        return [round(step * each, 12) for each in steps]

    def _named(self, *names: str) -> dict[str, Any]:
        return {name: getattr(self, name) for name in names}

    def _with_interval(self, name: str) -> dict[str, float]:
        return self._named(name, f"{name}_low", f"{name}_high")

    def _loss(self, name: str, loss: float, valued: float | None = None) -> dict[str, float]:
        cost = self.in_money(loss if valued is None else valued)
        return {name: loss} if cost is None else {name: loss, f"{name}_money": cost}


def outlook(analysis: Analysis, exposure: Exposure, levels: Iterable[float] = LEVELS) -> Outlook:
    """Gather the latest day's figures, with the next day's VaR and ES at each of `levels`."""
    today, before = analysis.table.iloc[-1], analysis.table.iloc[-2]
    regime, health = analysis.regime.iloc[-1], analysis.health.iloc[-1]
    drift, volatility = track_drift(analysis).iloc[-1], analysis.next_volatility
    risk_at = cache(partial(next_day_risk, analysis, exposure))
    return Outlook(
        analysis=analysis,
        day=analysis.last_day,
        close=float(today.get("close", np.nan)),
        log_return=float(today.log_return),
        shock=today.shock,
        data_note=today.data_note,
        provisional=analysis.provisional,
        position=exposure,
        annualized_volatility=volatility.estimate,
        annualized_volatility_low=volatility.low,
        annualized_volatility_high=volatility.high,
        annualized_volatility_change=volatility.estimate - float(before.annualized_volatility),
        percentile=float(regime.percentile),
        regime=regime.regime,
        shock_chance=float(regime.shock_chance),
        weights=analysis.weights,
        annualized_drift=float(drift.annualized_drift),
        annualized_drift_low=float(drift.annualized_drift_low),
        annualized_drift_high=float(drift.annualized_drift_high),
        forecast_volatility=analysis.forecasts[-1:].volatility.item(),
        value_at_risk_99=risk_at(0.99).value_at_risk,
        expected_shortfall_975=risk_at(0.975).expected_shortfall,
        valued_shortfall_975=risk_at(0.975).valued_shortfall,
        risks=tuple(map(risk_at, checked_levels(levels))),
        breach=bool(health.breach),
        breaches=int(health.breaches),
        days=int(health.days),
        zone=health.zone,
        breach_rate=float(health.breach_rate),
        breach_rate_low=float(health.breach_rate_low),
        breach_rate_high=float(health.breach_rate_high),
        health_line=describe_health(health),
        simulation=partial(simulate, analysis),
        look_ahead=partial(coming_announcements, analysis, exposure),
    )

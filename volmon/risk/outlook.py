"""The latest day's figures for one market, and the risk in the days after it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date
from functools import cache, cached_property, partial
from typing import Any

import numpy as np

from volmon.analysis.daily import MarketAnalysis
from volmon.analysis.drift import track_drift
from volmon.analysis.health import describe_health
from volmon.analysis.simulation import Horizon, simulate, volatility_after
from volmon.errors import InputError
from volmon.json_types import json_ready
from volmon.risk.exposure import Exposure

LEVELS = (0.95, 0.975, 0.99)
WHAT_IF_RETURNS = (-0.10, -0.05, -0.03, -0.01, 0.0, 0.01, 0.03, 0.05)
_RISK_KEYS = ("level", "value_at_risk", "expected_shortfall")


@dataclass(frozen=True)
class Risk:
    """Losses at one level."""

    level: float
    value_at_risk: float
    expected_shortfall: float
    valued_shortfall: float
    """The ES to show in per cent and in money."""


def next_day_risk(
    analysis: MarketAnalysis, exposure: Exposure, level: float, row: int = -1
) -> Risk:
    """The next trading day's VaR and ES, as they stood after this row of the daily table."""
    # Not the next row's own forecast, which is widened if days then went missing.
    forecast = analysis.forecaster.forecasts[1:][np.array([row])]
    shortfall = forecast.expected_shortfall(level).item()
    return Risk(level, forecast.value_at_risk(level).item(), shortfall, shortfall)


@dataclass(frozen=True)
class Outlook:
    """A market on the evening of its latest day.

    Returns and losses are log returns, as fractions. Intervals, `_low` to `_high`, are 90%.
    """

    analysis: MarketAnalysis = field(repr=False, compare=False)
    day: date
    close: float
    log_return: float
    shock: str
    data_note: str
    provisional: bool
    exposure: Exposure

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

    @cached_property
    def horizon(self) -> Horizon:
        """Ten-day risk and the term structure: a seeded simulation, run when first read."""
        return simulate(self.analysis)

    @cached_property
    def what_if(self) -> dict[float, float]:
        """The annualized volatility that would follow each simple return on the next day."""
        return {move: volatility_after(self.analysis, move) for move in WHAT_IF_RETURNS}

    def in_money(self, loss: float) -> float | None:
        """A VaR or ES as a loss on the exposure, if there is one."""
        return self.exposure.in_money(loss)

    def as_dict(self, *, simulated: bool = True) -> dict[str, Any]:
        """Everything, ready for JSON: a figure that does not exist is None.

        With `simulated=False` the simulation is not run, and its two keys are left out.
        """
        figures = {
            "date": self.day.isoformat(),
            **self._named("close", "log_return", "shock", "data_note", "provisional"),
            "exposure": self.exposure.amount,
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
                **self._with_money(self._named("value_at_risk_99", "expected_shortfall_975")),
                "levels": [
                    self._with_money({name: getattr(risk, name) for name in _RISK_KEYS})
                    for risk in self.risks
                ],
            },
            "what_if": [
                {"simple_return": move, "annualized_volatility": volatility}
                for move, volatility in self.what_if.items()
            ],
        }
        if simulated:
            ten_days = {
                "value_at_risk_99": self.horizon.ten_day_value_at_risk_99,
                "expected_shortfall_975": self.horizon.ten_day_expected_shortfall_975,
            }
            figures["ten_days"] = self._with_money(ten_days)
            figures["term_structure"] = [
                {"days": days, "annualized_volatility": volatility}
                for days, volatility in self.horizon.term_structure.items()
            ]
        return {name: json_ready(value) for name, value in figures.items()}

    def _named(self, *names: str) -> dict[str, Any]:
        return {name: getattr(self, name) for name in names}

    def _with_interval(self, name: str) -> dict[str, float]:
        return self._named(name, f"{name}_low", f"{name}_high")

    def _with_money(self, figures: dict[str, float]) -> dict[str, float | None]:
        losses = [name for name in figures if name != "level" and self.exposure.has_money]
        return {**figures, **{f"{name}_money": self.in_money(figures[name]) for name in losses}}


def outlook(
    analysis: MarketAnalysis, exposure: Exposure, levels: Iterable[float] = LEVELS
) -> Outlook:
    """Gather the latest day's figures, with the next day's VaR and ES at each of `levels`."""
    if exposure.loses_on_rise:
        raise InputError(
            f"exposure must be the value of a long position, above 0; got {exposure.amount}"
        )
    today, before = analysis.table.iloc[-1], analysis.table.iloc[-2]
    regime, health = analysis.regime.iloc[-1], analysis.health.iloc[-1]
    drift = track_drift(analysis).iloc[-1]
    risk_at = cache(partial(next_day_risk, analysis, exposure))
    return Outlook(
        analysis=analysis,
        day=analysis.last_day,
        close=float(today.close),
        log_return=float(today.log_return),
        shock=today.shock,
        data_note=today.data_note,
        provisional=analysis.provisional,
        exposure=exposure,
        annualized_volatility=float(today.annualized_volatility),
        annualized_volatility_low=float(today.annualized_volatility_low),
        annualized_volatility_high=float(today.annualized_volatility_high),
        annualized_volatility_change=float(
            today.annualized_volatility - before.annualized_volatility
        ),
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
        risks=tuple(map(risk_at, levels)),
        breach=bool(health.breach),
        breaches=int(health.breaches),
        days=int(health.days),
        zone=health.zone,
        breach_rate=float(health.breach_rate),
        breach_rate_low=float(health.breach_rate_low),
        breach_rate_high=float(health.breach_rate_high),
        health_line=describe_health(health),
    )

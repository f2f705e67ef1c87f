"""How much of a limit is used, on the latest day or an earlier one."""

import math
from dataclasses import dataclass, replace
from datetime import date
from enum import StrEnum
from functools import cached_property
from typing import Any

import numpy as np

from volmon.analysis.announced import NOTABLE_WIDENING
from volmon.analysis.daily import Analysis
from volmon.analysis.health import is_beyond
from volmon.json_types import json_ready
from volmon.limits.figures import Figure
from volmon.limits.settings import Limit, Measure, Unit, units_of
from volmon.market.identity import Market
from volmon.portfolios.book import Book
from volmon.portfolios.record.published import RecordedAnalysis
from volmon.risk.instruments import Exposure
from volmon.risk.losses import tail_losses
from volmon.risk.outlook import next_day_risk

_OF_THE_NEXT_DAY = (Measure.VALUE_AT_RISK, Measure.EXPECTED_SHORTFALL)
_PLAUSIBLE_LOSS = 3  # VaRs
_WEEK = 5  # trading days


class LimitState(StrEnum):
    """The worst first."""

    BROKEN = "broken"
    UNKNOWN = "cannot be judged"
    WARNING = "warning"
    MET = "met"

    @property
    def word(self) -> str:
        """For people, to whom a limit that is met has been reached. Programs get the value."""
        return "within" if self is LimitState.MET else self.value


@dataclass(frozen=True)
class LimitUse:
    limit: Limit
    market: Market
    day: date | None
    value: float
    """In `unit`, as is `line`: 5 is 5%. NaN if there is no figure."""
    line: float
    unit: Unit
    missing: str
    """Why the figure is not today's, if it is not."""
    stress: str = ""
    """Words for the crisis or scenario behind a stress loss."""
    per_cent_of: str = ""
    """NAV or gross, for a portfolio's limit in per cent."""
    is_of_held_positions: bool = False
    can_clear: bool = True
    """While false it may break or get worse, and otherwise keeps its stage."""
    stage: LimitState = LimitState.MET
    """The stored one, which outlasts a dip under the line."""
    announcement: str = ""
    """Those that the next day's figure counts, and `widening` what they multiply it by."""
    widening: float = 1.0

    @property
    def use(self) -> float:
        """The share of the limit. A gain uses none of it."""
        return max(self.value / self.line, 0.0) if self.line else math.nan

    @property
    def state(self) -> LimitState:
        """What pages, emails and programs are given."""
        return min(self.measured, self.stage, key=list(LimitState).index)

    @property
    def measured(self) -> LimitState:
        """By this figure alone. A risk last seen over its limit is broken; none is met unseen."""
        if self.use > 1 and not (self.missing and self.limit.measure.is_daily):
            return LimitState.BROKEN
        if self.missing or math.isnan(self.use):
            return LimitState.UNKNOWN
        return (
            LimitState.WARNING if self.use >= (self.limit.warn_at or math.inf) else LimitState.MET
        )

    @property
    def is_due_to_announcement(self) -> bool:
        """Whether they have much to do with its state."""
        without = replace(self, value=self.value / self.widening).measured
        is_strained = without in (LimitState.BROKEN, LimitState.WARNING)
        return without is not self.measured or (is_strained and self.widening >= NOTABLE_WIDENING)

    @property
    def urgency(self) -> tuple[int, bool, float]:
        """Sorts the worst first, and a risk that stands before a day that is over."""
        share = 0.0 if math.isnan(self.use) else self.use
        return list(LimitState).index(self.state), self.limit.measure.is_daily, -share

    def as_dict(self) -> dict[str, Any]:
        figures: dict[str, Any] = {
            "for": self.market.symbol,
            "limit": self.limit.measure,
            "state": self.state,
            "date": self.day,
            "value": self.value,
            "threshold": self.line,
            "unit": self.unit,
            "use": self.use,
            "warn_at": self.limit.warn_at,
            "missing": self.missing,
            "announcement": self.announcement,
        }
        limit = self.limit
        scope = {"horizon": limit.horizon, "where": dict(limit.where), "scenario": limit.scenario}
        scope["per_cent_of"] = self.per_cent_of
        figures |= {name: value for name, value in scope.items() if value}
        return {name: json_ready(value) for name, value in figures.items()}


@dataclass(frozen=True, eq=False)
class Gauge:
    """One limit on one market or portfolio."""

    limit: Limit
    market: Market
    exposure: Exposure
    analysis: Analysis | None
    size: float
    """What a per cent is of: a position's value, or a portfolio's NAV or else gross value."""
    missing: str
    """Why its latest prices are not today's, if they are not."""
    size_name: str = ""
    figure: Figure | None = None
    """For a limit that only today's positions give one."""
    book: Book | None = None
    """The portfolio, or the group of it that the limit is on."""
    is_held: bool = False
    rival: "Gauge | None" = None
    """On the positions that are held."""

    @cached_property
    def latest(self) -> LimitUse:
        """While positions are held, it breaks if either version breaks it, and cannot clear."""
        use = self.on(len(self.analysis.table) - 1 if self.analysis else 0)
        if self.rival and self.rival.latest.use > max(1, use.use):
            use = replace(self.rival.latest, market=self.market, is_of_held_positions=True)
        return replace(use, can_clear=not self.is_held)

    @property
    def has_no_figure(self) -> bool:
        """Whether it cannot be judged, although the latest day has its price."""
        if self.analysis is None or self.missing or (self.figure and self.figure.is_awaited):
            return False
        is_priced = not math.isnan(self.exposure.daily_pnl(self.analysis.moves)[-1])
        return is_priced and self.latest.state is LimitState.UNKNOWN

    def on(self, row: int) -> LimitUse:
        """As it stood after a row of the daily table. Some are known only for the last."""
        limit, analysis, unit = self.limit, self.analysis, self._unit
        line = limit.threshold.number if limit.threshold else math.nan
        if analysis is None:
            return LimitUse(limit, self.market, None, math.nan, line, unit, self.missing)
        is_latest = row == len(analysis.table) - 1
        missing = self.missing if is_latest else ""
        day = analysis.table.index[row].date()
        if math.isnan(pnl := float(self.exposure.daily_pnl(analysis.moves)[row])):
            missing = missing or analysis.table["data_note"].iloc[row] or "its move is not known"
        size, size_name = self._size_on(row if limit.measure.is_daily else row + 1)
        is_share = unit in (Unit.PER_CENT, Unit.BASIS_POINTS)
        per_unit = 100 / (size or math.nan) if is_share else 1.0
        figure = self.figure if self.figure and is_latest else Figure()
        match limit.measure:
            case _ if limit.is_of_today or figure.missing:
                cost, missing = figure.cost, figure.missing or missing
            case Measure.VALUE_AT_RISK:
                risk = next_day_risk(analysis, self.exposure, 0.99, row)
                cost = self.exposure.cost(risk.value_at_risk)
            case Measure.EXPECTED_SHORTFALL:
                risk = next_day_risk(analysis, self.exposure, 0.975, row)
                cost = self.exposure.cost(risk.valued_shortfall)
            case Measure.VOLATILITY:
                volatility = analysis.table["annualized_volatility"].iloc[row]
                volatility = analysis.next_volatility.estimate if is_latest else volatility
                cost = float(volatility) * abs(self.exposure.sensitivity)
            case Measure.BREACHES:
                cost = float(analysis.health["breaches"].iloc[row])
            case Measure.VAR_BREACH:
                issued = tail_losses(analysis.forecasts[np.array([row])], self.exposure, 0.99)[0]
                most = self.exposure.cost(issued.item())
                cost, line = -pnl if is_beyond(-pnl, most) else min(-pnl, most), most * per_unit
            case _:
                cost = -self.book.pnl_on(day) if self.book and limit.where else -pnl
        value = cost and cost * per_unit  # a book that holds nothing uses none of a limit
        if missing and missing == self.missing and abs(value - line) > per_unit * self._doubt(cost):
            missing = ""
        if math.isnan(value * line):
            lacks = "it has too few prices" if size else "it has no value to take a per cent of"
            missing = missing or lacks
        of = size_name if is_share and self.book else ""
        use = LimitUse(limit, self.market, day, value, line, unit, missing, figure.stress, of)
        if limit.measure not in _OF_THE_NEXT_DAY or limit.horizon:
            return use
        if limit.where:
            if not (is_latest and self.book):
                return use
            analysis, row = self.book.analysis, len(self.book.analysis.moves) - 1
        widening = float(analysis.forecaster.widening[row + 1])
        return replace(use, announcement=analysis.widened_by(row + 1), widening=widening)

    def share_of_recent_high(self, row: int) -> float:
        """The figure over its highest in the past week, had the positions been the same."""
        if self.analysis is None or not self.limit.follows_volatility:
            return 1.0
        analysis, days = self.analysis, np.arange(max(row + 1 - _WEEK, 0), row + 1) + 1
        if self.book and self.limit.where:
            analysis = self.book.model.analysis
            days = np.arange(len(analysis.moves) + 1)[-_WEEK:]
        if isinstance(analysis, RecordedAnalysis):
            days, analysis = analysis.entries[days], analysis.todays
        ordinary = analysis.forecaster.volatility.estimate[days]
        is_of_next_day = self.limit.measure in _OF_THE_NEXT_DAY
        figures = analysis.headline[days].volatility if is_of_next_day else ordinary
        return float(figures[-1]) / (float(np.fmax.reduce([*figures, *ordinary])) or math.nan)

    def _doubt(self, cost: float) -> float:
        """How far the missing prices could plausibly move the latest figure."""
        if self.book is None:
            return math.inf
        if self.limit.measure.is_daily:
            return _PLAUSIBLE_LOSS * self.book.unknown_risk
        return cost * self.book.unknown_risk / (self.book.model.value_at_risk() or math.inf)

    def _size_on(self, row: int) -> tuple[float, str]:
        """Of the positions held through a row's day, and its name."""
        analysis = self.analysis
        if isinstance(analysis, RecordedAnalysis):
            for each in analysis.recorded[max(row - analysis.first_recorded, 0) :][:1]:
                issued = each.forecast
                return (issued.nav, "NAV") if issued.nav else (issued.gross_value, "gross")
        return self.size, self.size_name

    @property
    def _unit(self) -> Unit:
        threshold = self.limit.threshold
        return threshold.unit if threshold else units_of(self.exposure)[0]

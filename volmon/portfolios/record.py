"""A portfolio's track record: each day's VaR as it was issued, and the P&L of what was then held.

Editing the positions changes the next forecast, and no day that has been judged.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date

import numpy as np

from volmon.analysis.shocks import Shock
from volmon.portfolios.model import RiskModel
from volmon.portfolios.positions import Holding
from volmon.portfolios.recorded import Forecast, RecordedDay

# Prices that arrive or change later than this leave a day as it was judged.
OPEN_DAYS = 20
# As a share of the VaR. Below this, a restated price has only been rounded differently.
_SAME_PNL = 0.01

Holdings = tuple[Holding, ...]
AsHeld = Callable[[Holdings], RiskModel | None]  # None if their prices are no longer to be had


@dataclass(frozen=True)
class StandingForecast:
    """For the day after `day`."""

    day: date
    holdings: Holdings
    value_at_risk_99: float


@dataclass(frozen=True)
class JudgedDay:
    day: date
    since: date
    holdings: Holdings
    """Those held through the day. The store reads them for the open days only."""
    pnl: float
    value_at_risk_99: float
    shock: Shock | None


@dataclass(frozen=True)
class TrackRecord:
    days: tuple[JudgedDay, ...] = ()
    standing: StandingForecast | None = None


def judge_days(record: TrackRecord, first: RiskModel, as_held: AsHeld) -> tuple[JudgedDay, ...]:
    """The record's days, with those that prices have since settled or added."""
    days = {each.day: each for each in record.days}
    for each in record.days[-OPEN_DAYS:]:
        then = as_held(each.holdings)
        again = then and _judged(then, each.day, each.value_at_risk_99)
        if again and abs(again.pnl - each.pnl) > _SAME_PNL * each.value_at_risk_99:
            days[each.day] = again

    standing = record.standing
    held = as_held(standing.holdings) if standing else None
    traded: list[date] = (held or first).panel.days.tolist()
    later = [day for day in traded if day > standing.day] if standing else traded[-1:]
    for day in later:
        # After the first, they are days for which no run issued anything.
        issued = standing.value_at_risk_99 if standing and held and day == later[0] else None
        if day not in days and (judged := _judged(held or first, day, issued)):
            days[day] = judged
    return tuple(days[day] for day in sorted(days))


def as_recorded(days: Sequence[JudgedDay], todays: RiskModel, held: RiskModel) -> list[RecordedDay]:
    def recorded(each: JudgedDay) -> RecordedDay:
        model = held if each.holdings == held.holdings else todays
        found = RecordedDay.of(model, int(model.panel.days.searchsorted(np.datetime64(each.day))))
        forecast, size = found.forecast, each.value_at_risk_99 / found.forecast.value_at_risk_99
        issued: Forecast = replace(
            forecast,
            value_at_risk_99=each.value_at_risk_99,
            headline_value_at_risk_99=size * forecast.headline_value_at_risk_99,
            volatility=size * forecast.volatility,
        )
        return replace(found, forecast=issued, pnl=each.pnl, shock=each.shock)

    return [recorded(each) for each in days if each.day <= todays.panel.last_day]


def _judged(model: RiskModel, day: date, issued: float | None) -> JudgedDay | None:
    """None for a day with no forecast, or no real price."""
    days = model.panel.days
    if (row := int(days.searchsorted(np.datetime64(day)))) == len(days) or days[row] != day:
        return None
    found, since = RecordedDay.of(model, row), days[row - 1].item()
    if np.isnan(found.pnl + (value_at_risk := found.forecast.value_at_risk_99)):
        return None
    if issued is not None:
        # With one side of a hedge unexpectedly absent or catching up, the P&L is another one's.
        skips = any(factor.skips(since, day, or_just_before=True) for factor in model.panel.factors)
        value_at_risk = max(issued, value_at_risk) if skips else issued
    return JudgedDay(day, since, model.holdings, found.pnl, value_at_risk, found.shock)

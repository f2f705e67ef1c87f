"""Further ahead than a day: ten-day VaR, and the volatility of the weeks to come."""

from dataclasses import dataclass
from statistics import fmean

import numpy as np
import pandas as pd

from volmon.analysis.simulation import RISK_DAYS, ten_day_value_at_risk, term_structures
from volmon.arrays import Array
from volmon.evaluation.coverage import Coverage, judge_value_at_risk
from volmon.evaluation.days import Days
from volmon.evaluation.peers import Forecasts
from volmon.evaluation.scores import Advantage, diebold_mariano

TEN_DAY_PATHS = 4000
HORIZONS = (5, 21, 63)
FORECAST_EVERY = 21  # days; each forecast is a simulation


@dataclass(frozen=True, slots=True)
class TenDayRecord:
    """Ten-day 99% VaR on windows that do not overlap, simulated and by the √10 rule."""

    simulated: Coverage
    square_root_of_time: Coverage


@dataclass(frozen=True, slots=True)
class HorizonRecord:
    """Forecasts of the volatility over so many days. This QLIKE is 0 for a perfect one."""

    days: int
    forecasts: int
    qlike: float
    gjr_qlike: float
    advantage: Advantage


def ten_day_record(days: Days) -> TenDayRecord | None:
    whole = days.scored.iloc[: len(days.scored) // RISK_DAYS * RISK_DAYS]
    if whole.empty:
        return None
    gains = -whole["loss"].to_numpy().reshape(-1, RISK_DAYS).sum(axis=1)
    starts = whole.iloc[::RISK_DAYS]
    simulated = ten_day_value_at_risk(days.analysis, starts["row"], 0.99, TEN_DAY_PATHS, 0)
    scaled = np.sqrt(RISK_DAYS) * starts["limit"].to_numpy()
    return TenDayRecord(judge_value_at_risk(gains, simulated), judge_value_at_risk(gains, scaled))


def horizon_records(days: Days, gjr: Forecasts) -> tuple[HorizonRecord, ...]:
    """For each horizon that fits in the scored days at least once."""
    scored, starts = days.scored, np.arange(0, len(days.scored), FORECAST_EVERY)
    spanned = days.analysis.moves.lengths.sessions[:-1][scored["row"]]
    squares = pd.Series(scored["log_return"].to_numpy() ** 2 / spanned)
    own = term_structures(days.analysis, scored["row"].iloc[starts], HORIZONS) ** 2
    records = []
    for horizon, variance in zip(HORIZONS, own.T, strict=True):
        # Summed afresh for each window, as a rolling mean would leave dust in one without a move.
        realized = np.array([squares[at : at + horizon].mean(skipna=False) for at in starts])
        known = (starts + horizon <= len(scored)) & (realized > 0)
        if known.any():
            ours, theirs = (
                _qlike(realized[known], forecast[known])
                for forecast in (variance, gjr.mean_variance(horizon)[starts] / spanned[starts])
            )
            lead = diebold_mariano(theirs - ours)
            records.append(HorizonRecord(horizon, len(ours), fmean(ours), fmean(theirs), lead))
    return tuple(records)


def _qlike(realized: Array, forecast: Array) -> Array:
    ratio = realized / forecast
    return np.asarray(ratio - np.log(ratio) - 1)

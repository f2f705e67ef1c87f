"""How stressed a market is by its own standards, and the chance of another shock soon."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from volmon.arrays import Array, Mask, Rows
from volmon.bayes.counts import chance_of_event, track_event_rate
from volmon.bayes.discounting import discounted_mean
from volmon.bayes.gamma import Gamma
from volmon.trailing import count_in_run

SHOCK_HORIZON_DAYS = 5
SHOCK_PRIOR_DAYS = 50
SHOCK_DISCOUNT = 0.9

# About four years, so that where a file starts soon stops mattering.
_USUAL_DISCOUNT = 0.999
# Multiples of the usual scale at which each regime is entered and left. The gap stops flapping.
_CALM = (0.7, 0.8)
_ELEVATED = (1.4, 1.15)
_CRISIS = (2.5, 2.0)
# Each end of a crisis sends an alert, so calm must also bring down this mean of recent days.
_LATELY_DISCOUNT = 0.8
REGIMES = ("", "crisis", "elevated", "calm", "normal")


def track_regime(table: pd.DataFrame, budget: Array) -> pd.DataFrame:
    """The market's state after each day of a daily table, given its budget of shocks a day.

    Returns
    -------
    DataFrame
        By date: `regime` (calm, normal, elevated or crisis; "" while provisional), with it the
        `percentile` (0 to 1) of volatility among all days so far, and `shock_chance`, the
        probability of a shock within the next five trading days.
    """
    volatility = table["annualized_volatility"]
    so_far = volatility.expanding()
    belief = track_event_rate(daily_shocks(table), shock_prior(budget), SHOCK_DISCOUNT)
    columns = {
        "regime": table["regime"],
        # The middle of a day's rank, so that no history claims to be at 0% or 100%.
        "percentile": ((so_far.rank() - 0.5) / so_far.count()).where(table["regime"] != ""),
        "shock_chance": np.where(
            volatility.isna(), np.nan, chance_of_event(belief, SHOCK_HORIZON_DAYS)
        ),
    }
    return pd.DataFrame(columns)


def regimes_as_issued(scale: Array, provisional: Mask, false_rows: Rows) -> Rows:
    """A false close keeps the regime that it had on its evening, and bears on no later one."""
    informed = scale.copy()
    informed[false_rows] = scale[false_rows - 1]
    regimes = classify_regimes(informed, provisional)
    for row in false_rows.tolist():
        misled = np.append(informed[:row], scale[row])
        regimes[row] = classify_regimes(misled, provisional[: row + 1])[-1]
    return regimes


def classify_regimes(scale: Array, provisional: Mask) -> Rows:
    """Each day's place in REGIMES, from its scale against the geometric mean of those so far."""
    usual = np.exp(discounted_mean(np.log(scale), _USUAL_DISCOUNT))
    today = np.where(provisional, np.nan, scale / usual)
    lately = np.maximum(today, discounted_mean(scale, _LATELY_DISCOUNT) / usual)
    states = [
        provisional,
        _latch(today >= _CRISIS[0], lately < _CRISIS[1]),
        _latch(today >= _ELEVATED[0], today < _ELEVATED[1]),
        _latch(today <= _CALM[0], today > _CALM[1]),
    ]
    return np.select(states, range(len(states)), default=len(states))


def _latch(enters: Mask, leaves: Mask) -> Mask:
    """True from each day that enters until the next day that leaves."""
    return _days_since(enters) < _days_since(leaves)


def _days_since(happened: Mask) -> NDArray[np.int64]:
    return count_in_run(~happened, ~happened)


def daily_shocks(table: pd.DataFrame) -> Array:
    """1 on the day of a shock, otherwise 0; NaN where nothing was scored."""
    return np.where(table["log_score"].isna(), np.nan, table["shock"] != "")


def shock_prior(budget: Array, days: float = SHOCK_PRIOR_DAYS) -> Gamma:
    """A belief centred on the market's alert budget, worth `days` of evidence."""
    return Gamma(days * budget, days)

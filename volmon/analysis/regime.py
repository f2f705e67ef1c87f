"""How stressed a market is by its own standards, and the chance of another shock soon."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from volmon.arrays import Array, Mask
from volmon.bayes.counts import chance_of_event, track_event_rate
from volmon.bayes.gamma import Gamma
from volmon.market.trailing import count_in_run

SHOCK_HORIZON_DAYS = 5
SHOCK_PRIOR_DAYS = 50
SHOCK_DISCOUNT = 0.9

# Percentiles at which each regime is entered and left. The space between stops flapping.
_CALM = (0.20, 0.35)
_ELEVATED = (0.80, 0.65)
_CRISIS = (0.95, 0.85)
# Each end of a crisis sends an alert, so a lull does not count until it has lasted this many days.
_CRISIS_OVER_AFTER = 10
# A rank alone would find a crisis in the quietest history, and records are common in a young one.
_CRISIS_TIMES_USUAL = 2.5
_REGIMES = np.array(["", "crisis", "elevated", "calm", "normal"], dtype=object)


def track_regime(table: pd.DataFrame, budget: Array) -> pd.DataFrame:
    """The market's state after each day of a daily table, given its budget of shocks a day.

    Returns
    -------
    DataFrame
        By date: `regime` (calm, normal, elevated or crisis; "" in the warm-up), the `percentile`
        (0 to 1) of volatility among all days so far, and `shock_chance`, the probability of a
        shock within the next five trading days.
    """
    regimes = classify_volatility(table["annualized_volatility"])
    belief = track_event_rate(daily_shocks(table), shock_prior(budget), SHOCK_DISCOUNT)
    chance = chance_of_event(belief, SHOCK_HORIZON_DAYS)
    return regimes.assign(shock_chance=np.where(regimes["percentile"].isna(), np.nan, chance))


def classify_volatility(volatility: "pd.Series[float]") -> pd.DataFrame:
    """Each day's `regime` and `percentile`, from that day's volatility and earlier ones."""
    so_far = volatility.expanding()
    # The middle of a day's rank, so that a short history never claims to be at 0% or 100%.
    percentile = ((so_far.rank() - 0.5) / so_far.count()).to_numpy()
    usual = np.exp(volatility.transform("log").expanding().mean().to_numpy())
    far_above_usual = volatility.to_numpy() >= _CRISIS_TIMES_USUAL * usual
    days_in_lull = _days_since(percentile >= _CRISIS[1])
    states = [
        np.isnan(percentile),
        _latch((percentile >= _CRISIS[0]) & far_above_usual, days_in_lull >= _CRISIS_OVER_AFTER),
        _latch(percentile >= _ELEVATED[0], percentile < _ELEVATED[1]),
        _latch(percentile <= _CALM[0], percentile > _CALM[1]),
    ]
    regime = _REGIMES[np.select(states, range(len(states)), default=len(states))]
    return pd.DataFrame({"regime": regime, "percentile": percentile}, index=volatility.index)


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

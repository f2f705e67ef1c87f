"""The market's recent mean return, and how little the data can say about it."""

import pandas as pd

from volmon.analysis.daily import Analysis
from volmon.bayes.regression import Normal, track_slope

_DISCOUNT = 0.996


def track_drift(analysis: Analysis) -> pd.DataFrame:
    """The belief on the mean move after each day, with about a year's memory.

    Returns
    -------
    DataFrame
        By date: `annualized_drift` and its 90% interval, `annualized_drift_low` to
        `annualized_drift_high`. Each day counts by its forecast precision, so a crash does not
        outweigh a year. NaN while provisional: a few weeks, annualized, say nothing.
    """
    table, moves = analysis.table, analysis.moves
    precision = table["forecast_volatility"] ** -2
    # Worth one day, whatever the series' unit.
    prior = Normal(mean=0.0, precision=precision.dropna().iloc[0])
    belief = track_slope(
        moves.lengths.sessions[:-1], table["log_return"], precision, prior, _DISCOUNT
    )
    low, high = belief.interval()
    daily = pd.DataFrame(
        {
            "annualized_drift": belief.mean,
            "annualized_drift_low": low,
            "annualized_drift_high": high,
        },
        index=table.index,
    )
    return daily.mul(moves.frame["days_per_year"].where(~analysis.provisional_days), axis=0)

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
    table, bars = analysis.table, analysis.bars.frame
    precision = table["forecast_volatility"] ** -2
    # Worth one day, whatever the series' unit.
    prior = Normal(mean=0.0, precision=precision.dropna().iloc[0])
    belief = track_slope(bars["days_spanned"], table["log_return"], precision, prior, _DISCOUNT)
    low, high = belief.interval()
    daily = pd.DataFrame(
        {
            "annualized_drift": belief.mean,
            "annualized_drift_low": low,
            "annualized_drift_high": high,
        },
        index=table.index,
    )
    return daily.mul(bars["days_per_year"].where(~analysis.provisional_days), axis=0)

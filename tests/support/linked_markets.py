"""Seeded markets that depend on each other in known ways."""

import numpy as np
import pandas as pd

from volmon.analysis.daily import analyze_market
from volmon.market.calendars import get_calendar
from volmon.prices.checks.check import check_bars


def noise(days, seed, volatility=0.01):
    """Normal log returns on weekdays."""
    returns = np.random.default_rng(seed).normal(0, volatility, days)
    return pd.Series(returns, pd.bdate_range("2001-01-01", periods=days, name="date"))


def analysis_of(log_returns, calendar=None, without=()):
    """The analysis of closes with these returns, less the bars of some dates."""
    closes = 100 * np.exp(log_returns.fillna(0).cumsum()).drop(pd.DatetimeIndex(without))
    bars = closes.to_frame("close").reindex(columns=["open", "high", "low", "close"])
    return analyze_market(check_bars(bars, calendar and get_calendar(calendar)))

"""Bars made from chosen returns, and their analysis under each model."""

import numpy as np
import pandas as pd

from volmon.analysis.daily import analyze_market
from volmon.analysis.settings import ModelSettings
from volmon.prices.checks.check import check_bars

MODELS = ("adaptive", "normal", "laplace")
FORECAST_COLUMNS = ["forecast_volatility", "value_at_risk_99", "expected_shortfall_975"]
BELIEF_COLUMNS = [f"annualized_volatility{end}" for end in ("_low", "", "_high")]


def analysis_of(bars, model="adaptive", discount=None, calendar=None, **options):
    settings = ModelSettings.of(name=model, discount=discount)
    return analyze_market(check_bars(bars, calendar), settings, **options)


def closes_from(log_returns, freq="B"):
    close = 100 * np.exp(np.cumsum([0.0, *log_returns]))
    days = pd.date_range("2001-01-01", periods=len(close), freq=freq, name="date")
    return pd.DataFrame({"close": close}, index=days)


def heavy_tailed_returns(days, seed=0):
    return 0.008 * np.random.default_rng(seed).standard_t(5, days)


def with_next_close(bars, log_return):
    """One more bar, without a range, on the next weekday."""
    day = pd.DatetimeIndex([bars.index[-1] + pd.offsets.BDay()], name="date")
    close = bars["close"].iloc[-1] * np.exp(log_return)
    return pd.concat([bars, pd.DataFrame({"close": close}, index=day)])

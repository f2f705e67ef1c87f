"""Prices for tests: the real histories beside the checkout, and seeded random ones."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

SHARED = Path(__file__).parents[3] / "shared"


def shared_path(relative):
    """A reference file. Without it the test is skipped, except in CI, where it must run."""
    path = SHARED / relative
    if not path.exists():
        if os.environ.get("CI"):
            pytest.fail(f"CI needs ../shared/{relative}")
        pytest.skip("the reference prices in ../shared are absent")
    return path


def shared_bars(name):
    return pd.read_csv(shared_path(f"prices/{name}.csv"), index_col="date", parse_dates=True)


def random_bars(days, seed=0, start="2001-01-01", volatility=0.01):
    """Weekday bars from a random walk of 24 steps a day."""
    steps = np.random.default_rng(seed).normal(0, volatility / np.sqrt(24), days * 24)
    path = 100 * np.exp(np.cumsum(steps)).reshape(days, 24)
    prices = {"open": path[:, 0], "high": path.max(1), "low": path.min(1), "close": path[:, -1]}
    return pd.DataFrame(prices, index=pd.bdate_range(start, periods=days, name="date"))


def ending_in(change, bars):
    """With a last day that opens at the close before, and closes at its extreme."""
    bars, before = bars.copy(), bars["close"].iloc[-2]
    ends = before, change * before
    bars.iloc[-1] = before, max(ends), min(ends), change * before
    return bars

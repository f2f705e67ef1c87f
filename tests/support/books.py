"""Portfolios for tests, from bars in memory."""

from dataclasses import replace
from datetime import date
from functools import cache

import numpy as np
import pandas as pd

from volmon.analysis.daily import analyze_market
from volmon.market.identity import describe_market
from volmon.portfolios.book import Asked, unwatched_book
from volmon.portfolios.factors import factor_of
from volmon.portfolios.positions import Portfolio, Position
from volmon.prices.checks.check import check_bars


@cache
def linked_returns(days=400, markets=4, correlation=0.6, seed=0):
    """Weekday simple returns of markets A, B, C…, with a volatility of 1%."""
    generator = np.random.default_rng(seed)
    common, own = generator.normal(size=(days, 1)), generator.normal(size=(days, markets))
    returns = 0.01 * (np.sqrt(correlation) * common + np.sqrt(1 - correlation) * own)
    index = pd.bdate_range("2011-01-03", periods=days, name="date")
    return pd.DataFrame(returns, index, columns=[chr(ord("A") + i) for i in range(markets)])


def closes_of(returns):
    return 100 * (1 + returns).cumprod()


def factor(symbol, closes, **described):
    market = describe_market(symbol, from_file=True, **described)
    bars = check_bars(closes.dropna().to_frame("close"), market.trading_calendar, market.kind)
    return replace(factor_of(market, analyze_market(bars)), due_day=date(2030, 1, 1))


def factors_of(closes):
    return {symbol: factor(symbol, series) for symbol, series in closes.items()}


def book_of(values, factors):
    """`values` holds pairs of a symbol and a value, or maps one to the other."""
    pairs = values.items() if isinstance(values, dict) else values
    positions = tuple(Position(symbol, value) for symbol, value in pairs)
    return unwatched_book(
        Portfolio("Fund", None, positions), {s: factors[s] for s, _ in pairs}, 3, Asked()
    )

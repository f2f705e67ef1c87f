"""A portfolio's peer: a TARCH for each market, joined by dynamic conditional correlations."""

import numpy as np
import pandas as pd

from volmon.arrays import Array
from volmon.bayes.discounting import discounted_sum
from volmon.bayes.predictive import StudentT
from volmon.bayes.wishart import learn_wishart
from volmon.evaluation.days import Days
from volmon.evaluation.garch import ReturnHistory
from volmon.evaluation.peers import (
    LONGEST_SAMPLE,
    LOWEST_VOLATILITY,
    Forecasts,
    refits,
    tabulate,
    tarch_volatility,
)
from volmon.portfolios.model import RiskModel

# Each market is fitted once for each year, so the time is that of so many backtests.
MOST_MARKETS = 30
_NEWS, _MEMORY = 0.02, 0.97
_DEGREES_OF_FREEDOM = (5, 7, 10)


def dcc_forecasts(book: RiskModel, days: Days) -> Forecasts:
    """Of the scored days, with whichever Student-t tails score best on them."""
    rows, first = days.table["row"].to_numpy(), days.span.first_scored
    returns, begins = book.panel.returns[rows], book.panel.priced[rows].argmax(axis=0)
    variance, fits, failed_fits = np.zeros(len(rows)), 0, 0
    for origin, end in refits(first, len(rows)):
        volatility = np.zeros((end, len(begins)))
        for market in np.flatnonzero(book.panel.priced[rows[:end]].any(axis=0)):
            own = returns[begins[market] : end, market]
            history = ReturnHistory(own, np.full(len(own), np.nan))
            volatility[-len(own) :, market], failed = tarch_volatility(
                history, origin - begins[market]
            )
            fits, failed_fits = fits + 1, failed_fits + failed
        scores = np.divide(returns[:end], volatility, out=0 * volatility, where=volatility > 0)
        start = max(0, origin - LONGEST_SAMPLE)
        correlations = _correlations(scores[start:], origin - start)[..., origin - start :]
        sizes = book.panel.sensitivities * volatility[origin:]
        variance[origin:end] = np.einsum("di,ijd,dj->d", sizes, correlations, sizes)

    spread = np.sqrt(np.maximum(variance[first:], LOWEST_VOLATILITY**2))
    pnl: pd.Series[float] = days.scored["log_return"]
    tables = [
        tabulate(StudentT(degrees, spread * np.sqrt(1 - 2 / degrees)), pnl)
        for degrees in _DEGREES_OF_FREEDOM
    ]
    return Forecasts(max(tables, key=lambda table: table["log_score"].mean()), fits, failed_fits)


def _correlations(scores: Array, sample: int) -> Array:
    """With axes (market, market, day), each from earlier days. They revert to the sample's."""
    usual = learn_wishart(scores[:sample], discount=1.0).correlation[..., None]
    news = (1 - _NEWS - _MEMORY) * usual + _NEWS * scores.T[:, None] * scores.T
    scatter = discounted_sum(np.concatenate([usual, news[..., :-1]], axis=-1), _MEMORY)
    spread = np.sqrt(scatter.diagonal().T)
    return np.asarray(scatter / spread / spread[:, None])

"""Black's formula, with no interest or dividends. Early exercise is then worth nothing.

`sign` is 1 for a call and −1 for a put. Volatility is annualized, and a year has 365 days.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import scipy

from volmon.arrays import Array
from volmon.bayes.predictive import Numbers

YEAR = 365
LEAST_VOLATILITY, MOST_VOLATILITY = 0.005, 10.0
_TINY = 1e-12


class Greeks(NamedTuple):
    """In money."""

    delta: float
    """The value of the underlying that moves as the option does."""
    gamma: float
    """What a rise of 1% in the underlying adds to the delta, at today's price."""
    vega: float
    """The gain from one more point of implied volatility."""
    theta: float
    """The gain from one calendar day's passing."""


def price(sign: int, spot: Numbers, strike: float, days: Numbers, volatility: Numbers) -> Array:
    """At or after expiry, the payoff.

    >>> price(-1, 100.0, 110.0, np.array([91.0, 0.0]), 0.2).round(2)
    array([10.95, 10.  ])
    """
    spot = np.maximum(spot, _TINY)
    spread = volatility * np.sqrt(np.maximum(days, 0) / YEAR) + _TINY
    upper = np.log(spot / strike) / spread + spread / 2
    return np.asarray(
        sign
        * (
            spot * scipy.special.ndtr(sign * upper)
            - strike * scipy.special.ndtr(sign * (upper - spread))
        )
    )


def greeks(sign: int, spot: float, strike: float, days: int, volatility: float) -> Greeks:
    """Of an option on one unit, before its expiry."""
    spread = volatility * math.sqrt(days / YEAR)
    upper = math.log(spot / strike) / spread + spread / 2
    height = spot * math.exp(-(upper**2) / 2) / math.sqrt(2 * math.pi)
    return Greeks(
        delta=sign * spot * float(scipy.special.ndtr(sign * upper)),
        gamma=height / spread / 100,
        vega=height * spread / volatility / 100,
        theta=-height * spread / (2 * days),
    )


@lru_cache(maxsize=16_384)
def implied_volatility(
    sign: int, spot: float, strike: float, days: int, premium: float
) -> float | None:
    """None for a premium that no volatility gives, such as one with no time value."""

    def excess(volatility: Numbers) -> Array:
        return price(sign, spot, strike, days, volatility) - premium

    low, high = LEAST_VOLATILITY, MOST_VOLATILITY
    if not excess(low) < -_TINY * spot < 0 < excess(high):
        return None
    for _ in range(6):  # importing SciPy's solvers would slow every command
        tried = np.linspace(low, high, 65)
        above = int(np.clip((excess(tried) < 0).sum(), 1, 64))
        low, high = tried[above - 1 : above + 1]
    return float(low + high) / 2

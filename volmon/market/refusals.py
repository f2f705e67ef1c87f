"""Series that no forecast of their returns would describe."""

import numpy as np

from volmon import text
from volmon.arrays import Array
from volmon.errors import InputError
from volmon.market.trailing import MONTH

_FEWEST_DAYS = 5  # crude oil's one day below zero, or a few false closes, say nothing of the kind
_NEAR_ZERO = 10  # usual daily changes
_HIGHEST_RATE = 10  # per cent, for the median of a rate that has been near zero
_AS_A_RATE = "read it with --kind rate, or `kind: rate` in the config"


def require_movement(close: Array) -> None:
    if len(close) > MONTH and (close == close[0]).all():
        raise InputError(
            f"the close never changes in {text.count(len(close), 'row')}: it is "
            f"{text.price(close[0])} throughout, so there is no volatility to measure"
        )


def require_price(close: Array) -> None:
    """Raise InputError if the closes behave like a rate's."""
    if close.min(initial=np.inf) >= _HIGHEST_RATE:
        return
    change, start = np.abs(np.diff(close)), close[:-1]
    # A stray minus sign or a placeholder is far from its neighbours, or equal to them.
    below_zero = (start < 0) & (close[1:] < 0) & (change > 0)
    if np.count_nonzero(below_zero) >= _FEWEST_DAYS:
        raise InputError(
            f"{text.count(int((close < 0).sum()), 'close')} are below zero. If it is a rate, "
            f"{_AS_A_RATE}. If it is a price adjusted by subtraction of dividends or rolls, "
            "export it adjusted by ratio"
        )
    moved = (change > 0) & (start != 0)
    if not moved.any():
        return
    change, start = change[moved], start[moved]
    usual = np.median(change)
    near_zero = change[start < _NEAR_ZERO * usual]
    # A price's changes shrink as it nears zero, and a rate's do not.
    if (
        len(near_zero) >= _FEWEST_DAYS
        and np.median(near_zero) > usual / 2
        and np.median(start) < _HIGHEST_RATE
    ):
        raise InputError(
            "it behaves like a rate: its daily changes do not shrink as it nears zero, so its "
            f"returns mean nothing; {_AS_A_RATE}. If it is a price, say so with --kind price"
        )

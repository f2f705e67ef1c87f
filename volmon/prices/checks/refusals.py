"""Series that no forecast of their returns would describe."""

import numpy as np

from volmon import text
from volmon.arrays import Array
from volmon.errors import InputError
from volmon.trailing import MONTH

_FEWEST_DAYS = 4  # crude oil's one day below zero, or a few false closes, say nothing of the kind
_NEAR_ZERO = 10  # usual daily changes
_HIGHEST_RATE = 10  # per cent, for the median of a rate that has been near zero
_AS_A_RATE = "If it is a rate, read it with --kind rate, or `kind: rate` in the config"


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
    moved = (change > 0) & (start != 0)  # which leaves out a run of placeholders
    stays_below_zero = np.count_nonzero(moved & (start < 0) & (close[1:] < 0)) >= _FEWEST_DAYS
    begins_below_zero = len(close) > 1 and max(close[:2]) < 0 and moved[0]
    if not (stays_below_zero or begins_below_zero or _ignores_zero(start[moved], change[moved])):
        return
    if below_zero := int((close < 0).sum()):
        raise InputError(
            f"it passes through zero, with {text.count(below_zero, 'close')} below it. "
            f"{_AS_A_RATE}. If it is a price adjusted by subtraction, export it adjusted by ratio"
        )
    raise InputError(
        "its daily changes do not shrink as it nears zero, so its returns mean nothing. "
        f"{_AS_A_RATE}. If it is a price, say so with --kind price"
    )


def _ignores_zero(start: Array, change: Array) -> bool:
    """A price's changes shrink as it nears zero, and a rate's do not."""
    if not len(start) or np.median(start) >= _HIGHEST_RATE:
        return False
    usual = np.median(change)
    near_zero = change[start < _NEAR_ZERO * usual]
    return bool(len(near_zero) >= _FEWEST_DAYS and np.median(near_zero) > usual / 2)

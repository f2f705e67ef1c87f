"""Series that no forecast of their returns would describe."""

import re
from collections.abc import Iterable

import numpy as np

from volmon import text
from volmon.arrays import Array
from volmon.errors import InputError, ThinHistoryError
from volmon.trailing import MONTH

_FEWEST_DAYS = 4  # crude oil's one day below zero, or a few false closes, say nothing of the kind
_NEAR_ZERO = 10  # usual daily changes
_HIGHEST_RATE = 10  # per cent, for the median of a rate that has been near zero
_AS_A_RATE = "If it is a rate, read it with --kind rate, or `kind: rate` in the config"
_HIGHEST_YIELD = 50  # per cent. A bond or a rate future of the same name is priced near 100

_TENOR = r"\d\d? ?(m|mo|months?|y|yr|years?)"
_COUNTRY = r"(ust?|uk|gb|de|fr|it|es|nl|ch|se|no|jp|cn|in|kr|au|nz|ca|br|mx|za|eu)"
_YIELD = r"(yields?|ytm|interest rate|effr|sofr|sonia|euribor)"  # YLD and ESTR are tickers too
# Whole names only, of these words and no other: funds and shares have "yield" in theirs too.
_PADDING = (
    rf"({_TENOR}|{_COUNTRY}|u s|bond|treasury|government|govt|gilt|bund|jgb|benchmark|securities|"
    r"market|par|real|spot|constant|maturity|to|worst|on|at|in|daily|close|closing|last|mid|bid|ask|"
    r"yld|rate|pct|percent)"
)
_YIELD_NAME = re.compile(
    "|".join(
        [
            rf"({_PADDING} )*{_YIELD}( {_PADDING})*",
            # FRED's Treasury yields, real yields, spreads, breakevens and overnight rates.
            r"(dgs|dtb|dfii)\d+(mo|wk|yr)?|t\d+y(\d+[ym]|ie|ifr|ff)|dff|dprime|iudsoia|baml\w+ey",
            rf"{_COUNTRY} ?{_TENOR}(t rr)?",  # US10Y, and Reuters' US10YT=RR
            rf"\d\d?y?{_COUNTRY}y b",  # Stooq's 10USY.B
            r"usgg\d+(yr|m)( index)?",  # Bloomberg's
            r"\d\d? (mo|yr)",  # the US Treasury's own headings
        ]
    )
)


def require_movement(close: Array) -> None:
    if len(close) > MONTH and (close == close[0]).all():
        raise ThinHistoryError(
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


def require_price_name(names: Iterable[str], close: Array) -> None:
    """Raise InputError if a series is called a yield, and is as low as one.

    Its closes alone cannot always tell: a yield in hundredths moves like a share in cents.
    """
    for name in names:
        words = " ".join(re.findall(r"[^\W_]+", name.lower()))
        if _YIELD_NAME.fullmatch(words) and np.nanmedian(close) < _HIGHEST_YIELD:
            raise InputError(
                f'"{text.one_line(name)}" is the name of a yield, whose returns mean nothing. '
                f"{_AS_A_RATE}. If it is a price, say so with --kind price, or `kind: price`"
            )


def _ignores_zero(start: Array, change: Array) -> bool:
    """A price's changes shrink as it nears zero, and a rate's do not."""
    if not len(start) or np.median(start) >= _HIGHEST_RATE:
        return False
    usual = np.median(change)
    near_zero = change[start < _NEAR_ZERO * usual]
    return bool(len(near_zero) >= _FEWEST_DAYS and np.median(near_zero) > usual / 2)

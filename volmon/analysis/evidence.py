"""What each day says about volatility, at the scale of one trading day.

Arrays in the forecasters have one entry more than there are bars. Entry i is what was known
before bar i, so it belongs to that bar's forecast, and the last belongs to the next trading day.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from volmon.analysis.announced import Effect, extra_variance, learn_effects, ordinary_scale
from volmon.analysis.moves import DayLengths, Moves
from volmon.arrays import Array, Mask
from volmon.bayes.discounting import discounted_mean, discounted_sum
from volmon.trailing import count_in_run, previous

WARM_UP_DAYS = 20
# The mean absolute return over about a year: the unit of both the range and the cap.
TYPICAL_DISCOUNT = 0.996
CAP_IN_TYPICAL_RETURNS = 30
# The mean of fewer returns than this may be close to zero by chance.
_DAYS_BEFORE_CAP = 5
# Of two days with one range, the one that ran straight to its close was the less volatile.
_NET_MOVE_SHARE = 1 / 3
# However narrow its range, a day that jumped has this share of the jump as its size.
_LEAST_SIZE = 0.4


@dataclass(frozen=True)
class Evidence:
    """Entry i describes bar i − 1; NaN means that there was nothing to learn."""

    log_return: Array
    capped_return: Array
    size: Array
    """The day's range, in the units of an absolute return."""
    capped_size: Array
    has_range: Mask
    typical_return: Array
    days_learned: NDArray[np.int64]
    lengths: DayLengths
    """With the extra variance of announcements, as it was believed before each day."""
    effects: tuple[Effect, ...]
    widening: Array
    """What announcements multiply bar i's forecast by. The bar is learnt divided by that."""

    @property
    def warming_up(self) -> Mask:
        return self.days_learned < WARM_UP_DAYS


def gather_evidence(moves: Moves) -> Evidence:
    frame = moves.frame
    widening = np.sqrt(moves.lengths.sessions[:-1])
    log_return = _a_day_later(frame["log_return"].to_numpy() / widening)
    true_range = (frame["up"].to_numpy() - frame["down"].to_numpy()) / widening
    traded_range = frame["traded"].to_numpy()
    # The overnight gap counts by half: much of it is yesterday's news from other markets.
    day_range = _a_day_later((true_range + traded_range) / 2)
    has_range = np.append(False, traded_range > 0)

    log_return[_stale(log_return)] = np.nan
    effects = _effects(moves.lengths, log_return[1:])
    extra = extra_variance(effects, len(log_return))
    announced = np.sqrt(1 + extra / moves.lengths.sessions)
    log_return[1:] /= announced[:-1]
    day_range[1:] /= announced[:-1]

    learned = ~np.isnan(log_return)
    days_learned = np.cumsum(learned)
    cap, typical_return = _cap(np.abs(log_return), days_learned)
    capped_return = np.clip(log_return, -cap, cap)
    has_range &= learned
    sizes = _sizes(np.abs(log_return), day_range, has_range, cap)
    return Evidence(
        log_return,
        capped_return,
        sizes,
        np.minimum(sizes, cap),
        has_range,
        typical_return,
        days_learned,
        replace(moves.lengths, extra_variance=moves.lengths.extra_variance + extra),
        effects,
        announced,
    )


def _effects(lengths: DayLengths, log_return: Array) -> tuple[Effect, ...]:
    """Learnt against a plain mean of ordinary days, as the forecast itself depends on them."""
    sizes = np.abs(log_return)
    scale = ordinary_scale(lengths.announcements, sizes)
    is_clear = (lengths.sessions[:-1] == 1) & (scale > 0)
    is_clear[:WARM_UP_DAYS] = False
    return learn_effects(lengths.announcements, sizes, np.where(is_clear, scale, np.nan))


def _a_day_later(values: Array) -> Array:
    return np.append(np.nan, values)


def _stale(log_return: Array) -> Mask:
    """Zero returns before any move at all, and from the third in a row.

    The bar checks drop bars that are copies. These have a stuck close inside a changing range.
    """
    has_moved = np.logical_or.accumulate(np.abs(log_return) > 0)
    zero = log_return == 0
    return np.asarray(~has_moved | (count_in_run(zero, zero) >= 3))


def _cap(absolute_return: Array, days_learned: NDArray[np.int64]) -> tuple[Array, Array]:
    """The most that a day may teach a long memory, and the mean absolute return so capped.

    Two large days running lift the cap, so that it lets go when a peg breaks. A capped day lowers
    the caps after it, so passes repeat until nothing changes. Real prices need one or two.
    """
    capped = absolute_return
    sustained = previous(np.minimum(absolute_return, previous(absolute_return)))
    while True:
        typical = discounted_mean(capped, TYPICAL_DISCOUNT)
        limit = CAP_IN_TYPICAL_RETURNS * np.fmax(previous(typical), sustained)
        cap = np.where(days_learned > _DAYS_BEFORE_CAP, limit, np.inf)
        if not (capped > cap).any():
            return cap, typical
        capped = np.minimum(capped, cap)


def _sizes(absolute_return: Array, day_range: Array, has_range: Mask, cap: Array) -> Array:
    """The range, scaled to have the mean of the absolute return, which stands in without one."""
    swing = np.where(has_range, day_range - _NET_MOVE_SHARE * absolute_return, 0.0)
    ranged_return = np.where(has_range, absolute_return, 0.0)
    returns, swings = discounted_sum(np.minimum([ranged_return, swing], cap), TYPICAL_DISCOUNT)
    size = np.divide(swing * returns, swings, out=absolute_return.copy(), where=has_range)
    return np.asarray(np.maximum(size, _LEAST_SIZE * absolute_return))

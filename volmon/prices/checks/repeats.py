"""Closes that repeat the last one: a holiday's filler, a stale feed, or a real zero return."""

from dataclasses import dataclass

import numpy as np

from volmon import text
from volmon.arrays import Array, Days, Mask, Rows
from volmon.market.kinds import SeriesKind
from volmon.prices.bars import Fault, Flagged
from volmon.prices.checks.spacing import DAYS_PER_YEAR, Placed, days_per_year
from volmon.trailing import YEAR, count_in_run, previous, recent_share, trailing_mean

# Repeats on trading days that make a feed stale. Without a calendar, two may well be Easter.
_STALE_WITH_CALENDAR = 2
_STALE_WITHOUT_CALENDAR = 3
_FROZEN_DAYS = 4
_IMPROBABLE = 0.001


@dataclass(frozen=True, eq=False)
class Repeats:
    dropped: Mask
    stale_days: Rows  # the trading days that a stale feed hid just before each bar
    flagged: list[Flagged]


def find_repeats(days: Days, prices: Array, placed: Placed, kind: SeriesKind) -> Repeats:
    """Decide which repeats to drop."""
    _, high, low, close = prices
    has_range = (high > low) & (kind.is_additive | (low > 0))
    copied = (high == previous(high)) & (low == previous(low))
    unmoved = close == previous(close)
    # A range of its own shows trading, unless the close lies outside it or never moves again.
    outside = (close > high) | (close < low)
    run = count_in_run(unmoved, unmoved)
    patience = _probable_run(unmoved, run) if kind is SeriesKind.RATE else 1
    frozen = (has_range & outside) | (run >= _FROZEN_DAYS + patience - 1)
    repeat = (unmoved & (copied | ~has_range)) | (count_in_run(frozen, unmoved) > 0)
    if not repeat.any():
        return Repeats(repeat, np.zeros(len(days), dtype=np.intp), [])

    trading = np.where(placed.trusted, placed.is_session, _in_trading_week(days, repeat))
    # A source without ranges may copy its close into high and low. Only a calendar can tell its
    # zero returns from its holidays.
    flat = ~has_range & ((recent_share(has_range) > 0) | ((high > 0) & ~placed.trusted))
    trading_repeats = count_in_run(trading, repeat)
    # Closes alone cannot show that nothing traded, so there the first repeat is believed.
    believed = trading & ~flat & (trading_repeats <= patience)
    dropped = repeat & ~believed
    lost_days = count_in_run(trading & dropped, repeat)
    stale = (dropped & trading) & np.where(
        placed.trusted,
        lost_days >= _STALE_WITH_CALENDAR,
        trading_repeats >= _STALE_WITHOUT_CALENDAR,
    )

    hidden = np.where(count_in_run(stale, repeat) > 0, lost_days, 0)
    filler_note = "repeats the last close, as on a holiday; not a day of zero volatility"
    stale_notes = [
        f"the close has not moved from {text.price(price)} for {number:,} trading days: "
        "the feed looks stale, and nothing is learned from it"
        for price, number in zip(close[stale], count_in_run(trading, unmoved)[stale], strict=True)
    ]
    flagged = [
        Flagged.alike(Fault.REPEAT, days[dropped & ~stale], filler_note),
        Flagged(Fault.STALE, days[stale], stale_notes),
    ]
    return Repeats(dropped, np.append(0, hidden[:-1]), flagged)


def _probable_run(unmoved: Mask, run: Rows) -> Array:
    """How many repeats in a row chance explains, by the year before each run began.

    A rate quoted to two decimals can stand still for weeks.
    """
    share = trailing_mean(unmoved, YEAR)[np.arange(len(run)) - run]
    return np.asarray(np.log(_IMPROBABLE) / np.log(share.clip(_IMPROBABLE, 1 - 1 / YEAR)))


def _in_trading_week(days: Days, repeat: Mask) -> Mask:
    """Weekdays, and weekends too in a market whose price has been moving every day.

    In its first week, a move on the Saturday is all that can show it.
    """
    moving_daily = days_per_year(days[~repeat], None) == DAYS_PER_YEAR
    last_move = np.cumsum(~repeat) - 1
    is_weekday = np.is_busday(days)
    moved_on_saturday = np.append(False, ~is_weekday & ~repeat)[:-1] & (np.arange(len(days)) < 7)
    return np.asarray(is_weekday | moving_daily[last_move] | moved_on_saturday)

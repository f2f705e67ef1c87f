"""The model's own track record: how often losses have gone beyond its 99% VaR."""

from typing import Any

import numpy as np
import pandas as pd
import scipy
from numpy.typing import ArrayLike, NDArray

from volmon import text
from volmon.analysis.moves import Moves
from volmon.analysis.settings import Tail
from volmon.arrays import Array, Mask
from volmon.bayes.counts import Beta, track_proportion
from volmon.bayes.predictive import Numbers

TAIL = 0.01
BASEL_DAYS = 250
BREACH_PRIOR = Beta(5.0, 495.0)
BREACH_DISCOUNT = 0.998

_ZONES = np.array(["green", "yellow", "red"], dtype=object)
_ZONE_PROBABILITIES = [[0.95], [0.9999]]
# A shorter record is judged as if it were this long, or one breach on its first day would be red.
_SHORTEST_RECORD = 100


def basel_zones(
    breaches: ArrayLike, days: ArrayLike = BASEL_DAYS, tail: float = TAIL
) -> NDArray[np.object_]:
    """The Basel Committee's traffic light for each count of breaches.

    Yellow starts at the first count whose binomial CDF reaches 95%, and red at 99.99%. No breach
    at all is green, however few the days.

    >>> basel_zones([4, 5, 10]).tolist()
    ['green', 'yellow', 'red']
    """
    counts = np.atleast_1d(breaches)
    # Few pairs of a count and a length differ, and the CDF is slow.
    which, pairs = pd.factorize(counts + 1j * np.asarray(days))
    as_few = scipy.special.bdtr(pairs.real, pairs.imag.astype(int), tail)[which]
    return np.asarray(_ZONES[(as_few >= _ZONE_PROBABILITIES).sum(axis=0) * (counts > 0)])


def is_beyond(loss: Numbers, value_at_risk: Numbers) -> Mask:
    """A bought option can lose exactly its VaR, which rounding must not make a breach."""
    return np.asarray(loss > value_at_risk * (1 + 1e-6))


def track_health(moves: Moves, value_at_risk: Array, tail: Tail) -> pd.DataFrame:
    """The record of one tail's 99% VaR after each day.

    Returns
    -------
    DataFrame
        By date: `breach`, with that day's `log_return` and `value_at_risk_99`; `breaches` in the
        last `days` scored (250 at most) and their Basel `zone` ("" before the first); the believed
        `breach_rate` and its 90% interval, `breach_rate_low` to `breach_rate_high`.
        A false close counts on its own row alone.
    """
    health = _track(moves, value_at_risk, tail)
    for row in moves.false_rows.tolist():
        health.iloc[row] = _track(moves.before(row + 1), value_at_risk[: row + 1], tail).iloc[-1]
    return health


def _track(moves: Moves, value_at_risk: Array, tail: Tail) -> pd.DataFrame:
    loss = tail * moves.outcome
    loss[moves.false_rows] = np.nan
    outcomes = np.where(np.isnan(loss + value_at_risk), np.nan, is_beyond(loss, value_at_risk))
    breach, scored = outcomes == 1, ~np.isnan(outcomes)
    days_so_far = np.cumsum(scored)
    days = np.minimum(days_so_far, BASEL_DAYS)
    breaches_so_far = np.concatenate([[0], np.cumsum(breach[scored])])
    breaches = breaches_so_far[days_so_far] - breaches_so_far[days_so_far - days]
    zones = basel_zones(breaches, np.maximum(days, _SHORTEST_RECORD))

    belief = track_proportion(outcomes, 1, BREACH_PRIOR, BREACH_DISCOUNT)
    low, high = _interval(belief)
    columns = {
        "breach": breach,
        "log_return": moves.frame["log_return"],
        "value_at_risk_99": value_at_risk,
        "breaches": breaches,
        "days": days,
        "zone": np.where(days > 0, zones, ""),
        "breach_rate": belief.mean,
        "breach_rate_low": low,
        "breach_rate_high": high,
    }
    return pd.DataFrame(columns, index=moves.frame.index)


def _interval(belief: Beta) -> tuple[Array, Array]:
    """The 90% interval, to within 0.3%.

    Inverting the CDF is slow, so days with nearly equal counts share one interval, each scaled to
    its own mean. A complex number holds the pair of counts as one key.
    """
    which, pairs = pd.factorize(np.round(belief.successes, 1) + 1j * np.round(belief.failures, -1))
    shared = Beta(pairs.real, pairs.imag)
    low, high = shared.interval()
    scale = belief.mean / shared.mean[which]
    return low[which] * scale, high[which] * scale


def is_too_short(zone: str, days: int) -> bool:
    """Whether green says nothing yet. A few days can show a bad model, but not a good one."""
    return zone == "green" and days < _SHORTEST_RECORD


def describe_health(row: "pd.Series[Any]") -> str:
    """One line for a row of `track_health`."""
    if not row["zone"]:
        return "No VaR forecast has been scored yet."
    provisional = " (provisional)" if row["days"] < BASEL_DAYS else ""
    rate, low, high = (
        text.percent(row[name], 1)
        for name in ("breach_rate", "breach_rate_low", "breach_rate_high")
    )
    verdict = f"Basel zone {row['zone']}{provisional}"
    if is_too_short(row["zone"], row["days"]):
        verdict = "Too short a record to judge"
    return (
        f"{verdict}: "
        f"{text.count(row['breaches'], 'breach', 'breaches')} of 99% VaR "
        f"in {text.count(row['days'], 'day')}; "
        f"estimated long-run rate {rate} (90% interval {low} to {high})."
    ) + (" This day's loss breached its VaR." if row["breach"] else "")

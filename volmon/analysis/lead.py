"""What a lead market's volatility says about another market's next day."""

from dataclasses import dataclass

import numpy as np

from volmon.arrays import Array, Days
from volmon.bayes.discounting import discounted_mean

_RESPONSE = 0.5
_USUAL_GAP_DISCOUNT = 0.9
# A holiday such as Easter closes a market for two weekdays. Any longer and the lead is late.
_MOST_WEEKDAYS_MISSED = 2


@dataclass(frozen=True)
class LeadCloses:
    """For each forecast, the lead's latest close on an earlier date: NaT and NaN if too old."""

    day: Days
    scale: Array


def match_lead(forecast_days: Days, lead_days: Days, lead_scale: Array) -> LeadCloses:
    """`lead_scale` is the lead's expected absolute return after each of its days."""
    latest = np.searchsorted(lead_days, forecast_days, side="left") - 1
    day, scale = lead_days[latest], lead_scale[latest]
    missed = np.busday_count(day + np.timedelta64(1, "D"), forecast_days)
    usable = (latest >= 0) & (missed <= _MOST_WEEKDAYS_MISSED) & ~np.isnan(scale)
    return LeadCloses(np.where(usable, day, np.datetime64("NaT")), np.where(usable, scale, np.nan))


def follow_lead(scales: Array, lead_scale: Array) -> Array:
    """Scales moved toward the lead's, where that stands unusually far from them."""
    gap = np.log(lead_scale / scales)
    surprise = np.nan_to_num(gap - discounted_mean(gap, _USUAL_GAP_DISCOUNT))
    return np.asarray(scales * np.exp(_RESPONSE * surprise))

"""What a lead market's volatility says about another market's next day."""

from dataclasses import dataclass
from datetime import date

import numpy as np

from volmon.analysis.weighing import weigh_scales
from volmon.arrays import DAY, Array, Days
from volmon.bayes.discounting import discounted_mean
from volmon.trailing import previous

_RESPONSE = 0.5
_USUAL_GAP_DISCOUNT = 0.9
# A holiday such as Easter closes a market for two weekdays. Any longer and the lead is late.
_MOST_WEEKDAYS_MISSED = 2


@dataclass(frozen=True)
class LeadScales:
    """The lead's scale for each of another market's forecasts; NaN where it is too old."""

    before_day: Array
    """At the lead's latest close before the day that is forecast."""
    by_last_close: Array
    """At its latest close dated no later than the market's own last one."""
    last_day: date | None
    """Of the close behind the last forecast."""


@dataclass(frozen=True)
class Following:
    """What a market's own scale is multiplied by, laid out as `LeadScales`."""

    before_day: Array
    by_last_close: Array
    last_weight: float


def match_lead(forecast_days: Days, lead_days: Days, lead_scale: Array) -> LeadScales:
    """`lead_scale` is the lead's expected absolute return after each of its days."""

    def latest_before(days: Days) -> tuple[Days, Array]:
        latest = np.searchsorted(lead_days.view(np.int64), days.view(np.int64)) - 1
        missed = np.busday_count(lead_days[latest] + DAY, days)
        usable = (latest >= 0) & (missed <= _MOST_WEEKDAYS_MISSED)
        return lead_days[latest], np.where(usable, lead_scale[latest], np.nan)

    days, before_day = latest_before(forecast_days)
    _, by_last_close = latest_before(forecast_days + DAY)
    last_day = None if np.isnan(before_day[-1]) else days[-1].item()
    return LeadScales(before_day, previous(by_last_close), last_day)


def follow_lead(scale: Array, outcomes: Array, lead: LeadScales) -> Following:
    """Toward the lead's scale where that stands unusually far off, as far as doing so has paid."""
    gaps = np.log([lead.before_day / scale, lead.by_last_close / scale])
    usual_gap = previous(discounted_mean(gaps[0], _USUAL_GAP_DISCOUNT))
    pulls = np.exp(_RESPONSE * (gaps - usual_gap))
    _, weight = weigh_scales(np.array([scale, scale * pulls[0]]), outcomes)
    before_day, by_last_close = 1 + weight * np.nan_to_num(pulls - 1)
    return Following(before_day, by_last_close, float(weight[-1]) if lead.last_day else 0.0)

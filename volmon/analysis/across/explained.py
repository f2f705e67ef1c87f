"""Explained or local: how much of a market's return follows the lead's."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from volmon.analysis.across.aligned import FEWEST_SHARED_DAYS, REGRESSION_DISCOUNT, AlignedMarket
from volmon.bayes.discounting import discounted_mean
from volmon.bayes.regression import Normal, track_slope
from volmon.market.identity import Market

_PRIOR = Normal(mean=0.0, precision=0.001)  # vague even for a lead far quieter than the market


@dataclass(frozen=True)
class Explained:
    """One day's log return, and the part of it that `follows` the lead."""

    log_return: float
    lead_log_return: float  # the lead's move that became known between the market's two closes
    follows: float
    beta: float  # as believed the evening before, with its 90% interval
    beta_low: float
    beta_high: float
    lead: Market

    @property
    def local(self) -> float:
        return self.log_return - self.follows


def track_explained(market: AlignedMarket, lead: AlignedMarket) -> pd.DataFrame:
    """The numbers of `Explained` by date, for the days on which the lead had a new close."""
    known = lead.closes_known_to(market)
    lead_moves = np.diff(lead.total_move(known), prepend=np.nan)
    lead_moves[1:][np.diff(known) == 0] = np.nan

    after = track_slope(
        lead_moves, market.log_returns, market.precision, _PRIOR, REGRESSION_DISCOUNT
    )
    beta = np.roll(after.mean, 1)
    errors = (market.log_returns - beta * lead_moves) ** 2 * market.precision
    learned = ~np.isnan(errors)
    # The weights stand for the whole return's variance, but beta is blurred only by the local part.
    local_share = discounted_mean(errors, REGRESSION_DISCOUNT)
    with np.errstate(divide="ignore"):
        low, high = Normal(beta, np.roll(after.precision / local_share, 1)).interval()

    columns = {
        "log_return": market.log_returns,
        "lead_log_return": lead_moves,
        "follows": beta * lead_moves,
        "beta": beta,
        "beta_low": low,
        "beta_high": high,
    }
    shown = learned & (np.cumsum(learned) > FEWEST_SHARED_DAYS)
    explained: pd.DataFrame = pd.DataFrame(columns, index=market.analysis.table.index)[shown]
    return explained

"""A market's unseen move, estimated from a guide: a market that did trade.

The market's return is regressed on two moves of the guide: that of the same date, and the one
before it, which a market that closes earlier has still to catch up with.
"""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from volmon.analysis.across.aligned import (
    FEWEST_SHARED_DAYS,
    REGRESSION_DISCOUNT,
    AlignedMarket,
)
from volmon.arrays import DAY, Array, Days, Rows
from volmon.bayes.regression import Regression, regress_after

_DEGREES_OF_FREEDOM = 9
# Half of a 90% interval, in standard deviations.
_HALF_WIDTH = float(stdtrit(_DEGREES_OF_FREEDOM, 0.95)) * (1 - 2 / _DEGREES_OF_FREEDOM) ** 0.5
# A closed market makes no news, and part of what two markets share on a date is its news. So a
# closed day counts as this much of an open one, in the same-date move and in the local variance.
_CLOSED_DAY = 0.5
_LEAST_EXPLAINED = 0.1  # the share of variance that a stand-in for the lead must explain


def imply_moves(
    market: AlignedMarket, guide: AlignedMarket, rows: Rows, through: Days, *, reopening: bool
) -> pd.DataFrame:
    """Moves from the closes of `rows`, each using the guide up to `through` and nothing later.

    A move ends at the market's unseen close of `through`, or at its next close if `reopening`.

    Returns
    -------
    DataFrame
        For each move that can be estimated: its `row`, `through`, `guide` and `reopening`; the
        `log_return` with the `half_width` of its 90% interval; and the `explained_share` of the
        market's variance.
    """
    same_date, earlier = guide.closes_through(market.days), guide.closes_through(market.days - DAY)
    totals = guide.total_move(np.array([same_date, earlier]))
    guide_moves = np.diff(totals, prepend=np.nan)

    def fit(x: Array) -> Regression:
        return regress_after(rows, x, market.log_returns, market.precision, REGRESSION_DISCOUNT)

    latest = guide.closes_through(through)
    missed = latest - same_date[rows]
    caught_up = latest if reopening else guide.closes_through(through - DAY)
    missed_moves = guide.total_move(np.array([latest, caught_up])) - totals[:, rows]
    both = fit(guide_moves)
    variance = missed * both.noise
    if reopening:
        missed_moves[0] *= _CLOSED_DAY
        # On the day of the reopening itself, only the guide's earlier move is known.
        variance = _CLOSED_DAY * variance + fit(guide_moves[1:]).noise

    moves = {
        "row": rows,
        "through": through,
        "log_return": np.vecdot(both.coefficients, missed_moves.T),
        "half_width": _HALF_WIDTH * market.daily_volatility[rows] * np.sqrt(variance),
        "explained_share": both.explained_share,
    }
    usable = both.observations >= FEWEST_SHARED_DAYS
    columns = {name: values[usable] for name, values in moves.items()}
    return pd.DataFrame({**columns, "guide": guide.market.symbol, "reopening": reopening})


def best_stand_ins(by_guide: Iterable[pd.DataFrame], per: str) -> pd.DataFrame:
    """From several guides' moves, for each value of `per` the one that explains most, if enough."""
    frames = list(by_guide)
    if not frames:
        return pd.DataFrame()
    moves = pd.concat(frames).sort_values("explained_share", kind="stable")
    return moves[moves["explained_share"] >= _LEAST_EXPLAINED].drop_duplicates(per, keep="last")

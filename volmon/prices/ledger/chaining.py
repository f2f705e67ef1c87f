"""Joining returns, which have no level of their own, onto stored closes."""

from collections.abc import Sequence
from datetime import date

import numpy as np
import pandas as pd

from volmon.prices.ledger.revisions import as_stored, priced


def chain_returns(
    stored: pd.DataFrame, index: pd.DataFrame, left_out: pd.Index, ignored: Sequence[date]
) -> pd.DataFrame:
    """Closes that go on from the stored ones by the returns in `index`, whose first bar is a base.

    A day that `index` lacks keeps its stored return. One that is empty or ignored loses it.
    """
    given = priced(index)["close"]
    moves = np.log(given).diff().reindex(index.index).drop(left_out)
    moves = moves[moves.index > given.index[0]]
    if moves.dropna().empty:
        return index[:0]
    closes = stored["close"][stored["close"] > 0]
    first_day = moves.dropna().index[0]
    earlier = closes[closes.index < first_day].tail(1)
    known = np.log(closes).diff().loc[first_day:]
    moves = pd.concat([known[~known.index.isin(moves.index)], moves.loc[first_day:]]).sort_index()
    moves[moves.index.isin(pd.DatetimeIndex(list(ignored)))] = np.nan
    if len(earlier):
        return as_stored(pd.DataFrame({"close": earlier.iloc[0] * np.exp(moves.cumsum())}))
    eve = max(given.index[0], first_day - pd.offsets.BDay()) if len(left_out) else given.index[0]
    growth = pd.concat([pd.Series(0.0, [eve]), moves]).cumsum()
    return as_stored(pd.DataFrame({"close": given.iloc[0] * np.exp(growth)}))

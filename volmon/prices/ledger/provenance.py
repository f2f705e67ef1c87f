"""Where a market's prices have come from, and how a fallback stands in for its first source."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime

import numpy as np
import pandas as pd

from volmon.prices.bars import PRICE_COLUMNS
from volmon.prices.ledger.agreement import (
    DAYS_FOR_SCALE,
    differing,
    on_scale,
    rounding_of,
    same_prices,
)
from volmon.prices.ledger.holds import Hold
from volmon.prices.ledger.revisions import Change, ignoring, priced
from volmon.prices.ledger.stored import StoredSeries
from volmon.trailing import MONTH


@dataclass(frozen=True)
class Provenance:
    first: str = ""  # the sources' labels
    fallback: str = ""
    fallback_days: frozenset[date] = frozenset()
    last_day: date | None = None
    hold: Hold | None = None  # of the first source's prices
    failure: str = ""  # why the first source gave no answer
    down_since_at: datetime | None = None  # set while the fallback answers in place of the first

    @property
    def source(self) -> str:
        """That of the latest price."""
        return self.source_of(self.last_day)

    @property
    def is_from_fallback(self) -> bool:
        return self.last_day in self.fallback_days

    @property
    def is_held(self) -> bool:
        """Whether nothing new from the first source is used."""
        return self.hold is not None and self.hold.stops

    def source_of(self, day: date | None) -> str:
        return self.fallback if day in self.fallback_days else self.first


def standing_in(series: StoredSeries, bars: pd.DataFrame) -> Change | None:
    """A fallback's priced bars for the days that the first source still owes.

    None if they disagree with the stored ones. A fund or a fraction of an index is scaled to match.
    """
    if series.firm.empty:
        return Change(differing(series.bars, bars.assign(from_fallback=1.0), rounding_of(bars)))
    last_day = series.firm.index[-1]
    overlap = series.overlap(bars.loc[:last_day].tail(3 * MONTH))
    if len(overlap) < DAYS_FOR_SCALE:
        agrees = series.bad_join(bars) is None
    else:
        # Fixings at another hour move differently, but stay level.
        agrees = overlap.is_level or (overlap.moves_alike and not series.kind.is_additive)
    if not agrees:
        return None
    owed = priced(ignoring(bars[bars.index > last_day], series.ignored)).assign(from_fallback=1.0)
    if len(overlap) >= DAYS_FOR_SCALE and overlap.moves_alike and not series.kind.is_additive:
        last = slice(-DAYS_FOR_SCALE, None)
        if not same_prices(overlap.old[last], overlap.new[last], rounding_of(bars)).any():
            owed[PRICE_COLUMNS] *= math.exp(-np.median(overlap.shift[last]))
    # Where both give the same close, the first source's bar stays, with its range.
    stored = series.bars.reindex(owed.index)
    is_same = same_prices(stored["close"].to_numpy(), owed["close"].to_numpy(), rounding_of(bars))
    return Change(owed[~is_same])


def second_opinions(series: StoredSeries, bars: pd.DataFrame, days: Iterable[date]) -> Change:
    """The stored bars of these days, each with the move that a second source states for it."""
    stored = priced(series.bars)
    closes = bars["close"].reindex(stored.index).to_numpy()
    moves = pd.Series(on_scale(closes, series.kind), stored.index).diff()
    stated = moves.reindex(pd.DatetimeIndex(list(days))).dropna()
    return Change(stored[stored.index.isin(stated.index)].assign(stated_return=stated))

"""Contagion: large moves in one market that follow large moves in another.

A large move opens a trial for every other market, settled at that market's first close on a later
date. The chance that it is large too is the pooled rate of all trials, times the sender's strength,
the catcher's strength and, within a region, the same-region factor. Each factor is 1 on average.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd

from volmon.analysis.across.aligned import AlignedMarket
from volmon.arrays import DAY, Array, Days, Mask, Rows
from volmon.bayes.counts import Beta, track_proportion
from volmon.bayes.factors import NO_FACTOR, FactorCounts, expected_counts, track_factors
from volmon.bayes.gamma import Gamma

LARGE_MOVE = 2.0  # forecast volatilities
_POOLED_PRIOR = Beta(2.0, 38.0)  # about one day in twenty is large
_FACTOR_PRIOR = 20.0  # shape and rate
_DISCOUNT = 0.999
_HIGHEST_CHANCE = 0.9
_LONGEST_WAIT = 14 * DAY  # a later close no longer follows from the move
_PAIRS_AT_ONCE = 4_000_000  # dates × senders × catchers, which bounds the memory

# Markets that trade in the same hours share a move on the day, so less of it is left to catch.
_SAME_HOURS = {
    region: continent
    for continent, regions in {
        "americas": "us ca mx br",
        "europe": "uk eu tr il za",
        "asia": "jp hk cn kr tw sg my id th in au nz",
    }.items()
    for region in regions.split()
}


@dataclass(frozen=True)
class _Trials:
    """One element a trial, in the order they settle. Days and markets are given by position."""

    opened: Rows
    settled: Rows
    sender: Rows
    catcher: Rows
    followed: Mask


class Contagion:
    """Who sends large moves and who catches them, as believed after each date.

    The frames are empty until two markets have forecasts.
    """

    def __init__(self, markets: Sequence[AlignedMarket]) -> None:
        self._symbols = pd.Index([one.market.symbol for one in markets], dtype=str, name="symbol")
        regions = [one.market.region for one in markets]
        self._regions = pd.Series([_SAME_HOURS.get(r or "", r) for r in regions]).factorize()[0]
        self._days, self._scored, self._large = _large_moves(markets)

    @cached_property
    def sending(self) -> pd.DataFrame:
        """`sending[symbol]`: the strength's `mean` and 90% interval, `low` to `high`, by date."""
        return self._strengths(first_factor=0)

    @cached_property
    def catching(self) -> pd.DataFrame:
        """Laid out as `sending`."""
        return self._strengths(first_factor=len(self._symbols))

    @cached_property
    def same_region(self) -> pd.DataFrame:
        """The factor's `mean` and 90% interval, `low` to `high`, by date."""
        return pd.DataFrame(self._summarize(-1), index=self._dates)

    @property
    def latest(self) -> pd.DataFrame:
        """By symbol: `sending`, `catching`, and the `_low` and `_high` of each."""
        columns = {
            f"{role}_{statistic}".removesuffix("_mean"): values[-1] if len(values) else np.nan
            for role, first in (("sending", 0), ("catching", len(self._symbols)))
            for statistic, values in self._summarize(
                slice(first, first + len(self._symbols)), slice(-1, None)
            ).items()
        }
        return pd.DataFrame(columns, index=self._symbols)

    def history_of(self, symbol: str, step: int) -> pd.DataFrame:
        """One market's row of `latest` on every `step`th date, counting back from the last."""
        market = int(self._symbols.get_indexer(pd.Index([symbol]))[0])
        since_first = np.flatnonzero(np.logical_or.accumulate(self._scored[:, market]))
        rows = since_first[::-step][::-1]
        columns = {
            f"{role}_{statistic}".removesuffix("_mean"): values
            for role, first in (("sending", 0), ("catching", len(self._symbols)))
            for statistic, values in self._summarize(first + market, rows).items()
        }
        return pd.DataFrame(columns, index=self._dates[rows])

    @cached_property
    def trials(self) -> pd.DataFrame:
        """Every settled trial, with the `chance` and `pooled_rate` given when it was opened."""
        trials = self._trials(0, len(self._days))
        columns = {
            "opened": self._dates[trials.opened],
            "settled": self._dates[trials.settled],
            "sender": pd.Categorical.from_codes(trials.sender, self._symbols),
            "catcher": pd.Categorical.from_codes(trials.catcher, self._symbols),
            "chance": self._chances(trials.opened, trials.sender, trials.catcher),
            "pooled_rate": self._pooled_rate[trials.opened],
            "followed": trials.followed,
        }
        return pd.DataFrame(columns)

    def large_move_chances(self, day: date) -> dict[str, float]:
        """Each market's chance of a large move at its next close, after the others' on `day`.

        With several senders it is the mean of their trials. Empty if no move of `day` was large.
        """
        today = np.datetime64(day, "D")
        row = int(np.searchsorted(self._days, today))
        if row == len(self._days) or self._days[row] != today:
            return {}
        recent = slice(np.searchsorted(self._days, today - _LONGEST_WAIT), row + 1)
        chances, movers = {}, np.flatnonzero(self._large[row])
        for catcher in np.flatnonzero(self._scored[recent].any(axis=0)):
            senders = movers[movers != catcher]
            if len(senders):
                rows, catchers = np.full_like(senders, row), np.full_like(senders, catcher)
                chances[self._symbols[int(catcher)]] = float(
                    self._chances(rows, senders, catchers).mean()
                )
        return chances

    @cached_property
    def _dates(self) -> pd.DatetimeIndex:
        return pd.DatetimeIndex(self._days.astype("datetime64[us]"), name="date")

    @cached_property
    def _settles(self) -> Rows:
        return _settling_days(self._days, self._scored)

    @cached_property
    def _pooled_rate(self) -> Array:
        """As known before each date."""
        opened, catcher = np.nonzero(self._settles < len(self._days))
        day, dates = self._settles[opened, catcher], len(self._days) + 1
        senders = self._large.sum(axis=1)[opened] - self._large[opened, catcher]
        followed = np.bincount(day + 1, senders * self._large[day, catcher], dates)
        settled = np.bincount(day + 1, senders, dates)
        return track_proportion(followed, settled, _POOLED_PRIOR, _DISCOUNT).mean

    @cached_property
    def _beliefs(self) -> Gamma:
        """Learned a span of dates at a time: 300 markets have 40 million trials."""
        days, markets = self._large.shape
        span = 1 + _PAIRS_AT_ONCE // max(markets, 1) ** 2
        belief = prior = Gamma(*np.full((2, 2 * markets + 1), _FACTOR_PRIOR))
        shape, rate = np.empty((2, days, 2 * markets + 1))
        for first, end in pairwise([*range(0, days, span), days]):
            trials = self._trials(first, end)
            counts = FactorCounts(
                day=trials.settled - first,
                factors=self._factors(trials.sender, trials.catcher),
                count=trials.followed.astype(np.float64),
                exposure=self._pooled_rate[trials.opened],
            )
            learned = track_factors(counts, end - first, prior, _DISCOUNT, belief)
            shape[first:end], rate[first:end] = learned.shape, learned.rate
            belief = Gamma(shape[end - 1], rate[end - 1])
        return Gamma(shape, rate)

    @cached_property
    def _means_before(self) -> Array:
        # Closes of the same date are left out: some of them come after the sender's.
        return np.insert(self._beliefs.mean, 0, 1.0, axis=0)

    def _trials(self, first: int, end: int) -> _Trials:
        """Those that settle on the dates from `first` until `end`."""
        earliest = max(first - int(_LONGEST_WAIT / DAY), 0)
        settles = self._settles[earliest:end]
        move_days, movers = np.nonzero(self._large[earliest:end])
        is_trial = ((settles >= first) & (settles < end))[move_days]
        is_trial[np.arange(len(movers)), movers] = False
        move, catcher = np.nonzero(is_trial)
        settled = settles[move_days][is_trial]
        order = np.argsort(settled, kind="stable")
        move, catcher, settled = move[order], catcher[order], settled[order]
        opened = earliest + move_days[move]
        return _Trials(opened, settled, movers[move], catcher, self._large[settled, catcher])

    def _factors(self, senders: Rows, catchers: Rows) -> Rows:
        """Senders' strengths come first, then catchers', then the same-region factor."""
        markets, region = len(self._symbols), self._regions[senders]
        same_region = (region >= 0) & (region == self._regions[catchers])
        shared = np.where(same_region, 2 * markets, NO_FACTOR)
        return np.array([senders, markets + catchers, shared]).T

    def _chances(self, rows: Rows, senders: Rows, catchers: Rows) -> Array:
        strength = expected_counts(self._means_before, rows, self._factors(senders, catchers))
        return np.minimum(self._pooled_rate[rows] * strength, _HIGHEST_CHANCE)

    def _summarize(
        self, factors: int | slice, rows: slice | Rows = slice(None)
    ) -> dict[str, Array]:
        mean = self._means_before[1:][rows, factors]
        # Rounded shapes repeat, which spares most of the slow inversions of the CDF.
        shape = np.asarray(self._beliefs.shape)[rows, factors].round(1)
        low, high = Gamma(shape, shape / mean).interval()
        return {"mean": mean, "low": low, "high": high}

    def _strengths(self, first_factor: int) -> pd.DataFrame:
        summary = self._summarize(slice(first_factor, first_factor + len(self._symbols)))
        values = np.stack(list(summary.values()), axis=-1)
        values[~np.logical_or.accumulate(self._scored)] = np.nan
        columns = pd.MultiIndex.from_product([self._symbols, list(summary)])
        return pd.DataFrame(values.reshape(len(values), len(columns)), self._dates, columns)


def _large_moves(markets: Sequence[AlignedMarket]) -> tuple[Days, Mask, Mask]:
    """The dates, and by date and market whether a move was scored and whether it was large."""
    sizes = [np.abs(one.log_returns) / one.forecast_volatility for one in markets]
    own_days = [one.days[~np.isnan(size)] for one, size in zip(markets, sizes, strict=True)]
    starts = sorted(days[0] for days in own_days if len(days))
    days = np.unique(np.concatenate([np.array([], "datetime64[D]"), *own_days]))
    first = np.searchsorted(days, starts[1]) if len(starts) > 1 else len(days)

    grid = np.full((len(days), len(markets)), np.nan)
    for column, (own, size) in enumerate(zip(own_days, sizes, strict=True)):
        grid[np.searchsorted(days, own), column] = size[~np.isnan(size)]
    return days[first:], ~np.isnan(grid[first:]), grid[first:] > LARGE_MOVE


def _settling_days(days: Days, scored: Mask) -> Rows:
    """By date and market, the date that settles a trial opened then; `len(days)` if none does."""
    never = len(days)
    closes = np.where(scored, np.arange(never)[:, None], never)
    next_close = np.full_like(closes, never)
    next_close[:-1] = np.minimum.accumulate(closes[::-1])[::-1][1:]
    deadline = np.searchsorted(days, days + _LONGEST_WAIT, side="right")
    can_catch = np.logical_or.accumulate(scored) & (next_close < deadline[:, None])
    return np.where(can_catch, next_close, never)

"""Correlations as people should read them, adjusted for markets that close at different hours.

Tokyo follows New York a day late, so by same-day returns it looks like a hedge. Returns over a
week take that lag in, but are noisy. So the same-day correlation is shifted by how far the weekly
one has differed from it in the long run, where that is more than chance.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from volmon.arrays import Array, Rows
from volmon.bayes.discounting import discounted_sum
from volmon.bayes.wishart import PRIOR_DAYS, learn_wishart, track_correlations
from volmon.portfolios.panel import Panel

CORRELATION_DISCOUNTS = (0.94, 0.99, 0.997)
_WEEK = 5
_LONG_RUN = max(CORRELATION_DISCOUNTS)
# Over n days, chance alone parts the two correlations' Fisher z by up to about √(this / n).
_CHANCE = 10.0
_LARGEST = 1 - 1e-12


def believed_correlation(panel: Panel, entry: int = -1) -> Array:
    """The same-day correlations behind a day's forecast; by default, the next day's."""
    scores, unseen = (each[: panel.learnt_before[entry]] for each in panel.learnt_scores)
    total = sum(learn_wishart(scores, d, unseen).correlation for d in CORRELATION_DISCOUNTS)
    return np.asarray(total / len(CORRELATION_DISCOUNTS))


@dataclass(frozen=True, eq=False)
class Correlations:
    """Among some of a panel's markets."""

    panel: Panel
    symbols: Sequence[str]

    @cached_property
    def now(self) -> pd.DataFrame:
        """By symbol both ways. Positive semi-definite."""
        matrix = _nearest_valid(self.adjusted)
        return pd.DataFrame(matrix, index=list(self.symbols), columns=list(self.symbols))

    @property
    def adjusted(self) -> Array:
        """Those of `now` before they are made to fit together, which is slow among thousands."""
        return self._adjusted(np.mean(self._same_day, axis=0))

    @cached_property
    def usual(self) -> pd.DataFrame:
        """The long memory's alone."""
        matrix = self._adjusted(self._same_day[CORRELATION_DISCOUNTS.index(_LONG_RUN)])
        return pd.DataFrame(matrix, index=list(self.symbols), columns=list(self.symbols))

    @property
    def recent_change(self) -> Array:
        """Of the same-day correlations, which are those behind the VaR, from the long memory's."""
        long_run = self._same_day[CORRELATION_DISCOUNTS.index(_LONG_RUN)]
        return np.asarray(np.mean(self._same_day, axis=0) - long_run)

    def history(self, pairs: Sequence[tuple[str, str]]) -> pd.DataFrame:
        """Each pair's correlation after each day that taught it; NaN until both have a forecast."""
        places = [[self.symbols.index(symbol) for symbol in pair] for pair in pairs]
        first, second = np.array(places, dtype=np.intp).reshape(-1, 2).T

        def track(values: Array, discount: float) -> Array:
            return track_correlations(values, first, second, discount, self._unseen)

        same_day = {discount: track(self._scores, discount) for discount in CORRELATION_DISCOUNTS}
        days = discounted_sum(np.ones(len(self._scores)), _LONG_RUN, start=PRIOR_DAYS)[:, None]
        lag = _lag_effect(track(self._weekly, _LONG_RUN), same_day[_LONG_RUN], days)
        values = np.tanh(_fisher(np.mean(list(same_day.values()), axis=0)) + lag)
        learnt = self.panel.days[self.panel.is_learnt]
        has_forecast = learnt[:, None] >= [
            self.panel.factors[c].warm_up_ends for c in self._columns
        ]
        return pd.DataFrame(
            np.where(has_forecast[:, first] & has_forecast[:, second], values, np.nan),
            index=pd.DatetimeIndex(learnt, name="date"),
            columns=pd.MultiIndex.from_arrays(
                [[pair[side] for pair in pairs] for side in (0, 1)], names=["first", "second"]
            ),
        )

    def _adjusted(self, same_day: Array) -> Array:
        adjusted = np.tanh(_fisher(same_day) + self._lag)
        np.fill_diagonal(adjusted, 1.0)
        return np.asarray(adjusted)

    @cached_property
    def _lag(self) -> Array:
        weekly = learn_wishart(self._weekly, _LONG_RUN, self._unseen)
        long_run = self._same_day[CORRELATION_DISCOUNTS.index(_LONG_RUN)]
        return _lag_effect(weekly.correlation, long_run, weekly.degrees)

    @cached_property
    def _same_day(self) -> list[Array]:
        beliefs = (learn_wishart(self._scores, d, self._unseen) for d in CORRELATION_DISCOUNTS)
        return [belief.correlation for belief in beliefs]

    @cached_property
    def _columns(self) -> Rows:
        columns = self.panel.columns
        return np.array([columns[symbol] for symbol in self.symbols], dtype=np.intp)

    @property
    def _scores(self) -> Array:
        return self.panel.learnt_scores[0][:, self._columns]

    @property
    def _unseen(self) -> Array:
        return self.panel.learnt_scores[1][:, self._columns]

    @property
    def _weekly(self) -> Array:
        totals = self._scores.cumsum(axis=0)
        totals[_WEEK:] = totals[_WEEK:] - totals[:-_WEEK]
        return np.asarray(totals / np.sqrt(_WEEK))


def _fisher(correlation: Array) -> Array:
    """On this scale chance is the same at any correlation, and no shift leaves ±1."""
    return np.asarray(np.arctanh(correlation.clip(-_LARGEST, _LARGEST)))


def _lag_effect(weekly: Array, same_day: Array, days: Array | float) -> Array:
    gap = _fisher(weekly) - _fisher(same_day)
    chance = _CHANCE / days
    return np.asarray(gap * (1 - chance / np.maximum(gap**2, chance)))


def _nearest_valid(matrix: Array) -> Array:
    """Pairs that are shifted one by one need not fit together."""
    roots, vectors = np.linalg.eigh(matrix)
    if roots[0] < 0:
        loadings = vectors * np.sqrt(roots.clip(0))
        loadings /= np.linalg.norm(loadings, axis=1, keepdims=True)
        matrix = loadings @ loadings.T
        np.fill_diagonal(matrix, 1.0)
    return np.asarray(((matrix + matrix.T) / 2).clip(-1, 1))

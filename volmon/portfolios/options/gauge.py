"""What a market's implied volatility follows: its volatility index, or else its forecast."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from volmon.arrays import Array, Days, Rows
from volmon.bayes.discounting import discounted_mean
from volmon.bayes.predictive import Numbers
from volmon.portfolios.factors import Factor

MONTH = 21  # trading days, over which a volatility index looks ahead
# An index takes in far strikes, so it stands above the volatility at the money.
_AT_THE_MONEY = 0.87
_USUAL_DISCOUNT, _USUAL_MARGIN, _REVERSION_DAYS = 0.999, 0.15, 30
_DAYS_OF_SLOPE = 1000
_FOLLOWS, _FOLLOWS_FULLY_DAYS = 0.75, 91


def follows(days: int) -> float:
    """An option's share of its gauge's log change. Past three months it fades with √time."""
    return float(_FOLLOWS * min(_FOLLOWS_FULLY_DAYS / max(days, 1), 1) ** 0.5)


def persistence(sessions: float) -> float:
    """How much of today's departure from the usual log volatility lasts, on average, so long."""
    return float((1 + (sessions - 1) / _REVERSION_DAYS) ** -0.5)


@dataclass(frozen=True, eq=False)
class Gauge:
    """Each array has an entry for each of the market's bars, known after it."""

    days: Days
    returns: Array
    latest: Array
    """The log of the next day's volatility, annualized."""
    usual: Array
    quoted: Array
    """The index as a fraction; NaN before it begins, and after it ends."""
    index: str | None

    def rows(self, days: Days | Numbers) -> Rows:
        """Of the latest bar by each day, which may be given as its number."""
        numbers = np.asarray(days).astype(np.int64)
        return np.maximum(self.days.view(np.int64).searchsorted(numbers, "right") - 1, 0)

    def row(self, day: date) -> int:
        return max(int(self.days.searchsorted(np.datetime64(day), "right")) - 1, 0)

    def forecast(self, sessions: float, rows: int | slice = slice(None)) -> Array:
        """The term structure in closed form, for past days too, and without announcements."""
        kept = persistence(sessions)
        return np.exp(kept * self.latest[rows] + (1 - kept) * (self.usual[rows] + _USUAL_MARGIN))

    def estimate(self, day: date, expiry: date, sessions: int) -> tuple[float, str | None]:
        """Of an implied volatility, with the index that gave it."""
        row = self.row(day)
        if (known := np.flatnonzero(self.quoted[: row + 1][-MONTH:] > 0)).size:
            last = max(row + 1 - MONTH, 0) + known[-1]
            near = _AT_THE_MONEY * self.quoted[last] * np.exp(self.level[row] - self.level[last])
            share, far = follows((expiry - day).days) / _FOLLOWS, self.forecast(np.inf, row)
            return float(near**share * far ** (1 - share)), self.index
        return float(self.forecast(sessions, row)), None

    @cached_property
    def level(self) -> Array:
        """A log, whose changes are the index's, and the month's forecast's where it has none."""
        own, quoted = (np.diff(np.log(each)) for each in (self.forecast(MONTH), self.quoted))
        return np.append(0, np.where(np.isnan(quoted), own, quoted).cumsum())

    def change(self, starts: Days | Numbers, ends: Days | Numbers) -> Array:
        return np.asarray(self.level[self.rows(ends)] - self.level[self.rows(starts)])

    def damping(self, day: date, since: Days | Numbers | None = None) -> Array:
        """The share of a log change, from a calmer level, that adds as many points after a day.

        That level is at least the usual one. Volatility can treble from 15%, but not from 80%.
        """
        row = self.row(day)
        usual = self.level[: row + 1][-_DAYS_OF_SLOPE:].mean()
        calmer = usual if since is None else np.maximum(self.level[self.rows(since)], usual)
        return np.asarray(np.exp(np.minimum(calmer - self.level[row], 0)))

    @cached_property
    def slope(self) -> float:
        """The `level`'s change for each unit of the market's log return, in recent years."""
        moves = np.log1p(np.nan_to_num(self.returns[1:][-_DAYS_OF_SLOPE:]).clip(-0.9))
        changes = np.diff(self.level)[-_DAYS_OF_SLOPE:]
        return float(moves @ changes / (moves @ moves or 1.0))


_GAUGES: WeakKeyDictionary[Factor, tuple[Factor | None, Gauge]] = WeakKeyDictionary()


def gauge_of(factor: Factor, index: Factor | None) -> Gauge:
    """Kept while the factor lives, as each option is valued on many days."""
    if factor not in _GAUGES or _GAUGES[factor][0] is not index:
        _GAUGES[factor] = index, _gauge(factor, index)
    return _GAUGES[factor][1]


def _gauge(factor: Factor, index: Factor | None) -> Gauge:
    is_warm = factor.days >= factor.warm_up_ends
    daily = np.where(is_warm, factor.ordinary[1:], factor.first_volatility)
    latest = np.log(np.maximum(daily, 1e-6) * np.sqrt(factor.days_per_year))
    quoted = np.full(len(latest), np.nan)
    if index and (is_real := (index.closes > 0) & ~np.isin(index.days, index.false_days)).any():
        days, closes = index.days[is_real], index.closes[is_real]
        covered = (factor.days >= days[0]) & (factor.days <= days[-1])
        quoted[covered] = closes[days.searchsorted(factor.days[covered], "right") - 1] / 100
    usual = discounted_mean(latest, _USUAL_DISCOUNT)
    return Gauge(
        factor.days, factor.returns, latest, usual, quoted, index.symbol if index else None
    )

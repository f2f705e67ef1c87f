"""What each kind of announcement does to a market: it is extra time, of a length that is learnt.

    factor = max(1, (prior·worth + Σ δ^age·ratio) / (worth + Σ δ^age))

That is the mean of a Gamma belief about the ratio of such a day's move to an ordinary day's. The
sums run over earlier announcements of the kind. One adds `factor² − 1` days of variance.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from volmon.arrays import Array, Days, Mask, Rows
from volmon.bayes.counts import track_event_rate
from volmon.bayes.discounting import discounted_mean
from volmon.bayes.gamma import Gamma
from volmon.market.announcements import EARNINGS, Dates, Kind
from volmon.text import some
from volmon.trailing import previous

# A day that is widened by less is not worth a mention.
NOTABLE_WIDENING = 1.2
_LARGEST_RATIO = 8.0
_ORDINARY_DISCOUNT = 0.95


class _Prior(NamedTuple):
    factor: float
    worth: float
    discount: float


def _prior(kind: Kind) -> _Prior:
    if kind.name != EARNINGS:
        return _Prior(1.1, 10, 0.97)
    return _Prior(3, 3, 0.93) if kind.days_after is None else _Prior(2, 2, 0.93)


@dataclass(frozen=True, eq=False)
class Placed:
    """One kind's announcements, as rows of a series. Rows past its last are the coming days."""

    kind: Kind
    rows: Rows  # in order; an estimate has each row of its window
    opened: Rows  # the first row of that window
    left: Rows  # the rows of it that remain, this one included
    is_estimate: Mask

    @classmethod
    def of(cls, dates: Dates, days: Days) -> Self:
        known = (dates.last >= days[0]) & (dates.first <= days[-1])
        later = dates.kind.days_after or 0
        first, last = (days.searchsorted(ends[known]) for ends in (dates.first, dates.last))
        if later:  # after a closed day, the first close is the same whatever the hour
            first = last = first + (days[first] == dates.first[known])
        widths = last - first + 1
        opened, ends = np.repeat(first, widths), np.repeat(last, widths)
        rows = opened + np.arange(len(opened)) - np.repeat(widths.cumsum() - widths, widths)
        kept = np.argsort(rows, kind="stable")[: np.count_nonzero(rows < len(days))]
        rows, opened, ends = rows[kept], opened[kept], ends[kept]
        return cls(dates.kind, rows, opened, ends - rows + 1, ends > opened)

    @classmethod
    def at(cls, kind: Kind, rows: Rows, is_estimate: Mask | bool) -> Self:
        """To name some rows, with nothing to learn from them."""
        return cls(kind, rows, rows, np.ones_like(rows), np.broadcast_to(is_estimate, rows.shape))

    def among(self, entries: Rows) -> Self:
        """In a series that has only these of the rows, the last being the next day's."""
        rows = entries.searchsorted(self.rows.clip(max=entries[-1]))
        return self.at(self.kind, rows + (self.rows - entries[-1]).clip(min=0), self.is_estimate)


@dataclass(frozen=True, eq=False)
class Effect:
    placed: Placed
    extras: Array
    """The days of variance that one was believed to add, before each of them and after all."""

    def added(self, seen_from: int | None = None) -> Array:
        """What each adds, as believed on the evening before one row, or else before its own.

        An estimate that has not come yet is as likely on each day that is left of its window.
        """
        placed = self.placed
        row = placed.rows if seen_from is None else np.minimum(placed.rows, seen_from)
        days_left = placed.left + placed.rows - np.maximum(placed.opened, row)
        return np.asarray(self.extras[placed.rows.searchsorted(row)] / days_left)


def learn_effects(placed: Iterable[Placed], sizes: Array, scale: Array) -> tuple[Effect, ...]:
    """From each day's absolute move, and what was expected of it were it an ordinary day.

    The kind that is expected to matter most is learnt first. Another on the same day learns
    only from what that leaves, so that a company's results are not put down to a central bank.
    """
    ratios, extra, effects = sizes / scale, np.zeros(len(sizes)), []
    for each in sorted(placed, key=lambda each: (-_prior(each.kind).factor, each.kind.label)):
        prior, rows = _prior(each.kind), each.rows[each.rows < len(sizes)]
        lessons = np.full(len(each.rows), np.nan)
        lessons[: len(rows)] = np.minimum(ratios[rows] / np.sqrt(1 + extra[rows]), _LARGEST_RATIO)
        lessons[each.is_estimate] = np.nan
        belief = Gamma(prior.factor * prior.worth, prior.worth)
        is_lesson = ~np.isnan(lessons)
        learnt = track_event_rate(lessons[is_lesson], belief, prior.discount).mean
        factors = np.append(prior.factor, learnt)[np.append(0, is_lesson.cumsum())]
        effects.append(Effect(each, np.maximum(factors, 1) ** 2 - 1))
        extra += extra_variance(effects[-1:], len(sizes))
    return tuple(effects)


def ordinary_scale(placed: Iterable[Placed], sizes: Array) -> Array:
    """The mean size of the recent days before each that had no announcement."""
    ordinary = sizes.copy()
    for each in placed:
        ordinary[each.rows[each.rows < len(sizes)]] = np.nan
    return previous(discounted_mean(ordinary, _ORDINARY_DISCOUNT))


def extra_variance(effects: Iterable[Effect], length: int, seen_from: int | None = None) -> Array:
    """Of each of the first so many rows, in ordinary days. See `Effect.added`."""
    total = np.zeros(length)
    for effect in effects:
        total += np.bincount(effect.placed.rows, effect.added(seen_from), length)[:length]
    return total


def names_by_row(placed: Sequence[Placed], length: int) -> tuple[tuple[str, ...], Rows]:
    """Each row's announcements, as a place among the distinct lists of names."""
    lists: list[tuple[str, ...]] = [()]
    places = np.zeros(length, dtype=np.intp)
    for each in placed:
        for is_estimate, suffix in ((False, ""), (True, " (estimated)")):
            rows = each.rows[(each.is_estimate == is_estimate) & (each.rows < length)]
            before, which = np.unique(places[rows], return_inverse=True)
            places[rows] = len(lists) + which
            lists += [(*lists[at], each.kind.label + suffix) for at in before]
    return tuple(map(some, lists)), places

"""Announcements on a portfolio's days, as the days of variance that they add to each market.

A share's own, such as its results, are independent of everything else. One that is shared, such
as a central bank's, widens the markets and leaves their correlations as they are.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from volmon.analysis.announced import NOTABLE_WIDENING, Placed, extra_variance
from volmon.arrays import Array, Days, Rows
from volmon.market.announcements import Kind
from volmon.portfolios.factors import Factor

Spans = Callable[[Factor], tuple[Rows, Rows]]  # the rows of a factor that each day takes in


@dataclass(frozen=True, eq=False)
class Extras:
    """With axes (day, factor)."""

    shared: Array
    own: Array

    @classmethod
    def if_open(cls, factors: Sequence[Factor], days: Days, next_day: np.datetime64) -> Self:
        """As believed on each day's eve. A market that is closed has those of its next session."""

        def spans(factor: Factor) -> tuple[Rows, Rows]:
            ends = factor.dates.searchsorted(np.append(days, next_day), "right")
            starts = np.append(0, ends[:-1])
            return starts, np.maximum(ends, starts + 1)

        return cls._over(factors, spans, None)

    @classmethod
    def of_sessions(cls, factors: Sequence[Factor], evening: np.datetime64, count: int) -> Self:
        """Each market's own next sessions, as believed on one evening."""

        def spans(factor: Factor) -> tuple[Rows, Rows]:
            starts = factor.dates.searchsorted(evening, "right") + np.arange(count)
            return starts, starts + 1

        return cls._over(factors, spans, evening)

    @classmethod
    def of_days(cls, factors: Sequence[Factor], evening: np.datetime64, days: Days) -> Self:
        """These coming days as they really are, as believed on one evening."""

        def spans(factor: Factor) -> tuple[Rows, Rows]:
            edges = factor.dates.searchsorted(np.append(evening, days), "right")
            return edges[:-1], edges[1:]

        return cls._over(factors, spans, evening)

    @classmethod
    def _over(cls, factors: Sequence[Factor], spans: Spans, evening: np.datetime64 | None) -> Self:
        def summed(factor: Factor, is_own: bool) -> Array:
            starts, ends = spans(factor)
            effects = [each for each in factor.effects if each.placed.kind.is_own == is_own]
            seen_from = None if evening is None else int(factor.days.searchsorted(evening, "right"))
            so_far = np.append(0, extra_variance(effects, ends[-1], seen_from).cumsum())
            return np.asarray(so_far[ends] - so_far[starts])

        return cls(*(np.array([summed(f, is_own) for f in factors]).T for is_own in (False, True)))

    def widening(self, rows: int | slice, columns: int | slice = slice(None)) -> Array:
        return np.asarray(np.sqrt(1 + self.shared[rows, columns] + self.own[rows, columns]))


def placed_on(days: Days, factors: Sequence[Factor]) -> tuple[Placed, ...]:
    """To name the days by. Shares' own come first, and count only where they matter to it."""
    found: defaultdict[tuple[Kind, bool], list[Rows]] = defaultdict(list)
    for factor in factors:
        for effect in factor.effects:
            placed, kind = effect.placed, effect.placed.kind
            dates = factor.dates[placed.rows]
            counts = (dates > days[0]) & (dates <= days[-1])
            if kind.is_own:
                kind = kind._replace(of=factor.market.name)
                counts &= effect.added() >= NOTABLE_WIDENING**2 - 1
            for is_estimate in np.unique(placed.is_estimate[counts]).tolist():
                chosen = dates[counts & (placed.is_estimate == is_estimate)]
                found[kind, is_estimate].append(days.searchsorted(chosen))
    return tuple(
        Placed.at(kind, np.unique(np.concatenate(rows)), is_estimate)
        for (kind, is_estimate), rows in sorted(found.items(), key=lambda it: not it[0][0].is_own)
    )

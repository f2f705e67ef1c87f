"""Every past day's moves of some markets, with the missing ones implied as they follow today."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from volmon.arrays import Array, Days, Mask, Rows
from volmon.bayes.wishart import Wishart
from volmon.portfolios.correlations import Correlations
from volmon.portfolios.factors import Factor
from volmon.portfolios.implied import imply, typical_moves
from volmon.portfolios.panel import MATERIAL_SHARE, Panel, align, business_days, business_week

# Bars further apart than any ordinary closure have a hole between them.
_LONGEST_CLOSURE = np.timedelta64(30, "D")
# The correlations are shrunk as if they came from this many days.
_DAYS_OF_EVIDENCE = 250
# Markets are implied from, and in batches of, this many, so that time grows with their number.
_BATCH = 200


@dataclass(frozen=True, eq=False)
class History:
    """Simple returns, or a rate's changes, with axes (day, market)."""

    symbols: Sequence[str]
    days: Days
    returns: Array
    implied: Mask
    seen: Mask
    """It has a real price, or is known to be closed."""

    def implied_in(self, rows: slice) -> set[str]:
        return {self.symbols[c] for c in np.flatnonzero(self.implied[rows].any(axis=0)).tolist()}


@dataclass(frozen=True, eq=False)
class Followers:
    """Some markets, of which those `held` set the days."""

    factors: Sequence[Factor]
    sensitivities: Mapping[str, float]
    held: Collection[str]

    @cached_property
    def symbols(self) -> list[str]:
        return [factor.symbol for factor in self.factors]

    def history(self) -> History:
        """Every day with a real price, on which the positions' missing moves are implied."""
        days = self._days()
        factors = [factor.through(days[-1].item()) for factor in self.factors]
        returns = np.column_stack([factor.returns_on(days)[0] for factor in factors])
        unseen = np.column_stack([_is_unseen(factor, days) for factor in factors])
        longest = np.argsort(unseen.sum(axis=0), kind="stable")[:_BATCH]
        kept = ~unseen[:, longest].all(axis=1)
        days, returns, unseen = days[kept], returns[kept], unseen[kept]
        implied = unseen & np.isin(self.symbols, list(self.sensitivities))
        self._imply(returns, implied, longest, ~unseen[:, longest])
        return History(self.symbols, days, returns, implied, ~unseen)

    def given(self, moves: Mapping[str, float]) -> dict[str, float]:
        """Each market's expected simple return or change, given some markets'."""
        returns = np.array([[moves.get(symbol, 0.0) for symbol in self.symbols]])
        is_given = np.isin(self.symbols, list(moves))
        given = np.flatnonzero(is_given)
        if moves:
            self._imply(returns, ~is_given[None], given, np.ones((1, len(given)), dtype=bool))
        return dict(zip(self.symbols, returns[0].tolist(), strict=True))

    def _days(self) -> Days:
        """The business days on which a material share of the risk traded, or has no prices."""
        held = [factor for factor in self.factors if factor.symbol in self.held]
        days = business_days(self.factors, business_week(held))
        days = days[days <= self._panel.days[-1]]
        risks = np.array([abs(self.sensitivities[f.symbol]) * f.ordinary[-1] for f in held])
        counts = [np.isin(days, factor.days) | _is_unseen(factor, days) for factor in held]
        return np.asarray(days[risks @ counts >= MATERIAL_SHARE * risks.sum()])

    def _imply(self, returns: Array, wanted: Mask, guides: Rows, is_seen: Mask) -> None:
        """Overwrite the `wanted` returns. `is_seen` has axes (day, guide)."""
        targets = np.flatnonzero(wanted.any(axis=0))
        for start in range(0, len(targets), _BATCH):
            batch = targets[start : start + _BATCH]
            columns = np.concatenate([guides, np.setdiff1d(batch, guides)])
            factors = [self.factors[column] for column in columns]
            correlation = Correlations(self._panel, [factor.symbol for factor in factors]).now
            belief = Wishart(correlation.to_numpy(), _DAYS_OF_EVIDENCE)
            typical = typical_moves(factors, self._panel.last_day)

            rows = np.flatnonzero(wanted[:, batch].any(axis=1))
            block = returns[np.ix_(rows, columns)]
            expected = block.copy()
            patterns, which = np.unique(is_seen[rows], axis=0, return_inverse=True)
            for number, pattern in enumerate(patterns):
                alike, known = which == number, np.flatnonzero(pattern)
                expected[alike] = imply(factors, belief, typical, known, block[alike][:, known])[0]
            is_wanted = wanted[np.ix_(rows, columns)]
            returns[np.ix_(rows, columns)] = np.where(is_wanted, expected, block)

    @cached_property
    def _panel(self) -> Panel:
        return align(self.factors, self.sensitivities, self.held)


def _is_unseen(factor: Factor, days: Days) -> Mask:
    """Whether each day's move is unknown, where a closed market's is known to be nothing."""
    bar = factor.days.searchsorted(days)
    has_ended = factor.is_stale(days[-1].item())
    after_hole = np.concatenate([[True], np.diff(factor.days) > _LONGEST_CLOSURE, [has_ended]])
    unknown = np.array([factor.days[0], *factor.doubted_days], dtype="M8[D]")
    return np.asarray(after_hole[bar] | np.isin(days, unknown))

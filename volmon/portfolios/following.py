"""How markets follow each other today, to fill in the moves that are not known."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from volmon.arrays import Array, Days, Mask, Rows
from volmon.bayes.wishart import Wishart, expect_given
from volmon.portfolios.correlations import Correlations
from volmon.portfolios.factors import Factor
from volmon.portfolios.panel import Panel, align, returns_on, union_of_days

# Bars further apart than any ordinary closure have a hole between them.
_LONGEST_CLOSURE = np.timedelta64(30, "D")
# The correlations are shrunk as if they came from this many days.
_DAYS_OF_EVIDENCE = 250
# Markets are implied from, and in batches of, this many, so that time grows with their number.
_BATCH = 200
# A price that went through zero says that others fell as far as they can.
_WORST_RETURN = -0.99


@dataclass(frozen=True, eq=False)
class History:
    """Simple returns, or a rate's changes, with axes (day, market)."""

    days: Days
    returns: Array
    implied: Mask


@dataclass(frozen=True, eq=False)
class Followers:
    """Some markets, of which those `held` set the days."""

    factors: Sequence[Factor]
    held: Collection[str]

    @cached_property
    def symbols(self) -> list[str]:
        return [factor.market.symbol for factor in self.factors]

    def history(self, needed: Collection[str]) -> History:
        """Every day with a real price, on which the `needed` markets' missing moves are implied."""
        days = self._days()
        factors = [factor.through(days[-1].item()) for factor in self.factors]
        returns = np.column_stack([returns_on(days, factor)[0] for factor in factors])
        unseen = np.column_stack([_is_unseen(factor, days) for factor in factors])
        longest = np.argsort(unseen.sum(axis=0), kind="stable")[:_BATCH]
        kept = ~unseen[:, longest].all(axis=1)
        days, returns, unseen = days[kept], returns[kept], unseen[kept]
        implied = unseen & np.isin(self.symbols, list(needed))
        self._imply(returns, implied, longest, ~unseen[:, longest])
        return History(days, returns, implied)

    def given(self, moves: Mapping[str, float]) -> dict[str, float]:
        """Each market's expected simple return or change, given some markets'."""
        returns = np.array([[moves.get(symbol, 0.0) for symbol in self.symbols]])
        is_given = np.isin(self.symbols, list(moves))
        given = np.flatnonzero(is_given)
        self._imply(returns, ~is_given[None], given, np.ones((1, len(given)), dtype=bool))
        return dict(zip(self.symbols, returns[0].tolist(), strict=True))

    def _days(self) -> Days:
        """Those on which a held market traded; and while one has no prices, others' weekdays."""
        held = [factor for factor in self.factors if factor.market.symbol in self.held]
        traded = union_of_days([factor.days for factor in held])
        others = np.setdiff1d(union_of_days([factor.days for factor in self.factors]), traded)
        others = others[np.is_busday(others) & (others < traded[-1])]
        missed = np.any([_is_unseen(factor, others) for factor in held], axis=0)
        return np.union1d(traded, others[missed])

    def _imply(self, returns: Array, wanted: Mask, guides: Rows, is_seen: Mask) -> None:
        """Overwrite the `wanted` returns. `is_seen` has axes (day, guide)."""
        targets = np.flatnonzero(wanted.any(axis=0))
        for start in range(0, len(targets), _BATCH):
            batch = targets[start : start + _BATCH]
            columns = np.concatenate([guides, np.setdiff1d(batch, guides)])
            symbols = [self.symbols[column] for column in columns]
            belief = Wishart(Correlations(self._panel, symbols).now.to_numpy(), _DAYS_OF_EVIDENCE)
            volatility = np.array([self.factors[column].ordinary[-1] for column in columns])
            is_rate = np.array([self.factors[c].market.kind.is_additive for c in columns])

            rows = np.flatnonzero(wanted[:, batch].any(axis=1))
            block = returns[np.ix_(rows, columns)]
            scores = np.where(is_rate, block, np.log1p(block.clip(_WORST_RETURN))) / volatility
            patterns, which = np.unique(is_seen[rows], axis=0, return_inverse=True)
            for number, pattern in enumerate(patterns):
                alike, known = which == number, np.flatnonzero(pattern)
                scores[alike] = expect_given(belief, known, scores[alike][:, known])[0]
            moves = scores * volatility
            expected = np.where(is_rate, moves, np.expm1(moves))
            is_wanted = wanted[np.ix_(rows, columns)]
            returns[np.ix_(rows, columns)] = np.where(is_wanted, expected, block)

    @cached_property
    def _panel(self) -> Panel:
        return align(self.factors, self.held)


def _is_unseen(factor: Factor, days: Days) -> Mask:
    """Whether each day's move is unknown, where a closed market's is known to be nothing."""
    if len(days) == 0:
        return np.zeros(0, dtype=bool)
    bar = factor.days.searchsorted(days)
    has_ended = factor.is_stale(days[-1].item())
    after_hole = np.concatenate([[True], np.diff(factor.days) > _LONGEST_CLOSURE, [has_ended]])
    return np.asarray(after_hole[bar] | np.isin(days, factor.days[np.isnan(factor.returns)]))

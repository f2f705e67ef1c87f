"""Each position's risk alone, and the bounds that these put on the risk of all together.

The whole is never above the sum of its parts, nor below one part less all that the others could
offset. So a lone position has its market's figure, and a nearly lone one nearly that.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from volmon.arrays import Array
from volmon.bayes.wishart import track_correlations
from volmon.portfolios.correlations import CORRELATION_DISCOUNTS
from volmon.portfolios.panel import Panel
from volmon.risk.instruments import Instrument

# A factor's fall and its rise, as simple moves above zero, with an entry for each day and the next.
Reach = Callable[[int], Array]


@dataclass(frozen=True, eq=False)
class Bounds:
    """Each array has a row for the least figure and one for the most."""

    panel: Panel
    positions: Sequence[Instrument]

    @cached_property
    def value_at_risk(self) -> Array:
        """On a day when every position trades, with its announcements."""
        return self._range(lambda c: self._tails(c, self.panel.if_open[:, c] * self._widening(c)))

    @property
    def ordinary_value_at_risk(self) -> Array:
        return self._range(lambda column: self._tails(column, self.panel.if_open[:, column]))

    @property
    def value_at_risk_as_traded(self) -> Array:
        panel = self.panel
        return self._range(
            lambda c: self._tails(
                c, np.hypot(panel.volatility[:, c], panel.catch_up[:, c]) * self._widening(c)
            )
        )

    @property
    def volatility(self) -> Array:
        return self._range(lambda column: np.array(2 * [self.panel.if_open[:, column]]))

    @cached_property
    def standalone(self) -> list[float]:
        """Each position's own `value_at_risk`, for the next day."""
        return self.standalone_if(self.panel.announced.widening(-1))

    def standalone_if(self, widening: Array) -> list[float]:
        """The same, were each market's next day so much wider than an ordinary one."""
        return [float(own[-1]) for own, _ in self._alone(self._next(widening), slice(-1, None))]

    def value_at_risk_if(self, widening: Array) -> Array:
        return self._range(self._next(widening), slice(-1, None))[:, -1]

    def _next(self, widening: Array) -> Reach:
        return lambda c: self._tails(c, self.panel.if_open[-1:, c] * widening[c])

    def _widening(self, column: int) -> Array:
        return self.panel.announced.widening(slice(None), column)

    def _range(self, reach: Reach, rows: slice = slice(None)) -> Array:
        most, offsets, largest = np.zeros((3, len(self.panel.if_open[rows])))
        for own, opposite in self._alone(reach, rows):
            most += own
            offsets += opposite
            np.maximum(largest, own + opposite, out=largest)
        return np.array([np.minimum(largest - offsets, most), most])

    def _alone(self, reach: Reach, rows: slice) -> Iterator[Array]:
        """Each position's loss, and that of its opposite, joined with its currency's."""
        for position in self.positions:
            columns = [self.panel.columns[symbol] for symbol in position.symbols]
            parts = [
                size * reach(column)[:: -1 if size < 0 else 1]
                for size, column in zip(position.sensitivities, columns, strict=True)
            ]
            variance = sum((part**2 for part in parts), np.zeros((2, 1)))
            for i, j in combinations(range(len(parts)), 2):
                variance += (
                    2 * parts[i] * parts[j] * self._correlation(columns[i], columns[j])[rows]
                )
            yield np.sqrt(np.maximum(variance, 0))

    def _tails(self, column: int, volatility: Array) -> Array:
        factor = self.panel.factors[column]
        entries = factor.entries_before(self.panel.days)[-len(volatility) :]
        return np.abs(factor.market.kind.unit.simple(factor.tails[:, entries] * volatility))

    def _correlation(self, first: int, second: int) -> Array:
        if (first, second) not in self._correlations:
            scores, unseen = self.panel.learnt_scores
            pair = np.array([first]), np.array([second])
            after = [track_correlations(scores, *pair, d, unseen) for d in CORRELATION_DISCOUNTS]
            before = np.append(0, np.mean(after, axis=0))[self.panel.learnt_before]
            self._correlations[first, second] = before
        return self._correlations[first, second]

    @cached_property
    def _correlations(self) -> dict[tuple[int, int], Array]:
        return {}

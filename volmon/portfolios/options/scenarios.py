"""Past days' moves of all a book's markets together, at today's forecasts, with options repriced.

The book's own forecast is of its linear part, the deltas. Each scenario is shifted until that part
has the same rank in the forecast as among the scenarios. The shift fades as the rest of the
options' P&L outweighs the linear part. So a book with next to no options keeps its figure, and
every outcome is a real repricing: no buyer loses more than the premium.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from zlib import crc32

import numpy as np
import scipy

from volmon.arrays import Array, Mask, Rows
from volmon.portfolios.announced import Extras
from volmon.portfolios.options.gauge import persistence
from volmon.portfolios.options.instrument import ELAPSED, SESSIONS, Linear, Option, gauge_key
from volmon.portfolios.options.pricing import YEAR
from volmon.portfolios.panel import MATERIAL_SHARE, Panel

_MOST, _FEWEST = 1500, 250  # scenarios
_DEGREES = 4  # of the Student-t draws that stand in for the days before a market's history
_WORST_RETURN, _LARGEST_MOVE, _LARGEST_STRETCH = -0.999, 5.0, 30

Gains = Callable[[Array], Array]  # the linear part's forecast: its quantile at each chance


@dataclass(frozen=True)
class Outcomes:
    """With an entry for each scenario."""

    returns: dict[str, Array]
    linear: Array
    pnl_by_option: Array
    remainders: Array
    """Each option's P&L, less that of its sensitivities."""

    @cached_property
    def pnl(self) -> Array:
        return np.asarray(self.linear + self.remainders.sum(axis=0))


@dataclass(frozen=True, eq=False)
class Scenarios:
    """Over so many trading days from the evening on which the options are valued."""

    panel: Panel
    options: Sequence[Option]
    sessions: int = 1

    @cached_property
    def entry(self) -> int:
        """Of the panel's forecasts. Nothing later is used."""
        return int(self.panel.days.searchsorted(np.datetime64(self.options[0].day), "right"))

    @cached_property
    def chances(self) -> Array:
        count = len(self._scores) - self.sessions + 1
        return (np.arange(count) + 0.5) / count

    @cached_property
    def unshifted(self) -> Outcomes:
        return self._repriced(*self._moves(1.0), None)

    def shifted(self, gains: Gains, level: float = 1.0, elapsed: int | None = None) -> Outcomes:
        """Were the markets `level` times as volatile, and so many calendar days to pass."""
        returns, linear, slopes = *self._moves(level), self._slopes
        shift = np.empty_like(linear)
        shift[linear.argsort(kind="stable")] = level * gains(self.chances)
        shift = self.linear_weight * (shift - linear)
        returns |= {key: returns[key] + slope * shift for key, slope in slopes.items()}
        return self._repriced(returns, linear + shift, elapsed)

    def quantiles(
        self, gains: Gains, chances: Array, level: float = 1.0, elapsed: int | None = None
    ) -> Array:
        """Of the P&L, at rising chances. Beyond the scenarios, the extreme one is stretched."""
        found, own = self.shifted(gains, level, elapsed), self.chances
        order = found.pnl.argsort()
        quantiles = np.interp(
            scipy.special.ndtri(chances), scipy.special.ndtri(own), found.pnl[order]
        )
        for end, beyond in ((0, chances < own[0]), (-1, chances > own[-1])):
            stretch = gains(chances[beyond]) / (gains(own[[end]]).item() or np.inf)
            stretch = stretch.clip(1, _LARGEST_STRETCH)
            returns = {
                key: each[order[end]] * (stretch if key in self._slopes else 1)
                for key, each in found.returns.items()
            }
            quantiles[beyond] = self._repriced(
                returns, found.linear[order[end]] * stretch, elapsed
            ).pnl
        middle = int(chances.searchsorted(0.5))
        worse = np.minimum.accumulate(quantiles[:middle][::-1])[::-1]
        return np.append(worse, np.maximum.accumulate(quantiles[middle:]))

    @cached_property
    def linear_weight(self) -> float:
        linear, rest = self.unshifted.linear.var(), self.unshifted.remainders.sum(axis=0).var()
        return float(linear / (linear + rest)) if linear else 0.0

    def _repriced(self, returns: dict[str, Array], linear: Array, elapsed: int | None) -> Outcomes:
        usual = 1 + (self.sessions - 1) * self._days_per_session
        passed = {ELAPSED: elapsed or usual, SESSIONS: self.sessions}
        possible = {key: np.maximum(returns[key], _WORST_RETURN) for key in self._slopes}
        moves = returns | possible | passed
        pnl = np.array([each.pnl(moves) for each in self.options])
        return Outcomes(returns, linear, pnl, pnl - [Linear(e).pnl(returns) for e in self.options])

    def _moves(self, level: float) -> tuple[dict[str, Array], Array]:
        """The returns that the options need, and the P&L of all the sensitivities."""
        panel, moves = self.panel, level * self._sums(self.sessions)
        is_rate = np.array([factor.market.kind.is_additive for factor in panel.factors])
        simple = np.where(is_rate, moves, np.expm1(moves.clip(max=_LARGEST_MOVE)))
        returns = {s: simple[:, panel.columns[s]] for each in self.options for s in each.symbols}
        for each in self.options:
            if (sessions := self._sessions_of(each)) < self.sessions:
                own = self._sums(sessions, panel.columns[each.symbol])
                returns[each.expiry_key] = np.expm1((level * own).clip(max=_LARGEST_MOVE))
        return returns | self._gauge_changes, simple @ panel.sensitivities

    @cached_property
    def _slopes(self) -> dict[str, float]:
        """How far each return goes with a unit of the linear P&L."""
        returns, linear = self._moves(1.0)
        linear = linear - linear.mean()
        moved = returns.keys() - self._gauge_changes.keys()
        return {key: float(returns[key] @ linear / (linear @ linear or np.inf)) for key in moved}

    @cached_property
    def _gauge_changes(self) -> dict[str, Array]:
        ends, count = self.panel.days[self._rows], len(self.chances)
        starts, changes = self.panel.days[np.maximum(self._rows - 1, 0)], {}
        for symbol, gauge in {each.symbol: each.gauge for each in self.options}.items():
            so_far = np.append(0, gauge.change(starts, ends).cumsum())
            changes[gauge_key(symbol)] = so_far[self.sessions :] - so_far[:count]
        return changes

    def _sums(self, sessions: int, columns: int | slice = slice(None)) -> Array:
        """Over each scenario's first days, rescaled from the volatility at its start to today's."""
        count, sizes = len(self.chances), self._sizes[:, columns]
        daily, today = self._scores[:, columns] * sizes, self.panel.if_open[self.entry, columns]
        if self.sessions > 1:  # no drift is forecast
            so_far = np.cumsum(np.insert(daily - daily.mean(axis=0), 0, 0, axis=0), axis=0)
            daily = so_far[sessions : sessions + count] - so_far[:count]
        widening = np.sqrt((self._widening[:sessions, columns] ** 2).mean(axis=0))
        return np.asarray(daily * (today / sizes[:count]) ** persistence(sessions) * widening)

    @cached_property
    def _widening(self) -> Array:
        if self.sessions == 1:
            return self.panel.announced.widening(slice(self.entry, self.entry + 1))
        evening = self.panel.days[self.entry - 1]
        return Extras.of_sessions(self.panel.factors, evening, self.sessions).widening(slice(None))

    @cached_property
    def _rows(self) -> Rows:
        """The latest days on which a material share of the risk traded; row 0 pads them out."""
        panel, volatility = self.panel, self.panel.if_open[self.entry]
        risks = np.abs(panel.sensitivities) * volatility
        for each in self.options:
            column = panel.columns[each.symbol]
            risks[column] += 100 * abs(each.greeks.gamma) * volatility[column] ** 2
        traded = (panel.priced & self._has_forecast)[: self.entry] @ risks
        rows = np.flatnonzero(traded > MATERIAL_SHARE * risks.sum())[-_MOST - self.sessions + 1 :]
        return np.pad(rows, (max(_FEWEST + self.sessions - 1 - len(rows), 0), 0))

    @cached_property
    def _has_forecast(self) -> Mask:
        return np.asarray(self.panel.days[:, None] > [f.warm_up_ends for f in self.panel.factors])

    @cached_property
    def _is_known(self) -> Mask:
        return np.asarray(self._has_forecast[self._rows] & (self.panel.if_open[self._rows] > 0))

    @cached_property
    def _sizes(self) -> Array:
        """Each market's ordinary volatility on those days."""
        if_open = self.panel.if_open
        return np.where(self._is_known, if_open[self._rows], np.maximum(if_open[self.entry], 1e-12))

    @cached_property
    def _scores(self) -> Array:
        """Moves over their volatility, with each side sized to the market's own 99% VaR."""
        panel, rows = self.panel, self._rows
        whole = np.hypot(panel.volatility[rows], panel.catch_up[rows])
        whole *= panel.announced.widening(slice(None))[rows]
        scores = np.zeros(whole.shape)
        for column, factor in enumerate(panel.factors):
            unit, returns = factor.market.kind.unit, panel.returns[rows, column]
            moves = unit.move(returns if unit.is_additive else returns.clip(_WORST_RETURN))
            own = np.divide(
                moves, whole[:, column], out=np.zeros(len(rows)), where=whole[:, column] > 0
            )
            if not (is_known := self._is_known[:, column]).all():
                draws = np.random.default_rng(crc32(factor.symbol.encode())).standard_t(
                    _DEGREES, len(rows)
                )
                own = np.where(is_known, own, draws * np.sqrt(1 - 2 / _DEGREES))
            tails = factor.tails[:, factor.entries_before(panel.days)[self.entry]]
            seen = np.quantile(own, [0.01, 0.99], method="hazen")
            fall, rise = np.abs(tails) / np.maximum(np.abs(seen), 1)
            scores[:, column] = own * np.where(own < 0, fall, rise)
        return scores

    @cached_property
    def _days_per_session(self) -> float:
        risks = [abs(each.greeks.vega) for each in self.options]
        largest = self.options[risks.index(max(risks))]
        return YEAR / self.panel.factors[self.panel.columns[largest.symbol]].days_per_year

    def _sessions_of(self, option: Option) -> int:
        return max(round(option.days / self._days_per_session), 1)

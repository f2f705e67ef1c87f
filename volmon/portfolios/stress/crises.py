"""Today's positions through a past crisis: put on as each spell begins, and then left alone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property

import numpy as np

from volmon.analysis.simulation import RISK_DAYS
from volmon.arrays import Array, Rows
from volmon.market.catalogue import Crisis
from volmon.portfolios.factors import Factor
from volmon.portfolios.options.instrument import Option
from volmon.portfolios.options.stress import in_spells
from volmon.portfolios.positions import NetPosition, options_in
from volmon.portfolios.stress.history import History
from volmon.portfolios.stress.results import CrisisLoss, GroupLoss, PositionInCrisis
from volmon.risk.instruments import Returns, sensitivities_of

_LONGEST_HOLIDAY = timedelta(days=7)
# Every peak is tried within this many revaluations, and otherwise the likeliest few.
_MOST_REVALUATIONS, _FEWEST_PEAKS = 3_000_000, 16
_WORK_OF_AN_OPTION = 8

Groups = Mapping[str, Mapping[str, NetPosition]]  # by column, and then by label
Spell = tuple[int, int]  # from the close before its first day, to that of its last


def crisis_loss(
    crisis: Crisis,
    positions: Sequence[NetPosition],
    groups: Groups,
    factors: Sequence[Factor],
    history: History,
    today: date,
) -> CrisisLoss | None:
    """None if no market has a price in it. The history's first columns are the `factors`."""
    first = int(history.days.searchsorted(np.datetime64(crisis.start)))
    end = int(history.days.searchsorted(np.datetime64(crisis.end), "right"))
    if first == end:
        return None
    days: list[date] = history.days[first:end].tolist()
    eve = history.days[first - 1] if first else history.days[0] - 1
    path = _Path(positions, factors, history.returns[first:end], days, eve)
    day, ten_days = path.worst_run(1), path.worst_run(RISK_DAYS)
    fall = path.deepest_fall(day[0], ten_days[0])
    returns = path.returns(*np.array([day, ten_days, fall]).T)
    pnl = np.array([each.pnl(returns) for each in positions])
    implied = history.implied_in(slice(first, end))
    parts = [
        PositionInCrisis(each.line.label, own[0], own[1], own[2], bool(implied & {*each.symbols}))
        for each, own in zip(positions, pnl.tolist(), strict=True)
    ]

    def dated(spell: Spell) -> tuple[date, date]:
        return days[min(spell[0], len(days) - 1)], days[max(spell[1] - 1, spell[0])]

    total, sizes = pnl.sum(axis=0).tolist(), sensitivities_of(positions)
    risks = np.array([abs(sizes[each.symbol]) * each.ordinary[-1] for each in factors])
    share = history.implied[first:end, : len(factors)].mean(axis=0) @ risks / (risks.sum() or 1)
    seen = zip(history.symbols, history.seen[first:end].mean(axis=0).tolist(), strict=True)
    return CrisisLoss(
        crisis.name,
        crisis.title,
        days[0],
        days[-1],
        max(days[0] - crisis.start, crisis.end - days[-1]) > _LONGEST_HOLIDAY or crisis.end > today,
        dated(day)[0],
        total[0],
        *dated(ten_days),
        total[1],
        *dated(fall),
        total[2],
        tuple(sorted(parts, key=lambda part: -abs(part.peak_to_trough_pnl))),
        group_losses(groups, {symbol: moves[-1] for symbol, moves in returns.items()}),
        float(share),
        tuple(symbol for symbol, days_seen in seen if implied and days_seen > 0.5),
    )


def group_losses(groups: Groups, returns: Returns) -> tuple[GroupLoss, ...]:
    return tuple(
        loss
        for column, own in groups.items()
        for loss in sorted(
            (GroupLoss(column, name, float(each.pnl(returns))) for name, each in own.items()),
            key=lambda each: -abs(each.pnl),
        )
    )


@dataclass(frozen=True, eq=False)
class _Path:
    positions: Sequence[NetPosition]
    factors: Sequence[Factor]
    moves: Array
    days: Sequence[date]
    eve: np.datetime64

    def returns(self, starts: Rows, ends: Rows) -> dict[str, Array]:
        """Each market's whole move between some closes."""
        paths = {f.symbol: (f, level) for f, level in zip(self.factors, self._levels, strict=True)}

        def move(symbol: str, ends: Rows) -> Array:
            factor, level = paths[symbol]
            size = factor.market.kind.is_additive or np.abs(level[starts])
            return np.asarray((level[ends] - level[starts]) / size)

        closes = np.array([self.eve, *self.days], dtype="M8[D]")
        returns = {symbol: move(symbol, ends) for symbol in paths}
        return returns | in_spells(self._options, closes, starts, ends, move)

    @cached_property
    def _options(self) -> list[Option]:
        return options_in(line for each in self.positions for line in each.holdings)

    def worst_run(self, length: int) -> Spell:
        length = min(length, len(self.days))
        starts = np.arange(len(self.days) - length + 1)
        start = int(self._pnl(starts, starts + length).argmin())
        return start, start + length

    def deepest_fall(self, *likely_peaks: int) -> Spell:
        """The peak may be the close before the first day. Empty if no day lost."""
        closes, sizes = np.arange(len(self.days) + 1), sensitivities_of(self.positions)
        roughly = np.zeros(len(closes))
        for factor, level in zip(self.factors, self._levels, strict=True):
            moved = level if factor.market.kind.is_additive else np.log(np.fmax(level, 1e-3))
            roughly += sizes[factor.symbol] * moved
        to_come = np.minimum.accumulate(roughly[::-1])[::-1] - roughly
        work = len(self.factors) + _WORK_OF_AN_OPTION * len(self._options)
        tried = max(_MOST_REVALUATIONS // (len(closes) * work), _FEWEST_PEAKS)
        peaks = np.union1d(np.argsort(to_come[:-1], kind="stable")[:tried], likely_peaks)[:, None]
        pnl = self._pnl(peaks, np.maximum(closes, peaks))
        peak, trough = np.unravel_index(pnl.argmin(), pnl.shape)
        return int(peaks[peak, 0]), int(max(trough, peaks[peak, 0]))

    def _pnl(self, starts: Rows, ends: Rows) -> Array:
        returns = self.returns(starts, ends)
        return sum((each.pnl(returns) for each in self.positions), np.zeros(ends.shape))

    @cached_property
    def _levels(self) -> list[Array]:
        """A return is of the price's size, so growth depends on which side of zero it starts."""
        levels = []
        for factor, moves in zip(self.factors, self.moves.T, strict=False):
            if factor.market.kind.is_additive:
                levels.append(np.append(0, moves.cumsum()))
                continue
            before = factor.days.searchsorted(np.array(self.days, dtype="M8[D]")) - 1
            is_real = ~np.isnan(factor.returns[before]) & (before >= 0)
            signs = np.where(is_real & (factor.closes[before] < 0), -1.0, 1.0)
            levels.append(signs[0] * np.append(1, np.cumprod(1 + signs * moves)))
        return levels

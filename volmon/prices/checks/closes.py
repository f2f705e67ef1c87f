"""Each close's move from the last one that can be believed.

Nearly every move is taken as it stands. The few that could be false are found at once, and then
judged one by one, oldest first, because each verdict bears on the next.
"""

import math
from dataclasses import dataclass, replace
from itertools import takewhile

import numpy as np

from volmon import text
from volmon.arrays import Array, Days, Mask, Rows
from volmon.market.kinds import SeriesKind
from volmon.prices.bars import Doubt, Fault, Flagged, Splits, split_in_words
from volmon.prices.checks import doubts
from volmon.prices.checks.doubts import FAR, OUTSIZED, OUTSIZED_WITHOUT_RANGE, Jump, doubt_about
from volmon.trailing import MONTH, previous, trailing_mean

_TRADED_THROUGH = 1 / 3  # the share of a move that the day's range covers if it was real
_LEFT_OVER = 0.25  # the most that remains of a move that was undone, or that two figures share
_VISIBLE_SPLIT = 3  # times the month's mean absolute return
# A file's own column may be worked out from a false close, so it settles only these by agreeing.
_MERE_GAPS = (Fault.LIKELY_SPLIT, Fault.FALSE_CLOSE)


@dataclass(frozen=True, eq=False)
class Returns:
    log_return: Array
    simple_return: Array
    base: Rows  # the row whose close each return starts from; the row itself if it has no return
    is_believed: Mask  # false where the bar's range may be as false as a close
    doubts: tuple[Doubt, ...]
    flagged: list[Flagged]


def on_scale(prices: Array, kind: SeriesKind) -> Array:
    """Prices on the scale whose differences are their moves; NaN where there is no such scale."""
    if kind.is_additive:
        return prices
    return np.log(prices if (prices > 0).all() else np.where(prices > 0, prices, np.nan))


def measure_returns(
    days: Days, prices: Array, stated: Array, is_bounded: Mask, kind: SeriesKind, splits: Splits
) -> Returns:
    """`stated` is the source's own figure for each day's move, or NaN."""
    walk = _Walk(days, prices, stated, is_bounded, kind, splits)
    for row in walk.suspects().tolist():
        walk.judge(row)
    return walk.returns()


class _Walk:
    """The moves as they stand, which `judge` amends row by row."""

    def __init__(
        self,
        days: Days,
        prices: Array,
        stated: Array,
        is_bounded: Mask,
        kind: SeriesKind,
        splits: Splits,
    ) -> None:
        self.days, self.prices, self.stated, self.kind = days, prices, stated, kind
        self.is_bounded, level = is_bounded, on_scale(prices[-1], kind)
        self.is_believed = ~np.isnan(level)
        latest = np.maximum.accumulate(np.where(self.is_believed, np.arange(len(days)), 0))
        self.base = np.append(0, latest)[:-1]
        self.move = level - level[self.base]
        self.move[:1] = np.nan
        self.size = np.fmax(np.abs(self.move), 0.0)  # zero once a move is not believed
        high, low = prices[1:3]
        self.traded = on_scale(high, kind) - on_scale(low, kind)
        self.traded[~(self.traded > 0)] = np.nan

        rows = days.searchsorted(np.array(list(splits), dtype="M8[D]")).tolist()
        self.splits = dict(zip(rows, splits.values(), strict=True))
        self.doubts: dict[int, Doubt] = {}
        self.unexplained: dict[int, float] = {}  # the doubted jumps that nothing has undone yet
        self.around_zero: dict[int, float] = {}  # simple returns, where there is no log return
        self.notes: dict[Fault, dict[int, str]] = {}

    def suspects(self) -> Rows:
        """Every row that a rule could catch, and the row after it."""
        size, close = self.size, self.prices[-1]
        # Below the usual move, and deaf to a false close and the return from it.
        quiet = trailing_mean(np.fmin(size, previous(previous(size))), MONTH)
        smallest = doubts.SMALLEST_RATE_JUMP if self.kind.is_additive else doubts.SMALLEST_JUMP
        suspect = ~self.is_believed | (size > smallest)
        large = np.flatnonzero(size > FAR * quiet)
        move, far = self.move[large], FAR * quiet[large]
        suspect[large] |= (
            (self._outside(large) > far)
            | (np.abs(move - self.stated[large]) > far)
            | (close[large, None] == doubts.PLACEHOLDERS).any(axis=1)
        )
        after = large[large + 1 < len(size)] + 1
        suspect[after] |= self._is_taken_back(after)
        suspect[[row for row in self.splits if row < len(close)]] = True
        return np.flatnonzero(suspect | suspect[self.base] | np.append(False, suspect)[:-1])

    def judge(self, row: int) -> None:
        if not self.is_believed[row] or self._was_below_zero(row - 1):
            self._judge_around_zero(row)
            return
        if np.isnan(self.move[row]):
            return
        self._allow_for_split(row)
        jump = self._jump(row)
        fault = doubt_about(jump, self.prices[-1, row], self.kind)
        if self._is_vouched_for(row):
            return
        stepped_over = [r for r in range(self.base[row] + 1, row) if r in self.doubts]
        if stepped_over and not jump.is_beyond(FAR):
            self._undo(row, stepped_over)
        if self._is_contradicted(row, jump, fault):
            fault = Fault.CONTRADICTED
        if self._undoes_doubts(row, jump, fault) or self._undoes_spike(row):
            self.is_believed[row], self.size[row] = False, 0.0
        elif fault and not (fault in _MERE_GAPS and self._is_as_stated(row)):
            self._doubt(row, fault, jump)

    def returns(self) -> Returns:
        simple = np.full_like(self.move, np.nan) if self.kind.is_additive else np.expm1(self.move)
        simple[list(self.around_zero)] = list(self.around_zero.values())
        base = np.where(np.isnan(self.move), np.arange(len(self.days)), self.base)
        flagged = [
            Flagged(fault, self.days[list(notes)], list(notes.values()))
            for fault, notes in self.notes.items()
        ]
        found = tuple(self.doubts[row] for row in sorted(self.doubts))
        return Returns(self.move, simple, base, self.is_believed, found, flagged)

    def _jump(self, row: int) -> Jump:
        base, move = self.base[row], self.move[row]
        # A source that adjusts its closes alone leaves every one of them outside its range.
        standing = 0.0 if base in self.doubts else np.fmax(self._outside(base), 0.0)
        open_, _, _, close = on_scale(self.prices[:, row], self.kind)
        weekdays = max(int(np.busday_count(self.days[base], self.days[row])), 1)
        return Jump(
            move=move,
            gap=move + open_ - close,
            traded=self.traded[row],
            outside=float(self._outside(row) - standing),
            usual_move=_usual(self.size, row) * math.sqrt(weekdays),
            usual_range=_usual(self.traded, row),
        )

    def _outside(self, rows: Rows | int) -> Array:
        """How far closes lie beyond the ranges that should bound them."""
        _, high, low, close = on_scale(self.prices[:, rows], self.kind)
        return np.where(
            (high > low) & self.is_bounded[rows], np.fmax(close - high, low - close), np.nan
        )

    def _allow_for_split(self, row: int) -> None:
        ratio = self.splits.get(row, 1.0)
        step, move = math.log(ratio), self.move[row]
        # Most sources adjust for a split themselves, and then there is no jump to take out.
        is_hidden = abs(step) < _VISIBLE_SPLIT * _usual(self.size, row)
        if abs(move + step) < abs(move) and not is_hidden and not self.kind.is_additive:
            self.move[row], self.size[row] = move + step, abs(move + step)
            self._note(row, Fault.SPLIT, f"the return allows for a {split_in_words(ratio)} split")

    def _is_as_stated(self, row: int) -> bool:
        return bool(abs(self.move[row] - self.stated[row]) < _LEFT_OVER * abs(self.move[row]))

    def _is_vouched_for(self, row: int) -> bool:
        """By the user, or by a second source, which is asked about single days."""
        is_second_source = np.isnan(self.stated[row - 1])
        return self.splits.get(row) == 1 or (is_second_source and self._is_as_stated(row))

    def _is_contradicted(self, row: int, jump: Jump, fault: Fault | None) -> bool:
        """A move that the day traded through outweighs a figure, which may be a blank's zero."""
        is_traded = not fault and jump.traded >= _TRADED_THROUGH * abs(jump.move)
        is_far = abs(jump.move) - abs(self.stated[row]) > FAR * jump.usual_move
        return is_far and not (is_traded or self.kind.is_additive or self._is_as_stated(row))

    def _doubt(self, row: int, fault: Fault, jump: Jump) -> None:
        stated = self.stated[row] if fault is Fault.CONTRADICTED else np.nan
        split = doubts.split_ratio(jump) if self.kind is SeriesKind.PRICE else None
        doubt = self._record(row, fault, self.base[row], split)
        self._note(row, fault, _doubt_note(doubt, self.prices[:, row], stated))
        self.unexplained[row] = jump.move - np.nan_to_num(stated)
        self.move[row], self.size[row] = stated, 0.0
        self.is_believed[row] = fault is Fault.CONTRADICTED and not jump.outside > 0

    def _undoes_doubts(self, row: int, jump: Jump, fault: Fault | None) -> bool:
        """Whether the close is back where it was before some of the past month's doubted jumps."""
        rows = list(takewhile(lambda doubted: doubted >= row - MONTH, reversed(self.unexplained)))
        if not rows or not (fault or self.base[row] in rows):
            return False
        nets = jump.move + np.cumsum([self.unexplained[doubted] for doubted in rows])
        best = int(np.abs(nets).argmin())
        net, undone = replace(jump, move=nets[best], gap=nets[best]), rows[best::-1]
        if abs(net.move) >= abs(jump.move) or doubt_about(net, self.prices[-1, row], self.kind):
            return False
        self.move[row] = net.move
        self.base[row] -= np.isnan(self.move[undone]).sum()
        self._undo(row, undone)
        return True

    def _undoes_spike(self, row: int) -> bool:
        """Whether the bar takes back an outsized move without trading through it.

        A real rebound shows in the day's range, or comes when the month is already turbulent.
        """
        spike, traded = row - 1, self.traded[row]
        if spike < MONTH or not self.is_believed[spike] or self._is_vouched_for(spike):
            return False
        if np.isnan(traded) and self.kind is not SeriesKind.PRICE:
            return False  # overnight rates and volatility indices do spike for a day
        least = _usual(self.size, spike) * (OUTSIZED if traded > 0 else OUTSIZED_WITHOUT_RANGE)
        if not (self.size[spike] > least and self._is_taken_back(row)):
            return False
        self._record(spike, Fault.UNDONE, self.base[spike])
        self._undo(row, [spike])
        self.move[row], self.size[spike] = np.nan, 0.0
        return True

    def _is_taken_back(self, rows: Rows | int) -> Mask:
        there, back = self.move[rows - 1], self.move[rows]
        is_traded = self.traded[rows] >= _TRADED_THROUGH * np.abs(back)
        return np.asarray((np.abs(there + back) < _LEFT_OVER * np.abs(there)) & ~is_traded)

    def _undo(self, row: int, false_rows: list[int]) -> None:
        for false in false_rows:
            self.unexplained.pop(false, None)
            self.doubts[false] = replace(self.doubts[false], undone_on=self.days[row].item())
        first = self.doubts[false_rows[0]]
        note = (
            f"the move to {text.price(first.close)} on {first.day} is undone, "
            "so that close is taken as false and forecasts forget it"
        )
        self._note(row, Fault.UNDONE, note)

    def _was_below_zero(self, row: int) -> bool:
        return row in self.around_zero and self.prices[-1, row] < 0

    def _judge_around_zero(self, row: int) -> None:
        """A close of zero or below, or the one after a real one."""
        _, high, low, close = self.prices[:, row]
        self.move[row], self.size[row], self.is_believed[row] = np.nan, 0.0, False
        last = row - 1 if self._was_below_zero(row - 1) else self.base[row]
        before = self.prices[-1, last]
        is_real = self._was_below_zero(last) or (
            before > 0
            and (
                self.splits.get(row) == 1
                or doubts.fell_through_zero(before, high, low, close, _usual(self.size, row))
            )
        )
        if is_real:
            self.around_zero[row] = (close - before) / abs(before)
            way = "fell" if close < before else "rose"
            note = (
                f"the close {way} from {text.price(before)} to {text.price(close)}, "
                "and there is no log return at zero or below"
            )
            self._note(row, Fault.BELOW_ZERO, note)
            return
        if before > 0:
            self._record(row, Fault.NON_POSITIVE, last)
        note = (
            f"the close is {text.price(close)}: a missing price or a stray minus sign, "
            "or else a real fall through zero; nothing is learned from it"
        )
        self._note(row, Fault.NON_POSITIVE, note)

    def _record(self, row: int, fault: Fault, base: int, split: float | None = None) -> Doubt:
        before, close = self.prices[-1, [base, row]].tolist()
        move = -math.inf if fault is Fault.NON_POSITIVE else float(self.move[row])
        self.doubts[row] = Doubt(self.days[row].item(), fault, before, close, move, split)
        return self.doubts[row]

    def _note(self, row: int, fault: Fault, note: str) -> None:
        self.notes.setdefault(fault, {})[row] = note


def _usual(sizes: Array, row: int) -> float:
    """The mean over the month before a row. Zeros are left out, or one tick would be outsized."""
    month = sizes[max(row - MONTH, 0) : row]
    month = month[month > 0]
    return float(month.sum()) / len(month) if len(month) else math.nan


def _doubt_note(doubt: Doubt, bar: Array, stated: float) -> str:
    went = f"the close went from {text.price(doubt.previous_close)} to {text.price(doubt.close)}"
    if doubt.fault is Fault.CONTRADICTED:
        return f"{went}, but the day's move is stated as {text.move(stated, 2)}, which is used"
    if doubt.fault is Fault.FAR_OUTSIDE_RANGE:
        went += f", far outside the day's range of {text.price(bar[2])} to {text.price(bar[1])}"
    return f"{went}: {doubt.otherwise}, or else a real move; nothing is learned from it"

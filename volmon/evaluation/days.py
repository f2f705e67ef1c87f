"""The days on which a series' forecasts are tested, and the closes that cannot be taken as read."""

from dataclasses import dataclass
from datetime import date
from enum import StrEnum

import numpy as np
import pandas as pd

from volmon.analysis.daily import Analysis
from volmon.arrays import Array, Mask
from volmon.errors import InputError
from volmon.evaluation.plan import BacktestPlan, Span, find_span


@dataclass(frozen=True, slots=True)
class Loss:
    """A day's move against the position, and the evening before's VaR, in the series' measure."""

    day: date
    log_return: float  # minus infinity for a fall through zero, whose `loss` is a simple return
    loss: float
    value_at_risk_99: float


class Oddity(StrEnum):
    FALSE = "false"
    DOUBTFUL = "doubtful"
    BELOW_ZERO = "below_zero"


@dataclass(frozen=True, slots=True)
class OddClose:
    day: date
    close: float
    oddity: Oddity
    beyond_value_at_risk: bool  # if the close is real


@dataclass(frozen=True, eq=False)
class Days:
    """The days with a real move, up to the end of the window.

    `table` is those rows of the daily table. It gains each one's `row` there; its `outcome`, which
    is known around zero too; its finite `loss`; and `limit`, the 99% VaR on the tested tail.
    """

    analysis: Analysis
    table: pd.DataFrame
    span: Span
    end: date  # of the window, whose last closes may not be real

    @property
    def scored(self) -> pd.DataFrame:
        return self.table.iloc[self.span.first_scored :]

    @property
    def judged(self) -> pd.DataFrame:
        """The days whose alerts count."""
        return self.table.iloc[self.span.first_alert :]

    @property
    def bars_for_peers(self) -> pd.DataFrame:
        """As volmon learns from them, and turned over if need be so that a fall is a loss."""
        moves, rows = self.analysis.moves.learnable, self.table["row"].to_numpy()
        frame = moves.frame.iloc[rows]
        return frame.assign(
            log_return=-self.analysis.tail * frame["log_return"].fillna(self.table["outcome"]),
            has_range=frame["traded"] > 0,
            days_spanned=moves.lengths.sessions[rows],
        )

    @property
    def odd_closes(self) -> tuple[OddClose, ...]:
        """Among the judged days, oldest first. Only a real close is among the days themselves."""
        judged, tail = self.judged, self.analysis.tail
        first = judged.index[0].date()
        limits = self.analysis.health["value_at_risk_99"]
        doubted = [
            OddClose(
                doubt.day,
                doubt.close,
                Oddity.FALSE if doubt.undone_on else Oddity.DOUBTFUL,
                bool(tail * doubt.move > limits[pd.Timestamp(doubt.day)]),
            )
            for doubt in self.analysis.moves.doubts
            if first <= doubt.day <= self.end and pd.Timestamp(doubt.day) not in judged.index
        ]
        fell = judged[np.isneginf(judged["outcome"])]
        below_zero = [
            OddClose(day.date(), row["close"], Oddity.BELOW_ZERO, row["breach"])
            for day, row in zip(fell.index, fell.to_dict("records"), strict=True)
        ]
        return tuple(sorted([*doubted, *below_zero], key=lambda odd: odd.day))


def find_days(analysis: Analysis, plan: BacktestPlan, is_implied: Mask | bool = False) -> Days:
    """An implied move tests nothing. Raises InputError if no day is left in the window."""
    moves = analysis.moves
    outcome = moves.outcome
    table = analysis.table.assign(
        row=np.arange(len(outcome)),
        outcome=outcome,
        loss=analysis.tail * _finite(outcome, moves.simple),
        limit=analysis.health["value_at_risk_99"],
    )
    has_forecast = table["limit"].notna().to_numpy()
    is_warming_up = ~np.logical_or.accumulate(has_forecast)
    is_real = ~np.isnan(outcome) & (has_forecast | is_warming_up) & np.logical_not(is_implied)
    is_real[moves.false_rows] = False
    table = table[is_real]
    if not (table["limit"].notna() & (table["loss"] != 0)).any():
        raise InputError("no day has both a forecast and a real move, so there is nothing to test")
    span = find_span(table["limit"], plan)
    days = Days(analysis, table.iloc[: span.stop], span, plan.end or analysis.last_day)
    if days.scored["log_return"].isna().all():
        raise InputError(f"no day has a log return to score {plan.window_in_words}; widen it")
    return days


def losses_on(days: pd.DataFrame) -> tuple[Loss, ...]:
    """Of some rows of a `Days.table`."""
    figures = days[["outcome", "loss", "limit"]].to_numpy().tolist()
    return tuple(Loss(day.date(), *row) for day, row in zip(days.index, figures, strict=True))


def _finite(outcome: Array, simple_return: Array) -> Array:
    return np.where(np.isneginf(outcome), simple_return, outcome)

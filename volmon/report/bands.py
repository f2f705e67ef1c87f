"""A series' days as every chart shows them: in per cent, basis points or money."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from volmon import text
from volmon.analysis.announced import NOTABLE_WIDENING
from volmon.analysis.daily import Analysis
from volmon.analysis.hindsight import with_hindsight
from volmon.arrays import Array, Mask
from volmon.market.catalogue import Catalogue
from volmon.market.kinds import SeriesKind
from volmon.prices.bars import days_of
from volmon.report.units import Units
from volmon.risk.instruments import Exposure

VOLATILITY = ["annualized_volatility", "annualized_volatility_low", "annualized_volatility_high"]

Source = Analysis | pd.DataFrame  # the latter is a daily table, as it is published


@dataclass(frozen=True)
class ShockMark:
    day: date
    value: float  # at the close, or at the day's extreme when the close gave most of it back
    extreme: bool
    event: str | None
    size: str

    @property
    def label(self) -> str:
        return f"{text.one_line(self.event)} {self.size}" if self.event else self.size


def units_of(source: Source) -> Units:
    if isinstance(source, Analysis):
        return Units.of(Exposure(source.moves.kind), source)
    kinds = (kind for kind in SeriesKind if kind.unit.column in source)
    return Units(Exposure(next(kinds, SeriesKind.PRICE)))


def daily_table(source: Source) -> pd.DataFrame:
    """With the move, of any kind, in `log_return`. A false close has none."""
    if isinstance(source, Analysis):
        table = with_hindsight(source)
        if len(false := source.moves.false_rows):
            return table.assign(log_return=table["log_return"].drop(table.index[false]))
        return table
    return source.rename(columns={units_of(source).exposure.kind.unit.column: "log_return"})


def shown_closes(source: Source) -> Array:
    """Each day's move at the close, even through zero, where there is no log return."""
    units = units_of(source).during(slice(None))
    shown = units.shown_move(daily_table(source)["log_return"].to_numpy())
    if isinstance(source, Analysis) and not source.moves.kind.is_additive:
        return np.where(np.isnan(shown), 100 * source.moves.learnable.simple, shown)
    return shown


def move_words(source: Source, rows: Iterable[int], decimals: int = 1) -> list[str]:
    """Each of these days' move at the close, or that it is doubtful or false."""
    moves, units = daily_table(source)["log_return"].to_numpy(), units_of(source)

    def words(row: int) -> str:
        if isinstance(source, Analysis) and math.isnan(moves[row]):
            is_false = row in source.moves.false_rows
            return "false close" if is_false else units.day_move(source.moves, row)
        return units.during(row).move(moves[row], decimals)

    return list(map(words, rows))


def moves_in_band(source: Source, rows: slice) -> pd.DataFrame:
    """Columns `close`, `low` and `high` (from the previous close), `band_low` and `band_high`.

    The band runs from the forecast's 1st percentile to its 99th. A daily table has no range, and
    one without the upper tail has the lower mirrored.
    """
    table = daily_table(source)
    close, floor = (table[name].to_numpy()[rows] for name in ("log_return", "value_at_risk_99"))
    top = np.asarray(table.get("value_at_risk_99_short", table["value_at_risk_99"]))[rows]
    beyond = np.full((2, len(close)), np.nan)
    if isinstance(source, Analysis) and source.bars:
        prices = np.array([source.bars.frame[name] for name in ("close", "low", "high")])[:, rows]
        if not source.moves.kind.is_additive:
            prices = np.log(np.where(prices > 0, prices, np.nan))
        beyond = prices[1:] - prices[0]
    shown = units_of(source).during(rows).shown_move(np.array([*(close + beyond), -floor, top]))
    shown = np.column_stack([shown_closes(source)[rows], *shown])
    return pd.DataFrame(shown, table.index[rows], ["close", "low", "high", "band_low", "band_high"])


def volatility_in_band(source: Source, rows: slice) -> pd.DataFrame:
    """Columns `middle`, `low` and `high`: annualized, with its 90% credible interval."""
    table = daily_table(source)
    volatility = np.array([table[name] for name in VOLATILITY])[:, rows]
    shown = units_of(source).after(rows).shown_volatility(volatility).T
    return pd.DataFrame(shown, table.index[rows], ["middle", "low", "high"])


def announced(analysis: Analysis) -> Mask:
    """The rows of the daily table whose announcements were expected to matter."""
    is_notable = analysis.forecaster.widening[:-1] >= NOTABLE_WIDENING
    return np.asarray(is_notable & (analysis.table["announcement"] != ""))


def shock_marks(
    source: Source, rows: slice, catalogue: Catalogue, region: str | None
) -> Sequence[ShockMark]:
    """The shocks in the order that they deserve a label: the last day's, named ones, the rest."""
    table, units, closes = daily_table(source), units_of(source), shown_closes(source)
    days, severities, in_view = (
        days_of(table),
        table["shock"].to_numpy(),
        np.arange(len(table))[rows],
    )
    is_marked = ((severities == "shock") | (severities == "extreme")) & ~np.isnan(closes)
    shocks = source.shocks if isinstance(source, Analysis) else ()
    within_day = {shock.day: shock.move for shock in shocks if shock.within_day}
    marks = []
    marked = in_view[is_marked[rows]]
    for row, at_close in zip(marked, move_words(source, marked), strict=True):
        if (day := days[row].item()) in within_day:
            value, size = (
                units.shown_move(within_day[day]),
                f"{units.move(within_day[day])} intraday",
            )
        else:
            value, size = closes[row], at_close
        event = catalogue.event_name(day, region)
        marks.append(ShockMark(day, float(value), severities[row] == "extreme", event, size))
    last_day = days[in_view[-1]].item()
    return sorted(marks, key=lambda mark: (mark.day != last_day, not mark.event, -abs(mark.value)))


def move_limits(moves: pd.DataFrame, marks: Sequence[ShockMark]) -> tuple[float, float]:
    """The ends of an axis for these moves, with room for the marks' labels."""
    values = np.nan_to_num(moves.to_numpy())
    bottom, top = min(values.min(), -1e-4), max(values.max(), 1e-4)
    room = top - bottom
    has_falls, has_rises = (any(side * mark.value > 0 for mark in marks) for side in (-1, 1))
    return bottom - room * (0.05 + 0.22 * has_falls), top + room * (0.05 + 0.08 * has_rises)


def move_extents(moves: pd.DataFrame) -> tuple[Array, Array]:
    """How far below and above zero each day's drawing reaches, for labels to keep clear of."""
    drawn = np.nan_to_num(np.column_stack([moves["low"], moves["high"], moves["close"]]))
    return drawn.min(axis=1, initial=0), drawn.max(axis=1, initial=0)

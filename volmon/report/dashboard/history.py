"""A series' past: its chart, its recent days and its largest shocks."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date

import numpy as np
import pandas as pd

from volmon import text
from volmon.analysis.daily import Analysis
from volmon.analysis.hindsight import real_breaches
from volmon.analysis.shocks import Shock
from volmon.arrays import DAY
from volmon.market.catalogue import Catalogue
from volmon.market.identity import Market
from volmon.market.kinds import SeriesKind
from volmon.prices.bars import days_of
from volmon.report import bands
from volmon.report.dashboard.chart_data import (
    Chart,
    Colour,
    Layer,
    Mark,
    Pane,
    Shape,
    decimals_for,
)

_LARGEST_SHOCKS = 10
_RECENT_DAYS = 60


@dataclass(frozen=True)
class Day:
    day: date
    close: float
    log_return: float
    move: str
    span: str
    shock: str
    breach: bool
    value_at_risk: float  # on the position's own tail
    volatility: float
    volatility_low: float
    volatility_high: float


def spans(analysis: Analysis) -> dict[int, str]:
    """By row, words for each move that may cover more than one trading day."""
    days, spanned = days_of(analysis.table), analysis.moves.lengths.sessions[:-1]
    # Without a calendar, a weekday with no price may have been a session.
    is_known = analysis.bars is None or analysis.bars.calendar
    skips = () if is_known else np.busday_count(days[:-1] + DAY, days[1:])
    words = {int(row) + 1: f"since {days[row]}" for row in np.flatnonzero(skips)}
    several = np.flatnonzero(spanned > 1)
    return words | {int(row): f"over {spanned[row]:.0f} trading days" for row in several}


def history_chart(
    market: Market, analysis: Analysis, catalogue: Catalogue, vix: Analysis | None
) -> Chart:
    """Moves in their band above volatility in its interval, for the whole history."""
    table, units, every = analysis.table, bands.units_of(analysis), slice(None)
    name, unit = units.move_name[0].upper() + units.move_name[1:], units.suffix
    shocks = bands.shock_marks(analysis, every, catalogue, market.region)
    rows = table.index.searchsorted(pd.DatetimeIndex([shock.day for shock in shocks])).tolist()
    marks = [
        Mark(r, s.value, s.extreme, s.label, s.size) for r, s in zip(rows, shocks, strict=True)
    ]

    moves = bands.moves_in_band(analysis, every)
    decimals = decimals_for(moves["band_high"], 3)

    def of_moves(name: str, shape: Shape, colour: Colour, *series: pd.Series | None) -> Layer:
        values, low, high = series
        return Layer(name, shape, colour, values, low, high, unit, decimals, signed=True)

    layers = [
        of_moves("Forecast band", "band", "blue", None, moves["band_low"], moves["band_high"])
    ]
    if moves["low"].notna().any():
        layers.append(of_moves("Day's range", "bars", "faint", None, moves["low"], moves["high"]))
    layers.append(of_moves(name, "dots", "ink", moves["close"], None, None))
    if (announced := bands.announced(analysis)).any():
        on_those_days = moves["close"].where(announced)
        layers.append(of_moves("Announcement", "rings", "blue", on_those_days, None, None))
    panels = [
        Pane(f"Daily {units.move_name}", 340, layers, unit, marks=marks),
        _volatility_panel(analysis, vix),
    ]
    if analysis.bars:
        close, quoted_in = table["close"], "%" if market.kind is SeriesKind.RATE else ""
        level = Layer(
            "Close", "none", "ink", close, None, None, quoted_in, close_decimals(analysis)
        )
        if market.kind is SeriesKind.PRICE:
            layers.append(level)
        else:
            panels.append(Pane("Level", 180, [replace(level, shape="line")], quoted_in))
    return Chart(table.index, panels, _notes(analysis, marks))


def close_decimals(analysis: Analysis) -> int:
    is_rate = analysis.moves.kind is SeriesKind.RATE
    return 3 if is_rate else text.price_decimals(analysis.table["close"].iloc[-1])


def _volatility_panel(analysis: Analysis, vix: Analysis | None) -> Pane:
    volatility = bands.volatility_in_band(analysis, slice(None))
    middle, low, high = (volatility[column] for column in volatility)
    unit, decimals = bands.units_of(analysis).suffix, decimals_for(middle, 3)
    layers = [Layer("Volatility", "line", "blue", middle, low, high, unit, decimals)]
    if vix:
        implied = vix.table["close"].reindex(volatility.index)
        layers.append(Layer("VIX", "dashed", "orange", implied, unit="%", decimals=1))
    return Pane("Volatility, annualized, with its 90% interval", 220, layers, unit)


def _notes(analysis: Analysis, marks: list[Mark]) -> dict[int, str]:
    notes = defaultdict(list)
    for mark in marks:
        notes[mark.row].append(f"{'Extreme shock' if mark.extreme else 'Shock'}: {mark.label}.")
    for row in np.flatnonzero(bands.announced(analysis)).tolist():
        notes[row].append(f"Announced: {analysis.announcements[row]}.")
    for row, words in spans(analysis).items():
        notes[row].append(f"The move is {words}.")
    doubts = bands.daily_table(analysis)["data_note"].to_numpy()
    for row in np.flatnonzero(doubts != "").tolist():
        notes[row].append(f"Data note: {doubts[row]}.")
    return {row: " ".join(sentences) for row, sentences in notes.items()}


def recent_days(analysis: Analysis) -> list[Day]:
    """Newest first."""
    table, health, spanned = bands.daily_table(analysis), analysis.health, spans(analysis)
    rows = range(len(table))[: -_RECENT_DAYS - 1 : -1]
    columns = [
        days_of(table)[rows].tolist(),
        *_at(rows, table.reindex(columns=["close"]), "close"),
        *_at(rows, table, "log_return"),
        bands.move_words(analysis, rows, 2),
        [spanned.get(row, "") for row in rows],
        *_at(rows, table, "shock"),
        real_breaches(analysis)[rows].tolist(),
        *_at(rows, health, "value_at_risk_99"),
        *_at(rows, table, *bands.VOLATILITY),
    ]
    return [Day(*figures) for figures in zip(*columns, strict=True)]


def _at(rows: range, table: pd.DataFrame, *names: str) -> Iterator[list[object]]:
    return (table[name].to_numpy()[rows].tolist() for name in names)


@dataclass(frozen=True)
class PastShock:
    day: date
    close: str  # the move at the close
    figures: Shock | None  # a fall through zero has none
    note: str  # the day's data note


def largest_shocks(analysis: Analysis) -> list[PastShock]:
    table, units = bands.daily_table(analysis), bands.units_of(analysis)
    days, notes = days_of(table), table["data_note"].to_numpy()
    figures = {shock.day: shock for shock in analysis.shocks}
    sizes = {
        day: abs(float(units.during(day).shown_move(each.move))) for day, each in figures.items()
    }

    def describe(row: int) -> PastShock:
        day = days[row].item()
        note = notes[row] and f"Data note: {notes[row]}."
        return PastShock(day, bands.move_words(analysis, [row])[0], figures.get(day), note)

    rows = np.flatnonzero(table["shock"].to_numpy() != "").tolist()
    rows.sort(key=lambda row: -sizes.get(table.index[row].date(), np.inf))
    return [describe(row) for row in rows[:_LARGEST_SHOCKS]]


@dataclass(frozen=True)
class WarmUp:
    """The first days of a history, which teach the model and are not judged."""

    last_day: date
    largest_day: date
    largest_move: float


def warm_up(analysis: Analysis) -> WarmUp | None:
    """None for a book with no risk, which has nothing to learn."""
    table = bands.daily_table(analysis)
    first = table["log_return"].iloc[: int(table["value_at_risk_99"].notna().argmax())]
    if first.isna().all():
        return None
    row = int(first.abs().argmax())
    return WarmUp(first.index[-1].date(), first.index[row].date(), float(first.iloc[row]))

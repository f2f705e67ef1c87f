"""A series' picture: its moves inside their forecast band, above its volatility."""

import math
from collections.abc import Sequence
from datetime import date, timedelta

import numpy as np
import pandas as pd

from volmon import text
from volmon.analysis.daily import Analysis
from volmon.arrays import Mask
from volmon.errors import InputError
from volmon.market.catalogue import Catalogue
from volmon.market.identity import Market
from volmon.prices.bars import days_of
from volmon.report import bands, palette
from volmon.report.canvas import LINE, Axes, Canvas, text_width
from volmon.report.labels import Box, place_labels
from volmon.report.units import Units

_DEFAULT_SPAN = timedelta(days=365)
# A picture is scaled to its screen, so the narrower it is drawn, the larger its text.
_PHONE_WIDTH, _PAGE_WIDTH, _HEIGHT = 702, 1170, 728
_NAME_SIZE, _TITLE_SIZE = 26, 19
_LEFT, _MARGIN = 80, 12


def market_chart(
    market: Market,
    analysis: Analysis,
    catalogue: Catalogue,
    *,
    first: date | None = None,
    last: date | None = None,
    wide: bool = False,
) -> bytes:
    """Both panels as a PNG for a phone, unless `wide`. By default, the year up to `last`."""
    last = last or analysis.last_day
    is_window, first = first is not None, first or last - _DEFAULT_SPAN
    rows = analysis.table.index.slice_indexer(pd.Timestamp(first), pd.Timestamp(last))
    table, units = analysis.table.iloc[rows], bands.units_of(analysis)
    if table.empty:
        raise InputError(f"{market.name} has no prices from {first} to {last}; choose other dates")

    width = _PAGE_WIDTH if wide else _PHONE_WIDTH
    canvas, right = Canvas(width, _HEIGHT), width - 2 * _MARGIN
    name = _fitted(text.one_line(market.name), right - _MARGIN)
    canvas.text(_MARGIN, 704, name, palette.INK, size=_NAME_SIZE)
    facts = _window_facts(analysis, rows) if is_window else _day_facts(analysis, table.index[-1])
    facts += " (provisional)" if analysis.provisional else ""
    canvas.text(_MARGIN, 672, facts, palette.MUTED, size=_TITLE_SIZE)
    marks = bands.shock_marks(analysis, rows, catalogue, market.region)
    moves, volatility = (
        bands.moves_in_band(analysis, rows),
        bands.volatility_in_band(analysis, rows),
    )
    _draw_moves(
        canvas, Box(_LEFT, 302, right, 618), moves, marks, units, bands.announced(analysis)[rows]
    )
    _draw_volatility(canvas, Box(_LEFT, 40, right, 218), volatility, units)
    return canvas.png()


def _fitted(name: str, room: float) -> str:
    shorter = (f"{name[:length]}…" for length in range(min(len(name), 100), -1, -1))
    return next(w for w in (name[:200], *shorter) if text_width(w, _NAME_SIZE) <= room)


def _day_facts(analysis: Analysis, day: pd.Timestamp) -> str:
    table, units = analysis.table, bands.units_of(analysis)
    row = int(table.index.searchsorted(day))
    (move,) = bands.move_words(analysis, [row])
    if analysis.moves.kind.is_read_by_level:
        move += f" to {units.level(table['close'].iat[row])}"
    volatility = units.after(row).volatility(table["annualized_volatility"].iat[row])
    return f"{day:%Y-%m-%d}: {move}{' of NAV' * bool(units.nav)}, volatility {volatility}"


def _window_facts(analysis: Analysis, rows: slice) -> str:
    table, units = analysis.table.iloc[rows], bands.units_of(analysis)
    volatility = table["annualized_volatility"].fillna(0)
    peak = units.after(table.index[int(volatility.argmax())].date()).volatility(volatility.max())
    return f"{table.index[0]:%Y-%m-%d} to {table.index[-1]:%Y-%m-%d}: peak volatility {peak}"


def _draw_moves(
    canvas: Canvas,
    box: Box,
    moves: pd.DataFrame,
    marks: Sequence[bands.ShockMark],
    units: Units,
    announced: Mask,
) -> None:
    axes = Axes(box, days_of(moves), *bands.move_limits(moves, marks))
    axes.draw(canvas, units.suffix)
    x, y = axes.x(axes.days), {name: axes.y(column) for name, column in moves.items()}
    canvas.area(x, y["band_low"], y["band_high"], palette.BAND)
    has_range, width = moves["low"].notna().any(), float(np.clip(450 / len(x), 0.5, 5))
    ends = (y["low"], y["high"]) if has_range else (axes.y(0 * moves["close"]), y["close"])
    canvas.bars(x, *ends, palette.RANGE, width if has_range else min(width, 1.5))
    canvas.dots(x, y["close"], palette.INK, min(0.9 + width / 2, 60 / math.sqrt(len(x))))

    foot = np.full(announced.sum(), box.bottom)
    canvas.bars(x[announced], foot, foot + 12, palette.BLUE, 2.5)

    points = [(float(axes.x(mark.day)), float(axes.y(mark.value))) for mark in marks]
    spans = np.column_stack([x, *map(axes.y, bands.move_extents(moves))])
    for label in place_labels(zip(marks, points, strict=True), spans, box, LINE, text_width):
        start, end = label.leader
        # Dotted and in the colour of the marks, so as not to pass for a day's range.
        dotted = np.linspace(start, end, 1 + round(math.dist(start, end) / 4))
        canvas.dots(dotted[:, 0], dotted[:, 1], palette.ORANGE, 0.8)
        canvas.text(label.box.left, label.box.bottom + LINE / 2, label.words, palette.INK)
    at = np.reshape(points, (-1, 2))
    canvas.diamonds(at[:, 0], at[:, 1], palette.ORANGE, float(np.clip(4 * width, 5, 7.5)))
    keys = [("■", palette.BAND, "98% forecast band"), ("●", palette.INK, "close")]
    keys += [("❙", palette.RANGE, "range")] if has_range else []
    keys += [("◆", palette.ORANGE, "shock")] if marks else []
    if announced.any():  # the heading has no room for another key
        canvas.text(box.right, box.bottom - 42, "❙ announcement", palette.BLUE, align=1)
    _draw_heading(canvas, box, f"Daily {units.move_name}", keys)


def _draw_volatility(canvas: Canvas, box: Box, volatility: pd.DataFrame, units: Units) -> None:
    top = 1.08 * max(np.nan_to_num(volatility["high"]).max(), 1e-3)
    axes = Axes(box, days_of(volatility), 0, top)
    axes.draw(canvas, units.suffix)
    x, (middle, low, high) = axes.x(axes.days), axes.y(volatility.to_numpy().T)
    canvas.area(x, low, high, palette.BAND)
    canvas.line(x, middle, palette.BLUE, float(np.clip(2700 / len(x), 1, 2.5)))
    canvas.dots(x[-1:], middle[-1:], palette.BLUE, 4)
    keys = [("■", palette.BAND, "90% credible interval")]
    _draw_heading(canvas, box, "Volatility, annualized", keys)


def _draw_heading(canvas: Canvas, box: Box, title: str, keys: list[tuple[str, str, str]]) -> None:
    """Each key is a sign, its colour and its meaning."""
    x, y = box.right, box.top + 20
    canvas.text(_MARGIN, y, title, palette.INK, size=_TITLE_SIZE)
    for sign, colour, meaning in reversed(keys):
        x -= text_width(meaning)
        canvas.text(x, y, meaning, palette.MUTED)
        canvas.text(x - 12, y, sign, colour, align=0.5)
        x -= 34

"""The public plots, on matplotlib axes: moves inside their band, and volatility."""

import math
from collections.abc import Sequence
from datetime import date

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.collections import LineCollection
from matplotlib.dates import date2num
from matplotlib.transforms import IdentityTransform

from volmon.analysis.daily import Analysis
from volmon.arrays import Array
from volmon.errors import InputError
from volmon.market.catalogue import load_catalogue
from volmon.report import bands, palette, style
from volmon.report.canvas import tick_words
from volmon.report.labels import MOST_LABELS, Box, place_labels

_LABEL_SIZE = style.FONT_SIZE - 1


def plot_returns(
    table: pd.DataFrame | Analysis,
    ax: Axes | None = None,
    *,
    region: str | None = None,
    first: date | str | None = None,
    last: date | str | None = None,
) -> Axes:
    """Draw daily simple returns inside the previous evening's band, with shocks marked.

    Parameters
    ----------
    table
        The daily table from `volmon.analyze`, or some of its rows. A `Analysis` gives each
        day's range too.
    ax
        Where to draw. By default, a new pyplot figure.
    region
        Which famous events name the shocks: "us", "uk", "eu", "jp" or "hk".
    first, last
        The first and last days to draw, as dates or as text such as "2010-02". By default, all.

    Returns
    -------
    matplotlib.axes.Axes
        Its vertical axis holds fractions, labelled in percent; or basis points, or money.
    """
    rows = _rows_to_plot(table, ["log_return", "value_at_risk_99", "shock"], first, last)
    axes, moves = ax or _pyplot_axes(), bands.moves_in_band(table, rows)
    days, per_unit = _frame(axes, table, moves.index, f"Daily {bands.units_of(table).move_name}")
    marks = bands.shock_marks(table, rows, load_catalogue(), region)
    axes.set_ylim(*np.divide(bands.move_limits(moves, marks), per_unit))
    moves /= per_unit
    band = "98% forecast band"
    axes.fill_between(
        days, moves["band_low"], moves["band_high"], color=palette.BAND, lw=0, label=band
    )
    width = float(np.clip(250 / len(days), 0.2, 3))
    if moves["low"].notna().any():
        _draw_spans(axes, days, moves["low"], moves["high"], width, "range")
    else:
        _draw_spans(axes, days, 0 * moves["close"], moves["close"], min(width, 0.8), "_stems")
    dot = min(1 + width, 70 / math.sqrt(len(days)))
    axes.plot(days, moves["close"], "o", color=palette.INK, ms=dot, mew=0, label="close")
    if marks:
        points = np.array([(date2num(mark.day), mark.value / per_unit) for mark in marks])
        size = float(np.clip(5 * width, 3.5, 5.5))
        axes.plot(*points.T, "D", color=palette.ORANGE, ms=size, mec="w", mew=0.5, label="shock")
        spans = np.column_stack([days, *bands.move_extents(moves)])
        axes.add_artist(_ShockLabels(axes, marks, points, spans))
    _legend(axes)
    return axes


def plot_volatility(
    table: pd.DataFrame | Analysis,
    ax: Axes | None = None,
    *,
    first: date | str | None = None,
    last: date | str | None = None,
) -> Axes:
    """Draw annualized volatility after each close, with its 90% credible interval.

    Parameters
    ----------
    table
        The daily table from `volmon.analyze`, some of its rows, or a `Analysis`.
    ax
        Where to draw. By default, a new pyplot figure.
    first, last
        The first and last days to draw, as dates or as text such as "2010-02". By default, all.

    Returns
    -------
    matplotlib.axes.Axes
        Its vertical axis holds fractions, labelled in percent; or basis points, or money.
    """
    rows = _rows_to_plot(table, bands.VOLATILITY, first, last)
    axes, volatility = ax or _pyplot_axes(), bands.volatility_in_band(table, rows)
    days, per_unit = _frame(axes, table, volatility.index, "Volatility, annualized")
    middle, low, high = volatility.to_numpy().T / per_unit
    axes.fill_between(days, low, high, color=palette.BAND, lw=0, label="90% credible interval")
    width = float(np.clip(1500 / len(days), 0.6, 1.6))
    axes.plot(days, middle, color=palette.BLUE, lw=width, marker="o", ms=4, markevery=[-1])
    axes.set_ylim(0, 1.08 * max(np.nan_to_num(high).max(), 1e-3))
    _legend(axes)
    return axes


class _ShockLabels(Artist):
    """Placed as the figure is drawn, since only then is the size of the axes known."""

    zorder = 0  # drawn before the texts that it moves

    def __init__(
        self, axes: Axes, marks: Sequence[bands.ShockMark], points: Array, spans: Array
    ) -> None:
        super().__init__()
        self.set_in_layout(False)
        self._chart, self._marks, self._points, self._spans = axes, marks, points, spans
        self._texts = [axes.text(0, 0, "", size=_LABEL_SIZE) for _ in marks[:MOST_LABELS]]
        for shown in self._texts:
            shown.set(color=palette.INK, va="center", parse_math=False)
        self._leaders = LineCollection([], colors=palette.ORANGE, linewidths=0.9, linestyles=":")
        axes.add_collection(self._leaders, autolim=False)
        for artist in (*self._texts, self._leaders):
            artist.set(transform=IdentityTransform(), in_layout=False)

    def draw(self, renderer: RendererBase) -> None:
        def width_of(words: str) -> float:
            font = self._texts[0].get_fontproperties()
            return renderer.get_text_width_height_descent(words, font, ismath=False)[0]

        to_dots = self._chart.transData.transform
        tops = to_dots(self._spans[:, [0, 2]])[:, 1]
        labels = place_labels(
            zip(self._marks, to_dots(self._points), strict=True),
            np.column_stack([to_dots(self._spans[:, [0, 1]]), tops]),
            Box(*self._chart.bbox.extents),
            float(np.asarray(renderer.points_to_pixels(_LABEL_SIZE))),
            width_of,
        )
        for shown in self._texts:
            shown.set_visible(False)
        for shown, label in zip(self._texts, labels, strict=False):
            left, bottom, _, top = label.box
            shown.set(text=label.words, position=(left, (bottom + top) / 2), visible=True)
        self._leaders.set_segments([label.leader for label in labels])


def _rows_to_plot(
    source: bands.Source, needed: Sequence[str], first: date | str | None, last: date | str | None
) -> slice:
    table = bands.daily_table(source)
    missing = [column for column in needed if column not in table]
    if missing or not isinstance(table.index, pd.DatetimeIndex):
        lack = f"column {missing[0]}" if missing else "dates as its index"
        raise InputError(f"the table has no {lack}; pass the result of volmon.analyze()")
    start, end = (None if day is None else str(day) for day in (first, last))
    try:
        rows = table.index.slice_indexer(start, end)
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"first and last must be dates such as 2010-05-06, got {first!r} and {last!r}"
        ) from error
    if table.iloc[rows].empty:
        raise InputError("the table has no rows to plot; choose dates inside the data")
    return rows


def _pyplot_axes() -> Axes:
    # Imported here: pyplot picks a backend, which only a notebook or a script wants.
    from matplotlib import pyplot

    return pyplot.subplots(figsize=(9, 3.6), layout="constrained")[1]


def _frame(axes: Axes, source: bands.Source, index: pd.Index, title: str) -> tuple[Array, int]:
    """Style the axes. Returns the days as matplotlib counts them, and a divisor for the figures."""
    axes.xaxis_date()
    days, unit = np.asarray(date2num(index.to_numpy())), bands.units_of(source).suffix
    style.style_axes(axes, title)
    style.date_axis(axes)
    if unit == "%":
        style.percent_axis(axes)
    else:
        axes.yaxis.set_major_formatter(lambda value, _: tick_words(value, unit))
    margin = max(0.015 * (days[-1] - days[0]), 2)
    axes.set_xlim(days[0] - margin, days[-1] + margin)
    return days, 100 if unit == "%" else 1


def _draw_spans(
    axes: Axes,
    days: Array,
    low: pd.Series,
    high: pd.Series,
    width: float,
    label: str,
) -> None:
    # One broken line draws many times faster than a collection of thousands.
    broken = np.column_stack([low, high, np.full(len(days), np.nan)]).ravel()
    axes.plot(
        days.repeat(3), broken, color=palette.RANGE, lw=width, solid_capstyle="butt", label=label
    )


def _legend(axes: Axes) -> None:
    axes.legend(
        loc="lower right",
        bbox_to_anchor=(1, 1),
        ncols=4,
        frameon=False,
        fontsize=style.FONT_SIZE - 1,
        labelcolor=palette.MUTED,
        borderaxespad=0,
        handlelength=1.1,
        handletextpad=0.4,
        columnspacing=1.1,
    )

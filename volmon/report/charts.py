"""Returns inside their forecast band, and volatility with its interval, in matplotlib."""

import math
import textwrap
from datetime import date, timedelta

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import date2num
from numpy.typing import NDArray

from volmon import text
from volmon.analysis.daily import MarketAnalysis
from volmon.arrays import Array
from volmon.errors import InputError
from volmon.market.catalogue import Catalogue, load_catalogue
from volmon.market.identity import Market
from volmon.report import style
from volmon.report.bands import daily_table, returns_in_band, shock_marks
from volmon.report.labels import Label, PointLabels

_VOLATILITY = ["annualized_volatility", "annualized_volatility_low", "annualized_volatility_high"]
_NEEDED = ["log_return", "value_at_risk_99", "shock", *_VOLATILITY]
_DEFAULT_SPAN = timedelta(days=365)
_LONGEST_NAME = 34
# A picture is scaled to its screen, so the narrower it is drawn, the larger its text.
_PHONE_INCHES, _PAGE_INCHES = 5.4, 9.0


def plot_returns(
    table: pd.DataFrame | MarketAnalysis,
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
        The daily table from `volmon.analyze`, or some of its rows; the band is then the 99% VaR,
        mirrored above zero. A `MarketAnalysis` gives the band's exact top and each day's range.
    ax
        Where to draw. By default, a new pyplot figure.
    region
        Which famous events name the shocks: "us", "uk", "eu", "jp" or "hk".
    first, last
        The first and last days to draw, as dates or as text such as "2010-02". By default, all.

    Returns
    -------
    matplotlib.axes.Axes
        Its vertical axis holds fractions, labelled in percent.
    """
    rows = _rows_to_plot(daily_table(table), first, last)
    axes = ax or _pyplot_axes()
    _draw_returns(axes, table, rows, load_catalogue(), region)
    return axes


def plot_volatility(
    table: pd.DataFrame | MarketAnalysis,
    ax: Axes | None = None,
    *,
    first: date | str | None = None,
    last: date | str | None = None,
) -> Axes:
    """Draw annualized volatility after each close, with its 90% credible interval.

    Parameters
    ----------
    table
        The daily table from `volmon.analyze`, some of its rows, or a `MarketAnalysis`.
    ax
        Where to draw. By default, a new pyplot figure.
    first, last
        The first and last days to draw, as dates or as text such as "2010-02". By default, all.

    Returns
    -------
    matplotlib.axes.Axes
        Its vertical axis holds fractions, labelled in percent.
    """
    rows = _rows_to_plot(daily_table(table), first, last)
    axes = ax or _pyplot_axes()
    _draw_volatility(axes, daily_table(table).iloc[rows])
    return axes


def market_chart(
    market: Market,
    analysis: MarketAnalysis,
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
    table = analysis.table.iloc[rows]
    if table.empty:
        raise InputError(f"{market.name} has no prices from {first} to {last}; choose other dates")

    width = _PAGE_INCHES if wide else _PHONE_INCHES
    figure = style.new_figure(width, 5.6)
    left, across = 0.6 / width, 1 - 0.8 / width
    above = figure.add_axes((left, 0.415, across, 0.435))
    below = figure.add_axes((left, 0.055, across, 0.245))
    _draw_returns(above, analysis, rows, catalogue, market.region)
    _draw_volatility(below, table)
    for axes in (above, below):
        axes.xaxis.get_offset_text().set_visible(False)  # the heading has the year
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_label_coords(0, 0)  # or every tick is measured, to place an empty label

    name = textwrap.wrap(text.one_line(market.name), _LONGEST_NAME, max_lines=1, placeholder="…")
    facts = _window_facts(table) if is_window else _last_day_facts(table)
    facts += " (provisional)" if analysis.provisional else ""
    figure.text(
        0.015, 0.955, "".join(name), size=14, weight="bold", color=style.INK, parse_math=False
    )
    figure.text(0.015, 0.914, facts, size=11, color=style.MUTED)
    return style.png(figure)


def _last_day_facts(table: pd.DataFrame) -> str:
    day = table.iloc[-1]
    volatility = text.percent(day["annualized_volatility"])
    return f"{table.index[-1]:%Y-%m-%d}: {text.move(day['log_return'])}, volatility {volatility}"


def _window_facts(table: pd.DataFrame) -> str:
    peak = text.percent(table["annualized_volatility"].max())
    return f"{table.index[0]:%Y-%m-%d} to {table.index[-1]:%Y-%m-%d}: peak volatility {peak}"


def _rows_to_plot(table: pd.DataFrame, first: date | str | None, last: date | str | None) -> slice:
    missing = [column for column in _NEEDED if column not in table]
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


def _draw_returns(
    axes: Axes,
    source: MarketAnalysis | pd.DataFrame,
    rows: slice,
    catalogue: Catalogue,
    region: str | None,
) -> None:
    returns = returns_in_band(source, rows)
    days = _frame(axes, returns.index, "Daily return")
    band = "± 99% VaR" if isinstance(source, pd.DataFrame) else "98% forecast band"
    axes.fill_between(
        days, returns["band_low"], returns["band_high"], color=style.BAND, lw=0, label=band
    )
    width = float(np.clip(250 / len(days), 0.2, 3))
    if returns["low"].notna().any():
        _draw_spans(axes, days, returns["low"], returns["high"], width, "range")
    else:
        _draw_spans(axes, days, 0 * returns["close"], returns["close"], min(width, 0.8), "_stems")
    dot = min(1 + width, 70 / math.sqrt(len(days)))
    axes.plot(days, returns["close"], "o", color=style.INK, ms=dot, mew=0, label="close")

    marks = shock_marks(source, rows, catalogue, region)
    labels = [
        Label(float(_day_numbers(mark.day)), math.expm1(mark.log_move), mark.label, mark.size)
        for mark in marks
    ]
    if marks:
        x, y = [label.x for label in labels], [label.y for label in labels]
        size = float(np.clip(5 * width, 3.5, 5.5))
        axes.plot(x, y, "D", color=style.ORANGE, ms=size, mec="white", mew=0.5, label="shock")

    seen = returns[["low", "high", "close"]].assign(axis=0)
    spans = np.column_stack([days, seen.min(axis=1), seen.max(axis=1)])
    axes.add_artist(PointLabels(axes, labels, spans))
    values = np.nan_to_num(returns.to_numpy())
    bottom, top = min(values.min(), -1e-4), max(values.max(), 1e-4)
    room = top - bottom
    has_falls, has_rises = (any(side * m.log_move > 0 for m in marks) for side in (-1, 1))
    axes.set_ylim(bottom - room * (0.05 + 0.22 * has_falls), top + room * (0.05 + 0.08 * has_rises))
    _legend(axes)


def _draw_volatility(axes: Axes, table: pd.DataFrame) -> None:
    days = _frame(axes, table.index, "Volatility, annualized")
    middle, low, high = (table[column].to_numpy() for column in _VOLATILITY)
    axes.fill_between(days, low, high, color=style.BAND, lw=0, label="90% credible interval")
    width = float(np.clip(1500 / len(days), 0.6, 1.6))
    axes.plot(days, middle, color=style.BLUE, lw=width, marker="o", ms=4, markevery=[-1])
    axes.set_ylim(0, 1.08 * max(np.nan_to_num(high).max(), 1e-3))
    _legend(axes)


def _frame(axes: Axes, index: pd.Index, title: str) -> Array:
    """Style the axes for these days, and return the days as matplotlib counts them."""
    axes.xaxis_date()
    days = _day_numbers(index.to_numpy())
    style.style_axes(axes, title)
    style.percent_axis(axes)
    style.date_axis(axes)
    margin = max(0.015 * (days[-1] - days[0]), 2)
    axes.set_xlim(days[0] - margin, days[-1] + margin)
    return days


def _day_numbers(days: date | NDArray[np.datetime64]) -> Array:
    return np.asarray(date2num(days), dtype=np.float64)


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
        days.repeat(3), broken, color=style.RANGE, lw=width, solid_capstyle="butt", label=label
    )


def _legend(axes: Axes) -> None:
    axes.legend(
        loc="lower right",
        bbox_to_anchor=(1, 1),
        ncols=4,
        frameon=False,
        fontsize=style.FONT_SIZE - 1,
        labelcolor=style.MUTED,
        borderaxespad=0,
        handlelength=1.1,
        handletextpad=0.4,
        columnspacing=1.1,
    )

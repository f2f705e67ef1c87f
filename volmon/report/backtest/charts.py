"""The backtest's charts, each small enough to read on a phone."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import date2num
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from scipy import stats

from volmon.analysis.health import BASEL_DAYS, basel_zones
from volmon.evaluation.across import ContagionScore
from volmon.evaluation.comparison import VOLMON
from volmon.evaluation.market import DailyDetail
from volmon.market.catalogue import Catalogue
from volmon.report import palette, style
from volmon.report.backtest.wording import TITLES

_PIT_BINS = 20
_MOST_EVENTS_NAMED = 4
# A portfolio's hardest peer shares a colour with a market's, which it never meets.
_COLOURS = [palette.BLUE, palette.BLUE, "#a6104b", *style.SERIES[1:], palette.INK]
_PEER_COLOURS = dict(zip(list(TITLES)[1:], _COLOURS, strict=True))


def cumulative_advantage_chart(detail: DailyDetail) -> bytes:
    """volmon's running total of log score less each peer's."""
    figure, axes = _chart("Cumulative log-score lead over each peer", legend_rows=3)
    scores = detail.log_scores
    totals = scores.drop(columns=VOLMON).rsub(scores[VOLMON], axis="index").cumsum()
    for name in totals.iloc[-1].sort_values(ascending=False).index:
        axes.plot(totals.index, totals[name], color=_PEER_COLOURS[name], lw=1.3, label=TITLES[name])
    axes.axhline(0, color=palette.INK, lw=0.8)
    style.date_axis(axes)
    return _finish(figure)


def pit_chart(detail: DailyDetail) -> bytes:
    """Where each return fell in its forecast. A calibrated model gives a flat histogram."""
    figure, axes = _chart("Share of days by forecast percentile (PIT)")
    pit = detail.days["pit"].dropna()
    counts, edges = np.histogram(pit, _PIT_BINS, (0, 1))
    days = len(pit)
    low, high = stats.binom.interval(0.95, days, 1 / _PIT_BINS)
    axes.axhspan(low / days, high / days, color=palette.BAND, label="95% band if calibrated")
    axes.bar(
        edges[:-1], counts / days, 0.9 / _PIT_BINS, align="edge", color=palette.BLUE, alpha=0.75
    )
    axes.axhline(1 / _PIT_BINS, color=palette.INK, lw=0.8, label="ideal")
    axes.set_xlim(0, 1)
    axes.set_xticks([0, 0.25, 0.5, 0.75, 1], ["0%", "25%", "50%", "75%", "100%"])
    style.percent_axis(axes)
    return _finish(figure)


def breaches_chart(detail: DailyDetail, catalogue: Catalogue, region: str | None) -> bytes:
    """Each breach of 99% VaR, and their rolling count against the Basel zones."""
    figure, axes = _chart(f"Breaches of 99% VaR in the last {BASEL_DAYS} days")
    days = detail.days
    top = max(12, days["breaches"].fillna(0).max() + 2)
    zones = list(basel_zones(np.arange(top)))
    for zone, colour, line in (("yellow", "#e69f00", "--"), ("red", palette.ORANGE, "-")):
        axes.axhline(zones.index(zone) - 0.5, color=colour, ls=line, lw=1, label=f"{zone} above")
    axes.update_datalim([(date2num(day), 0) for day in days.index[[0, -1]]])
    axes.step(days.index, days["breaches"], where="post", color=palette.BLUE, lw=1.3)
    breached = days[days["breach"]]
    axes.plot(
        breached.index, [-0.6] * len(breached), "|", color=palette.INK, ms=7, label="a breach"
    )
    for day, name in _deepest_events(breached, days.index, catalogue, region):
        axes.axvline(date2num(day), color=palette.RANGE, lw=0.6, ls=":")
        axes.annotate(
            name,
            (day, 1),
            xycoords=("data", "axes fraction"),
            rotation=90,
            ha="right",
            va="top",
            size=style.FONT_SIZE - 2,
            color=palette.MUTED,
            parse_math=False,
        )
    axes.set_ylim(-1.2, top + 3)
    axes.locator_params("y", integer=True)
    style.date_axis(axes)
    return _finish(figure)


def discount_chart(by_discount: pd.DataFrame, own_score: float) -> bytes:
    """How much the plain filters depend on their one setting."""
    figure, axes = _chart("Log score of the plain filters, by discount")
    for name, marker in zip(by_discount, "os", strict=True):
        scores = by_discount[str(name)]
        axes.plot(
            scores, marker=marker, ms=4, color=_PEER_COLOURS[str(name)], label=TITLES[str(name)]
        )
    axes.axhline(own_score, color=palette.BLUE, lw=1.5, label="volmon")
    axes.set_xticks([0.85, 0.88, 0.91, 0.94, 0.97, 1])
    return _finish(figure)


def reliability_chart(contagion: ContagionScore) -> bytes:
    """The chance that was given of a large move, against how often one came."""
    figure, axes = _chart("Large moves that followed, by the chance given")
    trials, chance, frequency = np.array(
        [(group.trials, group.chance, group.frequency) for group in contagion.reliability]
    ).T
    low, high = np.array(stats.binom.interval(0.9, trials.astype(int), frequency)) / trials
    top = 1.1 * max(chance.max(), high.max())
    axes.plot([0, top], [0, top], color=palette.INK, lw=0.8, label="ideal")
    axes.vlines(chance, low, high, color=palette.BAND, lw=4, label="90% interval")
    axes.plot(chance, frequency, "o", color=palette.BLUE, ms=5, label="observed")
    axes.set(xlim=(0, top), ylim=(0, top))
    style.percent_axis(axes)
    axes.xaxis.set_major_formatter(PercentFormatter(xmax=1, decimals=0))
    axes.locator_params("x", nbins=6, steps=[1, 2, 5, 10])
    return _finish(figure)


def _deepest_events(
    breached: pd.DataFrame, days: pd.Index, catalogue: Catalogue, region: str | None
) -> Sequence[tuple[pd.Timestamp, str]]:
    """The named days among the deepest breaches, far enough apart for their labels."""
    depth = -breached["loss"] / breached["limit"]
    apart = (days[-1] - days[0]) / 25
    named: list[tuple[pd.Timestamp, str]] = []
    for day in depth.sort_values().index:
        name = catalogue.event_name(day.date(), region)
        if name and all(abs(day - other) > apart for other, _ in named):
            named.append((day, name[:28]))
    return named[:_MOST_EVENTS_NAMED]


def _chart(title: str, legend_rows: int = 1) -> tuple[Figure, Axes]:
    figure = style.new_figure(5.4, 3.9)
    bottom = 0.11 + 0.055 * legend_rows
    axes = figure.add_axes((0.105, bottom, 0.85, 0.91 - bottom))
    style.style_axes(axes, title)
    return figure, axes


def _finish(figure: Figure) -> bytes:
    figure.legend(
        loc="lower center",
        ncols=3,
        frameon=False,
        fontsize=style.FONT_SIZE - 1,
        labelcolor=palette.MUTED,
        handlelength=1.4,
        columnspacing=1.2,
    )
    return style.png(figure)

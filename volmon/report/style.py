"""The look of every matplotlib chart, set on each figure so that rcParams are left alone."""

import io
import warnings

from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from volmon.report.palette import BLUE, GRID, INK, MUTED, ORANGE, RANGE
from volmon.text import one_line

SERIES = (BLUE, ORANGE, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6b4c9a", RANGE, "#8c6d31")

FONT_SIZE = 10
_DOTS_PER_INCH = 130


def new_figure(width: float, height: float) -> Figure:
    """A figure unknown to pyplot, sized in inches. No layout is fitted: that is twice as slow."""
    figure = Figure((width, height), dpi=_DOTS_PER_INCH, facecolor="white")
    figure.set_layout_engine("none")
    FigureCanvasAgg(figure)
    return figure


def png(figure: Figure) -> bytes:
    output = io.BytesIO()
    with warnings.catch_warnings():
        # A name in a script that the font lacks is drawn as boxes, which is no reason to mail cron.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        FigureCanvasAgg(figure).print_png(output, pil_kwargs={"compress_level": 3})
    return output.getvalue()


def style_axes(axes: Axes, title: str = "") -> None:
    """Horizontal rules only, and a left-aligned title that is never read as mathematics."""
    axes.set_facecolor("white")
    axes.set_axisbelow(True)
    for side in ("top", "right", "left"):
        axes.spines[side].set_visible(False)
    axes.spines["bottom"].set_color(RANGE)
    axes.tick_params("x", color=RANGE, labelcolor=MUTED, labelsize=FONT_SIZE)
    axes.tick_params("y", left=False, labelcolor=MUTED, labelsize=FONT_SIZE, pad=1)
    axes.yaxis.grid(color=GRID, linewidth=0.8)
    axes.set_title(
        one_line(title), loc="left", y=1, color=INK, size=FONT_SIZE + 1, parse_math=False
    )


def percent_axis(axes: Axes) -> None:
    """Label the vertical axis, which holds fractions, in percent."""
    axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(_Percentages(xmax=1))


def date_axis(axes: Axes) -> None:
    locator = AutoDateLocator(minticks=3, maxticks=8)
    axes.xaxis.set_major_locator(locator)
    axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))


class _Percentages(PercentFormatter):
    """Only the decimals that a tick needs, however narrow the axis."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        return self.fix_minus(f"{round(100 * x, 8):z,g}%")

"""Shapes, text and axes on a Pillow image, in dots counted rightwards and upwards.

A run draws a picture for every market, and this takes a fifth of matplotlib's time.
"""

import io
import math
from dataclasses import dataclass
from datetime import date
from functools import cache, lru_cache

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw, ImageFont

from volmon.arrays import DAY, Array, Days
from volmon.report import palette
from volmon.report.installed import installed_file
from volmon.report.labels import Box

LINE = 17  # the height of ordinary text
_FINE = 2  # Pillow's shapes have jagged edges, so they are drawn this much larger and shrunk
_MONTH = np.timedelta64(1, "M")
_MONTHS_APART = (1, 2, 3, 6, 12, 24, 60, 120, 240, 600)
_DOTS_A_DATE = 75
_MULTIPLES = {1e12: "T", 1e9: "B", 1e6: "M", 1e3: "k"}


class Canvas:
    def __init__(self, width: int, height: int) -> None:
        self.height = height
        self._image = Image.new("RGB", (_FINE * width, _FINE * height), "white")
        self._pen = ImageDraw.Draw(self._image)
        self._texts: list[tuple[tuple[int, int], str, Image.Image]] = []

    def line(self, x: ArrayLike, y: ArrayLike, colour: str, width: float = 1) -> None:
        self._pen.line(self._fine(x, y).ravel().tolist(), colour, max(round(_FINE * width), 1))

    def area(self, x: Array, low: Array, high: Array, colour: str) -> None:
        outline = self._fine(np.append(x, x[::-1]), np.append(low, high[::-1]))
        if len(outline):
            self._pen.polygon(outline.ravel().tolist(), colour)

    def bars(
        self, x: ArrayLike, low: ArrayLike, high: ArrayLike, colour: str, width: float
    ) -> None:
        corners = np.hstack([self._fine(x, high), self._fine(x, low)])
        for ends in corners.tolist():
            self._pen.line(ends, colour, max(round(_FINE * width), 1))

    def dots(self, x: ArrayLike, y: ArrayLike, colour: str, radius: float) -> None:
        for centre in self._fine(x, y).tolist():
            self._pen.circle(centre, _FINE * radius, colour)

    def diamonds(self, x: ArrayLike, y: ArrayLike, colour: str, radius: float) -> None:
        for centre in self._fine(x, y).tolist():
            self._pen.regular_polygon((*centre, _FINE * radius), 4, 45, colour, "white")

    def text(
        self, x: float, y: float, words: str, colour: str, *, align: float = 0, size: int = LINE
    ) -> None:
        """`y` is the middle of the line. `align` is the share of the text to the left of `x`."""
        shape = _shape(words, size)
        corner = round(x - align * shape.width), round(self.height - y - shape.height / 2)
        self._texts.append((corner, colour, shape))

    def png(self) -> bytes:
        image, output = self._image.reduce(_FINE), io.BytesIO()
        for corner, colour, shape in self._texts:
            image.paste(colour, corner, shape)
        image.save(output, "PNG", compress_level=1)
        return output.getvalue()

    def _fine(self, x: ArrayLike, y: ArrayLike) -> Array:
        """Pillow's points, leaving out any that is missing."""
        points = np.column_stack([x, self.height - np.asarray(y)])
        return np.asarray(_FINE * points[np.isfinite(points).all(axis=1)])


def text_width(words: str, size: int = LINE) -> float:
    return _font(size).getlength(words)


@cache
def _font(size: int) -> ImageFont.FreeTypeFont:
    path = installed_file("matplotlib", "mpl-data/fonts/ttf/DejaVuSans.ttf")
    return ImageFont.truetype(path, size, layout_engine=ImageFont.Layout.BASIC)


@lru_cache(maxsize=256)  # titles and ticks repeat from one market to the next
def _shape(words: str, size: int) -> Image.Image:
    shape = Image.new("L", (math.ceil(text_width(words, size)) + 1, round(1.2 * size)))
    ImageDraw.Draw(shape).text((0, 0), words, 255, _font(size))
    return shape


@dataclass(frozen=True)
class Axes:
    """Days across a box, and values from `low` to `high` up it."""

    box: Box
    days: Days
    low: float
    high: float

    def x(self, days: Days | np.datetime64 | date) -> Array:
        span = (self.days[-1] - self.days[0]).astype(float)
        margin = max(0.015 * span, 2)
        along = (np.asarray(days, "datetime64[D]") - self.days[0]).astype(float)
        return np.asarray(np.interp(along, (-margin, span + margin), self.box[::2]))

    def y(self, values: ArrayLike) -> Array:
        return np.asarray(np.interp(np.asarray(values), (self.low, self.high), self.box[1::2]))

    def draw(self, canvas: Canvas, unit: str) -> None:
        left, bottom, right, _ = self.box
        for value in value_ticks(self.low, self.high):
            y = float(self.y(value))
            canvas.line([left, right], [y, y], palette.GRID, 1.5)
            canvas.text(left - 4, y, tick_words(value, unit), palette.MUTED, align=1)
        canvas.line([left, right], [bottom, bottom], palette.RANGE, 1.5)
        for day, words in date_ticks(self.days, (right - left) / _DOTS_A_DATE).items():
            x = float(self.x(day))
            canvas.line([x, x], [bottom, bottom - 6], palette.RANGE, 1.5)
            canvas.text(x, bottom - 20, words, palette.MUTED, align=0.5)


def value_ticks(low: float, high: float) -> list[float]:
    """Up to seven round numbers.

    >>> value_ticks(-7.2, 4.9)
    [-6, -4, -2, 0, 2, 4]
    """
    rough = (high - low) / 6.5
    power = 10 ** math.floor(math.log10(rough))
    step = next(power * multiple for multiple in (1, 2, 5, 10) if power * multiple >= rough)
    return [step * n for n in range(math.ceil(low / step), math.floor(high / step) + 1)]


def tick_words(value: float, unit: str) -> str:
    """Short, for money too.

    >>> tick_words(-0.30000000004, "%"), tick_words(2_500_000, ""), tick_words(20_000, "")
    ('−0.3%', '2.5M', '20k')
    >>> tick_words(4e11, "")
    '400B'
    """
    size, letter = next(((s, x) for s, x in _MULTIPLES.items() if abs(value) >= s), (1, ""))
    return f"{value / size:z,g}{letter}{unit}".replace("-", "−")


def date_ticks(days: Days, most: float) -> dict[np.datetime64, str]:
    """Starts of months or of years; Mondays where there would be too few."""
    months = np.arange(days[0] - DAY, days[-1], _MONTH, dtype="datetime64[M]") + _MONTH
    if len(months) < 2:
        mondays = pd.date_range(days[0], days[-1], freq="W-MON")
        return {day.to_datetime64(): f"{day.day} {day:%b}" for day in mondays}
    step = next((apart for apart in _MONTHS_APART if len(months) <= most * apart), len(months))
    return {
        month: f"{month.item():%b}" if month.item().month > 1 else str(month.item().year)
        for month in months[(months.astype(int) + 12 * 1970) % step == 0]
    }

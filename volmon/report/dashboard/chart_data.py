"""What the pages' script draws. A chart is a run of days and some panels of layers over them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd
from markupsafe import Markup
from pydantic_core import to_json

from volmon.market.catalogue import Catalogue, Crisis

Shape = Literal["line", "dashed", "dots", "rings", "band", "area", "bars", "none"]
Colour = Literal["blue", "orange", "faint", "ink"]


@dataclass(frozen=True)
class Layer:
    """Values, an interval from `low` to `high`, or both. The shape "none" is only read out."""

    name: str
    shape: Shape
    colour: Colour = "blue"
    values: pd.Series | None = None
    low: pd.Series | None = None
    high: pd.Series | None = None
    unit: str = ""
    decimals: int = 2
    signed: bool = False


@dataclass(frozen=True)
class Mark:
    row: int
    value: float
    extreme: bool
    label: str
    size: str  # the label without an event's name


@dataclass(frozen=True)
class Pane:
    title: str
    height: int
    layers: Sequence[Layer]
    unit: str
    baseline: float = 0
    scale: tuple[float, float] | None = None  # by default, whatever is in view
    marks: Sequence[Mark] = ()


@dataclass(frozen=True)
class Chart:
    days: pd.Index
    panels: Sequence[Pane]
    notes: Mapping[int, str] = field(default_factory=dict)  # by row

    def crises(self, catalogue: Catalogue) -> list[Crisis]:
        """Those that the chart reaches, the latest first."""
        first, last = self.days[0].date(), self.days[-1].date()
        return [one for one in catalogue.crises[::-1] if one.start <= last and one.end >= first]

    def as_json(self) -> Markup:
        """For a script element, which no text inside can close. Days are steps from 1970."""
        days = self.days.to_numpy().astype("datetime64[D]").astype(int)
        chart = {
            "steps": np.diff(days, prepend=0).tolist(),
            "panels": [
                {**vars(panel), "layers": [_rounded(layer) for layer in panel.layers]}
                for panel in self.panels
            ],
            "notes": self.notes,
        }
        return Markup(to_json(chart, inf_nan_mode="null").decode().replace("<", "\\u003c"))


def decimals_for(values: pd.Series, digits: int) -> int:
    """Enough to give a typical one of these positive values so many digits.

    >>> [decimals_for(pd.Series([typical]), 3) for typical in (2.5, 0.04, 77_000)]
    [2, 4, 0]
    """
    typical = values[values > 0].median()
    return max(digits - 1 - math.floor(math.log10(typical)), 0) if typical > 0 else digits


def _rounded(layer: Layer) -> dict[str, object]:
    return {
        name: value.to_numpy().round(layer.decimals).tolist()
        if isinstance(value, pd.Series)
        else value
        for name, value in vars(layer).items()
    }

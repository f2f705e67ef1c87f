"""What the pages' script draws. A chart is a run of days and some panels of layers over them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd
from markupsafe import Markup
from pydantic_core import to_json

from volmon import text
from volmon.analysis.across import Contagion
from volmon.analysis.daily import MarketAnalysis
from volmon.market.catalogue import Catalogue
from volmon.market.identity import Market
from volmon.report.bands import returns_in_band, shock_marks

# Contagion moves slowly, so only its last months are given day by day.
_CONTAGION_DAILY_ROWS, _CONTAGION_STEP = 70, 20

Shape = Literal["line", "dashed", "dots", "band", "area", "bars", "none"]
Colour = Literal["blue", "orange", "grey", "ink"]


@dataclass(frozen=True)
class Layer:
    """Values, an interval from `low` to `high`, or both. The shape "none" is only read out."""

    name: str
    shape: Shape
    colour: Colour = "blue"
    values: pd.Series | None = None
    low: pd.Series | None = None
    high: pd.Series | None = None
    unit: str = "%"  # fractions become percentages
    decimals: int = 2
    signed: bool = False


@dataclass(frozen=True)
class Mark:
    row: int
    value: float  # in the unit of its panel
    extreme: bool
    label: str
    size: str  # the label without an event's name


@dataclass(frozen=True)
class Panel:
    title: str
    height: int
    layers: Sequence[Layer]
    unit: str = "%"
    baseline: float = 0
    scale: tuple[float, float] | None = None  # by default, whatever is in view
    marks: Sequence[Mark] = ()


@dataclass(frozen=True)
class Chart:
    days: pd.Index
    panels: Sequence[Panel]
    notes: Mapping[int, str] = field(default_factory=dict)  # by row

    def as_json(self) -> Markup:
        """For a script element, which no text inside can close. Days count from 1970."""
        chart = {
            "days": self.days.to_numpy().astype("datetime64[D]").astype(int).tolist(),
            "panels": [
                {**vars(panel), "layers": [_rounded(layer) for layer in panel.layers]}
                for panel in self.panels
            ],
            "notes": self.notes,
        }
        return Markup(to_json(chart, inf_nan_mode="null").decode().replace("<", "\\u003c"))


def _rounded(layer: Layer) -> dict[str, object]:
    scale = 100 if layer.unit == "%" else 1
    return {
        name: (scale * value).round(layer.decimals).tolist()
        if isinstance(value, pd.Series)
        else value
        for name, value in vars(layer).items()
    }


def history_chart(
    market: Market, analysis: MarketAnalysis, catalogue: Catalogue, vix: MarketAnalysis | None
) -> Chart:
    """Returns in their band above volatility in its interval, for the whole history."""
    table, returns = analysis.table, returns_in_band(analysis, slice(None))
    shocks = shock_marks(analysis, slice(None), catalogue, market.region)
    rows = table.index.searchsorted(pd.DatetimeIndex([shock.day for shock in shocks])).tolist()
    marks = [
        Mark(row, round(100 * np.expm1(s.log_move), 2), s.extreme, s.label, s.size)
        for row, s in zip(rows, shocks, strict=True)
    ]
    notes = {
        row: f"Data note: {note}." for row, note in enumerate(table["data_note"].tolist()) if note
    }
    for mark in marks:
        shock = f"{'Extreme shock' if mark.extreme else 'Shock'}: {mark.label}."
        notes[mark.row] = f"{shock} {notes.get(mark.row, '')}".strip()

    low, high = returns["band_low"], returns["band_high"]
    decimals = text.price_decimals(table["close"].iloc[-1])
    return_layers = [
        Layer("Forecast band", "band", low=low, high=high, signed=True),
        Layer("Day's range", "bars", "grey", low=returns["low"], high=returns["high"], signed=True),
        Layer("Return", "dots", "ink", returns["close"], signed=True),
        Layer("Close", "none", values=table["close"], unit="", decimals=decimals),
    ]
    middle, low, high = (table[f"annualized_volatility{end}"] for end in ("", "_low", "_high"))
    volatility_layers = [
        Layer("Volatility", "line", values=middle, decimals=1),
        Layer("90% interval", "band", low=low, high=high, decimals=1),
    ]
    if vix:
        implied = vix.table["close"].reindex(table.index) / 100
        volatility_layers.append(Layer("VIX", "dashed", "orange", implied, decimals=1))
    panels = [
        Panel("Daily return", 340, return_layers, marks=marks),
        Panel("Volatility, annualized", 220, volatility_layers),
    ]
    return Chart(table.index, panels, notes)


def breadth_chart(breadth: pd.DataFrame) -> Chart:
    share = breadth["stressed"] / breadth["markets"]
    layers = [
        Layer("Share stressed", "area", "orange", share, decimals=0),
        Layer("Stress index", "line", values=breadth["index"], decimals=0),
        Layer("Markets stressed", "none", values=breadth["stressed"], unit="", decimals=0),
        Layer("Markets counted", "none", values=breadth["markets"], unit="", decimals=0),
    ]
    return Chart(breadth.index, [Panel("Stress across the markets", 200, layers, scale=(0, 100))])


def contagion_chart(contagion: Contagion, markets: Sequence[Market]) -> Chart:
    """A panel for each market's two strengths, and one for the same-region factor."""
    days = contagion.same_region.index
    days = days[:-_CONTAGION_DAILY_ROWS:_CONTAGION_STEP].append(days[-_CONTAGION_DAILY_ROWS:])
    sending, catching = contagion.sending.loc[days], contagion.catching.loc[days]
    same_region = contagion.same_region.loc[days]

    layers = [
        (
            text.one_line(market.name),
            [
                _belief("Sending", "line", "blue", pd.DataFrame(sending[market.symbol])),
                _belief("Catching", "dashed", "orange", pd.DataFrame(catching[market.symbol])),
            ],
        )
        for market in markets
    ]
    layers.append(("Within a region", [_belief("Factor", "line", "ink", same_region)]))
    # One scale for all, or the markets could not be compared.
    everything = pd.concat([sending, catching, same_region], axis=1)
    scale = (everything.min().min(), everything.max().max())
    panels = [Panel(name, 150, lines, unit="×", baseline=1, scale=scale) for name, lines in layers]
    return Chart(days, panels)


def _belief(name: str, shape: Shape, colour: Colour, belief: pd.DataFrame) -> Layer:
    return Layer(name, shape, colour, belief["mean"], belief["low"], belief["high"], unit="")

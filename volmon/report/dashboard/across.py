"""Breadth and contagion, which take two markets."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import pandas as pd

from volmon.analysis.across import AcrossMarkets
from volmon.report.dashboard.chart_data import Chart, Colour, Layer, Pane, Shape
from volmon.report.dashboard.standing import Standing

_CONTAGION_STEP = 20  # days: it moves slowly


@dataclass(frozen=True)
class Spillover:
    """A market's latest strengths, each with its 90% interval."""

    standing: Standing
    chance: float | None  # of a large move at its next close, if other markets have just had one
    to_others: tuple[float, float, float]
    from_others: tuple[float, float, float]


@dataclass(frozen=True)
class Across:
    day: date
    breadth: Chart | None
    spillovers: Sequence[Spillover]
    same_region: pd.Series | None  # the factor's mean, low and high


def across_section(across: AcrossMarkets, standings: Sequence[Standing]) -> Across | None:
    strengths = across.contagion.latest.dropna()
    if len(strengths) < 2:
        return None
    day = max(one.analysis.last_day for one in across.aligned.values())
    chances = across.large_move_chances(day)
    figures = dict(zip(strengths.index, strengths.to_numpy().tolist(), strict=True))
    spillovers = [
        Spillover(standing, chances.get(standing.market.symbol), tuple(row[:3]), tuple(row[3:]))
        for standing in standings
        if (row := figures.get(standing.market.symbol))
    ]
    spillovers.sort(key=lambda one: (one.chance or 0, one.from_others), reverse=True)
    breadth = _breadth_chart(across.breadth) if len(across.breadth) else None
    return Across(day, breadth, spillovers, across.contagion.same_region.iloc[-1])


def _breadth_chart(breadth: pd.DataFrame) -> Chart:
    share = (100 * breadth["stressed"] / breadth["markets"]).round().astype(int)
    index = (100 * breadth["index"]).round().astype(int)
    layers = [
        Layer("Share stressed", "area", "orange", share, unit="%", decimals=0),
        Layer("Stress index", "line", values=index, unit="%", decimals=0),
        Layer("Markets counted", "none", values=breadth["markets"], decimals=0),
    ]
    panel = Pane("Stress across the markets", 200, layers, "%", scale=(0, 102))
    return Chart(breadth.index, [panel])


def contagion_chart(across: AcrossMarkets, symbol: str) -> Chart | None:
    """One market's two strengths through time."""
    history = across.contagion.history_of(symbol, _CONTAGION_STEP)
    if len(history) < 2:
        return None

    def belief(name: str, shape: Shape, colour: Colour, role: str) -> Layer:
        mean, low, high = (history[f"{role}{end}"] for end in ("", "_low", "_high"))
        return Layer(name, shape, colour, mean, low, high, "×")

    layers = [
        belief("Spillover to others", "line", "blue", "sending"),
        belief("Spillover from others", "dashed", "orange", "catching"),
    ]
    return Chart(history.index, [Pane("Against the average market", 180, layers, "×", baseline=1)])
